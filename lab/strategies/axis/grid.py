"""A buffer as a kernel walks it: a corner, and a length and a step for each axis. See the header axes.h."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from lab.plan import Buffer
from lab.problem import Fold, Problem
from lab.problem.layout import dense_storage


class Place(NamedTuple):
    """Where an element lies, or how far it is from one to the next."""

    cell: int = 0
    flat_index: int = 0
    element: int = 0
    """Along the axis that AoSoA cuts into blocks, where no step in cells would serve."""

    def times(self, factor: int) -> Place:
        return Place(*(factor * part for part in self))

    def plus(self, other: Place) -> Place:
        return Place(*(a + b for a, b in zip(self, other, strict=True)))


class Side(NamedTuple):
    """One axis of a grid."""

    length: int
    step: Place
    is_reduced: bool = False


def length_of(sides: Iterable[Side]) -> int:
    return math.prod(side.length for side in sides)


def merged(sides: Iterable[Side]) -> list[Side]:
    """The same walk with as few sides as can describe it."""
    fewer: list[Side] = []
    for side in (side for side in sides if side.length != 1):
        if fewer and fewer[-1].is_reduced == side.is_reduced and fewer[-1].step == side.step.times(side.length):
            side = side._replace(length=fewer.pop().length * side.length)
        fewer.append(side)
    return fewer


@dataclass(frozen=True)
class Grid:
    buffer: Buffer
    fold: Fold
    corner: Place
    sides: tuple[Side, ...]
    """From the slowest to the fastest, in the order of the logical array."""

    @classmethod
    def of(cls, problem: Problem, in_place: bool = False) -> Grid:
        """The problem's domain within its input, with a side for each axis of `problem.grouping`."""
        buffer = problem.input_in_place() if in_place else problem.stored_input(any_order=problem.fill is None)
        corner, sides = _domain_in(buffer, problem)
        shape, axes = problem.grouping
        steps = [side.step for side in sides]
        if problem.factors is not None:
            steps = [step.times(n) for step, factor in zip(steps, problem.factors, strict=True) for n in (factor, 1)]
        sides = [Side(length, steps[axis], axis in axes) for axis, length in enumerate(shape)]
        if 0 in shape:  # Nothing is read. Where there is no result either, a launch computes one that is dropped.
            kept = [] if 0 in problem.result_shape else [side for side in sides if not side.is_reduced]
            sides = [*kept, Side(0, Place(), True)]
        return cls(buffer, problem.fold, corner, tuple(sides))

    @classmethod
    def of_partials(cls, buffer: Buffer, fold: Fold, sides: Sequence[Side]) -> Grid:
        """The contiguous output of an earlier launch, with the lengths of `sides`."""
        strides = dense_storage(tuple(side.length for side in sides)).strides
        dense = (side._replace(step=Place(stride)) for side, stride in zip(sides, strides, strict=True))
        return cls(buffer, fold.of_partials, Place(), tuple(dense))

    @property
    def kept(self) -> list[Side]:
        return [side for side in self.sides if not side.is_reduced]

    @property
    def reduced(self) -> list[Side]:
        return [side for side in self.sides if side.is_reduced]

    @property
    def is_wide(self) -> bool:
        """Whether a cell's number is too little to tell a place."""
        places = (self.corner, *(side.step for side in self.sides if side.length > 1))
        needs_index = self.fold.uses_index and not self.fold.is_plain
        return any(place.element or (needs_index and place.flat_index != place.cell) for place in places)

    @property
    def is_blocked(self) -> bool:
        return any(place.element for place in (self.corner, *(side.step for side in self.sides)))

    def rising(self) -> Grid:
        """The same cells, with each reduced side walked towards higher addresses."""
        corner, sides = self.corner, []
        for side in self.sides:
            if side.is_reduced and side.step.cell < 0:
                corner = corner.plus(side.step.times(side.length - 1))
                side = side._replace(step=side.step.times(-1))
            sides.append(side)
        return replace(self, corner=corner, sides=tuple(sides))

    def with_sides(self, sides: Iterable[Side]) -> Grid:
        return replace(self, sides=tuple(sides))

    def defines(self, most_parts: int) -> dict[str, object]:
        if not self.is_wide:
            return {"MOST_PARTS": most_parts}
        storage = self.buffer.storage
        width, block_step = (storage.width, storage.block_stride) if storage and storage.width else (1, 0)
        return {"MOST_PARTS": most_parts, "WIDE_PLACES": 1, "WIDTH": width, "BLOCK_STEP": block_step}

    def as_place(self, place: Place) -> np.generic:
        """The argument for a `place_t`."""
        return np.void(np.array((*place, 0), np.int64).tobytes()) if self.is_wide else np.int64(place.cell)

    def as_axis(self, parts: Sequence[Side], most_parts: int) -> np.generic:
        """The argument for an `axis_t`."""
        words = 4 if self.is_wide else 1
        fields = [("step", "int64", (most_parts, words)), ("part_length", "int64", most_parts)]
        fields += [("parts", "int64", ()), ("length", "int64", ()), ("padding", "int64", -(most_parts + 2) % words)]
        axis = np.zeros((), fields)
        for k, part in enumerate(reversed(parts)):
            axis["step"][k], axis["part_length"][k] = (*part.step, 0)[:words], part.length
        axis["parts"], axis["length"] = max(len(parts), 1), length_of(parts)
        return cast(np.void, axis[()])


def _domain_in(buffer: Buffer, problem: Problem) -> tuple[Place, list[Side]]:
    """A map sees indices within the domain, as it would in a slice. A fill sees those of the whole array."""
    shape, storage = problem.shape, buffer.storage or dense_storage(problem.shape)
    index_steps = iter(dense_storage(problem.domain_shape).strides)
    corner, sides = Place(storage.offset), []
    for axis, (side, length) in enumerate(zip(problem.domain or (slice(None),) * len(shape), shape, strict=True)):
        stride, is_blocked = storage.strides[axis], storage.width is not None and axis == len(shape) - 1
        unit = Place(element=1) if is_blocked else Place(stride, stride * (problem.fill is not None))
        cells = range(length)[side if isinstance(side, slice) else slice(side, side + 1)]
        corner = corner.plus(unit.times(cells.start))
        if isinstance(side, slice):
            step = unit.times(cells.step if len(cells) > 1 else 1)
            if problem.fill is None and problem.fold.uses_index:
                step = step._replace(flat_index=next(index_steps))
            sides.append(Side(len(cells), step))
    return corner, sides
