"""What shape a run has, to judge by its buffers: a reduction, a scan, or a grid."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from lab.plan import Array, Buffer
from lab.runs.trace import Trace
from lab.simulator.recording import Access, Recording, number
from lab.views.scene.window import Cell


def logical_cells(trace: Trace, buffer: Buffer) -> Array:
    """The buffer's cells in the shape in which its user thinks of it. Of a domain's input, the whole array."""
    problem = trace.problem
    if problem and problem.domain is not None and buffer.is_input and buffer.size == problem.size:
        return np.arange(buffer.size).reshape(problem.shape)
    return buffer.cells()


def is_grid(trace: Trace) -> bool:
    ends = [buffer for buffer in trace.plan.buffers if buffer.is_input or buffer.is_output]
    return not is_scan(trace) and any(logical_cells(trace, buffer).ndim > 1 for buffer in ends)


def is_scan(trace: Trace) -> bool:
    """Without a problem to say so, a run is taken for a scan if it combines one flat input into as many outputs."""
    if trace.problem:
        return trace.problem.scan
    inputs = [buffer.cells().shape for buffer in trace.plan.buffers if buffer.is_input]
    outputs = [buffer.cells().shape for buffer in trace.plan.buffers if buffer.is_output]
    if not (len(inputs) == 1 == len(inputs[0]) and inputs[0] in outputs and trace.counts.useful_combines > 0):
        return False
    return not trace.recording.finished or _fills_its_output(trace.recording)


def _fills_its_output(run: Recording) -> bool:
    """A reduction may be given an output as long as its input, but writes at most one cell for two that it reads."""
    read = written = 0
    is_write = run.accesses["kind"] >= Access.WRITE
    for region, buffer in enumerate(run.plan.buffers):
        is_own = run.accesses["region"] == region
        read += len(np.unique(run.accesses["offset"][is_own & ~is_write])) if buffer.is_input else 0
        written += len(np.unique(run.accesses["offset"][is_own & is_write])) if buffer.is_output else 0
    return 2 * written > read


def input_cell(run: Recording, tag: int) -> Cell:
    region = next(k for k, buffer in enumerate(run.plan.buffers) if tag in run.input_tags.get(buffer.name, ()))
    return Cell(region, 0, tag - run.input_tags[run.regions[region].name].start)


def cell_name(run: Recording, cell: Cell) -> str:
    region = run.regions[cell.region]
    return region.cell(cell.index * region.dtype.itemsize)


def value_text(value: Any) -> str:
    """A number exactly, or the members of a struct or a vector."""
    if isinstance(value, np.void | np.ndarray):
        parts = [value[name] for name in value.dtype.names] if value.dtype.names else list(np.ravel(value))
        return value_text(parts[0]) if len(parts) == 1 else f"({', '.join(map(value_text, parts))})"
    return str(int(value) if isinstance(value, np.bool_) else value).removesuffix(".0")


@lru_cache(maxsize=4096)
def scalar_text(bits: int, kind: int) -> str:
    """The `bits` and `type` of a row."""
    return value_text(number(bits, kind))


def result_text(trace: Trace) -> str:
    with np.printoptions(threshold=16, edgeitems=3, legacy="1.25"):
        return " ".join(str(trace.value).split())
