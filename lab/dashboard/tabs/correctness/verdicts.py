"""Tables of every strategy against the reference. They fill row by row."""

from __future__ import annotations

import time
from html import escape

import panel as pn

from lab.analysis.findings import Finding
from lab.dashboard.state import State
from lab.dashboard.state.background import in_background
from lab.dashboard.state.simulation import Answer, verdicts
from lab.dashboard.widgets.findings_list import finding_markup
from lab.dashboard.widgets.headline import described
from lab.dashboard.widgets.parts import (
    TONES,
    alert,
    badge,
    brief,
    button,
    column,
    follow,
    html,
    note,
    on,
    row,
    table,
    verdict_badge,
)
from lab.devices import SIMULATOR, Device
from lab.errors import LabError
from lab.lessons.awkward import Variation, awkward_variations
from lab.lessons.settings import Settings
from lab.runs.verdict import Verdict
from lab.sandbox import WorkerStopped
from lab.strategies import Strategy, list_strategies

Rows = dict[str, tuple[Answer, ...]]
Wanted = tuple[Settings, str | None, Device]
_MARKS = {"pass": "✓", "no guarantee": "?", "not checked": "·", "incomplete": "…", "fail": "✗"}
_RULE = (
    "Integers must equal the reference. A float may be off by as much as its depth of rounding explains, which is the "
    "tolerance. Where that is as large as the result itself, nothing is proved: the verdict is 'no guarantee'."
)
_OWN_KERNEL = "The table is of the catalogue's kernels. Your kernel's verdict is above, with what it was tried on."
_CANCELLING = {"op": "sum", "dtype": "float32", "pattern": "cancelling"}
_COLUMNS = ("Strategy", "Verdict", "Value", "Error", "Tolerance", "Hazards", "Result")
_REDRAW_SECONDS = 0.3


class VerdictsPage(pn.viewable.Viewer):
    """Every strategy of the family, on the problem that is drawn."""

    def __init__(self, state: State, section: str) -> None:
        super().__init__()
        self._state, self._section = state, section
        self._wanted: Wanted | None = None
        self._done: Wanted | None = None
        self._running = False
        self._progress, self._table = html(align="center", css_classes=["lab-progress"]), html()
        self._on_device = button("Run these on the chosen device", lambda: self._start(state.device))
        self._own = html(margin=0)
        self._buttons = row(self._on_device, *self._suggestions(), self._progress)
        follow(state, "Correctness", self._refresh, "tab", "settings", "edits", "sections", "device", "report", "busy")

    def __panel__(self) -> pn.Column:
        return column(html(self._introduction()), self._own, self._buttons, self._table)

    def _introduction(self) -> str:
        return f"<p>{escape(_RULE)}</p>"

    def _suggestions(self) -> list[pn.widgets.Button]:
        cancelling = button("Try floats that cancel", self._cancel)
        state = self._state
        follow(state, "Correctness", lambda: cancelling.param.update(visible=not state.own_kernel), "own_kernel")
        return [cancelling]

    def _cancel(self) -> None:
        """They take the place of the visitor's data, which the Data tab can bring back."""
        self._state.use_data(None)
        self._state.choose(**_CANCELLING)

    def _cases(self) -> list[Variation]:
        return [Variation("", described(self._state.settings), self._state.settings)]

    def _markup(self, cases: list[Variation], rows: Rows) -> str:
        known = (answer.comparison.expected for (answer,) in rows.values() if isinstance(answer, Verdict))
        expected = next((brief(value) for value in known if value is not None), None)
        reference = f"<p>Each runs this: {escape(cases[0].why)}."
        reference += f" The reference is <b>{escape(expected)}</b>.</p>" if expected else "</p>"
        body = [[self._label(name), *_in_full(result)] for name, (result,) in rows.items()]
        return reference + table(_COLUMNS, body, "lab-verdicts")

    def _label(self, name: str) -> str:
        is_current = name.partition(" ")[0] == self._state.strategy.name
        return f"<code class='{'current' if is_current else ''}'>{escape(name)}</code>"

    @property
    def _is_open(self) -> bool:
        return self._state.tab == "Correctness" and self._state.sections.get("Correctness") in (None, self._section)

    def _refresh(self) -> None:
        state = self._state
        self._on_device.visible = not state.device.is_simulator
        self._own.object = _own_verdict(state)
        is_same = self._wanted and self._wanted[:2] == (state.settings, state.edit)
        self._start(self._wanted[2] if self._wanted and is_same else SIMULATOR)

    def _start(self, device: Device) -> None:
        self._wanted = self._state.settings, self._state.edit, device
        if self._is_open and not self._running:
            self._running = True
            pn.state.execute(self._fill, schedule=False)

    async def _fill(self) -> None:
        """Starts again whenever something else is wanted, and rests while nobody looks."""
        try:
            while self._is_open and self._wanted and self._done != self._wanted:
                self._done = None
                await self._fill_once(self._wanted)
        finally:
            self._running = False

    async def _fill_once(self, wanted: Wanted) -> None:
        (settings, edit, device), cases = wanted, self._cases()
        current, rows = settings.strategy, Rows()
        entries: list[tuple[str, Strategy, str | None]] = []
        if edit is not None:
            entries.append((f"{current.name} (your edit, simulated)", current, edit))
        entries += [(strategy.name, strategy, None) for strategy in list_strategies(current.family)]
        self._table.object, drawn = "", 0.0
        for label, strategy, text in entries:
            if time.monotonic() - drawn > _REDRAW_SECONDS:
                self._progress.object = note(f"Running {len(rows) + 1} of {len(entries)} {on(device)}…")
                self._table.object, drawn = self._markup(cases, rows), time.monotonic()
            try:
                rows[label] = await in_background(
                    verdicts, strategy.name, tuple(c.settings for c in cases), device, text
                )
            except LabError as error:
                is_stopped = text is not None and isinstance(error, WorkerStopped)
                answer = Verdict([Finding("step-limit", None, str(error))]) if is_stopped else str(error)
                rows[label] = (answer,) * len(cases)
            if wanted != self._wanted or not self._is_open:
                return
        self._table.object, self._done = self._markup(cases, rows), wanted
        ran = sum(any(isinstance(answer, Verdict) for answer in answers) for answers in rows.values())
        count = f"All {ran}" if ran == len(rows) else f"{ran} of {len(rows)}"
        self._progress.object = note(f"{count} ran {on(SIMULATOR if settings.has_own_map else device)}.")


