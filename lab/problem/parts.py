"""One operator at one type, as pieces of OpenCL C. NumPy decides result types, NaN and ties."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lab.errors import LabError
from lab.plan import Array
from lab.problem.c_types import DType, c_name, device_dtype, each_return, function_body, integers_only, literal
from lab.problem.lanes import Lane, Origin, plain_lanes, unsigned
from lab.problem.maps import computing_in
from lab.problem.operators import OPERATOR_NAMES, Operator, ProvenOperator

BOOL = np.dtype("bool")
BIT_SIGNS = {"bitand": "&", "bitor": "|", "bitxor": "^"}


@dataclass(frozen=True, eq=False)
class Part:
    """A reduction's operator, or one member of a tuple of operators."""

    name: str
    """One of OPERATOR_NAMES, or `custom`, `optional` (no identity), `span` or `tuple`."""
    operand_dtype: DType
    """What an input is converted to."""
    value_dtype: DType
    """What the device combines. Narrow integers are widened, because atomics take nothing narrower."""
    combine: str
    """The body of `value_t combine(value_t a, value_t b)`."""
    lift: str
    """The body of `value_t map_value(input_t x, ulong i)`."""
    identity: Array | str | None
    commutative: bool = True
    idempotent: bool = False
    helpers: str = ""
    """C functions that the bodies call."""
    members: tuple[Part, ...] = ()
    lanes: tuple[Lane, ...] = ()
    """How vectors carry its values, if they can."""


def make_part(op: str | Operator, source: DType, dtype: DType | None, map: str | None, prefix: str) -> Part:
    """`op` on inputs of type `source`. The names of its helper functions start with `prefix`."""
    if isinstance(op, Operator):
        return _custom(op, source, dtype, map, prefix)
    if op not in OPERATOR_NAMES:
        raise LabError(f"Unknown operator {op!r}. Use one of {', '.join(OPERATOR_NAMES)}, or a lab.Operator.")
    operand = _operand_dtype(op, source, dtype)
    if op.startswith("arg") and map is not None and dtype is None and source.kind in "biu":
        operand = np.dtype("uint64" if source in (np.uint32, np.uint64) else "int64")  # Only the index is returned.
    if operand.names or (source.names and map is None):
        raise LabError(f"{op} takes numbers, not structs. Give map= and dtype= to pick a number, or a lab.Operator.")
    if op in BIT_SIGNS and operand.kind == "f":
        raise LabError(f"{op} takes integers or bool, not {operand}. Use an integer type, or sum, prod, min or max.")
    helpers, value = _operand(source, operand, map, prefix, guessed=dtype is None and op not in ("any", "all"))
    build = _minmax if op == "minmax" else _position if op.startswith("arg") else _scalar
    return replace(build(op, operand, value, _origin(source, operand, map)), helpers=helpers)


def _origin(source: DType, operand: DType, map: str | None) -> Origin:
    if map is not None:
        return "MAP"
    return "TRUTH" if BOOL in (source, operand) else "INPUT" if np.can_cast(source, operand) else "MAP"


def _operand_dtype(op: str, source: DType, dtype: DType | None) -> DType:
    if op in ("any", "all"):
        if dtype is not None and dtype != BOOL:
            raise LabError(f"{op} gives bool, not {dtype}. Leave dtype= out.")
        return BOOL
    if dtype is not None:
        return dtype
    if op in ("sum", "prod") and source.kind in "biu":
        return np.dtype("uint64" if source.kind == "u" else "int64")
    return source


def _operand(source: DType, operand: DType, map: str | None, prefix: str, guessed: bool) -> tuple[str, str]:
    """Helper functions, and the expression that turns the input `x` into an operand."""
    if map is None:
        if source == operand and operand != BOOL:
            return "", "x"
        return "", "(x != 0)" if BOOL in (source, operand) else f"({c_name(operand)})x"
    body = function_body(map)
    if guessed and operand.kind in "biu":  # Truncating a fraction unasked would be a wrong answer.
        body = integers_only(body, "The map gives floats. Pass dtype=, such as float32")
    result = "bool" if operand == BOOL else c_name(operand)
    return computing_in(operand, f"{result} {prefix}map(input_t x, long i)", body, x=source), f"{prefix}map(x, i)"


def _widened(dtype: DType) -> DType:
    return dtype if dtype.itemsize >= 4 else np.dtype("int32")


def _extreme(op: str, dtype: DType) -> Any:
    """The identity of min or max."""
    if dtype.kind == "f":
        return np.inf if op == "min" else -np.inf
    if dtype == BOOL:
        return op == "min"
    return np.iinfo(dtype).max if op == "min" else np.iinfo(dtype).min


def _pick(op: str, dtype: DType, a: str, b: str) -> str:
    if dtype.kind == "f":
        return f"{a} {'<' if op == 'min' else '>'} {b} || {a} != {a} ? {a} : {b}"
    return f"{op}({a}, {b})"


def _scalar(op: str, operand: DType, value: str, origin: Origin) -> Part:
    if operand == BOOL:
        op = {"sum": "any", "prod": "all", "bitand": "all"}.get(op, op)
    wide, lane = _widened(operand), operand
    if op in ("min", "max"):
        combination, identity = _pick(op, wide, "{a}", "{b}"), _extreme(op, operand)
    else:
        sign = {"sum": "+", "prod": "*", "any": "|", "all": "&", **BIT_SIGNS}[op]
        combination, identity = f"{{a}} {sign} {{b}}", {"prod": 1, "all": 1, "bitand": -1}.get(op, 0)
    expression = combination.format(a="a", b="b")
    if op in ("sum", "prod") and wide.kind == "i":  # Only unsigned arithmetic is defined to wrap around.
        lane = unsigned(wide)
        expression = f"(value_t)({combination.format(a=f'({c_name(lane)})a', b=f'({c_name(lane)})b')})"
    return Part(
        op,
        operand,
        wide,
        combine=f"return {expression};",
        lift=f"return {value};",
        identity=np.array(identity).astype(wide),
        idempotent=op not in ("sum", "prod", "bitxor"),
        lanes=(Lane("", lane, origin, combination),),
    )


