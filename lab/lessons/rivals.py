"""The strategies that a kernel can be compared with, and how they are set up for it."""

from __future__ import annotations

from dataclasses import replace

from lab.devices import SIMULATOR
from lab.errors import LabError
from lab.lessons.own_kernel import OwnKernel
from lab.lessons.settings import Settings, fitting, settle
from lab.runs.reduction import Reduction
from lab.runs.trace import Trace
from lab.strategies import Strategy
from lab.strategies.catalogue import able_beside


def rivals_of(settings: Settings, has_own_code: bool) -> tuple[list[str], str]:
    """Those that take its problem, and the most telling: an edit's original, or else a neighbour in the catalogue."""
    strategy = settings.strategy
    names = [other.name for other in able_beside(strategy, settings.problem(), SIMULATOR)]
    if has_own_code or len(names) == 1:
        return names, strategy.name
    place = names.index(strategy.name)
    return [name for name in names if name != strategy.name], names[place - 1 if place else 1]


def like_task(kernel: OwnKernel, trace: Trace | None) -> Settings | None:
    """The nearest that a strategy of the catalogue comes to the problem of a kernel from elsewhere."""
    given = next((buffer for buffer in trace.plan.buffers if buffer.is_input), None) if trace else None
    if trace is None or given is None:
        return None
    task, expected = dict(kernel.task), trace.case.expectation
    kind, op = task.get("task", ""), task.get("op", "sum")
    if isinstance(expected, Reduction) and not kind:
        given, problem = expected.source, expected.problem
        kind, op = ("exclusive-scan" if problem.exclusive else "inclusive-scan") * problem.scan, problem.fold.name
    choices = {"scan": kind.removesuffix("-scan")} if kind.endswith("-scan") else {}
    strategy = "hillis_steele" if choices else "tree"
    choices |= {"dtype": given.dtype.name, "shape": str(given.elements), "op": op, "language": trace.plan.language}
    choices |= {"warp_width": str(trace.counts.warp_width), "group_size": str(trace.plan.launches[0].local_size[0])}
    return settle(strategy, fitting(strategy, choices, None, {}))


def rival_settings(settings: Settings, rival: Strategy) -> Settings:
    """The same problem, with the rival's own options and the nearest group size that it takes."""
    if rival is settings.strategy:
        return settings
    problem, device = settings.problem(), SIMULATOR.with_warp_width(settings.warp_width)
    if reason := rival.refusal(problem, device):
        raise LabError(f"{reason}. Compare {settings.strategy.name} with a strategy that takes its problem.")
    wanted = rival.lesson.group_size if settings.strategy.largest_group == 1 else settings.group_size
    group_size = min(rival.group_sizes(problem, device), key=lambda size: abs(size - wanted))
    taught = replace(settings, strategy=rival, group_size=group_size, options=Settings.of_lesson(rival).options)
    try:
        taught.plan(problem)
    except LabError:  # Its lesson's options are made for its lesson's group size.
        return replace(taught, options=())
    return taught
