"""The strategies of Intel's SYCL runtime, under their own names."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from lab.plan import Plan
from lab.problem import Problem
from lab.report import either, say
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
from lab.strategies.strategy import COMMUTATIVE, Experiment, Job, Lesson, Need, Strategy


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
        idea="Local atomics within each group, and global atomics across groups",
        depth="W + G",
        traffic="n, and G atomics",
        lesson=_lesson(
            see=say(
                "The <work-items> of each <group> add their inputs atomically to one cell of <local memory>. Then one "
                "<work-item> in each <group> adds that cell atomically to the result. This needs 28 atomic "
                "operations, but only 2 barriers in each <group>."
            ),
            try_next=say(
                "Switch to local_mem_tree_and_atomic_cross_wg, which uses a tree within each <group>. It needs only 4 "
                "atomic operations, but 4 barriers in each <group>, which makes 16."
            ),
            experiment=Experiment("local_mem_tree_and_atomic_cross_wg", tab="Counts", counts=("atomics", "barriers")),
        ),
        build=with_atomics,
        needs=(COMMUTATIVE, ATOMICS),
        local_values=0,
    ),
    _sycl(
        name="group_reduce_and_atomic_cross_wg",
        file="reduce/group_reduce_and_atomic_cross_wg.cl",
        idea="A collective within each group, and global atomics across groups",
        depth="log W + G",
        traffic="n, and G atomics",
        lesson=_lesson(
            see=say(
                "Each <group> reduces its inputs with one call of a collective, which is a function that the whole "
                "<group> calls together. {whose} The 4 totals are then added to the result atomically, in whatever "
                "order the <groups> finish.",
                whose=either("The driver provides it.", cuda="CUDA has none built in, so it is made of shuffles."),
            ),
            try_next="Switch to group_reduce_and_last_wg_detection. "
            "It adds the totals in a fixed order, so that a sum of floats is reproducible.",
            experiment=Experiment("group_reduce_and_last_wg_detection"),
        ),
        build=with_atomics,
        needs=(COLLECTIVE, ATOMICS),
    ),
    _sycl(
        name="local_mem_tree_and_atomic_cross_wg",
        file="reduce/local_mem_tree_and_atomic_cross_wg.cl",
        idea="A tree of any size within each group, and global atomics across groups",
        depth="log W + G",
        traffic="n, and G atomics",
        lesson=_lesson(
            see=say(
                "A <group> of 6 is not a power of two, so the first step of its tree has only 2 additions, which "
                "leave 4 values. An ordinary tree reduces those, and each <group> adds its total to the result "
                "atomically."
            ),
            try_next=say("Set the <group> size to 8. The first step of each tree is then full, with 4 additions."),
            experiment=Experiment(choices={"group_size": "8"}),
        ),
        build=with_atomics,
        needs=(COMMUTATIVE, ATOMICS),
    ),
    _sycl(
        name="group_reduce_and_last_wg_detection",
        file="reduce/group_reduce_and_last_wg_detection.cl",
        idea="A collective within each group, and the last group to finish reduces the partial results",
        depth="2 log W + G/W",
        traffic="n + 2G, and G atomics",
        lesson=_lesson(
            see=say(
                "Each of the 4 <groups> writes its partial result, and then increments an atomic counter. The counter "
                "tells one <group> that it is the last to finish. That <group> reduces all the partial results, so 1 "
                "launch is enough."
            ),
            try_next=say(
                "Switch to range_basic, which does the same with trees in <local memory>, so that you can see each "
                "step."
            ),
            experiment=Experiment("range_basic"),
        ),
        build=with_last_group,
        needs=(COLLECTIVE,),
    ),
    _sycl(
        name="range_basic",
        file="reduce/range_basic.cl",
        idea="A tree within each group, and the last group to finish reduces the partial results",
        depth="2 log W + G/W",
        traffic="n + 2G, and G atomics",
        lesson=_lesson(
            see=say(
                "Each of the 4 <groups> forms a tree, writes its partial result and increments an atomic counter. No "
                "<group> waits for another. The last one to finish forms a second tree, over the partial results."
            ),
            try_next=say(
                "Set the entry to range and the size to 48. There are still 4 <groups>, and each <work-item> now adds "
                "2 inputs before the tree."
            ),
            experiment=Experiment(choices={"entry": "range", "shape": "48"}),
        ),
        build=with_last_group,
        needs=(COMMUTATIVE,),
    ),
    _relaunching(
        name="group_reduce_and_multiple_kernels",
        file="reduce/group_reduce_and_multiple_kernels.cl",
        idea="A collective within each group, launched again until one value remains",
        lesson=_lesson(
            see=say(
                "Each <group> reduces its inputs with one collective, and writes a partial result. A second launch "
                "reduces the 4 partial results in the same way. The end of a launch acts as a barrier for all "
                "<groups>, so no atomic operation is needed."
            ),
            try_next=say("Limit the follow-up <groups> to 2 <work-items>. The reduction then takes 3 launches."),
            experiment=Experiment(choices={"follow_up_group": "2"}),
        ),
        needs=(COLLECTIVE,),
    ),
    _relaunching(
        name="basic",
        file="reduce/basic.cl",
        idea="A tree of any size within each group, launched again until one value remains",
        lesson=_lesson(
            see=say(
                "The last <group> has only 3 inputs, so its tree is smaller than the others. A second launch, with "
                "exactly 4 <work-items>, adds the partial results. This needs no atomic operation and no collective, "
                "so it works for any type."
            ),
            try_next="Change the operator to argmax. "
            "Each value is then a struct that holds a number and its index, and the same kernel finds the "
            "maximum at index 5.",
            experiment=Experiment(choices={"op": "argmax"}),
            size=21,
        ),
        needs=(COMMUTATIVE,),
    ),
    _relaunching(
        name="multi",
        file="reduce/multi.cl",
        idea="Several reductions share one pass over the input, one tree and its barriers",
        work="n − 1 for each reduction",
        lesson=_lesson(
            see=say(
                "A sum and a maximum go through the same tree together, each in its own array of <local memory>. This "
                "is called kernel fusion. Each of the 12 inputs is read once, and the two reductions share 10 "
                "barriers."
            ),
            try_next="Ask for the minimum as well. There are still 12 reads of the input and 10 barriers.",
            experiment=Experiment(choices={"op": "sum and min and max"}, tab="Counts", counts=("barriers",)),
            size=12,
            op=("sum", "max"),
        ),
        needs=(COMMUTATIVE,),
    ),
    _sycl(
        name="auto_select",
        file="reduce/group_reduce_and_atomic_cross_wg.cl",
        idea="SYCL's rules choose one of its strategies from the operator, the type and the device",
        depth="as chosen",
        traffic="as chosen",
        lesson=_lesson(
            see="SYCL's runtime chooses a strategy from the operator, the type and the device, and ignores the size "
            "of the input. For this sum it chooses group_reduce_and_atomic_cross_wg, and the notes say why.",
            try_next="Change the operator to bitxor. The rules then choose local_mem_tree_and_atomic_cross_wg.",
            experiment=Experiment(choices={"op": "bitxor"}),
        ),
        build=_auto_select,
        needs=(COMMUTATIVE,),
        options=(ENTRY, FOLLOW_UP_GROUP),
    ),
)
