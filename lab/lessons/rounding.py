"""How far a float sum is from the exact one, and how far it could be."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from lab.devices import SIMULATOR, Device, execute, select_device
from lab.errors import LabError
from lab.problem import make_problem, sample
from lab.runs.tolerance import growth
from lab.simulator import Schedule
from lab.simulator import execute as simulate
from lab.strategies import depth_bound, make_plan, read_value


class Rounding(NamedTuple):
    """`error` and `bound` are relative to the exact sum."""

    strategy: str
    size: int
    error: float
    bound: float
    depth: int


def errors(
    strategies: Iterable[str],
    sizes: Iterable[int],
    dtype: Any = "float32",
    pattern: str = "fractions",
    device: Device | str | None = None,
) -> list[Rounding]:
    """Runs each strategy at each size. The bound is ((1 + u)^depth - 1) times the sum of the inputs' sizes."""
    if np.dtype(dtype).kind != "f":
        raise LabError(f"Sums of {np.dtype(dtype)} do not round. Use float32 or float64.")
    chosen, names, rows = select_device(device), list(strategies), []
    for size in sizes:
        data = sample(pattern, size, dtype)
        if not np.isfinite(sizes_sum := float(np.abs(data).sum(dtype=float))):
            raise LabError(f"The pattern {pattern} has no finite sum to measure against. Use fractions or wide_range.")
        values, problem = data.tolist(), make_problem(data)
        scale = abs(math.fsum(values)) or 1.0
        for name in names:
            plan = make_plan(problem, name, chosen)
            value, depth = float(read_value(problem, plan, execute(plan, chosen))), depth_bound(problem, plan)
            error = abs(math.fsum([*values, -value]))
            rows.append(Rounding(name, size, error / scale, float(growth(depth, dtype)) * sizes_sum / scale, depth))
    return rows


def atomic_spread(
    size: int, schedules: int = 12, strategy: str = "atomic_per_group"
) -> list[tuple[Schedule, np.float32]]:
    """The same float32 sum under several orders of its groups. All are right, and they differ."""
    problem = make_problem(sample("wide_range", size, "float32"))
    plan = make_plan(problem, strategy, SIMULATOR, group_size=16)
    orders = [
        Schedule(),
        Schedule(order="reverse"),
        *(Schedule(order="seeded", seed=seed) for seed in range(schedules)),
    ]
    return [(schedule, read_value(problem, plan, simulate(plan, schedule))) for schedule in orders[:schedules]]
