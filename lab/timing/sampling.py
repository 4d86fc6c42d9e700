"""Repeats a measurement until it is steady or its time is up."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter


@dataclass(frozen=True)
class Budget:
    """When to stop sampling."""

    seconds: float = 0.5
    noise: float = 0.02
    """Steady means a spread below this, over `steady_samples` or more."""
    steady_samples: int = 15
    least_samples: int = 3
    most_samples: int = 1000


@dataclass(frozen=True)
class Summary:
    """The median and the quartiles of some times, in seconds. One slow sample moves none of them."""

    median: float
    low: float
    high: float
    samples: int

    @property
    def spread(self) -> float:
        """The width of the middle half of the samples, relative to the median."""
        return (self.high - self.low) / self.median if self.median else 0.0


def summarise(times: Sequence[float]) -> Summary:
    low, median, high = statistics.quantiles(times, method="inclusive") if len(times) > 1 else [times[0]] * 3
    return Summary(median, low, high, len(times))


def seconds_of(work: Callable[[], object]) -> float:
    """One call, by the host's clock."""
    start = perf_counter()
    work()
    return perf_counter() - start


def take_samples(
    timers: Mapping[str, Callable[[], float]], budget: Budget, is_cancelled: Callable[[], bool] = lambda: False
) -> dict[str, Summary]:
    """Calls warmed-up timers in turn, so that a slow spell of the machine hits all alike. Each returns seconds."""
    times: dict[str, list[float]] = {name: [] for name in timers}
    names, deadline = list(timers), perf_counter() + budget.seconds
    for taken in range(1, budget.most_samples + 1):
        for name in names if taken % 2 else reversed(names):  # None always runs in the wake of the same other.
            times[name].append(timers[name]())
        if is_cancelled() or (taken >= budget.least_samples and perf_counter() >= deadline):
            break
        if taken >= budget.steady_samples and all(summarise(own).spread <= budget.noise for own in times.values()):
            break
    return {name: summarise(own) for name, own in times.items()}
