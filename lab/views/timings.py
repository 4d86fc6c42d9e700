"""Measured times as lines over the size or the group size, under the memory's roof."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
from bokeh.models import CustomJSTickFormatter, HoverTool, Title

from lab.timing.report import count, measurement_row, rate
from lab.timing.results import NUMPY, Measurement, Results
from lab.timing.selection import has_no_groups
from lab.views import style

SPEED, TIME = "GB/s", "Time"
_HOVER = ("Strategy", "Size", "Group", "Median", "Spread", "Rate", "Result", "Remarks", "Run")
_COLOURS = tuple(colour for colour in style.SERIES if colour != style.INK)  # That one is NumPy's.
_NO_MARKUP = str.maketrans("{}$\\", "()﹩⧵")
"""HoloViews takes a title for a format string, and Bokeh looks for TeX in it."""


@dataclass(frozen=True)
class Shown:
    """Some measurements of one run."""

    run: Results
    rows: Sequence[Measurement]
    origin: str
    """Such as `Measured here` or `Recorded`."""
    is_recorded: bool

    @property
    def size(self) -> int:
        return max(row.size for row in self.rows)

    def __str__(self) -> str:
        return f"{self.origin} on {self.run.setup.device}"


def raised(number: int) -> str:
    """Large powers of two with a raised exponent."""
    base, _, power = count(number).partition("^")
    return base + power.translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


def dashes(runs: Sequence[Shown]) -> list[str]:
    """Only what was measured here can be solid."""
    broken = cycle(("dashed", "dotted", "dashdot"))
    return ["solid" if k == 0 and not shown.is_recorded else next(broken) for k, shown in enumerate(runs)]


def frame(finding: str, sources: Sequence[str], height: int) -> dict[str, Any]:
    """The options of a plot whose title says what to see, and under it where each line comes from."""

    def add_finding(plot: Any, element: Any) -> None:
        plot.state.title.update(text_font_style="normal", text_color=style.MUTED)
        plot.state.add_layout(Title(text=finding.translate(_NO_MARKUP), text_font_size="12pt"), "above")

    return {
        "title": "\n".join(sources).translate(_NO_MARKUP),
        "hooks": [add_finding],
        "fontsize": {"title": "9pt", "labels": "11pt", "ticks": "10pt", "legend": "10pt"},
        "height": height + 14 * len(sources),
        "logy": True,
        "responsive": True,
        "show_grid": True,
        "toolbar": None,
        "active_tools": [],
        "backend": "bokeh",
    }


def timing_plot(runs: Sequence[Shown], measure: str = SPEED, by_group: bool = False) -> Any:
    """A strategy has one colour in all runs, and a run one kind of line. A size that fits the cache is hollow."""
    rows = [row for shown in runs for row in shown.rows]
    places = sorted({_place(row, by_group) for row in rows if not (by_group and has_no_groups(row))})
    canvas = _Canvas(measure, by_group, places, list(dict.fromkeys(r.strategy for r in rows if r.strategy != NUMPY)))
    layers, sources = [], []
    for shown, dash in zip(runs, dashes(runs), strict=True):
        layers += canvas.run(shown, dash)
        problems = " and ".join(dict.fromkeys(row.problem for row in shown.rows))
        sources.append(f"{dash.capitalize()}: {problems}. {shown}")
    heights = [height for layer in layers for height in layer.range(1)]
    span = (min(heights) / 1.5, max(heights) * 1.5)
    layers = [*canvas.cache(runs[0], span), *layers]
    labels = {layer.label for layer in layers} - {""}
    columns = 3 if max(map(len, labels)) < 27 else 2
    along = f"Work-items in a group, on {raised(runs[0].size)} elements" if by_group else "Elements"
    return hv.Overlay(layers).opts(
        **frame(_finding(runs[0], by_group), sources, 370 + 22 * -(-len(labels) // columns)),
        xlabel=f"{along} (log scale)",
        ylabel=f"{'GB/s, higher' if measure == SPEED else 'Milliseconds, lower'} is faster (log scale)",
        logx=True,
        xlim=canvas.ends,
        ylim=span,
        xticks=[(place, str(place) if by_group else raised(place)) for place in places[:: len(places) // 12 + 1]],
        yformatter=CustomJSTickFormatter(code="return String(Number(tick.toPrecision(3)))"),
        legend_position="bottom",
        legend_cols=columns,
        legend_opts={"border_line_alpha": 0, "glyph_width": 28, "spacing": 2, "padding": 0, "margin": 2},
    )


def _place(row: Measurement, by_group: bool) -> int:
    return (row.group_size or 1) if by_group else row.size


def _finding(shown: Shown, by_group: bool) -> str:
    rows = [row for row in shown.rows if row.size == shown.size and not (by_group and has_no_groups(row))]
    if not (right := [row for row in rows if row.check != "wrong"]):
        return "Every result was wrong"
    best = min(right, key=lambda row: row.time.median)
    where = f"in groups of {best.group_size}" if by_group else f"on {raised(best.size)} elements"
    return f"Fastest {where}: {best.strategy}, at {rate(best.gigabytes_per_second)} GB/s"


class _Canvas:
    """The axes and colours that the runs of one plot share."""

    def __init__(self, measure: str, by_group: bool, places: Sequence[int], names: Sequence[str]) -> None:
        self._measure, self._by_group, self._names = measure, by_group, names
        self._in_legend: set[str] = set()
        self.ends = (places[0] / 1.4, places[-1] * 1.4)

    def run(self, shown: Shown, dash: str) -> Iterator[Any]:
        yield from self._roof(shown, dash)
        for name in dict.fromkeys(row.strategy for row in shown.rows):
            yield from self._line(shown, [row for row in shown.rows if row.strategy == name], dash)

    def cache(self, shown: Shown, span: tuple[float, float]) -> Iterator[Any]:
        """A shade over the sizes that fit the cache of the first run's device."""
        if inside := [row for row in shown.rows if row.in_cache and row.bytes and row.strategy != NUMPY]:
            last = max(inside, key=lambda row: row.size)
            edge = self.ends[1] if self._by_group else last.size * shown.run.setup.cache_bytes / last.bytes
            corners = [(x, *span) for x in (self.ends[0], max(edge, self.ends[0]))]
            shade = hv.Area(corners, "x", ["y", "top"], label="fits the cache (hollow)")
            yield shade.opts(color=style.IDLE, alpha=0.55, line_alpha=0, backend="bokeh")

    def _height(self, moved: float, seconds: float) -> float:
        return max(moved, 1) / seconds / 1e9 if self._measure == SPEED else seconds * 1e3

    def _roof(self, shown: Shown, dash: str) -> Iterator[Any]:
        """On the scale of time it is the least that the bytes need."""
        if shown.run.roof is None:
            return
        last = max(shown.rows, key=lambda row: row.size)
        speed, each = shown.run.roof.over(last.family), max(last.bytes, 1) / last.size
        moved = [each * (last.size if self._by_group else end) for end in self.ends]
        heights = [self._height(amount, max(amount, 1) / speed / 1e9) for amount in moved]
        label = f"{'recorded ' * shown.is_recorded}roof: {rate(speed)} GB/s"
        line = hv.Curve((self.ends, heights), label=label)
        yield line.opts(color=style.WIRE, line_width=5, line_dash=dash, backend="bokeh")

    def _line(self, shown: Shown, rows: Sequence[Measurement], dash: str) -> Iterator[Any]:
        first = rows[0]
        colour, marker = style.INK, "star"
        if first.strategy != NUMPY:
            index = self._names.index(first.strategy)
            colour, marker = _COLOURS[index % len(_COLOURS)], style.MARKERS[index % (len(style.MARKERS) - 1)]
        label = first.strategy[:40].translate(_NO_MARKUP)
        label += f", groups of {first.group_size}" * (not self._by_group and not first.is_default_group)
        label += ": WRONG RESULT" * any(row.check == "wrong" for row in rows)
        common = {"line_width": 2, "show_legend": label not in self._in_legend, "backend": "bokeh"}
        self._in_legend.add(label)

        is_level = self._by_group and has_no_groups(first)
        rows = [first, first] if is_level else rows
        xs = list(self.ends) if is_level else [_place(row, self._by_group) for row in rows]
        ys = [self._height(row.bytes, row.time.median) for row in rows]
        bars = [
            (x, self._height(row.bytes, row.time.low), x, self._height(row.bytes, row.time.high))
            for x, row in zip(xs, rows, strict=True)
        ]
        details = [
            {**measurement_row(r), "Rate": f"{rate(r.gigabytes_per_second)} GB/s", "Run": str(shown)} for r in rows
        ]
        points = {"x": xs, "y": ys, "fill": [style.PAPER if row.in_cache else colour for row in rows]}
        points |= {key: [own[key] for own in details] for key in _HOVER}
        yield hv.Segments(bars, ["x", "y", "x1", "y1"]).opts(color=colour, **{**common, "show_legend": False})
        yield hv.Curve((xs, ys), label=label).opts(color=colour, line_dash=dash, **common)
        yield hv.Scatter(points, "x", ["y", "fill", *_HOVER], label=label).opts(
            line_color=colour,
            fill_color="fill",
            size=10,
            marker=marker,
            tools=[HoverTool(tooltips=[(key, f"@{key}") for key in _HOVER])],
            **common,
        )
