"""What the magics put under a cell."""

from __future__ import annotations

import re
from html import escape

from lab.analysis.findings import Finding
from lab.checker import Report
from lab.notebook.tables import Printout
from lab.views import style
from lab.views.verdict import COLOURS, parts_html, repair_html


def _box(markup: str, colour: str) -> str:
    paint = f"border-left:5px solid {colour};background:{style.tint(colour, 0.1)};color:{style.INK}"
    return f'<div style="{paint};padding:8px 14px;margin-bottom:4px">{markup}</div>'


def remark(text: str) -> Printout:
    markup = re.sub(r"`(.*?)`", r"<code>\1</code>", escape(text))
    return Printout(f'<span style="opacity:.75">{markup}</span>', text)


def warning(text: str) -> Printout:
    return Printout(_box(escape(text).replace("\n", "<br>"), style.DOUBTFUL), text)


def report_output(report: Report, source: str) -> Printout:
    """What the picture does not say. It has the findings of the one run that it shows."""
    drawn = {finding.facts for finding in report.trace.findings} if report.trace else set()
    boxes = [f"<div>{escape(line)}</div>" for line in report.headlines if report.checks[1:]]
    boxes += [_finding(finding, source.split("\n")) for finding in report.findings if finding.facts not in drawn]
    if report.counts is None:
        boxes.append(parts_html(report))
    elif report.ok:
        boxes.append(_box(f"<b>{report.summary}</b> {report.counts.summary}", COLOURS[report.status]))
    return Printout("".join(boxes), repr(report))


def report_text(report: Report) -> Printout:
    """As a terminal shows it, in lines that break between words."""
    return Printout(
        "".join(f"<p style='white-space:pre-wrap'>{escape(line)}</p>" for line in repr(report).splitlines()),
        repr(report),
    )


def _finding(finding: Finding, lines: list[str]) -> str:
    """It quotes its line, since a cell may show no line numbers."""
    code = ""
    if finding.line and finding.line <= len(lines):
        code = f'<pre style="margin:6px 0 0;background:none;color:inherit">{escape(lines[finding.line - 1])}</pre>'
    colour = style.DOUBTFUL if finding.is_incomplete else style.BAD
    return _box(f"<b>{escape(finding.title)}:</b> {escape(finding.message)}{code}{repair_html(finding)}", colour)
