"""`lab watch`."""

from __future__ import annotations

import argparse
import json
import signal
import sys
from pathlib import Path

from lab.cli import EXIT_STATUS, options
from lab.cli.progress import showing_progress
from lab.files.writing import write_file
from lab.hosts.pyopencl.script import watch_script
from lab.views.offline import verdict_html

_AFTER_A_SIGNAL = 128


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", type=Path, metavar="FILE", help="also writes the report as JSON")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also writes the stepper, as one file")
    parser.add_argument("script", metavar="SCRIPT", help="a Python program that uses pyopencl")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, metavar="ARGS", help="the script's own arguments")


def run(arguments: argparse.Namespace) -> int:
    """The report goes to stderr, so that stdout is the script's alone. The findings were printed as they came."""
    options.require_outputs(Path(arguments.script), arguments.json, arguments.html)
    report, status = watch_script(arguments.script, arguments.arguments, showing_progress)
    lines = report.lines if report.outcome == "finding" else [report.summary, *report.lines]
    if status:
        ending = f"exited with status {status}" if status > 0 else f"was ended by a signal: {signal.strsignal(-status)}"
        lines.insert(0, f"The script {ending}. This is the report up to there.")
    print(*(f"lab watch: {line}" for line in lines), sep="\n", file=sys.stderr)
    if arguments.json:
        write_file(arguments.json, json.dumps(report.as_json() | {"exit_status": status}) + "\n")
    if arguments.html:
        write_file(arguments.html, verdict_html(report, report.trace, report.drawn_finding))
    if report.outcome == "finding" or not status:
        return EXIT_STATUS[report.outcome]
    return status if status > 0 else _AFTER_A_SIGNAL - status
