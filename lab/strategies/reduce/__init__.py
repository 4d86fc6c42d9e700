"""Reductions of a whole array to one value."""

from lab.devices import Device
from lab.problem import Problem
from lab.strategies.reduce import harris, serial

STRATEGIES = (*serial.STRATEGIES, *harris.STRATEGIES)


def choose(problem: Problem, device: Device) -> str:
    return "tree" if problem.fold.commutative else "naive"
