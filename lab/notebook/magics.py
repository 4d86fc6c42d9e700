"""The magics that `%load_ext lab` adds. What they do is `lab.check`'s and the grader's work."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Hashable
from functools import cache, wraps
from typing import Any

from IPython.core.error import UsageError
from IPython.display import display

from lab.checker import check
from lab.classroom import load_exercise, mark
from lab.classroom.exercise import language_of
from lab.classroom.notebooks import AFTER_A_RESTART
from lab.classroom.work import work_file
from lab.errors import LabError
from lab.notebook.cuda import CudaMagics
from lab.notebook.live import set_up_views
from lab.notebook.outputs import remark, report_output, warning
from lab.notebook.work import Desk

_KERNEL_USAGE = 'Write the keywords of lab.check after it, as in: %%kernel task="total", n=16, group_size=8'


class Magics:
    def __init__(self, shell: Any) -> None:
        self._shell, self._desk, self._cell = shell, Desk(), ""
        self._place: Hashable = None
        shell.events.register("pre_run_cell", self._note_cell)
        shell.events.register("post_run_cell", self._allow_loading_again)

    def _allow_loading_again(self, result: Any) -> None:
        """Running `%load_ext lab` again clears the scripts from its cell's output, so it must put them back."""
        self._shell.extension_manager.loaded.discard("lab")

    def _note_cell(self, info: Any) -> None:
        """Jupyter's front ends name the cell, and start a new session each time that they open a notebook."""
        session = getattr(self._shell, "parent_header", {}).get("header", {}).get("session")
        self._cell, self._place = info.raw_cell, (session, info.cell_id) if session and info.cell_id else None

    def as_numbered(self, cell: str) -> str:
        """The text, with each line where the cell has it. With a line break it is never taken for a path."""
        blank_lines = self._cell.removesuffix(self._cell.lstrip()).count("\n")
        return "\n" * (blank_lines + 1) + cell.rstrip() + "\n"

    def kernel(self, line: str, cell: str) -> None:
        """Checks the cell's OpenCL C or CUDA, and shows the findings and the picture.

        The first line takes the keywords of `lab.check`: `%%kernel task="total", data=x, group_size=8`.
        """
        try:
            keywords = eval(f"(lambda **keywords: keywords)({line}\n)", self._shell.user_ns)
            inspect.signature(check).bind(cell, **keywords)
        except Exception as error:  # The line is the user's Python, and may raise anything.
            reason = error.msg if isinstance(error, SyntaxError) else f"{type(error).__name__}: {error}"
            raise LabError(f"Cannot read the line of %%kernel: {reason}. {_KERNEL_USAGE}") from None
        source = self.as_numbered(cell)
        try:
            report = check(source, **keywords)
        except (TypeError, ValueError, AttributeError) as error:
            if isinstance(error, LabError) or not keywords:
                raise
            raise LabError(f"A keyword of %%kernel has a value of the wrong kind: {error}. {_KERNEL_USAGE}") from None
        _show(report_output(report, source), report.trace)

    def exercise(self, line: str) -> None:
        """`%exercise NAME` shows an exercise's statement, what it is marked on, and its hints."""
        _show(load_exercise(line.strip()), remark(AFTER_A_RESTART))

    def work(self, line: str, cell: str | None = None) -> None:
        """`%work NAME` fills its cell with your saved work or the starter. `%%work NAME` saves and marks the cell.

        `%work NAME 3` fills it with the third version that you saved.
        """
        name, _, version = line.strip().partition(" ")
        exercise = load_exercise(name)
        if cell is None:
            if "\n" in self._cell.strip():
                raise LabError(
                    f"%work would replace all of this cell, so give it a cell of its own. "
                    f"To save this cell as your work, begin it with: %%work {exercise.name}"
                )
            work = self._desk.fetch(exercise, version.strip(), self._place)
            self._shell.set_next_input(f"%%work {exercise.name}\n{work.text.strip()}\n", replace=True)
            _show(remark(work.remark))
        else:
            work = self._desk.store(exercise, cell, self._place)
            text = self.as_numbered(cell) if work.text == cell else work.text
            verdict = mark(exercise, text, language=language_of(work_file(exercise).name))
            words = (warning(work.remark), verdict) if work.is_refused else (verdict, remark(work.remark))
            _show(*words, verdict.trace)

    def lab(self, line: str) -> None:
        """`%lab doctor` runs the command `lab doctor` of this notebook's own Python."""
        self._shell.system(f'"{sys.executable}" -P -m lab {line}')


def _show(*outputs: object) -> None:
    display(*(output for output in outputs if output is not None))


def _without_traceback(magic: Callable[..., None]) -> Callable[..., None]:
    @wraps(magic)
    def run(*arguments: str) -> None:
        try:
            magic(*arguments)
        except LabError as error:
            raise UsageError(str(error)) from None

    return run


def set_up(shell: Any) -> None:
    set_up_views(shell)
    _add_magics(shell)


@cache
def _add_magics(shell: Any) -> None:
    magics = Magics(shell)
    cuda = CudaMagics(shell.user_ns, magics.as_numbered)
    kinds: dict[str, list[Callable[..., None]]] = {
        "cell": [magics.kernel, cuda.cuda, cuda.cuda_group_save],
        "line": [magics.exercise, magics.lab, cuda.cuda_group_run, cuda.cuda_group_delete],
        "line_cell": [magics.work],
    }
    for kind, functions in kinds.items():
        for function in functions:
            shell.register_magic_function(_without_traceback(function), kind)
