"""The one table of what each operation means: C's operators and conversions, and the built-in functions."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from lab.floats import is_float
from lab.program.elementwise import as_type, clamp
from lab.program.functions import COMBINING, LANEWISE, MULTIPLY_ADD, RELATIONAL, Function

REACH = 2**37
"""How many bytes a pointer can move at once. That is far less than the distance between two buffers."""

_INT64 = np.dtype(np.int64)


def _divide(a: Any, b: Any) -> Any:
    if is_float(a.dtype):
        return a / b
    return a // b if a.dtype.kind == "u" else (a - np.fmod(a, b)) // b


def _shift(direction: Function) -> Function:
    return lambda a, b: direction(a, as_type(b, a.dtype) & (8 * a.dtype.itemsize - 1))


OPERATORS: dict[str, Function] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": _divide, "%": np.fmod,
    "&": operator.and_, "|": operator.or_, "^": operator.xor,
    # OpenCL takes a shift modulo the width. NVIDIA's devices shift all bits out, as NumPy does.
    "<<": _shift(operator.lshift), ">>": _shift(operator.rshift),
    "<< out": lambda a, b: np.left_shift(a, b.astype(a.dtype)),
    ">> out": lambda a, b: np.right_shift(a, b.astype(a.dtype)),
}  # fmt: skip
COMPARISONS: dict[str, Function] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
UNARY: dict[str, Function] = {
    "negate": np.negative,
    "~": np.invert,
    "!": lambda x: x == 0,
    "all bits": lambda x: -(x != 0).astype(np.int64),
    "top bit": lambda x: x.view(f"i{x.dtype.itemsize}") < 0,
}


def _advance(_: np.dtype[Any], scale: int) -> Function:
    """Adds an index to a pointer. A wild index is held back, so that it cannot reach another buffer."""
    reach, factor = REACH // max(abs(scale), 1), np.int64(scale)
    tame = {kind for kind in (np.int32, np.uint32) if np.iinfo(kind).max < reach}

    def advanced(pointer: Any, index: Any) -> Any:
        if index.dtype.type not in tame:
            index = clamp(as_type(index, _INT64), -reach, reach)
        return pointer + factor * index

    return advanced


def _piece(dtype: np.dtype[Any], k: int) -> Function:
    """The k-th value of this type within a value that is at least as wide, from the lowest bytes on."""
    size = dtype.itemsize
    return lambda x: (x.view(f"u{x.dtype.itemsize}") >> 8 * size * k).astype(f"u{size}").view(dtype)


def _join(dtype: np.dtype[Any]) -> Function:
    """The value of this type that its pieces make."""
    raw = np.dtype(f"u{dtype.itemsize}")

    def whole(*parts: Any) -> Any:
        size = parts[0].dtype.itemsize
        shifted = (part.view(f"u{size}").astype(raw) << 8 * size * k for k, part in enumerate(parts))
        return sum(shifted, raw.type(0)).view(dtype)

    return whole


def _look_up(dtype: np.dtype[Any], *table: int) -> Function:
    entries = np.array(table, dtype)
    return lambda k: entries.take(k, mode="clip")


_ROUNDINGS: dict[str, Function] = {"rte": np.rint, "rtz": np.trunc, "rtp": np.ceil, "rtn": np.floor}


def _conversion(dtype: np.dtype[Any], saturate: bool = False, rounding: str | None = None) -> Function:
    """`convert_T`, with its `_sat` and rounding suffixes. Without them it is C's cast."""

    def to_integer(x: Any) -> Any:
        if is_float(x.dtype):
            x = _ROUNDINGS[rounding or "rtz"](x)
        if not saturate:
            return (np.where(x < 0, x.astype(np.int64).astype(dtype), x.astype(dtype)) if is_float(x.dtype) else x)[()]
        info = np.iinfo(dtype)
        held = np.where(x >= info.max, dtype.type(info.max), np.where(x <= info.min, info.min, x.astype(dtype)))
        return np.where(x != x, 0, held)[()]

    def to_float(x: Any) -> Any:
        near = as_type(x, dtype)
        if rounding in (None, "rte"):
            return near
        got, exact = (np.asarray(value).astype(object) for value in (near, x))  # Python compares them exactly.
        down = (got > exact) & ((rounding == "rtn") | ((rounding == "rtz") & (x > 0)))
        up = (got < exact) & ((rounding == "rtp") | ((rounding == "rtz") & (x < 0)))
        return np.where(down, np.nextafter(near, -np.inf), np.where(up, np.nextafter(near, np.inf), near))[()]

    return to_float if is_float(dtype) else to_integer


_FIXED = OPERATORS | COMPARISONS | UNARY | COMBINING | MULTIPLY_ADD | LANEWISE | RELATIONAL
_WITH_SETTINGS: dict[str, Callable[..., Function]] = {
    "advance": _advance, "convert": _conversion, "piece": _piece, "join": _join, "look up": _look_up,
}  # fmt: skip


@lru_cache(maxsize=1024)
def meaning(operation: str, dtype: np.dtype[Any], settings: tuple[Any, ...] = ()) -> Function:
    """The function of an operation whose result has this type. What it returns is still to be cast to that type."""
    return _FIXED.get(operation) or _WITH_SETTINGS[operation](dtype, *settings)


def loses_information(before: Any, after: Any) -> Any:
    """Where a conversion changed a value. Between integers of one width nothing is lost, since it can be undone."""
    if not is_float(before.dtype) and not is_float(after.dtype) and after.dtype.itemsize >= before.dtype.itemsize:
        return np.False_
    return (as_type(after, before.dtype) != before) & (before == before)
