"""Times as a plot and as tables, always under the name of the run that they come from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape
from typing import Any

import panel as pn

from lab import limits
from lab.dashboard.widgets.parts import badge, html, note, select, table
from lab.plan import Language
from lab.report import say, word, worded
from lab.timing import Measurement
from lab.timing.report import measurement_row
from lab.timing.selection import Question, has_no_groups, is_about
from lab.views import difference
from lab.views.timings import Shown, raised

USUAL_SIZE = 2**24
SIZES = tuple(2**power for power in range(14, limits.PAGE_BENCHMARK_ELEMENTS.bit_length(), 2))
COLUMNS = {
    "Median": "Of the runs after a warm-up, from the first kernel's start to the last one's end, by OpenCL events. "
    "NumPy is timed by the host's clock.",
    "Spread": "Half the width of the middle half of the runs. The bars in the plot span that middle half.",
    "GB/s": "Each input and each result, counted once, over the median.",
    "Compile": "Paid once, and not part of the median. It is small if the driver has met the kernel before.",
    "Transfer": "Filling the device's buffers and reading the result. It is not part of the median.",
    "Result": "Every timed result is compared with the reference.",
}
TIGHT = """
table { font-size: 13px; }
th, td { padding-right: 10px; }
.figures :is(th, td):not(:first-child) { text-align: right; }
"""
_TONES = {"right": "good", "wrong": "bad", "unchecked": "doubtful"}


def size_select(label: str) -> pn.widgets.Select:
    return select(label, "largest", {f"{raised(size)} = {size:,}": size for size in SIZES}, 160, value=USUAL_SIZE)


def tight(markup: str = "", **params: Any) -> pn.pane.HTML:
    """A pane for tables with many columns, and for the difference of two sources."""
    pane = html(markup, **params)
    pane.stylesheets = [*pane.stylesheets, TIGHT, difference.STYLESHEET]
    return pane


def plot_pane(css_class: str) -> pn.pane.HoloViews:
    placed: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": 0, "css_classes": [css_class]}
    return pn.pane.HoloViews(backend="bokeh", linked_axes=False, **placed)


def defined(term: str, meaning: str) -> str:
    return f"<abbr title='{escape(meaning)}'>{escape(term)}</abbr>"


def origins(runs: Iterable[Shown]) -> str:
    """One line a run, which says whether it was measured here."""

    def line(shown: Shown) -> str:
        setup = shown.run.setup
        mark = badge("Recorded, not measured here", "doubtful") if shown.is_recorded else badge("Measured here", "good")
        text = ", ".join(filter(None, (shown.file, f"{setup.kind.upper()}: {setup.device}", setup.date)))
        hover = ", ".join((f"{setup.platform} {setup.driver}", setup.system, *setup.versions))
        return f"<p title='{escape(hover)}'>{mark} <span class='note'>{escape(text)}</span></p>"

    return "".join(map(line, runs))


def other_settings(runs: Iterable[Shown], question: Question, language: Language) -> str:
    """Says so where the times that are drawn are not quite those that the controls ask for."""
    remarks = []
    for shown in runs:
        largest = max(shown.rows, key=lambda row: row.size)
        groups = {row.group_size for row in shown.rows if not has_no_groups(row)}
        differences = [f"for the {largest.problem}"] if largest.problem != question.problem else []
        if not is_about(largest.size, question.size):
            differences.append(f"on up to {raised(largest.size)} elements")
        if question.group_size and groups - {question.group_size}:
            differences.append(worded(say("in other <groups>"), language))
        if differences:
            whose = "The recorded times" if shown.is_recorded else "Your times"
            remarks.append(f"{whose} are of other settings: {', '.join(differences)}.")
    return "".join(map(note, dict.fromkeys(remarks)))


def at_their_largest(rows: Sequence[Measurement]) -> list[Measurement]:
    """Each strategy's last row, with the compilation that was paid at its first."""
    last = {row.strategy: row for row in rows}
    paid = {name: max(row.compile_seconds for row in rows if row.strategy == name) for name in last}
    return [replace(row, compile_seconds=paid[name]) for name, row in last.items()]


def times_table(rows: Iterable[Measurement], language: Language) -> str:
    def cells(row: Measurement) -> Iterable[str]:
        texts = measurement_row(row) | {"Size": raised(row.size)}
        markup = {name: escape(text) for name, text in texts.items()}
        marked = {"Strategy": f"<code>{markup['Strategy']}</code>", "Result": badge(row.check, _TONES[row.check])}
        return (markup | marked).values()

    head = [
        "Strategy",
        "Elements",
        word("Group", language),
        *(defined(*column) for column in COLUMNS.items()),
        "Remarks",
    ]
    return table(head, map(cells, rows), "lab-times")
