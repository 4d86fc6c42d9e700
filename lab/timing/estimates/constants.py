"""The constants that all GPUs share. The fitted ones serve all kernels, and AMD's GPUs borrow them from NVIDIA's.

`python -m tests.estimates.published --fit` repeats the fit. The published ones are from source F of gpus.toml.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Constants:
    launch_seconds: float = 2.1e-6
    """Published: the smallest kernel on an A40, in a queue of many."""
    bandwidth_share: float = 0.93
    """Published: how much of the data sheet's bandwidth a kernel gets. A V100 reads at 0.96, and copies at 0.90."""
    atomic_cycles: float = 0.93
    """Fitted: for one update of an address in global memory, in the queue of all that want it."""
    local_atomic_passes: float = 2.0
    """A read and a write for each lane."""
    barrier_latency: float = 58.0
    """Fitted: cycles from the last warp's arrival until the group goes on."""
    group_latency: float = 65.0
    """Fitted: cycles from the end of a group until the next one runs in its place."""
    overlap: float = 3.0
    """Fitted: 1 would add the times of the GPU's parts, and infinity would take the longest alone."""


CONSTANTS = Constants()
