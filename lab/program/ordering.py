"""The kinds of synchronisation, and what each may order."""

from enum import IntEnum, IntFlag
from typing import Any

LOCAL_FENCE, GLOBAL_FENCE = 1, 2
"""The flags of a barrier or a fence."""
FLAGS = {"local": LOCAL_FENCE, "global": GLOBAL_FENCE}


class SyncKind(IntEnum):
    BARRIER = 0
    SUB_GROUP_BARRIER = 1
    SHUFFLE = 2
    COLLECTIVE = 3
    COPY = 4
    """A group has one such row before the accesses of an asynchronous copy, and one after them."""
    WAIT = 5
    """For the asynchronous copies of one event. It orders nothing else."""
    FENCE = 6
    """From here on, a row is about one work-item, and ends no step."""
    MEM_FENCE = 7
    """`mem_fence` and its like, which OpenCL 1.2 code uses between groups although their scope is one group."""
    ATOMIC = 8
    """The order and the scope of the work-item's last access. Without such a row, it is relaxed, with device scope."""
    ATOMIC_STORE = 9
    """The same, for an atomic that does not read the cell."""


class MemoryOrder(IntFlag):
    """Sequential consistency limits which values can be read, and orders no more than ACQ_REL does."""

    RELAXED = 0
    ACQUIRE = 1
    RELEASE = 2
    ACQ_REL = 3


class Scope(IntEnum):
    """The work-items that a fence or an atomic reaches. Each scope includes those before it."""

    WORK_ITEM = 0
    SUB_GROUP = 1
    WORK_GROUP = 2
    DEVICE = 3


# NumPy compares with a plain int many times as quickly as with a member of an enumeration.
_BARRIER, _FENCE, _RELAXED = int(SyncKind.BARRIER), int(SyncKind.FENCE), int(MemoryOrder.RELAXED)
_SUB_GROUP, _WORK_GROUP = int(Scope.SUB_GROUP), int(Scope.WORK_GROUP)


def orders(space: str, kind: Any, flags: Any, scope: Any) -> Any:
    """Whether a barrier or a fence, or each of many, orders this memory. Local memory ignores a barrier's scope."""
    reaches = (kind != _BARRIER) | (scope >= _WORK_GROUP) | (space == "local")
    return (flags & FLAGS[space] != 0) & reaches


def may_chain(kind: Any, order: Any, scope: Any, mask: Any) -> Any:
    """Whether a synchronisation, or each of many, can order more than a barrier of a whole team does."""
    team = _SUB_GROUP + (kind == _BARRIER)
    return (order != _RELAXED) & ((kind >= _FENCE) | (scope > team) | (mask != 0))
