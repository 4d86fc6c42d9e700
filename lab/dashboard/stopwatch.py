"""The button that starts a benchmark, with its progress and its Cancel."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from html import escape
from typing import Any

import panel as pn
import param

from lab.devices import Device
from lab.errors import LabError
from lab.timing import Budget, Progress, Results, Stopwatch, Sweep, benchmark
from lab.timing.described import DescribedKernel
from lab.views import style

QUICK = Budget(seconds=0.1)


class StopwatchView(pn.viewable.Viewer):
    """Asks `sweeps` what to time when it is clicked, and at no other moment."""

    results = param.ClassSelector(class_=Results, default=None)
    """Set when a run has ended. Drawing during the run would take processor time from the kernels."""
    running = param.Boolean(default=False)

    def __init__(
        self, label: str, sweeps: Callable[[], Sequence[Sweep | DescribedKernel]], device: Callable[[], Device]
    ) -> None:
        super().__init__()
        self._sweeps, self._device, self._cancel = sweeps, device, threading.Event()
        running = self.param.running
        self._start = pn.widgets.Button(label=label, color="primary", disabled=running, on_click=self.run)
        self._stop = pn.widgets.Button(label="Cancel", visible=running, on_click=self.cancel)
        self._bar = pn.indicators.Progress(value=0, max=100, width=160, visible=running, align="center")
        self._status = pn.pane.HTML(align="center", sizing_mode="stretch_width", css_classes=["stopwatch-status"])
        if pn.state.curdoc and pn.state.curdoc.session_context:
            pn.state.on_session_destroyed(self.cancel)

    def __panel__(self) -> pn.Row:
        return pn.Row(self._start, self._stop, self._bar, self._status, sizing_mode="stretch_width")

    @property
    def status(self) -> str:
        return str(self._status.object or "")

    def cancel(self, event: Any = None) -> None:
        self._cancel.set()

    async def run(self, event: Any = None) -> None:
        if self.running:
            return
        self.running, self._bar.value = True, 0
        self._cancel.clear()
        self._say("Starting.")
        try:
            results = await self._measure(self._sweeps(), Stopwatch(self._device(), QUICK, self._cancel.is_set))
            if results.measurements or not self._cancel.is_set():
                self.results = results
            done = f"{len(results.measurements)} measurements"
            self._say(
                f"Cancelled after {done}." if self._cancel.is_set() else f"Done: {done} on {results.setup.device}."
            )
        except LabError as error:
            self._say(str(error), style.BAD)
        finally:
            self.running = False

    async def _measure(self, sweeps: Sequence[Sweep | DescribedKernel], stopwatch: Stopwatch) -> Results:
        """In a thread of its own, so that visitors who wait in the queue use up no shared pool."""
        reports: list[Progress] = []
        thread = ThreadPoolExecutor(1)
        work = asyncio.wrap_future(thread.submit(benchmark, sweeps, stopwatch, reports.append))
        thread.shutdown(wait=False)
        while not work.done():
            await asyncio.wait([work], timeout=0.25)
            if reports:
                self._show(reports[-1])
        return work.result()

    def _show(self, progress: Progress) -> None:
        self._bar.value = 100 * progress.done // progress.steps
        if self._cancel.is_set():
            self._say("Cancelling, once the kernel that runs has ended.")
        elif progress.ahead:
            self._say(f"Waiting for other timings to end, which would spoil yours: {progress.ahead} ahead.")
        else:
            self._say(f"Compiling and timing: {progress.done} of {progress.steps} done.")

    def _say(self, text: str, colour: str = style.MUTED) -> None:
        self._status.object = f'<span style="color: {colour}">{escape(text)}</span>'
