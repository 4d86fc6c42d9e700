"""Runs a plan on the simulator."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from lab import limits
from lab.compiler import compile_kernel
from lab.errors import LabError
from lab.plan import Array, Plan, Source
from lab.program.errors import SourceError
from lab.program.instructions import Kernel
from lab.sandbox import Result, is_in_this_process, isolated
from lab.simulator.footprint import Footprint
from lab.simulator.machine.launcher import run_launch
from lab.simulator.machine.memory import Cells
from lab.simulator.machine.recorder import Halt, PassLog, Recorder
from lab.simulator.machine.sieve import Selection, Sieve
from lab.simulator.recording import Recording, Region
from lab.simulator.schedule import Schedule

_DEFAULT = Schedule()
_DETAILED_ROWS = 200_000
"""Of the plain recording. A detailed one has about ten times as many."""


def record(plan: Plan, schedule: Schedule = _DEFAULT, *, watch: bool = False, ticks: int | None = None) -> Recording:
    """Runs the plan and records it. `watch` also records variables, and `ticks` limits each launch."""
    return contained(_run, plan, schedule, True, watch, ticks)


def in_detail(run: Recording) -> Recording | None:
    """The same run again, with a node for every computation and assignment. None if that is too large."""
    if len(run.accesses) + len(run.nodes) > _DETAILED_ROWS:
        return None
    try:
        return contained(_run_in_detail, run.plan, run.schedule, cast(PassLog, run.passes).numbering)
    except SourceError:
        return None


def _run_in_detail(plan: Plan, schedule: Schedule, numbering: list[Array]) -> Recording:
    recorder = Recorder(tracing=True, watching=False, screening=False)
    recorder.is_detailed, recorder.passes.numbering = True, list(numbering)
    return simulate(plan, schedule, recorder, None)


def execute(plan: Plan, schedule: Schedule = _DEFAULT, *, ticks: int | None = None) -> dict[str, Array]:
    """Runs the plan without a trace, and returns its output buffers."""
    recording = contained(_run, plan, schedule, False, False, ticks)
    for fault in recording.faults:
        site = recording.sites[fault.site]
        raise LabError(f"The kernel failed with {fault.kind} on line {site.line} of {site.file}. Trace it to see why.")
    return recording.outputs


def require_room(size: int) -> None:
    """Refuses buffers of more bytes than the simulator takes."""
    if size > (most := limits.PROGRAM_BYTES if is_in_this_process() else limits.GLOBAL_BYTES):
        limit = most // 1024**2
        raise SourceError("step-limit", f"the buffers are larger than the simulator's limit of {limit} MiB.")


def fits_a_recording(plan: Plan, most: int = limits.RECORDED_ITEMS) -> bool:
    """A guess, from its work-items and its largest buffer. A recording that does not fit raises `TraceTooLong`."""
    items = (
        len(launch.sample) * math.prod(launch.local_size) if launch.sample else math.prod(launch.global_size)
        for launch in plan.launches
    )
    return max([0, *items, *(buffer.size for buffer in plan.buffers)]) <= most


def contained(job: Callable[..., Result], plan: Plan, *args: Any) -> Result:
    """Calls a job on a plan: in a worker, if the plan has a user's source."""
    require_room(plan.bytes)
    if all(launch.source.trusted for launch in plan.launches):
        return job(plan, *args)
    return isolated(job, plan, *args)


def _run(plan: Plan, schedule: Schedule, tracing: bool, watch: bool, ticks: int | None) -> Recording:
    return simulate(plan, schedule, Recorder(tracing, watch), ticks)


def skim(plan: Plan, schedule: Schedule, ticks: int | None, selection: Selection | None = None) -> Recording:
    """A recording that is not whole, and has only the selected rows. It runs in this process: see `contained`."""
    return simulate(plan, schedule, Sieve(selection), ticks)


def survey(plan: Plan, ticks: int | None) -> Recording:
    """Like `skim`, for the faults and the footprints alone. It says nothing about races."""
    return simulate(plan, _DEFAULT, Sieve(screening=False), ticks)


def simulate(
    plan: Plan,
    schedule: Schedule,
    recorder: Recorder,
    ticks: int | None,
    *,
    memory: type[Cells] = Cells,
    compiler: Callable[[Source, str], Kernel] = compile_kernel,
) -> Recording:
    """Runs in this process. An excerpt brings its own kind of memory, and its own copy of the kernel."""
    tracing, buffers, input_tags = recorder.tracing, [], {}
    for index, buffer in enumerate(plan.buffers):
        recorder.regions.append(Region(buffer.name, "global", buffer.dtype, buffer.size))
        buffers.append(memory(index, recorder.regions[index], 1, tracing))
        if buffer.data is not None:
            buffers[index].fill(buffer.data, recorder.first_node if buffer.is_input else None)
        if buffer.unwritten is not None:
            buffers[index].forget(buffer.unwritten)
        if buffer.has_footprint:
            buffers[index].footprint = Footprint(buffers[index].size, buffers[index].grain)
        if buffer.is_input:
            input_tags[buffer.name] = range(recorder.first_node, recorder.first_node + buffer.size)
            recorder.first_node += buffer.size
    finished = True
    try:
        with np.errstate(all="ignore"):
            for launch in plan.launches:
                run_launch(launch, compiler(launch.source, launch.kernel), buffers, schedule, recorder, ticks)
    except Halt:
        finished = False
    return Recording(
        plan,
        schedule,
        memory={cells.region.name: cells.contents() for cells in buffers},
        final_tags={cells.region.name: cells.cell_tags() for cells in buffers if tracing},
        footprints={cells.region.name: cells.footprint for cells in buffers if cells.footprint},
        input_tags=input_tags,
        first_node=recorder.first_node,
        launches=recorder.launches,
        regions=recorder.regions,
        sites=recorder.sites,
        names=list(recorder.names),
        passes=recorder.passes,
        printed=recorder.printed,
        finished=finished,
        ticks=recorder.last_pass,
        is_whole=recorder.is_whole,
        is_cut=recorder.is_cut,
        **recorder.tables(),
    )
