"""A student's marks as HTML that needs no script and no other file. All that a student wrote is escaped."""

from __future__ import annotations

from html import escape
from pathlib import Path

from lab.analysis.findings import listing
from lab.classroom.grading import Graded, Marked
from lab.tables import html_table
from lab.views import style

_TITLE = "Feedback for"
_SHOWN_LINES = 300
_SHOWN_PROBLEMS = 20
_PAGE_STYLE = f"""
body {{ font: 15px/1.5 {style.FONT}; color: {style.INK}; max-width: 58em; margin: 2em auto; padding: 0 1em }}
h1 {{ margin-bottom: 0; overflow-wrap: anywhere }}
h2 {{ font-size: 1.15em; margin: 1.8em 0 .5em }}
h2 small, .muted {{ color: {style.MUTED}; font-weight: normal }}
a {{ color: {style.BLUE} }}
table {{ border-collapse: collapse; width: 100% }}
th, td {{ border-bottom: 1px solid {style.RULE}; padding: .25em .8em .25em 0; text-align: left; vertical-align: top }}
td:nth-child(-n + 2):not(:last-child) {{ white-space: nowrap }}
p, td:last-child {{ overflow-wrap: anywhere }}
.bar {{ display: flex; gap: 1px; min-width: 22em; font-size: 13px; text-align: center; white-space: nowrap }}
summary {{ cursor: pointer; margin-top: .5em }}
pre {{ font: 13px/1.45 {style.MONOSPACE}; border: 1px solid {style.RULE}; padding: .6em; overflow-x: auto }}
mark {{ background: {style.tint(style.BAD)} }}
"""


def page(title: str, body: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_PAGE_STYLE}</style></head><body>\n{body}</body></html>\n"
    )


def remarks(graded: Graded) -> list[str]:
    """Plain sentences about what was handed in and not marked."""
    unread = f"These files were not marked, since they are named after no exercise: {listing(graded.unread, 20)}."
    return [*graded.problems[:_SHOWN_PROBLEMS], *([unread] if graded.unread else [])]


def is_feedback_page(path: Path) -> bool:
    with path.open("rb") as file:
        return f"<title>{_TITLE} ".encode() in file.read(400)


def feedback_page(graded: Graded) -> str:
    student, results, total, out_of = graded.student.name, graded.results, graded.total, graded.out_of
    return page(
        f"{_TITLE} {student}",
        f'<h1>{escape(student)}</h1><p class="muted">Reduction Lab: <b>{total:g} of {out_of:g} points</b></p>'
        f"{''.join(f'<p>{escape(remark)}</p>' for remark in remarks(graded))}\n"
        f"{html_table(('Exercise', 'Points', 'In short'), map(_row, results))}\n"
        f"{''.join(_section(result) for result in results if result.answer)}",
    )


def _row(result: Marked) -> list[str]:
    name, verdict = escape(result.exercise.name), result.verdict
    link = f'<a href="#{name}">{name}</a>' if result.answer else name
    return [link, f"{verdict.score:g} / {verdict.points:g}", escape(verdict.summary)]


def _section(result: Marked) -> str:
    exercise, verdict = result.exercise, result.verdict
    heading = f'<h2 id="{escape(exercise.name)}">{escape(exercise.title)} <small>{escape(exercise.about)}</small></h2>'
    heading += f'<p class="muted">{escape(result.origin)}</p>'
    text = result.answer.text if result.answer else ""
    at_fault = {line for finding in verdict.findings for line in (finding.line, *finding.related_lines) if line}
    lines = [
        f'<span class="muted">{number:>3}</span>  ' + (f"<mark>{line}</mark>" if number in at_fault else line)
        for number, line in enumerate(escape(text.rstrip()).split("\n")[:_SHOWN_LINES], 1)
    ]
    source = "\n".join(lines)
    return (
        f"{heading}{verdict.html()}<details{' open' if at_fault else ''}>"
        f"<summary>What you handed in</summary><pre>{source}</pre></details>\n"
    )
