"""Saves, loads and overlays runs, and exports what is drawn."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import panel as pn

from lab import limits
from lab.dashboard.state.picks import Picks
from lab.dashboard.state.timings import Runs
from lab.dashboard.widgets.choice import Choice
from lab.dashboard.widgets.parts import alert, column, download, html, row
from lab.dashboard.widgets.upload import Upload
from lab.errors import LabError
from lab.lessons.settings import fitting, settle
from lab.problem import OPERATOR_NAMES, TYPE_NAMES
from lab.strategies import list_strategies
from lab.timing import Results, Workload, to_csv
from lab.timing.estimates.result import Estimate, as_csv
from lab.timing.selection import Question
from lab.views.timings import Shown


class RunFiles(pn.viewable.Viewer):
    """`drawn` and `estimated` give what the plots show. `welcome` is told of a loaded run, and may raise a LabError."""

    def __init__(
        self,
        runs: Runs,
        picks: Picks,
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
        self._overlaid = Choice(picks, "timings.overlays", self._overlays, self._show)
        self._show()
        runs.on_change(self._show)

    def __panel__(self) -> pn.Column:
        return column(row(self._export, self._estimates, self._save, self._upload, self._overlays), self._message)

    def _show(self) -> None:
        options = {f"Overlay {key}": key for key in self._runs.recorded}
        self._overlaid.offer([], options=options)
        self._save.disabled = not self._runs.measured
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
            run = self._runs.load(name, content)
            self._overlays.value = list(dict.fromkeys([*self._overlays.value, name]))
            self._welcome(name, run)
        except LabError as error:
            self._refuse(str(error))

    def _refuse(self, message: str) -> None:
        self._message.object = alert(message)


def _as_drawn(shown: Shown) -> Results:
    return replace(shown.run, measurements=tuple(shown.rows))


def posing(question: Question) -> tuple[str, dict[str, str]] | None:
    """A strategy of the question, and the choices with which its lesson is timed on the question's problem."""
    words = re.findall(r"\w+", question.problem)
    named = {"op": OPERATOR_NAMES, "dtype": TYPE_NAMES, "scan": ("inclusive", "exclusive")}
    choices = {name: word for name, known in named.items() for word in reversed(words) if word in known}
    for strategy in list_strategies():
        with suppress(LabError):
            if strategy.name in question.strategies:
                settings = settle(strategy.name, fitting(strategy.name, {}, None, choices))
                if str(Workload.like(settings.problem(), settings.dtype)) == question.problem:
                    return strategy.name, choices
    return None
