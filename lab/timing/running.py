"""A whole benchmark: its turn in the queue, its sweeps and the roof, with progress and cancellation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from lab.analysis.findings import Finding
from lab.errors import LabError
from lab.runs.search import Search
from lab.runs.verdict import Verdict
from lab.sandbox import WorkerStopped, isolated
from lab.simulator import Schedule
from lab.timing.costs import small_trace
from lab.timing.own_kernel import KernelSweep, time_kernel
from lab.timing.results import Measurement, Results, describe_setup
from lab.timing.roof import measure_roof
from lab.timing.sweep import Outcome, Pace, Stopwatch, Sweep, edited_name, only_outcome, outcomes
from lab.timing.turns import turn

Timed = Sweep | KernelSweep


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
            hazards = _hazards(sweep, stopwatch)
            yield from (_with_hazards(outcome, hazards) for outcome in _in_workers(sweep, stopwatch))
        except WorkerStopped as error:
            yield f"Your kernel was stopped. {error}"
        except LabError as error:
            yield str(error)


def _in_workers(sweep: Timed, stopwatch: Stopwatch) -> Iterator[Outcome]:
    """A user's kernel may crash or never end. Each measurement has a worker and a deadline of its own."""
    apart = partial(isolated, capped=False, is_cancelled=stopwatch.is_cancelled)
    theirs = Stopwatch(stopwatch.device, stopwatch.budget)
    if isinstance(sweep, KernelSweep):
        pace = Pace(sweep.source.name, stopwatch.device)
        for size in sorted(sweep.sizes):
            yield pace.attempt(size, partial(apart, time_kernel, sweep, size, theirs))
        return
    for name, group_size in product(sweep.strategies, sweep.group_sizes):
        pace = Pace(edited_name(name), stopwatch.device)
        for size in sorted(sweep.sizes):
            step = Sweep(sweep.workload, (name,), (size,), (group_size,), with_numpy=False, edit=sweep.edit)
            yield pace.attempt(size, partial(apart, only_outcome, step, theirs))
    if sweep.with_numpy:
        yield from outcomes(Sweep(sweep.workload, (), sweep.sizes), stopwatch)


def _hazards(sweep: Timed, stopwatch: Stopwatch) -> list[Finding] | None:
    """Those of a user's kernel, which a device would hide. None if the simulator cannot tell."""
    try:
        verdict = isolated(_simulated_verdict, sweep, is_cancelled=stopwatch.is_cancelled)
    except LabError:
        return None
    is_stopped = verdict.outcome == "incomplete" or any(finding.kind == "step-limit" for finding in verdict.hazards[:1])
    return None if is_stopped else verdict.hazards


def _simulated_verdict(sweep: Timed) -> Verdict:
    if isinstance(sweep, KernelSweep):
        return Search(Schedule()).first_failure(sweep.job.cases(sweep.source)).verdict
    return small_trace(sweep.strategies[0], sweep.workload, sweep.group_sizes[0], sweep.edit).verdict


def _with_hazards(outcome: Outcome, hazards: list[Finding] | None) -> Outcome:
    """A kernel with a hazard is never called right, whatever number it gave."""
    if isinstance(outcome, str) or hazards == []:
        return outcome
    remark = f"hazard: {hazards[0].title}" if hazards else "the simulator could not look for hazards"
    check = "unchecked" if hazards and outcome.check == "right" else outcome.check
    return replace(outcome, check=check, note="; ".join(filter(None, [remark, outcome.note])))


def _including(results: Results, outcome: Outcome) -> Results:
    if isinstance(outcome, Measurement):
        return replace(results, measurements=(*results.measurements, outcome))
    return results if outcome in results.skipped else replace(results, skipped=(*results.skipped, outcome))
