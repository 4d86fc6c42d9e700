"""What every work-item does in each step of a window. A large launch is gathered into columns."""

from __future__ import annotations

from enum import IntEnum
from itertools import groupby
from typing import Any

import numpy as np

from lab.analysis.findings import listing, plural
from lab.plan import Array
from lab.program.ordering import SyncKind
from lab.report import either, say, term, worded
from lab.simulator.recording import Access, NodeKind, Recording
from lab.views.scene.shapes import cell_name
from lab.views.scene.window import MOST_ITEMS, Window, cells_of, places


class Doing(IntEnum):
    """A work-item that does several of these in a step is shown doing the last."""

    FINISHED = 0
    WAITING = 1
    """Its whole warp has nothing to do, and has not finished."""
    IDLE = 2
    """Other lanes of its warp are busy."""
    POLLING = 3
    """It makes a volatile read."""
    WRITING = 4
    READING = 5
    COMBINING = 6
    ATOMIC = 7
    RETRYING = 8


_OF_ACCESS = np.array([Doing.READING, Doing.POLLING, Doing.WRITING, Doing.ATOMIC, Doing.RETRYING], np.uint8)
_MEETINGS = {
    SyncKind.BARRIER: either("barrier", cuda=term("barrier(CLK_LOCAL_MEM_FENCE)")),
    SyncKind.SUB_GROUP_BARRIER: either("warp barrier", cuda=term("sub_group_barrier(CLK_LOCAL_MEM_FENCE)")),
    SyncKind.SHUFFLE: "shuffle",
    SyncKind.COLLECTIVE: "collective",
    SyncKind.COPY: "asynchronous copy",
    SyncKind.WAIT: "wait for a copy",
}


def lanes(window: Window, index: int) -> dict[str, Any]:
    """One launch. Each row has a digit of `Doing` for each column, and the share of the column that is busy.

    Of a launch with a sample, the groups that ran lie side by side.
    """
    run, record = window.run, window.run.launches[index]
    sample = sorted(run.plan.launches[index].sample or ())
    count = (len(sample) or record.groups) * record.group_size
    per_column = 1 if count <= MOST_ITEMS else 1 << (-(-2 * count // MOST_ITEMS) - 1).bit_length()
    accesses, nodes, syncs = (table[table["launch"] == index] for table in (run.accesses, run.nodes, run.syncs))
    nodes, syncs = nodes[nodes["kind"] == NodeKind.COMBINE], syncs[syncs["kind"] < SyncKind.FENCE]
    for table in (accesses, nodes, syncs) if sample else ():
        groups, inside = np.divmod(table["item"], record.group_size)
        table["item"] = np.searchsorted(sample, groups) * record.group_size + inside
    items = np.arange(count)
    warps = items - items % record.group_size % record.warp_width
    last_step = _last_steps(warps, record.group_size, accesses, nodes, syncs)
    meetings = {kind: worded(name, run.plan.language) for kind, name in _MEETINGS.items()}
    starts, rows = np.arange(0, count, per_column), []
    for step in window.steps_of(index):
        touched, combined, met = (table[table["step"] == step] for table in (accesses, nodes, syncs))
        doing = np.zeros(count, np.uint8)
        np.maximum.at(doing, touched["item"], _OF_ACCESS[touched["kind"]])
        np.maximum.at(doing, combined["item"], np.uint8(Doing.COMBINING))
        busy = doing > 0
        warp_is_busy = np.bincount(warps[busy], minlength=count)[warps] > 0
        resting = np.where(warp_is_busy, Doing.IDLE, np.where(last_step >= step, Doing.WAITING, Doing.FINISHED))
        ends = [meetings[SyncKind(kind)] for kind in np.unique(met["kind"])]
        shares = np.add.reduceat(busy, starts, dtype=np.int64) / np.diff(starts, append=count)
        rows.append({
            "step": step,
            "doing": "".join(map(str, np.maximum.reduceat(np.where(busy, doing, resting), starts).tolist())),
            "shares": shares.round(3).tolist() if per_column > 1 else None,
            "busy": int(busy.sum()),
            "ends": ", ".join(ends),
            "story": _story(run, count, touched, combined, ends),
        })  # fmt: skip
    return {"perColumn": per_column, "rows": rows} | ({"sample": sample} if sample else {})


def _last_steps(warps: Array, group_size: int, accesses: Array, nodes: Array, syncs: Array) -> Array:
    """For each work-item, the last step in which its warp does something, or its group meets."""
    of_warp, of_group = np.full((2, len(warps)), -1, np.int32)
    for table in (accesses, nodes, syncs):
        np.maximum.at(of_warp, warps[table["item"]], table["step"])
    whole = syncs[syncs["count"] == group_size]
    np.maximum.at(of_group, whole["item"] // group_size, whole["step"])
    latest: Array = np.maximum(of_warp[warps], of_group[warps // group_size])
    return latest


def _story(run: Recording, count: int, accesses: Array, nodes: Array, ends: list[str]) -> str:
    """The step in a sentence or two."""
    reads, writes = accesses[accesses["kind"] < Access.WRITE], accesses[accesses["kind"] == Access.WRITE]
    atomics, deeds = accesses[accesses["kind"] >= Access.ATOMIC], []
    for verb, rows in (("read", reads), ("combine", nodes), ("write", writes), ("update", atomics)):
        if doers := np.unique(rows["item"]).tolist():
            names = [] if rows is nodes else [run.regions[region].name for region in np.unique(rows["region"])]
            what = listing(names) if len(names) <= 2 else f"{len(names)} arrays"
            deeds.append((doers, f"{verb}{'s' if len(doers) == 1 else ''} {what}".strip()))
    clauses = [
        f"{len(doers):,} {listing([deed for _, deed in own])}" for doers, own in groupby(deeds, lambda deed: deed[0])
    ]
    ending = f" Then a {listing(ends)}." if ends else ""
    everyone = worded(plural(count, say("<work-item>")), run.plan.language)
    return f"Of {everyone}, {'; '.join(clauses) or 'none touches data'}.{_queue(run, atomics)}{ending}"


def _queue(run: Recording, atomics: Array) -> str:
    if len(atomics) < 2:
        return ""
    cells = np.stack([atomics["region"], *places(run, atomics)])
    _, firsts, counts = np.unique(cells, axis=1, return_index=True, return_counts=True)
    name = cell_name(run, cells_of(run, atomics[firsts[[counts.argmax()]]])[0])
    failed = int((atomics["kind"] == Access.FAILED_SWAP).sum())
    retries = f", and {plural(failed, 'swap')} must be tried again" if failed else ""
    return f" {counts.max():,} atomics queue at {name}{retries}." if counts.max() > 1 else ""
