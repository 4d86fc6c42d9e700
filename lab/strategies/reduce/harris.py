"""The seven rungs of Mark Harris's tree reduction."""

from __future__ import annotations

from functools import partial

from lab.plan import Plan
from lab.strategies.building import ceil_div
from lab.strategies.reduce.passes import loop_and_tree, relaunch
from lab.strategies.strategy import COMMUTATIVE, Job, Lesson, Strategy


def _one_each(job: Job) -> Plan:
    return relaunch(job, lambda count, is_first: ceil_div(count, job.group_size))


_rung = partial(
    Strategy,
    family="reduce",
    topic="Harris's ladder",
    work="n − 1",
    depth="log n",
    traffic="n + 2n/W",
    power_of_two=True,
    smallest_group=2,
    chain=loop_and_tree,
)

STRATEGIES = (
    _rung(
        name="tree",
        file="reduce/tree.cl",
        idea="Sequential addressing: the lower half absorbs the upper half",
        origin="Harris, rung 3",
        lesson=Lesson(
            see="Each round, the lower half of the busy work-items absorbs the upper half, so 16 values take 4 rounds. "
            "The busy work-items stay side by side, and more and more of the group sits idle.",
            try_next="Halve the group size: a second launch now combines the groups' partial results.",
        ),
        build=_one_each,
        needs=(COMMUTATIVE,),
    ),
)
