"""What the magics put under a cell."""

from __future__ import annotations

from html import escape

from lab.analysis.checker import Report
from lab.analysis.findings import Finding, plural
from lab.notebook.tables import Printout
from lab.views import style

_MOST_FINDINGS = 12


def _box(markup: str, colour: str) -> str:
    paint = f"border-left:5px solid {colour};background:{style.tint(colour, 0.1)};color:{style.INK}"
    return f'<div style="{paint};padding:8px 14px;margin-bottom:4px">{markup}</div>'


def remark(text: str) -> Printout:
    return Printout(f'<span style="opacity:.75">{escape(text)}</span>', text)


def findings_output(report: Report, source: str) -> Printout:
    """Each finding above the lines that it speaks of, since a cell shows no line numbers."""
    boxes = [_finding(finding, source.split("\n")) for finding in report.findings[:_MOST_FINDINGS]]
    if report.ok and (counts := report.counts):
        cost = f"{plural(counts.useful_combines, 'useful combination')}, depth {counts.depth}"
        boxes.append(_box(f"<b>No findings.</b> {cost}, {plural(counts.barriers, 'barrier')}.", style.GOOD))
    more = len(report.findings) - _MOST_FINDINGS
    notes = [f"And {more} more."] * (more > 0) + report.notes
    return Printout("".join(boxes + [f"<div>{escape(note)}</div>" for note in notes]), repr(report))


def _finding(finding: Finding, lines: list[str]) -> str:
    numbers = sorted(number for number in {finding.line, *finding.related_lines} if number and number <= len(lines))
    quoted = escape("\n".join(f"{number:>3}  {lines[number - 1].strip()}" for number in numbers))
    place = "" if finding.line is None else f", line {finding.line}"
    code = f'<pre style="margin:6px 0 0;background:none;color:inherit">{quoted}</pre>' * bool(numbers)
    return _box(f"<b>{escape(finding.kind)}{place}:</b> {escape(finding.message)}{code}", style.BAD)
