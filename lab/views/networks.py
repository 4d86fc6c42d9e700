"""One plot that compares the scan networks by their work and their depth."""

from __future__ import annotations

from functools import cache
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh

from lab.analysis.trace import trace
from lab.problem import sample
from lab.strategies import list_strategies
from lab.views import style

_TILES = 4


@cache
def measured(size: int) -> tuple[tuple[str, int, int, int], ...]:
    """For every scan: its name, its depth, its useful combinations and its group size.

    A scan whose lesson fits one group gets one group, and one that is taught over several tiles gets four.
    """
    rows = []
    for strategy in list_strategies("scan"):
        lesson = strategy.lesson
        group_size = max(1, lesson.group_size * size // int(str(lesson.size))) if lesson.group_size > 1 else 1
        options = {"tile_size": max(1, size // _TILES)} if "tile_size" in lesson.options else {}
        run = trace(
            sample("small_integers", size), strategy=strategy, group_size=group_size, **lesson.problem, **options
        )
        rows.append((strategy.name, run.counts.depth, run.counts.useful_combines, group_size))
    return tuple(rows)


def work_and_depth(size: int = 256) -> Any:
    """Each scan of `size` values, a power of two, as a point. The counts come from tracing the kernels."""
    rows = measured(size)
    points = [
        hv.Scatter([(depth, work, name, group)], "depth", ["work", "scan", "group size"], label=name).opts(
            color=style.series_colour(k), marker=style.MARKERS[k % len(style.MARKERS)], size=13, fill_alpha=0.75,
            hover_tooltips=["scan", "work", "depth", "group size"], backend="bokeh",
        )
        for k, (name, depth, work, group) in enumerate(rows)
    ]  # fmt: skip
    least = {"color": style.WIRE, "line_dash": "dashed", "line_width": 1.5, "backend": "bokeh"}
    rounds = (size - 1).bit_length()
    bounds = hv.Curve(
        [(rounds, 1.15 * max(row[2] for row in rows)), (rounds, size - 1), (size * 1.2, size - 1)],
        "depth",
        "work",
        label="least depth, least work",
    )
    return hv.Overlay([bounds.opts(**least), *points]).opts(
        title=f"Scans of {size:,} values: the shallowest networks do the most work",
        xlabel="depth (combinations in the longest chain)", ylabel="work (useful combinations)",
        logx=True, xticks=[2**k for k in range(1, rounds + 1)], ylim=(0, None), padding=0.04,
        legend_position="right", responsive=True, height=440, show_grid=True, toolbar=None, fontscale=1.15, backend="bokeh",
    )  # fmt: skip
