"""The history of one output: which cells of its main input each value holds, and how they were combined."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from lab.analysis import provenance
from lab.analysis.losses import behind, made_together, with_symbol
from lab.floats import is_float
from lab.plan import Array, Buffer
from lab.simulator.recording import FIRST_INPUT, Access, NodeKind, Recording, numbers

_OPERATORS: dict[str, tuple[tuple[str, ...], Callable[[Array, Array], Array] | None]] = {
    "sum": (("+", "-"), np.add),
    "max": (("max", "fmax", "maximum"), np.maximum),
    "min": (("min", "fmin", "minimum"), np.minimum),
    "prod": (("*",), np.multiply),
    "bitand": (("&",), None),
    "bitor": (("|",), None),
    "bitxor": (("^",), None),
}
"""The symbols of each, and what a function that is called `combine` gives if it is this operator."""
_TERMS: dict[str, Callable[[Array, Array], Array]] = {
    "{x}": lambda x, y: x,
    "{x} < 0 ? -{x} : {x}": lambda x, y: np.abs(x),
    "{x} * {x}": lambda x, y: x * x,
    "{x} * {y}": lambda x, y: x * y,
    "({x} - {y}) * ({x} - {y})": lambda x, y: (x - y) ** 2,
}
_NONE = 2**31 - 1


class History:
    def __init__(self, run: Recording, output: Buffer) -> None:
        self.run, self.output = run, output
        written = self.accesses(output.name)
        written = written[written["kind"] >= Access.WRITE]
        self.stores = written[np.isin(written["offset"] // output.dtype.itemsize, output.cells())]
        self.written = np.unique(self.stores["offset"] // output.dtype.itemsize)
        self.cells = self.written[run.final_tags[output.name][self.written] >= FIRST_INPUT]
        """Those that hold input."""
        self.tags = run.final_tags[output.name][self.cells]
        self.is_own = behind(run, self.tags)
        """Which nodes the output was made from."""
        held = np.unique(np.concatenate([self.tags, *(run.nodes[side][self.is_own] for side in ("left", "right"))]))
        cells = {
            name: held[(held >= own.start) & (held < own.stop)] - own.start for name, own in run.input_tags.items()
        }
        self.held = dict(sorted(((k, v) for k, v in cells.items() if len(v)), key=lambda pair: -len(pair[1])))
        """The cells of each input that the output holds, the main one first."""

    def accesses(self, name: str) -> Array:
        region = next(k for k, buffer in enumerate(self.run.plan.buffers) if buffer.name == name)
        rows: Array = self.run.accesses[self.run.accesses["region"] == region]
        return rows

    @cached_property
    def source(self) -> Buffer:
        return self.run.plan.buffer(next(iter(self.held)))

    @cached_property
    def loads(self) -> Array:
        """Of the main input, by whoever made them."""
        own, rows = self.run.input_tags[self.source.name], self.run.accesses
        regions = [k for k, region in enumerate(self.run.regions) if region.space == "global"]
        is_load = (rows["kind"] < Access.WRITE) & np.isin(rows["region"], regions)
        loads: Array = rows[is_load & (rows["tag"] >= own.start) & (rows["tag"] < own.stop)]
        return loads

    @cached_property
    def read(self) -> Array:
        return np.unique(self.loads["tag"]) - self.run.input_tags[self.source.name].start

    @cached_property
    def _spans(self) -> tuple[Array, Array]:
        """By tag, counted from the last before FIRST_INPUT."""
        run, base = self.run, FIRST_INPUT - 1
        own, count = run.input_tags[self.source.name], run.first_node - base
        low, high = [_NONE] * count, [-1] * count
        low[own.start - base : own.stop - base] = high[own.start - base : own.stop - base] = range(len(own))
        for a, b in zip(
            *(np.maximum(np.array(side) - base, 0).tolist() for side in provenance.operands(run)), strict=True
        ):
            low.append(min(low[a], low[b]))
            high.append(max(high[a], high[b]))
        return np.array(low), np.array(high)

    def span(self, tags: Array) -> tuple[Array, Array]:
        """The first and the last cell of the main input that each value holds. The last is -1 if it holds none."""
        places = np.maximum(tags - FIRST_INPUT + 1, 0)
        return self._spans[0][places], self._spans[1][places]

    @cached_property
    def node_spans(self) -> tuple[Array, Array]:
        return self.span(self.run.first_node + np.arange(len(self.run.nodes)))

    @cached_property
    def joins(self) -> Array:
        """Which nodes of the run combine different inputs."""
        (low, high), nodes = self.node_spans, self.run.nodes
        mask: Array = provenance.useful(self.run) & (low < high)
        return mask & (self.span(nodes["left"])[1] >= 0) & (self.span(nodes["right"])[1] >= 0)

    @property
    def is_made_together(self) -> bool:
        return bool((made_together(self.run) & self.is_own & self.joins).any())

    def values(self, side: str = "") -> Array:
        """Of each node, or of its `left_` or its `right_` operand."""
        return numbers(self.run.nodes[f"{side}bits"], self.run.nodes[f"{side}type"])

    @cached_property
    def op(self) -> str | None:
        """The one operator that joins its inputs."""
        joins = self.joins & self.is_own
        for name, (symbols, function) in _OPERATORS.items() if joins.any() else ():
            fits = with_symbol(self.run, *symbols)
            if function and (is_call := with_symbol(self.run, "combine")).any():
                fits |= is_call & _are_alike(self.values(), function(self.values("left_"), self.values("right_")))
            if fits[joins].all():
                return name
        return None

    @cached_property
    def _scalings(self) -> Array:
        """The nodes that divide or multiply a sum of floats by a number which holds no input."""
        nodes = self.run.nodes
        is_left, is_right = nodes["left"] < FIRST_INPUT, nodes["right"] < FIRST_INPUT
        scales = (with_symbol(self.run, "/", "*") & is_right) | (with_symbol(self.run, "*") & is_left)
        is_of_floats = self.op == "sum" and is_float(self.output.dtype)
        scalings: Array = scales & self.is_own & np.less(*self.node_spans) & is_of_floats
        return scalings

    @cached_property
    def divisor(self) -> float | None:
        """What its sums are divided by, which is mostly 1. None if not all are divided alike."""
        if not self._scalings.any():
            return 1
        numbers = np.where(self.run.nodes["left"] < FIRST_INPUT, self.values("left_"), self.values("right_"))
        with np.errstate(all="ignore"):
            found = np.where(with_symbol(self.run, "/"), numbers, 1 / numbers)[self._scalings]
        return float(f"{found[0]:.6g}") if (found == found[0]).all() else None

    @cached_property
    def _tree(self) -> Array:
        """The nodes that apply the operator, and the conversions and scalings between them."""
        (low, high), run = self.node_spans, self.run
        applies = with_symbol(run, *_OPERATORS[str(self.op)][0], "combine")
        applies &= (low < high) | ~with_symbol(run, "-")
        converts = run.nodes["kind"] == NodeKind.LOSS
        rows = np.maximum(run.nodes["left"] - run.first_node, 0)
        converts &= (low < high) | ((run.nodes["left"] >= run.first_node) & applies[rows])
        tree: Array = self.is_own & (applies | converts | self._scalings)
        return tree

    @cached_property
    def term(self) -> str | None:
        """The formula of what is combined, if the output is nothing but a combination of such terms."""
        if self.op is None or len(self.held) > 2 or self.divisor is None:
            return None
        run, tree, made = self.run, self._tree, self.values()
        if (self.is_own & ~tree & np.less(*self.node_spans)).any():  # Such as a product of two sums.
            return None
        has_left = tree & ~(self._scalings & (run.nodes["left"] < FIRST_INPUT))
        has_right = tree & ~(self._scalings & has_left) & (run.nodes["kind"] != NodeKind.LOSS)
        stored = run.memory[self.output.name][self.cells].astype(float)
        tags = np.concatenate([run.nodes["left"][has_left], run.nodes["right"][has_right], self.tags])
        values = np.concatenate([self.values("left_")[has_left], self.values("right_")[has_right], stored])
        rows = np.maximum(tags - run.first_node, 0)
        is_inner, is_constant = (tags >= run.first_node) & tree[rows], tags < FIRST_INPUT
        # A function of one value, such as a square root, makes no node. It shows as a value that has changed.
        if not _are_alike(values[is_inner], made[rows[is_inner]]).all():
            return None
        if self.op in ("sum", "prod") and (values[is_constant] != (self.op == "prod")).any():
            return None
        places = self.span(tags[~is_inner & ~is_constant])[1]
        return self._formula(places, values[~is_inner & ~is_constant]) if (places >= 0).all() else None

    def _formula(self, places: Array, values: Array) -> str | None:
        buffers = [self.run.plan.buffer(name) for name in self.held]
        if buffers[-1].size != buffers[0].size:
            return None
        x, y = (np.asarray(buffer.data)[places].astype(float) for buffer in (buffers[0], buffers[-1]))
        for text, term in _TERMS.items():
            if ("{y}" in text) == (len(buffers) == 2) and _are_alike(values, term(x, y)).all():
                return text
        return None

    @cached_property
    def results(self) -> Array:
        """The cells whose values are not merely steps on the way to another cell's."""
        run = self.run
        steps = run.nodes[self.is_own & self.joins]
        cells: Array = self.cells[~np.isin(self.tags, np.concatenate([steps["left"], steps["right"]]))]
        last = self.stores["launch"].max()
        if (steps["launch"] < last).any() and (steps["launch"] == last).any():  # The others are left from a pass.
            latest = self.stores[self.stores["launch"] == last]["offset"] // self.output.dtype.itemsize
            made = run.nodes["launch"][behind(run, run.final_tags[self.output.name][np.intersect1d(cells, latest)])]
            cells = np.intersect1d(cells, latest) if (made < last).any() else cells
        return cells

    def starts_of_blocks(self, others: Array) -> Array:
        """Of the runs of inputs that nothing joins to the next. `others` are the nodes that other outputs use."""
        links = self.joins & (self.is_own | ~others)
        (low, high), across = self.node_spans, np.zeros(self.source.size + 2, int)
        np.add.at(across, low[links] + 1, 1)
        np.add.at(across, high[links] + 1, -1)
        is_joined = np.cumsum(across) > 0
        return np.flatnonzero(~is_joined[:-1] & is_joined[1:])


def _are_alike(a: Array, b: Array) -> Array:
    """Near enough for one to be the other in a narrower float."""
    alike: Array = np.isclose(a, b, rtol=0.01, atol=1e-6, equal_nan=True)
    return alike
