"""What a file's own launch says of a kernel. It holds for all that the caller's options leave open."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lab.compiler import cuda_file
from lab.hosts.followed import follow
from lab.plan import Plan, Source

_TYPE_NAMES = {
    "int32": "int", "uint32": "unsigned", "int64": "long long", "uint64": "unsigned long long",
    "float16": "half", "bfloat16": "__nv_bfloat16", "float32": "float", "float64": "double",
}  # fmt: skip
_LIKE_A_BLOCK = re.compile(r"(?!.*per_?thread).*(block|threads|tpb).*", re.I)
USUAL_GROUP = 64


@dataclass(frozen=True)
class Stated:
    kernel: str
    """With a template's arguments."""
    group_size: int | None = None
    reason: str = ""
    """For that size."""
    groups: int | None = None
    shared_bytes: int | None = None
    numbers: Mapping[int, Any] = field(default_factory=dict)
    """By their positions among the arguments."""


def listed_name(source: Source, name: str) -> str:
    """As `kernel_names` has it."""
    found = cuda_file(source).find(name) if source.language == "cuda" else None
    return found[0] if found else name


def stated(source: Source, name: str, dtype: Any, group_size: int | None) -> Stated:
    if source.language != "cuda" or cuda_file(source).find(name) is None:
        return Stated(name)
    key = listed_name(source, name)
    named = (one for entry in follow(source) for one in entry.kernels if listed_name(source, one) == key)
    own = Stated(name if "<" in name else next(named, name))
    found = [
        (one, entry) for entry in follow(source) for one in entry.launches if listed_name(source, one.kernel) == key
    ]
    if found and "<" not in name:
        launch, entry = max(found, key=lambda pair: math.prod(pair[0].global_size))
        own = Stated(launch.kernel)
        if math.prod(launch.local_size) == launch.local_size[0]:
            reason = f", as {entry.function} launches it"
            own = Stated(launch.kernel, launch.local_size[0], reason, shared_bytes=launch.shared_bytes)
            own = _with_constants(own, [case.plan for case in entry.job.cases(source)]) if entry.job else own
    return _instantiated(source, name, own, dtype, group_size)


def _with_constants(own: Stated, plans: list[Plan]) -> Stated:
    """What the kernel's first launch has at every size."""
    first, *others = (
        next(one for one in plan.launches if one.kernel == own.kernel)
        for plan in plans
        if any(one.kernel == own.kernel for one in plan.launches)
    )
    numbers = {
        k: value.item()
        for k, value in enumerate(first.args)
        if isinstance(value, np.number) and all(other.args[k] == value for other in others)
    }
    is_fixed = all(other.global_size == first.global_size for other in others)
    return replace(
        own, numbers=numbers, groups=math.prod(first.global_size) // first.local_size[0] if is_fixed else None
    )


def _instantiated(source: Source, name: str, own: Stated, dtype: Any, group_size: int | None) -> Stated:
    """A template that is named without arguments gets the task's type and block size, and else those of its launch."""
    template, size = cuda_file(source).template_parameters(listed_name(source, name)), own.group_size
    written = re.findall(r"(?:[^,<>]|<[^<>]*>)+", own.kernel.partition("<")[2][:-1])
    arguments: list[str] = []
    for position, parameter in enumerate(template):
        asked, usual = None, "false" if parameter.kind == "bool" else None
        is_block = parameter.kind not in ("typename", "bool") and _LIKE_A_BLOCK.fullmatch(parameter.name)
        if parameter.kind == "typename" and not any(other.kind == "typename" for other in template[:position]):
            asked, usual = None if dtype is None else _TYPE_NAMES.get(np.dtype(dtype).name), "float"
        elif is_block:
            asked, usual = str(group_size) if group_size else None, str(USUAL_GROUP)
        launched = re.sub(r"^(\d+)[UL]+$", r"\1", written[position].strip()) if position < len(written) else None
        if not (value := ("<" not in name and asked) or launched or (None if parameter.has_default else usual)):
            break
        arguments.append(str(value))
        size = size or (int(value) if is_block and str(value).isdecimal() else None)
    is_whole = arguments and all(parameter.has_default for parameter in template[len(arguments) :])
    kernel = f"{name}<{', '.join(arguments)}>" if is_whole and "<" not in name else name
    return replace(own, kernel=kernel, group_size=size, reason=own.reason or ", as the template's argument says")
