"""Reads from an excerpt what a launch asks of a GPU, before any of it is given a price."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lab.analysis.requests import WORD_BYTES, Hardware, Requests, classes, in_space
from lab.plan import Array
from lab.program import instructions as ir
from lab.report import say
from lab.simulator.excerpt import Excerpt
from lab.simulator.recording import Access
from lab.timing.estimates.optimiser import Known, Optimiser

LINE_BYTES = 128
CACHED_BYTES = 1024**2
"""A buffer of up to this size stays in the cache that all multiprocessors share."""


@dataclass(frozen=True)
class Events:
    """Things that a warp did. The arrays have one entry for each."""

    tick: Array
    site: Array
    warp: Array
    """The warp's first work-item."""
    count: Array
    """Active lanes of an instruction, passes over local memory, or transactions."""
    ideal: Array
    """What `count` could be."""

    def __getitem__(self, which: Any) -> Events:
        return Events(*(column[which] for column in vars(self).values()))


class Demands:
    def __init__(self, excerpt: Excerpt, hardware: Hardware) -> None:
        self.excerpt, self.run, self.hardware = excerpt, excerpt.recording, hardware
        self.group_size, self.groups = self.run.launches[0].group_size, self.run.launches[0].groups
        self.instructions = {i.site: i for block in excerpt.kernel.blocks for i in block.instructions}
        rows = self.run.accesses
        sites, first = np.unique(rows["site"], return_index=True)
        spaces = [self.run.regions[region].space for region in rows["region"][first]]
        self.optimiser = Optimiser(excerpt.kernel, dict(zip(sites.tolist(), spaces, strict=True)))
        self.compiled = self.optimiser.compile()
        self.local_bytes = sum(r.size * r.dtype.itemsize for r in self.run.regions if r.space == "local")

    def by_site(self, values: dict[int, Any]) -> Array:
        """A table that an array of sites can index. The other sites have 0."""
        table = np.zeros(len(self.run.sites))
        table[list(values)] = list(values.values())
        return table

    def stands_for(self, items: Array) -> Array:
        """For how many groups the group of each work-item stands."""
        groups = self.excerpt.groups
        weights: Array = np.array(list(groups.values()))[np.searchsorted(list(groups), items // self.group_size)]
        return weights

    def weight(self, events: Events) -> Array:
        """How often each event happens in the whole launch."""
        weights: Array = self.excerpt.turns[events.tick] * self.stands_for(events.warp)
        return weights

    @cached_property
    def issued(self) -> Events:
        """The instructions that are left after compiling, once for each warp that has an active lane."""
        columns: list[list[Array]] = [[np.zeros(0, np.int64)] for _ in range(4)]
        for record in self.run.passes:
            if kept := [k for k, site in enumerate(record.sites) if site in self.compiled]:
                warps, active = np.unique(self.hardware.warp_of(record.items, self.group_size), return_counts=True)
                which, warp = np.divmod(np.arange(len(kept) * len(warps)), len(warps))
                at = np.array(kept)[which]
                parts = record.tick + at, np.array(record.sites)[at], warps[warp], active[warp]
                for column, part in zip(columns, parts, strict=True):
                    column.append(part)
        tick, site, warp, active = map(np.concatenate, columns)
        lanes = np.minimum(self.group_size - warp % self.group_size, self.hardware.warp_width)
        return Events(tick, site, warp, active, lanes)

    def _events(self, requests: Requests, count: Array, ideal: Array) -> Events:
        firsts = requests.firsts
        return Events(
            firsts["tick"], firsts["site"], self.hardware.warp_of(firsts["item"], self.group_size), count, ideal
        )

    def _is_atomic(self, requests: Requests) -> Array:
        atomic: Array = requests.firsts["kind"] >= Access.ATOMIC
        return atomic

    @cached_property
    def _local(self) -> Requests:
        """With fewer banks than lanes, local memory serves one part of the warp after the other."""
        served = min(self.hardware.warp_width, self.hardware.banks)
        return Requests(self.run, "local", replace(self.hardware, warp_width=served))

    @cached_property
    def passes(self) -> Events:
        requests = self._local
        return self._events(requests, requests.cost, requests.least)[~self._is_atomic(requests)]

    @cached_property
    def local_atomics(self) -> Events:
        """`count` is the most lanes that want one bank."""
        requests = self._local
        _, bank = classes(requests.request_of_row, self.hardware.bank_of(requests.rows["offset"]))
        queue = np.zeros(len(requests), np.int64)
        np.maximum.at(queue, requests.request_of_row, np.bincount(bank)[bank])
        return self._events(requests, queue, np.ones_like(queue))[self._is_atomic(requests)]

    @cached_property
    def _global(self) -> Requests:
        return Requests(self.run, "global", self.hardware)

    @cached_property
    def transactions(self) -> Events:
        """A vector of more than 16 bytes takes several instructions, which are counted as one here."""
        return self._events(self._global, self._global.cost, self._global.least)

    @cached_property
    def cache_lines(self) -> Events:
        """The cache looks up one line in each pass."""
        requests = Requests(self.run, "global", replace(self.hardware, segment_bytes=LINE_BYTES))
        return self._events(requests, requests.cost, requests.least)

    def fetched(self, has_cache: bool) -> Events:
        """Of `transactions`, those that reach memory. With a cache, a group reads or writes each sector once."""
        requests, all_of_them = self._global, self.transactions
        if not has_cache:
            return all_of_them
        rows = requests.rows
        is_write, group = rows["kind"] == Access.WRITE, rows["item"] // self.group_size
        first, _ = classes(group, rows["region"], is_write.astype(int), self.hardware.segment_of(rows["offset"]))
        first_of_cell, _ = classes(group, rows["region"], is_write.astype(int), rows["offset"])
        count = np.bincount(requests.request_of_row[first], minlength=len(requests)).astype(float)
        used = np.bincount(requests.request_of_row[first_of_cell], rows["size"][first_of_cell], len(requests))
        weight, sector = self.weight(all_of_them), self.hardware.segment_bytes
        for site in np.unique(all_of_them.site):
            here = all_of_them.site == site
            region = self.run.regions[requests.firsts["region"][here][0]]
            moved, size = (count * weight)[here].sum() * sector, region.size * region.dtype.itemsize
            if size <= CACHED_BYTES and moved > size:
                count[here] *= size / moved
                moved = size
            needed = min((used * weight)[here].sum() / moved, 1) if moved else 1
            used[here] = count[here] * (needed if (all_of_them.count > all_of_them.ideal)[here].any() else 1)
        return replace(all_of_them, count=count, ideal=used)

    @cached_property
    def hottest_cell(self) -> dict[int, float]:
        """By site, the atomic updates in the whole launch of the global address that has the most."""
        rows = self.run.accesses[in_space(self.run, "global") & (self.run.accesses["kind"] == Access.ATOMIC)]
        if not len(rows):
            return {}
        _, cell = classes(rows["region"], rows["offset"] // WORD_BYTES)
        users = np.bincount(cell[classes(cell, rows["item"] // self.group_size)[0]])
        updates = self.excerpt.turns[rows["tick"]] * np.where(users[cell] > 1, self.stands_for(rows["item"]), 1)
        hottest = cell == np.bincount(cell, updates).argmax()
        by_site = np.bincount(rows["site"][hottest], updates[hottest])
        return {int(site): float(by_site[site]) for site in np.flatnonzero(by_site)}

    @cached_property
    def operations(self) -> float:
        """Arithmetic on loaded values."""
        on_data = {
            site: 1
            for site, i in self.instructions.items()
            if isinstance(i, ir.Atomic) or (isinstance(i, ir.Compute) and self.optimiser.when(i.to) == Known.FROM_DATA)
        }
        return float((self.by_site(on_data)[self.issued.site] * self.issued.count * self.weight(self.issued)).sum())

    def _may_be_joined(self, atomic: ir.Atomic) -> bool:
        is_shared = self.optimiser.when(atomic.pointer) <= Known.LAUNCHING
        is_integer_update = atomic.to.dtype.kind != "f" and "xchg" not in atomic.operation
        return is_shared and is_integer_update and self.issued.count[self.issued.site == atomic.site].mean() > 2

    @cached_property
    def caveats(self) -> list[str]:
        """Why the groups and turns that ran may not be like the others."""
        found: dict[str, int] = {}
        polling = set().union(*self.excerpt.kernel.polling_loops)
        for site in np.unique(self.issued.site).tolist():
            match self.instructions[site]:
                case ir.Atomic(operation="cmpxchg") if site in polling:
                    found.setdefault(
                        "the compare-and-swap on line {line} is retried more often, the more <groups> run", site
                    )
                case ir.Atomic() as i if self._may_be_joined(i):
                    found.setdefault(
                        "some compilers join a warp's atomics on line {line} into one, which is faster", site
                    )
                case ir.Branch() as i if self.optimiser.when(i.condition) == Known.FROM_DATA:
                    if site in polling and not i.chooses:
                        found.setdefault(
                            "on line {line}, <work-items> may wait for others, which the model leaves out", site
                        )
                    elif not (i.quiet or i.chooses):
                        found.setdefault("the branch on line {line} depends on the data", site)
                case ir.Load() | ir.Store() | ir.Atomic() as i if self.optimiser.when(i.pointer) == Known.FROM_DATA:
                    found.setdefault("the address on line {line} depends on the data", site)
        for fault in self.run.faults:
            if fault.kind == "out-of-bounds":
                found.setdefault(
                    "line {line} is out of bounds at this size, and those accesses are not counted", fault.site
                )
        return [say(template, line=self.run.sites[site].main_line) for template, site in found.items()]
