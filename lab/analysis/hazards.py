"""Faults that are faults whatever the kernel is meant to compute."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lab.analysis.bounds import group_size_hint, out_of_bounds, wrapped_counter, wrapped_index
from lab.analysis.findings import KINDS, Finding, finding_at, on_line, plural, who
from lab.analysis.races import races
from lab.report import capitalised, say, term
from lab.simulator.machine.recorder import REPORTED
from lab.simulator.recording import Fault, Recording, Undefined

_LAST_BLOCKS = 100


def hazards(run: Recording) -> tuple[list[Finding], list[str]]:
    """The findings, root cause first, and notes on what is odd but harmless."""
    findings = list(_faults(run))
    if not run.finished:
        # Work-items that skip a barrier run ahead, and a loop without end goes astray. Races would only be echoes.
        undefined = list(_undefined_values(run, set()))  # Garbage in a condition may be what began it.
        return undefined + sorted(_without_strays(run, findings), key=lambda finding: KINDS.index(finding.kind)), []
    raced, notes = races(run)
    racy = {int(run.accesses["region"][finding.accesses[0]]) for finding in raced}
    # An index that leaves its array also lands on the cells of other work-items.
    astray = {finding.line for finding in findings if finding.kind == "out-of-bounds"}
    raced = [finding for finding in raced if finding.related_lines or finding.line not in astray]
    # A shuffle that is called wrongly also fetches garbage.
    told = {finding.title for finding in findings}
    findings += raced + [finding for finding in _undefined_values(run, racy) if finding.title not in told]
    return sorted(findings, key=lambda finding: KINDS.index(finding.kind)), notes


def guilty_groups(run: Recording) -> set[tuple[int, int]]:
    """The launches and groups whose rows are needed to explain the faults and the garbage of a run."""
    origins = run.origins[[-tag - 1 for tag, *_ in _undefined_uses(run)]]
    places = [(fault.launch, fault.item) for fault in run.faults] + origins[["launch", "item"]].tolist()
    return {(launch, item // run.launches[launch].group_size) for launch, item in places}


def _without_strays(run: Recording, findings: list[Finding]) -> list[Finding]:
    """A loop without end runs off its arrays, which is the same fault. If its index overflows, that is the cause."""
    loop = next((finding for finding in findings if finding.kind == "step-limit"), None)
    lines = {run.sites[site].main_line for site in _last_sites(run)}
    strays = [finding for finding in findings if finding.kind == "out-of-bounds" and finding.line in lines]
    if loop is None or not strays:
        return findings
    if any(wrapped_index(run, fault) for fault in run.faults if fault.kind == "out-of-bounds"):
        return [
            _also_at(finding, loop.line) if finding in strays else finding for finding in findings if finding != loop
        ]
    message = say(
        "{message} On line {line}, {stray}",
        message=loop.message,
        line=strays[0].line,
        stray=strays[0].message,
    )
    others = [finding for finding in findings if finding is not loop and finding not in strays]
    return [_also_at(replace(loop, message=message), *(finding.line for finding in strays)), *others]


def _last_sites(run: Recording) -> set[int]:
    """Where a run that was stopped spent its last turns."""
    return {site for block in run.passes[-_LAST_BLOCKS:] for site in block.sites}


def _also_at(finding: Finding, *lines: int | None) -> Finding:
    related = {line for line in (*finding.related_lines, *lines) if line} - {finding.line}
    return replace(finding, related_lines=tuple(sorted(related)))


def _faults(run: Recording) -> Iterator[Finding]:
    describe = {
        "out-of-bounds": out_of_bounds,
        "barrier-divergence": _divergence,
        "step-limit": _endless_loop,
        "shuffle-inactive-lane": _short_collective,
        "failed-assertion": _failed_assertion,
    }
    alike: dict[tuple[str, object], list[Fault]] = {}
    for fault in run.faults:
        if fault.kind in describe:
            region = fault.details.get("region")
            alike.setdefault((fault.kind, region is not None and run.regions[region].name), []).append(fault)
    for first, *others in alike.values():
        causes = (first.details.get("elsewhere"), _parting(run, first))
        related = [fault.site for fault in others] + [site for site in causes if site is not None]
        message = describe[first.kind](run, first)
        yield finding_at(run, first.kind, first, message, related, is_endless=_is_endless(run, first))


def _is_endless(run: Recording, fault: Fault) -> bool:
    """Not so a loop that was stopped on its way to its end."""
    if fault.kind != "step-limit":
        return False
    return not fault.details.get("progress") or bool(wrapped_counter(run, fault, _last_sites(run)))


def _parting(run: Recording, fault: Fault) -> int | None:
    """The branch at which a work-item that misses a barrier last left one that reaches it."""
    absent: Any = fault.details.get("absent")
    for block in reversed(run.passes if absent is not None else []):
        if block.taken is not None and block.launch == fault.launch:
            taken = np.unpackbits(block.taken, count=len(block.items))[np.isin(block.items, [fault.item, absent])]
            if taken.sum() == 1 < len(taken):
                return block.sites[-1]
    return None


def _divergence(run: Recording, fault: Fault) -> str:
    details, group = fault.details, fault.item // run.launches[fault.launch].group_size
    instead = "has returned or gone past it"
    if details["elsewhere"] == fault.site:
        instead = "reaches it in another turn of the loop"
    elif details["elsewhere"] is not None:
        instead = say("waits on {line}", line=on_line(run, details["elsewhere"]))
    if (parting := _parting(run, fault)) is not None:
        instead = say("goes another way on {line} and {instead}", line=on_line(run, parting), instead=instead)
    if "whole_grid" in details:
        return say(
            "<group> {group} waits in {operation} for all other <groups>, but {who} {instead}. On a device, that "
            "hangs. Every <work-item> of every <group> must reach it equally often.",
            group=group,
            operation=details["operation"],
            who=who(run, fault.launch, details["absent"]),
            instead=instead,
        )
    if "mask" in details:
        return say(
            "{who} waits in {operation} for all the lanes of the mask {mask:#x}, but {absent} {instead}. On a "
            "device, that hangs or gives garbage. Every lane of the mask must make this call, with the same mask.",
            who=who(run, fault.launch, fault.item),
            operation=details["operation"],
            mask=details["mask"],
            absent=who(run, fault.launch, details["absent"], True),
            instead=instead,
        )
    return say(
        "only {count} of {team} <work-items> of <group> {group} reach this {operation}; {who} {instead}. On a device, "
        "that hangs or gives garbage. All of them must reach it, also those that have no work.",
        count=fault.count,
        team=details["team"],
        group=group,
        operation=details["operation"],
        who=who(run, fault.launch, details["absent"], True),
        instead=instead,
    )


def _endless_loop(run: Recording, fault: Fault) -> str:
    details, subject = fault.details, who(run, fault.launch, fault.item)
    if wrap := wrapped_counter(run, fault, _last_sites(run)):
        return say("{subject} never leaves this loop. {wrap}", subject=subject, wrap=wrap)
    if details.get("progress"):
        return say(
            "{subject} is still in this loop when the launch reaches its limit of steps, although every turn brings "
            "it closer to the end. That is too much work for one <work-item>. A smaller size may fit.",
            subject=subject,
        )
    if not details["repeats"]:
        return say(
            "{subject} is still in this loop when the launch reaches its limit of steps, and its turns do not seem to "
            "bring the condition closer to false.",
            subject=subject,
        )
    if details["polls"]:
        return say(
            "{subject} waits in this loop for a change that no <work-item> is left to make.",
            subject=subject,
        )
    return say(
        "{subject} never leaves this loop: its variables and the memory are the same from one turn to another. Either "
        "the counter does not change, or the condition cannot become false, as with >= 0 for an unsigned value.",
        subject=subject,
    )


def _failed_assertion(run: Recording, fault: Fault) -> str:
    return say(
        "the assertion fails in {who}, which stops the kernel. The launch may not be one that the kernel was written "
        "for.",
        who=who(run, fault.launch, fault.item),
    )


def _short_collective(run: Recording, fault: Fault) -> str:
    details, subject = fault.details, who(run, fault.launch, fault.item)
    if "mask" in details:
        return say(
            "{subject} calls {operation} with the mask {mask:#x}, which does not name its own lane, so the result is "
            "undefined. The mask must name every lane that makes the call, one bit each.",
            subject=subject,
            operation=details["operation"],
            mask=details["mask"],
        )
    if "width" in details:
        return say(
            "{subject} gives {operation} the width {width}. A width must be a power of two up to 32.",
            subject=subject,
            operation=details["operation"],
            width=details["width"],
        )
    return say(
        "{who} calls {operation} while other lanes of its <sub-group> do not. Every lane must call it, also those "
        "without a value.",
        who=who(run, fault.launch, fault.item),
        operation=fault.details["operation"],
    )


def _undefined_uses(run: Recording) -> Iterator[tuple[int, str, int | None, tuple[str, int] | None]]:
    """The tag of each undefined value that matters, how it does, and the site of that use or else the output."""
    for fault in run.faults:
        if fault.kind == "undefined":
            use = say("decides {purpose} on {line}", purpose=fault.details["purpose"], line=on_line(run, fault.site))
            yield fault.details["tag"], use, fault.site, None
    for buffer in run.plan.buffers:
        if buffer.is_output and run.finished:
            cells = buffer.cells().ravel()
            tags = run.final_tags[buffer.name][cells]
            spoilt = np.flatnonzero(tags < REPORTED)
            for first in spoilt[np.unique(run.origins["site"][-tags[spoilt] - 1], return_index=True)[1]]:
                yield (
                    int(tags[first]),
                    say("ends up in {buffer}[{cell}]", buffer=buffer.name, cell=cells[first]),
                    None,
                    (buffer.name, int(cells[first])),
                )


def _undefined_values(run: Recording, racy: set[int]) -> Iterator[Finding]:
    told: set[tuple[int, int]] = set()
    for tag, use, site, output in _undefined_uses(run):
        origin = run.origins[-tag - 1]
        kind, where = origin["kind"], int(origin["where"])
        cause = kind, -1 if kind == Undefined.INACTIVE_LANE else where
        if cause not in told and not (kind == Undefined.MEMORY and where in racy):
            told.add(cause)
            name = "shuffle-inactive-lane" if kind == Undefined.INACTIVE_LANE else "uninitialised-read"
            related = [] if site is None else [site]
            if kind == Undefined.MEMORY:
                writes = run.accesses[run.accesses["region"] == where]
                related += writes["site"][writes["tag"] >= 0][:1].tolist()
            yield finding_at(run, name, origin, _undefined(run, origin, use), related, output=output)


def _undefined(run: Recording, origin: Any, use: str) -> str:
    subject, where = who(run, origin["launch"], origin["item"]), origin["where"]
    if origin["kind"] == Undefined.VARIABLE:
        return say(
            "{name} is declared here without a value, and that garbage {use}.",
            name=run.names[where],
            use=use,
        )
    if origin["kind"] == Undefined.MEMORY:
        region = run.regions[where]
        cause = group_size_hint(run, origin) or (
            say(
                "{memory} does not start at zero.",
                memory=capitalised(term(f"{region.space} memory")),
            )
        )
        if region.space == "private" and region.size > 1:
            cause += say(
                " Each <work-item> has its own {region}, since it is not declared <local>.",
                region=region.name,
            )
        cell = region.cell(origin["offset"])
        return say(
            "{subject} reads {cell}, which nobody has written, and that garbage {use}. {cause}",
            subject=subject,
            cell=cell,
            use=use,
            cause=cause,
        )
    if 0 <= where < origin["offset"]:
        return say(
            "{subject} fetches from lane {where}, which is not taking part in this shuffle, and that garbage {use}. "
            "A shuffle can only fetch from a lane that makes the same call.",
            subject=subject,
            where=where,
            use=use,
        )
    return say(
        "{subject} fetches from lane {where}, but its <sub-group> has only {lanes}, and that garbage {use}.",
        subject=subject,
        where=where,
        lanes=plural(origin["offset"], "lane"),
        use=use,
    )
