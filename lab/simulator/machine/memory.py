"""Simulated memory. A pointer names a region and an offset, so no access can leave its array unnoticed."""

from __future__ import annotations

from typing import Any

import numpy as np

from lab.errors import LabError
from lab.floats import is_float
from lab.plan import Array
from lab.program.elementwise import anywhere, ordered, where
from lab.simulator.footprint import Footprint
from lab.simulator.machine.recorder import UNWRITTEN
from lab.simulator.machine.tables import bits_of
from lab.simulator.recording import Region

GARBAGE = 0xCD
_SIGN = -(2**63)
"""Every byte of memory that nobody has written."""

_REGION_SHIFT = 40
_MIDDLE = 1 << 39


def pointer_to(region: int) -> np.int64:
    return np.int64((region + 1 << _REGION_SHIFT) + _MIDDLE)


def region_of(pointer: Any) -> Any:
    return (pointer >> _REGION_SHIFT) - 1


def split(pointer: Any) -> tuple[Any, Any]:
    """The region and the byte offset. A null pointer has region -1."""
    return region_of(pointer), (pointer & (1 << _REGION_SHIFT) - 1) - _MIDDLE


def merge(tags: list[Any]) -> Any:
    """The tag of a value made of several: undefined if one of them is, or else the latest history."""
    if len(tags) == 1:
        return tags[0]
    tracked = [tag for tag in tags if type(tag) is not int]
    if not tracked:
        return max(tags)
    merged = tracked[0]
    for tag in tracked[1:]:
        low, high = ordered(merged, tag)
        merged = where(low < 0, low, high)
    return merged


class _Views(dict[np.dtype[Any], Array]):
    """Some bytes, as an array of each type that is asked for."""

    def __init__(self, raw: Array) -> None:
        self.raw = raw

    def __missing__(self, dtype: np.dtype[Any]) -> Array:
        view = self[dtype] = self.raw.view(dtype)
        return view


class Cells:
    """The bytes of one region, with a tag beside each `grain` of them. A position is an array, or one integer."""

    def __init__(self, index: int, region: Region, copies: int, tracing: bool) -> None:
        self.index, self.region = index, region
        self.is_logged = region.space in ("global", "local")
        self.is_copied = region.space in ("local", "private")
        """Each group, or each work-item, has its own."""
        self.start = int(pointer_to(index))
        self.size = region.size * region.dtype.itemsize
        self.stride = max(-(-self.size // 8) * 8, 8)
        self.bytes = np.full(copies * self.stride, GARBAGE, np.uint8)
        self._views = _Views(self.bytes)
        itemsize = region.dtype.itemsize or 1
        self.grain = min(itemsize & -itemsize, 8)
        self.tags = np.full(len(self.bytes) // self.grain if tracing else 0, UNWRITTEN, np.int32)
        self.atomic_steps: Array | None = None
        """For each word, the step of its last atomic update in this launch."""
        self.footprint: Footprint | None = None

    def fill(self, data: Array, first_tag: int | None = None) -> None:
        self.bytes[: self.size] = np.ascontiguousarray(data).reshape(-1).view(np.uint8)
        if len(self.tags):
            each = (
                0 if first_tag is None else np.arange(first_tag, first_tag + self.region.size, dtype=np.int32)[:, None]
            )
            self._tags_by_cell()[:] = each

    def forget(self, unwritten: Array) -> None:
        """Marks the cells of a mask as never written. They keep their bytes."""
        name, size = self.region.name, self.region.size
        if np.shape(unwritten) != (size,) or np.asarray(unwritten).dtype != bool:
            raise LabError(f"The mask of unwritten cells of {name} must be a flat array of {size} Booleans.")
        if len(self.tags):
            self._tags_by_cell()[unwritten] = UNWRITTEN

    def contents(self) -> Array:
        return self.bytes[: self.size].view(self.region.dtype)

    def cell_tags(self) -> Array:
        """One tag for each element. A struct's padding is never written, and does not count."""
        grains = self._tags_by_cell()
        if grains.shape[1] == 1:
            return grains[:, 0]
        low, high = grains.min(axis=1), grains.max(axis=1)
        return np.where(low < UNWRITTEN, low, high)

    def _tags_by_cell(self) -> Array:
        return self.tags[: self.size // self.grain].reshape(self.region.size, self.region.dtype.itemsize // self.grain)

    def misses(self, offset: Any, size: int) -> Any:
        """Not 0 where an access is outside the region, which sets the sign, or misaligned, which sets a low bit."""
        return (offset | (self.size - size & -size) - offset) & (_SIGN | size - 1)

    def _grains(self, position: Any, size: int) -> list[Any]:
        if size < self.grain:
            self.tags, self.grain = np.repeat(self.tags, self.grain // size), size
        first = position >> self.grain.bit_length() - 1
        return [first] if size == self.grain else [first + k for k in range(size // self.grain)]

    def load(self, position: Any, dtype: np.dtype[Any]) -> Any:
        return self._views[dtype][position >> dtype.itemsize.bit_length() - 1]

    def store(self, position: Any, values: Any) -> bool:
        """Tells whether any byte changed."""
        bits = bits_of(values) if is_float(values.dtype) else values  # As floats, -0 equals 0 and NaN nothing.
        words = self._views[bits.dtype]
        index = position >> words.itemsize.bit_length() - 1
        changed = bool(anywhere(words[index] != bits))
        words[index] = bits
        return changed

    def load_tags(self, position: Any, size: int) -> Any:
        if size == self.grain:
            return self.tags[position >> size.bit_length() - 1]
        return merge([self.tags[grain] for grain in self._grains(position, size)])

    def store_tags(self, position: Any, size: int, tags: Any) -> None:
        for grain in self._grains(position, size):
            self.tags[grain] = tags
