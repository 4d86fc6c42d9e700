"""How many worker processes may run at once. A container shows all the cores of its host, and grants far less."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_PROCESS_BYTES = 320 * 1024**2
"""Set aside for each worker, and for the process that starts them."""
_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def worker_count() -> int:
    """As many as there are processors to use, and memory for. The files are those of Linux's cgroups 2 and 1."""
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for group in _groups():
        for share in (_numbers(group, "cpu.max"), _numbers(group, "cpu.cfs_quota_us", "cpu.cfs_period_us")):
            if len(share) == 2:
                counts.append(math.ceil(share[0] / share[1]))
        counts += [most // _PROCESS_BYTES - 1 for most in _numbers(group, "memory.max", "memory.limit_in_bytes")]
    return max(min(counts), 1)


def _groups() -> Iterator[Path]:
    """Those that this process is in, and all above them, since the limits of each apply."""
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text("utf-8").splitlines():
            _, controllers, name = line.split(":", 2)
            own = Path(name.lstrip("/"))
            yield from (_GROUPS / controllers / group for group in (own, *own.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    """Where there is no limit, a file says `max` or -1, or is missing."""
    words = []
    for file in files:
        with suppress(OSError):
            words += (group / file).read_text("utf-8").split()
    return [int(word) for word in words if word.isdecimal()]
