"""Recognises a maximum or minimum that is written as a comparison, so that it is traced as one combination.

In `if (a > b) b = a;` and `a > b ? a : b`, the value that is kept has the history of both, whichever it is.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import NamedTuple

from lab.compiler.translator.builder import Builder, Decision
from lab.program import instructions as ir
from lab.program.instructions import Block, Operand, Register

_ORDERINGS = ("<", "<=", ">", ">=")


class _Kept(NamedTuple):
    """An instruction in an arm that passes on one side of the comparison: the value, or a reference to it."""

    instruction: ir.Move | ir.Store
    arm: Block
    side: int
    is_certain: bool
    """Everyone who enters the arm comes to it."""
    by_reference: bool


def mark_choices(b: Builder) -> None:
    choices = _Choices(b)
    for block in reversed(b.kernel.blocks):
        branch = block.instructions[-1]
        decision = b.decisions.get(branch)
        if isinstance(branch, ir.Branch) and decision and decision.kind != "logical" and not branch.quiet:
            branch.chooses = any(choices.mark(branch, decision, test) for test in choices.comparisons(branch.condition))
    for block in b.kernel.blocks:
        block.instructions = [new for i in block.instructions for new in (*choices.before[i], i, *choices.after[i])]


class _Choices:
    def __init__(self, b: Builder) -> None:
        self.b, self.blocks = b, b.kernel.blocks
        self.writers: dict[Register, list[ir.Instruction]] = defaultdict(list)
        self.readers: dict[Register, list[ir.Instruction]] = defaultdict(list)
        self.block_of: dict[ir.Instruction, Block] = {}
        self.first_entry: dict[Block, int] = {}
        for block in self.blocks:
            for successor in block.successors:
                self.first_entry.setdefault(successor, block.order)
            for instruction in block.instructions:
                self.block_of[instruction] = block
                for register in instruction.results if not isinstance(instruction, ir.Unset) else ():
                    self.writers[register].append(instruction)
                for register in instruction.operands:
                    self.readers[register].append(instruction)
        self.before: dict[ir.Instruction, list[ir.Instruction]] = defaultdict(list)
        self.after: dict[ir.Instruction, list[ir.Instruction]] = defaultdict(list)
        self._numbers: dict[Register, Hashable] = {}
        self._interned: dict[Hashable, object] = {}
        for instruction in b.kernel.instructions:
            for position, register in enumerate(instruction.results):
                if self._writer(register) is instruction:
                    self._numbers[register] = self._new_number(instruction, position) or register

    def _writer(self, operand: Operand) -> ir.Instruction | None:
        """The only instruction that gives it a value."""
        found = self.writers.get(operand, ()) if isinstance(operand, Register) else ()
        return found[0] if len(found) == 1 else None

    def number(self, operand: Operand) -> Hashable:
        """Operands with one number are the same expression, but for conversions."""
        return self._numbers.get(operand, operand) if isinstance(operand, Register) else ("constant", operand.item())

    def _intern(self, *parts: Hashable) -> Hashable:
        return self._interned.setdefault(parts, object())

    def cell(self, pointer: Operand, offset: int) -> Hashable:
        return self._intern(self.number(pointer), offset)

    def _new_number(self, i: ir.Instruction, position: int) -> Hashable:
        match i:
            case ir.Move() if isinstance(i.value, Register):
                return self.number(i.value)
            case ir.Compute(operation="convert"):
                return self.number(i.args[0])
            case ir.Compute():
                return self._intern(i.operation, i.settings, *map(self.number, i.args))
            case ir.Query():
                return self._intern(i.name, self.number(i.dimension))
            case ir.Load():
                return self.cell(i.pointer, i.offsets[position])
            case ir.Mark():
                return self._intern(i.symbol, position, *map(self.number, (*i.left, *i.right)))
        return None

    def comparisons(self, condition: Operand) -> Iterator[ir.Compute]:
        """Those that the condition is made of, with `&&`, `||` and `!`, from left to right."""
        if not isinstance(condition, Register) or condition.name:
            return
        for writer in self.writers.get(condition, ()):
            is_logical = writer in self.b.outcomes and self.b.outcomes[writer].kind == "value"
            if not is_logical and writer is not self._writer(condition):
                return
            last = self.block_of[writer].instructions[-1]
            match writer:
                case ir.Compute(operation=operation) if operation in _ORDERINGS:
                    if all(isinstance(side, Register) for side in writer.args):
                        yield writer
                case ir.Compute(operation="!" | "convert") | ir.Compute(operation="!=", args=(_, 0)):
                    yield from self.comparisons(writer.args[0])
                case ir.Move() if is_logical and isinstance(last, ir.Branch):
                    yield from self.comparisons(last.condition)
                case ir.Move():
                    yield from self.comparisons(writer.value)

    def _arm(self, first: Block) -> Iterator[tuple[Block, bool]]:
        """Its blocks, each with whether everyone who enters the arm comes to it."""
        reach = first.order
        for order in range(first.order, len(self.blocks)):
            block = self.blocks[order]
            if block is not first and (order > reach or self.first_entry.get(block, 0) < first.order):
                return
            yield block, order == reach
            reach = max([reach, *(successor.order for successor in block.successors)])

    def _kept(self, decision: Decision, sides: list[Hashable]) -> Iterator[_Kept]:
        for arm in decision.arms:
            code = [(i, is_certain) for block, is_certain in self._arm(arm) for i in block.instructions]
            for i, is_certain in code:
                outcome = self.b.outcomes.get(i)
                if not outcome or outcome.frame is not decision.frame or not isinstance(i, ir.Move | ir.Store):
                    continue
                values = (i.value,) if isinstance(i, ir.Move) else i.values
                counts = is_certain and (outcome.kind == "value") == (decision.kind == "?:")
                if len(values) == 1 and (number := self.number(values[0])) in sides:
                    yield _Kept(i, arm, sides.index(number), counts, False)
                elif outcome.kind != "assign" and (number := self.cell(values[0], 0)) in sides:
                    yield _Kept(i, arm, sides.index(number), counts, True)

    def mark(self, branch: ir.Branch, decision: Decision, test: ir.Compute) -> bool:
        kept = list(self._kept(decision, list(map(self.number, test.args))))
        if not (deciding := [one for one in kept if one.is_certain]):
            return False
        (left, right), first = test.args, deciding[0]
        keeps_left = (first.side == 0) == (first.arm is branch.if_true)
        choice, value = Register(left.dtype), Register(left.dtype)
        start = self.block_of[self.writers[branch.condition][0]] if isinstance(branch.condition, Register) else None
        anchor = start.instructions[-1] if start and start.order < self.block_of[test].order else test
        _add(self.before[anchor], test, ir.Move(choice, choice.dtype.type(0)))
        symbol = "max" if test.operation.startswith(">") == keeps_left else "min"
        chosen = ir.Select(value, test.to, *((left, right) if keeps_left else (right, left)))
        _add(self.after[test], test, chosen, ir.Mark((choice,), (value,), (left,), (right,), symbol))
        for side in test.args:
            _add(self.after[test], test, *self._updates(choice, side, deciding))
        for one in kept:
            self._relabel(choice, one)
        return True

    def _updates(self, choice: Register, side: Operand, deciding: list[_Kept]) -> list[ir.Instruction]:
        """The side that holds the result afterwards has its history too, even where nothing is assigned to it."""
        number, origins = self.number(side), list(self._origins(side))
        for one in deciding:
            i = one.instruction
            if self.b.outcomes[i].kind == "return" and not one.by_reference:
                variables = (x for x in origins if not isinstance(self._writer(x), ir.Compute | ir.Load | ir.Mark))
                return [ir.Relabel(choice, x) for x in islice(variables, 1)]
            if isinstance(i, ir.Move) and i.to in origins:
                return [ir.Relabel(choice, i.to)]
            if isinstance(i, ir.Store) and self.cell(i.pointer, i.offsets[0]) == number:
                load = self._writer(origins[-1])
                assert isinstance(load, ir.Load)
                return [ir.Relabel(choice, pointer=load.pointer, offset=i.offsets[0])]
        return []

    def _origins(self, side: Operand) -> Iterator[Register]:
        """The register, and those that it is a copy or a conversion of."""
        while isinstance(side, Register):
            yield side
            match self._writer(side):
                case ir.Move(value=side) | ir.Compute(operation="convert", args=(side,)):
                    pass
                case _:
                    return

    def _relabel(self, choice: Register, kept: _Kept) -> None:
        i = kept.instruction
        if kept.by_reference:
            assert isinstance(i, ir.Move)
            for load in self._loads_through(i.to):
                _add(self.after[load], load, ir.Relabel(choice, load.to[0]))
            return
        old = i.value if isinstance(i, ir.Move) else i.values[0]
        new = Register(old.dtype)
        _add(self.before[i], i, ir.Move(new, old), ir.Relabel(choice, new))
        if isinstance(i, ir.Move):
            i.value = new
        else:
            i.values = (new,)

    def _loads_through(self, pointer: Register) -> Iterator[ir.Load]:
        for reader in self.readers[pointer]:
            if isinstance(reader, ir.Load) and reader.offsets == (0,):
                yield reader
            elif isinstance(reader, ir.Move) and self._writer(reader.to) is reader:
                yield from self._loads_through(reader.to)


def _add(code: list[ir.Instruction], like: ir.Instruction, *instructions: ir.Instruction) -> None:
    for instruction in instructions:
        instruction.site = like.site
    code += instructions
