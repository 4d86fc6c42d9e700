"""The reduction by warp shuffles."""

from __future__ import annotations

from collections.abc import Callable

from lab.plan import Launch, Plan
from lab.problem import Problem
from lab.report import say
from lab.strategies.building import ceil_div, ceil_log2, shuffle_setup
from lab.strategies.reduce.passes import Defines, passes, relaunch
from lab.strategies.strategy import COMMUTATIVE, Experiment, Job, Lesson, Strategy

LOCAL_VALUES = 1.5
"""One cell a work-item for emulated shuffles, and one a warp."""


def relaunch_by_warps(
    job: Job, groups_for: Callable[[int, bool], int], kernel: str, defines: Defines | None = None
) -> Plan:
    """The relaunch loop for a kernel that takes `exchange` and `totals`."""
    setup, notes = shuffle_setup(job.device, job.group_size)
    exchange = job.group_size if setup["SHUFFLES"] == "SHUFFLES_LOCAL" else 1
    scratch = (exchange, ceil_div(job.group_size, job.device.warp_width))
    return relaunch(
        job,
        groups_for,
        kernel=kernel,
        scratch=scratch,
        defines=lambda fold: {**setup, **(defines(fold) if defines else {})},
        notes=notes,
    )


def warp_depth(launch: Launch, plan: Plan) -> int:
    """The chain through a warp's tree, the first warp's loop over the totals, and its tree."""
    size, width = launch.local_size[0], int(plan.notes["warp width"])
    warps = ceil_div(size, width)
    return ceil_log2(min(size, width)) + ceil_div(warps, width) - 1 + ceil_log2(min(warps, width))


def _shuffle(job: Job) -> Plan:
    return relaunch_by_warps(job, lambda count, is_first: ceil_div(count, job.group_size), "shuffle_reduce")


def _chain(problem: Problem, plan: Plan) -> int:
    return sum(warp_depth(launch, plan) for _, launch in passes(plan)) + (problem.initial is not None)


STRATEGIES = (
    Strategy(
        name="shuffle",
        family="reduce",
        topic="Shuffles and atomics",
        file="reduce/shuffle.cl",
        idea="Each warp reduces with shuffles, and then one warp reduces the warps' totals",
        work="n − 1",
        depth="log n",
        traffic="n + 2n/W",
        origin="Luitjens, Faster Parallel Reductions on Kepler",
        lesson=Lesson(
            see=say(
                "Each warp of 8 lanes forms its own tree with shuffles, which pass values between registers and need "
                "no barrier. Only the 4 warp totals go through <local memory>. After 1 barrier, the first warp adds "
                "them."
            ),
            try_next=say(
                "Set the warp width to 32, as on an NVIDIA GPU. One warp then does all the additions that matter, and "
                "only 1 total goes through <local memory>."
            ),
            experiment=Experiment(choices={"warp_width": "32"}),
            size=32,
            group_size=32,
        ),
        build=_shuffle,
        needs=(COMMUTATIVE,),
        smallest_group=2,
        local_values=LOCAL_VALUES,
        chain=_chain,
    ),
)
