"""Notes a float sum whose running total has grown so large that adding an input no longer changes it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from lab.analysis import provenance
from lab.analysis.findings import on_line, plural
from lab.floats import FLOATS, finfo
from lab.report import say
from lab.simulator.recording import FIRST_INPUT, NodeKind, Recording, number, numbers

_WORSE_THAN_A_TREE = 2
"""The note is given where the loss is this many times the most that a tree can lose."""
_FLOATS = [ord(dtype.char) for dtype in FLOATS]


class _Sum(NamedTuple):
    inputs: int
    magnitude: float
    """The sum of its terms' absolute values."""
    swallowed: int = 0
    lost: float = 0.0
    last_loss: int = -1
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
    sums = _sums(run, adds.tolist(), *(keep.tolist() for keep in keeps))
    for buffer in run.plan.buffers:
        for cell in np.flatnonzero(run.final_tags[buffer.name] >= run.first_node)[::-1] if buffer.is_output else ():
            total = sums[run.final_tags[buffer.name][cell] - run.first_node]
            if total.swallowed:
                node = nodes[total.last_loss]
                running = number(node["bits"], node["type"])
                of_tree = math.ceil(math.log2(total.inputs)) * float(finfo(running.dtype).eps) / 2 * total.magnitude
                if abs(total.lost) > _WORSE_THAN_A_TREE * of_tree:
                    return [_note(run, f"{buffer.name}[{cell}]", total)]
    return []


def _sums(run: Recording, adds: list[bool], keeps_left: list[bool], keeps_right: list[bool]) -> list[_Sum]:
    """For each node, what it has lost so far."""
    values = [numbers(run.nodes[f"{side}_bits"], run.nodes[f"{side}_type"]).tolist() for side in ("left", "right")]
    sums: list[_Sum] = []
    for row, tags in enumerate(zip(*provenance.operands(run), strict=True)):
        a, b = (
            sums[tag - run.first_node] if tag >= run.first_node else _Sum(int(tag >= FIRST_INPUT), abs(side[row]))
            for tag, side in zip(tags, values, strict=True)
        )
        if not adds[row]:  # A term of the sum starts here.
            sums.append(_Sum(1, abs(float(number(run.nodes["bits"][row], run.nodes["type"][row])))))
            continue
        swallowed, lost, last = a.swallowed + b.swallowed, a.lost + b.lost, max(a.last_loss, b.last_loss)
        if keeps_left[row] != keeps_right[row]:
            small, value = (b, values[1][row]) if keeps_left[row] else (a, values[0][row])
            if value and small.inputs:
                swallowed, lost, last = swallowed + small.inputs - small.swallowed, lost + value, row
        sums.append(_Sum(a.inputs + b.inputs, a.magnitude + b.magnitude, swallowed, lost, last))
    return sums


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
