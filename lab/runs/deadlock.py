"""Finds a wait for a group that need not have started.

A device may run one group at a time, in any order. So each group must be able to finish while it runs alone.
"""

from __future__ import annotations

from dataclasses import replace

from lab.analysis.findings import Finding, finding_at, on_line, who
from lab.analysis.waiting import groups_that_may_wait, last_poll
from lab.report import say
from lab.simulator import Recording, record

_SPARE_TICKS = 20_000
"""A group that runs alone gets so many instructions more than the whole run took."""

_ADVICE = say(
    "A device may start <groups> in any order, and need not start another while this one waits, so this can hang. Let "
    "each <group> draw a ticket with <atomic_inc>, use it in place of the <group>'s id, and wait only for earlier "
    "tickets. To wait for all <groups>, use a second launch."
)


def deadlocks(run: Recording) -> tuple[list[Finding], list[str]]:
    """The finding, and notes. A wait that counts its turns may yet give up, so it is only a note."""
    for launch, group in groups_that_may_wait(run) if run.finished else ():
        alone = _run_alone(run, launch, group)
        stop = next((fault for fault in alone.faults if fault.kind == "step-limit"), None)
        if stop is None or stop.launch != launch or (poll := last_poll(alone, stop.item)) is None:
            continue
        cell = alone.regions[poll["region"]].cell(poll["offset"])
        wait = say("{who} waits for another <group> to change {cell}", who=who(alone, launch, poll["item"]), cell=cell)
        if not stop.details["repeats"]:
            return [], [f"On {on_line(alone, stop.site)}, {wait}, and had not given up when it was stopped. {_ADVICE}"]
        message = say("{wait}, but that <group> need not have started. {advice}", wait=wait, advice=_ADVICE)
        return [replace(finding_at(alone, "deadlock", stop, message, [poll["site"]]), step=None)], []
    return [], []


def _run_alone(run: Recording, launch: int, group: int) -> Recording:
    *earlier, last = run.plan.launches[: launch + 1]
    plan = replace(run.plan, launches=(*earlier, replace(last, sample=(group,))))
    return record(plan, run.schedule, ticks=run.passes[-1].tick + _SPARE_TICKS)
