"""The command `lab`. Each sub-command is a module here with `configure(parser)` and `run(arguments) -> exit code`."""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from lab.cli.pipes import outlive_readers
from lab.errors import LabError
from lab.sandbox import warm_up
from lab.version import __version__

COMMANDS = {
    "serve": "open the dashboard, for yourself or for a class",
    "doctor": "try a kernel on each device, and say how to mend what fails",
    "run": "run a strategy or your own kernel, and show the result",
    "check": "say what is wrong with a kernel, on which line, and what it costs",
    "watch": "run a whole CUDA program or a pyopencl script, and check each launch that it makes",
    "estimate": "estimate how long a GPU would take over a strategy or your own kernel, and say why",
    "export": "write a strategy's kernel, and a short host program that runs it",
    "bench": "time strategies, your own kernel, the lab's peers or the simulator",
    "handout": "write the notebooks and the exercises' starters into a folder",
    "grade": "mark a class, and write a spreadsheet and a feedback page for each student",
    "site": "write the manual and the executed course as a static web site",
}
"""Only the module of the command that is called gets imported."""

SUCCESS, FINDINGS, WRONG_CALL, INCOMPLETE, INTERRUPTED = 0, 1, 2, 3, 130
EXIT_STATUS = {"no findings": SUCCESS, "finding": FINDINGS, "incomplete": INCOMPLETE}
"""For each outcome of a verdict or a mark."""


def show_status(text: str) -> None:
    """A line on a terminal that the next one replaces."""
    if sys.stderr.isatty():
        print(f"\r{text[:78]:78}\r", end="", file=sys.stderr, flush=True)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["check"]:
        warm_up("lab.checker")
    parser = argparse.ArgumentParser(prog="lab", description="Reduction Lab: parallel reductions and scans.")
    parser.add_argument("--version", action="version", version=f"lab {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if words[:1] == [name]:
            import_module(f"lab.cli.{name}").configure(command)
    outlive_readers()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A Windows pipe cannot take every character.
    arguments = parser.parse_args(words, argparse.Namespace(words=words))
    try:
        return int(import_module(f"lab.cli.{words[0]}").run(arguments))
    except BrokenPipeError:  # As with `--csv /dev/stdout | head`: the reader has all it wants.
        return SUCCESS
    except (LabError, OSError) as error:
        print(f"lab {words[0]}: {error}", file=sys.stderr)
        return INCOMPLETE if isinstance(error, LabError) and error.is_incomplete else WRONG_CALL
    except KeyboardInterrupt:
        return INTERRUPTED
