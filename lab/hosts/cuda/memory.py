"""Which memory a program has allocated, and where a pointer points. It holds no contents."""

from __future__ import annotations

from bisect import bisect_right, insort
from dataclasses import dataclass
from enum import IntEnum
from operator import attrgetter
from typing import NamedTuple

from lab.hosts.cuda.errors import Code, Failure
from lab.hosts.watch.calls import Place
from lab.hosts.watch.ranges import Ranges
from lab.report import say

FIRST_DEVICE_ADDRESS = 0x2000_0000_0000
"""No system gives a program memory there, so the host crashes if it follows a device's pointer."""
_APART = 1 << 24
"""Device memory lies so far apart that a pointer a little outside of it still tells which is meant."""
_ADDRESS = attrgetter("address")


class Kind(IntEnum):
    """As in cudaMemoryType."""

    PAGEABLE = 0
    PINNED = 1
    DEVICE = 2
    MANAGED = 3


@dataclass(eq=False)
class Allocation:
    kind: Kind
    address: int
    size: int
    place: Place
    name: str = ""
    """The host's variable that got its address."""
    freed_at: Place | None = None
    is_variable: bool = False
    """It is declared `__device__`, `__constant__` or `__managed__`."""
    is_provided: bool = False
    """It lies in the host, on pages of its own."""

    @property
    def title(self) -> str:
        if self.is_variable:
            return self.name
        return self.name or say("the memory of line {line}", line=self.place.line)


class Side(NamedTuple):
    """The bytes that one end of a copy covers: within an allocation, or else by their addresses in the host."""

    allocation: Allocation | None
    where: Ranges

    @property
    def is_on_the_host(self) -> bool:
        return self.allocation is None or self.allocation.kind == Kind.PINNED


class Memory:
    def __init__(self) -> None:
        self.allocations: list[Allocation] = []
        """By address. Those that were freed stay, since no address is used twice."""
        self._next = FIRST_DEVICE_ADDRESS

    @property
    def used(self) -> int:
        return sum(own.size for own in self.allocations if own.kind == Kind.DEVICE and not own.freed_at)

    def device_address(self, size: int) -> int:
        address = self._next + _APART
        self._next = address + -(-size // _APART) * _APART + _APART
        return address

    def add(self, allocation: Allocation) -> Allocation:
        insort(self.allocations, allocation, key=_ADDRESS)
        return allocation

    def is_named_alone(self, allocation: Allocation) -> bool:
        """A function that allocates for its callers gives all its allocations the name of its own variable."""
        others = (own.name for own in self.allocations if own is not allocation and not own.freed_at)
        return bool(allocation.name) and allocation.name not in others

    def find(self, address: int, may_be_past: bool = True) -> Allocation | None:
        """A kernel may be given a pointer to the end of an array, as a bound."""
        slack = _APART if FIRST_DEVICE_ADDRESS <= address < self._next else 0
        if not (index := bisect_right(self.allocations, address + slack, key=_ADDRESS)):
            return None
        found = self.allocations[index - 1]
        return found if slack or address < found.address + found.size + may_be_past else None

    def side(self, address: int, width: int, rows: int, slices: int, pitch: int, slice_rows: int) -> Side:
        if rows * slices > 1 and pitch < width:
            reason = say(
                "its rows are {width:,} bytes wide, but its pitch is {pitch:,}. Both count bytes, and the pitch is the "
                "distance from one row to the next.",
                width=width, pitch=pitch,
            )  # fmt: skip
            raise Failure(Code.InvalidPitchValue, reason)
        if (allocation := self.find(address, may_be_past=False)) is None:
            return Side(None, Ranges.rectangle((address,), (width, rows, slices), (pitch, pitch * slice_rows)))
        require_live(allocation)
        start = address - allocation.address
        end = start + width + (rows - 1 + (slices - 1) * slice_rows) * pitch
        if start < 0 or not 0 <= end <= allocation.size:
            raise _too_small(allocation, start, end % 2**64)
        return Side(allocation, Ranges.rectangle((start,), (width, rows, slices), (pitch, pitch * slice_rows)))


def require_live(allocation: Allocation) -> None:
    if allocation.freed_at:
        reason = say(
            "{name} was freed on line {line}. Free memory once, after its last use.",
            name=allocation.title, line=allocation.freed_at.line,
        )  # fmt: skip
        raise Failure(Code.InvalidValue, reason, related=allocation.freed_at)


def _too_small(allocation: Allocation, start: int, end: int) -> Failure:
    facts = {"name": allocation.title, "size": allocation.size, "start": start, "last": end - 1}
    reason = say("it covers the bytes {start:,} to {last:,} of {name}, which has only {size:,}. ", **facts)
    if allocation.is_variable:
        return Failure(Code.InvalidValue, reason + say("Check the count."), "out-of-bounds")
    if start == 0 and end in (2 * allocation.size, 4 * allocation.size, 8 * allocation.size):
        reason += say(
            "The allocation on line {line} counts bytes. If {size:,} is a number of elements, multiply it by sizeof.",
            line=allocation.place.line, **facts,
        )  # fmt: skip
        return Failure(Code.InvalidValue, reason, "out-of-bounds", cause=allocation.place)
    reason += say("Make its size agree with the allocation on line {line}.", line=allocation.place.line)
    return Failure(Code.InvalidValue, reason, "out-of-bounds", related=allocation.place)
