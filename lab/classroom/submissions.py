"""Finds the students, and their work among all else that they hand in."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from lab.classroom.exercise import Exercise
from lab.classroom.loading import SETTINGS
from lab.classroom.texts import is_untouched, read_file
from lab.errors import LabError

_DEEPEST = 4
"""An unpacked archive has folders of its own around the work."""


def _is_clutter(name: str) -> bool:
    """What editors and archivers leave behind."""
    return name.startswith(".") or name in ("__MACOSX", "__pycache__")


def entries(submissions: Path, apart_from: Iterable[Path]) -> list[Path]:
    """By name. The folders among them are the students."""
    if not submissions.is_dir():
        raise LabError(f"{submissions} is no folder. Name the folder that holds one folder for each student.")
    excluded = {path.resolve() for path in apart_from}
    found = [path for path in submissions.iterdir() if not _is_clutter(path.name) and path.resolve() not in excluded]
    if not any(path.is_dir() for path in found):
        raise LabError(f"There is no student's folder in {submissions}. Unpack each submission into one of its own.")
    return sorted(found, key=lambda path: (path.name.casefold(), path.name))


def handed_in(student: Path) -> list[Path]:
    """The student's files, without the exercises' own folders that a hand-out may hold."""
    found: list[Path] = []
    for parent, folders, files in os.walk(student):
        depth = len(Path(parent).relative_to(student).parts)
        folders[:] = [name for name in folders if depth < _DEEPEST and not _is_clutter(name)]
        if not depth or SETTINGS not in files:
            found += [Path(parent, name) for name in files if not _is_clutter(name)]
    return sorted(found)


def plain_name(name: str) -> str:
    """Undoes what typing, browsers and Notepad do to a name, as in `Dot_Product (1).cl.txt`."""
    name = re.sub(r" ?\(\d+\)(?=\.)", "", name.casefold())
    return re.sub("[ _]", "-", re.sub(r"(\.cl|\.txt)\.(txt|cl)$", r"\1", name))


def find_work(student: Path, files: Sequence[Path], exercise: Exercise) -> tuple[Path, str] | None:
    """The file to mark, and its text. Work goes before a starter, then the exact name, then the nearest folder."""
    wanted = plain_name(exercise.file_name)
    named = [path for path in files if plain_name(path.name) == wanted]

    def rank(path: Path) -> tuple[bool, int]:
        return path.name != exercise.file_name, len(path.parts)

    texts: dict[Path, str] = {}
    for level in sorted(set(map(rank, named))):
        texts |= {path: _read_own(student, path) for path in named if rank(path) == level}
        worked = {text: path for path, text in texts.items() if not is_untouched(exercise, text)}
        if len(worked) > 1:
            names = " and ".join(str(path.relative_to(student)) for path in worked.values())
            raise LabError(f"{names} hold different answers. Keep one.")
        for text, path in worked.items():
            return path, text
    return next(iter(texts.items()), None)


def _read_own(student: Path, path: Path) -> str:
    """A link could lead to a classmate's work or to a solution."""
    if path.is_symlink() or not path.is_file():
        raise LabError(f"{path.relative_to(student)} is not a plain file. Hand in the file itself.")
    return read_file(path)
