"""What a device is asked to do: buffers and launches, as plain data that can be pickled."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib import resources
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

Language = Literal["opencl", "cuda"]
CUDA_SUFFIXES = (".cu", ".cuh", ".hip")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_CUDA_WORD = re.compile(r"\b(?:__global__|__device__|__shared__|threadIdx)\b")
_OPENCL_KERNEL = re.compile(r"\b(?:__kernel\b|kernel\s+(?:void|__attribute__)\b)")

STANDARDS = ("CL1.2", "CL2.0", "CL3.0")


@cache
def kernel_text(path: str) -> str:
    """The text of a shipped file, such as `reduce/tree.cl`. `include/NAME` finds a header in any of its folders."""
    if path.startswith("include/") and (header := lab_headers().get(path.removeprefix("include/"))):
        return header
    return resources.files("lab.kernels").joinpath(path).read_text(encoding="utf-8")


@cache
def lab_headers() -> Mapping[str, str]:
    """The shipped headers, by the name that `#include` uses, which leaves out their folder."""
    paths = Path(str(resources.files("lab.kernels").joinpath("include"))).rglob("*.h")
    return {path.name: path.read_text(encoding="utf-8") for path in sorted(paths)}


@dataclass(frozen=True)
class Source:
    """One program in OpenCL C or CUDA. Its `#include` reaches `headers`, then the lab's own, and nothing else."""

    name: str
    text: str
    defines: tuple[tuple[str, str], ...] = ()
    headers: tuple[tuple[str, str], ...] = ()
    trusted: bool = False
    """True only if no part came from a user. The simulator runs all other source in a worker process."""
    std: str | None = None
    """The version of OpenCL C, as in `-cl-std`: one of `STANDARDS`. None is the newest that the device has."""
    undefines: tuple[str, ...] = ()
    """Macros that are not defined at the start, whether the compiler or `defines` has them."""
    preamble: tuple[str, ...] = ()
    """The names of headers that come before the text, as with a compiler's `-include`."""
    single_constants: bool = False
    """A constant such as `0.1` is a float, as with `-cl-single-precision-constant`."""

    @cached_property
    def language(self) -> Language:
        """A text that starts kernels in only one dialect's way is in that dialect. Otherwise the name decides."""
        code = _COMMENT.sub(" ", self.text)
        has_cuda, has_opencl = bool(_CUDA_WORD.search(code)), bool(_OPENCL_KERNEL.search(code))
        is_cuda = has_cuda if has_cuda != has_opencl else self.name.lower().endswith(CUDA_SUFFIXES)
        return "cuda" if is_cuda else "opencl"

    @property
    def includable(self) -> dict[str, str]:
        return {**lab_headers(), **dict(self.headers)}


@dataclass(frozen=True)
class Storage:
    """Where a logical array lies in a flat buffer, in elements. Every other cell of the buffer is padding.

    With a `width`, the last axis is cut into blocks of that many elements, which lie `block_stride` apart.
    """

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0
    width: int | None = None
    block_stride: int = 0

    def cells(self) -> NDArray[np.int64]:
        """For each logical element, the index of its cell."""
        cells = np.full(self.shape, self.offset, np.int64)
        for axis, index in enumerate(np.indices(self.shape, sparse=True)):
            if self.width and axis == len(self.shape) - 1:
                cells += index // self.width * self.block_stride + index % self.width * self.strides[axis]
            else:
                cells += index * self.strides[axis]
        return cells


@dataclass(frozen=True, eq=False)
class Buffer:
    """An array in global memory."""

    name: str
    dtype: np.dtype[Any]
    size: int
    data: Array | None = None
    """The flat, contiguous contents at the start, which no device modifies. None leaves the buffer unwritten."""
    is_input: bool = False
    """Its cells are the inputs that provenance follows."""
    is_output: bool = False
    """It is read back after the last launch."""
    storage: Storage | None = None
    """None for a plain one-dimensional array."""
    resident: Any = None
    """A `pyopencl.array.Array` that is this buffer, in place of `data`. Only its own context can run the plan."""
    target: Array | None = None
    """A flat array that OpenCL reads this output into, and a CPU works in directly. Any `data` must be this memory."""
    unwritten: NDArray[np.bool_] | None = None
    """For each cell of `data`, whether the simulator takes it as not written yet. None means that all are written."""
    has_footprint: bool = False
    """The simulator notes which of its bytes are read and written, in `Recording.footprints`."""

    @property
    def elements(self) -> int:
        """Its cells without the padding."""
        return math.prod(self.storage.shape) if self.storage else self.size

    def cells(self) -> NDArray[np.int64]:
        """For each logical element, the index of its cell."""
        return self.storage.cells() if self.storage else np.arange(self.size, dtype=np.int64)


@dataclass(frozen=True)
class Local:
    """A kernel argument that gives each group an array in local memory."""

    dtype: np.dtype[Any]
    size: int


class Inside(str):
    """A buffer's name, as the argument of a pointer that points `offset` bytes past the buffer's start."""

    offset: int

    def __new__(cls, name: str, offset: int = 0) -> Inside:
        inside = super().__new__(cls, name)
        inside.offset = offset
        return inside


Argument = str | Local | np.generic
"""A buffer's name, an array in local memory, or a value."""

NULL = np.void(b"")
"""The value without bytes, which the simulator takes for a null pointer."""


@dataclass(frozen=True)
class Launch:
    """One kernel over a range of one to three dimensions. `global_size` is a multiple of `local_size`."""

    source: Source
    kernel: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    args: tuple[Argument, ...]
    offset: tuple[int, ...] | None = None
    shared_bytes: int = 0
    """CUDA's dynamic shared memory for each block: the third value between `<<<` and `>>>`."""
    sample: tuple[int, ...] | None = None
    """The only groups that the simulator runs, by their linear index. None runs them all."""
    fits_a_device: bool = False
    """A real device takes its group size and its local memory, so the simulator's limits on the two do not apply."""

    @property
    def key(self) -> object:
        """Equal for launches that do the same with the same buffers. Values count by their bits."""
        args = ((a.tobytes() if isinstance(a, np.generic) else (a, getattr(a, "offset", 0))) for a in self.args)
        return replace(self, args=()), *args


@dataclass(frozen=True, eq=False)
class Plan:
    """Buffers, and launches that run one after another."""

    buffers: tuple[Buffer, ...]
    launches: tuple[Launch, ...]
    notes: Mapping[str, str] = field(default_factory=dict)
    """What the strategy decided, for the learner: `{"shuffles": "native sub-group shuffles"}`."""

    @property
    def language(self) -> Language:
        return self.launches[0].source.language if self.launches else "opencl"

    @property
    def bytes(self) -> int:
        return sum(buffer.size * buffer.dtype.itemsize for buffer in self.buffers)

    def buffer(self, name: str) -> Buffer:
        return next(buffer for buffer in self.buffers if buffer.name == name)

    @property
    def remarks(self) -> dict[str, str]:
        """The notes that are worth showing beside a picture."""
        return {name: text for name, text in self.notes.items() if name not in ("strategy", "depth bound")}
