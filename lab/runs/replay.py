"""Runs a kernel that has a race again in other orders, to show the race at work."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from lab.errors import LabError
from lab.floats import is_float
from lab.plan import Array
from lab.report import say
from lab.simulator import Recording, Schedule, execute, record
from lab.simulator.recording import Undefined
from lab.simulator.schedule import ORDERS

_MOST_TICKS_TO_REPLAY = 100_000


def other_schedules(run: Recording) -> list[Schedule]:
    """Those in which work-items or groups run one after another, as far as that is quick."""
    base, ticks = run.schedule, run.ticks
    others: list[Schedule] = []
    size, groups = (max(getattr(launch, name) for launch in run.launches) for name in ("group_size", "groups"))
    if ticks * size < _MOST_TICKS_TO_REPLAY:
        resident = 1 if ticks * size < ticks * size * groups < _MOST_TICKS_TO_REPLAY else base.resident
        others += [replace(base, together=False, resident=resident, order=order) for order in ORDERS[:2]]
    if ticks < ticks * groups < _MOST_TICKS_TO_REPLAY:
        others += [replace(base, resident=1, order=order) for order in ORDERS[:2]]
    return others


def two_answers(run: Recording) -> str:
    """Shows a race at work, if another schedule changes an output by more than rounding does."""
    base, groups = run.schedule, max(launch.groups for launch in run.launches)
    for schedule in other_schedules(run):
        try:
            outputs = execute(run.plan, schedule)
        except LabError:
            continue
        for name, before in run.outputs.items():
            if not (differs := _differ(before, outputs[name])).any():
                continue
            other = record(run.plan, schedule)
            # Garbage is no answer, so two kinds of it are not two answers.
            for cell in np.flatnonzero(differs & ((run.final_tags[name] >= 0) | (other.final_tags[name] >= 0)))[:1]:
                within = say(" within each <group>") if groups > 1 and schedule.resident != 1 else ""
                return say(
                    " The order matters: {name}[{cell}] is {answer} with {order}, and {other_answer} with "
                    "{other_order}{within}.",
                    name=name,
                    cell=cell,
                    answer=_answer(run, name, cell),
                    order=base.unlike(schedule),
                    other_answer=_answer(other, name, cell),
                    other_order=schedule.unlike(base),
                    within=within,
                )
    return ""


def _answer(run: Recording, name: str, cell: int) -> str:
    tag = run.final_tags[name][cell]
    if tag >= 0:
        return str(run.memory[name][cell])
    origin = run.origins[-tag - 1]
    if origin["kind"] != Undefined.MEMORY:
        return "undefined"
    return f"undefined (it reads {run.regions[origin['where']].name} before anyone wrote it)"


def _differ(a: Array, b: Array) -> Any:
    return ~np.isclose(a, b, rtol=1e-4, equal_nan=True) if is_float(a.dtype) else a != b
