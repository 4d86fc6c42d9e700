"""The gamma, error and Bessel functions, which NumPy lacks. Each is worked out for one double at a time."""

from __future__ import annotations

import math
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import partial
from itertools import count
from statistics import NormalDist

from lab.program.elementwise import Function, one_by_one

_EULER = 0.5772156649015329
_ROOT_2, _ROOT_PI = math.sqrt(2), math.sqrt(math.pi)
_FAR = 25
"""From here on, the asymptotic series reach the precision of a double."""
_MOST_ORDER = 1000
"""Of a Bessel function. A higher order gives NaN, so that one call cannot take long."""


def _gamma_sign(x: float) -> float:
    if not math.isfinite(x) or x > 0:
        return 1
    return 0 if x == math.floor(x) else -1 if math.floor(x) % 2 else 1


def _tgamma(x: float) -> float:
    try:
        return math.gamma(x) if x else math.copysign(math.inf, x)
    except OverflowError:
        return math.copysign(math.inf, x)


def _lgamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):
        return math.inf


def _normcdf(x: float) -> float:
    z = -x / _ROOT_2
    if not 1 < z < 2 * _FAR:
        return math.erfc(z) / 2
    return math.erfc(z) * (1 - float(Fraction(x) ** 2 / 2 - Fraction(z) ** 2)) / 2  # That undoes the rounding of z.


def _normcdfinv(p: float) -> float:
    return {0.0: -math.inf, 1.0: math.inf}.get(p) or NormalDist().inv_cdf(p)


def _erfcinv(x: float) -> float:
    return 0.0 - _normcdfinv(x / 2 or x) / _ROOT_2


def _erfinv(x: float) -> float:
    y = _erfcinv(1 - abs(x))
    if abs(x) < 0.5:  # 1 - x has lost the low bits of x. A step of Newton's method brings them back.
        y = y if abs(x) > 1e-9 else 0
        y -= (math.erf(y) - abs(x)) * math.exp(y * y) * (_ROOT_PI / 2)
    return math.copysign(y, x)


def _erfcx(x: float) -> float:
    if x > _FAR:
        return math.fsum(math.prod(-(k - 0.5) / x / x for k in range(1, n + 1)) for n in range(12)) / _ROOT_PI / x
    if not x > -_FAR - 1.64:
        return math.inf if x < 0 else x
    return math.exp(x * x) * math.erfc(x) * (1 + float(Fraction(x) ** 2 - Fraction(x * x)))


def _series(order: int, x: float, sign: int) -> tuple[float, float]:
    """The power series of J, or with a positive sign of I. The second sum weights each term as Y needs it."""
    with localcontext(prec=30 + int(x)):  # The terms cancel almost entirely.
        half = Decimal(x) / 2
        term = (half**order if order else Decimal(1)) / math.factorial(order)
        total, weighted, harmonic = Decimal(0), Decimal(0), Decimal(order)
        for k in count(1):
            if total + term == total:
                break
            total, weighted = total + term, weighted + term * harmonic
            term *= sign * half * half / (k * (k + order))
            harmonic += 1 / Decimal(k) + 1 / Decimal(k + order)
    return float(total), float(weighted)


def _hankel(order: int, x: float) -> complex:
    """J + iY for the order 0 or 1, and a positive x."""
    if x == math.inf:
        return 0
    if x < _FAR:
        j, weighted = _series(order, x, -1)
        return complex(j, (2 * (math.log(x) - math.log(2) + _EULER) * j - weighted) / math.pi - order * 2 / math.pi / x)
    total, term = 0j, 1 + 0j
    for k in range(1, 2 * _FAR):
        total, term = total + term, term * 1j * (4 * order - (2 * k - 1) ** 2) / (8 * k) / x
    return total * complex(math.cos(x), math.sin(x)) * (-1 - 1j if order else 1 - 1j) / _ROOT_PI / math.sqrt(x)


def _upwards(order: int, x: float, below: float, value: float) -> float:
    """A Bessel function, from its values for the orders 0 and 1."""
    for k in range(1, order):
        if math.isfinite(value):
            below, value = value, 2 * k / x * value - below
    return value if order else below


def _jn(order: float, x: float) -> float:
    if not 0 <= order <= _MOST_ORDER or math.isnan(x):
        return math.nan
    n, size = int(order), abs(x)
    value = _series(n, size, -1)[0] if size <= n else _upwards(n, size, _hankel(0, size).real, _hankel(1, size).real)
    return value * math.copysign(1, x) ** n


def _yn(order: float, x: float) -> float:
    if not 0 <= order <= _MOST_ORDER or not x >= 0:
        return math.nan
    return _upwards(int(order), x, _hankel(0, x).imag, _hankel(1, x).imag) if x else -math.inf


def _modified(order: int, x: float) -> float:
    value = math.inf if abs(x) > 714 else _series(order, abs(x), 1)[0]
    return value * math.copysign(1, x) ** order


_OF_ONE_DOUBLE: dict[str, Function] = {
    "tgamma": _tgamma, "lgamma": _lgamma, "gamma sign": _gamma_sign,
    "erf": math.erf, "erfc": math.erfc, "erfcx": _erfcx, "erfinv": _erfinv, "erfcinv": _erfcinv,
    "normcdf": _normcdf, "normcdfinv": _normcdfinv,
    "jn": _jn, "j0": partial(_jn, 0), "j1": partial(_jn, 1), "yn": _yn, "y0": partial(_yn, 0), "y1": partial(_yn, 1),
    "cyl_bessel_i0": partial(_modified, 0), "cyl_bessel_i1": partial(_modified, 1),
}  # fmt: skip
SPECIAL = {name: one_by_one(function) for name, function in _OF_ONE_DOUBLE.items()}
