"""A compiled kernel: blocks of typed scalar instructions. Vectors and structs have one register a scalar."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np

from lab.plan import Language
from lab.program.ctype import CType
from lab.program.errors import CompilerWarning, Site
from lab.program.ordering import SyncKind


@dataclass(eq=False, slots=True)
class Register:
    dtype: np.dtype[Any]
    name: str = ""
    """The variable that it holds, if any."""
    is_pointer: bool = False
    lasting: bool = False
    """Its value is needed beyond the block that sets it."""
    function: str = ""
    """The helper function whose variable it holds. Empty for the kernel's own."""


Operand = Register | np.generic
Effect = Literal["pass", "combine", "convert", "define"]
"""What a computation does to a value's history. `define` forgets that its operand was never written."""


@dataclass(eq=False)
class Instruction:
    site: int = field(default=0, init=False)
    quiet: bool = field(default=False, init=False)
    """Inside `combine` or `map_value`, whose arithmetic is not traced."""

    @property
    def _reads(self) -> list[str]:
        kind: Any = type(self)
        return _read_fields(kind)

    @property
    def results(self) -> list[Register]:
        return _registers_in(getattr(self, "to", None))

    @property
    def operands(self) -> list[Register]:
        """The registers that it reads."""
        return [register for name in self._reads for register in _registers_in(getattr(self, name))]

    @property
    def is_shared(self) -> bool:
        """It is an atomic or a volatile read, by which a work-item can learn what another has done."""
        return isinstance(self, Atomic) or (isinstance(self, Load) and self.volatile)

    def substitute(self, others: dict[Register, Operand]) -> None:
        """Makes it read other operands in place of these registers."""
        for name in self._reads:
            setattr(self, name, _substituted(getattr(self, name), others))


@dataclass(eq=False)
class Move(Instruction):
    to: Register
    value: Operand


@dataclass(eq=False)
class Unset(Instruction):
    """A variable declared without a value."""

    to: Register


@dataclass(eq=False)
class Compute(Instruction):
    to: Register
    operation: str
    """Its name in `operations.py`."""
    args: tuple[Operand, ...]
    effect: Effect = "pass"
    settings: tuple[Any, ...] = ()
    """What else the operation needs to know, such as the rounding of a conversion."""

    @property
    def symbol(self) -> str:
        """Of a combination. Empty for any other computation."""
        return self.operation if self.effect == "combine" else ""


@dataclass(eq=False)
class Observe(Instruction):
    """Calls a Python function with the operands. Only an excerpt adds it, to its own copy of a kernel."""

    to: Register
    function: Callable[..., Any]
    args: tuple[Operand, ...]


@dataclass(eq=False)
class Select(Instruction):
    to: Register
    condition: Operand
    if_true: Operand
    if_false: Operand


@dataclass(eq=False)
class Query(Instruction):
    """`get_local_id` and its like."""

    to: Register
    name: str
    dimension: Operand


@dataclass(eq=False)
class Load(Instruction):
    to: tuple[Register, ...]
    pointer: Operand
    offsets: tuple[int, ...]
    volatile: bool
    align: int = 1
    """What the first address must be a multiple of, beyond the size of its scalar."""


@dataclass(eq=False)
class Store(Instruction):
    values: tuple[Operand, ...]
    pointer: Operand
    offsets: tuple[int, ...]
    align: int = 1


@dataclass(eq=False)
class Atomic(Instruction):
    to: Register
    operation: str
    pointer: Operand
    args: tuple[Operand, ...]
    needs_shared_cell: bool = False
    """It is one of CUDA's own, which a device cannot do in a thread's own memory."""


@dataclass(eq=False)
class Fence(Instruction):
    """A fence, or the order and the scope of the atomic just before it. The operands become a row of `SYNCS`."""

    flags: Operand
    order: Operand
    scope: Operand
    kind: SyncKind = SyncKind.FENCE


@dataclass(eq=False)
class Assert(Instruction):
    condition: Operand


@dataclass(eq=False)
class Print(Instruction):
    args: tuple[tuple[Operand, ...] | str, ...]
    """The format comes first. A string is given as its text, or else by its address."""


