"""The cell or the access that a finding is about. A host's code may be to blame for it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lab.analysis.findings import Finding
from lab.plan import Array
from lab.simulator.recording import Fault, Recording, Region, Undefined

Cell = tuple[str, int]


class Overrun(NamedTuple):
    """An access that leaves its array, or has none."""

    region: Region | None
    offset: int
    size: int
    verb: str


def overruns(run: Recording, findings: list[Finding]) -> Iterator[tuple[Finding, Overrun]]:
    """Each finding is that of the first fault in its array."""
    firsts: dict[object, Fault] = {}
    for fault in run.faults:
        if fault.kind == "out-of-bounds":
            firsts.setdefault(fault.details["region"], fault)
    left = [finding for finding in findings if finding.kind == "out-of-bounds"]
    for fault in firsts.values():
        if finding := next((own for own in left if own.line == run.sites[fault.site].main_line), None):
            left.remove(finding)
            index, *access = (fault.details[name] for name in Overrun._fields)
            yield finding, Overrun(None if index is None else run.regions[index], *access)


def read_from(run: Recording, finding: Finding, space: str) -> Cell | None:
    """The unwritten cell that a finding is about, if it lies in that address space."""
    if finding.kind != "uninitialised-read":
        return None
    if finding.output:
        origins = run.origins[-final_tag(run, finding) - 1]
    else:
        origins = run.origins[[-fault.details["tag"] - 1 for fault in run.faults if fault.kind == "undefined"]]
        origins = origins[[run.sites[site].main_line == finding.line for site in origins["site"]]]
    for origin in origins[origins["kind"] == Undefined.MEMORY][:1]:
        if (region := run.regions[origin["where"]]).space == space:
            return region.name, int(origin["offset"]) // region.dtype.itemsize
    return None


def final_tag(run: Recording, finding: Finding) -> Array:
    assert finding.output
    name, cell = finding.output
    return run.final_tags[name][[cell]]
