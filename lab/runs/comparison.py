"""Compares results with the expected ones. Nothing else in the lab does."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from lab.floats import finfo, is_float
from lab.plan import Array
from lab.problem import Problem
from lab.problem.compose import one_each
from lab.problem.parts import Part
from lab.problem.reference import inputs_of_each, rounds
from lab.runs.tolerance import EXACT, Depth, Tolerance, of_terms, rounding_bound
from lab.runs.verdict import Comparison, Result

_SEVERITY: tuple[Result, ...] = ("right", "no guarantee", "wrong")


def compare_with_problem(problem: Problem, value: Any, expected: Any, depth: Depth) -> Comparison:
    """Each operator of the problem gets the tolerance that its own rounding calls for."""

    def of_part(part: Part, initial: Any, own: Any, wanted: Any) -> Comparison:
        if rounds(part):
            return compare(own, wanted, rounding_bound(problem, part, initial, np.ravel(wanted), depth))
        if part.name in ("min", "max") and is_float(part.operand_dtype):
            own = _with_identity(problem, own, wanted, part.operand_dtype)
        return compare(own, wanted, of_terms(depth.more, part.operand_dtype))

    members = problem.fold.members
    if problem.fold.part.name != "tuple":
        return replace(of_part(members[0], problem.initial, value, expected), value=value)
    initials = one_each(problem.initial, len(members), "initial")
    return _worst(map(of_part, members, initials, value, expected), value, expected)


def _with_identity(problem: Problem, value: Any, expected: Any, dtype: np.dtype[Any]) -> Any:
    """For a result that has no input, the type's largest finite value serves as well as infinity."""
    if np.shape(value) != np.shape(expected):
        return value
    is_empty = np.reshape(inputs_of_each(problem), np.shape(expected)) == 0
    return np.where(is_empty & np.isinf(expected) & (value == np.sign(expected) * finfo(dtype).max), expected, value)


@np.errstate(all="ignore")
def compare(value: Any, expected: Any, tolerance: Tolerance = EXACT) -> Comparison:
    """Integers must be equal. NaN and infinity are right only where they are expected."""
    got, wanted = np.asarray(value), np.asarray(expected)
    if got.shape != wanted.shape:
        return Comparison(
            "wrong", f"The result has the shape {got.shape}, not {wanted.shape}.", value, expected, np.inf
        )
    if got.dtype.names:
        fields = [compare(got[name], wanted[name], tolerance) for name in got.dtype.names]
        sizes = [got[name].size // max(got.size, 1) for name in got.dtype.names]
        by_struct = (
            replace(own, wrong=[k // size for k in own.wrong]) for own, size in zip(fields, sizes, strict=True)
        )
        return _worst(by_struct, value, expected)
    got, wanted = got.ravel(), wanted.ravel()
    same = (got == wanted) | ((got != got) & (wanted != wanted))
    if not got.size or (same.all() and not np.any(tolerance.usual)):
        return Comparison("right", "Equal to the expected value.", value, expected)
    error = np.where(same, 0, np.abs(got.astype(np.longdouble) - wanted.astype(np.longdouble)))
    allowed = np.zeros(len(got))
    if is_float(wanted.dtype):
        allowed = np.where(np.isfinite(wanted), tolerance.usual + tolerance.relative * np.abs(wanted), 0)
    severity, reasons = _severity(got, wanted, error, allowed, tolerance)
    gravest, wrong = np.flatnonzero(severity == severity.max())[::-1], np.flatnonzero(severity == 2).tolist()
    at = gravest[error[gravest].argmax()]
    reason = next(reason for applies, reason in reasons if applies[at])
    return Comparison(_SEVERITY[severity[at]], reason, value, expected, float(error[at]), float(allowed[at]), wrong)


def _severity(
    got: Array, wanted: Array, error: Array, allowed: Array, tolerance: Tolerance
) -> tuple[Array, list[tuple[Array, str]]]:
    """For each result, its place in _SEVERITY. The first of the reasons that applies to it says why."""
    within = error <= allowed
    loose = within & tolerance.is_bound & (allowed > 0) & (allowed >= np.abs(wanted))
    possible = np.isfinite(wanted) & (error <= tolerance.widest + tolerance.widest_relative * np.abs(wanted))
    overflowed = tolerance.overflows & ~np.isfinite(got) | tolerance.is_unbounded
    reasons = [
        (loose, "Rounding alone could be as large as the result."),
        (within, "Within what rounding explains."),
        (possible, "It is off, but a long chain of roundings could explain that."),
        (overflowed, "A partial result can leave the type's range, so the order decides the answer."),
        (got != got, "An unexpected NaN."),
        (allowed > 0, "Further off than rounding can explain."),
        (~within, "It differs from the expected value, and no rounding can explain that."),
    ]
    return np.where(within, loose, np.where(possible | overflowed, 1, 2)), reasons


def worst(comparisons: list[Comparison]) -> Comparison:
    """The first of those that are as bad as any."""
    return max(comparisons, key=lambda own: _SEVERITY.index(own.result))


def _worst(comparisons: Iterable[Comparison], value: Any, expected: Any) -> Comparison:
    found = sorted(comparisons, key=lambda own: -own.error)
    return replace(worst(found), value=value, expected=expected, wrong=sorted({k for own in found for k in own.wrong}))
