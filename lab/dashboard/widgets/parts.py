"""What the pages are made of. Functions that take `text` escape it; those that take `markup` do not."""

from __future__ import annotations

import asyncio
import re
import weakref
from collections.abc import Callable, Iterable, Mapping
from html import escape
from inspect import isawaitable
from typing import Any
from urllib.parse import quote

import numpy as np
import panel as pn

from lab.analysis.findings import plural
from lab.dashboard.state import State
from lab.dashboard.state.background import is_served
from lab.dashboard.widgets import look
from lab.devices import Device
from lab.runs.verdict import Verdict
from lab.tables import html_table

TONES = {"pass": "good", "no guarantee": "doubtful", "not checked": "doubtful", "incomplete": "doubtful", "fail": "bad"}
_SYNC_SECONDS = 0.07


class Markup(pn.pane.HTML):
    """A change sends only the text. Panel would resend the style sheets, which a notebook then asks of another host."""

    priority = False

    def _update(self, ref: str, model: Any) -> None:
        model.text = self._get_properties(model.document)["text"]


def html(markup: str = "", **params: Any) -> pn.pane.HTML:
    params = {"sizing_mode": None if "width" in params else "stretch_width", "margin": (4, 0), **params}
    return Markup(markup, stylesheets=[look.TEXT], disable_math=True, **params)


def manual_address(page: str) -> str:
    return f"?tab=Manual&section={quote(page)}"


def with_links(markup: str) -> str:
    """A page of the manual that a message names becomes a link, where the manual is served."""

    def link(name: re.Match[str]) -> str:
        return f"<a href='{escape(manual_address(name[1] + (name[2] or '')))}' target='_blank'>{name[0]}</a>"

    return re.sub(r"\bdocs/([a-z-]+)\.md(#[\w-]+)?", link, markup) if is_served() else markup


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def note(text: str) -> str:
    return f"<p class='note'>{with_links(escape(text))}</p>"


def alert(text: str, tone: str = "bad") -> str:
    return f"<p class='alert {tone}' role='status'>{with_links(escape(text))}</p>" if text else ""


def outdated(markup: str, why: str) -> str:
    """Results that no longer belong to the text or the settings beside them."""
    return f"{alert(why, 'doubtful')}<details class='lab-old'><summary>The old result</summary>{markup}</details>"


def badge(text: str, tone: str, hover: str = "") -> str:
    return f"<span class='badge {tone}' title='{escape(hover)}'>{escape(text)}</span>"


def verdict_badge(verdict: Verdict, text: str = "") -> str:
    """The verdict in a word. Pointing at it shows the three parts."""
    word = plural(len(verdict.findings), "finding") if verdict.outcome == "finding" else verdict.status
    return badge(
        text or word, TONES[verdict.status], "\n".join([*(one.facts for one in verdict.findings[:1]), *verdict.lines])
    )


def table(head: Iterable[str], rows: Iterable[Iterable[str]], kind: str = "") -> str:
    """The cells are markup."""
    return "<div class='scroll' tabindex='0'>" + html_table(head, rows, f"class='{kind}'") + "</div>"


def on(device: Device) -> str:
    return "on the simulator" if device.is_simulator else f"on {device.name}"


