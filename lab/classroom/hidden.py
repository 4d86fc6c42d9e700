"""Picks the runs that a statement does not list, from what it allows. The checker's search runs and judges them.

Every seed gives the same kinds of them, with other sizes and values:

- The smallest sizes, many small groups, a short last group, 2^k + 1 and random sizes find a wrong edge.
- The lowest and highest values, ties, ramps and a deciding value at either end find a wrong identity or a lost input.
- The numbers that a kernel states or computes are tried as data, to find one that stands for "no value yet".
- Groups of 1,024, and more inputs for a work-item than the kernel's largest number, find a loop with a fixed bound.
- Values that cancel, while work-items overtake one another, find a swap whose new value comes from a second read.
- Over a hundred rivals for one cell, and the kernel with its numbers lowered, find a wait or a retry that gives up.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, product
from typing import NamedTuple

import numpy as np

from lab.checker import Report, not_compiled
from lab.classroom.allowed import (
    REACHES,
    Allowed,
    Pick,
    above_the_lowest,
    at_random,
    highest,
    lowest,
    one_short,
    past_a_power,
)
from lab.classroom.constants import constants_of, met_by_inputs
from lab.classroom.far_bounds import far_bounds, stopping_early
from lab.classroom.giving_up import giving_up
from lab.classroom.runs import FaultyExercise, Launches
from lab.classroom.templates import Run
from lab.errors import LabError
from lab.plan import Array, Buffer, Source
from lab.runs import patterns
from lab.runs.case import Case
from lab.runs.patterns import RANDOM, Pattern
from lab.runs.search import Search
from lab.runs.trials import with_data
from lab.simulator import Recording, Schedule, SourceError
from lab.simulator.recording import Access

TASK_INPUT = "input"
"""What [values] calls the input of a task, whose name is the student's to choose."""


class Trial(NamedTuple):
    """How to pick the sizes of a run, and its data."""

    pick: Pick
    pick_last: Pick
    pattern: Pattern
    kind: float = 0.5
    """Where an input has several kinds of values: 0 for the lowest, and 1 for the highest."""
    pick_first: Pick | None = None


_TIES = RANDOM._replace(title="small values with ties")
_TRIALS = (
    Trial(highest, highest, RANDOM, pick_first=lowest),
    Trial(lowest, lowest, patterns.LOWEST, 0, above_the_lowest(1)),
    Trial(lowest, lowest, patterns.HIGHEST, 1, above_the_lowest(1)),
    Trial(highest, lowest, RANDOM, 0),
    Trial(highest, one_short, patterns.LOWEST, 0),
    Trial(past_a_power, one_short, patterns.HIGHEST, 1),
    Trial(past_a_power, past_a_power, patterns.RISING),
    Trial(past_a_power, past_a_power, patterns.FALLING),
    Trial(past_a_power, highest, patterns.HIGHEST_FIRST, 0),
    Trial(at_random, at_random, patterns.LOWEST_FIRST, 1),
    Trial(at_random, highest, patterns.HIGHEST_LAST, 1),
    Trial(highest, one_short, patterns.LOWEST_LAST, 0),
    Trial(at_random, at_random, _TIES),
    Trial(at_random, at_random, RANDOM, 1),
    Trial(highest, highest, RANDOM),
)
_SMALL = tuple((above_the_lowest(k), last) for k in (0, 1, 2, 4, 8) for last in (lowest, above_the_lowest(k))[: k + 1])
_FOR_CONSTANTS = (Trial(above_the_lowest(2), above_the_lowest(18), RANDOM), Trial(lowest, lowest, RANDOM))
_CROWD = Trial(highest, highest, patterns.RISING, pick_first=above_the_lowest(3))
"""Many groups that are not large."""
_FOR_RETRIES = (_CROWD, Trial(highest, highest, patterns.FALLING_BESIDE_LOW, pick_first=lowest))
"""A maximum by compare-and-swap retries most on rising values, and one by exchange on falling values."""

