"""One exercise in the dashboard: its statement, the visitor's work, and the verdict."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from typing import Any

import panel as pn

from lab.classroom import Exercise, mark
from lab.classroom.exercise import Question
from lab.dashboard.state.background import in_background
from lab.dashboard.tabs.exercises.progress import Checked
from lab.dashboard.widgets import editor, look
from lab.dashboard.widgets.parts import alert, button, column, download, heading, html, note, outdated, row
from lab.dashboard.widgets.stepper import WorkView
from lab.errors import LabError
from lab.plan import Source

_OLD = "This mark is old: the text has changed since. Press Check."
_PREDICTION: dict[str, Any] = {"width": 360, "margin": (4, 0), "css_classes": ["lab-prediction"]}
_STATEMENT = """
h3 { margin: 4px 0 0; font-size: 19px; }
p { margin: 7px 0; }
ul, ol { margin: 4px 0; padding-left: 22px; }
li > p { margin: 0; }
details { margin: 6px 0; }
.copybtn { display: none !important; }
:not(pre) > code { color: inherit !important; background: #0000000d; }
:host .codehilite { display: block; margin: 0; padding: 0; background: none; }
:host .codehilite :is(code, span) { color: #1b2430 !important; font-size: 13.5px; }
:host .codehilite span:is(.k, .kt) { color: #0072b2 !important; }
"""


class Sheet:
    """Calls `changed` as the work changes, and `marked` after each check."""

    def __init__(
        self, exercise: Exercise, text: str, changed: Callable[[str], None], marked: Callable[[Checked], None]
    ) -> None:
        self._exercise, self._marked = exercise, marked
        self._shown: tuple[Checked | None, bool] | None = None
        self._result, self._run = html(css_classes=["lab-verdict"]), column()
        self._watch = button("Step through this run", self._show_run, visible=False)
        starter, text = as_shown(exercise, exercise.starter), as_shown(exercise, text)
        field: pn.widgets.TextInput | pn.widgets.CodeEditor
        if exercise.is_prediction:
            field = pn.widgets.TextInput(label="Your prediction", value=text, value_input=text, **_PREDICTION)
            field.param.watch(self._check, "enter_pressed")
        else:
            field = editor.code_editor(text, height=400)
        self._draft = draft = editor.Draft(exercise.name, starter, field)
        draft.on_change(lambda: changed(draft.text))
        self._download = download("", self._file)
        draft.on_change(self._name_the_file)
        self._name_the_file()
        buttons = row(
            button("Check", self._check, primary=True, width=90),
            self._download,
            button("Start again", lambda: self.replace(starter), visible=not exercise.is_prediction),
            self._watch,
        )
        checks, page = exercise.checks, draft.layout
        parts = [_markdown(checks.listing), page, buttons] if isinstance(checks, Question) else [buttons, page]
        statement = _markdown(exercise.markdown(with_listing=False), styles={"flex": "2 1 340px", "max-width": "640px"})
        work = column(*parts, self._result, styles={"flex": "4 1 640px", "min-width": "0"})
        self.page = column(row(statement, work, styles={"gap": "0 24px"}), self._run)

    def replace(self, text: str) -> None:
        self._draft.replace(as_shown(self._exercise, text))

    def _name_the_file(self) -> None:
        """After the language of the work, which may not be that of the statement."""
        name = self._exercise.file_name_in(Source(self._exercise.file_name, self._draft.text).language)
        self._download.param.update(filename=name, label=f"Download {name}")

    def _file(self) -> io.BytesIO:
        return io.BytesIO(f"{self._draft.text.rstrip()}\n".encode())

    async def _check(self, *events: Any) -> None:
        text = self._draft.text
        self._result.object, self._run.objects = note("Checking…"), []
        try:
            earned = await in_background(mark, self._exercise, text, 0, True)
        except LabError as error:
            self._result.object = alert(str(error))
        else:
            self._marked(Checked.of(earned, text))

    def show(self, checked: Checked | None) -> None:
        """The latest mark, which is called old unless the text is the one that earned it."""
        is_current = checked is not None and checked.is_of(self._draft.text)
        if self._shown == (checked, is_current):
            return
        self._shown, self._run.objects = (checked, is_current), []
        current = checked.mark if checked and is_current else None
        if checked is not None:
            self._result.object = checked.mark.html() if is_current else outdated(checked.mark.html(), _OLD)
        self._watch.visible = bool(current and current.trace and current.trace.recording.steps)
        if not self._exercise.is_prediction:
            editor.mark(self._draft.editor, current.findings if current else ())

    def _show_run(self) -> None:
        if self._shown and self._shown[0]:
            findings, trace = self._shown[0].mark.findings, self._shown[0].mark.trace
            title = "A run that failed" if findings else "The last run"
            view = WorkView(trace=trace, step=findings[0].step if findings else None, wants_picture=True)
            self._run.objects = [html(heading(title)), view]


def _markdown(text: str, **params: Any) -> pn.pane.Markdown:
    sheets = [look.TEXT, _STATEMENT]
    return pn.pane.Markdown(
        text, stylesheets=sheets, disable_math=True, sizing_mode="stretch_width", margin=0, **params
    )


def as_shown(exercise: Exercise, text: str) -> str:
    """A prediction is typed on one line."""
    return " ".join(re.sub("#.*", "", text).split()) if exercise.is_prediction else text
