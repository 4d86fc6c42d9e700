"""The barriers, fences and atomics of one launch, as they bear on one address space."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lab.plan import Array
from lab.program.ordering import MemoryOrder, Scope, SyncKind, may_chain, orders
from lab.simulator.recording import Access, Recording, rows_of_launch

BARRIERS = (SyncKind.BARRIER, SyncKind.SUB_GROUP_BARRIER)

_QUALIFIERS = np.dtype([("order", "u1"), ("scope", "u1"), ("kind", "u1")])


class CellAccess(NamedTuple):
    """One access. `epoch` numbers the stretch between two barriers of its group."""

    row: int
    tick: int
    item: int
    epoch: int
    kind: int
    scope: int
    value: tuple[int, int]
    """Its bits and its size."""
    copy: int = 0
    """The asynchronous copy that it is part of, numbered from 1."""

    @property
    def agent(self) -> int:
        """A device may have any work-item do a copy, or none, so each copy counts as a work-item of its own."""
        return -self.copy or self.item


def is_atomic(kinds: Array) -> Array:
    """A volatile read counts as an atomic one, since OpenCL 1.2 has no other."""
    mask: Array = (kinds != Access.READ) & (kinds != Access.WRITE)
    return mask


def is_local(run: Recording, accesses: Array) -> Array:
    mask: Array = np.array([region.space == "local" for region in run.regions])[accesses["region"]]
    return mask


def cells_of(accesses: Array) -> Array:
    """Numbers that are equal for accesses at one offset of one region."""
    return _keys(accesses["region"], accesses["offset"])


def members(item: int, count: int, mask: int) -> list[int]:
    """The work-items of a row of `syncs`."""
    return [item + lane for lane in range(count) if not mask or mask >> lane & 1]


def _keys(owners: Array, ticks: Array) -> Array:
    """Numbers that sort by owner, and then by time."""
    keys: Array = owners.astype(np.int64) << 32 | ticks
    return keys


class Ordering:
    def __init__(self, run: Recording, launch: int, space: str) -> None:
        self.run, self.launch, self.space = run, launch, space
        self.size, self.width = run.launches[launch].group_size, run.launches[launch].warp_width
        self.syncs = run.syncs[run.syncs["launch"] == launch]
        self.rows = rows_of_launch(run.accesses, launch)
        """The launch's rows of `accesses`."""

    def team(self, item: Any, scope: int) -> Any:
        """The first work-item of the sub-group, the group or the launch that holds this one, or each of these."""
        if scope == Scope.SUB_GROUP:
            return item - item % self.size % self.width
        return item - item % self.size if scope == Scope.WORK_GROUP else 0

    def scope_of(self, first: int, second: int) -> Scope:
        """The narrowest scope that holds both work-items."""
        scopes = Scope.SUB_GROUP, Scope.WORK_GROUP, Scope.DEVICE
        return next(scope for scope in scopes if self.team(first, scope) == self.team(second, scope))

    def applies(self, syncs: Array) -> Array:
        """Which barriers and fences order this memory."""
        mask: Array = orders(self.space, syncs["kind"], syncs["flags"], syncs["scope"])
        return mask

    def epochs(self, items: Array, ticks: Array) -> Array:
        """Numbers that are equal for accesses of one group with no barrier on this memory between them."""
        barriers = self.syncs[self.applies(self.syncs) & (self.syncs["kind"] == SyncKind.BARRIER)]
        passed = np.sort(_keys(barriers["item"] // self.size, barriers["tick"]))
        groups = items // self.size
        result: Array = np.searchsorted(passed, _keys(groups, ticks)) + groups
        return result

    def by_barrier(self, a: CellAccess, b: CellAccess) -> bool:
        """Whether program order, or one barrier of a whole group or sub-group, puts `a` before the later `b`."""
        if a.item // self.size != b.item // self.size:
            return False
        if a.item == b.item or a.epoch != b.epoch:
            return True
        warp = self.team(a.item, Scope.SUB_GROUP)
        ticks = self._sub_group_barriers[warp]
        return warp == self.team(b.item, Scope.SUB_GROUP) and bisect_right(ticks, a.tick) < bisect_right(ticks, b.tick)

    def copies(self, items: Array, ticks: Array) -> Array:
        """For each access, the number of the asynchronous copy that it is part of, or 0."""
        if not len(edges := self._copy_edges):
            return np.zeros_like(items)
        passed = np.searchsorted(_keys(edges["item"] // self.size, edges["tick"]), _keys(items // self.size, ticks))
        numbers: Array = passed % 2 * (passed + 1) // 2
        return numbers

    def has_waited(self, copy: int, access: CellAccess) -> bool:
        """Whether the copy's group has waited for its event before this access."""
        item, event, tick = self._copy_edges[["item", "mask", "tick"]][2 * copy - 1].tolist()
        waits = self._waits[item, event]
        return bisect_right(waits, tick) < bisect_right(waits, access.tick)

    @cached_property
    def _copy_edges(self) -> Array:
        """The start and the end of each copy, group by group. One that a fault cut short is left out."""
        edges = self.syncs[self.syncs["kind"] == SyncKind.COPY]
        edges = edges[np.argsort(edges["item"], kind="stable")]
        _, firsts, counts = np.unique(edges["item"], return_index=True, return_counts=True)
        return np.delete(edges, (firsts + counts - 1)[counts % 2 == 1])

    @cached_property
    def _waits(self) -> dict[tuple[int, int], list[int]]:
        ticks = defaultdict(list)
        for item, event, tick in self.syncs[self.syncs["kind"] == SyncKind.WAIT][["item", "mask", "tick"]].tolist():
            ticks[item, event].append(tick)
        return ticks

    @cached_property
    def _sub_group_barriers(self) -> dict[int, list[int]]:
        syncs, ticks = self.syncs, defaultdict(list)
        whole = self.applies(syncs) & (syncs["kind"] == SyncKind.SUB_GROUP_BARRIER) & (syncs["mask"] == 0)
        for item, tick in syncs[whole][["item", "tick"]].tolist():
            ticks[item].append(tick)
        return ticks

    @cached_property
    def has_chains(self) -> bool:
        """Whether anything could order two accesses that `by_barrier` does not."""
        return bool(may_chain(*(self.syncs[column] for column in ("kind", "order", "scope", "mask"))).any())

    def qualifiers(self, rows: Array) -> Array:
        """For rows of `accesses`: the `order`, the `scope` and the `kind` that their atomic was given."""
        result = np.empty(len(rows), _QUALIFIERS)
        result[:] = MemoryOrder.RELAXED, Scope.DEVICE, SyncKind.ATOMIC
        qualified, syncs = self._qualified
        if len(qualified):
            places = np.searchsorted(qualified, rows).clip(max=len(qualified) - 1)
            found = qualified[places] == rows
            result[found] = syncs[["order", "scope", "kind"]][places[found]]
        return result

    @cached_property
    def atomics(self) -> Array:
        """The rows of the launch's atomic accesses, in any address space."""
        rows: Array = self.rows.start + np.flatnonzero(is_atomic(self.run.accesses["kind"][self.rows]))
        return rows

    @cached_property
    def _qualified(self) -> tuple[Array, Array]:
        """The rows of the atomics that were given an order or a scope, ascending, and the sync that says so."""
        syncs = self.syncs[self.syncs["kind"] >= SyncKind.ATOMIC]
        if not len(syncs) or not len(self.atomics):
            return np.zeros(0, int), syncs
        table = self.run.accesses[self.atomics]
        keys = _keys(table["item"], table["tick"])
        order = np.argsort(keys)
        last = order[np.searchsorted(keys[order], _keys(syncs["item"], syncs["tick"])) - 1]
        # An atomic that was out of bounds has no row.
        own = (table["item"][last] == syncs["item"]) & (table["site"][last] == syncs["site"])
        places, first = np.unique(last[own], return_index=True)
        return self.atomics[places], syncs[own][first]
