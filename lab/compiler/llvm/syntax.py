"""Parses one line of LLVM IR: types, constants and instructions."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lab.floats import BFLOAT16, is_float
from lab.program.ctype import VOID, CType, Field, array_of, scalar, vector_of

Item = TypeVar("Item")

_TOKEN = re.compile(r'[%@c!]?"[^"]*"|<\{|\}>|[%@!#$]?[-+\w.$]+|\S')
_TYPE_START = re.compile(r"i\d+$|[%\[<{]|(ptr|void|half|bfloat|float|double|fp128|x86_fp80|target|label|metadata)$")
_VALUE_START = re.compile(r'[%@\[<{\d-]|c"|(true|false|null|undef|poison|zeroinitializer|splat|asm|blockaddress)$')
_CASTS = frozenset(
    "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast addrspacecast".split()  # noqa: SIM905
)
_EXPRESSIONS = _CASTS | {"getelementptr", "add", "sub", "xor", "extractelement", "insertelement", "shufflevector"}
_NAMED_CONSTANTS = {"true": 1, "false": 0, "null": 0, "zeroinitializer": 0, "undef": None, "poison": None}

TRUTH = CType("bool", 1, np.dtype(np.uint8), signless=True)
POINTER = CType("pointer", 8, align=8, signless=True)
_LONG = scalar(np.int64, signless=True)
WIDE = CType("struct", 16, fields=(Field("", 0, _LONG), Field("high", 8, _LONG)), align=16, signless=True)
"""An integer of 128 bits."""


@cache
def _primitive(name: str) -> CType:
    """One that NumPy lacks gets its type of raw bytes, and `count` says how many of those it uses."""
    codes = {"i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "half": "f2", "float": "f4", "double": "f8"}
    size = -(-int(name[1:]) // 8) if name[1:].isdigit() else 16
    special = {"bfloat": scalar(BFLOAT16, signless=True), "i1": TRUTH, "i128": WIDE}
    special |= dict.fromkeys(("void", "label", "metadata"), VOID)
    if name in special or name in codes:
        return special.get(name) or scalar(codes[name], signless=True)
    return replace(scalar(f"V{1 << (size - 1).bit_length()}", signless=True), count=size)


class Value(NamedTuple):
    type: CType
    what: Any
    """A name with its `%` or `@`, a number, a list of values, bytes, an instruction, or None if it is undefined.

    The number 0 stands for all zeros in any type.
    """


@dataclass(eq=False)
class Instruction:
    opcode: str
    type: CType = VOID
    """Of its result."""
    operands: list[Value] = field(default_factory=list)
    """A call has its function last."""
    name: str = ""
    """Of its result. Clang's names, such as `%tobool`, tell which construct it belongs to."""
    flags: list[str] = field(default_factory=list)
    """Such as `volatile`, `nsw` and a comparison's predicate."""
    labels: list[str] = field(default_factory=list)
    subject: CType = VOID
    """What an `alloca` makes room for, or what a `getelementptr` steps through."""
    attributes: list[dict[str, Any]] = field(default_factory=list)
    """Of each argument of a call, such as `align` and `byval`."""
    align: int = 1
    indices: list[int] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)

    @property
    def location(self) -> str | None:
        return self.metadata.get("!dbg")

    def is_named(self, *stems: str) -> bool:
        return self.name[1:].rstrip("0123456789") in stems


def unquoted(text: str) -> bytes:
    """LLVM writes a byte as a backslash and two hexadecimal digits."""
    escaped = re.sub(
        r"\\(\\|[0-9A-F]{2})", lambda m: m[0] if m[1] == "\\" else f"\\x{m[1]}", text.partition('"')[2][:-1]
    )
    return escaped.encode().decode("unicode_escape").encode("latin-1")


