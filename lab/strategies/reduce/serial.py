"""The first steps: loops, with no cooperation between work-items."""

from __future__ import annotations

import math

import numpy as np

from lab.plan import Buffer, Launch, Plan
from lab.problem import Problem
from lab.report import either, say
from lab.strategies.building import ceil_div, kernel_source, with_initial
from lab.strategies.reduce.passes import GROUPS, passes, relaunch
from lab.strategies.strategy import Experiment, Job, Lesson, Strategy


def _naive(job: Job) -> Plan:
    return relaunch(job, lambda count, is_first: 1, scratch=())


def _chunked(job: Job) -> Plan:
    """About √n work-items make the two loops equally long."""
    problem, fold, file = job.problem, job.problem.fold, job.strategy.file
    groups = min(
        job.options["groups"] or math.isqrt(problem.size) // job.group_size, ceil_div(problem.size, job.group_size)
    )
    items = max(groups, 1) * job.group_size
    buffers = (
        problem.input_buffer(),
        Buffer("partials", fold.value_dtype, items),
        Buffer("result", fold.value_dtype, 1, is_output=True),
    )
    first = ("in", "partials", np.uint64(problem.size))
    launches = (
        Launch(kernel_source(file, fold), "chunked", (items,), (job.group_size,), first),
        Launch(kernel_source(file, fold.of_partials), "chunked", (1,), (1,), ("partials", "result", np.uint64(items))),
    )
    return with_initial(Plan(buffers, launches), job)


def _loops(problem: Problem, plan: Plan) -> int:
    turns = (max(ceil_div(count, launch.global_size[0]) - 1, 0) for count, launch in passes(plan))
    return sum(turns) + (problem.initial is not None)


STRATEGIES = (
    Strategy(
        name="naive",
        family="reduce",
        topic="First steps",
        file="reduce/naive.cl",
        idea="One work-item adds all the inputs in a serial loop",
        work="n − 1",
        depth="n − 1",
        traffic="n",
        origin="The serial loop",
        lesson=Lesson(
            see=say(
                "One <work-item>{aside} adds the 16 inputs one after another. Each addition needs the "
                "one before it, so the depth is 15, and nothing happens in parallel.",
                aside=either(" (a thread, in CUDA)", cuda=""),
            ),
            try_next=say("Switch to chunked, which shares this loop among 4 <work-items>. The depth falls to 6."),
            experiment=Experiment("chunked", {"group_size": "4"}),
            group_size=1,
        ),
        build=_naive,
        largest_group=1,
        local_values=0,
        chain=_loops,
    ),
    Strategy(
        name="chunked",
        family="reduce",
        topic="First steps",
        file="reduce/chunked.cl",
        idea="Each of p work-items loops over one contiguous chunk",
        work="n − 1",
        depth="n/p + p",
        traffic="n + 2p",
        origin="The parallel loop of a multi-core CPU",
        lesson=Lesson(
            see=say(
                "Each of 4 <work-items> adds 4 neighbouring inputs, all at the same time. In a second launch, one "
                "<work-item> adds their partial results. This is how threads share a loop on a CPU."
            ),
            try_next=say(
                "Raise the <group> size to 8. The first loop gets shorter, but the second gets longer, so the depth "
                "rises from 6 to 8."
            ),
            experiment=Experiment(choices={"group_size": "8"}),
            group_size=4,
            warp_width=4,
        ),
        build=_chunked,
        options=(GROUPS,),
        default_group=64,
        local_values=0,
        chain=_loops,
    ),
)
