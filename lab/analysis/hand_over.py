"""Finds the flag, ticket or lock that was meant to order two racing accesses, and says what it lacks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lab.analysis.findings import on_line
from lab.analysis.ordering import BARRIERS, CellAccess, Ordering, cells_of, is_local
from lab.plan import Array
from lab.program.ordering import FLAGS, MemoryOrder, Scope, SyncKind
from lab.report import say, term
from lab.simulator.recording import FIRST_INPUT, Access

_MOST_READS_TRIED = 64


class Advice(NamedTuple):
    """A sentence on the cause of a race."""

    text: str
    sites: tuple[int, ...] = ()
    """The lines that it is about, beside those of the two accesses."""


def flag_name(space: str) -> str:
    return f"CLK_{space.upper()}_MEM_FENCE"


def scope_name(scope: int) -> str:
    return term(f"memory_scope_{Scope(scope).name.lower()}")


def fence_call(space: str, scope: Scope) -> str:
    """The fence that releases and acquires within this scope."""
    if scope < Scope.DEVICE:
        return term(f"mem_fence({flag_name(space)})")
    return term(f"atomic_work_item_fence({flag_name(space)}, memory_order_acq_rel, memory_scope_device)")


def barriers_between(ordering: Ordering, first: np.void, second: np.void) -> Array:
    """The barriers, with any flag, that the work-items of both accesses passed between them."""
    syncs = ordering.syncs
    rows = syncs[np.isin(syncs["kind"], BARRIERS) & (first["tick"] < syncs["tick"]) & (syncs["tick"] < second["tick"])]
    passed: Array = rows[_takes_part(rows, first["item"]) & _takes_part(rows, second["item"])]
    return passed


def _takes_part(syncs: Array, item: int) -> Array:
    lanes = item - syncs["item"]
    named = (syncs["mask"] == 0) | (syncs["mask"] >> lanes.clip(0, 63).astype(np.uint64) & 1 != 0)
    mask: Array = (lanes >= 0) & (lanes < syncs["count"]) & named
    return mask


def barrier_lacks(ordering: Ordering, barrier: np.void) -> str:
    """Why a barrier does not apply to this memory."""
    has_flag = barrier["flags"] & FLAGS[ordering.space]
    return say("It lacks {needed}.", needed=scope_name(Scope.WORK_GROUP) if has_flag else flag_name(ordering.space))


def hand_over_advice(ordering: Ordering, first: CellAccess, second: CellAccess) -> list[Advice]:
    """Empty if no atomic seems meant to order the two."""
    accesses = ordering.run.accesses
    for sent, received in _signals(ordering, first, second):
        if sent >= first.row and (_is_awaited(ordering, received, second) or _is_fenced(ordering, sent, received)):
            return _HandOver(ordering, first, second, sent, received).faults()
    writer, reader = (first, second) if first.kind == Access.WRITE else (second, first)
    if writer.kind == Access.WRITE > reader.kind:
        for sent, received in _signals(ordering, writer, reader):
            if sent < writer.row and _is_awaited(ordering, received, reader):
                site, write = int(accesses["site"][sent]), on_line(ordering.run, accesses["site"][writer.row])
                text = say(
                    "The atomic on {line} signals too early: the write on {write} comes after it.",
                    line=on_line(ordering.run, site),
                    write=write,
                )
                return [Advice(text, (site,))]
    return []


def _signals(ordering: Ordering, sender: CellAccess, receiver: CellAccess) -> Iterator[tuple[int, int]]:
    """Rows of an atomic write on the sender's side, and of a read of that cell before the receiver's access.

    Between groups, any work-item may signal for its group. The receiver's own reads come first, the latest first.
    """
    rows = ordering.atomics[ordering.atomics < receiver.row]
    table = ordering.run.accesses[rows]
    side = ordering.size if ordering.scope_of(sender.item, receiver.item) == Scope.DEVICE else 1
    sends = (table["item"] // side == sender.item // side) & (table["kind"] == Access.ATOMIC)
    sends &= ~is_local(ordering.run, table) | (side == 1)
    reads = np.flatnonzero(
        (table["item"] // side == receiver.item // side) & np.isin(cells_of(table), cells_of(table[sends]))
    )
    reads = reads[np.argsort(table["item"][reads] == receiver.item, kind="stable")]
    sent_rows, sent_cells = rows[sends], cells_of(table[sends])
    for read in reads[::-1][:_MOST_READS_TRIED]:
        if len(earlier := sent_rows[(sent_cells == cells_of(table[read])) & (sent_rows < rows[read])]):
            yield sender.row if sender.row in earlier else int(earlier[-1]), int(rows[read])


def _is_awaited(ordering: Ordering, received: int, access: CellAccess) -> bool:
    """Whether the atomic polls its cell, or draws the last ticket. One that only counts or sums does neither."""
    accesses = ordering.run.accesses
    signal = accesses[received]
    rows = ordering.atomics[cells_of(accesses[ordering.atomics]) == cells_of(signal)]
    if ordering.run.regions[signal["region"]].space == "local":
        rows = rows[accesses["item"][rows] // ordering.size == signal["item"] // ordering.size]
    if signal["kind"] != Access.ATOMIC:
        return True
    if signal["tag"] >= FIRST_INPUT:
        return False
    table = accesses[rows]
    in_vain = (table["kind"] != Access.ATOMIC) | np.append(False, table["bits"][1:] == table["bits"][:-1])
    if (in_vain & (table["site"] == signal["site"])).any():
        return True
    launch = accesses[ordering.rows]
    groups = launch["item"][launch["site"] == accesses["site"][access.row]] // ordering.size
    is_last = received == rows[table["kind"] == Access.ATOMIC][-1]
    return bool(is_last and np.ptp(groups) == 0 < np.ptp(table["item"] // ordering.size))


def _is_fenced(ordering: Ordering, sent: int, received: int) -> bool:
    """Whether either work-item fences at all, which shows that it means to hand something over."""
    signals, syncs = ordering.run.accesses[[sent, received]], ordering.syncs
    orders = (syncs["kind"] >= SyncKind.FENCE) & (syncs["order"] != MemoryOrder.RELAXED)
    return bool(signals["tag"].max() < FIRST_INPUT and np.isin(syncs["item"][orders], signals["item"]).any())


class _HandOver:
    """An access, an atomic that is `sent` after it, an atomic that has `received` that, and another access."""

    def __init__(self, ordering: Ordering, first: CellAccess, second: CellAccess, sent: int, received: int) -> None:
        self.ordering, self.run = ordering, ordering.run
        self.rows = first.row, sent, received, second.row
        self.scope = ordering.scope_of(first.item, second.item)

    def faults(self) -> list[Advice]:
        first, sent, received, second = self.rows
        found = [
            self._narrow_atomic(sent),
            self._narrow_atomic(received),
            *(() if sent == first else self._side(MemoryOrder.RELEASE, first, sent)),
            *self._side(MemoryOrder.ACQUIRE, second, received),
        ]
        return list(dict.fromkeys(advice for advice in found if advice))

    def _line(self, row: np.void) -> str:
        return on_line(self.run, row["site"])

    def _narrow_atomic(self, row: int) -> Advice | None:
        scope = self.ordering.qualifiers(np.array([row]))["scope"][0]
        return too_narrow(self.ordering, "atomic", self.run.accesses[row], scope, self.scope)

    def _side(self, order: MemoryOrder, access_row: int, signal_row: int) -> Iterator[Advice]:
        """What is wrong with the release between an access and its signal, or with the acquire after a signal."""
        ordering, releases = self.ordering, order == MemoryOrder.RELEASE
        access, signal = self.run.accesses[access_row], self.run.accesses[signal_row]
        start, stop = (access, signal) if releases else (signal, access)
        between = say("between {start} and {stop}", start=self._line(start), stop=self._line(stop))
        barriers = barriers_between(ordering, start, stop)
        if access["item"] != signal["item"] and not len(barriers):
            text = say(
                "The atomic on {line} is another <work-item>'s. No barrier stands {between}.",
                line=self._line(signal),
                between=between,
            )
            yield Advice(text, (int(signal["site"]),))
            return
        fences = self._fences(access, signal, barriers)
        good = fences[ordering.applies(fences) & (fences["order"] & order != 0) & (_reach(fences) >= self.scope)]
        own_order = ordering.qualifiers(np.array([signal_row]))["order"][0] & order
        if not len(good) and not own_order:
            yield self._bad_fence(order, fences[fences["kind"] >= SyncKind.FENCE]) or self._no_fence(order, signal)
        needs_no_flag = (good["item"] == access["item"]) | (good["kind"] == SyncKind.MEM_FENCE) & (not releases)
        if access["item"] == signal["item"] or needs_no_flag.any() or ordering.applies(barriers).any():
            return
        text = say(
            "The barrier on {line} does not order {memory}.",
            line=self._line(barriers[-1]),
            memory=term(f"{ordering.space} memory"),
        )
        yield Advice(
            text + " " + barrier_lacks(ordering, barriers[-1]),
            (int(barriers["site"][-1]),),
        )

    def _fences(self, access: np.void, signal: np.void, barriers: Array) -> Array:
        """What could order the two: the barriers, and each work-item's fences on its own side of one of them."""
        syncs = self.ordering.syncs
        syncs = syncs[np.isin(syncs["kind"], (SyncKind.FENCE, SyncKind.MEM_FENCE))]
        start, stop = (access, signal) if access["tick"] < signal["tick"] else (signal, access)
        meetings = barriers["tick"] if start["item"] != stop["item"] else (start["tick"], stop["tick"])
        ticks = syncs["tick"]
        early = (syncs["item"] == start["item"]) & (start["tick"] < ticks) & (ticks < meetings[-1])
        late = (syncs["item"] == stop["item"]) & (meetings[0] < ticks) & (ticks < stop["tick"])
        return np.concatenate([barriers, syncs[early | late]])

    def _bad_fence(self, order: MemoryOrder, fences: Array) -> Advice | None:
        if not len(fences):
            return None
        fence, space = fences[-1], self.ordering.space
        if not fence["order"] & order:
            text = say("The fence on {line} is no {name}.", line=self._line(fence), name=_name(order))
        elif not self.ordering.applies(fences)[-1]:
            text = say(
                "The fence on {line} does not order {memory}. It lacks {flag}.",
                line=self._line(fence),
                memory=term(f"{space} memory"),
                flag=flag_name(space),
            )
        else:
            return too_narrow(self.ordering, "fence", fence, fence["scope"], self.scope)
        return Advice(text, (int(fence["site"]),))

    def _no_fence(self, order: MemoryOrder, signal: np.void) -> Advice:
        access = say("the access on {line} may take effect after", line=self._line(self.run.accesses[self.rows[0]]))
        text = say(
            "The {name} is missing: with no fence between them, {what} the atomic on {line}.",
            name=_name(order),
            what=access if order == MemoryOrder.RELEASE else "a later access may take effect before",
            line=self._line(signal),
        )
        return Advice(text, (int(signal["site"]),))


def _name(order: MemoryOrder) -> str:
    return "release" if order == MemoryOrder.RELEASE else "acquire"


def _reach(fences: Array) -> Array:
    return np.where(fences["kind"] == SyncKind.MEM_FENCE, Scope.DEVICE, fences["scope"])


def too_narrow(ordering: Ordering, what: str, row: np.void, scope: int, needed: Scope) -> Advice | None:
    """For a fence or an atomic, if its scope is less than is needed."""
    if scope >= needed:
        return None
    text = say(
        "The {what} on {line} has {scope}, which is too narrow: these <work-items> share only {needed}.",
        what=what,
        line=on_line(ordering.run, row["site"]),
        scope=scope_name(scope),
        needed=scope_name(needed),
    )
    return Advice(text, (int(row["site"]),))
