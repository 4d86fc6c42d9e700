"""Measured times as lines over the size or the group size, under the memory's roof."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
from bokeh.models import CustomJSTickFormatter, HoverTool
from bokeh.models.annotations import Legend, LegendItem, Title

from lab.plan import Language
from lab.report import plain, say, word, worded
from lab.timing.report import count, measurement_row, rate
from lab.timing.results import NUMPY, Measurement, Results
from lab.timing.selection import has_no_groups
from lab.timing.sweep import CACHED_MULTIPLE
from lab.views import style
from lab.views.fitting import fit_to_width

SPEED, TIME = "GB/s", "Time"
_HOVER = ("Strategy", "Size", "Group", "Median", "Spread", "Rate", "Result", "Remarks", "Run")
_COLOURS = tuple(colour for colour in style.SERIES if colour != style.INK)  # That one is NumPy's.
_CACHE = "helped by the cache (hollow)"
_MARKER_REACH = 1.25
"""A size times this lies just past its marker."""
NO_MARKUP = str.maketrans("{}$\\", "()§/")
"""HoloViews takes a title for a format string, and Bokeh looks for TeX in it."""


@dataclass(frozen=True)
class Shown:
    """Some measurements of one run."""

    run: Results
    rows: Sequence[Measurement]
    is_recorded: bool
    file: str = ""
    """That the visitor loaded it from."""

    @property
    def size(self) -> int:
        return max(row.size for row in self.rows)

    def __str__(self) -> str:
        origin = "Recorded" if self.is_recorded else "Measured here"
        return f"{origin} on {self.run.setup.device}" + (f", from {self.file}" if self.file else "")


@dataclass(frozen=True)
class _Line:
    label: str
    xs: Sequence[float]
    ys: Sequence[float]
    colour: str
    dash: str
    width: int = 2
    marker: str = ""
    rows: Sequence[Measurement] = ()
    """One for each point. The roof has none."""
    run: str = ""


def raised(number: int) -> str:
    """Large powers of two with a raised exponent."""
    base, _, power = count(number).partition("^")
    return base + power.translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


def strategy_colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def drawn_strategies(runs: Sequence[Shown]) -> list[str]:
    """In the order of their colours."""
    return list(dict.fromkeys(row.strategy for shown in runs for row in shown.rows if row.strategy != NUMPY))


def dashes(runs: Sequence[Shown]) -> list[str]:
    """Only what was measured here can be solid."""
    broken = cycle(("dashed", "dotted", "dashdot"))
    return ["solid" if k == 0 and not shown.is_recorded else next(broken) for k, shown in enumerate(runs)]


def frame(finding: str, sources: Sequence[str], height: int, *hooks: Any) -> dict[str, Any]:
    """The options of a plot whose title says what to see, and under it where each line comes from."""

    def add_sources(plot: Any, element: Any) -> None:
        text = "\n".join(textwrap.shorten(source, 280) for source in sources).translate(NO_MARKUP)
        small = Title(text=text, text_font_size="9pt", text_font_style="normal", text_color=style.MUTED)
        plot.state.add_layout(small, "above")

    return {
        "title": finding.translate(NO_MARKUP),
        "hooks": [add_sources, *hooks, fit_to_width],
        "fontsize": {"title": "12pt", "labels": "11pt", "ticks": "11pt", "legend": "10pt"},
        "frame_height": height,
        "logy": True,
        "responsive": True,
        "show_grid": True,
        "toolbar": None,
        "active_tools": [],
        "backend": "bokeh",
    }


def timing_plot(
    runs: Sequence[Shown], measure: str = SPEED, by_group: bool = False, language: Language = "opencl"
) -> Any:
    """A strategy has one colour in all runs, and a run one kind of line. A size that the cache helps is hollow."""
    canvas, styled = _Canvas(runs, measure, by_group, language), list(zip(runs, dashes(runs), strict=True))
    lines = [line for shown, dash in styled for line in canvas.lines(shown, dash)]
    sources = [f"{dash.capitalize()}: {_problems(shown)}. {shown}" for shown, dash in styled]
    bars = canvas.bars(lines)
    heights = [*(y for line in lines for y in line.ys), *bars.range(1)]
    span = (min(heights) / 1.5, max(heights) * 1.5)
    shade = list(canvas.cache(runs[0], span))
    keys = list({line.label: line for line in reversed(lines)}.values())[::-1]
    keys += [_Line(_CACHE, (), (), style.IDLE, "solid", 14)] * len(shade)
    columns = 3 if max(len(key.label) for key in keys) < 25 else 2
    along = f"{group_axis(language)}, on {raised(runs[0].size)} elements" if by_group else "Elements"
    return hv.Overlay([*shade, _paths(lines), bars, _points(lines, language)]).opts(
        **frame(
            _finding(runs[0], by_group, language), sources, 270, lambda plot, _: _add_legend(plot.state, keys, columns)
        ),
        xlabel=f"{along} (log scale)",
        ylabel=f"{'GB/s, higher' if measure == SPEED else 'Milliseconds, lower'} is faster (log)",
        logx=True,
        xlim=canvas.ends,
        ylim=span,
        xticks=[(tick, str(tick) if by_group else raised(tick)) for tick in canvas.ticks],
        yformatter=CustomJSTickFormatter(code="return String(Number(tick.toPrecision(3)))"),
        show_legend=False,
    )


def group_axis(language: Language) -> str:
    return plain(worded(say("<Work-items> in a <group>"), language))


def _problems(shown: Shown) -> str:
    return " and ".join(dict.fromkeys(row.problem for row in shown.rows))


def _finding(shown: Shown, by_group: bool, language: Language) -> str:
    rows = [row for row in shown.rows if row.check != "wrong" and not (by_group and has_no_groups(row))]
    if not rows:
        return "Every result was wrong"
    best = fastest(rows)
    where = f"in {word('groups', language)} of {best.group_size}" if by_group else f"on {raised(best.size)}"
    return f"Fastest {where}: {best.strategy[:40]}, at {rate(best.gigabytes_per_second)} GB/s"


def fastest(rows: Sequence[Measurement]) -> Measurement:
    """At the largest size that has a winner. Nobody wins where a strategy that was ahead of it has no time."""
    times = {(row.strategy, row.size): row.time.median for row in rows}
    ends = {row.strategy: row for row in sorted(rows, key=lambda row: row.size)}.values()
    for size in sorted({row.size for row in rows}, reverse=True):
        best = min((row for row in rows if row.size == size), key=lambda row: row.time.median)
        if all(times.get((best.strategy, end.size), 0) <= end.time.median for end in ends if end.size < size):
            break
    return best


class _Canvas:
    """The axes and colours that the runs of one plot share."""

    def __init__(self, runs: Sequence[Shown], measure: str, by_group: bool, language: Language) -> None:
        self._measure, self._by_group, self._language = measure, by_group, language
        rows = [row for shown in runs for row in shown.rows]
        self._names = drawn_strategies(runs)
        places = [self._place(row) for row in rows if not self._is_level(row)]
        powers = sorted({2 ** round(math.log2(place)) for place in places})
        self.ends, self.ticks = (min(places) / 1.5, max(places) * 1.5), powers[:: len(powers) // 12 + 1]

    def lines(self, shown: Shown, dash: str) -> Iterator[_Line]:
        for name in dict.fromkeys(row.strategy for row in shown.rows):
            yield replace(self._line([row for row in shown.rows if row.strategy == name], dash), run=str(shown))
        if shown.run.roof:  # On the scale of time, the roof is the least that the bytes need.
            last = max(shown.rows, key=lambda row: row.size)
            speed = shown.run.roof.over(last.family)
            moved = [max(last.bytes, 1) * (1 if self._by_group else end / last.size) for end in self.ends]
            heights = [self._height(amount, amount / speed / 1e9) for amount in moved]
            label = f"{'recorded ' if shown.is_recorded else ''}roof: {rate(speed)} GB/s"
            yield _Line(label, self.ends, heights, style.WIRE, dash, 5)

    def bars(self, lines: Sequence[_Line]) -> Any:
        """From quartile to quartile."""
        bars = [
            (x, self._height_of(row, row.time.low), x, self._height_of(row, row.time.high), line.colour)
            for line in lines
            for x, row in zip(line.xs, line.rows, strict=False)
        ]
        return hv.Segments(bars, ["x", "y", "x1", "y1"], "colour").opts(color="colour", line_width=2, backend="bokeh")

    def cache(self, shown: Shown, span: tuple[float, float]) -> Iterator[Any]:
        """A shade over the sizes that the cache of a run's device helps."""
        if inside := [row for row in shown.rows if row.in_cache and row.bytes and row.strategy != NUMPY]:
            last = max(inside, key=lambda row: row.size)
            helped = CACHED_MULTIPLE * shown.run.setup.cache_bytes / last.bytes
            edge = self.ends[1] if self._by_group else last.size * max(helped, _MARKER_REACH)
            shade = hv.Rectangles([(self.ends[0], span[0], max(edge, self.ends[0]), span[1])], ["x", "y", "x1", "y1"])
            yield shade.opts(color=style.IDLE, alpha=0.55, line_alpha=0, backend="bokeh")

    def _line(self, rows: Sequence[Measurement], dash: str) -> _Line:
        first, colour, marker = rows[0], style.INK, "star"
        if first.strategy != NUMPY:
            index = self._names.index(first.strategy)
            colour, marker = strategy_colour(index), style.MARKERS[index % (len(style.MARKERS) - 1)]
        label = first.strategy[:40].translate(NO_MARKUP)
        if not self._by_group and not first.is_default_group:
            label += f", {word('groups', self._language)} of {first.group_size}"
        if any(row.check == "wrong" for row in rows):
            label += ": WRONG RESULT"
        xs: Sequence[float] = [self._place(row) for row in rows]
        if self._is_level(first):
            xs, rows = (self.ends[0] * 1.1, self.ends[1] / 1.1), (first, first)
        return _Line(label, xs, [self._height_of(row, row.time.median) for row in rows], colour, dash, 2, marker, rows)

    def _is_level(self, row: Measurement) -> bool:
        return self._by_group and has_no_groups(row)

    def _place(self, row: Measurement) -> int:
        return (row.group_size or 1) if self._by_group else row.size

    def _height_of(self, row: Measurement, seconds: float) -> float:
        return self._height(max(row.bytes, 1), seconds)

    def _height(self, moved: float, seconds: float) -> float:
        return moved / seconds / 1e9 if self._measure == SPEED else seconds * 1e3


