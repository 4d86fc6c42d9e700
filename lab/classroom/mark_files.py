"""The marks as files for other programs: two spreadsheets, and the results of Gradescope's autograder."""

from __future__ import annotations

import json
from collections.abc import Sequence

from lab.classroom.exercise import Exercise
from lab.classroom.feedback import remarks
from lab.classroom.grading import Graded
from lab.files.spreadsheet import csv_text


def marks_table(students: Sequence[Graded], exercises: Sequence[Exercise]) -> str:
    """One row a student."""
    rows: list[list[str | float]] = [["student", *(exercise.name for exercise in exercises), "total", "out_of"]]
    for graded in students:
        scores = (result.verdict.score for result in graded.results)
        rows.append([graded.student.name, *scores, graded.total, graded.out_of])
    return csv_text(rows)


def details_table(students: Sequence[Graded]) -> str:
    """One row for each student and exercise, which says what stands behind a 0."""
    rows: list[list[str | float]] = [
        ["student", "id", "late", "exercise", "score", "points", "status", "marked", "summary"]
    ]
    for graded in students:
        who = [graded.student.name, graded.student.id, ("late" if graded.is_late else "")]
        for result in graded.results:
            mark, place = result.verdict, result.answer.place if result.answer else ""
            rows.append([*who, mark.exercise, mark.score, mark.points, result.status, place, mark.summary])
    return csv_text(rows)


def gradescope_results(graded: Graded) -> str:
    """Each exercise is one test. Gradescope is told to show all as plain text."""
    tests = [
        {
            "name": f"{result.exercise.title} ({result.exercise.name})",
            "score": result.verdict.score,
            "max_score": result.verdict.points,
            "output": f"{result.origin}\n{result.verdict}".strip(),
        }
        for result in graded.results
    ]
    formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
    return json.dumps(
        {"score": graded.total, "output": "\n".join(remarks(graded)), **formats, "tests": tests}, indent=2
    )
