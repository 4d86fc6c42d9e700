"""Reductions of a whole array to one value."""

from lab.devices import Device
from lab.problem import Problem
from lab.strategies.reduce import atomics, harris, serial, shuffles, sycl, tuned

STRATEGIES = (
    *serial.STRATEGIES,
    *harris.STRATEGIES,
    *shuffles.STRATEGIES,
    *atomics.STRATEGIES,
    *tuned.STRATEGIES,
    *sycl.STRATEGIES,
)


def choose(problem: Problem, device: Device) -> str:
    if problem.fold.span:
        return "auto_select"
    if device.kind == "cpu":
        return "tuned_cpu"
    return "tuned_gpu" if problem.fold.commutative else "interleaved_strided"
