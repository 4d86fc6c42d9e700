"""NumPy's element-wise functions, for values that are an array with one for each lane, or one scalar.

A NumPy function takes twenty times as long on a scalar as an operator does. The machine is written in operators and
in these, so that the same code runs one lane quickly and many lanes at once.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray

Function = Callable[..., Any]

EVERY = slice(None)

_NUMBERS = [np.dtype(code).type for code in "?bBhHiIlLqQfd"]
_WIDENERS = {(old, new): new(1) for old in _NUMBERS for new in _NUMBERS[1:] if np.can_cast(old, new)}
"""A product with this 1 converts a scalar, and is far quicker than `astype`."""


def part(values: Any, which: Any) -> Any:
    """The chosen lanes of something that may be the same for all."""
    return values[which] if type(values) is ndarray else values


def anywhere(holds: Any) -> Any:
    return np.count_nonzero(holds) if type(holds) is ndarray else holds


def everywhere(holds: Any) -> Any:
    return np.count_nonzero(holds) == holds.size if type(holds) is ndarray else holds


def where(holds: Any, yes: Any, no: Any) -> Any:
    if type(holds) is ndarray:
        return np.where(holds, yes, no)
    return yes if holds else no


def ordered(a: Any, b: Any) -> tuple[Any, Any]:
    """The lesser and the greater of two integers."""
    if type(a) is ndarray or type(b) is ndarray:
        return np.minimum(a, b), np.maximum(a, b)
    return (b, a) if b < a else (a, b)


def clamp(x: Any, low: int, high: int) -> Any:
    if type(x) is ndarray:
        return np.maximum(np.minimum(x, high), low)
    return x if low <= x <= high else type(x)(low if x < low else high)


def as_type(x: Any, dtype: np.dtype[Any]) -> Any:
    """`astype`, without a copy, and never as an array of no dimensions."""
    if type(x) is ndarray:
        x = x.astype(dtype, copy=False)
        return x if x.ndim else x[()]
    if type(x) is dtype.type:
        return x
    one = _WIDENERS.get((type(x), dtype.type))
    return x.astype(dtype) if one is None else one * x


def one_by_one(function: Function) -> Function:
    """Calls a function of Python's floats for each lane. Outside its domain, the result is NaN."""

    def or_nan(*args: float) -> Any:
        try:
            return function(*args)
        except ValueError:
            return math.nan

    def of_lanes(*args: Any) -> Any:
        doubles = (np.asarray(arg, np.float64) for arg in args)
        return np.asarray(np.frompyfunc(or_nan, len(args), 1)(*doubles), np.float64)[()]

    return of_lanes