_MOST_CONSTANTS = 24
_INTERLEAVINGS = 12
_PATIENCE = 20
"""A run that is large or crowded may take at least so many times the exercise's ticks."""


class _Made(NamedTuple):
    run: Run
    case: Case

    @property
    def size(self) -> int:
        return sum(buffer.elements for buffer in self.case.plan.buffers if buffer.is_input)


class _NoCase(Exception):
    """With a run, and the fault that the student's host has in it."""


Failure = tuple[Run, Report]


@dataclass(frozen=True)
class HiddenRuns:
    """Those of one kernel."""

    allowed: Allowed
    launches: Launches
    source: Source
    chosen: Run
    """The sizes that the student has chosen."""
    seed: int
    search: Search
    usual: Recording
    """Of the last listed run. It tells whether the kernel waits or retries."""

    def first_failure(self) -> Failure | None:
        kinds = (self._awkward, self._own_constants, self._cancelling, self._large, self._far_bounds, self._giving_up)
        try:
            return next((failure for kind in kinds for failure in kind()), None)
        except _NoCase as refused:
            return refused.args[0], not_compiled(self.source, refused.args[1])

    def costly(self, run: Run) -> Iterator[Report]:
        """The run on which cost is counted, with the data that makes a kernel go the longest way."""
        for pattern in patterns.ONE_HIGH_VALUE if self.allowed.values else ():
            case = self._made(run, pattern, np.random.default_rng(self.seed)).case
            yield Report.of(self.search.first_failure([case]) if case.free else self.search.recorded(case))

    def _failures(self, made: _Made, search: Search | None = None, schedule: Schedule | None = None) -> list[Failure]:
        """One, or none. The listed runs have tried other orders. An input without [values] gets the checker's data."""
        search, case = search or self.search, made.case
        trace = search.first_failure([case]) if case.free else search.failure(case, schedule)
        return [(made.run, Report.of(trace))] if trace and trace.findings else []

    def _awkward(self) -> Iterator[Failure]:
        """A failure is the smallest that was found with that kind of data."""
        for number, trial in enumerate(_TRIALS):
            made = self._drawn(number, trial)
            for failure in self._failures(made):
                for pick, pick_last in _SMALL:
                    small = self._drawn(number, Trial(pick, pick_last, trial.pattern, trial.kind))
                    if small.size < made.size:
                        yield from self._failures(small)
                yield failure

    def _own_constants(self) -> Iterator[Failure]:
        """A number that stands for "no value yet" may also be an input. A very large one fits only a short sum."""
        sizes = [self._drawn(0, trial) for trial in _FOR_CONSTANTS]
        numbers = [*met_by_inputs(self.usual), *self._numbers] if self.allowed.values else []
        for key in self.allowed.values:
            values = patterns.as_inputs(numbers, self._buffer(sizes[0].case, key).dtype)
            fitting = filter(None, (self._holding(value, key, sizes) for value in values))
            for made in chain.from_iterable(islice(fitting, _MOST_CONSTANTS)):
                yield from self._failures(made)

    def _holding(self, value: float, key: str, sizes: list[_Made]) -> list[_Made]:
        """Runs at the first size at which this input may hold the value. The other inputs are neutral."""
        shares = ((made, self.allowed.share_with(key, made.run, value)) for made in sizes)
        (run, case), share = next((pair for pair in shares if pair[1] is not None), (sizes[0], None))
        if share is None:
            return []
        buffers = {name: self._buffer(case, name) for name in self.allowed.values}
        title, found = f"data that holds {value:.12g}, a number from the kernel itself", dict[bytes, _Made]()
        for places, rest, neutral in patterns.placings(value, buffers[key].elements):
            inputs = {
                buffer.name: np.full(buffer.elements, self.allowed.nearest(name, run, share, neutral))
                for name, buffer in buffers.items()
            }
            inputs[buffers[key].name] = np.where(places, value, self.allowed.nearest(key, run, share, rest))
            if (data := b"".join(own.tobytes() for own in inputs.values())) not in found:
                found[data] = _Made(run, _with_inputs(case, title, inputs))
        return list(found.values())

    def _cancelling(self) -> Iterator[Failure]:
        """A cell that changes and then changes back fools a compare-and-swap whose new value used another read."""
        if self._retries:
            made = self._drawn(0, _CROWD._replace(pattern=patterns.cancelling(len(self.allowed.values))))
            for seed in range(_INTERLEAVINGS):
                yield from self._failures(made, schedule=Schedule(seed=seed, interleaved=True))

    def _large(self) -> Iterator[Failure]:
        """A loop with a fixed number of turns has that number in its text, and the runs reach past it.

        On one ramp or the other, each result depends on an input that lies far away.
        """
        bound = max((number for number in self._numbers if number <= REACHES[-1]), default=0)
        reach = next(reach for reach in REACHES if reach >= bound)
        search = self._patient(max(_PATIENCE, reach // 32))
        schedule = replace(search.schedule, contested=self._retries)
        for run, pattern in product(self.allowed.large_runs(self.chosen, reach), (patterns.RISING, patterns.FALLING)):
            yield from self._failures(self._made(run, pattern, np.random.default_rng(self.seed)), search, schedule)

    def _far_bounds(self) -> Iterator[Failure]:
        runs = self.allowed.large_runs(self.chosen, REACHES[0])
        for bound, run, pattern in product(
            far_bounds(self.source, self.usual), runs, (patterns.RISING, patterns.FALLING)
        ):
            case = self._made(run, pattern, np.random.default_rng(self.seed)).case
            if report := stopping_early(case, self.source, bound, self._patient(_PATIENCE)):
                yield run, report

    def _giving_up(self) -> Iterator[Failure]:
        polls = any(launch.polling_loops for launch in self.usual.launches)
        for trial in _FOR_RETRIES if polls else ():
            made = self._drawn(0, trial)
            if report := giving_up(made.case, self.source, self._patient(_PATIENCE)):
                yield made.run, report

    @cached_property
    def _numbers(self) -> list[float]:
        return sorted({constant.value for constant in constants_of(self.source.text)}, reverse=True)

    @cached_property
    def _retries(self) -> bool:
        return bool((self.usual.accesses["kind"] == Access.FAILED_SWAP).any())

    def _patient(self, factor: int) -> Search:
        return replace(self.search, ticks=self.search.ticks and self.search.ticks * factor)

    def _drawn(self, number: int, trial: Trial) -> _Made:
        random = np.random.default_rng([self.seed, number])
        try:
            run = self.allowed.run(self.chosen, random, trial.pick, trial.pick_last, trial.pick_first)
        except LabError as error:
            raise FaultyExercise(str(error)) from None
        return self._made(run, trial.pattern, random, trial.kind)

    def _made(self, run: Run, pattern: Pattern, random: np.random.Generator, kind: float = 0.5) -> _Made:
        try:
            case = next(iter(self.launches.job(run, self.seed).cases(self.source)))
        except SourceError as error:
            raise _NoCase(run, error) from None
        inputs: dict[str, Array] = {}
        for key in self.allowed.values:
            buffer = self._buffer(case, key)
            sample = self.allowed.sample(key, run, kind, buffer.elements, random, pattern is _TIES)
            inputs[buffer.name] = (pattern.others if inputs else pattern.first)(*sample)
        return _Made(run, _with_inputs(case, pattern.title, inputs) if inputs else case)

    def _buffer(self, case: Case, key: str) -> Buffer:
        """The input that [values] calls so."""
        if self.launches.task:
            return next(buffer for buffer in case.plan.buffers if buffer.is_input)
        return case.plan.buffer(key)


def _with_inputs(case: Case, title: str, inputs: dict[str, Array]) -> Case:
    free = {name: bounds for name, bounds in case.free.items() if name not in inputs}
    if (other := with_data(replace(case, free=free), title, inputs)) is None:
        raise FaultyExercise("[expect] has values for one set of data only, so it cannot have [values].")
    return other
