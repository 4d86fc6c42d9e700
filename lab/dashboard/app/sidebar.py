"""The controls at the left of every tab."""

from __future__ import annotations

from functools import lru_cache
from html import escape
from typing import Any

import panel as pn

from lab.dashboard.app.controls import Control, controls_for
from lab.dashboard.app.device_panel import DevicePanel
from lab.dashboard.state import State
from lab.dashboard.state.memory import in_words
from lab.dashboard.state.visitor import MEMORY
from lab.dashboard.widgets import look
from lab.dashboard.widgets.choice import Choice
from lab.dashboard.widgets.glossary import explained, in_language
from lab.dashboard.widgets.parts import button, column, html, note, row
from lab.strategies import list_strategies
from lab.timing.estimates import DEFAULT_GPU, list_gpus

_MARGIN = 4
_FULL = look.SIDEBAR_WIDTH - 16 - 2 * _MARGIN
_HALF = _FULL // 2 - _MARGIN
_FITS_HALF = 14
"""The characters that a narrow control can show."""
_OWN_KERNEL = "A kernel of your own is on show. Its launch is set in the Edit tab, and its input in the Data tab."
_NAMES = {"opencl": "OpenCL", "cuda": "CUDA"}
_OWN_WARPS = f"{DEFAULT_GPU}, with the run's warps"
_HARDWARE = (
    "Memory, Counts and Compare count for its warps, banks and segments, and times are estimated for it. "
    "The first choice counts for the warps of the run on show, with one bank for each lane. A lesson's warps are "
    f"narrow, to keep its pictures small. Times are always those of a real GPU, here the {DEFAULT_GPU} as it is built."
)

_shared_controls = lru_cache(maxsize=256)(controls_for)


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
        self._strategy.param.watch(lambda event: self._chosen("strategy", event.new), "value")
        self._about = html(margin=(0, _MARGIN))
        self._common, self._rare = pn.FlexBox(), pn.FlexBox(visible=False)
        self._more = pn.widgets.Toggle(label="More settings", margin=_MARGIN, stylesheets=[look.FOLD])
        self._more.link(self._rare, value="visible")
        Choice(state, "settings.more", self._more)
        self._lesson = button("Back to the lesson's example", state.back_to_lesson, width=_FULL, margin=_MARGIN)
        previous = button("← Previous", lambda: state.turn_lesson(-1), width=_HALF, margin=_MARGIN)
        following = button("Next →", lambda: state.turn_lesson(1), width=_HALF, margin=_MARGIN)
        self._catalogue = column(self._strategy, row(previous, following), self._about)
        self._problem = column(self._common, self._more, self._rare, self._lesson)
        self._own = html(note(_OWN_KERNEL), margin=_MARGIN)
        gpus = {_OWN_WARPS: "", **{gpu.name: gpu.name for gpu in list_gpus()}}
        self._gpu = pn.widgets.Select(label="Hardware", description=_HARDWARE, options=gpus, **_placed("gpu", _FULL))
        self._gpu.param.watch(lambda event: None if self._showing else state.choose_gpu(event.new), "value")
        self._hardware = html(margin=(0, _MARGIN), css_classes=["lab-hardware"])
        state.param.watch(self._show_hardware, ["trace", "gpu", "message", *MEMORY])
        self._show_hardware()
        state.param.watch(self._show, ["settings", "choices", "message", "own_kernel", "picks"])
        self._show()

    def __panel__(self) -> pn.Column:
        """On a narrow screen the settings lie above the picture, and are folded away."""
        settings = column(self._problem, self._gpu, self._hardware, DevicePanel(self._state, _FULL))
        settings.param.update(stylesheets=[look.ON_NARROW_SCREENS_FOLDED], css_classes=["folded"])
        unfold = pn.widgets.Toggle(label="Settings", margin=_MARGIN, stylesheets=[look.FOLD, look.ON_NARROW_SCREENS])
        unfold.param.watch(
            lambda event: settings.param.update(css_classes=["folded"] if not event.new else []), "value"
        )
        Choice(self._state, "settings.unfolded", unfold)
        return column(self._catalogue, self._own, unfold, settings, sizing_mode=None, stylesheets=[look.SIDEBAR])

    def _show_hardware(self, *events: Any) -> None:
        state, was_showing, self._showing = self._state, self._showing, True
        try:
            self._gpu.value = state.gpu.name if state.gpu else ""
        finally:
            self._showing = was_showing
        counted = f"Counted for {in_words(state.counts)}. " if state.counts else ""
        self._hardware.object = note(f"{counted}Times are estimated for the {state.estimated_gpu}.")

    def _show(self, *events: Any) -> None:
        """A refused value is put back too, so that the controls always describe the picture."""
        state, strategy, self._showing = self._state, self._state.strategy, True
        try:
            self._strategy.value = strategy.name
            controls = (controls_for if state.settings.data else _shared_controls)(state.settings)
            for box, is_rare in ((self._common, False), (self._rare, True)):
                widgets = [self._widget(control) for control in controls if control.is_rare == is_rare]
                if widgets != box.objects:
                    box.objects = widgets
        finally:
            self._showing = False
        self._catalogue.visible = self._problem.visible = not state.own_kernel
        self._own.visible = bool(state.own_kernel)
        self._lesson.visible = bool(state.departures) or state.settings.data is not None or state.lesson != strategy
        idea, origin = explained(strategy.idea, state.language), in_language(strategy.origin, state.language)
        self._about.object = f"<p>{idea}. <span class='note'>{escape(origin)}</span></p>"

    def _widget(self, control: Control) -> Any:
        key = control.name, control.choices is None
        values: dict[str, Any] = {"label": control.label, "description": control.help, "value": control.value}
        values["width"] = _FULL if max(len(control.value), len(control.label)) > _FITS_HALF else _HALF
        if control.choices is not None:
            values["options"] = {_NAMES.get(choice, choice.replace("_", " ")): choice for choice in control.choices}
        if key in self._widgets:
            self._widgets[key].param.update(**values)
        else:
            kind = pn.widgets.TextInput if control.choices is None else pn.widgets.Select
            self._widgets[key] = kind(**_placed(control.name, _HALF) | values)
            self._widgets[key].param.watch(lambda event: self._chosen(control.name, event.new), "value")
        return self._widgets[key]

    def _chosen(self, name: str, text: str) -> None:
        if self._showing:
            return
        if name == "strategy":
            self._state.select(text)
        else:
            self._state.choose(**{name: text})


def _placed(name: str, width: int) -> dict[str, Any]:
    placed = {"width": width, "margin": (2, _MARGIN, _MARGIN, _MARGIN)}
    return placed | {"css_classes": [f"lab-control-{name}"], "stylesheets": [look.CONTROL]}
