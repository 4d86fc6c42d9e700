"""Shadow memory: beside each byte of a device's buffer, a mark that says where its value came from.

A mark is UNWRITTEN, HOST, CONSTANT, UNTRACED, or a replayed launch's number together with a tag of its recording.
A negative mark is garbage, and its launch's number goes with the index of the finding that explains it.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lab.hosts.watch.ranges import Ranges, Runs

UNWRITTEN = 0
HOST = 1
"""The host put it there, and no traced launch has been given it yet."""
CONSTANT = 2
"""It came from no input, as after a fill."""
UNTRACED = 3
"""It comes from a launch that was left out, too large to trace or long ago, or it is a vector or a struct."""

_TAG_BITS = 32


def mark_of(launch: int, tags: Any) -> Any:
    return (launch << _TAG_BITS) + np.asarray(tags, np.int64)


def split_mark(mark: int) -> tuple[int, int]:
    """The launch, which is 0 for the four plain marks, and the tag."""
    return divmod(mark, 1 << _TAG_BITS)


@dataclass(eq=False)
class Shadow:
    """The marks of one allocation."""

    marks: Runs
    name: str = ""
    """The parameter that it was last given for."""
    itemsize: int = 1
    version: int = 0
    """Counts the changes that no replayed launch made."""

    def forget(self, launch: int) -> None:
        """Frees the room of that launch's marks."""
        values = self.marks.values
        self.marks = self.marks.with_values(np.where(values >> _TAG_BITS == launch, UNTRACED, values))


class Span(NamedTuple):
    """Neighbouring bytes of an allocation. Its methods count bytes from its own start."""

    shadow: Shadow
    start: int
    size: int

    def part(self, offset: int, size: int) -> Span:
        return Span(self.shadow, self.start + offset, min(size, self.size - offset))

    @property
    def whole(self) -> Ranges:
        return Ranges.one(0, self.size)

    def overlaps(self, other: Span) -> bool:
        is_apart = self.start + self.size <= other.start or other.start + other.size <= self.start
        return self.shadow is other.shadow and not is_apart

    def marks(self, where: Ranges) -> Runs:
        return self.shadow.marks.gather(where.shifted(self.start))

    def mark(self, where: Ranges, marks: Runs) -> None:
        self.shadow.marks = self.shadow.marks.scatter(where.shifted(self.start), marks)

    def overwrite(self, where: Ranges, marks: Runs | int) -> None:
        """For a change that no replayed launch made."""
        self.shadow.version += 1
        self.mark(where, marks if isinstance(marks, Runs) else Runs.uniform(marks, where.size))

    def cell_marks(self, itemsize: int) -> Runs:
        """One mark for each whole cell. A cell counts as written if any of its bytes is, since structs have padding."""
        lowest, highest = self.marks(self.whole).extremes(itemsize)
        return lowest.with_values(np.where(lowest.values < 0, lowest.values, highest.values))


class View(NamedTuple):
    """An object through which a program reaches an allocation: a buffer, a sub-buffer or an image."""

    handle: Hashable
    span: Span
    may_read: bool = True
    may_write: bool = True
    """What its flags allow a kernel. They do not bind the host's copies."""


class ShadowMemory:
    """The shadows, by the driver's handle. Nothing tells when a buffer is freed, but its handle is soon used again."""

    def __init__(self) -> None:
        self._shadows: dict[int, Shadow] = {}

    def allocate(self, handle: int, size: int, mark: int) -> Shadow:
        shadow = self._shadows[handle] = Shadow(Runs.uniform(mark, size))
        return shadow

    def find(self, handle: int, size: int) -> Shadow:
        """A buffer that was not seen to be allocated counts as the host's data."""
        shadow = self._shadows.get(handle)
        return shadow if shadow and shadow.marks.size == size else self.allocate(handle, size, HOST)
