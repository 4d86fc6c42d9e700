"""What is wrong with the current run. Each finding leads to its step, and beside an editor to its line."""

from __future__ import annotations

from functools import partial
from html import escape
from typing import Any

from lab.analysis.findings import Finding, plural
from lab.dashboard.glossary import explained
from lab.dashboard.outcome import Outcome
from lab.dashboard.parts import alert, button, column, html, note, row
from lab.dashboard.state import State

_MOST = 12
_GO_TO_LINE = "const ace = Bokeh.index.find_one(editor)._editor; ace.gotoLine(line, 0, true); ace.focus()"


def finding_markup(finding: Finding) -> str:
    place = "" if finding.line is None else f", line {finding.line}"
    return f"<p class='alert bad lab-finding'><b>{escape(finding.kind)}{place}:</b> {explained(finding.message)}</p>"


def findings_list(state: State, outcome: Outcome, editor: Any = None) -> list[Any]:
    entries: list[Any] = []
    for finding in outcome.findings[:_MOST]:
        buttons = []
        if finding.step is not None and outcome.trace:
            buttons.append(button("Show its step", partial(state.show, finding), align="center"))
        if finding.line is not None and editor is not None:
            buttons.append(button(f"Go to line {finding.line}", lambda: None))
            buttons[-1].js_on_click({"editor": editor, "line": finding.line}, _GO_TO_LINE)
        text = html(finding_markup(finding), margin=(2, 8, 2, 0))
        entries.append(row(text, *buttons) if editor is None else column(text, row(*buttons)))
    more = [f"And {len(outcome.findings) - _MOST} more."] * (len(outcome.findings) > _MOST)
    if notes := [*more, *outcome.notes]:
        entries.append(html("".join(map(note, notes))))
    return entries


def verdict_list(state: State, editor: Any) -> list[Any]:
    """The findings or, if there are none, what the kernel cost."""
    outcome, entries = state.outcome, findings_list(state, state.outcome, editor)
    if outcome.findings or outcome.trace is None:
        return entries
    counts = outcome.trace.counts
    cost = (
        f"{plural(counts.useful_combines, 'combination')}, depth {counts.depth}, {plural(counts.barriers, 'barrier')}"
    )
    watch = button("Watch it run", lambda: state.param.update(tab="Work"))
    return [html(alert(f"No findings. {cost}.", "good")), watch, *entries]
