"""Finds races. In a contested region, sorting yields the accesses that could race, which are followed one by one."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lab import limits
from lab.analysis.findings import Finding, on_line
from lab.analysis.hand_over import hand_over_advice
from lab.analysis.happens_before import HappensBefore
from lab.analysis.ordering import CellAccess, Ordering, is_atomic
from lab.analysis.race_advice import describe_race, mem_fence_note
from lab.plan import Array
from lab.program.ordering import Scope, SyncKind
from lab.report import say
from lab.simulator.recording import RIVALS, Access, Recording

_EXAMPLES = 3
"""Cells that the same lines touch race alike, so a few of them are enough."""

_WRITES = (Access.WRITE, Access.ATOMIC)
_MOST_BITS = 2**30

_Suspect = tuple[int, Array]
"""Of one cell: the access at which a second owner first appears, and all its accesses."""


class Conflict(NamedTuple):
    first: CellAccess
    second: CellAccess
    ordering: Ordering

    @property
    def is_harmless(self) -> bool:
        return _store_alike(self.first, self.second)


def _store_alike(a: CellAccess, b: CellAccess) -> bool:
    return a.kind == b.kind == Access.WRITE and a.value == b.value


def races(run: Recording) -> tuple[list[Finding], list[str]]:
    """One finding for each set of races that share an array, a line or a missing fence, and notes."""
    conflicts, fenced = conflicts_in(run, {index: launch.contested for index, launch in enumerate(run.launches)})
    notes: dict[str, str] = {"mem_fence": mem_fence_note(fenced[0])} if fenced else {}
    faults: list[tuple[Conflict, set[int], set[object]]] = []
    for conflict in sorted(conflicts, key=lambda conflict: conflict.second.row):
        rows = run.accesses[[conflict.first.row, conflict.second.row]]
        region, sites = run.regions[rows["region"][0]], set(rows["site"].tolist())
        if conflict.is_harmless:
            where = on_line(run, rows["site"][1])
            notes[where] = say(
                "Several <work-items> store the same value in {region} on {where}. One would do.",
                region=region.name,
                where=where,
            )
            continue
        marks: set[object] = {region.name, *(run.sites[site] for site in sites)}
        marks.update(hand_over_advice(conflict.ordering, conflict.first, conflict.second))
        alike = [fault for fault in faults if fault[2] & marks]
        merged = (
            (alike[0][0] if alike else conflict),
            sites.union(*(f[1] for f in alike)),
            marks.union(*(f[2] for f in alike)),
        )
        faults = [fault for fault in faults if not fault[2] & marks] + [merged]
    faults.sort(key=lambda fault: fault[0].second.row)
    return [describe_race(*conflict, sites) for conflict, sites, _ in faults], list(notes.values())


def conflicts_in(run: Recording, regions: Mapping[int, Iterable[int]]) -> tuple[list[Conflict], list[Ordering]]:
    """In these regions of each launch: the conflicts, and the orderings that rely on `mem_fence` between groups."""
    conflicts: list[Conflict] = []
    fenced = []
    for launch, own in regions.items():
        orderings = {space: Ordering(run, launch, space) for space in {run.regions[region].space for region in own}}
        for region in sorted(own):
            ordering = orderings[run.regions[region].space]
            if len(rows := ordering.rows.start + np.flatnonzero(run.accesses["region"][ordering.rows] == region)):
                search = _Search(ordering, rows)
                conflicts += search.conflicts()
                if search.relies_on_mem_fence:
                    fenced.append(ordering)
    return conflicts, fenced


class _Search:
    """For the races in one region, in one launch."""

    def __init__(self, ordering: Ordering, rows: Array) -> None:
        self.ordering, self.accesses = ordering, ordering.run.accesses
        self.rows, cells = _units(ordering.run, rows)
        items, ticks, kinds = (self.accesses[column].take(self.rows) for column in ("item", "tick", "kind"))
        epochs, scopes = ordering.epochs(items, ticks), ordering.qualifiers(self.rows)["scope"]
        self.columns = self.rows, ticks, items, epochs, kinds, scopes
        self.copies, agents = ordering.copies(items, ticks), items
        if self.copies.any():  # No barrier ends a copy, so its cells are followed through all epochs of their group.
            agents = np.where(self.copies, -self.copies, items)
            epochs = np.where(np.isin(cells, cells[self.copies > 0]), -1 - items // ordering.size, epochs)
        in_epoch = epochs * (int(cells.max()) + 1) + cells
        self.suspects = _suspects(in_epoch, agents, kinds, scopes < Scope.WORK_GROUP)
        if ordering.space == "global":
            if grid_syncs := ordering.run.launches[ordering.launch].grid_syncs:  # Nothing races across one.
                cells = np.searchsorted(grid_syncs, ticks) * (int(cells.max()) + 1) + cells
            self.suspects += _suspects(cells, items // ordering.size, kinds, scopes < Scope.DEVICE)
        self.relies_on_mem_fence = False
        """Two groups were put in order only because `mem_fence` counts as reaching the whole device."""

    def conflicts(self) -> Iterator[Conflict]:
        raced: Counter[object] = Counter()
        for batch in self._batches():
            chains = _Chains(self.ordering, self.rows, batch)
            for joined, suspects in batch:
                table = self.accesses[self.rows[suspects]]
                lines = int(self.accesses["site"][self.rows[joined]]), frozenset(table["site"].tolist())
                if raced[lines] < _EXAMPLES:
                    columns = *(own[suspects] for own in self.columns), table[["bits", "size"]], self.copies[suspects]
                    found = list(self._follow(map(CellAccess, *(column.tolist() for column in columns)), chains))
                    raced[lines] += any(not conflict.is_harmless for conflict in found)
                    yield from found

    def _follow(self, accesses: Iterable[CellAccess], chains: _Chains) -> Iterator[Conflict]:
        """Compares each access of a cell with the last plain write and what came after it, up to the first race."""
        history = _CellHistory(self.ordering)
        noted = False
        for access in accesses:
            for earlier in history.rivals(access):
                if not (noted and _store_alike(earlier, access)) and not self._orders(earlier, access, chains):
                    yield Conflict(earlier, access, self.ordering)
                    if not (noted := _store_alike(earlier, access)):
                        return
            history.add(access)

    def _orders(self, a: CellAccess, b: CellAccess, chains: _Chains) -> bool:
        """Whether `a`, which ran first, is certain to do so on every device."""
        if a.copy and a.copy != b.copy:
            if not self.ordering.has_waited(a.copy, b):
                return False
            if self.ordering.scope_of(a.item, b.item) < Scope.DEVICE:
                return True
        if b.copy and self.ordering.size > 1 and self.ordering.scope_of(a.item, b.item) < Scope.DEVICE:
            return a.copy == b.copy or a.epoch != b.epoch
        if self.ordering.by_barrier(a, b):
            return True
        if not self.ordering.has_chains or not chains.lenient.holds(a.row, b.row):
            return False
        self.relies_on_mem_fence |= not chains.strict.holds(a.row, b.row)
        return True

    def _batches(self) -> Iterator[list[_Suspect]]:
        """Happens-before takes a bit for each pair of accesses, or in local memory for each pair within a group.

        So it is worked out for a few cells at a time, and its memory does not grow with the run.
        """
        most = _MOST_BITS // len(self.rows)
        if self.ordering.space == "local":
            most = _MOST_BITS // int(np.bincount(self.accesses["item"].take(self.rows) // self.ordering.size).max())
        batch: list[_Suspect] = []
        rows, most = 0, max(most, math.isqrt(_MOST_BITS))
        for suspect in self.suspects:
            if batch and rows + len(suspect[1]) > most:
                yield batch
                batch, rows = [], 0
            batch.append(suspect)
            rows += len(suspect[1])
        yield batch


class _Chains:
    """What fences and atomics put in order, among the accesses to some cells. It is worked out on first use."""

    def __init__(self, ordering: Ordering, rows: Array, suspects: list[_Suspect]) -> None:
        self.ordering, self.rows, self.suspects = ordering, rows, suspects

    @cached_property
    def lenient(self) -> HappensBefore:
        return HappensBefore(self.ordering, self._watched)

    @cached_property
    def strict(self) -> HappensBefore:
        if self.ordering.space == "global" and SyncKind.MEM_FENCE in self.ordering.syncs["kind"]:
            return HappensBefore(self.ordering, self._watched, mem_fence_scope=Scope.WORK_GROUP)
        return self.lenient

    @cached_property
    def _watched(self) -> Array:
        return np.unique(self.rows[np.concatenate([own[: limits.CHAINED_ACCESSES] for _, own in self.suspects])])


class _CellHistory:
    """A cell's last plain write, and each work-item's latest access of each kind since then."""

    def __init__(self, ordering: Ordering) -> None:
        self.ordering = ordering
        self.since: dict[int, dict[int, CellAccess]] = defaultdict(dict)
        self.narrow: dict[tuple[int, int], CellAccess] = {}
        """Of those, the atomics whose scope is less than the device."""
        self.stored: dict[int, tuple[int, int]] = {}
        """Who has written the value that the cell holds."""

    def rivals(self, access: CellAccess) -> Iterator[CellAccess]:
        """The earlier accesses that conflict with this one."""
        for kind in RIVALS[access.kind]:
            for earlier in self.since[kind].values():
                # Whoever has stored the same value itself reads that value in any order.
                if not (access.kind < Access.WRITE == kind and self.stored.get(access.agent) == earlier.value):
                    yield earlier
        if access.kind not in (Access.READ, Access.WRITE):
            yield from self._out_of_scope(access)

    def _out_of_scope(self, access: CellAccess) -> Iterator[CellAccess]:
        """Two atomics conflict like plain accesses, unless the scope of each holds the other's work-item."""
        others = list(self.narrow.values())
        if access.scope < Scope.DEVICE:
            others = [earlier for by_item in self.since.values() for earlier in by_item.values()]
        for earlier in others:
            writes = Access.ATOMIC in (earlier.kind, access.kind)
            if writes and min(earlier.scope, access.scope) < self.ordering.scope_of(earlier.item, access.item):
                yield earlier

    def add(self, access: CellAccess) -> None:
        if access.kind == Access.WRITE:
            if any(last.value != access.value for last in self.since[Access.WRITE].values()):
                self.stored.clear()
            self.since.clear()
            self.narrow.clear()
            self.stored[access.agent] = access.value
        elif access.kind == Access.ATOMIC:  # Whatever comes after a swap comes after the attempts that led to it.
            self.since[Access.FAILED_SWAP].pop(access.item, None)
            self.since[Access.VOLATILE_READ].pop(access.item, None)
        self.since[access.kind][access.agent] = access
        if access.scope < Scope.DEVICE:
            self.narrow[access.kind, access.item] = access


