"""Finds waits that end on the simulator, and hang on some devices.

A device may run one group at a time, in any order. So each group must be able to finish while it runs alone.
OpenCL also lets a sub-group leave a loop only as a whole. CUDA has promised each thread its own progress since Volta.
"""

from __future__ import annotations

from dataclasses import replace

from lab.analysis.findings import Finding, finding_at, on_line, who
from lab.analysis.selection import Groups
from lab.analysis.waiting import groups_that_may_wait, last_poll, lock_step_note, wait_within_a_warp
from lab.report import say
from lab.simulator import Recording, Schedule
from lab.simulator.recording import Fault
from lab.simulator.run import contained, skim

_SPARE_TICKS = 20_000
"""A group that runs alone gets so many instructions more than the whole run took."""

_ADVICE = say(
    "A device may start <groups> in any order, and need not start another while this one waits, so this can hang. "
    "It is only safe to wait for a <group> that is known to have started, such as one that drew an earlier ticket "
    "with <atomic_inc>."
)


Found = tuple[list[Finding], list[str]]
"""Findings and notes."""


def deadlocks(run: Recording) -> Found:
    """A wait that counts its turns may yet give up, so it is only a note."""
    for launch, group in groups_that_may_wait(run) if run.finished else ():
        alone = _run_alone(run, launch, group, run.schedule)
        if found := _within_a_warp(run, alone, group) if alone.finished else _for_another_group(alone, launch):
            return found
    return [], []


def _for_another_group(alone: Recording, launch: int) -> Found | None:
    stop = _stop(alone, launch)
    if stop is None or (poll := last_poll(alone, stop.item)) is None:
        return None
    wait = say(
        "{waiter} waits for another <group> to change {cell}",
        waiter=who(alone, launch, poll["item"]),
        cell=alone.regions[poll["region"]].cell(poll["offset"]),
    )
    if not stop.details["repeats"]:
        note = say(
            "On {line}, {wait}, and had not given up when it was stopped. ", line=on_line(alone, stop.site), wait=wait
        )
        return [], [note + _ADVICE]
    message = say("{wait}, but that <group> need not have started. ", wait=wait) + _ADVICE
    return [replace(finding_at(alone, "deadlock", stop, message, [poll["site"]]), step=None)], []


def _within_a_warp(run: Recording, alone: Recording, group: int) -> Found | None:
    """Under other schedules than lock step, a lane may just as well be waiting for what comes before the loop."""
    if not run.schedule.together or run.schedule.interleaved or (wait := wait_within_a_warp(alone)) is None:
        return None
    launch, (poll, release) = len(alone.launches) - 1, wait
    if (stop := _stop(_run_alone(run, launch, group, replace(run.schedule, reconverges=True)), launch)) is None:
        return None
    if run.plan.language == "cuda" or not stop.details["repeats"]:
        return [], [lock_step_note(alone, poll, release)]
    message = say(
        "{waiter} waits for {cell}, which {holder} of the same <sub-group> changes only after this loop, on {release}. "
        "OpenCL does not promise that a lane goes on while another of its <sub-group> is still in the loop, so this "
        "hangs on many GPUs.",
        waiter=who(alone, launch, poll["item"]),
        cell=alone.regions[poll["region"]].cell(poll["offset"]),
        holder=who(alone, launch, release["item"], group_known=True),
        release=on_line(alone, release["site"]),
    )
    return [replace(finding_at(alone, "deadlock", poll, message, [release["site"]]), step=None)], []


def _stop(alone: Recording, launch: int) -> Fault | None:
    return next((fault for fault in alone.faults if fault.kind == "step-limit" and fault.launch == launch), None)


def _run_alone(run: Recording, launch: int, group: int, schedule: Schedule) -> Recording:
    *earlier, last = run.plan.launches[: launch + 1]
    plan = replace(run.plan, launches=(*earlier, replace(last, sample=(group,))))
    return contained(skim, plan, schedule, run.ticks + _SPARE_TICKS, Groups(run, [(launch, group)]))
