"""Pinned and managed memory, which the host uses directly. The lab keeps a copy, and takes the pages away when it must
hear of the host's next use: while a command may still use them, and while they hold a result that nobody has read.
"""

from __future__ import annotations

import mmap
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lab.hosts.cuda.memory import Allocation
from lab.hosts.native.process import Process
from lab.hosts.watch.ranges import Ranges
from lab.plan import Array

NOTHING, READING, ANYTHING = 0, mmap.PROT_READ, mmap.PROT_READ | mmap.PROT_WRITE
_WORD = 4
_BY_CHANCE = 2**20
"""Of so many words that the host writes, one may happen to stay as it was."""


@dataclass
class Shared:
    """The host's side of one allocation. That of a variable, or of memory that was pinned later, is always open."""

    process: Process
    allocation: Allocation
    data: Array
    on_change: Callable[[Ranges], object]
    unread: Ranges | None = None
    """What the device has written last, until the host first uses it."""
    _rule: int = NOTHING
    _pages: dict[int, int] = field(default_factory=dict)
    """What the host may do, and the pages on which it may do more."""
    _may_have_changed: bool = False

    def allow(self, protection: int) -> None:
        self._may_have_changed |= protection == ANYTHING or not self.allocation.is_provided
        if self.allocation.is_provided and (protection != self._rule or self._pages):
            self.process.protect(self.allocation.address, self.allocation.size, protection)
            self._rule, self._pages = protection, {}

    def allowed_at(self, offset: int) -> int:
        return self._pages.get(offset // mmap.PAGESIZE, self._rule)

    def allow_page(self, offset: int, protection: int) -> None:
        self._may_have_changed |= protection == ANYTHING
        self._pages[page := offset // mmap.PAGESIZE] = protection
        self.process.protect(self.allocation.address + page * mmap.PAGESIZE, mmap.PAGESIZE, protection)

    def fetch(self) -> None:
        """What the host has written shows as a difference from the copy, which begins as garbage."""
        if self._may_have_changed:
            self.allow(ANYTHING)
            new = self.process.read(self.allocation.address, self.allocation.size)
            grain = 1 if len(new) % _WORD else _WORD
            differs = new.view(f"u{grain}") != self.data.view(f"u{grain}")
            if len(differs) - np.count_nonzero(differs) <= len(differs) // (_BY_CHANCE if grain > 1 else 64):
                differs[:] = True
            self.data[:], self._may_have_changed = new, False
            if differs.any():
                self.on_change(Ranges.where(differs, grain))

    def send(self, where: Ranges) -> None:
        """After `fetch`, and a change of the copy."""
        self.allow(ANYTHING)
        start, stop = int(where.starts[0]), int(where.stops[-1])
        self.process.write(self.allocation.address + start, self.data[start:stop])
        self._may_have_changed = False
