"""How much memory a call takes, a driver's and a compiler's included."""

from __future__ import annotations

import threading
from collections.abc import Callable


def peak_growth(work: Callable[[], object]) -> int:
    """The most bytes by which this process's resident memory grew during `work`, looked at every millisecond."""
    import psutil

    process, done = psutil.Process(), threading.Event()
    seen: list[int] = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.001):
            seen.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        result = work()
        seen.append(process.memory_info().rss)
        del result
    finally:
        done.set()
        watcher.join()
    return max(seen) - seen[0]
