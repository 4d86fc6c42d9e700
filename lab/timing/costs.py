"""The counts that explain how a GPU ranks strategies. They come from a small run on the simulator, and are no times."""

from __future__ import annotations

from lab.analysis.trace import trace
from lab.timing.workload import Workload

COUNTED_SIZE = 2048
GPU_COSTS = ("depth", "barriers", "divergent_warps", "bank_conflicts", "transactions", "atomics")

_known: dict[tuple[str, str, int | None], dict[str, float]] = {}


def gpu_costs(strategy: str, workload: Workload, group_size: int | None = None) -> dict[str, float]:
    """All counts of a shipped kernel, with a GPU's warps of 32."""
    key = (strategy, repr(workload), group_size)
    if key not in _known:
        x = workload.problem(COUNTED_SIZE).array
        _known[key] = trace(
            x, workload.op, strategy=strategy, group_size=group_size, **workload.keywords
        ).counts.as_dict()
    return _known[key]