def brief(value: Any, most: int = 16) -> str:
    """A result on one line."""
    if isinstance(value, dict):
        return ", ".join(f"{name} = {brief(part, most // len(value))}" for name, part in value.items())
    if isinstance(value, tuple):
        return ", ".join(brief(part, most // len(value)) for part in value)
    text = np.array2string(np.asarray(value), threshold=most, edgeitems=2, formatter={"all": str})
    return " ".join(text.split())


def button(label: str, handler: Callable[[], Any], primary: bool = False, **params: Any) -> pn.widgets.Button:
    """It is disabled while its handler, which may be a coroutine, is at work."""
    params = {"margin": (4, 8, 4, 0), "color": "primary" if primary else "default", **params}
    widget = pn.widgets.Button(label=label, stylesheets=[look.BUTTON], **params)

    async def press(event: Any) -> None:
        await asyncio.sleep(_SYNC_SECONDS)  # Panel delays what was typed by 50 ms, but not the click after it.
        if isawaitable(work := handler()):
            with widget.param.update(disabled=True):
                await work

    widget.on_click(press)
    return widget


def next_button(label: str, menu: pn.widgets.Select) -> pn.widgets.Button:
    """It goes on to the menu's next entry, and from the last to the first."""

    def go_on() -> None:
        menu.value = menu.values[(menu.values.index(menu.value) + 1) % len(menu.values)]

    return button(label, go_on, align="end")


def script_button(label: str, script: str, target: pn.widgets.Widget, **params: Any) -> pn.widgets.Button:
    """It runs JavaScript in the browser, in which `view` is the target's view."""
    widget = button(label, lambda: None, **params)
    # Panel's registry of scripts would keep the target for ever, and through it the whole page.
    widget.js_on_click({"target": weakref.proxy(target)}, f"const view = Bokeh.index.find_one(target)\n{script}")
    return widget


def download(label: str, content: Callable[..., Any], **params: Any) -> pn.widgets.FileDownload:
    return pn.widgets.FileDownload(
        label=label, callback=content, stylesheets=[look.BUTTON], margin=(4, 8, 4, 0), **params
    )


def select(label: str, name: str, options: Any, width: int, **params: Any) -> pn.widgets.Select:
    look_and_place = {"stylesheets": [look.CONTROL], "css_classes": [f"lab-control-{name}"], "margin": (0, 10, 4, 0)}
    return pn.widgets.Select(label=label, options=options, width=width, **look_and_place, **params)


def column(*objects: Any, **params: Any) -> pn.Column:
    return pn.Column(*objects, **{"sizing_mode": "stretch_width", "stylesheets": [look.COLUMN], **params})


def row(*objects: Any, **params: Any) -> pn.Row:
    return pn.Row(*objects, **{"sizing_mode": "stretch_width", "stylesheets": [look.ROW], **params})


def follow(state: State, tab: str, callback: Callable[[], Any], *names: str) -> None:
    """Calls `callback` now, and whenever the named parameters have changed and the tab is open."""
    is_stale = False

    def changed(*events: Any) -> None:
        nonlocal is_stale
        is_stale = is_stale or any(event.name in names for event in events)
        if is_stale and state.tab == tab:
            is_stale = False
            callback()

    state.param.watch(changed, list({"tab", *names}))
    callback()


def tied(view: Any, state: State, tab: str, *names: str) -> Any:
    """Keeps the view's parameters equal to the state's, while the tab is open."""
    is_updating = False

    def to_view() -> None:
        nonlocal is_updating
        is_updating = True
        try:
            view.param.update({name: getattr(state, name) for name in ("trace", *names)})
        finally:
            is_updating = False

    def to_state(*events: Any) -> None:
        if not is_updating:
            state.param.update({event.name: event.new for event in events})

    follow(state, tab, to_view, "trace", *names)
    view.param.watch(to_state, list(names))
    return view


def sections(state: State, tab: str, pages: Mapping[str, Callable[[], Any]]) -> pn.Column:
    """Pages within a tab, each built when it is first opened."""
    menu = pn.widgets.RadioButtonGroup(
        options=list(pages), stylesheets=[look.SECTIONS], margin=(0, 0, 6, 0), css_classes=["lab-sections"]
    )
    body, built = column(), {}

    def show() -> None:
        if tab in state.sections and state.sections[tab] not in pages:  # A link may name any.
            state.sections = {other: title for other, title in state.sections.items() if other != tab}
        menu.value = title = state.sections.get(tab, next(iter(pages)))
        if title not in built:
            built[title] = pn.panel(pages[title]())
        body.objects = [built[title]]

    follow(state, tab, show, "sections")
    menu.param.watch(lambda event: state.open(tab, event.new), "value")
    return column(menu, body)
