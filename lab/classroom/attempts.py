"""Runs a kernel as its exercise says: the listed runs, then the hidden ones, then those that cost the most."""

from __future__ import annotations

from dataclasses import dataclass, field

from lab.checker import Report, check_job, not_compiled
from lab.classroom.allowed import derived_seed
from lab.classroom.choices import chosen_sizes
from lab.classroom.exercise import Checks
from lab.classroom.hidden import HiddenRuns
from lab.classroom.templates import Run, worked_out
from lab.plan import Source
from lab.runs.search import Search
from lab.simulator import Schedule, SourceError

HOPELESS = ("compile-error", "unsupported", "step-limit")
"""After one of these, the larger runs are not tried."""


@dataclass
class Attempts:
    runs: list[Run]
    """The listed runs, with the student's choices worked in."""
    listed: list[Report] = field(default_factory=list)
    """One for each of those that was tried."""
    hidden: tuple[Run, Report] | None = None
    """A hidden run that fails."""
    costly: list[Report] = field(default_factory=list)
    """The last listed run, on other data."""

    @property
    def reports(self) -> list[Report]:
        return [*self.listed, *self.costly, *(self.hidden[1:] if self.hidden else ())]


def _refused_by_nvcc(source: Source, report: Report) -> Report | None:
    """An answer must build with nvcc's defaults, so what is only a note elsewhere is an error here."""
    for launch in report.trace.recording.launches if report.trace else ():
        for site, message, advice, stops_nvcc in launch.warnings:
            if stops_nvcc:
                return not_compiled(source, SourceError("compile-error", f"{message}. {advice}", site))
    return None


def attempt(name: str, checks: Checks, source: Source, seed: int, watch: bool, is_brief: bool) -> Attempts:
    """It compiles a student's source, so call it in a worker. A brief one ends at any failure."""
    try:
        chosen = chosen_sizes(source, checks.choices)
    except SourceError as error:
        return Attempts(list(checks.runs), [not_compiled(source, error)])
    # A finding may name its schedule's seed, which therefore must not be the grader's.
    shown_seed = derived_seed(seed, name) % 10**6 if checks.version > 1 else seed
    attempts = Attempts([worked_out(run, chosen) for run in checks.runs])
    search = Search(Schedule(seed=shown_seed), checks.ticks, watch)
    for run in attempts.runs:
        report = check_job(source, checks.launches.job(run, shown_seed), search)
        attempts.listed.append(report := _refused_by_nvcc(source, report) or report)
        if any(is_brief or finding.kind in HOPELESS for finding in report.findings):
            break
    if checks.hidden and all(report.ok for report in attempts.listed) and (last := attempts.listed[-1].trace):
        hidden_seed = derived_seed(seed, name, "hidden")
        hidden = HiddenRuns(checks.hidden, checks.launches, source, chosen, hidden_seed, search, last.recording)
        attempts.hidden = hidden.first_failure()
        if checks.budget and not attempts.hidden:
            attempts.costly = list(hidden.costly(attempts.runs[-1]))
            attempts.hidden = next(((attempts.runs[-1], report) for report in attempts.costly if not report.ok), None)
    return attempts
