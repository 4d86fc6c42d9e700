"""The folder that students get."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from lab.classroom.cuda import OWN_HINTS, OWN_STATEMENT
from lab.classroom.exercise import Exercise
from lab.classroom.loading import EDITION, OWN_SET, SETTINGS, Edition
from lab.classroom.notebooks import course_notebooks, own_notebooks
from lab.errors import LabError
from lab.files.writing import write_file

_NEEDED_TO_MARK = (
    SETTINGS,
    "statement.md",
    "hints.md",
    "starter.cl",
    "starter.cu",
    "starter.txt",
    "reference.cl",
    "kernel.cl",
)
STATEMENTS = "EXERCISES.md"
_INTRODUCTION = """\
# Reduction Lab: the exercises

Work in this folder, in any of three ways. All give the same verdict.

- **Notebooks.** Run `jupyter lab`, and take them in order. They save your answers here.
- **Any editor.** Edit an exercise's file, and run `lab check --exercise NAME`.
- **The dashboard.** Run `lab serve`, open the tab Exercises, and download your work into this folder.

Hand in the whole folder. The exercises' files are marked, so keep their names. A notebook's `%%work` cell counts only
where its file holds no work."""


def write_handout(
    folder: Path, exercises: Sequence[Exercise], is_own_set: bool = False, edition: Edition | None = None
) -> dict[Path, bool]:
    """Writes what is missing, and says for each file whether it is new. An own set comes along, to mark with."""
    if any(folder.resolve() in exercise.folder.resolve().parents for exercise in exercises):
        raise LabError(f"{folder} holds the exercises themselves, with any solutions. Write the hand-out elsewhere.")
    edition = edition or Edition()
    if (folder / STATEMENTS).exists() and Edition.of(folder) != edition:
        raise LabError(
            f"{folder} holds a hand-out in another language, or with other predictions. "
            "Give the same --language, --personal and --seed as for that one, or name another folder."
        )
    if edition != Edition():
        exercises = [edition.read(exercise.folder) for exercise in exercises]
    return {folder / name: _create(folder / name, text) for name, text in _contents(exercises, is_own_set, edition)}


def _contents(exercises: Sequence[Exercise], is_own_set: bool, edition: Edition) -> Iterator[tuple[str, bytes]]:
    if edition != Edition():
        yield EDITION, edition.text().encode()
    yield from own_notebooks(exercises) if is_own_set else course_notebooks(edition.language)
    yield STATEMENTS, _statements(exercises).encode()
    for exercise in exercises:
        yield exercise.file_name, exercise.starter.encode()
        for name in (*_NEEDED_TO_MARK, OWN_STATEMENT, OWN_HINTS) if is_own_set else ():
            if (path := exercise.folder / name).exists():
                yield f"{OWN_SET}/{exercise.name}/{name}", path.read_bytes()


def _statements(exercises: Sequence[Exercise]) -> str:
    parts = [_INTRODUCTION]
    for notebook in dict.fromkeys(exercise.notebook for exercise in exercises):
        parts.append(f"## {notebook or 'Exercises'}")
        parts += [exercise.markdown() for exercise in exercises if exercise.notebook == notebook]
    return "\n\n".join(parts) + "\n"


def _create(path: Path, content: bytes) -> bool:
    if is_new := not os.path.lexists(path):
        write_file(path, content)
    return is_new
