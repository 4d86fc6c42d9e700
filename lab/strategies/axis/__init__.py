"""Reductions along some axes of an array, in any layout."""

import math

from lab.devices import Device
from lab.problem import Problem
from lab.strategies.axis import faces, layouts, tuned

STRATEGIES = (*layouts.STRATEGIES, *faces.STRATEGIES, *tuned.STRATEGIES)


def choose(problem: Problem, device: Device) -> str:
    """One work-item a result is best where it has little to do, or where there are many and their reads coalesce."""
    if device.kind == "cpu":
        return "tuned_cpu_axis"
    shape, axes = problem.grouping
    is_coalesced = len(shape) - 1 not in axes
    fills_device = math.prod(problem.result_shape) >= 256 * device.compute_units
    is_short = problem.inputs_per_result <= device.warp_width
    return (
        "axis_face"
        if is_short or (is_coalesced and fills_device) or not problem.fold.commutative
        else "axis_cooperative"
    )
