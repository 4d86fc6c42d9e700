"""A student's work as files: NAME.cl for a kernel, and NAME.txt for a prediction."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from lab import limits
from lab.analysis.sources import PathLike, read_text
from lab.classroom.exercise import Exercise
from lab.errors import LabError


def as_text(exercise: Exercise, work: Any) -> str:
    """What the file of this work holds."""
    if isinstance(work, str):
        return work.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not exercise.is_prediction:
        raise LabError(f"{exercise.name} takes the text of a kernel, not {type(work).__name__}.")
    if work is None or work is ...:
        return ""
    return ", ".join(map(str, np.array(work, object).ravel())) + "\n"


def read_work(path: Path) -> str:
    text = read_text(path)
    if "\0" in text:
        raise LabError(f"{path.name} is not UTF-8 text. Save it as plain text in UTF-8.")
    if len(text) > limits.SOURCE_BYTES:
        raise LabError(f"{path.name} is longer than the limit of {limits.SOURCE_BYTES:,} bytes.")
    return text


def saved_work(exercise: Exercise, folder: PathLike = ".") -> str:
    """The text of the exercise's file, or its starter if there is none."""
    path = Path(folder, exercise.file_name)
    return read_work(path) if path.exists() else exercise.starter


def save_work(exercise: Exercise, work: Any, folder: PathLike = ".") -> Path:
    """Writes the file that `lab grade` reads.

    A blank or the starter never replaces work, so it is safe to run a fresh notebook from top to bottom.
    Other work that is replaced is kept, with `.bak` after its name.
    """
    path, text = Path(folder, exercise.file_name), as_text(exercise, work)
    untouched = ("", exercise.starter.strip())
    try:
        if path.exists():
            before = read_text(path).strip()
            if text.strip() in (*untouched, before):
                return path
            if before not in untouched:
                path.replace(path.with_name(f"{path.name}.bak"))
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise LabError(f"Cannot save {path}: {error.strerror}. Work in a folder that you may write to.") from None
    return path
