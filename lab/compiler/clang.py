"""Runs clang, within limits, on files that it can see nothing beside.

It is the clang inside the `ziglang` wheel, whose version is fixed so that marks are the same everywhere.
"""

from __future__ import annotations

import contextlib
import json
import math
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from lab import limits
from lab.errors import LabError
from lab.program.errors import SourceError
from lab.sandbox import MachineBusy

_COMMON = ("-nostdsysteminc", "-nobuiltininc", "-fgnuc-version=4.2.1", "-fno-caret-diagnostics", "-ferror-limit", "1")


class Output(NamedTuple):
    data: bytes
    """Empty if clang refused the program."""
    diagnostics: str
    is_cut: bool
    """There was more text than was asked for."""

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")


@cache
def folder() -> Path:
    """Of the wheel, with the C++ library under `lib`."""
    if (spec := find_spec("ziglang")) is None or spec.origin is None:
        raise LabError("The lab's compiler is missing. Install the lab again, which brings the package ziglang.")
    return Path(spec.origin).parent


def run(
    flags: Sequence[str], files: Mapping[str, str | bytes], folders: Mapping[str, Path] | None, most_bytes: int
) -> Output:
    """Clang sees these texts and these folders, by the paths that they are given here, and no other file.

    With None for the folders it sees all other files too, which is only for a program that is to run natively.
    """
    with tempfile.TemporaryDirectory(prefix="lab-") as name:
        scratch = Path(name)
        roots = [
            {"type": "directory-remap", "name": seen, "external-contents": str(real)}
            for seen, real in (folders or {}).items()
        ]
        for number, (seen, text) in enumerate(files.items()):
            (real := scratch / str(number)).write_bytes(
                text.encode(errors="replace") if isinstance(text, str) else text
            )
            roots.append({"type": "file", "name": seen, "external-contents": str(real)})
        others = "fallthrough" if folders is None else "redirect-only"
        settings = {"redirecting-with": others, "use-external-names": False, "case-sensitive": True}
        (overlay := scratch / "overlay").write_text(json.dumps({"version": 0, **settings, "roots": roots}))
        command = [str(folder() / "zig"), "clang", "-cc1", *_COMMON, "-ivfsoverlay", str(overlay), *flags, "-o", "-"]
        with (scratch / "diagnostics").open("w+b") as diagnostics:
            written, status = _limited(command, scratch, diagnostics.fileno(), most_bytes)
            diagnostics.seek(0)
            said = diagnostics.read(limits.SOURCE_BYTES).decode(errors="replace")
    if len(written) > most_bytes:
        return Output(b"", said, True)
    if status not in (0, 1):
        raise _stopped(status, said)
    return Output(b"" if status else written, said, False)


def _limited(command: list[str], scratch: Path, diagnostics: int, most_bytes: int) -> tuple[bytes, int]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=scratch, stdin=subprocess.DEVNULL, stdout=pipe, stderr=diagnostics) as process:
        assert process.stdout
        deadline = threading.Timer(limits.SECONDS + _restrict(process.pid), process.kill)
        deadline.start()
        try:
            if len(text := process.stdout.read(most_bytes + 1)) <= most_bytes:
                process.wait()
        finally:
            deadline.cancel()
            process.kill()
    return text, process.returncode


def _restrict(process: int) -> float:
    """Caps its processor time and its memory, where the system can. Returns for how long it may then wait besides."""
    if sys.platform != "linux":
        return 0
    import resource

    seconds = math.ceil(limits.SECONDS)
    for kind, soft, hard in (
        (resource.RLIMIT_CPU, seconds, seconds + 1),
        (resource.RLIMIT_AS, limits.COMPILER_BYTES, limits.COMPILER_BYTES),
        (resource.RLIMIT_FSIZE, limits.IR_BYTES, limits.IR_BYTES),
        (resource.RLIMIT_CORE, 0, 0),
    ):
        with contextlib.suppress(ValueError, OSError):  # A lower cap is in force, or it has ended already.
            resource.prlimit(process, kind, (soft, hard))
    return limits.BUSY_SECONDS


def _stopped(status: int, said: str) -> LabError:
    if sys.platform == "linux" and status == -signal.SIGKILL:
        return MachineBusy("The machine is too busy to compile this, so nothing was checked. Try again.")
    if sys.platform == "linux" and status == -signal.SIGXCPU:
        return SourceError("step-limit", f"compiling took longer than the limit of {limits.SECONDS:g} seconds.")
    if "out of memory" in said or "bad_alloc" in said:
        return SourceError("step-limit", f"compiling needs more than the limit of {limits.COMPILER_BYTES >> 30} GiB.")
    return SourceError("step-limit", "the compiler crashed or ran out of time. The program may be nested too deeply.")
