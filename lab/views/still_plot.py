"""A plot as an image, for pages that run no scripts.

Bokeh draws only in a browser. So Matplotlib redraws Bokeh's own figure, and no plot needs a second description.
"""

from __future__ import annotations

import io
import textwrap
from collections.abc import Iterator
from typing import Any

import holoviews as hv
from bokeh import models
from bokeh.models.annotations import Legend, Title
from matplotlib import rc_context
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator

from lab.views import style

_WIDTH = 820
"""In points, which stand for Bokeh's pixels."""
_MARKERS = {"square": "s", "triangle": "^", "inverted_triangle": "v", "diamond": "D", "hex": "h", "star": "*"}
_MARKERS |= {"x": "x", "cross": "+", "plus": "P"}
_PEN = ("line_color", "line_width", "line_dash", "line_alpha")
_PAINT = ("fill_color", "line_color", "fill_alpha")
_DASHES = {"dotdash": "dashdot"}
_SETTINGS: Any = {"text.parse_math": False, "font.size": 12, "axes.edgecolor": style.WIRE}


def still_plot(plot: Any) -> tuple[str, bytes]:
    """The title and the PNG of a HoloViews plot. An untrusted notebook would show no SVG."""
    figure, image = redrawn(plot), io.BytesIO()
    with rc_context(_SETTINGS):
        figure.savefig(image, format="png", dpi=90)
    return figure.axes[0].get_title("left"), image.getvalue()


def redrawn(plot: Any) -> Figure:
    """A plot that is unlike the lab's own may raise an error."""
    source = hv.render(plot[()] if isinstance(plot, hv.DynamicMap) else plot, backend="bokeh")
    with rc_context(_SETTINGS):
        figure = Figure(figsize=(_WIDTH / 72, _height(source) / 72), dpi=72, layout="constrained")
        axes = figure.add_subplot()
        drawn = {layer: _DRAW[type(layer.glyph).__name__](axes, _Marks(layer)) for layer in source.renderers}
        _frame(axes, source)
        keys = [
            (tuple(drawn[layer] for layer in item.renderers if drawn[layer]), item.label.value)
            for legend in source.select(Legend)
            for item in legend.items
            if hasattr(item.label, "value")
        ]
        keys += [((_swatch(colour),), meaning) for meaning, colour in source.tags]  # The legend of a grid of cells.
        if keys:
            columns = max(_WIDTH // (7 * max(len(label) for _, label in keys) + 50), 1)
            figure.legend(*zip(*keys, strict=True), loc="outside lower center", ncols=columns, frameon=False)
    return figure


def _swatch(colour: str) -> Patch:
    if colour in (style.INK, style.BLUE):
        return Patch(fill=False, edgecolor=colour, linewidth=2)
    return Patch(facecolor=colour, edgecolor=style.WIRE)


def _height(source: Any) -> float:
    if source.tags:
        return 125 + 4 * len(source.tags) + float(min(26 * abs(source.y_range.end - source.y_range.start), 390))
    return float(source.frame_height + 160 if source.frame_height else source.height or 400)


def _frame(axes: Any, source: Any) -> None:
    """The title, the small print under it, and both axes."""
    small = [line for title in source.above if isinstance(title, Title) for line in str(title.text).splitlines()]
    small = [part for line in small for part in textwrap.wrap(line, 135)]
    title = "\n".join(textwrap.fill(line, 90) for line in (source.title.text if source.title else "").splitlines())
    axes.set_title(title, loc="left", fontsize=13, weight="bold", pad=8 + 12 * len(small))
    above = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "bottom"}
    axes.annotate("\n".join(small), (0, 1), (0, 3), fontsize=10, color=style.MUTED, **above)
    for name in "xy":
        (axis, *_), span = getattr(source, f"{name}axis"), getattr(source, f"{name}_range")
        own = getattr(axes, f"{name}axis")
        if isinstance(axis, models.LogAxis):
            axes.set(**{f"{name}scale": "log"})
            own.set_major_formatter("{x:,.10g}" if 1e-3 < span.start < span.end < 1e8 else "{x:.0e}")
            own.set_major_locator(LogLocator(subs=(1, 2, 5) if span.end < 100 * span.start else (1,)))
            own.set_ticks([], minor=True)
        if isinstance(axis.ticker, models.FixedTicker):
            labels = {float(place): text for place, text in axis.major_label_overrides.items()}
            own.set_ticks(axis.ticker.ticks, [labels.get(tick, f"{tick:,.10g}") for tick in axis.ticker.ticks])
        axes.set(**{f"{name}label": axis.axis_label or "", f"{name}lim": (span.start, span.end)})
    axes.set_axisbelow(True)
    if any(grid.grid_line_color for grid in source.select(models.Grid)):
        axes.grid(color=style.RULE)


