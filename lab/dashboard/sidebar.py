"""The controls at the left of every tab."""

from __future__ import annotations

from html import escape
from typing import Any

import panel as pn

from lab.dashboard import look
from lab.dashboard.controls import Control, controls_for
from lab.dashboard.device_panel import DevicePanel
from lab.dashboard.parts import button, column, html
from lab.dashboard.state import State
from lab.strategies import list_strategies

WIDTH = 268
_MARGIN = 4
_HALF = (WIDTH - 16) // 2 - 2 * _MARGIN
_FULL = 2 * _HALF + 2 * _MARGIN


def strategies_by_topic() -> dict[str, list[str]]:
    topics: dict[str, list[str]] = {}
    for strategy in list_strategies():
        topics.setdefault(strategy.topic, []).append(strategy.name)
    return topics


class Sidebar(pn.viewable.Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._widgets: dict[tuple[str, bool], Any] = {}
        self._showing = False
        self._strategy = pn.widgets.Select(
            label="Strategy", groups=strategies_by_topic(), value=state.strategy.name, **_placed("strategy", _FULL)
        )
        self._strategy.param.watch(lambda event: self._showing or state.select(event.new), "value")
        self._about = html(margin=(2, _MARGIN))
        self._common, self._rare = pn.FlexBox(), pn.FlexBox()
        self._lesson = button("Back to the lesson's example", state.back_to_lesson, width=_FULL, margin=_MARGIN)
        state.param.watch(self._show, ["settings", "choices", "message"])
        self._show()

    def __panel__(self) -> pn.Column:
        previous = button("← Previous", lambda: self._turn(-1), width=_HALF, margin=_MARGIN)
        following = button("Next →", lambda: self._turn(1), width=_HALF, margin=_MARGIN)
        more = pn.Card(
            self._rare, title="More settings", collapsed=True, width=_FULL + 2 * _MARGIN, margin=(6, 0),
            stylesheets=[look.FOLD], header_background=look.SHADE,
        )  # fmt: skip
        parts = self._strategy, pn.Row(previous, following), self._about, self._common, more, self._lesson
        frame = {"background": look.SHADE, "padding": "8px", "align-self": "stretch"}
        return column(*parts, DevicePanel(self._state, _FULL), sizing_mode=None, width=WIDTH, styles=frame)

    def _turn(self, by: int) -> None:
        strategies = list_strategies()
        self._state.select(strategies[(strategies.index(self._state.strategy) + by) % len(strategies)].name)

    def _show(self, *events: Any) -> None:
        """A refused value is put back too, so that the controls always describe the picture."""
        state, strategy, self._showing = self._state, self._state.strategy, True
        try:
            self._strategy.value = strategy.name
            controls = controls_for(state.settings)
            for box, is_rare in ((self._common, False), (self._rare, True)):
                widgets = [self._widget(control) for control in controls if control.is_rare == is_rare]
                if widgets != box.objects:
                    box.objects = widgets
        finally:
            self._showing = False
        self._lesson.visible = bool(state.choices) or state.settings.data is not None
        self._about.object = f"<p>{escape(strategy.idea)}.</p><p class='note'>{escape(strategy.origin)}</p>"

    def _widget(self, control: Control) -> Any:
        key = control.name, control.choices is None
        values: dict[str, Any] = {"label": control.label, "description": control.help, "value": control.value}
        if control.choices is not None:
            values["options"] = {choice.replace("_", " "): choice for choice in control.choices}
        if key in self._widgets:
            self._widgets[key].param.update(**values)
        else:
            kind = pn.widgets.TextInput if control.choices is None else pn.widgets.Select
            self._widgets[key] = kind(**values, **_placed(control.name, _HALF))
            self._widgets[key].param.watch(lambda event: self._chosen(control.name, event.new), "value")
        return self._widgets[key]

    def _chosen(self, name: str, text: str) -> None:
        if not self._showing:
            self._state.choose(**{name: text})


def _placed(name: str, width: int) -> dict[str, Any]:
    return {"width": width, "margin": _MARGIN, "css_classes": [f"lab-control-{name}"], "stylesheets": [look.CONTROL]}
