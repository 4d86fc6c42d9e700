"""Tries candidates on a copy, until one passes the check or the time is up."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import count
from typing import NamedTuple

import numpy as np

from lab import limits
from lab.analysis import provenance
from lab.analysis.findings import HAZARDS, KINDS
from lab.errors import LabError
from lab.plan import Source
from lab.repairs.clues import Candidate, Clues
from lab.repairs.deadline import Deadline, TimeIsUp
from lab.repairs.rules import candidates, needs_a_result, rules_for
from lab.runs.case import Case, Job
from lab.runs.search import Search
from lab.runs.trace import Trace
from lab.runs.trials import on_telling_data
from lab.runs.verdict import Coverage
from lab.simulator import Recording
from lab.simulator.recording import Access

_MOST_CHANGES = 4
_LEAST_TICKS = 20_000


@dataclass(frozen=True)
class Copy:
    """The user's source and launches, after some changes."""

    source: Source
    job: Job
    summaries: tuple[str, ...] = ()
    needs_a_result: bool = False
    has_other_launches: bool = False

    def changed(self, clues: Clues, candidate: Candidate, is_bold: bool) -> Copy:
        return Copy(
            replace(self.source, text=clues.code.edited(candidate.edits), trusted=False),
            candidate.job or self.job,
            (*self.summaries, candidate.summary),
            self.needs_a_result or is_bold,
            self.has_other_launches or candidate.is_in_host,
        )


class Passed(NamedTuple):
    copy: Copy
    is_result_checked: bool
    is_whole_check: bool


@dataclass(order=True)
class _Waiting:
    rank: int
    turn: int
    copy: Copy = field(compare=False)
    clues: Clues = field(compare=False)
    """The failure that its last change is meant to mend."""


class Trials:
    """A change that only brings the next fault to light is built upon, but no copy counts until all of it passes."""

    def __init__(self, failed: Trace, source: Source, job: Job, search: Search, seconds: float) -> None:
        self._failed, self._original, self._search = failed, Copy(source, job), search
        self._deadline = Deadline(seconds)
        self._waiting: list[_Waiting] = []
        self._turns, self._texts = count(), {source.text}

    def first_to_pass(self) -> Passed | None:
        with suppress(TimeIsUp, MemoryError, RecursionError), self._deadline.watching():
            self._propose(self._original, self._failed, 0)
            for _ in range(limits.REPAIR_TRIALS):
                if not self._waiting or self._deadline.has_passed:
                    break
                one = heapq.heappop(self._waiting)
                if isinstance(outcome := self._try(one.copy, one.clues.trace), Passed):
                    return outcome
                if outcome and len(one.copy.summaries) < _MOST_CHANGES and _gets_further(one, outcome):
                    # Where a wrong result is left, another change alone is likelier than two together.
                    is_hazard = outcome.findings[0].kind in HAZARDS
                    self._propose(one.copy, outcome, one.rank + (1 if is_hazard else limits.REPAIR_TRIALS))
        return None

    def _propose(self, copy: Copy, trace: Trace, rank: int) -> None:
        if trace.findings[0].is_incomplete:
            return
        clues, ranks = Clues(trace, copy.source, copy.job), count(rank)
        for rule in rules_for(clues.finding.kind):
            for candidate in candidates(rule, clues):
                changed = copy.changed(clues, candidate, needs_a_result(rule, clues, candidate))
                if candidate.job or changed.source.text not in self._texts:
                    self._texts.add(changed.source.text)
                    heapq.heappush(self._waiting, _Waiting(next(ranks), next(self._turns), changed, clues))

    def _try(self, copy: Copy, last: Trace) -> Passed | Trace | None:
        """If it does not pass: the run that fails, or None if the copy is no use, even to build upon."""
        try:
            # These runs have the plan and the expectation that the original failed, whatever a guess would be.
            for before in () if copy.has_other_launches else dict.fromkeys([last, self._failed]):
                case = with_text(before.case, self._text_of(before), copy.source.text)
                if (again := self._rerun(case, before)).findings:
                    return again
                if again.result != "right" and _does_less(again.recording, before):
                    return None
            cases = list(copy.job.cases(copy.source))
            if copy.has_other_launches:  # A sweep may leave a size out, and the one that failed must not be that one.
                if not (same := [case for case in cases if case.title == self._failed.case.title]):
                    return None
                if (again := self._rerun(on_telling_data(same[0], self._search.schedule.seed), last)).findings:
                    return again
            trace, is_whole = self._check(cases)
        except LabError:
            return None
        if trace.findings:
            return trace
        if trace.result != "right" and (copy.needs_a_result or self._failed.result in ("right", "wrong")):
            return None
        return Passed(copy, trace.result == "right", is_whole)

    def _check(self, cases: list[Case]) -> tuple[Trace, bool]:
        """The check as the user would repeat it, and whether there was time for all of it.

        First each size gets one run, from the largest down, since most false repairs fail there.
        """
        search = replace(self._search, watch=False, coverage=Coverage())
        largest, *others = (on_telling_data(case, search.schedule.seed) for case in cases[::-1] if not case.stretch)
        if (trace := search.recorded(largest)).findings:
            return trace, False
        for case in others:
            if failed := search.failure(case):
                return failed, False
        with suppress(TimeIsUp):
            return search.first_failure(cases), True
        return trace, False

    def _rerun(self, case: Case, before: Trace) -> Trace:
        self._deadline.mind()
        run = before.recording
        ticks = self._search.ticks or (max(8 * run.ticks, _LEAST_TICKS) if run.finished else None)
        return Trace.of_any_size(case, run.schedule, ticks=ticks)

    def _text_of(self, trace: Trace) -> str:
        return next((one.source.text for one in trace.plan.launches if one.source.text in self._texts), "")


