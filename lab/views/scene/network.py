"""Lays the marks of a tree or a prefix network out in columns and rows."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import groupby
from typing import Any

import numpy as np

from lab.analysis.findings import plural
from lab.runs.trace import Trace
from lab.simulator.recording import Access
from lab.views.scene.members import Members
from lab.views.scene.origins import Origins
from lab.views.scene.prefix import PrefixNetwork
from lab.views.scene.shapes import is_grid, is_scan
from lab.views.scene.tree import Mark, Tree
from lab.views.scene.window import Window

_MOST_UNREAD = 512
_MOST_BANDS = 64


def network(trace: Trace, window: Window, origins: Origins) -> dict[str, Any]:
    """A mark's `parents` pair the index of each with the row at which its edge leaves the parent's wire."""
    scan, grid = is_scan(trace), is_grid(trace)
    tree = (PrefixNetwork if scan else Tree)(window, origins, Members(trace, window))
    if window.is_whole and not grid:
        for buffer in trace.plan.buffers:
            if buffer.is_input and buffer.size <= _MOST_UNREAD:
                for cell in buffer.cells().ravel().tolist():
                    tree.input(window.run.input_tags[buffer.name][cell])
    marks = tree.follow()
    owners = _outputs_of_wires(marks) if grid else {}
    wires = sorted({mark.wire for mark in marks}, key=lambda wire: (owners.get(wire, (len(marks), ""))[0], wire))
    columns, rows = {wire: column for column, wire in enumerate(wires)}, _rows(marks)
    places = {wire: tree.levels.place_of(wire) for wire in wires} if isinstance(tree, PrefixNetwork) else {}
    totals = {wire: place for wire, place in places.items() if place}
    if grid:
        bands = _bands([owners[wire][1] if wire in owners else None for wire in wires])
    else:
        bands = _bands([tree.readers.get(wire) for wire in wires])
    if totals:
        named = [totals[wire][0] if wire in totals else "elements" for wire in wires]
        bands += _bands(named)[bool(bands) :]
    cells = {mark.wire: mark.cell.index for mark in marks if mark.kind == "input" and mark.cell}
    cells |= {wire: index for wire, (_, index) in totals.items()}
    return {
        "scan": scan,
        "title": _title(trace, scan, marks if window.is_whole else None),
        "elements": len(wires) - len(totals),
        "labels": [cells.get(wire, "") for wire in wires],
        "bands": bands,
        "marks": _placed(marks, columns, rows),
    }


def _work_and_depth(marks: list[Mark]) -> tuple[int, int]:
    """Of the combinations in which both operands hold input."""
    work, depths = 0, dict[Mark, int]()
    for mark in marks:
        above = [depths[parent] for parent in mark.parents if parent in depths]
        work += len(above) == 2
        if above or mark.is_leaf or mark.kind == "map":
            depths[mark] = max(above, default=0) + (len(above) == 2)
    return work, max(depths.values(), default=0)


def _title(trace: Trace, scan: bool, marks: list[Mark] | None) -> str:
    """With the marks of a whole run it counts those. A scan's leave out the work on padding."""
    run, counts, facts = trace.recording, trace.counts, []
    useful, depth = _work_and_depth(marks) if scan and marks else (counts.useful_combines, counts.depth)
    if useful:
        noun = "useful combination" if scan and counts.combines > counts.useful_combines else "combination"
        facts.append(f"{plural(useful, noun)}, {depth:,} deep")
    if counts.useful_combines > useful:
        facts.append(f"{counts.useful_combines - useful:,} more on padding, not drawn")
    if trace.problem and len(trace.problem.fold.members) > 1:
        facts.append(f"each value is {trace.problem.fold.name}")
    if counts.atomic_contention > 1 and not scan:
        facts.append(f"{counts.atomic_contention:,} atomics at one cell")
    if counts.retries:
        facts.append(f"{counts.retries:,} retried")
    is_sampled = any(launch.sample for launch in run.plan.launches)
    if run.finished and not is_sampled and (unread := _unread(trace)):
        watches_a_flag = not trace.findings and (run.accesses["kind"] == Access.VOLATILE_READ).any()
        facts.append(f"{'an early exit leaves ' if watches_a_flag else ''}{plural(unread, 'input')} unread")
    extent = " of the sample" if is_sampled else " of the whole run"
    name = ("Prefix network" if scan else "Tree") + (f"{extent}, drawn in part" if marks is None else "")
    return f"{name}: {'; '.join(facts) or 'no two inputs are combined'}"


