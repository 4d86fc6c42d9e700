"""The timeline as an SVG image, for pages that run no scripts."""

from __future__ import annotations

from html import escape
from textwrap import shorten, wrap

from lab.hosts.native.report import ProgramReport
from lab.timeline.lanes import Lanes
from lab.timeline.rows import TONES, headline, rows_of
from lab.views import style
from lab.views.fallback import ADVICE, with_text
from lab.views.plain import image
from lab.views.trace_view import Shown

_WIDTH, _LANES, _LEFT, _ROW, _LINE = 960, 360, 44, 36, 16
_LETTERS, _MOST_ROWS = 76, 60


def shown(report: ProgramReport, page: str) -> Shown:
    """For a notebook. `page` is the report's timeline."""
    svg, text = still(report), repr(report)
    missing = f"<i>The timeline that steps through the launches is missing. {ADVICE}</i>"
    return Shown(page, text, with_text(image(svg, "The program's timeline"), text) + missing, svg)


def still(report: ProgramReport) -> str:
    rows = rows_of(report)
    lanes, y = Lanes(report.timeline, rows), 30
    parts = [_text(8, 20, shorten(headline(report), 120), 'font-weight="700" font-size="14"')]

    def beside(markup: str, height: int) -> None:
        nonlocal y
        box = f'x="{_WIDTH - _LANES}" y="{y}" width="{_LANES}" height="{height}"'
        parts.append(f'<svg {box} text-anchor="middle">{markup}</svg>')
        y += height

    beside(lanes.names(), 20)
    unfolded = [number for number, row in enumerate(rows) if not row.is_folded]
    shown = [number for k, number in enumerate(unfolded) if k < _MOST_ROWS or rows[number].remarks]
    for before, number in zip([-1, *shown], [*shown, len(rows)], strict=True):
        if number - before > 1:
            parts.append(_text(_LEFT, y + 14, f"{number - before - 1:,} more", 'font-style="italic"'))
            beside("", 22)
        for row in rows[number : number + 1]:
            parts.append(_text(_LEFT - 10, y + 14, str(row.place.line or ""), 'text-anchor="end"'))
            parts.append(_text(_LEFT, y + 14, _cut(row.code), f'font-family="{style.MONOSPACE}" font-size="11.5"'))
            parts.append(_text(_LEFT, y + 29, _cut(f"{row.deed}  {row.estimate}"), f'fill="{style.MUTED}"'))
            beside(lanes.at(number), _ROW)
            for remark in row.remarks:
                lines = wrap(f"{remark.title}: {remark.text}".removeprefix(": "), _LETTERS + 6)
                box = f'x="{_LEFT}" y="{y}" width="{_WIDTH - _LANES - _LEFT - 4}" height="{len(lines) * _LINE + 4}"'
                parts.append(f'<rect {box} fill="{style.tint(TONES[remark.tone], 0.2)}"/>')
                parts += [_text(_LEFT + 6, y + 14 + k * _LINE, line) for k, line in enumerate(lines)]
                beside(lanes.at(number, False), len(lines) * _LINE + 8)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y + 6}" viewBox="0 0 {_WIDTH} {y + 6}" '
        f'font-family="{style.FONT}" font-size="12" fill="{style.INK}">'
        f'<rect width="100%" height="100%" fill="{style.PAPER}"/>{"".join(parts)}</svg>'
    )


def _cut(text: str) -> str:
    return text if len(text) <= _LETTERS else f"{text[: _LETTERS - 1]}…"


def _text(x: int, y: int, text: str, attributes: str = "") -> str:
    """XML takes no control characters."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return f'<text x="{x}" y="{y}" {attributes}>{escape(printable)}</text>'
