"""Every strategy, in teaching order."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from importlib import import_module

from lab.devices import Device
from lab.errors import LabError
from lab.problem import Problem
from lab.strategies.placement import is_read_in_place
from lab.strategies.strategy import Strategy

FAMILIES = {
    "reduce": "lab.strategies.reduce",
    "axis": "lab.strategies.axis",
    "domain": "lab.strategies.domain",
    "scan": "lab.strategies.scan",
}
"""Each family's module has `STRATEGIES`, and `choose(problem, device)`, which names the strategy for `auto`."""


@cache
def _by_name() -> dict[str, Strategy]:
    return {strategy.name: strategy for module in FAMILIES.values() for strategy in import_module(module).STRATEGIES}


def list_strategies(family: str | None = None) -> list[Strategy]:
    """The strategies of a family (`reduce`, `axis`, `scan` or `domain`), or of all, in teaching order."""
    if family is not None and family not in tuple(FAMILIES):
        raise LabError(f"Unknown family {family!r}. Use one of {', '.join(FAMILIES)}.")
    return [strategy for strategy in _by_name().values() if family in (None, strategy.family)]


def get_strategy(name: str | Strategy, family: str | None = None) -> Strategy:
    """The entry of that name. `family` narrows the names that an error suggests."""
    if isinstance(name, Strategy):
        return name
    if not isinstance(name, str) or name not in _by_name():
        names = ", ".join(strategy.name for strategy in list_strategies(family))
        raise LabError(f"Unknown strategy {name!r}. Use auto, or one of {names}.")
    return _by_name()[name]


def able_beside(strategy: Strategy, problem: Problem, device: Device) -> list[Strategy]:
    """Those that take a problem of its, in teaching order. Kernels for axes and for domains take each other's."""
    families = {strategy.family, *(("axis", "domain") if problem.family in ("axis", "domain") else (problem.family,))}
    return [other for other in list_strategies() if other.family in families and not other.refusal(problem, device)]


def choose_strategy(
    name: str | Strategy, problem: Problem, device: Device, group_size: object = None, options: Collection[str] = ()
) -> Strategy:
    """The entry of that name, or the best one for `auto`."""
    if not (isinstance(name, str) and name == "auto"):
        return get_strategy(name, problem.family)
    choose = import_module(FAMILIES[problem.family]).choose
    best = get_strategy(choose(problem, device))
    # Whoever asks for groups or for a pitched output gets a GPU's kind of kernel. So does a software GPU.
    if best.largest_group == 1 and (group_size not in (None, 1) or "output_pitch" in options or device.is_llvmpipe):
        return get_strategy(choose(problem, replace(device, kind="gpu")))
    # The kernels for axes walk a view where it lies. They have none of the options of those for whole arrays.
    if best.largest_group == 1 and best.family == "reduce" and not options and is_read_in_place(problem, device):
        return get_strategy(import_module(FAMILIES["axis"]).choose(problem, device))
    return best
