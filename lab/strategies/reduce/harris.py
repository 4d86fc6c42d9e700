"""The seven rungs of Mark Harris's tree reduction."""

from __future__ import annotations

from functools import partial

from lab.plan import Plan
from lab.problem import Problem
from lab.strategies.building import ceil_div, ceil_log2
from lab.strategies.reduce.passes import GROUPS, grid, loop_and_tree, passes, relaunch
from lab.strategies.strategy import COMMUTATIVE, Job, Lesson, Strategy


def _one_each(job: Job) -> Plan:
    return relaunch(job, lambda count, is_first: ceil_div(count, job.group_size))


def _two_each(job: Job) -> Plan:
    return relaunch(job, lambda count, is_first: ceil_div(count, 2 * job.group_size))


def _last_warp(job: Job) -> Plan:
    size = job.group_size
    macros = {"LAST_VALUES": min(size, 64)}
    return relaunch(job, lambda count, is_first: ceil_div(count, 2 * size), defines=lambda fold: macros)


def _unrolled(job: Job) -> Plan:
    size = job.group_size
    return relaunch(job, lambda count, is_first: ceil_div(count, 2 * size), defines=lambda fold: {"GROUP_SIZE": size})


def _grid_stride(job: Job) -> Plan:
    macros = {"GROUP_SIZE": job.group_size}
    return relaunch(job, lambda count, is_first: grid(job, count, 2) if is_first else 1, defines=lambda fold: macros)


def _pairs_and_tree(problem: Problem, plan: Plan) -> int:
    depth = int(problem.initial is not None)
    for count, launch in passes(plan):
        depth += ceil_div(count, 2 * launch.global_size[0]) + ceil_log2(min(launch.local_size[0], count))
    return depth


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
        name="interleaved_divergent",
        file="reduce/interleaved_divergent.cl",
        idea="Neighbours pair up, and the stride doubles",
        origin="Harris, rung 1",
        lesson=Lesson(
            see="Neighbours pair up, then every second survivor, so 32 values take 5 rounds. "
            "The busy work-items are scattered, so every warp keeps running with most of its lanes idle: divergence.",
            try_next="Switch to interleaved_strided, which gives the same pairs to the first work-items.",
            size=32,
            group_size=32,
            dtype="float32",
        ),
        build=_one_each,
    ),
    _rung(
        name="interleaved_strided",
        file="reduce/interleaved_strided.cl",
        idea="The same pairs, handled by the first work-items",
        origin="Harris, rung 2",
        lesson=Lesson(
            see="The tree is the same as in rung 1, but the busy work-items now stand side by side. "
            "The cells that they touch lie 2, 4 and 8 apart, so lanes queue for the same bank of local memory.",
            try_next="Switch to tree and compare the bank conflicts.",
            size=64,
            group_size=64,
            warp_width=32,
            dtype="float32",
        ),
        build=_one_each,
    ),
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
    _rung(
        name="add_on_load",
        file="reduce/add_on_load.cl",
        idea="Each work-item combines two inputs while loading",
        traffic="n + n/W",
        origin="Harris, rung 4",
        lesson=Lesson(
            see="Eight work-items take sixteen inputs, because each combines two as it loads them. "
            "The tree is as deep as before, but nobody is launched only to load.",
            try_next="Switch to tree with the same size and group size, and count the groups and launches.",
            group_size=8,
            warp_width=4,
        ),
        build=_two_each,
        needs=(COMMUTATIVE,),
    ),
    _rung(
        name="unroll_last_warp",
        file="reduce/unroll_last_warp.cl",
        idea="The last six rounds are written out, and keep their barriers",
        traffic="n + n/W",
        origin="Harris, rung 5",
        lesson=Lesson(
            see="The picture is that of rung 4, but each of the last rounds comes from a line of its own. "
            "The barriers stay, because nothing promises that a warp's lanes move in lock step.",
            try_next="Switch to shuffle, which is the safe way to run a warp's rounds without barriers.",
            size=32,
        ),
        build=_last_warp,
        needs=(COMMUTATIVE,),
    ),
    _rung(
        name="unroll_all",
        file="reduce/unroll_all.cl",
        idea="The group size is a constant, so the whole tree is written out",
        traffic="n + n/W",
        origin="Harris, rung 6",
        lesson=Lesson(
            see="The combinations are again those of rung 4: unrolling changes the instructions, not the algorithm. "
            "The compiler knows the group size, and drops the rounds that a group of 16 does not need.",
            try_next="Switch to grid_stride, which changes the algorithm once more.",
            size=32,
        ),
        build=_unrolled,
        needs=(COMMUTATIVE,),
        largest_group=1024,
    ),
    _rung(
        name="grid_stride",
        file="reduce/grid_stride.cl",
        idea="A fixed number of groups sweeps the input before the tree",
        depth="n/(GW) + log GW",
        traffic="n + 2G",
        origin="Harris, rung 7",
        lesson=Lesson(
            see="Every work-item stays busy while two groups sweep the input, neighbours reading neighbouring values. "
            "The tree, with its idle lanes and its barriers, comes only once at the end.",
            try_next="Double the size: the busy part grows and the tree stays as it is.",
            size=64,
            group_size=4,
            warp_width=4,
            options={"groups": 2},
        ),
        build=_grid_stride,
        needs=(COMMUTATIVE,),
        options=(GROUPS,),
        chain=_pairs_and_tree,
    ),
)