@dataclass(eq=False)
class Mark(Instruction):
    """Copies `values` to `to`, and records them as one combination of `left` and `right`, or one map of `left`."""

    to: tuple[Register, ...]
    values: tuple[Operand, ...]
    left: tuple[Operand, ...]
    right: tuple[Operand, ...]
    symbol: str


@dataclass(eq=False)
class Relabel(Instruction):
    """Gives a register, or the cell at an address, the history of a comparison that chose its value."""

    choice: Register
    target: Register | None = None
    pointer: Operand | None = None
    offset: int = 0


@dataclass(eq=False)
class Loop:
    site: int
    end: Block
    has_barrier: bool = False
    has_sync: bool = False
    polls: bool = False
    """It reads an atomic or volatile cell, so it may be waiting for another work-item."""


@dataclass(eq=False)
class Jump(Instruction):
    target: Block
    loop: Loop | None = None
    """Set where the jump starts a loop's next turn."""
    returns: bool = False
    """It is a `return` in a CUDA kernel that still has destructors to run. See `Exit`."""


@dataclass(eq=False)
class Branch(Instruction):
    condition: Operand
    if_true: Block
    if_false: Block
    chooses: bool = False
    """It only picks one of two values, so an undefined condition spoils that value and nothing else."""


@dataclass(eq=False)
class Sync(Instruction):
    """A barrier, shuffle or collective: a group or a sub-group meets here."""

    scope: Literal["work_group", "sub_group"]
    operation: str
    to: tuple[Register, ...]
    values: tuple[Operand, ...]
    extra: tuple[Operand, ...]
    """The lane of a shuffle, or the flags and the `Scope` of a barrier. CUDA's shuffles add their width."""
    target: Block
    mask: Operand | None = None
    """In CUDA, the lanes of the warp that meet."""
    name: str = ""
    """CUDA's name for it."""
    whole_grid: bool = False
    """It is a barrier that no group passes until all have reached one."""


@dataclass(eq=False)
class Exit(Instruction):
    returns: bool = False
    """It is a `return` in a CUDA kernel, after which no barrier waits for the thread."""


@dataclass(eq=False)
class Block:
    """Instructions that run straight through. The last one says where to go next."""

    instructions: list[Instruction] = field(default_factory=list)
    order: int = -1
    """Its place in the source. The earliest block runs first, which brings divergent work-items together again."""
    sites: tuple[int, ...] = ()

    @property
    def successors(self) -> set[Block]:
        match self.instructions[-1]:
            case Jump(target=target) | Sync(target=target):
                return {target}
            case Branch(if_true=if_true, if_false=if_false):
                return {if_true, if_false}
        return set()

    def __getstate__(self) -> dict[str, Any]:
        """The kernel stores the instructions, since pickle would follow the jumps by recursion."""
        return {"order": self.order, "sites": self.sites}


@dataclass(frozen=True, eq=False)
class Slot:
    """A kernel's parameter, or a variable that lives in memory. The machine presets its registers.

    CUDA's `extern __shared__` array has the space `dynamic`, and gets its size from the launch.
    """

    name: str
    type: CType
    space: str
    registers: tuple[Register, ...]
    contents: bytes = b""
    const: bool = False
    """It is a pointer to `const`."""
    pointers: tuple[tuple[int, Register], ...] = ()
    """Where `contents` holds an offset into another array, and the register with that array's address."""


