"""One visitor's page: the tabs, the controls, and the address that follows them."""

from __future__ import annotations

import os
import threading
import weakref
from functools import cache
from typing import Any

import panel as pn
from panel.io.resources import get_dist_path

from lab.dashboard.app.header import TITLE as TITLE
from lab.dashboard.app.header import Header
from lab.dashboard.app.server import prepare_server
from lab.dashboard.app.session import Session
from lab.dashboard.app.sidebar import Sidebar
from lab.dashboard.state import TABS
from lab.dashboard.state.background import own_fault
from lab.dashboard.state.link import restore
from lab.dashboard.state.simulation import simulate
from lab.dashboard.state.visitor import GALLERY, MEMORY, PROGRAMS, State
from lab.dashboard.tabs import load_tab

# A page learns of custom components as it opens, so those of all tabs must be defined before the first one does.
from lab.dashboard.widgets import document, keeper, look, stepper, upload  # noqa: F401
from lab.dashboard.widgets.headline import headline, messages, tried
from lab.dashboard.widgets.parts import alert, button, column, html, row
from lab.lessons.settings import settle
from lab.strategies import list_strategies

NATIVE_SETTING = "LAB_ALLOW_NATIVE"
_FOR_PHONES = '{% block postamble %}<meta name="viewport" content="width=device-width, initial-scale=1">{% endblock %}'


class Stage(pn.viewable.Viewer):
    """The headline, and below it the tab that is open."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._pages: dict[str, Any] = {}
        self._headline, self._body = html(margin=(0, 0, 2, 0), styles=look.RESULTS), column(css_classes=["lab-body"])
        self._aside_words, self._unseen = html(styles={"flex": "1 1 300px"}, margin=(0, 8, 0, 0)), column()
        back = button("Bring my run back", state.bring_back, align="center")
        self._aside = row(self._aside_words, back, css_classes=["lab-aside"])
        state.param.watch(lambda event: self._unseen.append(event.new), "keeper")
        watched = ["settings", "edits", "own_kernel", "report", "busy", "message", "tab", "sections", "aside"]
        watched += ["picks", "gpu", *MEMORY]
        state.param.watch(self._show_headline, watched)
        state.param.watch(self._show_tab, "tab")
        self._show_headline()
        self._show_tab()

    def __panel__(self) -> pn.Column:
        return column(self._headline, self._aside, self._body, self._unseen, margin=0, stylesheets=[look.STAGE])

    def _show_headline(self, *events: Any) -> None:
        state = self._state
        is_of_another = state.tab == "Correctness" and state.sections.get(state.tab) in (GALLERY, PROGRAMS)
        is_hidden = is_of_another or not state.shows_a_run
        self._headline.object = headline(state, is_hidden) + ("" if is_hidden else tried(state)) + messages(state)
        self._aside_words.object = alert(state.aside.sentence, "info") if state.aside else ""
        self._aside.visible = bool(state.aside) and state.shows_a_run and not state.own_kernel

    def _show_tab(self, *events: Any) -> None:
        title = self._state.tab
        try:
            if title not in self._pages:
                self._pages[title] = pn.panel(load_tab(title)(self._state))
            self._body.objects = [self._pages[title]]
        except Exception as error:  # One tab's fault must leave the others usable.
            self._body.objects = [html(alert(f"The {title} tab cannot be shown. {own_fault(error)}"))]


class Page(pn.viewable.Viewer):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._sidebar = Sidebar(state).__panel__()
        self._show_sidebar()
        state.param.watch(self._show_sidebar, ["tab", "sections", "own_kernel"])

    def __panel__(self) -> pn.Column:
        state = self._state
        return column(Session(state), Header(state), row(self._sidebar, Stage(state)), styles=look.PAGE)

    def _show_sidebar(self, *events: Any) -> None:
        state = self._state
        self._sidebar.visible = state.shows_a_run and not (state.is_checking and state.tab == "Edit")


@cache
def warm_up() -> None:
    """Traces every lesson and imports every tab, once for all visitors."""

    def trace_lessons() -> None:
        for strategy in list_strategies():
            simulate(settle(strategy.name, {}))

    threading.Thread(target=trace_lessons, daemon=True).start()
    # Not in the thread: Panel uses HoloViews as soon as its import has begun, and would meet half of it.
    for title in TABS:
        load_tab(title)


def new_page(native_allowed: bool | None = None, token: str = "") -> pn.Column:
    """The page for the visitor who is being served.

    Args:
        native_allowed: Whether every visitor's code may run on OpenCL. By default the environment says.
        token: Otherwise only that of a browser which shows this may.
    """
    pn.extension("codeeditor")
    prepare_server()
    if page := pn.state.curdoc:
        page.template = _FOR_PHONES  # type: ignore[assignment]
        # If the page loads slowly, its socket finds the session gone and makes another, whose styles come from a CDN.
        page.template_variables["dist_url"] = get_dist_path()
    if native_allowed is None:
        native_allowed = os.environ.get(NATIVE_SETTING) == "1"
    state = State(native_allowed=native_allowed, token=token)
    visitor = weakref.proxy(state)  # Panel holds the handler for as long as anything that it refers to holds the page.
    pn.config.exception_handler = lambda error: visitor.say(own_fault(error))
    restore(state, {name: values[-1].decode(errors="replace") for name, values in pn.state.session_args.items()})
    pn.state.onload(warm_up)
    return Page(state).__panel__()
