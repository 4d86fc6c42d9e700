"""Runs barriers, shuffles and collectives, for teams that have met. A team is a group or a sub-group."""

from __future__ import annotations

from typing import Any

import numpy as np

from lab.plan import Array
from lab.program import instructions as ir
from lab.program.elementwise import anywhere, clamp, part
from lab.program.ordering import MemoryOrder, Scope, SyncKind, may_chain
from lab.simulator.machine.atomics import ranks
from lab.simulator.machine.state import ActiveLanes, ResidentGroups
from lab.simulator.recording import Undefined

_OPERATORS: dict[str, tuple[Any, str]] = {
    "add": (np.add, "+"), "min": (np.fmin, "min"), "max": (np.fmax, "max"),
    "any": (np.bitwise_or, "|"), "all": (np.bitwise_and, "&"),
    "or": (np.bitwise_or, "|"), "and": (np.bitwise_and, "&"), "xor": (np.bitwise_xor, "^"),
}  # fmt: skip
_OF_EVENTS = {"copy": SyncKind.COPY, "wait": SyncKind.WAIT}


def teams(resident: ResidentGroups, lanes: Array, scope: str) -> tuple[Array, Array]:
    """For each lane, the first lane of its team, and the team's size."""
    if scope not in resident.teams:
        size = resident.running.group_size
        width = size if scope == "work_group" else resident.running.warp_width
        firsts = np.arange(size) // width * width
        leaders = (resident.lanes[::size, None] + firsts).ravel()
        resident.teams[scope] = leaders, np.tile(np.minimum(size - firsts, width), resident.count // size)
    leaders, sizes = resident.teams[scope]
    return (leaders, sizes) if lanes is resident.lanes else (leaders[lanes], sizes[lanes])


def name_of(sync: ir.Sync) -> str:
    return sync.name or ("barrier" if sync.operation == "barrier" else f"{sync.scope}_{sync.operation}")


def meet_at(resident: ResidentGroups, sync: ir.Sync, lanes: Array, mask: int | None = None) -> None:
    """In CUDA, all these lanes came with the same `mask`."""
    active = ActiveLanes(resident, lanes)
    active.begin(sync)
    _meet(active, sync, mask)
    active.flush()


def _meet(c: ActiveLanes, i: ir.Sync, mask: int | None) -> None:
    if i.operation == "barrier" and not c.recorder.tracing:
        return
    leaders, sizes = teams(c.resident, c.lanes, i.scope)
    is_edge = np.ones(c.count + 1, bool)
    np.not_equal(leaders[1:], leaders[:-1], out=is_edge[1:-1])
    (edges,) = is_edge.nonzero()
    starts, present = edges[:-1], edges[1:] - edges[:-1]
    is_cuda = c.resident.running.kernel.language == "cuda"
    if mask is not None and len(unnamed := np.flatnonzero(mask >> c.lanes - leaders & 1 == 0)):
        c.fault("shuffle-inactive-lane", unnamed, operation=name_of(i), mask=mask)
    if i.operation == "copy":  # A copy that is given no event makes a new one.
        event = c.get(i.values[0])[0]
        c.set(i.to[0], event + (event == 0) * np.int64(c.recorder.tick), c.site + 1)
    if c.recorder.tracing:
        _end_step(c, i, leaders[starts], sizes[starts], starts, present, mask)
    if i.operation.startswith(("shuffle", "broadcast")):
        source = _cuda_source(c, i, c.lanes - leaders) if is_cuda else _opencl_source(c, i, c.lanes - leaders)
        _shuffle(c, i, leaders, sizes, source, mask)
    elif i.operation not in ("barrier", *_OF_EVENTS):
        if not is_cuda and len(short := np.flatnonzero(np.repeat(present, present) < sizes)):
            c.fault("shuffle-inactive-lane", short, operation=name_of(i))
        _fold(c, i, ranks(leaders), np.repeat(starts + present - 1, present))


def _end_step(
    c: ActiveLanes, i: ir.Sync, leaders: Array, sizes: Array, starts: Array, present: Array, mask: int | None
) -> None:
    latest = np.maximum.reduceat(c.steps, starts) if isinstance(c.steps, np.ndarray) else c.steps
    kind = SyncKind.SHUFFLE if i.operation.startswith("shuffle") else SyncKind.COLLECTIVE
    ordering: tuple[Any, ...] = 0, MemoryOrder.RELAXED, Scope.WORK_ITEM
    if i.operation == "barrier":
        kind = SyncKind.BARRIER if i.scope == "work_group" else SyncKind.SUB_GROUP_BARRIER
        flags, scope = (part(c.get(operand)[0], starts) for operand in i.extra)
        ordering = flags & 3, MemoryOrder.ACQ_REL, scope
    tick, launch, _, _, site = c.when()
    whole = 0 if mask is None else (1 << sizes) - 1
    named = 0 if mask is None else np.where(mask & whole == whole, 0, mask & whole)
    if i.operation in _OF_EVENTS:
        event = c.get(i.to[0] if i.operation == "copy" else i.values[0])[0]
        kind, named = _OF_EVENTS[i.operation], part(event, starts).astype(np.uint64)
    items = c.resident.items[leaders]
    c.recorder.syncs.add(len(starts), tick, launch, items, latest, site, kind, sizes, *ordering, named)
    flags, order, scope = ordering
    c.resident.record.has_chains |= bool(anywhere(may_chain(kind, order, scope, named)))
    if c.resident.screen:
        c.resident.screen.meet(c.lanes, present, kind, flags, scope, named)
    c.steps = (latest + 1).repeat(present) if isinstance(latest, np.ndarray) else latest + 1


def _lane_operand(c: ActiveLanes, operand: ir.Operand) -> Array:
    index, tag = c.get(operand)
    c.use(tag, "the lane of a shuffle")
    return c.spread(index).astype(np.int64)


def _moved(operation: str, own: Array, wanted: Array) -> Array:
    return {"shuffle_xor": own ^ wanted, "shuffle_up": own - wanted, "shuffle_down": own + wanted}.get(
        operation, wanted
    )


def _opencl_source(c: ActiveLanes, i: ir.Sync, own: Array) -> Array:
    wanted, scale = np.zeros(c.count, np.int64), 1
    for operand, extent in zip(i.extra, (*c.resident.running.launch.local_size, 1, 1), strict=False):
        wanted, scale = wanted + _lane_operand(c, operand) * scale, scale * extent
    return _moved(i.operation, own, wanted)


def _cuda_source(c: ActiveLanes, i: ir.Sync, own: Array) -> Array:
    """A lane that would read from beyond its segment keeps its own value. Only xor may read an earlier segment."""
    wanted, width = _lane_operand(c, i.extra[0]) & 31, _lane_operand(c, i.extra[1])
    if len(odd := np.flatnonzero((width < 1) | (width > 32) | (width & width - 1 != 0))):
        c.fault("shuffle-inactive-lane", odd, operation=name_of(i), width=int(width[odd[0]]))
        width[odd] = 32
    first = own - own % width
    source = _moved(i.operation, own, first + wanted % width if i.operation == "shuffle" else wanted)
    outside = source < first if i.operation == "shuffle_up" else source >= first + width
    return np.where(outside, own, source)


def _shuffle(c: ActiveLanes, i: ir.Sync, leaders: Array, sizes: Array, source: Array, mask: int | None) -> None:
    wanted = leaders + source
    found = clamp(wanted if c.whole else np.searchsorted(c.lanes, wanted), 0, c.count - 1)
    absent = (source < 0) | (source >= sizes) | (c.lanes[found] != wanted)
    missing = np.flatnonzero(absent if mask is None else absent | (mask >> source & 1 == 0))
    found[missing] = missing
    for register, operand in zip(i.to, i.values, strict=True):
        value, tag = (part(column, found) for column in c.get(operand))
        if len(missing) and c.recorder.tracing:
            tag = c.spread(tag)
            tag[missing] = c.undefined(
                missing, Undefined.INACTIVE_LANE, np.clip(source[missing], -(2**31), 2**31 - 1), sizes[missing]
            )
        c.set(register, value, tag)


def _fold(c: ActiveLanes, i: ir.Sync, rank: Array, last: Array) -> None:
    """A reduction is a tree of neighbours, and a scan is Sklansky's network."""
    function, symbol = _OPERATORS[i.operation.rpartition("_")[2]]
    values, tags = (c.spread(column).copy() for column in c.get(i.values[0]))
    if i.operation in ("any", "all"):
        values = (values != 0).astype(np.int32)
    is_scan, position, distance = i.operation.startswith("scan"), np.arange(c.count), 1
    while distance <= rank.max():
        if is_scan:
            to = right = np.flatnonzero(rank & distance)
            left = to - rank[to] % distance - 1
        else:
            to = left = np.flatnonzero((rank % (2 * distance) == 0) & (position + distance <= last))
            right = to + distance
        result = function(values[left], values[right])
        if c.tracing:
            tags[to] = c.combined(symbol, result, (values[left], tags[left]), (values[right], tags[right]), to)
        values[to], distance = result, distance * 2
    if not is_scan:
        values, tags = values[position - rank], tags[position - rank]
    elif "exclusive" in i.operation:
        values, tags = np.roll(values, 1), np.roll(tags, 1)
        values[rank == 0], tags[rank == 0] = _identity(symbol, values.dtype), c.site + 1
    c.set(i.to[0], values, tags)


def _identity(symbol: str, dtype: np.dtype[Any]) -> Any:
    lowest, highest = (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return {"+": 0, "min": highest, "max": lowest}[symbol]
