"""What can be estimated: a strategy, an edit of one, or a kernel from elsewhere. All of it runs in a worker."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from lab import limits
from lab.analysis.findings import Finding
from lab.analysis.hazards import hazards
from lab.capacity import worker_count
from lab.errors import LabError
from lab.gpus import Gpu
from lab.hosts.description import Description
from lab.hosts.task.cases import room_for
from lab.hosts.task.reading import Reading
from lab.hosts.task.task import Task
from lab.plan import Array, Language, Plan, Source
from lab.problem import make_problem
from lab.problem.c_types import device_dtype
from lab.report import errors_in, say
from lab.runs.case import Case
from lab.runs.strategy import edited
from lab.runs.trace import Trace
from lab.sandbox import isolated
from lab.simulator import Schedule
from lab.simulator.excerpt import KEPT_ELEMENTS, Excerpt, record_excerpts
from lab.strategies import make_plan
from lab.timing.estimates.constants import CONSTANTS, Constants
from lab.timing.estimates.demands import Demands
from lab.timing.estimates.model import Model
from lab.timing.estimates.result import Cost, Estimate
from lab.timing.sweep import edited_name
from lab.timing.workload import Workload, exact_data

USUAL_SIZE = 2**24
_TURNS = threading.BoundedSemaphore(max(worker_count() // 2, 1))
"""A page asks for dozens of estimates at once. They take turns, which leaves warm workers for all else."""
_CHECKED_GROUPS = 4
_CHECKED_SIZE, _MOST_CHECKED = 2**13, 2**17
"""Hazards are looked for in a whole run of about the first size, and in none past the second."""


@dataclass(frozen=True)
class StrategyRun:
    strategy: str
    workload: Workload
    size: int = USUAL_SIZE
    group_size: int | None = None
    edit: str | None = None
    options: tuple[tuple[str, Any], ...] = ()
    data: Array | None = field(default=None, hash=False)
    """It takes the place of a sample."""
    language: Language = "opencl"

    @property
    def name(self) -> str:
        return self.strategy if self.edit is None else edited_name(self.strategy)

    def plan(self, gpu: Gpu) -> Plan:
        workload, x = self.workload, self.data
        if x is None:
            x = _with_a_start(workload.shape_at(_allowed(self.size)), device_dtype(workload.dtype))
        problem = make_problem(x, workload.op, **workload.keywords)
        plan = make_plan(problem, self.strategy, gpu.device, self.group_size, **dict(self.options))
        if self.language == "cuda" and "shuffles" in plan.notes and not gpu.has_shuffles:
            raise LabError(f"The {gpu} has no shuffles, and only the OpenCL text of {self.strategy} can do without.")
        return edited(plan, self.edit, self.language)

    def to_check(self, gpu: Gpu) -> Plan | None:
        """The lab's own kernels have no hazards."""
        if self.edit is None:
            return Plan((), ())
        return replace(self, size=min(self.size, _CHECKED_SIZE), data=None).plan(gpu)


