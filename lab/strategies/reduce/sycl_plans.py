"""SYCL's three ways across groups: atomics, the last group, and further launches."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lab.errors import LabError
from lab.plan import Argument, Buffer, Launch, Local, Plan
from lab.problem import Problem
from lab.strategies.building import ceil_div, ceil_log2, kernel_source
from lab.strategies.placement import LARGE_INPUT
from lab.strategies.reduce import sycl_rules
from lab.strategies.reduce.atomics import atomics_note
from lab.strategies.reduce.passes import group_count, into_result, passes
from lab.strategies.strategy import Job, Option

ENTRY = Option(
    "entry",
    "With nd_range each work-item takes one input. With range a few groups take a chunk each. "
    "By default it is nd_range if a group size is given.",
    choices=("nd_range", "range"),
)
FOLLOW_UP_GROUP = Option("follow_up_group", "The largest group of the later launches. By default SYCL's rule sets it.")
SPAN_CHUNK = 2**14
"""The lab's own rule for a large span on a CPU, whose work-items would each pass over the whole of a group's chunk:
a group is one work-item, with this many inputs."""


def entry_of(job: Job) -> str:
    return str(job.options["entry"] or ("nd_range" if job.group_size_given else "range"))


@dataclass(frozen=True)
class _FirstLaunch:
    """What the first launch of every strategy has in common."""

    job: Job
    groups: int
    size: int
    chunk: int

    @classmethod
    def of(cls, job: Job) -> _FirstLaunch:
        count, size = job.problem.size, job.group_size
        if entry_of(job) == "nd_range":
            return cls(job, max(ceil_div(count, size), 1), size, size)
        if job.problem.fold.span and job.device.kind == "cpu" and count >= LARGE_INPUT and not job.group_size_given:
            groups = ceil_div(count, SPAN_CHUNK)
            return cls(job, groups, 1, count // groups)
        if not job.group_size_given:
            size = min(size, sycl_rules.preferred_group(job.problem.fold, job.device))
        size = max(min(size, count), 1)
        groups = sycl_rules.range_groups(count, size, job.device)
        return cls(job, groups, size, count // groups)

    def launch(self, out: str, *more: Argument) -> Launch:
        job = self.job
        defines = {"HAS_COLLECTIVES": 1} if _runs_collectives(job) else {}
        source = kernel_source(job.strategy.file, job.problem.fold, **defines)
        arguments = ("in", out, np.uint64(job.problem.size), np.uint64(self.chunk), *more, *_scratch(job, self.size))
        return Launch(source, job.strategy.name, (self.groups * self.size,), (self.size,), arguments)


def _wants_collectives(job: Job) -> bool:
    return job.strategy.name.startswith("group_reduce")


def _runs_collectives(job: Job) -> bool:
    return _wants_collectives(job) and "collectives" in job.device.features


def _scratch(job: Job, size: int) -> tuple[Local, ...]:
    fold = job.problem.fold
    if job.strategy.name == "multi":
        return tuple(Local(member.value_dtype, size) for member in fold.members)
    cells = fold.span_size if job.strategy.name.startswith("local_atomic") else 1 if _runs_collectives(job) else size
    return (Local(fold.value_dtype, cells),)


def _notes(job: Job) -> dict[str, str]:
    notes = {"entry": entry_of(job), "starts from": "the identity" if job.problem.initial is None else "the old value"}
    if _wants_collectives(job):
        notes["collective"] = "native work_group_reduce" if _runs_collectives(job) else "emulated by a tree"
    return notes


def _result(problem: Problem) -> Buffer:
    return Buffer("result", problem.fold.value_dtype, problem.fold.span_size, problem.initial_value, is_output=True)


def _keep_old(problem: Problem) -> np.uint32:
    return np.uint32(problem.initial is not None)


def with_atomics(job: Job) -> Plan:
    return into_result(job, _FirstLaunch.of(job).launch("result"), {**_notes(job), **atomics_note(job.problem.fold)})


def with_last_group(job: Job) -> Plan:
    first, problem = _FirstLaunch.of(job), job.problem
    buffers = (
        problem.input_buffer(),
        Buffer("partials", problem.fold.value_dtype, first.groups * problem.fold.span_size),
        Buffer("finished", np.dtype(np.uint32), 1, np.zeros(1, np.uint32)),
        _result(problem),
    )
    return Plan(buffers, (first.launch("result", _keep_old(problem), "partials", "finished"),), _notes(job))


def with_more_launches(job: Job) -> Plan:
    first, problem, fold = _FirstLaunch.of(job), job.problem, job.problem.fold

    def output(groups: int, number: int) -> Buffer:
        return (
            Buffer(f"partials_{number}", fold.value_dtype, groups * fold.span_size) if groups > 1 else _result(problem)
        )

    count, largest = first.groups, _largest_follow_up(job)
    buffers = [problem.input_buffer(), output(count, 1)]
    launches = [first.launch(buffers[-1].name, _keep_old(problem))]
    while count > 1:
        groups, size = sycl_rules.follow_up_shape(count, largest)
        buffers.append(output(groups, len(buffers)))
        arguments: tuple[Argument, ...] = (buffers[-2].name, buffers[-1].name, np.uint64(count), _keep_old(problem))
        arguments += _scratch(job, size)
        launches.append(Launch(launches[0].source, "follow_up", (groups * size,), (size,), arguments))
        count = groups
    return Plan(tuple(buffers), tuple(launches), _notes(job))


def _largest_follow_up(job: Job) -> int:
    most = job.strategy.group_sizes(job.problem, job.device)[-1]
    wanted: int | None = job.options["follow_up_group"]
    if wanted is None:
        item_bytes = 0 if _runs_collectives(job) else job.problem.fold.value_dtype.itemsize
        return max(sycl_rules.largest_group(min(most, sycl_rules.SAFE_GROUP), job.device.local_bytes, item_bytes), 2)
    if not 2 <= wanted <= most:
        raise LabError(f"follow_up_group cannot be {wanted} on {job.device.name}. Allowed: 2 to {most}.")
    return wanted


def chain(problem: Problem, plan: Plan) -> int:
    """The order inside a driver's collective is unknown, so it counts as a chain through the whole group."""
    first = passes(plan)[0][1]
    count, groups, size = problem.size, group_count(first), first.local_size[0]
    chunk = int(np.asarray(first.args[3]))
    serial = first.kernel.startswith("local_atomic") or plan.notes.get("collective", "").startswith("native")

    def within(launch: Launch) -> int:
        return launch.local_size[0] - 1 if serial else ceil_log2(launch.local_size[0])

    depth = ceil_div(max(chunk, count - (groups - 1) * chunk), size) + sum(within(launch) for _, launch in passes(plan))
    if "atomics" in plan.notes:
        return depth + groups
    return depth + ceil_div(groups, size) + within(first) if "finished" in first.args else depth
