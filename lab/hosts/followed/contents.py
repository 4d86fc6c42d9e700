"""What an array holds at the start: what the host is known to put there, and the lab's own values for the rest."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np

from lab.floats import is_float
from lab.hosts.followed.memory import GARBAGE
from lab.hosts.followed.steps import Array
from lab.hosts.followed.values import Unknown, has_no_sign
from lab.plan import Array as Cells
from lab.runs.case import Bounds

Guess = Literal["modest", "other", "places"]
"""Values that are safe as indices, others that make a kernel take other ways, and each cell's own index."""


class Contents(NamedTuple):
    data: Cells
    is_guessed: Cells
    is_garbage: Cells
    bounds: Bounds | None
    """Of the guessed values, if the host shows them."""
    has_no_sign: bool
    """The host puts nothing negative there."""


def contents_of(array: Array, size: int, guess: Guess = "modest") -> Contents:
    """`size` counts cells. What a caller passes is not known, and so is no garbage."""
    width, is_callers = array.dtype.itemsize, array.allocation.size is None
    data, is_guessed, is_garbage = np.zeros(size, array.dtype), np.zeros(size, bool), np.zeros(size, bool)
    unknown: list[object] = []
    for piece in array.contents.pieces(0, size * width):
        cells = slice(piece.start // width, -(-piece.stop // width))
        if (known := piece.data) is not None:
            data.view(np.uint8)[piece.start : piece.stop] = np.frombuffer(known, np.uint8)
        elif piece.content is GARBAGE and not is_callers and not _is_from_the_host(array, piece.start):
            is_garbage[cells] = True
        else:
            is_guessed[cells] = True
            unknown.append(piece.content)
    bounds, ranges = None, [own.bounds if isinstance(own, Unknown) else None for own in unknown]
    is_positive = not array.dtype.names and all(map(has_no_sign, unknown)) and not (data < 0).any()
    if ranges and all(ranges) and array.dtype.kind in "iu":
        low, high = min(own[0] for own in ranges if own), max(own[1] for own in ranges if own)
        bounds = (low, high) if np.iinfo(array.dtype).min <= low <= high <= np.iinfo(array.dtype).max else None
    if guess == "other":
        is_guessed |= array.is_data & ~is_garbage
    if is_guessed.any():
        np.copyto(data, _guessed(array.dtype, size, None if guess == "other" else bounds, guess), where=is_guessed)
    return Contents(data, is_guessed, is_garbage, bounds, is_positive)


def _is_from_the_host(array: Array, offset: int) -> bool:
    """The lab may have missed what filled the host's array, so none of that is taken as garbage."""
    pieces = (*array.contents.stretches, *array.contents.cells.values())
    return any(piece.start <= offset < piece.stop for piece in pieces)


def _guessed(dtype: np.dtype[Any], size: int, bounds: Bounds | None, guess: Guess) -> Cells:
    random, some = np.random.default_rng(int(guess == "other")), min(size, 4099)
    if guess == "places" and dtype.kind in "iu":
        return np.arange(size).astype(dtype)
    values: Cells
    if is_float(dtype):
        values = (
            random.uniform(-1, 1, some) * random.choice([3, 1000], some)
            if guess == "other"
            else random.random(some) * 0.875 + 0.0625
        )
    else:
        low, high = bounds or ((-1000, 1000) if guess == "other" else (0, 1))
        values = random.integers(int(low), int(high), some, endpoint=True)
    return np.resize(values.astype(dtype), size)
