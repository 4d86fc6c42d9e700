"""Finds out whether the host is to blame for a wrong result, by running the same kernels with one argument changed."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from lab.analysis import provenance
from lab.analysis.findings import Finding
from lab.analysis.hazards import hazards
from lab.errors import LabError
from lab.plan import Launch, Plan
from lab.report import join, say
from lab.runs.case import Expectation
from lab.simulator import Recording, execute, record
from lab.simulator.recording import Access

_MOST_TRIALS = 16
_MOST_TICKS = 40_000
"""Of all trials together."""


def blame_host(finding: Finding, run: Recording, expectation: Expectation) -> Finding:
    """Ends the message with its advice, or with a change to the launches if that makes the result right."""
    advice = _mending_change(finding, run, expectation) or finding.advice
    return replace(finding, message=join(" ", [finding.message, advice]), advice=advice) if advice else finding


def _mending_change(finding: Finding, run: Recording, expectation: Expectation) -> str | None:
    if not (finding.missed or finding.repeated) or finding.output is None:
        return None
    ticks = run.passes[-1].tick + 1
    for plan, change in islice(_changes(run, finding), min(_MOST_TRIALS, _MOST_TICKS // ticks)):
        if _mends(plan, finding, run, expectation):
            return say("The host is to blame: {change}, the result is right.", change=change)
    return None


def _mends(plan: Plan, finding: Finding, run: Recording, expectation: Expectation) -> bool:
    """A right value may be luck, so the results must also hold the inputs that were missed, with no hazard."""
    assert finding.output
    try:
        if expectation.compare(execute(plan, run.schedule, ticks=_MOST_TICKS), run).result != "right":
            return False
        mended = record(plan, run.schedule)
    except LabError:
        return False
    held = provenance.inputs_of(mended, mended.final_tags[finding.output[0]])
    return not hazards(mended)[0] and held.keys() >= set(finding.missed)


def _changes(run: Recording, finding: Finding) -> Iterator[tuple[Plan, str]]:
    """The slips that hosts make. Later launches come first, since the first one is most often right.

    Buffers come before counts: a launch with the wrong buffer could do all the work again, given a larger count.
    """
    plan, launches = run.plan, run.plan.launches
    for suggest in (_buffers, _counts):
        for k, launch in reversed(list(enumerate(launches))):
            for position, value in suggest(run, k):
                args = (*launch.args[:position], value, *launch.args[position + 1 :])
                name = run.launches[k].parameters[position] or f"argument {position}"
                where = f" of launch {k + 1}" if len(launches) > 1 else ""
                change = f"with {value} instead of {launch.args[position]} for the parameter {name}{where}"
                yield _with_launches(plan, k, replace(launch, args=args)), change
    if finding.repeated:  # To move a launch out of the way would hide that its work is done twice.
        return
    for k in range(len(launches) - 1):
        swapped = (*launches[:k], launches[k + 1], launches[k], *launches[k + 2 :])
        yield replace(plan, launches=swapped), f"with launch {k + 2} before launch {k + 1}"


def _with_launches(plan: Plan, k: int, launch: Launch) -> Plan:
    return replace(plan, launches=(*plan.launches[:k], launch, *plan.launches[k + 1 :]))


def _counts(run: Recording, k: int) -> Iterator[tuple[int, Any]]:
    """A count should be the number of values that the launch has to take, or each group's share of them."""
    launch = run.plan.launches[k]
    accesses, totals = run.accesses, []
    for region in np.unique(accesses["region"][(accesses["launch"] == k) & (accesses["kind"] < Access.WRITE)]):
        if region < len(run.plan.buffers):
            writes = accesses[(accesses["region"] == region) & (accesses["kind"] >= Access.WRITE)]
            writes = writes[writes["launch"] < k]
            buffer, latest = run.plan.buffers[region], writes[writes["launch"] == writes["launch"].max(initial=0)]
            totals.append(len(np.unique(latest["offset"] // buffer.dtype.itemsize)) or buffer.elements)
    sharers = (1, run.launches[k].groups, math.prod(launch.global_size))
    counts = dict.fromkeys(total // parts for parts in sharers for total in totals if parts and total % parts == 0)
    for position, argument in enumerate(launch.args):
        if isinstance(argument, np.integer) and argument not in totals:
            for count in counts:
                if argument != count <= np.iinfo(argument.dtype).max:
                    yield position, argument.dtype.type(count)


def _buffers(run: Recording, k: int) -> Iterator[tuple[int, Any]]:
    """A later launch lacks the buffer with the latest partial results, or the one for the result."""
    plan, accesses = run.plan, run.accesses
    given = {position: name for position, name in enumerate(plan.launches[k].args) if isinstance(name, str)}
    written = accesses["region"][(accesses["launch"] == k - 1) & (accesses["kind"] >= Access.WRITE)]
    is_last = k == len(plan.launches) - 1
    for region, buffer in enumerate(plan.buffers):
        if buffer.name not in given.values() and k and (region in written or (buffer.is_output and is_last)):
            yield from ((at, buffer.name) for at, name in given.items() if plan.buffer(name).dtype == buffer.dtype)
