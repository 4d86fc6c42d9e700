"""One trial run with roomy buffers, and what each array had done to it there."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lab.analysis import provenance
from lab.plan import Argument, Array, Buffer, Launch, Local, Plan, Source
from lab.program import instructions as ir
from lab.runs.kernel import argument
from lab.simulator import Recording, record
from lab.simulator.recording import FIRST_INPUT, Access

PROBED_GROUPS = 3
_TICKS = 40_000
"""A run that goes on for longer has shown enough."""
_ROOM_AN_ITEM = 64
_LEAST_ROOM = 16_384
_LONG_LOOP = 1000
_LOCAL_ROOM_AN_ITEM = 8


class Sizes(NamedTuple):
    """The work-items of a launch and of a group, along one dimension or two."""

    whole: tuple[int, ...]
    group: tuple[int, ...]


def named(kernel: ir.Kernel) -> dict[str, ir.Slot]:
    return {slot.name or f"argument {k + 1}": slot for k, slot in enumerate(kernel.parameters)}


def pointers(kernel: ir.Kernel, is_local: bool = False) -> dict[str, ir.Slot]:
    slots = named(kernel).items()
    return {name: slot for name, slot in slots if slot.type.kind == "pointer" and (slot.space == "local") == is_local}


def element(parameter: ir.Slot) -> np.dtype[Any]:
    """What a pointer points to. A vector is taken as its components."""
    target = parameter.type.element
    return target.dtype if target.kind == "vector" else target.numpy


def is_range(cells: Array) -> bool:
    """Whether these cells, in rising order, are all from the first on."""
    return bool(len(cells) and cells[-1] == len(cells) - 1)


@dataclass(frozen=True, eq=False)
class Probe:
    run: Recording
    group_size: int

    @classmethod
    def of(
        cls,
        source: Source,
        kernel: ir.Kernel,
        numbers: Mapping[str, Any],
        sizes: Sizes,
        inputs: Collection[str] | None = None,
        n: int = 0,
        is_ramp: bool = False,
    ) -> Probe:
        """Where the `inputs` are not known yet, every buffer is one and holds zeros and ones."""
        group_size = math.prod(sizes.group)
        groups = math.prod(sizes.whole) // group_size
        room = max(_ROOM_AN_ITEM * group_size * max(groups, 4), _LEAST_ROOM, n)
        buffers = []
        for name, slot in pointers(kernel).items():
            data = np.zeros(room, element(slot))
            data[1::2] = inputs is None
            if name in (inputs or ()):
                data[:] = np.arange(room) if is_ramp else np.resize(np.random.default_rng(0).integers(1, 10, 997), room)
            buffers.append(Buffer(name, data.dtype, room, data, is_input=inputs is None or name in inputs))
        args: list[Argument] = []
        for name, slot in named(kernel).items():
            if slot.type.kind != "pointer":
                args.append(argument(slot, numbers[name]))
            else:
                is_local = slot.space == "local"
                args.append(
                    Local(slot.type.element.numpy, _LOCAL_ROOM_AN_ITEM * group_size + 1024) if is_local else name
                )
        launch = Launch(source, kernel.name, sizes.whole, sizes.group, tuple(args), fits_a_device=True)
        if kernel.dynamic_shared:
            launch = replace(
                launch, shared_bytes=(_LOCAL_ROOM_AN_ITEM * group_size + 1024) * kernel.dynamic_shared.size
            )
        return cls(record(Plan(tuple(buffers), (launch,)), ticks=_TICKS), group_size)

    def accesses(self, name: str, group: int | None = None) -> Array:
        regions = [index for index, region in enumerate(self.run.regions) if region.name == name]
        rows: Array = self.run.accesses[np.isin(self.run.accesses["region"], regions)]
        return rows if group is None else rows[rows["item"] // self.group_size == group]

    def stores(self, name: str, group: int | None = None) -> Array:
        rows = self.accesses(name, group)
        stores: Array = rows[rows["kind"] >= Access.WRITE]
        return stores

    def cells(self, name: str, rows: Array) -> Array:
        """Those that the accesses touch, in rising order."""
        size = next((region.dtype.itemsize for region in self.run.regions if region.name == name), 1)
        return np.unique(rows["offset"] // size)

    def touched(self, name: str, group: int | None = None) -> Array:
        return self.cells(name, self.accesses(name, group))

    def written(self, name: str, group: int | None = None) -> Array:
        return self.cells(name, self.stores(name, group))

    def read(self, name: str, group: int | None = None) -> Array:
        rows = self.accesses(name, group)
        return self.cells(name, rows[rows["kind"] < Access.WRITE])

    def consumed(self, name: str, group: int | None = None) -> Array:
        """The cells of an input that were read while they still held the host's data."""
        rows, tags = self.accesses(name, group), self.run.input_tags[name]
        is_hosts = (rows["tag"] >= tags.start) & (rows["tag"] < tags.stop)
        return self.cells(name, rows[(rows["kind"] < Access.WRITE) & is_hosts])

    def used(self, name: str, group: int | None = None) -> Array:
        """The cells whose data is read. If the kernel reads no data at all, those that are written."""
        return self.consumed(name, group) if self._has_input else self.written(name, group)

    @cached_property
    def _has_input(self) -> bool:
        return any(len(self.consumed(name)) for name in self.run.input_tags)

    def extent(self, name: str) -> int:
        return int(self.touched(name).max(initial=-1)) + 1

    def who_reads(self, name: str) -> set[tuple[int, int]]:
        return set(self.accesses(name)[["item", "offset"]].tolist())

    def is_exhausted(self, name: str, group: int | None = None) -> bool:
        """Whether the reads of an input go on to the end of its buffer or of the run, and so show no end."""
        last_round = self.run.plan.buffer(name).size - self.run.launches[0].groups * self.group_size
        cells, is_busy_reading = self.consumed(name, group), 2 * len(self.accesses(name)) >= len(self.run.accesses)
        is_cut_short = not self.run.finished and is_busy_reading and len(cells) > _LONG_LOOP
        return is_cut_short or bool(cells.max(initial=0) >= last_round)

    def only_steers(self, name: str) -> bool:
        """Whether it holds whole numbers, of which none gets into a buffer."""
        stored = np.concatenate([self.stores(buffer.name)["tag"] for buffer in self.run.plan.buffers])
        held = provenance.inputs_of(self.run, np.unique(stored))
        own = self.run.input_tags.get(name, range(0))
        return self.run.plan.buffer(name).dtype.kind in "iu" and bool(held) and not any(tag in own for tag in held)

    def receives_input(self, name: str) -> bool:
        return bool((self.stores(name)["tag"] >= FIRST_INPUT).any())

    @property
    def has_rival_stores(self) -> bool:
        """Whether several work-items store in one cell of a buffer that is never read."""
        stores = (self.stores(b.name) for b in self.run.plan.buffers if not len(self.read(b.name)))
        plain = (np.unique(rows[["offset", "item"]][rows["kind"] == Access.WRITE]) for rows in stores)
        return any(len(np.unique(rows["offset"])) < len(rows) for rows in plain)

    @property
    def has_atomics(self) -> bool:
        return bool((self.run.accesses["kind"] >= Access.ATOMIC).any())

    @property
    def overflows_local_memory(self) -> bool:
        """Whether stores fall outside a local array, and more of them than an index that is off by one explains."""
        return any(
            fault.kind == "out-of-bounds"
            and fault.details.get("verb") == "writes"
            and (region := fault.details.get("region")) is not None
            and self.run.regions[region].space == "local"
            and fault.count >= max(self.group_size // 4, 2)
            for fault in self.run.faults
        )
