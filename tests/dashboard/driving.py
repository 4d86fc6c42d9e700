"""Drives the page's own Python objects, with no server and no browser."""

import asyncio
import html
import re
from urllib.parse import parse_qsl

import holoviews as hv
import panel as pn

from lab.dashboard.app.page import Page
from lab.dashboard.state import State
from lab.dashboard.state.link import query_of, restore
from lab.dashboard.widgets.keeper import FieldKeeper

NO_CONTROLS = (pn.widgets.Button, pn.widgets.FileDownload, pn.indicators.Progress)


def change(widget, **values):
    """And waits for all the work that this starts."""

    async def work():
        widget.param.update(**values)
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.gather(*others)

    asyncio.run(work())


class Visit:
    def __init__(self, query=""):
        self.state = State()
        restore(self.state, dict(parse_qsl(query, keep_blank_values=True)))
        self.page = Page(self.state).__panel__()

    @property
    def address(self):
        return query_of(self.state, self.state.tab)[0]

    def parts(self, kind=object, within=None):
        """Those that are visible, in the order of the page."""
        part = self.page if within is None else within
        if part.visible:
            if isinstance(part, kind):
                yield part
            for inner in [part.field] if isinstance(part, FieldKeeper) else getattr(part, "objects", ()):
                yield from self.parts(kind, inner)

    def part(self, css_class):
        return next(part for part in self.parts() if css_class in part.css_classes)

    def controls(self, within=None):
        return [widget for widget in self.parts(pn.widgets.Widget, within) if not isinstance(widget, NO_CONTROLS)]

    def control(self, label):
        return next(widget for widget in self.controls() if widget.label == label)

    def press(self, label):
        button = next(button for button in self.parts(pn.widgets.Button) if button.label == label)
        change(button, clicks=button.clicks + 1)

    def markup(self, within=None):
        return "\n".join(str(pane.object) for pane in self.parts(pn.pane.HTML | pn.pane.Markdown, within))

    def text(self, within=None):
        return html.unescape(re.sub("<[^<>]*>", "", self.markup(within)))

    def words(self):
        """All that can be read, also under the pointer, in menus and in plots."""
        markup = self.markup()
        found = [re.sub("<[^<>]*>", " ", markup), *re.findall(r"""title=["']([^"']*)""", markup)]
        for widget in self.parts(pn.widgets.Widget):
            found += [widget.label, str(getattr(widget, "description", "")), *getattr(widget, "labels", ())]
            found += [widget.value] if isinstance(widget, pn.widgets.CodeEditor) else []
        for pane in self.parts(pn.pane.HoloViews):
            if isinstance(pane.object, hv.core.Dimensioned):
                options = pane.object.opts.get(backend="bokeh").kwargs
                found += [str(options.get(name, "")) for name in ("title", "xlabel", "ylabel")]
        return html.unescape("\n".join(found))

    def pages(self):
        """Opens each page of each tab in turn, by the menus, and gives its name."""
        for tab in self.part("lab-tabs").values:
            self.part("lab-tabs").value = tab
            menus = [own for own in self.parts() if "lab-sections" in own.css_classes]
            for section in menus[0].values if menus else [None]:
                if section:
                    menus[0].value = section
                yield tab, section
        for goal in self.part("lab-goals").values[1:]:
            self.part("lab-goals").value = goal
            yield goal, None
