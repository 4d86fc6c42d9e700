"""A map, an operator and an identity at fixed types, and the header `problem.h` that states them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from lab.errors import LabError
from lab.plan import Array
from lab.problem.c_types import DType, c_name, declarations, device_dtype, function, function_body, leaves, literal
from lab.problem.compose import identity_body, one_each, optional, require_small, side_by_side, spread, to_numpy
from lab.problem.domain import with_coordinates
from lab.problem.lanes import MOST_NUMBERS, Lane, lane_facts
from lab.problem.maps import index_function
from lab.problem.operators import OPERATOR_NAMES, Operator, ProvenOperator, Span, require_code
from lab.problem.parts import Part, convert, make_part


class Claim(NamedTuple):
    """A user's operator, which is said to obey the laws, as the arguments of `make_fold`."""

    op: Operator | Span
    input_dtype: DType
    dtype: DType | None
    map: str | None


@dataclass(frozen=True, eq=False)
class Fold:
    """All that a kernel needs to know about the operator."""

    name: str
    """For messages and titles: `sum`, `(min, max)`, or the name of a user's operator."""
    input_dtype: DType
    source_dtype: DType
    """The type of the user's array, which is `input_dtype` in the first pass."""
    part: Part
    trusted: bool = True
    """No text in it came from a user."""
    mapped: bool = False
    uses_index: bool = False
    span: Span | None = None
    progression: tuple[int, int] | None = None
    """The start and step of inputs that the device computes and does not read."""
    claims: tuple[Claim, ...] = ()

    @property
    def value_dtype(self) -> DType:
        return self.part.value_dtype

    @property
    def commutative(self) -> bool:
        return self.part.commutative

    @property
    def idempotent(self) -> bool:
        return self.part.idempotent

    @property
    def identity(self) -> Array | None:
        """The identity as a 0-d array, or None if it is C text, which only a device can evaluate."""
        return None if isinstance(self.part.identity, str) else self.part.identity

    @property
    def members(self) -> tuple[Part, ...]:
        """The operators of a tuple, or the only one."""
        return self.part.members if self.part.name == "tuple" else (self.part,)

    @property
    def finds_position(self) -> bool:
        return _finds_position(self.part)

    @property
    def span_size(self) -> int:
        return int(self.span.size) if self.span else 1

    @cached_property
    def uses_float64(self) -> bool:
        return any(leaf == np.float64 for dtype in (self.input_dtype, self.value_dtype) for leaf, _ in leaves(dtype))

    @cached_property
    def is_plain(self) -> bool:
        """The inputs are values already."""
        return self.input_dtype == self.value_dtype and self.part.lift == "return x;" and self.progression is None

    @cached_property
    def lanes(self) -> tuple[Lane, ...]:
        """How vectors carry its values. It is empty if they cannot."""
        lanes = self.part.lanes if len(self.part.lanes) <= MOST_NUMBERS else ()
        if self.is_plain:  # Partial results bring their own indices, in any order.
            return tuple(lane._replace(origin="MAP" if lane.path else "INPUT", in_order="") for lane in lanes)
        return lanes

    @cached_property
    def of_partials(self) -> Fold:
        """The fold for a later pass, whose inputs are values that must not be mapped again."""
        if self.is_plain:
            return self
        part = replace(self.part, lift="return x;")
        return replace(self, part=part, progression=None, input_dtype=self.value_dtype, claims=())

    def to_numpy(self, values: Array, position: Callable[[Array], Array] = np.array) -> Any:
        """The user's result for an array of device values. `position` converts the flat indices that they hold."""
        return to_numpy(self.part, values, position)

    @cached_property
    def header(self) -> str:
        """The text of `problem.h`. kernels/include/operator.h describes what it defines."""
        part, source = self.part, self.source_dtype
        types = dict.fromkeys([*declarations(source), *declarations(part.value_dtype)])
        fields = " ".join(f"DO({c_name(leaf)}, value{path})" for leaf, path in leaves(part.value_dtype))
        helpers = part.helpers
        if self.span:
            helpers += index_function("span_index", self.span.index)
        if source != self.input_dtype and helpers:  # The first pass's helpers keep the first pass's input type.
            helpers = f"#define input_t {c_name(source)}\n{helpers}#undef input_t\n"
        pieces = [
            f"// {self._title()}",
            *types,
            f"typedef {c_name(self.input_dtype)} input_t;",
            f"typedef {c_name(part.value_dtype)} value_t;",
            *(f"#define {name} {value}" for name, value in self._facts().items()),
            f"#define FOR_EACH_SCALAR(DO, value) {fields}",
            f"#define FOR_EACH_PART(DO) {self._parts()}\n",
            helpers,
            self._identity(),
            function("value_t combine(value_t a, value_t b)", part.combine),
            function("value_t map_value(input_t x, ulong i)", part.lift),
        ]
        return "\n".join(piece for piece in pieces if piece)

    def _parts(self) -> str:
        if self.part.name != "tuple":
            return "DO(value_t, part_0, )"
        return " ".join(f"DO({c_name(p.value_dtype)}, part_{k}, .part_{k})" for k, p in enumerate(self.members))

    def _title(self) -> str:
        return f"Written by the lab for the operator '{self.part.name}' on {c_name(self.input_dtype)}."

    def _identity(self) -> str:
        if self.identity is not None and not self.value_dtype.names:
            return f"#define IDENTITY ((value_t)({literal(self.identity)}))\n"
        return (
            function("value_t identity_value(void)", identity_body(self.part)) + "#define IDENTITY identity_value()\n"
        )

    def _facts(self) -> dict[str, object]:
        facts: dict[str, object] = {
            f"OPERATOR_{self.part.name.upper()}": 1,
            "VALUE_TYPE": c_name(self.value_dtype),
            "VALUE_BYTES": self.value_dtype.itemsize,
            "VALUE_IS_FLOAT": int(self.value_dtype.kind == "f"),
            "VALUE_IS_STRUCT": int(bool(self.value_dtype.names)),
            "INPUT_IS_VALUE": int(self.is_plain),
            "IS_COMMUTATIVE": int(self.commutative),
            **lane_facts(self.value_dtype, self.lanes),
        }
        if not self.input_dtype.names and self.progression is None:
            facts["INPUT_LANE"] = c_name(self.input_dtype)
        if self.span:
            facts["SPAN"] = self.span_size
        if self.progression is not None:
            start, step = (literal(np.int64(number)) for number in self.progression)
            facts["INPUT_AT(i)"] = f"({start} + (long)(i) * ({step}))"
        return facts


