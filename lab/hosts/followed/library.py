"""What the host's calls of C and C++ come to. Nothing is printed, timed or read: what such a call gives is unknown."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lab.compiler.llvm.syntax import Instruction
from lab.hosts.followed import values
from lab.hosts.followed.machine import Ended, Machine
from lab.hosts.followed.memory import ENDLESS, Repeated
from lab.hosts.followed.values import Combined, Unknown, blend

_NOT_RUN = re.compile(
    r"_ZN?K?St3__1(ls|rs|\d+(basic_(\w{0,9}?stream|\w{0,6}?buf|string|ios)|ios_base|locale|chrono|\w{0,30}?_(engine|"
    r"distribution)|random_device|getline|(stable_)?sort|(random_)?shuffle|to_string|endl|flush|__fs))"
    r"|_ZN6thrust12__algorithms4fold"
)
"""Parts of the C++ library, and of Thrust, whose code is in their headers."""
_FILLS = re.compile(
    r".*scanf|f?read|fgets|getline|getopt\w*|gettimeofday|clock_gettime|__lab_touch|_ZN?K?St3__1(rs|.*(istream.*"
    r"(rs|read|get)|\d(getline|sort|shuffle|random_shuffle)))|_Z(?!N?K?S)"
)
"""Those that may write to what they are given. The last are the program's own, from another file."""
_ENDS = re.compile(r"_?_?[eE]xit|abort|__assert_fail|__cxa_(re)?throw|llvm\.trap")
_ANSWERS = {"getenv": 0, "getopt": 2**32 - 1, "getopt_long": 2**32 - 1, "__cxa_atexit": 0, "llvm.is.constant": 0}
_MATHS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in "ceil floor trunc sqrt log log2 log10 exp exp2 pow fabs fmod".split()},  # noqa: SIM905
    **dict.fromkeys(("round", "lround", "llround"), lambda x: math.copysign(math.floor(abs(x) + 0.5), x)),
    **dict.fromkeys(("fmax", "maxnum", "smax"), max), **dict.fromkeys(("fmin", "minnum", "smin"), min),
    **dict.fromkeys(("abs", "labs", "llabs"), abs), "rint": round, "fmuladd": lambda a, b, c: a * b + c,
    "ctpop": int.bit_count, "cttz": lambda x, _: (x & -x).bit_length() - 1, "expect": lambda x, _: x,
}  # fmt: skip


def answer(machine: Machine, symbol: str, call: Instruction, arguments: list[Any]) -> Any:
    """NotImplemented for a function whose own body is to run."""
    name, memory = re.sub(r"(\.(p0|[if]\d+))+$", "", symbol[1:]), machine.memory
    if symbol in machine.module.functions and not _NOT_RUN.match(name):
        return NotImplemented
    if _ENDS.fullmatch(name):
        raise Ended
    if name in _ANSWERS:
        return _ANSWERS[name]
    match name.removeprefix("llvm."), arguments:
        case ("malloc" | "_Znwm" | "_Znam" | "_ZnwmSt11align_val_t", [size, *_]) | ("aligned_alloc", [_, size]):
            return memory.allocate(size if isinstance(size, int) else ENDLESS).address
        case "calloc", [count, size]:
            size = values.calculate("mul", count, size, 8)
            return memory.allocate(size if isinstance(size, int) else ENDLESS, content=Repeated(b"\0")).address
        case "memcpy" | "memmove", [int(to), int(source), int(size), *_]:
            memory.copy(to, source, size)
            return to
        case "memset", [int(to), int(byte), int(size), *_]:
            memory.fill(to, size, Repeated(bytes([byte % 256])))
            return to
        case "memcpy" | "memmove" | "memset", [to, *_]:
            forget(machine, to)
            return to
        case "umul.with.overflow" | "uadd.with.overflow", [a, b]:
            return [values.calculate(name[6:9], a, b, call.operands[0].type.size), 0]
        case "threadlocal.address", [address]:
            return address
        case "ctlz", [int(bits), _]:
            return 8 * call.type.size - bits.bit_length()
        case short, _ if function := _MATHS.get(short) or _MATHS.get(short.removesuffix("f")):
            return _maths(machine, function, call, arguments)
    if may_write(symbol):
        for argument, operand in zip(arguments, call.operands, strict=False):
            if operand.type.kind == "pointer":
                forget(machine, argument)
    if call.type.kind == "pointer":
        return memory.allocate(ENDLESS, content=Unknown()).address
    return replace(blend(*arguments), has_no_sign=name in ("rand", "random", "drand48", "lrand48"))


def may_write(symbol: str) -> bool:
    return bool(_FILLS.match(symbol, 1))


def forget(machine: Machine, address: Any) -> None:
    """From this address to the end of its array."""
    if isinstance(address, int):
        area, offset = machine.memory.find(address)
        is_field = area.name and 8 < area.size <= 64 and offset
        machine.memory.fill(address, 4 if is_field else area.size - offset, Unknown())


def _maths(machine: Machine, function: Callable[..., float], call: Instruction, arguments: list[Any]) -> Any:
    types = [f"{'f' if values.is_float(own.type) else 'i'}{own.type.size}" for own in call.operands]
    if function in (max, min) and any(isinstance(argument, Combined) for argument in arguments):
        return machine.combine(function.__name__, arguments[0], arguments[1], types[0])
    try:
        number = function(*map(values.number_of, arguments, types))
        is_float = values.is_float(call.type)
        return values.float_bits(number, call.type.size) if is_float else values.wrapped(int(number), call.type.size)
    except (
        AttributeError,
        TypeError,
        ValueError,
        OverflowError,
        KeyError,
    ):  # An argument is unknown, or has no result.
        return blend(*arguments)
