"""The ladder of reductions, and the figures that Harris published for it."""

from __future__ import annotations

from lab.plan import Language
from lab.timing.estimates import Estimate, Gpu, StrategyRun, estimate_run
from lab.timing.results import Measurement, Results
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
HARRIS_WORKLOAD = Workload(dtype="int32", keywords={"dtype": "int32"})
"""He sums in 32 bits, and not in NumPy's 64."""
HARRIS_SETUP = "CUDA on an NVIDIA G80, 2²² 32-bit integers in blocks of 128"

RUNGS = tuple(HARRIS_MILLISECONDS)
LADDER = ("naive", "chunked", *RUNGS, "shuffle", "atomic", "atomic_per_group", "tuned_gpu", "tuned_cpu")


def harris_sweep() -> Sweep:
    """His experiment, with the lab's kernels."""
    return Sweep(HARRIS_WORKLOAD, RUNGS, (HARRIS_SIZE,), (HARRIS_GROUP_SIZE,), with_numpy=False)


def rung_estimates(gpu: Gpu, language: Language = "opencl") -> list[Estimate]:
    """His experiment, with the lab's kernels, on any GPU."""
    runs = (StrategyRun(rung, HARRIS_WORKLOAD, HARRIS_SIZE, HARRIS_GROUP_SIZE, language=language) for rung in RUNGS)
    return [estimate_run(run, gpu) for run in runs]


def rung_times(run: Results) -> list[Measurement]:
    """One measurement a rung, all alike: as in Harris's experiment, or else the largest. Empty if the run has none."""
    ladders: dict[tuple[int, int, str], dict[str, Measurement]] = {}
    for row in run.measurements:
        if row.strategy in RUNGS and row.check == "right":
            ladders.setdefault((row.size, row.group_size or 1, row.problem), {})[row.strategy] = row
    whole = [key for key, rungs in ladders.items() if len(rungs) == len(RUNGS)]
    if not whole:
        return []
    best = max(whole, key=lambda key: (key == (HARRIS_SIZE, HARRIS_GROUP_SIZE, str(HARRIS_WORKLOAD)), key))
    return [ladders[best][rung] for rung in RUNGS]
