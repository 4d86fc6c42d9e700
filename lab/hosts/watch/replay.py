"""Replays one launch in a worker, and sends back only what later commands need of its run."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from lab.analysis.clues import Cell, Overrun, final_tag, overruns, read_from
from lab.analysis.findings import Finding
from lab.hosts.watch.ranges import Ranges, Runs
from lab.hosts.watch.shadow import CONSTANT, UNTRACED, mark_of
from lab.plan import Array, Buffer, Plan
from lab.report import say
from lab.runs.case import Case
from lab.runs.judge import judge_observed
from lab.runs.observing import examine, observe
from lab.runs.trace import Trace
from lab.runs.verdict import Verdict
from lab.simulator import Recording, Schedule, TraceTooLong, fits_a_recording, record
from lab.simulator.footprint import Footprint, Verb
from lab.simulator.recording import FIRST_INPUT, Undefined

_FULL_BARRIERS = ("barrier(flags)", "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)")


class Touch(NamedTuple):
    """What one line of the kernel did with a buffer."""

    verb: Verb
    line: int
    where: Ranges


@dataclass(eq=False)
class Replay:
    findings: list[Finding] = field(default_factory=list)
    garbage: list[Finding] = field(default_factory=list)
    """Why cells hold garbage afterwards. That is no fault until something uses them."""
    read_from: dict[Finding, Cell] = field(default_factory=dict)
    """For a finding about garbage that was in a buffer before the launch: its cell."""
    overruns: dict[Finding, Overrun] = field(default_factory=dict)
    suspects: tuple[int, ...] = ()
    """The work-items in which its first fault shows."""
    notes: list[str] = field(default_factory=list)
    touches: dict[str, list[Touch]] = field(default_factory=dict)
    changed: dict[str, tuple[Ranges, Runs]] = field(default_factory=dict)
    """For each buffer, the bytes that were written and their new marks."""
    graph: Recording | None = None
    """The recording with its combinations alone. None for a launch that is too large to trace."""
    fits_a_picture: bool = True
    finished: bool = True
    is_cut_short: bool = False
    """It met the limit on instructions, which says nothing against the kernel."""
    seconds: float = 0
    """Of processor time."""
    plan: Plan | None = None
    memory: dict[str, Array] = field(default_factory=dict)
    printed: str = ""
    """For a program that has no other device: the launch, the buffers that it changed, and what it printed."""

    def clue(self, finding: Finding) -> Cell | Overrun | None:
        """The unwritten cell or the access that a finding is about."""
        return self.read_from.get(finding) or self.overruns.get(finding)


def replay(
    plan: Plan, schedule: Schedule, number: int, is_generated: bool, gives_results: bool, repair_seconds: float
) -> Replay:
    """`number` is that of the launch, for the marks."""
    start = time.process_time()
    verdict, run = _verdict(plan, schedule)
    if is_generated:
        verdict, run = _with_liberties(verdict, run)
    elif repair_seconds and verdict.hazards and run.is_whole and not verdict.findings[0].output:
        from lab.repairs import for_one_run

        tried = for_one_run(Trace(run, given_case=Case(plan)), plan.launches[0].source, repair_seconds)
        verdict.findings[0] = replace(verdict.findings[0], repair=tried.repair)
    findings = [finding for finding in verdict.findings if finding.output is None]
    garbage = [finding for finding in verdict.hazards if finding.output]
    result = Replay(findings, garbage, notes=verdict.notes, fits_a_picture=run.is_whole, finished=run.finished)
    # A long loop of a real program may well end. Only one whose state comes round again is sure not to.
    if any(fault.kind == "step-limit" and not fault.details["repeats"] for fault in run.faults):
        result.findings = [finding for finding in findings if finding.kind not in ("step-limit", "deadlock")]
        result.is_cut_short = True
    result.read_from = {finding: cell for finding in verdict.hazards if (cell := read_from(run, finding, "global"))}
    result.overruns = dict(overruns(run, findings))
    result.suspects = _suspects(run, verdict.hazards[0]) if verdict.hazards else ()
    result.touches = {name: _touches(footprint) for name, footprint in run.footprints.items()}
    if run.finished:
        written = (buffer for buffer in plan.buffers if set(run.footprints[buffer.name].lines) - {"reads"})
        result.changed = {buffer.name: _changed(run, buffer, garbage, number) for buffer in written}
    if gives_results:
        result.plan, result.printed = plan, "".join(printed.text for printed in run.printed)
        result.memory = {name: run.memory[name] for name in result.changed}
    if run.finished and run.is_whole:
        none = run.accesses[:0].copy()
        bare = replace(run, plan=Plan((), ()), memory={}, final_tags={}, footprints={})
        result.graph = replace(bare, accesses=none, syncs=none, passes=[])
    result.seconds = time.process_time() - start
    return result


def _verdict(plan: Plan, schedule: Schedule) -> tuple[Verdict, Recording]:
    """A whole recording, where one fits, also tells where values came from."""
    seen = None
    if fits_a_recording(plan):
        with suppress(TraceTooLong):
            seen = examine(record(plan, schedule))
    seen = seen or observe(plan, schedule)
    return judge_observed(Case(plan), seen), seen.run


def _with_liberties(verdict: Verdict, run: Recording) -> tuple[Verdict, Recording]:
    """pyopencl's scans take two liberties, which no argument causes and no user can mend. They become notes."""
    liberties = []
    if raced := {finding.line for finding in verdict.findings if finding.kind == "race"}:
        (launch,) = run.plan.launches
        source = replace(launch.source, defines=(*launch.source.defines, _FULL_BARRIERS))
        verdict, run = _verdict(replace(run.plan, launches=(replace(launch, source=source),)), run.schedule)
        if raced - {finding.line for finding in verdict.findings}:
            liberties.append("relies on a barrier without CLK_GLOBAL_MEM_FENCE to order global memory")
    if tested := [found for found in verdict.findings if not found.output and read_from(run, found, "local")]:
        verdict.findings = [finding for finding in verdict.findings if finding not in tested]
        liberties.append("tests local memory that nobody has written")
    verdict.notes += [say("pyopencl's own code {does}. That is no fault of your program.", does=it) for it in liberties]
    return verdict, run


