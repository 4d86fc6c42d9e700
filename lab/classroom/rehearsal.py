"""Tries an instructor's own exercises, so that their faults show before a class meets them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lab.classroom.exercise import Exercise, Question
from lab.classroom.loading import Edition, blaming, solution, solution_file
from lab.classroom.marking import mark
from lab.classroom.prediction import true_answer
from lab.classroom.runs import FaultyExercise, blaming_the_author
from lab.classroom.templates import describe, worked_out
from lab.plan import Source
from lab.sandbox import isolated


def rehearse(exercises: Sequence[Exercise], seed: int = 0) -> Iterator[str]:
    """Raises for an exercise that nobody could be marked on, and yields warnings about the others."""
    for exercise in exercises:
        with blaming(exercise.folder):
            _try_checks(exercise, seed)
        path = solution_file(exercise)
        if path.exists() and not (verdict := mark(exercise, solution(exercise), seed)).ok:
            yield f"{path} does not get full marks.\n{verdict}"


def _try_checks(exercise: Exercise, seed: int) -> None:
    checks = exercise.checks
    if isinstance(checks, Question):
        true_answer(checks)
        if isinstance(personal := Edition(variant=seed).read(exercise.folder).checks, Question):
            true_answer(personal)
        return
    chosen = {name: values[0] for name, values in checks.choices.items()}
    for run in checks.runs if checks.launches.has_reference else ():
        description = describe(checks.launches.template, worked_out(run, chosen), seed)
        with blaming_the_author():
            isolated(description.expected, Source(exercise.file_name, exercise.starter))
    if not (verdict := mark(exercise, exercise.starter, seed)).criteria:
        raise FaultyExercise(f"starter.cl does not fit exercise.toml. {verdict.trouble}")
