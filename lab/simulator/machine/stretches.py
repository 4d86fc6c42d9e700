"""Prepares a block to be run: looks up once, for the whole launch, what each of its instructions needs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from lab.program import instructions as ir
from lab.simulator.machine import access, atomics, instructions, printing
from lab.simulator.machine.state import ActiveLanes, Running

_RUN: dict[type, Callable[[ActiveLanes, Any], None]] = {
    ir.Unset: instructions.unset, ir.Assert: instructions.assertion,
    ir.Select: instructions.select, ir.Mark: instructions.mark, ir.Query: instructions.query,
    ir.Fence: instructions.fence, ir.Print: printing.printf, ir.Observe: instructions.observe,
    ir.Relabel: access.relabel, ir.Atomic: atomics.atomic,
}  # fmt: skip


@dataclass(slots=True)
class Stretch:
    """Instructions between which no other work-item runs: a block or, if the schedule interleaves, a part of one."""

    block: ir.Block
    body: list[tuple[int, bool, instructions.Bound]]
    """For each instruction but the one that ends the block: its site, whether it is traced, and what runs it."""
    sites: tuple[int, ...]
    rest: Stretch | None
    """What follows in the block."""


class Stretches(dict[ir.Block, Stretch]):
    """The first stretch of each block, made on first use."""

    def __init__(self, running: Running) -> None:
        self.running = running

    def __missing__(self, block: ir.Block) -> Stretch:
        first_site, tracing, code = self.running.first_site, self.running.recorder.tracing, block.instructions
        body = [(first_site + i.site, tracing and not i.quiet, _bind(i, self.running)) for i in code[:-1]]
        sites = tuple(first_site + site for site in block.sites)
        shared = [k for k, i in enumerate(code) if i.is_shared] if self.running.schedule.interleaved else []
        stretch = None
        for start, stop in reversed(list(pairwise([0, *sorted({*shared, *(k + 1 for k in shared)}), len(code)]))):
            stretch = Stretch(block, body[start:stop], sites[start:stop], stretch)
        assert stretch
        self[block] = stretch
        return stretch


def _bind(instruction: ir.Instruction, running: Running) -> instructions.Bound:
    site = running.first_site + instruction.site
    match instruction:
        case ir.Move():
            return instructions.bind_move(instruction, site, running.recorder.watching)
        case ir.Compute():
            return instructions.bind_compute(instruction, site)
        case ir.Load():
            return access.bind_load(instruction, instruction in running.guesses)
        case ir.Store():
            return access.bind_store(instruction)
    run = _RUN[type(instruction)]
    return lambda c: run(c, instruction)
