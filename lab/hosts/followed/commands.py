"""What a followed host asks of the device, as plain data. Offsets and sizes are in bytes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from lab.hosts.followed.memory import Piece
from lab.program.errors import Site


@dataclass(eq=False)
class Allocation:
    name: str
    """Of the host's variable that points to it, if it has one."""
    size: int | None
    """None for what the caller of a function has allocated."""
    is_symbol: bool = False
    site: Site | None = None
    """Of the call that allocates it."""
    is_managed: bool = False


class At(NamedTuple):
    allocation: Allocation
    offset: int


@dataclass(frozen=True)
class Upload:
    """A copy from the host, or a fill."""

    allocation: Allocation
    pieces: tuple[Piece, ...]
    site: Site
    is_fill: bool = False
    odd_value: int | None = None
    """Of a fill, if it looks like a number and not like a byte."""


@dataclass(frozen=True)
class Download:
    source: At
    size: int
    site: Site
    number: int = field(compare=False)
    too_early: Site | None = None
    """Of managed memory: where the host reads it without having waited."""


@dataclass(frozen=True)
class Copy:
    to: At
    source: At
    size: int
    site: Site


@dataclass(frozen=True)
class Run:
    kernel: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared_bytes: int
    args: tuple[At | bytes | None, ...]
    site: Site


Command = Upload | Download | Copy | Run

_LONGEST_PERIOD = 64


def without_repeats(commands: list[Command]) -> list[Command]:
    """A loop that times the same commands three times or more counts once. Its last turn is the one that is kept."""
    kept: list[Command] = []
    position = 0
    while position < len(commands):
        for period in range(1, min(_LONGEST_PERIOD, (len(commands) - position) // 3) + 1):
            turn, end = commands[position : position + period], position + period
            while commands[end : end + period] == turn:
                end += period
            if end >= position + 3 * period:
                position = end - period
                break
        kept.append(commands[position])
        position += 1
    return kept