def _paths(lines: Sequence[_Line]) -> Any:
    """All lines in one element, since HoloViews takes its time over each, on the loop that all visitors share."""
    paths = [{"x": own.xs, "y": own.ys, "colour": own.colour, "dash": own.dash, "width": own.width} for own in lines]
    drawn = hv.Contours(paths[::-1], vdims=["colour", "dash", "width"])
    return drawn.opts(color="colour", line_dash="dash", line_width="width", show_legend=False, backend="bokeh")


def _points(lines: Sequence[_Line], language: Language) -> Any:
    points = []
    for line in lines:
        for x, y, row in zip(line.xs, line.ys, line.rows, strict=False):
            texts = measurement_row(row) | {"Rate": f"{rate(row.gigabytes_per_second)} GB/s", "Run": line.run}
            look = (line.colour, style.PAPER if row.in_cache else line.colour, line.marker)
            points.append((x, y, *look, *(texts[key] for key in _HOVER)))
    return hv.Points(points, vdims=["colour", "fill", "marker", *_HOVER]).opts(
        line_color="colour",
        fill_color="fill",
        marker="marker",
        line_width=2,
        size=10,
        tools=[HoverTool(tooltips=[(word(key, language) if key == "Group" else key, f"@{key}") for key in _HOVER])],
        backend="bokeh",
    )


def _add_legend(figure: Any, keys: Sequence[_Line], columns: int) -> None:
    away = [1e-30, 1e-30]  # Bokeh draws no key for a glyph without points, so these have some, out of sight.

    def item(key: _Line) -> LegendItem:
        glyphs = [figure.line(away, away, color=key.colour, line_width=key.width, line_dash=key.dash)]
        if key.marker:
            glyphs.append(figure.scatter(away, away, color=key.colour, marker=key.marker, size=9))
        return LegendItem(label={"value": f"{key.label}   "}, renderers=glyphs)

    legend = Legend(items=list(map(item, keys)), ncols=columns, location="left", border_line_alpha=0)
    legend.update(glyph_width=28, spacing=1, padding=0, margin=2)
    figure.add_layout(legend, "below")
