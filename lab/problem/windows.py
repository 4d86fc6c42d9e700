"""Small samples of a problem's own inputs, on which a user's operator is tried."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from lab.plan import Array
from lab.problem.inputs import is_device_array
from lab.problem.problem import Problem

_GLANCED = 8


def windows(problem: Problem, count: int, width: int) -> tuple[Array, Array]:
    """`count` runs of `width` neighbouring inputs of one result each, and their flat indices.

    They are spread from the first input to the last, and some lie around the smallest and the largest. Every fourth
    repeats one input. So do the runs of a result that has too few.
    """
    shape, axes = problem.grouping
    rows, length = math.prod(problem.result_shape), problem.inputs_per_result
    last_start = length - width if length > count * width else length - 1
    row = np.array([[k * (rows - 1) // (count - 1)] for k in range(count)])
    start = np.array([[k * 29 % count * last_start // (count - 1)] for k in range(count)])
    order = [*(axis for axis in range(len(shape)) if axis not in axes), *axes]
    lengths = tuple(shape[axis] for axis in order)
    for k, extreme in zip((4, 8), _extremes(problem), strict=False):
        at = _coordinates(np.array(extreme), shape)
        place = _flat([at[axis] for axis in order], lengths, ())
        row[k : k + 4], start[k : k + 4, 0] = place // length, place % length - np.array([0, 1, 2, 0])
    steps = np.where(np.arange(count)[:, None] % 4 == 3, 0, np.arange(width))
    places = _coordinates(row * length + (start + steps) % length, lengths)
    index = _flat([places[order.index(axis)] for axis in range(len(shape))], shape, (count, width))
    return _inputs_at(problem, index), index


def kind_of_inputs(problem: Problem, identity: object) -> Hashable:
    """The signs and sizes that a glance at the inputs shows. It is on the way of every call, so it must stay quick."""
    data = problem.data
    if is_device_array(data):
        return min(problem.inputs_per_result, 3)
    if isinstance(data, range):
        columns = [[data[0], data[-1]]]
    else:
        data = data if problem.domain is None else data[(*problem.domain, ...)]
        seen = data.flat[:: max(data.size // _GLANCED, 1) | 1]
        fields = [seen[name] for name in seen.dtype.names] if seen.dtype.names else [seen]
        columns = [field.ravel().tolist() for field in fields if not field.dtype.names]
    edge = identity if isinstance(identity, int | float) else 0
    ends = [(min(column), max(column)) for column in columns if column]
    kinds = ((low == high, low < edge, high > edge, _magnitude(low), _magnitude(high)) for low, high in ends)
    return min(problem.inputs_per_result, 3), *kinds


def _extremes(problem: Problem) -> tuple[int, ...]:
    """The flat indices of the smallest and the largest input. In sparse data, no others may matter."""
    if not isinstance(problem.data, np.ndarray) or problem.data.dtype.names:
        return ()
    inputs = problem.grouped(problem.data)
    return int(inputs.argmin()), int(inputs.argmax())


def _magnitude(number: float) -> tuple[bool, bool, int]:
    return number < 0, number > 0, math.frexp(number)[1] // 4


def _inputs_at(problem: Problem, index: Array) -> Array:
    data: Any = problem.data
    if problem.domain is not None:
        within = iter(_coordinates(index, problem.domain_shape))
        cells = [range(length)[side] for side, length in zip(problem.domain, problem.shape, strict=True)]
        places = [own.start + own.step * next(within) if isinstance(own, range) else own for own in cells]
        index = _flat(places, problem.shape, index.shape)
    if isinstance(data, range):
        return data.start + data.step * index
    if not is_device_array(data):
        return np.asarray(data.flat[index])
    flat = data.reshape(-1)
    fetched = {cell: flat[cell : cell + 1].get()[0] for cell in set(index.ravel().tolist())}
    return np.array([fetched[cell] for cell in index.flat], data.dtype).reshape(index.shape)


def _coordinates(flat: Array, shape: tuple[int, ...]) -> list[Array]:
    return [flat // math.prod(shape[axis + 1 :]) % length for axis, length in enumerate(shape)]


def _flat(coordinates: list[Any], shape: tuple[int, ...], size: tuple[int, ...]) -> Array:
    flat = np.zeros(size, np.int64)
    for coordinate, length in zip(coordinates, shape, strict=True):
        flat = flat * length + coordinate
    return flat
