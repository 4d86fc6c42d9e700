"""Translates a function's blocks, with every call inlined."""

from __future__ import annotations

import numpy as np

from lab import limits
from lab.compiler.llvm import flow, idioms
from lab.compiler.llvm.debug import Declared
from lab.compiler.llvm.module import Block, Function
from lab.compiler.llvm.syntax import Instruction
from lab.compiler.translator import builtins, marking, odd_widths, operands, places, values
from lab.compiler.translator.builder import (
    NO_SITE,
    Builder,
    Decision,
    DecisionKind,
    Frame,
    Outcome,
    Pointer,
    Value,
    Variable,
)
from lab.program import instructions as ir
from lab.program.ctype import ADDRESS, CType

_WRITTEN_JUMPS = ("break", "continue", "goto", "return")
_RESULT = "%retval"
"""Where clang keeps a function's result until it returns."""


def _prepared(function: Function) -> list[Block]:
    if not function.is_prepared:
        function.is_prepared = True
        flow.reshape(function.blocks)
        idioms.simplify(function.blocks)
    return function.blocks


def inline(b: Builder, function: Function, args: list[Value]) -> Value:
    """`args` has a value for each of LLVM's parameters, so a struct is given by a pointer to it."""
    b.spend()
    b.frames.append(Frame(function, b.site))
    result = _Body(b, function).translate(args)
    b.site = b.frames.pop().site
    return result


