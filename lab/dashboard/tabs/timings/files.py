"""Saves, loads and overlays runs, and exports what is drawn."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from dataclasses import replace

import panel as pn

from lab import limits
from lab.dashboard.state.timings import Runs
from lab.dashboard.widgets.parts import alert, column, download, html, row
from lab.dashboard.widgets.upload import Upload
from lab.errors import LabError
from lab.timing import Results, to_csv
from lab.timing.estimates.result import Estimate, as_csv
from lab.views.timings import Shown


class RunFiles(pn.viewable.Viewer):
    """`drawn` and `estimated` give what the plots show. `welcome` is told of a loaded run, and may raise a LabError."""

    def __init__(
        self,
        runs: Runs,
        drawn: Callable[[], Sequence[Shown]],
        estimated: Callable[[], Sequence[Estimate]],
        welcome: Callable[[str, Results], None],
    ) -> None:
        super().__init__()
        self._runs, self._drawn, self._welcome = runs, drawn, welcome
        self._export = download("Export as CSV", self._csv, filename="timings.csv")
        self._estimates = download(
            "Export the estimates", lambda: io.StringIO(as_csv(estimated())), filename="estimates.csv"
        )
        self._save = download("Save this run", self._json, filename="timings.json")
        self._upload = Upload(self._load, self._refuse, title="Load a run", accept=".json", limit=limits.UPLOAD_BYTES)
        self._overlays = pn.widgets.CheckBoxGroup(inline=True, align="center", css_classes=["lab-overlays"])
        self._message = html(margin=0, css_classes=["lab-run-message"])
        self._show()
        self._overlays.param.watch(self._overlay, "value")
        runs.on_change(self._show)

    def __panel__(self) -> pn.Column:
        return column(row(self._export, self._estimates, self._save, self._upload, self._overlays), self._message)

    def _show(self) -> None:
        options = {f"Overlay {key}": key for key in self._runs.recorded}
        self._overlays.param.update(options=options, value=self._runs.overlaid)
        self._save.disabled = not self._runs.measured

    def _overlay(self, event: object) -> None:
        if self._runs.overlaid != self._overlays.value:
            self._runs.overlaid = self._overlays.value

    def _csv(self) -> io.StringIO:
        names = [shown.file or ("recorded" if shown.is_recorded else "measured here") for shown in self._drawn()]
        return io.StringIO(to_csv(*map(_as_drawn, self._drawn()), names=names))

    def _json(self) -> io.StringIO:
        return io.StringIO(self._runs.as_json())

    def _load(self, name: str, content: bytes) -> None:
        self._message.object = ""
        try:
            self._welcome(name, self._runs.load(name, content))
        except LabError as error:
            self._refuse(str(error))

    def _refuse(self, message: str) -> None:
        self._message.object = alert(message)


def _as_drawn(shown: Shown) -> Results:
    return replace(shown.run, measurements=tuple(shown.rows))
