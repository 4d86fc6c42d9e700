"""How far float sums are from the exact one, and how an atomic sum varies."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import panel as pn

from lab.dashboard.state import State
from lab.dashboard.state.background import in_background
from lab.dashboard.widgets.glossary import explained
from lab.dashboard.widgets.parts import alert, button, column, follow, html, note, on, row
from lab.devices import SIMULATOR, Device
from lab.errors import LabError
from lab.lessons.rounding import Rounding, atomic_spread, errors
from lab.report import say
from lab.sandbox import isolated
from lab.views.rounding import EXACT, error_plot, spread_plot

_STRATEGIES = ("naive", "tree", "compensated")
_SPREAD_SIZE = 2048
_ERRORS = (
    "Every float addition rounds, and an input meets as many roundings as the sum's depth. Solid lines are measured, "
    "on float32 values between 0 and 1. Dashed ones are the most that rounding can explain, which is the tolerance. "
    f"An exact result is drawn at {EXACT:g}."
)
_SPREAD = say(
    "atomic_per_group adds the same {size:,} float32 values on the simulator, with its <groups> in twelve orders. "
    "A device promises no order, so an atomic sum may change from run to run although each is right.",
    size=_SPREAD_SIZE,
)


@lru_cache(maxsize=8)
def _errors(device: Device) -> list[Rounding]:
    if device.is_simulator:
        return isolated(errors, _STRATEGIES, [4**k for k in range(2, 7)], "float32", "fractions", device)
    return errors(_STRATEGIES, [4**k for k in range(2, 12)], device=device)


@lru_cache(maxsize=1)
def _spread() -> Any:
    return isolated(atomic_spread, _SPREAD_SIZE)


class RoundingPage(pn.viewable.Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._errors, self._spread = column(), column(html(note("Summing in twelve orders…")))
        self._where = html(note("Summing…"), align="center", css_classes=["lab-progress"])
        pn.state.execute(self._draw, schedule=False)

    def __panel__(self) -> pn.Column:
        larger = button("Go on to 4 million values on the chosen device", lambda: self._draw_errors(self._state.device))
        state = self._state
        follow(state, "Correctness", lambda: larger.param.update(visible=not state.device.is_simulator), "device")
        left = column(html(f"<p>{explained(_ERRORS)}</p>", min_height=84), self._errors)
        words = html(min_height=84)

        def explain() -> None:
            words.object = f"<p>{explained(_SPREAD, state.language)}</p>"

        follow(state, "Correctness", explain, "settings", "own_kernel")
        right = column(words, self._spread)
        return column(row(left, right, styles={"gap": "24px"}), row(larger, self._where))

    async def _draw(self) -> None:
        await self._draw_errors(SIMULATOR)
        self._spread.objects = [_pane(spread_plot(await in_background(_spread)))]

    async def _draw_errors(self, device: Device) -> None:
        self._where.object = note(f"Summing {on(device)}…")
        try:
            self._errors.objects = [_pane(error_plot(await in_background(_errors, device)))]
        except LabError as error:
            self._where.object = alert(str(error))
        else:
            more = " Larger sizes need an OpenCL device." if self._state.device.is_simulator else ""
            self._where.object = note(f"The errors were measured {on(device)}.{more}")


def _pane(plot: Any) -> pn.pane.HoloViews:
    return pn.pane.HoloViews(plot, backend="bokeh", sizing_mode="stretch_width", linked_axes=False, margin=0)
