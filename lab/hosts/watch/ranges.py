"""Sets of bytes, and a number for each byte. Both are stored by the run, so a large plain buffer takes no room."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lab.plan import Array


class Ranges(NamedTuple):
    """The positions from each start up to its stop. The ranges are in order, and do not overlap."""

    starts: Array
    stops: Array

    @classmethod
    def one(cls, start: int, size: int) -> Ranges:
        return cls(np.array([start], np.int64), np.array([start + size], np.int64))

    @classmethod
    def where(cls, mask: Array, itemsize: int = 1) -> Ranges:
        """The bytes of the cells that a mask picks."""
        edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)) * itemsize
        return cls(edges[::2], edges[1::2])

    @classmethod
    def rectangle(cls, origin: tuple[int, ...], region: tuple[int, ...], pitches: tuple[int, ...] | None) -> Ranges:
        """The bytes that a rectangular copy covers."""
        width, rows, slices = (*region, 1, 1)[:3]
        row_pitch, slice_pitch = (*(pitches or ()), 0, 0)[:2]
        row_pitch = row_pitch or width
        slice_pitch = slice_pitch or row_pitch * rows
        first = sum(map(math.prod, zip(origin, (1, row_pitch, slice_pitch), strict=False)))
        starts = first + np.add.outer(np.arange(slices) * slice_pitch, np.arange(rows) * row_pitch).ravel()
        return cls(starts, starts + width)

    @classmethod
    def union(cls, sets: Sequence[Ranges]) -> Ranges:
        if len(sets) == 1:
            return sets[0]
        starts, stops = (np.sort(np.concatenate(edges)) for edges in zip(*sets, strict=True))
        is_gap = starts[1:] > stops[:-1]
        return cls(starts[np.append(True, is_gap)], stops[np.append(is_gap, True)])

    @property
    def size(self) -> int:
        return int((self.stops - self.starts).sum())

    @property
    def packed_starts(self) -> Array:
        """Where each range would start if there were no gaps."""
        sizes = self.stops - self.starts
        packed: Array = np.cumsum(sizes) - sizes
        return packed

    @property
    def _index(self) -> Any:
        if len(self.starts) == 1:
            return slice(self.starts[0], self.stops[0])
        return np.arange(self.size) + np.repeat(self.starts - self.packed_starts, self.stops - self.starts)

    def of(self, data: Array) -> Array:
        """The bytes at these positions, side by side."""
        picked: Array = data[self._index]
        return picked

    def put(self, data: Array, new: Array) -> None:
        data[self._index] = new

    def shifted(self, offset: int) -> Ranges:
        return Ranges(self.starts + offset, self.stops + offset)

    def locate(self, positions: Array) -> tuple[Array, Array]:
        """Whether each position is in the set, and how many of the set come before it if so."""
        index = np.searchsorted(self.starts, positions, "right") - 1
        is_inside = (index >= 0) & (positions < self.stops[index])
        return is_inside, positions - self.starts[index] + self.packed_starts[index]

    def first_shared(self, other: Ranges) -> int | None:
        if not (self.size and other.size):
            return None
        starts = np.union1d(self.starts, other.starts)
        shared = starts[self.locate(starts)[0] & other.locate(starts)[0]]
        return int(shared[0]) if len(shared) else None

    def equals(self, other: Ranges) -> bool:
        return np.array_equal(self.starts, other.starts) and np.array_equal(self.stops, other.stops)


class Runs(NamedTuple):
    """A number for each of `size` positions. Each value holds from its start to the next."""

    starts: Array
    values: Array
    size: int

    @classmethod
    def uniform(cls, value: int, size: int) -> Runs:
        return cls(np.zeros(1, np.int64), np.array([value], np.int64), size)

    @classmethod
    def of(cls, values: Array, itemsize: int) -> Runs:
        """The bytes of cells that have one value each."""
        firsts = _changes(values)
        return cls(firsts * itemsize, values[firsts].astype(np.int64), len(values) * itemsize)

    def at(self, positions: Any) -> Any:
        return self.values[np.searchsorted(self.starts, positions, "right") - 1]

    def with_values(self, values: Array) -> Runs:
        """A new value for each run. Neighbours that become equal are joined."""
        firsts = _changes(values)
        return Runs(self.starts[firsts], values[firsts], self.size)

    def mask(self, value: int) -> Array:
        """For each position, whether it has that value."""
        return np.repeat(self.values == value, np.diff(self.starts, append=self.size))

    def ranges_of(self, value: int) -> Ranges:
        has_it = self.values == value
        return Ranges(self.starts[has_it], np.append(self.starts[1:], self.size)[has_it])

    def gather(self, ranges: Ranges) -> Runs:
        """Those positions alone, side by side."""
        cuts = np.union1d(self.starts, ranges.starts)
        is_inside, packed = ranges.locate(cuts)
        return Runs(packed[is_inside], self.at(cuts[is_inside]), ranges.size)

    def scatter(self, ranges: Ranges, new: Runs) -> Runs:
        """With those positions replaced, in order, by the new ones."""
        if not ranges.size:
            return self
        packed = ranges.packed_starts
        index = np.searchsorted(packed, new.starts, "right") - 1
        cuts = np.unique(np.concatenate([self.starts, *ranges, new.starts - packed[index] + ranges.starts[index]]))
        cuts = cuts[cuts < self.size]
        is_inside, positions = ranges.locate(cuts)
        values = np.where(is_inside, new.at(positions), self.at(cuts))
        return self._replace(starts=cuts).with_values(values)

    def extremes(self, itemsize: int) -> tuple[Runs, Runs]:
        """The lowest and the highest value within each whole cell."""
        count = self.size // itemsize
        cells = np.union1d(self.starts // itemsize, -(-self.starts // itemsize))
        cells = cells[cells < count]
        firsts = np.searchsorted(self.starts, cells * itemsize, "right") - 1
        ends = np.searchsorted(self.starts, (cells + 1) * itemsize)
        bounds, padded = np.column_stack([firsts, ends]).ravel(), np.append(self.values, 0)
        lowest, highest = np.minimum.reduceat(padded, bounds)[::2], np.maximum.reduceat(padded, bounds)[::2]
        return Runs(cells, lowest, count), Runs(cells, highest, count)


def _changes(values: Array) -> Array:
    """The first index of each run of equal values."""
    is_first = np.ones(len(values), bool)
    is_first[1:] = values[1:] != values[:-1]
    return np.flatnonzero(is_first)
