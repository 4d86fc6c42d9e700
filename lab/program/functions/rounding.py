"""Arithmetic that is rounded exactly once: `fma`, and the roundings towards zero, upwards and downwards."""

from __future__ import annotations

import math
import operator
from fractions import Fraction
from typing import Any

import numpy as np

from lab.program.elementwise import Function, as_type, one_by_one, where

_FLOAT64 = np.dtype(np.float64)


def fused(a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""
    if a.dtype.itemsize == 8:
        return one_by_one(_fused_double)(a, b, c)
    # The product is exact in double. An inexact sum is moved to its odd neighbour, from which it rounds correctly.
    product, addend = as_type(a, _FLOAT64) * b, as_type(c, _FLOAT64)
    total = product + addend
    added = total - product
    error = (product - (total - added)) + (addend - added)
    to_odd = (abs(error) > 0) & (total.view(np.int64) & 1 == 0)
    return where(to_odd, np.nextafter(total, np.copysign(np.inf, error)), total)


def _fused_double(a: float, b: float, c: float) -> float:
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    (a_top, a_bottom), (b_top, b_bottom), (c_top, c_bottom) = (x.as_integer_ratio() for x in (a, b, c))
    top = a_top * b_top * c_bottom + c_top * a_bottom * b_bottom
    try:
        return top / (a_bottom * b_bottom * c_bottom) if top else a * b + c  # The latter knows the sign of a zero.
    except OverflowError:
        return math.inf if top > 0 else -math.inf


def redirected(near: Any, is_above: Any, is_below: Any, rounding: str) -> Any:
    """The result in a direction, from the nearest one and from the side of the exact value on which that lies."""
    down = is_above & ((rounding == "rtn") | ((rounding == "rtz") & (near > 0)))
    up = is_below & ((rounding == "rtp") | ((rounding == "rtz") & (near < 0)))
    far = near.dtype.type(np.inf)  # A Python float would widen a bfloat16 in ml_dtypes 0.5.
    return np.where(down, np.nextafter(near, -far), np.where(up, np.nextafter(near, far), near))[()]


ROUNDED: dict[str, tuple[Function, Function]] = {
    "+": (operator.add, lambda near, a, b: near - (a + b)),
    "-": (operator.sub, lambda near, a, b: near - (a - b)),
    "*": (operator.mul, lambda near, a, b: near - a * b),
    "/": (operator.truediv, lambda near, a, b: near - a / b),
    "recip": (np.reciprocal, lambda near, a: near - 1 / a),
    "sqrt": (np.sqrt, lambda near, a: near * near - a),
    "fma": (fused, lambda near, a, b, c: near - (a * b + c)),
}
"""How to get the nearest result, and from exact fractions a number that has the sign of its error."""
_MIRRORED = {"+": (-1, -1), "-": (-1, -1), "fma": (-1, 1, -1)}
"""The factors of the arguments that negate a sum."""
_BEYOND_ALL = Fraction(2**5000)


def directed(operation: str, dtype: np.dtype[Any], rounding: str) -> Function:
    """`rounding` is `rtz`, `rtp` or `rtn`."""
    nearest, error = ROUNDED[operation]

    def side(near: float, *args: float) -> int:
        if math.isnan(near) or not all(map(math.isfinite, args)) or (math.isinf(near) and not all(args[:2])):
            return 0
        exact = Fraction(near) if math.isfinite(near) else _BEYOND_ALL if near > 0 else -_BEYOND_ALL
        difference = error(exact, *map(Fraction, args))
        return int(difference > 0) - int(difference < 0)

    def rounded(*args: Any) -> Any:
        near = as_type(nearest(*args), dtype)
        if rounding == "rtn" and operation in _MIRRORED:  # Only downwards does x - x give -0.
            near = -as_type(nearest(*map(operator.mul, _MIRRORED[operation], args)), dtype)
        sides = one_by_one(side)(near, *args)
        return redirected(near, sides > 0, sides < 0, rounding)

    return rounded