def _minmax(op: str, operand: DType, value: str, origin: Origin) -> Part:
    wide = _widened(operand)
    pair = device_dtype([("low", wide), ("high", wide)])
    lanes = tuple(
        Lane("", operand, origin, _pick(pick, wide, "{a}", "{b}")).within(end)
        for end, pick in (("low", "min"), ("high", "max"))
    )
    low, high = (lane.combination.format(a="a", b="b") for lane in lanes)
    return Part(
        op,
        operand,
        pair,
        combine=f"a.low = {low};\n    a.high = {high};\n    return a;",
        lift=f"value_t pair;\n    pair.low = {value};\n    pair.high = pair.low;\n    return pair;",
        identity=np.array((_extreme("min", operand), _extreme("max", operand)), pair),
        idempotent=True,
        lanes=lanes,
    )


def _position(op: str, operand: DType, value: str, origin: Origin) -> Part:
    """In a vector the index is as wide as the value, so that one comparison can choose both."""
    wide, sign = _widened(operand), "<" if op == "argmin" else ">"
    pair, index = device_dtype([("value", wide), ("index", "int64")]), unsigned(wide)
    identity = np.array((_extreme(op[3:], wide), np.iinfo(np.int64).max), pair)
    better, no_worse = (f"{{a}}.value {comparison} {{b}}.value" for comparison in (sign, f"{sign}="))
    tie, earlier = "{a}.value == {b}.value", "{a}.index < {b}.index"
    if operand.kind == "f":  # A NaN beats every number.
        better, no_worse = (test + " || {a}.value != {a}.value" for test in (better, no_worse))
        tie += " || ({a}.value != {a}.value && {b}.value != {b}.value)"
    if wide == operand:  # An input may equal the identity, and must then win.
        no_worse = f"({no_worse}) && {{a}}.index != {literal(identity['index'].astype(index))}"
    choices = (f"(({tie}) ? {earlier} : {better})", f"({no_worse})")
    combine = f"if ({tie})\n        return {earlier} ? a : b;\n    return {better} ? a : b;"

    def chosen(path: str) -> list[str]:
        return [f"{choice} ? {{a}}{path} : {{b}}{path}" for choice in choices]

    return Part(
        op,
        operand,
        pair,
        combine=combine.format(a="a", b="b"),
        lift=f"value_t pair;\n    pair.value = {value};\n    pair.index = i;\n    return pair;",
        identity=identity,
        idempotent=True,
        lanes=(Lane(".value", wide, origin, *chosen(".value")), Lane(".index", index, "INDEX", *chosen(".index"))),
    )


def _custom(op: Operator, source: DType, dtype: DType | None, map: str | None, prefix: str) -> Part:
    if op.map and map:
        raise LabError(f"The operator {op.name!r} has a map of its own. Leave map= out, or merge the two.")
    if dtype is not None and op.dtype is not None and dtype != op.dtype:
        raise LabError(f"The operator {op.name!r} works in {op.dtype}, not {dtype}. Leave dtype= out.")
    operand = next(choice for choice in (op.dtype, dtype, source) if choice is not None)
    map = map or op.map
    if map is None and operand != source and (operand.names or source.names):
        raise LabError(f"The operator takes {_brief(operand)}, not {_brief(source)}. Give a map= that converts it.")
    helpers, value = _operand(source, operand, map, prefix, guessed=dtype is None and op.dtype is None)
    identity = op.identity
    if identity is not None and not isinstance(identity, str):
        identity = convert(identity, operand, "identity")
    elif identity and operand.kind in "biu" and re.search(r"INFINITY|NAN|HUGE_VAL|MAXFLOAT|(FLT|DBL)_MAX", identity):
        raise LabError(f"{operand} cannot hold the identity {identity}. Give an integer, or a dtype= of floats.")
    body, lift = function_body(op.combine), f"return {value};"
    if operand == BOOL:  # A device holds it in a byte, in which 256 times true would add up to false.
        body = each_return(body, lambda result: f"return ({result}) != 0;")
    lanes = (isinstance(op, ProvenOperator) and op.lanes) or plain_lanes(operand)
    return Part("custom", operand, operand, body, lift, identity, op.commutative, op.idempotent, helpers, lanes=lanes)


def _brief(dtype: DType) -> str:
    return f"structs of {', '.join(dtype.names)}" if dtype.names else str(dtype)


def convert(value: Any, dtype: DType, role: str, shape: tuple[int, ...] = ()) -> Array:
    """A user's value in `dtype`, repeated to fill `shape`."""
    try:
        if isinstance(value, str | bytes) or value is None:
            raise TypeError("it is no number")
        plain = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        return np.broadcast_to(np.array(plain, dtype), shape).copy()
    except (TypeError, ValueError, OverflowError) as error:
        wanted = f"one value or {shape[0]} values" if shape else "one value"
        raise LabError(f"{role}={value!r} does not fit: {error}. Give {wanted} of type {dtype}.") from None
