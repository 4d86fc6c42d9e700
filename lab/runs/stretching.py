"""Tells a fault from a launch that the kernel was never written for, where the lab has stretched the launch."""

from __future__ import annotations

import numpy as np

from lab.simulator import Recording
from lab.simulator.recording import Undefined


def rules_out(run: Recording) -> bool:
    """Whether the kernel's own text shows that it is not meant for this launch, although it was right at smaller ones.

    It asserts otherwise, an array of its own does not fit, or it returns before it touches any buffer.
    """
    buffers = len(run.plan.buffers)
    for fault in run.faults:
        region = fault.details.get("region")
        if fault.kind == "failed-assertion" or (fault.kind == "out-of-bounds" and (region or 0) >= buffers):
            return True
    return run.finished and touches_nothing(run)


def touches_nothing(run: Recording) -> bool:
    return run.is_whole and not (run.accesses["region"] < len(run.plan.buffers)).any()


def reads_beyond_its_group(run: Recording) -> bool:
    """Whether local memory is read that no work-item wrote, as by a step of a tree that needs a larger group."""
    regions = np.unique(run.origins["where"][run.origins["kind"] == Undefined.MEMORY])
    return any(run.regions[region].space == "local" for region in regions)