def _finds_position(part: Part) -> bool:
    return part.name in ("argmin", "argmax") or any(_finds_position(member) for member in part.members)


def make_fold(op: Any, input_dtype: Any, dtype: Any = None, map: Any = None, span_apart: bool = True) -> Fold:
    """The fold for `lab.reduce`'s arguments. With a tuple of operators, `dtype` and `map` may be tuples too.

    The reductions of a lone span are kept apart if `span_apart`. Otherwise they make one struct, as in a tuple.
    """
    several = isinstance(op, tuple | list)
    ops = tuple(op) if several else (op,)
    if not ops or not all(isinstance(one, str | Operator | Span) for one in ops):
        raise LabError(f"Unknown operator {op!r}. Use one of {', '.join(OPERATOR_NAMES)}, a lab.Operator or a tuple.")
    dtypes = one_each(dtype, len(ops), "dtype") if several else (dtype,)
    maps = one_each(map, len(ops), "map") if several else (map,)
    for code in maps:
        if code is not None:
            require_code(code, "map", "x * x")
    dtypes = tuple(None if one is None else device_dtype(one) for one in dtypes)
    return _make_fold(ops, device_dtype(input_dtype), dtypes, maps, several, span_apart and not several)


def fill_fold(value: Any, dtype: DType, shape: tuple[int, ...]) -> Fold:
    """A fold whose map gives what is to be written over a cell: a number, or C text in `x`, `i`, `j` and `k`."""
    overwrite = ProvenOperator("b", np.zeros((), dtype), name="fill")
    if not isinstance(value, str):
        constant = f"const input_t value = {literal(convert(value, dtype, 'value'))};\n    return value;"
        return replace(make_fold(overwrite, dtype, dtype, constant), trusted=not dtype.names, uses_index=False)
    require_code(value, "value", "2 * x")
    if len(shape) > 3 and re.search(r"\b[ijk]\b", value):
        raise LabError(f"i, j and k name three axes, and the array has {len(shape)}. Reshape it, or use x alone.")
    return make_fold(overwrite, dtype, dtype, with_coordinates(function_body(value), shape))


@lru_cache(maxsize=256)
def _make_fold(
    ops: tuple[str | Operator | Span, ...],
    source: DType,
    dtypes: tuple[DType | None, ...],
    maps: tuple[str | None, ...],
    several: bool,
    span_apart: bool,
) -> Fold:
    spans = [op for op in ops if isinstance(op, Span)]
    span = spans[0] if spans and span_apart else None
    plain = [op.op if isinstance(op, Span) else op for op in ops]
    parts = []
    for k, (op, dtype, map) in enumerate(zip(plain, dtypes, maps, strict=True)):
        prefix = f"part_{k}_" if several else "user_"
        part = make_part(op, source, dtype, map, prefix)
        part = optional(part, prefix) if part.identity is None else part
        parts.append(spread(part, own, prefix) if not span_apart and isinstance(own := ops[k], Span) else part)
    names = [op if isinstance(op, str) else op.name for op in plain]
    codes = [code for code in (*maps, *(op.map for op in plain if isinstance(op, Operator))) if code]
    texts = [*codes, *(span.index for span in spans)]
    part = side_by_side(parts) if several else parts[0]
    require_small(part.value_dtype, span.size if span else 1)
    return Fold(
        name=f"({', '.join(names)})" if several else names[0],
        input_dtype=source,
        source_dtype=source,
        part=part,
        trusted=not texts and not source.names and all(isinstance(op, str) for op in plain),
        mapped=bool(codes),
        uses_index=any(re.search(r"\bi\b", text) for text in texts) or _finds_position(part),
        span=span,
        claims=tuple(
            Claim(op, source, dtype, map)
            for op, inner, dtype, map in zip(ops, plain, dtypes, maps, strict=True)
            if not isinstance(op, str) and not isinstance(inner, str | ProvenOperator)
        ),
    )
