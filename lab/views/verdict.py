"""A verdict's three parts and its notes, as every page shows them."""

from __future__ import annotations

from html import escape

from lab.analysis.findings import Finding
from lab.runs.verdict import Verdict
from lab.views import style

COLOURS = {"pass": style.GOOD, "fail": style.BAD} | dict.fromkeys(
    ("no guarantee", "not checked", "incomplete"), style.DOUBTFUL
)


def repair_html(finding: Finding) -> str:
    """The change that was tried against it, if one passed."""
    if finding.repair is None:
        return ""
    tints = {"-": style.tint(style.ORANGE, 0.22), "+": style.tint(style.SKY, 0.28)}
    lines = (line for change in finding.repair.changes for line in (change.file, *change.diff.splitlines()[2:]))
    rows = "".join(f'<div style="background:{tints.get(line[:1], "none")}">{escape(line)}</div>' for line in lines)
    code = f"margin:4px 0;font:12px/1.45 {style.MONOSPACE};white-space:pre-wrap;overflow-wrap:anywhere;tab-size:4"
    return f'<div class="lab-repair">{escape(finding.repair.sentence)}<div style="{escape(code)}">{rows}</div></div>'


def parts_html(verdict: Verdict) -> str:
    lines = [*verdict.parts.items(), *(("Note", note) for note in verdict.notes)]
    markup = "".join(f"<div><b>{name}:</b> {escape(text)}</div>" for name, text in lines)
    if verdict.outcome == "incomplete":
        markup = f"<div><b>{escape(verdict.summary)}</b></div>{markup}"
    return f'<div class="lab-parts" data-result="{verdict.result}" style="margin:4px 0;font-size:13px">{markup}</div>'