class _Body:
    def __init__(self, b: Builder, function: Function) -> None:
        self.b, self.function, self.frame = b, function, b.frame
        self.blocks = {block.label: block for block in _prepared(function)}
        self.record = function.metadata.get("!dbg")
        self.declarations = {
            i.operands[0].what: i
            for block in self.blocks.values()
            for i in reversed(block.instructions)
            if i.opcode == "#dbg_declare" and isinstance(i.operands[0].what, str)
        }
        signature = b.debug.signature(self.record)
        self.returned = b.debug.type(signature[0]) if signature else function.result
        self.phis: dict[str, list[tuple[list[ir.Register], Instruction]]] = {}
        """By the label of a block that is still to come, the phis that get a value from it."""
        self.result: Value = [None] * len(function.result.leaves)
        self.end = ir.Block()
        self.reached: set[str] | None = set() if function.calls_itself else None
        """Of a function that calls itself, only the blocks are translated that its constant arguments lead to."""

    def translate(self, args: list[Value]) -> Value:
        b, (first, *others) = self.b, self.blocks.values()
        own_result = self._receive(args)
        for block in (first, *others):
            if block is not first:
                if self.reached is not None and block.label not in self.reached:
                    continue
                b.start(self.frame.starts[block.label])
            for instruction in block.instructions:
                self._instruction(block, instruction)
        b.start(self.end)
        if own_result:
            places.copy(b, operands.as_pointer(args[0][0]), own_result, self.returned.size, (16, 16))
        return self.result

    def _variable(self, name: str, type_: CType) -> Pointer:
        b, declaration = self.b, self.declarations.get(name)
        declared = b.debug.variable(declaration.metadata["!variable"]) if declaration else Declared("", type_)
        if name in (_RESULT, "%agg.result") and not declaration and self.returned.size == type_.size:
            declared = Declared("", self.returned)
        if declared.type.size != type_.size:  # The record is of one name of a structured binding.
            declared = Declared("", type_)
        helper = b.debug.name(self.record).partition("<")[0] if len(b.frames) > 1 else ""
        return operands.new_variable(b, (self.function.symbol, name), *declared, helper)

    def _receive(self, args: list[Value]) -> Pointer | None:
        """A struct that is passed or returned by value gets a variable of this call. Returns that of the result."""
        b, own_result = self.b, None
        for parameter, arg in zip(self.function.parameters, args, strict=False):
            if type_ := parameter.attributes.get("byval"):
                own = self._variable(parameter.name, type_)
                align = parameter.attributes.get("align", 1)
                places.copy(b, own, operands.as_pointer(arg[0]), type_.size, (align, align))
                arg = [own]
            elif (type_ := parameter.attributes.get("sret")) and not b.is_cuda:
                own_result = self._variable(parameter.name, type_)
                places.forget(b, own_result)
                arg = [own_result]
            self.frame.values[parameter.name] = arg
        return own_result

    def _instruction(self, block: Block, i: Instruction) -> None:
        b, found = self.b, self.frame.values
        if i.opcode in ("br", "switch", "ret", "unreachable"):
            self._leave(block, i)
            return
        b.at(i.location)
        if (odd := odd_widths.translate(b, i)) is not None:
            found[i.name] = odd
            return
        if translate := values.TRANSLATIONS.get(i.opcode):
            found[i.name] = translate(b, i)
            return
        match i.opcode:
            case "alloca" if i.operands:
                raise b.error("unsupported", "the simulator has no private memory whose size is not a constant.")
            case "alloca":
                found[i.name] = [self._variable(i.name, i.subject)]
                if i.name == _RESULT:
                    places.forget(b, operands.as_pointer(found[i.name][0]))
            case "#dbg_declare":
                is_new = "arg" not in b.debug.node(i.metadata["!variable"]) and i.operands[0].what != _RESULT
                if is_new and self.declarations.get(i.operands[0].what) is i and self._is_own(i):
                    places.forget(b, operands.pointer(b, i.operands[0]))
            case "load":
                found[i.name] = self._load(i)
            case "store":
                self._store(i)
            case "phi":
                found[i.name] = self._phi(block, i)
            case "call":
                b.calling.add(b.block)
                found[i.name] = _call(b, i)
            case "asm":
                raise b.error("unsupported", f"the simulator does not run {'inline PTX' if b.is_cuda else '`asm`'}.")
            case "atomicrmw" | "cmpxchg" | "fence":
                raise b.error("unsupported", "the simulator does not run clang's own atomics. Use the language's.")
            case _:
                raise b.error("unsupported", f"the simulator does not run this, which needs LLVM's `{i.opcode}`.")

    def _is_own(self, declaration: Instruction) -> bool:
        """Whether it makes a variable, and gives no second name to one that exists."""
        name = declaration.operands[0].what
        first = next(iter(self.blocks.values()))
        return any(i.name == name and i.opcode == "alloca" for i in first.instructions)

    def _constant_argument(self, variable: object) -> Value | None:
        """The value of a parameter that is only ever read."""
        code = (i for block in self.blocks.values() for i in block.instructions)
        uses = [
            i for i in code if i.opcode not in ("load", "#dbg_declare") and variable in (x.what for x in i.operands)
        ]
        if len(uses) != 1 or uses[0].opcode != "store" or uses[0].location:
            return None
        given = operands.value(self.b, uses[0].operands[0])
        return given if all(isinstance(part, np.generic) for part in given) else None

    def _load(self, i: Instruction) -> Value:
        b, count = self.b, len(self.b.block.instructions)
        if self.reached is not None and (given := self._constant_argument(i.operands[0].what)):
            return given
        found = places.read(b, operands.pointer(b, i.operands[0]), i.type.leaves, i.align, "volatile" in i.flags)
        if i.type.kind == "vector":
            b.vector_loads.update(new for new in b.block.instructions[count:] if isinstance(new, ir.Load))
        return found

    def _store(self, i: Instruction) -> None:
        b, (given, target), count = self.b, i.operands, len(self.b.block.instructions)
        places.write(b, operands.pointer(b, target), given.type.leaves, operands.value(b, given), i.align)
        declaration = self.declarations.get(target.what) if isinstance(target.what, str) else None
        is_assignment = i.location and not (declaration and declaration.location == i.location)
        if is_assignment and len(b.block.instructions) > count:
            b.outcomes[b.block.instructions[-1]] = Outcome("return" if target.what == _RESULT else "assign", self.frame)

    def _phi(self, block: Block, i: Instruction) -> Value:
        """It becomes a move at the end of each block that leads here."""
        b, ends = self.b, self.frame.ends
        known = {
            label: operands.value(b, given) for label, given in zip(i.labels, i.operands, strict=True) if label in ends
        }
        columns = list(zip(*known.values(), strict=True))
        first = columns[0][0]
        if isinstance(first, Pointer) and isinstance(first.base, Variable) and columns[0].count(first) == len(i.labels):
            return [first]
        registers = []
        for column, leaf in zip(columns, i.type.leaves, strict=True):
            given = [part for part in column if part is not None and not isinstance(part, Pointer)]
            dtype = b.truth if leaf.type.kind == "bool" else b.common_type(given) if given else leaf.dtype
            registers.append(ir.Register(ADDRESS if leaf.type.kind == "pointer" else dtype))
        for label in i.labels:
            self.phis.setdefault(label, []).append((registers, i))
            if label in ends:
                self._feed_phis(label)
        if i.type.kind == "pointer":
            place = next((part for part in columns[0] if isinstance(part, Pointer) and part.type), Pointer(np.int64(0)))
            return [Pointer(registers[0], 0, place.type, place.inside)]
        return list(registers)

    def _feed_phis(self, label: str) -> None:
        b, here, site = self.b, self.b.block, self.b.site
        b.block = self.frame.ends[label]
        last = b.block.instructions.pop()
        b.site = last.site if isinstance(last, ir.Branch) else NO_SITE
        for registers, phi in self.phis.pop(label, []):
            given = operands.numbers(b, phi.operands[phi.labels.index(label)])
            for register, operand in zip(registers, given, strict=True):
                b.emit(move := ir.Move(register, b.cast(operand, register.dtype)))
                b.outcomes[move] = Outcome("value", self.frame)
        b.block.instructions.append(last)
        b.block, b.site = here, site

    def _leave(self, block: Block, i: Instruction) -> None:
        b, starts, word = self.b, self.frame.starts, self.b.word_at(i.location)
        labels = i.labels
        if flow.TURN in i.flags:
            loop = [key for key in b.debug.items(i.metadata.get("!llvm.loop")) if "line" in b.debug.node(key)]
            b.at(loop[0] if loop else i.location)
            b.emit(ir.Jump(starts[i.labels[0]], ir.Loop(b.site, self.end)))
        elif i.opcode == "switch":
            self._switch(i)
        elif i.opcode == "unreachable":
            b.emit(ir.Assert(np.uint8(False)))
            b.emit(ir.Exit())
        elif i.opcode == "br" and i.operands:
            labels = self._branch(i)
        else:
            if word in _WRITTEN_JUMPS:
                b.at(i.location)
            if i.opcode == "ret":
                self._return(i)
            b.emit(jump := self._jump(i, word))
            jump.site = b.site if word in _WRITTEN_JUMPS else NO_SITE
        if self.reached is not None:
            self.reached.update(labels)
        self.frame.ends[block.label] = b.block
        self._feed_phis(block.label)

    def _jump(self, i: Instruction, word: str) -> ir.Instruction:
        target = self.frame.starts[i.labels[0]] if i.labels else self.end
        if word != "return" or not self.b.is_cuda or len(self.b.frames) > 1:
            return ir.Jump(target)
        is_end = not i.labels or self.blocks[i.labels[0]].instructions[0].opcode == "ret"
        return ir.Exit(returns=True) if is_end else ir.Jump(target, returns=True)

    def _return(self, i: Instruction) -> None:
        """The result is moved at the `return`, so that a picture shows that line as run."""
        b, declared = self.b, {leaf.offset: leaf.type for leaf in self.returned.leaves if i.operands}
        for given in i.operands:
            self.result = []
            for part, leaf in zip(operands.value(b, given), given.type.leaves, strict=True):
                type_ = declared.get(leaf.offset, leaf.type)
                part = values.as_declared(b, part, type_ if type_.size == leaf.type.size else leaf.type)
                if isinstance(part, ir.Register) and _RESULT not in self.frame.values:
                    part = b.copy(part)
                self.result.append(part)

    def _branch(self, i: Instruction) -> list[str]:
        """Returns the labels that it may lead to."""
        b, starts = self.b, self.frame.starts
        b.at(i.location)
        (condition,) = operands.numbers(b, i.operands[0])
        if self.reached is not None and not isinstance(condition, ir.Register):
            b.emit(ir.Jump(starts[taken := i.labels[not condition]]))
            return [taken]
        b.emit(branch := ir.Branch(condition, starts[i.labels[0]], starts[i.labels[1]]))
        for kind, stems in _DECISIONS:
            # In `(a ? b : c) ? x : y`, two branches lead to each arm, and neither decides alone.
            arms = [label for label in i.labels if self.blocks[label].is_named(*stems)]
            if arms and all(self.function.entries[label] == 1 for label in arms):
                b.decisions[branch] = Decision(kind, self.frame, tuple(starts[label] for label in arms))
                break
        return i.labels

    def _switch(self, i: Instruction) -> None:
        b, starts = self.b, self.frame.starts
        b.at(i.location)
        (subject,) = operands.numbers(b, i.operands[0])
        for case, label in zip(i.operands[1:], i.labels[1:], strict=True):
            matches = b.compute(b.truth, "==", subject, b.cast(operands.numbers(b, case)[0], subject.dtype))
            b.leave(ir.Branch(matches, starts[label], onward := ir.Block()), onward)
        b.emit(ir.Jump(starts[i.labels[0]]))


