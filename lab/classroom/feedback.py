"""Verdicts as HTML that needs no script and no other file. All that a student wrote is escaped."""

from __future__ import annotations

from html import escape

from lab.analysis.findings import listing
from lab.classroom.grading import Graded, Marked
from lab.classroom.verdict import Criterion, Verdict
from lab.views import style

_SHOWN_LINES = 300
_PAGE_STYLE = f"""
body {{ font: 15px/1.5 {style.FONT}; color: {style.INK}; max-width: 58em; margin: 2em auto; padding: 0 1em }}
h1 {{ margin-bottom: 0; overflow-wrap: anywhere }}
h2 {{ font-size: 1.15em; margin: 1.8em 0 .5em }}
h2 small, .muted {{ color: {style.MUTED}; font-weight: normal }}
a {{ color: {style.BLUE} }}
table {{ border-collapse: collapse; width: 100% }}
th, td {{ border-bottom: 1px solid {style.RULE}; padding: .25em .8em .25em 0; text-align: left; vertical-align: top }}
td:nth-child(-n + 2) {{ white-space: nowrap }}
summary {{ cursor: pointer; margin-top: .5em }}
pre {{ font: 13px/1.45 {style.MONOSPACE}; border: 1px solid {style.RULE}; padding: .6em; overflow-x: auto }}
mark {{ background: {style.tint(style.BAD)} }}
"""


def verdict_html(verdict: Verdict) -> str:
    colour = style.GOOD if verdict.ok else style.DOUBTFUL if verdict.score else style.BAD
    box = f"border-left:5px solid {colour};background:{style.tint(colour, 0.08)};color:{style.INK};padding:8px 14px"
    return (
        f'<div class="verdict mathjax_ignore" style="{box};font:14px/1.5 {style.FONT};overflow-wrap:anywhere">'
        f"<div><b>{verdict.score:g} of {verdict.points:g} points.</b> {escape(verdict.summary)}</div>"
        f"{''.join(map(_criterion, verdict.criteria))}</div>"
    )


def _criterion(criterion: Criterion) -> str:
    sign, word, colour = ("✓", "met", style.GOOD) if criterion.met else ("✗", "not met", style.BAD)
    is_long = len(criterion.detail) > 50
    layout = "display:block;white-space:pre-wrap" if is_long else f"color:{style.MUTED};margin-left:.6em"
    return (
        f'<div style="display:flex;gap:.6em;margin-top:3px"><b role="img" aria-label="{word}" style="color:{colour}">'
        f'{sign}</b><div><span style="font-weight:{600 if is_long else 400}">{escape(criterion.title)}</span>'
        f'<span style="{layout}">{escape(criterion.detail)}</span></div></div>'
    )


def feedback_page(graded: Graded) -> str:
    student, results, total, out_of = graded.student, graded.results, graded.total, graded.out_of
    note = f"<p>These files were not marked: {escape(listing(graded.unread, 20))}.</p>" if graded.unread else ""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Feedback for {escape(student)}</title><style>{_PAGE_STYLE}</style></head><body>\n"
        f'<h1>{escape(student)}</h1><p class="muted">Reduction Lab: <b>{total:g} of {out_of:g} points</b></p>{note}\n'
        f"<table><tr><th>Exercise</th><th>Points</th><th>In short</th></tr>{''.join(map(_row, results))}</table>\n"
        f"{''.join(_section(result) for result in results if result.verdict.criteria)}</body></html>\n"
    )


def _row(result: Marked) -> str:
    name, verdict = escape(result.exercise.name), result.verdict
    link = f'<a href="#{name}">{name}</a>' if verdict.criteria else name
    return f"<tr><td>{link}</td><td>{verdict.score:g} / {verdict.points:g}</td><td>{escape(verdict.summary)}</td></tr>"


def _section(result: Marked) -> str:
    exercise, verdict = result.exercise, result.verdict
    heading = f'<h2 id="{escape(exercise.name)}">{escape(exercise.title)} <small>{escape(exercise.about)}</small></h2>'
    if exercise.is_prediction:
        return f"{heading}{verdict_html(verdict)}\n"
    at_fault = {line for finding in verdict.findings for line in (finding.line, *finding.related_lines) if line}
    lines = [
        f'<span class="muted">{number:>3}</span>  ' + (f"<mark>{line}</mark>" if number in at_fault else line)
        for number, line in enumerate(escape(result.text.rstrip()).split("\n")[:_SHOWN_LINES], 1)
    ]
    source = "\n".join(lines)
    return (
        f"{heading}{verdict_html(verdict)}<details{' open' * bool(at_fault)}>"
        f"<summary>What you handed in</summary><pre>{source}</pre></details>\n"
    )
