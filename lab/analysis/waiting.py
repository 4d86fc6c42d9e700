"""Finds the loops in which one work-item may be waiting for another."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from lab.analysis.findings import on_line, who
from lab.analysis.ordering import Ordering, cells_of, is_atomic, is_local
from lab.plan import Array
from lab.program.ordering import Scope
from lab.report import say
from lab.simulator.recording import Access, Recording


class _Polls:
    """The atomic and volatile accesses of one launch, sorted by cell and then by time."""

    def __init__(self, run: Recording, launch: int) -> None:
        self.run, self.ordering = run, Ordering(run, launch, "global")
        self.loops = run.launches[launch].polling_loops
        rows = self.ordering.atomics
        table = run.accesses[rows]
        cells, copies = cells_of(table), table["item"] // self.ordering.size * is_local(run, table)
        order = np.lexsort((cells, copies))
        self.rows, self.table = rows[order], table[order]
        follows = np.append(False, (np.diff(cells[order]) == 0) & (np.diff(copies[order]) == 0))[: len(rows)]
        self.cell = np.cumsum(~follows)
        """Numbers the cells."""
        same_value = follows & (self.table["bits"] == np.roll(self.table["bits"], 1))
        self.changes = (self.table["kind"] == Access.ATOMIC) & ~same_value
        self.in_loop = np.isin(self.table["site"], [site for loop in self.loops for site in loop])


def groups_that_may_wait(run: Recording) -> Iterator[tuple[int, int]]:
    """Launches and groups: of those that poll, each line's first and last. Only an atomic can end a wait soundly."""
    for index, launch in enumerate(run.launches):
        if launch.atomics and not launch.grid_syncs:
            groups = {group for ends in launch.pollers.values() for group in ends}
            yield from ((index, group) for group in sorted(groups, reverse=True))


def last_poll(run: Recording, item: int) -> np.void | None:
    """In a run that was stopped: the read of global memory that the work-item's group kept making in vain."""
    size, rows = run.launches[-1].group_size, run.accesses
    own = (rows["launch"] == len(run.launches) - 1) & (rows["item"] // size == item // size)
    rows = rows[own & ~is_local(run, rows)]
    latest = rows[len(rows) * 3 // 4 :]
    reads = latest[is_atomic(latest["kind"])]
    if not len(reads):
        return None
    alike = reads[(reads["item"] == reads["item"][-1]) & (cells_of(reads) == cells_of(reads[-1]))]
    return alike[-1] if len(alike) > 1 and np.ptp(alike["bits"]) == 0 else None


def wait_within_a_warp(run: Recording) -> tuple[np.void, np.void] | None:
    """In the last launch: a poll, and the change that it awaits, which a lane of the same warp makes after the loop."""
    return next(_waits_within_a_warp(_Polls(run, len(run.launches) - 1)), None)


def _waits_within_a_warp(polls: _Polls) -> Iterator[tuple[np.void, np.void]]:
    """A read that is made again and again, and the change by a lane of the same warp, past the loop, that it awaits."""
    table, ordering = polls.table, polls.ordering
    for site in np.unique(table["site"][polls.in_loop & ~polls.changes]).tolist():
        loop = min((loop for loop in polls.loops if site in loop), key=len)
        releases = np.flatnonzero(polls.changes & ~np.isin(table["site"], list(loop)))
        reads = np.flatnonzero((table["site"] == site) & ~polls.changes)
        places = np.searchsorted(releases, reads)
        reads, ends = reads[places < len(releases)], releases[places[places < len(releases)]]
        warps = [ordering.team(table["item"][side], Scope.SUB_GROUP) for side in (reads, ends)]
        rivals = (warps[0] == warps[1]) & (table["item"][reads] != table["item"][ends])
        waits = rivals & (polls.cell[reads] == polls.cell[ends])
        if waits.any():
            waits &= _is_repeated(polls, polls.rows[reads], polls.rows[ends])
            yield from ((table[reads[k]], table[ends[k]]) for k in np.flatnonzero(waits)[:1])


def _is_repeated(polls: _Polls, rows: Array, after: Array) -> Array:
    """Whether the work-item's very next access is the same one again, and comes after another row."""
    launch = polls.run.accesses[polls.ordering.rows]
    order = np.argsort(launch["item"], kind="stable")
    following = np.empty_like(order)
    following[order] = np.roll(order, -1)
    following = following[rows - polls.ordering.rows.start]
    place = ["item", "site", "region", "offset"]
    is_later = following + polls.ordering.rows.start > after
    repeated: Array = is_later & (launch[place][following] == polls.run.accesses[place][rows])
    return repeated


def lock_step_note(run: Recording, poll: np.void, release: np.void) -> str:
    waiter, holder = (who(run, poll["launch"], row["item"], group_known=True) for row in (poll, release))
    return say(
        "On {line}, {waiter} waits for {cell}, which {holder} of the same warp changes only after that loop, on "
        "{release}. That hangs on a GPU whose warps move in lock step, since no lane goes on until all have left "
        "the loop.",
        line=on_line(run, poll["site"]),
        waiter=waiter,
        cell=run.regions[poll["region"]].cell(poll["offset"]),
        holder=holder,
        release=on_line(run, release["site"]),
    )