@dataclass(eq=False)
class Kernel:
    name: str
    """With a template's arguments."""
    language: Language = "opencl"
    parameters: list[Slot] = field(default_factory=list)
    arrays: list[Slot] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    loop_sites: dict[int, int] = field(default_factory=dict)
    """For each site within a loop, the site of the innermost one."""
    halvings: set[int] = field(default_factory=set)
    """The sites that halve an integer."""
    dynamic_names: list[str] = field(default_factory=list)
    """Of its `extern __shared__` arrays."""
    warp_width: int | None = None
    group_shape: tuple[int, ...] | None = None
    """What `intel_reqd_sub_group_size` and `reqd_work_group_size` ask for."""
    most_threads: int | None = None
    """What `__launch_bounds__` allows in a block."""
    opted_bytes: int | None = None
    """The dynamic shared memory that its file asks for with `cudaFuncSetAttribute`."""
    warnings: tuple[CompilerWarning, ...] = ()

    def __getstate__(self) -> tuple[dict[str, Any], list[list[Instruction]]]:
        return vars(self), [block.instructions for block in self.blocks]

    def __setstate__(self, state: tuple[dict[str, Any], list[list[Instruction]]]) -> None:
        vars(self).update(state[0])
        for block, instructions in zip(self.blocks, state[1], strict=True):
            block.instructions = instructions

    def __str__(self) -> str:
        return "\n".join(_Listing(self).lines())

    @property
    def instructions(self) -> list[Instruction]:
        return [instruction for block in self.blocks for instruction in block.instructions]

    @property
    def dynamic_shared(self) -> CType | None:
        """The element of its `extern __shared__` array, if it has one."""
        return next((array.type.element for array in self.arrays if array.space == "dynamic"), None)

    @cached_property
    def is_cooperative(self) -> bool:
        """It has a barrier for the whole grid, so all its groups are resident together."""
        return any(isinstance(i, Sync) and i.whole_grid for i in self.instructions)

    def loops(self) -> list[tuple[Block, Block, Loop]]:
        """For each jump that starts a next turn: the block that it goes to, the block that it ends, and its loop."""
        ends = ((block, block.instructions[-1]) for block in self.blocks)
        return [(jump.target, block, jump.loop) for block, jump in ends if isinstance(jump, Jump) and jump.loop]

    @cached_property
    def polling_bodies(self) -> list[set[Block]]:
        """The blocks of each loop that polls. What can only lead out of it, as to a `break`, is no part of it."""
        found = []
        for top, bottom, loop in self.loops():
            if loop.polls:
                body, within = {bottom}, self.blocks[top.order : bottom.order]
                while leading_in := {other for other in within if body & other.successors} - body:
                    body |= leading_in
                found.append(body)
        return found

    @cached_property
    def polling_loops(self) -> list[set[int]]:
        """Their sites."""
        codes = ((i for block in body for i in block.instructions) for body in self.polling_bodies)
        return [{i.site for i in code if not isinstance(i, Jump)} for code in codes]


@cache
def _read_fields(kind: Any) -> list[str]:
    return [item.name for item in fields(kind) if item.name != "to" and re.search("Operand|Register", str(item.type))]


def _registers_in(thing: object) -> list[Register]:
    if type(thing) is tuple:
        return [register for part in thing for register in _registers_in(part)]
    return [thing] if type(thing) is Register else []


def _substituted(thing: Any, others: dict[Register, Operand]) -> Any:
    if type(thing) is tuple:
        return tuple(_substituted(part, others) for part in thing)
    return others.get(thing, thing) if type(thing) is Register else thing


class _Listing:
    """A kernel as text: one instruction a line, after its line of source."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.numbers: dict[Register, int] = {}

    def lines(self) -> Iterator[str]:
        yield f"kernel {self.kernel.name}"
        for slot in (*self.kernel.parameters, *self.kernel.arrays):
            yield f"  {slot.space} {slot.name}: {self.text(slot.registers)}"
        for block in self.kernel.blocks:
            yield f"{self.text(block)}:"
            for instruction in block.instructions:
                given = (item for item in fields(instruction) if item.init)
                parts = {item.name: getattr(instruction, item.name) for item in given}
                to = f"{self.text(parts.pop('to'))} = " if "to" in parts else ""
                shown = [self.text(part) for part in parts.values() if isinstance(part, np.generic) or part]
                line = self.kernel.sites[instruction.site].line
                yield f"{line:5}  {to}{type(instruction).__name__.lower()} {' '.join(shown)}".rstrip()

    def text(self, part: Any) -> str:
        match part:
            case Register():
                return f"{part.name}%{self.numbers.setdefault(part, len(self.numbers))}:{part.dtype.str[1:]}"
            case Block():
                return f"block {part.order}"
            case Loop():
                return "for the next turn"
            case tuple():
                return f"({', '.join(map(self.text, part))})"
        return str(part)
