"""The queue in which measurements wait, since two at once would slow each other down."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_changed = threading.Condition()
_line: list[object] = []


@contextmanager
def turn(is_cancelled: Callable[[], bool], waiting: Callable[[int], None]) -> Iterator[bool]:
    """Waits for all who came earlier, and tells `waiting` how many they are. Gives False if cancelled meanwhile."""
    ticket, told = object(), 0
    with _changed:
        _line.append(ticket)
    try:
        while not is_cancelled():
            with _changed:
                _changed.wait_for(lambda: _line[0] is ticket, timeout=0.1)
                ahead = _line.index(ticket)
            if not ahead:
                break
            if ahead != told:
                waiting(told := ahead)
        yield not is_cancelled()
    finally:
        with _changed:
            _line.remove(ticket)
            _changed.notify_all()
