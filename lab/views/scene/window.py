"""The part of a recording that is drawn in detail: some work-items of each launch, over some steps."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lab.plan import Array
from lab.simulator.recording import Recording

MOST_ITEMS = 256
MOST_STEPS = 64
MOST_ROWS = 12_000
"""Accesses and combinations of one window."""


class Cell(NamedTuple):
    """An element of memory. `copy` is the group that owns it, and 0 in global memory."""

    region: int
    copy: int
    index: int  # type: ignore[assignment]

    @property
    def key(self) -> str:
        return f"{self.region}.{self.copy}.{self.index}"


@dataclass(frozen=True, eq=False)
class Window:
    run: Recording
    items: tuple[range, ...]
    """By launch."""
    steps: range

    @property
    def is_whole(self) -> bool:
        return len(self.steps) == self.run.steps and list(map(len, self.items)) == item_counts(self.run)

    @property
    def launches(self) -> list[int]:
        """Those that have a step in the window."""
        return [index for index in range(len(self.items)) if self.steps_of(index)]

    def steps_of(self, launch: int) -> range:
        own = self.run.launches[launch].steps
        return range(max(own.start, self.steps.start), min(own.stop, self.steps.stop))

    def shows(self, step: int | None, item: int) -> bool:
        """Whether `window_at` would give this window again."""
        step = step if step is not None and 0 <= step < self.run.steps else self.run.steps - 1
        pairs = zip(self.items, item_counts(self.run), strict=True)
        return step in self.steps and all((item if 0 <= item < count else 0) in items for items, count in pairs)

    def holds(self, table: Array) -> Array:
        """Which rows of a table lie in the window."""
        inside: Array = self.has_item(table) & (table["step"] >= self.steps.start) & (table["step"] < self.steps.stop)
        return inside

    def has_item(self, table: Array) -> Array:
        starts, stops = np.array([(items.start, items.stop) for items in self.items], np.int32).reshape(-1, 2).T
        inside: Array = (table["item"] >= starts[table["launch"]]) & (table["item"] < stops[table["launch"]])
        return inside

    @cached_property
    def accesses(self) -> Array:
        rows: Array = self.run.accesses[self.holds(self.run.accesses)]
        return rows

    @cached_property
    def cells(self) -> list[Cell]:
        """For each of `accesses`, the cell that it touches."""
        return cells_of(self.run, self.accesses)

    @cached_property
    def node_rows(self) -> Array:
        return np.flatnonzero(self.holds(self.run.nodes))

    @property
    def tags(self) -> list[int]:
        """Of every value that is moved or made in the window."""
        return [*self.accesses["tag"].tolist(), *(self.node_rows + self.run.first_node).tolist()]


def item_counts(run: Recording) -> list[int]:
    return [launch.groups * launch.group_size for launch in run.launches]


def places(run: Recording, accesses: Array) -> tuple[Array, Array]:
    """For each access, the copy and the index of its cell."""
    is_local = np.array([region.space == "local" for region in run.regions], bool)[accesses["region"]]
    widths = np.array([region.dtype.itemsize for region in run.regions], np.int64)[accesses["region"]]
    groups = accesses["item"] // np.array([launch.group_size for launch in run.launches], np.int64)[accesses["launch"]]
    return groups * is_local, accesses["offset"] // widths


def cells_of(run: Recording, accesses: Array) -> list[Cell]:
    copies, indices = places(run, accesses)
    return list(map(Cell, accesses["region"].tolist(), copies.tolist(), indices.tolist()))


def pages(run: Recording, item: int = 0) -> list[Window]:
    """Windows that follow one another through all the steps, and hold that work-item of each launch that has it."""
    width = MOST_ITEMS
    while True:
        items = tuple(_around(item, launch.group_size, launch.groups, width) for launch in run.launches)
        has_item = Window(run, items, range(run.steps)).has_item
        steps = np.concatenate([table["step"][has_item(table)] for table in (run.accesses, run.nodes)])
        rows = np.bincount(steps, minlength=run.steps)
        if width == 1 or rows.max(initial=0) <= MOST_ROWS:
            break
        width //= 2
    starts, filled = [0], 0
    for step, count in enumerate(rows.tolist()):
        if step - starts[-1] == MOST_STEPS or (filled and filled + count > MOST_ROWS):
            starts.append(step)
            filled = 0
        filled += count
    return [Window(run, items, range(*ends)) for ends in zip(starts, [*starts[1:], run.steps], strict=True)]


def window_at(run: Recording, step: int | None = None, item: int = 0) -> Window:
    """The page that holds a step. None stands for the end of the run."""
    all_pages = pages(run, item)
    return next((page for page in all_pages if step is not None and step in page.steps), all_pages[-1])


def _around(item: int, group_size: int, groups: int, width: int) -> range:
    count, width = group_size * groups, width // group_size * group_size or width
    first = item // width * width if 0 <= item < count else 0
    return range(first, min(first + width, count))
