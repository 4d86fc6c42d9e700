"""The arithmetic of a detailed recording: what each value is made of, and what it would be after a change.

A *total* is a value that + (or max, or min) has made of several *terms* of one shape, such as `exp(x - top)`.
The *own* inputs of a term are those that reach it through no total.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from heapq import heappop, heappush
from typing import Any, NamedTuple

import numpy as np

from lab.analysis import provenance
from lab.floats import dtype_of, is_float
from lab.plan import Array, Buffer
from lab.program.operations import meaning
from lab.simulator.recording import COPY, FIRST_INPUT, Recording, numbers

OPERATORS = {"+": "sum", "max": "max", "fmax": "max", "maximum": "max", "min": "min", "fmin": "min", "minimum": "min"}
IDENTITIES = {"sum": 0.0, "max": -np.inf, "min": np.inf}
_MOST_OWN = 4
_HUGE = 1e30


class Node(NamedTuple):
    tag: int
    symbol: str
    left: int
    right: int
    a: float
    b: float
    value: float
    dtype: np.dtype[Any]
    operand_dtype: np.dtype[Any]
    site: int

    @property
    def sides(self) -> tuple[tuple[int, float], tuple[int, float]]:
        return (self.left, self.a), (self.right, self.b)


class Form(NamedTuple):
    """How a value is made. Values that one expression makes of different inputs have the same `shape`."""

    shape: int
    own: tuple[int, ...] = ()
    operator: str | None = None
    terms: frozenset[int] = frozenset()
    """The shapes that the operator has combined."""
    is_total: bool = False


class Term(NamedTuple):
    tag: int
    value: float
    times: int
    user: int
    """The tag of a node that combines it."""


Changed = dict[int, Any]
"""The values that differ from the recorded ones, by tag."""
Change = Mapping[int, Callable[[Node, Any, Any, Changed], Any]]
"""For some nodes: what they give instead, from their operands' present values."""


