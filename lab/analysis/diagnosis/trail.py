"""What a detailed recording shows about an output that differs from known values."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lab.analysis.diagnosis.arithmetic import Arithmetic, Change, Node, replay
from lab.analysis.findings import Finding, finding_at, on_line, who
from lab.analysis.outputs import writes_to
from lab.floats import finfo, is_float
from lab.plan import Array
from lab.program.ordering import SyncKind
from lab.simulator.recording import COPY, Access, Recording

_WRONG_SAMPLES, _RIGHT_SAMPLES = 5, 2
TELLING_VALUES = 3
_FEW = 8
"""A condition that lets through one work-item in so many picks the one that is to pass a total on."""
_MOST_REPLAYED = 700_000
"""Nodes, for all changes that are tried. That takes about a second."""


@dataclass(frozen=True, eq=False)
class Difference:
    """The results in one output, some of which are wrong."""

    buffer: str
    cells: Array
    expected: Array
    """Result k lies in `cells[k]`, and should be `expected[k]`."""
    wrong: list[int]
    sentence: str
    """What the first wrong one is, and what it should be."""

    @property
    def cell(self) -> int:
        """Of the first wrong result."""
        return int(self.cells[self.wrong[0]])


class Trail:
    """The way to one result."""

    def __init__(self, arithmetic: Arithmetic, difference: Difference, k: int) -> None:
        self.arithmetic, self.run, self.difference, self.k = arithmetic, arithmetic.run, difference, k
        self.cell = int(difference.cells[k])
        self.tag = int(self.run.final_tags[difference.buffer][self.cell])
        self.value = float(self.run.memory[difference.buffer][self.cell])
        self.expected = float(difference.expected[k])
        self.cone = arithmetic.cone(self.tag)
        self.nodes = [node for node in self.cone if node.tag in arithmetic.forms]
        """Those that hold input."""

    @cached_property
    def stores(self) -> Array:
        """The last one first."""
        return writes_to(self.run, self.difference.buffer, [self.cell])[::-1]

    @cached_property
    def totals(self) -> dict[int, Any]:
        """The totals that are used as they are, each with the row of the first node or store that uses it."""
        arithmetic, found = self.arithmetic, dict[int, Any]()
        for node in self.nodes:
            for tag in (node.left, node.right) if node.symbol != COPY else ():
                form = arithmetic.form(tag)
                if form.is_total and form.operator and form.operator != arithmetic.form(node.tag).operator:
                    found.setdefault(arithmetic.source(tag), arithmetic.row(node.tag))
        if (form := arithmetic.form(self.tag)).is_total and form.operator and len(self.stores):
            found[arithmetic.source(self.tag)] = self.stores[0]
        return dict(sorted(found.items()))

    def last_handled(self, tag: int, before: int) -> Any:
        """The row that last made, assigned or stored a value on its way to this result, before a tick."""
        arithmetic, accesses = self.arithmetic, self.run.accesses
        copies = [node.tag for node in self.cone if node.tag >= tag and arithmetic.source(node.tag) == tag]
        writes = accesses[np.isin(accesses["tag"], copies) & (accesses["kind"] == Access.WRITE)]
        reads = accesses[(accesses["kind"] < Access.WRITE) & (accesses["tick"] >= before)]
        writes = writes[np.isin(writes[["region", "offset"]], reads[["region", "offset"]])]
        rows = [row for row in (*map(arithmetic.row, copies), *writes) if row["tick"] < before]
        return max(rows, key=lambda row: row["tick"], default=arithmetic.row(tag))

    def first_without(self, owner: int, use: Any) -> Any:
        """From a use on, the first row on the way that only a few work-items run, and not the owner. Else that use."""
        nodes = self.run.nodes[np.array([node.tag for node in self.cone], np.intp) - self.run.first_node]
        later = nodes[(nodes["item"] == use["item"]) & (nodes["tick"] >= use["tick"])]
        later = later[~np.isin(later["tick"], self.run.nodes["tick"][self.run.nodes["item"] == owner])]
        before, after = (
            np.count_nonzero(self.run.nodes["tick"] == tick) for tick in (use["tick"], later["tick"][:1].sum())
        )
        return later[0] if len(later) and after * _FEW <= before else use

    def load_of(self, tag: int, user: int, anywhere: bool = False) -> Any:
        """The last load of an input before a node uses it: from its buffer, or from a copy `anywhere`."""
        rows = self.run.accesses[self.run.accesses["tag"] == tag]
        rows = rows[((rows["region"] < len(self.run.plan.buffers)) | anywhere) & (rows["kind"] < Access.WRITE)]
        rows = rows[rows["tick"] < self.arithmetic.row(user)["tick"]]
        return rows[-1] if len(rows) else self.arithmetic.row(user)

    def shuffles_before(self, row: Any) -> Array:
        """Those of the work-item's own sub-group."""
        syncs = self.run.syncs[(self.run.syncs["kind"] == SyncKind.SHUFFLE) & (self.run.syncs["tick"] < row["tick"])]
        is_own = (syncs["item"] <= row["item"]) & (row["item"] < syncs["item"] + syncs["count"])
        rows: Array = syncs[is_own & (syncs["launch"] == row["launch"])]
        return rows

    def who(self, row: Any) -> str:
        return who(self.run, row["launch"], row["item"])

    def line(self, site: int) -> str:
        return on_line(self.run, site)

    def finding(self, kind: str, row: Any, message: str, related: Iterable[int | None] = ()) -> Finding:
        return finding_at(self.run, kind, row, message, [site for site in related if site is not None])

    def at_site(self, tag: int, site: int | None) -> Any:
        """The row of a node, as if it had happened at another site."""
        rows = np.array([self.arithmetic.row(tag)])
        rows["site"] = rows["site"] if site is None else site
        return rows[0]