_DECISIONS: tuple[tuple[DecisionKind, tuple[str, ...]], ...] = (
    ("logical", ("land.lhs.true", "lor.lhs.false", "land.rhs", "lor.rhs")),
    ("?:", ("cond.true", "cond.false")),
    ("if", ("if.then", "if.else")),
)


def _call(b: Builder, i: Instruction) -> Value:
    callee = i.operands[-1].what
    if isinstance(callee, str) and callee[0] == "@" and callee not in b.module.functions:
        return builtins.call(b, i)
    args = [operands.value(b, given) for given in i.operands[:-1]]
    if isinstance(callee, str) and callee[0] == "@":
        return _call_function(b, b.module.functions[callee], args)
    return _call_through_pointer(b, i, args)


def _call_function(b: Builder, function: Function, args: list[Value]) -> Value:
    name = b.debug.name(function.metadata.get("!dbg")).partition("<")[0]
    may_end = (
        b.is_cuda and len(b.frames) < limits.NESTING and any(isinstance(x, np.generic) for arg in args for x in arg)
    )
    if any(frame.function is function for frame in b.frames) and not (may_end and function.calls_itself):
        if b.is_cuda:
            raise b.error("unsupported", f"`{name}` calls itself, which the simulator cannot run. Use a loop.")
        raise b.error("compile-error", f"`{name}` calls itself, and OpenCL C has no recursion. Use a loop.")
    if len(b.frames) > limits.NESTING:
        raise b.error("step-limit", f"calls are nested deeper than the limit of {limits.NESTING}.")
    if len(args) < sum(parameter.name != "..." for parameter in function.parameters):
        raise b.error("compile-error", f"`{name}` takes {len(function.parameters)} arguments.")
    symbol = None if b.quiet else marking.symbol_of(b, function, name)
    return marking.call(b, function, args, symbol, inline) if symbol else inline(b, function, args)


