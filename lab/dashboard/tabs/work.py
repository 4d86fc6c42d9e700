"""The Work tab: the lesson, the findings and the stepper."""

from __future__ import annotations

import panel as pn

from lab.dashboard.state import State
from lab.dashboard.state.memory import Memory
from lab.dashboard.state.visitor import MEMORY
from lab.dashboard.widgets.findings_list import findings_list
from lab.dashboard.widgets.glossary import decisions, explained
from lab.dashboard.widgets.parts import button, column, follow, html, row, tied
from lab.dashboard.widgets.stepper import WorkView
from lab.report import worded


def lesson(state: State) -> str:
    """What to see and to try next, and what the strategy decided."""
    trace, taught = state.trace, state.strategy.lesson
    if state.own_kernel:
        return ""
    decided = decisions(trace.plan) if trace else ""
    is_example = not state.departures and state.settings.data is None and state.edit is None
    is_example = is_example and state.memory == Memory()
    see, try_next = (explained(worded(text, state.settings.language)) for text in (taught.see, taught.try_next))
    return (
        f"<p class='lesson'>{'' if is_example else '<b>In the lesson&apos;s example:</b> '}{see} "
        f"<b>Try&nbsp;next:</b> {try_next}</p>{decided}"
    )


def tab(state: State) -> pn.Column:
    words, findings = html(margin=(0, 8, 0, 0), styles={"flex": "1 1 300px"}), column()
    try_next = button("Try next", state.try_next, align="end", margin=(4, 0))

    def explain() -> None:
        words.object, findings.objects = lesson(state), findings_list(state, most=3)
        try_next.visible = not state.own_kernel and state.strategy.lesson.experiment is not None

    follow(state, "Work", explain, "report", "own_kernel", "gpu", *MEMORY)
    view = WorkView(trace=state.trace, step=state.step, item=state.item, finding=state.finding)
    return column(row(words, try_next), findings, tied(view, state, "Work", "step", "item", "finding"))
