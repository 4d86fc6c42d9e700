"""The launches of a kernel whose input has rows. A trial run at each shape shows its groups and its buffers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from lab.hosts.task import shape
from lab.hosts.task.probe import PROBED_GROUPS, Probe, pointers
from lab.hosts.task.reading import Number, Reading
from lab.hosts.task.uses import dimensions
from lab.program import instructions as ir
from lab.runs.stretching import rules_out

Shaped = tuple[Reading, int, int]
"""With the number of inputs and of groups."""


def whole_rows(reading: Reading, width: int | None, groups: int | None) -> Shaped:
    """Rows that give each work-item two inputs, or else one, unless their length is given."""
    across = reading.across
    for length in [width] if width else [2 * across, across]:
        found, trial = _shaped(replace(reading, shape=(5 * reading.group_size // across, length)), groups)
        if _takes(found, trial):
            break
    return found


def other_shapes(whole: Shaped, groups: int | None) -> Iterator[Shaped]:
    """Short rows, more rows than a group has work-items, and rows that end within a group."""
    reading, n, _ = whole
    assert reading.shape
    size, width, times = reading.across, reading.shape[1], n // _product(reading)
    widest = (len(one.offsets) for one in reading.kernel.instructions if isinstance(one, ir.Load))
    step = max(widest, default=1)
    for height, length in ((5, size // 2 + 4), (min(size, 64) + 6, 12), (3, width + 5)):
        found, trial = _shaped(replace(reading, shape=(height, length + -length % step)), groups, times)
        # A kernel that ignores a short row's end by far has as many work-items as the row needs.
        fits = all(trial.extent(name) <= found[1] + 1 for name in reading.inputs[:1])
        if fits and not rules_out(trial.run) and (length <= width or _takes(found, trial)):
            yield found


def _product(reading: Reading) -> int:
    values = reading.values(0, 1)
    return math.prod(values[name] for name in (*reading.having(Number.WIDTH), *reading.having(Number.HEIGHT)))


def _takes(found: Shaped, trial: Probe) -> bool:
    """A kernel may have one work-item for each column, or an array for the row."""
    reading, n, _ = found
    return not rules_out(trial.run) and all(len(trial.consumed(name)) >= n for name in reading.inputs[:1])


def _shaped(reading: Reading, groups: int | None, times: int = 0) -> tuple[Shaped, Probe]:
    """The input is so many `times` the product of its extents, as where each group takes a row."""
    assert reading.shape
    product, names, width = _product(reading), pointers(reading.kernel), reading.shape[1]
    flat = replace(reading, grid_height=1)
    groups = groups or _groups(flat, product, partial(flat.probe, 0))
    if dimensions(reading.kernel, ["group_id", "global_id"]) > 1:
        height = _groups(flat, product, lambda count: replace(flat, grid_height=count).probe(0, 1))
        reading = replace(reading, grid_height=height)
    trial = reading.probe(0, groups)
    if reading.having(Number.HEIGHT) and not (times or reading.task):
        # Of several matrices, the main one is that which these numbers measure, even if a row too many is read.
        sizes = range(product, product + width + 1)
        reading = replace(reading, inputs=tuple(sorted(reading.inputs, key=lambda own: trial.extent(own) not in sizes)))
    extent = max(trial.extent(name) for name in reading.inputs[:1] or names)
    n = product * (times or round(extent / product)) or max(extent, 1)
    cells = {name: (0, 0, max(trial.extent(name), 1)) for name in names} | dict.fromkeys(reading.inputs[:1], (1, 0, 0))
    return (replace(shape.with_local_sizes(reading, trial), cells=cells), n, groups), trial


def _groups(reading: Reading, product: int, in_a_line: Callable[[int], Probe]) -> int:
    """As many in a line as have something to store. If that never ends, as many as it takes to read the input."""
    assert reading.shape
    width, size = reading.shape[1], reading.group_size
    plenty = max(product // width, min(width, 2 * size + 5), -(-product // size), PROBED_GROUPS) + 1
    trial = in_a_line(plenty)
    if shape.groups_do_the_same(reading, trial):
        return 1
    last = max(int(trial.stores(name)["item"].max(initial=0)) for name in pointers(reading.kernel)) // size
    if last < plenty - 1:
        return last + 1
    if not reading.inputs:
        return PROBED_GROUPS
    rows = trial.accesses(reading.inputs[0])
    if not reading.having(Number.HEIGHT):
        last = int(rows["item"].max(initial=0)) // size
        return last + 1 if last < plenty - 1 else PROBED_GROUPS
    firsts = np.full(product, plenty)
    cells = rows["offset"] // trial.run.plan.buffer(reading.inputs[0]).dtype.itemsize
    np.minimum.at(firsts, cells[cells < product], rows["item"][cells < product] // size)
    return int(firsts[firsts < plenty].max(initial=0)) + 1
