"""One visitor's page: the tabs, the controls, and the address that follows them."""

from __future__ import annotations

import logging
import os
import threading
from functools import cache
from pkgutil import resolve_name
from typing import Any

import panel as pn

from lab.dashboard import look
from lab.dashboard.headline import headline
from lab.dashboard.link import query_of, restore
from lab.dashboard.outcome import simulate
from lab.dashboard.parts import alert, column, html, row
from lab.dashboard.settings import settle
from lab.dashboard.sidebar import WIDTH, Sidebar
from lab.dashboard.state import IN_A_LINK, State
from lab.dashboard.tabs import TABS
from lab.strategies import list_strategies
from lab.views import style

TITLE = "Reduction Lab"
NATIVE_SETTING = "LAB_ALLOW_NATIVE"


class Page(pn.viewable.Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._pages: dict[str, Any] = {}
        self._tabs = pn.widgets.RadioButtonGroup(
            options=list(TABS), value=state.tab, css_classes=["lab-tabs"], stylesheets=[look.TABS], margin=0,
            sizing_mode="stretch_width",
        )  # fmt: skip
        self._headline, self._body = html(headline(state), margin=(0, 0, 4, 0)), column(css_classes=["lab-body"])
        # pn.state.location would add an entry to the browser's history at every step.
        self._address = pn.widgets.TextInput(visible=False)
        self._address.jscallback(value="history.replaceState(null, '', '?' + cb_obj.value)")
        self._tabs.param.watch(lambda event: state.param.update(tab=event.new), "value")
        state.param.watch(self._show_headline, ["settings", "edits", "own_kernel", "outcome", "busy", "message"])
        state.param.watch(self._show_tab, "tab")
        state.param.watch(self._show_address, list(IN_A_LINK))
        self._show_tab()

    def __panel__(self) -> pn.Column:
        title = html(f"<h1>{TITLE}</h1>", width=WIDTH - 12, margin=(0, 0, 0, 12))
        main = column(self._headline, self._body, margin=(10, 16), styles={"min-width": "0"})
        header = row(title, self._tabs, styles={"background": style.INK})
        return column(
            header, row(Sidebar(self._state), main, styles={"flex-grow": "1"}), self._address, styles=look.PAGE
        )

    def _show_headline(self, *events: Any) -> None:
        self._headline.object = headline(self._state)

    def _show_address(self, *events: Any) -> None:
        self._address.value = query_of(self._state, self._state.tab)[0]

    def _show_tab(self, *events: Any) -> None:
        self._tabs.value = title = self._state.tab
        try:
            if title not in self._pages:
                self._pages[title] = pn.panel(resolve_name(TABS[title])(self._state))
            self._body.objects = [self._pages[title]]
        except Exception as error:  # One tab's fault must leave the others usable.
            report_fault(self._state, error)
            self._body.objects = [html(alert(f"The {title} tab cannot be shown."))]


def report_fault(state: State, error: BaseException) -> None:
    logging.getLogger(__name__).error("A page failed", exc_info=error)
    state.message = f"The lab itself failed ({type(error).__name__}). The server's log has the details."


@cache
def warm_up() -> None:
    """Traces every lesson, once for all visitors."""

    def trace_lessons() -> None:
        for strategy in list_strategies():
            simulate(settle(strategy.name, {}))

    threading.Thread(target=trace_lessons, daemon=True).start()


def new_page(native_allowed: bool | None = None) -> pn.Column:
    """The page for the visitor who is being served. By default the environment says whether native runs are allowed."""
    pn.extension("codeeditor")
    if native_allowed is None:
        native_allowed = os.environ.get(NATIVE_SETTING) == "1"
    state = State(native_allowed=native_allowed)
    pn.config.exception_handler = lambda error: report_fault(state, error)
    query = {name: values[-1].decode(errors="replace") for name, values in pn.state.session_args.items()}
    restore(state, query)
    pn.state.onload(warm_up)
    return Page(state).__panel__()
