"""Reductions over a part of an array or into a smaller shape, and kernels that write such a part."""

from lab.devices import Device
from lab.problem import Problem
from lab.strategies import axis
from lab.strategies.domain.boxes import STRATEGIES

__all__ = ["STRATEGIES", "choose"]


def choose(problem: Problem, device: Device) -> str:
    """The kernels for axes walk a domain too. They take over where some axes are kept, and on a CPU."""
    if problem.fill is not None:
        return "domain_launch"
    if device.kind != "cpu" and problem.fold.commutative and not problem.result_shape:
        return "box_reduce"
    return axis.choose(problem, device)
