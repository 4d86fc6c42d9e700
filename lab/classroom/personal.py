"""Predictions of each student's own, which follow from the roster and the seed."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lab.classroom.allowed import derived_seed
from lab.classroom.exercise import Exercise
from lab.classroom.loading import Edition
from lab.classroom.roster import Roster, read_names, read_roster
from lab.classroom.students import Student, Submission


@dataclass(frozen=True)
class Personal:
    roster: Roster
    seed: int

    @classmethod
    def read(cls, path: Path, seed: int) -> Personal:
        return cls(read_names(path) if path.suffix.lower() == ".txt" else read_roster(path), seed)

    @cached_property
    def folders(self) -> dict[str, Student]:
        """The name of each student's hand-out. Namesakes gain their IDs."""
        plain = {student: re.sub(r'[/\\:*?"<>|\x00-\x1f]|^\.', "_", student.name)[:60] for student in self.roster.rows}
        uses = Counter(name.casefold() for name in plain.values())
        return {
            name if uses[name.casefold()] == 1 else f"{name} ({student.id or number})": student
            for number, (student, name) in enumerate(plain.items(), 1)
        }

    def variant(self, known: Student) -> int:
        """It does not depend on who else is on the roster, so students may join or leave."""
        return derived_seed(self.seed, known.id or known.name) % 10**8

    def own(self, exercise: Exercise, submission: Submission) -> Exercise | None:
        """The exercise as this student got it. None if that is unknown, because the roster has no single row."""
        if not exercise.is_prediction:
            return exercise
        for student in filter(None, (submission.row, submission.handed_in_as or submission.student)):
            is_folder = not student.system and student.name in self.folders
            if len(known := [self.folders[student.name]] if is_folder else self.roster.owners(student)) == 1:
                return Edition(variant=self.variant(known[0])).read(exercise.folder)
        return None
