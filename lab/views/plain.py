"""A trace for a page without scripts: its result, its findings and a still picture."""

from __future__ import annotations

from base64 import b64encode
from html import escape
from typing import Any

from lab.analysis.findings import Finding
from lab.runs.trace import Trace
from lab.tables import text_table
from lab.views.fallback import ADVICE, with_text
from lab.views.offline import subject
from lab.views.overview import row_name
from lab.views.scene import Origins, network, window_at
from lab.views.scene.shapes import result_text
from lab.views.still import still
from lab.views.verdict import repair_html

_MOST_COLUMNS = 40
_MOST_ROWS = 40


def without_scripts(trace: Trace, finding: Finding | None = None) -> tuple[str, str]:
    """The HTML, and its picture alone as SVG. Of a large run, that shows the first window."""
    result = f"Result <b>{escape(result_text(trace))}</b>" if trace.recording.finished else "The run did not finish."
    lines = [
        f"{escape(subject(trace))} {result}",
        *(escape(f.facts) + repair_html(f) for f in ([finding] if finding else trace.findings)),
        f"<i>The view that steps through this run is missing. {ADVICE}</i>",
    ]
    window = window_at(trace.recording, 0)
    drawn = network(trace, window, Origins(trace.recording, window.tags))
    if svg := still(drawn):
        lines.append(with_text(image(svg, drawn["title"]), _values(drawn) if window.is_whole else ""))
    return "".join(f"<div>{line}</div>" for line in lines), svg


def image(svg: str, title: str) -> str:
    return f'<img alt="{escape(title)}" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'


def _values(drawn: dict[str, Any]) -> str:
    """The tree or the prefix network without its edges, if it is small."""
    names = {mark["row"]: row_name(mark) for mark in drawn["marks"]}
    if len(names) > _MOST_ROWS or len(drawn["labels"]) > _MOST_COLUMNS:
        return ""
    values = {(mark["row"], mark["column"]): mark["value"] for mark in drawn["marks"]}
    rows = [[names[row], *(values.get((row, k), "") for k in range(len(drawn["labels"])))] for row in sorted(names)]
    head = ["index", *map(str, drawn["labels"])]
    return text_table(head, rows, ["right"] * len(head))
