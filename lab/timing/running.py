"""A whole benchmark: its turn in the queue, its sweeps and the roof, with progress and cancellation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from lab.errors import LabError
from lab.sandbox import WorkerStopped, isolated
from lab.timing.described import DescribedKernel, TaskKernel, time_described, time_task
from lab.timing.results import Measurement, Results, describe_setup
from lab.timing.roof import measure_roof
from lab.timing.sweep import Outcome, Stopwatch, Sweep, all_outcomes, outcomes
from lab.timing.turns import turn

Timed = Sweep | DescribedKernel | TaskKernel


@dataclass(frozen=True)
class Progress:
    results: Results
    """All that has been measured so far."""
    done: int
    steps: int
    ahead: int = 0
    """The benchmarks that this one is waiting for."""


def benchmark(
    sweeps: Sequence[Timed],
    stopwatch: Stopwatch,
    report: Callable[[Progress], None] = lambda progress: None,
) -> Results:
    """Runs when no other benchmark of this process does. Once cancelled, it returns what it has finished."""
    results, steps = Results(describe_setup(stopwatch.device)), sum(sweep.steps for sweep in sweeps) + 1
    with turn(stopwatch.is_cancelled, lambda ahead: report(Progress(results, 0, steps, ahead))) as is_ours:
        if not is_ours:
            return results
        report(Progress(results, 0, steps))
        for done, outcome in enumerate(_outcomes(sweeps, stopwatch), start=1):
            if stopwatch.is_cancelled():
                return results
            results = _including(results, outcome)
            report(Progress(results, done, steps))
        roof = measure_roof(stopwatch.device, stopwatch.budget, stopwatch.is_cancelled)
        return results if stopwatch.is_cancelled() else replace(results, roof=roof)


def _outcomes(sweeps: Sequence[Timed], stopwatch: Stopwatch) -> Iterator[Outcome]:
    for sweep in sweeps:
        if isinstance(sweep, Sweep) and sweep.edit is None:
            yield from outcomes(sweep, stopwatch)
            continue
        try:
            yield from _in_workers(sweep, stopwatch)
        except WorkerStopped as error:
            yield f"Your kernel was stopped. {error}"
        except LabError as error:
            yield str(error)


def _in_workers(sweep: Timed, stopwatch: Stopwatch) -> Iterator[Outcome]:
    """A user's kernel may crash or never end. Each measurement has a worker and a deadline of its own."""
    apart = partial(isolated, capped=False, is_cancelled=stopwatch.is_cancelled)
    theirs = Stopwatch(stopwatch.device, stopwatch.budget)
    if isinstance(sweep, DescribedKernel):
        yield apart(time_described, sweep, theirs)
    elif isinstance(sweep, TaskKernel):
        for size in sorted(sweep.sizes):
            yield apart(time_task, sweep, size, theirs)
    else:
        for size, group_size in product(sorted(sweep.sizes), sweep.group_sizes):
            yield from apart(all_outcomes, replace(sweep, sizes=(size,), group_sizes=(group_size,)), theirs)


def _including(results: Results, outcome: Outcome) -> Results:
    if isinstance(outcome, Measurement):
        return replace(results, measurements=(*results.measurements, outcome))
    return results if outcome in results.skipped else replace(results, skipped=(*results.skipped, outcome))
