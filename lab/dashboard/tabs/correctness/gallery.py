"""The gallery of mistakes: guess first, then see the diagnosis and the repair."""

from __future__ import annotations

from functools import cache
from html import escape
from textwrap import indent
from typing import Any

import panel as pn
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import CLexer, CudaLexer

from lab.analysis.findings import KINDS, Finding
from lab.dashboard.state import State
from lab.dashboard.state.background import in_background
from lab.dashboard.state.simulation import check_kernel
from lab.dashboard.widgets import look
from lab.dashboard.widgets.findings_list import finding_markup
from lab.dashboard.widgets.glossary import explained
from lab.dashboard.widgets.parts import Markup, alert, button, column, heading, html, note, row
from lab.lessons.gallery import Mistake, mistakes
from lab.lessons.own_kernel import OwnKernel
from lab.plan import Source
from lab.report import say, worded
from lab.runs.verdict import Verdict
from lab.views.difference import STYLESHEET, difference
from lab.views.verdict import parts_html

_GUESSES = {
    "barrier-divergence": "Some work-items miss a barrier",
    "step-limit": "A loop never ends",
    "out-of-bounds": "It reaches past the end of an array",
    "shuffle-inactive-lane": "A shuffle reads a lane that is not there",
    "race": "Two work-items race for a cell",
    "uninitialised-read": "It uses memory that nobody wrote",
    "missed-input": "It leaves inputs out",
    "repeated-input": "It counts inputs twice",
    "wrong-identity": "It starts from, or pads with, the wrong value",
    "wrong-value": "Its values go wrong in some other way",
}


@cache
def _in_order() -> list[Mistake]:
    return sorted(mistakes(), key=lambda mistake: mistake.number)


@cache
def _diagnosis(mistake: Mistake) -> Verdict:
    return check_kernel(mistake.kernel).without_trace()


class GalleryPage(pn.viewable.Viewer):
    """The kernels are numbered, since their names would give them away."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        count = len(mistakes())
        numbered = {f"Kernel {mistake.number} of {count}": mistake for mistake in _in_order()}
        self._which = pn.widgets.Select(
            label="Mistake",
            options=numbered,
            width=170,
            margin=(0, 8, 4, 0),
            css_classes=["lab-mistake"],
            stylesheets=[look.CONTROL],
        )
        self._which.value = numbered.get(f"Kernel {state.mistake} of {count}", _in_order()[0])
        guesses = {_GUESSES[kind]: kind for kind in KINDS if kind in _GUESSES} | {"I cannot tell": ""}
        self._guess = pn.widgets.RadioBoxGroup(options=guesses, margin=(4, 0), stylesheets=[look.GUESSES])
        self._source, self._answer = html(), html(css_classes=["lab-diagnosis"])
        self._task = html(styles={"min-width": "0"}, margin=(6, 0), align="end")
        self._repair = Markup(stylesheets=[STYLESHEET], sizing_mode="stretch_width", margin=0, disable_math=True)
        self._question = column(html(heading("What goes wrong?")), self._guess, button("Reveal", self._reveal, True))
        self._after = column(self._answer, button("Step through it, and mend it yourself", self._open))
        self._which.param.watch(self._ask, "value")
        self._ask()

    def __panel__(self) -> pn.Column:
        side = column(self._question, self._after, sizing_mode=None, width=350, styles={"flex": "none"})
        return column(
            row(self._which, button("Next kernel", self._next, align="end"), self._task),
            row(column(self._source, self._repair, styles={"min-width": "0"}), side, styles={"gap": "16px"}),
        )

    def _next(self) -> None:
        self._which.value = _in_order()[self._which.value.number % len(mistakes())]

    def _ask(self, *events: Any) -> None:
        mistake, self._state.mistake = self._which.value, str(self._which.value.number)
        self._source.object, self._task.object = _listing(mistake.kernel.source), _task(mistake.kernel)
        self._guess.value = self._repair.object = ""
        self._question.visible, self._after.visible = True, False

    async def _reveal(self) -> None:
        mistake, guess = self._which.value, self._guess.value
        verdict = await in_background(_diagnosis, mistake)
        findings = verdict.findings[:1]
        if mistake is not self._which.value:
            return
        self._answer.object = (
            f"{_judged(guess, mistake, verdict)}{heading(mistake.name.replace('-', ' ').capitalize())}"
            f"<p>{explained(mistake.why)}</p>{''.join(map(finding_markup, findings))}{parts_html(verdict)}"
        )
        self._source.object = _listing(mistake.kernel.source, *findings)
        if mistake.broken == mistake.fixed:
            self._answer.object += note("The kernel is right, and the repair is in its launch.")
        changes = (
            ("the mistake", mistake.broken, "the repair", mistake.fixed),
            ("its launch", mistake.kernel.launch or "", "the repaired launch", mistake.repair.launch or ""),
        )
        self._repair.object = "".join(difference(*change, context=1) for change in changes if change[1] != change[3])
        self._question.visible, self._after.visible = False, True

    def _open(self) -> None:
        self._state.run_own_kernel(self._which.value.kernel)
        self._state.turn_to("Edit")


def _judged(guess: str, mistake: Mistake, verdict: Verdict) -> str:
    """One fault can show in several ways, and any that the diagnosis reports is a right guess."""
    confirmed = {*mistake.kinds, *(finding.kind for finding in verdict.findings)}
    confirmed |= {"missed-input" for finding in verdict.findings if finding.missed}
    confirmed |= {"repeated-input" for finding in verdict.findings if finding.repeated}
    if guess in confirmed:
        return alert("Your guess is right.", "good")
    answer = f"The answer: {_GUESSES[mistake.kinds[0]].lower()}."
    if not guess:
        return alert(answer, "info")
    return alert(f"Not quite. You said: {_GUESSES[guess].lower()}. {answer}", "doubtful")


def _listing(source: Source, *findings: Finding) -> str:
    lines = [line for finding in findings for line in (finding.line, *finding.related_lines) if line]
    formatter = HtmlFormatter(noclasses=True, linenos="inline", hl_lines=lines, style="xcode")
    lexer = CudaLexer if source.language == "cuda" else CLexer
    return str(highlight(indent(source.text, " "), lexer(stripnl=False), formatter))


def _task(kernel: OwnKernel) -> str:
    if kernel.launch is not None:
        summary = "<summary>Its launch, and what it should compute</summary>"
        return f"<details>{summary}<pre>{escape(kernel.launch)}</pre></details>"
    task = dict(kernel.task)
    goal = {"partials": say("one result a <group>"), "total": "the total"}.get(task["task"], f"an {task['task']}")
    launch = say("{groups} × {size} <work-items>", groups=task["groups"], size=task["group_size"])
    goal, launch = (worded(text, kernel.source.language) for text in (goal, launch))
    return note(f"It should give {goal}: {task['op']} of {task['n']:,} {task['dtype']} values, with {launch}.")
