"""Inlines calls of a program's own functions."""

from __future__ import annotations

from lab import limits
from lab.simulator import program as ir
from lab.simulator.front.syntax import Node
from lab.simulator.lowering import builtins, choices, expressions, statements
from lab.simulator.lowering.builder import Builder, Call, InRegisters, Value


def call(b: Builder, node: Node) -> Value:
    callee, args = choices.bare(node.children[0]), node.children[1:]
    function = b.unit.definition(callee.declaration)
    if function is None:
        return builtins.call(b, callee.name, node, args)
    if any(active.function is function for active in b.calls):
        raise b.error("compile-error", f"`{function.name}` calls itself, and OpenCL C has no recursion. Use a loop.")
    if len(b.calls) > limits.NESTING:
        raise b.error("step-limit", f"calls are nested deeper than the limit of {limits.NESTING}.")
    if len(args) != len(function.children) - 1:
        raise b.error("compile-error", f"`{function.name}` takes {len(function.children) - 1} arguments.")
    values = [expressions.value(b, arg) for arg in args]
    b.at(node)
    if b.quiet or not (_is_combine(function) or function.name == "map_value"):
        return inline(b, function, values)
    b.quiet = True
    result = inline(b, function, values)
    b.quiet = False
    b.at(node)
    marked = b.registers(function.type)
    if function.name == "map_value":
        b.emit(ir.Mark(tuple(marked), tuple(result), tuple(part for value in values for part in value), (), "map"))
    elif function.type.kind == "vector":
        for to, lane, left, right in zip(marked, result, *values, strict=True):
            b.emit(ir.Mark((to,), (lane,), (left,), (right,), "combine"))
    else:
        b.emit(ir.Mark(tuple(marked), tuple(result), tuple(values[0]), tuple(values[1]), "combine"))
    return list(marked)


def _is_combine(function: Node) -> bool:
    shapes = [parameter.type.leaves for parameter in function.children[:-1]]
    named = function.name == "combine" or function.name.startswith("combine_")
    return named and function.type.kind != "pointer" and shapes == [function.type.leaves] * 2


def _addressed(function: Node) -> set[int]:
    """The variables that must live in memory, because `&` or a vector's subscript is applied to them."""
    found = set()
    for node in function.walk():
        indexes_vector = node.kind == "ARRAY_SUBSCRIPT_EXPR" and node.children[0].type.kind == "vector"
        if indexes_vector or (node.kind == "UNARY_OPERATOR" and node.name == "&"):
            root = node.children[0]
            while root.kind in ("MEMBER_REF_EXPR", "SWIZZLE") and root.children[0].type.kind != "pointer":
                root = root.children[0]
            found.add(root.declaration)
    return found


def inline(b: Builder, function: Node, values: list[Value]) -> Value:
    *parameters, body = function.children
    result = b.registers(function.type)
    b.calls.append(Call(function, result, ir.Block(), _addressed(function), b.kernel.sites[b.site].main_line))
    outer, b.chosen = b.chosen, []
    for parameter, value in zip(parameters, values, strict=True):
        b.write(statements.declare(b, parameter), value)
    ends_with_return = bool(body.children) and body.children[-1].kind == "RETURN_STMT"
    rest = body.children[:-1] if ends_with_return else body.children
    if not ends_with_return:
        for register in result:
            b.emit(ir.Unset(register))
    for child in rest:
        statements.statement(b, child)
    if ends_with_return:
        statements.give_result(b, body.children[-1])
    if any(node.kind == "RETURN_STMT" for child in rest for node in child.walk()):
        b.fall_into(b.calls[-1].end)
    variables = b.calls.pop().variables.values()
    for place in variables if b.calls else ():
        for operand in place.registers if isinstance(place, InRegisters) else ():
            if isinstance(operand, ir.Register):
                operand.function = function.name
    b.chosen = outer
    return list(result)
