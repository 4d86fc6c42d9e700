"""Removes the copies and the jumps that only the translation needed, and works out what the machine needs to know."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict

from lab.compiler.translator.builder import NO_SITE, Builder
from lab.program import instructions as ir
from lab.program.instructions import Block, Operand, Register


def _remove(kernel: ir.Kernel, unwanted: set[ir.Instruction]) -> None:
    for block in kernel.blocks:
        block.instructions = [instruction for instruction in block.instructions if instruction not in unwanted]


def skip_copies(b: Builder) -> None:
    """Whoever reads one of clang's copies reads the original instead, if that cannot have changed in between."""
    code = b.kernel.instructions
    writes: dict[Register, list[int]] = defaultdict(list)
    reads: dict[Register, list[int]] = defaultdict(list)
    for position, instruction in enumerate(code):
        for register in instruction.operands:
            reads[register].append(position)
        for register in instruction.results:
            writes[register].append(position)
    place = {instruction: position for position, instruction in enumerate(code)}
    loops = [(place[top.instructions[0]], place[last.instructions[-1]]) for top, last, _ in b.kernel.loops()]
    originals: dict[Register, Operand] = {}
    unwanted: set[ir.Instruction] = set()
    for position, instruction in enumerate(code):
        if any(register in originals for register in instruction.operands):
            instruction.substitute(originals)
        if not isinstance(instruction, ir.Move) or instruction.to not in b.copies or len(writes[instruction.to]) > 1:
            continue
        uses = reads[instruction.to] or [position + 1]
        last = max([uses[-1], *(end for top, end in loops if position < top <= uses[-1] <= end)])
        changes = writes[instruction.value] if isinstance(instruction.value, Register) else []
        is_changed = bisect_left(changes, position) < bisect_left(changes, last)
        if uses[0] > position and not is_changed:
            originals[instruction.to] = instruction.value
            unwanted.add(instruction)
    _remove(b.kernel, unwanted)


def drop_unused_lanes(b: Builder) -> None:
    """For `v.x`, clang reads the whole vector."""
    used = {register for instruction in b.kernel.instructions for register in instruction.operands}
    unwanted: set[ir.Instruction] = set()
    for load in b.vector_loads:
        assert isinstance(load, ir.Load)
        if kept := [(to, offset) for to, offset in zip(load.to, load.offsets, strict=True) if to in used]:
            load.to, load.offsets = zip(*kept, strict=True)
        else:
            unwanted.add(load)
    _remove(b.kernel, unwanted)


def drop_needless_unsets(kernel: ir.Kernel) -> None:
    """Those of a variable that is written before it is read, whichever way a work-item goes."""
    unset = {i.to for i in kernel.instructions if isinstance(i, ir.Unset)}
    needed_at: dict[Block, set[Register]] = defaultdict(set)
    is_growing = True
    while is_growing:
        is_growing, unwanted = False, set[ir.Instruction]()
        for block in reversed(kernel.blocks):
            needed = set().union(*(needed_at[successor] for successor in block.successors))
            for instruction in reversed(block.instructions):
                if isinstance(instruction, ir.Unset) and instruction.to not in needed:
                    unwanted.add(instruction)
                needed.difference_update(instruction.results)
                needed.update(unset.intersection(instruction.operands))
            is_growing |= needed != needed_at[block]
            needed_at[block] = needed
    _remove(kernel, unwanted)


def entries(kernel: ir.Kernel) -> Counter[Block]:
    """For each block, how many lead to it."""
    return Counter(successor for block in kernel.blocks for successor in block.successors)


def join_blocks(b: Builder) -> None:
    """Appends a block to the one before it, where nothing else leads to it."""
    leading_in, (first, *others) = entries(b.kernel), b.kernel.blocks
    b.kernel.blocks = [first]
    for block in others:
        before = b.kernel.blocks[-1]
        jump = before.instructions[-1]
        if isinstance(jump, ir.Jump) and jump.target is block and leading_in[block] == 1 and not jump.returns:
            before.instructions[-1:] = block.instructions
            if block in b.calling:
                b.calling.add(before)
            continue
        block.order = len(b.kernel.blocks)
        b.kernel.blocks.append(block)


def finish(kernel: ir.Kernel) -> None:
    _give_sites(kernel)
    _describe_loops(kernel)
    for block in kernel.blocks:
        block.sites = tuple(instruction.site for instruction in block.instructions)
        written: set[Register] = set()
        for instruction in block.instructions:
            for register in instruction.operands:
                # A barrier or shuffle runs later, once its work-items have met.
                register.lasting |= register not in written or isinstance(instruction, ir.Sync)
            written.update(instruction.results)


def _give_sites(kernel: ir.Kernel) -> None:
    """What no statement wrote belongs to the line before it or, at the start of a block, to the branch before."""
    led_by: dict[Block, int] = {}
    for block in kernel.blocks:
        site = led_by.get(block, 0)
        for instruction in block.instructions:
            site = instruction.site = site if instruction.site == NO_SITE else instruction.site
        for successor in block.successors:
            led_by.setdefault(successor, site)


def _describe_loops(kernel: ir.Kernel) -> None:
    innermost: dict[ir.Instruction, int] = {}
    for top, last, loop in kernel.loops():
        loop.end = kernel.blocks[last.order + 1]
        for i in [i for block in kernel.blocks[top.order : last.order + 1] for i in block.instructions][:-1]:
            innermost.setdefault(i, loop.site)
            loop.has_sync |= isinstance(i, ir.Sync)
            loop.has_barrier |= isinstance(i, ir.Sync) and i.scope == "work_group"
            loop.polls |= isinstance(i, ir.Atomic) or (isinstance(i, ir.Load) and i.volatile)
    for instruction in kernel.instructions:
        if instruction in innermost:
            kernel.loop_sites.setdefault(instruction.site, innermost[instruction])
