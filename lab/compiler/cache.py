"""Keeps what the compiler has made, in this process and in the user's own cache folder."""

from __future__ import annotations

import contextlib
import hashlib
import os
import pickle
import random
import sys
from collections.abc import Callable
from functools import cache, lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from platformdirs import user_cache_path

from lab import limits
from lab.compiler import clang
from lab.errors import LabError
from lab.files.writing import write_file
from lab.plan import lab_headers

Job = TypeVar("Job", bound=Callable[..., Any])

_IN_MEMORY = 256
_TIDIED_ONCE_IN = 100


def folder() -> Path:
    return Path(os.environ.get("REDUCTION_LAB_CACHE") or user_cache_path("reduction-lab", appauthor=False)) / "compiled"


@cache
def _fingerprint() -> bytes:
    """Of all that decides what the compiler makes of a source."""
    homes = (Path(__file__).parent, Path(__file__).parents[1] / "program")
    files = [path for home in homes for path in sorted(home.rglob("*")) if path.suffix in (".py", ".cuh")]
    zig = (clang.folder() / "README.md").stat()
    rest = (sys.version, np.__version__, lab_headers(), zig.st_mtime_ns, Path(limits.__file__).read_bytes())
    return hashlib.sha256(b"".join([*(path.read_bytes() for path in files), ascii(rest).encode()])).digest()


def cached(job: Job) -> Job:
    """For a function whose arguments have a `repr` that says all about them. An error is not kept."""

    @lru_cache(maxsize=_IN_MEMORY)
    @wraps(job)
    def remembered(*args: Any) -> Any:
        path = folder() / hashlib.sha256(_fingerprint() + ascii((job.__name__, args)).encode()).hexdigest()
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            if _is_private(path.parent):
                return pickle.loads(path.read_bytes())
        result = job(*args)
        with contextlib.suppress(OSError, LabError):  # Without a cache, the lab is only slower.
            _keep(path, pickle.dumps(result, pickle.HIGHEST_PROTOCOL))
        return result

    return cast(Job, remembered)


def _is_private(home: Path) -> bool:
    """A pickle can run code, so none is read from a folder that another account could write to."""
    status = home.stat()
    return sys.platform == "win32" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)


def _keep(path: Path, content: bytes) -> None:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    if not _is_private(path.parent):
        return
    write_file(path, content)
    if not random.SystemRandom().randrange(_TIDIED_ONCE_IN):
        for old in sorted(path.parent.iterdir(), key=os.path.getmtime)[: -limits.CACHED_FILES]:
            old.unlink()
