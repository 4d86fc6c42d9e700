"""Plots of how float sums round."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np

from lab.lessons.rounding import Rounding
from lab.simulator import Schedule
from lab.views import style
from lab.views.fitting import fit_to_width

EXACT = 1e-10
"""Where an error of 0 is drawn, since a logarithmic axis has no place for it."""

_PLOT = {
    "hooks": [fit_to_width],
    "responsive": True,
    "frame_height": 320,
    "show_grid": True,
    "toolbar": None,
    "fontscale": 1.15,
    "backend": "bokeh",
}


def error_plot(rows: Sequence[Rounding]) -> Any:
    """Each strategy's measured error as a line, and its bound dashed."""
    layers = []
    for index, name in enumerate(dict.fromkeys(row.strategy for row in rows)):
        own, colour = [row for row in rows if row.strategy == name], style.series_colour(index)
        points = [(row.size, max(row.error, EXACT), row.error, row.bound, row.depth) for row in own]
        bounds = [(row.size, max(row.bound, EXACT)) for row in own]
        dots = hv.Scatter(points, "size", ["drawn", "error", "bound", "depth"], label=name)
        layers += [
            hv.Curve(bounds, "size", "drawn").opts(color=colour, line_dash="dashed", line_width=1.5, backend="bokeh"),
            hv.Curve(dots, "size", "drawn", label=name).opts(color=colour, line_width=2.5, backend="bokeh"),
            dots.opts(
                color=colour, size=8, marker=style.MARKERS[index], backend="bokeh",
                hover_tooltips=["size", "error", "bound", "depth"],
            ),
        ]  # fmt: skip
    dot = [(rows[0].size, max(rows[0].bound, EXACT))] * 2  # Bokeh draws no key for a line without points.
    key = hv.Curve(dot, "size", "drawn", label="the most that rounding explains")
    layers.append(key.opts(color=style.MUTED, line_dash="dashed", line_width=1.5, backend="bokeh"))
    return hv.Overlay(layers).opts(
        logx=True, logy=True, padding=(0.04, 0.08), legend_position="bottom", legend_cols=2,
        title="A long chain rounds more than a tree",
        xlabel="values summed", ylabel="error relative to the exact sum", **_PLOT,
    )  # fmt: skip


def spread_plot(sums: Sequence[tuple[Schedule, np.float32]]) -> Any:
    """The same sum under several orders of the groups, in steps of the last bit."""
    least = min(value for _, value in sums)
    unit = abs(float(np.spacing(least)))
    points = [
        (run, (float(value) - float(least)) / unit, str(value), str(schedule))
        for run, (schedule, value) in enumerate(sums, start=1)
    ]
    return hv.Scatter(points, "run", ["units", "sum", "order"]).opts(
        color=style.BLUE, size=11, padding=0.08, hover_tooltips=["sum", "order"], xticks=list(range(1, len(sums) + 1)),
        title=f"One input, {len({value for _, value in sums})} different sums",
        xlabel="run, each in another order", ylabel="above the least sum (units in the last place)",
        **_PLOT,
    )  # fmt: skip
