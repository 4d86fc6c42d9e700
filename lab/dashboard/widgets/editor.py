"""An editor that loses no text, and marks findings in its margin."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import panel as pn

from lab.analysis.findings import Finding
from lab.dashboard.state.background import is_served
from lab.dashboard.widgets import look
from lab.dashboard.widgets.keeper import FieldKeeper
from lab.dashboard.widgets.parts import row


def code_editor(text: str, **params: Any) -> pn.widgets.CodeEditor:
    defaults = {"language": "c_cpp", "theme": "textmate", "height": 430, "sizing_mode": "stretch_width"}
    return pn.widgets.CodeEditor(
        value=text, stylesheets=[look.EDITOR], margin=(4, 0), soft_tabs=True, **defaults | params
    )


def beside(editor: pn.Column, results: pn.Column) -> pn.Row:
    """The results move below the editor where the page is too narrow for a whole line of source beside them."""
    editor.styles, results.styles = {"flex": "3 1 960px", "min-width": "0"}, {"flex": "2 1 440px", "min-width": "0"}
    return row(editor, results, styles={"gap": "0 16px"})


def mark(editor: pn.widgets.CodeEditor, findings: Iterable[Finding]) -> None:
    editor.annotations = [
        {"row": line - 1, "column": 0, "text": finding.facts, "type": "error" if line == finding.line else "warning"}
        for finding in findings
        for line in (finding.line, *finding.related_lines)
        if line is not None
    ]


class Draft:
    """An editor or an input whose text the browser keeps under `key`, with all that was replaced in it."""

    def __init__(self, key: str, original: str, field: Any = None) -> None:
        self.editor = code_editor(original) if field is None else field
        self.layout = FieldKeeper(self.editor, key, original)
        self._typed = "value" if isinstance(self.editor, pn.widgets.CodeEditor) else "value_input"

    @property
    def text(self) -> str:
        return str(getattr(self.editor, self._typed) or "")

    def on_change(self, callback: Callable[[], Any]) -> None:
        self.editor.param.watch(lambda event: callback(), self._typed)

    def replace(self, text: str, is_from_link: bool = False) -> None:
        """The browser decides between a link's text and one that it has already restored."""
        self.layout.offer = [text, is_from_link]
        if not (is_from_link and is_served()):
            self.editor.param.update({"value": text, self._typed: text})
