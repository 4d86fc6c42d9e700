"""`lab grade`."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lab.analysis.findings import listing
from lab.classroom.archives import on_disk
from lab.classroom.class_page import class_page
from lab.classroom.downloads import read_download
from lab.classroom.evidence import PAGE_DOWNLOAD
from lab.classroom.exercise import Exercise
from lab.classroom.feedback import feedback_page, is_feedback_page
from lab.classroom.grade_book import Import, LeftOut, require_that_all_were_set
from lab.classroom.gradescope import autograded_student
from lab.classroom.grading import Graded, as_it_is, grade
from lab.classroom.handout import STATEMENTS
from lab.classroom.loading import OWN_SET, SETTINGS, Edition, list_exercises, shipped_set
from lab.classroom.mark_files import details_table, gradescope_results, marks_table
from lab.classroom.personal import Personal
from lab.classroom.roster import ASSIGNMENT, read_roster
from lab.classroom.students import CANVAS, MOODLE, Student, Submission, with_distinct_names
from lab.classroom.submissions import found_in
from lab.cli import SUCCESS, options
from lab.cli.handout import add_set_options, chosen_exercises, only
from lab.errors import LabError
from lab.files.outputs import Outputs
from lab.files.writing import require_writable, write_file

_NAME_BYTES = 250
"""With `.html`, as much as file systems take."""


def configure(parser: argparse.ArgumentParser) -> None:
    what = "a download of Canvas, Moodle or Gradescope, one folder for each student, or your own work; zipped or not"
    parser.add_argument("submissions", type=Path, metavar="SUBMISSIONS", help=what)
    parser.add_argument("--csv", type=Path, metavar="FILE", help="gets one row for each student")
    parser.add_argument("--feedback", type=Path, metavar="DIR", help="gets their pages; FILE-feedback by default")
    parser.add_argument("--seed", type=options.whole_number, default=0, help="varies the runs; keep yours private")
    add_set_options(parser)
    book = parser.add_argument_group("for the grade book")
    book.add_argument("--roster", type=Path, metavar="FILE", help="Canvas's exported grades, or Moodle's worksheet")
    book.add_argument("--assignment", metavar="TITLE", help=f"Canvas's column for the marks; {ASSIGNMENT} by default")
    book.add_argument("--gradescope", type=Path, metavar="FILE", help="marks one submission, and gets its results.json")


def run(arguments: argparse.Namespace) -> int:
    if arguments.gradescope:
        _grade_one(arguments)
    elif arguments.csv:
        _grade_class(arguments)
    else:
        raise LabError("Say where the marks go: give --csv FILE, or --gradescope FILE in Gradescope's autograder.")
    return SUCCESS


def _grade_one(arguments: argparse.Namespace) -> None:
    options.refuse(arguments, "csv feedback roster assignment", "with --gradescope")
    if not arguments.submissions.exists():
        raise LabError(f"There is no {arguments.submissions}. Name the folder that holds the submission.")
    require_writable(arguments.gradescope)
    exercises, whole_set = chosen_exercises(arguments, arguments.seed)
    own = Personal.read(arguments.personal, arguments.seed).own if arguments.personal else as_it_is
    student = autograded_student(arguments.submissions) if arguments.personal else Student(arguments.submissions.name)
    submission = Submission(student, found_in([on_disk(arguments.submissions)], whole_set))
    [graded] = grade([submission], exercises, arguments.seed, own)
    write_file(arguments.gradescope, gradescope_results(graded))
    _report("[1/1]", graded)


@dataclass(frozen=True)
class _Places:
    """Where the files about a class go."""

    table: Path
    feedback: Path | None

    @property
    def home(self) -> Path:
        """A pipe or a device has no folder that other files could go into."""
        return (self.feedback or Path()) if self.table.exists() and not self.table.is_file() else self.table.parent

    @property
    def pages(self) -> Path:
        return self.feedback or self.beside("feedback")

    @property
    def files(self) -> list[Path]:
        return [self.table, self.beside("details.csv"), self.beside("class.html"), *map(self.book, (CANVAS, MOODLE))]

    @property
    def outputs(self) -> Outputs:
        return Outputs(self.home / f".{self.table.stem}-written.json", self.beside("earlier"))

    def beside(self, ending: str) -> Path:
        return self.home / f"{self.table.stem}-{ending}"

    def book(self, system: str) -> Path:
        return self.beside(f"{system.lower()}.csv")


def _grade_class(arguments: argparse.Namespace) -> None:
    if not arguments.roster:
        options.refuse(arguments, "assignment", "without --roster")
    roster = read_roster(arguments.roster, arguments.assignment) if arguments.roster else None
    personal = Personal.read(arguments.personal, arguments.seed) if arguments.personal else None
    places = _Places(arguments.csv, arguments.feedback)
    inputs = list(filter(None, (arguments.submissions, arguments.roster, arguments.exercises, arguments.personal)))
    if shared := {path.resolve() for path in inputs} & {path.resolve() for path in places.files}:
        raise LabError(f"The marks would replace {shared.pop()}. Give --csv another name.")

    apart_from = [*places.files, places.pages, places.outputs.earlier, *inputs]
    own_set = _own_hand_out(arguments, apart_from)
    exercises, whole_set = (
        (only(arguments.only, own_set), own_set) if own_set else chosen_exercises(arguments, arguments.seed)
    )
    class_list = roster or (personal.roster if personal else None)
    download = read_download(arguments.submissions, whole_set, class_list, apart_from)
    if roster and not arguments.only:
        require_that_all_were_set(download.submissions, exercises)
    for path in (*places.files[:2], places.pages / "student.html"):  # A fault must show before the class is marked.
        require_writable(path)
    if download.loose:
        _say(f"Not marked, since they belong to no student: {listing(download.loose, 20)}.")
    submissions = with_distinct_names(roster.enrol(download.submissions) if roster else download.submissions)
    students = []
    for number, graded in enumerate(
        grade(submissions, exercises, arguments.seed, personal.own if personal else as_it_is), 1
    ):
        students.append(graded)
        _report(f"[{number}/{len(submissions)}]", graded)
    _write(places, students, exercises, download.loose, Import(roster, students) if roster else None)


def _own_hand_out(arguments: argparse.Namespace, apart_from: Sequence[Path]) -> list[Exercise] | None:
    """The exercises of a student who grades their own work in a hand-out with a set or with numbers of its own.

    These are what `lab check` gives them there. With any option of an instructor, nothing in a hand-in is trusted.
    """
    path = arguments.submissions
    folder = path.parent if path.is_file() and path.name.startswith(PAGE_DOWNLOAD) else path
    if arguments.exercises or arguments.personal or arguments.roster or not (folder / STATEMENTS).is_file():
        return None
    has_own_set, variant = any(folder.glob(f"{OWN_SET}/*/{SETTINGS}")), Edition.of(folder).variant
    if not has_own_set and variant is None:
        return None
    exercises = list_exercises(folder / OWN_SET if has_own_set else shipped_set())
    if not read_download(path, exercises, apart_from=apart_from).is_own:
        return None
    _say(f"The exercises are taken from the hand-out in {folder}. An instructor gives --exercises or --personal.")
    return [Edition(variant=variant).read(exercise.folder) for exercise in exercises]


def _write(
    places: _Places, students: Sequence[Graded], exercises: Sequence[Exercise], loose: list[str], book: Import | None
) -> None:
    table, details, overview, *books = places.files
    files = {table: marks_table(students, exercises), details: details_table(students)}
    links = {}
    for graded, name in zip(students, _page_names(students), strict=True):
        files[places.pages / name] = feedback_page(graded)
        links[graded.student.name] = Path(os.path.relpath(places.pages / name, places.home)).as_posix()
    files[overview] = class_page(students, links, loose)
    if book:
        files[places.book(book.roster.system)] = book.text()
    unrecorded = [] if places.outputs.record.exists() else filter(is_feedback_page, places.pages.glob("*.html"))
    kept = places.outputs.replace(files, [*books, *unrecorded])
    print(f"The marks are in {table}, and the feedback pages in {places.pages}.")
    print(f"{overview} shows the class, and {details} says what stands behind each mark.")
    if book:
        _report_import(places.book(book.roster.system), book)
    if kept:
        copies = listing([str(path) for path in kept.values()])
        _say(f"warning: The new files lack what you may have edited in the old ones. Those are kept as {copies}.")


def _page_names(students: Sequence[Graded]) -> Iterator[str]:
    """A name may hold a slash, and a file system may not tell upper from lower case."""
    taken: set[str] = set()
    for number, graded in enumerate(students, 1):
        name = re.sub(r'[/\\:*?"<>|\x00-\x1f]' if os.name == "nt" else r"[/\x00]", "_", graded.student.name)
        while len(os.fsencode(name)) > _NAME_BYTES or name.casefold() in taken:
            name = f"{name[:50]}-{number}"
            number += len(students)
        taken.add(name.casefold())
        yield f"{name}.html"


def _report(progress: str, graded: Graded) -> None:
    _say(f"{progress} {graded.student.name}: {graded.total:g} of {graded.out_of:g}{', late' * graded.is_late}")
    if missing := [result.exercise.file_name for result in graded.results if result.status == "missing"]:
        _say(f"    missing: {listing(missing)}")
    for result in graded.results:
        if result.verdict.trouble and (result.answer or result.status == "ambiguous"):
            _say(f"    {result.exercise.name}: {result.verdict.trouble}")
    for problem in graded.problems:
        _say(f"    unreadable: {problem}")
    if graded.unread:
        _say(f"    not marked: {listing(graded.unread)}")


def _report_import(path: Path, book: Import) -> None:
    column = f"the {'new ' * (book.roster.column is None)}column {book.roster.title!r}"
    scaled = f", scaled from {book.out_of:g} to {book.scale:g} points" * (book.scale != book.out_of)
    print(f"Import {path} into {book.roster.system}. It has the totals in {column}{scaled}.")
    for reason in LeftOut:
        if names := [repr(graded.student.name) for graded in book.students if book.left_out(graded) is reason]:
            _say(f"warning: {reason.format(listing(names, len(names)))}")


def _say(line: str) -> None:
    """A student's characters must not steer the terminal."""
    print("".join(c if c.isprintable() else "?" for c in line), file=sys.stderr, flush=True)
