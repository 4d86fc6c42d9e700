"""The runs that a statement does not list. Every seed gives the same kinds of them, with other sizes and values."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, product
from typing import Any, NamedTuple

import numpy as np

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
from lab.classroom.constants import constants_of
from lab.classroom.giving_up import giving_up
from lab.classroom.runs import FaultyExercise, Launches
from lab.classroom.templates import Run
from lab.errors import LabError
from lab.plan import Array, Buffer, Source
from lab.runs.case import Case
from lab.runs.checker import Report
from lab.runs.search import Search
from lab.runs.trace import Trace
from lab.runs.trials import with_data
from lab.runs.verdict import Coverage
from lab.simulator import Recording, Schedule
from lab.simulator.recording import Access

TASK_INPUT = "input"
"""What [values] calls the input of a task, whose name is the student's to choose."""

Arrange = Callable[[Array, Any, Any], Array]
"""Makes an input from random values, and the lowest and the highest that are allowed."""


def _as_drawn(values: Array, low: Any, high: Any) -> Array:
    return values


def _low(values: Array, low: Any, high: Any) -> Array:
    return np.full_like(values, low)


def _high(values: Array, low: Any, high: Any) -> Array:
    return np.full_like(values, high)


def _peak(share: float) -> Arrange:
    return lambda values, low, high: np.where(np.arange(len(values)) == int(share * (len(values) - 1)), high, low)


def _dip(share: float) -> Arrange:
    return lambda values, low, high: _peak(share)(values, high, low)


def _seesaw(values: Array, low: Any, high: Any) -> Array:
    return np.resize(np.array([high, low], values.dtype), len(values))


class Data(NamedTuple):
    title: str
    first: Arrange
    others: Arrange
    """The other inputs stay level where the first has a deciding value."""
    kind: float = 0.5
    """Where an input has several kinds of values: 0 for the lowest, and 1 for the highest."""
    is_near_zero: bool = False


class Trial(NamedTuple):
    pick: Pick
    pick_last: Pick
    data: Data
    is_recorded: bool = False
    """Only a recording shows a hazard that leaves the result right, and it takes longer."""
    pick_first: Pick | None = None


