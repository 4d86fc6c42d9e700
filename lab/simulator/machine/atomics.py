"""Runs atomics. Lanes that aim at one cell take their turns in lane order."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from lab.floats import is_float
from lab.plan import Array
from lab.program import instructions as ir
from lab.program.elementwise import anywhere, everywhere, ordered, part, where
from lab.simulator.machine import access
from lab.simulator.machine.access import Target
from lab.simulator.machine.state import ActiveLanes, Tagged, tracked
from lab.simulator.machine.tables import bits_of
from lab.simulator.recording import FIRST_INPUT, Access, NodeKind

_UPDATES: dict[str, tuple[np.ufunc, str]] = {
    "add": (np.add, "+"), "sub": (np.add, "-"), "inc": (np.add, "+"), "dec": (np.add, "-"),
    "min": (np.minimum, "min"), "max": (np.maximum, "max"),
    "and": (np.bitwise_and, "&"), "or": (np.bitwise_or, "|"), "xor": (np.bitwise_xor, "^"),
}  # fmt: skip
_TAG, _FLAG = np.dtype(np.int32), np.dtype(bool)
_ZERO, _ONE = np.int32(0), np.int32(1)


class _Queue:
    """The lanes of one target, in the order in which they take their turns. This one is a single lane, in scalars."""

    first: Any = True
    last: Any = True
    """Whether a lane is the first, or the last, at its cell."""

    def __init__(self, c: ActiveLanes, target: Target, i: ir.Atomic) -> None:
        self.target, self.which = target, target.which
        args = [c.get(arg) for arg in i.args] or [(i.to.dtype.type(1), c.site + 1)]
        self.args = [(self._own(c, value), self._own(c, tracked(tag))) for value, tag in args]
        self.held = target.cells.load(target.positions, i.to.dtype)
        tracing = c.recorder.tracing
        self.held_tags = access.tags_at(c, target, i.to.dtype.itemsize) if tracing else self._own(c, tracked(0))

    def _own(self, c: ActiveLanes, values: Any) -> Any:
        return part(values, 0)

    def running(self, function: np.ufunc, values: Any) -> Any:
        """The inclusive scan within each cell's queue."""
        return values

    def folded(self, function: np.ufunc, values: Any) -> Any:
        """What each lane leaves in its cell."""
        return function(self.held, self.running(function, values))

    def before(self, held: Any, after: Any) -> Any:
        """What each lane finds, given what each leaves."""
        return held

    def rows(self, *columns: Any) -> Iterable[tuple[Any, ...]]:
        """One row of plain numbers for each lane."""
        return (tuple(map(int, columns)),)

    def column(self, values: Sequence[int], dtype: np.dtype[Any]) -> Any:
        return dtype.type(values[0])


class _SortedQueue(_Queue):
    """Many lanes, sorted by cell. `rank` is a lane's place in its cell's queue."""

    def __init__(self, c: ActiveLanes, target: Target, i: ir.Atomic) -> None:
        order = np.argsort(target.positions, kind="stable")
        which = np.arange(c.count)[target.which][order]
        super().__init__(c, Target(target.cells, which, target.offsets[order], target.positions[order]), i)
        self.rank = ranks(self.target.positions)
        self.first = self.rank == 0
        self.last = np.concatenate([self.first[1:], self.first[:1]])

    def _own(self, c: ActiveLanes, values: Any) -> Any:
        return c.spread(values)[self.which]

    def running(self, function: np.ufunc, values: Any) -> Any:
        values, distance = values.copy(), 1
        while len(later := np.flatnonzero(self.rank >= distance)):
            values[later] = function(values[later - distance], values[later])
            distance *= 2
        return values

    def folded(self, function: np.ufunc, values: Any) -> Any:
        if not is_float(values.dtype):
            return super().folded(function, values)
        # Floats are rounded after each lane's turn.
        values = np.where(self.first, function(self.held, values), values)
        return np.concatenate([function.accumulate(cell) for cell in np.split(values, np.flatnonzero(self.first)[1:])])

    def before(self, held: Any, after: Any) -> Any:
        return np.where(self.first, held, np.concatenate([after[:1], after[:-1]]))

    def rows(self, *columns: Any) -> Iterable[tuple[Any, ...]]:
        return zip(*(column.tolist() for column in columns), strict=True)

    def column(self, values: Sequence[int], dtype: np.dtype[Any]) -> Any:
        return np.array(values, dtype)


def ranks(keys: Array) -> Array:
    """For sorted keys: how many equal ones come before each."""
    result: Array = np.arange(len(keys)) - np.searchsorted(keys, keys)
    return result


