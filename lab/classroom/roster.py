"""The class list that Canvas or Moodle exports, and who on it a hand-in belongs to."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from pathlib import Path

from lab import limits
from lab.classroom.archives import on_disk
from lab.classroom.file_names import as_moodle_writes
from lab.classroom.students import CANVAS, MOODLE, Student, Submission
from lab.classroom.texts import read_file
from lab.errors import LabError

ASSIGNMENT = "Reduction Lab"
POINTS_POSSIBLE = "Points Possible"

_NOT_PERSONAL = ("ID", "Section", "Root Account", "Status", "Group", "Groups", "Marker")
"""Columns that no folder is named after. The first is Canvas's own number, which may equal a classmate's student ID."""
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_PARTICIPANT = re.compile(r"(\D+?) ?(\d+)")


@dataclass(frozen=True)
class Roster:
    system: str
    header: list[str]
    rows: dict[Student, list[str]]
    about: int
    """How many of the first columns say who a student is."""
    column: int | None
    """That of the marks. None if Canvas has no such assignment yet."""
    title: str
    maximum: str
    """What the system marks out of, as it writes that number. It may be empty."""

    def mark_of(self, student: Student) -> str:
        """What the grade book has for them already, if anything."""
        return "" if self.column is None else self.rows[student][self.column].strip().removeprefix("-")

    def enrol(self, submissions: Sequence[Submission]) -> list[Submission]:
        """Gives each submission its student from the list, and each student without one an empty submission."""
        owners = [self.owners(submission.student) for submission in submissions]
        claims = Counter(student for students in owners for student in students)
        enrolled = []
        for submission, students in zip(submissions, owners, strict=True):
            rows = [student for student in students if claims[student] == 1]
            own = [replace(submission, student=row, row=row, handed_in_as=submission.student) for row in rows]
            enrolled += own or [submission]
        return enrolled + [Submission(student, row=student) for student in self.rows if claims[student] != 1]

    def owners(self, student: Student) -> list[Student]:
        """A system's ID counts only in that system. Other work needs an ID, address, login or name that one row has."""
        if student in self.rows:
            return [student]
        if student.system == self.system == CANVAS:
            return [known for known in self.rows if known.id == student.id]
        if student.system == self.system == MOODLE:
            return self._in_moodle(student)
        if student.system in (CANVAS, MOODLE):
            named = [known for known in self.rows if _words(known.name) == _words(student.name)]
            return named if len(named) == 1 and student.name != student.id else []
        found = self._labelled(student.id) | self._labelled(student.email) or self._labelled(student.name)
        return list(found) if len(found) == 1 else []

    def _in_moodle(self, student: Student) -> list[Student]:
        """A folder's number is a participant's or a group's, so it counts only where the name bears it out."""
        name = _in_a_folder(student.name)
        numbered = [known for known in self.rows if known.id == student.id]
        for known in numbered:
            anonymous = self.rows[known][0].rstrip("0123456789")
            if name in (_in_a_folder(known.name), _in_a_folder(anonymous)):
                return [known]
        if groups := self._groups.get(name):
            return [known for members in groups.values() for known in members] if len(groups) == 1 else []
        # Older versions put the group before a member's name, and a site may show more of a name in one place.
        words = set(re.findall(r"\w+", name))
        return [known for known in numbered if set(re.findall(r"\w+", _in_a_folder(known.name))) <= words]

    @cached_property
    def _groups(self) -> dict[str, dict[str, list[Student]]]:
        """For the name of a folder, the groups that Moodle would give it, with their members. `&` may become `amp;`."""
        groups: dict[str, dict[str, list[Student]]] = {}
        for known, row in self.rows.items():
            for cell in set(filter(None, row[2 : self.about])):
                for name in {_in_a_folder(cell), _in_a_folder(escape(cell, quote=False))}:
                    groups.setdefault(name, {}).setdefault(cell, []).append(known)
        return groups

    def _labelled(self, text: str) -> set[Student]:
        """The row that has this text, if exactly one has."""
        found = self._labels.get(_words(text), set()) if text else set()
        return found if len(found) == 1 else set()

    @cached_property
    def _labels(self) -> dict[tuple[str, ...], set[Student]]:
        """Moodle's headers may be in any language. There, a column that several students share says nothing of one."""
        columns = [k for k, title in enumerate(self.header[: self.about]) if title not in _NOT_PERSONAL]
        if self.system == MOODLE:
            cells = {k: [row[k] for row in self.rows.values() if row[k]] for k in columns}
            columns = [k for k in columns if len(set(cells[k])) == len(cells[k])]
        labels: dict[tuple[str, ...], set[Student]] = {}
        for known, row in self.rows.items():
            texts = [known.name, f"{known.name} ({known.id})"]  # The latter is the folder of a namesake's hand-out.
            texts += [text for k in columns for text in (row[k], row[k].partition("@")[0])]
            for text in texts:
                labels.setdefault(_words(text), set()).add(known)
        return labels


def _in_a_folder(name: str) -> str:
    return " ".join(_words(as_moodle_writes(name)))


def _words(text: str) -> tuple[str, ...]:
    """`Lovelace, Ada` is the same name as `ada_lovelace`. The parts of a login such as li.wei keep their order."""
    text = unicodedata.normalize("NFC", text).casefold()
    return tuple(re.findall(r"[^\s_]+", " ".join(reversed(text.split(",", 1)))))


