"""Measuring kernels on real devices. docs/timing.md has the method.

Outputs are restored before every run, outside the time. Events must agree with the host's clock, and where they do not,
as on rusticl 22.3, the host's time is used and marked. A comparison with peers is a ratio of medians from one
interleaved run, by the host's clock, and every entrant's result is checked.
"""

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
