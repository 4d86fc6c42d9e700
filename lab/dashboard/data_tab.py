"""The visitor's own numbers, typed or uploaded."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from html import escape

import numpy as np
import panel as pn

from lab import limits
from lab.dashboard.background import in_background
from lab.dashboard.parts import button, column, follow, heading, html, note, row, table
from lab.dashboard.settings import OwnData
from lab.dashboard.state import State
from lab.dashboard.upload import Upload
from lab.errors import LabError
from lab.files import read_data, read_numbers
from lab.plan import Array

_HOW = (
    "Type or paste numbers, or upload a CSV or .npy file. One line gives a vector, and several give a matrix, which "
    f"1-D reductions and scans read row by row. A file may have {limits.UPLOAD_BYTES // 1024**2} MiB. Pictures take "
    f"its first {limits.PICTURE_ELEMENTS:,} values, and 'Run on this device' takes them all."
)
_ROWS, _COLUMNS = 12, 16


class DataTab(pn.viewable.Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._typed = pn.widgets.TextAreaInput(
            label="Your numbers", placeholder="3 1 7 0 4 1 6 3", rows=4, max_length=200_000,
            sizing_mode="stretch_width", max_width=760, margin=(4, 0),
        )  # fmt: skip
        self._preview = html(css_classes=["lab-input"])
        self._sample = button("Back to the sample data", lambda: state.use_data(None))
        follow(state, "Data", self._show, "problem")

    def __panel__(self) -> pn.Column:
        typed = button("Use these numbers", self._use_typed, primary=True)
        upload = Upload(
            self._use_file,
            self._refuse,
            title="Upload a file…",
            accept=".csv,.tsv,.txt,.npy",
            limit=limits.UPLOAD_BYTES,
        )
        watch = button("Watch it run", lambda: self._state.param.update(tab="Work"))
        return column(html(note(_HOW)), self._typed, row(typed, upload, self._sample), self._preview, watch)

    async def _use_typed(self) -> None:
        await self._use("your typed data", partial(read_numbers, self._typed.value))

    def _use_file(self, name: str, content: bytes) -> None:
        pn.state.execute(partial(self._use, name, partial(read_data, name, content)), schedule=False)

    async def _use(self, name: str, read: Callable[[], Array]) -> None:
        try:
            data = OwnData(name, await in_background(read))
        except LabError as error:
            self._refuse(str(error))
        else:
            self._state.use_data(data, data.natural_type)

    def _refuse(self, message: str) -> None:
        self._state.message = message

    def _show(self) -> None:
        data = self._state.settings.data
        self._sample.visible = data is not None
        title = f"The input: {data.name}" if data else "The input: sample data"
        self._preview.object = heading(title) + _preview(self._state.problem.array)


def _preview(values: Array) -> str:
    """A vector is wrapped into rows. Each row is labelled with the index of its first value."""
    if values.ndim == 1:
        rows = [(f"{k}…", values[k : k + _COLUMNS]) for k in range(0, min(values.size, _ROWS * _COLUMNS), _COLUMNS)]
    else:
        starts = zip(range(_ROWS), np.ndindex(values.shape[:-1]), strict=False)
        rows = [(str(list(index)), values[index][:_COLUMNS]) for _, index in starts]
    shown = sum(len(cells) for _, cells in rows)
    head = ["Index", *map(str, range(min(values.shape[-1], _COLUMNS)))]
    body = [[f"<span class='note'>{label}</span>", *(escape(str(cell)) for cell in cells)] for label, cells in rows]
    return table(head, body) + note(f"{shown:,} of {values.size:,} values.")