def read_names(path: Path) -> Roster:
    """A class that has no grade book: one name or login on each line."""
    if not (names := [name for line in read_file(path).splitlines() if (name := line.strip())]):
        raise LabError(f"{path} is empty. Write one student's name or login on each line.")
    if any("\N{REPLACEMENT CHARACTER}" in name for name in names):
        raise LabError(f"{path} has a name that is not in UTF-8. Save the file in UTF-8.")
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise LabError(f"{path} has {twice[0]!r} twice. Give each student a name of their own, such as a login.")
    return Roster("a list", [], {Student(name): [name] for name in names}, 1, None, "", "")


def read_roster(path: Path, assignment: str | None = None) -> Roster:
    """Canvas's export of the grade book, or Moodle's grading worksheet. `assignment` is a title in the former."""
    try:
        table = _table(path)
        header, *rows = ([cell.strip() for cell in row] for row in table)
        if "Section" in header and "ID" in header[1:3]:
            return _canvas(header, rows, assignment or ASSIGNMENT)
        if not all(_PARTICIPANT.fullmatch(row[0].strip()) for row in rows):
            raise LabError(
                "is neither Canvas's export of the grade book, whose first line has Student, ID and Section, nor "
                "Moodle's grading worksheet, whose rows start like 'Participant 101'."
            )
        if assignment:
            raise LabError("is Moodle's worksheet, which is for one assignment. Leave out --assignment.")
        return _moodle(header, rows, table[1:])
    except LabError as error:
        raise LabError(f"{path} {error}") from None


def _table(path: Path) -> list[list[str]]:
    if len(content := on_disk(path).read(limits.UPLOAD_BYTES) if path.is_file() else b"") > limits.UPLOAD_BYTES:
        raise LabError(f"is longer than the limit of {limits.UPLOAD_BYTES // 1024**2} MiB.")
    try:
        text = content.decode("utf-8-sig").lstrip()
        separator = max(",;\t", key=text.partition("\n")[0].count)
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        rows = [row for row in reader if "".join(row).strip()]
    except (UnicodeDecodeError, csv.Error):
        raise LabError("is no CSV file in UTF-8. Use the export as it is, or save it as 'CSV UTF-8'.") from None
    if len(rows) < 2:
        raise LabError("is missing or lists no student. Name the CSV file that Canvas or Moodle exports.")
    return [row + [""] * (len(rows[0]) - len(row)) for row in rows]


def _canvas(header: list[str], rows: list[list[str]], assignment: str) -> Roster:
    about, names = header.index("Section") + 1, header.index("ID")
    title = re.compile(rf"{re.escape(assignment.strip())}( \(\d+\))?", re.IGNORECASE)
    columns = [column for column in range(about, len(header)) if title.fullmatch(header[column])]
    if len(columns) > 1:
        raise LabError(f"has several assignments of this title. Give one in full, like {header[columns[0]]!r}.")
    points = next((row for row in rows if POINTS_POSSIBLE in row[0]), [""] * len(header))
    listed = [row for row in rows if row is not points and any(row[:about])]
    if faulty := [row for row in listed if not row[names].isdecimal()]:
        raise LabError(f"has the ID {faulty[0][names]!r} for {faulty[0][0]!r}. Use the export as it is.")
    students = _once([(Student(", ".join(row[:names]), CANVAS, row[names]), row) for row in listed])
    if not columns:
        return Roster(CANVAS, header, students, about, None, assignment, "")
    if (maximum := points[columns[0]]) and not _NUMBER.fullmatch(maximum):
        raise LabError(f"has {maximum!r} as the points of {header[columns[0]]!r}. Name an assignment that takes marks.")
    return Roster(CANVAS, header, students, about, columns[0], header[columns[0]], maximum)


def _moodle(header: list[str], rows: list[list[str]], as_typed: list[list[str]]) -> Roster:
    """The headers are in the teacher's language. In each, the grade stands just before the maximum grade."""

    def is_maximum(column: int) -> bool:
        return all(row[column] == rows[0][column] for row in rows) and bool(_NUMBER.fullmatch(rows[0][column]))

    before_maximum = [column - 1 for column in range(2, len(header)) if is_maximum(column)]
    of_numbers = [column for column in before_maximum if all(_NUMBER.fullmatch(row[column] or "0") for row in rows)]
    column = header.index("Grade") if "Grade" in header else max(of_numbers, default=0)
    if column not in before_maximum:
        raise LabError(
            "needs a column of grades, and then one with the same maximum grade in every row. "
            "Let the assignment be graded in points, and use its worksheet as it is."
        )
    has_names = column > 1 and len({row[1] for row in rows}) > len(rows) / 2  # With blind marking it has none.
    students = [
        (Student(row[has_names], MOODLE, re.sub(r"\D", "", row[0])), row[: column + 2] + typed[column + 2 :])
        for row, typed in zip(rows, as_typed, strict=True)
    ]
    return Roster(MOODLE, header, _once(students), column, column, header[column], rows[0][column + 1])


def _once(students: list[tuple[Student, list[str]]]) -> dict[Student, list[str]]:
    if twice := [id for id, count in Counter(student.id for student, _ in students).items() if count > 1]:
        raise LabError(f"has more than one row for the ID {twice[0]}. Keep one.")
    return dict(students)