def with_text(case: Case, old: str, new: str) -> Case:
    launches = tuple(
        replace(one, source=replace(one.source, text=new, trusted=False)) if one.source.text == old else one
        for one in case.plan.launches
    )
    return replace(case, plan=replace(case.plan, launches=launches))


def _gets_further(one: _Waiting, trace: Trace) -> bool:
    """Whether a hazard is gone, and what is left is not of the change's own making."""
    old, new = one.clues.finding, trace.findings[0]
    if old.kind not in HAZARDS or new.is_incomplete:
        return False
    if old.kind != new.kind:
        return KINDS.index(new.kind) > KINDS.index(old.kind)
    after = Clues(trace, one.copy.source, one.copy.job)
    if one.clues.fault and after.fault:  # One line may have several.
        return (one.clues.fault.item, one.clues.fault.details) != (after.fault.item, after.fault.details)
    blocks = SequenceMatcher(None, one.clues.code.text.split("\n"), after.code.text.split("\n"), False).get_opcodes()
    return any(
        later - 1 not in _moved(line - 1, blocks) for line, later in zip(_lines(one.clues), _lines(after), strict=True)
    )


def _lines(clues: Clues) -> list[int]:
    """Of the two accesses of a race, or else of the finding."""
    sites = clues.accesses["site"] if clues.finding.accesses else ()
    return sorted(clues.run.sites[site].main_line for site in sites) or [clues.finding.line or 1]


def _moved(row: int, blocks: Sequence[tuple[str, int, int, int, int]]) -> Sequence[int]:
    """The rows of a text that a row of its earlier version has become."""
    for tag, start, stop, new_start, new_stop in blocks:
        if start <= row < stop:
            return [new_start + row - start] if tag == "equal" else range(new_start, new_stop)
    return []


def _does_less(run: Recording, before: Trace) -> bool:
    """Where no result is checked, a hazard could be hidden by leaving out the work that it lies in."""
    if not (run.is_whole and before.recording.is_whole):
        return before.findings[0].kind != "race"  # The changes against a race that need no result take nothing away.
    return any(not np.isin(old, new).all() for old, new in zip(_work(before.recording), _work(run), strict=True))


def _work(run: Recording) -> Iterator[list[int]]:
    """Of each buffer: the bytes that are touched, those that are written, and the inputs that an output holds."""
    for region, buffer in enumerate(run.plan.buffers):
        rows = run.accesses[run.accesses["region"] == region]
        yield rows["offset"].tolist()
        yield rows["offset"][rows["kind"] >= Access.WRITE].tolist()
        yield list(provenance.inputs_of(run, run.final_tags[buffer.name].tolist())) if buffer.is_output else []
