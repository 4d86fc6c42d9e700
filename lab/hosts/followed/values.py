"""What the host's variables hold. A known value is its bits, as a whole number without a sign."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from lab.program.ctype import CType


@dataclass(frozen=True)
class Unknown:
    variables: frozenset[str] = frozenset()
    """Those that it is computed from. A number for each would make it known."""
    from_device: bool = False
    """It depends on what a kernel computed, so no guess may stand in for it."""
    bounds: tuple[int, int] | None = None
    is_garbage: bool = False
    """It was read from memory that nothing has written."""
    has_no_sign: bool = False
    """It is not negative, as what `rand()` gives."""


@dataclass(frozen=True)
class Combined(Unknown):
    """Cells that the host has read back, and has combined one after another."""

    from_device: bool = True
    download: int = 0
    """The position of the copy among the commands."""
    first: int = 0
    step: int = 0
    size: int = 0
    """In bytes: where the cells lie in the allocation, and how wide one is."""
    count: int = 1
    op: str = ""
    """Empty for one cell as it is."""
    start: float | None = None
    dtype: str = ""
    """Of the result."""

    @property
    def key(self) -> tuple[int, int]:
        return self.download, self.first


@dataclass(frozen=True)
class Larger(Unknown):
    """Whether `high` is larger than `low`. It is kept because a choice between the two is a maximum or a minimum."""

    from_device: bool = True
    high: Any = 0
    low: Any = 0
    dtype: str = ""


@dataclass(frozen=True)
class Either(Unknown):
    """One of two addresses, as `std::max` returns."""

    from_device: bool = True
    test: Larger = Larger()
    sides: tuple[int, int] = (0, 0)


Word = int | Unknown


def blend(*values: Any) -> Unknown:
    """What is known of anything that is computed from these."""
    unknown = [value for value in values if isinstance(value, Unknown)]
    variables = frozenset[str]().union(*(value.variables for value in unknown))
    return Unknown(variables, any(value.from_device for value in unknown))


def has_no_sign(value: Any) -> bool:
    """A known value is taken with its sign here. A float's bits have the float's."""
    return value >= 0 if isinstance(value, int) else getattr(value, "has_no_sign", False)


def covering(*values: Any) -> Unknown:
    """A value that may be any of these."""
    ranges = [(value, value) if isinstance(value, int) else getattr(value, "bounds", None) for value in values]
    blended = replace(blend(*values), has_no_sign=all(map(has_no_sign, values)))
    if not (known := [own for own in ranges if own]) or len(known) < len(ranges):
        return blended
    return replace(blended, bounds=(min(low for low, _ in known), max(high for _, high in known)))


def signed(bits: int, size: int) -> int:
    return bits - (bits >> (8 * size - 1) << 8 * size)


def wrapped(number: int, size: int) -> int:
    return number & ((1 << 8 * size) - 1)


_FLOAT_CODES = {2: "<e", 4: "<f", 8: "<d"}


def is_float(type_: CType) -> bool:
    return type_.kind == "scalar" and type_.dtype.kind == "f"


def as_float(bits: int, size: int) -> float:
    return float(struct.unpack(_FLOAT_CODES[size], bits.to_bytes(size, "little"))[0])


def float_bits(number: float, size: int) -> int:
    try:
        return int.from_bytes(struct.pack(_FLOAT_CODES[size], number), "little")
    except OverflowError:
        return float_bits(math.copysign(math.inf, number), size)


def number_of(bits: int, dtype: str) -> float:
    """`dtype` is a code of NumPy's, such as `f4`."""
    size = int(dtype[1:])
    return as_float(bits, size) if dtype[0] == "f" else signed(bits, size) if dtype[0] == "i" else bits


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


