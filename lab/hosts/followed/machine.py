"""Runs the host's IR, one instruction at a time, on values of which many are unknown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from lab import limits
from lab.compiler.llvm.module import Block, Function
from lab.compiler.llvm.syntax import Instruction, Value, member
from lab.hosts.followed import loops, values
from lab.hosts.followed.graph import STUB, Calls, Flow
from lab.hosts.followed.memory import ENDLESS, GARBAGE, Area, Downloaded, Memory, Piece, Repeated, Saved, unknown_of
from lab.hosts.followed.values import Combined, Either, Larger, Unknown, Word, blend, signed, wrapped
from lab.program.ctype import CType

_OPERATORS = {
    "add": "sum",
    "fadd": "sum",
    "mul": "prod",
    "fmul": "prod",
    "or": "bitor",
    "and": "bitand",
    "xor": "bitxor",
}
_SMALL_STRUCT, _MOST_DOUBTS = 256, 12


class Stuck(Exception):
    """The host cannot be followed further. It carries the reason."""


class Needs(Exception):
    """These variables decide a launch. `choices` are the numbers that the code compares them with."""

    def __init__(self, variables: frozenset[str], choices: tuple[int, ...] = ()) -> None:
        self.variables, self.choices = variables, choices


class Ended(Exception):
    """The program has called `exit`, or has thrown."""


@dataclass(eq=False)
class Frame:
    function: Function
    flow: Flow
    is_own: bool
    registers: dict[str, Any]
    turns: dict[str, list[tuple[int, int, int]]] = field(default_factory=dict)
    """By a loop's first block, for its latest turns: the length of the history, the steps, and the newest address."""
    doubts: Counter[str] = field(default_factory=Counter)
    """How often a loop was not jumped over, because one of its turns took another way."""
    tried: set[str] = field(default_factory=set)
    """The blocks whose unknown branch is being tried, or has been taken once."""


