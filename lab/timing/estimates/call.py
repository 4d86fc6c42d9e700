"""`lab.estimate`."""

from __future__ import annotations

import inspect
import math
import re
from dataclasses import fields, replace
from typing import Any

import numpy as np

from lab.errors import LabError
from lab.gpus import DEFAULT_GPU, Gpu, get_gpu
from lab.hosts.task.task import Task
from lab.plan import Source
from lab.problem import make_problem
from lab.problem.inputs import is_whole
from lab.runs.sources import PathLike, load_source
from lab.strategies import get_strategy
from lab.timing.estimates.result import Estimate
from lab.timing.estimates.subjects import USUAL_SIZE, KernelRun, StrategyRun, estimate_run
from lab.timing.workload import Workload

_PROBLEM_KEYWORDS = list(inspect.signature(make_problem).parameters)[2:]
_SOURCE_KEYWORDS = list(inspect.signature(load_source).parameters)[1:]
_TASK_KEYWORDS = [field.name for field in fields(Task)]


def estimate(what: PathLike | Source | list[PathLike], gpu: str | Gpu = DEFAULT_GPU, **keywords: Any) -> Estimate:
    """Estimates how long a GPU would take, and says why. It needs no GPU, and measures nothing.

    Args:
        what: A strategy's name, or a kernel as for `lab.check`.
        gpu: One of `lab.list_gpus()`, or its name.
        keywords: For a kernel, those of `lab.check`, with `task` or `launch`. For a strategy: `n` (a size or a shape)
            or `data`, `op`, `dtype`, `group_size`, `source` for an edit of its file, and the keywords of `lab.reduce`
            or `lab.scan`. `n` is 2**24 by default.
    """
    given = {name: value for name, value in keywords.items() if value is not None}
    run = _strategy_run(what, **given) if isinstance(what, str) and is_name(what) else _kernel_run(what, given)
    return estimate_run(run, get_gpu(gpu))


def is_name(what: str) -> bool:
    """Of a strategy, as opposed to a path or a kernel's text."""
    return bool(re.fullmatch(r"\w+", what))


def _kernel_run(kernel: PathLike | Source | list[PathLike], given: dict[str, Any]) -> KernelRun:
    from lab.checker import as_description  # A strategy's estimate need not wait for this import.

    source = load_source(kernel, **{name: given.pop(name) for name in _SOURCE_KEYWORDS if name in given})
    allowed = ["launch"] if "launch" in given else _TASK_KEYWORDS
    if unknown := [name for name in given if name not in allowed]:
        raise LabError(f"{unknown[0]} has no meaning {'with launch' if 'launch' in given else 'for a kernel file'}.")
    if "launch" in given:
        return KernelRun(source, as_description(given["launch"]))
    return KernelRun(source, Task(given.pop("task", None), **given))


def _strategy_run(
    name: str,
    n: Any = None,
    data: Any = None,
    op: Any = None,
    dtype: Any = None,
    group_size: int | None = None,
    source: str | None = None,
    **options: Any,
) -> StrategyRun:
    """What is left open comes from the problem that the strategy is made for."""
    strategy = None if name == "auto" else get_strategy(name)
    data = None if data is None else np.asarray(data, dtype)
    if dtype is None:
        dtype = data.dtype if data is not None else strategy.lesson.dtype if strategy else "float32"
    usual = Workload.of(strategy, _type_name(dtype)) if strategy else Workload(dtype=_type_name(dtype))
    asked = {key: options.pop(key) for key in _PROBLEM_KEYWORDS if key in options}
    replaced = {"axis", "factors", "fill"} if {"axis", "factors", "into", "fill"} & set(asked) else set()
    keywords = {key: value for key, value in usual.keywords.items() if key not in replaced} | asked
    keywords["scan"] = bool(keywords.get("scan") or keywords.get("exclusive"))
    op = usual.op if op is None else op
    if op in ("sum", "prod") and usual.dtype in ("int32", "uint32") and keywords.get("fill") is None:
        keywords["dtype"] = usual.dtype  # As GPU code does, and NumPy does not.
    extents = data.shape if data is not None else _extents(USUAL_SIZE if n is None else n)
    shape = extents if len(extents) > 1 or data is not None else usual.shape
    workload = replace(usual, op=op, shape=shape, keywords=keywords)
    return StrategyRun(name, workload, math.prod(extents), group_size, source, tuple(sorted(options.items())), data)


def _type_name(dtype: Any) -> str:
    try:
        return str(np.dtype(dtype).name)
    except TypeError:
        raise LabError(f"{dtype!r} is no type. Use one such as int32 or float32.") from None


def _extents(n: Any) -> tuple[int, ...]:
    extents = tuple(n) if isinstance(n, tuple | list) else (n,)
    if not extents or not all(is_whole(extent) and extent > 0 for extent in extents):
        raise LabError(f"The size must be a whole number above 0, or a shape of such numbers, not {n!r}.")
    return tuple(map(int, extents))
