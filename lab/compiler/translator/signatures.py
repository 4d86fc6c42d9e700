"""Reads a call of a built-in function: its name, and its arguments with their signs.

OpenCL's are declared by clang, and have mangled names. The lab's CUDA headers give each a label, such as
`lab.mul_hi.uuu`: the operation, and the signs of the result and of the parameters.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from lab.compiler.llvm.syntax import Instruction
from lab.compiler.translator import operands, places
from lab.compiler.translator.builder import Builder, Pointer, Value, with_sign
from lab.program.ctype import CType, scalar
from lab.program.instructions import Operand
from lab.report import either, say

_PARAMETER = re.compile(
    r"(?:P|U3AS\d|U7_Atomic|U\d+CL[a-z]+?(?=[KV]|Dv|Dh|[a-z]|S)|[KVr]|Dv\d+_)*(Dh|DF16_|S\d*_|\d+|\w)"
)
_SIGNS = dict.fromkeys("acsilx", "i") | dict.fromkeys("bhtjmy", "u")
_SYNCTHREADS = "llvm.nvvm.barrier.cta.sync.aligned.all"
"""Clang knows that one function of CUDA itself."""
_OF_LLVM = {
    r"abs|s(min|max|add|sub|mul)\b.*|vector\.reduce\.s.*|fptosi.*|ll?r(int|ound)": "iii",
    r"u(min|max|add|sub|mul)\b.*|vector\.reduce\.u.*|fptoui.*": "uuu",
    r"ldexp|scalbl?n|powi": "--i",
}
"""The signs of the intrinsics that depend on them."""
_OF_THE_C_LIBRARY = re.compile(
    r"(a?(?:sin|cos|tan)h?|atan2|cbrt|sqrt|exp(?:2|10|m1)?|log(?:2|10|1p|b)?|ilogb|pow|hypot|erfc?|[lt]gamma|fdim|fma"
    r"|fmod|remainder|remquo|frexp|modf|ldexp|scalbl?n|nextafter|sincos|l{0,2}(?:rint|round)|nearbyint)f?"
)
"""A `__builtin_` function for which LLVM has no intrinsic becomes a call of one of these."""


@dataclass
class Call:
    name: str
    instruction: Instruction
    args: list[Value]
    signs: str
    """Of each parameter, or of what it points to: `i`, `u`, or `-` if it is not known."""
    dtype: np.dtype[Any]
    """Of the result's lanes."""

    @property
    def lanes(self) -> int:
        return len(self.instruction.type.leaves)

    def numbers(self, b: Builder) -> list[list[Operand]]:
        """The arguments, with each pointer as its address."""
        return [[operands.operand(b, part) for part in arg] for arg in self.args]

    def pointer(self, position: int) -> Pointer:
        return operands.as_pointer(self.args[position][0])

    def cell(self, position: int, like: np.dtype[Any]) -> CType:
        """What a parameter points to, given its width."""
        sign = self.signs[position]
        if sign == "-":
            sign = next((t.dtype.kind for t in operands.types_at(self.pointer(position)) if not t.is_compound), "i")
        return scalar(with_sign(like, sign))


def _mangled_signs(parameters: str) -> str:
    """A substitution stands for the last vector, since no built-in function repeats any other type that has a sign."""
    signs, vector = "", "-"
    while match := _PARAMETER.match(parameters):
        sign = vector if match[1][0] == "S" else _SIGNS.get(match[1], "-")
        signs, vector = signs + sign, sign if "Dv" in match[0] else vector
        parameters = parameters[match.end() + (int(match[1]) if match[1].isdigit() else 0) :]
    return signs


def _name_and_signs(b: Builder, symbol: str) -> tuple[str, str]:
    if symbol.startswith("lab."):
        _, name, signs = symbol.split(".")
        return name, signs
    if symbol == _SYNCTHREADS:
        return "__syncthreads", ""
    if of_c := _OF_THE_C_LIBRARY.fullmatch(symbol):
        symbol = f"llvm.{of_c[1]}"
    if symbol.startswith("llvm."):
        name = re.sub(r"(\.(v\d+)?[ifp]\d+)+$", "", symbol)
        return name, next((signs for names, signs in _OF_LLVM.items() if re.fullmatch(names, name[5:])), "")
    if (match := re.match(r"_Z(\d+)", symbol)) and not b.is_cuda:
        end = match.end() + int(match[1])
        return symbol[match.end() : end], "-" + _mangled_signs(symbol[end:])
    if symbol == "printf":
        return symbol, ""
    name = "`new` and `delete`" if symbol.startswith(("_Zn", "_Zd")) else f"`{operands.plain_name(symbol)}`"
    if b.is_cuda:
        raise b.error("unsupported", f"the simulator does not run {name}, which is declared but not defined here.")
    advice = either("give that file with --include", page="paste that definition above the kernel")
    raise b.error(
        "unsupported", say("{name} is not defined here. If the host adds it, {advice}.", name=name, advice=advice)
    )


def read_call(b: Builder, i: Instruction) -> Call:
    name, signs = _name_and_signs(b, i.operands[-1].what[1:].strip('"').removeprefix("\\01"))
    result, signs = signs[:1], signs[1:].ljust(len(i.operands) - 1, "-")
    args: list[Value] = []
    for given, sign, attributes in zip(i.operands[:-1], signs, i.attributes, strict=False):
        if type_ := attributes.get("byval"):
            args.append(places.read(b, operands.pointer(b, given), type_.leaves, attributes.get("align", 1)))
        elif given.type.kind == "pointer":
            args.append(operands.value(b, given))
        else:
            args.append([b.cast(x, with_sign(x.dtype, sign)) for x in operands.numbers(b, given)])
    if result not in ("i", "u"):
        like = (x for arg in args[:1] for x in arg if x is not None and not isinstance(x, Pointer))
        result = next((x.dtype.kind for x in like), "i")
    lane = i.type.leaves[0].type if i.type.leaves else i.type
    dtype = b.truth if lane.kind == "bool" else with_sign(lane.dtype, result)
    return Call(name, i, args, signs, dtype)
