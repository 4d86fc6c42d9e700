"""The verdict on a whole CUDA program."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from lab.analysis.findings import plural
from lab.hosts.cuda.errors import Failure
from lab.hosts.native.timeline import Timeline
from lab.hosts.watch.calls import Place
from lab.hosts.watch.report import HostFinding, WatchReport
from lab.report import say
from lab.runs.verdict import Comparison


@dataclass(eq=False, repr=False, kw_only=True)
class ProgramReport(WatchReport):
    comparison: Comparison = field(default=Comparison("not checked", "Only the program knows what it should compute."))
    timeline: Timeline = field(default_factory=Timeline)
    texts: dict[str, str] = field(default_factory=dict)
    """Of the user's files, by name."""
    exit_status: int | None = None
    """Negative if a signal ended the program. None if it was not built, or the lab stopped it."""
    unmeant: dict[Place, str] = field(default_factory=dict)
    """The notes on the host's code, by their lines. `notes` has them too."""
    gpu: str = ""
    lists_estimates: bool = False
    is_built: bool = True

    @property
    def summary(self) -> str:
        if self.outcome == "no findings" and self.unmeant:
            return f"No findings, but {plural(len(self.unmeant), 'note')} on what is surely not meant."
        return super().summary

    @property
    def parts(self) -> dict[str, str]:
        return super().parts | {"Result": f"{self.result}. {self.comparison.reason}"}

    @property
    def estimates(self) -> list[str]:
        if not self.lists_estimates:
            return []
        from lab.timing.estimates.result import duration

        return [
            f"Estimate for the {self.gpu}: launch {step.launch}, {step.text} on line {step.place.line}, "
            + ("has none." if step.seconds is None else f"takes {duration(step.seconds)}, bound by {step.bound}.")
            for step in self.timeline.steps
            if step.kind == "launch"
        ]

    @property
    def lines(self) -> list[str]:
        return [*dict.fromkeys(self.origins), *self.estimates, *super().lines] if self.is_built else []

    def as_json(self) -> dict[str, Any]:
        steps = [step.as_json() for step in self.timeline.steps]
        return super().as_json() | {"exit_status": self.exit_status, "gpu": self.gpu, "timeline": steps}


def host_finding(kind: str, place: Place, message: str, *related: Place | None, kernel: str = "") -> HostFinding:
    lines = tuple(sorted({other.line for other in related if other and other.file == place.file} - {place.line}))
    return HostFinding(kind, place.line or None, message, lines, place.file, kernel=kernel, script=place)


def what_failed(failure: Failure) -> str:
    what = say("the launch of {kernel}", kernel=failure.kernel) if failure.kernel else "the call"
    where = say(" on line {line}", line=failure.place.line) if failure.cause else ""
    return say(
        "{what}{where} fails with {code}, and does nothing: {reason}",
        what=what, where=where, code=str(failure.code), reason=failure.reason,
    )  # fmt: skip


def failure_finding(failure: Failure) -> HostFinding:
    message = what_failed(failure)
    if not failure.is_asked:
        how = "Call cudaGetLastError() after a launch" if failure.kernel else "Look at what each call returns"
        message += say(" The program never asks about this error, and goes on. {how}.", how=how)
    place = failure.cause or failure.place
    return host_finding(failure.kind, place, message, failure.place, failure.related, kernel=failure.kernel)
