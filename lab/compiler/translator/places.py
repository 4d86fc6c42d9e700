"""Reads and writes what a pointer points to: a variable in registers, or memory."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from lab import limits
from lab.compiler.translator import operands
from lab.compiler.translator.builder import Builder, Pointer, Scalar, Static, Value, Variable
from lab.program import instructions as ir
from lab.program.ctype import CType, Leaf, words
from lab.program.instructions import Operand, Register

_BYTE = np.dtype(np.uint8)
_WIDEST_ACCESS = 16


def reinterpreted(b: Builder, operand: Operand, dtype: np.dtype[Any]) -> Operand:
    """The same bits, in a type of the same size."""
    if operand.dtype.kind in "iu" and dtype.kind in "iu":
        return b.cast(operand, dtype)
    return operand if operand.dtype == dtype else b.compute(dtype, "piece", operand, settings=(0,))


def _known(place: Pointer, leaf: Leaf) -> CType:
    """The scalar's type in the source, if the pointer knows it."""
    found = operands.types_at(operands.moved(place, leaf.offset))
    own = [part for part in found if not part.is_compound and not part.signless and part.kind != "void"]
    alike = (
        part for part in own if part.size == leaf.type.size and (part.dtype.kind in "iu") == (leaf.dtype.kind in "iu")
    )
    return next(alike, leaf.type)


def _positions(b: Builder, place: Pointer, variable: Variable, leaves: Sequence[Leaf]) -> list[int | None]:
    """Which of the variable's scalars each leaf is. None is padding. Any other access needs it in memory."""
    own = {(leaf.offset, leaf.type.size): k for k, leaf in enumerate(variable.type.leaves)}
    found = [own.get((place.offset + leaf.offset, leaf.type.size)) for leaf in leaves]
    for leaf, position in zip(leaves, found, strict=True):
        start = place.offset + leaf.offset
        stop = start + leaf.type.size
        if position is None and (
            start < 0 or stop > variable.type.size or any(variable.type.leaves_within(start, stop))
        ):
            b.in_memory.add(variable.key)
    return found


def _is_unaligned(leaves: Sequence[Leaf], align: int) -> bool:
    """A packed struct is read and written a byte at a time, as a GPU does it."""
    return any((leaf.offset | align) % leaf.type.size for leaf in leaves)


def _byte_offsets(place: Pointer, leaves: Sequence[Leaf]) -> tuple[int, ...]:
    return tuple(place.offset + leaf.offset + k for leaf in leaves for k in range(leaf.type.size))


def _whole_align(b: Builder, leaves: Sequence[Leaf], align: int) -> int:
    """CUDA moves a `float4` and its like in one access, which must be aligned as a whole."""
    is_wide = b.is_cuda and len(leaves) > 1 and leaves[0].offset == 0 and align > leaves[0].type.size
    size = leaves[-1].offset + leaves[-1].type.size
    return min(align, _WIDEST_ACCESS, 1 << (size - 1).bit_length()) if is_wide else 1


def read(b: Builder, place: Pointer, leaves: Sequence[Leaf], align: int = 16, volatile: bool = False) -> Value:
    base = place.base
    if isinstance(base, Variable):
        positions = _positions(b, place, base, leaves)
        return [
            None if k is None else _read_scalar(b, base, k, leaf) for k, leaf in zip(positions, leaves, strict=True)
        ]
    if not leaves:
        return []
    types, offsets = [_known(place, leaf) for leaf in leaves], tuple(place.offset + leaf.offset for leaf in leaves)
    if (
        isinstance(base, Static)
        and base.is_known
        and 0 <= offsets[0] <= offsets[-1] <= len(base.contents) - types[-1].size
    ):
        return [np.frombuffer(base.contents, t.dtype, 1, offset)[0] for t, offset in zip(types, offsets, strict=True)]
    address = operands.base_address(b, place)
    if _is_unaligned(leaves, align):
        pieces = [[Register(_BYTE) for _ in range(type_.size)] for type_ in types]
        b.emit(ir.Load(tuple(chain(*pieces)), address, _byte_offsets(place, leaves), volatile))
        found = [b.compute(type_.dtype, "join", *parts) for type_, parts in zip(types, pieces, strict=True)]
    else:
        registers = tuple(Register(type_.dtype) for type_ in types)
        b.emit(ir.Load(registers, address, offsets, volatile, _whole_align(b, leaves, align)))
        found = list(registers)
    return [_typed(b, register, type_) for register, type_ in zip(found, types, strict=True)]


def _typed(b: Builder, loaded: Operand, type_: CType) -> Scalar:
    if type_.kind == "pointer":
        return Pointer(loaded, type=type_.inner)
    return b.unsettled(loaded) if type_.signless else loaded


