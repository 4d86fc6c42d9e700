"""One view of the dashboard by itself, for a notebook."""

from __future__ import annotations

from typing import Any

import panel as pn

from lab.dashboard.app.page import Stage
from lab.dashboard.app.sidebar import Sidebar
from lab.dashboard.state.link import known_tab
from lab.dashboard.state.visitor import FIRST_STRATEGY, State
from lab.dashboard.widgets import look
from lab.dashboard.widgets.parts import button, column, row
from lab.lessons.settings import OwnData, settle
from lab.problem.inputs import as_array
from lab.translation import chosen_language


class Alone(pn.Column):
    """A class of the lab's own, by which a notebook knows that this view needs Python."""


def view(
    tab: str,
    page: str | None = None,
    *,
    strategy: str = FIRST_STRATEGY,
    data: Any = None,
    controls: bool = False,
    **choices: Any,
) -> pn.Column:
    """Shows a tab. Call `panel.extension("codeeditor", inline=True)` once before.

    Args:
        tab, page: As the dashboard names them, such as `"Correctness", "Rounding"`.
        strategy, data: What runs, and on which array. The strategy's lesson has sample data.
        controls: Adds the dashboard's controls at the left.
        choices: Values of those controls, named as in a link, such as `op="max"`, `group_size=8` or `gpu="V100"`.
    """
    own = None if data is None else OwnData("your data", as_array(data))
    texts = ({"dtype": own.natural_type} if own else {}) | {name: str(value) for name, value in choices.items()}
    if chosen_language() == "cuda":
        texts.setdefault("language", "cuda")
    state, gpu = State(native_allowed=None), texts.pop("gpu", None)
    sections = {tab: page} if page else {}
    state.restore(None, settings=settle(strategy, texts, own), choices=texts, tab=known_tab(tab), sections=sections)
    if gpu:
        state.choose_gpu(gpu)
    back = button(f"← Back to {tab}", lambda: state.turn_to(tab), visible=False, margin=(8, 16, 0, 16))
    state.param.watch(lambda event: back.param.update(visible=event.new != tab), "tab")
    stage = column(back, Stage(state), styles={"min-width": "0"})
    return Alone(row(Sidebar(state), stage) if controls else stage, styles=look.PAGE, sizing_mode="stretch_width")