class Machine:
    def __init__(self, calls: Calls, given: Mapping[str, float], patience: int) -> None:
        """`given` has numbers for variables that would be unknown. A loop of fewer steps than `patience` is run."""
        self.calls, self.module, self.given, self._patience = calls, calls.module, given, patience
        self.memory, self.steps, self._depth = Memory(), 0, 0
        self.outside: Callable[[str, Instruction, list[Any]], Any] = lambda *_: NotImplemented
        """Answers a call, or returns NotImplemented to have the function's own body run."""
        self.location: str | None = None
        """The debug record of the user's latest instruction."""
        self.folds: dict[tuple[int, int], tuple[Combined, str | None] | None] = {}
        """What has become of cells that were read back, and where. None if that could not be followed."""
        self.strays: list[str | None] = []
        """Where such a result took in garbage."""
        self.names: dict[tuple[int, int], str] = {}
        self.looked_at: dict[int, str | None] = {}
        """Where the host first reads what each copy has brought."""
        self.wild: dict[int, str | None] = {}
        """The addresses of no area that it reads, and where."""
        self.symbols: dict[int, str] = {}
        self._addresses: dict[str, int] = {}

    def known(self, value: Word, what: str) -> int:
        if isinstance(value, int):
            return value
        if value.variables and not value.from_device:
            raise Needs(value.variables)
        raise Stuck(f"{what} depends on {'what a kernel computes' if value.from_device else 'what the program reads'}")

    def call(self, symbol: str, arguments: list[Any]) -> Any:
        function = self.module.functions[symbol]
        if self._depth > limits.NESTING:
            raise Stuck("its calls are nested too deeply")
        names = (parameter.name for parameter in function.parameters)
        is_own = self.module.debug.is_own(function.metadata.get("!dbg")) and STUB not in symbol
        frame = Frame(function, self.calls.flow(function), is_own, dict(zip(names, arguments, strict=False)))
        location, self._depth = self.location, self._depth + 1
        try:
            result = self._run(frame, function.blocks[0], None)
        finally:
            self._depth -= 1
        self.location = location
        return result

    def address_of(self, symbol: str) -> int:
        if symbol not in self._addresses:
            is_variable = symbol in self.module.entries and " alias " not in f" {self.module.entries[symbol]}"
            variable = self.module.variable(symbol) if is_variable else None
            area = self.memory.allocate(variable.type.size if variable else 0, own_name(symbol))
            self._addresses[symbol], self.symbols[area.address] = area.address, symbol
            if variable:
                self._initialise(area, 0, variable.value or Value(variable.type, None))
                area.is_constant = variable.is_fixed
        return self._addresses[symbol]

    def _initialise(self, area: Area, offset: int, value: Value) -> None:
        type_, what = value
        if isinstance(what, list):
            for k, part in enumerate(what):
                self._initialise(area, offset + member(type_, [k]).offset, part)
        elif type_.is_compound or type_.size > 8:
            area.put(Piece(offset, offset + type_.size, Unknown() if what is None else Repeated(what or b"\0")))
        else:
            area.put(Piece(offset, offset + type_.size, self._value({}, value)))

    def _value(self, registers: dict[str, Any], value: Value) -> Any:
        type_, what = value
        if isinstance(what, str):
            return registers.get(what, GARBAGE) if what[0] == "%" else self.address_of(what)
        if isinstance(what, Instruction):
            return self._compute(what, [self._value(registers, operand) for operand in what.operands])
        if isinstance(what, float):
            return values.float_bits(what, type_.size) if values.is_float(type_) else Unknown()
        return wrapped(what, type_.size) if isinstance(what, int) else Unknown()

    def _run(self, frame: Frame, block: Block, until: str | None) -> Any:
        """Returns the function's result, or on coming to the block `until` the values of that block's phis."""
        registers = frame.registers
        while True:
            self.steps += len(block.instructions)
            if self.steps > limits.HOST_STEPS:
                raise Stuck(f"it takes more than the limit of {limits.HOST_STEPS:,} steps")
            for one in block.instructions:
                if one.opcode == "phi":
                    continue
                if frame.is_own:
                    self.location = one.location or self.location
                operands = [self._value(registers, operand) for operand in one.operands]
                if one is not block.last:
                    registers[one.name] = self._execute(frame, one, operands)
            if one.opcode == "ret":
                return operands[0] if operands else None
            if one.opcode not in ("br", "switch"):
                raise Ended
            if operands and isinstance(operands[0], Unknown):
                label, phis = self._unknown_branch(frame, block, operands)
            else:
                cases = operands[1:] if one.opcode == "switch" else [0]
                label = one.labels[1 + cases.index(operands[0]) if operands and operands[0] in cases else 0]
                phis = self._phis(frame, block, label)
            if label == until:
                return phis
            registers |= phis
            if frame.flow.order[label] <= frame.flow.order[block.label]:
                self._turn(frame, label)
            else:
                frame.turns.pop(label, None)
            block = frame.flow.blocks[label]

    def _phis(self, frame: Frame, origin: Block, label: str) -> dict[str, Any]:
        if (instructions := frame.flow.blocks[label].instructions)[0].opcode != "phi":
            return {}
        phis = (one for one in instructions if one.opcode == "phi")
        return {one.name: self._value(frame.registers, one.operands[one.labels.index(origin.label)]) for one in phis}

    def _turn(self, frame: Frame, label: str) -> None:
        history, marks = self.memory.history, frame.turns.setdefault(label, [])
        marks.append((len(history), self.steps, self.memory.areas[-1].address))
        if len(marks) < 4 or frame.flow.blocks[label].instructions[0].opcode == "phi":
            return
        turns = [loops.Turn.of(history[a[0] : b[0]], marks[0][2]) for a, b in pairwise(marks)]
        count, cost = loops.turns_left(turns), marks[-1][1] - marks[-2][1]
        if not loops.are_alike(turns) and frame.doubts[label] < _MOST_DOUBTS:
            frame.doubts[label] += 1
        elif count > 0 and count * cost > self._patience:
            for before, after in loops.skip(self.memory, turns, count):
                self._became(before, after)
            frame.doubts[label] = 0
        marks.clear()

    def _unknown_branch(self, frame: Frame, block: Block, operands: list[Any]) -> tuple[str, dict[str, Any]]:
        """A side that uses the device is taken. Where none does, all are tried, and what they differ in is unknown."""
        flow, test, sides = frame.flow, operands[0], list(dict.fromkeys(block.last.labels))
        meeting = flow.meeting(block.label)
        weights = [self.calls.weight(flow.reached(side, (meeting, block.label))) for side in sides]
        if not any(weights):
            if meeting is None:
                raise Ended
            return meeting, self._all_sides(frame, block, test, meeting)
        side = sides[weights.index(max(weights))]
        is_loop = block.is_named("for.cond", "while.cond", "do.cond")
        if weights.count(2) > 1 or (is_loop and test.from_device and side != meeting):
            if test.from_device or not test.variables:
                self.known(test, "which kernel is launched" if not is_loop else "the number of launches")
            raise Needs(test.variables, tuple(operands[1:]) or (1, 0))
        if is_loop:
            frame.tried ^= {block.label}
            side = side if block.label in frame.tried else block.last.labels[-1]
        return side, self._phis(frame, block, side)

    def _all_sides(self, frame: Frame, block: Block, test: Unknown, meeting: str) -> dict[str, Any]:
        if block.label in frame.tried:  # One turn of a loop has shown what it writes.
            return {one.name: blend(test) for one in frame.flow.blocks[meeting].instructions if one.opcode == "phi"}
        frame.tried.add(block.label)
        newest = self.memory.areas[-1].address
        try:
            ends = [end for side in block.last.labels if (end := self._tried(frame, block, side, meeting))]
        finally:
            frame.tried.remove(block.label)
        if not ends:
            raise Ended
        for area in {area: None for _, changed in ends for area in changed}:
            versions = [changed.get(area, (area.stretches, area.cells)) for _, changed in ends]
            if area.address > newest:
                area.stretches, area.cells = next(changed[area] for _, changed in ends if area in changed)
            else:
                self._merge(area, [Area(0, 0, "", *version) for version in versions], test)
        return {name: self._chosen(test, [phis[name] for phis, _ in ends]) for name in ends[0][0]}

    def _tried(self, frame: Frame, block: Block, side: str, meeting: str) -> tuple[dict[str, Any], Saved] | None:
        """Runs one side and undoes it. Returns the phis and the areas that it would leave, unless it ends all."""
        memory, phis = self.memory, self._phis(frame, block, side)
        if side == meeting:
            return phis, {}
        saved: Saved = {}
        around = memory.saved, memory.history, frame.turns, self.folds, self.strays
        memory.saved, memory.history, frame.turns, self.folds, self.strays = saved, [], {}, {}, []
        try:
            frame.registers |= phis
            phis = self._run(frame, frame.flow.blocks[side], meeting)
            return phis, {area: (area.stretches, area.cells) for area in saved}
        except Ended:
            return None
        finally:
            memory.saved, memory.history, frame.turns, self.folds, self.strays = around
            for area, before in saved.items():
                area.stretches, area.cells = before

    def _merge(self, area: Area, versions: list[Area], test: Unknown) -> None:
        if any(version.stretches != versions[0].stretches for version in versions):
            return self.memory.put(area, Piece(0, area.size, blend(test)))
        if versions[0].stretches != area.stretches:
            for stretch in versions[0].stretches:
                self.memory.put(area, stretch)
        cells = {cell for version in versions for cell in version.cells.values() if area.cells.get(cell.start) != cell}
        for start, stop in sorted({cell[:2] for cell in cells}):
            chosen = self._chosen(test, [version.get(start, stop - start) for version in versions])
            self._store_cell(area, start, stop - start, chosen, False)

    def _chosen(self, test: Unknown, sides: list[Any]) -> Any:
        """The first side is for a test that holds."""
        if sides.count(sides[0]) == len(sides):
            return sides[0]
        if isinstance(test, Larger) and len(sides) == 2:
            if sides in ([test.high, test.low], [test.low, test.high]):
                return self.combine("max" if sides[0] == test.high else "min", test.high, test.low, test.dtype)
            if all(isinstance(side, int) and side >> 40 for side in sides):
                return Either(test=test, sides=(sides[0], sides[1]))
        for side in sides:
            self._became(side, None)
        return replace(blend(test, *sides), bounds=values.covering(*sides).bounds)

    def combine(self, op: str, a: Word, b: Word, dtype: str) -> Word:
        """Of two values of which one, at least, was read back."""
        for so_far, other in ((a, b), (b, a)):
            if (result := values.extended(op, so_far, other, dtype)) and (
                result.step >= 0 or result.count > 2 or result.start is not None
            ):
                self._became(result, result)
                return result
        for so_far, other in ((a, b), (b, a)):
            if isinstance(so_far, Combined) and so_far.op == op:
                if other == 0 and op == "sum":
                    return so_far
                if isinstance(other, Unknown) and other.is_garbage:
                    self.strays.append(self.location)
                self._became(so_far, None)
        return values.extended(op, a, b, dtype) or blend(a, b)

    def _became(self, before: object, after: object) -> None:
        if (
            isinstance(before, Combined)
            and before.op
            and (noted := self.folds.get(before.key, (before, self.location)))
        ):
            self.folds[before.key] = (after, noted[1]) if isinstance(after, Combined) else None

    def _execute(self, frame: Frame, one: Instruction, operands: list[Any]) -> Any:
        match one.opcode:
            case "load":
                return self.load(operands[0], one.type, one)
            case "store":
                return self._store(operands[1], operands[0], one.operands[0].type)
            case "alloca":
                count = self.known(operands[0], "the length of an array") if operands else 1
                return self.memory.allocate(count * one.subject.size, own_name(one.name) * frame.is_own).address
            case "call":
                return self._call(one, operands[-1], operands[:-1])
            case "icmp" if isinstance(operands[0], int) and isinstance(operands[1], int):
                if not str(one.operands[0].what).startswith(("%rem", "%and")):  # Those only seem to move on.
                    size = one.operands[0].type.size
                    difference = signed(operands[0], size) - signed(operands[1], size)
                    self.memory.history.append(loops.Compared(one, difference))
        return self._compute(one, operands)

    def _call(self, one: Instruction, callee: Word, arguments: list[Any]) -> Any:
        if not isinstance(callee, int) or (symbol := self.symbols.get(callee)) is None:
            return Unknown()
        if symbol not in self.module.functions and symbol in self.module.entries:
            symbol = self.module.entries[symbol].split()[-1]  # An alias, as for a constructor.
        result = self.outside(symbol, one, arguments)
        return self.call(symbol, arguments) if result is NotImplemented else result

    def _compute(self, one: Instruction, operands: list[Any]) -> Any:
        opcode, type_ = one.opcode, one.type
        if opcode == "getelementptr":
            return _element(one, operands)
        if opcode in ("icmp", "fcmp"):
            return values.compare(one.flags[-1], operands[0], operands[1], one.operands[0].type)
        if opcode == "extractvalue" and isinstance(operands[0], list):
            return operands[0][one.indices[0]]
        if opcode == "insertvalue":
            parts = list(operands[0]) if isinstance(operands[0], list) else [Unknown()] * len(type_.fields)
            parts[one.indices[0]] = operands[1]
            return parts
        if opcode == "select":
            test, *sides = operands
            return sides[not test] if isinstance(test, int) else self._chosen(test, sides)
        if type_.is_compound or any(isinstance(operand, list) for operand in operands):
            return blend(*operands)
        if opcode in values.CASTS:
            return values.convert(opcode, operands[0], one.operands[0].type, type_)
        if opcode == "fneg":
            return values.calculate("xor", operands[0], 1 << 8 * type_.size - 1, type_.size)
        if opcode in _OPERATORS and any(isinstance(operand, Combined) for operand in operands):
            return self.combine(_OPERATORS[opcode], operands[0], operands[1], f"{type_.dtype.kind}{type_.size}")
        if opcode == "sub" and all(isinstance(operand, int) for operand in operands):
            (end, _), (start, _) = map(self.memory.find, operands)
            if end is not start and end.size == start.size == ENDLESS:  # Two parameters that bound one array.
                name = f"{end.name} - {start.name}"
                return 4 * int(self.given[name]) if name in self.given else Unknown(frozenset([name]))
        if opcode in values.ARITHMETIC:
            return values.calculate(opcode, operands[0], operands[1], type_.size)
        return blend(*operands)

    def load(self, address: Word, type_: CType, who: object = None) -> Any:
        if isinstance(address, Either):
            return self._chosen(address.test, [self.load(side, type_, who) for side in address.sides])
        if isinstance(address, Unknown):
            return blend(address)
        if type_.kind == "struct":
            return [self.load(address + part.offset, part.type) for part in type_.fields]
        area, offset = self.memory.find(address)
        value = area.get(offset, type_.size) if type_.size <= 8 else Unknown()
        if isinstance(value, int):
            return value
        if isinstance(value, Combined):
            self.looked_at.setdefault(value.download, self.location)
            for _, stop, content in area.stretches:  # A loop changes its ways where the copy ends.
                if isinstance(content, Downloaded) and content.download == value.download:
                    self.memory.history.append(loops.Compared((who, stop), offset - stop))
        elif area is self.memory.areas[0] and self.memory.saved is None:
            self.wild.setdefault(address, self.location)
        elif area.name and area.size <= _SMALL_STRUCT and not (value.variables or value.from_device):
            if type_.kind == "scalar" and (area.size == type_.size or not value.bounds):
                return self._variable(
                    area.name + (f" (at byte {offset})" if area.size > type_.size else ""), type_, value
                )
        return value

    def _variable(self, name: str, type_: CType, value: Unknown) -> Word:
        """A variable that holds what the program has read, or a caller has passed."""
        if name not in self.given:
            return value if values.is_float(type_) else replace(value, variables=frozenset([name]))
        number = self.given[name]
        return values.float_bits(number, type_.size) if values.is_float(type_) else wrapped(int(number), type_.size)

    def _store(self, address: Word, value: Any, type_: CType) -> None:
        if not isinstance(address, int):
            return
        if type_.kind == "struct":
            for k, part in enumerate(type_.fields):
                self._store(address + part.offset, value[k] if isinstance(value, list) else value, part.type)
        else:
            self._store_cell(*self.memory.find(address), type_.size, value, values.is_float(type_))

    def _store_cell(self, area: Area, offset: int, size: int, value: Any, is_float: bool) -> None:
        if isinstance(value, Combined) and value.op and area.name:
            self.names.setdefault(value.key, area.name)
        self.memory.put(area, Piece(offset, offset + size, value if size <= 8 else blend(unknown_of(value))), is_float)


def _element(one: Instruction, operands: list[Any]) -> Word:
    address, type_ = operands[0], one.subject
    for k, (index, written) in enumerate(zip(operands[1:], one.operands[1:], strict=True)):
        if not (isinstance(index, int) and isinstance(address, int)):
            return blend(*operands)
        part = member(type_, [signed(index, written.type.size)]) if k else None
        address += part.offset if part else signed(index, written.type.size) * type_.size
        type_ = part.type if part else type_
    return wrapped(address, 8)


def own_name(name: str) -> str:
    """Clang names a variable's room after it. Its own temporaries have a dot in their names."""
    name = name[1:].removesuffix(".addr")
    if name.startswith("_ZL"):
        return name[3:].lstrip("0123456789")
    return name if name.isidentifier() and name != "retval" and not name.startswith(("_Z", "tmp")) else ""
