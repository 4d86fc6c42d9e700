"""Finds the run in which a race does visible harm. The smallest launch that has the race often gets away with it."""

from __future__ import annotations

from collections.abc import Iterable

from lab.errors import LabError
from lab.runs.case import Case
from lab.runs.replay import other_schedules, two_answers
from lab.runs.trace import Trace
from lab.simulator import Schedule

_MOST_INPUTS = 2048
"""A larger run makes a poor picture."""


def is_harmless(trace: Trace) -> bool:
    """It has a race, and nothing in its result shows that."""
    has_race = bool(trace.findings) and trace.findings[0].kind == "race"
    return has_race and trace.recording.finished and trace.recording.is_whole and trace.result != "wrong"


def where_it_hurts(harmless: Trace, cases: Iterable[Case], ticks: int | None) -> Trace | None:
    """The first of the cases, in any order of its work-items, in which the same race spoils the result."""
    race, usual = harmless.findings[0], harmless.recording.schedule

    def run(case: Case, schedule: Schedule) -> Trace | None:
        try:
            trace = Trace.of(case, schedule, True, ticks)
        except LabError:
            return None
        is_same = any((own.kind, own.line) == (race.kind, race.line) for own in trace.findings[:1])
        return trace if is_same else None

    for case in cases:
        inputs = max((buffer.elements for buffer in case.plan.buffers if buffer.is_input), default=0)
        if inputs > _MOST_INPUTS:
            break
        if inputs == 1 or (first := run(case, usual)) is None:  # A single input has nothing to be combined with.
            continue
        if first.result == "wrong":
            return first
        for schedule in other_schedules(first.recording):
            if (other := run(case, schedule)) and other.result == "wrong":
                return other
        if first.result == "not checked" and two_answers(first.recording):  # Nothing tells which of them is wrong.
            return first
    return None