class _Marks:
    """A glyph's properties. Each is one value for all its marks, or a column with a value for each."""

    def __init__(self, layer: Any) -> None:
        self._glyph, self._data = layer.glyph, layer.data_source.data

    def __getitem__(self, name: str) -> Any:
        value = getattr(self._glyph, name)
        return self._data[column] if (column := self._column(name)) else getattr(value, "value", value)

    def _column(self, name: str) -> str:
        """Only Bokeh knows whether "x" names a column or a marker."""
        return str(getattr(self._glyph.lookup(name).get_value(self._glyph), "field", ""))

    def rows(self, *names: str) -> Iterator[tuple[Any, ...]]:
        """For each mark, the values of these properties."""
        count = len(next(iter(self._data.values()), ()))
        columns = (self[name] if self._column(name) else [self[name]] * count for name in names)
        return zip(*columns, strict=True)

    def colour(self, part: str) -> Any:
        return "none" if (colour := self[f"{part}_color"]) is None else colour


def _pen(colour: str, width: float, dashes: Any, alpha: float) -> dict[str, Any]:
    if not isinstance(dashes, str):
        dashes = (0, [length / width for length in dashes]) if len(dashes) else "solid"
    return {"color": colour, "linewidth": width, "linestyle": _DASHES.get(str(dashes), dashes), "alpha": alpha}


def _line(axes: Any, marks: _Marks) -> Any:
    return axes.plot(marks["x"], marks["y"], **_pen(*(marks[name] for name in _PEN)))[0]


def _lines(axes: Any, marks: _Marks) -> None:
    for xs, ys, *pen in marks.rows("xs", "ys", *_PEN):
        axes.plot(xs, ys, **_pen(*pen), zorder=1)


def _segments(axes: Any, marks: _Marks) -> None:
    for x0, x1, y0, y1, *pen in marks.rows("x0", "x1", "y0", "y1", *_PEN):
        axes.plot((x0, x1), (y0, y1), **_pen(*pen))


def _points(axes: Any, marks: _Marks) -> Any:
    drawn = None
    for x, y, shape, size, fill, line, alpha in marks.rows("x", "y", "marker", "size", *_PAINT):
        paint = {"markerfacecolor": fill or "none", "markeredgecolor": line or "none", "linestyle": "none"}
        (drawn,) = axes.plot(x, y, marker=_MARKERS.get(shape, "o"), markersize=size, alpha=alpha, **paint)
    return drawn


def _rectangles(axes: Any, marks: _Marks) -> None:
    corners = [[(a, c), (b, c), (b, d), (a, d)] for a, b, c, d in marks.rows("left", "right", "bottom", "top")]
    paint = {"facecolors": marks.colour("fill"), "edgecolors": marks.colour("line"), "linewidths": marks["line_width"]}
    axes.add_collection(PolyCollection(corners, zorder=0.8, **paint))


def _labels(axes: Any, marks: _Marks) -> None:
    size = float(marks["text_font_size"].rstrip("ptx")) * 0.85  # Matplotlib's font is wider than a browser's.
    for x, y, text in marks.rows("x", "y", "text"):
        axes.text(x, y, text, size=size, color=marks.colour("text"), ha="center", va="center_baseline", in_layout=False)


_DRAW = {"Line": _line, "MultiLine": _lines, "Segment": _segments, "Scatter": _points}
_DRAW |= {"Quad": _rectangles, "Text": _labels}
