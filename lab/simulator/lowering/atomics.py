"""Lowers the atomics of OpenCL C 1.2 and 2.0. The latter are the former, with a fence where their order releases."""

from __future__ import annotations

import re

import numpy as np

from lab.simulator import program as ir
from lab.simulator.front.ctype import CType, scalar
from lab.simulator.front.prelude import GLOBAL_FENCE, LOCAL_FENCE, RELEASE
from lab.simulator.lowering import operators
from lab.simulator.lowering.builder import Builder, InMemory, Value
from lab.simulator.program import Operand

_OLD = re.compile(r"atom(?:ic)?_(add|sub|inc|dec|min|max|and|or|xor|xchg|cmpxchg)")
_NEW = re.compile(
    r"atomic_(?:fetch_)?(add|sub|min|max|and|or|xor|init|load|store|exchange|compare_exchange|flag_test_and_set"
    r"|flag_clear)(?:_weak|_strong)?(_explicit)?"
)
_OPERANDS = {"load": 0, "flag_test_and_set": 0, "flag_clear": 0, "compare_exchange": 2}
"""Between the pointer and the order. All others have one."""


def is_atomic(name: str) -> bool:
    return bool(_OLD.fullmatch(name) or _NEW.fullmatch(name))


def call(b: Builder, name: str, args: list[Operand], cell: CType, result: CType) -> Value:
    pointer, *rest = args
    if match := _OLD.fullmatch(name):
        return [_update(b, match[1], pointer, cell, *rest)]
    match = _NEW.fullmatch(name)
    assert match
    operation, count = match[1], _OPERANDS.get(match[1], 1)
    if operation == "init":
        b.write(InMemory(cell, pointer), rest)
        return []
    if operation == "load":
        return b.read(InMemory(cell, pointer, volatile=True))
    fence(b, np.uint32(LOCAL_FENCE | GLOBAL_FENCE), rest[count] if match[2] else np.uint32(RELEASE))
    if operation == "compare_exchange":
        return _compare_exchange(b, pointer, cell, InMemory(cell, rest[0]), rest[1], result)
    if operation.startswith("flag"):
        old = _update(b, "xchg", pointer, cell, cell.dtype.type(operation != "flag_clear"))
    else:
        old = _update(b, "xchg" if operation in ("store", "exchange") else operation, pointer, cell, rest[0])
    return [] if result.kind == "void" else operators.convert(b, [old], cell, result)


def fence(b: Builder, flags: Operand, order: Operand) -> None:
    releases = b.compute(np.dtype(np.uint8), np.greater_equal, order, order.dtype.type(RELEASE))
    if isinstance(releases, ir.Register) or releases:
        b.emit(ir.Fence(b.select(releases, flags, flags.dtype.type(0))))


def _update(b: Builder, operation: str, pointer: Operand, cell: CType, *operands: Operand) -> ir.Register:
    old = ir.Register(cell.dtype)
    b.emit(ir.Atomic(old, operation, pointer, operands))
    b.polls()
    return old


def _compare_exchange(
    b: Builder, pointer: Operand, cell: CType, expected: InMemory, desired: Operand, result: CType
) -> Value:
    bits = scalar(f"u{cell.size}")
    wanted = b.read(expected)
    old: Value = [_update(b, "cmpxchg", pointer, cell, wanted[0], desired)]
    b.write(expected, old)
    return operators.test(b, np.equal, [operators.reinterpret(b, side, bits) for side in (old, wanted)], result)
