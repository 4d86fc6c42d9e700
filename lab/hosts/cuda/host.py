"""What the runtime knows of the program that calls it."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from lab.hosts.watch.calls import Place
from lab.plan import Array


class Statement(NamedTuple):
    """Where a call is made."""

    place: Place
    is_asked: bool = True
    """The program looks at what the call returns."""
    variable: str = ""
    """The variable whose address is the call's first argument."""


class BadAddress(Exception):
    """The program has no such memory."""


class Stop(Exception):
    """The program cannot go on, for a reason that has been reported. With a signal's number, it crashes."""

    def __init__(self, signal: int = 0) -> None:
        self.signal = signal


class Host(Protocol):
    """The program's own memory."""

    def read(self, address: int, size: int) -> Array:
        """Its bytes."""

    def write(self, address: int, data: Array) -> None: ...

    def provide(self, size: int) -> int:
        """The address of new memory, which is to be pinned or managed."""
