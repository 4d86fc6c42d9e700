"""What the host's IR shows without a run: which code can lead to a launch, and where two branches meet again."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, reduce
from operator import and_

from lab.compiler.llvm.module import Block, Function, Module

STUB = "__device_stub__"
"""Clang gives each kernel a function of the host with this in its name, which launches it."""
REFUSED = "@__lab_refused_"
"""With a number after it, it is called in place of a body that did not compile."""
_SYMBOL = re.compile(r'@(?:"[^"]*"|[-\w.$]+)')
_WITH_THE_DEVICE = re.compile(r"cuda(Mem(cpy|set)|Malloc|Launch)")


class Flow:
    """The blocks of one function."""

    def __init__(self, function: Function) -> None:
        self.blocks = {block.label: block for block in function.blocks}
        self.order = {label: position for position, label in enumerate(self.blocks)}

    def reached(self, start: str, without: Iterable[str | None] = ()) -> list[Block]:
        seen, pending, found = set(without), [start], []
        while pending:
            if (label := pending.pop()) not in seen:
                seen.add(label)
                found.append(self.blocks[label])
                pending += found[-1].last.labels
        return found

    @cached_property
    def _followers(self) -> dict[str, int]:
        """For each block, as bits: those on every way from it to a return. A way that ends the program is no way."""
        every = (1 << len(self.blocks)) - 1
        found, before = dict.fromkeys(self.blocks, every), None
        while found != before:
            before = dict(found)
            for label, block in reversed(self.blocks.items()):
                later = (
                    0 if block.last.opcode == "ret" else reduce(and_, map(found.__getitem__, block.last.labels), every)
                )
                found[label] = later | 1 << self.order[label]
        return found

    def meeting(self, label: str) -> str | None:
        """The first block that all of this one's branches come to."""
        others = self._followers[label] & ~(1 << self.order[label])
        return next((own for own, followers in self._followers.items() if followers == others), None)


class Calls:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.named = {symbol: set(_SYMBOL.findall(function.body)) for symbol, function in module.functions.items()}
        self.named |= {name: set(_SYMBOL.findall(text)) for name, text in module.entries.items() if name[0] == "@"}
        self._users = defaultdict(list)
        for user, symbols in self.named.items():
            for symbol in symbols:
                self._users[symbol].append(user)
        self.launching = self._leading_to(s for s in self._users if STUB in s or s.startswith(REFUSED))
        self._working = self.launching | self._leading_to(filter(_WITH_THE_DEVICE.search, self._users))
        self.flow = cache(Flow)

    def _leading_to(self, symbols: Iterable[str]) -> set[str]:
        found, pending = set(), list(symbols)
        while pending:
            if (symbol := pending.pop()) not in found:
                found.add(symbol)
                pending += self._users.get(symbol, ())
        return found

    def reached(self, symbol: str) -> list[str]:
        found = [symbol]
        for own in found:
            found += sorted(self.named.get(own, set()).difference(found) & self.launching)
        return found

    def weight(self, blocks: Iterable[Block]) -> int:
        """2 if they may launch, 1 if they may only allocate or copy, and else 0."""
        names = [value.what for block in blocks for one in block.instructions for value in one.operands]
        symbols = {name for name in names if isinstance(name, str)}
        return 2 if symbols & self.launching else int(bool(symbols & self._working))
