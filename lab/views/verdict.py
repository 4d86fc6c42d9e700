"""A verdict's three parts and its notes, as every page shows them."""

from __future__ import annotations

from html import escape

from lab.runs.verdict import Verdict
from lab.views import style

COLOURS = {"pass": style.GOOD, "fail": style.BAD} | dict.fromkeys(
    ("no guarantee", "not checked", "incomplete"), style.DOUBTFUL
)


def parts_html(verdict: Verdict) -> str:
    lines = [*verdict.parts.items(), *(("Note", note) for note in verdict.notes)]
    markup = "".join(f"<div><b>{name}:</b> {escape(text)}</div>" for name, text in lines)
    if verdict.outcome == "incomplete":
        markup = f"<div><b>{escape(verdict.summary)}</b></div>{markup}"
    return f'<div class="lab-parts" data-result="{verdict.result}" style="margin:4px 0;font-size:13px">{markup}</div>'
