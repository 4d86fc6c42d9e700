"""The kernel under construction: its blocks and lines, and the signs of its integers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from lab import limits
from lab.compiler.llvm.debug import Location
from lab.compiler.llvm.module import Function, Module
from lab.compiler.preprocess import Expanded
from lab.plan import Language
from lab.program import instructions as ir
from lab.program.ctype import CType
from lab.program.errors import Site, SourceError
from lab.program.instructions import Block, Operand, Register
from lab.program.operations import meaning

NO_SITE = -1
"""Of a jump that no statement wrote. It gets the site of what comes before it."""


@dataclass(eq=False)
class Variable:
    """A private variable that lives in registers, one for each scalar."""

    key: Hashable
    type: CType
    registers: list[Register]
    pointers: dict[int, Pointer] = field(default_factory=dict)
    """By scalar, the pointer that it was last given. One to another `Variable` is known only while translating."""
    touched: set[int] = field(default_factory=set)
    query: str = ""
    """The work-item function that it stands for, if it is `threadIdx` or its like."""


@dataclass(eq=False)
class Static:
    """A variable that exists once. It gets memory only if its address is needed."""

    symbol: str
    contents: bytes
    is_known: bool
    """Nothing can change it, so it can be read while translating."""
    slot: ir.Slot | None = None
    is_started: bool = False
    """Its initialiser is being worked out, or has been."""


class Pointer(NamedTuple):
    base: Operand | Variable | Static
    offset: int = 0
    type: CType | None = None
    """It points to byte `inside` of such an object, as far as is known."""
    inside: int = 0


Scalar = Operand | Pointer | None
"""None is undefined."""
Value = list[Scalar]
"""One for each scalar of a type."""


@dataclass(eq=False)
class Frame:
    """One inlined call."""

    function: Function
    site: int
    """Of the call."""
    values: dict[str, Value] = field(default_factory=dict)
    starts: dict[str, Block] = field(default_factory=lambda: defaultdict(Block))
    ends: dict[str, Block] = field(default_factory=dict)
    """By LLVM's label, the blocks with which each of its blocks starts and ends."""


DecisionKind = Literal["if", "?:", "logical"]


class Decision(NamedTuple):
    """A branch that an `if`, a `?:`, or an `&&` or `||` wrote."""

    kind: DecisionKind
    frame: Frame
    arms: tuple[Block, ...]


class Outcome(NamedTuple):
    """An instruction that assigns a scalar, returns it, or makes it the value of a `?:`."""

    kind: Literal["assign", "return", "value"]
    frame: Frame


def constant(value: Any, dtype: np.dtype[Any]) -> np.generic:
    """The value in that type, wrapped around if it does not fit."""
    scalar: np.generic = np.asarray(value).astype(dtype).flat[0]
    return scalar


def with_sign(dtype: np.dtype[Any], sign: str) -> np.dtype[Any]:
    """`sign` is `i` or `u`. Anything else leaves the type as it is."""
    return np.dtype(f"{sign}{dtype.itemsize}") if dtype.kind in "iu" and sign in ("i", "u") else dtype


