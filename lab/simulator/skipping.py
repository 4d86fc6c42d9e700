"""Makes a kernel skip most turns of its long loops, for an excerpt.

At the end of each turn, a `Skipper` sees the loop's integer variables and both sides of its comparisons. Once they
have moved by the same amount in every turn for a while, it knows in which turn a comparison will first come out
differently. It then moves the variables on to just before that turn.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from lab import limits
from lab.plan import Array
from lab.program import instructions as ir
from lab.program.operations import COMPARISONS

WINDOW = 8
"""The turns that stand for the skipped ones."""
_WARM_UP = 2
"""The turns before those, which may find the caches cold."""
_LONG = np.dtype(np.int64)


class TooManyTurns(Exception):
    """Its argument is the site of the loop's jump."""


class Skipper:
    """Of one loop."""

    def __init__(self, site: int, variables: int) -> None:
        self.site, self.variables = site, variables
        self.history: list[Array] = []
        """For each recent turn: a row for the turn's number, each variable and each side, and a column a lane."""
        self.steps = np.zeros((0, 0), _LONG)
        self.calls = 0
        self.skips: list[tuple[int, int]] = []
        """In which call how many turns were skipped."""

    def __call__(self, lanes: Any, *values: Any) -> np.int64:
        """Takes the lanes, the turn's number, the variables and the sides. Returns how many turns to skip."""
        now = np.empty((len(values), np.size(lanes)), _LONG)
        for row, value in zip(now, values, strict=True):
            row[:] = np.asarray(value).astype(_LONG)
        if now[0, 0] > limits.EXCERPT_TURNS:
            raise TooManyTurns(self.site)
        goes_on = self.history and now.shape == self.history[-1].shape and (now[0] == self.history[-1][0] + 1).all()
        self.history = [*self.history, now] if goes_on else [now]
        skipped = self._turns_to_skip() if len(self.history) == _WARM_UP + WINDOW else 0
        if skipped:
            self.skips.append((self.calls, skipped))
        self.calls += 1
        return np.int64(skipped)

    def _turns_to_skip(self) -> int:
        first, recent, self.history = self.history[0], np.array(self.history[-WINDOW:]), []
        changes = np.diff(recent, axis=0)
        steps = self.steps = np.where((changes == changes[0]).all(axis=(0, 2))[:, None], changes[0], 0)
        left, right = np.s_[1 + self.variables :: 2], np.s_[2 + self.variables :: 2]
        is_even = (changes == steps).all(axis=(0, 2))
        gap, closing = recent[-1][left] - recent[-1][right], steps[right] - steps[left]
        approaches = (is_even[left] & is_even[right])[:, None] & (closing != 0) & (np.sign(gap) != -np.sign(closing))
        was = np.sign(first[left] - first[right])
        has_changed = (is_even[left] & is_even[right])[:, None] & (was != np.sign(gap))
        if has_changed.any() or not approaches.any():
            return 0
        turns = int((gap[approaches] // closing[approaches]).min()) - 1
        return turns if turns >= WINDOW else 0

    def moved_on(self, variable: int, value: Any, turns: Any) -> Any:
        if not (count := int(np.max(turns))):
            return value
        moved = (np.asarray(value).astype(_LONG) + count * self.steps[1 + variable]).astype(value.dtype)
        return moved if len(moved) > 1 or np.ndim(value) else moved[0]


def add_skippers(kernel: ir.Kernel) -> dict[int, Skipper]:
    """Changes the kernel. Returns the skippers by the site of their loop's jump. What is added has site 0."""
    skippers = {}
    loops = [(top, last, kernel.blocks[top.order : last.order + 1]) for top, last, loop in kernel.loops()]
    watched = {last: _watched(body) for _, last, body in loops}
    for top, last, _ in loops:
        jump, (variables, sides) = last.instructions[-1], watched[last]
        if isinstance(jump, ir.Jump) and jump.loop and not jump.loop.polls:
            skipper = skippers[jump.site] = Skipper(jump.site, len(variables))
            lane, turn, skipped = ir.Register(_LONG), ir.Register(_LONG, lasting=True), ir.Register(_LONG)
            _append(kernel.blocks[top.order - 1], [ir.Move(turn, np.int64(0))])
            added: list[ir.Instruction] = [
                ir.Query(lane, "local_id", np.uint32(0)),
                ir.Compute(turn, "+", (turn, np.int64(1))),
                ir.Observe(skipped, skipper, (lane, turn, *variables, *sides)),
            ]
            added += [ir.Observe(own, partial(skipper.moved_on, k), (own, skipped)) for k, own in enumerate(variables)]
            _append(last, added)
    return skippers


def _watched(body: list[ir.Block]) -> tuple[list[ir.Register], list[ir.Operand]]:
    """The integer variables that a loop assigns, and the sides of its comparisons of integers."""
    code = [instruction for block in body for instruction in block.instructions]
    assigned = dict.fromkeys(i.to for i in code if isinstance(i, ir.Move))
    variables = [register for register in assigned if register.lasting and register.dtype.kind in "iu"]
    tests = [i.args for i in code if isinstance(i, ir.Compute) and i.operation in COMPARISONS]
    tests += [(i.condition, np.int64(0)) for i in code if isinstance(i, ir.Branch)]
    sides = [side for pair in tests if pair[0].dtype.kind in "iu" for side in pair]
    for side in sides:
        if isinstance(side, ir.Register):
            side.lasting = True
    return variables, sides


def _append(block: ir.Block, instructions: list[ir.Instruction]) -> None:
    block.instructions[-1:-1] = instructions
    block.sites = tuple(instruction.site for instruction in block.instructions)
