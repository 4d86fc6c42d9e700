"""How many values a tuned kernel takes at a time: the macros that kernels/include/extras/vector.h needs."""

from __future__ import annotations

import numpy as np

from lab.devices import Device
from lab.problem import Fold
from lab.strategies.strategy import Job

PREFETCH_BYTES = 8192


def built_in_lanes(job: Job, fold: Fold, wanted: int) -> int:
    """That many if the operator is written for vectors, and otherwise 1."""
    return wanted if _fits_lanes(job, fold) and all(lane.combination for lane in fold.lanes) else 1


def cpu_lanes(job: Job, fold: Fold) -> int:
    """For a reduction. A vector fills a cache line, unless the input is so narrow that it would take too little."""
    if not (_fits_lanes(job, fold) and fold.commutative):
        return 1
    is_wide = any(lane.dtype.itemsize == 8 for lane in fold.lanes)
    return 8 if is_wide and fold.input_dtype.itemsize >= 4 else 16


def vector_defines(job: Job, lanes: int, is_strided: bool = False) -> dict[str, object]:
    """For a CPU's kernel."""
    return {"LANES": lanes, "VECTORIZE": 1, **({"STRIDED": 1} if is_strided else {}), **prefetch_defines(job.device)}


def prefetch_defines(device: Device) -> dict[str, object]:
    """Prefetching makes a sum about a fifth faster. Only PoCL's compiler is known to take it."""
    return {"PREFETCH_BYTES": PREFETCH_BYTES} if device.is_pocl and device.kind == "cpu" else {}


def _fits_lanes(job: Job, fold: Fold) -> bool:
    """A lane may hold an index in 32 bits."""
    indices = (lane.dtype for lane in fold.part.lanes if lane.origin == "INDEX")
    return bool(fold.lanes) and all(job.problem.size < np.iinfo(dtype).max for dtype in indices)
