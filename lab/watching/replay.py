"""Replays one launch in a worker, and sends back only what later commands need of its recording."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from lab import limits
from lab.analysis.findings import Finding
from lab.plan import Array, Buffer, Plan
from lab.program.ordering import GLOBAL_FENCE, LOCAL_FENCE, SyncKind
from lab.runs.case import Case
from lab.runs.judge import judge
from lab.runs.verdict import Verdict
from lab.sandbox import WorkerStopped, isolated
from lab.simulator import Recording, Schedule, SourceError, record
from lab.simulator.recording import Undefined
from lab.watching.calls import Call

_ROWS_FOR_AN_INSTRUCTION = 20
_ROWS_FOR_A_LAUNCH = 5_000
"""What these cost, in terms of one record of a trace."""

Cell = tuple[str, int]


@dataclass(eq=False)
class Replay:
    plan: Plan
    findings: list[Finding] = field(default_factory=list)
    garbage: list[Finding] = field(default_factory=list)
    """Why cells hold garbage afterwards. That is no fault until something uses them."""
    read_from: dict[Finding, Cell] = field(default_factory=dict)
    """For a finding about garbage that was in a buffer before the launch: its cell."""
    notes: list[str] = field(default_factory=list)
    changed: dict[str, tuple[Array, Array]] = field(default_factory=dict)
    """For each buffer, the cells that were written and their tags. Tag `-k - 1` stands for `garbage[k]`."""
    graph: Recording | None = None
    """The recording with its combinations alone. None unless all of the launch ran, to its end."""
    is_cut_short: bool = False
    """It met the limit on instructions, which says nothing against the kernel."""
    cost: int = _ROWS_FOR_A_LAUNCH


def replay(plan: Plan, schedule: Schedule, call: Call) -> Replay:
    """All of the launch if it is small enough, and else its first and last groups."""
    (launch,), groups = plan.launches, call.groups
    sample = tuple(sorted({0, 1, groups // 2, groups - 2, groups - 1})) if groups > 5 else None
    sizes = [math.prod(launch.global_size), *(buffer.size for buffer in plan.buffers)]
    if not sample or max(sizes) <= limits.REPLAYED_WHOLE:
        try:
            return replace(isolated(_replay, plan, schedule, call.is_generated), plan=plan)
        except (SourceError, WorkerStopped):
            if not sample:
                raise
    plan = replace(plan, launches=(replace(launch, sample=sample),))
    return replace(isolated(_replay, plan, schedule, call.is_generated), plan=plan)


def _replay(plan: Plan, schedule: Schedule, is_generated: bool) -> Replay:
    is_whole = plan.launches[0].sample is None
    run = record(plan, schedule, ticks=limits.REPLAYED_TICKS)
    verdict, empty = _lenient_verdict(run) if is_generated else judge(Case(plan), run), Plan((), ())
    findings = [finding for finding in verdict.hazards if finding.output is None]
    result = Replay(empty, findings, [finding for finding in verdict.hazards if finding.output], notes=verdict.notes)
    # A sampled group may be waiting for one that was left out.
    if any(fault.kind == "step-limit" and not (is_whole and fault.details["repeats"]) for fault in run.faults):
        result.findings = [finding for finding in findings if finding.kind not in ("step-limit", "deadlock")]
        result.is_cut_short = True
    result.read_from = {finding: cell for finding in verdict.hazards if (cell := _read_from(run, finding, "global"))}
    result.cost += len(run.accesses) + len(run.nodes) + _ROWS_FOR_AN_INSTRUCTION * run.passes[-1].tick
    if run.finished:
        result.changed = {buffer.name: _changed(run, buffer, result.garbage) for buffer in plan.buffers}
    if run.finished and is_whole:
        none = run.accesses[:0].copy()
        result.graph = replace(run, plan=empty, memory={}, final_tags={}, accesses=none, syncs=none, passes=[])
    return result


def _lenient_verdict(run: Recording) -> Verdict:
    """pyopencl's scans take two liberties, which no argument causes and no user can mend. They become notes."""
    verdict, liberties = judge(Case(run.plan), run), []
    if raced := {finding.line for finding in verdict.findings if finding.kind == "race"}:
        syncs = run.syncs.copy()
        syncs["flags"][syncs["kind"] == SyncKind.BARRIER] |= LOCAL_FENCE | GLOBAL_FENCE
        verdict = judge(Case(run.plan), replace(run, syncs=syncs))
        if raced - {finding.line for finding in verdict.findings}:
            liberties.append("relies on a barrier without CLK_GLOBAL_MEM_FENCE to order global memory")
    if tested := [found for found in verdict.findings if not found.output and _read_from(run, found, "local")]:
        verdict.findings = [finding for finding in verdict.findings if finding not in tested]
        liberties.append("tests local memory that nobody has written")
    verdict.notes += [f"pyopencl's own code {liberty}. That is no fault of your program." for liberty in liberties]
    return verdict


def _read_from(run: Recording, finding: Finding, space: str) -> Cell | None:
    """The unwritten cell that a finding is about, if it lies in that address space."""
    if finding.kind != "uninitialised-read":
        return None
    if finding.output:
        origins = run.origins[-_final_tag(run, finding) - 1]
    else:
        origins = run.origins[[-fault.details["tag"] - 1 for fault in run.faults if fault.kind == "undefined"]]
        origins = origins[[run.sites[site].main_line == finding.line for site in origins["site"]]]
    for origin in origins[origins["kind"] == Undefined.MEMORY][:1]:
        if (region := run.regions[origin["where"]]).space == space:
            return region.name, int(origin["offset"]) // region.dtype.itemsize
    return None


def _changed(run: Recording, buffer: Buffer, garbage: list[Finding]) -> tuple[Array, Array]:
    before = np.array(run.input_tags[buffer.name])
    if buffer.unwritten is not None:
        before[buffer.unwritten] = -1 - Undefined.UNWRITTEN
    cells = np.flatnonzero(run.final_tags[buffer.name] != before)
    tags = run.final_tags[buffer.name][cells]
    spoilt = np.flatnonzero(tags < 0)
    causes = _causes(run, tags[spoilt])
    # Garbage without a finding of its own has been reported already. A struct may have a field that nobody uses.
    tags[spoilt] = 0
    for index, finding in enumerate(garbage if buffer.dtype.names is None else []):
        tags[spoilt[causes == _causes(run, _final_tag(run, finding))]] = -index - 1
    return cells, tags


def _final_tag(run: Recording, finding: Finding) -> Array:
    assert finding.output
    name, cell = finding.output
    return run.final_tags[name][[cell]]


def _causes(run: Recording, tags: Array) -> Array:
    """A number for the array or the variable that each undefined value began in."""
    origins = run.origins[-tags - 1]
    return np.where(origins["kind"] == Undefined.INACTIVE_LANE, -1, origins["where"] * len(Undefined) + origins["kind"])
