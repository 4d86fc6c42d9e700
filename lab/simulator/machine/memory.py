"""Simulated memory. A pointer names a region and an offset, so no access can leave its array unnoticed."""

from __future__ import annotations

from typing import Any

import numpy as np

from lab.plan import Array
from lab.simulator.machine.recorder import UNWRITTEN
from lab.simulator.recording import Region

GARBAGE = 0xCD
"""Every byte of memory that nobody has written."""

_REGION_SHIFT = 40
_MIDDLE = 1 << 39


def pointer_to(region: int) -> np.int64:
    return np.int64((region + 1 << _REGION_SHIFT) + _MIDDLE)


def split(pointer: Any) -> tuple[Any, Any]:
    """The region and the byte offset. A null pointer has region -1."""
    return (pointer >> _REGION_SHIFT) - 1, (pointer & (1 << _REGION_SHIFT) - 1) - _MIDDLE


def merge(tags: list[Any]) -> Any:
    """The tag of a value made of several: undefined if one of them is, or else the latest history."""
    if len(tags) == 1:
        return tags[0]
    arrays = [tag for tag in tags if not isinstance(tag, int)]
    if not arrays:
        return max(tags)
    low = high = arrays[0]
    for tag in arrays[1:]:
        low, high = np.minimum(low, tag), np.maximum(high, tag)
    return np.where(low < 0, low, high)


class Cells:
    """The bytes of one region, with a tag beside each `grain` of them."""

    def __init__(self, index: int, region: Region, copies: int, tracing: bool) -> None:
        self.index, self.region = index, region
        self.size = region.size * region.dtype.itemsize
        self.stride = max(-(-self.size // 8) * 8, 8)
        self.bytes = np.full(copies * self.stride, GARBAGE, np.uint8)
        itemsize = region.dtype.itemsize or 1
        self.grain = min(itemsize & -itemsize, 8)
        self.tags = np.full(len(self.bytes) // self.grain if tracing else 0, UNWRITTEN, np.int32)
        self.atomic_steps: Array | None = None
        """For each word, the step of its last atomic update in this launch."""

    def fill(self, data: Array, first_tag: int | None = None) -> None:
        self.bytes[: self.size] = np.ascontiguousarray(data).reshape(-1).view(np.uint8)
        grains = self.size // self.grain
        if len(self.tags):
            numbered = np.arange(grains, dtype=np.int32) // (self.region.dtype.itemsize // self.grain)
            self.tags[:grains] = 0 if first_tag is None else first_tag + numbered

    def contents(self) -> Array:
        return self.bytes[: self.size].view(self.region.dtype)

    def cell_tags(self) -> Array:
        """One tag for each element. A struct's padding is never written, and does not count."""
        grains = self.tags[: self.size // self.grain].reshape(
            self.region.size, self.region.dtype.itemsize // self.grain
        )
        low, high = grains.min(axis=1), grains.max(axis=1)
        return np.where(low < UNWRITTEN, low, high)

    def _grains(self, position: Array, size: int) -> list[Array]:
        if size < self.grain:
            self.tags, self.grain = np.repeat(self.tags, self.grain // size), size
        first = position >> self.grain.bit_length() - 1
        return [first, *(first + k for k in range(1, size // self.grain))]

    def load(self, position: Array, dtype: np.dtype[Any]) -> Array:
        values: Array = self.bytes.view(dtype)[position >> dtype.itemsize.bit_length() - 1]
        return values

    def store(self, position: Array, values: Any) -> bool:
        """Tells whether any byte changed."""
        size = values.dtype.itemsize
        words, index, bits = self.bytes.view(f"u{size}"), position >> size.bit_length() - 1, values.view(f"u{size}")
        changed = bool((words[index] != bits).any())
        words[index] = bits
        return changed

    def load_tags(self, position: Array, size: int) -> Array:
        grains = self._grains(position, size)
        tags: Array = merge([self.tags[grain] for grain in grains])
        return tags

    def store_tags(self, position: Array, size: int, tags: Any) -> None:
        for grain in self._grains(position, size):
            self.tags[grain] = tags
