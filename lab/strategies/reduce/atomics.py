"""Reductions whose groups meet in one cell of global memory."""

from __future__ import annotations

import numpy as np

from lab.devices import Device
from lab.plan import Argument, Launch, Local, Plan
from lab.problem import Fold, Problem
from lab.report import say
from lab.strategies.building import CAS_NOTE, ceil_div, ceil_log2, kernel_source
from lab.strategies.reduce.passes import GROUPS, group_count, into_result
from lab.strategies.strategy import COMMUTATIVE, Experiment, Job, Lesson, Need, Strategy
from lab.strategies.vectors import cpu_lanes, vector_defines

CPU_RUN = 2**17
"""The inputs that `any_of` tests on a CPU between two looks at its flag."""
CPU_GROUPS = 2**12
"""Even after a hit, each group has to start."""


def _has_atomics(problem: Problem, device: Device) -> bool:
    dtype = problem.fold.value_dtype
    return not dtype.names and (dtype.itemsize == 4 or (dtype.itemsize == 8 and "atomics64" in device.features))


def _narrower_type(problem: Problem, device: Device) -> str:
    """A sum of int32 is an int64, as in NumPy, so 64 bits often come unasked."""
    dtype = problem.fold.value_dtype
    if dtype.names or dtype.itemsize != 8:
        return ""
    narrower = np.dtype(f"{dtype.kind}4")
    return f'This {problem.fold.name} is computed in {dtype}: pass dtype="{narrower}" if that can hold it'


ATOMICS = Need("one number of 32 bits, or of 64 on a device with 64-bit atomics", _has_atomics, _narrower_type)


def atomics_note(fold: Fold) -> dict[str, str]:
    """Which way kernels/include/extras/atomics.h takes."""
    native = fold.value_dtype.kind != "f" and fold.part.name not in ("prod", "custom")
    return {"atomics": "native atomic instructions" if native else CAS_NOTE}


def _launch(job: Job, kernel: str, groups: int, *scratch: Local) -> Launch:
    source, size = kernel_source(job.strategy.file, job.problem.fold), job.group_size
    arguments: tuple[Argument, ...] = ("in", "result", np.uint64(job.problem.size), *scratch)
    return Launch(source, kernel, (max(groups, 1) * size,), (size,), arguments)


def _per_item(job: Job) -> Plan:
    launch = _launch(job, "atomic_per_item", ceil_div(job.problem.size, job.group_size))
    return into_result(job, launch, atomics_note(job.problem.fold))


def _per_group(job: Job) -> Plan:
    scratch = Local(job.problem.fold.value_dtype, job.group_size)
    launch = _launch(job, "atomic_per_group", ceil_div(job.problem.size, job.group_size), scratch)
    return into_result(job, launch, atomics_note(job.problem.fold))


def _tree_and_queue(problem: Problem, plan: Plan) -> int:
    return ceil_log2(plan.launches[-1].local_size[0]) + group_count(plan.launches[-1])


def _any_of(job: Job) -> Plan:
    count, size, fold = job.problem.size, job.group_size, job.problem.fold
    if job.device.kind == "cpu" and not job.group_size_given and not job.device.max_steps:
        groups = max(min(job.options["groups"] or CPU_GROUPS, ceil_div(count, CPU_RUN)), 1)
        source = kernel_source(job.strategy.file, fold, RUN=CPU_RUN, **vector_defines(job, cpu_lanes(job, fold)))
        return into_result(job, Launch(source, "any_in_runs", (groups,), (1,), ("in", "result", np.uint64(count))))
    groups = min(job.options["groups"] or ceil_div(count, 4 * size), ceil_div(count, size))
    return into_result(job, _launch(job, "any_of", groups))


STRATEGIES = (
    Strategy(
        name="atomic",
        family="reduce",
        topic="Shuffles and atomics",
        file="reduce/atomic.cl",
        idea="Every work-item adds its input to the result with an atomic operation",
        work="n − 1",
        depth="n − 1",
        traffic="n, and n atomics",
        origin="Common practice",
        lesson=Lesson(
            see=say(
                "Every <work-item> adds its input to the result with one atomic operation, and there is no barrier. "
                "This looks parallel, but all 16 updates go to one cell, which takes them one at a time. This is "
                "called contention, and it makes the depth 15, as in a serial loop."
            ),
            try_next="Change the operator to prod. No atomic instruction multiplies, so each update is then a "
            "compare-and-swap loop, and 29 attempts fail and must be retried.",
            experiment=Experiment(choices={"op": "prod"}, tab="Counts", counts=("retries",)),
            group_size=8,
            warp_width=4,
        ),
        build=_per_item,
        needs=(COMMUTATIVE, ATOMICS),
        local_values=0,
    ),
    Strategy(
        name="atomic_per_group",
        family="reduce",
        topic="Shuffles and atomics",
        file="reduce/atomic_per_group.cl",
        idea="Each group forms a tree, and adds its total with one atomic operation",
        work="n − 1",
        depth="log W + n/W",
        traffic="n, and n/W atomics",
        origin="Common practice",
        lesson=Lesson(
            see=say(
                "Each <group> reduces its own inputs in <local memory>, and only its total is added to the result "
                "atomically. This is called privatisation. Here 4 atomic operations take the place of a second launch."
            ),
            try_next="Switch to atomic. The atomic operations rise from 4 to 32, and the depth from 6 to 31.",
            experiment=Experiment("atomic"),
            size=32,
            group_size=8,
            warp_width=4,
        ),
        build=_per_group,
        needs=(COMMUTATIVE, ATOMICS),
        chain=_tree_and_queue,
    ),
    Strategy(
        name="any_of",
        family="reduce",
        topic="Shuffles and atomics",
        file="reduce/any_of.cl",
        idea="The first match sets a flag, and the other work-items stop reading",
        work="at most n tests",
        depth="at most n/(GW)",
        traffic="at most n",
        origin="AMReX's AnyOf, which looks at the flag only as a group starts",
        lesson=Lesson(
            see=say(
                "The <work-items> search for the value 21. The one that finds it sets a flag in global memory, and "
                "each <work-item> checks that flag before it reads again. Thanks to this early exit, only 24 of the "
                "64 inputs are read."
            ),
            try_next="Search for 99 instead. It is not there, so all 64 inputs are read.",
            experiment=Experiment(choices={"map": "x == 99"}),
            size=64,
            group_size=4,
            warp_width=4,
            pattern="ramp",
            op="any",
            problem={"map": "x == 21"},
            options={"groups": 2},
        ),
        build=_any_of,
        needs=(Need("the operator any", lambda problem, device: problem.fold.part.name == "any"),),
        options=(GROUPS,),
        local_values=0,
        chain=lambda problem, plan: ceil_div(problem.size, plan.launches[-1].global_size[0]) + 1,
    ),
)
