"""The strategies of Intel's SYCL runtime, under their own names."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from lab.plan import Plan
from lab.problem import Problem
from lab.strategies.reduce import sycl_rules
from lab.strategies.reduce.atomics import ATOMICS
from lab.strategies.reduce.sycl_plans import (
    ENTRY,
    FOLLOW_UP_GROUP,
    chain,
    entry_of,
    with_atomics,
    with_last_group,
    with_more_launches,
)
from lab.strategies.strategy import COMMUTATIVE, Job, Lesson, Need, Strategy


def _has_collective(problem: Problem, device: object) -> bool:
    return problem.fold.part.name in ("sum", "min", "max")


COLLECTIVE = Need("sum, min or max", _has_collective)


def _auto_select(job: Job) -> Plan:
    name, reason = sycl_rules.select(job.problem.fold, job.device, entry_of(job))
    chosen = next(strategy for strategy in STRATEGIES if strategy.name == name)
    plan = chosen.build(replace(job, strategy=chosen))
    return replace(plan, notes={"chose": name, "because": reason, **plan.notes})


_lesson = partial(Lesson, size=24, group_size=6, warp_width=4)
_sycl = partial(
    Strategy,
    family="reduce",
    topic="SYCL's family",
    work="n − 1",
    origin="SYCL (intel/llvm)",
    options=(ENTRY,),
    takes_spans=True,
    chain=chain,
)
_relaunching = partial(
    _sycl, depth="log n", traffic="n + 2G", build=with_more_launches, options=(ENTRY, FOLLOW_UP_GROUP)
)

STRATEGIES: tuple[Strategy, ...] = (
    _sycl(
        name="local_atomic_and_atomic_cross_wg",
        file="reduce/local_atomic_and_atomic_cross_wg.cl",
        idea="Local atomics within a group, global atomics across groups",
        depth="W + G",
        traffic="n, and G atomics",
        lesson=_lesson(
            see="The work-items of a group queue at a cell of local memory, and the groups queue at the result. "
            "So the tree is a chain of chains, with only two barriers.",
            try_next="Switch to local_mem_tree_and_atomic_cross_wg, which trades the first queue for more barriers.",
        ),
        build=with_atomics,
        needs=(COMMUTATIVE, ATOMICS),
        local_values=0,
    ),
    _sycl(
        name="group_reduce_and_atomic_cross_wg",
        file="reduce/group_reduce_and_atomic_cross_wg.cl",
        idea="A collective within a group, global atomics across groups",
        depth="log W + G",
        traffic="n, and G atomics",
        lesson=_lesson(
            see="Each group's whole tree is one call of a collective, a reduction that the driver provides. "
            "One work-item a group then adds the total to the result atomically.",
            try_next="Switch to group_reduce_and_last_wg_detection, which adds floats in the same order every time.",
        ),
        build=with_atomics,
        needs=(COLLECTIVE, ATOMICS),
    ),
    _sycl(
        name="local_mem_tree_and_atomic_cross_wg",
        file="reduce/local_mem_tree_and_atomic_cross_wg.cl",
        idea="A tree of any size within a group, global atomics across groups",
        depth="log W + G",
        traffic="n, and G atomics",
        lesson=_lesson(
            see="A group of 6 is no power of two, so its first round folds the top two values into the bottom two. "
            "An ordinary tree over four follows, and then one atomic a group.",
            try_next="Set the group size to 7 and then 8, and watch the first round fill up.",
        ),
        build=with_atomics,
        needs=(COMMUTATIVE, ATOMICS),
    ),
    _sycl(
        name="group_reduce_and_last_wg_detection",
        file="reduce/group_reduce_and_last_wg_detection.cl",
        idea="Collectives; the last group to finish reduces the partials",
        depth="2 log W + G/W",
        traffic="n + 2G, and G atomics",
        lesson=_lesson(
            see="Each group writes its partial and counts itself out on an atomic counter. "
            "The one that finishes last goes on alone to reduce all the partials, in the same launch.",
            try_next="Switch to range_basic to see the same protocol with its trees spelled out.",
        ),
        build=with_last_group,
        needs=(COLLECTIVE,),
    ),
    _sycl(
        name="range_basic",
        file="reduce/range_basic.cl",
        idea="Trees; the last group to finish reduces the partials",
        depth="2 log W + G/W",
        traffic="n + 2G, and G atomics",
        lesson=_lesson(
            see="Every group forms a tree, writes its partial and leaves, so that none waits for another. "
            "The last to finish stays for a second tree, over the partials.",
            try_next="Set the entry to range and double the size: each group then loops over a chunk.",
        ),
        build=with_last_group,
        needs=(COMMUTATIVE,),
    ),
    _relaunching(
        name="group_reduce_and_multiple_kernels",
        file="reduce/group_reduce_and_multiple_kernels.cl",
        idea="Collectives, launched again until one value remains",
        lesson=_lesson(
            see="Each group reduces with one collective and writes a partial. "
            "A second launch, sized to fit the partials, does the same again, with no atomic anywhere.",
            try_next="Set follow_up_group to 2 to force a third launch.",
        ),
        needs=(COLLECTIVE,),
    ),
    _relaunching(
        name="basic",
        file="reduce/basic.cl",
        idea="Trees of any size, launched again until one value remains",
        lesson=_lesson(
            see="The last group has only three inputs, and its tree shrinks to fit them. "
            "A second launch of exactly four work-items combines the four partials.",
            try_next="Change the operator to argmax: this strategy takes structs as readily as numbers.",
            size=21,
        ),
        needs=(COMMUTATIVE,),
    ),
    _relaunching(
        name="multi",
        file="reduce/multi.cl",
        idea="Several reductions share one pass, one tree loop and its barriers",
        work="n − 1 for each reduction",
        lesson=_lesson(
            see="A sum and a maximum go up the same tree together, each in a local array of its own. "
            "The input is read once, and the barriers are those of a single reduction.",
            try_next="Switch to basic and compare the reads and the barriers.",
            size=12,
            op=("sum", "max"),
        ),
        needs=(COMMUTATIVE,),
    ),
    _sycl(
        name="auto_select",
        file="reduce/group_reduce_and_atomic_cross_wg.cl",
        idea="SYCL's rules pick one of its strategies by operator, type and device",
        depth="as chosen",
        traffic="as chosen",
        lesson=_lesson(
            see="This is one of the eight strategies above, and the notes say which and why. "
            "The operator, the type and the device decide, and never the size.",
            try_next="Change the operator to bitxor and then to prod: each gets another kernel.",
        ),
        build=_auto_select,
        needs=(COMMUTATIVE,),
        options=(ENTRY, FOLLOW_UP_GROUP),
    ),
)
