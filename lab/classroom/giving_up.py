"""Finds a kernel that gives up waiting or retrying after a fixed number of attempts.

A device may hold a work-item up for any time, so no such number is enough. A run cannot last for a million attempts,
so the number is lowered instead. A constant is such a limit if lowering it changes nothing at all while nobody has to
wait, and makes the kernel fail once somebody does. A kernel that has a right way to go on after its limit passes.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np

from lab.analysis.findings import Finding
from lab.checker import Report
from lab.classroom.constants import Constant, constants_of, lowered
from lab.errors import LabError
from lab.plan import Plan, Source
from lab.report import say
from lab.runs.case import Case
from lab.runs.search import Search
from lab.runs.verdict import Coverage
from lab.simulator import Schedule, SourceError, record

_FEW_ATTEMPTS = 3
"""Enough for a work-item that has no rival, even if its first guess is wrong."""
_MOST_LIMITS = 8

_ONE_BY_ONE = (Schedule(resident=1, together=False), Schedule(order="reverse", resident=1, together=False))
"""In one of these, nobody has to wait or to retry."""
_CROWDED = (Schedule(contested=True), Schedule(resident=1), Schedule(order="reverse", resident=1))


def giving_up(case: Case, source: Source, search: Search) -> Report | None:
    """The run in which the kernel fails with a lowered limit, if there is one."""
    constants = constants_of(source.text)
    limits = {constant.value: constant for constant in reversed(constants) if constant.value > _FEW_ATTEMPTS + 1}
    for value in sorted(limits, reverse=True)[:_MOST_LIMITS]:
        impatient = with_lowered(case, source, value, _FEW_ATTEMPTS)
        trial = replace(search, coverage=Coverage())  # It is not the student's kernel that these runs cover.
        with suppress(SourceError):  # The lowered number may have been the size of an array.
            trace = next(filter(None, (trial.failure(impatient, schedule) for schedule in _CROWDED)), None)
            if trace and _act_alike(case.plan, impatient.plan, search.ticks):
                findings = [_finding(limits[value], source, trace.findings[0])]
                return replace(Report.of(trace), findings=findings, coverage=search.coverage)
    return None


def with_lowered(case: Case, source: Source, limit: float, new: int) -> Case:
    changed = replace(source, text=lowered(source.text, constants_of(source.text), limit, new))
    launches = tuple(replace(launch, source=changed) for launch in case.plan.launches)
    return replace(case, plan=replace(case.plan, launches=launches))


def _act_alike(plan: Plan, other: Plan, ticks: int | None) -> bool:
    """Whether, one work-item at a time, both make the very same accesses with the very same values."""
    columns = ["item", "kind", "region", "offset", "bits"]
    for schedule in _ONE_BY_ONE:
        try:
            first, second = (record(each, schedule, ticks=ticks) for each in (plan, other))
        except LabError:
            return False
        if not (first.faults or second.faults) and np.array_equal(first.accesses[columns], second.accesses[columns]):
            return True
    return False


def _finding(limit: Constant, source: Source, effect: Finding) -> Finding:
    number = " ".join(source.text[limit.start : limit.end].split())
    message = say(
        "the number {number} makes a <work-item> give up waiting or retrying. On a busy device no number of attempts "
        "is sure to be enough, so go on until it succeeds. With {few} in its place, this happens: {title}: {effect}",
        number=number,
        few=_FEW_ATTEMPTS,
        title=effect.title,
        effect=effect.message,
    )
    return Finding("wrong-value", limit.line, message, file=source.name).worded(source.language)
