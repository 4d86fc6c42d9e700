"""Collects rows while the machine runs, and joins them into tables afterwards."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from lab import limits
from lab.plan import Array
from lab.program.errors import Site, SourceError
from lab.simulator import recording as rec
from lab.simulator.machine.tables import Table
from lab.simulator.recording import FIRST_INPUT, NodeKind, Undefined

UNWRITTEN, REPORTED = -1, -2
"""The tags of the first two rows of every table of origins."""

_MOST_PRINTED = 10_000
_PASS_FIELDS = len(rec.Pass._fields)


class Halt(Exception):
    """A fault after which the run cannot go on."""


class TraceTooLong(SourceError):
    """The run may still be observed without a whole recording."""


class PassLog(Sequence[rec.Pass]):
    """Keeps the fields of all passes end to end, which is several times as quick to fill and to pickle."""

    def __init__(self) -> None:
        self.fields: list[Any] = []
        self.numbering: list[Array] = []
        """For each launch: the number in the recording of each step that the machine counted."""

    def __len__(self) -> int:
        return len(self.fields) // _PASS_FIELDS

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        return list(map(self._pass, chosen)) if isinstance(index, slice) else self._pass(chosen)

    def __iter__(self) -> Iterator[rec.Pass]:
        return iter(self._all)

    @cached_property
    def _all(self) -> list[rec.Pass]:
        return list(map(self._pass, range(len(self))))

    def _pass(self, index: int) -> rec.Pass:
        tick, launch, sites, items, steps, taken = self.fields[index * _PASS_FIELDS : (index + 1) * _PASS_FIELDS]
        numbers = self.numbering[launch]
        numbered = numbers[steps] if type(steps) is int and steps < len(numbers) else numbers.take(steps, mode="clip")
        return rec.Pass(tick, launch, sites, items, numbered, taken)


class _Numbering(dict[str, int]):
    def __missing__(self, text: str) -> int:
        return self.setdefault(text, len(self))


class Recorder:
    is_whole, is_cut, keeps_rows = True, False, True
    is_detailed = False
    """Every computation and assignment leaves a node. See `detail.py`."""

    def __init__(self, tracing: bool, watching: bool, screening: bool = True) -> None:
        self.tracing, self.watching = tracing, watching
        self.screening = tracing and screening
        """Whether to look for contested cells."""
        self.tick = self.last_pass = 0
        self.rows = 0
        self.first_node = FIRST_INPUT
        self.launches: list[rec.LaunchRecord] = []
        self.device_variables: dict[object, Any] = {}
        """The cells of CUDA's `__device__` variables, which keep their values from one launch to the next."""
        self.regions: list[rec.Region] = []
        self.sites: list[Site] = []
        self.names = _Numbering()
        self.accesses, self.nodes, self.syncs, self.origins, self.variables = (
            Table(dtype, self.spend) for dtype in (rec.ACCESSES, rec.NODES, rec.SYNCS, rec.ORIGINS, rec.VARIABLES)
        )
        self.origins.add(2, 0, 0, 0, 0, 0, np.array([Undefined.UNWRITTEN, Undefined.REPORTED]), 0, 0)
        self.passes = PassLog()
        self.faults: dict[tuple[str, int], rec.Fault] = {}
        self.printed: list[rec.Printed] = []
        self.failed_swaps: list[tuple[Array, Array]] = []
        """The tags of the desired and the expected values."""

    def spend(self, rows: int) -> None:
        self.rows += rows
        if self.rows > limits.TRACE_ROWS:
            message = f"the trace grew past the limit of {limits.TRACE_ROWS:,} records. Try a smaller size."
            raise TraceTooLong("step-limit", message)

    def add_pass(self, cost: int, fields: tuple[Any, ...]) -> None:
        self.rows += cost
        self.last_pass = fields[0]
        self.passes.fields += fields
        if self.rows > limits.TRACE_ROWS:
            self.spend(0)

    def end_wave(self) -> None:
        """No group is resident now."""

    def name(self, text: str) -> int:
        return self.names[text]

    def add_fault(self, fault: rec.Fault) -> None:
        self.faults.setdefault((fault.kind, fault.site), fault)

    def print(self, item: int, text: str) -> None:
        if len(self.printed) < _MOST_PRINTED:
            self.printed.append(rec.Printed(len(self.launches) - 1, item, text))

    def tables(self) -> dict[str, Any]:
        """The joined tables, with the steps numbered densely through all launches."""
        names = ("accesses", "nodes", "syncs", "origins", "variables")
        tables: dict[str, Any] = {name: getattr(self, name).join() for name in names}
        self._discard_retries(tables["nodes"])
        numbering, first = self.passes.numbering, 0
        for index, launch in enumerate(self.launches):
            columns = [table["step"][rec.rows_of_launch(table, index)] for table in tables.values()]
            rows = [column.astype(np.intp) for column in columns]
            used = np.zeros(max(int(steps.max(initial=0)) for steps in rows) + 1, bool)
            used[rows[0]] = used[rows[1]] = True
            if index == len(numbering):  # A detailed recording is given those of the plain one.
                numbering.append(first + np.maximum(np.cumsum(used, dtype=np.int32) - 1, 0))
            for column, steps in zip(columns, rows, strict=True):
                column[:] = numbering[index].take(steps, mode="clip")
            launch.steps = range(first, first + max(int(used.sum()), 1))
            first = launch.steps.stop
        tables["faults"] = [
            fault._replace(step=int(numbering[fault.launch].take(fault.step, mode="clip")))
            for fault in self.faults.values()
        ]
        return tables

    def _discard_retries(self, nodes: Array) -> None:
        if self.failed_swaps:
            desired, expected = map(np.hstack, zip(*self.failed_swaps, strict=True))
            rows, expected = desired[desired >= self.first_node] - self.first_node, expected[desired >= self.first_node]
            nodes["kind"][rows[(nodes["left"][rows] == expected) | (nodes["right"][rows] == expected)]] = NodeKind.RETRY
