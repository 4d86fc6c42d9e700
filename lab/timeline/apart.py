"""Runs a program for the page. The lab's side of it has a process of its own too, so all of it can be ended.

That process runs this module. It stops the program when its input closes, as that also does if the server dies.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from lab import limits
from lab.errors import LabError
from lab.hosts.native.building import require_a_system
from lab.hosts.native.capturing import run_captured
from lab.timeline import timeline_html

NAME = "program.cu"
_OUTCOME = "outcome.json"
_GRACE = 20.0
"""Seconds in which a program that was stopped can still get its report."""


class Outcome(NamedTuple):
    output: str = ""
    page: str = ""
    """The timeline. Empty if there is none."""
    remark: str = ""
    """Why the program did not run to its end, if the reason is not its own."""


def run_apart(text: str, is_cancelled: Callable[[], bool] = bool) -> Outcome:
    """It has the caller's rights, and an empty folder to work in."""
    require_a_system()
    with TemporaryDirectory(prefix="lab-", ignore_cleanup_errors=True) as name:
        Path(name, NAME).write_text(text, "utf-8", "replace")
        command, environment = [sys.executable, "-P", "-m", __name__], os.environ | {"TMPDIR": name}
        due, remark = time.monotonic() + limits.PROGRAM_SECONDS, ""
        with subprocess.Popen(command, cwd=name, env=environment, stdin=subprocess.PIPE, start_new_session=True) as own:
            try:
                while not remark and not _ends(own, 0.1):
                    if is_cancelled():
                        remark = "You stopped the program."
                    elif time.monotonic() > due:
                        remark = (
                            f"The program was stopped after {limits.PROGRAM_SECONDS:g} s. `lab watch` has no limit."
                        )
                assert own.stdin
                own.stdin.close()
                _ends(own, _GRACE)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(own.pid, signal.SIGKILL)
        try:
            outcome = Outcome(*json.loads(Path(name, _OUTCOME).read_bytes()))
        except (OSError, ValueError):
            outcome = Outcome(remark="The process that ran the program ended with no report. Try `lab watch`.")
    return outcome._replace(remark=remark or outcome.remark)


def _ends(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _stop_when_asked() -> None:
    os.read(0, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    time.sleep(_GRACE)
    os.killpg(0, signal.SIGKILL)


def _serve() -> None:
    printed, page, remark = list[str](), "", ""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A server in the background ignores it.
    try:
        threading.Thread(target=_stop_when_asked, daemon=True).start()
        report = run_captured([Path(NAME)], printed.append)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        page = timeline_html(report)
    except (LabError, KeyboardInterrupt) as error:
        remark = str(error)
    Path(_OUTCOME).write_text(json.dumps(Outcome("".join(printed), page, remark)))


if __name__ == "__main__":
    _serve()
