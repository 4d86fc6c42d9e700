"""What a kernel's code shows without a run: how it uses a number, and whether its warps work together."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from lab.program import instructions as ir
from lab.runs.kernel import queries

_COMPARISONS = ("<", "<=", ">", ">=")


def is_used(kernel: ir.Kernel, slot: ir.Slot) -> bool:
    """Beyond the move that gives its variable the argument."""
    registers = set(slot.registers)
    for instruction in kernel.instructions:
        if isinstance(instruction, ir.Move) and any(instruction.value is own for own in slot.registers):
            registers.add(instruction.to)
        elif registers.intersection(instruction.operands):
            return True
    return False


def is_a_guard(kernel: ir.Kernel, slot: ir.Slot) -> bool:
    """Whether it is compared with an index that comes from the work-item's id, as in `i < n`."""
    own, indices = set(slot.registers), {query.to for query in queries(kernel) if query.name.endswith("_id")}
    for one in kernel.instructions:
        if isinstance(one, ir.Move | ir.Compute):
            operands = {one.value} if isinstance(one, ir.Move) else set(one.args)
            if isinstance(one, ir.Compute) and one.operation in _COMPARISONS and operands & own and operands & indices:
                return True
            if operands & indices:
                indices.add(one.to)
            elif operands <= own:
                own.add(one.to)
    return False


def steers(kernel: ir.Kernel, slot: ir.Slot) -> bool:
    """Whether it has a say in a branch, an address or a shuffle."""
    own, count = set(slot.registers), 0
    while count < (count := len(own)):
        own.update(register for one in kernel.instructions if own & {*one.operands} for register in one.results)
    places = ([getattr(one, key, None) for key in ("condition", "pointer")] for one in kernel.instructions)
    lanes = (one.extra for one in kernel.instructions if isinstance(one, ir.Sync))
    return any(isinstance(used, ir.Register) and used in own for some in (*places, *lanes) for used in some)


def axes_of(kernel: ir.Kernel, ids: Collection[str]) -> set[int]:
    """Those along which it asks for one of these."""
    asked = (query.dimension for query in queries(kernel) if query.name in ids)
    return {int(axis) for axis in asked if isinstance(axis, np.generic)}


def dimensions(kernel: ir.Kernel, ids: Collection[str] = ("local_id", "group_id", "global_id")) -> int:
    axes = axes_of(kernel, ids) - {0}
    if axes == {1, 2} and kernel.language == "cuda":  # As by thread_rank(), for any shape.
        return 1
    return max(axes, default=0) + 1


def joins_warps(kernel: ir.Kernel) -> bool:
    """Warps cannot combine their results without local memory, a barrier or an atomic."""
    return any(slot.space in ("local", "dynamic") for slot in kernel.arrays) or any(
        isinstance(one, ir.Atomic) or (isinstance(one, ir.Sync) and one.scope == "work_group")
        for one in kernel.instructions
    )


def may_be_for_one_group(kernel: ir.Kernel) -> bool:
    """It has barriers, but knows only of the whole launch and of no group."""
    has_barrier = any(isinstance(one, ir.Sync) and one.operation == "barrier" for one in kernel.instructions)
    return has_barrier and {query.name for query in queries(kernel)} <= {"global_id", "global_size"}
