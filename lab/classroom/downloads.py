"""Finds the students in a download. Its format is decided once, from all of it, and a doubtful one is refused.

So each student's mark depends on their own files alone, and each file is some student's or is listed as nobody's.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from lab.analysis.findings import listing
from lab.classroom.archives import ARCHIVE, Allowance, Entry, as_folder, on_disk, reading
from lab.classroom.evidence import (
    PAGE_DOWNLOAD,
    is_from_canvas,
    may_be_a_student,
    may_hold_all,
    require_no_unpacked_folder,
    require_one_student_each,
)
from lab.classroom.exercise import Exercise
from lab.classroom.file_names import canvas_name, moodle_name, own_name
from lab.classroom.gradescope import METADATA, submitters
from lab.classroom.handout import STATEMENTS
from lab.classroom.roster import Roster
from lab.classroom.students import CANVAS, GRADESCOPE, MOODLE, Student, Submission
from lab.classroom.submissions import HandedIn, found_in
from lab.errors import LabError


@dataclass(frozen=True)
class Download:
    submissions: list[Submission]
    loose: list[str]
    """What belongs to no student. It holds no work, or only copies of theirs."""
    system: str = ""
    is_own: bool = False
    """It is one student's own folder or archive, and no class."""


def read_download(
    path: Path, exercises: Sequence[Exercise], roster: Roster | None = None, apart_from: Iterable[Path] = ()
) -> Download:
    """`path` is a folder or an archive. The roster serves only as evidence of the format."""
    if not path.exists():
        raise LabError(f"There is no {path}. Name the download, or the folder that holds one folder for each student.")
    with ExitStack() as stack:
        reader = _Reader(exercises, roster, {os.path.realpath(other) for other in apart_from}, stack)
        try:
            download = reader.download(reader.opened(on_disk(Path(os.path.abspath(path)))))
        except LabError as error:
            raise LabError(f"{path} {error}") from None
    if not download.submissions:
        raise LabError(
            f"There is no student's work in {path}. Name a download of Canvas, Moodle or Gradescope, a folder with "
            "one folder or archive for each student, or your own course folder."
        )
    return download


