"""Marks a whole class, and says for each mark what was marked."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Literal

from lab.analysis.findings import listing
from lab.capacity import worker_count
from lab.classroom.exercise import Exercise
from lab.classroom.marking import mark
from lab.classroom.marks import Mark, unmarked
from lab.classroom.runs import FaultyExercise
from lab.classroom.students import Student, Submission
from lab.classroom.submissions import Answer, HandedIn, best_answers
from lab.errors import LabError

Status = Literal["right", "partly right", "wrong", "untouched", "missing", "unreadable", "ambiguous", "not run"]
MARKED: tuple[Status, ...] = ("right", "partly right", "wrong")
NEEDS_A_LOOK: tuple[Status, ...] = ("unreadable", "ambiguous", "not run")
"""Work may be there that has not earned its points."""


@dataclass(frozen=True)
class Marked:
    """One student's work on one exercise."""

    exercise: Exercise
    verdict: Mark
    status: Status
    answer: Answer | None = None
    passed_over: tuple[str, ...] = ()
    """The places of other answers, which differ from the one that was marked."""

    @property
    def origin(self) -> str:
        if self.answer is None:
            return ""
        return f"Marked: {self.answer.place}." + (
            f" Passed over: {listing(self.passed_over)}." if self.passed_over else ""
        )


@dataclass(frozen=True)
class Graded:
    """One student's marks."""

    student: Student
    results: tuple[Marked, ...]
    unread: tuple[str, ...]
    """Files and cells that are named after no exercise."""
    problems: tuple[str, ...]
    """What could not be read, and why."""
    is_late: bool
    has_handed_in: bool
    row: Student | None
    """Theirs in the roster."""

    @property
    def total(self) -> float:
        return round(sum(result.verdict.score for result in self.results), 6)

    @property
    def out_of(self) -> float:
        return sum(result.verdict.points for result in self.results)


def as_it_is(exercise: Exercise, _: Submission) -> Exercise:
    return exercise


def grade(
    submissions: Sequence[Submission],
    exercises: Sequence[Exercise],
    seed: int,
    as_handed_out: Callable[[Exercise, Submission], Exercise | None] = as_it_is,
) -> Iterator[Graded]:
    """Each student in turn, worked out by as many workers as there is room for. The threads only wait for them."""
    pool = ThreadPoolExecutor(worker_count())
    jobs: dict[tuple[Exercise, str, str], Future[Mark]] = {}

    def start(exercise: Exercise, answer: Answer, submission: Submission) -> Future[Mark]:
        """A text that several hand in, such as a starter, is marked once."""
        if (own := as_handed_out(exercise, submission)) is None:
            reason = f"The roster has no single row for {submission.student.name}. Mark it by hand."
            return pool.submit(unmarked, exercise, reason)
        if (key := (own, answer.text, answer.language)) not in jobs:
            jobs[key] = pool.submit(_mark, own, answer, seed)
        return jobs[key]

    try:
        started = []
        for submission in submissions:
            work = submission.work or HandedIn()
            best = {exercise: best_answers(work.answers.get(exercise.name, []), exercise) for exercise in exercises}
            single = {exercise: found[0] for exercise, found in best.items() if len(found) == 1}
            marks = {exercise: start(exercise, answer, submission) for exercise, answer in single.items()}
            started.append((submission, work, best, marks))
        for submission, work, best, marks in started:
            results = tuple(_result(exercise, work, best[exercise], marks.get(exercise)) for exercise in exercises)
            names = (None, *(exercise.name for exercise in exercises))
            problems = tuple(problem for name in names for problem in work.problems.get(name, ()))
            student, unread, has_handed_in = submission.student, tuple(work.others), submission.work is not None
            yield Graded(student, results, unread, problems, submission.is_late, has_handed_in, submission.row)
    finally:
        pool.shutdown(cancel_futures=True)


def _mark(exercise: Exercise, answer: Answer, seed: int) -> Mark:
    try:
        return replace(mark(exercise, answer.text, seed, language=answer.language), trace=None)
    except FaultyExercise:
        raise
    except LabError as error:
        return unmarked(exercise, str(error))
    except Exception as error:  # Whatever one file does, the rest of the class gets its marks.
        return unmarked(exercise, f"Marking failed with {error!r}. Mark it by hand.")


def _result(exercise: Exercise, work: HandedIn, best: list[Answer], job: Future[Mark] | None) -> Marked:
    if len(best) > 1:
        reason = f"{listing([answer.place for answer in best])} hold different answers. Keep one."
        return Marked(exercise, unmarked(exercise, reason), "ambiguous")
    worked = work.begun.get(exercise.name, [])
    if not worked and (problems := work.problems.get(exercise.name)):
        return Marked(exercise, unmarked(exercise, problems[0]), "unreadable")
    if not worked and (problems := work.problems.get(None)):
        return Marked(exercise, unmarked(exercise, f"No answer was found, but {problems[0]}"), "unreadable")
    if job is None:
        return Marked(exercise, unmarked(exercise, f"{exercise.file_name} is missing."), "missing")
    others = tuple(answer.place for answer in worked if answer.text.strip() != best[0].text.strip())
    return Marked(exercise, job.result(), _status(exercise, job.result()) if worked else "untouched", best[0], others)


def _status(exercise: Exercise, verdict: Mark) -> Status:
    if verdict.is_incomplete or not verdict.criteria:
        return "unreadable" if exercise.is_prediction else "not run"
    return "right" if verdict.ok else "partly right" if verdict.score else "wrong"
