"""The gallery of mistakes: guess first, then see the diagnosis and the repair."""

from __future__ import annotations

from functools import partial
from html import escape
from textwrap import indent

import panel as pn
import param
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import CLexer, CudaLexer

from lab.dashboard.state import State
from lab.dashboard.widgets import look
from lab.dashboard.widgets.choice import Choice
from lab.dashboard.widgets.findings_list import finding_markup
from lab.dashboard.widgets.glossary import explained, in_language
from lab.dashboard.widgets.latest import Latest
from lab.dashboard.widgets.parts import Markup, alert, button, column, follow, heading, html, next_button, note, row
from lab.lessons.own_kernel import OwnKernel
from lab.lessons.quiz import GUESSES, Question, in_order, question
from lab.plan import Source
from lab.report import join, plain, say, worded
from lab.views.difference import STYLESHEET, difference
from lab.views.verdict import parts_html

_GUESS, _REVEALED = "gallery.guess", "gallery.revealed"
_NAMES = {"opencl": "OpenCL", "cuda": "CUDA"}


class GalleryPage(pn.viewable.Viewer):
    """The kernels are numbered, since their names would give them away."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._mistakes = state, {mistake.number: mistake for mistake in in_order()}
        self._wanted: object = None
        self._asked: Question | None = None
        numbered = {f"Kernel {number} of {len(self._mistakes)}": number for number in self._mistakes}
        menu = pn.widgets.Select(
            label="Mistake", options=numbered, width=170, margin=(0, 8, 4, 0),
            css_classes=["lab-mistake"], stylesheets=[look.CONTROL],
        )  # fmt: skip
        self._which = Choice(state, "mistake", menu, forgetting=(_GUESS, _REVEALED))
        guesses = pn.widgets.RadioBoxGroup(options=[""], margin=(4, 0), stylesheets=[look.GUESSES])
        self._guess = Choice(state, _GUESS, guesses)
        self._source, self._answer = html(), html(css_classes=["lab-diagnosis"])
        self._task = html(styles={"min-width": "0"}, margin=(6, 0), align="end")
        self._repair = Markup(stylesheets=[STYLESHEET], sizing_mode="stretch_width", margin=0, disable_math=True)
        reveal = button("Reveal", lambda: state.pick(_REVEALED, "yes"), True)
        self._question = column(html(heading("What goes wrong?")), guesses, reveal)
        self._after = column(self._answer, button("Step through it, and mend it yourself", self._open))
        self._latest = Latest(self._take, lambda message: setattr(self._source, "object", alert(message)))
        follow(state, "Correctness", self._ask, "picks", "settings")

    def __panel__(self) -> pn.Column:
        side = column(self._question, self._after, sizing_mode=None, width=350, styles={"flex": "none"})
        return column(
            row(self._which.widget, next_button("Next kernel", self._which.widget), self._task),
            row(column(self._source, self._repair, styles={"min-width": "0"}), side, styles={"gap": "16px"}),
        )

    def _ask(self) -> None:
        if (wanted := (self._mistakes[self._which.value], self._state.settings.language)) != self._wanted:
            self._wanted, self._asked = wanted, None
            self._latest.start(partial(question, *wanted))
        self._show()

    def _take(self, asked: Question) -> None:
        self._asked = asked
        self._show()

    def _show(self) -> None:
        """A kernel that needs no translation can be read while it is being checked."""
        asked, is_revealed = self._asked, _REVEALED in self._state.picks
        mistake = asked.mistake if asked else self._mistakes[self._which.value]
        language = mistake.kernel.source.language
        is_waiting = asked is None and (is_revealed or language != self._state.settings.language == "cuda")
        self._question.visible, self._after.visible = not (is_waiting or is_revealed), is_revealed and not is_waiting
        self._repair.object = self._answer.object = ""
        if is_waiting:
            self._source.object, self._task.object = note("Running it on the simulator…"), ""
            return
        words = {key: plain(worded(text, language)) for key, text in GUESSES.items()}
        self._guess.offer("", options={text: key for key, text in words.items()} | {"I cannot tell": ""})
        other = f"This kernel is in {_NAMES[language]} only." if language != self._state.settings.language else ""
        findings = asked.verdict.findings[:1] if asked and is_revealed else []
        self._task.object = _task(mistake.kernel) + (note(other) if other else "")
        lines = [line for finding in findings for line in (finding.line, *finding.related_lines) if line]
        self._source.object = listing(mistake.kernel.source, lines)
        if asked and is_revealed:
            title = heading(in_language(mistake.name.replace("-", " ").capitalize(), language))
            self._answer.object = (
                f"{_judged(self._guess.value, asked.answers, words)}{title}"
                f"<p>{explained(worded(mistake.why, language))}</p>"
                f"{''.join(map(finding_markup, findings))}{parts_html(asked.verdict)}"
            )
            if mistake.broken == mistake.fixed:
                self._answer.object += note("The kernel is right, and the repair is in its launch.")
            changes = (
                ("the mistake", mistake.broken, "the repair", mistake.fixed),
                ("its launch", mistake.kernel.launch or "", "the repaired launch", mistake.repair.launch or ""),
            )
            self._repair.object = "".join(difference(*own, context=1) for own in changes if own[1] != own[3])

    def _open(self) -> None:
        if self._asked:
            with param.parameterized.batch_call_watchers(self._state):
                self._state.run_own_kernel(self._asked.mistake.kernel)
                self._state.turn_to("Edit")


def _judged(guess: str, answers: list[str], words: dict[str, str]) -> str:
    answer = words[answers[0]].lower()
    if guess in answers:
        return alert("Your guess is right." + ("" if guess == answers[0] else f" Above all, {answer}."), "good")
    if not guess:
        return alert(f"The answer: {answer}.", "info")
    return alert(f"Not quite. You said: {words[guess].lower()}. The answer: {answer}.", "doubtful")


def listing(source: Source, lines: list[int]) -> str:
    formatter = HtmlFormatter(noclasses=True, linenos="inline", linespans="line", hl_lines=lines, style="xcode")
    lexer = CudaLexer if source.language == "cuda" else CLexer
    return str(highlight(indent(source.text, " "), lexer(stripnl=False), formatter))


def _task(kernel: OwnKernel) -> str:
    if kernel.launch is not None:
        summary = "<summary>Its launch, and what it should compute</summary>"
        return f"<details>{summary}<pre>{escape(kernel.launch)}</pre></details>"
    task = dict(kernel.task)
    kind = task.get("task", "")
    goal = {"partials": say("one result a <group>"), "total": "the total"}.get(kind, f"an {kind.replace('-', ' ')}")
    values = " ".join(filter(None, (f"{task['n']:,}" if "n" in task else "", task.get("dtype"), "values")))
    parts = [say("It should give {goal}: {op} of {values}.", goal=goal, op=task.get("op", "sum"), values=values)]
    if "groups" in task and "group_size" in task:
        parts.append(say("It runs with {groups} × {group_size} <work-items>.", **task))
    if "scratch" in task:
        parts.append(say("The launch gives it {scratch} elements of <local memory>.", **task))
    if "warp_width" in task:
        parts.append(say("The device's <sub-groups> have {warp_width} lanes.", **task))
    return note(worded(join(" ", parts if kind else parts[1:]), kernel.source.language))
