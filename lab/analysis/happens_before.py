"""OpenCL's happens-before relation, for the accesses that no single barrier puts in order.

An access reaches another work-item in four moves, each within a scope that holds both work-items: a release, an
atomic write, an atomic read of that write or of a later update, and an acquire. A barrier pools what its team has.

The model departs from the specification in two ways, on which much real code relies. `mem_fence` does what OpenCL 1.2
programs take it to do: it reaches the whole device, and any barrier after it will serve. And an atomic needs no
release of its own to come before what follows an acquire that has read it.

In CUDA, only a plain read needs the acquire, since only it can come from a stale cache. NVIDIA's guide hands data over
with a fence, an atomic, and then volatile reads and plain writes.

A set of accesses is an integer, with one bit for each.
"""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import itemgetter, or_
from typing import Any

import numpy as np

from lab import limits
from lab.analysis.ordering import BARRIERS, Ordering, members
from lab.plan import Array
from lab.program.errors import SourceError
from lab.program.ordering import MemoryOrder, Scope, SyncKind
from lab.simulator.recording import WORD_BYTES, Access

_ACQUIRE, _RELEASE = int(MemoryOrder.ACQUIRE), int(MemoryOrder.RELEASE)
Cell = tuple[int, int, int]
"""A region, an offset and, in local memory, a group."""
_Carried = dict[tuple[int, int], int]
"""A set for each scope and team."""


def _union(a: int, b: int) -> int:
    """Equal sets share their memory."""
    if not a or not b or a is b:
        return a or b
    both = a | b
    return a if both == a else b if both == b else both


