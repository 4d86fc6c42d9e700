"""Notes a float sum whose running total has grown so large that adding an input no longer changes it."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from lab.analysis import provenance
from lab.analysis.findings import on_line, plural
from lab.floats import FLOATS, finfo
from lab.plan import Array
from lab.report import say
from lab.simulator.recording import FIRST_INPUT, NodeKind, Recording, number, numbers

_WORSE_THAN_A_TREE = 2
"""The note is given where the loss is this many times the most that a tree can lose."""
_FLOATS = [ord(dtype.char) for dtype in FLOATS]


class _Sum(NamedTuple):
    inputs: int
    magnitude: float
    """The sum of its terms' absolute values."""
    swallowed: int
    lost: float
    last_loss: int
    """The row of a node."""


def swallowing_notes(run: Recording) -> list[str]:
    nodes = run.nodes
    if "+" not in run.names or not run.finished or not run.is_whole:
        return []
    is_float = np.isin(nodes["type"], _FLOATS) & (nodes["kind"] == NodeKind.COMBINE)
    adds = is_float & (nodes["symbol"] == run.names.index("+"))
    # The other operand must be more than a zero of either sign.
    keeps = [adds & (nodes["bits"] == nodes[f"{side}_bits"]) for side in ("left", "right")]
    if not (keeps[0] & (nodes["right_bits"] != 0) | keeps[1] & (nodes["left_bits"] != 0)).any():
        return []
    if "-" in run.names and (is_float & (nodes["symbol"] == run.names.index("-")) & provenance.useful(run)).any():
        return []  # A compensated sum takes up again what an addition has lost.
    sums = _sums(run, adds, *keeps)
    for buffer in run.plan.buffers:
        for cell in np.flatnonzero(run.final_tags[buffer.name] >= run.first_node)[::-1] if buffer.is_output else ():
            total = _Sum(*sums[run.final_tags[buffer.name][cell] - run.first_node])
            if total.swallowed:
                node = nodes[total.last_loss]
                running = number(node["bits"], node["type"])
                of_tree = math.ceil(math.log2(total.inputs)) * float(finfo(running.dtype).eps) / 2 * total.magnitude
                if abs(total.lost) > _WORSE_THAN_A_TREE * of_tree:
                    return [_note(run, f"{buffer.name}[{cell}]", total)]
    return []


def _sums(run: Recording, adds: Array, keeps_left: Array, keeps_right: Array) -> list[tuple[Any, ...]]:
    """For each node, what it has lost so far, as the fields of a `_Sum`. A term starts at a node that adds nothing."""
    nodes, first = run.nodes, run.first_node
    sums: list[tuple[Any, ...]] = [(1, abs(value), 0, 0.0, -1) for value in _as_floats(nodes, "")]
    (rows,) = adds.nonzero()
    nodes, columns = nodes[rows], (rows, keeps_left[rows], keeps_right[rows])
    sides = (
        *(nodes[side].tolist() for side in ("left", "right")),
        _as_floats(nodes, "left_"),
        _as_floats(nodes, "right_"),
    )
    for row, kept_left, kept_right, left, right, x, y in zip(*(own.tolist() for own in columns), *sides, strict=True):
        a = sums[left - first] if left >= first else (int(left >= FIRST_INPUT), abs(x), 0, 0.0, -1)
        b = sums[right - first] if right >= first else (int(right >= FIRST_INPUT), abs(y), 0, 0.0, -1)
        swallowed, lost, last = a[2] + b[2], a[3] + b[3], max(a[4], b[4])
        if kept_left != kept_right:
            small, value = (_Sum(*b), y) if kept_left else (_Sum(*a), x)
            if value and small.inputs:
                swallowed, lost, last = swallowed + small.inputs - small.swallowed, lost + value, row
        sums[row] = a[0] + b[0], a[1] + b[1], swallowed, lost, last
    return sums


def _as_floats(nodes: Array, side: str) -> list[float]:
    values: list[float] = numbers(nodes[f"{side}bits"], nodes[f"{side}type"]).tolist()
    return values


def _note(run: Recording, cell: str, total: _Sum) -> str:
    node = run.nodes[total.last_loss]
    running = number(node["bits"], node["type"])
    return say(
        "Rounding swallowed {inputs} of {cell}, which add up to {lost:.6g}. On {line} the running sum is "
        "{running:.9g}, and in {dtype} they are too small to change it. A tree would keep them, since it adds values "
        "of like size. So would a wider type or a compensated sum.",
        inputs=plural(total.swallowed, "input"),
        cell=cell,
        lost=total.lost,
        line=on_line(run, node["site"]),
        running=float(running),
        dtype=running.dtype,
    )
