"""CUDA's rules for who waits for whom: masks name the lanes of a warp, and threads that have returned do not count."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lab.plan import Array
from lab.program import instructions as ir
from lab.program.elementwise import everywhere
from lab.simulator.machine import collectives
from lab.simulator.machine.state import RUNNING, ActiveLanes, ResidentGroups

Party = tuple[ir.Sync, Array]
"""Lanes that wait at one call."""


def excused(resident: ResidentGroups, laps: Array, order: int) -> Array:
    """The threads that returned before they came to this barrier, given the turn in which each block has reached it.

    One that returns after it, or runs to the kernel's end, has gone round the barrier.
    """
    reached, exits = laps[resident.slots], resident.exits
    returned: Array = (exits >= 0) & ((resident.laps < reached) | ((resident.laps == reached) & (exits < order)))
    return returned


def masks_of(resident: ResidentGroups, party: Party) -> Array:
    sync, lanes = party
    assert sync.mask is not None
    active = ActiveLanes(resident, lanes)
    return active.spread(active.get(sync.mask)[0]).astype(np.int64)


def _bits(resident: ResidentGroups, lanes: Array) -> Array:
    """For each first lane of a warp, which of these lanes the warp has."""
    leaders = collectives.teams(resident, lanes, "sub_group")[0]
    return np.bincount(leaders, 1 << lanes - leaders, resident.count).astype(np.int64)


def awaited(resident: ResidentGroups, lanes: Array, mask: int) -> Array:
    """For each of the lanes that came with this mask, the bits of those that it names and that are still to come."""
    alive = _bits(resident, np.flatnonzero(resident.exits == RUNNING))
    missing: Array = (alive & mask & ~_bits(resident, lanes))[collectives.teams(resident, lanes, "sub_group")[0]]
    return missing


def meetings(resident: ResidentGroups, parties: list[Party]) -> Iterator[tuple[int, list[Party]]]:
    """Each mask, with the lanes that came with it and wait for nobody else."""
    masks = [masks_of(resident, party) for party in parties]
    given = np.concatenate(masks)
    is_one_mask = everywhere(given == given[0])
    if is_one_mask and len(given) == resident.count:  # All have come, so nobody waits.
        yield int(given[0]), parties
        return
    for mask in (given[:1] if is_one_mask else np.unique(given)).tolist():
        came = [lanes[own == mask] for (_, lanes), own in zip(parties, masks, strict=True)]
        everyone = np.concatenate(came)
        complete = np.zeros(resident.count, bool)
        complete[everyone] = awaited(resident, everyone, mask) == 0
        met = [(sync, lanes[complete[lanes]]) for (sync, _), lanes in zip(parties, came, strict=True)]
        if met := [party for party in met if len(party[1])]:
            yield mask, met


def kind_of(sync: ir.Sync) -> object:
    """Calls of one kind meet even from different lines, as they do since Volta."""
    return sync.name, tuple(operand.dtype for operand in (*sync.values, *sync.extra))


def meet(resident: ResidentGroups, mask: int, parties: list[Party]) -> None:
    sync, lanes = parties[0]
    if len(parties) == 1:
        collectives.meet_at(resident, sync, lanes, mask)
        return
    to, values, extra = (
        tuple(ir.Register(operand.dtype, lasting=True) for operand in operands)
        for operands in (sync.to, sync.values, sync.extra)
    )
    for own, its_lanes in parties:
        _copy(resident, its_lanes, (*values, *extra), (*own.values, *own.extra))
    common = replace(sync, to=to, values=values, extra=extra)
    common.site, common.quiet = sync.site, sync.quiet
    collectives.meet_at(resident, common, np.sort(np.concatenate([party[1] for party in parties])), mask)
    for own, its_lanes in parties:
        _copy(resident, its_lanes, own.to, to)
    for register in (*to, *values, *extra):
        resident.values.pop(register, None)
        resident.tags.pop(register, None)
        resident.owned.discard(register)


def _copy(resident: ResidentGroups, lanes: Array, to: tuple[ir.Register, ...], values: tuple[ir.Operand, ...]) -> None:
    active = ActiveLanes(resident, lanes)
    for register, operand in zip(to, values, strict=True):
        active.set(register, *active.get(operand))
    active.flush()
