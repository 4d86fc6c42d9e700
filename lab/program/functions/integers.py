"""The built-in functions of integers and their bits."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from lab.program.elementwise import Function


def _exactly(function: Function) -> Function:
    """Computes with Python's unbounded integers. The function first gets the limits of its first argument's type."""

    def wrapped(*args: Any) -> Any:
        info = np.iinfo(args[0].dtype)
        exact = np.frompyfunc(lambda *values: function(info, *values) % 2**64, len(args), 1)
        return np.asarray(exact(*(np.asarray(arg).astype(object) for arg in args))).astype(np.uint64)[()]

    return wrapped


def _saturate(info: Any, x: int) -> int:
    return int(min(max(x, info.min), info.max))


def _rotate(info: Any, x: int, by: int) -> int:
    x, by = x % 2**info.bits, by % info.bits
    return int(x << by | x >> (info.bits - by))


def _bitselect(a: Any, b: Any, mask: Any) -> Any:
    raw = f"u{a.dtype.itemsize}"
    return (a.view(raw) & ~mask.view(raw) | b.view(raw) & mask.view(raw)).view(a.dtype)


def _joined(info: Any, high: int, low: int) -> int:
    return int(high << info.bits | low % 2**info.bits)


def _reversed(width: int) -> Function:
    """Reverses the order of a value's groups of `width` bits."""

    def reverse(x: Any) -> Any:
        x, last = x.view(f"u{x.dtype.itemsize}"), 8 * x.dtype.itemsize - width
        return sum(((x >> at & 2**width - 1) << last - at for at in range(0, last + 1, width)), x.dtype.type(0))

    return reverse


def _nth_lane(mask: Any, rank: Any) -> Any:
    """The lane of a mask that has `rank` others below it."""
    below = (np.bitwise_count(mask & np.uint32(2 ** (lane + 1) - 1)) <= rank for lane in range(32))
    return sum(below, np.uint32(0))


def _nth_set_bit(_: Any, mask: int, base: int, offset: int) -> int:
    """Counts from bit `base` on, upwards or downwards. An offset of 0 looks at that bit alone."""
    base %= 32
    places = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else (base,)
    found, count = [place for place in places if mask >> place & 1], abs(offset) or 1
    return found[count - 1] if count <= len(found) else -1


def _overflows(operation: Function) -> Function:
    return _exactly(lambda info, a, b: not info.min <= operation(a, b) <= info.max)


SATURATING: dict[str, Function] = {
    "add_sat": _exactly(lambda info, a, b: _saturate(info, a + b)),
    "sub_sat": _exactly(lambda info, a, b: _saturate(info, a - b)),
}

OF_INTEGERS: dict[str, Function] = {
    "bitselect": _bitselect,
    "abs": np.abs,
    "abs_diff": lambda a, b: np.maximum(a, b) - np.minimum(a, b),
    "hadd": lambda a, b: (a >> 1) + (b >> 1) + (a & b & 1),
    "rhadd": lambda a, b: (a >> 1) + (b >> 1) + ((a | b) & 1),
    "popcount": lambda x: np.bitwise_count(x.view(f"u{x.dtype.itemsize}")),
    "clz": _exactly(lambda info, x: info.bits - (x % 2**info.bits).bit_length()),
    "ctz": _exactly(lambda info, x: (x & -x).bit_length() - 1 if x else info.bits),
    "rotate": _exactly(_rotate),
    "mul_hi": _exactly(lambda info, a, b: a * b >> info.bits),
    "mad_hi": _exactly(lambda info, a, b, c: (a * b >> info.bits) + c),
    "mad_sat": _exactly(lambda info, a, b, c: _saturate(info, a * b + c)),
    "upsample": _exactly(lambda info, high, low: high << info.bits | low),
    "ffs": lambda x: (OF_INTEGERS["ctz"](x) + 1) * (x != 0),
    "fns": _exactly(_nth_set_bit),
    "bswap": _reversed(8),
    "bitreverse": _reversed(1),
    "fshl": _exactly(lambda info, a, b, by: _joined(info, a, b) << by % info.bits >> info.bits),
    "fshr": _exactly(lambda info, a, b, by: _joined(info, a, b) >> by % info.bits),
    "nth_lane": _nth_lane,
    "+ overflows": _overflows(operator.add),
    "- overflows": _overflows(operator.sub),
    "* overflows": _overflows(operator.mul),
}
