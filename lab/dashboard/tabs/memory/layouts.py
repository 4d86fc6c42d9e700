"""AoS, SoA and AoSoA side by side. It works alone in a notebook."""

from __future__ import annotations

from typing import Any

import panel as pn
import param

from lab.dashboard.state.picks import Picks
from lab.dashboard.widgets.choice import Choice
from lab.dashboard.widgets.glossary import explained
from lab.dashboard.widgets.grid_pane import CONTROL, PAGE_WIDTH, GridPane
from lab.dashboard.widgets.parts import badge, column, html, row
from lab.plan import Language
from lab.problem.layout import Layout
from lab.translation import LANGUAGES, chosen_language
from lab.views.layouts import VARIABLES, laid_out

_CONTROLS = ("variables", "elements", "width", "padding", "lanes", "read")
_IDEAS = {
    "aos": "Array of structures: an element's variables lie together.",
    "soa": "Structure of arrays: a variable's elements lie together.",
    "aosoa": "Array of structures of arrays: blocks of each variable take turns.",
}


class LayoutsView(pn.viewable.Viewer):
    """Each picture comes from a run of `soa_2d` on that layout."""

    variables: int = param.Integer(3, bounds=(1, len(VARIABLES)), label="Variables")  # type: ignore[assignment]
    elements: int = param.Integer(16, bounds=(1, 32), label="Elements")  # type: ignore[assignment]
    width: int = param.Integer(4, bounds=(1, 16), label="AoSoA width")  # type: ignore[assignment]
    padding: int = param.Integer(0, bounds=(0, 4), label="Padding a row")  # type: ignore[assignment]
    lanes: int = param.Selector(default=8, objects=[4, 8], label="Lanes a warp")  # type: ignore[assignment]
    read: int = param.Integer(0, bounds=(0, 5), label="Warp's read")  # type: ignore[assignment]
    language: Language = param.Selector(objects=list(LANGUAGES))  # type: ignore[assignment]

    def __init__(self, picks: Picks | None = None, **params: Any) -> None:
        super().__init__(**{"language": chosen_language(), **params})
        self.words = html(margin=(0, 0, 4, 0))
        self.captions = {kind: html(margin=(0, 16, 0, 0), min_height=92) for kind in _IDEAS}
        self.pictures = {kind: GridPane(margin=(0, 16, 0, 0)) for kind in _IDEAS}
        self._menus = {name: self._menu(name) for name in _CONTROLS}
        self._draw()
        picks = picks or Picks()
        for name, menu in self._menus.items():
            Choice(picks, f"layouts.{name}", menu)

    def __panel__(self) -> pn.Column:
        layouts = (
            column(self.captions[kind], self.pictures[kind].layout, styles={"flex": "1 1 300px"}) for kind in _IDEAS
        )
        return column(row(*self._menus.values()), self.words, row(*layouts, css_classes=["lab-layouts"]))

    def _menu(self, name: str) -> pn.widgets.Select:
        """Bokeh's sliders have no name for a screen reader."""
        own = self.param[name]
        options = list(own.objects if isinstance(own, param.Selector) else range(own.bounds[0], own.bounds[1] + 1))
        look = {"width": 100, "css_classes": [f"lab-layouts-{name}"], **CONTROL}
        menu = pn.widgets.Select(label=own.label, options=options, value=getattr(self, name), **look)
        menu.link(self, value=name, bidirectional=True)
        return menu

    @param.depends(*_CONTROLS, "language", watch=True)
    def _draw(self) -> None:
        layouts = [Layout(kind, self.width if kind == "aosoa" else None) for kind in _IDEAS]
        runs = [laid_out(layout, self.padding, (self.variables, self.elements), self.lanes) for layout in layouts]
        last = len(runs[0].reads) - 1
        if self.read > last:
            self.read = last
            return
        with pn.io.hold():
            self.param.read.bounds = (0, last)
            self._menus["read"].options = list(range(last + 1))
            self.words.object = "<p class='lesson'>{}</p>".format(
                explained(
                    f"One kernel, soa_2d, sums each variable over the elements. Here a warp reads "
                    f"{runs[0].names_of(self.read)}, and each segment that it touches costs a transaction. "
                    f"A segment holds {self.lanes} values, one for each lane, as 128 bytes do on a GPU.",
                    self.language,
                )
            )
            for run in runs:
                kind, request = run.layout.kind, run.reads[self.read]
                verdict = badge(request.verdict, "bad" if request.is_wasteful else "good")
                self.captions[kind].object = f"<p>{verdict} {run.totals}</p><p class='note'>{_IDEAS[kind]}</p>"
                self.pictures[kind].show(run.grid(self.read), PAGE_WIDTH // 3 + 50)