def _suspects(run: Recording, finding: Finding) -> tuple[int, ...]:
    items = run.accesses["item"][list(finding.accesses)].tolist()
    items = items or [fault.item for fault in run.faults if run.sites[fault.site].main_line == finding.line][:1]
    if finding.output and finding.kind == "uninitialised-read":
        items = run.origins["item"][-final_tag(run, finding) - 1].tolist()
    return tuple(map(int, items))


def _touches(footprint: Footprint) -> list[Touch]:
    return [
        Touch(verb, line, Ranges.where(lines == line, footprint.grain))
        for verb, lines in footprint.lines.items()
        for line in np.unique(lines).tolist()
        if line
    ]


def _changed(run: Recording, buffer: Buffer, garbage: list[Finding], number: int) -> tuple[Ranges, Runs]:
    footprint, itemsize = run.footprints[buffer.name], buffer.dtype.itemsize
    written = np.logical_or.reduce([lines > 0 for verb, lines in footprint.lines.items() if verb != "reads"])
    written = written.reshape(buffer.size, -1).any(axis=1)
    tags = run.final_tags[buffer.name][written]
    is_traced = run.is_whole and buffer.dtype.names is None
    marks = np.where(tags < FIRST_INPUT, CONSTANT, mark_of(number, tags) if is_traced else UNTRACED)
    # Garbage without a finding of its own has been reported already. A struct may have a field that nobody uses.
    spoilt = np.flatnonzero(tags < 0)
    causes = _causes(run, tags[spoilt])
    for index, finding in enumerate(garbage if buffer.dtype.names is None else []):
        marks[spoilt[causes == _causes(run, final_tag(run, finding))]] = -mark_of(number, index)
    return Ranges.where(written, itemsize), Runs.of(marks, itemsize)


def _causes(run: Recording, tags: Array) -> Array:
    """A number for the array or the variable that each undefined value began in."""
    origins = run.origins[-tags - 1]
    return np.where(origins["kind"] == Undefined.INACTIVE_LANE, -1, origins["where"] * len(Undefined) + origins["kind"])
