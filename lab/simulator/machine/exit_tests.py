"""Tells a long loop from an endless one, by whether the two sides of a test that ends it keep drawing closer."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lab.program import instructions as ir
from lab.program.elementwise import part
from lab.program.operations import COMPARISONS
from lab.simulator.machine.state import ActiveLanes

_WRAPPED = 2**31
"""A loop that needs so many turns has a counter or a bound that wrapped around."""


class ExitTest(NamedTuple):
    block: ir.Block
    sides: tuple[ir.Operand, ...]


@dataclass
class Approach:
    """How far apart the sides of one test were, for one lane, in a few of a loop's turns."""

    test: ExitTest
    lane: int = -1
    gaps: list[tuple[int, float]] = field(default_factory=list)
    """Turns, and the distance in each."""

    def measure(self, active: ActiveLanes, turn: int) -> None:
        if self.lane != active.lanes[0]:
            self.lane, self.gaps = int(active.lanes[0]), []
        left, right = (part(active.get(arg)[0], 0).item() for arg in self.test.sides)
        self.gaps.append((turn, abs(left - right)))

    def turns_left(self, turn: int) -> int | None:
        """An estimate, from the latest pace. None unless the distance has always shrunk, and is not used up yet."""
        gaps = [gap for _, gap in self.gaps]
        if len(gaps) < 2 or not all(later < earlier for earlier, later in pairwise(gaps)):
            return None
        (earlier, wide), (later, narrow) = self.gaps[-2:]
        left = later + narrow * (later - earlier) / (wide - narrow) - turn
        return max(round(left), 1) if -1 <= left < _WRAPPED else None


def exit_tests(blocks: list[ir.Block], top: ir.Block, loop: ir.Loop) -> list[ExitTest]:
    """The comparisons in a loop that decide whether it is left. A bare condition is a comparison with 0."""
    inside = range(top.order, loop.end.order)
    writers = defaultdict(list)
    tests = []
    pending: list[ir.Operand] = []
    for block in blocks[inside.start : inside.stop]:
        for instruction in block.instructions:
            if isinstance(instruction, (ir.Move, ir.Compute, ir.Select)):
                writers[instruction.to].append((block, instruction))
        if isinstance(last := block.instructions[-1], ir.Branch) and _may_leave(last, inside):
            pending.append(last.condition)
            tests.append(ExitTest(block, (last.condition, np.int32(0))))
    while pending:
        operand = pending.pop()
        for block, writer in writers.pop(operand, []) if isinstance(operand, ir.Register) else []:
            if isinstance(writer, ir.Move):
                pending.append(writer.value)
            elif isinstance(writer, ir.Select):
                pending += writer.condition, writer.if_true, writer.if_false
            elif writer.operation in COMPARISONS:
                tests.append(ExitTest(block, writer.args))
            elif len(writer.args) == 1:
                pending += writer.args
    return tests


def _may_leave(branch: ir.Branch, inside: range) -> bool:
    """Whether it leads out of the loop: directly, through a `break` or `return`, or as the first half of a `&&`."""
    for target in (branch.if_true, branch.if_false):
        last = target.instructions[-1]
        if target.order not in inside or (isinstance(last, ir.Jump) and last.target.order not in inside):
            return True
        if isinstance(last, ir.Branch) and len(target.instructions) == 1 and last.if_false.order not in inside:
            return True
    return False
