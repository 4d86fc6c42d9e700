"""Operators made of other operators, and the way between their values and NumPy's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lab import limits
from lab.errors import LabError
from lab.plan import Array
from lab.problem.c_types import DType, c_name, device_dtype, function, literal
from lab.problem.maps import index_function
from lab.problem.operators import Span
from lab.problem.parts import Part, convert


def identity_body(part: Part) -> str:
    """Statements that return the identity."""
    text = part.identity if isinstance(part.identity, str) else literal(part.identity)
    return f"const value_t identity = {text};\n    return identity;"


def _as_functions(part: Part, prefix: str) -> str:
    """A member's bodies as functions, in which `value_t` means the member's own type."""
    pieces = [
        part.helpers if part.members else "",
        f"#define value_t {c_name(part.value_dtype)}",
        "" if part.members else part.helpers,
        function(f"value_t {prefix}join(value_t a, value_t b)", part.combine),
        function(f"value_t {prefix}lift(input_t x, ulong i)", part.lift),
        "" if part.identity is None else function(f"value_t {prefix}identity(void)", identity_body(part)),
        "#undef value_t\n",
    ]
    return "\n".join(piece for piece in pieces if piece)


def optional(part: Part, prefix: str) -> Part:
    """Gives an operator an identity: the absent value, which yields to the other operand."""
    pair = device_dtype([("value", part.value_dtype), ("present", "int32")])
    inner = f"{prefix}inner_"
    return Part(
        "optional",
        part.operand_dtype,
        pair,
        combine=(
            "if (!a.present)\n        return b;\n"
            f"    if (b.present)\n        a.value = {inner}join(a.value, b.value);\n    return a;"
        ),
        lift=f"value_t pair;\n    pair.value = {inner}lift(x, i);\n    pair.present = 1;\n    return pair;",
        identity=np.zeros((), pair),
        commutative=part.commutative,
        idempotent=part.idempotent,
        helpers=_as_functions(part, inner),
        members=(part,),
    )


def require_small(dtype: DType, count: int) -> None:
    """Each work-item holds its values in private memory."""
    if dtype.itemsize * int(count) > limits.VALUE_BYTES:
        raise LabError(f"A value, or a span of them, may take {limits.VALUE_BYTES} bytes. Use fewer or narrower ones.")


def spread(part: Part, span: Span, prefix: str) -> Part:
    """A span as one value with a cell for each reduction, which can be a member of a tuple."""
    require_small(part.value_dtype, span.size)
    dtype = device_dtype([("cell", part.value_dtype, (span.size,))])
    each, one = f"for (uint e = 0; e < {span.size}; e++)\n       ", f"{prefix}cell_"
    own_or_none = f"e == {one}index(x, i) ? {one}lift(x, i) : {one}identity()"
    identity: Array | str = "{{" + ", ".join([f"{one}identity()"] * span.size) + "}}"
    if not isinstance(part.identity, str):
        identity = np.zeros((), dtype)
        identity["cell"] = part.identity
    return replace(
        part,
        name="span",
        value_dtype=dtype,
        combine=f"{each} a.cell[e] = {one}join(a.cell[e], b.cell[e]);\n    return a;",
        lift=f"value_t v;\n    {each} v.cell[e] = {own_or_none};\n    return v;",
        identity=identity,
        helpers=_as_functions(part, one) + index_function(f"{one}index", span.index),
        members=(part,),
        lanes=(),
    )


def side_by_side(parts: Sequence[Part]) -> Part:
    """Several operators in one struct, so that one pass over the input serves them all."""
    names = [f"part_{k}" for k in range(len(parts))]
    dtype = device_dtype([(name, part.value_dtype) for name, part in zip(names, parts, strict=True)])
    identity: Array | str = "{" + ", ".join(f"{name}_identity()" for name in names) + "}"
    if not any(isinstance(part.identity, str) for part in parts):
        identity = np.array(tuple(part.identity for part in parts), dtype)
    lanes = (lane.within(name) for name, part in zip(names, parts, strict=True) for lane in part.lanes)
    return Part(
        "tuple",
        dtype,
        dtype,
        combine="".join(f"a.{name} = {name}_join(a.{name}, b.{name});\n    " for name in names) + "return a;",
        lift="value_t v;\n    " + "".join(f"v.{name} = {name}_lift(x, i);\n    " for name in names) + "return v;",
        identity=identity,
        commutative=all(part.commutative for part in parts),
        idempotent=all(part.idempotent for part in parts),
        helpers="\n".join(_as_functions(part, f"{name}_") for name, part in zip(names, parts, strict=True)),
        members=tuple(parts),
        lanes=tuple(lanes) if all(part.lanes for part in parts) else (),
    )


def to_numpy(part: Part, values: Array, position: Callable[[Array], Array] = np.array) -> Any:
    """What the user gets for the device's values: a scalar for a 0-d array, and a tuple for several results."""
    match part.name:
        case "tuple":
            return tuple(to_numpy(member, values[f"part_{k}"], position) for k, member in enumerate(part.members))
        case "span":
            return to_numpy(part.members[0], values["cell"])
        case "optional":
            if not values["present"].all():
                raise LabError("A result received no input, and its operator has no identity. Give initial=.")
            return to_numpy(part.members[0], values["value"])
        case "minmax":
            return values["low"].astype(part.operand_dtype)[()], values["high"].astype(part.operand_dtype)[()]
        case "argmin" | "argmax":
            return position(values["index"]).astype(np.intp, copy=False)[()]
        case _:
            return values.astype(part.operand_dtype, copy=False)[()]


def from_numpy(part: Part, initial: Any, shape: tuple[int, ...] = ()) -> Array:
    """The device's value for a user's `initial`."""
    value = np.zeros(shape, part.value_dtype)
    match part.name:
        case "tuple":
            for k, own in enumerate(one_each(initial, len(part.members), "initial")):
                value[f"part_{k}"] = from_numpy(part.members[k], own)
        case _ if initial is None:
            if isinstance(part.identity, str):
                raise LabError("An operator whose identity is C text needs an initial value when its neighbours do.")
            value[...] = part.identity
        case "span":
            value["cell"] = from_numpy(part.members[0], initial, value["cell"].shape)
        case "optional":
            value["value"], value["present"] = from_numpy(part.members[0], initial, shape), 1
        case "minmax":
            for field, own in zip(("low", "high"), one_each(initial, 2, "initial"), strict=True):
                value[field] = convert(own, part.operand_dtype, "initial", shape)
        case "argmin" | "argmax":
            raise LabError(f"{part.name} takes no initial value, which would have no index. Leave initial= out.")
        case _:
            value[...] = convert(initial, part.operand_dtype, "initial", shape)
    return value


def one_each(setting: Any, count: int, role: str) -> tuple[Any, ...]:
    """A setting for each of `count` operators, from a tuple of them or from one that all share."""
    if not isinstance(setting, tuple | list):
        return (setting,) * count
    if len(setting) != count:
        raise LabError(f"{role} has {len(setting)} entries for {count} results. Give one for each, or one for all.")
    return tuple(setting)
