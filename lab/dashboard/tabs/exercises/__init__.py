"""The exercises: read, write, check, and download the files that `lab grade` reads."""

from __future__ import annotations

import io
import zipfile
from functools import lru_cache, partial
from typing import Any

import panel as pn

from lab import limits
from lab.classroom import Exercise, list_exercises
from lab.classroom.archives import ARCHIVE, Entry
from lab.classroom.cuda import exercise_in_cuda
from lab.classroom.exercise import KINDS
from lab.classroom.submissions import best_answers, found_in
from lab.classroom.texts import decode
from lab.classroom.work import effort
from lab.dashboard.state import State
from lab.dashboard.tabs.exercises.progress import Checked
from lab.dashboard.tabs.exercises.sheet import Sheet, as_shown
from lab.dashboard.widgets import look
from lab.dashboard.widgets.choice import Choice
from lab.dashboard.widgets.keeper import Keeper
from lab.dashboard.widgets.parts import alert, column, download, follow, html, next_button, note, row, select
from lab.dashboard.widgets.upload import Upload
from lab.errors import LabError
from lab.plan import Source

_MARK = "mark/"
_in_cuda = lru_cache(maxsize=128)(exercise_in_cuda)


class ExercisesTab(pn.viewable.Viewer):
    """The browser holds the work and the marks. This tab has a copy, which follows the visitor's other tabs."""

    def __init__(self, state: State, exercises: list[Exercise]) -> None:
        super().__init__()
        self._state, self._exercises = state, {exercise.name: exercise for exercise in exercises}
        self._work: dict[str, str] = {}
        self._checked: dict[str, Checked] = {}
        state.keeper = self._keeper = Keeper(self._restore)
        self._body = column()
        self._progress = html(margin=(6, 0), align="end", css_classes=["lab-progress"])
        self._which = pn.widgets.Select(
            label="Exercise", groups=self._menu(), value=exercises[0].name, width=350, margin=(0, 8, 4, 0),
            css_classes=["lab-exercise"], stylesheets=[look.CONTROL],
        )  # fmt: skip
        Choice(state, "exercise", self._which, self._turn)
        self._language = select("Language", "exercise-language", {"OpenCL": "opencl", "CUDA": "cuda"}, 95)
        self._language.visible = any(exercise.language != "cuda" for exercise in exercises)
        self._opened: tuple[str, str] | None = None
        follow(state, "Exercises", self._open, "settings", "message")
        self._language.param.watch(self._choose_language, "value")

    def __panel__(self) -> pn.Column:
        accepted: dict[str, Any] = {"accept": ".cl,.cu,.txt,.zip,.ipynb", "limit": limits.UPLOAD_BYTES}
        buttons = (
            next_button("Next exercise", self._which),
            Upload(self._take, self._state.say, title="Upload work…", **accepted),
            download("Download all my work", self._archive, filename="my-work.zip"),
        )
        for part in buttons:
            part.align = "end"
        return column(row(self._which, self._language, *buttons, self._progress), self._body)

    def _exercise(self, name: str) -> Exercise:
        """In the visitor's language, unless a hand-out has chosen CUDA."""
        exercise = self._exercises[name]
        return _in_cuda(exercise) if self._state.settings.language == "cuda" != exercise.language else exercise

    def _text(self, name: str) -> str:
        return self._work[name] if name in self._work else self._exercise(name).starter

    def _current_marks(self) -> dict[str, Checked]:
        return {name: checked for name, checked in self._checked.items() if checked.is_of(self._text(name))}

    def _menu(self) -> dict[str, dict[str, str]]:
        groups: dict[str, dict[str, str]] = {}
        marks, begun = self._current_marks(), self._begun()
        for name, exercise in self._exercises.items():
            status = " · solved ✓" if name in marks and marks[name].mark.ok else (" · begun" if name in begun else "")
            label = f"{name} · {KINDS[exercise.kind]}{status}"
            groups.setdefault(exercise.notebook or "Other exercises", {})[label] = name
        return groups

    def _choose_language(self, event: Any) -> None:
        """Work stays as it is, since either language is marked. Only a starter gives way to the other."""
        if event.new != self._state.settings.language:
            self._state.choose(language=event.new)
            exercise = self._exercise(self._which.value)
            if exercise.name in self._work and not effort(exercise, self._work[exercise.name]):
                self._sheet.replace(exercise.starter)

    def _turn(self) -> None:
        self._open()
        self._state.message = ""

    def _open(self) -> None:
        name = self._which.value
        self._language.value = language = self._state.settings.language
        if (name, language) != self._opened:
            self._opened = name, language
            changed, marked = partial(self._changed, name), partial(self._marked, name)
            self._sheet = Sheet(self._exercise(name), self._text(name), changed, marked)
            self._body.objects = [self._sheet.page]
            self._show_progress()

    def _changed(self, name: str, text: str) -> None:
        self._work[name] = text
        self._show_progress()

    def _marked(self, name: str, checked: Checked) -> None:
        self._checked[name] = checked
        self._keeper.keep(_MARK + name, checked.as_text())
        self._show_progress()

    def _restore(self, kept: dict[str, str]) -> None:
        self._work |= {name: kept[name] for name in self._exercises.keys() & kept.keys()}
        for name in self._exercises:
            checked, known = Checked.parse(name, kept.get(_MARK + name, "")), self._checked.get(name)
            if checked and not (known and known.digest == checked.digest):
                self._checked[name] = checked
        self._show_progress()

    def _take(self, file_name: str, content: bytes) -> None:
        """Work goes to the exercise whose name it has. A text file of another name goes to the one that is open."""
        found = found_in([Entry(file_name, lambda: io.BytesIO(content))], list(self._exercises.values()))
        texts = {name: best_answers(answers, self._exercises[name])[0].text for name, answers in found.answers.items()}
        problems = [problem for some in found.problems.values() for problem in some]
        try:
            if not (texts or problems):
                if ARCHIVE.search(file_name) or file_name.endswith(".ipynb"):
                    raise LabError(f"{file_name} holds no work that is named after an exercise.")
                texts = {self._which.value: decode(file_name, content)}
        except LabError as error:
            problems.append(str(error))
        texts = {name: text for name, text in texts.items() if effort(self._exercises[name], text)}
        if not (texts or problems):
            problems.append(f"{file_name} holds only starters or blanks, which never replace your work.")
        for name, text in texts.items():
            exercise = self._exercises[name]
            if name == self._which.value:
                self._sheet.replace(text)
            else:
                self._work[name] = as_shown(exercise, text)
                self._keeper.keep(name, self._work[name], as_shown(exercise, exercise.starter))
        if texts and self._which.value not in texts:
            self._which.value = next(iter(texts))
        self._show_progress()
        self._state.say(" ".join(problems))

    def _begun(self) -> dict[str, str]:
        return {name: text for name, text in self._work.items() if effort(self._exercises[name], text)}

    def _archive(self) -> io.BytesIO:
        """A starter is left out, so that unpacking never replaces work by one."""
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, text in self._begun().items():
                archive.writestr(self._exercises[name].file_name_in(Source(name, text).language), text)
        return io.BytesIO(content.getvalue())

    def _show_progress(self) -> None:
        marks = [checked.mark for checked in self._current_marks().values()]
        solved, score = sum(mark.ok for mark in marks), sum(mark.score for mark in marks)
        counts = f"{len(self._begun())} of {len(self._exercises)} begun, and {solved} solved."
        self._progress.object = note(f"{counts} Points: {score:g}.")
        if (menu := self._menu()) != self._which.groups:
            self._which.groups = menu
        self._sheet.show(self._checked.get(self._which.value))


def tab(state: State) -> Any:
    """Where the server was started in a hand-out, an instructor's own exercises are there too."""
    try:
        return ExercisesTab(state, list_exercises())
    except LabError as error:
        return html(alert(str(error)))
