"""Runs a plan for its outputs and its hazards, and keeps only as much of a recording as they need.

A large plan first runs with no rows kept. That shows its faults, its garbage and its contested cells. Only if there
are any does it run again, to keep the rows that bear on them. The rules then read those as they read a whole recording.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from lab import limits
from lab.analysis.findings import Finding
from lab.analysis.hazards import hazards
from lab.analysis.selection import selections
from lab.analysis.swallowing import swallowing_notes
from lab.analysis.warnings import compiler_notes
from lab.plan import Array, Plan
from lab.runs.deadlock import deadlocks
from lab.simulator import Recording, Schedule, SourceError, TraceTooLong, fits_a_recording, record
from lab.simulator.run import contained, skim

_DEFAULT = Schedule()


@dataclass(eq=False)
class Observed:
    """One run, with every group looked at for hazards."""

    run: Recording
    """Unless it `is_whole`, it has only the rows that the findings need, and no combinations."""
    findings: list[Finding]
    notes: list[str]

    @property
    def outputs(self) -> dict[str, Array]:
        return self.run.outputs

    @property
    def atomics(self) -> int:
        """How many atomic operations ran."""
        return sum(launch.atomics for launch in self.run.launches)


def observe(plan: Plan, schedule: Schedule = _DEFAULT, *, ticks: int | None = None) -> Observed:
    """Runs a plan of any size that the simulator takes. `ticks` limits each launch."""
    return contained(_observe, plan, schedule, ticks)


def _observe(plan: Plan, schedule: Schedule, ticks: int | None) -> Observed:
    if fits_a_recording(plan, limits.PICTURE_ELEMENTS):  # At such a size, keeping all is quicker than running twice.
        with suppress(TraceTooLong):
            return examine(record(plan, schedule, ticks=ticks))
    first, seen = skim(plan, schedule, ticks), None
    for selection in selections(first):
        if (seen := examine(skim(plan, schedule, ticks, selection))).findings:
            return seen
    if seen and seen.run.is_cut:
        raise SourceError(
            "step-limit",
            f"more than {limits.KEPT_ROWS:,} accesses touch cells that are shared without a barrier, which is the "
            "lab's limit. The first of them do not race. Try a smaller size.",
        )
    return seen or examine(first)


def examine(run: Recording) -> Observed:
    """The same for a run that has been recorded already."""
    findings, notes = hazards(run)
    waits, long_waits = deadlocks(run)
    return Observed(run, findings + waits, notes + long_waits + compiler_notes(run) + swallowing_notes(run))
