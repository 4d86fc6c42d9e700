"""The two questions about a download that no single name answers: is it Canvas's, and is a folder one student's?"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lab.analysis.findings import listing
from lab.classroom.archives import ARCHIVE, Entry
from lab.classroom.exercise import Exercise
from lab.classroom.file_names import attempt_of, canvas_name, moodle_name, plain_name
from lab.classroom.loading import OWN_SET
from lab.classroom.roster import Roster
from lab.classroom.students import CANVAS, Student, Submission
from lab.classroom.submissions import Answer, HandedIn
from lab.classroom.versions import FOLDER
from lab.errors import LabError

PAGE_DOWNLOAD = "my-work"
"""The name of the archive that the dashboard gives a student."""

_PART = re.compile(
    r"(week|day|lab|hw|part|task|exercise|ex|problem|question|attempt|version|v)-?\d\d?|exercises-.*"
    r"|(old|new|final|draft|copy|backup)s?-?\d*"
)


def is_from_canvas(
    entries: Sequence[Entry], other_hand_ins: int, exercises: Sequence[Exercise], roster: Roster | None
) -> bool:
    """Whether Canvas named these entries, which all have the shape of its names.

    People also make such names: `hw_3_1001_north.zip` may be upload 1001 of user 3, or the homework of student 1001.
    Where the answer is open and it decides whether two files are one student's, this raises an error.
    """
    stems = tuple(ARCHIVE.sub("", entry.name) for entry in entries if not entry.is_folder)
    users: dict[str, list[re.Match[str]]] = {}
    packed = Counter[str]()
    for entry in entries:
        is_unpacked_copy = entry.is_folder and entry.name.startswith(stems)
        if (found := canvas_name(entry.name)) and not is_unpacked_copy:
            users.setdefault(found["id"], []).append(found)
            if may_hold_all(entry) and not attempt_of(entry.name)[1]:
                packed[found["id"]] += may_be_a_student(found["file"] or "", exercises)
    if not stems or any(len({file["name"] for file in files}) > 1 for files in users.values()):
        return False

    names = {user: files[0]["name"] for user, files in users.items()}
    rows = {known.id: known.name for known in roster.rows} if roster and roster.system == CANVAS else {}
    sure = [user for user in users if _is_named(rows.get(user, ""), names[user]) or all(map(_has_a_sign, users[user]))]
    if _is_most(sure, users):
        return True
    uploads = [file["upload"] for files in users.values() for file in files if file["upload"]]
    if other_hand_ins >= len(users) or (len(set(uploads)) < len(uploads) and all(map(may_hold_all, entries))):
        return False

    # A pattern that a course prescribes starts alike for all, while Canvas starts with each student's name.
    hand_ins = [max(packed[user], _repeats(files), 1) for user, files in users.items()]
    starts = len(set(names.values()))
    is_varied = (starts > 1 and 2 * hand_ins.count(1) > sum(hand_ins)) or starts > 3 * max(hand_ins)
    if strangers := [user for user in users if user in rows and user not in sure]:
        # The roster has these IDs under other names. Only groups explain that: Canvas gives theirs a member's ID.
        is_a_classmate = any(_is_named(name, names[user]) for user in strangers for name in rows.values())
        return is_varied and _is_most([*sure, *strangers], users) and not is_a_classmate
    if is_varied or len(most := max(users.values(), key=len)) == 1:
        return True
    raise LabError(
        f"has {listing([file.string for file in most], 3)}. These may be Canvas's names for the files of one student, "
        "or the hand-ins of several. If they are from Canvas, give its grade book as --roster. Otherwise put each "
        "student's files into a folder of their own."
    )


def may_hold_all(entry: Entry) -> bool:
    """A folder or an archive, and so perhaps the whole hand-in of a student."""
    return entry.is_folder or bool(ARCHIVE.search(entry.name))


def _is_most(some: Sequence[str], users: dict[str, list[re.Match[str]]]) -> bool:
    return 2 * len(some) > len(users)


def _repeats(files: Sequence[re.Match[str]]) -> int:
    """How often one user has one name of a file. One answer twice may come from two downloads that were joined."""
    name, most = Counter(file["file"] or "" for file in files).most_common(1)[0]
    return most if most > 2 or ARCHIVE.search(name) else 0


def _has_a_sign(file: re.Match[str]) -> bool:
    """Of lateness, of anonymous grading or of a text entry, as Canvas writes them."""
    return "LATE" in (file["late"] or "") or not file["id"].isdecimal() or not file["file"]


def _is_named(full_name: str, prefix: str) -> bool:
    """Canvas writes `Smith, Al` as `smithal`."""
    last, _, first = full_name.casefold().partition(",")
    forms = {re.sub(r"[\W_]", "", form) for form in (last, last + first, first + last)}
    return re.sub(r"[\W_]", "", prefix.casefold()) in forms - {""}


def may_be_a_student(name: str, exercises: Sequence[Exercise], owner: str = "") -> bool:
    """Not so a folder, archive or notebook that is named after a part of the course, such as `week 2`."""
    stem = plain_name(_stem(name)).removeprefix(f"{plain_name(owner)}-")
    parts = {PAGE_DOWNLOAD, FOLDER, OWN_SET, *(plain_name(part) for e in exercises for part in (e.name, e.notebook))}
    return not (_PART.fullmatch(stem) or {stem, attempt_of(stem)[0].rstrip("-")} & parts)


def _stem(name: str) -> str:
    return ARCHIVE.sub("", name).removesuffix(".ipynb")


def require_one_student_each(
    submissions: Sequence[Submission], exercises: Sequence[Exercise], roster: Roster | None
) -> None:
    """Refuses plain folders that may be sections of the class, as in `monday/north/` and `monday/south/`.

    A student may have subfolders too. Those with different work would add up to one mark, so each must have a name that
    most hand-ins use. Those with the same texts are taken for copies, unless they outnumber the folders beside them.
    """
    ways = {one.student: _ways(one.student, one.work, exercises) for one in submissions if one.work and one.work.begun}
    uses = Counter(name for own in ways.values() for name in {name for way in own for name in way})
    doubtful: dict[Student, list[str]] = {}
    for student, own in ways.items():
        if len(named := _named_by_a_system(own)) > 1:
            raise _several(student, named)
        if not (branches := _branches(own)) or (roster and roster.owners(student)):
            continue
        answered = Counter(name for finds in branches.values() for name in {find.exercise for find in finds})
        begun = [{(one.exercise, one.answer.text) for one in finds if one.is_begun} for finds in branches.values()]
        are_alike = max(answered.values()) > 1
        if (
            not may_be_a_student(student.name, exercises)
            or (roster and len({row for name in branches for row in roster.owners(Student(name))}) > 1)
            or (are_alike and set().union(*begun) not in begun)  # Then none of them is a mere backup.
            or (not are_alike and any(uses[name] <= max(len(ways) / 2, 1) for name in branches))
        ):
            raise _several(student, list(branches))
        if are_alike:
            doubtful[student] = list(branches)
    has_answers_on_top = any(() in own for own in ways.values())
    if sum(map(len, doubtful.values())) > len(ways) - len(doubtful) + has_answers_on_top:
        raise _several(*max(doubtful.items(), key=lambda item: len(item[1])))


class _Find(NamedTuple):
    exercise: str
    answer: Answer
    is_begun: bool


_Ways = dict[tuple[str, ...], list[_Find]]
"""Answers and starters, by those names on the way to them that may be a student's."""


