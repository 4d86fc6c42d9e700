"""The cells of global and local memory that a window shows, and how their values change from step to step."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from lab.plan import Array, Buffer
from lab.runs.trace import Trace
from lab.simulator.recording import Access, Recording
from lab.views.scene.shapes import is_grid, logical_cells, value_text
from lab.views.scene.tree import UNDEFINED
from lab.views.scene.window import Cell, Window, places

MOST_CELLS = 256
"""Of one array in a row of cells."""

_MOST_UNTOUCHED = 1024
_GRID_CORNER = (6, 16, 32)


def arrays(trace: Trace, window: Window, wanted: Iterable[Cell] = ()) -> list[dict[str, Any]]:
    """One entry for each buffer, and for each group's copy of a local array. `wanted` cells are sure to be in it."""
    run, touched = window.run, defaultdict[tuple[int, int], set[int]](set)
    touches = defaultdict(set)
    columns = (window.accesses[name].tolist() for name in ("step", "kind", "item"))
    for cell, step, kind, item in zip(window.cells, *columns, strict=True):
        touched[cell.region, cell.copy].add(cell.index)
        touches[cell].add((step, kind, item))
    entries, grid, wanted = [], is_grid(trace), list(wanted)
    for region, copy in sorted({(region, 0) for region in range(len(run.plan.buffers))} | set(touched)):
        name, space, _, size, launch, *_ = run.regions[region]
        copies = sum(other == region for other, _ in touched)
        fits = size <= MOST_CELLS and size * copies <= _MOST_UNTOUCHED
        cells = set(range(size) if fits else sorted(touched.get((region, copy), range(min(size, 16))))[:MOST_CELLS])
        cells |= {cell.index for cell in wanted if cell[:2] == (region, copy)}
        entry: dict[str, Any] = {
            "region": region,
            "copy": copy,
            "name": name,
            "space": space,
            "size": size,
            "launch": launch,
        }
        buffer = run.plan.buffers[region] if region < len(run.plan.buffers) else None
        if buffer:
            entry["role"] = "output" if buffer.is_output else "input" if buffer.is_input else None
            entry["padding"] = (
                np.setdiff1d(list(cells), logical_cells(trace, buffer)).tolist() if buffer.storage else []
            )
            if grid and entry["role"]:
                entry["grid"] = _grid(logical_cells(trace, buffer))
                cells |= set(np.ravel(entry["grid"]["cells"]).tolist())
        shown = sorted(cells)
        entries.append(
            entry
            | {"cells": shown}
            | {"touches": [(index, *touch) for index in shown for touch in touches.get(Cell(region, copy, index), ())]}
        )
    _add_values(window, entries)
    return entries


def _grid(cells: Array) -> dict[str, Any]:
    """Slices of rows of cells, cut to a corner that fits a page."""
    slices = cells.reshape(-1, *(1, 1, *cells.shape)[-2:]) if cells.size else cells.reshape(0, 0, 0)
    return {"shape": cells.shape, "cells": slices[tuple(map(slice, _GRID_CORNER))].tolist()}


def _add_values(window: Window, entries: list[dict[str, Any]]) -> None:
    """Gives each entry `changes`: a step, a cell and its new value. What the window starts with has step -1."""
    run = window.run
    writes = run.accesses[np.isin(run.accesses["kind"], (Access.WRITE, Access.ATOMIC))]
    copies, indices = places(run, writes)
    arrays_of_writes = writes["region"].astype(np.int64) << 32 | copies
    order = np.argsort(arrays_of_writes, kind="stable")
    in_order = arrays_of_writes[order]
    for entry in entries:
        region, key = entry["region"], entry["region"] << 32 | entry["copy"]
        own = order[slice(*np.searchsorted(in_order, [key, key + 1]))]
        buffer = run.plan.buffers[region] if region < len(run.plan.buffers) else None
        shown = _lasting(window, writes[own[np.isin(indices[own], entry["cells"])]])
        entry["changes"] = _replay(run, region, buffer, entry["cells"], shown)


def _lasting(window: Window, writes: Array) -> Array:
    """The last write to each place in each step. A write that overtakes another group's counts from that one's step."""
    writes = writes[np.argsort(writes["offset"], kind="stable")]
    place = writes["offset"].astype(np.int64) << 32
    steps = np.maximum.accumulate(place + writes["step"]) - place
    writes["step"] = np.where(steps < window.steps.start, -1, steps)
    is_last = np.diff(place + writes["step"], append=-2) != 0
    writes = writes[is_last & (writes["step"] < window.steps.stop)]
    return writes[np.lexsort((writes["tick"], writes["step"]))]


def _replay(run: Recording, region: int, buffer: Buffer | None, cells: list[int], writes: Array) -> list[Any]:
    dtype, data = run.regions[region].dtype, buffer.data if buffer else None
    held = {cell: bytearray(dtype.itemsize if data is None else data[cell : cell + 1].tobytes()) for cell in cells}
    unwritten = buffer.unwritten if buffer else None
    written = [cell for cell in cells if unwritten is None or not unwritten[cell]]
    changes = {} if data is None else {(-1, cell): value_text(data[cell]) for cell in written}
    for step, offset, size, tag, bits in writes[["step", "offset", "size", "tag", "bits"]].tolist():
        cell, start = divmod(offset, dtype.itemsize)
        held[cell][start : start + size] = bits.to_bytes(size, "little")[: dtype.itemsize - start]
        changes[step, cell] = UNDEFINED if tag < 0 else value_text(np.frombuffer(bytes(held[cell]), dtype)[0])
    return [(step, cell, text) for (step, cell), text in changes.items()]
