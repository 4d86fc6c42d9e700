"""Is a device's answer right? Integers must be equal. A float's tolerance follows from how often it was rounded."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from lab.plan import Array
from lab.problem.compose import one_each
from lab.problem.parts import Part
from lab.problem.problem import Problem
from lab.problem.reference import UFUNCS, Reducer, reducer_for, reference, rounds

Status = Literal["pass", "no guarantee", "fail"]
_SEVERITY: tuple[Status, ...] = ("pass", "no guarantee", "fail")


@dataclass(frozen=True)
class Verdict:
    status: Status
    expected: Any
    error: float
    """The distance from the reference, at the worst result."""
    tolerance: float
    """The most that rounding can explain there."""
    reason: str


def judge(problem: Problem, value: Any, depth: int) -> Verdict:
    """Compares `value` with the reference. No input passes through more than `depth` combinations."""
    expected, reducer = reference(problem), reducer_for(problem)
    part = problem.fold.part
    if part.name != "tuple":
        return _judge_part(problem, part, problem.initial, value, expected, depth, reducer)
    each = zip(part.members, one_each(problem.initial, len(part.members), "initial"), value, expected, strict=True)
    verdicts = [_judge_part(problem, *member, depth, reducer) for member in each]
    worst = max(verdicts, key=lambda verdict: (_SEVERITY.index(verdict.status), verdict.error))
    return Verdict(worst.status, expected, worst.error, worst.tolerance, worst.reason)


def growth(roundings: Any, dtype: Any) -> Any:
    """The largest relative error that so many roundings in a row can build up: (1 + u)^roundings - 1."""
    return np.expm1(roundings * np.log1p(float(np.finfo(dtype).eps) / 2))


@np.errstate(all="ignore")
def _judge_part(
    problem: Problem, part: Part, initial: Any, value: Any, expected: Any, depth: int, reducer: Reducer
) -> Verdict:
    got, wanted = np.asarray(value), np.asarray(expected)
    if got.shape != wanted.shape:
        return Verdict("fail", expected, np.inf, 0.0, f"The result has the shape {got.shape}, not {wanted.shape}.")
    got, wanted = got.ravel(), wanted.ravel()
    same = (got == wanted) | ((got != got) & (wanted != wanted))
    error = np.where(same, 0, np.abs(got.astype(np.longdouble) - wanted.astype(np.longdouble)))
    if not rounds(part):
        if same.all():
            return Verdict("pass", expected, 0.0, 0.0, "Equal to the exact answer.")
        return Verdict("fail", expected, float(error.max()), 0.0, "This operator does not round, so it must be equal.")
    tolerance, out_of_range = _bounds(problem, part, initial, wanted, depth, reducer)
    finite = np.isfinite(wanted)
    within = np.where(finite, error <= tolerance, same)
    loose = finite & (tolerance > 0) & (tolerance >= np.abs(wanted))
    if part.name == "sum":  # A sum that has overflowed never becomes finite again.
        out_of_range = out_of_range & ~np.isfinite(got)
    severity = np.where(within, loose, np.where(out_of_range, 1, 2))
    if not severity.size:
        return Verdict("pass", expected, 0.0, 0.0, "Both are empty.")
    worst = np.lexsort((error, severity))[-1]
    if within[worst]:
        reason = "Rounding alone could be as large as the result." if loose[worst] else "Within what rounding explains."
    elif out_of_range[worst]:
        reason = f"A partial result can leave the range of {part.operand_dtype}, so the order decides the answer."
    else:
        reason = "An unexpected NaN." if np.isnan(got[worst]) else "Further off than rounding can explain."
    return Verdict(_SEVERITY[severity[worst]], expected, float(error[worst]), float(tolerance[worst]), reason)


def _bounds(
    problem: Problem, part: Part, initial: Any, wanted: Array, depth: int, reducer: Reducer
) -> tuple[Array, Array]:
    """For each result, the tolerance, and whether some order of operations overflows or underflows."""
    dtype, precise = part.operand_dtype, wanted.dtype
    info = np.finfo(dtype)
    sizes = np.abs(problem.array.astype(dtype, copy=False)).astype(precise)
    sizes = np.where(np.isfinite(sizes), sizes, 1)
    start = precise.type(UFUNCS[part.name].identity if initial is None else abs(initial))
    count = np.ravel(reducer(np.add, np.broadcast_to(np.int64(1), sizes.shape), int(initial is not None)))
    # NumPy adds pairwise only along a contiguous axis, so the reference's own error may grow with the count.
    own_error = growth(np.minimum(count, 64) if wanted.size == 1 and part.name == "sum" else count, precise)
    if part.name == "sum":
        total = np.ravel(reducer(np.add, sizes, start))
        roundings = np.minimum(depth, np.maximum(count - 1, 0))
        return (growth(roundings, dtype) + own_error * (roundings > 0)) * total, total > info.max
    # Every multiplication's error reaches a product, whatever the shape of the tree.
    largest = np.ravel(reducer(np.multiply, np.maximum(sizes, 1), max(start, 1)))
    smallest = np.ravel(reducer(np.multiply, np.where((sizes > 0) & (sizes < 1), sizes, 1), min(start or 1, 1)))
    tolerance = (growth(np.maximum(count - 1, 0), dtype) + own_error) * np.abs(wanted)
    return tolerance, (largest > info.max) | (smallest < info.tiny)
