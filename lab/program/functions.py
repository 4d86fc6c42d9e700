"""The built-in functions of values, by OpenCL's names, on NumPy values of the types that the compiler chose."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from lab.program.elementwise import as_type, where

Function = Callable[..., Any]

_FLOAT64 = np.dtype(np.float64)


def _exactly(function: Function) -> Function:
    """Computes with Python's unbounded integers, and wraps the result to the last argument's width."""

    def wrapped(*args: Any) -> Any:
        exact = np.frompyfunc(lambda *values: function(np.iinfo(args[0].dtype), *values) % 2**64, len(args), 1)
        return np.asarray(exact(*(np.asarray(arg).astype(object) for arg in args))).astype(np.uint64)[()]

    return wrapped


def _saturate(info: Any, x: int) -> int:
    return int(min(max(x, info.min), info.max))


def _rotate(info: Any, x: int, by: int) -> int:
    x, by = x % 2**info.bits, by % info.bits
    return int(x << by | x >> (info.bits - by))


def _round_away(x: Any) -> Any:
    whole = np.trunc(x)
    return whole + np.copysign(np.abs(x - whole) >= 0.5, x)


def _fused(a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""
    if a.dtype.itemsize == 8:
        return np.asarray(np.frompyfunc(_fused_double, 3, 1)(a, b, c), np.float64)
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


def _smoothstep(low: Any, high: Any, x: Any) -> Any:
    t = np.clip((x - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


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


def _is_class(x: Any, classes: Any) -> Any:
    """LLVM's test. The bits stand for two kinds of NaN, and then for the kinds of number from -inf up to inf."""
    size = np.isinf(x) * 1 + (abs(x) >= np.finfo(x.dtype).tiny) + (x != 0)
    return classes >> np.where(np.isnan(x), 1, np.where(np.signbit(x), 5 - size, 6 + size)) & 1


def _nth_lane(mask: Any, rank: Any) -> Any:
    """The lane of a mask that has `rank` others below it."""
    below = (np.bitwise_count(mask & np.uint32(2 ** (lane + 1) - 1)) <= rank for lane in range(32))
    return sum(below, np.uint32(0))


COMBINING: dict[str, Function] = {
    "min": lambda a, b: where(b < a, b, a),
    "max": lambda a, b: where(a < b, b, a),
    "fmin": np.fmin,
    "fmax": np.fmax,
    "hypot": np.hypot,
    "mul24": operator.mul,
    "add_sat": _exactly(lambda info, a, b: _saturate(info, a + b)),
    "sub_sat": _exactly(lambda info, a, b: _saturate(info, a - b)),
}
"""Built-ins whose call is a combination."""

MULTIPLY_ADD: dict[str, Function] = {
    "fma": _fused,
    "mad": lambda a, b, c: a * b + c,
    "mad24": lambda a, b, c: a * b + c,
}

_SAME_IN_NUMPY = "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh floor ceil trunc rint fabs"
LANEWISE: dict[str, Function] = {
    **{name: getattr(np, name) for name in _SAME_IN_NUMPY.split()},
    **{name: getattr(np, name) for name in ("fmod", "copysign", "nextafter", "ldexp", "degrees", "radians")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
    **dict.fromkeys(("pow", "powr", "pown"), np.power),
    **{name: np.vectorize(getattr(math, name), otypes=[float]) for name in ("erf", "erfc")},
    "sinpi": lambda x: np.sin(np.pi * x.astype(float)),
    "cospi": lambda x: np.cos(np.pi * x.astype(float)),
    "exp10": lambda x: np.power(10, x),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "recip": lambda x: 1 / x,
    "divide": operator.truediv,
    "round": _round_away,
    "fdim": lambda a, b: np.maximum(a - b, 0),
    "ilogb": lambda x: np.frexp(x)[1] - 1,
    "logb": lambda x: np.floor(np.log2(np.abs(x.astype(float)))),
    "maxmag": lambda a, b: np.where(abs(a) > abs(b), a, np.where(abs(b) > abs(a), b, np.fmax(a, b)))[()],
    "minmag": lambda a, b: np.where(abs(a) < abs(b), a, np.where(abs(b) < abs(a), b, np.fmin(a, b)))[()],
    "sign": lambda x: np.where(np.isnan(x), 0, np.copysign(np.sign(x), x))[()],
    "clamp": lambda x, low, high: np.fmin(np.fmax(x, low), high),
    "mix": lambda a, b, t: a + (b - a) * t,
    "step": lambda edge, x: ~(x < edge),
    "smoothstep": _smoothstep,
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
    "parity": lambda x: LANEWISE["popcount"](x) & 1,
    "ffs": lambda x: (LANEWISE["ctz"](x) + 1) * (x != 0),
    "bswap": _reversed(8),
    "bitreverse": _reversed(1),
    "fshl": _exactly(lambda info, a, b, by: _joined(info, a, b) << by % info.bits >> info.bits),
    "fshr": _exactly(lambda info, a, b, by: _joined(info, a, b) >> by % info.bits),
    "nth_lane": _nth_lane,
    "is_class": _is_class,
}

RELATIONAL: dict[str, Function] = {
    "isequal": np.equal, "isnotequal": np.not_equal, "isgreater": np.greater, "isgreaterequal": np.greater_equal,
    "isless": np.less, "islessequal": np.less_equal, "isnan": np.isnan, "isinf": np.isinf, "isfinite": np.isfinite,
    "signbit": np.signbit,
    "islessgreater": lambda a, b: (a < b) | (a > b),
    "isordered": lambda a, b: (a == a) & (b == b),
    "isunordered": lambda a, b: (a != a) | (b != b),
    "isnormal": lambda x: np.isfinite(x) & (abs(x) >= np.finfo(x.dtype).tiny),
}  # fmt: skip
