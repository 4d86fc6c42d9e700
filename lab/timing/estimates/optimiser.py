"""What is left of each instruction once a compiler has done what every compiler does.

It works out constants, unrolls loops whose turns it can count, moves out of a loop what does not change in it,
computes nothing twice, folds constant offsets into addresses, and starts independent loads together.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np

from lab.program import instructions as ir

LOADS_IN_FLIGHT = 4
"""The turns of a simple loop that a compiler unrolls, so that their loads wait together."""
_DIVISION_BY_CONSTANT = 4
"""A multiplication and some shifts."""
_SLOW = {
    "sqrt",
    "rsqrt",
    "cbrt",
    "exp",
    "exp2",
    "log",
    "log2",
    "log10",
    "sin",
    "cos",
    "tan",
    "tanh",
    "pow",
    "powr",
    "pown",
    "safe length",
    "unit lane",
}

Kind = Literal["simple", "multiply", "divide", "double", "memory", "barrier", "shuffle", "collective"]


class Known(IntEnum):
    """When a value is known. A result is known no earlier than its operands."""

    COMPILING = 0
    LAUNCHING = 1
    """The same in a whole group, like an argument."""
    PER_ITEM = 2
    FROM_DATA = 3


@dataclass(frozen=True)
class Compiled:
    kind: Kind
    count: float = 1
    waits: float = 0
    """The share of a memory's latency for which the warp waits here."""


