"""Hears how a pyopencl program orders its commands: queues, events, markers, barriers, and each way to wait.

Each listener has the parameters of the function that it hears, after that function's result.
"""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pyopencl as cl
import pyopencl._cl as native

from lab.hosts.pyopencl.patching import Patches
from lab.hosts.watch.order import Order, Past, Queue, Turn

_BLOCKING = ("_enqueue_svm_map", "_enqueue_svm_memcpy")
"""Their second parameter says whether they block."""
_WITHOUT_BUFFERS = (
    "_enqueue_svm_memfill", "_enqueue_svm_migrate_mem", "_enqueue_svm_unmap", "enqueue_migrate_mem_objects",
    "enqueue_acquire_gl_objects", "enqueue_release_gl_objects",
)  # fmt: skip


class _Witness:
    """It lives as long as the object that holds it, which takes no weak reference itself."""


class Queues:
    def __init__(self, order: Order) -> None:
        self._order = order
        self._pasts: dict[int, Past] = {}
        """By the event's handle. One from before the watch stands for no command that the watch knows."""
        self._user_events: list[Any] = []
        self._dropped: deque[Callable[[], object]] = deque()

    def install(self, patches: Patches) -> None:
        patches.listen(cl, "UserEvent", after=self._user_event)
        patches.listen(cl.CommandQueue, "finish", after=self._finished)
        patches.listen(native, "wait_for_events", after=lambda _, events: self._waited(events))
        # A callback runs at a time that cannot be seen, and the program may wait for it. So it counts as a wait.
        for name in ("wait", "set_callback"):
            patches.listen(cl.Event, name, after=lambda _, event, *__, **___: self._waited([event]))
        patches.listen(cl.Event, "get_info", after=self._asked)
        patches.listen(cl.Event, "command_execution_status", after=self._asked)
        for name in ("_enqueue_marker", "_enqueue_marker_with_wait_list"):
            patches.listen(native, name, after=self.marker)
        for name in ("_enqueue_barrier", "_enqueue_barrier_with_wait_list", "_enqueue_wait_for_events"):
            patches.listen(native, name, after=partial(self.marker, is_barrier=True))
        for name in (*_BLOCKING, *_WITHOUT_BUFFERS):
            if hasattr(native, name):
                patches.listen(native, name, after=partial(self._other, may_block=name in _BLOCKING))

    def enqueue(self, queue: Any, wait_for: Any) -> Turn:
        self._catch_up()
        return self._order.enqueue(_plain(queue), self._past_of(wait_for))

    def enqueued(self, turn: Turn, event: Any, is_blocking: bool = False) -> None:
        self._pasts[event.int_ptr] = turn.past
        if is_blocking:
            self._order.host_waits(turn.past)
        elif isinstance(event, cl.NannyEvent):
            # pyopencl waits for a copy from or to the host when the program drops its event.
            self.when_dropped(event, partial(self._order.host_waits, turn.past))

    def marker(self, event: Any, queue: Any, wait_for: Any = None, *, is_barrier: bool = False) -> None:
        """It waits for the events that it is given or, without any, for all that is in its queue."""
        self._catch_up()
        after = self._past_of(wait_for) if wait_for else self._order.everything_in(_plain(queue))
        turn = self._order.enqueue(_plain(queue), after, is_barrier=is_barrier)
        if event is not None:
            self.enqueued(turn, event)

    def when_dropped(self, holder: Any, then: Callable[[], object]) -> None:
        """An object may go at any time, so `then` is called before the next command."""
        holder._watch_witness = _Witness()
        weakref.finalize(holder._watch_witness, self._dropped.append, then)

    @property
    def may_be_held(self) -> bool:
        """Whether the program has yet to set an event of its own, for which any command may be waiting."""
        self._user_events = [event for event in self._user_events if event.command_execution_status > 0]
        return bool(self._user_events)

    def _catch_up(self) -> None:
        while self._dropped:
            self._dropped.popleft()()

    def _past_of(self, events: Any) -> Past:
        if isinstance(events, Iterator):  # It can be read only once, and that is for pyopencl to do.
            return self._order.everything
        past = 0
        for event in events or ():
            past |= self._pasts.get(event.int_ptr, 0)
        return past

    def _user_event(self, event: Any, *_: Any, **__: Any) -> None:
        self._pasts[event.int_ptr] = 0
        self._user_events.append(event)

    def _finished(self, _: Any, queue: Any) -> None:
        self._catch_up()
        self._order.host_waits(self._order.everything_in(_plain(queue)))

    def _waited(self, events: Any) -> None:
        self._order.host_waits(self._past_of(events))

    def _asked(self, answer: Any, event: Any, question: int = cl.event_info.COMMAND_EXECUTION_STATUS) -> None:
        if question == cl.event_info.COMMAND_EXECUTION_STATUS and answer == cl.command_execution_status.COMPLETE:
            self._waited([event])

    def _other(self, event: Any, queue: Any, *args: Any, may_block: bool, **keywords: Any) -> None:
        """A command that touches no buffer still passes the order on."""
        lists = (given for given in (*args, *keywords.values()) if isinstance(given, list | tuple | set | deque))
        wait_for = [item for given in lists for item in given if isinstance(item, cl.Event)]
        self.enqueued(self.enqueue(queue, wait_for), event, may_block and bool(args[0]))


def _plain(queue: Any) -> Queue:
    return Queue(queue.int_ptr, not queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
