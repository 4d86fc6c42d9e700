"""Measuring kernels on real devices. docs/timing.md has the method."""

from lab.timing.measure import timing_device
from lab.timing.results import NUMPY, Measurement, Results
from lab.timing.running import Progress, benchmark
from lab.timing.sampling import Budget
from lab.timing.storage import from_json, to_csv, to_json
from lab.timing.sweep import Stopwatch, Sweep
from lab.timing.workload import Workload

__all__ = [
    "NUMPY",
    "Budget",
    "Measurement",
    "Progress",
    "Results",
    "Stopwatch",
    "Sweep",
    "Workload",
    "benchmark",
    "from_json",
    "timing_device",
    "to_csv",
    "to_json",
]
