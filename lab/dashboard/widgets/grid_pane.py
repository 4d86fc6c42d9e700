"""A plot of memory cells that is made once, and then only given new data."""

from __future__ import annotations

from typing import Any

import holoviews as hv
import panel as pn

from lab.dashboard.widgets import look
from lab.dashboard.widgets.parts import column, html
from lab.views.cells import Grid, legend, plot

PAGE_WIDTH = 1040
"""What a tab gets on a small screen, in pixels."""

CONTROL: dict[str, Any] = {"stylesheets": [look.CONTROL], "margin": (0, 10, 4, 0)}

_FRAME_HEIGHT, _FRAME_WIDTH = 78, 110
"""What the title and the axes take, in pixels."""

_ROW_HEIGHT, _MOST_HEIGHT = 26, 390
_COLUMN_WIDTH, _TITLE_WIDTH = 64, 400


class GridPane:
    def __init__(self, **params: Any) -> None:
        self.grid, self._width = Grid(), 0
        self._pipe: Any = None
        self._frame = column(pn.Spacer(), css_classes=["lab-grid"])
        self._legend = html(margin=0, css_classes=["lab-legend"])
        self.layout = column(self._frame, self._legend, **params)

    def show(self, grid: Grid, width: int) -> None:
        """`width` is what the plot gets on a small screen, in pixels."""
        if (grid, width) == (self.grid, self._width):
            return
        self.grid, self._width, self._legend.object = grid, width, legend(grid)
        row_height = min(_ROW_HEIGHT, _MOST_HEIGHT / len(grid.rows))
        self._frame.height = _FRAME_HEIGHT + round(max(row_height * len(grid.rows), 2 * _ROW_HEIGHT))
        self._frame.max_width = _FRAME_WIDTH + max(_COLUMN_WIDTH * len(grid.columns), _TITLE_WIDTH)
        picture = plot(grid, min(width, self._frame.max_width) - _FRAME_WIDTH, row_height)
        if self._pipe is not None:
            self._pipe.send(picture)
            return
        self._pipe = hv.streams.Pipe(picture)
        changing = hv.DynamicMap(lambda data: data, streams=[self._pipe])
        self._frame.objects = [pn.pane.HoloViews(changing, sizing_mode="stretch_both", linked_axes=False, margin=0)]
