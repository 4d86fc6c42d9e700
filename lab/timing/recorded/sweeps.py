"""What `lab bench --record` measures: all that the dashboard can show of a device that a class does not have."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from lab.devices import Device
from lab.strategies import Strategy, choose_strategy, list_strategies
from lab.timing.ladder import HARRIS_SIZE, LADDER, harris_sweep
from lab.timing.sweep import Sweep
from lab.timing.workload import Workload, sizes_up_to

_GROUP_SIZES = (32, 128, 256, 1024)
_SWEPT_OVER_GROUPS = ("tree", "grid_stride", "shuffle", "blelloch", "decoupled_lookback")


def recorded_sweeps(largest: int, device: Device) -> list[Sweep]:
    """The ladder in float32 up to `largest`. Every strategy on its lesson's problem, up to a quarter of that."""
    lessons: dict[str, list[Strategy]] = {}
    for strategy in list_strategies():
        lessons.setdefault(str(_lesson(strategy)), []).append(strategy)
    return [
        Sweep(Workload(), LADDER, sizes_up_to(largest, 4)),
        *(sweep for taught in lessons.values() for sweep in _lesson_sweeps(taught, max(largest // 4, 1), device)),
        *([harris_sweep()] if largest >= HARRIS_SIZE else []),
    ]


def _lesson(strategy: Strategy) -> Workload:
    """An exclusive scan takes as long as an inclusive one, so all scans share a problem and a plot."""
    workload = Workload.of(strategy, strategy.lesson.dtype)
    return replace(workload, keywords={**workload.keywords, "exclusive": False})


def _lesson_sweeps(taught: list[Strategy], largest: int, device: Device) -> Iterator[Sweep]:
    first, names = taught[0], [strategy.name for strategy in taught]
    workload = _lesson(first)
    best = choose_strategy("auto", workload.problem(min(largest, 2**16)), device).name
    yield Sweep(workload, tuple(dict.fromkeys([*names, best])), sizes_up_to(largest, 4))
    leader = next(strategy for strategy in list_strategies(first.family) if strategy.largest_group != 1)
    if grouped := tuple(name for name in names if name in (leader.name, *_SWEPT_OVER_GROUPS)):
        yield Sweep(workload, grouped, (max(largest // 16, 1),), _GROUP_SIZES, with_numpy=False)
