"""Times a user's kernel under its launch description, or on a task."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from lab.analysis.findings import from_error
from lab.errors import LabError
from lab.hosts.description import Description
from lab.hosts.task.task import Task
from lab.plan import Source
from lab.runs.case import Case
from lab.runs.judge import judge_outputs
from lab.runs.reduction import Reduction
from lab.runs.tolerance import EXACT
from lab.simulator import SourceError
from lab.timing.results import CHECKS
from lab.timing.sweep import Outcome, Stopwatch, measurement
from lab.timing.workload import Workload, exact_data


@dataclass(frozen=True)
class KernelSweep:
    source: Source
    job: Task | Description
    sizes: tuple[int, ...] = (0,)
    """For a task. A description has a size of its own."""

    @property
    def steps(self) -> int:
        return len(self.sizes)


def time_kernel(sweep: KernelSweep, size: int, stopwatch: Stopwatch) -> Outcome:
    """This runs native code of a user's: call it in a worker."""
    source, job = sweep.source, sweep.job
    try:
        if isinstance(job, Task):
            case, problem = _task_at(source, job, size)
        else:
            (case,), problem = job.cases(source), f"the described launch of {source.name}"
    except SourceError as error:
        return str(from_error(error, source.name))
    plan, times = case.plan, stopwatch.time(case.plan)
    verdict = judge_outputs(case, times.outputs, stopwatch.device)
    return measurement(
        times,
        stopwatch.device,
        strategy=source.name,
        family="scan" if isinstance(case.expectation, Reduction) and case.expectation.problem.scan else "reduce",
        problem=problem,
        size=max(sum(buffer.elements for buffer in plan.buffers if buffer.is_input), 1),
        group_size=math.prod(plan.launches[0].local_size),
        is_default_group=True,
        bytes=sum(b.elements * b.dtype.itemsize * (b.is_input + b.is_output) for b in plan.buffers),
        check=CHECKS[verdict.result],
        note="" if verdict.result == "right" else verdict.comparison.reason,
    )


def _task_at(source: Source, task: Task, size: int) -> tuple[Case, str]:
    """Several groups grow in number with the input, and a single one stays single."""
    groups = -(-task.groups * size // task.n) if task.groups and task.groups > 1 and task.n else task.groups
    data = exact_data(task.op, (size,), task.dtype or "float32")
    (case,) = replace(task, n=size, groups=groups, data=data).cases(source)
    reduction = case.expectation
    if not isinstance(reduction, Reduction):
        raise LabError(
            "Only a total, partial results or a scan of all inputs is timed by its task. Describe this launch."
        )
    keywords = {"scan": reduction.problem.scan, "exclusive": reduction.problem.exclusive}
    workload = Workload(task.op, reduction.source.dtype.name, keywords=keywords)
    exact = replace(case, expectation=replace(reduction, tolerance=EXACT))
    return exact, str(workload) + (", up to the partials" if reduction.has_partials else "")
