"""CUDA's streams and events, in terms of the order of commands."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count

from lab.hosts.cuda.errors import Code, Failure
from lab.hosts.watch.order import Order, Past, Queue, Turn
from lab.report import say

SYNCHRONOUS, DEFAULT, _LEGACY, _PER_THREAD = -1, 0, 1, 2
"""The header gives the first for a call that takes no stream."""


@dataclass
class Event:
    is_timed: bool
    past: Past = 0
    seconds: float | None = None
    """The estimate of when it was recorded."""


class Streams:
    """The default stream is the legacy one. It waits for every blocking stream, and they wait for it."""

    def __init__(self, order: Order) -> None:
        self.order = order
        self._is_blocking = {DEFAULT: True, _PER_THREAD: True}
        self._destroyed: set[int] = set()
        self._events: dict[int, Event] = {}
        self._handles = count(0x1000, 0x10)

    def create(self, is_blocking: bool) -> int:
        self._is_blocking[handle := next(self._handles)] = is_blocking
        return handle

    def destroy(self, stream: int) -> None:
        if (handle := self._handle(stream)) != DEFAULT:
            self._destroyed.add(handle)

    def number(self, stream: object) -> int:
        """0 for the default stream. The others count from 1, as they were created."""
        return max(list(self._is_blocking).index(stream) - 1, 0) if isinstance(stream, int) else 0

    def _handle(self, stream: int) -> int:
        handle = DEFAULT if stream in (SYNCHRONOUS, _LEGACY) else stream
        if handle not in self._is_blocking or handle in self._destroyed:
            reason = say("its stream was never created, or has been destroyed. Call cudaStreamCreate first.")
            raise Failure(Code.InvalidResourceHandle, reason)
        return handle

    def awaited_by(self, stream: int) -> Past:
        """All that comes before the stream's next command."""
        handle, past = self._handle(stream), 0
        for other, is_blocking in self._is_blocking.items():
            if other == handle or (DEFAULT in (other, handle) and is_blocking and self._is_blocking[handle]):
                past |= self.order.everything_in(Queue(other))
        return past

    def enqueue(self, stream: int, after: Past = 0) -> Turn:
        return self.order.enqueue(Queue(self._handle(stream)), after | self.awaited_by(stream))

    def create_event(self, is_timed: bool) -> int:
        self._events[handle := next(self._handles)] = Event(is_timed)
        return handle

    def event(self, handle: int) -> Event:
        if handle not in self._events:
            reason = say("its event was never created, or has been destroyed. Call cudaEventCreate first.")
            raise Failure(Code.InvalidResourceHandle, reason)
        return self._events[handle]

    def destroy_event(self, handle: int) -> None:
        self.event(handle)
        del self._events[handle]

    def seconds_between(self, first: int, second: int) -> float:
        start, end = self.event(first), self.event(second)
        if start.seconds is None or end.seconds is None or not (start.is_timed and end.is_timed):
            reason = say("one of its events has no time. Record both, and create neither with cudaEventDisableTiming.")
            raise Failure(Code.InvalidResourceHandle, reason)
        if not all(self.order.has_ended(event.past.bit_length() - 1) for event in (start, end)):
            reason = say("the device may not have reached its events yet. Call cudaEventSynchronize on the last first.")
            raise Failure(Code.NotReady, reason, "race")
        return end.seconds - start.seconds
