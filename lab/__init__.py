"""Reduction Lab: parallel reductions and scans from real OpenCL kernels.

A name is imported when it is first used, so that a command or a worker starts with only what it needs.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from lab.version import __version__ as __version__

if TYPE_CHECKING:
    from lab.analysis.findings import Finding
    from lab.checker import Report, check
    from lab.devices import list_devices
    from lab.errors import LabError
    from lab.hosts.description import Description
    from lab.hosts.pyopencl.context import watch
    from lab.library.norms import error_norm, norm, residual_norm
    from lab.library.reducer import Reducer
    from lab.library.reductions import fill, reduce
    from lab.library.scans import compact, scan, segmented, segmented_scan
    from lab.library.search import any_of
    from lab.problem import Box, Layout, Operator, Span
    from lab.runs.trace import Trace, run, trace
    from lab.runs.verdict import Verdict
    from lab.simulator import Schedule
    from lab.strategies import list_strategies
    from lab.timing.estimates import Estimate, estimate, list_gpus
    from lab.translation import use_language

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

_HOMES = {
    "lab.analysis.findings": "Finding",
    "lab.devices": "list_devices",
    "lab.errors": "LabError",
    "lab.library.norms": "error_norm norm residual_norm",
    "lab.library.reducer": "Reducer",
    "lab.library.reductions": "fill reduce",
    "lab.library.scans": "compact scan segmented segmented_scan",
    "lab.library.search": "any_of",
    "lab.problem": "Box Layout Operator Span",
    "lab.checker": "Report check",
    "lab.hosts.description": "Description",
    "lab.runs.trace": "Trace run trace",
    "lab.runs.verdict": "Verdict",
    "lab.simulator": "Schedule",
    "lab.strategies": "list_strategies",
    "lab.timing.estimates": "Estimate estimate list_gpus",
    "lab.translation": "use_language",
    "lab.hosts.pyopencl.context": "watch",
}


def _imported(name: str) -> Any:
    home = next((module for module, names in _HOMES.items() if name in names.split()), None)
    if home is None and not (name.isidentifier() and name[0] != "_" and find_spec(f"lab.{name}")):
        raise AttributeError(f"module 'lab' has no attribute {name!r}")
    globals()[name] = getattr(import_module(home), name) if home else import_module(f"lab.{name}")
    return globals()[name]


if not TYPE_CHECKING:
    __getattr__ = _imported


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext lab` calls."""
    from lab.notebook.magics import set_up

    set_up(shell)
