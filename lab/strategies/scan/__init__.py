"""Scans: every prefix of an array, inclusive or exclusive."""

from lab.devices import Device
from lab.problem import Problem
from lab.strategies.scan import networks, single_pass, tiled

STRATEGIES = (*networks.STRATEGIES, *tiled.STRATEGIES, *single_pass.STRATEGIES)


def choose(problem: Problem, device: Device) -> str:
    """Elsewhere than on a CPU, the scan that asks nothing of the device's scheduler or memory order."""
    return "tuned_cpu_scan" if device.kind == "cpu" else "reduce_then_scan"
