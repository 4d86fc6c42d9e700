"""Runs a script under a watch, in a process of its own. The report so far outlives a crash of that process."""

from __future__ import annotations

import atexit
import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from lab.errors import LabError
from lab.hosts.watch.report import WatchedFinding, WatchReport
from lab.hosts.watch.watcher import Surround, Watcher

_REPORT, _PICTURE, _SURROUND = "report", "picture", "surround.given"


def watch_script(script: str, arguments: Sequence[str], around_replay: Surround) -> tuple[WatchReport, int]:
    """The report, and the script's exit status, which is negative if a signal ended it. Findings go to stderr."""
    if not os.path.isfile(script):
        raise LabError(f"There is no file {script!r}. Give the Python script that launches the kernels.")
    with TemporaryDirectory() as folder:
        Path(folder, _SURROUND).write_bytes(pickle.dumps(around_replay))
        start = "from lab.hosts.pyopencl.script import _run; _run()"
        child = subprocess.Popen([sys.executable, "-P", "-c", start, folder, script, *arguments])
        # A terminal sends Ctrl-C to the script as well. Whatever ends the script, the report is still due.
        handlers = {signal.SIGINT: lambda *_: None, signal.SIGTERM: lambda *_: child.terminate()}
        earlier = {number: signal.signal(number, handler) for number, handler in handlers.items()}
        try:
            status = child.wait()
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)
        saved = {path.name: pickle.loads(path.read_bytes()) for path in Path(folder).iterdir() if not path.suffix}
    return replace(saved.get(_REPORT, WatchReport()), picture=saved.get(_PICTURE)), status


def _run() -> None:
    from lab.hosts.pyopencl.launches import listen

    folder, process = Path(sys.argv[1]), os.getpid()
    sys.argv = sys.argv[2:]

    def save(name: str, value: object) -> None:
        if os.getpid() == process:
            draft = folder / f"{name}.draft"
            draft.write_bytes(pickle.dumps(value))
            draft.replace(folder / name)

    def on_change(finding: WatchedFinding | None) -> None:
        if finding and not finding.is_incomplete:
            save(_PICTURE, watcher.so_far.picture)
        save(_REPORT, replace(watcher.so_far, picture=None))
        if finding:
            print(f"lab watch: {finding}", file=sys.__stderr__, flush=True)

    @atexit.register
    def finish() -> None:
        report = watcher.report()
        save(_PICTURE, report.picture)
        save(_REPORT, replace(report, picture=None))

    watcher = Watcher(on_change, pickle.loads((folder / _SURROUND).read_bytes()))
    listen(watcher)
    _run_as_main(os.path.abspath(sys.argv[0]))


def _run_as_main(path: str) -> None:
    """As `python SCRIPT` does. `runpy` would change `sys.argv` or `__file__`, and empty the module at its end."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = path
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    try:
        exec(compile(Path(path).read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        traceback.print_exception(error.with_traceback(error.__traceback__ and error.__traceback__.tb_next))
        sys.exit(1)
