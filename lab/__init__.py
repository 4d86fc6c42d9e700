"""Reduction Lab: parallel reductions and scans from real OpenCL kernels."""

from typing import Any

from lab.analysis.findings import Finding
from lab.devices import list_devices
from lab.errors import LabError
from lab.library.norms import error_norm, norm, residual_norm
from lab.library.reducer import Reducer
from lab.library.reductions import fill, reduce
from lab.library.scans import compact, scan, segmented, segmented_scan
from lab.library.search import any_of
from lab.problem import Box, Layout, Operator, Span
from lab.runs.checker import Report, check
from lab.runs.description import Description
from lab.runs.trace import Trace, run, trace
from lab.runs.verdict import Verdict
from lab.simulator import Schedule
from lab.strategies import list_strategies
from lab.timing.estimates import Estimate, estimate, list_gpus
from lab.translation import use_language
from lab.version import __version__ as __version__
from lab.watching.context import watch

__all__ = [
    "Box",
    "Description",
    "Estimate",
    "Finding",
    "LabError",
    "Layout",
    "Operator",
    "Reducer",
    "Report",
    "Schedule",
    "Span",
    "Trace",
    "Verdict",
    "any_of",
    "check",
    "compact",
    "error_norm",
    "estimate",
    "fill",
    "list_devices",
    "list_gpus",
    "list_strategies",
    "norm",
    "reduce",
    "residual_norm",
    "run",
    "scan",
    "segmented",
    "segmented_scan",
    "trace",
    "use_language",
    "watch",
]


def _draw(run: Trace) -> Any:
    from lab.views.trace_view import show

    return show(run)


def _draw_estimate(result: Estimate) -> str:
    from lab.views.estimates import details

    return details(result)


Trace.draw, Estimate.draw = _draw, _draw_estimate


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext lab` calls."""
    from lab.notebook.magics import set_up

    set_up(shell)
