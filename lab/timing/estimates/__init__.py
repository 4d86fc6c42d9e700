"""How long a GPU would take, by a model that reads a recording and a data sheet. docs/estimates.md has the method.

The recording is an excerpt. Launches keep their true sizes, but only four to eight groups run: the first, the last and
some between. A long loop runs ten turns, and then skips to just before one of its comparisons changes. So the work
hardly grows with the size, as `python -m tests.benchmarks.estimates` shows.
"""

from lab.gpus import DEFAULT_GPU, Gpu, get_gpu, list_gpus
from lab.timing.estimates.call import estimate
from lab.timing.estimates.result import CAUSES, Estimate
from lab.timing.estimates.subjects import KernelRun, Run, StrategyRun, estimate_run

__all__ = [
    "CAUSES",
    "DEFAULT_GPU",
    "Estimate",
    "Gpu",
    "KernelRun",
    "Run",
    "StrategyRun",
    "estimate",
    "estimate_run",
    "get_gpu",
    "list_gpus",
]
