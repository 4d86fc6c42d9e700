"""The verdict on a kernel, in the three parts that every page, command and mark shows: hazards, result, coverage."""

from __future__ import annotations

import math
from collections.abc import Sequence, Sized
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal, Self

from lab.analysis.findings import HAZARDS, Finding, listing, plural
from lab.plan import Language, Plan
from lab.report import Voice, join, plain, say, worded

Result = Literal["right", "wrong", "no guarantee", "not checked"]
Outcome = Literal["finding", "incomplete", "no findings"]

_INCOMPLETE = {
    "unsupported": "Incomplete: the lab cannot run a part of this code, or cannot tell how it is launched.",
    "step-limit": "Incomplete: the check reached one of the lab's own limits. Check a smaller size or a smaller part.",
}


def outcome_of(findings: Sequence[Finding]) -> Outcome:
    """A fault that was found counts for more than what could not be run."""
    if not findings:
        return "no findings"
    return "incomplete" if all(finding.is_incomplete for finding in findings) else "finding"


@dataclass(frozen=True, eq=False)
class Comparison:
    """How a result compares with the expected one."""

    result: Result
    reason: str
    value: Any = None
    expected: Any = None
    error: float = 0.0
    """The distance from the expected value, at the worst result."""
    tolerance: float = 0.0
    """The most that rounding can explain there."""
    wrong: Sequence[int] = ()
    """The flat indices of the results that are wrong."""


UNFINISHED = Comparison("not checked", "The kernel did not run to its end.")


@dataclass
class Coverage:
    """What was tried, and what was left out."""

    sizes: set[int] = field(default_factory=set)
    group_sizes: set[int] = field(default_factory=set)
    data: set[str] = field(default_factory=set)
    orders: set[str] = field(default_factory=set)
    warp_widths: set[int] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)
    """What is usually tried, and could not be."""
    language: Language = "opencl"

    def add(self, plan: Plan, data: str | None, order: str, warp_width: int) -> Coverage:
        self.sizes.add(max((buffer.elements for buffer in plan.buffers if buffer.is_input), default=0))
        # Beside a host's own launches, the lab may have some that stand for its copies and loops.
        launches = [launch for launch in plan.launches if launch.fits_a_device] or plan.launches
        self.group_sizes.update(math.prod(launch.local_size) for launch in launches)
        self.data.add(data or "the given data")
        self.orders.add(order)
        self.language = plan.language
        self.warp_widths.add(warp_width)
        return self

    @property
    def left_out(self) -> list[str]:
        varied: dict[str, Sized] = {
            "sizes": self.sizes,
            "data": self.data,
            "orders": self.orders,
            "warp widths": self.warp_widths if self.language == "opencl" else (),
        }
        fixed = [name for name, tried in varied.items() if len(tried) == 1]
        skipped = self._worded(self.skipped)
        return [f"other {listing(fixed)}", *skipped] if fixed else skipped

    def _worded(self, texts: set[str]) -> list[str]:
        return sorted(plain(worded(text, self.language)) for text in texts)

    def as_json(self) -> dict[str, Any]:
        tried = {name: sorted(values) for name, values in vars(self).items() if name not in ("skipped", "language")}
        return tried | {"data": self._worded(self.data), "orders": self._worded(self.orders), "left_out": self.left_out}

    def __str__(self) -> str:
        if not self.sizes:
            return "nothing was run."
        sizes = plural(max(self.sizes), "input")
        if len(self.sizes) > 1:
            sizes = f"{len(self.sizes)} sizes from {min(self.sizes):,} to {sizes}"
        tried = [
            say("{sizes}, in <groups> of {group_sizes}", sizes=sizes, group_sizes=listing(sorted(self.group_sizes))),
            min(self.data) if len(self.data) == 1 else f"{len(self.data)} sets of data",
            say("{orders} of <groups> and <work-items>", orders=plural(len(self.orders), "order")),
            f"warps of {listing(sorted(self.warp_widths))} lanes",
        ]
        left_out = f". Left out: {'; '.join(self.left_out)}." if self.left_out else "."
        return plain(worded(join("; ", tried), self.language)) + left_out


@dataclass(eq=False, repr=False)
class Verdict:
    findings: list[Finding] = field(default_factory=list)
    """Root cause first. A wrong result is a finding only if no hazard explains it."""
    notes: list[str] = field(default_factory=list)
    """What is valid on some devices only, or valid but surely not meant."""
    _: KW_ONLY
    comparison: Comparison = UNFINISHED
    coverage: Coverage = field(default_factory=Coverage)
    is_simulated: bool = True
    """Only the simulator can see hazards."""
    assumed: str = ""
    """How the kernel was launched, if the lab worked that out."""

    def worded(self, voice: Voice | Language) -> Self:
        """With all its messages worded for this reader."""
        return replace(
            self,
            findings=[finding.worded(voice) for finding in self.findings],
            notes=[worded(note, voice) for note in self.notes],
            comparison=replace(self.comparison, reason=worded(self.comparison.reason, voice)),
            coverage=replace(self.coverage, skipped={worded(text, voice) for text in self.coverage.skipped}),
            assumed=worded(self.assumed, voice),
        )

    @property
    def ok(self) -> bool:
        return not self.findings

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.findings)

    @property
    def hazards(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind in HAZARDS and not finding.is_incomplete]

    @property
    def result(self) -> Result:
        return self.comparison.result

    @property
    def status(self) -> str:
        """All three parts in a word. A kernel with a hazard never passes, whatever number it gave."""
        if self.findings:
            return "incomplete" if self.outcome == "incomplete" else "fail"
        return "pass" if self.result == "right" else self.result

    @property
    def summary(self) -> str:
        """The headline, where no fault was found."""
        if self.outcome == "incomplete":
            return _INCOMPLETE[self.findings[0].kind]
        return "Not checked." if self.result == "not checked" else "No findings."

    @property
    def parts(self) -> dict[str, str]:
        hazards = "none found." if self.is_simulated else "not looked for, since only the simulator can see them."
        reason = self.comparison.reason
        if self.hazards:
            hazards = f"{listing([finding.title for finding in self.hazards])}."
            reason = reason if self.result in ("wrong", "not checked") else "With a hazard, that may be luck."
        elif any(finding.is_incomplete for finding in self.findings):
            hazards = "not known, since the check is incomplete."
        return {"Hazards": hazards, "Result": f"{self.result}. {reason}", "Coverage": str(self.coverage)}

    @property
    def lines(self) -> list[str]:
        """What was assumed, the three parts and the notes, as text."""
        parts = ({"Assumed": self.assumed} if self.assumed else {}) | self.parts
        return [*(f"{name}: {text}" for name, text in parts.items()), *(f"note: {note}" for note in self.notes)]

    def as_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "outcome": self.outcome,
            "findings": [finding.as_json() for finding in self.findings],
            "notes": [plain(note) for note in self.notes],
            "result": self.result,
            "coverage": self.coverage.as_json(),
        } | ({"assumed": plain(self.assumed)} if self.assumed else {})

    def __repr__(self) -> str:
        headline = [] if self.outcome == "finding" else [self.summary]
        return "\n".join([*headline, *map(str, self.findings), *self.lines])
