"""Runs a whole CUDA program natively, on a click of whoever started the server. Nothing else in the page does."""

from __future__ import annotations

import re
from collections.abc import Callable
from html import escape

from lab.dashboard.state import State
from lab.dashboard.state.background import in_background, is_served
from lab.dashboard.widgets.parts import alert, button, column, heading, html, note, row
from lab.errors import LabError
from lab.plan import Source
from lab.timeline.apart import NAME, Outcome, run_apart
from lab.views.trace_view import framed

_MAIN = re.compile(r"\bmain\s*\(")
_RUNNING = "Building and running the program. The very first build also makes the C++ library, in about a minute."
_COMMAND = f"On your own machine, save it as {NAME} and run: lab watch --html timeline.html {NAME}"


def is_a_program(text: str) -> bool:
    return bool(_MAIN.search(text)) and Source(NAME, text).language == "cuda"


def refusal(state: State, text: str) -> str:
    """Why this visitor may not run the text. Empty if they may."""
    if not (state.is_owner or (state.native_allowed is None and not is_served())):
        owner = " If that is you, open the address that `lab serve` printed." if state.token else ""
        return f"A whole program runs natively, so only whoever started this server may run one.{owner} {_COMMAND}"
    kernel = state.last_own_kernel
    if state.is_linked or text in state.linked_code or (kernel and kernel.code in state.linked_code):
        return (
            "The code in Check my kernel came with a link, and a program runs with all your rights. "
            "Read all of it, and press Check there first."
        )
    return ""


class ProgramRun:
    """`buttons` and `results` go into a page. `text` gives the program at the time of a click."""

    def __init__(self, state: State, text: Callable[[], str]) -> None:
        self._state, self._text = state, text
        self._ran: str | None = None
        self._is_running = self._is_cancelled = False
        self._stop = button("Stop", self._cancel, visible=False)
        self.status, self._stale = html(css_classes=["lab-program-status"]), html()
        self._shown = html(css_classes=["lab-program"])
        self.buttons = row(button("Run the program", self._run), self._stop, sizing_mode=None)
        self.results = column(self._stale, self._shown)
        self.refresh()

    def refresh(self) -> None:
        """For a change of the text."""
        text = self._text()
        self.buttons.visible = self._is_running or is_a_program(text)
        is_stale = self._shown.object and self._ran != text
        self._stale.object = alert("The program has changed since this run.", "doubtful") if is_stale else ""

    def clear(self) -> None:
        self._cancel()
        self._ran, self.status.object, self._shown.object = None, "", ""
        self.refresh()

    def _cancel(self) -> None:
        self._is_cancelled = True

    async def _run(self) -> None:
        if self._is_running:
            return
        if reason := refusal(self._state, text := self._text()):
            self.status.object = alert(reason, "info")
            return
        self._ran, self._is_cancelled, self._is_running, self._stop.visible = text, False, True, True
        self.status.object, self._shown.object = note(_RUNNING), ""
        try:
            outcome = await in_background(run_apart, text, lambda: self._is_cancelled)
        except LabError as error:
            outcome = Outcome(remark=str(error))
        self._is_running = self._stop.visible = False
        if self._ran is not None:
            below = note("The program's output and its timeline are below.") if outcome.page else ""
            self.status.object, self._shown.object = alert(outcome.remark, "doubtful") + below, _markup(outcome)
        self.refresh()


def _markup(outcome: Outcome) -> str:
    box = "tabindex='0' style='max-height:16em;overflow:auto;white-space:pre-wrap'"
    output = f"<pre {box}>{escape(outcome.output)}</pre>" if outcome.output else note("Nothing.")
    frame = framed(outcome.page, "The program's timeline") if outcome.page else ""
    return heading("What the program printed") + output + frame if outcome.page or outcome.output else ""
