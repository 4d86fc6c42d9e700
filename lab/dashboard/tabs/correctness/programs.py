"""The gallery's whole programs: find the host's mistake, then see what the lab says, and the repair."""

from __future__ import annotations

import io
from functools import cache, partial
from html import escape

import panel as pn
import param

from lab.dashboard.state import State
from lab.dashboard.state.simulation import check_kernel
from lab.dashboard.tabs.correctness.gallery import listing
from lab.dashboard.widgets.choice import Choice
from lab.dashboard.widgets.findings_list import finding_markup
from lab.dashboard.widgets.latest import Latest
from lab.dashboard.widgets.parts import (
    Markup,
    alert,
    button,
    column,
    download,
    follow,
    heading,
    html,
    next_button,
    note,
    row,
    select,
)
from lab.dashboard.widgets.program_run import ProgramRun
from lab.lessons.own_kernel import OwnKernel
from lab.lessons.programs import HostMistake, host_mistakes
from lab.plan import Source
from lab.timeline.apart import NAME
from lab.views.difference import STYLESHEET, difference

_REVEALED = "programs.revealed"
_TASK = "The kernel is right, and the mistake is in main."
_COMMAND = f"To see it run, with its timeline, download it and run: lab watch --html timeline.html {NAME}"


class ProgramsPage(pn.viewable.Viewer):
    """The programs are numbered, since their names would give them away."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._all = state, {mistake.number: mistake for mistake in host_mistakes()}
        self._shown: tuple[HostMistake, bool] | None = None
        numbered = {f"Program {number} of {len(self._all)}": number for number in self._all}
        menu = select("Program", "program", numbered, 170)
        self._which = Choice(state, "programs.which", menu, forgetting=(_REVEALED,))
        self._run = ProgramRun(state, lambda: self._mistake.broken)
        self._source, self._answer, self._checked = html(), html(), html(css_classes=["lab-diagnosis"])
        self._repair = Markup(stylesheets=[STYLESHEET], sizing_mode="stretch_width", margin=0, disable_math=True)
        reveal = button("Reveal", lambda: state.pick(_REVEALED, "yes"), True)
        self._question = column(html(heading("Which line is it?")), reveal)
        file = download("Download", lambda: io.BytesIO(self._mistake.broken.encode()), filename=NAME)
        self._after = column(self._answer, self._checked, row(button("Mend it yourself", self._open), file))
        self._latest = Latest(self._take, lambda message: self._take(alert(message)))
        follow(state, "Correctness", self._show, "picks")

    def __panel__(self) -> pn.Column:
        parts = (self._question, self._after, self._run.buttons, self._run.status)
        side = column(*parts, sizing_mode=None, width=350, styles={"flex": "none"})
        main = column(self._source, self._repair, styles={"min-width": "0"})
        task = html(note(_TASK), styles={"min-width": "0"}, margin=(6, 0), align="end")
        top = row(self._which.widget, next_button("Next program", self._which.widget), task)
        return column(top, row(main, side, styles={"gap": "16px"}), self._run.results)

    @property
    def _mistake(self) -> HostMistake:
        return self._all[self._which.value]

    def _show(self) -> None:
        mistake, is_revealed = self._mistake, _REVEALED in self._state.picks
        if (mistake, is_revealed) == self._shown:
            return
        if self._shown and self._shown[0] is not mistake:
            self._run.clear()
        self._shown, self._question.visible, self._after.visible = (mistake, is_revealed), not is_revealed, is_revealed
        self._source.object = listing(Source(NAME, mistake.broken), mistake.lines if is_revealed else [])
        self._repair.object = ""
        if is_revealed:
            self._repair.object = difference("the mistake", mistake.broken, "the repair", mistake.fixed, context=1)
            self._answer.object = f"{heading(mistake.name.replace('-', ' ').capitalize())}<p>{escape(mistake.why)}</p>"
            self._take(note("Checking…"))
            self._latest.start(partial(_checked, mistake))

    def _take(self, markup: str) -> None:
        self._checked.object = heading("What lab check says") + markup + note(_COMMAND)

    def _open(self) -> None:
        with param.parameterized.batch_call_watchers(self._state):
            self._state.run_own_kernel(_kernel(self._mistake))
            self._state.turn_to("Edit")


def _kernel(mistake: HostMistake) -> OwnKernel:
    return OwnKernel(Source(NAME, mistake.broken))


@cache
def _checked(mistake: HostMistake) -> str:
    """This runs nothing natively, so every visitor gets it."""
    report = check_kernel(_kernel(mistake))
    notes = (alert(f"Note: {text}", "doubtful") for text in report.notes)
    return "".join([*map(finding_markup, report.findings[:1]), *notes])
