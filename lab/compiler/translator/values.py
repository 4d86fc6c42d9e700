"""Translates the instructions that compute: operators, comparisons, conversions, and the parts of vectors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from lab.compiler.llvm.syntax import Instruction, member
from lab.compiler.translator import operands, places
from lab.compiler.translator.builder import Builder, Pointer, Scalar, Value, with_sign
from lab.compiler.translator.operands import numbers
from lab.floats import is_float
from lab.program.ctype import INT, CType
from lab.program.instructions import Operand, Register

OPERATORS = {
    "add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%", "and": "&", "or": "|", "xor": "^",
    "shl": "<<", "shr": ">>",
}  # fmt: skip
_SIGNS = {"sdiv": "i", "srem": "i", "ashr": "i", "udiv": "u", "urem": "u", "lshr": "u"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_OF_FLOATS = {"oeq": "==", "une": "!=", "olt": "<", "ole": "<=", "ogt": ">", "oge": ">=", "one": "islessgreater"}
_OF_FLOATS |= {"ord": "isordered"}
_OPPOSITES = {"ult": "oge", "ule": "ogt", "ugt": "ole", "uge": "olt", "ueq": "one", "uno": "ord"}


def _signed(b: Builder, operand: Operand, sign: str) -> Operand:
    return b.cast(operand, with_sign(operand.dtype, sign))


def _sign_of(i: Instruction) -> str:
    """Clang marks the arithmetic of signed scalars as free of overflow. Empty where the operands must tell."""
    if i.opcode in ("add", "sub", "mul", "negate") and i.type.kind == "scalar" and i.type.size >= 4:
        return "i" if "nsw" in i.flags or i.is_named("sub.ptr.sub", "idx.neg") else "u"
    return _SIGNS.get(i.opcode, "")


def _alike(b: Builder, lane: tuple[Operand, ...], sign: str) -> list[Operand]:
    dtype = with_sign(b.common_type(lane), sign)
    return [b.cast(operand, dtype) for operand in lane]


def _lanes(b: Builder, i: Instruction) -> list[tuple[Operand, ...]]:
    return list(zip(*(numbers(b, given) for given in i.operands), strict=True))


def _operator(b: Builder, i: Instruction) -> Value:
    symbol, sign = OPERATORS[i.opcode[-3:]], _sign_of(i)
    if i.type.kind == "bool" and symbol == "+":  # C's `--` of a bool.
        symbol = "^"
    if (symbol, i.operands[1].what) in (("/", 2), (">>", 1)) and not is_float(i.type.dtype) and "exact" not in i.flags:
        b.kernel.halvings.add(b.site)
    found: Value = []
    for left, right in _lanes(b, i):
        if symbol in ("<<", ">>"):
            left = _signed(b, left, sign)
            result = b.compute(left.dtype, f"{symbol} out" if b.is_cuda else symbol, left, right)
            found.append(result if sign or isinstance(left, Register) else b.unsettled(result))
        elif i.name.startswith("%bf."):  # A bit field's neighbours need not have been written.
            left, right = _alike(b, (left, right), sign)
            kept = b.compute(left.dtype, symbol, left, right, effect="define" if i.is_named("bf.clear") else "pass")
            found.append(kept)
        else:
            found.append(b.combine(symbol, *_alike(b, (left, right), sign)))
    return found


def _unary(b: Builder, i: Instruction) -> Value:
    operation = "negate" if i.opcode != "not" else "!" if i.type.element.kind == "bool" else "~"
    signed = [_signed(b, x, _sign_of(i)) for (x,) in _lanes(b, i)]
    return [b.compute(b.truth if operation == "!" else x.dtype, operation, x) for x in signed]


def _comparison(b: Builder, i: Instruction) -> Value:
    predicate = i.flags[-1]
    if predicate in _OPPOSITES and i.opcode == "fcmp":
        opposite = _OF_FLOATS[_OPPOSITES[predicate]]
        return [b.compute(b.truth, "!", b.compute(b.truth, opposite, *lane)) for lane in _lanes(b, i)]
    operation = _OF_FLOATS[predicate] if i.opcode == "fcmp" else _COMPARISONS[predicate[-2:]]
    sign = "" if i.operands[0].type.kind == "pointer" else {"s": "i", "u": "u"}.get(predicate[0], "")
    return [b.compute(b.truth, operation, *_alike(b, lane, sign)) for lane in _lanes(b, i)]


def _conversion(b: Builder, i: Instruction) -> Value:
    source, target = i.operands[0].type.element, i.type.element
    before = {"sext": "i", "sitofp": "i", "zext": "u", "uitofp": "u"}.get(i.opcode, "")
    dtype = with_sign(target.dtype, "u" if i.opcode == "fptoui" else "i")

    def converted(x: Operand) -> Operand:
        if target.kind == "bool":
            return b.compute(b.truth, "&", x, x.dtype.type(1))
        if source.kind == "bool" and i.opcode == "sext":
            return b.unsettled(b.compute(dtype, "all bits", x))
        if source.kind == "bool" and x.dtype.itemsize == target.size and not is_float(dtype):
            return x
        result = b.cast(x if source.kind == "bool" else _signed(b, x, before), dtype)
        return result if i.opcode.startswith("fpto") or result is x else b.unsettled(result)

    return [converted(x) for (x,) in _lanes(b, i)]


def _same(b: Builder, i: Instruction) -> Value:
    found = operands.value(b, i.operands[0])
    if i.opcode == "same" and i.type.kind == "bool":
        return [operands.operand(b, found[0])]
    return [_signed(b, operands.operand(b, found[0]), i.flags[0])] if i.flags[:1] in (["i"], ["u"]) else found


def _address_as_number(b: Builder, i: Instruction) -> Value:
    (x,) = numbers(b, i.operands[0])
    if i.opcode == "inttoptr":
        return [Pointer(b.cast(x, i.type.dtype))]
    return [b.cast(x, i.type.dtype)]


def reinterpret(b: Builder, value: list[Operand], target: CType) -> list[Operand]:
    """The same bytes as a scalar or a vector of another type."""
    dtype = target.leaves[0].dtype
    old, new = value[0].dtype.itemsize, dtype.itemsize
    if new == old:
        is_alike = value[0].dtype.kind in "iu" and dtype.kind in "iu"
        return value if is_alike else [b.unsettled(places.reinterpreted(b, x, dtype)) for x in value]
    if new < old:
        pieces = (b.compute(dtype, "piece", x, settings=(k,)) for x in value for k in range(old // new))
        return list(map(b.unsettled, pieces))
    return [b.unsettled(b.compute(dtype, "join", *value[k : k + new // old])) for k in range(0, len(value), new // old)]


def _bitcast(b: Builder, i: Instruction) -> Value:
    return _same(b, i) if i.type.kind == "pointer" else [*reinterpret(b, numbers(b, i.operands[0]), i.type)]


def _select(b: Builder, i: Instruction) -> Value:
    conditions, yes, no = (numbers(b, given) for given in i.operands)
    if i.opcode == "pick":
        conditions = [b.compute(INT.dtype, "top bit", mask) for mask in conditions]
    found: Value = []
    for condition, *arms in zip(conditions * (len(yes) // len(conditions)), yes, no, strict=True):
        result = b.select(condition, *_alike(b, tuple(arms), ""))
        found.append(Pointer(result) if i.type.kind == "pointer" else result)
    return found


def picked(b: Builder, pool: list[Operand], index: Operand) -> Operand:
    """The lane that an index names at run time."""
    found, *others = _alike(b, tuple(pool), "")
    for k, lane in enumerate(others, 1):
        found = b.select(b.compute(INT.dtype, "==", index, index.dtype.type(k)), lane, found)
    return found


def _extract_lane(b: Builder, i: Instruction) -> Value:
    (index,) = numbers(b, i.operands[1])
    if isinstance(index, Register):
        return [picked(b, numbers(b, i.operands[0]), index)]
    return operands.value(b, i.operands[0])[index.item() :][:1] or [None]


def _insert_lane(b: Builder, i: Instruction) -> Value:
    (new,), (index,) = operands.value(b, i.operands[1]), numbers(b, i.operands[2])
    if not isinstance(index, Register):
        return [new if k == index else old for k, old in enumerate(operands.value(b, i.operands[0]))]
    return [
        b.select(
            b.compute(INT.dtype, "==", index, index.dtype.type(k)), *_alike(b, (operands.operand(b, new), old), "")
        )
        for k, old in enumerate(numbers(b, i.operands[0]))
    ]


def _shuffle(b: Builder, i: Instruction) -> Value:
    first, second, mask = (operands.value(b, given) for given in i.operands)
    return [(first + second)[lane.item()] if isinstance(lane, np.generic) else None for lane in mask]


def _member(b: Builder, i: Instruction) -> Value:
    whole, part = operands.value(b, i.operands[0]), member(i.operands[0].type, i.indices)
    first = sum(leaf.offset < part.offset for leaf in i.operands[0].type.leaves)
    last = first + len(part.type.leaves)
    if i.opcode == "extractvalue":
        return whole[first:last]
    return whole[:first] + operands.value(b, i.operands[1]) + whole[last:]


def as_declared(b: Builder, part: Scalar, type_: CType) -> Scalar:
    """Gives a result the sign that it has in the source, or a pointer what it points to."""
    if type_.kind == "pointer":
        place = operands.as_pointer(part)
        return place if type_.inner in (None, place.type) else place._replace(type=type_.inner, inside=0)
    if part is None or isinstance(part, Pointer) or type_.signless or type_.kind == "bool":
        return part
    return places.reinterpreted(b, part, type_.dtype)


def _table(
    *rows: tuple[str, Callable[[Builder, Instruction], Any]],
) -> dict[str, Callable[[Builder, Instruction], Value]]:
    return {opcode: translate for opcodes, translate in rows for opcode in opcodes.split()}


TRANSLATIONS = _table(
    ("add sub mul sdiv udiv srem urem and or xor shl ashr lshr fadd fsub fmul fdiv frem", _operator),
    ("negate fneg not", _unary),
    ("icmp fcmp", _comparison),
    ("trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp", _conversion),
    ("same addrspacecast freeze", _same),
    ("ptrtoint inttoptr", _address_as_number),
    ("bitcast", _bitcast),
    ("select pick", _select),
    ("extractelement", _extract_lane),
    ("insertelement", _insert_lane),
    ("shufflevector", _shuffle),
    ("extractvalue insertvalue", _member),
    ("getelementptr", lambda b, i: [operands.step(b, i)]),
    ("skip", lambda b, i: []),
)
