"""A student's work as files: NAME.cl or NAME.cu for a kernel, and NAME.txt for a prediction."""

from __future__ import annotations

import os
from enum import IntEnum
from pathlib import Path
from typing import Any

from lab.classroom.exercise import SUFFIXES, Exercise, language_of
from lab.classroom.loading import as_exercise
from lab.classroom.marking import mark
from lab.classroom.marks import Mark
from lab.classroom.texts import as_text, is_untouched, read_file
from lab.classroom.versions import keep
from lab.files.writing import write_file
from lab.runs.sources import PathLike


class Effort(IntEnum):
    """How much of a text is the student's own. A text never replaces one that ranks higher."""

    NONE = 0
    COMMENTS = 1
    ANSWER = 2


def effort(exercise: Exercise, text: str) -> Effort:
    if not is_untouched(exercise, text):
        return Effort.ANSWER
    given = ("", exercise.starter, *map(exercise.starter_in, SUFFIXES))
    return Effort.NONE if text.split() in map(str.split, given) else Effort.COMMENTS


def work_file(exercise: Exercise, folder: PathLike = ".") -> Path:
    """The exercise's file in the language that the folder has. Of two, the one with work in it."""
    paths = [Path(folder, exercise.file_name_in(language)) for language in (exercise.language, *SUFFIXES)]
    if len(present := [path for path in dict.fromkeys(paths) if os.path.exists(path)]) > 1:
        present.sort(key=lambda path: -effort(exercise, read_file(path)))
    return (present or paths)[0]


def saved_work(exercise: Exercise | str, folder: PathLike = ".") -> str:
    """The text of the exercise's file, or its starter if there is none."""
    exercise = as_exercise(exercise, folder)
    path = work_file(exercise, folder)
    return read_file(path) if path.exists() else exercise.starter


def save_work(exercise: Exercise | str, work: Any, folder: PathLike = ".") -> Path:
    """Writes the file that `lab grade` reads.

    A blank or the starter never replaces work, nor do mere comments replace an answer. So it is safe to run a fresh
    notebook from top to bottom.
    Other work that is replaced is kept, with `.bak` after its name, and every version in the folder `earlier-work`.
    """
    exercise = as_exercise(exercise, folder)
    path, text = work_file(exercise, folder), as_text(exercise, work)
    if os.path.exists(path):
        before = read_file(path)
        if not effort(exercise, text):
            return path
        if effort(exercise, before):
            keep(path, before)
        if effort(exercise, text) < effort(exercise, before) or text.strip() == before.strip():
            keep(path, text)
            return path
        if effort(exercise, before):
            write_file(path.with_name(f"{path.name}.bak"), path.read_bytes())
    write_file(path, text if text.strip() else exercise.starter_in(language_of(path.name)))
    if effort(exercise, text):
        keep(path, text)
    return path


def submit(exercise: Exercise | str, work: Any = None, folder: PathLike = ".", watch: bool = False) -> Mark:
    """Saves the work, and marks what its file then holds: the very text that `lab grade` will read."""
    exercise = as_exercise(exercise, folder)
    path = save_work(exercise, work, folder)
    return mark(exercise, read_file(path), watch=watch, language=language_of(path.name))


def require_full_marks(exercise: Exercise | str, work: Any = None, *, folder: PathLike = ".", seed: int = 0) -> Mark:
    """For a test cell of nbgrader or otter: an AssertionError with the feedback, unless the marks are full.

    Without `work`, it marks the exercise's file in `folder`.
    """
    exercise = as_exercise(exercise, folder)
    language = language_of(work_file(exercise, folder).name)
    verdict = mark(exercise, saved_work(exercise, folder) if work is None else work, seed, language=language)
    if not verdict.ok:
        raise AssertionError(str(verdict))
    return verdict
