"""Two kernel files side by side, with the lines that differ marked."""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from html import escape
from itertools import zip_longest

from lab.views import style

Line = tuple[int, str] | None

STYLESHEET = f"""
.difference {{ width: 100%; table-layout: fixed; border-collapse: collapse; font: 12px/1.45 {style.MONOSPACE}; }}
.difference th {{ text-align: left; font: 600 13px {style.FONT}; padding: 4px; border-bottom: 1px solid {style.RULE}; }}
.difference td {{ white-space: pre-wrap; overflow-wrap: anywhere; vertical-align: top; padding: 0 6px; border: 0; }}
.difference col.number {{ width: 4.2em; }}
.difference td.number {{ color: {style.MUTED}; text-align: right; user-select: none; white-space: pre; }}
.difference .removed {{ background: {style.tint(style.ORANGE, 0.22)}; }}
.difference .added {{ background: {style.tint(style.SKY, 0.28)}; }}
.difference .gap {{ color: {style.MUTED}; text-align: center; background: {style.IDLE}; }}
"""


def difference(old_name: str, old: str, new_name: str, new: str, context: int = 3) -> str:
    """HTML for STYLESHEET. Long runs of equal lines are left out."""
    before, after = (list(enumerate(text.splitlines(), start=1)) for text in (old, new))
    matcher = difflib.SequenceMatcher(None, old.splitlines(), new.splitlines())
    hunks = ["".join(_rows(group, before, after)) for group in matcher.get_grouped_opcodes(context)]
    body = '<tr><td class="gap" colspan="4">⋯</td></tr>'.join(hunks)
    body = body or '<tr><td class="gap" colspan="4">The two kernels have the same source.</td></tr>'
    columns = '<col class="number"><col>' * 2
    heading = f'<tr><th colspan="2">{escape(old_name)}</th><th colspan="2">{escape(new_name)}</th></tr>'
    return f'<table class="difference">{columns}{heading}{body}</table>'


def _rows(
    group: list[tuple[str, int, int, int, int]], before: list[tuple[int, str]], after: list[tuple[int, str]]
) -> Iterator[str]:
    for tag, old_start, old_stop, new_start, new_stop in group:
        for left, right in zip_longest(before[old_start:old_stop], after[new_start:new_stop]):
            is_same = tag == "equal"
            yield f"<tr>{_cells(left, '' if is_same else 'removed')}{_cells(right, '' if is_same else 'added')}</tr>"


def _cells(line: Line, change: str) -> str:
    if line is None:
        return "<td></td><td></td>"
    sign = {"removed": "−", "added": "+"}.get(change, " ")
    return f'<td class="number {change}">{line[0]} {sign}</td><td class="{change}">{escape(line[1])}</td>'