def _unread(trace: Trace) -> int:
    run, count = trace.recording, 0
    for region, buffer in enumerate(run.plan.buffers):
        if buffer.is_input and not (trace.problem and trace.problem.domain is not None):
            reads = (run.accesses["region"] == region) & (run.accesses["kind"] != Access.WRITE)
            is_read = np.zeros(buffer.size, bool)
            is_read[run.accesses["offset"][reads] // buffer.dtype.itemsize] = True
            count += int((~is_read[buffer.cells()]).sum())
    return count


def _outputs_of_wires(marks: list[Mark]) -> dict[int, tuple[int, str]]:
    """By wire, the rank and the name of the first output that it leads to."""
    owners = {mark: (rank, mark.detail) for rank, mark in enumerate(marks) if mark.kind == "output"}
    for mark in reversed(marks):
        for parent in mark.parents if mark in owners else ():
            owners[parent] = min(owners.get(parent, owners[mark]), owners[mark])
    return {mark.wire: owners[mark] for mark in marks if mark.is_leaf and mark in owners}


def _bands(owners: list[Any]) -> list[dict[str, Any]]:
    """Runs of columns that belong to one group or one output. None at all if the owners take turns."""
    bands, first = [], 0
    for owner, columns in groupby(owners):
        count = len(list(columns))
        if owner is not None:
            bands.append({"owner": owner, "first": first, "count": count})
        first += count
    return bands if 1 < len(bands) == len({band["owner"] for band in bands}) <= _MOST_BANDS else []


def _rows(marks: list[Mark]) -> dict[Mark, int]:
    """The leaves come first and the outputs last. Between them a step gets as many rows as its longest chain."""
    levels: dict[Mark, tuple[float, int]] = {}
    taken: Counter[tuple[float, int]] = Counter()
    for mark in marks:
        stage = -1 if mark.is_leaf else np.inf if mark.kind == "output" else mark.step or 0
        above = [levels[parent][1] + 1 for parent in mark.parents if levels[parent][0] == stage]
        levels[mark] = stage, max([taken[stage, mark.wire], *above])
        taken[stage, mark.wire] = levels[mark][1] + 1
    rows = {level: row for row, level in enumerate(sorted(set(levels.values())))}
    return {mark: rows[level] for mark, level in levels.items()}


def _placed(marks: list[Mark], columns: dict[int, int], rows: dict[Mark, int]) -> list[dict[str, Any]]:
    indices, on_wire = {mark: index for index, mark in enumerate(marks)}, defaultdict(list)
    for mark in sorted(marks, key=rows.__getitem__):
        on_wire[mark.wire].append(rows[mark])

    def turn(parent: Mark, child: Mark) -> int:
        later = on_wire[parent.wire][bisect_right(on_wire[parent.wire], rows[parent]) :]
        return max(rows[parent], min([rows[child], *later[:1]]) - 1)

    return [
        {
            "kind": mark.kind,
            "column": columns[mark.wire],
            "row": rows[mark],
            "value": mark.value,
            "step": mark.step,
            "item": mark.item,
            "detail": mark.detail,
            "parents": [(indices[parent], turn(parent, mark)) for parent in mark.parents],
        }
        | ({"cell": mark.cell.key} if mark.cell else {})
        | ({"retries": mark.retries} if mark.retries else {})
        | ({"aside": True} if mark.in_padding else {})
        for mark in marks
    ]
