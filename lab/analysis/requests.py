"""What a warp's access to memory costs. The counts add these costs up, and the memory pictures draw them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lab.errors import LabError
from lab.plan import Array
from lab.simulator.recording import Recording

WORD_BYTES = 4


@dataclass(frozen=True)
class Hardware:
    """Every array starts at a segment and at bank 0."""

    warp_width: int
    banks: int = 32
    segment_bytes: int = 128

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, int) or value < 1:
                raise LabError(f"{name} must be a whole number of at least 1, not {value!r}.")

    def warp_of(self, items: Array, group_sizes: Any) -> Array:
        """For each item, the first item of its warp."""
        first: Array = items - items % group_sizes % self.warp_width
        return first

    def segment_of(self, offsets: Array) -> Array:
        return offsets // self.segment_bytes

    def bank_of(self, offsets: Array) -> Array:
        return offsets // WORD_BYTES % self.banks


def classes(*columns: Array) -> tuple[Array, Array]:
    """Sorts rows into classes that agree in every column. Returns one row of each class, and each row's class."""
    order = np.lexsort(columns[::-1])
    starts = np.zeros(len(order), bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= np.diff(column[order]) != 0
    found = np.empty(len(order), np.intp)
    found[order] = np.cumsum(starts) - 1
    return order[starts], found


def in_space(run: Recording, space: str) -> Array:
    """Which accesses go to `global` or to `local` memory."""
    mask: Array = np.array([region.space == space for region in run.regions], bool)[run.accesses["region"]]
    return mask


class Requests:
    """The accesses to one memory, sorted into requests: what one warp asks for in one instruction."""

    def __init__(self, run: Recording, space: str, hardware: Hardware) -> None:
        self.run, self.space, self.hardware = run, space, hardware
        rows = run.accesses[in_space(run, space)]
        self.rows = _as_words(rows) if space == "local" else rows
        """In local memory, a value of two words has two rows."""
        group_sizes = np.array([launch.group_size for launch in run.launches], np.int64)
        warps = hardware.warp_of(self.rows["item"], group_sizes[self.rows["launch"]])
        firsts, self.request_of_row = classes(self.rows["tick"], warps)
        self.firsts: Array = self.rows[firsts]
        """One row of each request, for its step and site."""
        self.warps: Array = warps[firsts]

    def __len__(self) -> int:
        return len(self.firsts)

    def _distinct(self, places: Array) -> Array:
        """One row for each place that each request touches."""
        return classes(self.request_of_row, self.rows["region"], places)[0]

    @cached_property
    def _words(self) -> Array:
        return self._distinct(self.rows["offset"] // WORD_BYTES)

    @cached_property
    def cost(self) -> Array:
        """For each request: its transactions in global memory, or its passes over local memory."""
        if self.space == "global":
            return np.bincount(self.request_of_row[self._distinct(self.hardware.segment_of(self.rows["offset"]))])
        request = self.request_of_row[self._words]
        _, bank = classes(request, self.hardware.bank_of(self.rows["offset"][self._words]))
        passes = np.zeros(len(self), np.int64)
        np.maximum.at(passes, request, np.bincount(bank)[bank])
        return passes

    @cached_property
    def least(self) -> Array:
        """For each request: the cost of as many bytes side by side."""
        if self.space == "local":
            return -(np.bincount(self.request_of_row[self._words]) // -self.hardware.banks)
        cells = self._distinct(self.rows["offset"])
        wanted = np.bincount(self.request_of_row[cells], self.rows["size"][cells]).astype(np.int64)
        return np.minimum(-(wanted // -self.hardware.segment_bytes), self.cost)


def _as_words(rows: Array) -> Array:
    upper_halves = rows[rows["size"] > WORD_BYTES]
    upper_halves["offset"] += WORD_BYTES
    return np.concatenate([rows, upper_halves])
