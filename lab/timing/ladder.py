"""The ladder of reductions, the figures that Harris published for it, and the sweeps of a recorded run."""

from __future__ import annotations

from lab.strategies import list_strategies
from lab.timing.sweep import Sweep
from lab.timing.workload import Workload

HARRIS_MILLISECONDS = {
    "interleaved_divergent": 8.054,
    "interleaved_strided": 3.456,
    "tree": 1.722,
    "add_on_load": 0.965,
    "unroll_last_warp": 0.536,
    "unroll_all": 0.381,
    "grid_stride": 0.268,
}
"""From Mark Harris, "Optimizing Parallel Reduction in CUDA", for his own kernels. The lab did not measure these."""
HARRIS_SIZE, HARRIS_GROUP_SIZE = 2**22, 128
HARRIS_SETUP = "CUDA on an NVIDIA G80, 2²² 32-bit integers in groups of 128"

RUNGS = tuple(HARRIS_MILLISECONDS)
LADDER = ("naive", "chunked", *RUNGS, "shuffle", "atomic", "atomic_per_group", "tuned_gpu", "tuned_cpu")
GROUP_SIZES = (32, 64, 128, 256, 512, 1024)


def harris_sweep() -> Sweep:
    """His experiment, with the lab's kernels."""
    return Sweep(Workload(dtype="int32"), RUNGS, (HARRIS_SIZE,), (HARRIS_GROUP_SIZE,), with_numpy=False)


def recorded_sweeps(largest: int) -> list[Sweep]:
    """What the dashboard can show of a device that the class does not have."""

    def sizes(*shifts: int) -> tuple[int, ...]:
        return tuple(sorted({max(largest >> shift, 1) for shift in shifts}))

    scans = tuple(strategy.name for strategy in list_strategies("scan"))
    return [
        Sweep(Workload(), LADDER, sizes(14, 10, 6, 4, 2, 0)),
        Sweep(Workload(), ("tree", "grid_stride", "shuffle"), sizes(4), GROUP_SIZES, with_numpy=False),
        Sweep(Workload(keywords={"scan": True}), scans, sizes(14, 10, 6, 2)),
        *([harris_sweep()] if largest >= HARRIS_SIZE else []),
    ]
