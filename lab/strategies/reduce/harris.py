"""The seven rungs of Mark Harris's tree reduction."""

from __future__ import annotations

from functools import partial

from lab.plan import Plan
from lab.problem import Problem
from lab.report import say
from lab.strategies.building import ceil_div, ceil_log2
from lab.strategies.reduce.passes import GROUPS, grid, loop_and_tree, passes, relaunch
from lab.strategies.strategy import COMMUTATIVE, Experiment, Job, Lesson, Strategy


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
        idea="Interleaved addressing: neighbours are added in pairs, and the stride doubles",
        origin="Harris, rung 1",
        lesson=Lesson(
            see=say(
                "Neighbouring values are added in pairs, and then the pairs' sums are, so 32 values need 5 steps of "
                "additions. The active <work-items> are spread over all the warps. A warp must run the addition even "
                "if only one of its lanes needs it, which is called branch divergence."
            ),
            try_next=say(
                "Switch to interleaved_strided, which gives the same additions to the first <work-items>. The count "
                "of divergent warps falls from 16 to 4."
            ),
            experiment=Experiment("interleaved_strided", tab="Counts", counts=("divergent_warps",)),
            size=32,
            group_size=32,
            dtype="float32",
        ),
        build=_one_each,
    ),
    _rung(
        name="interleaved_strided",
        file="reduce/interleaved_strided.cl",
        idea="The same pairs, but the first work-items add them",
        origin="Harris, rung 2",
        lesson=Lesson(
            see=say(
                "The tree is the same as in interleaved_divergent, but the active <work-items> are now neighbours. "
                "The cells that they use are further apart at each step, so several lanes of a warp need the same "
                "bank of <local memory> and must take turns. This run has 15 such bank conflicts."
            ),
            try_next="Switch to tree, which adds the same values with 0 bank conflicts.",
            experiment=Experiment("tree", tab="Counts", counts=("bank_conflicts",)),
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
        idea="Sequential addressing: each work-item in the lower half adds a value from the upper half",
        origin="Harris, rung 3",
        lesson=Lesson(
            see=say(
                "At each step, each <work-item> in the lower half adds a value from the upper half, and then all wait "
                "at a barrier. The number of values halves each time, so 16 values need 4 steps of additions. The "
                "active <work-items> are always neighbours, and the rest of the <group> is idle."
            ),
            try_next=say(
                "Lower the <group> size to 8. There are then 2 <groups>, and a second launch adds their partial "
                "results."
            ),
            experiment=Experiment(choices={"group_size": "8"}),
        ),
        build=_one_each,
        needs=(COMMUTATIVE,),
    ),
    _rung(
        name="add_on_load",
        file="reduce/add_on_load.cl",
        idea="Each work-item adds two inputs as it loads them",
        traffic="n + n/W",
        origin="Harris, rung 4",
        lesson=Lesson(
            see=say(
                "Here 8 <work-items> reduce 16 inputs, because each adds two inputs as it loads them. In tree, half "
                "of the <work-items> only load a value and never add. Giving each <work-item> more inputs is called "
                "thread coarsening."
            ),
            try_next=say("Switch to tree. With the same inputs and <group> size, it needs 2 <groups> and 2 launches."),
            experiment=Experiment("tree"),
            group_size=8,
            warp_width=4,
        ),
        build=_two_each,
        needs=(COMMUTATIVE,),
    ),
    _rung(
        name="unroll_last_warp",
        file="reduce/unroll_last_warp.cl",
        idea="The last six steps of the loop are unrolled, and keep their barriers",
        traffic="n + n/W",
        origin="Harris, rung 5",
        lesson=Lesson(
            see="The additions are the same as in add_on_load, but the loop is unrolled: each of the last steps has "
            "its own line of code. "
            "The barriers must stay, because the lanes of a warp are not guaranteed to run in lockstep.",
            try_next="Switch to shuffle, the safe way to reduce within a warp without barriers. "
            "The barriers fall from 4 to 1.",
            experiment=Experiment("shuffle", {"group_size": "32"}, tab="Counts", counts=("barriers",)),
            size=32,
        ),
        build=_last_warp,
        needs=(COMMUTATIVE,),
    ),
    _rung(
        name="unroll_all",
        file="reduce/unroll_all.cl",
        idea="The group size is a constant, so the whole loop is unrolled",
        traffic="n + n/W",
        origin="Harris, rung 6",
        lesson=Lesson(
            see=say(
                "The additions are the same as in add_on_load, because unrolling changes the instructions and not the "
                "algorithm. The <group> size is a compile-time constant, so the compiler removes the steps that a "
                "<group> of 16 does not need."
            ),
            try_next=say(
                "Switch to grid_stride, with one <group> of 4. Each <work-item> first adds 8 inputs in a loop, and "
                "the barriers fall from 4 to 2."
            ),
            experiment=Experiment("grid_stride", {"group_size": "4", "groups": "1"}),
            size=32,
        ),
        build=_unrolled,
        needs=(COMMUTATIVE,),
        largest_group=1024,
    ),
    _rung(
        name="grid_stride",
        file="reduce/grid_stride.cl",
        idea="A fixed number of groups loops over the input, and then each group forms a tree",
        depth="n/(GW) + log GW",
        traffic="n + 2G",
        origin="Harris, rung 7",
        lesson=Lesson(
            see=say(
                "In this grid-stride loop, 2 <groups> move through the input together, and each <work-item> adds 8 "
                "inputs. Neighbouring <work-items> read neighbouring values, so the reads are coalesced. The tree, "
                "with its barriers and idle <work-items>, comes only after the loop."
            ),
            try_next="Double the size to 128. The loop gets longer, but there are still 6 barriers.",
            experiment=Experiment(choices={"shape": "128"}),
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
