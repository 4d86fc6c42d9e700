"""What happened in a simulated plan: who read, combined and wrote what, on which line and at which step.

Tables are NumPy structured arrays, in the order in which things happened. They share these columns:

- `tick` counts instructions. Work-items that ran one instruction together have the same tick.
- `launch` indexes `Recording.launches`, and `site` indexes `Recording.sites`.
- `item` is `group * group_size + local id`, both linear.
- `step` is a round between barriers or shuffles, or a turn of a loop that has neither. Steps are numbered
  through all launches, and only those in which something is read, combined or written have a number.
- `bits` and `type` hold a value exactly. `numbers` and `number` decode them.

A *tag* is the history of a value:

- below 0: undefined. Row `-tag - 1` of `origins` says why.
- 0: set by the host. Up to FIRST_INPUT: a constant, or computed from constants, at site `tag - 1`.
- from FIRST_INPUT: a cell of an input buffer. See `Recording.input_tags`.
- from `Recording.first_node`: row `tag - first_node` of `nodes`. In a recording that is not whole, that number is the
  longest chain of combinations that ends in the value.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from lab.floats import dtype_of
from lab.plan import Array, Plan
from lab.program.errors import CompilerWarning, Site
from lab.simulator.footprint import Footprint
from lab.simulator.schedule import Schedule

FIRST_INPUT = 1 << 20
POINTER_TYPE = ord("P")
WORD_BYTES = 8
"""Of the widest scalar."""
COPY, ADDRESS = "=", "address"
"""Symbols of a detailed recording's nodes: an assignment or a conversion, and the pointer of a store at its tick."""


class Access(IntEnum):
    READ = 0
    VOLATILE_READ = 1
    WRITE = 2
    ATOMIC = 3
    """Reads and writes. The row holds the cell's new value."""
    FAILED_SWAP = 4


RIVALS: dict[int, tuple[Access, ...]] = {
    Access.READ: (Access.WRITE, Access.ATOMIC),
    Access.VOLATILE_READ: (Access.WRITE,),
    Access.FAILED_SWAP: (Access.WRITE,),
    Access.WRITE: tuple(Access),
    Access.ATOMIC: (Access.WRITE, Access.READ),
}
"""What an access conflicts with, whatever its scope."""


class NodeKind(IntEnum):
    COMBINE = 0
    """At least one of `left` and `right` holds input."""
    MAP = 1
    """A call of `map_value` that changed its input. A map of the index alone has no input-bearing operand."""
    LOSS = 2
    """A conversion of `left` that changed its value."""
    RETRY = 3
    """A combination that a failed compare-and-swap threw away."""


class Undefined(IntEnum):
    UNWRITTEN = 0
    """Memory that nobody wrote, and nobody has read yet."""
    REPORTED = 1
    """Read out of bounds, which is a fault already."""
    MEMORY = 2
    VARIABLE = 3
    INACTIVE_LANE = 4


_WHEN = [("tick", "i4"), ("launch", "i2"), ("item", "i4"), ("step", "i4"), ("site", "i4")]
_VALUE = [("bits", "u8"), ("type", "u1")]

ACCESSES = np.dtype(
    [*_WHEN, ("kind", "u1"), ("region", "i2"), ("offset", "i4"), ("size", "u1"), ("tag", "i4"), *_VALUE]
)
"""One row for each scalar that is read or written in global or local memory. `offset` and `size` are in bytes."""

NODES = np.dtype([
    *_WHEN, ("kind", "u1"), ("symbol", "i4"), ("left", "i4"), ("right", "i4"), *_VALUE,
    ("left_bits", "u8"), ("left_type", "u1"), ("right_bits", "u8"), ("right_type", "u1"),
])  # fmt: skip
"""`left` and `right` are tags, and `symbol` indexes `Recording.names`. Of a struct, the first scalar is kept."""

SYNCS = np.dtype(
    [*_WHEN, ("kind", "u1"), ("count", "i4"), ("flags", "u1"), ("order", "u1"), ("scope", "u1"), ("mask", "u8")]
)
"""One row for each team of `count` work-items from `item` on. `step` is the step that the synchronisation ends.

`flags` names the address spaces that it orders, `order` is a `MemoryOrder` and `scope` a `Scope`. If only some lanes
of a sub-group take part, bit k of `mask` is set for work-item `item + k`. A mask of 0 stands for the whole team.
For an asynchronous copy and a wait, in which the whole group takes part, `mask` holds the event.
"""

ORIGINS = np.dtype([*_WHEN, ("kind", "u1"), ("where", "i4"), ("offset", "i4")])
"""`where` is a region for MEMORY, an index of `Recording.names` for VARIABLE, and a lane for INACTIVE_LANE."""

VARIABLES = np.dtype([*_WHEN, ("name", "i4"), *_VALUE])
"""Every assignment to a private variable, if `watch` was set.

`name` indexes `Recording.names`, where a helper function's variable is written `function:variable`.
"""


