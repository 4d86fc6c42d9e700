"""`lab watch`."""

from __future__ import annotations

import argparse
import json
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from lab.cli import EXIT_STATUS, options
from lab.cli.progress import showing_progress
from lab.errors import LabError
from lab.files.writing import write_file

if TYPE_CHECKING:
    from lab.hosts.watch.report import WatchReport

_AFTER_A_SIGNAL = 128
_SOURCES = (".cu", ".cpp", ".cc", ".cxx", ".c")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] PROGRAM.cu [MORE ...] [-- ARGS ...]\n       %(prog)s [options] SCRIPT [ARGS ...]"
    _add_options(parser)
    parser.add_argument("program", metavar="PROGRAM", help="a CUDA program, or a Python script that uses pyopencl")
    parser.add_argument(
        "arguments", nargs=argparse.REMAINDER, metavar="ARGS", help="further source files, and its own arguments"
    )


def _add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", type=Path, metavar="FILE", help="also writes the report as JSON")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also writes the picture, as one file")
    cuda = parser.add_argument_group("a CUDA program")
    options.add_preprocessor_options(cuda)
    cuda.add_argument("--gpu", metavar="NAME", help="the GPU that it is told of; lists an estimate for each launch")


def run(arguments: argparse.Namespace) -> int:
    """The report goes to stderr, so that stdout is the program's alone."""
    is_cuda = arguments.program.lower().endswith(_SOURCES)
    report, status = _cuda_program(arguments) if is_cuda else _script(arguments)
    lines = report.lines if report.outcome == "finding" else [report.summary, *report.lines]
    if status:
        ending = f"exited with status {status}" if status > 0 else f"was ended by a signal: {signal.strsignal(-status)}"
        lines.insert(0, f"The {'program' if is_cuda else 'script'} {ending}. This is the report up to there.")
    elif status is None and report.launches:
        lines.insert(0, "The lab stopped the program, since it had no results to give. This is the report up to there.")
    if is_cuda and report.outcome == "finding":
        lines[:0] = map(str, report.findings)
    print(*(f"lab watch: {line}" for line in lines), sep="\n", file=sys.stderr)
    if arguments.json:
        write_file(arguments.json, json.dumps(report.as_json() | {"exit_status": status}) + "\n")
    if arguments.html:
        write_file(arguments.html, _picture(report))
    if report.outcome == "finding" or not status:
        return EXIT_STATUS[report.outcome]
    return status if status > 0 else _AFTER_A_SIGNAL - status


def _picture(report: WatchReport) -> str:
    from lab.hosts.native.report import ProgramReport
    from lab.timeline import timeline_html
    from lab.views.offline import verdict_html

    if isinstance(report, ProgramReport):
        return timeline_html(report)
    return verdict_html(report, report.trace, report.drawn_finding)


def _script(arguments: argparse.Namespace) -> tuple[WatchReport, int]:
    """Its findings are printed as they come."""
    from lab.hosts.pyopencl.script import watch_script

    options.refuse(arguments, "defines include_dirs gpu", "with a Python script")
    options.require_outputs(Path(arguments.program), arguments.json, arguments.html)
    return watch_script(arguments.program, arguments.arguments, showing_progress)


def _cuda_program(arguments: argparse.Namespace) -> tuple[WatchReport, int | None]:
    """As with nvcc, options may come after the files too."""
    from lab.hosts.native.running import run_program

    words = arguments.words[arguments.words.index(arguments.program) + 1 :]
    ours, theirs = (words[: words.index("--")], words[words.index("--") + 1 :]) if "--" in words else (words, [])
    _add_options(rest := argparse.ArgumentParser(prog="lab watch", add_help=False))
    _, more = rest.parse_known_args(ours, arguments)
    for word in more:
        if not word.lower().endswith(_SOURCES):
            raise LabError(f"{word!r} is no source file and no option. Put the program's own arguments after --.")
    paths = [Path(name) for name in (arguments.program, *more)]
    for path in paths:
        options.require_outputs(path, arguments.json, arguments.html)
    report = run_program(
        paths,
        theirs,
        defines=options.defines(arguments),
        include_dirs=[Path(name) for name in arguments.include_dirs or ()],
        gpu=arguments.gpu,
        on_wait=_tell_of_the_build,
        around_launch=showing_progress,
    )
    return report, report.exit_status


def _tell_of_the_build(seconds: int) -> None:
    print(
        f"lab watch: building the C++ library, for {seconds} s so far. That happens once, and takes about a minute.",
        file=sys.stderr,
        flush=True,
    )
