"""Decides which work-items run next. The earliest block goes first, and whoever waits for another steps aside."""

from __future__ import annotations

from collections import deque

import numpy as np
from numpy import ndarray

from lab.plan import Array
from lab.program import instructions as ir
from lab.program.elementwise import anywhere, everywhere, where
from lab.simulator.machine.collectives import teams
from lab.simulator.machine.interleaving import CONTESTED_SWAPS, Interleaver
from lab.simulator.machine.loops import LoopWatch
from lab.simulator.machine.meetings import Meetings, Waiting, united
from lab.simulator.machine.state import ENDED, FEW_LANES, RUNNING, ActiveLanes, ResidentGroups, Running
from lab.simulator.machine.stretches import Stretch, Stretches

_PATIENCE = 24
"""How often a wave polls in vain before other groups are let in."""


class Wave:
    """Some resident groups, from their first instruction to their last."""

    def __init__(self, stretches: Stretches, groups: Array) -> None:
        running: Running = stretches.running
        self.running, self.blocks, self.stretches = running, running.kernel.blocks, stretches
        self.resident = ResidentGroups(running, groups)
        self.ready: Waiting = {}
        self.meetings = Meetings(self.resident, self._set_off)
        self.polling: Waiting = {}
        self.retries: deque[tuple[ir.Block, int, Array]] = deque()
        """Losers of a compare-and-swap: where they retry, and the order of the block after their loop."""
        self.turns: deque[tuple[int, Array]] = deque()
        """Under a schedule without lock step: the work-items whose turn is still to come."""
        self.interleaver = Interleaver(self.resident) if running.schedule.interleaved else None
        self.loops = LoopWatch(self.resident)
        self.stuck_at: int | None = None
        """The count of memory changes at which this wave's state was seen to repeat."""
        self._set_off(0, self.resident.lanes)

    def run(self) -> bool:
        """Returns True when all have finished, and False when they can only wait for other groups."""
        in_vain, changes = 0, self.running.changes
        while True:
            paused = self.interleaver is not None and self.interleaver.paused
            if self.retries and not paused and min(self.ready, default=len(self.blocks)) >= self.retries[0][1]:
                block, _, lanes = self.retries.popleft()
                self._run_block(block, lanes)
            elif self.ready:
                order = min(self.ready)
                if len(lanes := self._hold_back(order, united(self.resident, self.ready.pop(order)))):
                    self._run_block(self.blocks[order], lanes)
            elif self.interleaver and paused:
                self._run_on(*self.interleaver.resume())
            elif self.turns:
                order, lanes = self.turns.popleft()
                self._run_block(self.blocks[order], lanes)
            elif self.meetings.parked and self.meetings.release(self.polling):
                pass
            elif not self.polling:
                del self.meetings  # It refers back to the wave, whose arrays would stay until Python looks for cycles.
                return True
            else:
                in_vain, changes = in_vain + 1 if changes == self.running.changes else 0, self.running.changes
                if in_vain > _PATIENCE:
                    return False
                if self.loops.compares() and self.loops.repeats(self.polling):
                    self.stuck_at = changes
                self.ready, self.polling = self.polling, {}

    def _set_off(self, order: int, lanes: Array) -> None:
        if self.running.schedule.together:
            self.ready.setdefault(order, []).append(lanes)
            return
        local_ids = self.resident.local_ids[lanes]
        for local_id in self.running.schedule.arrange(self.running.group_size):
            if len(own := lanes[local_ids == local_id]):
                self.turns.append((order, own))

    def _hold_back(self, order: int, lanes: Array) -> Array:
        """Where warps reconverge, a lane that has left a loop stays put while another of its warp is still in there."""
        if not self.running.schedule.reconverges:
            return lanes
        bodies = [{block.order for block in body} for body in self.running.kernel.polling_bodies]
        left = {inside for body in bodies if min(body) < order and order not in body for inside in body}
        others = [some for queue in (self.ready, self.polling) for at in left for some in queue.get(at, ())]
        others += [some for top, _, some in self.retries if top.order in left]
        warps, busy = (teams(self.resident, some, "sub_group")[0] for some in (lanes, np.hstack([lanes[:0], *others])))
        if (held := np.isin(warps, busy)).any():
            self.polling.setdefault(order, []).append(lanes[held])
        free: Array = lanes[~held]
        return free

    def _run_block(self, block: ir.Block, lanes: Array) -> None:
        self._run_on(self.stretches[block], ActiveLanes(self.resident, lanes))

    def _run_on(self, stretch: Stretch, active: ActiveLanes) -> None:
        """Runs block after block, for as long as these lanes stay together and nobody else's turn has come."""
        horizon = min(self.ready, default=len(self.blocks))
        if self.retries:
            horizon = min(horizon, self.retries[0][1])
        if self.running.schedule.reconverges:
            horizon = 0
        while target := self._run_stretch(stretch, active):
            if target.order >= horizon:
                self.ready.setdefault(target.order, []).append(active.lanes)
                break
            if active.count > FEW_LANES:
                active.drop_temporaries()
            stretch = self.stretches[target]
        active.flush()

    def _run_stretch(self, stretch: Stretch, active: ActiveLanes) -> ir.Block | None:
        """Returns the block that all the lanes are ready for, or None if they have been queued."""
        recorder, loops, block = active.recorder, self.loops, stretch.block
        tick = recorder.tick + 1
        if block in loops.streaks:
            del loops.streaks[block]
        for place, active.site, active.tracing, run in stretch.body:
            recorder.tick = tick + place
            run(active)
        recorder.tick = tick + len(sites := stretch.sites) - 1
        if stretch.rest:
            self._pause(stretch, active, tick)
            return None
        if loops.due:
            loops.measure(block, active)
        last, target, taken = block.instructions[-1], None, None
        active.site, active.tracing = sites[-1], recorder.tracing and not last.quiet
        if type(last) is ir.Branch:
            target, taken = self._branch(active, last)
        if recorder.tracing:
            recorder.add_pass(active.pass_cost, (tick, active.launch, sites, active.items, active.steps, taken))
        if type(last) is ir.Jump:
            if last.returns:
                self.resident.exits[active.index] = block.order
            return self._next_turn(last, last.loop, active) if last.loop else last.target
        if type(last) is ir.Sync:
            self.meetings.parked.setdefault(block.order, []).append(active.lanes)
        elif type(last) is ir.Exit:
            exits = self.resident.exits[active.index]
            self.resident.exits[active.index] = where(exits == RUNNING, block.order if last.returns else ENDED, exits)
        return target

    def _pause(self, stretch: Stretch, active: ActiveLanes, tick: int) -> None:
        assert self.interleaver and stretch.rest
        if active.recorder.tracing and stretch.sites:
            active.recorder.add_pass(
                active.pass_cost, (tick, active.launch, stretch.sites, active.items, active.steps, None)
            )
        active.flush()
        self.interleaver.pause(stretch.rest, active)

    def _branch(self, active: ActiveLanes, branch: ir.Branch) -> tuple[ir.Block | None, Array | None]:
        """The block to which all go or, if they part, who takes the branch."""
        condition, tag = active.get(branch.condition)
        if type(tag) is not int and active.tracing and not branch.chooses:
            active.use(tag, "a condition")
        if type(condition) is not ndarray:
            return branch.if_true if condition else branch.if_false, None
        if everywhere(condition):
            return branch.if_true, None
        if not anywhere(condition):
            return branch.if_false, None
        taken = condition != 0
        self.ready.setdefault(branch.if_true.order, []).append(active.lanes[taken])
        self.ready.setdefault(branch.if_false.order, []).append(active.lanes[~taken])
        return None, np.packbits(taken) if active.tracing else None

    def _next_turn(self, jump: ir.Jump, loop: ir.Loop, active: ActiveLanes) -> ir.Block | None:
        self.loops.turn(jump, loop, active)
        if loop.has_barrier:
            self.resident.laps[active.index] += 1
        elif not loop.has_sync and not jump.quiet and active.recorder.tracing:
            active.steps = active.steps + 1
        if loop.polls:
            self._poll(jump.target, loop, active)
            return None
        if self.loops.compares():
            active.flush()
            if self.loops.repeats({jump.target.order: [active.lanes]}):
                self.loops.stop(repeats=True)
        return jump.target

    def _poll(self, top: ir.Block, loop: ir.Loop, active: ActiveLanes) -> None:
        """The losers of a compare-and-swap retry one at a time, or the trace would grow quadratically.

        Whoever keeps losing is waiting for a lock, and polls like everyone else.
        """
        resident, lanes = self.resident, active.lanes
        if resident.record.pollers:
            active.may_wait()
        if self.running.schedule.contested or not anywhere(resident.lost[active.index]):
            self.polling.setdefault(top.order, []).append(lanes)
            return
        failures = resident.failures[lanes] - (CONTESTED_SWAPS if self.interleaver else 0)
        place = resident.lost[lanes] * ((failures >= 0) & (failures <= 2) & (not loop.has_sync))
        resident.lost[lanes] = 0
        order = np.argsort(place, kind="stable")
        pollers, *losers = np.split(lanes[order], np.searchsorted(place[order], np.arange(1, place.max() + 1)))
        if len(pollers):
            self.polling.setdefault(top.order, []).append(pollers)
        self.retries.extendleft((top, loop.end.order, batch) for batch in reversed(losers) if len(batch))