def _read_scalar(b: Builder, variable: Variable, k: int, wanted: Leaf) -> Scalar:
    if variable.query:
        return operands.built_in_value(b, variable.query, k)
    own, held = variable.type.leaves[k].type, variable.pointers.get(k)
    target = own.inner or (held.type if held else None)
    variable.touched.add(k)
    if held and isinstance(held.base, Variable):
        return held if target is held.type else held._replace(type=target, inside=0)
    b.copies.add(copy := b.copy(variable.registers[k]))
    if own.kind == "pointer" or wanted.type.kind == "pointer":
        return Pointer(copy, type=target if own.kind == "pointer" else None)
    is_alike = copy.dtype.kind in "iu" and wanted.dtype.kind in "iu"
    return copy if is_alike else reinterpreted(b, copy, wanted.dtype)


def write(b: Builder, place: Pointer, leaves: Sequence[Leaf], value: Value, align: int = 16) -> None:
    """What is undefined is left out."""
    kept = [(leaf, part) for leaf, part in zip(leaves, value, strict=True) if part is not None]
    leaves = [leaf for leaf, _ in kept]
    if isinstance(place.base, Variable):
        for k, (_, part) in zip(_positions(b, place, place.base, leaves), kept, strict=True):
            if k is not None:
                _write_scalar(b, place.base, k, part)
        return
    if not kept:
        return
    values = []
    for leaf, part in kept:
        type_, number = _known(place, leaf), operands.operand(b, part)
        values.append(
            number if type_.signless and number.dtype.itemsize == type_.size else reinterpreted(b, number, type_.dtype)
        )
    address = operands.base_address(b, place)
    if _is_unaligned(leaves, align):
        pieces = [b.compute(_BYTE, "piece", x, settings=(k,)) for x in values for k in range(x.dtype.itemsize)]
        b.emit(ir.Store(tuple(pieces), address, _byte_offsets(place, leaves)))
    else:
        offsets = tuple(place.offset + leaf.offset for leaf in leaves)
        b.emit(ir.Store(tuple(values), address, offsets, _whole_align(b, leaves, align)))


def _write_scalar(b: Builder, variable: Variable, k: int, part: Operand | Pointer) -> None:
    """A reference to a variable needs no address, as long as it is the only value that its holder ever has."""
    register, held, is_first = variable.registers[k], variable.pointers.get(k), k not in variable.touched
    variable.touched.add(k)
    if isinstance(part, Pointer):
        variable.pointers[k] = part
        if isinstance(part.base, Variable) and (is_first or (held and held[:2] == part[:2])):
            return
    if held and isinstance(held.base, Variable):
        b.in_memory.add(held.base.key)
    number = operands.operand(b, part)
    if is_first and variable.type.signless and number.dtype.itemsize == register.dtype.itemsize:
        register.dtype = number.dtype
    b.emit(ir.Move(register, reinterpreted(b, number, register.dtype)))


def _layout(b: Builder, size: int, align: int, *places: Pointer) -> Sequence[Leaf]:
    """The scalars of some bytes, as the pointer has them that knows them best."""
    if size > limits.PRIVATE_BYTES:
        raise b.error("step-limit", f"this value is larger than the limit of {limits.PRIVATE_BYTES:,} bytes.")
    for place in sorted(
        places, key=lambda place: (not place.type or place.type.signless, type(place.base) is not Variable)
    ):
        if exact := [part for part in operands.types_at(place) if part.size == size and part.kind != "void"]:
            return exact[0].leaves
    for place in places:
        if (leaves := _leaves_at(place, size, align)) is not None:
            return leaves
    return words(size, align).leaves


def _leaves_at(place: Pointer, size: int, align: int) -> list[Leaf] | None:
    """Of a part of a struct, or of several elements of an array. None if the bytes are something else."""
    whole = place.type.innermost if place.type else None
    if (
        whole is None
        or whole.kind == "void"
        or not whole.size
        or (whole.size == 1 and align > 1 and place.type is whole)
    ):
        return None
    start, found = place.inside % whole.size, []
    for first in range(-start, size, whole.size):
        found += [leaf._replace(offset=first + leaf.offset) for leaf in whole.leaves_within(-first, size - first)]
    return found if all(0 <= leaf.offset <= size - leaf.type.size for leaf in found) else None


def copy(b: Builder, to: Pointer, source: Pointer, size: int, aligns: tuple[int, int], volatile: bool = False) -> None:
    leaves = _layout(b, size, min(aligns), to, source)
    write(b, to, leaves, read(b, source, leaves, aligns[1], volatile), aligns[0])


def fill(b: Builder, to: Pointer, byte: np.generic, size: int, align: int) -> None:
    leaves = _layout(b, size, align, to)
    write(b, to, leaves, [np.frombuffer(byte.tobytes() * leaf.type.size, leaf.dtype)[0] for leaf in leaves], align)


def forget(b: Builder, place: Pointer) -> None:
    """A variable starts without a value."""
    for register in place.base.registers if isinstance(place.base, Variable) else ():
        b.emit(ir.Unset(register))