_OF_BITS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "udiv": operator.floordiv, "urem": operator.mod,
    "and": operator.and_, "or": operator.or_, "xor": operator.xor,
    "shl": lambda a, b: a << b % 64, "lshr": lambda a, b: a >> b % 64,
}  # fmt: skip
_OF_SIGNED: dict[str, Callable[[int, int], int]] = {
    "sdiv": _quotient, "srem": lambda a, b: a - b * _quotient(a, b), "ashr": lambda a, b: a >> b % 64,
}  # fmt: skip
_OF_FLOATS: dict[str, Callable[[float, float], float]] = {
    "fadd": operator.add, "fsub": operator.sub, "fmul": operator.mul, "fdiv": operator.truediv, "frem": math.fmod,
}  # fmt: skip
ARITHMETIC = (*_OF_BITS, *_OF_SIGNED, *_OF_FLOATS)
CASTS = (
    "trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp", "ptrtoint", "inttoptr",
    "bitcast",
)  # fmt: skip
_RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge,
    "rd": lambda a, b: a == a and b == b, "no": lambda a, b: a != a or b != b,
}  # fmt: skip


def calculate(opcode: str, a: Word, b: Word, size: int) -> Word:
    if isinstance(a, int) and isinstance(b, int):
        try:
            if opcode in _OF_BITS:
                return wrapped(_OF_BITS[opcode](a, b), size)
            if opcode in _OF_SIGNED:
                return wrapped(_OF_SIGNED[opcode](signed(a, size), signed(b, size)), size)
            return float_bits(_OF_FLOATS[opcode](as_float(a, size), as_float(b, size)), size)
        except (ZeroDivisionError, ValueError, KeyError):
            return Unknown()
    if isinstance(a, int) and opcode == "add":
        a, b = b, a
    signs = (has_no_sign(signed(own, size) if isinstance(own, int) else own) for own in (a, b))
    result = replace(blend(a, b), has_no_sign=all(signs) and not opcode.endswith("sub"))
    if isinstance(a, Unknown) and isinstance(b, int):  # Such as `rand() % 10 + 1`.
        number = signed(b, size) * (-1 if opcode == "sub" else 1)
        if opcode in ("srem", "urem", "and") and number > 0:
            return replace(result, bounds=(0, number - (opcode != "and")))
        if opcode in ("add", "sub") and a.bounds:
            return replace(result, bounds=(a.bounds[0] + number, a.bounds[1] + number))
    return result


def compare(predicate: str, a: Word, b: Word, type_: CType) -> Word:
    dtype = f"{'f' if is_float(type_) else 'i' if predicate[0] == 's' else 'u'}{type_.size}"
    if isinstance(a, int) and isinstance(b, int):
        return int(_RELATIONS[predicate[-2:]](number_of(a, dtype), number_of(b, dtype)))
    if predicate[-2] in "lg" and (isinstance(a, Combined) or isinstance(b, Combined)):
        high, low = (a, b) if predicate[-2] == "g" else (b, a)
        return Larger(high=high, low=low, dtype=dtype)
    return blend(a, b)


def convert(opcode: str, value: Word, old: CType, new: CType) -> Word:
    if isinstance(value, Unknown):
        keeps_it = opcode in ("zext", "sext", "fpext", "fptrunc", "trunc") or not isinstance(value, Combined)
        return value if keeps_it else blend(value)
    try:
        number: Any = as_float(value, old.size) if opcode.startswith("fp") else value
        if opcode in ("sext", "sitofp"):
            number = -value if old.kind == "bool" else signed(value, old.size)
        if opcode.endswith("tofp") or opcode in ("fpext", "fptrunc"):
            return float_bits(number, new.size)
        return int(number) & 1 if new.kind == "bool" else wrapped(int(number), new.size)
    except (KeyError, OverflowError, ValueError):  # A long double, or an infinity.
        return Unknown()


def extended(op: str, so_far: Word, cell: Word, dtype: str) -> Combined | None:
    """None unless `cell` is the next one that was read back."""
    if not isinstance(cell, Combined) or cell.op:
        return None
    if isinstance(so_far, int):
        return replace(cell, op=op, start=number_of(so_far, dtype), dtype=dtype)
    if not isinstance(so_far, Combined) or so_far.op not in ("", op) or so_far.download != cell.download:
        return None
    step = so_far.step or cell.first - so_far.first
    if not step and op in ("max", "min"):
        return replace(so_far, op=op, dtype=dtype)
    if step and cell.first == so_far.first + step * so_far.count:
        return replace(so_far, op=op, dtype=dtype, step=step, count=so_far.count + 1)
    return None