class Inquiry(Trail):
    """The way to the first wrong result. It tries a change to the recorded arithmetic on several results."""

    def __init__(self, plain: Recording, detailed: Recording, difference: Difference) -> None:
        super().__init__(Arithmetic(detailed), difference, difference.wrong[0])
        self.plain = plain
        self._replayed = 0

    @cached_property
    def wrong_ones(self) -> list[Trail]:
        return self._spread(self.difference.wrong[1:], _WRONG_SAMPLES)

    @cached_property
    def right_ones(self) -> list[Trail]:
        return self._spread(np.delete(np.arange(len(self.difference.cells)), self.difference.wrong), _RIGHT_SAMPLES)

    @cached_property
    def is_telling(self) -> bool:
        """A few small, round numbers could come out right by chance."""
        values = {trail.expected for trail in (self, *self.wrong_ones)}
        return len(values) >= TELLING_VALUES or any(abs(value) > 100 or value * 8 % 1 for value in values)

    def _spread(self, results: Any, count: int) -> list[Trail]:
        chosen = np.unique(np.linspace(0, len(results) - 1, min(count, len(results))).astype(int))
        return [Trail(self.arithmetic, self.difference, int(results[place])) for place in chosen]

    def is_mended_by(self, change: Callable[[Trail], Change], others: Iterable[Trail] | None = None) -> bool:
        """Whether the wrong results become right, and the right ones stay so. Only some of each are tried."""
        if np.isnan(self.value) and not self.expected:  # Any number in place of a NaN would give that 0.
            return False
        if not self._is_right(self, change):
            return False
        return all(self._is_right(trail, change) for trail in others or (*self.wrong_ones, *self.right_ones))

    def result(self, trail: Trail, change: Change) -> float:
        nodes = trail.nodes if change.keys() <= self.arithmetic.forms.keys() else trail.cone
        changed = replay(nodes, change)
        self._replayed += len(changed) + len(nodes) // 4
        return float(changed.get(trail.tag, trail.value))

    def _is_right(self, trail: Trail, change: Callable[[Trail], Change]) -> bool:
        if self._replayed > _MOST_REPLAYED:
            return False
        value = self.result(trail, change(trail))
        error, before = abs(value - trail.expected), abs(trail.value - trail.expected)
        if value == trail.expected or not self._rounding:
            return value == trail.expected
        if trail.k in self.difference.wrong:
            return error <= self._rounding * (abs(trail.expected) + self._scale) and not error > before / 4
        return error <= max(2 * before, self._rounding * (abs(trail.expected) + self._scale))

    @cached_property
    def _rounding(self) -> float:
        dtype = self.run.memory[self.difference.buffer].dtype
        return max(4 * float(finfo(dtype).eps), 1e-4) if is_float(dtype) else 0

    @cached_property
    def _scale(self) -> float:
        sizes = np.abs(self.difference.expected.astype(float))
        return float(np.median(np.nan_to_num(sizes, posinf=0)))


def shown(value: float) -> str:
    return f"{value:.0f}" if float(value).is_integer() and abs(value) < 2**32 else f"{value:.6g}".replace("nan", "NaN")


def written(node: Node) -> str:
    """As in `1 / 0` or `exp(89)`."""
    a, b = shown(node.a), shown(node.b)
    if node.symbol == COPY:
        return f"({node.dtype}){a}"
    if not node.symbol[0].isalpha():
        return f"{a} {node.symbol} {f'({b})' if node.b < 0 else b}"
    return f"{node.symbol}({a}, {b})" if node.right else f"{node.symbol}({a})"
