"""Translates the built-in functions of values. The tables of `lab/program/functions/` have most of them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial, reduce

from lab.compiler.translator import places, values
from lab.compiler.translator.builder import Builder, Value, with_sign
from lab.compiler.translator.signatures import Call
from lab.program import functions
from lab.program import instructions as ir
from lab.program.ctype import INT, scalar, vector_of
from lab.program.instructions import Operand

_COMPARING = {"isless": "<", "islessequal": "<=", "isgreater": ">", "isgreaterequal": ">="}
_OF_INTEGER_TYPE = ("binary exponent", "low quotient", "gamma sign")
_FOLDING = {
    "add": "+", "fadd": "+", "mul": "*", "fmul": "*", "and": "&", "or": "|", "xor": "^", "smin": "min", "umin": "min",
    "smax": "max", "umax": "max", "fmin": "fmin", "fmax": "fmax", "fminimum": "minimum", "fmaximum": "maximum",
}  # fmt: skip
_DIRECTION = r"(?:_(rt[zpn]))?"
_UNSIGNED_IN_OPENCL = ("abs", "abs_diff")


def _lanes(b: Builder, call: Call) -> list[tuple[Operand, ...]]:
    """The operands of each lane. A scalar among vectors is used in every lane."""
    args = call.numbers(b)
    count = max(map(len, args))
    return list(zip(*(arg * count if len(arg) == 1 else arg for arg in args), strict=True))


def _settings(rounding: str | None) -> tuple[str, ...]:
    return (rounding,) if rounding else ()


def _combining(b: Builder, call: Call, name: str, rounding: str | None) -> Value:
    settings = _settings(rounding)
    return [b.compute(call.dtype, name, *lane, effect="combine", settings=settings) for lane in _lanes(b, call)]


def _multiply_add(b: Builder, call: Call, name: str, rounding: str | None) -> Value:
    found: Value = []
    for x, y, z in _lanes(b, call):
        total, marked = b.compute(call.dtype, name, x, y, z, settings=_settings(rounding)), ir.Register(call.dtype)
        b.emit(ir.Mark((marked,), (total,), (b.combine("*", x, y),), (z,), "+"))
        found.append(marked)
    return found


def _lanewise(b: Builder, call: Call, name: str, rounding: str | None) -> Value:
    dtype = with_sign(call.dtype, "u") if name in _UNSIGNED_IN_OPENCL and not b.is_cuda else call.dtype
    return [b.compute(dtype, name, *lane, settings=_settings(rounding)) for lane in _lanes(b, call)]


def _two_results(b: Builder, call: Call, name: str) -> Value:
    """The last results go through the pointers that it is given, and the others are returned."""
    count = sum(given.type.kind == "pointer" for given in call.instruction.operands[:-1])
    lanes = _lanes(b, replace(call, args=call.args[: len(call.args) - count]))
    results = [
        [b.compute(INT.dtype if row in _OF_INTEGER_TYPE else lane[0].dtype, row, *lane) for lane in lanes]
        for row in functions.TWO_RESULTS[name]
    ]
    for k in range(-count, 0):
        places.write(b, call.pointer(k), vector_of(scalar(results[k][0].dtype), len(lanes)).leaves, [*results[k]])
    return [x for result in results[: 2 - count] for x in result]


def _to_whole_number(b: Builder, call: Call, name: str) -> Value:
    """`lrint` and `lround`."""
    return [b.cast(b.compute(x.dtype, name, x), call.dtype, True) for (x,) in _lanes(b, call)]


def _with_overflow(b: Builder, call: Call, name: str) -> Value:
    (lane,), symbol = _lanes(b, call), {"add": "+", "sub": "-", "mul": "*"}[name]
    return [b.combine(symbol, *lane), b.compute(b.truth, f"{symbol} overflows", *lane)]


def _across_lanes(b: Builder, call: Call, name: str) -> Value:
    """Folds a vector, after the first value if there is one."""
    lanes = (x for arg in call.numbers(b) for x in arg)
    return [reduce(partial(b.combine, _FOLDING[name]), lanes)]


def _relational(b: Builder, call: Call, name: str) -> Value:
    """True is 1 in a scalar, and all bits set in a vector."""
    tests = [b.compute(call.dtype, _COMPARING.get(name, name), *lane) for lane in _lanes(b, call)]
    return [b.compute(call.dtype, "all bits", test) if call.lanes > 1 else test for test in tests]


def _conversion(b: Builder, call: Call, unsigned: str, saturate: str | None, rounding: str | None) -> Value:
    dtype, settings = with_sign(call.dtype, unsigned or "i"), (bool(saturate), rounding)
    return [b.compute(dtype, "convert", x, effect="convert", settings=settings) for (x,) in _lanes(b, call)]


def _reinterpret(b: Builder, call: Call) -> Value:
    return [b.cast(x, call.dtype) for x in values.reinterpret(b, call.numbers(b)[0], call.instruction.type)]


def _select(b: Builder, call: Call) -> Value:
    if call.lanes > 1:
        return [b.select(b.compute(INT.dtype, "top bit", mask), yes, no) for no, yes, mask in _lanes(b, call)]
    ((no, yes, condition),), result = _lanes(b, call), ir.Register(call.dtype)
    b.choose(result, condition, yes, no)
    return [result]


def _any_or_all(b: Builder, call: Call, name: str) -> Value:
    bits = (b.compute(INT.dtype, "top bit", x) for x in call.numbers(b)[0])
    return [reduce(lambda x, y: b.compute(INT.dtype, "|" if name == "any" else "&", x, y), bits)]


def _shuffle(b: Builder, call: Call) -> Value:
    """Only the low bits of an index count."""
    *vectors, indices = call.numbers(b)
    pool = [lane for vector in vectors for lane in vector]
    return [values.picked(b, pool, b.compute(k.dtype, "%", k, k.dtype.type(len(pool)))) for k in indices]


def _dot(b: Builder, left: list[Operand], right: list[Operand]) -> Operand:
    return reduce(lambda x, y: b.combine("+", x, y), (b.combine("*", x, y) for x, y in zip(left, right, strict=True)))


def _geometric(b: Builder, call: Call, fast: str | None, name: str) -> Value:
    u, *others = call.numbers(b)
    if name == "dot":
        return [_dot(b, u, others[0])]
    if name == "cross":
        (v,), pairs = others, ((1, 2), (2, 0), (0, 1))
        parts = [b.combine("-", b.combine("*", u[i], v[j]), b.combine("*", u[j], v[i])) for i, j in pairs]
        return [*parts, *[call.dtype.type(0)] * (call.lanes - 3)]
    if name == "distance":
        u = [b.combine("-", x, y) for x, y in zip(u, others[0], strict=True)]
    squares = _dot(b, u, u)
    if name == "normalize":
        return [b.compute(call.dtype, "unit lane", squares, x, *u) for x in u]
    return [b.compute(call.dtype, "sqrt", squares) if fast else b.compute(call.dtype, "safe length", squares, *u)]


def _named(table: Iterable[str]) -> str:
    return rf"(?:native_|half_)?({'|'.join(map(re.escape, table))})"


TRANSLATIONS = {
    _named([*functions.COMBINING, *"+-*/"]) + _DIRECTION: _combining,
    _named(functions.MULTIPLY_ADD) + _DIRECTION: _multiply_add,
    _named(functions.TWO_RESULTS): _two_results,
    _named(functions.LANEWISE) + _DIRECTION: _lanewise,
    r"ll?(rint|round)": _to_whole_number,
    r"[su](add|sub|mul)\.with\.overflow": _with_overflow,
    rf"vector\.reduce\.({'|'.join(_FOLDING)})": _across_lanes,
    _named(functions.RELATIONAL): _relational,
    r"convert_(u?)[a-z]+\d*(_sat)?(?:_(rt[ezpn]))?": _conversion,
    r"reinterpret": _reinterpret,
    r"select": _select,
    r"(any|all)": _any_or_all,
    r"shuffle2?": _shuffle,
    r"(fast_)?(dot|cross|length|distance|normalize)": _geometric,
}
"""By a pattern of names. Its groups are passed after the call."""
