"""Looks for a run in which a kernel fails: over its cases, over data that exposes faults, and over schedules.

Every run is judged, for its hazards as well as its result. It is the one search of `lab.check` and of marks.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile, tee

import numpy as np

from lab.analysis import provenance
from lab.analysis.findings import Finding
from lab.report import say, worded
from lab.runs import stretching, trials
from lab.runs.allowance import Allowance, ticks_of
from lab.runs.case import Case
from lab.runs.harm import is_harmless, where_it_hurts
from lab.runs.kernel import depends_on_width, uses_memory
from lab.runs.observing import Observed
from lab.runs.trace import Trace
from lab.runs.verdict import Comparison, Coverage
from lab.simulator import Recording, Schedule, SourceError
from lab.simulator.run import require_room
from lab.simulator.schedule import ORDERS

_MOST_TICKS_TO_REPEAT = 20_000
_OTHER_WIDTHS = (64, 8)
_FIXED_WIDTH = say(
    "<Sub-groups> have 8 to 32 lanes on Intel's devices, 32 on NVIDIA's and 32 or 64 on AMD's. "
    "<get_max_sub_group_size()> gives the number. If the kernel is meant for one width only, check it with "
    "<--warp-width>."
)
_STATE_A_RANGE = 'If the input never holds such values, give its buffer a "range" or "data" in the launch description.'
_DID_NOTHING = say(
    "the lab found no launch in which the kernel touches a buffer, so the runs show nothing. Give its numbers with "
    "<--arg>, or describe the launch."
)


@dataclass(frozen=True)
class Search:
    schedule: Schedule
    """The first to try. Its seed varies the data too."""
    ticks: int | None = None
    watch: bool = False
    coverage: Coverage = field(default_factory=Coverage)
    varies_width: bool = False
    """A kernel that uses sub-groups is tried on other warp widths too."""
    shows_harm: bool = False
    """With `watch`, a race that leaves the result right gets a second run for the picture, as `Trace.harmed`."""

    def first_failure(self, cases: Iterable[Case]) -> Trace:
        """Or else the run of the last case that is not stretched. Its verdict covers all that was tried."""
        allowance, trace, failed = Allowance(), None, list[Trace]()
        cases, again = tee(cases) if self.watch and self.shows_harm else (cases, ())
        for case in cases:
            if case.stretch:
                if failed or (trace := self._stretched(case) or trace) is None or trace.findings:
                    break
            elif not (case.condition and any(map(_shows_its_cause, failed))):
                trace = self._try(case, allowance)
                if trace.findings:
                    failed.append(trace)
                    if _shows_its_cause(trace) and not case.condition:
                        break
        assert trace
        trace = _most_telling(failed) if failed else trace
        if again and failed and is_harmless(trace):
            usual = (self._on_each_data(case)[0] for case in takewhile(lambda case: not case.stretch, again))
            trace.harmed = where_it_hurts(trace, usual, self.ticks)
        if trace.findings and trace.case.title:
            title = (failed or [trace])[0].case.title
            if title != trace.case.title:
                _add_to_first(trace, say(" This is at {title}.", title=trace.case.title))
            _add_to_first(trace, say(" The smallest launch tried that fails is {title}.", title=title))
        if _shows_nothing(trace):
            trace.findings.append(Finding("unsupported", None, _DID_NOTHING, file=trace.plan.launches[0].source.name))
        trace.verdict.comparison = _of_all(trace, failed)
        trace.verdict.coverage = self.coverage
        return trace

    def recorded(self, case: Case, schedule: Schedule | None = None) -> Trace:
        """One run, with all of its recording if that fits."""
        schedule = schedule or self.schedule
        self.coverage.add(case.plan, case.data, str(schedule), schedule.warp_width)
        return self._traced(case, schedule)

    def failure(self, case: Case, schedule: Schedule | None = None, like: Recording | None = None) -> Trace | None:
        """One run, which is recorded only if it fails. `like` is a recording of the same launches, if there is one."""
        schedule = schedule or self.schedule
        self.coverage.add(case.plan, case.data, str(schedule), schedule.warp_width)
        if not (seen := Trace.observed(case, schedule, self.ticks, like)).findings:
            return None
        if schedule != self.schedule:
            case = replace(
                case, data=say("{data}, with {schedule}", data=case.data or "the given data", schedule=schedule)
            )
        trace = self._traced(case, schedule, seen.seen)
        if trace.findings:
            return trace
        seen.verdict.coverage = self.coverage
        return seen  # What one run has shown stays a fault, whatever the next one shows.

    def _traced(self, case: Case, schedule: Schedule, seen: Observed | None = None) -> Trace:
        """Its verdict covers all that was tried."""
        trace = Trace.of_any_size(case, schedule, self.watch, self.ticks, seen)
        self.coverage.skipped |= trace.verdict.coverage.skipped
        trace.verdict.coverage = self.coverage
        return trace

    def _try(self, case: Case, allowance: Allowance) -> Trace:
        require_room(sum(buffer.size * buffer.dtype.itemsize for buffer in case.plan.buffers))
        case, *others = self._on_each_data(case)
        if (first := self.recorded(case)).findings:
            return first
        run = first.recording
        for width in self._other_widths(case):
            if (other_width := self.recorded(case, replace(self.schedule, warp_width=width))).findings:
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
        later = [(other, replace(self.schedule, order=ORDERS[k % 3])) for k, other in enumerate(others, 1)]
        later += [(case, schedule) for schedule in self._other_schedules(first)]
        later = allowance.choose(later, ticks_of(run), self.coverage)
        later += [(other, self.schedule) for other in _planted(case, run)]
        for other, schedule in later:
            if failed := self.failure(other, schedule, run):
                if other is not case and schedule != self.schedule:  # The data alone may be enough.
                    failed = self.failure(other) or failed
                if failed.verdict.hazards:
                    _add_to_first(failed, say(" This happens on {data}.", data=failed.case.data))
                    if case.expectation is None and other is not case:
                        failed.notes.append(_STATE_A_RANGE)
                return failed
        return first

    def _stretched(self, case: Case) -> Trace | None:
        """The run, if it shows a fault. Nobody asked for this launch, so where it cannot be run it is left out."""
        assert case.stretch
        condition, ticks = case.stretch
        case, own = trials.on_telling_data(case, self.schedule.seed), Search(self.schedule, ticks)
        try:
            if case.plan.launches[0].global_size == (1,):  # A serial loop is too slow to run a second time.
                trace = found if (found := own.recorded(case)).findings else None
            else:
                trace = own.failure(case)
        except SourceError as error:
            why: str | None = "would pass a limit" if error.is_incomplete else "the kernel rules out"
        else:
            is_smaller = _group_size(case) < max(self.coverage.group_sizes)
            why = _why_no_fault(trace, is_smaller) if trace else None
        if why:
            self.coverage.skipped.add(say("{title}, which {why}", title=case.title, why=why))
            return None
        self.coverage.add(case.plan, case.data, str(self.schedule), self.schedule.warp_width)
        if trace:
            trace.findings[0] = trace.findings[0].only(condition)
        return trace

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

    def _other_schedules(self, first: Trace) -> Iterator[Schedule]:
        """Atomics never race, yet a kernel that uses them may still count on an order."""
        run = first.recording
        if not (atomics := first.seen.atomics):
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


def _most_telling(failed: list[Trace]) -> Trace:
    """The smallest run that shows its cause, unless a larger one fails in another way and under no condition."""
    shown = next(filter(_shows_its_cause, failed), failed[0])
    plain = [trace for trace in failed if not trace.case.condition]
    if plain:
        return shown if plain[-1].findings[0].title == shown.findings[0].title else plain[-1]
    if shown.verdict.outcome == "finding":
        shown.findings[0] = shown.findings[0].only(shown.case.condition)
    return shown


def _of_all(shown: Trace, failed: list[Trace]) -> Comparison:
    """The run that shows a hazard best may have the right result, although another run of the coverage has not."""
    own, others = shown.verdict.comparison, sorted(failed, key=lambda trace: trace.result != "wrong")
    other = next((trace for trace in others if trace.result in ("wrong", "not checked")), None)
    if other is None or own.result in ("wrong", "not checked"):
        return own
    reason = say(
        "That is at {title}, and not in the run that is shown. {reason}",
        title=other.case.title or "another size",
        reason=other.verdict.comparison.reason,
    )
    return replace(own, result=other.result, reason=worded(reason, shown.plan.language))


def _group_size(case: Case) -> int:
    return math.prod(case.plan.launches[0].local_size)


def _why_no_fault(trace: Trace, is_smaller: bool) -> str | None:
    """Of a stretched launch with findings. A loop that waits or retries may only have met the stretch's own limit."""
    run = trace.recording
    if stretching.rules_out(run) or (is_smaller and stretching.reads_beyond_its_group(run)):
        return "the kernel rules out"
    is_waiting = any(fault.details.get("polls") and not fault.details["repeats"] for fault in run.faults)
    return "would take too long" if is_waiting or trace.verdict.outcome == "incomplete" else None


