"""The link to this view, and the trace as a file that steps offline."""

from __future__ import annotations

import io

import panel as pn

from lab.dashboard.state import TABS
from lab.dashboard.state.background import in_background, is_served
from lab.dashboard.state.link import query_of
from lab.dashboard.state.visitor import IN_A_LINK, State
from lab.dashboard.widgets.choice import Choice
from lab.dashboard.widgets.parts import alert, column, download, follow, heading, html, note, row, script_button
from lab.errors import LabError

_LINK = (
    "The address bar always holds this view: every control, the step, your numbers and your edit. "
    "Nothing is stored on the server, and a link never runs code on OpenCL."
)
_OFFLINE = "One HTML file that steps through this run with no server and no network, for slides and hand-ins."
_TOO_LONG = {
    "data": "Your data is too long for a link, so the link shows the sample data. Send the file with it.",
    "code": "Your kernel is too long for a link, so the link shows the shipped one. Download it in the Edit tab.",
}
_OWN_SERVER = "http://localhost:5006/lab"
"""Where a link from a notebook leads: to `lab serve` on the reader's machine."""
_COPY = """
view.input_el.select()
if (document.execCommand("copy")) source.label = "Copied"
"""


class ShareTab(pn.viewable.Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._link = pn.widgets.TextInput(
            label="Link", sizing_mode="stretch_width", margin=(4, 8, 4, 0), css_classes=["lab-link"]
        )
        self._copy = script_button("Copy", _COPY, self._link, primary=True, width=90, align="end")
        self._opens = pn.widgets.Select(
            label="Opens on", options=[tab for tab in TABS if tab != "Share"], width=150, margin=(4, 8, 4, 0)
        )
        opens = Choice(state, "share.opens", self._opens)
        self._left_out = html()
        self._download = download("Download the trace as HTML", self._offline, filename="trace.html")
        follow(state, "Share", lambda: opens.offer(state.earlier_tab), "tab")
        state.param.watch(lambda event: state.forget("share.") if event.old == "Share" else None, "tab")
        follow(state, "Share", self._show, "trace", *IN_A_LINK)

    def __panel__(self) -> pn.Column:
        return column(
            html(heading("A link to this view") + note(_LINK)),
            row(self._opens, self._link, self._copy),
            self._left_out,
            html(heading("A file that steps offline") + note(_OFFLINE)),
            self._download,
            max_width=1000,
        )

    def _show(self) -> None:
        state, location = self._state, pn.state.location
        query, left_out = query_of(state, self._opens.value)
        self._link.value = f"{location.href.partition('?')[0] if is_served() and location else _OWN_SERVER}?{query}"
        self._copy.label = "Copy"
        self._left_out.object = "".join(alert(_TOO_LONG[name], "doubtful") for name in left_out)
        self._download.disabled = state.trace is None
        self._download.filename = "trace.html" if state.own_kernel else f"{state.strategy.name}.html"

    async def _offline(self) -> io.BytesIO | None:
        from lab.views.offline import Opening, to_html

        state = self._state
        opening = Opening(state.step, state.item, state.picks.get("work.array", ""))
        try:
            return io.BytesIO((await in_background(to_html, state.trace, state.finding, opening)).encode())
        except LabError as error:
            self._state.say(str(error))
            return None


tab = ShareTab
