"""Translates a call of `combine` or of `map_value`, which is traced as one operation."""

from __future__ import annotations

from collections.abc import Callable

from lab.compiler.llvm.module import Function
from lab.compiler.translator import operands, places, values
from lab.compiler.translator.builder import Builder, Pointer, Value, Variable
from lab.program import instructions as ir
from lab.program.ctype import CType

Inline = Callable[[Builder, Function, list[Value]], Value]


def symbol_of(b: Builder, function: Function, name: str) -> str | None:
    """None for a function whose insides are traced."""
    if name not in ("map_value", "combine") and not name.startswith("combine_"):
        return None
    signature = b.debug.signature(function.metadata["!dbg"])
    if any(b.debug.is_reference(key) or not b.debug.is_plain_value(key) for key in signature):
        return None
    result, *parameters = map(b.debug.type, signature)
    shapes = [[(leaf.offset, leaf.dtype) for leaf in type_.leaves] for type_ in (result, *parameters)]
    if name == "map_value":
        return "map"
    return "combine" if result.kind != "pointer" and shapes[1:] == shapes[:1] * 2 else None


def call(b: Builder, function: Function, args: list[Value], symbol: str, inline: Inline) -> Value:
    returned, *declared = map(b.debug.type, b.debug.signature(function.metadata["!dbg"]))
    has_place = any("sret" in parameter.attributes for parameter in function.parameters)
    sides, passed = [], args[:has_place]
    for parameter, arg, type_ in zip(function.parameters[has_place:], args[has_place:], declared, strict=True):
        if "byval" in parameter.attributes:
            value = places.read(b, operands.as_pointer(arg[0]), type_.leaves, parameter.attributes.get("align", 1))
        else:
            arg = value = [values.as_declared(b, part, leaf.type) for part, leaf in zip(arg, type_.leaves, strict=True)]
        sides.append([operands.operand(b, part) for part in value])
        if "byval" in parameter.attributes:
            arg = [_temporary(b, function, parameter.name, type_, value)]
        passed.append(arg)
    if has_place:
        passed[0] = [_temporary(b, function, "result", returned, [None] * len(returned.leaves))]
    b.quiet = True
    result = inline(b, function, passed)
    if has_place:
        result = places.read(b, operands.as_pointer(passed[0][0]), returned.leaves)
    b.quiet = False
    made = [operands.operand(b, part) for part in result if part is not None]
    marked = [ir.Register(operand.dtype) for operand in made]
    if symbol == "map":
        b.emit(ir.Mark(tuple(marked), tuple(made), tuple(part for side in sides for part in side), (), symbol))
    else:
        lanes = _lanes(returned) if returned.kind == "vector" or "combine_vector" in function.symbol else 1
        for k in range(lanes):
            lane, left, right = (tuple(parts[k::lanes]) for parts in (made, *sides))
            b.emit(ir.Mark(tuple(marked[k::lanes]), lane, left, right, symbol))
    result = [None if part is None else marked.pop(0) for part in result]
    if has_place:
        places.write(
            b, operands.as_pointer(args[0][0]), returned.leaves, result, function.parameters[0].attributes["align"]
        )
    return [] if has_place else result


def _lanes(type_: CType) -> int:
    """How many values lie side by side in a vector, or in a struct of vectors of one length."""
    counts = {_lanes(field.type) for field in type_.fields}
    return type_.count if type_.kind == "vector" else counts.pop() if len(counts) == 1 else 1


def _temporary(b: Builder, function: Function, name: str, type_: CType, value: Value) -> Pointer:
    place = operands.new_variable(b, (function.symbol, name, "marked"), "", type_)
    if isinstance(place.base, Variable):
        b.copies.update(place.base.registers)
    places.write(b, place, type_.leaves, value)
    return place
