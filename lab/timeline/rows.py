"""A program's steps as rows, each with its source line and with what the report says about it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from lab.analysis.findings import Finding, plural
from lab.hosts.native.report import ProgramReport
from lab.hosts.native.timeline import Step, Timeline, Touched
from lab.hosts.watch.calls import Place
from lab.hosts.watch.report import HostFinding, WatchedFinding
from lab.timing.estimates.result import duration
from lab.views import style

TONES = {"finding": style.BAD, "incomplete": style.DOUBTFUL, "note": style.DOUBTFUL, "holding": style.BLUE}
_FIRST_TURNS, _LAST_TURNS, _LEAST_FOLDED = 10, 2, 4
"""Of a line in a loop. The turns between them are folded away."""
_VERBS = {"allocation": "allocates ", "copy": "copies ", "fill": "fills ", "free": "frees ", "host": "the host uses "}


class Remark(NamedTuple):
    tone: Literal["finding", "incomplete", "note", "holding"]
    title: str
    text: str
    finding: Finding | None = None


@dataclass(eq=False)
class Row:
    place: Place
    code: str
    step: Step | None = None
    """None for a line that asks nothing of the device, but has a remark."""
    remarks: list[Remark] = field(default_factory=list)
    is_folded: bool = False

    @property
    def kind(self) -> str:
        return self.step.kind if self.step else "line"

    @property
    def deed(self) -> str:
        if (step := self.step) is None or (step.kind == "failure" and self.remarks):
            return "fails, and does nothing" if step else ""
        return f"launch {step.launch:,}: {step.text}" if step.launch else _VERBS.get(step.kind, "") + step.text

    @property
    def estimate(self) -> str:
        if self.step is None or self.step.seconds is None:
            return ""
        return f"about {duration(self.step.seconds)}" + (f", bound by {self.step.bound}" if self.step.bound else "")

    @property
    def touched(self) -> list[Touched]:
        return [own for own in self.step.touched if own.size] if self.step else []


def rows_of(report: ProgramReport) -> list[Row]:
    lines = {name: text.split("\n") for name, text in report.texts.items()}

    def new_row(place: Place, step: Step | None = None) -> Row:
        return Row(place, "".join(lines.get(place.file, [])[max(place.line - 1, 0) : place.line]).strip(), step)

    rows = [new_row(step.place, step) for step in report.timeline.steps]

    def add(remark: Remark, place: Place, fitting: list[Row]) -> None:
        if not fitting:
            rows.append(new_row(place))
        (fitting or rows[-1:])[0].remarks.append(remark)

    def at(place: Place) -> list[Row]:
        """Where a line asks for several things, a failure is what matters."""
        return sorted((row for row in rows if row.place == place), key=lambda row: row.kind != "failure")

    for found in report.findings:
        assert isinstance(found, WatchedFinding)
        launch = [row for row in rows if row.step and row.step.launch == found.launch > 0]
        place = Place(found.file or "", found.line or 0) if isinstance(found, HostFinding) else found.script
        fitting = [row for row in launch if row.place == place] or at(place)
        add(
            Remark("incomplete" if found.is_incomplete else "finding", found.title, found.message, found),
            place,
            fitting,
        )
    for place, note in report.unmeant.items():
        add(Remark("note", f"note, line {place.line}", note), place, at(place))
    for place, held in report.timeline.holdings:
        add(Remark("holding", "", held), place, at(place)[::-1])
    _fold(rows)
    return rows


def _fold(rows: list[Row]) -> None:
    turns, seen = Counter((row.place, row.kind) for row in rows), Counter[tuple[Place, str]]()
    for row in rows:
        seen[key := (row.place, row.kind)] += 1
        is_long = turns[key] >= _FIRST_TURNS + _LAST_TURNS + _LEAST_FOLDED
        row.is_folded = is_long and not row.remarks and _FIRST_TURNS < seen[key] <= turns[key] - _LAST_TURNS


def bytes_used(touched: Touched, timeline: Timeline) -> str:
    """Such as `reads bytes 0–1,023 of d_x's 4,096`."""
    held, (verb, _, start, stop, size) = timeline.allocations[touched.allocation], touched
    if size == held.size:
        return f"{verb} all {size:,} bytes of {held.name}"
    some = "" if size == stop - start else f"{size:,} of the "
    return f"{verb} {some}bytes {start:,}–{stop - 1:,} of {held.name} ({held.size:,} bytes)"


def headline(report: ProgramReport) -> str:
    verdict = f"{plural(len(report.findings), 'finding')}." if report.outcome == "finding" else report.summary
    if report.exit_status:
        how = f"exited with status {report.exit_status}" if report.exit_status > 0 else "was ended by a signal"
        return f"{verdict} The program {how}."
    return verdict if report.is_built else "The program could not be built."
