"""Finds the cells that are *contested*: rival accesses touch them, and no barrier lies between the two.

Only such a cell can have a race. Whether it has one depends on values, fences and atomics, and is for the analysis.

For each cell and each kind of access, a shadow keeps one *stamp*, which says who made the latest such access, and when:

    group | barriers of the group | sub-group | barriers of the sub-group | lane

The first field in which two stamps differ decides. If it counts barriers, the accesses are in order. If it names
somebody, they clash. A stamp that stands for several groups, sub-groups or lanes has all ones in that field, and so it
clashes with each of them. A count that wraps around can only make a cell contested without need.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from lab.plan import Array
from lab.program.elementwise import anywhere, everywhere
from lab.program.ordering import Scope, SyncKind, orders
from lab.simulator.machine.memory import Cells
from lab.simulator.recording import RIVALS, WORD_BYTES, Access, LaunchRecord


def _field(low: int, bits: int) -> int:
    return (1 << bits) - 1 << low


def _one(field: int) -> int:
    return field & -field


_LANE, _WARP_BARRIERS, _WARP, _BARRIERS, _GROUP = map(_field, (0, 7, 13, 25, 36), (7, 5, 12, 10, 27))
"""Above each count lies a spare bit, which takes its carry."""
_WHO, _WHEN = _LANE | _WARP | _GROUP, _WARP_BARRIERS | _BARRIERS
_MOST_PENDING = 32_768
"""Accesses are stamped in batches, because a call of NumPy costs more than a few of them do."""


def _clashes(held: Array, stamps: Array) -> Array:
    differences = held ^ stamps
    mask: Array = (differences & _WHO > differences & _WHEN) & (held != 0)
    return mask


class Shadow:
    """Of one region: for a whole launch if it is global, and for one wave if it is local."""

    def __init__(self, size: int, unit: int) -> None:
        self.size, self.unit = size, unit
        """In bytes: of the region, and of the narrowest access so far, which is what a cell is."""
        self.stamps: dict[int, Array] = {}
        self.widely_shared: set[int] = set()
        """The kinds that several groups have made of one cell, which is no race. Such a stamp can change no more."""

    def add(self, kind: int, size: int, positions: Array, stamps: Array) -> Array:
        """Returns the positions of those bytes that are contested. No barrier may lie between these accesses."""
        if size < self.unit:
            self.stamps = {kind: np.repeat(held, self.unit // size) for kind, held in self.stamps.items()}
            self.unit = size
        cells = positions >> self.unit.bit_length() - 1
        if (pieces := size // self.unit) > 1:
            cells, stamps = (cells[:, None] + np.arange(pieces)).ravel(), np.repeat(stamps, pieces)
        alike = self._stamp(kind, cells, stamps)
        contested = alike if kind in RIVALS[kind] else []
        for rival, held in self.stamps.items():
            if rival != kind and rival in RIVALS[kind] and anywhere(clash := _clashes(held.take(cells), stamps)):
                contested.append(cells[clash])
        return np.concatenate(contested) * self.unit if contested else cells[:0]

    def _stamp(self, kind: int, cells: Array, stamps: Array) -> list[Array]:
        """Returns the cells at which an access clashes with another of its kind, be it earlier or one of these."""
        if kind not in self.stamps:
            self.stamps[kind] = np.zeros(self.size // self.unit, np.int64)
        held = self.stamps[kind]
        before = held.take(cells)
        if kind in self.widely_shared:
            (own,) = (before < _GROUP).nonzero()
            cells, stamps, before = cells.take(own), stamps.take(own), before.take(own)
        held[cells] = stamps
        clashing = []
        for others in (before, held.take(cells)):
            if anywhere(others != stamps) and anywhere(clash := _clashes(others, stamps)):
                shared, differences = cells[clash], others[clash] ^ stamps[clash]
                clashing.append(shared)
                for field in (_LANE, _WARP, _GROUP):
                    held[several := shared[differences >= _one(field)]] |= field
                if len(several) and kind not in RIVALS[kind]:
                    self.widely_shared.add(kind)
        return clashing


class Screen:
    """Stamps the accesses of one wave, and marks what is contested in the record of its launch."""

    def __init__(self, record: LaunchRecord, shared: dict[int, Shadow], groups: Array, local_ids: Array) -> None:
        """`groups` and `local_ids` have an entry for each lane."""
        self.record, self.groups = record, groups[:: record.group_size]
        self.shadows: dict[str, dict[int, Shadow]] = {"global": shared, "local": {}}
        warps = local_ids[: record.group_size] // record.warp_width
        within = warps * _one(_WARP) + local_ids[: record.group_size] - warps * record.warp_width
        stamps = ((self.groups % (_GROUP // _one(_GROUP) - 1) + 1)[:, None] * _one(_GROUP) + within).ravel()
        self.stamps = {"global": stamps, "local": stamps.copy()}
        self.copying: Array | None = None
        """The lanes that are within an asynchronous copy, once there has been one."""
        self.pending: dict[tuple[Cells, int, int], list[Any]] = defaultdict(list)
        """For a region, a kind of access and its size: lanes and positions, in turn."""
        self.count = 0
        self.meetings: Counter[int] = Counter()
        """For each field of barriers, at least as many as anybody has passed."""

    def note(self, cells: Cells, kind: int, size: int, lanes: Any, positions: Any, count: int) -> None:
        self.pending[cells, kind, size] += lanes, positions
        self.count += count
        if self.count >= _MOST_PENDING:
            self.flush()

    def flush(self, only: str | None = None) -> None:
        """Stamps what is pending, in both spaces or in one."""
        for cells, kind, size in [key for key in self.pending if only in (None, key[0].region.space)]:
            entries = self.pending.pop((cells, kind, size))
            space, lanes, positions = cells.region.space, _joined(entries[::2]), _joined(entries[1::2])
            self.count -= len(lanes)
            if (contested := self.record.contested.get(cells.index)) is not None:  # What is marked stays so.
                (unmarked,) = (~contested.take(self._places(cells, positions))).nonzero()
                lanes, positions = lanes.take(unmarked), positions.take(unmarked)
            stamps = self.stamps[space].take(lanes)
            if self.copying is not None:  # Anybody may do a copy, and no barrier ends it.
                stamps[self.copying[lanes]] |= _GROUP
                if kind == Access.WRITE:
                    self._mark(cells, positions[self.copying[lanes]])
            shadows = self.shadows[space]
            if cells.index not in shadows:
                shadows[cells.index] = Shadow(len(cells.bytes), size)
            self._mark(cells, shadows[cells.index].add(kind, size, positions, stamps))

    def _mark(self, cells: Cells, positions: Array) -> None:
        if not len(positions):
            return
        contested, is_local = self.record.contested, cells.region.space == "local"
        if cells.index not in contested:
            contested[cells.index] = np.zeros(self.record.groups if is_local else cells.stride // WORD_BYTES, bool)
        contested[cells.index][self._places(cells, positions)] = True

    def _places(self, cells: Cells, positions: Array) -> Array:
        """A mark stands for a word of global memory, or for all of a region that one group has in local memory."""
        is_local = cells.region.space == "local"
        places: Array = self.groups[positions // cells.stride] if is_local else positions // WORD_BYTES
        return places

    def meet(self, lanes: Array, present: Array, kind: SyncKind, flags: Any, scope: Any, mask: Any) -> None:
        """Teams have met, with so many of these lanes `present` in each. The rest is as in a row of `SYNCS`."""
        if kind == SyncKind.COPY:
            self.flush()
            self.copying = np.zeros(len(self.stamps["local"]), bool) if self.copying is None else self.copying
            self.copying[lanes] ^= True
        if kind not in (SyncKind.BARRIER, SyncKind.SUB_GROUP_BARRIER):
            return
        field = _BARRIERS if kind == SyncKind.BARRIER else _WARP_BARRIERS
        for space, stamps in self.stamps.items():
            counts = orders(space, kind, flags, scope) & (mask == 0)
            if anywhere(counts):
                self.flush(space)
                passing: Any = lanes if everywhere(counts) else lanes[np.repeat(counts, present)]
                passing = slice(None) if len(passing) == len(stamps) else passing
                stamps[passing] += _one(field)
                self.meetings[field] += 1
                if self.meetings[field] >= field // _one(field):
                    stamps[passing] &= ~(field + _one(field))

    def meet_grid(self) -> None:
        self.flush()
        self.shadows["global"].clear()


def stamped_as(kind: int, space: str, scope: int) -> int:
    """An atomic whose scope is too narrow for its memory may clash with anything, as a plain write does."""
    return int(Access.WRITE) if scope < (Scope.DEVICE if space == "global" else Scope.WORK_GROUP) else kind


def _joined(entries: list[Any]) -> Array:
    """Of arrays, and of ints that stand for single lanes."""
    kinds = set(map(type, entries))
    if np.ndarray not in kinds:
        return np.array(entries, np.int64)
    joined: Array = (
        entries[0] if len(entries) == 1 else np.concatenate(entries) if len(kinds) == 1 else np.hstack(entries)
    )
    return joined