@dataclass(frozen=True)
class KernelRun:
    source: Source
    job: Task | Description
    size: int = USUAL_SIZE
    """For a task that leaves it open."""

    @property
    def name(self) -> str:
        return self.source.name

    def plan(self, gpu: Gpu) -> Plan:
        if isinstance(self.job, Description):
            return _with_data(self.job.cases(self.source)[0])
        return _with_data(room_for(self._reading, *self._launch, self.job.data))

    def to_check(self, gpu: Gpu) -> Plan | None:
        """A task gets fewer groups, and if need be fewer turns of its loop. It keeps its odd end."""
        if isinstance(self.job, Description):
            plan = self.plan(gpu)
            return plan if max((buffer.size for buffer in plan.buffers), default=0) <= _MOST_CHECKED else None
        (n, groups), reading = self._launch, self._reading
        if n > _CHECKED_SIZE and not reading.fixed_size:
            share, groups = math.ceil(n / groups / reading.tile), min(groups, _CHECKED_GROUPS)
            if groups * reading.tile * share > _MOST_CHECKED and reading.loops and reading.has_count:
                share = 2
            n = groups * reading.tile * share - -n % reading.tile
        data = None if self.job.data is None else np.ravel(self.job.data)[:n]
        return _with_data(room_for(reading, n, groups, data)) if n <= _MOST_CHECKED else None

    @cached_property
    def _reading(self) -> Reading:
        assert isinstance(self.job, Task)
        return self.job.reading(self.source)

    @cached_property
    def _launch(self) -> tuple[int, int]:
        """The inputs and the groups. A kernel that cannot take any size gets the largest that it can."""
        task, reading = self.job, self._reading
        assert isinstance(task, Task)
        n = task.n if task.data is None else np.size(task.data)
        is_bounded = (reading.is_one_group or task.groups) and not (reading.loops and reading.has_count)
        if n is None and not (reading.fixed_size or is_bounded):
            n = self.size if reading.has_count else max(self.size // reading.tile, 1) * reading.tile
        return max(reading.launches(None if n is None else _allowed(int(n)), task.groups))


Run = StrategyRun | KernelRun


def _allowed(size: int) -> int:
    if not 1 <= size <= limits.BENCHMARK_ELEMENTS:
        raise LabError(f"An estimate takes 1 to {limits.BENCHMARK_ELEMENTS:,} elements, not {size:,}.")
    return size


def _with_a_start(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Zeros take no memory until they are written. An excerpt reads only the start."""
    x = np.zeros(shape, dtype)
    if not dtype.names:
        x.reshape(-1)[:KEPT_ELEMENTS] = exact_data("sum", (min(x.size, KEPT_ELEMENTS),), dtype.name)
    return x


def _with_data(case: Case) -> Plan:
    """A case that only has room for its input gets a sample."""
    if case.data is not None:
        return case.plan
    buffers = (replace(b, data=_with_a_start((b.size,), b.dtype)) if b.is_input else b for b in case.plan.buffers)
    return replace(case.plan, buffers=tuple(buffers))


def estimate_run(run: Run, gpu: Gpu, with_hazards: bool = True) -> Estimate:
    """Estimates of the lab's own kernels are kept."""
    if isinstance(run, StrategyRun) and run.edit is None and run.data is None:
        return _kept(run, gpu)
    return isolated(_estimate, run, gpu, with_hazards)


@lru_cache(maxsize=2048)
def _kept(run: StrategyRun, gpu: Gpu) -> Estimate:
    with _TURNS:
        return isolated(_estimate, run, gpu, False)


def _estimate(run: Run, gpu: Gpu, with_hazards: bool) -> Estimate:
    plan = run.plan(gpu)
    name = plan.notes["strategy"] if run.name == "auto" else run.name
    with errors_in(plan.language):
        estimate = priced(name, plan, demands_of(plan, gpu), gpu)
    return replace(estimate, hazards=_hazards(run, gpu)) if with_hazards else estimate


def _hazards(run: Run, gpu: Gpu) -> tuple[Finding, ...] | None:
    try:
        if (plan := run.to_check(gpu)) is None:
            return None
        return tuple(Trace.of(Case(plan), Schedule(gpu.warp_width)).verdict.hazards) if plan.launches else ()
    except LabError:
        return None


def demands_of(plan: Plan, gpu: Gpu) -> list[Demands]:
    excerpts = record_excerpts(plan, gpu.warp_width)
    if not excerpts:
        raise LabError(say("There is nothing to estimate, because no <work-item> is launched."))
    return [Demands(_finished(excerpt), gpu.hardware) for excerpt in excerpts]


def _finished(excerpt: Excerpt) -> Excerpt:
    run = excerpt.recording
    if run.finished:
        return excerpt
    kind = max(run.faults, key=lambda fault: fault.tick).kind
    findings = (finding.worded(run.plan.language) for finding in hazards(run)[0] if finding.kind == kind)
    raise LabError(f"There is no sound estimate for {excerpt.kernel.name}. {next(findings, kind)}")


def priced(name: str, plan: Plan, launches: Sequence[Demands], gpu: Gpu, constants: Constants = CONSTANTS) -> Estimate:
    """Launches run one after another."""
    estimates, costs = zip(*(Model(demands, gpu, constants).estimate() for demands in launches), strict=True)
    caveats = dict.fromkeys(caveat for demands in launches for caveat in demands.caveats)
    merged = _merged(cost for own in costs for cost in own)
    ends = [buffer for buffer in plan.buffers if buffer.is_input or buffer.is_output]
    size = max((buffer.elements for buffer in [b for b in ends if b.is_input] or plan.buffers), default=0)
    needed = sum(buffer.elements * buffer.dtype.itemsize for buffer in ends)
    texts = {launch.source.name: ["", *launch.source.text.split("\n")] for launch in plan.launches}
    code = {(cost.file, cost.line): "".join(texts[cost.file][cost.line : cost.line + 1]).strip() for cost in merged}
    return Estimate(name, gpu, size, needed, code, estimates, merged, tuple(caveats), language=plan.language)


def _merged(costs: Iterable[Cost]) -> tuple[Cost, ...]:
    sums: dict[tuple[str, str, int], Array] = {}
    for cause, file, line, *figures in costs:
        sums[cause, file, line] = sums.get((cause, file, line), 0) + np.array(figures)
    merged = (Cost(*place, *figures.tolist()) for place, figures in sums.items())
    return tuple(sorted(merged, key=lambda cost: -cost.seconds))
