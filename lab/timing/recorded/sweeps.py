"""What `lab bench --record` measures: all that the dashboard can show of a device that a class does not have."""

from __future__ import annotations

from collections.abc import Iterator

from lab.devices import Device
from lab.strategies import Strategy, list_strategies
from lab.timing.ladder import HARRIS_SIZE, LADDER, harris_sweep
from lab.timing.sweep import Sweep
from lab.timing.workload import Workload, sizes_up_to

_GROUP_SIZES = (32, 128, 256, 1024)
_SWEPT_OVER_GROUPS = {
    *("tree", "grid_stride", "shuffle", "hillis_steele", "blelloch", "decoupled_lookback"),
    *("soa_2d", "axis_face", "box_reduce"),
}


def recorded_sweeps(largest: int, device: Device) -> list[Sweep]:
    """The ladder in float32 up to `largest`. Every strategy on its lesson's problem, up to a quarter of that."""
    lessons: dict[Workload, list[Strategy]] = {}
    for strategy in list_strategies():
        lessons.setdefault(Workload.of(strategy, "int32"), []).append(strategy)
    return [
        Sweep(Workload(), LADDER, sizes_up_to(largest, 4)),
        *(sweep for lesson in lessons.items() for sweep in _lesson_sweeps(*lesson, max(largest // 4, 1), device)),
        *([harris_sweep()] if largest >= HARRIS_SIZE else []),
    ]


def _lesson_sweeps(workload: Workload, taught: list[Strategy], largest: int, device: Device) -> Iterator[Sweep]:
    names = [strategy.name for strategy in taught]
    yield Sweep(workload, tuple(dict.fromkeys(names + workload.landmarks(taught[0], device))), sizes_up_to(largest, 4))
    if grouped := tuple(name for name in names if name in _SWEPT_OVER_GROUPS):
        yield Sweep(workload, grouped, (max(largest // 16, 1),), _GROUP_SIZES, with_numpy=False)