def _shows_its_cause(trace: Trace) -> bool:
    """A launch so small that the kernel reads no input has no load to point at. A larger one may have."""
    run = trace.recording
    inputs = [index for index, buffer in enumerate(run.plan.buffers) if buffer.is_input]
    reads = not run.is_whole or bool(np.isin(run.accesses["region"], inputs).any())
    return trace.findings[0].kind != "missed-input" or reads


def _shows_nothing(trace: Trace) -> bool:
    """The lab guessed the launch, nothing was expected, and the kernel did none of its work."""
    is_unchecked = trace.case.assumed and trace.case.assumed.description and trace.verdict.status == "not checked"
    return bool(is_unchecked) and stretching.touches_nothing(trace.recording) and uses_memory(trace.plan.launches[0])


def _add_to_first(trace: Trace, sentence: str) -> None:
    trace.findings[0] = replace(trace.findings[0], message=trace.findings[0].message + sentence)


def _planted(case: Case, run: Recording) -> Iterator[Case]:
    """A maximum hides that it skips an input, unless that input is the largest. Provenance tells where to put it."""
    reduction = trials.main_reduction(case.expectation)
    if reduction is None or not reduction.problem.size or reduction.source.name not in case.free:
        return
    if (bounds := case.free[reduction.source.name]) and not bounds[0] <= 0 <= 2 <= bounds[1]:
        return
    data, source = reduction.problem.array, reduction.source
    if trials.planted(reduction.fold, data, 0) is None:
        return
    if not run.is_whole:  # There is no provenance to go by.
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
