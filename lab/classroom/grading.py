"""Marks a whole class: one folder a student, laid out like the hand-out."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from lab.classroom.exercise import Exercise
from lab.classroom.feedback import Marked
from lab.classroom.loading import PRIVATE_SET
from lab.classroom.marking import mark, unmarked
from lab.classroom.work import read_work
from lab.errors import LabError
from lab.files import spreadsheet_text


def _is_clutter(name: str) -> bool:
    """What editors and archivers leave behind."""
    return name.startswith(".") or name == "__MACOSX"


def student_folders(submissions: Path, apart_from: Sequence[Path] = ()) -> list[Path]:
    if not submissions.is_dir():
        raise LabError(f"{submissions} is no folder. Name the folder that holds one folder for each student.")
    excluded = {path.resolve() for path in apart_from}
    folders = [path for path in submissions.iterdir() if path.is_dir() and path.resolve() not in excluded]
    if not (folders := [path for path in folders if not _is_clutter(path.name)]):
        raise LabError(f"There is no student's folder in {submissions}. Unpack each submission into one of its own.")
    return sorted(folders, key=lambda path: (path.name.casefold(), path.name))


def handed_in(student: Path) -> list[Path]:
    """The student's files. An unpacked archive often has a folder of its own around them."""
    paths = [*student.glob("*"), *student.glob("*/*")]
    return sorted(
        path
        for path in paths
        if not any(_is_clutter(part) or part == PRIVATE_SET for part in path.relative_to(student).parts)
    )


def grade(students: Sequence[Path], exercises: Sequence[Exercise], seed: int) -> Iterator[tuple[Path, Marked]]:
    """Each student's results in turn, worked out on every core. The threads only wait for the sandbox's workers."""
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        jobs = [
            (student, pool.submit(_grade, student, exercise, seed)) for student in students for exercise in exercises
        ]
        for student, job in jobs:
            yield student, job.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _grade(student: Path, exercise: Exercise, seed: int) -> Marked:
    text = ""
    try:
        text = read_work(_file_for(student, exercise))
        return Marked(exercise, text, replace(mark(exercise, text, seed), trace=None))
    except LabError as error:
        return Marked(exercise, text, unmarked(exercise, str(error).replace(f"{student}{os.sep}", "")))
    except Exception as error:  # Whatever one file does, the rest of the class gets its marks.
        return Marked(exercise, text, unmarked(exercise, f"Marking failed with {error!r}. Mark it by hand."))


def _file_for(student: Path, exercise: Exercise) -> Path:
    name = exercise.file_name
    found = [path for path in handed_in(student) if path.name.casefold() == name.casefold()]
    found = [path for path in found if path.parent == student] or found
    if not found:
        raise LabError(f"{name} is missing.")
    if len(found) > 1:
        raise LabError(f"There are {len(found)} files called {name}. Keep one.")
    if not (found[0].is_file() and found[0].resolve().is_relative_to(student.resolve())):
        raise LabError(f"{name} is not a plain file inside the student's folder.")
    return found[0]


def marks_table(results: dict[Path, list[Marked]], exercises: Sequence[Exercise]) -> str:
    """CSV, with one row a student."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["student", *(exercise.name for exercise in exercises), "total", "out_of"])
    out_of = sum(exercise.points for exercise in exercises)
    for student, own in results.items():
        scores = [result.verdict.score for result in own]
        writer.writerow([spreadsheet_text(student.name), *(f"{value:g}" for value in (*scores, sum(scores), out_of))])
    return text.getvalue()
