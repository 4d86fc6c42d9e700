"""What each number of a kernel is for. That shows in the cells that it reads when the number is doubled."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lab.analysis.findings import listing
from lab.errors import LabError
from lab.hosts.description.expect import USUAL_EPSILON
from lab.hosts.task.probe import PROBED_GROUPS, Probe, is_range, named, pointers
from lab.hosts.task.reading import Number, Reading
from lab.hosts.task.uses import dimensions, is_used, steers
from lab.program import instructions as ir
from lab.runs.kernel import NORMS, TASKS

_SMALL = 8
_GROUPS = 2 * _SMALL + 2
"""More than the rows of a trial run."""
_BY_NAME: dict[str, Number | float] = {
    r"(block|group|local|wg|work_?group)_?(size|dim)|(num|n)_?threads|threads_?per_?block": Number.GROUP_SIZE,
    r"(num|n)_?(work_?)?(groups|blocks)|grid_?(size|dim)": Number.GROUPS,
    r".*offset|start|begin|first": 0,
    r"(identity|neutral|zero|init)\w*": Number.IDENTITY,
    r".*eps.*": USUAL_EPSILON,
}
"""A name decides only what no trial run shows."""


def with_numbers(reading: Reading, given: Mapping[str, Any]) -> Reading:
    kernel, parameters = reading.kernel, named(reading.kernel)
    slots = {name: slot for name, slot in parameters.items() if slot.type.kind != "pointer"}
    if strangers := [name for name in given if name not in slots]:
        raise LabError(f"{kernel.name} has no number called {strangers[0]}. It takes {listing(list(slots)) or 'none'}.")
    passed = {name: reading.stated.numbers[k] for k, name in enumerate(parameters) if k in reading.stated.numbers}
    whole = [name for name, slot in slots.items() if _is_whole(slot) and name not in given]
    usual = {name: _usual(reading, name, slot) for name, slot in slots.items()}
    reading = reading.with_numbers(**usual | {k: v for k, v in passed.items() if k not in whole} | dict(given))
    used = [name for name in whole if is_used(kernel, slots[name])]
    unnamed = [name for name in used if _by_name(name) is None]
    is_a_plane = dimensions(kernel, ["group_id", "global_id"]) > 1
    rows = -(-2 * _SMALL // math.prod(reading.sizes(1).group[1:])) if is_a_plane else 1
    reading, rest = _by_effect(replace(reading, grid_height=rows), unnamed)
    reading = replace(reading, grid_height=min(rows, PROBED_GROUPS) if reading.shape else 1)  # A count needs one row.
    for name in (name for name in used if name not in unnamed):
        if not reading.has_count and not reading.shape and (other := _by_effect(reading, [name])[0]).has_count:
            reading = other
    if not reading.has_count and not reading.shape and (len(rest) == 1 or (len(whole) == 1 and not used)):
        # A kernel that ignores its count, or takes it only for its loops, has one all the same.
        (name,) = rest or whole
        if not rest or passed.get(name, reading.group_size) >= reading.group_size:
            return replace(reading.with_numbers(**{name: Number.COUNT}), unsure=tuple(rest))
    reading = reading.with_numbers(**{name: passed[name] for name in rest if name in passed})
    return replace(reading, unsure=tuple(name for name in rest if name not in passed and steers(kernel, slots[name])))


def _is_whole(slot: ir.Slot) -> bool:
    return slot.type.kind == "scalar" and slot.type.dtype.kind in "iu"


def _by_name(name: str) -> Number | float | None:
    return next((role for pattern, role in _BY_NAME.items() if re.fullmatch(pattern, name, re.I)), None)


def _usual(reading: Reading, name: str, slot: ir.Slot) -> Any:
    if (count := len(slot.type.leaves)) > 1:
        return [int(is_used(reading.kernel, slot))] * count
    role = USUAL_EPSILON if reading.task in NORMS[1:] and slot.type.dtype.kind == "f" else _by_name(name)
    if role is None or (_is_whole(slot) and role == USUAL_EPSILON):
        return int(slot.type.kind != "bool" and slot.type.dtype.kind != "b" and is_used(reading.kernel, slot))
    return role


def _by_effect(reading: Reading, names: list[str]) -> tuple[Reading, list[str]]:
    """With the numbers that say how many inputs there are and where they lie, and then those that showed nothing."""
    for small in (_SMALL, reading.group_size) if names else ():
        values = dict.fromkeys(names, small)
        start = reading.probe(0, _GROUPS, **values)
        doubled = {name: reading.probe(0, _GROUPS, **values | {name: 2 * small}) for name in names}
        main = max(pointers(reading.kernel), key=lambda own: max(len(one.used(own)) for one in doubled.values()))
        before, after = start.used(main), {name: one.used(main) for name, one in doubled.items()}
        if extents := [name for name in names if len(after[name]) > len(before)]:
            reading = _with_extents(reading, start, {name: doubled[name] for name in extents}, main, small)
            break
    else:
        extents = []
    rest = []
    for name in (name for name in names if name not in extents):
        cells, has_moved = after[name], len(before) and len(after[name]) and after[name][-1] > before[-1]
        if has_moved and np.ptp(cells) <= np.ptp(before):
            reading = reading.with_numbers(**{name: 0})
        elif has_moved and reading.shape:
            reading = reading.with_numbers(**{name: Number.PITCH})
        elif any(len(doubled[name].used(own)) > len(start.used(own)) for own in pointers(reading.kernel)):
            reading = reading.with_numbers(**{name: 2 * _SMALL})  # The size of another buffer, such as of its bins.
        elif has_moved and extents and not before[0]:
            reading = reading.with_numbers(**{name: 1})  # The distance between inputs.
        else:
            rest.append(name)
    return reading, rest


def _with_extents(reading: Reading, start: Probe, doubled: dict[str, Probe], main: str, small: int) -> Reading:
    """One number that the inputs follow is their count. Several make a matrix, and so does one for each group."""
    if len(doubled) == 1:
        ((name, trial),) = doubled.items()
        cells, value = trial.used(main), 2 * small
        each, has_no_end = len(cells) // value, len(trial.used(main, _GROUPS - 1)) and len(cells) > value * _SMALL
        if not is_range(cells) or (each <= _SMALL and not has_no_end):
            is_in_vectors = each > 1 and len(cells) == each * value and is_range(cells)
            if (target := pointers(reading.kernel)[main].type.element).kind == "vector" and cells[-1] > value:
                is_in_vectors, each = True, target.count  # Even if it reads only some components of each.
            role = Number.VECTORS if is_in_vectors else Number.COUNT
            return replace(reading.with_numbers(**{name: role}), components=each if is_in_vectors else 1)
        if len(trial.used(main, 0)) == len(start.used(main, 0)):  # It only sets the groups apart.
            per_item = len(start.used(main, 0)) // reading.group_size
            role = Number.PER_GROUP if per_item > 1 else Number.GROUP_SIZE
            return replace(reading.with_numbers(**{name: role}), per_item=max(per_item, 1))
        shares = {_GROUPS: Number.PER_GROUP, _GROUPS * reading.group_size: Number.PER_ITEM}
        if reading.task in TASKS and each in shares:
            return reading.with_numbers(**{name: shares[each]})
    # More rows leave each work-item the cells that it had. Longer rows move them.
    moving = [name for name, trial in doubled.items() if not start.who_reads(main) <= trial.who_reads(main)]
    numbers = dict.fromkeys(doubled, Number.HEIGHT) | {(moving or list(doubled))[-1]: Number.WIDTH}
    return replace(reading.with_numbers(**numbers), shape=(3, 2 * reading.group_size))
