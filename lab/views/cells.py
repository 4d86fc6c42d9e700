"""A grid of memory cells, which is what every picture of memory draws."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np

from lab.views import style

_BOKEH: dict[str, Any] = {"backend": "bokeh", "framewise": True, "default_tools": []}


class Cell(NamedTuple):
    column: int
    row: int
    colour: str
    label: str
    name: str
    detail: str
    """`name` and `detail` are shown under the pointer."""
    is_framed: bool = False


Line = tuple[float, float, float, float]


@dataclass(frozen=True)
class Grid:
    """Row 0 is at the top. Each cell is one unit wide and high, around its whole-numbered place."""

    title: str = ""
    cells: Sequence[Cell] = ()
    columns: Sequence[str] = ()
    rows: Sequence[str] = ()
    """The ticks of the columns and the rows."""
    column_label: str = ""
    row_label: str = ""
    legend: Mapping[str, str] = field(default_factory=dict)
    """What each colour means. INK stands for the frame, and BLUE for the outline."""
    outline: Sequence[Line] = ()


def _ticks(labels: Sequence[str], most: int) -> list[tuple[int, str]]:
    return list(enumerate(labels))[:: max(-(-len(labels) // most), 1)] or [(0, "")]


def plot(grid: Grid, width: int, row_height: float) -> Any:
    """The sizes, in pixels, decide how large the labels are. Labels that cannot fit are left to the pointer."""
    table = {name: np.array([getattr(cell, name) for cell in grid.cells]) for name in Cell._fields}
    x, y, framed = table["column"], -table["row"], table["is_framed"].astype(bool)
    room = width / max(len(grid.columns), 1)
    longest = max((len(cell.label) for cell in grid.cells), default=0)
    font = int(min(14, row_height - 3, max(1.6 * (room - 4) / max(longest, 1), 9)))
    fits = np.array([font >= 8 and 0 < len(cell.label) * font <= 1.75 * room for cell in grid.cells], bool)
    corners = ["x0", "y0", "x1", "y1"]
    cells = hv.Rectangles(
        (x - 0.5, y - 0.5, x + 0.5, y + 0.5, table["colour"], table["name"], table["detail"]),
        corners,
        ["colour", "cell", "detail"],
    ).opts(fill_color="colour", line_color=style.WIRE, line_width=0.6, hover_tooltips=["cell", "detail"], **_BOKEH)
    across, up = 0.5 - min(2 / room, 0.2), 0.5 - min(2 / row_height, 0.2)
    frames = hv.Rectangles((x[framed] - across, y[framed] - up, x[framed] + across, y[framed] + up), corners)
    outline = hv.Segments(np.array(grid.outline, float).reshape(-1, 4) * [1, -1, 1, -1], corners)
    labels = hv.Labels((x[fits], y[fits], table["label"][fits]), ["x0", "y0"], "text")
    layers = [
        cells,
        frames.opts(fill_color=None, line_color=style.INK, line_width=2, **_BOKEH),
        outline.opts(color=style.BLUE, line_width=4, line_cap="square", **_BOKEH),
        labels.opts(text_color=style.INK, text_font_size=f"{max(font, 1)}px", **_BOKEH),
    ]
    column_ticks = _ticks(grid.columns, width // (8 * max(map(len, grid.columns), default=0) + 10))
    row_ticks = _ticks(grid.rows, max(int(len(grid.rows) * row_height // 14), 1))
    return hv.Overlay(layers).opts(
        title=grid.title, xlabel=grid.column_label, ylabel=grid.row_label,
        xticks=column_ticks, yticks=[(-row, label) for row, label in row_ticks],
        xlim=(-0.55, len(grid.columns) - 0.45), ylim=(0.43 - len(grid.rows), 0.57),
        hooks=[lambda drawn, _: drawn.state.update(tags=list(grid.legend.items()))],  # For a still picture.
        responsive=True, toolbar=None, show_frame=False, shared_axes=False, active_tools=[],
        fontsize={"title": "14px", "labels": "12px", "ticks": "11px"}, **_BOKEH,
    )  # fmt: skip


def legend(grid: Grid) -> str:
    """As markup."""

    def swatch(colour: str) -> str:
        paint = (
            f"2px solid {colour}"
            if colour in (style.INK, style.BLUE)
            else f"1px solid {style.WIRE};background:{colour}"
        )
        return f"<span style='display:inline-block;width:11px;height:11px;vertical-align:-2px;border:{paint}'></span>"

    entries = (
        f"<span style='display:inline-block;margin-right:16px'>{swatch(colour)} {escape(meaning)}</span>"
        for meaning, colour in grid.legend.items()
    )
    return f"<p class='note'>{''.join(entries)}</p>"
