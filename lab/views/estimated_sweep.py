"""Estimates as lines over the size or the group size. Only they have crosses, and a tinted background."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import holoviews as hv
from bokeh.models import CustomJSTickFormatter, HoverTool

from lab.timing.estimates import Estimate
from lab.timing.estimates.result import duration
from lab.views import style
from lab.views.timings import NO_MARKUP, SPEED, frame, group_axis, raised, strategy_colour

_HOVER = [("Kernel", "@name"), ("Estimate", "@time"), ("Bound by", "@bound")]


def estimated_sweep(estimates: Sequence[Estimate], colours_of: Sequence[str], measure: str, by_group: bool) -> Any:
    """`colours_of` lists the names in the order that gives each its colour in the plot of measurements."""

    def point(estimate: Estimate) -> tuple[Any, ...]:
        place = estimate.longest.group_size if by_group else estimate.size
        height = estimate.needed_bytes / estimate.seconds / 1e9 if measure == SPEED else estimate.seconds * 1e3
        return place, height, estimate.name, f"about {duration(estimate.seconds)}", estimate.bound

    names, layers = list(dict.fromkeys([*colours_of, *(estimate.name for estimate in estimates)])), []
    for index, name in enumerate(names):
        if points := [point(estimate) for estimate in estimates if estimate.name == name]:
            label, colour = name[:40].translate(NO_MARKUP), strategy_colour(index)
            crosses = hv.Scatter(points, "x", ["y", "name", "time", "bound"], label=label)
            line = hv.Curve(crosses, label=label).opts(color=colour, line_dash="dotted", line_width=2, backend="bokeh")
            look = {"marker": "x", "size": 11, "line_width": 3, "tools": [HoverTool(tooltips=_HOVER)]}
            layers += [line, crosses.opts(color=colour, backend="bokeh", **look)]
    places, heights = zip(*(point(estimate)[:2] for estimate in estimates), strict=True)
    largest = max(estimate.size for estimate in estimates)
    best = min((estimate for estimate in estimates if estimate.size == largest), key=lambda own: own.seconds)
    source = f"Estimates for the {best.gpu}, not measured"
    return hv.Overlay(layers).opts(
        **frame(f"Fastest by estimate: {best.name[:40]}", [source], 270),
        xlabel=f"{group_axis(estimates[0].language) if by_group else 'Elements'} (log scale)",
        ylabel=f"Estimated {'GB/s' if measure == SPEED else 'milliseconds'} (log)",
        bgcolor=style.tint(style.YELLOW, 0.15),
        logx=True,
        xlim=(min(places) / 1.5, max(places) * 1.5),
        ylim=(min(heights) / 1.5, max(heights) * 1.5),
        xticks=[(place, str(place) if by_group else raised(place)) for place in sorted(set(places))],
        yformatter=CustomJSTickFormatter(code="return String(Number(tick.toPrecision(3)))"),
        legend_position="bottom",
        legend_cols=2,
    )
