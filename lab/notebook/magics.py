"""The magics that `%load_ext lab` adds. What they do is `lab.check`'s and the grader's work."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import panel as pn
from IPython.core.error import UsageError
from IPython.display import display

from lab.analysis.checker import check
from lab.analysis.sources import read_text
from lab.classroom import Exercise, load_exercise, mark, save_work, saved_work
from lab.errors import LabError
from lab.notebook.outputs import findings_output, remark

_KERNEL_USAGE = 'Write the keywords of lab.check after it, as in: %%kernel task="total", n=16, group_size=8'


class Magics:
    def __init__(self, shell: Any) -> None:
        self._shell = shell

    def kernel(self, line: str, cell: str) -> None:
        """Checks the cell's OpenCL C, and shows the findings and the picture.

        The first line takes the keywords of `lab.check`: `%%kernel task="total", data=x, group_size=8`.
        """
        try:
            keywords = {"watch": True} | eval(f"(lambda **keywords: keywords)({line}\n)", self._shell.user_ns)
            inspect.signature(check).bind(cell, **keywords)
        except (SyntaxError, NameError, TypeError) as error:
            raise LabError(f"Cannot read the line of %%kernel: {error.args[0]}. {_KERNEL_USAGE}") from None
        report = check(cell + "\n", **keywords)  # With a line break it is never a path.
        _show(findings_output(report, cell), report.trace)

    def exercise(self, line: str) -> None:
        """`%exercise NAME` shows an exercise's statement, what it is marked on, and its hints."""
        _show(_named(line))

    def work(self, line: str, cell: str | None = None) -> None:
        """`%work NAME` fills its cell with your saved work or the starter. `%%work NAME` saves and marks the cell."""
        exercise = _named(line)
        if cell is None:
            text = saved_work(exercise)
            self._shell.set_next_input(f"%%work {exercise.name}\n{text.rstrip() or '# Your answer:'}", replace=True)
            origin = "the starter" if text == exercise.starter else f"your work from {exercise.file_name}"
            _show(remark(f"This cell now holds {origin}. Edit it, then run it again to save it and see its marks."))
            return
        saving = _save(exercise, cell)
        verdict = mark(exercise, cell, watch=True)
        gives_away = exercise.is_prediction and not verdict.ok
        _show(verdict, remark(saving), None if gives_away else verdict.trace)

    def lab(self, line: str) -> None:
        """`%lab doctor` runs the command `lab doctor` of this notebook's own Python."""
        self._shell.system(f'"{sys.executable}" -P -m lab {line}')


def _named(line: str) -> Exercise:
    return load_exercise(line.strip())


def _save(exercise: Exercise, cell: str) -> str:
    """Saves the cell, and says what became of it and of earlier work."""
    before = saved_work(exercise).strip()
    path = save_work(exercise, cell)
    if read_text(path).strip() != cell.strip():
        return (
            f"{path} holds other work of yours, which is kept and is what lab grade reads. "
            f"To bring it here, run a cell that holds only: %work {exercise.name}"
        )
    was_replaced = before != cell.strip() and Path(f"{path}.bak").exists()
    return f"Saved as {path}, which lab grade reads." + f" The version before is in {path}.bak." * was_replaced


def _show(*outputs: object) -> None:
    display(*(output for output in outputs if output is not None))  # type: ignore[no-untyped-call]


def _without_traceback(magic: Callable[..., None]) -> Callable[..., None]:
    @wraps(magic)
    def run(*arguments: str) -> None:
        try:
            magic(*arguments)
        except LabError as error:
            raise UsageError(str(error)) from None

    return run


def set_up(shell: Any) -> None:
    """Puts the views' scripts into the notebook, so that it asks nothing of another host, and adds the magics."""
    pn.extension(inline=True)
    magics = Magics(shell)
    for name, kind in {"kernel": "cell", "exercise": "line", "work": "line_cell", "lab": "line"}.items():
        shell.register_magic_function(_without_traceback(getattr(magics, name)), kind)
