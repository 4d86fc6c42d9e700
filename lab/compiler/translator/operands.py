"""Turns LLVM's operands into the simulator's: names, constants, addresses, and the variables that exist once."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from lab import limits
from lab.compiler.llvm import syntax
from lab.compiler.llvm.module import Global
from lab.compiler.translator.builder import Builder, Pointer, Scalar, Static, Value, Variable, constant
from lab.program import instructions as ir
from lab.program.ctype import ADDRESS, INT, CType, Field, array_of, scalar
from lab.program.instructions import Operand, Register
from lab.program.operations import REACH

_QUERIES = {"@threadIdx": "local_id", "@blockIdx": "group_id", "@blockDim": "local_size", "@gridDim": "num_groups"}
_AXES = CType("struct", 12, fields=tuple(Field(axis, 4 * k, scalar(np.uint32)) for k, axis in enumerate("xyz")))
WARP_SIZE = "@warpSize"
_SPACES = {1: "global", 3: "local"}
_FUNCTION_STEP = 16
"""Between the addresses of functions. C++ keeps the low bit of a pointer to a member function for itself."""


def value(b: Builder, given: syntax.Value) -> Value:
    type_, what = given
    if isinstance(what, str):
        return b.frame.values[what] if what[0] == "%" else [_symbol(b, what)]
    if isinstance(what, list):
        return [part for element in what for part in value(b, element)]
    if isinstance(what, bytes):
        return list(np.frombuffer(what, np.int8))
    if isinstance(what, syntax.Instruction):
        return [_expression(b, what)]
    if what is None:
        return [None] * len(type_.leaves)
    if type_.is_compound:
        return [leaf.dtype.type(0) for leaf in type_.leaves]
    return [constant(what, b.truth if type_.kind == "bool" else type_.dtype)]


def numbers(b: Builder, given: syntax.Value) -> list[Operand]:
    return [operand(b, part, leaf.type) for part, leaf in zip(value(b, given), given.type.leaves, strict=True)]


def pointer(b: Builder, given: syntax.Value) -> Pointer:
    return as_pointer(value(b, given)[0])


def as_pointer(part: Scalar) -> Pointer:
    return part if isinstance(part, Pointer) else Pointer(np.int64(0) if part is None else part)


def operand(b: Builder, part: Scalar, type_: CType = INT) -> Operand:
    """A pointer becomes its address, and what is undefined becomes 0."""
    if not isinstance(part, Pointer):
        return type_.dtype.type(0) if part is None else part
    start = base_address(b, part)
    return b.compute(ADDRESS, "+", start, np.int64(part.offset)) if part.offset else start


def base_address(b: Builder, place: Pointer) -> Operand:
    if isinstance(place.base, Variable):
        b.in_memory.add(place.base.key)
        return np.int64(0)
    return _slot(b, place.base).registers[0] if isinstance(place.base, Static) else place.base


def function_address(b: Builder, symbol: str) -> np.int64:
    return np.int64(_FUNCTION_STEP * (1 + list(b.module.functions).index(symbol)))


def plain_name(symbol: str) -> str:
    """The last name in a mangled one, without its namespaces and its parameters."""
    name = symbol.lstrip("@").strip('"')
    if match := re.match(r"_Z(N?)[KL]*", name):
        rest = name[match.end() :]
        while digits := re.match(r"\d+", rest):
            name, rest = (
                rest[digits.end() :][: int(digits[0])],
                rest[digits.end() + int(digits[0]) :] if match[1] else "",
            )
    return name


def new_variable(b: Builder, key: Hashable, name: str, type_: CType, function: str = "") -> Pointer:
    if type_.needs_memory or key in b.in_memory or type_.size > limits.PRIVATE_BYTES:
        slot = ir.Slot(name or "a temporary", type_, "private", (Register(ADDRESS, lasting=True),))
        b.kernel.arrays.append(slot)
        return Pointer(slot.registers[0], type=type_)
    registers = [
        Register(
            leaf.dtype, name + leaf.path if name and not b.quiet else "", leaf.type.kind == "pointer", False, function
        )
        for leaf in type_.leaves
    ]
    if type_.signless:
        b.copies.update(registers)
    return Pointer(Variable(key, type_, registers), type=type_)


def built_in_value(b: Builder, symbol: str, axis: int) -> Operand:
    return np.int32(32) if symbol == WARP_SIZE else b.query(_QUERIES[symbol], np.uint32(axis), np.dtype(np.uint32))


def _symbol(b: Builder, symbol: str) -> Pointer:
    if symbol in b.module.functions:
        return Pointer(function_address(b, symbol))
    if symbol not in b.module.entries:
        raise b.error("unsupported", f"the simulator has no address for `{plain_name(symbol)}`. Use a lambda.")
    if b.is_cuda and (symbol in _QUERIES or symbol == WARP_SIZE):
        return _built_in_variable(b, symbol)
    variable = b.module.variable(symbol)
    if variable.type.size > limits.GLOBAL_BYTES:
        raise b.error("step-limit", f"`{plain_name(symbol)}` is larger than the limit of all memory.")
    if symbol not in b.statics:
        has_pointers = "ptr" in re.findall(r"\w+", re.sub(r'"[^"]*"', "", b.module.entries[symbol]))
        is_known = variable.is_fixed and variable.value is not None and not has_pointers
        b.statics[symbol] = Static(
            symbol, _contents(b, variable.value)[0] if is_known and variable.value else b"", is_known
        )
    return Pointer(b.statics[symbol], type=_declared_type(b, variable))


def _declared_type(b: Builder, variable: Global) -> CType:
    declared = b.debug.variable(variable.record).type if variable.record else variable.type
    return declared if declared.size == variable.type.size else variable.type


def _built_in_variable(b: Builder, symbol: str) -> Pointer:
    place = new_variable(b, symbol, "", INT if symbol == WARP_SIZE else _AXES)
    if isinstance(place.base, Variable):
        place.base.query = symbol
    else:
        values = [built_in_value(b, symbol, axis) for axis in range(1 if symbol == WARP_SIZE else 3)]
        b.emit(ir.Store(tuple(values), base_address(b, place), (0, 4, 8)[: len(values)]))
    return place


def _slot(b: Builder, static: Static) -> ir.Slot:
    if static.slot:
        return static.slot
    variable, name = b.module.variable(static.symbol), plain_name(static.symbol)
    type_, space = _declared_type(b, variable), _SPACES.get(variable.space, "constant")
    if variable.record:
        name = b.debug.name(b.debug.node(variable.record)["var"]) or "a string"
    if variable.value is None and space == "local":
        b.kernel.dynamic_names.append(name)
        # Every `extern __shared__` array starts at the same address.
        static.slot, space = next((array for array in b.kernel.arrays if array.space == "dynamic"), None), "dynamic"
        type_ = type_ if type_.kind == "array" else array_of(type_, 0)
        if static.slot:
            return static.slot
    elif variable.value is None:
        raise b.error("unsupported", f"the simulator does not run `{name}`, which is declared but not defined here.")
    elif static.symbol.startswith("@_ZGV"):  # It would tell whether a static variable has been given its value.
        raise b.error("compile-error", "a static variable of device code must start with a constant.")
    elif space == "global" and not b.is_cuda:
        raise b.error("unsupported", f"the simulator has no variables in global memory, such as `{name}`.")
    if static.is_started:
        raise b.error("unsupported", f"the simulator cannot start `{name}` with its own address.")
    static.is_started = True
    contents, pointers = _contents(b, variable.value) if variable.value and space != "local" else (b"", ())
    static.slot = ir.Slot(name, type_, space, (Register(ADDRESS, lasting=True),), contents, pointers=pointers)
    b.kernel.arrays.append(static.slot)
    return static.slot


def _contents(b: Builder, given: syntax.Value) -> tuple[bytes, tuple[tuple[int, Register], ...]]:
    """The bytes of an initialiser, and the addresses that are to be added to them."""
    contents, pointers = bytearray(given.type.size), []
    for offset, part in _initial_parts(given, 0):
        if part.what == "@__cxa_pure_virtual":
            continue
        if isinstance(part.what, bytes):
            data = part.what
        elif isinstance(number := value(b, part)[0], Pointer):
            start = base_address(b, number)
            if isinstance(start, Register):
                pointers.append((offset, start))
            data = np.int64(number.offset + (0 if isinstance(start, Register) else start.item())).tobytes()
        else:
            data = constant(number, part.type.dtype).tobytes()
        contents[offset : offset + len(data)] = data
    return bytes(contents), tuple(pointers)


def _initial_parts(given: syntax.Value, offset: int) -> Iterator[tuple[int, syntax.Value]]:
    if isinstance(given.what, list):
        for k, part in enumerate(given.what):
            yield from _initial_parts(part, offset + syntax.member(given.type, [k]).offset)
    elif given.what is not None and not (isinstance(given.what, int) and given.what == 0):
        yield offset, given


def _expression(b: Builder, i: syntax.Instruction) -> Scalar:
    if i.opcode == "getelementptr":
        return step(b, i)
    if i.opcode in ("addrspacecast", "bitcast", "inttoptr", "ptrtoint") and i.type.size == 8:
        return value(b, i.operands[0])[0]
    raise b.error("unsupported", "the simulator cannot work out this initialiser.")


def step(b: Builder, i: syntax.Instruction) -> Pointer:
    """`getelementptr`. Members and constants only move the offset, and a subscript is an instruction."""
    place, subject = pointer(b, i.operands[0]), i.subject
    if not _fits(place, subject) and not (subject.size == 1 and not isinstance(i.operands[-1].what, str)):
        place = place._replace(type=subject, inside=0)
    for position, given in enumerate(i.operands[1:]):
        if position and subject.kind == "struct":
            part = subject.fields[given.what]
            place, subject = moved(place, part.offset), part.type
            continue
        subject, (index,) = subject.element if position else subject, numbers(b, given)
        is_subscript = i.is_named("arrayidx", "add.ptr", "incdec.ptr") and position == len(i.operands) - 2
        if isinstance(index, Register) or (is_subscript and isinstance(place.base, Register)):
            address = b.compute(ADDRESS, "advance", base_address(b, place), index, settings=(subject.size,))
            inside = place.inside + (0 if isinstance(index, Register) else subject.size * index.item())
            place = Pointer(address, place.offset, place.type, inside)
        else:
            place = moved(place, min(max(subject.size * constant(index, ADDRESS).item(), -REACH), REACH))
    return place


def moved(place: Pointer, by: int) -> Pointer:
    return Pointer(place.base, place.offset + by, place.type, place.inside + by)


def types_at(place: Pointer) -> Sequence[CType]:
    """What is known to start where it points, from the outside in."""
    if place.type is None or not (whole := place.type.innermost).size:
        return []
    return list(whole.starting_at(place.inside % whole.size))


def _fits(place: Pointer, subject: CType) -> bool:
    """Whether the pointer's known type agrees with LLVM's. The IR shows no cast of a pointer."""
    wanted = subject.innermost
    return any(part.size == wanted.size and part.kind != "void" for part in types_at(place))
