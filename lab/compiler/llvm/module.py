"""A module of LLVM IR. Each part is parsed on first use, since most of what a header defines goes unused."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from lab.compiler.llvm.debug import DebugInfo
from lab.compiler.llvm.syntax import Instruction, Line, Value
from lab.program.ctype import VOID, CType

_NAME = r'(?:"[^"]*"|[-\w.$]+)'
_FUNCTION = re.compile(rf"^(define [^@\n]*(@{_NAME})\(.*)\n((?:(?:[^}}\n].*)?\n)*)\}}", re.MULTILINE)
_ENTRY = re.compile(rf"^(?:attributes )?([%@!#]{_NAME}) = (.*)", re.MULTILINE)
_LABEL = re.compile(rf"({_NAME}):")


class Parameter(NamedTuple):
    name: str
    type: CType
    attributes: dict[str, Any]
    space: int
    """The number of the address space that it points into."""


@dataclass(eq=False)
class Block:
    label: str
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def last(self) -> Instruction:
        return self.instructions[-1]

    def is_named(self, *stems: str) -> bool:
        """Clang's labels, such as `if.then`, tell which construct a block belongs to."""
        return self.label[1:].rstrip("0123456789") in stems


class Global(NamedTuple):
    type: CType
    value: Value | None
    """None if it is defined elsewhere."""
    space: int
    is_fixed: bool
    """Neither a kernel nor the host can change it."""
    record: str | None
    """Its debug record."""


class Function:
    def __init__(self, module: Module, symbol: str, head: str, body: str) -> None:
        self.module, self.symbol, self.head, self.body = module, symbol, head, body
        self.metadata = dict(re.findall(r"(![\w.]+) (!\d+)", head))
        self.is_prepared = False
        """Whether `flow.py` and `idioms.py` have changed its blocks."""

    @cached_property
    def parameters(self) -> list[Parameter]:
        line = self.module.line(self.head.partition(f"{self.symbol}(")[2])

        def parameter() -> Parameter:
            space = line.tokens[line.position + 3] if line.tokens[line.position + 1] == "addrspace" else 0
            type_, attributes = line.type(), line.attributes()
            return Parameter(line.take(), type_, attributes, int(space))

        return line.listed(lambda: Parameter(line.take(), VOID, {}, 0) if line.next == "..." else parameter(), ")")

    @cached_property
    def result(self) -> CType:
        line = self.module.line(self.head)
        list(line.flags())
        return line.type()

    @cached_property
    def entries(self) -> Counter[str]:
        """By label, how many jumps lead to a block."""
        return Counter(label for block in self.blocks for label in block.last.labels)

    @cached_property
    def calls_itself(self) -> bool:
        return f"{self.symbol}(" in self.body

    @property
    def attributes(self) -> dict[str, str]:
        group = re.search(r"\) [^#]*(#\d+)", self.head)
        return dict(re.findall(r'"([^"]+)"="([^"]*)"', self.module.entries[group[1]])) if group else {}

    @cached_property
    def blocks(self) -> list[Block]:
        blocks = [] if _LABEL.match(self.body) else [Block("%entry")]
        for text in re.sub(r"\n  (?=  i\d+ |\])", " ", self.body).split("\n"):  # A switch takes several lines.
            if label := _LABEL.match(text):
                blocks.append(Block(f"%{label[1]}"))
            elif text and (not text.startswith("    #") or text.startswith("    #dbg_declare(ptr")):
                blocks[-1].instructions.append(self.module.line(text).instruction())
        return blocks


class Module:
    def __init__(self, text: str, own_file: str) -> None:
        """All that is not in `own_file` is the lab's."""
        self.text = text
        self.entries = dict(_ENTRY.findall(text))
        self.functions = {symbol: Function(self, symbol, head, body) for head, symbol, body in _FUNCTION.findall(text)}
        self.debug = DebugInfo(self.entries, own_file)
        self._types: dict[str, CType] = {}

    def line(self, text: str) -> Line:
        return Line(text, self._named_type)

    def _named_type(self, name: str) -> CType:
        if name not in self._types:
            text = self.entries[name].removeprefix("type ")
            self._types[name] = VOID if text == "opaque" else self.line(text).type()
        return self._types[name]

    def variable(self, symbol: str) -> Global:
        text = self.entries[symbol]
        head, line = re.split(r"\b(?:global|constant) ", text, maxsplit=1)[0], self.line(text)
        flags = list(line.flags())
        type_ = line.type()
        space, record = re.search(r"addrspace\((\d+)", head), re.search(r"!dbg (!\d+)$", text)
        value = None if {"external", "extern_weak"} & set(flags) else line.value(type_)
        is_fixed = "constant" in flags and "externally_initialized" not in flags
        return Global(type_, value, int(space[1]) if space else 0, is_fixed, record[1] if record else None)

    @cached_property
    def pointed_at(self) -> list[Function]:
        """The functions whose address is taken."""
        named = set(re.findall(rf"(@{_NAME})(?![-\w.$(])", self.text))
        return [function for symbol, function in self.functions.items() if symbol in named]
