"""The first steps: loops, with no cooperation between work-items."""

from __future__ import annotations

from lab.plan import Plan
from lab.strategies.reduce.passes import loop_and_tree, relaunch
from lab.strategies.strategy import Job, Lesson, Strategy

TOPIC = "First steps"


def _naive(job: Job) -> Plan:
    return relaunch(job, lambda count, is_first: 1, scratch=())


STRATEGIES = (
    Strategy(
        name="naive",
        family="reduce",
        topic=TOPIC,
        file="reduce/naive.cl",
        idea="One work-item loops over all the input",
        work="n − 1",
        depth="n − 1",
        traffic="n",
        origin="The serial loop",
        lesson=Lesson(
            see="One work-item does everything, one input a step. Its tree is a chain, as deep as the input is long.",
            try_next="Switch to chunked, which gives each work-item a piece of this loop.",
            group_size=1,
        ),
        build=lambda job: _naive(job),
        largest_group=1,
        local_values=0,
        chain=loop_and_tree,
    ),
)
