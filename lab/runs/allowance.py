"""Keeps the check of a slow kernel short. It counts instructions, so that every machine gives the same verdict."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeVar

from lab import limits
from lab.runs.verdict import Coverage
from lab.simulator import Recording

_ITEMS_A_TICK = 16
"""So many work-items or accesses of a wide launch take about as long as one instruction of a narrow one."""

Repeat = TypeVar("Repeat")


def ticks_of(run: Recording) -> int:
    """What it costs to repeat."""
    items = sum(launch.groups * launch.group_size for launch in run.launches)
    return run.ticks + max(items, len(run.accesses)) // _ITEMS_A_TICK


@dataclass
class Allowance:
    """The instructions for running a launch again, on other data and in other orders."""

    ticks: int = limits.REPEAT_TICKS
    turn: int = 0

    def choose(self, repeats: list[Repeat], ticks_each: int, coverage: Coverage) -> list[Repeat]:
        """All of them if they fit. Otherwise at least one, and the next launch goes on where this one stopped."""
        count = max(self.ticks // max(ticks_each, 1), 1)
        if count < len(repeats):
            repeats = [repeats[(self.turn + k) % len(repeats)] for k in range(count)]
            self.turn += count
            coverage.skipped.add("some data and orders for the slowest launches")
        self.ticks = limits.SWEEP_REPEAT_TICKS
        return repeats
