"""Runs settings, or a visitor's own kernel, on the simulator. All of this is slow, so it is for a thread."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from lab.analysis.checker import check
from lab.analysis.description import Description
from lab.analysis.findings import Finding, from_error
from lab.analysis.trace import Trace, trace_plan
from lab.dashboard.settings import Settings
from lab.errors import LabError
from lab.plan import Plan, Source
from lab.problem import Problem, Verdict, has_reference, judge
from lab.sandbox import WorkerStopped, isolated
from lab.simulator import Schedule, SourceError
from lab.strategies import depth_bound

SMALL = 512
"""Up to so many work-items and values, a shipped kernel runs in the server's process, and its trace is shared."""


@dataclass(frozen=True)
class Outcome:
    """A run. There is no trace if the kernel did not compile, or if `error` says why it could not start."""

    trace: Trace | None = None
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    error: str = ""
    verdict: Verdict | None = None


@dataclass(frozen=True)
class OwnKernel:
    """A kernel outside the catalogue, with a launch description or with the keywords of a task for `lab.check`."""

    source: Source
    launch: str | None = None
    task: tuple[tuple[str, Any], ...] = ()

    @property
    def description(self) -> Description | None:
        return None if self.launch is None else Description.parse(self.launch)


def check_kernel(kernel: OwnKernel, warp_width: int = 32) -> Outcome:
    try:
        report = check(kernel.source, launch=kernel.description, warp_width=warp_width, watch=True, **dict(kernel.task))
    except LabError as error:
        return Outcome(error=str(error))
    return Outcome(report.trace, tuple(report.findings), tuple(report.notes))


def simulate(settings: Settings, edit: str | None = None) -> Outcome:
    """`edit` takes the place of the strategy's kernel file."""
    problem = settings.problem()
    plan = settings.plan(problem)
    largest = max(problem.size, *(math.prod(launch.global_size) for launch in plan.launches))
    is_ours = edit is None and settings.map == settings.strategy.lesson.problem.get("map")
    try:
        if is_ours and largest <= SMALL and settings.data is None:
            return _shared(settings)
        if is_ours and largest <= SMALL:
            return _examine(problem, plan, settings.warp_width, None, True)
        return isolated(_examine, problem, plan, settings.warp_width, edit, largest <= 8 * SMALL)
    except SourceError as error:
        return Outcome(findings=(from_error(error, settings.strategy.file),))
    except WorkerStopped as error:
        return Outcome(findings=(Finding("step-limit", None, str(error)),))
    except LabError as error:
        return Outcome(error=str(error))


@lru_cache(maxsize=128)
def _shared(settings: Settings) -> Outcome:
    problem = settings.problem()
    return _examine(problem, settings.plan(problem), settings.warp_width, None, True)


def _examine(problem: Problem, plan: Plan, warp_width: int, edit: str | None, watch: bool) -> Outcome:
    trace = trace_plan(problem, plan, Schedule(warp_width), edit, watch)
    trace.counts.as_dict()  # Worked out here, so that the event loop only looks them up.
    verdict = None if trace.findings or edit is not None else verdict_on(problem, plan, trace.value)
    return Outcome(trace, tuple(trace.findings), tuple(trace.notes), verdict=verdict)


def verdict_on(problem: Problem, plan: Plan, value: Any) -> Verdict | None:
    """None if there is no reference. The depth of an edited kernel is unknown, so it gets the longest."""
    if not has_reference(problem):
        return None
    is_shipped = all(launch.source.trusted for launch in plan.launches)
    return judge(problem, value, depth_bound(problem, plan) if is_shipped else problem.size)
