"""Which commands are sure to end before another begins. It knows queues and events, and no library.

A *past* is a set of commands, held as the bits of an integer. An event stands for a past: its command, and all that
this command waited for. Nothing here depends on how fast a device was, so a missing wait shows on every run.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

Past = int


class Queue(NamedTuple):
    """A queue of OpenCL, or a stream of CUDA."""

    handle: Hashable
    is_in_order: bool = True


class Turn(NamedTuple):
    """A command's place in the order."""

    queue: Queue
    number: int
    past: Past
    """What has ended when this command ends, itself included."""

    def follows(self, number: int) -> bool:
        return bool(self.past >> number & 1)


@dataclass
class _Backlog:
    everything: Past = 0
    awaited: Past = 0
    """What each later command of the queue waits for."""


class Order:
    """The host's threads count as one, since the locks between them cannot be seen."""

    def __init__(self) -> None:
        self._backlogs: dict[Hashable, _Backlog] = defaultdict(_Backlog)
        self._count = 0
        self._ended: Past = 0

    def enqueue(self, queue: Queue, after: Past = 0, *, is_barrier: bool = False) -> Turn:
        """A barrier holds back the later commands of its queue, as each command of an in-order queue does."""
        backlog = self._backlogs[queue.handle]
        turn = Turn(queue, self._count, 1 << self._count | after | backlog.awaited | self._ended)
        self._count += 1
        backlog.everything |= turn.past
        if queue.is_in_order or is_barrier:
            backlog.awaited = turn.past
        return turn

    @property
    def everything(self) -> Past:
        return (1 << self._count) - 1

    def everything_in(self, queue: Queue) -> Past:
        return self._backlogs[queue.handle].everything

    def host_waits(self, past: Past) -> None:
        self._ended |= past

    def has_ended(self, number: int) -> bool:
        """Whether the host knows it, so that no later command can overlap that one."""
        return bool(self._ended >> number & 1)
