"""Runs loads and stores."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from lab.plan import Array
from lab.program import instructions as ir
from lab.program.elementwise import EVERY, anywhere, everywhere, ordered, part
from lab.simulator.footprint import Verb
from lab.simulator.machine import instructions
from lab.simulator.machine.memory import Cells, region_of, split
from lab.simulator.machine.recorder import REPORTED, UNWRITTEN
from lab.simulator.machine.shadow import stamped_as
from lab.simulator.machine.state import ActiveLanes
from lab.simulator.recording import FIRST_INPUT, Access, Undefined

_READ, _WRITE, _ATOMIC = int(Access.READ), int(Access.WRITE), int(Access.ATOMIC)
_UNWRITTEN = np.int32(UNWRITTEN)


@dataclass(slots=True)
class Target:
    """The active lanes whose access lies within one region. For a single lane, the offset and position are ints."""

    cells: Cells
    which: Any
    offsets: Any
    positions: Any
    """The offsets, moved to the copy that belongs to each lane's group or to the lane itself."""


def targets(c: ActiveLanes, pointer: ir.Operand, offset: int, size: int, verb: str | None) -> list[Target]:
    """Lanes that point outside their region are left out, and reported if there is a `verb`."""
    address, tag = c.get(pointer)
    if type(tag) is not int:
        c.use(tag, "an address")
    first = int(address[0] if type(address) is ndarray else address) + offset
    if cells := c.resident.memory.get(region_of(first)):
        offsets = first - cells.start if c.single else c.spread(address) + (offset - cells.start)
        misses = cells.misses(offsets, size)
        if not (misses if c.single else anywhere(misses)):
            return [Target(cells, EVERY, offsets, _positions(c, cells, EVERY, offsets) if cells.is_copied else offsets)]
    return list(_by_region(c, c.spread(address) + offset, size, verb))


def _by_region(c: ActiveLanes, addresses: Array, size: int, verb: str | None) -> Iterator[Target]:
    regions, offsets = split(addresses)
    for region in (regions[:1] if everywhere(regions == regions[0]) else np.unique(regions)).tolist():
        cells, which = c.resident.memory.get(region), np.flatnonzero(regions == region)
        bad = cells.misses(offsets[which], size) != 0 if cells else np.ones(len(which), bool)
        if verb and bad.any():
            offset = int(offsets[which[bad][0]])
            c.fault("out-of-bounds", which[bad], region=region if cells else None, offset=offset, size=size, verb=verb)
        if cells and not bad.all():
            which, inside = which[~bad], offsets[which[~bad]]
            yield Target(cells, which, inside, _positions(c, cells, which, inside) if cells.is_copied else inside)


def _check_alignment(c: ActiveLanes, i: ir.Load | ir.Store, verb: str) -> None:
    """An access that leaves its region is reported scalar by scalar."""
    for target in targets(c, i.pointer, i.offsets[0], 1, None):
        cells, offsets = target.cells, np.atleast_1d(target.offsets)
        if (bad := (offsets % i.align != 0) & (offsets + i.align <= cells.size)).any():
            which, offset = np.arange(c.count)[target.which][bad], int(offsets[bad][0])
            c.fault("out-of-bounds", which, region=cells.index, offset=offset, size=i.align, verb=verb)


def refuse(c: ActiveLanes, target: Target, space: str, size: int, verb: str) -> None:
    """Reports an access that this kind of memory does not allow."""
    which, offset = np.arange(c.count)[target.which], int(np.ravel(target.offsets)[0])
    c.fault("out-of-bounds", which, region=target.cells.index, offset=offset, size=size, verb=verb, refused=space)


def _positions(c: ActiveLanes, cells: Cells, which: Any, offsets: Any) -> Any:
    lanes = c.lanes_at(which)
    copies = lanes // c.resident.running.group_size if cells.region.space == "local" else lanes
    return offsets + copies * cells.stride


def log(c: ActiveLanes, target: Target, kind: Any, values: Any, tags: Any) -> None:
    cells, recorder, offsets = target.cells, c.recorder, target.offsets
    count = c.count if target.which is EVERY else len(offsets)
    if cells.footprint:
        verb: Verb = "updates" if type(kind) is ndarray or kind > _WRITE else "writes" if kind == _WRITE else "reads"
        cells.footprint.add(verb, offsets, values.dtype.itemsize, recorder.sites[c.site].main_line)
    if cells.is_logged:
        dtype = values.dtype
        if screen := c.resident.screen:
            stamped = _ATOMIC if type(kind) is ndarray else kind  # A failed swap has no rival that an update lacks.
            if kind is not _READ and kind is not _WRITE and c.site in (scopes := c.resident.running.scopes):
                stamped = stamped_as(stamped, cells.region.space, scopes[c.site])
            screen.note(cells, stamped, dtype.itemsize, c.lanes_at(target.which), target.positions, count)
        if not recorder.keeps_rows:
            return
        offsets = offsets if type(offsets) is int else offsets.astype(np.int32)
        what = kind, cells.index, offsets, dtype.itemsize, tags, values, dtype
        recorder.accesses.append(count, c.when(target.which) + what)
    elif recorder.watching and kind is _WRITE:
        names = np.array([recorder.name(_private_name(cells, offset)) for offset in np.atleast_1d(offsets).tolist()])
        recorder.variables.add(count, *c.when(target.which), names, values, values.dtype)


