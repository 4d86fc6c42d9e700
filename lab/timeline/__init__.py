"""A whole CUDA program as a timeline: one HTML file, which needs no server and makes no request."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from importlib import resources
from itertools import groupby

from lab.analysis.findings import listing, plural
from lab.hosts.native.report import ProgramReport
from lab.timeline.lanes import Lanes
from lab.timeline.launches import Drawing, drawings
from lab.timeline.rows import TONES, Row, bytes_used, headline, rows_of
from lab.views import style
from lab.views.stepper import SCRIPT, STYLE
from lab.views.verdict import parts_html, repair_html

_FILES = resources.files(__name__)
_PALETTE = "".join(f".tl-{tone} {{ --tone: {own}; --wash: {style.tint(own, 0.14)}; }}" for tone, own in TONES.items())
_KEY = (
    "Time runs down. Each grey lane is an allocation, named as when it was made, with its first byte on the left. "
    "A blue R is what a step reads, and a green W is what it writes."
)
_KEYS = "↓ and ↑ go from launch to launch, and Enter opens one. Then ← and → step through it."


def timeline_html(report: ProgramReport) -> str:
    rows = rows_of(report)
    page = _Page(report, rows)
    title = escape(next(iter(report.texts), "A program"))
    sheet, script = (_FILES.joinpath(f"timeline.{suffix}").read_text("utf-8") for suffix in ("css", "js"))
    return (
        f"<!doctype html><html lang='en'><meta charset='utf-8'><title>{title} · Reduction Lab</title>"
        "<meta name='viewport' content='width=device-width, initial-scale=1'>"
        f"<link rel='icon' href='data:,'><style>{STYLE}{_PALETTE}{sheet}</style><body class='stepper'>"
        f"<header><h1>{title}</h1> {page.headline()}</header><main>{page.table()}</main>"
        f"<footer>{parts_html(report) if report.is_built else ''}</footer>"
        f"<script type='module'>{SCRIPT}{script}</script></body></html>"
    )


class _Page:
    def __init__(self, report: ProgramReport, rows: Sequence[Row]) -> None:
        self._report, self._rows, self._lanes = report, rows, Lanes(report.timeline, rows)
        self._drawn = drawings(report, rows)
        self._names_files = len({row.place.file for row in rows}) > 1
        self._has_streams = any(row.step and row.step.stream for row in rows)

    def headline(self) -> str:
        report = self._report
        links = [
            f"<button class='tl-jump tl-{remark.tone}' data-to='step-{number}'>{escape(remark.title)}</button>"
            for number, row in enumerate(self._rows)
            for remark in row.remarks
            if remark.title
        ]
        return f"<b>{escape(headline(report))}</b> {' '.join(links)}"

    def table(self) -> str:
        report, lanes, parts = self._report, self._lanes, list[str]()
        for is_folded, numbers in groupby(range(len(self._rows)), lambda number: self._rows[number].is_folded):
            own = list(numbers)
            markup = "".join(part for number in own for part in self._row(number))
            lines = sorted({self._rows[number].place.line for number in own})
            summary = f"{plural(len(own), 'more step')}, of line{'s' if len(lines) > 1 else ''} {listing(lines)}"
            parts.append(f"<details><summary>{summary}</summary>{markup}</details>" if is_folded else markup)
        notes = [_KEY] if len(lanes) else []
        if any(drawing.data for drawing in self._drawn.values()):
            notes.append(_KEYS)
        if any(row.estimate for row in self._rows):
            notes.append(f"The times are estimates for the {report.gpu}. None was measured.")
        if lanes.left_out:
            notes.append(f"There is no room for the lanes of {plural(lanes.left_out, 'allocation')}.")
        if report.timeline.left_out:
            notes.append(f"The last {plural(report.timeline.left_out, 'step')} were checked, but are not shown.")
        head = _line("tl-head", "Line", "Step", lanes.names()) if len(lanes) else ""
        width = f"--lanes: min(38%, {len(lanes) * 150}px)"
        return f"<p class='tl-key'>{escape(' '.join(notes))}</p><div style='{width}'>{head}{''.join(parts)}</div>"

    def _row(self, number: int) -> Iterator[str]:
        row, step = self._rows[number], self._rows[number].step
        drawing = self._drawn.get(step.launch if step else 0, Drawing(""))
        deed = f"<b>{escape(row.deed)}</b>"
        if step and drawing.data:
            deed = (
                f"<button class='tl-open' aria-expanded='false' data-run='{drawing.data}'>{escape(row.deed)}</button>"
            )
        facts = [bytes_used(touched, self._report.timeline) for touched in row.touched]
        if step and self._has_streams and step.kind in ("copy", "fill", "launch"):
            facts.insert(0, f"stream {step.stream}" if step.stream else "default stream")
        facts += [row.estimate, "" if drawing.data else drawing.note]
        details = "".join(f" · {fact}" for fact in facts if fact)
        words = f"<code>{escape(row.code)}</code>{deed}<span>{escape(details)}</span>"
        file = f"<small>{escape(row.place.file)}</small>" if self._names_files else ""
        yield f"<section id='step-{number}' tabindex='-1' aria-label='Step {number + 1}'>"
        yield _line(f"tl-{row.kind}", f"{file}{row.place.line or ''}", words, self._lanes.at(number))
        for remark in row.remarks:
            title, repair = remark.title and f"<b>{escape(remark.title)}:</b> ", remark.finding
            quote = f"<code>{escape(code)}</code>" if (code := getattr(remark.finding, "code", "")) else ""
            words = f"{title}{escape(remark.text)}{quote}{repair_html(repair) if repair else ''}"
            box = f"<div class='tl-remark tl-{remark.tone}'>{words}</div>"
            yield _line("tl-aside", "", box, self._lanes.at(number, False))
        if drawing.data:
            yield f"<div class='tl-stage' hidden><p class='note'>{escape(drawing.note)}</p></div>"
        yield "</section>"


def _line(kind: str, place: str, words: str, lanes: str) -> str:
    picture = f"<div><svg aria-hidden='true'>{lanes}</svg></div>"
    return f"<div class='tl-row {kind}'><div class='tl-place'>{place}</div><div>{words}</div>{picture}</div>"
