"""Holds the work-items that wait at a barrier, a shuffle or a collective, and decides when they may pass."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from lab.plan import Array
from lab.program import instructions as ir
from lab.program.elementwise import anywhere, everywhere
from lab.simulator.machine import collectives, warps
from lab.simulator.machine.recorder import Halt
from lab.simulator.machine.state import ActiveLanes, ResidentGroups

Waiting = dict[int, list[Array]]
"""Lanes, by the order of the block at which they stand."""


def united(resident: ResidentGroups, parts: list[Array]) -> Array:
    if sum(map(len, parts)) == resident.count:
        return resident.lanes
    return parts[0] if len(parts) == 1 else np.sort(np.concatenate(parts), kind="stable")


class Meetings:
    def __init__(self, resident: ResidentGroups, set_off: Callable[[int, Array], None]) -> None:
        self.resident, self.set_off = resident, set_off
        self.kernel = resident.running.kernel
        self.parked: Waiting = {}

    def release(self, polling: Waiting) -> bool:
        """Lets teams pass that have met. Failing that, a team for which nobody else can come passes or diverges."""
        self.parked = {order: [united(self.resident, parts)] for order, parts in sorted(self.parked.items())}
        passed = [
            self._pass(order, self._complete(order)) if self._sync(order).mask is None else self._pass_masked([order])
            for order in list(self.parked)
            if not self._sync(order).whole_grid
        ]
        if any(passed) or self._pass_grid():
            return True
        pollers = np.concatenate([lanes for parts in polling.values() for lanes in parts] or [np.zeros(0, int)])
        alike: dict[object, list[int]] = defaultdict(list)
        for order in self.parked:
            if self._sync(order).mask is not None:
                alike[warps.kind_of(self._sync(order))].append(order)
        if any(self._pass_masked(orders) for orders in alike.values() if len(orders) > 1):
            return True
        for order in sorted(self.parked, key=lambda order: self._urgency(self._sync(order))):
            (lanes,), sync = self.parked[order], self._sync(order)
            leaders, busy = (collectives.teams(self.resident, some, sync.scope)[0] for some in (lanes, pollers))
            settled = ~np.isin(leaders, busy)
            if sync.whole_grid:
                if not len(pollers):
                    self._diverge_grid(order)
                continue
            if settled.any() and sync.mask is not None:
                self._diverge_masked(sync, lanes[settled])
            if settled.any() and (sync.scope == "work_group" or sync.operation == "barrier"):
                self._diverge(order, lanes[settled])
            if self._pass(order, settled):
                return True
        return False

    @staticmethod
    def _urgency(sync: ir.Sync) -> tuple[bool, bool, bool]:
        return sync.whole_grid, sync.scope == "work_group", sync.mask is not None

    def _sync(self, order: int) -> ir.Sync:
        sync = self.kernel.blocks[order].instructions[-1]
        assert isinstance(sync, ir.Sync)
        return sync

    def _excused(self, order: int, lanes: Array) -> Array:
        """For each resident lane: whether those that wait here need not wait for it."""
        resident = self.resident
        if self.kernel.language != "cuda" or self._sync(order).scope != "work_group":
            return np.zeros(resident.count, bool)
        laps = np.zeros(resident.slots[-1] + 1, np.int32)
        laps[resident.slots[lanes]] = resident.laps[lanes]
        excused = warps.excused(resident, laps, order)
        # At a sync of the grid, the first thread of each block speaks for it.
        return excused & (resident.local_ids > 0) if self._sync(order).whole_grid else excused

    def _complete(self, order: int) -> Array:
        """Which of the lanes at a meeting have all their team with them, in the same turn of every loop."""
        (lanes,), resident, laps = self.parked[order], self.resident, self.resident.laps
        if len(lanes) == resident.count and everywhere(laps == laps[0]):
            return np.ones(len(lanes), bool)
        scope = self._sync(order).scope
        leaders, sizes = collectives.teams(resident, lanes, scope)
        counted = leaders[laps[lanes] == laps[lanes[np.searchsorted(leaders, leaders)]]]
        if self.kernel.language == "cuda":
            gone = np.flatnonzero(self._excused(order, lanes))
            counted = np.concatenate([counted, collectives.teams(resident, gone, scope)[0]])
        met = np.bincount(counted, minlength=leaders[-1] + 1)
        complete: Array = met[leaders] == sizes
        return complete

    def _pass(self, order: int, passing: Array) -> bool:
        if not anywhere(passing):
            return False
        (lanes,), sync = self.parked.pop(order), self._sync(order)
        if not everywhere(passing):
            self.parked[order], lanes = [lanes[~passing]], lanes[passing]
        collectives.meet_at(self.resident, sync, lanes)
        self.set_off(sync.target.order, lanes)
        return True

    def _blocks_at_grid_sync(self) -> Array:
        """For each block: whether all of it waits at a sync of the grid. Blocks may do so on different lines."""
        arrived = np.zeros(self.resident.slots[-1] + 1, bool)
        for order, (lanes,) in self.parked.items():
            if self._sync(order).whole_grid:
                arrived[self.resident.slots[lanes[self._complete(order)]]] = True
        return arrived

    def _pass_grid(self) -> bool:
        if not self.kernel.is_cooperative or not self._blocks_at_grid_sync().all():
            return False
        self.resident.steps[:], recorder = self.resident.steps.max(), self.resident.recorder
        recorder.launches[-1].grid_syncs.append(recorder.tick)
        if self.resident.screen:
            self.resident.screen.meet_grid()
        for order, (lanes,) in list(self.parked.items()):
            self._pass(order, np.ones(len(lanes), bool))
        return True

    def _diverge_grid(self, order: int) -> NoReturn:
        (lanes,), slots = self.parked[order], self.resident.slots
        if not (complete := self._complete(order)).all():
            self._diverge(order, lanes[~complete])
        absent = int(np.flatnonzero(~self._blocks_at_grid_sync()[slots])[0])
        self._halt(self._sync(order), lanes, absent, whole_grid=True)

    def _pass_masked(self, orders: list[int]) -> bool:
        syncs = {self._sync(order): order for order in orders}
        found = list(warps.meetings(self.resident, [(sync, self.parked[order][0]) for sync, order in syncs.items()]))
        for mask, parties in found:
            warps.meet(self.resident, mask, parties)
            for sync, lanes in parties:
                (all_lanes,) = self.parked.pop(syncs[sync])
                if len(lanes) < len(all_lanes):
                    self.parked[syncs[sync]] = [np.setdiff1d(all_lanes, lanes, assume_unique=True)]
                self.set_off(sync.target.order, lanes)
        return bool(found)

    def _diverge(self, order: int, lanes: Array) -> NoReturn:
        resident, sync = self.resident, self._sync(order)
        leaders, sizes = collectives.teams(resident, lanes[:1], sync.scope)
        team = np.arange(leaders[0], leaders[0] + sizes[0])
        here = team[np.isin(team, lanes) & (resident.laps[team] == resident.laps[lanes[0]])]
        team = team[~self._excused(order, here)[team]]
        self._halt(sync, here, int(np.setdiff1d(team, here)[0]), team=len(team))

    def _diverge_masked(self, sync: ir.Sync, lanes: Array) -> NoReturn:
        masks, leaders = (
            warps.masks_of(self.resident, (sync, lanes)),
            collectives.teams(self.resident, lanes, "sub_group")[0],
        )
        here, mask = lanes[(leaders == leaders[0]) & (masks == masks[0])], int(masks[0])
        missing = int(warps.awaited(self.resident, here, mask)[0])
        self._halt(sync, here, int(leaders[0]) + (missing & -missing).bit_length() - 1, mask=mask)

    def _halt(self, sync: ir.Sync, here: Array, absent: int, **details: Any) -> NoReturn:
        elsewhere = [self._sync(order).site for order, (others,) in self.parked.items() if absent in others]
        active = ActiveLanes(self.resident, here)
        active.begin(sync)
        active.fault(
            "barrier-divergence",
            np.arange(len(here)),
            operation=collectives.name_of(sync),
            absent=int(self.resident.items[absent]),
            elsewhere=self.resident.running.first_site + elsewhere[0] if elsewhere else None,
            **details,
        )
        raise Halt
