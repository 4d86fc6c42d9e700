"""The file that Canvas or Moodle imports. It changes only the cells of students whose work was marked."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from lab.analysis.findings import listing
from lab.classroom.exercise import Exercise
from lab.classroom.file_names import own_name, plain_name
from lab.classroom.grading import MARKED, NEEDS_A_LOOK, Graded
from lab.classroom.roster import POINTS_POSSIBLE, Roster
from lab.classroom.students import CANVAS, Student, Submission
from lab.errors import LabError
from lab.files.numerals import is_number
from lab.files.spreadsheet import Verbatim, csv_text

_SET_SHARE = 0.1
"""Of the students with work. An exercise that fewer have begun was probably not set, and they worked ahead."""
_MODIFIED = re.compile(r"-|(?=.*\d{4}).*\d[:.]\d\d.*")
"""A time of the last change in Moodle's worksheet, in any language."""


class LeftOut(StrEnum):
    """Why the import has no mark for a student."""

    NO_WORK = "No work was found for {}. The import leaves their marks as they are."
    NO_ROW = "The roster has no single row for {}. Enter their marks by hand."
    NO_NUMBER = "The grade book has an entry such as EX for {}. The import leaves it as it is."
    UNMARKED = "Work of {} could not be marked. The import leaves their marks as they are. See the class page."


def require_that_all_were_set(submissions: Sequence[Submission], exercises: Sequence[Exercise]) -> None:
    """A total over exercises that the class was never set would go into the grade book as a very low mark."""
    begun = [one.work.begun for one in submissions if one.work and one.work.begun]
    counts = Counter(name for names in begun for name in names)
    names = [exercise.name for exercise in exercises if counts[exercise.name] >= math.ceil(_SET_SHARE * len(begun))]
    if len(names) < len(exercises):
        notebooks = dict.fromkeys(exercise.notebook or exercise.name for exercise in exercises)
        names = names or list(counts)
        raise LabError(
            f"The total would count {len(exercises)} exercises, but the class has handed in {listing(names, 100)}. "
            f"To count only those, add: --only {' '.join(names)}\n"
            f"To count them all, with 0 for the rest, add: --only {' '.join(notebooks)}"
        )


@dataclass(frozen=True)
class Import:
    roster: Roster
    students: Sequence[Graded]

    @property
    def out_of(self) -> float:
        return self.students[0].out_of

    @property
    def scale(self) -> float:
        return float(self.roster.maximum.replace(",", ".") or 0) or self.out_of

    def left_out(self, graded: Graded) -> LeftOut | None:
        if not graded.has_handed_in:
            return LeftOut.NO_WORK
        if graded.row is None:
            return LeftOut.NO_ROW
        if (cell := self.roster.mark_of(graded.row)) and not is_number(cell):
            return LeftOut.NO_NUMBER
        statuses = {result.status for result in graded.results}
        if statuses & set(NEEDS_A_LOOK) or not statuses & set(MARKED):
            return LeftOut.UNMARKED
        # A file that was not read may hold a missing answer. Its name may say so, or a mark that was entered by hand.
        lacking = [plain_name(result.exercise.name) for result in graded.results if result.status not in MARKED]
        unread = [plain_name(own_name(place.rpartition("/")[2])[0]) for place in graded.unread]
        if any(cell or exercise in name for exercise in lacking for name in unread):
            return LeftOut.UNMARKED
        return None

    def text(self) -> str:
        marks = {
            graded.row: f"{round(graded.total * self.scale / (self.out_of or 1), 2):g}"
            for graded in self.students
            if graded.row and not self.left_out(graded)
        }
        return self._for_canvas(marks) if self.roster.system == CANVAS else self._for_moodle(marks)

    def _for_canvas(self, marks: dict[Student, str]) -> str:
        """Canvas takes every cell as it stands, an empty or outdated one too. So the other students get no row."""
        roster, about = self.roster, self.roster.about
        points = [f"    {POINTS_POSSIBLE}", *[""] * (about - 1), f"{self.scale:g}"]
        rows = [[*row[:about], marks[student]] for student, row in roster.rows.items() if student in marks]
        return csv_text([[*roster.header[:about], Verbatim(roster.title)], points, *rows])

    def _for_moodle(self, marks: dict[Student, str]) -> str:
        """Moodle passes over an empty grade, and over a row that has changed since the worksheet was made.

        It does read the instructor's feedback, which follows the time of the last change and goes back as it came.
        """
        roster, about = self.roster, self.roster.about
        columns = range(about + 2, len(roster.header))
        times = [k for k in columns if all(_MODIFIED.fullmatch(row[k].strip()) for row in roster.rows.values())]
        feedback = max(times) + 1 if times else max(columns, default=about + 2)
        rows = []
        for student, row in roster.rows.items():
            mark = (
                marks[student].replace(".", "," if "," in roster.maximum else ".") if student in marks else row[about]
            )
            rows.append([*row[:about], mark, *row[about + 1 : feedback], *map(Verbatim, row[feedback:])])
        return csv_text([roster.header, *rows])
