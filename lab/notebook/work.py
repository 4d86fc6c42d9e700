"""What `%work` and `%%work` do with a cell and with the exercise's file."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

from lab.classroom import Exercise, save_work, saved_work
from lab.classroom.versions import FOLDER, keep, version_of, versions
from lab.classroom.work import effort, work_file
from lab.errors import LabError


class Work(NamedTuple):
    text: str
    remark: str
    """What happened, for the learner."""
    is_refused: bool = False
    """The text is the file's, and not the cell's."""


class Desk:
    """A notebook may be older than the files beside it, so an old cell replaces a file only if it has seen that file.

    A `place` is one cell in one opening of its notebook, or None where the front end does not say.
    """

    def __init__(self) -> None:
        self._seen: dict[tuple[Hashable, Path], str] = {}

    def fetch(self, exercise: Exercise, version: str, place: Hashable) -> Work:
        """The text for a cell: an earlier version if one is named, or else the file's."""
        path, saved = work_file(exercise), saved_work(exercise)
        text, origin = saved, f"your work from {path.name}" if effort(exercise, saved) else "the starter"
        if version:
            kept = versions(path)
            if not version.isdecimal() or int(version) not in kept:
                known = f"The newest is {max(kept)}." if kept else "None has been saved yet."
                raise LabError(f"There is no version {version!r} of {path.name} in the folder {FOLDER}. {known}")
            text, origin = kept[int(version)], f"version {version} of {path.name}"
        if effort(exercise, saved):
            keep(path, saved)
        if version or place is not None:
            self._seen[place, path.absolute()] = saved.strip()
        return Work(text, f"This cell now holds {origin}. Edit it, then run it again to save it and see its marks.")

    def store(self, exercise: Exercise, cell: str, place: Hashable) -> Work:
        """Saves the cell, unless the file has newer work. Gives what the file then holds."""
        path, before = work_file(exercise), saved_work(exercise)
        has_seen = self._seen.pop((place, path.absolute()), None) == before.strip()
        replaces_work = effort(exercise, before) and before.strip() != cell.strip()
        if replaces_work and effort(exercise, cell) < effort(exercise, before):
            return _refused(exercise, cell, "This cell holds no answer")
        if replaces_work and not has_seen and (version_of(path, cell) or _was_typed_before(path, cell, before)):
            return _refused(exercise, cell, "The file has changed since this cell was written")
        save_work(exercise, cell)
        if place is not None:
            self._seen[place, path.absolute()] = cell.strip()
        remark = f"Saved as {path.name}, which lab grade reads."
        if replaces_work:
            remark += f" To get back what it held before, run: %work {exercise.name} {version_of(path, before)}"
        return Work(cell, remark)


def _refused(exercise: Exercise, cell: str, reason: str) -> Work:
    path, held = work_file(exercise), saved_work(exercise)
    keep(path, held)
    remark = (
        f"{reason}, so the newer work in {path.name} stays, and the marks and line numbers are for that file. "
        f"To bring it here, run a cell that holds only: %work {exercise.name}"
    )
    if effort(exercise, cell):
        keep(path, cell)
        remark += f"\nThis cell's text is kept too. To go on from it: %work {exercise.name} {version_of(path, cell)}"
    return Work(held, remark, is_refused=True)


def _was_typed_before(path: Path, cell: str, held: str) -> bool:
    """Whether a notebook had this text before the file got what it holds. Autosave also saves cells that never ran."""
    for notebook in path.parent.glob("*.ipynb"):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            if notebook.stat().st_mtime_ns < path.stat().st_mtime_ns:
                sources = ("".join(saved["source"]).lstrip() for saved in json.loads(notebook.read_bytes())["cells"])
                parts = (source.partition("\n") for source in sources)
                texts = {text.strip() for magic, _, text in parts if magic.split() == ["%%work", path.stem]}
                if cell.strip() in texts and held.strip() not in texts:  # Another of its cells may have written that.
                    return True
    return False
