"""How vectors carry an operator's values: one vector for each number in a value. See the header vector.h."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from lab.problem.c_types import DType, c_name, leaves

MOST_NUMBERS = 8
"""The vectors of a larger value would not fit in the registers."""

Origin = Literal["INPUT", "TRUTH", "INDEX", "MAP"]
"""A lane starts as the input, as whether that is not zero, as its index, or as what `map_value` gives."""


class Lane(NamedTuple):
    """One number in a value."""

    path: str
    """What selects it, such as `.index`."""
    dtype: DType
    """What a lane holds. It may be narrower than the number, if the user's result is the same."""
    origin: Origin = "MAP"
    combination: str = ""
    """An expression in the values `{a}` and `{b}` that is valid for vectors. A user's operator has none."""
    in_order: str = ""
    """A quicker one, if there is any, for when the inputs of `{b}` come after those of `{a}`."""

    def within(self, member: str) -> Lane:
        """The same, once its value is a member of a larger one."""
        texts = (text.format(a=f"{{a}}.{member}", b=f"{{b}}.{member}") for text in (self.combination, self.in_order))
        return Lane(f".{member}{self.path}", self.dtype, self.origin, *texts)

    def __str__(self) -> str:
        texts = (f"({text.format(a='a', b='b')})" for text in (self.combination, self.in_order or self.combination))
        return f"DO({c_name(self.dtype)}, {self.path}, FROM_{self.origin}, {', '.join(texts)})"


def plain_lanes(dtype: DType) -> tuple[Lane, ...]:
    """For an operator that is known only as C text, which is then called for each lane."""
    lanes = tuple(Lane(path, leaf) for leaf, path in leaves(dtype))
    return () if any("[" in lane.path for lane in lanes) else lanes


def unsigned(dtype: DType) -> DType:
    return np.dtype(f"u{dtype.itemsize}")


def lane_facts(dtype: DType, lanes: Sequence[Lane]) -> dict[str, object]:
    """The macros that vector.h builds on."""
    if not lanes:
        return {}
    return {
        "VECTOR_TYPE": _vector_type(dtype, {lane.path: lane.dtype for lane in lanes}, ""),
        "FOR_EACH_VECTOR(DO)": " ".join(map(str, lanes)),
        "MAPS_EACH_LANE": int(any(lane.origin == "MAP" for lane in lanes)),
        "COMBINES_VECTORS": int(all(lane.combination for lane in lanes)),
    }


def _vector_type(dtype: DType, types: dict[str, DType], path: str) -> str:
    if not dtype.names:
        return f"LANES_OF({c_name(types[path])})"
    members = (f"{_vector_type(dtype[name], types, f'{path}.{name}')} {name};" for name in dtype.names)
    return f"struct {{ {' '.join(members)} }}"