def _units(run: Recording, rows: Array) -> tuple[Array, Array]:
    """Cuts the accesses into pieces of the narrowest one's size."""
    sizes, offsets = run.accesses["size"].take(rows), run.accesses["offset"].take(rows)
    unit = int(sizes.min())
    if unit == sizes.max():
        return rows, offsets // unit
    pieces = sizes // unit
    within = np.arange(pieces.sum(dtype=np.int64)) - np.repeat(np.cumsum(pieces, dtype=np.int64) - pieces, pieces)
    return np.repeat(rows, pieces), np.repeat(offsets // unit, pieces) + within


def _suspects(keys: Array, owners: Array, kinds: Array, too_narrow: Array) -> list[_Suspect]:
    """For each key with several owners, a write, and an access that is not atomic for all of them: where a second
    owner first appears, and all its accesses. The earliest come first."""
    order = np.argsort(keys, kind="stable")
    keys, owners, kinds = keys[order], owners[order], kinds[order]
    continues = np.concatenate([[False], keys[1:] == keys[:-1]])
    starts = np.flatnonzero(~continues)
    shared = continues & (owners != np.roll(owners, 1))
    if not shared.any():
        return []
    writes, plain = np.isin(kinds, _WRITES), ~is_atomic(kinds) | too_narrow[order]
    suspect = np.logical_and.reduce([np.logical_or.reduceat(mask, starts) for mask in (shared, writes, plain)])
    second_owner = np.minimum.reduceat(np.where(shared, order, len(order)), starts)[suspect]
    stops = np.append(starts[1:], len(keys))[suspect]
    spans = sorted(zip(second_owner, starts[suspect], stops, strict=True))
    return [(first, order[start:stop]) for first, start, stop in spans]
