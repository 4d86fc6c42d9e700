"""Who handed in, and what."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from lab.classroom.submissions import HandedIn

CANVAS, MOODLE, GRADESCOPE = "Canvas", "Moodle", "Gradescope"


@dataclass(frozen=True)
class Student:
    name: str
    system: str = ""
    """Where the work was handed in. It is empty for a plain folder."""
    id: str = ""
    """Canvas's user ID, Moodle's number of a participant or of a group, or the student ID that Gradescope has."""
    email: str = ""


@dataclass(frozen=True)
class Submission:
    student: Student
    work: HandedIn | None = None
    """None for a student of the roster who has handed in nothing."""
    is_late: bool = False
    row: Student | None = None
    """The student's row in the roster. Nothing else says where their mark goes."""
    handed_in_as: Student | None = None
    """Who the download says it is from, where a roster has given the student another name."""


def with_distinct_names(submissions: Iterable[Submission]) -> list[Submission]:
    """In the order of their names. Namesakes get their ID, or failing that a number, in brackets."""
    found = sorted(submissions, key=lambda one: (one.student.name.casefold(), one.student.name, one.student.id))
    names, labels = Counter(one.student.name for one in found), Counter[str]()
    for place, submission in enumerate(found):
        student = submission.student
        label = f"{student.name} ({student.id})" if names[student.name] > 1 and student.id else student.name
        labels[label] += 1
        if labels[label] > 1:
            label += f" ({labels[label]})"
        found[place] = replace(submission, student=replace(student, name=label))
    return found
