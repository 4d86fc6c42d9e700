"""The visitor's own numbers, typed or uploaded."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

import numpy as np
import panel as pn

from lab import limits
from lab.dashboard.state import State
from lab.dashboard.state.background import in_background
from lab.dashboard.widgets.editor import Draft
from lab.dashboard.widgets.parts import button, column, follow, heading, html, note, row, table
from lab.dashboard.widgets.upload import Upload
from lab.errors import LabError
from lab.files.reading import parse_file, parse_text
from lab.lessons.settings import OwnData
from lab.plan import Array

_HOW = (
    "Type or paste numbers, or upload a CSV or .npy file. One line gives a vector, several give a matrix, and a list "
    "such as [[[1, 2]], [[3, 4]]] gives three dimensions. 1-D reductions and scans read them row by row. "
    f"A file may have {limits.UPLOAD_BYTES // 1024**2} MiB. Pictures take "
    f"its first {limits.PICTURE_ELEMENTS:,} values, and 'Run on this device' takes them all."
)
_ROWS, _COLUMNS = 12, 16


class DataTab(pn.viewable.Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        # A browser cuts a longer paste without a word, so the field takes enough for the reader to refuse it.
        field = pn.widgets.TextAreaInput(
            label="Your numbers", placeholder="3 1 7 0 4 1 6 3", rows=4, max_length=limits.UPLOAD_BYTES + 1,
            sizing_mode="stretch_width", max_width=760, margin=(4, 0),
        )  # fmt: skip
        self._typed = Draft("data/typed", "", field)
        self._preview = html(css_classes=["lab-input"])
        self._sample = button("Back to the sample data", lambda: state.use_data(None))
        self._earlier = button("Bring my data back", lambda: state.use_data(state.earlier_data))
        follow(state, "Data", self._show, "problem", "own_kernel", "busy")

    def __panel__(self) -> pn.Column:
        typed = button("Use these numbers", self._use_typed, primary=True)
        accepted: dict[str, Any] = {"accept": ".csv,.tsv,.txt,.npy", "limit": limits.UPLOAD_BYTES}
        upload = Upload(self._use_file, self._state.say, title="Upload a file…", **accepted)
        watch = button("Watch it run", lambda: self._state.turn_to("Work"))
        return column(
            html(note(_HOW)), self._typed.layout, row(typed, upload, self._sample, self._earlier), self._preview, watch
        )

    async def _use_typed(self) -> None:
        await self._use("your typed data", partial(parse_text, self._typed.text))

    def _use_file(self, name: str, content: bytes) -> None:
        pn.state.execute(partial(self._use, name, partial(parse_file, name, content)), schedule=False)

    async def _use(self, name: str, read: Callable[..., Array]) -> None:
        notes: list[str] = []
        try:
            data = OwnData(name, await in_background(read, notes.append))
        except LabError as error:
            self._state.say(str(error))
        else:
            self._state.use_data(data)
            if notes and not self._state.message:
                self._state.say(" ".join(notes))

    def _show(self) -> None:
        state = self._state
        self._sample.visible = state.data is not None
        self._earlier.visible = state.earlier_data not in (None, state.data)
        title = heading(f"The input: {state.data.name if state.data else 'sample data'}")
        if not state.own_kernel:
            self._preview.object = title + _preview(state.problem.array)
        else:
            inputs = [b for b in state.trace.plan.buffers if b.is_input] if state.trace and not state.busy else []
            self._preview.object = "".join(
                title + _preview(b.data[b.cells()]) for b in inputs[:1] if b.data is not None
            )


def _preview(values: Array) -> str:
    """A vector is wrapped into rows. Each row is labelled with the index of its first value."""
    values = np.atleast_1d(values)
    if values.ndim == 1:
        rows = [(f"{k}…", values[k : k + _COLUMNS]) for k in range(0, min(values.size, _ROWS * _COLUMNS), _COLUMNS)]
    else:
        starts = zip(range(_ROWS), np.ndindex(values.shape[:-1]), strict=False)
        rows = [(str(list(index)), values[index][:_COLUMNS]) for _, index in starts]
    shown = sum(len(cells) for _, cells in rows)
    head = ["Index", *map(str, range(min(values.shape[-1], _COLUMNS)))]
    body = [[f"<span class='note'>{label}</span>", *(escape(str(cell)) for cell in cells)] for label, cells in rows]
    return table(head, body) + note(f"{shown:,} of {values.size:,} values.")


tab = DataTab
