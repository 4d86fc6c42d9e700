"""Follows values through a recording: which inputs each one holds, and through which combinations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from lab.plan import Array
from lab.simulator.recording import FIRST_INPUT, NodeKind, Recording

Maps = Mapping[int, Sequence[int]]
"""For the rows of nodes such as `x * x`, which repeat nothing: the tags of the values that each holds once."""

_FEW_NODES = 128
_operands: WeakKeyDictionary[Recording, tuple[list[int], list[int]]] = WeakKeyDictionary()
_depths: WeakKeyDictionary[Recording, Array] = WeakKeyDictionary()


def operands(run: Recording) -> tuple[list[int], list[int]]:
    """The left and right tags of each node. A conversion has only a left one."""
    if run not in _operands:
        right = np.where(run.nodes["kind"] == NodeKind.LOSS, 0, run.nodes["right"])
        _operands[run] = run.nodes["left"].tolist(), right.tolist()
    return _operands[run]


def useful(run: Recording) -> Array:
    """Which nodes are combinations in which both operands hold input."""
    nodes = run.nodes
    mask: Array = (nodes["kind"] == NodeKind.COMBINE) & (nodes["left"] >= FIRST_INPUT) & (nodes["right"] >= FIRST_INPUT)
    return mask


def depths(run: Recording) -> Array:
    """For each node, the longest chain of useful combinations that ends in it."""
    if run not in _depths:
        left, right = (np.maximum(run.nodes[side] - run.first_node + 1, 0) for side in ("left", "right"))
        _depths[run] = _longest_chains(left, right, useful(run))
    return _depths[run]


def deepest(run: Recording) -> int:
    """The longest such chain of a run. An abridged recording has it in the tags of its cells."""
    if run.is_whole:
        return int(depths(run).max(initial=0))
    first = run.first_node
    return max((int(tags.max(initial=first)) for tags in run.final_tags.values()), default=first) - first


def _longest_chains(left: Array, right: Array, counts: Array) -> Array:
    """Operands are numbered from 1, and 0 is none. Many nodes whose operands are done are taken at once, and a few
    one by one, so that a wide tree and a long serial loop are both quick."""
    chain, done = np.zeros(len(counts) + 1, np.int32), 0
    cells, awaited = chain.data, np.maximum.accumulate(np.maximum(left, right, dtype=np.intp))
    while done < len(counts):
        ready = int(np.searchsorted(awaited, done, "right"))
        rows = slice(done, max(ready, done + _FEW_NODES))
        if ready == rows.stop:
            chain[1:][rows] = np.maximum(chain[left[rows]], chain[right[rows]]) + counts[rows]
        else:
            nodes = zip(left[rows].tolist(), right[rows].tolist(), counts[rows].tolist(), strict=True)
            for number, (a, b, count) in enumerate(nodes, done + 1):
                cells[number] = max(cells[a], cells[b]) + count
        done = rows.stop
    return chain[1:]


def _tags(tags: int | Iterable[int]) -> list[int]:
    return [int(tag) for tag in np.atleast_1d(np.asarray(tags))]


def cone(run: Recording, tags: int | Iterable[int]) -> Array:
    """The rows of the nodes that these values were made from, operands before their results."""
    (left, right), first = operands(run), run.first_node
    pending, rows = _tags(tags), set()
    while pending:
        row = pending.pop() - first
        if row >= 0 and row not in rows:
            rows.add(row)
            pending += left[row], right[row]
    return np.array(sorted(rows), np.intp)


def inputs_of(run: Recording, tags: int | Iterable[int], maps: Maps | None = None) -> Counter[int]:
    """How often these values hold each input, by tag. What was subtracted again does not count."""
    (left, right), first = operands(run), run.first_node
    weights, rows = Counter(_tags(tags)), cone(run, tags)[::-1]
    minus = run.names.index("-") if "-" in run.names else -1
    for row, subtracts in zip(rows.tolist(), (run.nodes["symbol"][rows] == minus).tolist(), strict=True):
        weight = weights.pop(first + row, 0)
        if maps and row in maps:
            weights.update(dict.fromkeys(maps[row], weight))
        else:
            weights[left[row]] += weight
            weights[right[row]] += -weight if subtracts else weight
    return Counter({tag: weight for tag, weight in weights.items() if weight and FIRST_INPUT <= tag < first})


def locate(run: Recording, tag: int) -> tuple[str, int]:
    """The buffer and the cell of an input."""
    return next((name, int(tag) - tags.start) for name, tags in run.input_tags.items() if int(tag) in tags)


def holders(run: Recording, tag: int, maps: Maps | None = None) -> Counter[int]:
    """The values that hold an input, the input included, and how often."""
    (left, right), found = operands(run), Counter({tag: 1})
    for row, (a, b) in enumerate(zip(left, right, strict=True)):
        if a in found or b in found:
            found[run.first_node + row] = (
                max(found[a], found[b]) if maps and row in maps else min(found[a] + found[b], 2**31)
            )
    return found
