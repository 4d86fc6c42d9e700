"""Finds the plain reads that are only the first guess of a loop of compare-and-swaps.

NVIDIA's guide builds `atomicAdd` for doubles so. Whatever such a read gives, a swap checks it before it has any
effect, and a wrong guess only costs one more turn. So it cannot race with the atomics of other work-items.
"""

from __future__ import annotations

from lab.program import instructions as ir

_ONLY_COMPUTE = (ir.Move, ir.Compute, ir.Select, ir.Mark, ir.Query, ir.Unset, ir.Relabel)


def first_guesses(kernel: ir.Kernel) -> set[ir.Load]:
    if not any(map(_is_swap, kernel.instructions)):
        return set()
    return {
        load
        for block in kernel.blocks
        for place, load in enumerate(block.instructions)
        if isinstance(load, ir.Load) and len(load.to) == 1 and not load.volatile and _is_guess(kernel, block, place)
    }


def _is_swap(instruction: ir.Instruction) -> bool:
    return isinstance(instruction, ir.Atomic) and instruction.operation == "cmpxchg"


def _is_guess(kernel: ir.Kernel, start: ir.Block, place: int) -> bool:
    """Every way from the read must come to a swap that expects its value, and only compute with it until then."""
    held = set(start.instructions[place].results)
    pending, swaps = {start}, []
    while pending:
        pending.remove(block := min(pending, key=lambda block: block.order))
        *body, last = block.instructions[place + 1 if block is start else 0 :]
        for instruction in body:
            if _is_swap(instruction):
                swaps.append((block, instruction))
                break
            if not held.isdisjoint(instruction.operands):
                if not isinstance(instruction, _ONLY_COMPUTE):
                    return False
                held.update(instruction.results)
        else:
            if not isinstance(last, ir.Jump | ir.Branch) or any(to.order <= block.order for to in block.successors):
                return False
            pending |= block.successors
    return len(swaps) == 1 and _is_renewed(kernel, start, *swaps[0], held)


def _is_renewed(
    kernel: ir.Kernel, start: ir.Block, block: ir.Block, swap: ir.Instruction, held: set[ir.Register]
) -> bool:
    """Whether a loop around the swap, which begins after the read, gives all that `held` the guess a new value."""
    assert isinstance(swap, ir.Atomic)
    if not any(swap.args[0] is register for register in held) or any(swap.pointer is register for register in held):
        return False
    for top, bottom, _ in kernel.loops():
        if start.order < top.order <= block.order <= bottom.order:
            body = [i for inner in kernel.blocks[top.order : bottom.order + 1] for i in inner.instructions]
            renewed = {register for instruction in body for register in instruction.results}
            needed = {
                register for later in kernel.blocks[top.order :] for i in later.instructions for register in i.operands
            }
            return held & needed <= renewed
    return False
