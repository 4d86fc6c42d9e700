"""How an array of (points, variables, elements) is stored on a device."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.lib.stride_tricks import as_strided

from lab import limits
from lab.errors import LabError
from lab.plan import Array, Storage
from lab.problem.c_types import DType
from lab.problem.inputs import is_whole

LAYOUT_NAMES = {"soa": "SoA", "aos": "AoS", "aosoa": "AoSoA"}
DEFAULT_WIDTH = 32


@dataclass(frozen=True)
class Layout:
    """The order of the last two axes, variables and elements, in memory. All other axes come before them.

    Memory is a sequence of rows. In `soa` a row holds one variable of every element, which is NumPy's C order. In
    `aos` it holds every variable of one element. In `aosoa` it holds all variables and elements, in blocks: `width`
    elements of the first variable, the same elements of the second, and so on.
    """

    kind: str
    width: int | None = None
    """The elements in a block of `aosoa`, 32 by default. The other kinds pad each row to a multiple of it."""
    pitch: int | None = None
    """The cells from one row to the next, padding included: the leading dimension."""

    def __post_init__(self) -> None:
        if not isinstance(self.kind, str) or self.kind.lower() not in LAYOUT_NAMES:
            raise LabError(f"Unknown layout {self.kind!r}. Use one of {', '.join(LAYOUT_NAMES)}, or a lab.Layout.")
        object.__setattr__(self, "kind", self.kind.lower())
        for name in ("width", "pitch"):
            if (value := getattr(self, name)) is not None:
                if not is_whole(value) or value < 1:
                    raise LabError(f"A layout's {name} must be a whole number of at least 1, not {value!r}.")
                object.__setattr__(self, name, int(value))

    def row_length(self, shape: tuple[int, ...]) -> int:
        """The cells that a row needs, which is the least pitch."""
        variables, elements = (1, 1, *shape)[-2:]
        width = self._block_width or self.width or 1
        whole_blocks = -(-(variables if self.kind == "aos" else elements) // width) * width
        return whole_blocks * (variables if self.kind == "aosoa" else 1)

    def pitch_for(self, shape: tuple[int, ...]) -> int:
        least = self.row_length(shape)
        if self.pitch is not None and self.pitch < least:
            raise LabError(f"A pitch of {self.pitch} is too small: a row takes {least} cells. Use at least that many.")
        return self.pitch or least

    def size(self, shape: tuple[int, ...]) -> int:
        """The cells that an array takes, padding included."""
        variables, elements = (1, 1, *shape)[-2:]
        rows = {"soa": variables, "aos": elements, "aosoa": 1}[self.kind]
        return math.prod(shape[:-2]) * rows * self.pitch_for(shape)

    def storage(self, shape: tuple[int, ...]) -> Storage:
        """Where each element of an array lies."""
        pitch, width = self.pitch_for(shape), self._block_width
        last_two = {"soa": (pitch, 1), "aos": (1, pitch), "aosoa": (width or 1, 1)}[self.kind]
        points = (self.size(shape[axis + 1 :]) for axis in range(len(shape) - 2))
        strides = (*points, *last_two[max(2 - len(shape), 0) :])
        if width and shape:
            return Storage(shape, strides, 0, width, width * (1, *shape)[-2])
        return Storage(shape, strides)

    def pack(self, array: Array) -> Array:
        """The flat memory that holds `array`. Its padding is poison, so that a kernel which reads it goes wrong."""
        storage, size = self.storage(array.shape), self.size(array.shape)
        if self.kind == "soa" and size == array.size:
            return array.ravel()
        if (size - array.size) * array.itemsize > max(limits.GLOBAL_BYTES, 64 * array.nbytes):
            raise LabError(f"This layout pads {array.size:,} values to {size:,} cells. Use a smaller pitch or width.")
        memory = np.full(size, poison(array.dtype))
        if storage.width is None:
            view_of(memory, storage)[...] = array
        else:
            _pack_blocks(memory, storage, storage.width, array)
        return memory

    @property
    def _block_width(self) -> int | None:
        return self.width or DEFAULT_WIDTH if self.kind == "aosoa" else None

    def __str__(self) -> str:
        settings = {"width": self._block_width or self.width, "pitch": self.pitch}
        return ", ".join([LAYOUT_NAMES[self.kind], *(f"{name} {value}" for name, value in settings.items() if value)])


def as_layout(layout: Any) -> Layout | None:
    return layout if layout is None or isinstance(layout, Layout) else Layout(layout)


def all_but_variables(dimensions: int) -> tuple[int, ...]:
    """The axes to reduce for one result a variable."""
    return tuple(axis for axis in range(dimensions) if axis != dimensions - 2)


def poison(dtype: DType) -> Array:
    """NaN, or an integer that stands out."""
    value = np.zeros((), dtype)
    for name in dtype.names or ():
        value[name] = poison(dtype[name].base)
    if not dtype.names:
        value[...] = np.nan if dtype.kind == "f" else 123 if dtype.itemsize < 4 else 777_777
    return value


def view_of(memory: Array, storage: Storage) -> Array:
    """The logical array within flat memory, for a storage without blocks."""
    strides = tuple(stride * memory.itemsize for stride in storage.strides)
    if 0 in storage.shape:
        return np.empty(storage.shape, memory.dtype)
    return np.ndarray(storage.shape, memory.dtype, memory, storage.offset * memory.itemsize, strides)


def memory_under(view: Array) -> Array:
    """All the cells from the lowest of an array to its highest, gaps included."""
    if view.flags.c_contiguous:
        return view.ravel()
    low, high = byte_bounds(view)
    rising = view[tuple(slice(None, None, -1 if stride < 0 else 1) for stride in view.strides)]
    return as_strided(rising, ((high - low) // view.itemsize,), (view.itemsize,), writeable=False)


def _pack_blocks(memory: Array, storage: Storage, width: int, array: Array) -> None:
    outer, strides = storage.shape[:-1], storage.strides[:-1]
    blocks, rest = divmod(storage.shape[-1], width)
    whole = Storage((*outer, blocks, width), (*strides, storage.block_stride, 1))
    last = Storage((*outer, rest), (*strides, 1), blocks * storage.block_stride)
    view_of(memory, whole)[...] = array[..., : blocks * width].reshape(whole.shape)
    view_of(memory, last)[...] = array[..., blocks * width :]


def dense_storage(shape: tuple[int, ...], order: tuple[int, ...] | None = None) -> Storage:
    """A storage without padding. `order` lists the axes from the slowest to the fastest, and is C's by default."""
    strides, step = [0] * len(shape), 1
    for axis in reversed(order or range(len(shape))):
        strides[axis], step = step, step * shape[axis]
    return Storage(shape, tuple(strides))
