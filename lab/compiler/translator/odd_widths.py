"""Translates the integers that NumPy has no type for.

One of 128 bits, which is `long long` in OpenCL C, is two scalars. One of 3, 5, 6 or 7 bytes holds bit fields. It is
kept in the upper bytes of the next wider type, where shifts and masks work as they are.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lab.compiler.llvm import syntax
from lab.compiler.llvm.syntax import WIDE, Instruction
from lab.compiler.translator import operands, places, values
from lab.compiler.translator.builder import Builder, Value, constant, with_sign
from lab.program.ctype import CType, words
from lab.program.instructions import Effect, Operand

_LONG, _BYTE = np.dtype(np.int64), np.dtype(np.uint8)
_SAME_FOR_ANY_TYPE = ("alloca", "load", "store", "phi", "call", "select", "same", "skip", "extractvalue", "insertvalue")
_HALF_BY_HALF = ("add", "sub", "mul", "and", "or", "xor")
"""The lower half of their result follows from the lower halves of their operands."""


def translate(b: Builder, i: Instruction) -> Value | None:
    """None for an instruction that has no such integer."""
    types = (i.type, *(given.type for given in i.operands))
    if any(type_ is WIDE for type_ in types):
        if i.opcode == "call" and ".sat." in str(i.operands[-1].what):
            return _of_wide(b, replace(i, opcode="fptosi", operands=i.operands[:1]))
        return None if i.opcode in _SAME_FOR_ANY_TYPE else _of_wide(b, i)
    if odd := next((type_ for type_ in types if type_.dtype.type is np.void), None):
        if odd.kind != "scalar" or odd.count not in (3, 5, 6, 7) or not (found := _of_bit_fields(b, i, odd)):
            raise b.error("unsupported", "the simulator has no numbers of this width.")
        return found
    return None


def _of_wide(b: Builder, i: Instruction) -> Value:
    sides = [operands.numbers(b, given) for given in i.operands]
    if i.opcode == "trunc":
        return [b.unsettled(b.cast(sides[0][0], i.type.dtype))]
    if i.opcode in ("zext", "sext"):
        (x,), sign = sides[0], "i" if i.opcode == "sext" else "u"
        low = b.cast(b.cast(x, with_sign(x.dtype, sign)), _LONG)
        return [low, b.compute(_LONG, ">>", low, np.int64(63)) if sign == "i" else np.int64(0)]
    operation = i.flags[-1] if i.opcode == "icmp" else i.opcode
    args = [x for side in sides for x in side]
    if i.type is not WIDE:
        return [b.compute(b.truth if i.opcode == "icmp" else i.type.dtype, "wide", *args, settings=(operation, 0))]
    high = b.compute(_LONG, "wide", *args, settings=(operation, 64))
    if i.opcode in _HALF_BY_HALF:
        return [b.combine(values.OPERATORS[i.opcode], *(b.cast(side[0], _LONG) for side in sides)), high]
    return [b.compute(_LONG, "wide", *args, settings=(operation, 0)), high]


def _of_bit_fields(b: Builder, i: Instruction, odd: CType) -> Value:
    dtype, leaves, spare = np.dtype(f"u{odd.size}"), words(odd.count, 1).leaves, odd.size - odd.count
    padding = np.uint8(8 * spare)

    def number(given: syntax.Value) -> Operand:
        if isinstance(given.what, int):
            return constant((given.what << 8 * spare) % 2**64, dtype)
        return b.cast(operands.operand(b, operands.value(b, given)[0]), dtype)

    match i.opcode:
        case "load":
            parts = places.read(b, operands.pointer(b, i.operands[0]), leaves, 1, "volatile" in i.flags)
            return [b.compute(dtype, "join", *[np.uint8(0)] * spare, *(operands.operand(b, part) for part in parts))]
        case "store":
            pieces = [b.compute(_BYTE, "piece", number(i.operands[0]), settings=(k,)) for k in range(spare, odd.size)]
            places.write(b, operands.pointer(b, i.operands[1]), leaves, [*pieces], 1)
            return [None]
        case "and" | "or":
            effect: Effect = "define" if i.is_named("bf.clear") else "pass"
            return [b.compute(dtype, values.OPERATORS[i.opcode], *map(number, i.operands), effect=effect)]
        case "shl" | "lshr" | "ashr":
            x = b.cast(number(i.operands[0]), with_sign(dtype, "i" if i.opcode == "ashr" else "u"))
            moved = b.compute(dtype, values.OPERATORS[i.opcode[-3:]], x, np.uint8(i.operands[1].what))
            return [b.compute(dtype, "&", moved, number(syntax.Value(odd, -1)))]
        case "trunc" | "zext" | "sext" if i.type is not odd:
            x = b.cast(number(i.operands[0]), with_sign(dtype, "i" if i.opcode == "sext" else "u"))
            return [b.unsettled(b.cast(b.compute(x.dtype, ">>", x, padding), i.type.dtype))]
        case "trunc" | "zext":
            (x,) = operands.numbers(b, i.operands[0])
            return [b.compute(dtype, "<<", b.cast(b.cast(x, with_sign(x.dtype, "u")), dtype), padding)]
    return []
