"""What the checker has to say, and the words that its messages share."""

from __future__ import annotations

import difflib
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lab.plan import Language
from lab.report import Voice, join, plain, say, worded
from lab.simulator import Recording, SourceError

HAZARDS = (
    "compile-error", "unsupported", "invalid-launch", "barrier-divergence", "step-limit", "out-of-bounds",
    "invalid-access", "shuffle-inactive-lane", "race", "uninitialised-read", "failed-assertion", "deadlock",
)  # fmt: skip
"""The kinds of finding that are faults whatever the kernel is meant to compute."""
KINDS = (*HAZARDS, "missed-input", "repeated-input", "wrong-identity", "wrong-value")
"""Each may cause those after it, so findings come in this order."""


@dataclass(frozen=True)
class Idea:
    """A change that may mend a fault: `new` in place of `old` on a line. Nobody is told of it before it is tried."""

    summary: str
    """Such as "start from -FLT_MAX", with no capital and no full stop."""
    line: int
    old: str
    """A piece of code. Its spaces do not matter."""
    new: str


@dataclass(frozen=True)
class Change:
    """A file before and after a repair."""

    file: str
    before: str
    after: str
    is_description: bool = False
    """It is the launch description, and not the source."""

    @property
    def diff(self) -> str:
        """As `patch` reads it."""
        before, after = (io.StringIO(text).readlines() for text in (self.before, self.after))
        lines = difflib.unified_diff(before, after, self.file, self.file, n=1)
        return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


@dataclass(frozen=True)
class Repair:
    """A change with which a copy has passed the check that the original failed."""

    summary: str
    changes: tuple[Change, ...]
    """Empty if the launches that it changes are in no file."""
    is_result_checked: bool
    is_whole_check: bool
    """Otherwise the time ran out, after the run that had failed and one run at each usual size had passed."""

    @property
    def sentence(self) -> str:
        outcome = "With this change the check finds nothing, and the result is right."
        if not self.is_result_checked:
            outcome = "With this change the check finds nothing. Only hazards were tried, since no result was checked."
        if not self.is_whole_check:
            outcome += " That is with one run at each usual size: there was no time for the whole check."
        return say("Tried on a copy: {summary}. {outcome}", summary=self.summary, outcome=outcome)

    @property
    def diff(self) -> str:
        return "".join(change.diff for change in self.changes)

    def __str__(self) -> str:
        """Without the characters that would steer a terminal."""
        return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", f"{self.sentence}\n{self.diff}").rstrip("\n")

    def as_json(self) -> dict[str, Any]:
        tried = {"result_checked": self.is_result_checked, "whole_check": self.is_whole_check}
        return {"summary": plain(self.summary), "diff": self.diff, **tried}


@dataclass(frozen=True)
class Finding:
    """One fault: what happened, where, and the rule that it breaks. Lines are those of the kernel's own file."""

    kind: str
    line: int | None
    message: str
    related_lines: tuple[int, ...] = ()
    file: str | None = None
    step: int | None = None
    accesses: tuple[int, ...] = ()
    """The two accesses of a race, as rows of the recording's `accesses`."""
    missed: tuple[int, ...] = ()
    repeated: tuple[int, ...] = ()
    """Inputs, by their tags."""
    output: tuple[str, int] | None = None
    """The buffer and the cell that came out wrong."""
    ideas: tuple[Idea, ...] = ()
    repair: Repair | None = None
    is_endless: bool = False
    """Of a `step-limit`: the loop shows no sign of ending, or it passes an exercise's own limit on work."""
    kernel: str | None = None
    """The kernel that it is about, or the host's function."""
    shows_on: int | None = None
    """The kernel's line, if `line` is that of the host which causes the fault."""

    @property
    def is_incomplete(self) -> bool:
        """It names what the lab could not run, and is no fault of the user's."""
        return self.kind == "unsupported" or (self.kind == "step-limit" and not self.is_endless)

    @property
    def title(self) -> str:
        return self.kind if self.line is None else f"{self.kind}, line {self.line}"

    def worded(self, voice: Voice | Language) -> Self:
        repair = self.repair and replace(self.repair, summary=worded(self.repair.summary, voice))
        return replace(self, message=worded(self.message, voice), repair=repair)

    @property
    def facts(self) -> str:
        return f"{self.title}: {self.message}"

    def only(self, condition: str) -> Self:
        """For a fault that shows under a condition which nothing promises."""
        return replace(self, message=say("{condition}, {message}", condition=condition, message=self.message))

    def __str__(self) -> str:
        return f"{self.facts}\n{self.repair}" if self.repair else self.facts

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "line": self.line,
            "related_lines": list(self.related_lines),
            "message": plain(self.message),
            **({"kernel": self.kernel} if self.kernel else {}),
            **({"repair": self.repair.as_json()} if self.repair else {}),
        }


def from_error(error: SourceError, file: str) -> Finding:
    site = error.site
    message = error.message if site is None or site.file == file else "in " + error.text
    return Finding(error.kind, site and site.main_line, message, file=file)


def finding_at(run: Recording, kind: str, row: Any, message: str, related: Iterable[int] = (), **more: Any) -> Finding:
    """A finding at a row of any table, or at a fault. `related` lists further sites."""
    launch, step, site = (int(row[name] if isinstance(row, np.void) else getattr(row, name)) for name in _PLACE)
    source, (file, own_line, line) = run.plan.launches[launch].source, run.sites[site]
    if file != "problem.h" and file in dict(source.headers):  # The finding's own line is the one that leads there.
        message += say(" This is in {file}, on line {own_line}.", file=file, own_line=own_line)
    others = tuple(sorted({run.sites[other].main_line for other in related} - {line}))
    return Finding(kind, line, message, others, source.name, step, **more)


_PLACE = ("launch", "step", "site")


def on_line(run: Recording, site: int) -> str:
    file, line, main_line = run.sites[site]
    in_header = all(file != launch.source.name for launch in run.plan.launches)
    return f"line {main_line} ({file}, line {line})" if in_header else f"line {line}"


def who(run: Recording, launch: int, item: int, group_known: bool = False) -> str:
    record = run.launches[launch]
    group, local_id = divmod(int(item), record.group_size)
    shape = run.plan.launches[launch].local_size
    name = tuple(map(int, np.unravel_index(local_id, shape, order="F"))) if len(shape) > 1 else local_id
    if group_known or record.groups == 1:
        return say("<work-item> {name}", name=name)
    return say("<work-item> {name} of <group> {group}", name=name, group=group)


def listing(words: Sequence[object], most: int = 6, last: str = "and") -> str:
    """`a`, `a and b`, or `a, b, c and 40 more`."""
    shown = [word if isinstance(word, str) else str(word) for word in words[:most]]
    if len(words) > most:
        shown.append(f"{len(words) - most:,} more")
    return join(f" {last} ", filter(None, [join(", ", shown[:-1]), *shown[-1:]]))


def plural(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith(("s", "ch")) else "s"
    return say("{count:,} {noun}{ending}", count=count, noun=noun, ending=ending)
