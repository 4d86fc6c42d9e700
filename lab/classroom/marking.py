"""Marks a piece of work. Notebooks, the dashboard, `lab check` and `lab grade` all come here."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import takewhile
from typing import Any

from lab import limits
from lab.analysis.checker import Report
from lab.analysis.sources import PathLike, load_source
from lab.analysis.trace import Trace
from lab.classroom.costs import COSTS, LIBRARY_RULES, cost, costliest_line, library_use
from lab.classroom.exercise import Checks, Exercise, Question
from lab.classroom.loading import load_exercise
from lab.classroom.prediction import mark_prediction
from lab.classroom.runs import run_title
from lab.classroom.verdict import Criterion, Verdict, earned
from lab.classroom.work import as_text, saved_work
from lab.errors import LabError
from lab.plan import Source
from lab.sandbox import WorkerStopped, isolated

_HOPELESS = ("compile-error", "unsupported", "step-limit")
"""After one of these, the larger runs are not tried."""
_SHOWN_FINDINGS = 3


def mark(exercise: Exercise | str, work: Any, seed: int = 0, watch: bool = False) -> Verdict:
    """The verdict on a kernel's text or on a prediction. It depends on the work and the seed, and on nothing else.

    Args:
        exercise: An exercise, or its name.
        work: OpenCL C, whose `#include` reaches the lab's headers only. For a prediction: text, a number or numbers.
        seed: Varies the data that kernels are tried on.
        watch: Records the work-items' variables in the verdict's trace.
    """
    exercise = load_exercise(exercise) if isinstance(exercise, str) else exercise
    if not isinstance(seed, int) or seed < 0:
        raise LabError(f"The seed must be a whole number of at least 0, not {seed!r}.")
    text = as_text(exercise, work)
    if isinstance(exercise.checks, Question):
        return mark_prediction(exercise, exercise.checks, text)
    try:
        return isolated(_mark_kernel, exercise, exercise.checks, text, seed, watch, seconds=limits.MARKING_SECONDS)
    except WorkerStopped as error:
        return unmarked(exercise, str(error))


def unmarked(exercise: Exercise, reason: str) -> Verdict:
    return Verdict(exercise.name, 0, exercise.points, f"Not marked. {reason}", trouble=reason)


def require_full_marks(exercise: Exercise | str, work: Any = None, *, folder: PathLike = ".", seed: int = 0) -> Verdict:
    """For a test cell of nbgrader or otter: an AssertionError with the feedback, unless the marks are full.

    Without `work`, it marks the exercise's file in `folder`.
    """
    exercise = load_exercise(exercise, hand_out=folder) if isinstance(exercise, str) else exercise
    verdict = mark(exercise, saved_work(exercise, folder) if work is None else work, seed)
    if not verdict.ok:
        raise AssertionError(str(verdict))
    return verdict


def _mark_kernel(exercise: Exercise, checks: Checks, text: str, seed: int, watch: bool) -> Verdict:
    source = replace(load_source(text + "\n"), name=exercise.file_name)  # With a line break it is never a path.
    try:
        reports = _attempts(checks, source, seed, watch)
    except LabError as error:
        return unmarked(exercise, f"{error} Keep the names and the parameters of the starter's kernels.")
    answers = _answers(checks, reports)
    shown = next((report for report in reports if not report.ok), reports[-1])
    costs = _costs(checks, shown.trace if shown.ok else None)
    objections = _objections(exercise, checks, text, reports)

    # Limits count in their order, so that a serial loop earns nothing by its small number of barriers.
    within = len(list(takewhile(lambda criterion: criterion.met, costs)))
    right = sum(criterion.met for criterion in answers)
    share = (1 - checks.budget_share) * right / len(answers) + checks.budget_share * within / max(len(costs), 1)
    if objections:
        summary = objections[0].detail
    elif not shown.ok:
        summary = f"Right in {right} of {len(answers)} runs. Start with the first finding."
    else:
        summary = "Full marks." if within == len(costs) else "The answers are right, but the cost is over the budget."
    return Verdict(
        exercise.name,
        0 if objections else earned(exercise.points, share),
        exercise.points,
        summary,
        (*answers, *costs, *(replace(objection, detail="") for objection in objections)),
        tuple(shown.findings),
        shown.trace,
        next((str(f) for report in reports for f in report.findings if f.kind == "step-limit"), None),
    )


def _attempts(checks: Checks, source: Source, seed: int, watch: bool) -> list[Report]:
    reports = []
    for run in checks.runs:
        reports.append(checks.launches.attempt(source, run, seed, ticks=checks.ticks, watch=watch))
        if any(finding.kind in _HOPELESS for finding in reports[-1].findings):
            break
    return reports


def _answers(checks: Checks, reports: list[Report]) -> list[Criterion]:
    """One for each run. A fault is told in full only once."""
    criteria, told = [], set()
    for run, report in zip(checks.runs, reports, strict=False):
        findings = report.findings[:_SHOWN_FINDINGS]
        lines = ["The same as above."] if findings else []
        if news := [finding for finding in findings if (finding.kind, finding.line) not in told]:
            lines = [str(finding) for finding in news]
        told |= {(finding.kind, finding.line) for finding in findings}
        criteria.append(Criterion(f"Right with {run_title(run)}", report.ok, "\n".join(lines)))
    untried = checks.runs[len(reports) :]
    return criteria + [Criterion(f"Right with {run_title(run)}", False, "Not tried.") for run in untried]


def _costs(checks: Checks, trace: Trace | None) -> list[Criterion]:
    criteria = []
    for name, limit in checks.budget.items():
        title = f"{name} at most {limit:,}"
        if trace is None:
            criteria.append(Criterion(title, False, "Counted once every run is right."))
        elif (counted := cost(trace, name)) <= limit:
            criteria.append(Criterion(title, True, f"Counted {round(counted, 2):,}."))
        else:
            place = f" Look at line {line} first." if (line := costliest_line(trace, name)) else ""
            criteria.append(Criterion(title, False, f"Counted {round(counted, 2):,}. {COSTS[name]}{place}"))
    return criteria


def _objections(exercise: Exercise, checks: Checks, text: str, reports: list[Report]) -> list[Criterion]:
    """Why the work earns nothing, whatever it computes."""
    if _code(text) == _code(exercise.starter):
        return [Criterion("Changes the starter", False, "This is still the starter, which earns nothing.")]
    used = {rule: line for report in reports if report.trace for rule, line in library_use(report.trace).items()}
    return [
        Criterion("Does the work itself", False, f"Line {line} uses {LIBRARY_RULES[rule]}. Write that part yourself.")
        for rule, line in used.items()
        if rule not in checks.allowed
    ]


def _code(text: str) -> str:
    return re.sub(r"//.*|/\*[\s\S]*?(?:\*/|\Z)|\s", "", text)