def _ways(student: Student, work: HandedIn, exercises: Sequence[Exercise]) -> _Ways:
    ways: _Ways = {}
    for exercise, answers in work.answers.items():
        for answer in answers:
            names = (name for name in answer.parts[: None if answer.cell else -1] if _stem(name) != student.name)
            way = tuple(_stem(name) for name in names if may_be_a_student(name, exercises, student.name))
            if (is_begun := answer in work.begun.get(exercise, ())) or way:
                ways.setdefault(way, []).append(_Find(exercise, answer, is_begun))
    return ways


def _branches(ways: _Ways) -> dict[str, list[_Find]]:
    """The names at which the ways part, each with what lies below it. An answer above them hides those below."""
    for depth in range(max(map(len, ways))):
        above = {find.exercise for way, finds in ways.items() if len(way) == depth for find in finds if find.is_begun}
        below = {way: [one for one in own if one.exercise not in above] for way, own in ways.items() if way[depth:]}
        ways = {way: finds for way, finds in below.items() if finds}
        names = {way[depth] for way in ways}
        branches: dict[str, list[_Find]] = {}
        for way, finds in sorted(ways.items(), key=lambda item: item[0]):
            first = attempt_of(way[depth])[0]
            branches.setdefault(first if first in names else way[depth], []).extend(finds)
        if len(branches) > 1:
            return branches
    return {}


def _named_by_a_system(ways: _Ways) -> list[str]:
    """One name for each person that Canvas or Moodle names on the way to the answers."""
    names = (name for finds in ways.values() for find in finds for name in find.answer.parts)
    found = filter(None, (moodle_name(name) or canvas_name(name) for name in names))
    return sorted({(name["name"], name["id"]): name.string for name in found}.values())


def require_no_unpacked_folder(submissions: Sequence[Submission]) -> None:
    """`course/` beside a `north.zip` that holds that very folder would be taken for one more student."""
    begun = {one.student.name: one.work.begun_answers for one in submissions if one.work}
    packed = {
        (answer.parts[1:], answer.text): answer.parts[0]
        for name, answers in begun.items()
        for answer in answers
        if ARCHIVE.search(answer.parts[0]) and _stem(answer.parts[0]) == name and answer.parts[1:2] != (name,)
    }
    for name, answers in begun.items():
        if archive := next(filter(None, (packed.get(((name, *one.parts), one.text)) for one in answers)), None):
            raise LabError(
                f"has the folder {name}, which {archive} holds too. Remove it, or rename it if it is a student's."
            )


def _several(student: Student, names: Sequence[str]) -> LabError:
    return LabError(
        f"has {student.name}, which may hold the work of several students: {listing(names, 3)}. If so, grade "
        f"{student.name} by itself, or move them up beside it. If it is one student's, put their answers side by side, "
        "or give a --roster that names them."
    )
