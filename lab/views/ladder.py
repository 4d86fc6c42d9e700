"""How much faster each rung of the ladder is than the first: as estimated, as measured, and as Harris published it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import holoviews as hv
from bokeh.models import HoverTool

from lab.timing.estimates import Estimate
from lab.timing.ladder import HARRIS_MILLISECONDS, HARRIS_SETUP, RUNGS
from lab.timing.report import duration
from lab.views import style
from lab.views.timings import NO_MARKUP, Shown, dashes, frame, raised

HARRIS = "Harris's published figures"
HARRIS_SECONDS = [milliseconds / 1e3 for milliseconds in HARRIS_MILLISECONDS.values()]


def speedup_plot(runs: Sequence[Shown], estimates: Sequence[Estimate] = ()) -> Any:
    """Each run has one row a rung."""
    layers = list(_line(HARRIS, HARRIS_SECONDS, style.MUTED, "dashdot", "square"))
    sources = [f"{HARRIS}: {HARRIS_SETUP}"]
    finding = f"Rung 7 is {HARRIS_SECONDS[0] / HARRIS_SECONDS[-1]:.0f} times as fast as rung 1 on Harris's GPU"
    for k, (shown, dash) in enumerate(zip(runs, dashes(runs), strict=True)):
        first, seconds = shown.rows[0], [row.time.median for row in shown.rows]
        origin, setup = "Recorded" if shown.is_recorded else "Measured", shown.run.setup
        label = f"{origin} on a {setup.kind.upper() if setup.kind in ('cpu', 'gpu') else 'device'}"
        if len(runs) > 1:
            label += f" ({k + 1})"
        layers += _line(label, seconds, style.series_colour(k), dash, "circle")
        sources.append(f"{label}: {setup.device}, {first.problem}, {raised(first.size)} elements")
        if k == 0:
            finding += f", and {seconds[0] / seconds[-1]:.1f} times in the {origin.lower()} run"
    if estimates:
        label = f"Estimate for the {estimates[0].gpu}".translate(NO_MARKUP)
        layers += _line(label, [estimate.seconds for estimate in estimates], style.VERMILION, "dotted", "x")
        sources.append(f"{label}: dotted, with crosses, and not measured")
    heights = [height for layer in layers for height in layer.range(1)]
    return hv.Overlay(layers).opts(
        **frame(finding, sources, 250),
        xlabel="Rung",
        ylabel="Speed-up (log scale)",
        xlim=(0.5, len(RUNGS) + 0.5),
        ylim=(min(heights) / 1.3, max(heights) * 1.4),
        xticks=list(range(1, len(RUNGS) + 1)),
        yticks=[(2.0**power, f"{2.0**power:g}×") for power in range(-4, 12)],
        legend_position="bottom",
        legend_cols=3,
    )


def _line(label: str, seconds: Sequence[float], colour: str, dash: str, marker: str) -> Iterator[Any]:
    points = [(k + 1, seconds[0] / time, RUNGS[k], duration(time), label) for k, time in enumerate(seconds)]
    hover = HoverTool(tooltips=[("Rung", "@name"), ("Time", "@time"), ("Speed-up", "@y{0.0}×"), ("From", "@run")])
    dots = hv.Scatter(points, "x", ["y", "name", "time", "run"], label=label)
    yield hv.Curve(dots, label=label).opts(color=colour, line_dash=dash, line_width=2, backend="bokeh")
    yield dots.opts(color=colour, marker=marker, size=10, tools=[hover], backend="bokeh")