def rows_of_launch(table: Array, launch: int) -> slice:
    """NumPy's own search would first copy the whole column."""
    launches: Any = table["launch"]
    return slice(bisect_left(launches, launch), bisect_right(launches, launch))


def numbers(bits: Array, types: Array) -> Array:
    """The values of many rows, as float64."""
    result = np.zeros(len(bits))
    for code in np.unique(types):
        dtype, rows = dtype_of(code), types == code
        with np.errstate(invalid="ignore"):
            result[rows] = bits[rows].astype(f"u{dtype.itemsize}").view(dtype)
    return result


def number(bits: Any, code: Any) -> np.generic:
    """The value of one row, exactly."""
    dtype = dtype_of(code)
    exact: np.generic = np.uint64(bits).astype(f"u{dtype.itemsize}").view(dtype)
    return exact


class Region(NamedTuple):
    """A buffer, or an array of one launch. Local memory has one copy a group. The plan's buffers come first."""

    name: str
    space: str
    dtype: np.dtype[Any]
    size: int
    """In elements."""
    launch: int | None = None
    dynamic_names: tuple[str, ...] = ()
    """If it is CUDA's dynamic shared memory: the `extern __shared__` arrays, which all start here."""

    @property
    def is_dynamic(self) -> bool:
        return bool(self.dynamic_names)

    def cell(self, offset: int) -> str:
        """How a learner would name the element at a byte offset."""
        is_variable = self.size == 1 and self.space != "global" and not offset
        return self.name if is_variable else f"{self.name}[{offset // self.dtype.itemsize}]"


class Pass(NamedTuple):
    """Work-items that ran a block of instructions together. Instruction k has tick `tick + k` and site `sites[k]`."""

    tick: int
    launch: int
    sites: tuple[int, ...]
    items: Array
    steps: Any
    """One step for all, or an array with one for each item."""
    taken: Array | None
    """If the block ends in a branch at which the items part: who took it, packed by `np.packbits`."""


class Fault(NamedTuple):
    """The first time that something went wrong on a line. `count` work-items did it in that instruction."""

    kind: str
    tick: int
    launch: int
    item: int
    step: int
    site: int
    count: int  # type: ignore[assignment]
    details: dict[str, Any]


class Printed(NamedTuple):
    launch: int
    item: int
    text: str


@dataclass
class LaunchRecord:
    kernel: str
    group_size: int
    groups: int
    warp_width: int
    steps: range = range(0)
    warnings: tuple[CompilerWarning, ...] = ()
    polling_loops: tuple[frozenset[int], ...] = ()
    """The sites of each loop that reads an atomic or volatile cell."""
    parameters: tuple[str, ...] = ()
    loops: dict[int, int] = field(default_factory=dict)
    """For each site within a loop, the site of the innermost one."""
    halvings: set[int] = field(default_factory=set)
    """The sites that halve an integer."""
    grid_syncs: list[int] = field(default_factory=list)
    """The ticks at which the whole grid met. The groups of such a launch are all resident together."""
    contested: dict[int, Array] = field(default_factory=dict)
    """The regions that may have a race, each with a mask: of its words if it is global, and of the groups if local."""
    atomics: int = 0
    atomic_regions: set[int] = field(default_factory=set)
    """How many atomic operations ran, and where."""
    has_chains: bool = False
    """Something ran that can order more than a barrier of a whole team does."""
    pollers: dict[int, tuple[int, int]] = field(default_factory=dict)
    """For each site that may wait, the first and the last group that came there."""


@dataclass(eq=False)
class Recording:
    plan: Plan
    schedule: Schedule
    memory: dict[str, Array]
    """Every buffer as the last launch left it."""
    final_tags: dict[str, Array]
    """For each buffer, the tag of each cell at the end. It is below 0 where the cell is unwritten or undefined."""
    input_tags: dict[str, range]
    """For each input buffer, the tags of its cells."""
    first_node: int
    launches: list[LaunchRecord]
    regions: list[Region]
    sites: list[Site]
    names: list[str]
    accesses: Array
    nodes: Array
    syncs: Array
    origins: Array
    variables: Array
    passes: Sequence[Pass]
    faults: list[Fault] = field(default_factory=list)
    printed: list[Printed] = field(default_factory=list)
    footprints: dict[str, Footprint] = field(default_factory=dict)
    """Of each buffer that asks for one."""
    finished: bool = True
    """False if a fault stopped the run."""
    ticks: int = 0
    """About how many instructions were run. Work-items that run one together count once."""
    is_whole: bool = True
    """False if it has no `nodes`, and only some or none of the `accesses`, `syncs` and `passes`."""
    is_cut: bool = False
    """From some tick on, it lacks even the rows that were asked for."""

    @property
    def steps(self) -> int:
        return self.launches[-1].steps.stop if self.launches else 0

    @property
    def outputs(self) -> dict[str, Array]:
        return {buffer.name: self.memory[buffer.name] for buffer in self.plan.buffers if buffer.is_output}
