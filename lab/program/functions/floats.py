"""The maths, common and geometric functions of floats, with the values that C and OpenCL fix at the edges."""

from __future__ import annotations

import math
import operator
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from lab.program.elementwise import Function, as_type, one_by_one, where

_FLOAT64 = np.dtype(np.float64)
_INT = np.iinfo(np.int32)
_BEYOND_EXPONENTS = 5000


def _in_double(function: Function) -> Function:
    """NumPy's last bit depends on the processor. That of a float which is rounded from a double hardly ever does."""
    return lambda *args: function(*(as_type(arg, _FLOAT64) for arg in args))


def _round_away(x: Any) -> Any:
    whole = np.trunc(x)
    return whole + np.copysign(np.abs(x - whole) >= 0.5, x)


def _is_odd(whole: Any) -> Any:
    return abs(np.fmod(whole, 2)) == 1


def _sinpi(x: Any) -> Any:
    """The whole turns are taken off before the product with pi, which would round them."""
    whole = np.rint(x)
    return where(x == whole, 0 * x, np.sin(np.pi * (x - whole)) * (1 - 2 * _is_odd(whole)))


def _cospi(x: Any) -> Any:
    whole = np.rint(x)
    return np.sin(np.pi * (0.5 - abs(x - whole))) * (1 - 2 * _is_odd(whole)) + 0.0


def _powr(x: Any, y: Any) -> Any:
    """`exp(y * log(x))`, which has no value in many cases in which `pow` has one."""
    return where(np.isnan(y * np.log(x)), np.float64(np.nan), np.power(abs(x), y))


def _rootn(x: Any, n: Any) -> Any:
    """1 / n is rounded, which would cost a huge x hundreds of ulps. So whole powers of two are taken out first."""
    whole = np.trunc(np.frexp(x)[1] * np.isfinite(x) / where(n == 0, 1, n))
    root = np.ldexp(np.power(np.ldexp(abs(x), -(whole * n).astype(int)), 1 / n), whole.astype(int))
    return where((n == 0) | ((x < 0) & ~_is_odd(n)), np.float64(np.nan), where(_is_odd(n), np.copysign(root, x), root))


def _logb(x: Any) -> Any:
    return where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1.0, np.log2(abs(x)))


def _low_quotient(x: float, y: float) -> float:
    """The lowest seven bits of the quotient that `remainder` rounds to, with its sign."""
    if not (math.isfinite(x) and math.isfinite(y) and y):
        return 0
    quotient = round(Fraction(x) / Fraction(y))
    return abs(quotient) % 128 * (-1 if quotient < 0 else 1)


def _above_floor(x: Any) -> Any:
    below_one = 1 - np.finfo(x.dtype).epsneg
    return where(np.isinf(x) | (x == 0), np.copysign(x.dtype.type(0), x), np.minimum(x - np.floor(x), below_one))


def _smoothstep(low: Any, high: Any, x: Any) -> Any:
    t = np.clip((x - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def _is_class(x: Any, classes: Any) -> Any:
    """LLVM's test. The bits stand for two kinds of NaN, and then for the kinds of number from -inf up to inf."""
    size = np.isinf(x) * 1 + (abs(x) >= np.finfo(x.dtype).tiny) + (x != 0)
    return classes >> np.where(np.isnan(x), 1, np.where(np.signbit(x), 5 - size, 6 + size)) & 1


def _is_in_range(squares: Any) -> Any:
    """Whether a sum of squares has neither overflowed nor lost bits at the low end."""
    info = np.finfo(squares.dtype)
    return (squares >= info.tiny / info.eps) & (squares <= info.max)


def _scaled(vector: tuple[Any, ...]) -> tuple[Any, Any]:
    """The vector's largest magnitude, and its length in that unit. Infinities count as 1."""
    largest = reduce(np.maximum, map(abs, vector))
    return largest, np.sqrt(sum(_share(x, largest) ** 2 for x in vector))


def _share(x: Any, largest: Any) -> Any:
    x = as_type(x, _FLOAT64)
    return where(abs(x) == largest, np.sign(x), x / largest)


def _length(squares: Any, *vector: Any) -> Any:
    largest, length = _scaled(vector)
    return where(_is_in_range(squares), np.sqrt(squares), largest * length)


def _normalized(squares: Any, x: Any, *vector: Any) -> Any:
    largest, length = _scaled(vector)
    return where(_is_in_range(squares), x / np.sqrt(squares), where(largest == 0, x, _share(x, largest) / length))


_AS_IN_NUMPY = "cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh degrees radians"
_APPROXIMATE: dict[str, Function] = {
    **{name: getattr(np, name) for name in _AS_IN_NUMPY.split()},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
    "asinpi": lambda x: np.arcsin(x) / np.pi,
    "acospi": lambda x: np.arccos(x) / np.pi,
    "atanpi": lambda x: np.arctan(x) / np.pi,
    "atan2pi": lambda y, x: np.arctan2(y, x) / np.pi,
    "sinpi": _sinpi,
    "cospi": _cospi,
    "tanpi": lambda x: _sinpi(x) / _cospi(x),
    "exp10": lambda x: np.power(10, x),
    "pow": lambda x, y: np.power(x, y + np.zeros_like(x)),  # For a single power of 0.5, NumPy would take `sqrt`.
    "pown": np.power,
    "powr": _powr,
    "rootn": _rootn,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "rcbrt": lambda x: 1 / np.cbrt(x),
    "rhypot": lambda a, b: 0.5 / np.hypot(a / 2, b / 2),
}

OF_FLOATS: dict[str, Function] = {
    **{name: _in_double(function) for name, function in _APPROXIMATE.items()},
    **{name: getattr(np, name) for name in ("sqrt", "floor", "ceil", "trunc", "rint", "fabs", "fmod", "copysign")},
    "nextafter": lambda x, y: where(x == y, y, np.nextafter(x, y)),
    "recip": lambda x: 1 / x,
    "divide": operator.truediv,
    "round": _round_away,
    "remainder": one_by_one(math.remainder),
    "low quotient": one_by_one(_low_quotient),
    "above floor": _above_floor,
    "fractional part": lambda x: np.modf(x)[0],
    "binary mantissa": lambda x: np.frexp(x)[0],
    "binary exponent": lambda x: np.frexp(x)[1] * np.isfinite(x),
    "ldexp": lambda x, n: np.ldexp(x, np.clip(n, -_BEYOND_EXPONENTS, _BEYOND_EXPONENTS).astype(np.int32)),
    "logb": _in_double(_logb),
    "ilogb": _in_double(lambda x: np.nan_to_num(_logb(x), nan=_INT.max, posinf=_INT.max, neginf=_INT.min)),
    "nan": lambda code: code * np.float64(np.nan),
    "fdim": lambda a, b: where(a <= b, a.dtype.type(0), a - b),
    "maxmag": lambda a, b: np.where(abs(a) > abs(b), a, np.where(abs(b) > abs(a), b, np.fmax(a, b)))[()],
    "minmag": lambda a, b: np.where(abs(a) < abs(b), a, np.where(abs(b) < abs(a), b, np.fmin(a, b)))[()],
    "sign": lambda x: np.where(np.isnan(x), 0, np.copysign(np.sign(x), x))[()],
    "clamp": lambda x, low, high: np.fmin(np.fmax(x, low), high),
    "mix": lambda a, b, t: a + (b - a) * t,
    "step": lambda edge, x: ~(x < edge),
    "smoothstep": _smoothstep,
    "is_class": _is_class,
    "safe length": _length,
    "unit lane": _normalized,
}
