"""C's types, as the simulator needs them: sizes, and the scalars that a value is made of."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

Kind = Literal["void", "bool", "scalar", "pointer", "vector", "array", "struct", "union"]
ADDRESS = np.dtype(np.int64)


class Leaf(NamedTuple):
    """One scalar inside a value. `path` is how C would name it: `.pair.x`."""

    offset: int
    type: CType
    path: str

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.type.dtype


class Field(NamedTuple):
    name: str
    offset: int
    type: CType


@dataclass(eq=False, repr=False)
class CType:
    kind: Kind
    size: int
    dtype: np.dtype[Any] = ADDRESS
    """Of a scalar, or of a vector's lanes."""
    inner: CType | None = None
    count: int = 1
    fields: tuple[Field, ...] = ()
    align: int = 1
    """Known only for the types of LLVM, which need it to lay out a struct."""
    signless: bool = False
    """It is a type of LLVM, which does not say whether an integer is signed or what a pointer points to."""
    as_vector: CType | None = None
    """CUDA's `float4` and its like are structs to a kernel, and vectors to whoever launches it."""

    @property
    def element(self) -> CType:
        """What a pointer points to, or an array or a vector holds. A scalar is its own element."""
        return self.inner or self

    @property
    def is_compound(self) -> bool:
        return self.kind in ("vector", "array", "struct", "union")

    @property
    def innermost(self) -> CType:
        """What an array of arrays holds. Any other type is its own."""
        return self.element.innermost if self.kind == "array" else self

    def _parts(self, start: int, stop: int) -> Iterator[Field]:
        """The elements or members that overlap these bytes. A union has those of its fullest member."""
        if self.kind in ("vector", "array"):
            size = self.element.size or 1
            for k in range(max(start // size, 0), min(-(-stop // size), self.count)):
                yield Field(f"[{k}]", k * size, self.element)
            return
        fields = self.fields
        if self.kind == "union":
            fullest = max(fields, key=lambda field: field.type.filled, default=None)
            is_whole = fullest is None or all(field.type.size <= fullest.type.filled for field in fields)
            fields = (fullest,) if fullest and is_whole else () if is_whole else (Field("", 0, words(self.size)),)
        for field in fields:
            if field.offset < stop and start < field.offset + field.type.size:
                yield field._replace(name=f".{field.name}" if field.name else "")

    def leaves_within(self, start: int, stop: int) -> Iterator[Leaf]:
        """The scalars that overlap these bytes."""
        if self.is_compound:
            for name, offset, part in self._parts(start, stop):
                for leaf in part.leaves_within(start - offset, stop - offset):
                    yield Leaf(offset + leaf.offset, leaf.type, name + leaf.path)
        elif self.kind != "void":
            yield Leaf(0, self, "")

    def starting_at(self, offset: int) -> Iterator[CType]:
        """The type itself and the types within it that start at this byte, from the outside in."""
        if not offset:
            yield self
        for part in self.fields if self.kind == "union" else self._parts(offset, offset + 1):
            if part.offset <= offset < part.offset + part.type.size:
                yield from part.type.starting_at(offset - part.offset)

    @cached_property
    def leaves(self) -> tuple[Leaf, ...]:
        return tuple(self.leaves_within(0, self.size))

    @cached_property
    def filled(self) -> int:
        """Its bytes without the padding."""
        if self.kind in ("vector", "array"):
            return self.count * self.element.filled
        return sum(part.type.filled for part in self._parts(0, self.size)) if self.is_compound else self.size

    @cached_property
    def needs_memory(self) -> bool:
        """Arrays and unions are reached through addresses, so they cannot live in registers."""
        return self.kind in ("array", "union") or any(field.type.needs_memory for field in self.fields)

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        """The NumPy type of one value; for an array, of its innermost element."""
        if self.kind == "array":
            return self.element.numpy
        if not self.is_compound:
            return self.dtype
        names: dict[str, Leaf] = {}
        for leaf in self.leaves:
            name = leaf.path.lstrip(".")
            names[name if name and name not in names else f"{name}+{leaf.offset}"] = leaf
        formats, offsets = [leaf.dtype for leaf in names.values()], [leaf.offset for leaf in names.values()]
        return np.dtype({"names": list(names), "formats": formats, "offsets": offsets, "itemsize": self.size})


def scalar(dtype: Any, signless: bool = False) -> CType:
    size = np.dtype(dtype).itemsize
    return CType("scalar", size, np.dtype(dtype), align=size, signless=signless)


def array_of(element: CType, count: int) -> CType:
    return CType("array", count * element.size, element.dtype, element, count, (), element.align, element.signless)


def vector_of(lane: CType, count: int) -> CType:
    """Three lanes take the room of four."""
    size = lane.size << (count - 1).bit_length()
    return CType("vector", size, lane.dtype, lane, count, (), size, lane.signless)


def words(size: int, align: int = 4) -> CType:
    """Bytes of no known type, in the widest integers that fit, of up to four bytes."""
    width = min(size & -size or 1, align, 4)
    return array_of(scalar(f"i{width}", signless=True), size // width)


VOID = CType("void", 1, np.dtype(np.uint8))
BOOL = CType("bool", 1, np.dtype(np.uint8))
INT = scalar(np.int32)
HALF = scalar(np.float16)
