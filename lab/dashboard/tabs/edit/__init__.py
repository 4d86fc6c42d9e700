"""Edits a strategy's kernel, and runs it."""

from __future__ import annotations

import io
from html import escape
from pathlib import PurePosixPath

import panel as pn

from lab.dashboard.state import State
from lab.dashboard.state.visitor import edit_key
from lab.dashboard.tabs.edit.own_kernel import OwnKernelPage
from lab.dashboard.widgets.editor import Draft, beside
from lab.dashboard.widgets.findings_list import EditorVerdict
from lab.dashboard.widgets.parts import alert, button, column, download, follow, html, note, row
from lab.lessons.standalone import strategy_file

_HOW = "Change the kernel and press Run. Every tab then shows your version."


def tab(state: State) -> pn.Column:
    """The editor of the strategy's kernel, or that of a kernel of the visitor's own."""
    body, built = column(), {}

    def show() -> None:
        page = OwnKernelPage if state.is_checking else StrategyEditor
        if page not in built:
            built[page] = pn.panel(page(state))
        if body.objects != [built[page]]:
            body.objects = [built[page]]

    follow(state, "Edit", show, "sections", "own_kernel")
    return body


def _map_of(state: State) -> str:
    """Run vouches for the map too, so it is shown in full."""
    return f"<p>The map is <code>{escape(state.settings.map)}</code></p>" if state.settings.map else ""


class StrategyEditor(pn.viewable.Viewer):
    """Each strategy has an editor of its own, so that no keystroke or undo can land in another's text."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._drafts: dict[str, Draft] = {}
        self._editor, self._verdict, self._how = column(), EditorVerdict(state, "Press Run.", self._run), html()
        self._download = download("Download as one file", self._file)
        follow(state, "Edit", self._show, "settings", "edits", "report", "busy")

    def __panel__(self) -> pn.Column:
        run = button("Run", self._run, primary=True, width=90)
        buttons = row(run, self._download, button("Back to the shipped kernel", self._reset))
        return column(buttons, beside(self._editor, column(self._verdict.layout, self._how)))

    @property
    def _draft(self) -> Draft:
        state, key = self._state, edit_key(self._state.settings)
        if key not in self._drafts:
            self._drafts[key] = draft = Draft(f"edit/{key}", state.settings.kernel_text)
            if state.edit is not None:
                draft.replace(state.edit, state.is_linked)
            draft.on_change(self._show)
        return self._drafts[key]

    def _run(self) -> None:
        self._state.run_edit(self._draft.text)
        self._state.vouch()

    def _reset(self) -> None:
        self._draft.replace(self._state.settings.kernel_text)
        self._run()

    def _file(self) -> io.BytesIO:
        return io.BytesIO(strategy_file(self._state.settings, self._draft.text).encode())

    def _show(self) -> None:
        state, draft, file = self._state, self._draft, self._state.settings.kernel_file
        if self._editor.objects != [draft.layout]:
            self._editor.objects, self._download.filename = [draft.layout], PurePosixPath(file).name
        self._how.object = _map_of(state) + note(_HOW)
        launched = (
            [PurePosixPath(launch.source.name).stem for launch in state.trace.plan.launches] if state.trace else []
        )
        if state.busy or state.own_kernel:
            self._verdict.say(note("Simulating…"))
        elif launched and PurePosixPath(file).stem not in launched:
            cause = f"With these settings {state.strategy.name} does not run this file."
            self._verdict.say(alert(f"{cause} Choose {launched[0]} to edit what ran.", "doubtful"))
        else:
            ran = state.settings.kernel_text if state.edit is None else state.edit
            self._verdict.show(draft, draft.text == ran, file)
