"""Runs a wrong run again in detail, so that a diagnosis can follow its arithmetic."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from lab.analysis.diagnosis.known import Cause, follow
from lab.analysis.diagnosis.trail import Difference
from lab.analysis.findings import Finding
from lab.simulator import Recording, in_detail


def followed(run: Recording, difference: Difference, causes: Iterable[Cause]) -> Finding | None:
    """The first of these causes that fits. A run that is too large for the detail shows fewer of them."""
    if run.memory[difference.buffer].dtype.names or difference.expected.dtype.names:
        return None
    with np.errstate(all="ignore"):
        return follow(run, in_detail(run) or run, difference, causes)
