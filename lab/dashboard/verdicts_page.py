"""Tables of every strategy against the reference. They fill row by row."""

from __future__ import annotations

from html import escape

import panel as pn

from lab.dashboard.background import in_background
from lab.dashboard.cases import Case, Result, awkward_cases, results
from lab.dashboard.headline import described
from lab.dashboard.parts import TONES, badge, brief, button, column, follow, html, note, row, table
from lab.dashboard.state import State
from lab.devices import SIMULATOR, Device
from lab.errors import LabError
from lab.problem import Verdict
from lab.strategies import list_strategies

Rows = dict[str, tuple[Result, ...]]
_MARKS = {"pass": "✓", "no guarantee": "?", "fail": "✗"}
_RULE = (
    "Integers must equal the reference. A float may be off by as much as its depth of rounding explains, which is the "
    "tolerance. Where that is as large as the result itself, nothing is proved: the verdict is 'no guarantee'."
)


class VerdictsPage(pn.viewable.Viewer):
    """Every strategy of the family, on the problem that is drawn."""

    def __init__(self, state: State, section: str) -> None:
        super().__init__()
        self._state, self._section = state, section
        self._wanted = state.settings, state.edit, SIMULATOR
        self._running = False
        self._progress, self._table = html(align="center", css_classes=["lab-progress"]), html()
        self._on_device = button("Run these on the chosen device", lambda: self._start(state.device))
        follow(state, "Correctness", self._refresh, "settings", "edits", "sections", "device")

    def __panel__(self) -> pn.Column:
        return column(html(self._introduction()), row(self._on_device, self._progress), self._table)

    def _introduction(self) -> str:
        return f"<p>{escape(_RULE)}</p>"

    def _cases(self) -> list[Case]:
        return [Case("", described(self._state.settings), self._state.settings)]

    def _markup(self, cases: list[Case], rows: Rows) -> str:
        verdicts = [result.verdict for (result,) in rows.values() if result.verdict]
        expected = next((brief(v.expected) for v in verdicts if v.expected is not None), None)
        reference = f"<p>The reference is <b>{escape(expected)}</b>.</p>" if expected else ""
        body = [[f"<code>{escape(name)}</code>", *_in_full(result)] for name, (result,) in rows.items()]
        return reference + table(("Strategy", "Verdict", "Result", "Error", "Tolerance", "Why"), body, "lab-verdicts")

    def _refresh(self) -> None:
        self._on_device.visible = not self._state.device.is_simulator
        if self._state.sections.get("Correctness", self._section) == self._section:
            self._start(SIMULATOR)

    def _start(self, device: Device) -> None:
        self._wanted = self._state.settings, self._state.edit, device
        if not self._running:
            self._running = True
            pn.state.execute(self._fill, schedule=False)

    async def _fill(self) -> None:
        """Starts again whenever something else is wanted."""
        try:
            done = None
            while done != self._wanted:
                done = self._wanted
                await self._fill_once(done)
        finally:
            self._running = False

    async def _fill_once(self, wanted: tuple[object, str | None, Device]) -> None:
        _, edit, device = wanted
        current, cases, rows = self._state.strategy, self._cases(), {}
        entries = [(f"{current.name} (your edit, simulated)", current, edit)] * (edit is not None)
        entries += [(strategy.name, strategy, None) for strategy in list_strategies(current.family)]
        for label, strategy, text in entries:
            self._progress.object = note(f"Running {len(rows) + 1} of {len(entries)} on {device}…")
            try:
                rows[label] = await in_background(results, strategy, tuple(c.settings for c in cases), device, text)
            except LabError as error:
                verdict = None if text is None else Verdict("fail", None, float("inf"), 0.0, str(error))
                rows[label] = (Result(str(error), verdict),) * len(cases)
            if wanted != self._wanted:
                return
            self._table.object = self._markup(cases, rows)
        simulated = cases[0].settings.map is not None
        self._progress.object = note(f"All {len(entries)} ran on {SIMULATOR if simulated else device}.")


class MatrixPage(VerdictsPage):
    """Every strategy of the family, on awkward sizes and data."""

    def _introduction(self) -> str:
        marks = " ".join(f"{badge(mark, TONES[status])} {status}" for status, mark in _MARKS.items())
        text = "Kernels break at the edges: a last group that is not full, a second level, an unexpected sign or a NaN."
        return f"<p>{text} Point at a heading or a cell for details.</p><p>{marks} &nbsp;– does not apply</p>"

    def _cases(self) -> list[Case]:
        return awkward_cases(self._state.settings)

    def _markup(self, cases: list[Case], rows: Rows) -> str:
        head = [f"<abbr title='{escape(case.why)}'>{escape(case.label)}</abbr>" for case in cases]
        body = [[f"<code>{escape(name)}</code>", *map(_as_mark, results)] for name, results in rows.items()]
        return table(["Size, then data →", *head], body, "matrix")


def _in_full(result: Result) -> list[str]:
    if (verdict := result.verdict) is None:
        return ["–", "", "", "", f"<span class='note'>{escape(result.text)}</span>"]
    numbers = [f"{number:.3g}" for number in (verdict.error, verdict.tolerance)]
    return [badge(verdict.status, TONES[verdict.status]), escape(result.text), *numbers, escape(verdict.reason)]


def _as_mark(result: Result) -> str:
    if (verdict := result.verdict) is None:
        return badge("–", "", result.text)
    detail = f"{result.text}: {verdict.reason} Error {verdict.error:.3g}, tolerance {verdict.tolerance:.3g}."
    return badge(_MARKS[verdict.status], TONES[verdict.status], detail)
