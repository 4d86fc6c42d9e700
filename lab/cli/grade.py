"""`lab grade`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from lab.classroom import Exercise, list_exercises
from lab.classroom.feedback import Marked, feedback_page
from lab.classroom.grading import grade, handed_in, marks_table, student_folders
from lab.classroom.prediction import true_answer
from lab.cli import SUCCESS, options
from lab.errors import LabError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("submissions", type=Path, metavar="SUBMISSIONS", help="holds one folder for each student")
    parser.add_argument("--csv", type=Path, required=True, metavar="FILE", help="gets one row for each student")
    parser.add_argument("--feedback", type=Path, metavar="DIR", help="gets their pages; FILE-feedback by default")
    parser.add_argument("--exercises", type=Path, metavar="DIR", help="your own set, in place of the shipped one")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the exercises or notebooks to mark")
    parser.add_argument("--seed", type=options.whole_number, default=0, help="varies the data; keep yours private")


def run(arguments: argparse.Namespace) -> int:
    whole_set = list_exercises(arguments.exercises)
    exercises = _chosen(whole_set, arguments.only)
    pages = arguments.feedback or arguments.csv.with_name(f"{arguments.csv.stem}-feedback")
    students = student_folders(arguments.submissions, [pages, arguments.exercises or pages])

    # What would fail for everyone must fail now, and not after the class is marked.
    for exercise in exercises:
        if exercise.is_prediction:
            true_answer(exercise)
    for folder in (arguments.csv.parent, pages):
        folder.mkdir(parents=True, exist_ok=True)
    arguments.csv.open("a").close()

    results: dict[Path, list[Marked]] = {student: [] for student in students}
    for student, result in grade(students, exercises, arguments.seed):
        results[student].append(result)
        if len(results[student]) == len(exercises):
            _report(f"[{students.index(student) + 1}/{len(students)}]", student, results[student])
    arguments.csv.write_text(marks_table(results, exercises), encoding="utf-8", errors="replace", newline="")
    known = {exercise.file_name.casefold() for exercise in whole_set}
    for student, own in results.items():
        strays = [p.name for p in handed_in(student) if p.suffix == ".cl" and p.name.casefold() not in known]
        page = feedback_page(student.name, own, strays)
        (pages / f"{student.name[:200]}.html").write_text(page, encoding="utf-8", errors="replace")
    print(f"The marks are in {arguments.csv}, and the feedback pages in {pages}.")
    return SUCCESS


def _chosen(exercises: list[Exercise], names: list[str] | None) -> list[Exercise]:
    known = {name: None for exercise in exercises for name in (exercise.notebook, exercise.name) if name}
    for name in names or ():
        if name not in known:
            raise LabError(f"There is no exercise or notebook called {name!r}. Use some of {', '.join(known)}.")
    return [exercise for exercise in exercises if not names or {exercise.name, exercise.notebook} & set(names)]


def _report(progress: str, student: Path, results: list[Marked]) -> None:
    total, out_of = (sum(getattr(result.verdict, name) for result in results) for name in ("score", "points"))
    lines = [f"{progress} {student.name}: {total:g} of {out_of:g}"]
    lines += [f"    {result.exercise.name}: {result.verdict.trouble}" for result in results if result.verdict.trouble]
    for line in lines:  # A student's characters must not steer the terminal.
        print("".join(c if c.isprintable() else "?" for c in line), file=sys.stderr, flush=True)
