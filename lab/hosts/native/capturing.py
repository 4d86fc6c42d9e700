"""Runs a program that has no terminal, for a notebook or a page."""

from __future__ import annotations

import contextvars
import os
import subprocess
import threading
from codecs import getincrementaldecoder
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from lab import limits
from lab.hosts.native.building import require_a_system
from lab.hosts.native.report import ProgramReport
from lab.hosts.native.running import run_program

_PATIENCE = 5.0
"""Seconds. A child of the program may keep its output open for ever."""


def run_captured(paths: Sequence[Path], on_text: Callable[[str], object], **options: Any) -> ProgramReport:
    """`on_text` hears both outputs as they come, from another thread. `options` are those of `run_program`.

    The program reads nothing. It writes to a pseudo-terminal, since C would hold its lines back from a pipe, and they
    would be lost with a program that is ended.
    """
    require_a_system()
    import tty  # Windows has none.

    ours, theirs = os.openpty()
    tty.setraw(theirs)
    reader = threading.Thread(target=contextvars.copy_context().run, args=(_pass_on, ours, on_text), daemon=True)
    reader.start()
    try:
        return run_program(paths, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs, **options)
    finally:
        os.close(theirs)
        reader.join(_PATIENCE)


def _pass_on(descriptor: int, on_text: Callable[[str], object]) -> None:
    decoder, room = getincrementaldecoder("utf-8")("replace"), limits.PRINTED_CHARACTERS
    with open(descriptor, "rb", buffering=0) as terminal, suppress(OSError):  # Linux ends a terminal with an error.
        while data := terminal.read(1 << 16):
            if room >= 0:
                text = decoder.decode(data)
                more = f"\n[Only the first {limits.PRINTED_CHARACTERS:,} characters are shown.]\n"
                on_text(text if len(text) <= room else text[:room] + more)
                room -= len(text)