class MatrixPage(VerdictsPage):
    """Every strategy of the family, on awkward sizes and data."""

    def _introduction(self) -> str:
        marks = " ".join(f"{badge(mark, TONES[status])} {status}" for status, mark in _MARKS.items())
        text = "Kernels break at the edges: a last part that is not full, a second level, an unexpected sign or a NaN."
        return f"<p>{text} Point at a heading or a cell for details.</p><p>{marks} &nbsp;– does not apply</p>"

    def _suggestions(self) -> list[pn.widgets.Button]:
        return []

    def _cases(self) -> list[Variation]:
        return awkward_variations(self._state.settings)

    def _markup(self, cases: list[Variation], rows: Rows) -> str:
        head = [f"<abbr title='{escape(case.why)}'>{escape(case.label)}</abbr>" for case in cases]
        body = [[self._label(name), *map(_as_mark, results)] for name, results in rows.items()]
        return table(["Size, then data →", *head], body, "matrix")


def _own_verdict(state: State) -> str:
    """What the table does not spell out: the findings in the visitor's code."""
    findings = "" if state.busy else "".join(map(finding_markup, state.report.findings[:3]))
    return findings + alert(_OWN_KERNEL if state.own_kernel else "", "info")


def _in_full(answer: Answer) -> list[str]:
    if isinstance(answer, str):
        return ["–", "", "", "", "", f"<span class='note'>{escape(answer)}</span>"]
    comparison, parts = answer.comparison, answer.parts
    value = "" if comparison.value is None else brief(comparison.value, 6)
    cells = [value, f"{comparison.error:.3g}", f"{comparison.tolerance:.3g}", parts["Hazards"], parts["Result"]]
    return [verdict_badge(answer, answer.status), *map(escape, cells)]


def _as_mark(answer: Answer) -> str:
    return badge("–", "", answer) if isinstance(answer, str) else verdict_badge(answer, _MARKS[answer.status])
