"""Data for inputs that must stay between a lowest and a highest value. Checks and marks both draw on it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from lab.plan import Array

Arrange = Callable[[Array, Any, Any], Array]
"""Makes an input from random values, and the lowest and the highest that are allowed."""


class Pattern(NamedTuple):
    title: str
    first: Arrange
    others: Arrange
    """The other inputs stay level where the first has a deciding value."""


def _as_drawn(values: Array, low: Any, high: Any) -> Array:
    return values


def _low(values: Array, low: Any, high: Any) -> Array:
    return np.full_like(values, low)


def _high(values: Array, low: Any, high: Any) -> Array:
    return np.full_like(values, high)


def _peak(share: float) -> Arrange:
    return lambda values, low, high: np.where(np.arange(len(values)) == int(share * (len(values) - 1)), high, low)


def _dip(share: float) -> Arrange:
    return lambda values, low, high: _peak(share)(values, high, low)


def _seesaw(values: Array, low: Any, high: Any) -> Array:
    return np.resize(np.array([high, low], values.dtype), len(values))


RANDOM = Pattern("random data", _as_drawn, _as_drawn)
LOWEST = Pattern("the lowest value throughout", _low, _low)
HIGHEST = Pattern("the highest value throughout", _high, _high)
RISING = Pattern("rising values", lambda values, *_: np.sort(values), _low)
FALLING = Pattern("falling values", lambda values, *_: np.sort(values)[::-1], _high)
FALLING_BESIDE_LOW = FALLING._replace(others=_low)
HIGHEST_FIRST = Pattern("data whose first value is the highest", _peak(0), _low)
LOWEST_FIRST = Pattern("data whose first value is the lowest", _dip(0), _high)
HIGHEST_LAST = Pattern("data whose last value is the highest", _peak(1), _low)
LOWEST_LAST = Pattern("data whose last value is the lowest", _dip(1), _high)
ONE_HIGH_VALUE = tuple(
    Pattern(f"data with one high value {where}", _peak(share), _peak(share))
    for where, share in (("at its start", 0), ("near its start", 0.1), ("at its end", 1))
)


def cancelling(inputs: int) -> Pattern:
    """The product of the inputs is high and low in turn."""
    return Pattern("high and low values in turn", _high if inputs > 1 else _seesaw, _seesaw)


def as_inputs(numbers: list[float], dtype: np.dtype[Any]) -> list[float]:
    """Each with either sign, as a cell of this type would hold it. Small random values have tried 1 and 2."""
    signed = [number * sign for number in numbers for sign in (-1, 1)]
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        whole = (int(number) for number in signed if number.is_integer() and abs(number) < 2**info.bits)
        signed = [(number - info.min) % 2**info.bits + info.min for number in whole]
    return [number + 0 for number in dict.fromkeys(signed) if number not in (-2, 1, 2)]


def placings(value: float, size: int) -> Iterator[tuple[Array, float, float]]:
    """Where a value stands, what stands between, and what the other inputs hold.

    It is every input, then the largest, then the smallest, and then the sum of each prefix.
    """
    scattered = np.random.default_rng(0).random(size) < 1 / 3
    scattered[-1], scattered[0] = False, True
    yield np.full(size, True), value, 1
    yield scattered, value - 1, 1
    yield scattered, value + 1, 1
    yield np.arange(size) == 0, 0, 0