def _call_through_pointer(b: Builder, i: Instruction, args: list[Value]) -> Value:
    """Inlines every function that the pointer may hold, each in a branch of its own."""

    def shape(*types: CType) -> list[object]:
        return [[(leaf.type.kind, leaf.dtype) for leaf in type_.leaves] for type_ in types]

    (address,), end = operands.numbers(b, i.operands[-1]), ir.Block()
    result = [ir.Register(b.truth if leaf.type.kind == "bool" else leaf.dtype) for leaf in i.type.leaves]
    wanted = shape(i.type, *(given.type for given in i.operands[:-1]))
    for function in b.module.pointed_at:
        is_running = any(frame.function is function for frame in b.frames)
        if (
            is_running
            or "_kernel " in function.head
            or shape(function.result, *(p.type for p in function.parameters)) != wanted
        ):
            continue
        chosen, onward = ir.Block(), ir.Block()
        matches = b.compute(b.truth, "==", address, operands.function_address(b, function.symbol))
        b.leave(ir.Branch(matches, chosen, onward), chosen)
        for register, part in zip(result, _call_function(b, function, args), strict=True):
            b.emit(ir.Move(register, b.cast(operands.operand(b, part), register.dtype)))
        b.leave(ir.Jump(end), onward)
    b.emit(ir.Assert(np.uint8(False)))
    b.leave(ir.Jump(end), end)
    return list(result)
