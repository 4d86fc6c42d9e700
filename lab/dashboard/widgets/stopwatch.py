"""The button that starts a benchmark, with its progress and its Cancel."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import panel as pn

from lab.analysis.findings import plural
from lab.dashboard.state.background import in_background, is_served
from lab.dashboard.state.timings import Runs
from lab.dashboard.widgets.parts import alert, button, column, html, note, row
from lab.devices import DRIVER_ADVICE, Device, list_devices
from lab.errors import LabError
from lab.timing import Budget, Progress, Results, Stopwatch, benchmark, timing_device
from lab.timing.running import Timed

QUICK = Budget(seconds=0.1)
_NO_DRIVER = "There is no OpenCL driver here, so nothing can be measured. How to get one"


@dataclass(frozen=True)
class Order:
    """What to time and where. `name` and `code` are those of the learner's kernel, if it is among the sweeps."""

    sweeps: Sequence[Timed]
    device: Device
    name: str = ""
    code: object = None


class StopwatchView(pn.viewable.Viewer):
    """Asks for an `order` at each click. `runs` get the times at the end, since drawing would slow the kernels."""

    def __init__(self, label: str, order: Callable[[], Order], runs: Runs, *beside: Any) -> None:
        super().__init__()
        self._order, self._runs, self._cancel = order, runs, threading.Event()
        has_driver = len(list_devices()) > 1
        self._start = button(label, self.measure, primary=True, disabled=not has_driver, align="end")
        self._stop = button("Cancel", self._cancel.set, visible=False, align="end")
        self._bar = pn.indicators.Progress(
            value=0, max=100, width=110, visible=False, align="end", margin=(4, 0, 10, 0)
        )
        self._status = html("" if has_driver else _driver_advice(), margin=0, css_classes=["lab-stopwatch"])
        self._layout = column(row(*beside, self._start, self._stop, self._bar), self._status)
        if is_served():
            pn.state.on_session_destroyed(lambda session: self._cancel.set())

    def __panel__(self) -> pn.Column:
        return self._layout

    def forget(self) -> None:
        """The settings have changed, so the summary of the last measurement is no longer about them."""
        if not (self._stop.visible or self._start.disabled):
            self._status.object = ""

    async def measure(self) -> None:
        if self._stop.visible:
            return
        self._cancel.clear()
        self._stop.visible = self._bar.visible = True
        self._bar.value, self._status.object = 0, note("Starting.")
        try:
            order = await in_background(self._order)
            results = await self._follow(order)
            if results.measurements:
                self._runs.add(results, order.name, order.code)
            self._status.object = _summary(results, self._cancel.is_set())
        except LabError as error:
            self._status.object = alert(str(error))
        finally:
            self._stop.visible = self._bar.visible = False

    async def _follow(self, order: Order) -> Results:
        """The simulator has no times to give, so the default OpenCL device takes its place."""
        device = timing_device(None if order.device.is_simulator else order.device)
        reports: list[Progress] = []
        stopwatch = Stopwatch(device, QUICK, self._cancel.is_set)
        work = asyncio.ensure_future(in_background(benchmark, order.sweeps, stopwatch, reports.append))
        while not work.done():
            if reports:
                self._bar.value = 100 * reports[-1].done // reports[-1].steps
                self._status.object = note(_progress_text(reports[-1], self._cancel.is_set()))
            await asyncio.wait([work], timeout=0.25)
        return work.result()


def _progress_text(progress: Progress, is_cancelled: bool) -> str:
    if is_cancelled:
        return "Cancelling, once the kernel that runs has ended."
    if progress.ahead:
        return f"Waiting for other timings to end, which would spoil yours: {progress.ahead} ahead."
    return f"Compiling and timing: {progress.done} of {progress.steps} done."


def _summary(results: Results, is_cancelled: bool) -> str:
    made = plural(len(results.measurements), "measurement")
    markup = note(f"Cancelled after {made}." if is_cancelled else f"Done: {made}.")
    if wrong := dict.fromkeys(row.strategy for row in results.measurements if row.check == "wrong"):
        markup += alert(f"{', '.join(wrong)} gave a wrong result at a timed size, so that time proves nothing.")
    if results.skipped:
        markup += alert("\n".join(f"Left out: {reason}" for reason in results.skipped), "doubtful")
    return markup


def _driver_advice() -> str:
    advice = "".join(note(line.removeprefix("- ")) for line in DRIVER_ADVICE.splitlines())
    return f"<details><summary>{escape(_NO_DRIVER)}</summary>{advice}</details>"
