"""The whole class on one page, for the instructor: how each exercise went, and what went wrong most often."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from html import escape
from statistics import mean
from urllib.parse import quote

from lab.analysis.findings import plural
from lab.classroom.feedback import page, remarks
from lab.classroom.grading import NEEDS_A_LOOK, Graded, Marked
from lab.tables import html_table
from lab.views import style

_COMMONEST = 12
_COLOURS = {
    "right": style.tint(style.GOOD, 0.55),
    "partly right": style.tint(style.YELLOW, 0.8),
    "wrong": style.tint(style.BAD, 0.65),
    "needs a look": style.tint(style.BLUE, 0.55),
    "no work": style.RULE,
}


def class_page(students: Sequence[Graded], links: Mapping[str, str], loose: Sequence[str]) -> str:
    """`links` has the relative path of each student's feedback page, and `loose` the files that are nobody's."""

    def link(graded: Graded, result: Marked | None = None) -> str:
        target = quote(links[graded.student.name], errors="replace") + (f"#{result.exercise.name}" if result else "")
        return f'<a href="{escape(target)}">{escape(graded.student.name)}</a>'

    columns = list(zip(*(graded.results for graded in students), strict=True))
    legend = " ".join(f'<span style="color:{colour}">■</span> {name}' for name, colour in _COLOURS.items())
    faults = [
        [str(count), escape(result.exercise.name), f"<b>{escape(kind)}</b>", f"{link(graded, result)}: {escape(text)}"]
        for count, kind, text, graded, result in _commonest(students)
    ]
    doubts = [[link(graded), escape(text)] for graded in students for text in _doubts(graded)]
    doubts += [["Nobody", escape(f"{name} belongs to no student, and was not marked.")] for name in loose]
    totals = [
        [link(graded), f"{graded.total:g}", ("late" if graded.is_late else ""), _strip(graded)] for graded in students
    ]
    sections = {
        "The exercises": html_table(("Exercise", "Mean", "Full marks", legend), map(_exercise_row, columns)),
        "The commonest findings": faults and html_table(("Students", "Exercise", "Finding", "An example"), faults),
        "To look at before the marks go out": doubts and html_table(("Student", "Why"), doubts),
        "The students": html_table(("Student", "Total", "", "Each exercise, in the order above"), totals),
    }
    average = mean(graded.total for graded in students)
    return page(
        "The class",
        f'<h1>The class</h1><p class="muted">Reduction Lab: {plural(len(students), "student")}, '
        f"with a mean of <b>{average:.1f} of {students[0].out_of:g} points</b></p>\n"
        + "".join(f"<h2>{title}</h2>\n{table or '<p>Nothing.</p>'}\n" for title, table in sections.items()),
    )


def _outcome(result: Marked) -> str:
    if result.status in NEEDS_A_LOOK:
        return "needs a look"
    return result.status if result.status in _COLOURS else "no work"


def _exercise_row(results: Sequence[Marked]) -> list[str]:
    exercise, counts = results[0].exercise, Counter(map(_outcome, results))
    parts = "".join(_block(name, counts[name], counts[name], f"{counts[name]} {name}") for name in _COLOURS)
    return [
        escape(exercise.name),
        f"{mean(result.verdict.score for result in results):.1f} / {exercise.points:g}",
        f"{counts['right']} of {len(results)}",
        f'<div class="bar">{parts}</div>',
    ]


def _strip(graded: Graded) -> str:
    blocks = (
        _block(_outcome(result), 1, f"{result.verdict.score:g}", f"{result.exercise.name}: {result.status}")
        for result in graded.results
    )
    return f'<div class="bar">{"".join(blocks)}</div>'


def _block(outcome: str, width: int, text: object, title: str) -> str:
    look = f"flex:{width};background:{_COLOURS[outcome]}"
    return f'<span style="{look}" title="{escape(title)}">{text}</span>' if width else ""


def _commonest(students: Sequence[Graded]) -> list[tuple[int, str, str, Graded, Marked]]:
    """For each exercise and kind of fault: how many students have it, and the first of them."""
    groups: dict[tuple[str, str], list[tuple[str, Graded, Marked]]] = {}
    for graded in students:
        for result in graded.results:
            if result.status in ("wrong", "partly right"):
                for kind, text in _faults(result).items():
                    groups.setdefault((result.exercise.name, kind), []).append((text, graded, result))
    ranked = sorted(groups.items(), key=lambda item: -len(item[1]))[:_COMMONEST]
    return [(len(cases), kind, *cases[0]) for (_, kind), cases in ranked]


def _faults(result: Marked) -> dict[str, str]:
    """Without a finding, the fault is a wrong prediction, or a budget or a rule that is not met."""
    verdict = result.verdict
    if verdict.findings:
        return {finding.kind: finding.message for finding in reversed(verdict.findings)}
    if result.exercise.is_prediction:
        return {"wrong prediction": verdict.summary}
    return {unmet.title: unmet.detail or verdict.summary for unmet in verdict.criteria if not unmet.met}


def _doubts(graded: Graded) -> Iterator[str]:
    if not graded.has_handed_in:
        yield "Has handed in nothing."
    lacks_work = any(result.status in ("missing", "untouched") for result in graded.results)
    yield from remarks(graded if lacks_work else replace(graded, unread=()))
    for result in graded.results:
        if result.status in NEEDS_A_LOOK and (result.answer or result.status == "ambiguous"):
            yield f"{result.exercise.name}: {result.verdict.trouble}"
