"""Shows on stderr how far a long run on the simulator has come."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from lab.sandbox import Progress, hearing_progress

_QUIET_SECONDS = 2.0
"""Before the first line. Where stderr is no terminal, the pause doubles after each line."""
_CLEAR = "\r\x1b[K"


@contextmanager
def showing_progress() -> Iterator[None]:
    start, due, in_place, is_shown = time.monotonic(), _QUIET_SECONDS, sys.stderr.isatty(), False

    def show(progress: Progress) -> None:
        nonlocal due, is_shown
        if (seconds := time.monotonic() - start) >= due:
            done = f"{progress.groups_done:,} of {progress.groups:,} groups, {progress.ticks:,} steps"
            line = f"Checking for {seconds:.0f} s. This run: {done}. Ctrl+C stops."
            print(_CLEAR + line if in_place else line, end="" if in_place else "\n", file=sys.stderr, flush=True)
            due, is_shown = due if in_place else 2 * seconds, True

    try:
        with hearing_progress(show):
            yield
    finally:
        if in_place and is_shown:
            print(_CLEAR, end="", file=sys.stderr, flush=True)
