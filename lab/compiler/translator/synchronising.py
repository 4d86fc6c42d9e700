"""Translates barriers, shuffles, collectives, atomics and fences, of both languages."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from lab.compiler.translator import operands, places
from lab.compiler.translator.builder import Builder, Pointer, Value
from lab.compiler.translator.signatures import Call
from lab.program import instructions as ir
from lab.program.ctype import INT, CType
from lab.program.instructions import Operand
from lab.program.ordering import GLOBAL_FENCE, LOCAL_FENCE, MemoryOrder, Scope, SyncKind

Team = Literal["work_group", "sub_group"]

ALL_MEMORY = np.uint8(LOCAL_FENCE | GLOBAL_FENCE)
_UINT = np.dtype(np.uint32)

_ORDERS = (MemoryOrder.RELAXED, MemoryOrder.ACQUIRE, MemoryOrder.ACQUIRE, MemoryOrder.RELEASE, MemoryOrder.ACQ_REL)
_SCOPES = (Scope.WORK_ITEM, Scope.WORK_GROUP, Scope.DEVICE, Scope.DEVICE, Scope.SUB_GROUP)
"""By the values of OpenCL's `memory_order` and `memory_scope`. `memory_order_seq_cst` comes after the last."""
_MEM_FENCES = {"": MemoryOrder.ACQ_REL, "read_": MemoryOrder.ACQUIRE, "write_": MemoryOrder.RELEASE}
_OPERANDS = {"load": 0, "flag_test_and_set": 0, "flag_clear": 0, "compare_exchange": 2}
"""Between an atomic's pointer and its order. All others have one."""
_CUDA_ATOMICS = {"Exch": "xchg", "CAS": "cmpxchg", "Inc": "inc_wrap", "Dec": "dec_wrap"}


def meet(
    b: Builder,
    team: Team,
    operation: str,
    values: Sequence[Operand],
    extra: Sequence[Operand] = (),
    mask: Operand | None = None,
    name: str = "",
) -> list[Operand]:
    """The result has the types of the values."""
    results = tuple(ir.Register(INT.dtype if operation in ("any", "all") else value.dtype) for value in values)
    b.leave(ir.Sync(team, operation, results, tuple(values), tuple(extra), onward := ir.Block(), mask, name), onward)
    return list(results)


def barrier(b: Builder, team: Team, given: Sequence[Operand], mask: Operand | None = None, name: str = "") -> None:
    """`given` has the flags, and a scope if it is not the team itself."""
    meet(b, team, "barrier", (), (given[0], _scope(b, given[1:], Scope[team.upper()])), mask, name)


def _order(b: Builder, given: Sequence[Operand]) -> Operand:
    return _look_up(b, _ORDERS, given[0]) if given else np.uint8(MemoryOrder.ACQ_REL)


def _scope(b: Builder, given: Sequence[Operand], default: Scope = Scope.DEVICE) -> Operand:
    return _look_up(b, _SCOPES, given[0]) if given else np.uint8(default)


def _look_up(b: Builder, table: Sequence[int], index: Operand) -> Operand:
    return b.compute(np.dtype(np.uint8), "look up", index, settings=tuple(map(int, table)))


def _scalars(b: Builder, args: Sequence[Value]) -> list[Operand]:
    return [operands.operand(b, arg[0]) for arg in args]


def _of_team(b: Builder, call: Call, team: Team | None, operation: str) -> Value:
    if operation == "barrier":
        barrier(b, team or "work_group", _scalars(b, call.args))
        return []
    assert team
    return [*meet(b, team, operation, call.numbers(b)[0], _scalars(b, call.args[1:]))]


def _mem_fence(b: Builder, call: Call, kind: str) -> Value:
    (flags,) = _scalars(b, call.args)
    b.emit(ir.Fence(flags, np.uint8(_MEM_FENCES[kind]), np.uint8(Scope.WORK_GROUP), SyncKind.MEM_FENCE))
    return []


def _fence(b: Builder, call: Call) -> Value:
    flags, *rest = _scalars(b, call.args)
    b.emit(ir.Fence(flags, _order(b, rest[:1]), _scope(b, rest[1:])))
    return []


def _update(
    b: Builder, operation: str, place: Pointer, cell: CType, *given: Operand, shared: bool = False
) -> ir.Register:
    old, args = ir.Register(cell.dtype), tuple(b.cast(operand, cell.dtype) for operand in given)
    b.emit(ir.Atomic(old, operation, operands.operand(b, place), args, shared))
    return old


def _qualify(b: Builder, order: Operand, scope: Operand, kind: SyncKind = SyncKind.ATOMIC) -> None:
    """Gives the atomic that was just emitted a `MemoryOrder` and a `Scope`."""
    if (order, scope, kind) != (np.uint8(MemoryOrder.RELAXED), np.uint8(Scope.DEVICE), SyncKind.ATOMIC):
        b.emit(ir.Fence(ALL_MEMORY, order, scope, kind))


def _old_atomic(b: Builder, call: Call, operation: str) -> Value:
    cell, given = call.cell(0, call.dtype), _scalars(b, call.args[1:])
    return [_update(b, operation, call.pointer(0), cell, *given, shared=b.is_cuda)]


