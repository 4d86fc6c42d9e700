"""Ends the trials when their processor time is used up, wherever they are."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from lab.sandbox import hearing_progress

_LOOK_EVERY = 0.05


class TimeIsUp(BaseException):
    """Like Ctrl+C, it may come at any point, and no handler of errors must take it for one."""


def processor_time() -> float:
    """With that of the compiler."""
    return sum(os.times()[:4])


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._due, self._has_struck = processor_time() + seconds, False

    def mind(self, *ignored: object) -> None:
        """It raises only once, so that what has been found by then can still be handed back."""
        if not self._has_struck and processor_time() > self._due:
            self._has_struck = True
            raise TimeIsUp

    @property
    def has_passed(self) -> bool:
        return self._has_struck

    @contextmanager
    def watching(self) -> Iterator[None]:
        """By a timer, or where there is none, whenever the simulator tells of its progress."""
        with hearing_progress(self.mind):
            if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
                yield
                return
            earlier = signal.signal(signal.SIGVTALRM, self.mind)
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, _LOOK_EVERY, _LOOK_EVERY)
                yield
            finally:
                self._has_struck = True
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
                signal.signal(signal.SIGVTALRM, earlier)