class Arithmetic:
    """It reads the nodes that are asked for, and all that they were made from."""

    def __init__(self, run: Recording) -> None:
        self.run = run
        self.nodes: dict[int, Node] = {}
        self.forms: dict[int, Form] = {}
        """Of the inputs that were met, and of the nodes that hold one."""
        self._shapes: dict[Hashable, int] = {"constant": 0}
        self._total_sites: set[int] = set()
        self._terms: dict[int, list[Term]] = {}

    def cone(self, tags: int | Iterable[int]) -> list[Node]:
        """Operands come before their results."""
        cone = (provenance.cone(self.run, tags) + self.run.first_node).tolist()
        new = [tag for tag in cone if tag not in self.nodes]
        rows = self.run.nodes[np.array(new, np.intp) - self.run.first_node]
        dtypes = {code: dtype_of(code) for code in np.union1d(rows["type"], rows["left_type"]).tolist()}
        columns = (
            [self.run.names[code] for code in rows["symbol"].tolist()],
            *(rows[side].tolist() for side in ("left", "right")),
            *(numbers(rows[f"{side}bits"], rows[f"{side}type"]).tolist() for side in ("left_", "right_", "")),
            *([dtypes[code] for code in rows[column].tolist()] for column in ("type", "left_type")),
            rows["site"].tolist(),
        )
        for node in map(Node._make, zip(new, *columns, strict=True)):
            self.nodes[node.tag] = node
            if self.holds_input(node.left) or self.holds_input(node.right):
                self.forms[node.tag] = self._form_of(node)
        return [self.nodes[tag] for tag in cone]

    def row(self, tag: int) -> Any:
        return self.run.nodes[tag - self.run.first_node]

    def holds_input(self, tag: int) -> bool:
        return tag in self.forms or FIRST_INPUT <= tag < self.run.first_node

    def source(self, tag: int) -> int:
        """What the value is a copy of. For a constant, that is its first assignment."""
        while (node := self.nodes.get(tag)) and node.symbol == COPY and node.left >= FIRST_INPUT:
            tag = node.left
        return tag

    def site_of(self, tag: int) -> int | None:
        """Where a constant is written or computed. None for what the host has given."""
        tag = self.source(tag)
        return self.nodes[tag].site if tag in self.nodes else tag - 1 if 0 < tag < FIRST_INPUT else None

    def buffer_of(self, tag: int) -> Buffer:
        return self.run.plan.buffer(provenance.locate(self.run, tag)[0])

    def form(self, tag: int) -> Form:
        if tag not in self.forms and self.holds_input(tag):
            self.forms[tag] = Form(self._shape("input", self.buffer_of(tag).name), (tag,))
        return self.forms.get(tag) or Form(0)

    def _shape(self, *parts: Hashable) -> int:
        return self._shapes.setdefault(parts, len(self._shapes))

    def _form_of(self, node: Node) -> Form:
        left, right = self.form(node.left), self.form(node.right)
        if node.symbol == COPY:
            return left
        operator = OPERATORS.get(node.symbol)
        if node.symbol == "-" and left.is_total and left.operator == "sum" and _shapes_in(right, "sum") <= left.terms:
            return left if right.shape else left._replace(operator=None)  # As in `inclusive - own`.
        own = tuple(dict.fromkeys(left.own + right.own))[: _MOST_OWN + 1]
        if operator is None:
            return Form(self._shape(node.symbol, left.shape, right.shape), own)
        a, b = _shapes_in(left, operator), _shapes_in(right, operator)
        goes_on = any(side.is_total and side.operator == operator for side in (left, right))
        starts = any(not self.holds_input(tag) and _is_neutral(value, operator) for tag, value in node.sides)
        if a & b or goes_on or starts:
            self._total_sites.add(node.site)
            return Form(self._shape("total", operator), (), operator, a | b, True)
        return Form(self._shape(node.symbol, left.shape, right.shape), own, operator, a | b)

    def _is_fold_of_constants(self, tag: int, operator: str | None) -> bool:
        """Idle lanes combine their start values too, on the same lines. `n + 1` is no such value."""
        node = self.nodes.get(tag)
        return bool(
            node and OPERATORS.get(node.symbol) == operator and node.site in self._total_sites and tag not in self.forms
        )

    def terms(self, total: int) -> list[Term]:
        """Constants are among them. What was subtracted again is not."""
        if total in self._terms:
            return self._terms[total]
        operator, pending, weights = self.forms[total].operator, [-total], Counter({total: 1})
        found: dict[tuple[int, float], Term] = {}
        while pending:
            node = self.nodes[-heappop(pending)]
            signs = (1, -1 if node.symbol == "-" else 1)
            for (operand, value), sign in zip(node.sides, signs, strict=True):
                tag, times = self.source(operand), sign * weights[node.tag]
                if self.form(tag).operator != operator and not self._is_fold_of_constants(tag, operator):
                    old = found.get((tag, value))
                    found[tag, value] = Term(tag, value, times + (old.times if old else 0), node.tag)
                    continue
                if tag not in weights:
                    heappush(pending, -tag)
                weights[tag] += times
        return self._terms.setdefault(total, sorted(term for term in found.values() if term.times))

    def count(self, total: int) -> int:
        """Of its terms that hold input."""
        return sum(self.holds_input(term.tag) for term in self.terms(total))

    def is_simple(self, tag: int) -> bool:
        """Whether it is a term that could be worked out for other inputs."""
        return 0 < len(self.form(tag).own) <= _MOST_OWN

    def anchor(self, tag: int) -> int:
        """The own input that a term stands for: in `a[i] * w[j]`, that of the larger array."""
        own = self.form(tag).own
        return own[0] if len(own) == 1 else max(own, key=lambda input_: self.buffer_of(input_).size)

    @cached_property
    def _inputs(self) -> Array:
        buffers = map(self.run.plan.buffer, self.run.input_tags)
        columns = (np.zeros(b.size) if b.data is None or b.dtype.names else b.data.astype(float) for b in buffers)
        return np.concatenate([*columns, [np.nan]])

    def values(self, inputs: Any) -> Any:
        return self._inputs.take(inputs - FIRST_INPUT, mode="clip")

    def shifted(self, tag: int, value: float, shifts: Array, changed: Changed) -> Any:
        """What a term would be if its own inputs lay so many cells further on."""
        if not self.form(tag).own:
            return changed.get(tag, value)
        if (node := self.nodes.get(tag)) is None:
            return self.values(tag + shifts)
        return evaluate(node, *(self.shifted(*side, shifts, changed) for side in node.sides))


def _shapes_in(form: Form, operator: str) -> frozenset[int]:
    return form.terms if form.operator == operator else frozenset({form.shape} - {0})


def _is_neutral(value: float, operator: str) -> bool:
    return value == 0 if operator == "sum" else abs(value) >= _HUGE


def evaluate(node: Node, a: Any, b: Any, symbol: str | None = None) -> Any:
    """In the node's own types. It is NaN for an operation that takes more than a node keeps."""
    symbol, operand = symbol or node.symbol, node.operand_dtype.type
    if symbol == COPY:
        return a
    try:
        args = (operand(a), operand(b)) if node.right or symbol in OPERATORS else (operand(a),)
        return node.dtype.type(meaning(symbol, node.dtype)(*args))
    except (ArithmeticError, KeyError, TypeError, ValueError):
        return np.nan


def given(value: float, *_: Any) -> float:
    """What a node gives after a `Change` that sets its value."""
    return value


def widened(node: Node) -> Node:
    """The same operation in 64 bits."""
    wide = [np.dtype(float if is_float(dtype) else np.int64) for dtype in (node.dtype, node.operand_dtype)]
    return node._replace(dtype=wide[0], operand_dtype=wide[1])


@np.errstate(all="ignore")
def replay(nodes: list[Node], change: Change) -> Changed:
    changed: Changed = {}
    for node in nodes:
        other = change.get(node.tag)
        if other or node.left in changed or node.right in changed:
            a, b = changed.get(node.left, node.a), changed.get(node.right, node.b)
            changed[node.tag] = other(node, a, b, changed) if other else evaluate(node, a, b)
    return changed