def _new_atomic(b: Builder, call: Call, operation: str) -> Value:
    """An atomic of OpenCL C 2.0 is one of 1.2, followed by its order and its scope."""
    count, place, only_stores = _OPERANDS.get(operation, 1), call.pointer(0), not call.lanes
    given, explicit = _scalars(b, call.args[count : count + 1] if count else []), _scalars(b, call.args[count + 1 :])
    cell = call.cell(0, INT.dtype if operation.startswith("flag") else given[0].dtype if given else call.dtype)
    if operation == "init":
        places.write(b, place, cell.leaves, [given[0]])
        return []
    if operation == "compare_exchange":
        return _compare_exchange(b, call, cell, given[0], explicit)
    if operation == "load":
        (old,) = places.read(b, place._replace(type=cell, inside=0), cell.leaves, volatile=True)
    elif operation.startswith("flag"):
        was = _update(b, "xchg", place, cell, np.int32(not only_stores))
        old = None if only_stores else b.compute(b.truth, "!=", was, was.dtype.type(0))
    else:
        old = _update(b, "xchg" if operation in ("store", "exchange") else operation, place, cell, *given)
    _qualify(
        b, _order(b, explicit[:1]), _scope(b, explicit[1:]), SyncKind.ATOMIC_STORE if only_stores else SyncKind.ATOMIC
    )
    return [] if only_stores else [old]


def _compare_exchange(b: Builder, call: Call, cell: CType, desired: Operand, explicit: list[Operand]) -> Value:
    """`explicit` may hold an order for success, one for failure, and a scope."""
    bits, expected = np.dtype(f"u{cell.size}"), call.pointer(1)
    wanted = operands.operand(b, places.read(b, expected, cell.leaves)[0])
    old = _update(b, "cmpxchg", call.pointer(0), cell, wanted, desired)
    swapped = b.compute(b.truth, "==", *(b.compute(bits, "piece", side, settings=(0,)) for side in (old, wanted)))
    _qualify(b, b.select(swapped, _order(b, explicit[:1]), _order(b, explicit[1:2])), _scope(b, explicit[2:]))
    places.write(b, expected, cell.leaves, [old])
    return [swapped]


def _cuda_scope(suffix: str | None) -> Operand:
    return np.uint8(Scope.WORK_GROUP if suffix == "_block" else Scope.DEVICE)


def _cuda_atomic(b: Builder, call: Call, operation: str, suffix: str | None) -> Value:
    old = _old_atomic(b, call, _CUDA_ATOMICS.get(operation, operation.lower()))
    _qualify(b, np.uint8(MemoryOrder.RELAXED), _cuda_scope(suffix))
    return old


def _threadfence(b: Builder, _: Call, suffix: str | None) -> Value:
    b.emit(ir.Fence(ALL_MEMORY, np.uint8(MemoryOrder.ACQ_REL), _cuda_scope(suffix)))
    return []


def _truth(b: Builder, predicate: Operand, dtype: np.dtype[Any]) -> Operand:
    return b.compute(dtype, "!=", predicate, predicate.dtype.type(0))


def _syncthreads(b: Builder, call: Call, vote: str | None) -> Value:
    answer: list[Operand] = []
    if vote:
        operation = {"count": "reduce_add", "and": "all", "or": "any"}[vote]
        answer = meet(b, "work_group", operation, [_truth(b, call.numbers(b)[0][0], INT.dtype)], name=f"{call.name}()")
    barrier(b, "work_group", [ALL_MEMORY], name=f"{call.name}()")
    return [*answer]


def _grid_sync(b: Builder, _: Call) -> Value:
    ordering, onward = (ALL_MEMORY, np.uint8(Scope.WORK_GROUP)), ir.Block()
    b.leave(ir.Sync("work_group", "barrier", (), (), ordering, onward, None, "grid.sync()", whole_grid=True), onward)
    return []


def _of_warp(b: Builder, call: Call, stem: str, has_mask: str | None) -> Value:
    """The old forms, without `_sync`, have no mask. They take the lanes that happen to be there."""
    mask, args = (_scalars(b, call.args[:1])[0], call.args[1:]) if has_mask else (None, call.args)
    given = [operands.operand(b, part) for arg in args[:1] for part in arg if part is not None]
    if stem in ("ballot", "activemask"):
        holds = _truth(b, given[0], _UINT) if given else np.uint32(1)
        stem, given = "reduce_or", [b.compute(_UINT, "<<", holds, b.query("sub_group_local_id", np.uint32(0), _UINT))]
    found = meet(b, "sub_group", stem.replace("shfl", "shuffle"), given, _scalars(b, args[1:]), mask, call.name)
    return [None if part is None else found.pop(0) for part in (args[0] if args else [np.uint32(0)])]


def _syncwarp(b: Builder, call: Call) -> Value:
    barrier(b, "sub_group", [ALL_MEMORY], _scalars(b, call.args)[0], call.name)
    return []


TRANSLATIONS = {
    r"(?:(work_group|sub_group)_)?(barrier)": _of_team,
    r"(work_group|sub_group)_(any|all|broadcast|shuffle(?:_xor|_up|_down)?)": _of_team,
    r"(work_group|sub_group)_((?:reduce|scan_inclusive|scan_exclusive)_(?:add|min|max))": _of_team,
    r"(read_|write_|)mem_fence": _mem_fence,
    r"atomic_work_item_fence": _fence,
    r"atom(?:ic)?_(add|sub|inc|dec|min|max|and|or|xor|xchg|cmpxchg)": _old_atomic,
    r"atomic_(?:fetch_)?(add|sub|min|max|and|or|xor|init|load|store|exchange|compare_exchange|flag_test_and_set"
    r"|flag_clear)(?:_weak|_strong)?(?:_explicit)?": _new_atomic,
    r"atomic([A-Z][A-Za-z]+)(_block|_system)?": _cuda_atomic,
    r"__threadfence(_block|_system)?": _threadfence,
    r"__syncthreads(?:_(count|and|or))?": _syncthreads,
    r"__(shfl(?:_up|_down|_xor)?|any|all|ballot|activemask|reduce_[a-z]+)(_sync)?": _of_warp,
    r"__syncwarp": _syncwarp,
    r"grid_sync": _grid_sync,
}
"""By a pattern of names. Its groups are passed after the call."""
