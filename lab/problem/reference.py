"""The right answer: exact for integers and selections, and in higher precision for sums and products of floats."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from lab.errors import LabError
from lab.floats import is_float
from lab.plan import Array
from lab.problem.compose import one_each
from lab.problem.fold import make_fold
from lab.problem.parts import Part
from lab.problem.problem import Problem

UFUNCS: dict[str, np.ufunc] = {
    "sum": np.add,
    "prod": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "any": np.logical_or,
    "all": np.logical_and,
    "bitand": np.bitwise_and,
    "bitor": np.bitwise_or,
    "bitxor": np.bitwise_xor,
}

Reducer = Callable[[np.ufunc, Array, Any], Any]
"""Applies a ufunc to an array in the array's own type, from an initial value or None. It gives a problem its shape."""


def has_reference(problem: Problem) -> bool:
    """Only a device can evaluate a user's OpenCL C, so there is no independent answer for it."""
    return problem.fold.trusted


def reference(problem: Problem) -> Any:
    """The answer, shaped like the device's."""
    if not has_reference(problem):
        raise LabError("There is no reference answer for OpenCL C of your own. Compare with the strategy 'naive'.")
    if problem.fill is not None:
        filled = problem.array.copy()
        filled[problem.domain] = problem.fill
        return filled
    part, reducer = problem.fold.part, reducer_for(problem)
    if part.name != "tuple":
        return problem.with_kept_axes(_answer(problem, part, problem.initial, reducer))
    initials = one_each(problem.initial, len(part.members), "initial")
    pairs = zip(part.members, initials, strict=True)
    return problem.with_kept_axes(tuple(_answer(problem, member, own, reducer) for member, own in pairs))


def reducer_for(problem: Problem) -> Reducer:
    def along_axes(ufunc: np.ufunc, values: Array, initial: Any) -> Any:
        start = {} if initial is None else {"initial": initial}
        return ufunc.reduce(problem.grouped(values), axis=problem.grouping[1], dtype=values.dtype, **start)

    def running(ufunc: np.ufunc, values: Array, initial: Any) -> Any:
        """Row after row, where the problem has several."""
        rows, start = problem.rows(values), _identity(ufunc, values) if initial is None else initial
        first = np.full((*rows.shape[:-1], 1), start, values.dtype)
        prefixes = ufunc.accumulate(np.concatenate([first, rows], axis=-1), axis=-1, dtype=values.dtype)
        return (prefixes[..., :-1] if problem.exclusive else prefixes[..., 1:]).ravel()

    return running if problem.scan else along_axes


def inputs_of_each(problem: Problem) -> Array:
    """For each result, the number of its inputs."""
    return np.ravel(reducer_for(problem)(np.add, np.broadcast_to(np.int64(1), problem.shape), 0))


def _identity(ufunc: np.ufunc, values: Array) -> Any:
    if ufunc.identity is not None:
        return np.array(ufunc.identity).astype(values.dtype)
    return make_fold("min" if ufunc is np.minimum else "max", values.dtype).identity


def _answer(problem: Problem, part: Part, initial: Any, reducer: Reducer) -> Any:
    with np.errstate(all="ignore"):
        values = problem.array.astype(part.operand_dtype, copy=False)
        if part.name in ("argmin", "argmax"):
            return _position(problem, part.name, values)
        if part.name == "minmax":
            low, high = one_each(initial, 2, "initial")
            return reducer(np.minimum, values, low), reducer(np.maximum, values, high)
        if initial is not None:
            initial = np.array(initial, part.operand_dtype)[()]
        if rounds(part):
            values = values.astype(np.float64 if values.itemsize == 4 else np.longdouble)
        return reducer(UFUNCS[part.name], values, initial)


def rounds(part: Part) -> bool:
    """Whether the result depends on the order of the operations."""
    return part.name in ("sum", "prod") and is_float(part.operand_dtype)


def _position(problem: Problem, name: str, values: Array) -> Any:
    find = np.argmin if name == "argmin" else np.argmax
    if problem.scan:
        flat = values.ravel()
        best = (np.minimum if name == "argmin" else np.maximum).accumulate(flat)
        is_new = np.concatenate([[True], (best[1:] != best[:-1]) & (best[:-1] == best[:-1])])[: flat.size]
        return np.maximum.accumulate(np.where(is_new, np.arange(flat.size), 0))
    return find(problem.rows(values), axis=-1)
