"""Runs some of a program's launches again, for the stepper. The check has seen all of them, and whole."""

from __future__ import annotations

import gzip
import json
import math
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from lab import limits
from lab.analysis.findings import Finding, listing, plural
from lab.errors import LabError
from lab.hosts.native.report import ProgramReport
from lab.hosts.native.timeline import Step
from lab.hosts.watch.report import WatchedFinding
from lab.plan import Buffer, Plan
from lab.runs.case import Case
from lab.runs.trace import Trace
from lab.runs.verdict import Verdict
from lab.sandbox import in_this_process
from lab.simulator import Schedule
from lab.simulator.footprint import Verb
from lab.timeline.rows import Row
from lab.views.scene import pages, scene
from lab.views.scene.window import MOST_ITEMS

_WHOLE_ITEMS, _SAMPLE_ITEMS = 8192, 1024
_WORK, _LEAST_TICKS, _MOST_TICKS = 2**21, 1500, 12_000
"""Instructions times work-items, after which a drawing ends, within these bounds on the instructions."""
_MOST_PAGES = 3
_LARGE_BYTES = 16 * 1024**2
"""A launch counts once more against the limit on launches for each so many bytes of its buffers."""


class Drawing(NamedTuple):
    note: str
    data: str = ""
    """Its pages and where it opens: JSON, gzipped, in base64. Empty if it is not drawn, and then the note says why."""


def drawings(report: ProgramReport, rows: Sequence[Row]) -> dict[int, Drawing]:
    """By the launch's number. Those with a finding come first, then the first and the last of each line."""
    launches = [row for row in rows if row.step and row.step.launch]
    ends = {*{row.place: row for row in launches}.values(), *{row.place: row for row in launches[::-1]}.values()}
    faults = [found for found in report.hazards if isinstance(found, WatchedFinding)]
    at_fault = {found.launch: found for found in faults[::-1]}
    drawn, count, size = dict[int, Drawing](), 0, 0

    def rank(row: Row) -> tuple[bool, ...]:
        return not (row.step and row.step.launch in at_fault), not row.remarks, row not in ends, row.is_folded

    for step in filter(None, (row.step for row in sorted(launches, key=rank))):
        if step.plan and count < limits.TIMELINE_LAUNCHES and size < limits.TIMELINE_PICTURE_BYTES:
            drawn[step.launch] = _drawing(step, step.plan, at_fault.get(step.launch))
            count, size = count + 1 + step.plan.bytes // _LARGE_BYTES, size + len(drawn[step.launch].data)
        else:
            drawn[step.launch] = Drawing("Not drawn, to keep this small." if step.verbs or step.touched else "")
    return drawn


def _drawing(step: Step, plan: Plan, reported: Finding | None) -> Drawing:
    (launch,) = plan.launches
    size = math.prod(launch.local_size)
    groups = math.prod(launch.global_size) // size
    suspects = step.suspects if reported else ()
    sample = _sample(groups, size, [item // size for item in suspects])
    items = len(sample or range(groups)) * size
    plan = Plan(tuple(_with_role(own, step.verbs[own.name]) for own in plan.buffers), (replace(launch, sample=sample),))
    ticks = min(max(_WORK // items, _LEAST_TICKS), _MOST_TICKS)
    try:
        with in_this_process():
            trace = Trace.of(Case(plan), Schedule(), watch=True, ticks=ticks)
            finding = reported and _as_in(trace, reported)
    except LabError as error:
        return Drawing(f"Not drawn: {error}")
    run = trace.recording
    trace.verdict = Verdict([finding] if finding else [])  # What shows only in a part of a run is no finding.
    is_cut = any(fault.kind == "step-limit" and not fault.details["repeats"] for fault in run.faults)
    opening, item = finding and finding.step, next(iter(suspects), 0)
    windows = pages(run, item)
    at_fault = [window for window in windows if opening in window.steps]
    wanted = list(dict.fromkeys([*at_fault, windows[0], windows[-1], *windows]))[:_MOST_PAGES]
    scenes = [scene(trace, window) | {"isCut": is_cut} for window in windows if window in wanted]

    notes = []
    if sample:
        which = f"{'block' if len(sample) == 1 else 'blocks'} {_stretches(sample)} of {groups:,}"
        notes.append(
            f"This launch is large, so only {which} ran again for this picture. Outputs lack the others' part."
        )
    if is_cut:
        notes.append(f"It is long, so the picture ends after {plural(run.steps, 'step')}.")
    if left_out := run.steps - sum(len(window.steps) for window in wanted):
        notes.append(f"{left_out:,} of the steps are left out, to keep this small.")
    if notes:
        notes.append("The check ran all of it." if step.touched else "")
    data = json.dumps({"pages": scenes, "step": opening, "item": item}, separators=(",", ":")).encode()
    return Drawing(" ".join(notes).strip(), b64encode(gzip.compress(data, 6, mtime=0)).decode())


def _sample(groups: int, size: int, suspects: Sequence[int]) -> tuple[int, ...] | None:
    """The blocks at fault with those that share their window, or else the first."""
    if groups * size <= _WHOLE_ITEMS:
        return None
    together = max((MOST_ITEMS if suspects else _SAMPLE_ITEMS) // size, 1)
    starts = sorted({group - group % together for group in suspects or (0,)})
    return tuple(group for start in starts for group in range(start, min(start + together, groups)))


def _stretches(groups: Sequence[int]) -> str:
    firsts, lasts = ([group for group in groups if group + side not in groups] for side in (-1, 1))
    return listing([f"{a:,}" if a == b else f"{a:,} to {b:,}" for a, b in zip(firsts, lasts, strict=True)])


def _with_role(buffer: Buffer, verbs: set[Verb]) -> Buffer:
    """What the launch reads is its input, and what it writes is its output."""
    if buffer.unwritten is not None and buffer.unwritten.all():
        buffer = replace(buffer, data=None, unwritten=None)
    is_input = bool(verbs - {"writes"}) and buffer.data is not None
    return replace(buffer, is_input=is_input, is_output=bool(verbs - {"reads"}), has_footprint=False)


def _as_in(trace: Trace, reported: Finding) -> Finding | None:
    """The report may have moved it to the host's line that causes it."""
    alike = [found for found in trace.findings if found.kind == reported.kind and not found.is_incomplete]
    return next((found for found in alike if found.line == reported.line), next(iter(alike), None))
