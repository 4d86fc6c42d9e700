"""How much faster each rung of the ladder is than the first: here, and as Harris published it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import holoviews as hv

from lab.timing.ladder import HARRIS_MILLISECONDS, RUNGS
from lab.views import style
from lab.views.timings import FONT_SIZES

HARRIS = "Harris's published figures (CUDA, NVIDIA G80)"


def speedup_plot(label: str, seconds: Mapping[str, float]) -> Any:
    """`seconds` has a time for each rung, or is empty."""
    series = [(HARRIS, HARRIS_MILLISECONDS, style.MUTED, "dashed", "square")]
    if seconds:
        series.append((label, dict(seconds), style.BLUE, "solid", "circle"))
    layers, heights = [], [1.0]
    for name, times, colour, dash, marker in series:
        points = [(k, times[RUNGS[0]] / times[rung], rung) for k, rung in enumerate(RUNGS, start=1)]
        heights += [point[1] for point in points]
        curve = hv.Curve(points, "Rung", ["Speed-up", "Strategy"], label=name)
        dots = hv.Scatter(points, "Rung", ["Speed-up", "Strategy"], label=name)
        layers += [
            curve.opts(color=colour, line_dash=dash, line_width=2),
            dots.opts(color=colour, marker=marker, size=10, tools=["hover"]),
        ]
    gain = {name: times[RUNGS[0]] / times[RUNGS[-1]] for name, times, *_ in series}
    return hv.Overlay(layers).opts(
        title=f"The seven rungs made Harris's GPU {gain[HARRIS]:.0f} times as fast"
        + (f", and this device {gain[label]:.1f} times" if seconds else ""),
        xlabel="Rung",
        ylabel="Speed-up over rung 1 (log scale)",
        logy=True,
        ylim=(min(heights) / 1.3, max(heights) * 1.4),
        yticks=[(2.0**power, f"{2.0**power:g}×") for power in range(-4, 10)],
        xticks=[(k, f"{k}\n{rung}") for k, rung in enumerate(RUNGS, start=1)],
        xlim=(0.5, len(RUNGS) + 0.5),
        legend_position="top_left",
        show_grid=True,
        fontsize=FONT_SIZES,
        responsive=True,
        height=330,
        toolbar=None,
        active_tools=[],
    )
