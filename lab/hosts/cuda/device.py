"""What the runtime asks of a device, once it knows that CUDA would take the call."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from lab.hosts.cuda.errors import Code
from lab.hosts.cuda.memory import Allocation, Side
from lab.hosts.watch.calls import Place
from lab.hosts.watch.conflicts import Command
from lab.hosts.watch.order import Turn
from lab.plan import Source
from lab.program.instructions import Kernel


def sizes_of(grid: tuple[int, ...], block: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The threads of the grid and of a block, along the axes that are used."""
    axes = max(k + 1 for k in range(3) if not k or grid[k] * block[k] > 1)
    return tuple(count * size for count, size in zip(grid[:axes], block, strict=False)), block[:axes]


@dataclass(frozen=True)
class Launched:
    source: Source
    kernel: Kernel
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared_bytes: int
    arguments: int
    """The address in the host of a list, which has the address of each argument."""
    variables: Mapping[str, Allocation]
    """Those of the kernel's file."""

    def __str__(self) -> str:
        axes = len(sizes_of(self.grid, self.block)[0])
        shapes = [sizes[0] if axes == 1 else sizes[:axes] for sizes in (self.grid, self.block)]
        return f"{self.kernel.name}<<<{', '.join(map(str, filter(None, (*shapes, self.shared_bytes))))}>>>"


class Device(Protocol):
    def allocate(self, allocation: Allocation, contents: bytes = b"") -> None:
        """A variable has contents from the start."""

    def free(self, allocation: Allocation) -> None: ...

    def copy(self, command: Command, target: Side, source: Side) -> None: ...

    def fill(self, command: Command, target: Side, value: int, is_whole_number: bool) -> None:
        """Each byte becomes the value's lowest."""

    def launch(self, launched: Launched, turn: Turn, place: Place) -> Code | None:
        """Gives the error that sticks, if the kernel crashes."""

    def host_has_waited(self) -> None: ...

    def seconds(self) -> float:
        """An estimate of the time that all commands since the first call of this would take."""
