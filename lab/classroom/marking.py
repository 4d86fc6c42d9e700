"""Marks a piece of work. Notebooks, the dashboard, `lab check` and `lab grade` all come here."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from lab import limits
from lab.analysis.findings import plural
from lab.checker import Report
from lab.classroom.attempts import HOPELESS, Attempts, attempt
from lab.classroom.choices import BadChoice
from lab.classroom.costs import COSTS, banned, cost, costliest_line, library_use
from lab.classroom.exercise import Checks, Exercise, Question
from lab.classroom.loading import as_exercise
from lab.classroom.marks import Criterion, Mark, earned, unmarked
from lab.classroom.prediction import mark_prediction
from lab.classroom.runs import FaultyExercise, blaming_the_author
from lab.classroom.templates import run_title
from lab.classroom.texts import as_text, is_untouched
from lab.errors import LabError
from lab.plan import Language, Source
from lab.program.errors import SimulatorFault
from lab.report import join, mentions, say
from lab.runs.trace import Trace
from lab.runs.values import short_inputs
from lab.sandbox import WorkerStopped, isolated

_SHOWN_FINDINGS = 3


def mark(
    exercise: Exercise | str, work: Any, seed: int = 0, watch: bool = False, *, language: str | None = None
) -> Mark:
    """The verdict on a kernel's text or on a prediction. It depends on the work and the seed, and on nothing else.

    Args:
        exercise: An exercise, or its name.
        work: A kernel, whose `#include` reaches the lab's headers only. For a prediction: text, a number or numbers.
        seed: Varies the data that kernels are tried on, and the hidden runs.
        watch: Records the work-items' variables in the verdict's trace.
        language: `opencl` or `cuda`, for a kernel whose text does not tell. The exercise's own by default.
    """
    exercise = as_exercise(exercise)
    if not isinstance(seed, int) or seed < 0:
        raise LabError(f"The seed must be a whole number of at least 0, not {seed!r}.")
    source = Source(exercise.file_name_in(language or exercise.language), as_text(exercise, work))
    return _in_a_worker(_mark, exercise, source, seed, watch)


def gets_full_marks(exercise: Exercise, kernel: str, seed: int = 0) -> bool:
    """Quicker than `mark` for a wrong kernel, since it stops at the first run that fails."""
    return _in_a_worker(_mark_briefly, exercise, Source(exercise.file_name, kernel), seed).ok


def _in_a_worker(job: Callable[..., Mark], exercise: Exercise, *args: Any) -> Mark:
    try:
        return isolated(job, exercise, *args, seconds=limits.MARKING_SECONDS)
    except FaultyExercise as error:
        raise FaultyExercise(f"The exercise {exercise.folder} is at fault. {error}") from None
    except WorkerStopped as error:
        return unmarked(exercise, str(error), is_incomplete=True)


def _mark_briefly(exercise: Exercise, source: Source, seed: int) -> Mark:
    return replace(_mark(exercise, source, seed, watch=False, is_brief=True), trace=None)


def _mark(exercise: Exercise, source: Source, seed: int, watch: bool, is_brief: bool = False) -> Mark:
    checks = exercise.checks
    if isinstance(checks, Question):
        return _worded(mark_prediction(exercise, checks, source.text), checks.language)
    try:
        with blaming_the_author():
            attempts = attempt(exercise.name, checks, source, seed, watch, is_brief)
    except FaultyExercise:
        raise
    except BadChoice as error:
        return unmarked(exercise, str(error))
    except SimulatorFault as error:
        return unmarked(exercise, f"{error} Mark it by hand.", is_incomplete=True)
    except LabError as error:
        return unmarked(exercise, f"{error} Keep the names and the parameters of the starter's kernels.")
    for report in attempts.reports:
        _hold_to_the_ticks(report)
    verdict = _verdict(exercise, checks, attempts)
    if objection := _objection(exercise, checks, source, attempts.reports):
        criteria = (*verdict.criteria, replace(objection, detail=""))
        verdict = replace(verdict, score=0, summary=objection.detail, criteria=criteria, is_incomplete=False)
    return _worded(verdict, source.language)


def _worded(mark: Mark, language: Language) -> Mark:
    return replace(mark, criteria=tuple(criterion.worded(language) for criterion in mark.criteria))


def _hold_to_the_ticks(report: Report) -> None:
    """A run that was stopped has met the exercise's limit on work. That is a rule, and no limit of the lab's."""
    if report.trace and not report.trace.recording.finished:
        report.findings[:] = [replace(own, is_endless=own.kind == "step-limit") for own in report.findings]


def _verdict(exercise: Exercise, checks: Checks, attempts: Attempts) -> Mark:
    shown = next((report for report in attempts.reports if not report.ok), attempts.listed[-1])
    answers = _answers(attempts) + ([_hidden(attempts)] if checks.hidden else [])
    counted = [report.trace for report in (shown, *attempts.costly) if report.trace and shown.ok]
    budget, rules = _limits("Budget", checks.budget, counted), _limits("Rule", checks.rules, counted)
    share = checks.answer_share * _met(answers)
    if shown.outcome == "incomplete":
        summary = f"Not run. {shown.summary}"
    elif attempts.hidden:
        summary = "Right in the listed runs, but not in a hidden one."
    elif not shown.ok:
        summary = f"Right in {sum(report.ok for report in attempts.listed)} of {plural(len(checks.runs), 'run')}."
        summary += " Start with the first finding."
    elif _met(rules) < 1:
        summary = "The answers are right, but the way to them breaks a rule."
    else:
        share += (1 - checks.answer_share) * _met(budget)
        summary = "Full marks." if _met(budget) == 1 else "The answers are right, but the cost is over the budget."
    stopped = (str(finding) for finding in attempts.reports[-1].findings if finding.kind in HOPELESS)
    return Mark(
        exercise.name,
        earned(exercise.points, share),
        exercise.points,
        summary,
        (*answers, *budget, *rules),
        tuple(shown.findings),
        shown.trace,
        next(stopped, None),
        shown.without_trace(),
        is_incomplete=shown.outcome == "incomplete",
    )


def _met(criteria: list[Criterion]) -> float:
    return sum(criterion.met for criterion in criteria) / len(criteria) if criteria else 1


def _answers(attempts: Attempts) -> list[Criterion]:
    """One for each run. A fault is told in full only once."""
    criteria: list[Criterion] = []
    told: set[tuple[str, int | None]] = set()
    for run, report in zip(attempts.runs, attempts.listed, strict=False):
        findings = report.findings[:_SHOWN_FINDINGS]
        lines = ["As above."] if findings else []
        if news := [finding for finding in findings if (finding.kind, finding.line) not in told]:
            lines = [str(finding) for finding in news]
        told |= {(finding.kind, finding.line) for finding in findings}
        criteria.append(Criterion("Right with " + run_title(run), report.ok, "\n".join(lines)))
    untried = attempts.runs[len(attempts.listed) :]
    return criteria + [Criterion("Right with " + run_title(run), False, "Not tried.") for run in untried]


def _hidden(attempts: Attempts) -> Criterion:
    title = "Right in the hidden runs"
    if attempts.hidden is None:
        is_tried = all(report.ok for report in attempts.listed)
        return Criterion(title, is_tried, "" if is_tried else "Tried once the listed runs are right.")
    run, report = attempts.hidden
    findings = report.findings[:_SHOWN_FINDINGS]
    where, told = run_title(run), "\n".join(map(str, findings))
    if trace := report.trace:
        messages = join(" ", (finding.message for finding in findings))
        if trace.case.data and not mentions(messages, trace.case.data):
            where += say(", on {data}", data=trace.case.data)
        if not mentions(messages, inputs := short_inputs(trace.plan)):
            told += inputs
    what = "It could not be run" if report.outcome == "incomplete" else "It fails"
    return Criterion(title, False, say("{what} with {where}.\n{told}", what=what, where=where, told=told))


def _limits(kind: str, most: Mapping[str, float], traces: list[Trace]) -> list[Criterion]:
    """The costliest of the traces counts."""
    criteria = []
    for name, limit in most.items():
        title, costs = f"{kind}: {name} at most {limit:,}", [cost(trace, name) for trace in traces]
        if not costs:
            criteria.append(Criterion(title, False, "Counted once every run is right."))
        elif (counted := max(costs)) <= limit:
            criteria.append(Criterion(title, True, f"Counted {round(counted, 2):,}."))
        else:
            worst = traces[costs.index(counted)]
            data = say(", on {data}", data=worst.case.data) if costs[0] < counted else ""
            place = f" Look at line {line} first." if (line := costliest_line(worst, name)) else ""
            detail = say("Counted {count:,}{data}. ", count=round(counted, 2), data=data) + COSTS[name] + place
            criteria.append(Criterion(title, False, detail))
    return criteria


def _objection(exercise: Exercise, checks: Checks, source: Source, reports: list[Report]) -> Criterion | None:
    """Why the work earns nothing, whatever it computes."""
    if is_untouched(exercise, source.text):
        what = "This is still the starter" if source.text.strip() else "There is no kernel yet"
        return Criterion("Changes the starter", False, f"{what}, which earns nothing.")
    used = {rule: line for report in reports if report.trace for rule, line in library_use(report.trace).items()}
    for rule, line in used.items():
        if rule not in checks.allowed:
            what = banned(rule, source.language)
            return Criterion("Does the work itself", False, f"Line {line} uses {what}. Write your own.")
    return None