def _private_name(cells: Cells, offset: int) -> str:
    dtype = cells.region.dtype
    members = [name for name, (_, at, *_) in (dtype.fields or {}).items() if at == offset % dtype.itemsize]
    return ".".join([cells.region.cell(offset - offset % dtype.itemsize), *members[:1]]).replace(".[", "[")


def tags_at(c: ActiveLanes, target: Target, size: int) -> Any:
    """The tags that a read sees. Unwritten memory gets an origin here, in case its value is ever used."""
    tags = target.cells.load_tags(target.positions, size)
    if not anywhere(tags == _UNWRITTEN):
        return tags
    each, fresh = np.atleast_1d(tags), np.flatnonzero(tags == UNWRITTEN)
    which = np.arange(c.count)[target.which][fresh]
    each[fresh] = c.undefined(which, Undefined.MEMORY, target.cells.index, part(target.offsets, fresh))
    return each if np.ndim(tags) else each[0]


def follow_atomics(c: ActiveLanes, target: Target, updates: bool) -> None:
    """Moves work-items on to the step of the atomic update that they see, so that no effect precedes its cause."""
    if c.site in c.resident.running.polling_sites:
        c.may_wait()
    if not c.recorder.is_whole:
        return
    cells, words = target.cells, target.positions % len(target.cells.bytes) >> 2
    if cells.atomic_steps is None:
        if not updates:
            return
        cells.atomic_steps = np.zeros(len(cells.bytes) // 4, np.int32)
    _, steps = ordered(part(c.steps, target.which), cells.atomic_steps[words])
    if updates:
        np.maximum.at(cells.atomic_steps, words, steps)
    if target.which is EVERY:
        c.steps = steps if type(steps) is np.ndarray else int(steps)
    else:
        c.steps = c.spread(c.steps).copy()
        c.steps[target.which] = steps


def gather(c: ActiveLanes, register: ir.Register, found: list[tuple[Any, Any, Any]]) -> None:
    """Sets a register from the (lanes, values, tags) of each target."""
    if len(found) == 1 and found[0][0] is EVERY:
        c.set(register, found[0][1], found[0][2])
        return
    all_values, all_tags = np.zeros(c.count, register.dtype), np.full(c.count, REPORTED, np.int32)
    for which, values, tags in found:
        all_values[which], all_tags[which] = values, tags
    if c.single:
        all_values, all_tags = all_values[0], all_tags[0]
    c.set(register, all_values, all_tags if c.recorder.tracing else 0)


def bind_load(i: ir.Load, is_guess: bool) -> instructions.Bound:
    """The first guess of a compare-and-swap is recorded as a volatile read, which no atomic races with."""
    scalars = [(to, to.dtype, to.dtype.itemsize, offset) for to, offset in zip(i.to, i.offsets, strict=True)]
    pointer, volatile, kind = (
        i.pointer,
        i.volatile,
        int(Access.VOLATILE_READ if i.volatile or is_guess else Access.READ),
    )

    def load(c: ActiveLanes) -> None:
        if i.align > 1:
            _check_alignment(c, i, "reads")
        for register, dtype, size, offset in scalars:
            found = []
            for target in targets(c, pointer, offset, size, "reads"):
                values, tags = target.cells.load(target.positions, dtype), 0
                if c.recorder.tracing:
                    if volatile:
                        follow_atomics(c, target, updates=False)
                    tags = tags_at(c, target, size)
                    log(c, target, kind, values, tags)
                found.append((target.which, values, tags))
            gather(c, register, found)

    return load


def bind_store(i: ir.Store) -> instructions.Bound:
    scalars = [(value, value.dtype.itemsize, offset) for value, offset in zip(i.values, i.offsets, strict=True)]
    pointer = i.pointer

    def store(c: ActiveLanes) -> None:
        if i.align > 1:
            _check_alignment(c, i, "writes")
        for operand, size, offset in scalars:
            value, tag = c.get(operand)
            for target in targets(c, pointer, offset, size, "writes"):
                if target.cells.index in c.resident.running.read_only:
                    refuse(c, target, "constant", size, "writes")
                    continue
                which = target.which
                values, tags = (value, tag) if which is EVERY else (part(value, which), part(tag, which))
                c.resident.running.changes += target.cells.store(target.positions, values)
                if c.recorder.tracing:
                    target.cells.store_tags(target.positions, size, tags)
                    log(c, target, _WRITE, values, tags)

    return store


def relabel(c: ActiveLanes, i: ir.Relabel) -> None:
    if i.pointer is None:
        instructions.relabel(c, i)
    elif not isinstance(chosen := c.get(i.choice)[1], int):
        size = i.choice.dtype.itemsize
        for target in targets(c, i.pointer, i.offset, 1, None):
            tags = part(chosen, target.which)
            keep = ((tags >= FIRST_INPUT) | (tags < 0)) & (target.offsets + size <= target.cells.size)
            if anywhere(keep):
                target.cells.store_tags(part(target.positions, keep), min(size, target.cells.grain), part(tags, keep))
