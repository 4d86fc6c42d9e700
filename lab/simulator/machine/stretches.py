"""Prepares a block to be run: looks up once what each of its instructions needs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

from lab.program import instructions as ir
from lab.program.operations import COMPARISONS
from lab.simulator.machine import access, atomics, detail, instructions, printing
from lab.simulator.machine.state import ActiveLanes, Running

_RUN: dict[type, Callable[[ActiveLanes, Any], None]] = {
    ir.Unset: instructions.unset, ir.Assert: instructions.assertion,
    ir.Select: instructions.select, ir.Query: instructions.query,
    ir.Fence: instructions.fence, ir.Print: printing.printf, ir.Observe: instructions.observe,
    ir.Relabel: access.relabel, ir.Atomic: atomics.atomic,
}  # fmt: skip

Body = list[tuple[int, int, bool, instructions.Bound]]
"""For each instruction that has work to do: its place, its site, whether it is traced, and what runs it."""
_KEPT_BODIES = 16
"""Of one block. Each launch of a plan numbers its sites anew, and so needs its own."""


@dataclass(slots=True)
class Stretch:
    """Instructions between which no other work-item runs: a block or, if the schedule interleaves, a part of one."""

    block: ir.Block
    body: Body
    sites: tuple[int, ...]
    rest: Stretch | None
    """What follows in the block."""


class Stretches(dict[ir.Block, Stretch]):
    """The first stretch of each block, made on first use."""

    def __init__(self, running: Running) -> None:
        self.running = running

    def __missing__(self, block: ir.Block) -> Stretch:
        first_site, code, body = self.running.first_site, block.instructions, _body(block, self.running)
        sites = tuple(first_site + site for site in block.sites)
        if not self.running.schedule.interleaved:
            return self.setdefault(block, Stretch(block, body, sites, None))
        shared, stretch = [k for k, i in enumerate(code) if i.is_shared], None
        for start, stop in reversed(list(pairwise([0, *sorted({*shared, *(k + 1 for k in shared)}), len(code)]))):
            own = [(k - start, site, traced, run) for k, site, traced, run in body if start <= k < stop]
            stretch = Stretch(block, own, sites[start:stop], stretch)
        assert stretch
        self[block] = stretch
        return stretch


_bodies: WeakKeyDictionary[ir.Block, dict[tuple[int, bool, bool], Body]] = WeakKeyDictionary()


def _body(block: ir.Block, running: Running) -> Body:
    """A check runs one kernel dozens of times, so a body is kept. A detailed one belongs to its own run."""
    recorder, code, first_site = running.recorder, block.instructions, running.first_site
    kept = {} if recorder.is_detailed else _bodies.setdefault(block, {})
    if (body := kept.get(key := (first_site, recorder.tracing, recorder.watching))) is None:
        work = dict(enumerate(code[:-1])) if recorder.watching or recorder.is_detailed else _without_copies(block)
        body = [
            (
                k,
                first_site + i.site,
                recorder.is_detailed or (recorder.tracing and not i.quiet),
                _bind(i, code[k], running),
            )
            for k, i in work.items()
        ]
        if len(kept) < _KEPT_BODIES:
            kept[key] = body
    return body


_shortened: WeakKeyDictionary[ir.Block, dict[int, ir.Instruction]] = WeakKeyDictionary()


def _without_copies(block: ir.Block) -> dict[int, ir.Instruction]:
    """The block's body by place. Where a move only gives a value a second name, its readers take the first instead."""
    if block not in _shortened:
        code, work = block.instructions, {}
        reads, writes = (
            [set(i.operands) for i in code],
            [{*i.results, *i.operands} if isinstance(i, ir.Relabel) else set(i.results) for i in code],
        )
        # The watch over loops looks up the sides of comparisons by their own names.
        needed = reads[-1].union(
            *(i.operands for i in code if isinstance(i, ir.Compute) and i.operation in COMPARISONS)
        )
        last_read = {register: k for k, registers in enumerate(reads) for register in registers}
        written = Counter(register for registers in writes for register in registers)
        sources: dict[ir.Register, ir.Operand] = {}
        for k, instruction in enumerate(code[:-1]):
            if reads[k] & sources.keys():
                (instruction := copy(instruction)).substitute(sources)
            if isinstance(instruction, ir.Move) and isinstance(source := instruction.value, ir.Register):
                to = instruction.to
                is_second_name = not to.lasting and to not in needed and written[to] == 1 and to.dtype == source.dtype
                if is_second_name and not any(source in later for later in writes[k : last_read.get(to, k) + 1]):
                    sources[to] = source
                    continue
            work[k] = instruction
        _shortened[block] = work
    return _shortened[block]


def _bind(instruction: ir.Instruction, original: ir.Instruction, running: Running) -> instructions.Bound:
    site = running.first_site + instruction.site
    if running.recorder.is_detailed and (bound := detail.bind(instruction, running)):
        return bound
    match instruction:
        case ir.Move():
            return instructions.bind_move(instruction, site, running.recorder.watching)
        case ir.Compute():
            return instructions.bind_compute(instruction, site)
        case ir.Mark():
            return instructions.bind_mark(instruction)
        case ir.Load():
            return access.bind_load(instruction, original in running.guesses)
        case ir.Store():
            return access.bind_store(instruction)
    run = _RUN[type(instruction)]
    return lambda c: run(c, instruction)
