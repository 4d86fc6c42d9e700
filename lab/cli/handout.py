"""`lab handout`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from lab.analysis.findings import plural
from lab.classroom import Exercise, list_exercises
from lab.classroom.exercise import SUFFIXES
from lab.classroom.handout import write_handout
from lab.classroom.loading import Edition, shipped_set, solution, solution_file
from lab.classroom.marking import gets_full_marks
from lab.classroom.mutation import REASONS, mutants, survivors
from lab.classroom.personal import Personal
from lab.classroom.rehearsal import rehearse
from lab.cli import SUCCESS, options
from lab.errors import LabError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="files that are already there are never replaced")
    add_set_options(parser)
    parser.add_argument("--language", choices=SUFFIXES, default="opencl", help="of the kernels; opencl by default")
    parser.add_argument("--seed", type=options.whole_number, help="for --personal: the one that you will grade with")
    parser.add_argument("--no-mutants", action="store_true", help="does not test your own set by mutation")


def add_set_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--exercises", type=Path, metavar="DIR", help="your own set, in place of the shipped one")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these exercises, and those of these notebooks")
    roster = "each student has predictions of their own; a grade book's export, or a .txt file with a name on each line"
    parser.add_argument("--personal", type=Path, metavar="ROSTER", help=roster)


def chosen_exercises(arguments: argparse.Namespace, seed: int = 0) -> tuple[list[Exercise], list[Exercise]]:
    """Those that the options ask for, and their whole set. An own set is tried out first."""
    exercises = list_exercises(arguments.exercises or shipped_set())
    chosen = only(arguments.only, exercises)
    for warning in rehearse(chosen, seed) if arguments.exercises else ():
        print(f"warning: {warning}", file=sys.stderr)
    return chosen, exercises


def only(names: list[str] | None, exercises: list[Exercise]) -> list[Exercise]:
    """Those that `--only` names, by themselves or by their notebook."""
    known = {name: None for exercise in exercises for name in (exercise.notebook, exercise.name) if name}
    if unknown := sorted(set(names or ()) - set(known)):
        raise LabError(f"There is no exercise or notebook called {unknown[0]!r}. Use some of {', '.join(known)}.")
    return [exercise for exercise in exercises if not names or {exercise.name, exercise.notebook} & set(names)]


def run(arguments: argparse.Namespace) -> int:
    if arguments.folder.is_file():
        raise LabError(f"{arguments.folder} is a file. Name a folder, which need not exist yet.")
    editions = _editions(arguments)
    exercises, _ = chosen_exercises(arguments)
    is_new: dict[Path, bool] = {}
    for folder, edition in editions.items():
        is_new |= write_handout(folder, exercises, arguments.exercises is not None, edition)
    written = sum(is_new.values())
    start = "Give each student their own folder." if arguments.personal else "Start with EXERCISES.md."
    print(f"Wrote {plural(written, 'file')} to {arguments.folder}. {start}")
    if kept := len(is_new) - written:
        print(f"Left {plural(kept, 'file')} untouched. To get a fresh one, move the old one away and run this again.")
    if arguments.exercises and not arguments.no_mutants:
        for exercise in exercises:
            _test_by_mutation(exercise)
    return SUCCESS


def _editions(arguments: argparse.Namespace) -> dict[Path, Edition]:
    if (arguments.personal is None) != (arguments.seed is None):
        raise LabError("Give --personal and --seed together, and later give the same two to lab grade.")
    if arguments.personal is None:
        return {arguments.folder: Edition(arguments.language)}
    personal = Personal.read(arguments.personal, arguments.seed)
    return {
        arguments.folder / name: Edition(arguments.language, personal.variant(student))
        for name, student in personal.folders.items()
    }


def _test_by_mutation(exercise: Exercise) -> None:
    if exercise.is_prediction or not solution_file(exercise).exists():
        return
    if not gets_full_marks(exercise, solution(exercise)):
        return
    if not (found := survivors(exercise)):
        made = plural(len(list(mutants(solution(exercise)))), "mutant")
        print(f"{exercise.name}: of {made} of the solution, no wrong one gets full marks.", flush=True)
        return
    print(f"{exercise.name}: these changes to {solution_file(exercise)} still get full marks.")
    for mutant in found:
        print(f"    line {mutant.line}: {mutant.label}")
    print(f"  If one is wrong, widen the runs, [sizes] or [values]. If it is right, say why in {REASONS}.", flush=True)