_RANDOM = Data("random data", _as_drawn, _as_drawn)
_LOWEST = Data("the lowest value throughout", _low, _low, 0)
_HIGHEST = Data("the highest value throughout", _high, _high, 1)
_RISING = Data("rising values", lambda values, *_: np.sort(values), _low)
_FALLING = Data("falling values", lambda values, *_: np.sort(values)[::-1], _high)
_CANCELLING = Data("high and low values in turn", _high, _seesaw)
_TRIALS = (
    Trial(highest, highest, _RANDOM, pick_first=lowest),
    Trial(lowest, lowest, _LOWEST, pick_first=above_the_lowest(1)),
    Trial(lowest, lowest, _HIGHEST, pick_first=above_the_lowest(1)),
    Trial(highest, lowest, _RANDOM._replace(kind=0), is_recorded=True),
    Trial(highest, one_short, _LOWEST),
    Trial(past_a_power, one_short, _HIGHEST),
    Trial(past_a_power, past_a_power, _RISING),
    Trial(past_a_power, past_a_power, _FALLING),
    Trial(past_a_power, highest, Data("data whose first value is the highest", _peak(0), _low, 0)),
    Trial(at_random, at_random, Data("data whose first value is the lowest", _dip(0), _high, 1)),
    Trial(at_random, highest, Data("data whose last value is the highest", _peak(1), _low, 1)),
    Trial(highest, one_short, Data("data whose last value is the lowest", _dip(1), _high, 0)),
    Trial(at_random, at_random, Data("small values with ties", _as_drawn, _as_drawn, is_near_zero=True)),
    Trial(at_random, at_random, _RANDOM._replace(kind=1), is_recorded=True),
    Trial(highest, highest, _RANDOM),
)
_COSTLY = tuple(
    Data(f"data with one high value {where}", _peak(share), _peak(share))
    for where, share in (("at its start", 0), ("near its start", 0.1), ("at its end", 1))
)
_SMALL = tuple((above_the_lowest(k), last) for k in (0, 1, 2, 4, 8) for last in (lowest, above_the_lowest(k))[: k + 1])
_FOR_CONSTANTS = (Trial(above_the_lowest(2), above_the_lowest(18), _RANDOM), Trial(lowest, lowest, _RANDOM))
_CROWD = Trial(highest, highest, _RISING, pick_first=above_the_lowest(3))
"""Many groups that are not large."""
_FOR_RETRIES = (_CROWD, Trial(highest, highest, _FALLING._replace(others=_low), pick_first=lowest))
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
        searches = (self._awkward, self._own_constants, self._cancelling, self._large, self._giving_up)
        return next((failure for search in searches for failure in search()), None)

    def costly(self, run: Run) -> Iterator[Report]:
        """The run on which cost is counted, with the data that makes a kernel go the longest way."""
        for data in _COSTLY if self.allowed.values else ():
            made = self._made(run, data, np.random.default_rng(self.seed))
            yield _recorded(made.case, self.search)

    def _awkward(self) -> Iterator[Failure]:
        """A failure is the smallest that was found with that kind of data."""
        for number, trial in enumerate(_TRIALS):
            made = self._drawn(number, trial)
            for failure in _failures(made, self.search, trial.is_recorded):
                for pick, pick_last in _SMALL:
                    small = self._drawn(number, Trial(pick, pick_last, trial.data))
                    if small.size < made.size:
                        yield from _failures(small, self.search)
                yield failure

    def _own_constants(self) -> Iterator[Failure]:
        """A number that stands for "no value yet" may also be an input. A very large one fits only a short sum."""
        sizes = [self._drawn(0, trial) for trial in _FOR_CONSTANTS]
        for key in self.allowed.values:
            values = _as_inputs(self._numbers, self._buffer(sizes[0].case, key).dtype)
            fitting = filter(None, (self._holding(value, key, sizes) for value in values))
            for made in chain.from_iterable(islice(fitting, _MOST_CONSTANTS)):
                yield from _failures(made, self.search)

    def _holding(self, value: float, key: str, sizes: list[_Made]) -> list[_Made]:
        """Runs at the first size at which this input may hold the value. The other inputs are neutral."""
        shares = ((made, self.allowed.share_with(key, made.run, value)) for made in sizes)
        (run, case), share = next((pair for pair in shares if pair[1] is not None), (sizes[0], None))
        if share is None:
            return []
        buffers = {name: self._buffer(case, name) for name in self.allowed.values}
        title, found = f"data that holds {value:.12g}, a number from the kernel itself", []
        for places, rest, neutral in _placings(value, buffers[key].elements):
            inputs = {
                buffer.name: np.full(buffer.elements, self.allowed.nearest(name, run, share, neutral))
                for name, buffer in buffers.items()
            }
            inputs[buffers[key].name] = np.where(places, value, self.allowed.nearest(key, run, share, rest))
            found.append(_Made(run, _with_inputs(case, title, inputs)))
        return found

    def _cancelling(self) -> Iterator[Failure]:
        """A cell that changes and then changes back fools a compare-and-swap whose new value used another read."""
        if self._retries:
            data = _CANCELLING if len(self.allowed.values) > 1 else _CANCELLING._replace(first=_seesaw)
            made = self._drawn(0, _CROWD._replace(data=data))
            for seed in range(_INTERLEAVINGS):
                yield from _failures(made, replace(self.search, schedule=Schedule(seed=seed, interleaved=True)))

    def _large(self) -> Iterator[Failure]:
        """A loop with a fixed number of turns has that number in its text, and the runs reach past it.

        On one ramp or the other, each result depends on an input that lies far away.
        """
        bound = max((number for number in self._numbers if number <= REACHES[-1]), default=0)
        reach = next(reach for reach in REACHES if reach >= bound)
        search = self._patient(max(_PATIENCE, reach // 32))
        search = replace(search, schedule=replace(search.schedule, contested=self._retries))
        for run, data in product(self.allowed.large_runs(self.chosen, reach), (_RISING, _FALLING)):
            yield from _failures(self._made(run, data, np.random.default_rng(self.seed)), search)

    def _giving_up(self) -> Iterator[Failure]:
        polls = any(launch.polling_loops for launch in self.usual.launches)
        for trial in _FOR_RETRIES if polls else ():
            made = self._drawn(0, trial)
            if report := giving_up(made.case, self.source, self._patient(_PATIENCE)):
                yield made.run, replace(report, coverage=self.search.coverage)

    @property
    def _numbers(self) -> list[float]:
        return sorted({constant.value for constant in constants_of(self.source.text)}, reverse=True)

    @property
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
        return self._made(run, trial.data, random)

    def _made(self, run: Run, data: Data, random: np.random.Generator) -> _Made:
        case = next(iter(self.launches.job(run, self.seed).cases(self.source)))
        inputs: dict[str, Array] = {}
        for key in self.allowed.values:
            buffer = self._buffer(case, key)
            sample = self.allowed.sample(key, run, data.kind, buffer.elements, random, data.is_near_zero)
            inputs[buffer.name] = (data.others if inputs else data.first)(*sample)
        return _Made(run, _with_inputs(case, data.title, inputs) if inputs else case)

    def _buffer(self, case: Case, key: str) -> Buffer:
        """The input that [values] calls so."""
        if self.launches.task:
            return next(buffer for buffer in case.plan.buffers if buffer.is_input)
        return case.plan.buffer(key)


def _as_inputs(numbers: list[float], dtype: np.dtype[Any]) -> list[float]:
    """Each with either sign, as a cell of this type would hold it. The small values with ties have tried 1 and 2."""
    signed = [number * sign for number in numbers for sign in (-1, 1)]
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        whole = (int(number) for number in signed if number.is_integer() and abs(number) < 2**info.bits)
        signed = [(number - info.min) % 2**info.bits + info.min for number in whole]
    return [number + 0 for number in dict.fromkeys(signed) if number not in (-2, 1, 2)]


def _placings(value: float, size: int) -> Iterator[tuple[Array, float, float]]:
    """Where the value stands, what stands between, and what the other inputs hold.

    It is every input, then the largest, then the smallest, and then the sum of each prefix.
    """
    scattered = np.random.default_rng(0).random(size) < 1 / 3
    scattered[-1], scattered[0] = False, True
    yield np.full(size, True), value, 1
    yield scattered, value - 1, 1
    yield scattered, value + 1, 1
    yield np.arange(size) == 0, 0, 0


def _with_inputs(case: Case, title: str, inputs: dict[str, Array]) -> Case:
    free = {name: bounds for name, bounds in case.free.items() if name not in inputs}
    if (other := with_data(replace(case, free=free), title, inputs)) is None:
        raise FaultyExercise("[expect] has values for one set of data only, so it cannot have [values].")
    return other


def _failures(made: _Made, search: Search, is_recorded: bool = False) -> Iterator[Failure]:
    """One, or none."""
    case, schedule = made.case, search.schedule
    if not is_recorded and not case.free:
        _covered(case, search)
        if search.seems_right(case, schedule):
            return
    if schedule.interleaved or schedule.contested:
        case = replace(case, data=f"{case.data or 'the given data'}, with {schedule.unlike(Schedule())}")
    if not (report := _recorded(case, search)).ok:
        yield made.run, report


def _recorded(case: Case, search: Search) -> Report:
    """The listed runs have tried other schedules. An input without [values] gets the checker's own data."""
    if case.free:
        return Report.of(search.first_failure([case]))
    report = Report.of(Trace.of(case, search.schedule, search.watch, search.ticks))
    return replace(report, coverage=_covered(case, search))


def _covered(case: Case, search: Search) -> Coverage:
    return search.coverage.add(case.plan, case.data, str(search.schedule), search.schedule.warp_width)
