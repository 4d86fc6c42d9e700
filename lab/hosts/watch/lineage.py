"""Follows a value back through launches and copies, to the host's data that it came from."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lab import limits
from lab.analysis import provenance
from lab.analysis.outputs import name_cells
from lab.hosts.watch.ranges import Runs
from lab.hosts.watch.shadow import HOST, UNTRACED, Shadow, split_mark
from lab.plan import Buffer, Plan
from lab.simulator import Recording
from lab.simulator.recording import NodeKind


class _Launch(NamedTuple):
    graph: Recording
    buffers: tuple[Buffer, ...]
    before: dict[str, Runs]
    """For each buffer, the marks that its cells had."""
    shadows: list[Shadow]

    @property
    def size(self) -> int:
        return len(self.graph.nodes) + sum(buffer.size for buffer in self.buffers)


class Lineage:
    def __init__(self) -> None:
        self._launches: dict[int, _Launch] = {}
        self._size = 0

    def add(self, number: int, plan: Plan, graph: Recording, before: dict[str, Runs], shadows: list[Shadow]) -> None:
        shapes = tuple(replace(buffer, data=None, unwritten=None) for buffer in plan.buffers)
        self._launches[number] = launch = _Launch(graph, shapes, before, shadows)
        self._size += launch.size
        while self._size > limits.LINEAGE_ROWS and len(self._launches) > 1:
            forgotten = self._launches.pop(oldest := next(iter(self._launches)))
            self._size -= forgotten.size
            for shadow in forgotten.shadows:
                shadow.forget(oldest)

    def inputs(self, marks: Runs, operators: set[str] | None = None) -> dict[Buffer, Counter[int]] | None:
        """How often these values hold each cell of the host's data, up to twice. None if a step is unknown.

        The host's data is named after the parameter that it was first given for. `operators` gains the symbols that
        combine the cells on the way.
        """
        pending: dict[int, Counter[int]] = defaultdict(Counter)
        found: dict[Buffer, Counter[int]] = defaultdict(Counter)
        for mark in marks.values[marks.values > 0].tolist():
            number, tag = split_mark(mark)
            pending[number][tag] += 1
        while number := max(pending, default=0):
            if (launch := self._launches.get(number)) is None:
                return None
            held = provenance.inputs_of(launch.graph, values := list(pending.pop(number).elements()))
            if operators is not None:
                operators.update(_operators(launch.graph, values))
            for buffer in launch.buffers:
                tags, before = launch.graph.input_tags.get(buffer.name, range(0)), launch.before[buffer.name]
                own = [tag for tag in held if tag in tags]
                for tag, mark in zip(own, before.at([tag - tags.start for tag in own]).tolist(), strict=True):
                    earlier, earlier_tag = split_mark(mark)
                    counts, key = (found[buffer], tag - tags.start) if mark == HOST else (pending[earlier], earlier_tag)
                    counts[key] = min(counts[key] + abs(held[tag]), 2)
        return None if pending[0][UNTRACED] else found


def _operators(graph: Recording, tags: list[int]) -> set[str]:
    rows = provenance.cone(graph, tags)
    rows = rows[graph.nodes["kind"][rows] == NodeKind.COMBINE]
    return {graph.names[symbol] for symbol in np.unique(graph.nodes["symbol"][rows]).tolist()}


def name_inputs(inputs: dict[Buffer, Counter[int]], with_repeats: bool, with_totals: bool = False) -> str:
    """`x[0..999]`, or `x[0..999], of 1,024`, with the cells that are held more than once."""
    text = ", and ".join(
        name_cells(buffer, counts) + (f", of {buffer.size:,}" if with_totals and buffer.size > 1 else "")
        for buffer, counts in inputs.items()
    )
    numbers = {buffer: counts for buffer, counts in inputs.items() if buffer.dtype.names is None}
    repeated = {buffer: [cell for cell in counts if counts[cell] > 1] for buffer, counts in numbers.items()}
    if with_repeats and any(repeated.values()):
        again = ", and ".join(name_cells(buffer, cells) for buffer, cells in repeated.items() if cells)
        is_all = all(len(repeated.get(buffer, ())) == len(counts) for buffer, counts in inputs.items())
        text += ", each more than once" if is_all else f", with {again} more than once"
    return text