class _Sets:
    """A growing set for each work-item. The work-items of a group share one, until some of them learn more."""

    def __init__(self, group_size: int) -> None:
        self.size = group_size
        self.shared: dict[int, int] = defaultdict(int)
        self.own: dict[int, dict[int, int]] = defaultdict(dict)

    def __getitem__(self, item: int) -> int:
        group = item // self.size
        return self.own[group].get(item, self.shared[group])

    def add(self, item: int, bits: int) -> None:
        held = self[item]
        if (union := _union(held, bits)) is not held:
            self.own[item // self.size][item] = union

    def add_to_all(self, team: Sequence[int], bits: int) -> None:
        group = team[0] // self.size
        if len(team) == self.size:
            self.shared[group] |= bits
            team = list(self.own[group])
        for item in team:
            self.add(item, bits)

    def pool(self, team: Sequence[int]) -> int:
        """Gives everyone in the team all that any of them has, and returns that."""
        group = team[0] // self.size
        if len(team) == self.size:
            union = reduce(or_, self.own.pop(group, {}).values(), self.shared[group])
        else:
            union = reduce(or_, (self[item] for item in team))
        self.add_to_all(team, union)
        return union


class HappensBefore:
    """Follows a launch from start to end, for some `rows` of the accesses to one region."""

    def __init__(self, ordering: Ordering, rows: Array, mem_fence_scope: Scope = Scope.DEVICE) -> None:
        self.ordering, self.mem_fence_scope = ordering, mem_fence_scope
        self.is_cuda = ordering.run.plan.language == "cuda"
        self.bits = _numbered(ordering, rows)
        widest = Scope.DEVICE if ordering.space == "global" else Scope.WORK_GROUP
        used = np.unique(ordering.syncs["scope"]).tolist()
        self.scopes = [int(widest), *(scope for scope in used if Scope.WORK_ITEM < scope < widest)]
        self.known = _Sets(ordering.size)
        """What happens before the work-item's next instruction."""
        self.committed = _Sets(ordering.size)
        """What it knew at its last `mem_fence`."""
        self.released = {scope: _Sets(ordering.size) for scope in self.scopes}
        """What its next atomic write hands on."""
        self.observed = {scope: _Sets(ordering.size) for scope in self.scopes}
        """What its atomic reads were handed, and its next acquire makes known."""
        self.carried: dict[Cell, _Carried] = defaultdict(dict)
        """What a cell hands to its readers."""
        self.last_sent: dict[Cell, tuple[int, _Carried]] = {}
        """The cell's last writer, and its own share of that."""
        self.before: dict[int, int] = dict.fromkeys(rows.tolist(), 0)
        for _, handle, details in heapq.merge(self._syncs(), self._accesses(rows), self._ends(), key=itemgetter(0)):
            handle(*details)

    def holds(self, earlier: int, later: int) -> bool:
        """For two accesses to a cell, of which one writes. Of a crowded cell, only the first are among the rows."""
        if later not in self.before or earlier not in self.bits:
            raise SourceError(
                "step-limit",
                f"more than {limits.CHAINED_ACCESSES:,} accesses to one cell rely on fences and atomics for their "
                "order, which is the lab's limit. The first of them do not race. Try a smaller size.",
            )
        return bool(self.before[later] >> self.bits[earlier] & 1)

    def _syncs(self) -> Iterator[tuple[int, Callable[..., None], Sequence[Any]]]:
        syncs = self.ordering.syncs
        columns = syncs[["tick", "kind", "item", "count", "mask", "order", "scope"]].tolist()
        applying = self.ordering.applies(syncs).tolist()
        for (tick, kind, item, count, mask, order, scope), applies in zip(columns, applying, strict=True):
            if kind in BARRIERS:
                team = members(item, count, mask) if mask else range(item, item + count)
                yield tick, self._barrier, (team, scope, applies)
            elif kind == SyncKind.FENCE and applies:
                yield tick, self._fence, (item, order, scope)
            elif kind == SyncKind.MEM_FENCE and applies:
                yield tick, self._mem_fence, (item, order)

    def _accesses(self, watched: Array) -> Iterator[tuple[int, Callable[..., None], Sequence[Any]]]:
        """Those that are asked about, the atomics, and the plain writes that may overwrite an atomic's cell."""
        ordering, accesses = self.ordering, self.ordering.run.accesses
        launch = accesses[ordering.rows]
        overwrites = (launch["kind"] == Access.WRITE) & np.isin(launch["region"], accesses["region"][ordering.atomics])
        rows = np.unique(np.concatenate([watched, ordering.atomics, ordering.rows.start + np.flatnonzero(overwrites)]))
        rows = rows[(watched[0] <= rows) & (rows <= watched[-1])]
        is_local = [region.space == "local" for region in ordering.run.regions]
        columns = accesses[["tick", "item", "kind", "region", "offset"]][rows].tolist()
        qualifiers = ordering.qualifiers(rows).tolist()
        for row, (tick, item, kind, region, offset), given in zip(rows.tolist(), columns, qualifiers, strict=True):
            cell = region, offset, item // ordering.size if is_local[region] else 0
            yield tick, self._access, (row, item, kind, cell, *given)

    def _ends(self) -> Iterator[tuple[int, Callable[..., None], Sequence[Any]]]:
        """Each group's last tick, after which its sets would only take up memory."""
        ordering = self.ordering
        last = np.zeros(ordering.run.launches[ordering.launch].groups, np.int32)
        for table in (ordering.syncs, ordering.run.accesses[ordering.rows]):
            np.maximum.at(last, table["item"] // ordering.size, table["tick"])
        groups = np.flatnonzero(last)
        return (
            (tick, self._end, (group,))
            for tick, group in sorted(zip(last[groups].tolist(), groups.tolist(), strict=True))
        )

    def _end(self, group: int) -> None:
        for sets in (self.known, self.committed, *self.released.values(), *self.observed.values()):
            sets.shared.pop(group, None)
            sets.own.pop(group, None)

    def _barrier(self, team: Sequence[int], scope: int, applies: bool) -> None:
        for sets in self.observed.values():
            sets.pool(team)
        if applies:
            self.known.pool(team)
            self._fence(team[0], _ACQUIRE | _RELEASE, scope)
            self.known.pool(team)
        else:
            self.known.add_to_all(team, self.committed.pool(team))
        for sets in self.released.values():
            sets.pool(team)

    def _fence(self, item: int, order: int, scope: int) -> None:
        reached = [within for within in self.scopes if within <= scope]
        for within in reached if order & _ACQUIRE else ():
            self.known.add(item, self.observed[within][item])
        for within in reached if order & _RELEASE else ():
            self.released[within].add(item, self.known[item])

    def _mem_fence(self, item: int, order: int) -> None:
        self._fence(item, order, self.mem_fence_scope)
        if order & _RELEASE:
            self.committed.add(item, self.known[item])

    def _access(self, row: int, item: int, kind: int, cell: Cell, order: int, scope: int, form: int) -> None:
        if kind == Access.WRITE or form == SyncKind.ATOMIC_STORE:
            self.carried[cell] = dict(self._own_share(item, cell))  # A store ends the release sequences of others.
        elif kind != Access.READ:
            self._receive(item, cell, order, scope)
        bit = 1 << self.bits[row] if row in self.bits else 0
        if row in self.before:
            self.before[row] = self.known[item]
            if self.is_cuda and kind != Access.READ:
                for sets in self.observed.values():
                    self.before[row] = _union(self.before[row], sets[item])
            self.known.add(item, bit)
        if kind == Access.ATOMIC:
            self._send(item, cell, order, scope, bit)

    def _teams(self, item: int, scope: int) -> list[tuple[int, int]]:
        return [(within, self.ordering.team(item, within)) for within in self.scopes if within <= scope]

    def _receive(self, item: int, cell: Cell, order: int, scope: int) -> None:
        for within, team in self._teams(item, scope):
            if bits := self.carried[cell].get((within, team)):
                (self.known if order & _ACQUIRE else self.observed[within]).add(item, bits)

    def _send(self, item: int, cell: Cell, order: int, scope: int, itself: int) -> None:
        own = self._own_share(item, cell)
        for within, team in self._teams(item, scope):
            bits = self.released[within][item] | (self.known[item] if order & _RELEASE else itself)
            for carried in (self.carried[cell], own):
                carried[within, team] = carried.get((within, team), 0) | bits

    def _own_share(self, item: int, cell: Cell) -> _Carried:
        """Makes the work-item the cell's last writer, and returns what it has sent since another wrote there."""
        if cell not in self.last_sent or self.last_sent[cell][0] != item:
            self.last_sent[cell] = item, {}
        return self.last_sent[cell][1]


def _numbered(ordering: Ordering, rows: Array) -> dict[int, int]:
    """A bit for each row that can be the earlier side of a race. In local memory, each group counts from 0."""
    table = ordering.run.accesses[rows]
    writes, words = np.isin(table["kind"], (Access.WRITE, Access.ATOMIC)), table["offset"] // WORD_BYTES
    last_write = np.full(words.max() + 1, -1)
    np.maximum.at(last_write, words[writes], rows[writes])
    earlier = rows <= last_write[words]
    copies = table["item"][earlier] // ordering.size * (ordering.space == "local")
    counts: Counter[int] = Counter()
    bits = {}
    for row, copy in zip(rows[earlier].tolist(), copies.tolist(), strict=True):
        bits[row] = counts[copy]
        counts[copy] += 1
    return bits
