"""What a GPU would make of a kernel, by estimate: alone, against another, and over a sweep."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import Any

import panel as pn

from lab.dashboard.widgets.latest import Latest
from lab.dashboard.widgets.parts import alert, column, html, note, select
from lab.dashboard.widgets.subject import Subject
from lab.dashboard.widgets.times import plot_pane, tight
from lab.errors import LabError
from lab.timing.estimates import Estimate, Gpu, Run, estimate_run, list_gpus
from lab.views import estimates as pictures
from lab.views.estimated_sweep import estimated_sweep

WAITING = note("Estimating…")
_FOR_A_CPU = "tuned_cpu"
"""Strategies whose names start so take long to estimate, and nobody runs them on a GPU."""


def gpu_menu(gpu: Gpu, choose: Callable[[str], Any], chosen: Callable[[], Gpu]) -> pn.widgets.Select:
    """Calls `choose` with a name that is not the `chosen` GPU's already."""
    names = list(dict.fromkeys([*(known.name for known in list_gpus()), gpu.name]))
    menu = select("Estimate for the GPU", "estimated-gpu", names, 150, value=gpu.name)
    menu.param.watch(lambda event: event.new == chosen().name or choose(event.new), "value")
    return menu


class EstimatePane(pn.viewable.Viewer):
    """Markup that is made from estimates, in the background, whenever it is asked for something new."""

    def __init__(self, css_class: str) -> None:
        super().__init__()
        self._pane = tight(css_classes=[css_class])
        self._latest = Latest(self._set, lambda message: self._set(alert(message, "doubtful")))
        self._asked: object = None

    def __panel__(self) -> pn.pane.HTML:
        return self._pane

    def draw(self, make: Callable[..., str], *args: Any) -> None:
        if self._asked != (make, args):
            self._asked = make, args
            self._set(WAITING)
            self._latest.start(partial(make, *args))

    def _set(self, markup: str) -> None:
        self._pane.object = markup


def one_kernel(subject: Subject, size: int, group_size: int | None) -> str:
    """An edit is set against its original."""
    estimate = estimate_run(subject.own_run(size, group_size), subject.gpu)
    if subject.edit is None:
        return pictures.details(estimate)
    original = estimate_run(subject.run_of(subject.settings.strategy.name, size, group_size), subject.gpu)
    return _verdict(estimate, original) + pictures.details(estimate)


def two_kernels(subject: Subject, rival: str, size: int) -> str:
    """The rival takes the size of the learner's kernel, if that has one of its own."""
    own = estimate_run(subject.own_run(size, None), subject.gpu)
    other = estimate_run(subject.run_of(rival, own.size if subject.own_kernel else size, None), subject.gpu)
    both = {other.name: other, own.name: own}
    bounds = "".join(note(f"{name}: {' '.join(estimate.explanation)}") for name, estimate in both.items())
    return _verdict(own, other) + pictures.bar_table(both) + bounds + pictures.warnings(both.values())


def _verdict(estimate: Estimate, before: Estimate) -> str:
    if estimate.hazards:
        return alert(f"{estimate.name} has a hazard, so its speed proves nothing. {estimate.against(before)}")
    whom = f"{estimate.name} against {before.name}, on {estimate.size:,} elements"
    return f"<p>{escape(whom)}: <b>{escape(estimate.against(before))}</b></p>"


class EstimatedSweep(pn.viewable.Viewer):
    def __init__(self) -> None:
        super().__init__()
        self.estimates: list[Estimate] = []
        self._plot, self._remarks = plot_pane("lab-estimated-plot"), html(css_classes=["lab-estimated-remarks"])
        self._latest = Latest(self._take, lambda message: self._take(([], [message])))
        self._asked: object = None
        self._look: tuple[Sequence[str], str, bool] = ((), "", False)

    def __panel__(self) -> pn.Column:
        return column(self._plot, self._remarks, styles={"min-width": "0", "flex": "2 1 420px"})

    def draw(self, runs: Sequence[Run], gpu: Gpu, colours_of: Sequence[str], measure: str, by_group: bool) -> None:
        self._look = colours_of, measure, by_group
        if self._asked != (runs, gpu):
            self._asked, self.estimates, self._remarks.object = (runs, gpu), [], WAITING
            self._latest.start(partial(self._sweep, runs, gpu))
        self._draw()

    def _sweep(self, runs: Sequence[Run], gpu: Gpu) -> tuple[list[Estimate], list[str]]:
        """It stops when something else has been asked for."""
        estimates, remarks = [], {}
        for run in runs:
            if self._asked != (runs, gpu):
                break
            if run.name.startswith(_FOR_A_CPU):
                remarks[run.name] = f"{run.name} is made for a CPU, and is left out."
                continue
            try:
                estimates.append(estimate_run(run, gpu, with_hazards=False))
            except LabError as error:
                remarks[run.name] = f"{run.name}: {error}"
        doubts = {own.name: f"{own.name} may be far off: {own.caveats[0]}." for own in estimates if own.caveats}
        return estimates, list((doubts | remarks).values())

    def _take(self, found: tuple[list[Estimate], list[str]]) -> None:
        self.estimates, self._remarks.object = found[0], "".join(map(note, found[1]))
        self._draw()

    def _draw(self) -> None:
        self._plot.object = estimated_sweep(self.estimates, *self._look) if self.estimates else None