def atomic(c: ActiveLanes, i: ir.Atomic) -> None:
    found, size = [], i.to.dtype.itemsize
    for unsorted in access.targets(c, i.pointer, 0, size, "updates"):
        if unsorted.cells.index in c.resident.running.read_only:
            access.refuse(c, unsorted, "constant", size, "updates")
            continue
        if i.needs_shared_cell and unsorted.cells.region.space == "private":
            access.refuse(c, unsorted, "private", size, "updates")
        queue = (_Queue if type(unsorted.positions) is int else _SortedQueue)(c, unsorted, i)
        target, kinds = queue.target, Access.ATOMIC
        if c.recorder.tracing:
            access.follow_atomics(c, target, updates=True)
            c.resident.record.atomics += np.size(target.positions)
            c.resident.record.atomic_regions.add(target.cells.index)
        if i.operation == "cmpxchg":
            after, tags, kinds = _compare_and_swap(c, queue)
        elif i.operation == "xchg":
            after, tags = queue.args[0]
        elif i.operation in ("inc_wrap", "dec_wrap"):
            after, tags = _count(queue, i.operation), queue.held_tags
        else:
            after, tags = _update(c, queue, i.operation)
        positions = part(target.positions, queue.last)
        c.resident.running.changes += target.cells.store(positions, part(after, queue.last))
        if c.recorder.tracing:
            target.cells.store_tags(positions, size, part(tags, queue.last))
            access.log(c, target, kinds, after, tags)
        found.append((queue.which, queue.before(queue.held, after), queue.before(queue.held_tags, tags)))
    access.gather(c, i.to, found)


def _update(c: ActiveLanes, queue: _Queue, operation: str) -> Tagged:
    (function, symbol), (operands, operand_tags) = _UPDATES[operation], queue.args[0]
    after = queue.folded(function, -operands if symbol == "-" else operands)
    if not c.recorder.tracing:
        return after, queue.held_tags
    low, _ = ordered(queue.held_tags, queue.running(np.minimum, operand_tags))
    _, high = ordered(queue.held_tags, queue.running(np.maximum, operand_tags))
    tags = where(low < 0, low, high)
    if not c.recorder.is_whole:  # Each input that joins the cell's first one makes the chain longer.
        joined = queue.running(np.add, where(operand_tags >= FIRST_INPUT, _ONE, _ZERO)) - (
            queue.held_tags < FIRST_INPUT
        )
        return after, where(tags >= FIRST_INPUT, ordered(tags, tracked(c.recorder.first_node))[1] + joined, tags)
    if anywhere(some := tags >= FIRST_INPUT):
        which = part(queue.which, some)
        if everywhere(some):
            tags = c.next_nodes(which)
        else:
            tags[some] = c.next_nodes(which)
        left = part(queue.before(queue.held, after), some), part(queue.before(queue.held_tags, tags), some)
        right = part(operands, some), part(operand_tags, some)
        c.add_nodes(which, NodeKind.COMBINE, symbol, part(after, some), left, right)
    return after, tags


def _count(queue: _Queue, operation: str) -> Any:
    """CUDA's `atomicInc` and `atomicDec`, which wrap around at a limit."""
    after: list[int] = []
    for is_first, held, limit in queue.rows(queue.first, queue.held, queue.args[0][0]):
        old = held if is_first else after[-1]
        if operation == "inc_wrap":
            after.append(0 if old >= limit else old + 1)
        else:
            after.append(limit if old == 0 or old > limit else old - 1)
    return queue.column(after, queue.held.dtype)


def _compare_and_swap(c: ActiveLanes, queue: _Queue) -> tuple[Any, Any, Any]:
    (expected, expected_tags), (desired, desired_tags) = queue.args
    rows: list[tuple[int, int, bool]] = []
    found = bits_of(queue.held)
    for is_first, held, tag, wanted, wanted_tag, new, new_tag in queue.rows(
        queue.first, found, queue.held_tags, bits_of(expected), expected_tags, bits_of(desired), desired_tags
    ):
        if not is_first:
            held, tag, _ = rows[-1]
        if held != wanted:
            rows.append((held, tag, True))
        else:
            rows.append((new, _joined(c, tag, wanted_tag, new_tag) if c.recorder.tracing else tag, False))
    bits, tags, lost = map(queue.column, zip(*rows, strict=True), (found.dtype, _TAG, _FLAG))
    after = bits.view(queue.held.dtype)
    lanes, resident = c.lanes_at(queue.which), c.resident
    resident.failures[lanes] = where(lost, resident.failures[lanes] + 1, 0)
    resident.lost[lanes] = where(lost, queue.running(np.add, where(lost, 1, 0)), 0)
    if c.recorder.tracing and c.recorder.is_whole and anywhere(lost):
        c.recorder.failed_swaps.append((part(desired_tags, lost), part(expected_tags, lost)))
    return after, tags, where(lost, Access.FAILED_SWAP, Access.ATOMIC)


def _joined(c: ActiveLanes, held: int, expected: int, desired: int) -> int:
    """The cell's tag after a swap. Updates by others that left its value as it was still count."""
    recorder = c.recorder
    if held == expected or 0 <= held < FIRST_INPUT:
        return desired
    if held < 0 or desired == expected or 0 <= desired < FIRST_INPUT:
        return held
    if desired < recorder.first_node:
        return desired
    if not recorder.is_whole:
        return max(held + 1, desired)
    row = recorder.nodes.row(desired - recorder.first_node)
    if expected not in (row["left"], row["right"]):
        return desired
    recorder.failed_swaps.append((np.array([desired]), np.array([expected])))
    row["left" if row["left"] == expected else "right"] = held
    row["tick"] = recorder.tick
    return recorder.first_node + recorder.nodes.add(1, *row.values())
