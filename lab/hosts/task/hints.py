"""Takes from a CUDA file's own launches and constants what the caller has left open."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np

from lab.compiler import kernel_names, launch_hints
from lab.compiler.cuda.hints import BLOCK_NAME, Hints
from lab.hosts.task.probe import named
from lab.hosts.task.reading import Number, Reading
from lab.hosts.task.shape import USUAL_GROUP
from lab.hosts.task.uses import is_used
from lab.plan import Source
from lab.program import cuda_limits
from lab.program import instructions as ir
from lab.program.errors import Site, SourceError
from lab.report import option, say

_TYPE_NAMES = {
    "int32": "int", "uint32": "unsigned", "int64": "long long", "uint64": "unsigned long long",
    "float16": "half", "bfloat16": "__nv_bfloat16", "float32": "float", "float64": "double",
}  # fmt: skip


def instantiated(source: Source, name: str | None, dtype: Any, group_size: int | None) -> str | None:
    """A template that is named without arguments gets the task's type and block size, and else those of its launch."""
    if source.language != "cuda" or "<" in (name or "") or (name is None and len(kernel_names(source)) != 1):
        return name
    hints = launch_hints(source, name := name or kernel_names(source)[0])
    arguments: list[str] = []
    for position, parameter in enumerate(hints.template):
        asked, usual = None, "false" if parameter.kind == "bool" else None
        if parameter.kind == "typename" and not any(other.kind == "typename" for other in hints.template[:position]):
            asked, usual = None if dtype is None else _TYPE_NAMES.get(np.dtype(dtype).name), "float"
        elif BLOCK_NAME.fullmatch(parameter.name):
            asked, usual = str(group_size) if group_size else None, str(USUAL_GROUP)
        launched = hints.arguments[position] if position < len(hints.arguments) else None
        if not (value := asked or launched or (None if parameter.has_default else usual)):
            return f"{name}<{', '.join(arguments)}>" if parameter.has_default else name
        arguments.append(value)
    return f"{name}<{', '.join(arguments)}>" if arguments else name


def checked(hints: Hints, kernel: ir.Kernel, file: str, has_scratch: bool) -> Hints:
    """A launch in the file that a device would refuse is a finding. A constant that does not fit was no block size."""
    if hints.line is None:
        return replace(hints, block=None) if (hints.group_size or 0) > cuda_limits.most_threads(kernel) else hints
    shared_bytes = 0 if has_scratch else hints.shared_bytes or 0
    reason = cuda_limits.refusal(kernel, hints.grid or (), hints.block or (), shared_bytes)
    if kernel.is_cooperative and not hints.is_cooperative:
        reason = f"{kernel.name} syncs the whole grid, so <<<...>>> cannot start it. Use cudaLaunchCooperativeKernel."
    if reason:
        raise SourceError("invalid-launch", reason, Site(file, hints.line, hints.line))
    return hints


def size_reason(hints: Hints) -> str:
    return f", as in the launch on line {hints.line}" if hints.line else ", as a constant of the kernel says"


def passed(kernel: ir.Kernel, hints: Hints) -> dict[str, int]:
    return {name: value for name, value in zip(named(kernel), hints.values, strict=False) if value is not None}


def with_built_in_share(reading: Reading, hints: Hints) -> Reading:
    """A template's argument may take the place of the count: the launch shares the inputs out exactly."""
    kernel, shares = reading.kernel, {str(reading.per_item), str(reading.tile)}
    if reading.per_item == 1 or not hints.grid or shares.isdisjoint(re.findall(r"\b\d+\b", kernel.name)):
        return reading
    for name, value in passed(kernel, hints).items():
        is_idle_count = reading.numbers.get(name) is Number.COUNT and not is_used(kernel, named(kernel)[name])
        if is_idle_count and value == hints.grid[0] * reading.tile:
            reason = say(
                "it never uses {name} and the launch on line {line} gives it whole <groups>", name=name, line=hints.line
            )
            return replace(reading, whole_groups_reason=reason)
    return reading


def with_shared_memory(reading: Reading, hints: Hints, scratch: int | None) -> Reading:
    """`scratch` elements of the input's type, or what the file's launch gives, or else one element a thread."""
    if (element := reading.kernel.dynamic_shared) is None:
        return reading
    size, own = reading.group_size, hints.group_size
    most = cuda_limits.most_dynamic_bytes(reading.kernel)  # What is guessed stays within it.
    if scratch or hints.shared_bytes is None or own is None:
        cell = reading.fold.value_dtype.itemsize if reading.task else element.size
        if not scratch and hints.shared_bytes_a_thread:
            return replace(reading, shared_bytes=min(size * hints.shared_bytes_a_thread, most))
        given = int(scratch) * cell if scratch else min(size * max(cell, element.size), most)
        if not scratch and reading.shared_bytes_filled > given:
            filled = -(-reading.shared_bytes_filled // element.size) * element.size
            doubt = say(
                "The kernel stores in {filled:,} bytes of dynamic shared memory, and was given one element a thread. "
                "If the host gives it that much, give {scratch}.",
                filled=filled,
                scratch=option("scratch", -(-filled // cell)),
            )
            reading = reading.doubting(doubt)
        return replace(reading, shared_bytes=given)
    # Whether the launch's amount grows with the block is not known, so another block gets the more of the two.
    return replace(reading, shared_bytes=max(hints.shared_bytes, min(hints.shared_bytes * size // own, most)))
