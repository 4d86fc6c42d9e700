"""The Work tab: the lesson, the findings and the stepper."""

from __future__ import annotations

import panel as pn

from lab.dashboard.state import State
from lab.dashboard.state.memory import Memory
from lab.dashboard.state.visitor import MEMORY
from lab.dashboard.widgets.findings_list import findings_list
from lab.dashboard.widgets.glossary import decisions, explained
from lab.dashboard.widgets.parts import button, column, follow, html, note, row, tied
from lab.dashboard.widgets.stepper import WorkView


def lesson(state: State) -> str:
    """What to see and to try next, and what the strategy decided."""
    trace, taught = state.trace, state.lesson.lesson
    if trace is None:
        return note("There is nothing to draw, because the kernel did not run. The Edit tab says why.")
    if state.own_kernel:
        return ""
    is_example = not state.departures and state.settings.data is None and state.edit is None
    lead = "" if is_example and state.memory == Memory() else "<b>In the lesson&apos;s example:</b> "
    if state.lesson != state.strategy:
        lead = f"<b>Before, with {state.lesson.name}:</b> "
    more = "" if state.is_tried else f" <b>Try&nbsp;next:</b> {explained(taught.try_next, state.language)}"
    return f"<p class='lesson'>{lead}{explained(taught.see, state.language)}{more}</p>{decisions(trace.plan)}"


def tab(state: State) -> pn.Column:
    words, findings = html(margin=(0, 8, 0, 0), styles={"flex": "1 1 300px"}), column()
    try_next = button("Try next", state.try_next, align="end", margin=(4, 0))

    def explain() -> None:
        words.object, findings.objects = lesson(state), findings_list(state, most=3)
        try_next.visible = not (state.own_kernel or state.is_tried) and state.lesson.lesson.experiment is not None

    follow(state, "Work", explain, "report", "own_kernel", "gpu", "picks", *MEMORY)
    view = WorkView(trace=state.trace, step=state.step, item=state.item, finding=state.finding, picks=state)
    return column(row(words, try_next), findings, tied(view, state, "Work", "step", "item", "finding", "wants_picture"))
