"""What is wrong with the current run. Each finding leads to its step, and beside an editor to its line."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

from lab.analysis.findings import Finding, Repair
from lab.dashboard.state import State
from lab.dashboard.widgets.editor import Draft, mark
from lab.dashboard.widgets.glossary import explained
from lab.dashboard.widgets.parts import TONES, alert, button, column, html, note, row, script_button, with_links
from lab.views.verdict import repair_html

_GO_TO_LINE = """
const open = ace.edit(view.shadow_el.querySelector(".ace_editor"))
open.gotoLine({line}, 0, true)
open.focus()
"""


def finding_markup(finding: Finding) -> str:
    message = with_links(explained(finding.message))
    tone = "doubtful" if finding.is_incomplete else "bad"
    return f"<p class='alert {tone} lab-finding'><b>{escape(finding.title)}:</b> {message}</p>"


def findings_list(
    state: State, editor: Any = None, most: int = 40, apply: Callable[[Repair], Any] | None = None
) -> list[Any]:
    report, entries = state.report, list[Any]()
    for finding in report.findings[:most]:
        buttons = []
        if finding.line is not None and editor is not None:
            buttons.append(script_button(f"Go to line {finding.line}", _GO_TO_LINE.format(line=finding.line), editor))
        if finding.step is not None and report.trace:
            buttons.append(button("Show its step", partial(state.show, finding)))
        text = html(finding_markup(finding), margin=(0, 8, 0, 0), styles={"flex": "1 1 380px"})
        entries.append(row(text, row(*buttons, sizing_mode=None)))
        if apply and (repair := finding.repair):
            entries.append(html(repair_html(finding)))
            entries += [button("Apply this change", partial(apply, repair), primary=True)] if repair.changes else []
    more = len(report.findings) - most
    return [*entries, html(note(f"And {more} more."), margin=0)] if more > 0 else entries


class EditorVerdict:
    """The verdict beside an editor. It is called old as soon as the text differs from the one that ran."""

    def __init__(self, state: State, remedy: str, run: Callable[[], Any], launch: Draft | None = None) -> None:
        """`run` checks the text anew. `launch` holds the launch description, if there can be one."""
        self._state, self._remedy, self._run, self._launch = state, remedy, run, launch
        self._applied: list[tuple[Draft, str, str]] = []
        """The last repair's editors, each with its text before and after."""
        self._shown: object = None
        self.layout = column(css_classes=["lab-findings"])

    def say(self, markup: str) -> None:
        if self._shown != markup:
            self._shown, self.layout.objects = markup, [html(markup)]

    def show(self, draft: Draft, is_current: bool, file: str | None = None) -> None:
        """`file` is the draft's, where findings may lie in other files too."""
        report = self._state.report
        if not is_current:
            mark(draft.editor, ())
            self.say(alert(f"The text has changed since the run that the page shows. {self._remedy}", "doubtful"))
        elif self._shown != (report, draft):
            mark(draft.editor, [own for own in report.findings if file is None or own.file in (file, None)])
            self._shown, self.layout.objects = (report, draft), self._entries(draft)

    def _entries(self, draft: Draft) -> list[Any]:
        entries = _verdict_list(self._state, draft.editor, partial(self._apply, draft))
        if self._applied and all(own in (draft, self._launch) and own.text == new for own, _, new in self._applied):
            entries.append(button("Undo the change", self._undo))
        return entries

    def _apply(self, draft: Draft, repair: Repair) -> None:
        self._swap([((one.is_description and self._launch) or draft, one.before, one.after) for one in repair.changes])

    def _undo(self) -> None:
        self._swap([(draft, after, before) for draft, before, after in self._applied], is_undone=True)

    def _swap(self, texts: list[tuple[Draft, str, str]], is_undone: bool = False) -> None:
        """Never over a text that has been typed in since."""
        if any(draft.text != old for draft, old, _ in texts):
            self._state.say(f"The text has changed since then, so it stays as it is. {self._remedy}")
            return
        self._applied = [] if is_undone else texts
        for draft, _, new in texts:
            draft.replace(new)
        self._run()


def _verdict_list(state: State, editor: Any, apply: Callable[[Repair], Any]) -> list[Any]:
    """The findings or, if there are none, what the kernel cost."""
    report, entries = state.report, findings_list(state, editor, apply=apply)
    if report.outcome == "incomplete":
        return [html(alert(report.summary, TONES[report.status]), margin=0), *entries]
    if report.findings or report.trace is None:
        return entries
    text = f"{report.summary} {report.trace.counts.summary}"
    watch = button("Watch it run", lambda: state.turn_to("Work"))
    return [row(html(alert(text, TONES[report.status]), margin=(0, 8, 0, 0)), watch), *entries]
