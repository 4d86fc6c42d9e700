"""Predict, then reveal. An answer stays in Python, and reaches the page only when the learner has guessed or asks."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import panel as pn
import param
from panel.custom import JSComponent

from lab.analysis.counts import DEFINITIONS
from lab.analysis.findings import listing, plural
from lab.classroom.prediction import read_prediction
from lab.dashboard.widgets.parts import alert, button, column, html, note, row
from lab.errors import LabError
from lab.notebook.tables import written
from lab.views import style

_CARD = {"background": style.PAPER, "color": style.INK, "border-left": f"5px solid {style.SKY}", "padding": "4px 14px"}

_FIELD = f"""
export function render({{ model }}) {{
  const field = document.createElement(model.choices.length ? "select" : "input")
  field.append(...model.choices.map((choice) => new Option(choice)))
  field.style = "box-sizing: border-box; width: 100%; height: 32px; padding: 0 8px; font: 14px {style.FONT}; " +
    "border: 1px solid {style.MUTED}; border-radius: 4px; color: {style.INK}; background: {style.PAPER}"
  field.ariaLabel = model.label
  field.placeholder = model.placeholder
  field.value = localStorage.getItem(model.key) ?? ""
  const send = () => model.is_connected && (model.value = field.value)
  field.oninput = () => localStorage.setItem(model.key, field.value)
  field.onchange = send
  field.onkeyup = ({{ key }}) => key === "Enter" && send() // JupyterLab cancels what Enter does by itself.
  model.on("after_render", send)
  model.on("is_connected", send)
  return field
}}
"""


class Field(JSComponent):
    """The browser keeps its text, which so comes back when the notebook is reopened or the cell is run again."""

    value = param.String()
    is_connected = param.Boolean(True, doc="Until it is, a text that was sent could be lost.")
    key = param.String()
    label = param.String()
    placeholder = param.String()
    choices: list[str] = param.List()  # type: ignore[assignment]

    _esm = _FIELD


def _storage_key(label: str) -> str:
    """A question is known by its folder, the text of the cell that is running, and its label."""
    ipython = sys.modules.get("IPython")  # Outside a notebook it need not be installed.
    shell = ipython and ipython.get_ipython()
    place = (Path.cwd(), shell and shell.user_ns["In"][-1], label)
    return f"lab-guess-{sha256(ascii(place).encode()).hexdigest()[:16]}"


class Question(pn.viewable.Viewer):
    """One thing to guess: a number, an array, or one of `choices`."""

    guess = param.String()
    is_asked = param.Boolean()
    """The learner has sent the guess in, or wants the answer without one."""

    def __init__(self, label: str, answer: Any, choices: Sequence[str]) -> None:
        super().__init__()
        self.label, self.answer, self._choices = label, answer, choices
        self._key = _storage_key(label)
        if isinstance(answer, str) and answer not in choices:
            raise LabError(f"The answer to {label} is a word, so give choices= that hold it.")

    def reveal(self) -> None:
        self.is_asked = True

    @param.depends("guess", "is_asked")
    def reply(self) -> str:
        if not self.is_asked:
            return note(DEFINITIONS.get(self.label, ""))
        truth = f"The run gives {written(self.answer)}."
        if not self.guess.strip():
            return alert(truth, "info")
        try:
            fault = self._fault()
        except LabError as error:
            return alert(f"{error} Change your guess, or clear it to see the answer.", "doubtful")
        return alert(f"{fault} {truth}", "doubtful") if fault else alert(f"Right. {truth}", "good")

    def _fault(self) -> str:
        if isinstance(self.answer, str):
            return "" if self.guess == self.answer else "Not quite."
        answer = np.ravel(self.answer)
        guess = read_prediction(self.guess, len(answer))
        if len(guess) != len(answer):
            raise LabError(f"That is {plural(len(guess), 'number')}, and the question asks for {len(answer)}.")
        # Whole numbers must be exact. Others are shown to three digits, and may be typed so.
        wrong = np.flatnonzero(~np.isclose(guess, answer, rtol=0.005 * (answer != np.round(answer)), atol=0))
        if len(wrong) and len(answer) > 1:
            return f"Look again at index {listing(wrong.tolist())}."
        return "Not quite." if len(wrong) else ""

    def __panel__(self) -> pn.Row:
        name = self.label.replace("_", " ")
        field = Field(key=self._key, label=name, width=220, margin=(4, 12, 4, 0))
        if isinstance(self.answer, str):
            field.param.update(choices=["", *self._choices], width=300)
        else:
            wanted = "a number" if np.size(self.answer) == 1 else f"{np.size(self.answer)} numbers"
            field.placeholder = f"{wanted}, then Enter"
        field.param.watch(lambda event: self.param.update(guess=event.new, is_asked=True), "value")
        label = html(f"<b>{escape(name)}</b>", width=150, align="center")
        reply = html(align="center", margin=0, css_classes=["lab-reply"], styles={"flex": "1 1 260px"})
        reply.object = self.reply
        return row(label, field, reply, styles={"flex-wrap": "wrap"})


class Prediction(pn.viewable.Viewer):
    def __init__(self, questions: Sequence[Question]) -> None:
        super().__init__()
        self.questions = questions

    def reveal(self) -> None:
        for question in self.questions:
            question.reveal()

    def __panel__(self) -> pn.Column:
        return column(*self.questions, button("Reveal", self.reveal), styles=_CARD, css_classes=["lab-prediction"])


def predict(*, choices: Sequence[str] = (), **answers: Any) -> Prediction:
    """A field to guess in for each keyword, such as `predict(depth=run.counts.depth)`.

    Args:
        choices: What to choose from, for the answers that are words.
        answers: Numbers, arrays or words. One that is named after a count shows that count's definition.
    """
    if not answers:
        raise LabError("Name what is to be guessed, as in predict(depth=run.counts.depth).")
    return Prediction([Question(label, answer, choices) for label, answer in answers.items()])
