"""The one table of what each operation means: C's operators and conversions, and the built-in functions."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from lab.floats import is_float
from lab.program.elementwise import Function, as_type, clamp
from lab.program.functions import COMBINING, LANEWISE, MULTIPLY_ADD, RELATIONAL
from lab.program.functions.rounding import ROUNDED, directed, redirected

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
        if type(index) is np.uint64 and (steps := int(index)) <= reach:  # `astype` is slow on a scalar.
            return pointer + scale * steps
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


def _truncated(a: int, b: int) -> int:
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1) if b else 0


_OF_WIDE: dict[str, Callable[..., Any]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "and": operator.and_, "or": operator.or_,
    "xor": operator.xor, "div": _truncated, "rem": lambda a, b: a - _truncated(a, b) * b,
    "shl": lambda a, b: a << b % 128, "shr": lambda a, b: a >> b % 128, "itofp": float,
    "eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge,
}  # fmt: skip


def _wide(dtype: np.dtype[Any], operation: str, first_bit: int) -> Function:
    """One of LLVM's operations on integers of 128 bits, each in two halves. It gives the result from that bit on."""
    function = _OF_WIDE.get(operation) or _OF_WIDE.get(operation[1:])
    spare = 0 if operation[0] == "u" or operation == "lshr" else 2**127

    def one(*parts: Any) -> Any:
        if function is None:  # The conversion of a float.
            return (int(parts[0]) if math.isfinite(parts[0]) else 0) >> first_bit & 2**64 - 1
        whole = (low % 2**64 + (high << 64) for low, high in zip(parts[::2], parts[1::2], strict=True))
        result = function(*((x + spare) % 2**128 - spare for x in whole))
        return result if dtype.kind == "f" else result >> first_bit & 2**64 - 1

    each = np.vectorize(one, [dtype if dtype.kind == "f" else np.uint64])
    return lambda *args: each(*(np.asarray(x).astype(object) for x in args))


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
        if rounding is None or rounding == "rte":
            return near
        got, exact = (np.asarray(value).astype(object) for value in (near, x))  # Python compares them exactly.
        return redirected(near, got > exact, got < exact, rounding)

    return to_float if is_float(dtype) else to_integer


_FIXED = OPERATORS | COMPARISONS | UNARY | COMBINING | MULTIPLY_ADD | LANEWISE | RELATIONAL
_WITH_SETTINGS: dict[str, Callable[..., Function]] = {
    "advance": _advance, "convert": _conversion, "piece": _piece, "join": _join, "look up": _look_up,
    "wide": _wide,
}  # fmt: skip


@lru_cache(maxsize=1024)
def meaning(operation: str, dtype: np.dtype[Any], settings: tuple[Any, ...] = ()) -> Function:
    """The function of an operation whose result has this type. What it returns is still to be cast to that type."""
    if settings and operation in ROUNDED:
        return directed(operation, dtype, *settings)
    return _FIXED.get(operation) or _WITH_SETTINGS[operation](dtype, *settings)


def loses_information(before: Any, after: Any) -> Any:
    """Where a conversion changed a value. Between integers of one width nothing is lost, since it can be undone."""
    if not is_float(before.dtype) and not is_float(after.dtype) and after.dtype.itemsize >= before.dtype.itemsize:
        return np.False_
    return (as_type(after, before.dtype) != before) & (before == before)
