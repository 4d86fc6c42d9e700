"""Watches a wave's loops for one that does not end."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np

from lab.plan import Array
from lab.program import instructions as ir
from lab.program.elementwise import part
from lab.simulator.machine.exit_tests import Approach, ExitTest, exit_tests
from lab.simulator.machine.recorder import Halt
from lab.simulator.machine.state import FEW_LANES, ActiveLanes, ResidentGroups

_WINDOW = 12
"""How many turns are compared, after each power of two of turns, to find a state that repeats."""
_HEAVY_ROWS = 2_000_000
"""With a trace this long, a loop that has turned more often than there are elements is given up early."""
_STRAY_TURNS = 4096
"""After an access out of bounds, a loop is given up at a multiple of this, unless it is on course to end."""
_INNER_TURNS = 64
"""The progress of a loop within another is measured only from this turn on, since most such loops are short."""


@dataclass
class _Streak:
    """The turns of a loop since anyone last left it."""

    jump: ir.Jump
    lanes: Array
    first_tick: int
    last_tick: int = 0
    turns: int = 0
    approaches: list[Approach] = field(default_factory=list)
    excused: bool = False
    """It was found to be on course to end in time."""

    def turns_left(self) -> int | None:
        estimates = (approach.turns_left(self.turns) for approach in self.approaches)
        return min((turns for turns in estimates if turns is not None), default=None)


class LoopWatch:
    def __init__(self, resident: ResidentGroups) -> None:
        self.resident, self.running = resident, resident.running
        self.streaks: dict[ir.Block, _Streak] = {}
        """By the block after the loop. Running that block ends the streak."""
        self.due: dict[ir.Block, list[tuple[_Streak, Approach]]] = {}
        """The exit tests that are to be measured when their block next runs."""
        self.tests: dict[ir.Loop, list[ExitTest]] = {}
        self.checks = 0
        self.window = 64
        """The count of `checks` at which the next turns are compared."""
        self.seen: dict[int, int] = {}
        self.cycle_start = 0
        """The tick at which the state that last repeated was first seen."""

    def turn(self, jump: ir.Jump, loop: ir.Loop, active: ActiveLanes) -> None:
        running, recorder = self.running, active.recorder
        if (streak := self.streaks.get(loop.end)) is None:
            streak = self.streaks[loop.end] = _Streak(jump, active.lanes, recorder.tick)
        turns = streak.turns = streak.turns + 1
        streak.lanes, streak.last_tick = active.lanes, recorder.tick
        if not turns & turns - 1 and (turns >= _INNER_TURNS or len(self.streaks) == 1):
            self._plan_measurement(streak, loop)
        if not turns % _STRAY_TURNS:
            running.tell_progress()
        heavy = turns > running.elements + 256 and recorder.rows > _HEAVY_ROWS and not (loop.polls or streak.excused)
        astray = not turns % _STRAY_TURNS and self._strayed() and self._is_lost(streak)
        if astray or ((heavy or recorder.tick > running.last_tick) and not self._excuse(streak)):
            active.flush()
            self.stop(repeats=False)

    def _plan_measurement(self, streak: _Streak, loop: ir.Loop) -> None:
        if loop not in self.tests:
            self.tests[loop] = exit_tests(self.running.kernel.blocks, streak.jump.target, loop)
        streak.approaches = streak.approaches or [Approach(test) for test in self.tests[loop]]
        for approach in streak.approaches:
            others = [entry for entry in self.due.get(approach.test.block, []) if entry[1].test is not approach.test]
            self.due[approach.test.block] = [*others, (streak, approach)]

    def measure(self, block: ir.Block, active: ActiveLanes) -> None:
        """To be called when the lanes have run a block, while anything is `due`."""
        for streak, approach in self.due.pop(block, []):
            approach.measure(active, streak.turns)

    def _strayed(self) -> bool:
        return any(kind == "out-of-bounds" for kind, _ in self.running.recorder.faults)

    def _is_lost(self, streak: _Streak) -> bool:
        return streak.turns_left() is None or streak.turns >= self.running.elements + _STRAY_TURNS

    def _excuse(self, latest: _Streak) -> bool:
        """Lets the lanes go on, if the loop that has turned for longest will end in time. Few lanes get more time."""
        running, streak, tick = self.running, self._to_blame(0), self.running.recorder.tick
        left = streak.turns_left()
        if left is None or self._strayed():
            return False
        last = running.latest_tick if len(latest.lanes) <= FEW_LANES else running.last_tick
        if tick + left * (streak.last_tick - streak.first_tick) / max(streak.turns - 1, 1) > last:
            return False
        latest.excused, running.last_tick = True, last
        return True

    def compares(self) -> bool:
        """Counts a turn, and tells whether it is one of the few in which to ask whether the state `repeats`."""
        checks = self.checks = self.checks + 1
        if checks == self.window + _WINDOW:
            self.window *= 2
            self.seen.clear()
        return checks >= self.window

    def repeats(self, waiting: dict[int, list[Array]]) -> bool:
        """Whether these lanes have stood at these blocks before, with the same registers and the same memory."""
        lanes = np.concatenate([lanes for parts in waiting.values() for lanes in parts])
        registers = tuple(hash(part(values, lanes).tobytes()) for values in self.resident.values.values())
        state = hash((self.running.changes, tuple(waiting), lanes.tobytes(), registers))
        repeated = state in self.seen
        self.cycle_start = self.seen.get(state, self.cycle_start)
        self.seen.setdefault(state, self.running.recorder.tick)
        return repeated

    def _to_blame(self, since: int) -> _Streak:
        """Of loops within loops, the one that has kept turning for longest, and has turned since that tick."""
        return max(self.streaks.values(), key=lambda s: (s.last_tick > since, s.last_tick - s.first_tick))

    def stop(self, repeats: bool) -> NoReturn:
        streak = self._to_blame(self.cycle_start if repeats else 0)
        active, loop = ActiveLanes(self.resident, streak.lanes), streak.jump.loop
        left = None if repeats or self._strayed() else streak.turns_left()
        active.begin(streak.jump)
        active.fault(
            "step-limit",
            np.arange(active.count),
            repeats=repeats,
            polls=bool(loop and loop.polls),
            progress=left is not None,
            turns=streak.turns,
            turns_left=left,
        )
        raise Halt
