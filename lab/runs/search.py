"""Looks for a run in which a kernel fails: over its cases, over data that exposes faults, and over schedules."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from lab.analysis import provenance
from lab.errors import LabError
from lab.report import say, worded
from lab.runs import trials
from lab.runs.allowance import Allowance
from lab.runs.case import Case
from lab.runs.kernel import depends_on_width
from lab.runs.trace import Trace
from lab.runs.verdict import Coverage
from lab.simulator import Recording, Schedule, execute
from lab.simulator.recording import Access
from lab.simulator.run import require_room
from lab.simulator.schedule import ORDERS

_MOST_TICKS_TO_REPEAT = 20_000
_OTHER_WIDTHS = (64, 8)
_FIXED_WIDTH = say(
    "<Sub-groups> have 8 to 32 lanes on Intel's devices, 32 on NVIDIA's and 32 or 64 on AMD's. Ask for their size "
    "with <get_max_sub_group_size()>. If the kernel is meant for one width only, check it with <--warp-width>."
)
_STATE_A_RANGE = 'If the input never holds such values, give its buffer a "range" or "data" in the launch description.'


@dataclass(frozen=True)
class Search:
    schedule: Schedule
    """The first to try. Its seed varies the data too."""
    ticks: int | None = None
    watch: bool = False
    coverage: Coverage = field(default_factory=Coverage)
    varies_width: bool = False
    """A kernel that uses sub-groups is tried on other warp widths too."""

    def first_failure(self, cases: Iterable[Case]) -> Trace:
        """Or else the run of the last case. Its verdict covers all that was tried."""
        allowance, smallest = Allowance(), None
        for case in cases:
            trace = self._try(case, allowance)
            if trace.findings and _shows_its_cause(trace):
                break
            smallest = smallest or (trace if trace.findings else None)
        else:
            trace = smallest or trace
        if trace.findings and trace.case.title:
            title = (smallest or trace).case.title
            if title != trace.case.title:
                _add_to_first(trace, say(" This is at {title}.", title=trace.case.title))
            _add_to_first(trace, say(" The smallest launch tried that fails is {title}.", title=title))
        self.coverage.skipped |= trace.verdict.coverage.skipped
        trace.verdict.coverage = self.coverage
        return trace

    def _try(self, case: Case, allowance: Allowance) -> Trace:
        """The first run is recorded. Later ones are recorded only if their result is wrong."""
        require_room(sum(buffer.size * buffer.dtype.itemsize for buffer in case.plan.buffers))
        case, *others = self._on_each_data(case)
        first = self._traced(case, self.schedule)
        self._note(case, self.schedule)
        if first.findings:
            return first
        run = first.recording
        for width in self._other_widths(case):
            self._note(case, schedule := replace(self.schedule, warp_width=width))
            if (other_width := self._traced(case, schedule)).findings:
                usual = self.schedule.warp_width
                _add_to_first(
                    other_width,
                    say(
                        " This happens with <sub-groups> of {width} lanes, and not with {usual}.",
                        width=width,
                        usual=usual,
                    ),
                )
                other_width.notes.append(worded(_FIXED_WIDTH, case.plan.language))
                return other_width
        if case.expectation is None:
            return self._first_failing(others) or first
        later = [(other, replace(self.schedule, order=ORDERS[k % 3])) for k, other in enumerate(others, 1)]
        later += [(case, schedule) for schedule in self._other_schedules(run)]
        later = allowance.choose(later, run.ticks, self.coverage)
        later += [(other, self.schedule) for other in _planted(case, run)]
        for other, schedule in later:
            self._note(other, schedule)
            if not self.seems_right(other, schedule, run):
                if closer := self._first_failing([other]):
                    return closer
                reordered = replace(
                    other, data=say("{data}, with {schedule}", data=other.data or "the given data", schedule=schedule)
                )
                if (closer := self._traced(reordered, schedule)).findings:
                    return closer
        return first

    def _traced(self, case: Case, schedule: Schedule) -> Trace:
        return Trace.of(case, schedule, self.watch, self.ticks)

    def _first_failing(self, cases: Iterable[Case]) -> Trace | None:
        """Of runs on other data than the first, on which the kernel was right. A hazard then names its data."""
        for case in cases:
            self._note(case, self.schedule)
            if (trace := self._traced(case, self.schedule)).findings:
                if trace.verdict.hazards:
                    _add_to_first(trace, say(" This happens on {data}.", data=case.data))
                    if case.expectation is None:
                        trace.notes.append(_STATE_A_RANGE)
                return trace
        return None

    def _on_each_data(self, case: Case) -> list[Case]:
        drawn = trials.data_sets(case, self.schedule.seed, trials.main_reduction(case.expectation))
        others = [other for name, data in drawn if (other := trials.with_data(case, name, data))]
        return others if case.data is None and others else [case, *others]

    def _other_widths(self, case: Case) -> Iterator[int]:
        if self.varies_width and any(map(depends_on_width, case.plan.launches)):
            for width in _OTHER_WIDTHS:
                if all(math.prod(launch.local_size) % width == 0 for launch in case.plan.launches):
                    yield width
                else:
                    self.coverage.skipped.add(say("warps of {width} lanes, which do not fill a <group>", width=width))

    def _note(self, case: Case, schedule: Schedule) -> None:
        self.coverage.add(case.plan, case.data, str(schedule), schedule.warp_width)

    def seems_right(self, case: Case, schedule: Schedule, run: Recording | None = None) -> bool:
        """By a quick run that is not recorded. `run` is a recording of the same launches, if there is one."""
        assert case.expectation
        try:
            outputs = execute(case.plan, schedule, ticks=self.ticks)
        except LabError:
            return False
        return case.expectation.compare(outputs, run).result != "wrong"

    def _other_schedules(self, run: Recording) -> Iterator[Schedule]:
        """Atomics never race, yet a kernel that uses them may still count on an order."""
        atomics = np.count_nonzero(run.accesses["kind"] >= Access.ATOMIC)
        if not atomics:
            return
        groups = max(launch.groups for launch in run.launches)
        at_a_time = min(run.ticks * groups // _MOST_TICKS_TO_REPEAT + 1, max(groups // 2, 1))
        yield replace(run.schedule, order="reverse", resident=at_a_time)
        if at_a_time > 1:
            self.coverage.skipped.add(say("<groups> one after another, which would take too long"))
        if run.ticks * max(launch.group_size for launch in run.launches) < _MOST_TICKS_TO_REPEAT:
            yield replace(run.schedule, together=False)
        else:
            self.coverage.skipped.add(say("<work-items> one after another, which would take too long"))
        # One seed deals small launches alike, so each size of a sweep gets its own.
        yield replace(run.schedule, interleaved=True, seed=run.schedule.seed + int(atomics))


def _shows_its_cause(trace: Trace) -> bool:
    """A launch so small that the kernel reads no input has no load to point at. A larger one may have."""
    run = trace.recording
    inputs = [index for index, buffer in enumerate(run.plan.buffers) if buffer.is_input]
    return trace.findings[0].kind != "missed-input" or bool(np.isin(run.accesses["region"], inputs).any())


def _add_to_first(trace: Trace, sentence: str) -> None:
    trace.findings[0] = replace(trace.findings[0], message=trace.findings[0].message + sentence)


def _planted(case: Case, run: Recording) -> Iterator[Case]:
    """A maximum hides that it skips an input, unless that input is the largest. Provenance tells where to put it."""
    reduction = trials.main_reduction(case.expectation)
    if reduction is None or not reduction.problem.size or case.free.get(reduction.source.name, True):
        return
    data, source = reduction.problem.array, reduction.source
    if trials.planted(reduction.fold, data, 0) is None:
        return
    cells, first_tag = source.cells().ravel(), run.input_tags[source.name].start
    for k in {0, reduction.count // 2, reduction.count - 1}:
        held = provenance.inputs_of(run, run.final_tags[reduction.result.name][reduction.cells(k)])
        differences = np.setxor1d(np.array(list(held), int) - first_tag, reduction.inputs(k))
        for place in np.flatnonzero(np.isin(cells, differences))[:1]:
            values, title = trials.planted(reduction.fold, data, place), f"{source.name}[{cells[place]}] decides"
            if values is not None and (
                other := trials.with_data(case, f"data in which {title}", {source.name: values})
            ):
                yield other
