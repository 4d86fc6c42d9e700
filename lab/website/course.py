"""Runs a notebook of the course, and writes it with its outputs as a page of Markdown."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from IPython.core.getipython import get_ipython
from IPython.display import display
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from lab.classroom import load_exercise
from lab.errors import LabError
from lab.website.links import fenced, without_colours

_SECONDS_A_CELL = 900
_SET_UP = "__import__('lab.website.course').website.course.draw_for_readers()"


def draw_for_readers() -> None:
    """Runs in the notebook's Python. A trace gives only its stepper. A view gives its stills, and then its trace."""
    import panel as pn

    from lab.notebook.stills import stills
    from lab.runs.trace import Trace
    from lab.views.trace_view import Shown

    def draw(view: Any) -> None:
        for still in stills(view):
            display(still, raw=True)
        if isinstance(trace := getattr(view, "trace", None), Trace):
            display(trace)

    shell: Any = get_ipython()
    formatter = shell.display_formatter.ipython_display_formatter
    formatter.pop(Trace)
    formatter.pop(Shown)
    for kind in (pn.viewable.Viewer, pn.viewable.Viewable):
        formatter.for_type(kind, draw)


def executed(path: Path) -> str:
    """The notebook lies in a hand-out. It is run by this Python, whichever kernels Jupyter knows."""
    notebook = nbformat.read(path, as_version=4)
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(notebook, manager, timeout=_SECONDS_A_CELL, resources={"metadata": {"path": path.parent}})
    client.coalesce_streams = True  # Of a line of progress, only the last state is left.
    blocks: list[str] = []
    try:
        with client.setup_kernel(cleanup_kc=True, stderr=subprocess.DEVNULL):
            for index, cell in enumerate(notebook.cells):
                blocks += _blocks(client, cell, index, path.parent)
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        reason = without_colours(str(error)).strip()
        raise LabError(f"{path.name} did not run to its end, so no site was written.\n{reason}") from None
    return "\n\n".join(blocks) + "\n"


def _blocks(client: NotebookClient, cell: Any, index: int, hand_out: Path) -> Iterator[str]:
    magic, _, name = cell.source.partition(" ")
    if cell.cell_type == "markdown":
        yield cell.source
    elif magic == "%exercise":
        yield load_exercise(name, hand_out=hand_out).markdown()
    elif magic == "%work":
        exercise = load_exercise(name, hand_out=hand_out)
        yield fenced("text" if exercise.is_prediction else "cuda", exercise.starter)
    else:
        yield fenced("cuda" if magic.startswith(("%%kernel", "%%cuda")) else "ipython3", cell.source)
        if magic == "%load_ext":  # Its outputs are Panel's scripts, which no still needs.
            client.execute_cell(nbformat.v4.new_code_cell(f"{cell.source}\n{_SET_UP}"), index)
        elif markup := "".join(map(_markup, client.execute_cell(cell, index).outputs)):
            yield fenced("{raw} html", f':class: no-search\n\n<div class="lab-output">{markup}</div>')


def _markup(output: Any) -> str:
    data = output.get("data", {"text/plain": output.get("text", "")})
    text = escape(without_colours(data.get("text/plain", "")))
    if image := data.get("image/png"):
        return f'<img alt="{text}" src="data:image/png;base64,{image.strip()}">'
    return str(data.get("text/html", text and f"<pre>{text}</pre>"))
