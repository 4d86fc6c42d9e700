"""What a task and a launch description both need to know of a user's kernel."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lab.compiler import compile_kernel, has_kernel, kernel_names
from lab.errors import LabError
from lab.floats import HALVES, is_float
from lab.plan import Argument, Launch, Local, Source, lab_headers
from lab.problem import Fold, make_fold
from lab.problem.operators import ProvenOperator
from lab.program import instructions as ir
from lab.simulator import SourceError

TASKS = ("total", "partials", "inclusive-scan", "exclusive-scan")
NORMS = ("softmax", "layer-norm", "rms-norm")
ALL_TASKS = (*TASKS, "block-inclusive-scan", "block-exclusive-scan", "rows", "columns", *NORMS)
_INTEGERS = (f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64))
TYPES = (*_INTEGERS, "float16", "bfloat16", "float32", "float64")

COMPOSE = ProvenOperator(
    "(((a >> 16) * (b >> 16)) << 16) | (((a & 0xffff) * (b >> 16) + b) & 0xffff)",
    0x10000,
    dtype=np.uint32,
    map="(x << 17) | 0x10000 | ((x * x + 3) & 0xffff)",
    name="compose",
)
"""Composes maps t -> m * t + c modulo 2^16, with an odd m in the upper half of a uint. Any wrong order shows."""


def in_single_precision(dtype: Any) -> Any:
    """`half` and `bfloat16` are types for storage, whose values are computed with as floats."""
    return (
        np.dtype(np.float32)
        if dtype in ("float16", "half", "bfloat16", *HALVES, *(half.type for half in HALVES))
        else dtype
    )


def fold_of(op: Any, source: Any, result: Any) -> Fold:
    source, result = in_single_precision(source), in_single_precision(result)
    if op == "compose":
        return make_fold(COMPOSE, source)
    widens = isinstance(op, str) and op in ("sum", "prod", "min", "max", "bitand", "bitor", "bitxor")
    return make_fold(op, source, result if widens else None)


def with_operator(source: Source, fold: Fold) -> Source:
    """Lets the kernel include operator.h, as the lab's own do. Any other source is compiled only once."""
    texts = (source.text, *(text for _, text in source.headers))
    names = "|".join(map(re.escape, ("problem.h", *lab_headers())))
    is_generic = any(re.search(rf'#\s*include\s*\w|["<]({names})[">]', text) for text in texts)
    if not is_generic or "problem.h" in dict(source.headers):
        return source
    return replace(source, headers=(("problem.h", fold.header), *source.headers))


def the_kernel(source: Source, name: str | None) -> ir.Kernel:
    names = kernel_names(source)
    if not names:
        start = "__global__ void" if source.language == "cuda" else "kernel void"
        raise SourceError("compile-error", f"there is no kernel in this file. Start one with `{start}`.")
    if not has_kernel(source, name) if name else len(names) > 1:
        raise LabError(
            f"Say which kernel to run: {source.name} has {', '.join(names)}" + (f", and no {name}." if name else ".")
        )
    return compile_kernel(source, name or names[0])


def queries(kernel: ir.Kernel) -> list[ir.Query]:
    """Its calls of `get_local_id` and the like."""
    return [one for one in kernel.instructions if isinstance(one, ir.Query)]


def uses_warps(kernel: ir.Kernel) -> bool:
    meetings = (one for one in kernel.instructions if isinstance(one, ir.Sync))
    return any("sub_group" in query.name for query in queries(kernel)) or any(s.scope == "sub_group" for s in meetings)


def uses_memory(launch: Launch) -> bool:
    instructions = compile_kernel(launch.source, launch.kernel).instructions
    return any(isinstance(one, ir.Load | ir.Store | ir.Atomic) for one in instructions)


def depends_on_width(launch: Launch) -> bool:
    """Whether it uses sub-groups, and leaves their size to the device."""
    kernel = compile_kernel(launch.source, launch.kernel)
    return uses_warps(kernel) and kernel.warp_width is None


def argument(parameter: ir.Slot, given: Any) -> Argument:
    """A number takes the type that the kernel declares."""
    type_ = parameter.type
    if type_.kind == "pointer":
        if isinstance(given, Mapping) and parameter.space == "local":
            return Local(type_.element.numpy, int(np.prod(given["local"])))
        if isinstance(given, str) and parameter.space != "local":
            return given
        wanted = '{"local": elements}' if parameter.space == "local" else "the name of a buffer"
    else:
        try:
            scalars = list(given) if isinstance(given, list | tuple) else [given]
            if all(is_float(leaf.dtype) or x == int(x) for leaf, x in zip(type_.leaves, scalars, strict=True)):
                value: np.generic = np.array(tuple(scalars) if type_.numpy.names else scalars[0], type_.numpy).flat[0]
                return value
        except (TypeError, ValueError, OverflowError):
            pass
        wanted = (
            f"a number that {type_.dtype} holds" if len(type_.leaves) == 1 else f"a list of {len(type_.leaves)} numbers"
        )
    raise LabError(f"The parameter {parameter.name} takes {wanted}, not {given!r:.60}.")
