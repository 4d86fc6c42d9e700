"""`lab.check`: what is wrong with a kernel, on which line, and what it costs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from lab import limits
from lab.analysis.counts import Counts
from lab.analysis.findings import Finding, from_error
from lab.errors import LabError
from lab.hosts.description import Description
from lab.hosts.task.task import Task
from lab.plan import Plan, Source
from lab.repairs import with_repair
from lab.report import errors_in
from lab.runs.case import Case, Job
from lab.runs.search import Search
from lab.runs.sources import PathLike, load_source
from lab.runs.trace import Trace
from lab.runs.verdict import Verdict
from lab.sandbox import WorkerStopped, isolated
from lab.simulator import Schedule, SourceError


@dataclass(eq=False, repr=False)
class Report(Verdict):
    """A verdict, with the run that shows it."""

    trace: Trace | None = None
    """The run that failed, or else the largest. None if the kernel never ran, or the run was too large to keep."""
    description: Mapping[str, Any] | None = None
    """The launch that was worked out for a task, as a description to edit."""

    @classmethod
    def of(cls, trace: Trace) -> Report:
        kept, assumed = trace if trace.recording.is_whole else None, trace.case.assumed
        return cls(**vars(trace.verdict), trace=kept, description=assumed.description if assumed else None)

    def without_trace(self) -> Verdict:
        return Verdict(**{own.name: getattr(self, own.name) for own in fields(Verdict)})

    @property
    def counts(self) -> Counts | None:
        return self.trace.counts if self.trace else None


def check(
    source_or_path: PathLike | Source | Sequence[PathLike],
    task: str | None = None,
    *,
    op: Any = "sum",
    dtype: Any = None,
    n: int | None = None,
    group_size: int | None = None,
    groups: int | None = None,
    scratch: int | None = None,
    kernel: str | None = None,
    data: Any = None,
    input: str | None = None,
    output: str | None = None,
    args: Mapping[str, Any] | None = None,
    launch: Description | Mapping[str, Any] | PathLike | None = None,
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[PathLike] = (),
    undefines: Iterable[str] = (),
    std: str | None = None,
    warp_width: int | None = None,
    seed: int = 0,
    schedule: Schedule | None = None,
    ticks: int | None = None,
    seconds: float | None = None,
    watch: bool = False,
) -> Report:
    """Runs a kernel on the simulator, on data that exposes faults, and reports what it finds.

    Args:
        source_or_path: OpenCL C, or the file that holds it. In a list, other files may come before it.
        task: `total`, `partials`, `inclusive-scan` or `exclusive-scan`. The launch is worked out from the
            kernel. With neither a task nor a launch, only hazards are looked for.
        op: An operator's name, `compose` (which does not commute), or a `lab.Operator`.
        dtype: The type to work in. The kernel's own by default.
        n, group_size, groups: The launch. Awkward sizes are swept if `n` is left open.
        scratch: The elements of each local argument. By default one a work-item, or as many as the kernel fills.
        kernel: Which of several kernels to run.
        data: Input to try before the lab's own.
        input, output, args: The names of those buffers, and values of other parameters, where the kernel leaves doubt.
        launch: Instead of a task: a `lab.Description`, its dict, or the path of its file.
        defines, include_dirs, undefines: As a compiler's -D, -I and -U.
        std: The version of OpenCL C, such as `CL1.2`. `CL3.0` by default.
        warp_width: The lanes of a sub-group. By default 32, and also 8 and 64 for a kernel that uses sub-groups.
        seed: Varies the data.
        schedule: The order of groups and work-items to try first. It has a warp width and a seed of its own.
        ticks, seconds: Limits on the instructions of each launch, and on the whole check.
        watch: Records the work-items' variables in the report's trace.
    """
    if task is not None and launch is not None:
        raise LabError("Give either a task, such as task='total', or a launch description, but not both.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise LabError(f"The seed must be a whole number of at least 0, not {seed!r}.")
    source = load_source(source_or_path, defines, include_dirs, std, undefines)
    first = schedule or Schedule(32 if warp_width is None else warp_width, seed=seed)
    job: Job
    if launch is None:
        job = Task(
            task, op, dtype, n, group_size, groups, scratch, kernel, data, input=input, output=output, args=args or {}
        )
    else:
        job = description = as_description(launch)
        description.call_functions(first.seed)
    try:
        search = Search(first, ticks, watch, varies_width=schedule is None and warp_width is None)
        return isolated(check_job, source, job, search, limits.REPAIR_SECONDS, seconds=seconds)
    except WorkerStopped as error:
        return Report([Finding("step-limit", None, str(error), file=source.name)])


def described_plan(
    source_or_path: PathLike | Source,
    launch: Description | Mapping[str, Any] | PathLike,
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[PathLike] = (),
) -> Plan:
    """The plan that a description stands for, to run or to time."""
    return described_case(load_source(source_or_path, defines, include_dirs), as_description(launch)).plan


def described_case(source: Source, description: Description) -> Case:
    """Compiling a user's source is a job for a worker."""
    return isolated(description.cases, source)[0]


def as_description(launch: Any) -> Description:
    if isinstance(launch, Description):
        return launch
    return Description.from_dict(launch, Path()) if isinstance(launch, Mapping) else Description.load(launch)


def check_job(source: Source, job: Job, search: Search, repair_seconds: float = 0) -> Report:
    """It compiles a user's source, so call it in a worker."""
    try:
        with errors_in(source.language):
            trace = with_repair(search.first_failure(job.cases(source)), source, job, search, repair_seconds)
            return Report.of(trace).worded(source.language)
    except SourceError as error:
        return not_compiled(source, error)


def not_compiled(source: Source, error: SourceError) -> Report:
    return Report([from_error(error, source.name).worded(source.language)])
