"""`lab handout`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from lab.analysis.findings import plural
from lab.classroom import Exercise, list_exercises
from lab.classroom.handout import write_handout
from lab.classroom.loading import shipped_set
from lab.classroom.rehearsal import rehearse
from lab.cli import SUCCESS
from lab.errors import LabError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="files that are already there are never replaced")
    add_set_options(parser)


def add_set_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--exercises", type=Path, metavar="DIR", help="your own set, in place of the shipped one")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these exercises, and those of these notebooks")


def chosen_exercises(arguments: argparse.Namespace, seed: int = 0) -> tuple[list[Exercise], list[Exercise]]:
    """Those that the options ask for, and the rest of their set. An own set is tried out first."""
    exercises, names = list_exercises(arguments.exercises or shipped_set()), set(arguments.only or ())
    known = {name: None for exercise in exercises for name in (exercise.notebook, exercise.name) if name}
    if unknown := sorted(names - set(known)):
        raise LabError(f"There is no exercise or notebook called {unknown[0]!r}. Use some of {', '.join(known)}.")
    chosen = [exercise for exercise in exercises if not names or {exercise.name, exercise.notebook} & names]
    for warning in rehearse(chosen, seed) if arguments.exercises else ():
        print(f"warning: {warning}", file=sys.stderr)
    return chosen, [exercise for exercise in exercises if exercise not in chosen]


def run(arguments: argparse.Namespace) -> int:
    exercises, _ = chosen_exercises(arguments)
    if arguments.folder.is_file():
        raise LabError(f"{arguments.folder} is a file. Name a folder, which need not exist yet.")
    is_new = write_handout(arguments.folder, exercises, arguments.exercises is not None)
    written = sum(is_new.values())
    print(f"Wrote {plural(written, 'file')} to {arguments.folder}. Start with EXERCISES.md.")
    if kept := len(is_new) - written:
        print(f"Left {plural(kept, 'file')} untouched. To get a fresh one, move the old one away and run this again.")
    return SUCCESS
