"""Operators as a user states them."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from lab.errors import LabError
from lab.problem.c_types import can_end_without_return, device_dtype, function_body
from lab.problem.lanes import Lane

OPERATOR_NAMES = ("sum", "prod", "min", "max", "minmax", "argmin", "argmax", "any", "all", "bitand", "bitor", "bitxor")


@dataclass(frozen=True)
class Operator:
    """An associative operator of your own, in OpenCL C. `value_t` names the type of its values."""

    combine: str
    """An expression in `a` (the earlier operand) and `b`, or statements that return the result."""
    identity: Any = None
    """A number, a tuple for a struct, or C text. Without one, each value carries a flag that says it is present."""
    _: KW_ONLY
    dtype: Any = None
    """The type of the values, structured for a struct. By default it is the input's."""
    commutative: bool = False
    idempotent: bool = False
    map: str | None = None
    """How the input `x` at index `i` becomes a value."""
    name: str = "custom"

    def __post_init__(self) -> None:
        require_code(self.combine, "combine", "a + b")
        if self.map is not None:
            require_code(self.map, "map", "x * x")
        if self.dtype is not None:
            object.__setattr__(self, "dtype", device_dtype(self.dtype))
        object.__setattr__(self, "identity", _hashable(self.identity))


@dataclass(frozen=True)
class ProvenOperator(Operator):
    """One of the lab's own, whose laws need no trial."""

    lanes: tuple[Lane, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Span:
    """`size` independent reductions with one operator, such as the bins of a histogram."""

    op: str | Operator
    size: int
    index: str
    """The reduction that the input `x` at index `i` joins, in OpenCL C. Outside 0 to size - 1 it joins none."""

    def __post_init__(self) -> None:
        require_code(self.index, "index", "x / 10")
        if not isinstance(self.op, str | Operator):
            raise LabError("A span has one operator. Give its name or a lab.Operator.")
        if not isinstance(self.size, int | np.integer) or self.size < 1:
            raise LabError(f"A span's size must be a whole number of at least 1, not {self.size!r}.")


def require_code(code: object, role: str, example: str) -> None:
    if not isinstance(code, str) or not code.strip():
        raise LabError(f"{role} runs on the device, so it must be OpenCL C text such as {example!r}, not {code!r}.")
    if _can_miss_return(code):
        raise LabError(f"{role} can reach its end without a return, which would give garbage. End it with a return.")


@lru_cache(maxsize=256)
def _can_miss_return(code: str) -> bool:
    return can_end_without_return(function_body(code))


def _hashable(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return tuple(_hashable(element) for element in value)
    if not isinstance(value, str | int | float | None):
        raise LabError(f"An identity cannot be {value!r}. Give a number, a tuple for a struct, or C text.")
    return value
