"""Finds a loop whose fixed bound is too large for a run to reach. The number is lowered instead.

A constant is such a bound if the kernel, with it lowered, does less and so gives a wrong result. A kernel that goes
through its input in pieces of that size stays right. One that also has a half, a multiple or the logarithm of the
number may rely on their agreeing, so it is left alone.
"""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lab.analysis.findings import HAZARDS, Finding
from lab.analysis.losses import with_symbol
from lab.checker import Report
from lab.classroom.allowed import REACHES
from lab.classroom.constants import Constant, constants_of
from lab.classroom.giving_up import with_lowered
from lab.errors import LabError
from lab.plan import Source
from lab.report import say
from lab.runs.case import Case
from lab.runs.search import Search
from lab.runs.verdict import Coverage
from lab.simulator import Recording, in_detail, record
from lab.simulator.recording import Access, numbers

_LOWERED = REACHES[0] // 2
_LARGEST_COUNT = 2**31 - 3
"""No `int` can pass a bound above it."""
_MOST_BOUNDS = 4
_TESTS = ("<", "<=", ">", ">=", "==", "!=", "min")


def far_bounds(source: Source, usual: Recording) -> list[Constant]:
    """The large numbers of which a run compares a multiple with something."""
    constants = constants_of(source.text)
    values = {constant.value for constant in constants}

    def has_relatives(value: float) -> bool:
        large = (other for other in values if _LOWERED < other <= _LARGEST_COUNT and abs(other - value) > 1)
        return math.log2(value) in values or any(max(other, value) % min(other, value) == 0 for other in large)

    far = {one.value: one for one in reversed(constants) if REACHES[-1] < one.value <= _LARGEST_COUNT}
    lone = [one for value, one in far.items() if value.is_integer() and not has_relatives(value)]
    run = (in_detail(usual) if lone else None) or usual
    tests = run.nodes[with_symbol(run, *_TESTS)]
    sides = np.unique([numbers(tests[f"{side}_bits"], tests[f"{side}_type"]) for side in ("left", "right")])
    sides = sides[np.isfinite(sides) & (sides > REACHES[-1] - 2)]
    return [one for one in lone if ((sides + 1) % one.value <= 2).any()][:_MOST_BOUNDS]


def stopping_early(case: Case, source: Source, bound: Constant, search: Search) -> Report | None:
    """The run in which the kernel fails with the bound lowered. It passes the case as it is."""
    short = with_lowered(case, source, bound.value, _LOWERED)
    with suppress(LabError):  # The lowered number may have been the size of an array.
        trace = replace(search, coverage=Coverage()).failure(short, search.schedule)
        if trace is None or trace.findings[0].kind in HAZARDS:
            return None
        before, after = (_loads(record(each.plan, search.schedule, ticks=search.ticks)) for each in (case, short))
        if after < before:
            message = say(
                "the number {number} ends a loop, however large the input is. With {few} in its place, this happens: "
                "{title}: {effect}",
                number=" ".join(source.text[bound.start : bound.end].split()),
                few=_LOWERED,
                title=trace.findings[0].title,
                effect=trace.findings[0].message,
            )
            finding = Finding("missed-input", bound.line, message, file=source.name).worded(source.language)
            return replace(Report.of(trace), findings=[finding], coverage=search.coverage)
    return None


def _loads(run: Recording) -> int:
    return int(
        np.count_nonzero((run.accesses["kind"] < Access.WRITE) & (run.accesses["region"] < len(run.plan.buffers)))
    )