class Optimiser:
    """`spaces` says, by site, which instructions reach global or local memory. Private arrays become registers."""

    def __init__(self, kernel: ir.Kernel, spaces: Mapping[int, str]) -> None:
        self.kernel, self.spaces = kernel, spaces
        self.code = [(block.order, i) for block in kernel.blocks for i in block.instructions]
        self.loops = [range(top.order, last.order + 1) for top, last, _ in kernel.loops()]
        self.writes: dict[ir.Register, list[tuple[int, ir.Instruction]]] = defaultdict(list)
        self.readers: dict[ir.Register, list[ir.Instruction]] = defaultdict(list)
        for order, instruction in self.code:
            for register in instruction.results:
                self.writes[register].append((order, instruction))
            for register in _operands(instruction):
                self.readers[register].append(instruction)
        self.known = {register: Known.LAUNCHING for slot in kernel.parameters for register in slot.registers}
        self._find_when_known()

    def when(self, operand: ir.Operand) -> Known:
        return self.known.get(operand, Known.COMPILING) if isinstance(operand, ir.Register) else Known.COMPILING

    def _find_when_known(self) -> None:
        deciders = {register: self._deciders(register) for register, writes in self.writes.items() if len(writes) > 1}
        changed = True
        while changed:
            changed = False
            for _, instruction in self.code:
                for register in instruction.results:
                    control = min(max(map(self.when, deciders.get(register, ())), default=0), Known.PER_ITEM)
                    if (level := max(self._of_result(instruction), Known(control))) > self.when(register):
                        self.known[register], changed = level, True

    def _deciders(self, register: ir.Register) -> list[ir.Operand]:
        """The conditions that decide which of a variable's assignments was the last."""
        orders = [order for order, write in self.writes[register] if not isinstance(write, ir.Unset)]
        found = []
        for block in self.kernel.blocks:
            if isinstance(branch := block.instructions[-1], ir.Branch):
                end = max(branch.if_true.order, branch.if_false.order)
                inside = sum(block.order < order < end for order in orders)
                around = self._loop_of(block.order)
                leaves = any(order in around for order in orders) and self._leaves(block.order, end, around)
                if 0 < inside < len(orders) or (leaves and not all(order in around for order in orders)):
                    found.append(branch.condition)
        return found

    def _leaves(self, order: int, end: int, loop: range) -> bool:
        """Whether the branch ends the loop, by itself or with a `break`."""
        jumps = (block.instructions[-1] for block in self.kernel.blocks[order + 1 : end])
        return end not in loop or any(isinstance(j, ir.Jump) and j.target.order not in loop for j in jumps)

    def _of_result(self, instruction: ir.Instruction) -> Known:
        operands = max(map(self.when, _operands(instruction)), default=Known.COMPILING)
        if isinstance(instruction, ir.Query):
            return (
                Known.PER_ITEM
                if instruction.name.endswith("_id") and instruction.name != "group_id"
                else Known.LAUNCHING
            )
        if instruction.site in self.spaces:
            return Known.FROM_DATA
        return max(operands, Known.PER_ITEM) if isinstance(instruction, ir.Load | ir.Sync) else operands

    def _loop_of(self, order: int) -> range:
        """The blocks of the innermost loop around a block."""
        return min((loop for loop in self.loops if order in loop), key=len, default=range(0))

    def compile(self) -> dict[int, Compiled]:
        """By site, the instructions that cost anything."""
        compiled: dict[int, Compiled] = {}
        numbers: dict[ir.Register, Hashable] = {}
        seen: set[Hashable] = set()
        hoisted: set[ir.Register] = set()
        waits = dict(self._waits())
        for order, instruction in self.code:
            loop = self._loop_of(order)
            if isinstance(instruction, ir.Move | ir.Compute | ir.Query) and len(self.writes[instruction.to]) == 1:
                number = numbers[instruction.to] = self._value_number(instruction, numbers)
                changing = (r for r in self._inputs(instruction) if r not in hoisted)
                if loop and not any(at in loop for register in changing for at, _ in self.writes.get(register, ())):
                    hoisted.add(instruction.to)
                if number in seen or instruction.to in hoisted:
                    continue
                seen.add(number)
            if instruction.site in self.spaces:
                compiled[instruction.site] = Compiled("memory", 1, waits.get(instruction.site, 0))
            elif cost := self._cost(instruction):
                compiled[instruction.site] = cost
        return compiled

    def _inputs(self, i: ir.Instruction) -> list[ir.Register]:
        """Addresses that differ by a constant are one address."""
        is_offset = isinstance(i, ir.Compute) and self._is_offset(i)
        return [register for register in _operands(i) if not is_offset or self.when(register) > Known.COMPILING]

    def _value_number(self, i: ir.Move | ir.Compute | ir.Query, numbers: Mapping[ir.Register, Hashable]) -> Hashable:
        """Two instructions with the same number give the same value."""

        def of(operand: ir.Operand) -> Hashable:
            if not isinstance(operand, ir.Register):
                constant: float = operand.item()
                return constant
            if len(self.writes.get(operand, ())) <= 1:
                return numbers.get(operand, operand)
            return operand, sum(write.site < i.site for _, write in self.writes[operand])

        if isinstance(i, ir.Query):
            return i.name, of(i.dimension)
        if isinstance(i, ir.Move) or _is_integer_cast(i):
            return of(i.value if isinstance(i, ir.Move) else i.args[0])
        if self._is_offset(i):
            return of(max(i.args, key=self.when))
        return hash((i.operation, i.settings, i.to.dtype, *map(of, i.args)))

    def _cost(self, i: ir.Instruction) -> Compiled | None:
        match i:
            case ir.Sync(operation="barrier"):
                return Compiled("barrier") if i.scope == "work_group" else Compiled("simple")
            case ir.Sync():
                words = max(sum(-(-value.dtype.itemsize // 4) for value in i.values), 1)
                return Compiled("collective" if i.operation.startswith(("reduce", "scan")) else "shuffle", words)
            case ir.Branch() if self.when(i.condition) > Known.COMPILING:
                return Compiled("simple")
            case ir.Select() if self.when(i.to) > Known.COMPILING:
                return Compiled("simple")
            case ir.Query() if i.name.endswith("_id"):  # A size is a constant of the launch, and needs no instruction.
                return Compiled("simple")
            case ir.Compute() if self.when(i.to) > Known.COMPILING and not _is_integer_cast(i):
                return None if self._is_offset(i) else self._arithmetic(i)
        return None

    def _is_offset(self, i: ir.Compute) -> bool:
        """An address takes a constant offset for free."""
        if i.symbol not in ("+", "-") or min(map(self.when, i.args)) > Known.COMPILING:
            return False
        return self._is_index(i.to)

    def _is_index(self, register: ir.Register) -> bool:
        readers = self.readers[register]
        addresses = [reader.to for reader in readers if isinstance(reader, ir.Compute) and not reader.symbol]
        users = [user for address in addresses for user in self.readers[address]]
        return len(addresses) == len(readers) and all(user.site in self.spaces for user in users)

    def _arithmetic(self, i: ir.Compute) -> Compiled:
        """Indices count as 32-bit numbers, whatever their type."""
        dtype, last = i.args[0].dtype, i.args[-1]
        is_shift = self.when(last) == Known.COMPILING and (isinstance(last, ir.Register) or _is_power_of_two(last))
        words = 2 if dtype.itemsize == 8 and self.when(i.args[0]) == Known.FROM_DATA else 1
        if i.operation in _SLOW or (i.symbol in ("/", "%") and self.when(last) > Known.COMPILING):
            return Compiled("divide", words)
        if dtype == np.float64:
            return Compiled("double")
        if i.symbol in ("/", "%") and not is_shift:
            return Compiled("simple", words * _DIVISION_BY_CONSTANT)
        multiplies = i.symbol == "*" and dtype.kind != "f" and min(map(self.when, i.args)) > Known.COMPILING
        return Compiled("multiply" if multiplies else "simple", words)

    def _waits(self) -> Iterator[tuple[int, float]]:
        """A load joins the one before it, unless a barrier, a loop's edge or a store lies between them."""
        in_flight: set[str] = set()
        loop = range(0)
        for order, i in self.code:
            if isinstance(i, ir.Sync) or self._loop_of(order) != loop:
                in_flight, loop = set(), self._loop_of(order)
            if (space := self.spaces.get(i.site)) is None:
                continue
            if isinstance(i, ir.Load) and self.when(i.pointer) < Known.FROM_DATA:
                if space not in in_flight:
                    yield i.site, 1 / LOADS_IN_FLIGHT if loop and self._only_loads(loop, space) else 1
                in_flight.add(space)
            else:
                in_flight.discard(space)
                yield i.site, float(any(self.readers[register] for register in i.results))

    def _only_loads(self, loop: range, space: str) -> bool:
        code = [i for order, i in self.code if order in loop]
        stores = any(self.spaces.get(i.site) == space and not isinstance(i, ir.Load) for i in code)
        return not stores and not any(isinstance(i, ir.Sync) for i in code)


def _is_integer_cast(i: ir.Compute) -> bool:
    return i.effect == "convert" and "f" not in (i.to.dtype.kind, i.args[0].dtype.kind)


def _is_power_of_two(value: np.generic) -> bool:
    return bool(np.frexp(abs(value.item()))[0] == 0.5)


def _operands(instruction: ir.Instruction) -> list[ir.Register]:
    """Only the trace knows of a value's history."""
    return [] if isinstance(instruction, ir.Relabel) else instruction.operands