@dataclass
class _Reader:
    """Its errors continue a sentence that starts with the download's name."""

    exercises: Sequence[Exercise]
    roster: Roster | None
    excluded: set[str]
    stack: ExitStack

    def opened(self, entry: Entry) -> Entry:
        if entry.open is None:
            return entry
        with reading():
            return as_folder(entry.name, self.stack.enter_context(entry.open()), Allowance())

    def download(self, folder: Entry) -> Download:
        entries = self._entries(folder)
        return (
            self._gradescope(entries)
            or self._moodle(entries)
            or self._canvas(entries)
            or self._own(folder, entries)
            or self._unwrapped(folder, entries)
            or self._plain(entries)
        )

    def _entries(self, folder: Entry) -> list[Entry]:
        return [e for e in folder.children() if not e.path or os.path.realpath(e.path) not in self.excluded]

    def _work(self, *entries: Entry) -> HandedIn:
        return found_in(entries, self.exercises)

    def _gradescope(self, entries: list[Entry]) -> Download | None:
        if not (metadata := next((e for e in entries if e.name == METADATA and e.open), None)):
            return None
        people = submitters(metadata)
        works = {entry.name: self._work(entry) for entry in entries if people.get(entry.name)}
        submissions = [Submission(student, work) for name, work in works.items() for student in people[name]]
        rest = [entry for entry in entries if entry.name not in works and entry is not metadata]
        return self._whole(GRADESCOPE, submissions, rest, entries)

    def _moodle(self, entries: list[Entry]) -> Download | None:
        owned: dict[Student, list[Entry]] = {}
        for entry in entries:
            if found := moodle_name(entry.name):
                owned.setdefault(Student(found["name"], MOODLE, found["id"] or ""), []).append(entry)
        if not owned:
            return None
        submissions = [Submission(student, self._work(*own)) for student, own in owned.items()]
        return self._whole(MOODLE, submissions, [e for e in entries if not moodle_name(e.name)], entries)

    def _canvas(self, entries: list[Entry]) -> Download | None:
        owned: dict[Student, list[Entry]] = {}
        late = set()
        for entry in entries:
            if found := canvas_name(entry.name):
                owned.setdefault(student := Student(found["name"] or found["id"], CANVAS, found["id"]), []).append(
                    entry
                )
                if found["late"]:
                    late.add(student)
        if not owned:
            return None
        submissions = [Submission(student, self._work(*own), student in late) for student, own in owned.items()]
        rest = [entry for entry in entries if not canvas_name(entry.name)]
        named = [entry for own in owned.values() for entry in own]
        if not is_from_canvas(named, len(self._unowned_work(submissions, rest, entries)), self.exercises, self.roster):
            return None
        return self._whole(CANVAS, submissions, rest, entries)

    def _own(self, folder: Entry, entries: list[Entry]) -> Download | None:
        """A hand-out, the page's archive, or answers that lie at the top, with nobody else's work beside them."""
        is_hand_out = folder.name.startswith(PAGE_DOWNLOAD) or any(entry.name == STATEMENTS for entry in entries)
        files = self._work(*(entry for entry in entries if not may_hold_all(entry)))
        if not (is_hand_out or files.answers):
            return None
        works = {entry.name: self._work(entry) for entry in entries}
        others = [e for e in entries if works[e.name].begun and self._may_be_another(e, works[e.name], is_hand_out)]
        mine = self._work(*(entry for entry in entries if entry not in others)).begun
        if len(others) > 1:
            return None
        # One more folder, such as a backup, is part of a hand-out if it adds nothing to the work, or is all of it.
        if others and mine and not (is_hand_out and works[others[0].name].begun.keys() <= mine.keys()):
            return None
        if others and not is_hand_out and may_hold_all(others[0]):
            return None
        beside = [Submission(Student(ARCHIVE.sub("", entry.name)), works[entry.name]) for entry in others]
        require_one_student_each(beside, self.exercises, self.roster)
        student = Student(ARCHIVE.sub("", folder.name))
        return Download([Submission(student, self._work(replace(folder, members=entries)))], [], is_own=True)

    def _may_be_another(self, entry: Entry, work: HandedIn, is_hand_out: bool) -> bool:
        if own_name(entry.name)[0] != entry.name:
            return True
        is_notebook = any(answer.cell for answer in work.begun_answers)
        may_be_whole = may_hold_all(entry) or (is_notebook and not is_hand_out)
        return may_be_whole and may_be_a_student(entry.name, self.exercises)

    def _unwrapped(self, folder: Entry, entries: list[Entry]) -> Download | None:
        """A lone folder or archive is a student, unless it is only the wrapping of a download."""
        if len(owned := _by_name(entries)) != 1:
            return None
        lone = max(*owned.values(), key=lambda entry: entry.is_folder)
        # No link is followed on the way to the students, and no archive within an archive.
        if (lone.path and lone.is_folder and lone.path.is_symlink()) or not (folder.path or lone.is_folder):
            return None
        try:
            inner = self.download(self.opened(lone))
        except LabError:
            if not folder.path:
                raise
            return None
        # An archive of a folder is that folder. On the disk, the user has named the folder above, and may mean it.
        is_class = len(inner.submissions) > 1 and (inner.system or not folder.path)
        if not (is_class or inner.system in (MOODLE, GRADESCOPE)):
            return None
        outer = self._whole(inner.system, inner.submissions, [e for e in entries if not may_hold_all(e)], entries)
        return replace(inner, loose=[*outer.loose, *inner.loose])

    def _plain(self, entries: list[Entry]) -> Download:
        rest = [entry for entry in entries if not may_hold_all(entry) or self._is_the_source(entry, entries)]
        owned = _by_name([entry for entry in entries if entry not in rest])
        submissions = [Submission(Student(name), self._work(*own)) for name, own in owned.items()]
        require_one_student_each(submissions, self.exercises, self.roster)
        require_no_unpacked_folder(submissions)
        return self._whole("", submissions, rest, entries)

    def _whole(self, system: str, submissions: list[Submission], rest: list[Entry], entries: list[Entry]) -> Download:
        """Work among the rest is refused, unless the roster says whose it is, as for work that came by mail."""
        unowned = self._unowned_work(submissions, rest, entries)
        for name, own in _by_name(unowned).items():
            if system and self.roster and self.roster.owners(Student(name)):
                submissions = [*submissions, Submission(Student(name), self._work(*own))]
                rest = [entry for entry in rest if entry not in own]
        if not (names := listing([entry.name for entry in unowned if entry in rest])):
            return Download(submissions, [entry.name for entry in rest], system)
        if system:
            raise LabError(
                f"is a download of {system}, but has work that {system} did not name: {names}. Move that out, or put "
                "it into a folder that is named after its student in the --roster."
            )
        raise LabError(
            f"has work that lies in no student's folder: {names}. Give each student a folder, or move it "
            "out. If all is one student's, put it into an otherwise empty folder, and name that."
        )

    def _unowned_work(self, submissions: list[Submission], rest: list[Entry], entries: list[Entry]) -> list[Entry]:
        """Apart from the download's own archive, and from what came out when a student's archive was unpacked."""
        packed = {
            (answer.parts[-1], answer.text)
            for submission in submissions
            for answer in (submission.work.begun_answers if submission.work else ())
            if ARCHIVE.search(answer.parts[0])
        }

        def is_unowned(entry: Entry) -> bool:
            held = {(answer.parts[-1], answer.text) for answer in self._work(entry).begun_answers}
            return bool(held if ARCHIVE.search(entry.name) else held - packed)

        return [entry for entry in rest if not self._is_the_source(entry, entries) and is_unowned(entry)]

    def _is_the_source(self, entry: Entry, entries: list[Entry]) -> bool:
        """The archive that the other entries were unpacked from."""
        if entry.is_folder or not ARCHIVE.search(entry.name):
            return False
        try:
            with ExitStack() as stack:
                inside = replace(self, stack=stack).opened(entry).children()
        except LabError:
            return False
        if not {one.name for one in inside} <= {one.name for one in entries if one is not entry}:
            return False
        if any(one.name == METADATA or own_name(one.name)[0] != one.name for one in inside):
            return True
        return sum(may_hold_all(one) and may_be_a_student(one.name, self.exercises) for one in inside) > 1


def _by_name(entries: list[Entry]) -> dict[str, list[Entry]]:
    """The folders and archives. An archive and the folder of the same name are one hand-in."""
    owned: dict[str, list[Entry]] = {}
    for entry in filter(may_hold_all, entries):
        owned.setdefault(entry.name if entry.is_folder else ARCHIVE.sub("", entry.name), []).append(entry)
    return owned