class Line:
    """A cursor over the tokens of a line. `named` gives the type that a name such as `%struct.Pair` stands for."""

    def __init__(self, text: str, named: Callable[[str], CType]) -> None:
        self.tokens: list[str] = [*_TOKEN.findall(text), ""]
        self.position, self.named = 0, named

    @property
    def next(self) -> str:
        return self.tokens[self.position]

    def take(self) -> str:
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, token: str) -> bool:
        found = self.tokens[self.position] == token
        self.position += found
        return found

    def skip_brackets(self) -> list[str]:
        start, depth = self.position, 0
        while depth := depth + {"(": 1, ")": -1}.get(self.take(), 0):
            pass
        return self.tokens[start + 1 : self.position - 1]

    def listed(self, item: Callable[[], Item], closer: str) -> list[Item]:
        items = []
        while not self.accept(closer):
            items.append(item())
            self.accept(",")
        return items

    def flags(self) -> Iterator[str]:
        """The words before the next type."""
        while self.next and not _TYPE_START.match(self.next):
            yield self.take()
            if self.next == "(":
                self.skip_brackets()

    def type(self) -> CType:
        match token := self.take():
            case "ptr" | "target":
                if self.accept("addrspace") or token == "target":
                    self.skip_brackets()
                return POINTER
            case "[" | "<":
                count, _, element, _ = int(self.take()), self.take(), self.type(), self.take()
                return (array_of if token == "[" else vector_of)(element, count)
            case "{" | "<{":
                return _struct(self.listed(self.type, "}" if token == "{" else "}>"), is_packed=token == "<{")
        return self.named(token) if token[0] == "%" else _primitive(token)

    def attributes(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        while self.next not in (",", ")", *_EXPRESSIONS) and not _VALUE_START.match(self.next):
            word = self.take()
            if word in ("byval", "sret"):
                _, found[word], _ = self.take(), self.type(), self.take()
            elif word == "align":
                found[word] = int(self.take())
            elif self.next == "(":
                self.skip_brackets()
        return found

    def typed(self) -> Value:
        return self.value(self.type())

    def value(self, type_: CType) -> Value:
        token = self.take()
        if token[0] in "%@":
            return Value(type_, token)
        if token in _NAMED_CONSTANTS:
            return Value(type_, _NAMED_CONSTANTS[token])
        if closer := {"[": "]", "<": ">", "{": "}", "<{": "}>"}.get(token):
            return Value(type_, self.listed(self.typed, closer))
        if token.startswith('c"'):
            return Value(type_, unquoted(token))
        if token == "splat":
            self.take()
            return Value(type_, self.listed(self.typed, ")") * type_.count)
        if token in _EXPRESSIONS or token == "blockaddress":
            return Value(type_, self._expression(token, type_))
        if type_ is WIDE:
            return Value(type_, [Value(_LONG, half) for half in reversed(divmod(int(token), 2**64))])
        return Value(type_, _float(token) if is_float(type_.dtype) or "x" in token else int(token))

    def _expression(self, opcode: str, type_: CType) -> Instruction:
        made = Instruction(opcode, type_)
        while self.next != "(" or self.tokens[self.position - 1] == "inrange":
            self.skip_brackets() if self.next == "(" else self.take()
        if opcode == "blockaddress":
            self.skip_brackets()
            return made
        self.take()
        if opcode == "getelementptr":
            made.subject, _ = self.type(), self.take()
        if opcode in _CASTS:
            made.operands, _, _, _ = [self.typed()], self.take(), self.type(), self.take()
        else:
            made.operands = self.listed(self.typed, ")")
        return made

    def instruction(self) -> Instruction:
        name = self.take() if self.next[0] == "%" else ""
        self.accept("=")
        while self.next in ("tail", "notail", "musttail"):
            self.take()
        made = Instruction(self.take(), name=name)
        if made.opcode == "#dbg_declare":
            _, made.operands, _, made.metadata["!variable"] = self.take(), [self.typed()], self.take(), self.take()
            made.metadata["!dbg"] = self.tokens[-3]
            return made
        if made.opcode not in ("fence", "unreachable", "indirectbr"):
            made.flags = list(self.flags())
            self._operands(made)
        for key, value in zip(self.tokens[self.position :], self.tokens[self.position + 1 :], strict=False):
            if key == "align":
                made.align = int(value)
            elif key in ("!dbg", "!llvm.loop"):
                made.metadata[key] = value
        return made

    def _operands(self, made: Instruction) -> None:
        match made.opcode:
            case "alloca":
                made.type, made.subject = POINTER, self.type()
                made.operands = self._others(made)
            case "load":
                made.type = self.type()
                made.operands = self._others(made)
            case "getelementptr":
                made.type, made.subject = POINTER, self.type()
                made.operands = self._others(made)
            case "call":
                self._call(made)
            case "phi":
                made.type = self.type()
                while self.accept("["):
                    value, _, label, _ = self.value(made.type), self.take(), self.take(), self.take()
                    made.operands.append(value)
                    made.labels.append(label)
                    self.accept(",")
            case "ret" if self.accept("void"):
                pass
            case "br" | "switch":
                while self.next and not self.next.startswith("!"):
                    if self.accept("label"):
                        made.labels.append(self.take())
                    elif not (self.accept(",") or self.accept("[") or self.accept("]")):
                        made.operands.append(self.typed())
            case opcode if opcode in _CASTS:
                made.operands, _, made.type = [self.typed()], self.take(), self.type()
            case _:
                made.operands = [self.typed()]
                made.operands += self._others(made)
                made.type = _result_type(made)

    def _others(self, made: Instruction) -> list[Value]:
        """The operands after a comma. The second one of an operator is written without its type."""
        found = []
        while self.accept(",") and self.next != "align" and self.next != "addrspace" and self.next[:1] != "!":
            if made.opcode in ("extractvalue", "insertvalue") and self.next.isdigit():
                made.indices.append(int(self.take()))
            elif made.operands and made.opcode in _WITH_ONE_TYPE:
                found.append(self.value(made.operands[0].type))
            else:
                found.append(self.typed())
        return found

    def _call(self, made: Instruction) -> None:
        made.type = self.type()
        if self.next == "(":
            self.skip_brackets()
        if self.next == "asm":
            made.opcode = "asm"
            return
        function, _ = self.value(POINTER), self.take()

        def argument() -> Value:
            type_ = self.type()
            made.attributes.append(self.attributes() if type_ is not VOID else {})
            return self.value(type_) if type_ is not VOID else Value(type_, self.take())

        made.operands = [*self.listed(argument, ")"), function]


_WITH_ONE_TYPE = frozenset(
    "add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem icmp fcmp".split()  # noqa: SIM905
)


def member(type_: CType, indices: list[int]) -> Field:
    """The part of an aggregate that these indices lead to."""
    offset = 0
    for index in indices:
        part = type_.fields[index] if type_.kind == "struct" else Field("", index * type_.element.size, type_.element)
        offset, type_ = offset + part.offset, part.type
    return Field("", offset, type_)


def _result_type(made: Instruction) -> CType:
    first, last = made.operands[0].type, made.operands[-1].type
    match made.opcode:
        case "icmp" | "fcmp":
            return vector_of(TRUTH, first.count) if first.kind == "vector" else TRUTH
        case "select" | "atomicrmw":
            return last
        case "cmpxchg":
            return _struct([last, TRUTH], is_packed=False)
        case "extractelement":
            return first.element
        case "shufflevector":
            return vector_of(first.element, last.count)
        case "extractvalue":
            return member(first, made.indices).type
    return first


def _struct(members: list[CType], is_packed: bool) -> CType:
    fields, size, align = [], 0, 1
    for part in members:
        own = 1 if is_packed else part.align
        size, align = size + -size % own, max(align, own)
        fields.append(Field("", size, part))
        size += part.size
    return CType("struct", size + -size % align, fields=tuple(fields), align=align, signless=True)


def _float(token: str) -> float:
    """What has no short decimal form is written as the bits of a double, or after `0xH` as those of a half."""
    if not token.startswith("0x"):
        return float(token)
    if token[2] == "R":  # A bfloat16 is the upper half of a float.
        return float(struct.unpack(">f", bytes.fromhex(f"{token[3:]}0000"))[0])
    if token[2] in "KLM":
        return 0.0
    code, digits = (">e", token[3:]) if token[2] == "H" else (">d", token[2:].zfill(16))
    return float(struct.unpack(code, bytes.fromhex(digits))[0])