class Builder:
    def __init__(self, module: Module, text: Expanded, language: Language, in_memory: set[Hashable]) -> None:
        self.module, self.debug, self.text = module, module.debug, text
        self.kernel = ir.Kernel("", language)
        self.is_cuda = language == "cuda"
        self.truth = np.dtype(np.uint8 if self.is_cuda else np.int32)
        self.in_memory = in_memory
        """The keys of the variables whose address is needed. If it grows, the translation starts again."""
        self.frames: list[Frame] = []
        self.statics: dict[str, Static] = {}
        self.signless: set[Register] = set()
        """The results whose sign is still open. Their first use settles it."""
        self.copies: set[Register] = set()
        """The registers of clang's own copies and temporaries, which may be done away with."""
        self.vector_loads: set[ir.Instruction] = set()
        self.decisions: dict[ir.Instruction, Decision] = {}
        self.outcomes: dict[ir.Instruction, Outcome] = {}
        self.calling: set[Block] = set()
        """The blocks in which a function is called."""
        self.quiet = False
        self.site = 0
        self._sites: dict[Site, int] = {}
        self._count = 0
        self.block = Block()
        self.start(self.block)

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def at(self, record: str | None) -> None:
        """The instructions that follow belong to this place. In the lab's headers, that is the line that led there."""
        if record is None:
            return
        if (location := self.debug.location(record)) is None:
            self.site = self.frame.site
            return
        site = self.text.site(location.line)
        if site.file != self.text.main and len(self.frames) > 1:
            site = site._replace(main_line=self.kernel.sites[self.frame.site].main_line)
        self.site = self._sites.setdefault(site, len(self._sites))
        if self.site == len(self.kernel.sites):
            self.kernel.sites.append(site)

    def word_at(self, record: str | None) -> str:
        location: Location | None = self.debug.location(record) if record else None
        return self.text.word_at(*location) if location else ""

    def error(self, kind: str, message: str) -> SourceError:
        return SourceError(kind, message, self.kernel.sites[self.site])

    def spend(self) -> None:
        self._count += 1
        if self._count > limits.INSTRUCTIONS:
            message = f"the kernel has more than the limit of {limits.INSTRUCTIONS:,} instructions."
            raise self.error("step-limit", message)

    def emit(self, instruction: ir.Instruction) -> None:
        self.spend()
        instruction.site, instruction.quiet = self.site, self.quiet
        if self.signless:
            self.signless.difference_update(instruction.operands)
        self.block.instructions.append(instruction)

    def start(self, block: Block) -> None:
        block.order = len(self.kernel.blocks)
        self.kernel.blocks.append(block)
        self.block = block

    def leave(self, last: ir.Instruction, then: Block) -> None:
        self.emit(last)
        self.start(then)

    def compute(
        self,
        dtype: np.dtype[Any],
        operation: str,
        *args: Operand,
        effect: ir.Effect = "pass",
        settings: tuple[Any, ...] = (),
    ) -> Operand:
        if not any(isinstance(arg, Register) for arg in args):
            return constant(meaning(operation, dtype, settings)(*args), dtype)
        result = Register(dtype)
        self.emit(ir.Compute(result, operation, args, effect, settings))
        return result

    def combine(self, operation: str, left: Operand, right: Operand) -> Operand:
        return self.compute(left.dtype, operation, left, right, effect="combine")

    def select(self, condition: Operand, if_true: Operand, if_false: Operand) -> Operand:
        if not isinstance(condition, Register):
            return if_true if condition else if_false
        result = Register(if_true.dtype)
        self.emit(ir.Select(result, condition, if_true, if_false))
        return result

    def choose(self, result: Register, condition: Operand, if_true: Operand, if_false: Operand) -> None:
        """A `?:` whose arms are evaluated already. It may be a maximum or a minimum, so it starts as a branch."""
        arms, end = (Block(), Block()), Block()
        self.leave(branch := ir.Branch(condition, *arms), arms[0])
        self.decisions[branch] = Decision("?:", self.frame, arms)
        for value, then in ((if_true, arms[1]), (if_false, end)):
            self.emit(move := ir.Move(result, value))
            self.outcomes[move] = Outcome("value", self.frame)
            self.leave(ir.Jump(end), then)

    def query(self, name: str, dimension: Operand, dtype: np.dtype[Any]) -> Register:
        register = Register(dtype)
        self.emit(ir.Query(register, name, dimension))
        return register

    def copy(self, operand: Operand) -> Register:
        """The value as it is now, whatever happens to its register later."""
        self.emit(ir.Move(copy := Register(operand.dtype), operand))
        return copy

    def unsettled(self, result: Operand) -> Operand:
        """Leaves the sign of a new result to its first use."""
        if isinstance(result, Register) and result.dtype.kind in "iu":
            self.signless.add(result)
        return result

    def cast(self, operand: Operand, dtype: np.dtype[Any], *settings: Any) -> Operand:
        """C's conversion. Between integers of one width the IR has none, so it is put back here."""
        if isinstance(operand, Register) and operand in self.signless and with_sign(operand.dtype, dtype.kind) == dtype:
            self.signless.remove(operand)
            operand.dtype = dtype
        if operand.dtype == dtype:
            return operand
        return self.compute(dtype, "convert", operand, effect="convert", settings=settings)

    def common_type(self, operands: Sequence[Operand]) -> np.dtype[Any]:
        """As in C, an integer is unsigned if one of the operands is."""
        known = [
            operand.dtype for operand in operands if isinstance(operand, Register) and operand not in self.signless
        ]
        widest = max((operand.dtype for operand in operands), key=lambda dtype: dtype.itemsize)
        return with_sign(widest, "u" if any(d.kind == "u" and d.itemsize == widest.itemsize for d in known) else "i")
