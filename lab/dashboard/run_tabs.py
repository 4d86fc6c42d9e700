"""The tabs that draw the current trace. They share its step."""

from __future__ import annotations

from typing import Any

import panel as pn

from lab.dashboard.findings_list import findings_list
from lab.dashboard.glossary import decisions, explained
from lab.dashboard.parts import column, follow, html, sections
from lab.dashboard.state import State


def _tied(view: Any, state: State, tab: str, *names: str) -> Any:
    """Keeps the view's parameters equal to the state's, while the tab is open."""
    is_updating = False

    def to_view() -> None:
        nonlocal is_updating
        is_updating = True
        try:
            view.param.update({name: getattr(state, name) for name in ("trace", *names)})
        finally:
            is_updating = False

    def to_state(*events: Any) -> None:
        if not is_updating:
            state.param.update({event.name: event.new for event in events})

    follow(state, tab, to_view, "trace", *names)
    view.param.watch(to_state, list(names))
    return view


def lesson(state: State) -> str:
    """What to see and to try next, and what the strategy decided."""
    trace, taught = state.trace, state.strategy.lesson
    if state.own_kernel:
        return ""
    decided = decisions(trace.plan) if trace else ""
    is_example = not state.choices and state.settings.data is None and state.edit is None
    return (
        f"<p class='lesson'>{'' if is_example else '<b>In the lesson&apos;s example:</b> '}{explained(taught.see)} "
        f"<b>Try&nbsp;next:</b> {explained(taught.try_next)}</p>{decided}"
    )


def work_tab(state: State) -> pn.Column:
    from lab.dashboard.work import WorkView

    words, findings = html(margin=0), column()

    def explain() -> None:
        words.object, findings.objects = lesson(state), findings_list(state, most=3)

    follow(state, "Work", explain, "outcome", "own_kernel")
    view = WorkView(trace=state.trace, step=state.step, item=state.item, finding=state.finding)
    return column(words, findings, _tied(view, state, "Work", "step", "item", "finding"))


def memory_tab(state: State) -> pn.Column:
    from lab.dashboard.layouts import LayoutsView
    from lab.dashboard.memory import MemoryView

    def this_run() -> Any:
        return _tied(MemoryView(trace=state.trace, step=state.step), state, "Memory", "step")

    return sections(state, "Memory", {"This run": this_run, "Layouts side by side": LayoutsView})
