"""The Memory tab: what the warps of the current run touch, and the layouts side by side."""

from __future__ import annotations

from typing import Any

import panel as pn

from lab.dashboard.state import State
from lab.dashboard.state.visitor import MEMORY
from lab.dashboard.tabs.memory.layouts import LayoutsView
from lab.dashboard.tabs.memory.view import MemoryView
from lab.dashboard.widgets.parts import follow, sections, tied


def tab(state: State) -> pn.Column:
    def this_run() -> Any:
        view = MemoryView(trace=state.trace, step=state.step, picks=state, **vars(state.memory))

        def choose(event: Any) -> None:
            if event.new != getattr(state.memory, event.name):
                state.param.update({event.name: event.new})

        follow(state, "Memory", lambda: view.param.update(vars(state.memory)), "gpu", *MEMORY)
        for name in MEMORY:
            view.param.watch(choose, name)
        return tied(view, state, "Memory", "step")

    def layouts() -> LayoutsView:
        view = LayoutsView(picks=state, language=state.language)
        follow(state, "Memory", lambda: view.param.update(language=state.language), "settings", "own_kernel")
        return view

    return sections(state, "Memory", {"This run": this_run, "Layouts side by side": layouts})
