"""What a recording shows about one wrong result."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lab.analysis import provenance
from lab.analysis.findings import Finding, finding_at
from lab.analysis.outputs import name_inputs, name_ranges, writes_to
from lab.plan import Array
from lab.problem import Fold
from lab.report import join
from lab.simulator.recording import FIRST_INPUT, Access, NodeKind, Recording

_SYMBOLS = {
    "sum": ("+", "-"), "prod": ("*",), "min": ("min", "fmin"), "max": ("max", "fmax"),
    "bitand": ("&",), "bitor": ("|",), "bitxor": ("^",),
}  # fmt: skip


@dataclass(frozen=True)
class Mismatch:
    """A result that is wrong. It lies in several cells if the host is to combine them."""

    buffer: str
    cells: Sequence[int]
    sentence: str
    """What came out, and what should have."""
    wanted: Array
    """The tags of the inputs that it should hold, in order."""
    own: int | None = None
    """In a scan, the tag of the input at the result's own place."""
    start: Any = None
    """A value that it should hold beside its inputs."""
    neutral: Sequence[int] = ()
    """The tags of wanted inputs that a map turns into the identity, so that a kernel may leave them out."""


class Evidence:
    def __init__(self, run: Recording, mismatch: Mismatch, fold: Fold) -> None:
        self.run, self.mismatch, self.fold = run, mismatch, fold
        self.operator = _standard_name(fold)
        """A key of `_SYMBOLS`, or None if the kernel's own arithmetic cannot be told from the operator."""
        self.tags = run.final_tags[mismatch.buffer][list(mismatch.cells)]
        self.rows = provenance.cone(run, self.tags)
        self.nodes = run.nodes[self.rows]
        """The combinations that the result was made from."""
        self.maps = self._maps()
        self.held = provenance.inputs_of(run, self.tags, self.maps)
        self.wanted: set[int] = set(mismatch.wanted.tolist())
        self.absent = sorted(self.wanted - self.held.keys() - set(mismatch.neutral))
        self.foreign = sorted(self.held.keys() - self.wanted)
        self.twice = [] if fold.idempotent else sorted(tag for tag in self.wanted if self.held[tag] > 1)

    def _maps(self) -> provenance.Maps:
        """The nodes that square a value and, if there is a map, those whose inputs all have the same index."""
        run, (left, right) = self.run, provenance.operands(self.run)
        multiplies = self.with_symbol(self.nodes, "*", "/") & (self.operator != "prod")
        if not self.fold.mapped and not multiplies.any():
            return {}
        spans: dict[int, tuple[int, int]] = {}
        terms: dict[int, set[int]] = {}
        found: dict[int, Sequence[int]] = {}
        for row, is_product in zip(self.rows.tolist(), multiplies.tolist(), strict=True):
            operands = [tag for tag in (left[row], right[row]) if tag >= FIRST_INPUT]
            if not operands:
                continue
            sides = [spans.get(tag, (tag, tag)) for tag in operands]
            spans[run.first_node + row] = min(side[0] for side in sides), max(side[1] for side in sides)
            if self.fold.mapped and all(tag < run.first_node or tag in terms for tag in operands):
                inputs = {held for tag in operands for held in terms.get(tag, (tag,))}
                if len({provenance.locate(run, tag)[1] for tag in inputs}) == 1:
                    terms[run.first_node + row], found[row] = inputs, list(inputs)
            if is_product and sides[:1] == sides[1:]:
                found.setdefault(row, operands[:1])
        return found

    @cached_property
    def reads(self) -> Array:
        rows: Array = self.run.accesses[self.run.accesses["kind"] < Access.WRITE]
        return rows

    @cached_property
    def stores(self) -> Array:
        """Plain and atomic ones, but for those to other outputs."""
        rows: Array = self._all_stores[~self._to_other_outputs]
        return rows

    @cached_property
    def _all_stores(self) -> Array:
        rows: Array = self.run.accesses[np.isin(self.run.accesses["kind"], (Access.WRITE, Access.ATOMIC))]
        return rows

    @cached_property
    def _to_other_outputs(self) -> Array:
        """An output that no kernel reads is an end in itself, and says nothing about another."""
        buffers, read = enumerate(self.run.plan.buffers), set(np.unique(self.reads["region"]).tolist())
        others = [k for k, b in buffers if b.is_output and b.name != self.mismatch.buffer and k not in read]
        return np.isin(self._all_stores["region"], others if len(self.result_stores) else [])

    def holders(self, tag: int) -> Array:
        """The tags of the values that hold an input, but for those that are made for other outputs alone."""
        run, tags = self.run, np.array(list(provenance.holders(self.run, tag)))
        elsewhere = np.setdiff1d(self._all_stores["tag"][self._to_other_outputs], self.stores["tag"])
        elsewhere = np.setdiff1d(elsewhere, np.concatenate([run.nodes["left"], run.nodes["right"], [tag]]))
        chosen: Array = tags[~np.isin(tags, elsewhere)]
        return chosen

    @cached_property
    def input_reads(self) -> Array:
        inputs = [index for index, buffer in enumerate(self.run.plan.buffers) if buffer.is_input]
        rows: Array = self.reads[np.isin(self.reads["region"], inputs) & (self.reads["tag"] < self.run.first_node)]
        return rows

    def reads_of(self, tag: int) -> Array:
        rows: Array = self.input_reads[self.input_reads["tag"] == tag]
        return rows

    @cached_property
    def result_stores(self) -> Array:
        """The last one first."""
        return writes_to(self.run, self.mismatch.buffer, self.mismatch.cells)[::-1]

    @cached_property
    def _history(self) -> Array:
        return np.concatenate([self.rows + self.run.first_node, np.array(list(self.held), np.intp)])

    def carried(self, rows: Array) -> Array:
        """Those of these accesses whose value the result was made from."""
        chosen: Array = rows[np.isin(rows["tag"], self._history)]
        return chosen

    def inputs_of(self, tags: int | Iterable[int]) -> set[int]:
        return set(provenance.inputs_of(self.run, tags))

    def with_symbol(self, nodes: Array, *symbols: str) -> Array:
        codes = [index for index, name in enumerate(self.run.names) if name in symbols]
        mask: Array = np.isin(nodes["symbol"], codes) & (nodes["kind"] == NodeKind.COMBINE)
        return mask

    @cached_property
    def is_own(self) -> Array:
        """Which of `nodes` apply the operator."""
        return self.with_symbol(self.nodes, "combine", *_SYMBOLS.get(self.operator or "", ()))

    def group(self, row: Any) -> int:
        return int(row["item"]) // self.run.launches[int(row["launch"])].group_size

    def in_group(self, rows: Array, row: Any) -> Array:
        """Those of the rows that belong to the same launch and group."""
        size = self.run.launches[row["launch"]].group_size
        chosen: Array = rows[(rows["launch"] == row["launch"]) & (rows["item"] // size == row["item"] // size)]
        return chosen

    def in_array(self, rows: Array, access: Any) -> Array:
        """Those of the accesses that go to the same array. Each group has its own copy of a local one."""
        chosen: Array = rows[rows["region"] == access["region"]]
        return chosen if self.is_global(access) else self.in_group(chosen, access)

    def in_cell(self, rows: Array, access: Any) -> Array:
        return self.in_array(rows[rows["offset"] == access["offset"]], access)

    def is_global(self, access: Any) -> bool:
        return self.run.regions[int(access["region"])].space == "global"

    def indices(self, accesses: Array) -> Array:
        """The elements that accesses to one array touch, in order and once each."""
        size = self.run.regions[accesses["region"][0]].dtype.itemsize if len(accesses) else 1
        return np.unique(accesses["offset"] // size)

    def loop_around(self, row: Any) -> int | None:
        """The site of the innermost loop."""
        return self.run.launches[int(row["launch"])].loops.get(int(row["site"]))

    def loops_around(self, rows: Array) -> list[int]:
        """That of the first row, as a list of related sites."""
        return [loop for row in rows[:1] if (loop := self.loop_around(row)) is not None]

    def name(self, *tags: int) -> str:
        return name_inputs(self.run, tags)

    def cell(self, access: Any) -> str:
        return self.run.regions[int(access["region"])].cell(access["offset"])

    def cells(self, accesses: Array) -> str:
        """Of one array."""
        indices = self.indices(accesses)
        return name_ranges(self.run.regions[accesses["region"][0]].name, indices)

    def finding(self, kind: str, rows: Array, facts: str, rule: str = "", related: Iterable[int] = ()) -> Finding:
        """A finding at the first of these rows, or at no line if there is none. `related` lists sites."""
        message = join(" ", filter(None, [facts, rule]))
        if len(rows):
            return finding_at(self.run, kind, rows[0], message, related)
        lines = tuple(sorted({self.run.sites[site].main_line for site in related}))
        return Finding(kind, None, message, lines)


def moved(rows: Array, site: int) -> Array:
    """The first row, as if it had happened at another site."""
    first = rows[:1].copy()
    first["site"] = site
    return first


def _standard_name(fold: Fold) -> str | None:
    """A user's `a + b` is a sum."""
    if fold.part.name in _SYMBOLS:
        return fold.part.name
    body = re.sub(r"\s|^\s*return|[();]", "", fold.part.combine)
    spellings = {name: [(f"a{sign}b", f"b{sign}a", f"{sign}a,b") for sign in signs] for name, signs in _SYMBOLS.items()}
    is_custom = fold.part.name == "custom" and "-" not in body
    return next((name for name, forms in spellings.items() if is_custom and any(body in f for f in forms)), None)
