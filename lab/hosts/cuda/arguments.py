"""Reads a launch's arguments from the host, and finds the memory that the kernel can reach through them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lab.hosts.cuda.device import Launched
from lab.hosts.cuda.host import Host
from lab.hosts.cuda.memory import Allocation, Kind, Memory
from lab.hosts.watch.calls import Place
from lab.plan import NULL, Argument, Array, Inside
from lab.program.ctype import CType, Leaf
from lab.simulator.machine.memory import pointer_to, split


@dataclass(eq=False)
class Reached:
    """An allocation as one launch sees it. If the kernel may not use it, it has no bytes here."""

    name: str
    allocation: Allocation
    element: CType
    index: int
    """Among the buffers of the launch."""
    with_pointers: Array | None = None
    """Its bytes with the simulator's pointers in place of the host's, if its elements hold any."""

    @property
    def is_usable(self) -> bool:
        return self.allocation.kind != Kind.PAGEABLE and not self.allocation.freed_at


@dataclass
class Arguments:
    memory: Memory
    contents_of: Callable[[Allocation], Array]
    values: list[Argument] = field(default_factory=list)
    reached: dict[Allocation, Reached] = field(default_factory=dict)

    def read(self, launched: Launched, host: Host) -> Arguments:
        """A buffer is named like the host's variable, or else like the first parameter or member that points to it."""
        slots = launched.kernel.parameters
        addresses = host.read(launched.arguments, 8 * len(slots)).view(np.int64).tolist()
        for array in launched.kernel.arrays:
            if array.name in launched.variables and array.space in ("global", "constant"):
                self._reach(array.name, launched.variables[array.name], array.type.innermost)
        for slot, address in zip(slots, addresses, strict=True):
            data = host.read(address, slot.type.size)
            if slot.type.kind != "pointer":
                self._translate(data, slot.type, slot.name)
                dtype = slot.type.numpy
                self.values.append(data.view(dtype)[0] if dtype.itemsize == len(data) else np.void(data.tobytes()))
            elif pointer := int(data.view(np.int64)[0]):
                own, offset = self._follow(slot.name, pointer, slot.type.element)
                self.values.append(Inside(own.name, offset) if offset or own.allocation.is_variable else own.name)
            else:
                self.values.append(NULL)
        return self

    def _follow(self, name: str, pointer: int, element: CType) -> tuple[Reached, int]:
        allocation = self.memory.find(pointer) or Allocation(Kind.PAGEABLE, pointer, 0, Place("", 0))
        own = self._reach(name, allocation, element.innermost)
        return own, pointer - allocation.address if own.is_usable else 0

    def _reach(self, name: str, allocation: Allocation, element: CType) -> Reached:
        if allocation not in self.reached:
            name = allocation.name if not allocation.is_variable and self.memory.is_named_alone(allocation) else name
            while any(other.name == name for other in self.reached.values()):
                name += "'"
            own = self.reached[allocation] = Reached(name, allocation, element, len(self.reached))
            if own.is_usable and _pointers(element):
                own.with_pointers = self.contents_of(allocation).copy()
                self._translate(own.with_pointers, element, name + "[{}]")
        return self.reached[allocation]

    def _translate(self, data: Array, element: CType, name: str) -> None:
        """Bytes that are no address of the program stay as they are, since nobody may have written them."""
        for leaf in _pointers(element):
            for k, pointer in enumerate((column := _column(data, element, leaf)).tolist()):
                if 2**16 <= pointer < 2**48:
                    own, offset = self._follow(name.replace("{}", str(k)) + leaf.path, pointer, leaf.type.element)
                    column[k] = pointer_to(own.index) + offset

    def for_the_host(self, own: Reached, data: Array) -> Array:
        """A buffer's bytes after the launch, with the host's pointers again."""
        allocations, data = list(self.reached), data if own.with_pointers is None else data.copy()
        for leaf in _pointers(own.element):
            for k, pointer in enumerate((column := _column(data, own.element, leaf)).tolist()):
                index, offset = split(pointer)
                if 0 <= index < len(allocations):
                    column[k] = allocations[index].address + offset
        return data


def _pointers(element: CType) -> list[Leaf]:
    return [leaf for leaf in element.leaves if leaf.type.kind == "pointer"]


def _column(data: Array, element: CType, leaf: Leaf) -> Array:
    """That pointer of each element, as a view."""
    count = len(data) // element.size
    return np.ndarray(count, np.int64, data, leaf.offset if count else 0, (element.size,))
