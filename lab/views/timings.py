"""Measured times as lines over the size or the group size, under the memory's roof."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import holoviews as hv
from bokeh.models import CustomJSTickFormatter, HoverTool

from lab.timing.report import count, measurement_row
from lab.timing.results import NUMPY, Measurement, Results
from lab.views import style

hv.extension("bokeh", logo=False)

SPEED, TIME = "GB/s", "Time"
FONT_SIZES = {"title": "12pt", "labels": "11pt", "ticks": "10pt", "legend": "10pt"}
_HOVER = ("Strategy", "Size", "Group", "Median", "Spread", "Rate", "Result", "Remarks", "Device")
_COLOURS = tuple(colour for colour in style.SERIES if colour != style.INK)  # That one is NumPy's.


@dataclass(frozen=True)
class Shown:
    """Some measurements of one run, all of the same problem."""

    run: Results
    rows: Sequence[Measurement]
    is_recorded: bool


def timing_plot(runs: Sequence[Shown], measure: str, by_group: bool) -> Any:
    """A strategy has one colour in all runs. A recorded run is dashed, and a size that fits the cache is hollow."""
    rows = [row for shown in runs for row in shown.rows]
    names = list(dict.fromkeys(row.strategy for row in rows if row.strategy != NUMPY))
    places = sorted({_place(row, by_group) for row in rows})
    ends = (places[0] / 1.4, places[-1] * 1.4)
    layers, labelled = [], set[str]()
    for shown in runs:
        for name in dict.fromkeys(row.strategy for row in shown.rows):
            index = None if name == NUMPY else names.index(name)
            layers += _series(shown, name, index, measure, by_group, is_labelled=name not in labelled)
            labelled.add(name)
        if shown.run.roof and measure == SPEED:
            layers.append(_roof(shown, ends))
    heights = [value for layer in layers for value in layer.range(1) if value > 0]
    place_label = f"Work-items in a group, on {count(rows[0].size)} elements" if by_group else "Elements"
    return hv.Overlay(layers).opts(
        title=_title(runs, by_group),
        xlabel=f"{place_label} (log scale)",
        ylabel="GB/s, higher is faster (log scale)"
        if measure == SPEED
        else "Milliseconds, lower is faster (log scale)",
        logx=True,
        logy=True,
        xlim=ends,
        ylim=(min(heights) / 1.5, max(heights) * 1.5),
        xticks=[(place, str(place) if by_group else _raised(count(place))) for place in places],
        yformatter=CustomJSTickFormatter(code="return String(Number(tick.toPrecision(3)))"),
        legend_position="bottom",
        legend_cols=3,
        legend_opts={"border_line_alpha": 0, "glyph_width": 30, "spacing": 2, "padding": 0},
        show_grid=True,
        fontsize=FONT_SIZES,
        responsive=True,
        height=400 + 22 * (len(labelled) // 3),
        toolbar=None,
        active_tools=[],
    )


def _raised(number: str) -> str:
    base, _, power = number.partition("^")
    return base + power.translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


def _place(row: Measurement, by_group: bool) -> int:
    return (row.group_size or 1) if by_group else row.size


def _height(row: Measurement, seconds: float, measure: str) -> float:
    return max(row.bytes, 1) / seconds / 1e9 if measure == SPEED else seconds * 1e3


def _title(runs: Sequence[Shown], by_group: bool) -> str:
    """What to see in the first run, and where it was measured."""
    first = runs[0]
    largest = max(row.size for row in first.rows)
    right = [row for row in first.rows if row.size == largest and row.check != "wrong"]
    finding = "Every result was wrong"
    if right:
        best = min(right, key=lambda row: row.time.median)
        where = f"in groups of {best.group_size}" if by_group else f"on {_raised(count(largest))} elements"
        finding = f"Fastest: {best.strategy} {where}, at {best.gigabytes_per_second:,.1f} GB/s"
    origins = (f"{'Recorded (dashed)' if s.is_recorded else 'Measured'} on {s.run.setup.device}" for s in runs)
    text = "\n".join([finding, first.rows[0].problem.capitalize(), *origins])
    return text.replace("{", "(").replace("}", ")")  # HoloViews takes a title for a format string.


def _series(
    shown: Shown, name: str, index: int | None, measure: str, by_group: bool, is_labelled: bool
) -> Iterator[Any]:
    rows = sorted((row for row in shown.rows if row.strategy == name), key=lambda row: _place(row, by_group))
    colour = style.INK if index is None else _COLOURS[index % len(_COLOURS)]
    marker = "star" if index is None else style.MARKERS[index % (len(style.MARKERS) - 1)]
    xs, ys = [_place(row, by_group) for row in rows], [_height(row, row.time.median, measure) for row in rows]
    spans = [
        (x, _height(r, r.time.low, measure), x, _height(r, r.time.high, measure)) for x, r in zip(xs, rows, strict=True)
    ]
    details = [{**measurement_row(r), "Rate": f"{r.gigabytes_per_second:.3g} GB/s"} for r in rows]
    columns = {key: [{**own, "Device": shown.run.setup.device}[key] for own in details] for key in _HOVER}
    fills = [style.PAPER if row.in_cache else colour for row in rows]
    label = name + ": WRONG RESULT" * any(row.check == "wrong" for row in rows)
    in_legend = is_labelled or label != name
    yield hv.Segments(spans, ["x", "y", "x1", "y1"]).opts(color=colour, line_width=2, show_legend=False)
    yield hv.Curve((xs, ys), label=label).opts(
        color=colour, line_width=2, line_dash="dashed" if shown.is_recorded else "solid", show_legend=in_legend
    )
    yield hv.Scatter({"x": xs, "y": ys, "fill": fills, **columns}, "x", ["y", "fill", *_HOVER], label=label).opts(
        line_color=colour,
        fill_color="fill",
        line_width=2,
        size=10,
        marker=marker,
        show_legend=in_legend,
        tools=[HoverTool(tooltips=[(key, f"@{key}") for key in _HOVER])],
    )


def _roof(shown: Shown, ends: tuple[float, float]) -> Any:
    assert shown.run.roof
    family = shown.rows[0].family
    rate = shown.run.roof.over(family)
    label = f"{'recorded ' * shown.is_recorded}roof: {'copies' if family == 'scan' else 'reads'} {rate:,.0f} GB/s"
    line = hv.Curve((ends, (rate, rate)), label=label)
    return line.opts(color=style.WIRE, line_width=5, line_dash="dashed" if shown.is_recorded else "solid")
