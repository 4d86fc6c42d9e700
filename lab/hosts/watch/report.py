"""The verdict on a watched program."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from lab.analysis.findings import Finding, listing, plural
from lab.errors import LabError
from lab.hosts.watch.calls import Place
from lab.plan import Plan
from lab.report import either, plain, say, worded
from lab.runs.case import Case
from lab.runs.trace import Trace
from lab.runs.verdict import Comparison, Coverage, Verdict
from lab.simulator import Schedule


@dataclass(frozen=True, kw_only=True)
class WatchedFinding(Finding):
    """A finding of one launch. Its lines are those of the source that was given to `Program`."""

    launch: int = 0
    """Launches count from 1, through all kernels. A fault that recurs is reported for the first launch that has it."""
    script: Place
    """Where the program made that launch."""
    code: str = ""
    """The text of the kernel's line, since a generated kernel has no file to look in."""

    @property
    def title(self) -> str:
        return f"{super().title} of {self.kernel}"

    def __str__(self) -> str:
        quote = f"\n    {self.line} | {self.code}" if self.code else ""
        repair = f"\n{self.repair}" if self.repair else ""
        return f"{self.title}, in launch {self.launch} ({self.script}): {self.message}{quote}{repair}"

    def as_json(self) -> dict[str, Any]:
        more = {"kernel": self.kernel, "launch": self.launch, "script": self.script._asdict(), "code": self.code}
        return super().as_json() | more


@dataclass(frozen=True, kw_only=True)
class HostFinding(WatchedFinding):
    """A finding about a command. Its lines are the script's. It has no kernel and no launch if only copies meet."""

    @property
    def title(self) -> str:
        return f"{self.kind}, line {self.line} of {self.file}" if self.line else f"{self.kind}, {self.file}"

    def __str__(self) -> str:
        return f"{self.title}: {self.message}"


@dataclass
class WatchCoverage(Coverage):
    launches: int = 0
    whole: int = 0
    gaps: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How many launches of a kernel were not replayed whole, by the kernel and the reason."""

    @property
    def left_out(self) -> list[str]:
        gaps = [f"{plural(n, 'launch')} of {kernel}, since {reason}" for (kernel, reason), n in self.gaps.items()]
        commands = [f"a command, since {reason}" for reason in sorted(self.skipped)]
        return [*gaps, *commands, "other sizes, data, orders and warp widths than the program's"]

    def as_json(self) -> dict[str, Any]:
        tried = {name: sorted(getattr(self, name)) for name in ("sizes", "group_sizes", "warp_widths")}
        counts = {"whole": self.whole, "skipped": self.launches - self.whole}
        return tried | counts | {"left_out": self.left_out}

    def __str__(self) -> str:
        if not self.launches:
            return "the program launched no kernel" + (" through pyopencl." if self.language == "opencl" else ".")
        text = f"{self.whole:,} of {plural(self.launches, 'launch')} " + either("replayed whole", cuda="run whole")
        if self.group_sizes:
            text += say(", in <groups> of {sizes}", sizes=listing(sorted(self.group_sizes)))
            text += f" and warps of {listing(sorted(self.warp_widths))} lanes"
        return plain(worded(text, self.language)) + f". Left out: {'; '.join(self.left_out)}."


@dataclass(eq=False, repr=False, kw_only=True)
class WatchReport(Verdict):
    comparison: Comparison = field(default=Comparison("not checked", "Nothing says what the program should compute."))
    coverage: WatchCoverage = field(default_factory=WatchCoverage)
    origins: list[str] = field(default_factory=list)
    """Which inputs the last values that the host read back came from."""
    picture: tuple[Plan, Schedule] | None = None
    """The launch of the first finding, or else the last that was replayed, with those that led to it."""

    @property
    def launches(self) -> int:
        return self.coverage.launches

    @property
    def first_in_a_kernel(self) -> Finding | None:
        return next((found for found in self.hazards if not isinstance(found, HostFinding)), None)

    @cached_property
    def trace(self) -> Trace | None:
        """The run that the stepper shows. None if there is none within the simulator's limits."""
        with suppress(LabError):
            return self.picture and Trace.of(Case(self.picture[0]), self.picture[1])
        return None

    @property
    def drawn_finding(self) -> Finding | None:
        """The first finding about a kernel, as it is in `trace`."""
        if not (self.findings and self.trace):
            return None
        if (first := self.first_in_a_kernel) is None:
            return replace(self.findings[0], line=None, related_lines=())
        alike = (found for found in self.trace.findings if (found.kind, found.line) == (first.kind, first.line))
        return next(alike, replace(first, step=None, accesses=(), output=None))

    @property
    def summary(self) -> str:
        if self.outcome != "incomplete":
            return "No findings." if self.coverage.whole else "Not checked."
        first = self.findings[0]
        assert isinstance(first, WatchedFinding)
        where = f"launch {first.launch} ({first.kernel}), at {first.script}" if first.kernel else first.script
        return say("Incomplete: in {where}, {message}", where=where, message=first.message)

    @property
    def parts(self) -> dict[str, str]:
        parts = super().parts
        if not (self.findings or self.coverage.whole):
            parts["Hazards"] = worded(
                say("not looked for, since no launch was {run}.", run=either("replayed", cuda="run")),
                self.coverage.language,
            )
        return parts | {"Result": " ".join([parts["Result"], *self.origins])}

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"launches": self.launches, "origins": self.origins}
