"""Runs a plan for its outputs and its hazards, and keeps only as much of a recording as they need."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lab.analysis import provenance
from lab.analysis.findings import Finding
from lab.analysis.hazards import hazards
from lab.analysis.swallowing import swallowing_notes
from lab.analysis.warnings import compiler_notes
from lab.plan import Array, Plan
from lab.runs.deadlock import deadlocks
from lab.simulator import Recording, Schedule, record
from lab.simulator.recording import Access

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

    @cached_property
    def depth(self) -> int:
        """The longest chain of combinations in which both operands hold input."""
        return int(provenance.depths(self.run).max(initial=0))

    @property
    def atomics(self) -> int:
        """How many atomic operations ran."""
        return int(np.count_nonzero(self.run.accesses["kind"] >= Access.ATOMIC))


def observe(plan: Plan, schedule: Schedule = _DEFAULT, *, ticks: int | None = None) -> Observed:
    """Runs a plan of any size that the simulator takes. `ticks` limits each launch."""
    return examine(record(plan, schedule, ticks=ticks))


def examine(run: Recording) -> Observed:
    """The same for a run that has been recorded already."""
    findings, notes = hazards(run)
    waits, long_waits = deadlocks(run)
    return Observed(run, findings + waits, notes + long_waits + compiler_notes(run) + swallowing_notes(run))
