"""Whole-number formulas such as `"{2 * stride}"`, which stand for numbers in launch descriptions and exercises."""

from __future__ import annotations

import ast
import operator
from collections.abc import Mapping
from typing import Any

from lab.errors import LabError

_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_FUNCTIONS = {"min": min, "max": max}


def listed(names: Mapping[str, Any]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} = {value}" for name, value in names.items())


def filled(template: Any, names: Mapping[str, Any]) -> Any:
    """A copy in which each formula has given way to its value."""
    match template:
        case Mapping():
            return {key: filled(value, names) for key, value in template.items()}
        case list():
            return [filled(value, names) for value in template]
        case str() if template.startswith("{") and template.endswith("}"):
            try:
                return _value(ast.parse(template[1:-1].strip(), mode="eval").body, names)
            except (SyntaxError, ValueError, TypeError, ZeroDivisionError, RecursionError, MemoryError):
                raise LabError(
                    f"{template:.80} has no value in the run with {listed(names) or 'no names'}. "
                    "Use the run's names, whole numbers, brackets, min, max and + - * // %."
                ) from None
    return template


def _value(formula: ast.expr, names: Mapping[str, Any]) -> Any:
    match formula:
        case ast.Constant(int(number)):
            return number
        case ast.Name(name) if name in names:
            return names[name]
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand, names)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(left, names) + 0, _value(right, names) + 0)
        case ast.Call(ast.Name(name), [first, second]) if name in _FUNCTIONS:
            return _FUNCTIONS[name](_value(first, names), _value(second, names))
    raise ValueError
