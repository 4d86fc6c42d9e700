"""The kernels behind `auto`, and the one that is tuned for accuracy."""

from __future__ import annotations

import numpy as np

from lab.devices import DeviceError
from lab.plan import Buffer, Launch, Local, Plan
from lab.problem import Problem
from lab.report import say
from lab.strategies.building import ceil_div, ceil_log2, kernel_source, with_initial
from lab.strategies.reduce.passes import GROUPS, grid, group_count, loop_and_tree, passes, relaunch
from lab.strategies.reduce.shuffles import LOCAL_VALUES, relaunch_by_warps, warp_depth
from lab.strategies.strategy import COMMUTATIVE, Experiment, Job, Lesson, Need, Strategy
from lab.strategies.vectors import built_in_lanes, cpu_lanes, vector_defines

CPU_CHUNK = 2**18
"""The inputs of one group. It is the same on every CPU, so that floats round alike on all."""
BLOCK_TURNS = 64
COMPENSATED_EACH = 16


def _tuned_cpu(job: Job) -> Plan:
    if job.device.is_llvmpipe and job.problem.fold.value_dtype.names:
        raise DeviceError(f"{job.device.name} takes too long to compile tuned_cpu for structs. Use tuned_gpu or tree.")
    groups = min(job.options["groups"] or ceil_div(job.problem.size, CPU_CHUNK), job.problem.size)
    return relaunch(
        job,
        lambda count, is_first: groups if is_first else 1,
        scratch=(),
        defines=lambda fold: {**vector_defines(job, cpu_lanes(job, fold)), "BLOCK_TURNS": BLOCK_TURNS},
    )


def _lanes(launch: Launch) -> int:
    return int(dict(launch.source.defines)["LANES"])


def _cpu_chain(problem: Problem, plan: Plan) -> int:
    depth = int(problem.initial is not None)
    for count, launch in passes(plan):
        lanes, chunk = _lanes(launch), ceil_div(count, group_count(launch))
        turns = chunk // (4 * lanes)
        streams = min(turns, BLOCK_TURNS) + ceil_div(turns, BLOCK_TURNS) + ceil_log2(lanes) if turns else 0
        depth += max(streams + 1, min(chunk, 4 * lanes))
    return depth


def _tuned_gpu(job: Job) -> Plan:
    # A CPU reads the caller's array where it lies, which need not be on a vector's boundary.
    aligned = {} if job.device.kind == "cpu" else {"ALIGNED_INPUT": 1}
    return relaunch_by_warps(
        job,
        lambda count, is_first: grid(job, count, 4) if is_first else 1,
        "tuned_gpu",
        lambda fold: {"LANES": built_in_lanes(job, fold, 4), **aligned},
    )


def _gpu_chain(problem: Problem, plan: Plan) -> int:
    depth = int(problem.initial is not None)
    for count, launch in passes(plan):
        lanes, items = _lanes(launch), launch.global_size[0]
        depth += ceil_div(count, lanes * items) + ceil_log2(lanes) + ceil_div(lanes, items) + warp_depth(launch, plan)
    return depth


def _compensated(job: Job) -> Plan:
    problem, size = job.problem, job.group_size
    fold, count = problem.fold, problem.size
    scratch = Local(np.dtype([("sum", fold.value_dtype), ("lost", fold.value_dtype)]), size)
    buffers, launches = [problem.input_buffer()], list[Launch]()
    while not buffers[-1].is_output:
        groups = max(ceil_div(count, COMPENSATED_EACH * size), 1)
        name, cells = ("result", 1) if groups == 1 else (f"partials_{len(launches) + 1}", 2 * groups)
        arguments = (buffers[-1].name, name, np.uint64(count), scratch)
        launches.append(
            Launch(kernel_source(job.strategy.file, fold), "compensated", (groups * size,), (size,), arguments)
        )
        buffers.append(Buffer(name, fold.value_dtype, cells, is_output=groups == 1))
        fold, count = fold.of_partials, cells
    return with_initial(Plan(tuple(buffers), tuple(launches)), job)


def _is_float_sum(problem: Problem, device: object) -> bool:
    return problem.fold.part.name == "sum" and problem.fold.value_dtype.kind == "f"


STRATEGIES = (
    Strategy(
        name="tuned_cpu",
        family="reduce",
        topic="Tuned",
        file="reduce/tuned_cpu.cl",
        idea="Each thread adds one chunk with vector (SIMD) instructions, in four accumulators",
        work="n − 1",
        depth="about 130 + n/2²⁴",
        traffic="n",
        origin="Common practice on CPUs",
        lesson=Lesson(
            see=say(
                "A CPU has a few threads and no warps, so here each <group> is a single <work-item> with its own "
                "chunk. The <work-item> reads whole vectors, and one SIMD instruction adds all their components. It "
                "keeps several independent sums, so that one addition need not wait for another."
            ),
            try_next="Switch to naive, which adds one value at a time to a single sum. The depth rises from 6 to 63.",
            experiment=Experiment("naive"),
            size=64,
            group_size=1,
            options={"groups": 2},
        ),
        build=_tuned_cpu,
        options=(GROUPS,),
        largest_group=1,
        local_values=0,
        takes_fields=True,
        chain=_cpu_chain,
    ),
    Strategy(
        name="tuned_gpu",
        family="reduce",
        topic="Tuned",
        file="reduce/tuned_gpu.cl",
        idea="A grid-stride loop with vector loads, followed by shuffles",
        work="n − 1",
        depth="n/(4GW) + log GW",
        traffic="n + 2G",
        origin="The design of CUB's and moderngpu's device-wide reductions",
        lesson=Lesson(
            see=say(
                "Each <work-item> loads a vector of 4 neighbouring values at a time, in a grid-stride loop. Only "
                "after the loop does it add up its vector's components. The <group> then reduces with shuffles, so "
                "the whole run has 1 barrier."
            ),
            try_next=say(
                "Switch to grid_stride, which reduces the <group> with a tree in <local memory>. On the same inputs "
                "it has 3 barriers."
            ),
            experiment=Experiment("grid_stride", tab="Counts", counts=("barriers",)),
            size=64,
            group_size=8,
            warp_width=4,
            dtype="float32",
            options={"groups": 1},
        ),
        build=_tuned_gpu,
        needs=(COMMUTATIVE,),
        options=(GROUPS,),
        local_values=LOCAL_VALUES,
        chain=_gpu_chain,
    ),
    Strategy(
        name="compensated",
        family="reduce",
        topic="Tuned",
        file="reduce/compensated.cl",
        idea="Compensated (Kahan) summation: each addition also keeps its rounding error",
        work="about n, of 8 additions each",
        depth="log n",
        traffic="n",
        origin="Kahan's summation, with Knuth's two-sum",
        lesson=Lesson(
            see="This is an ordinary loop and tree, but each value is a pair: a sum, and the rounding errors made so "
            "far. Small inputs are lost when they are added to large ones, which later cancel. "
            "The last addition puts the errors back, and gives 4.5434, which agrees with the exact sum.",
            try_next="Switch to tree, which drops its rounding errors. On the same inputs it gives 16.0000.",
            experiment=Experiment("tree"),
            group_size=4,
            warp_width=4,
            pattern="cancelling",
            dtype="float32",
        ),
        build=_compensated,
        needs=(Need("a sum of floats", _is_float_sum),),
        power_of_two=True,
        local_values=2,
        chain=lambda problem, plan: loop_and_tree(problem, plan) + 1,
    ),
)
