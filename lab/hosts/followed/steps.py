"""Turns a host's commands into launches on arrays, which is all that a plan can hold.

What the host puts into an allocation before its first launch is the array's contents, and to fill all of it again
starts another array. What else the host does between launches, such as a loop over partial sums, is done by a small
kernel that stands on the host's own line.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from lab.compiler import compile_kernel
from lab.hosts.cuda.device import sizes_of
from lab.hosts.followed.commands import Allocation, At, Command, Copy, Download, Run, Upload, without_repeats
from lab.hosts.followed.memory import GARBAGE, Area, Downloaded, Piece, Repeated
from lab.hosts.followed.values import Combined
from lab.plan import NULL, Argument, Inside, Launch, Source
from lab.program.ctype import CType
from lab.program.errors import Site

_BYTE = np.dtype(np.uint8)
_C_TYPES = {
    "f4": "float", "f8": "double", "i1": "signed char", "i2": "short", "i4": "int", "i8": "long long",
    "u1": "unsigned char", "u2": "unsigned short", "u4": "unsigned", "u8": "unsigned long long",
}  # fmt: skip
_COMBINATIONS = {
    "sum": "a + b", "prod": "a * b", "bitor": "a | b", "bitand": "a & b", "bitxor": "a ^ b",
    "max": "b > a ? b : a", "min": "b < a ? b : a",
}  # fmt: skip
_COPY = (
    "__global__ void host_copy({cell} *to, const {cell} *from, int count, int step) "
    "{{ int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < count) to[i] = from[i * step]; }}"
)
_LOOP = (
    "__global__ void host_loop({result} *result, const {cell} *cells, int count, int step, {total} start) "
    "{{ {total} a = {start}; for (int i = {first}; i < count; i++) {{ {total} b = cells[i * step]; a = {combined}; }} "
    "*result = a; }}"
)
HOST_LOOP = "host_loop"
_COPY_BLOCK = 256
_MOST_LOOPS, _MOST_PARTIALS = 4, 2**14


@dataclass(eq=False)
class Array:
    """An allocation, from one time that it is filled to the next."""

    allocation: Allocation
    name: str
    dtype: np.dtype[Any] = _BYTE
    contents: Area = field(default_factory=lambda: Area(0, 0))
    is_data: bool = False
    """The host has copied to it, and not only cleared it."""
    is_used: bool = False
    last_upload: Upload | None = None


class Place(NamedTuple):
    array: Array
    offset: int


@dataclass(frozen=True)
class Step:
    launch: Launch
    """Without its arguments."""
    args: tuple[Place | np.generic, ...]
    site: Site
    variables: tuple[Array, ...] = ()
    """The kernel's `__device__` variables."""
    is_hosts: bool = False

    @property
    def arrays(self) -> list[Array]:
        return list(dict.fromkeys([*(arg.array for arg in self.args if isinstance(arg, Place)), *self.variables]))

    @property
    def signature(self) -> object:
        return self.launch, tuple(arg.offset if isinstance(arg, Place) else arg.tobytes() for arg in self.args)

    def on(self, names: Mapping[Array, str]) -> Launch:
        def argument(arg: Place | np.generic) -> Argument:
            if not isinstance(arg, Place):
                return arg
            is_variable = arg.array.allocation.is_symbol
            return Inside(names[arg.array], arg.offset) if arg.offset or is_variable else names[arg.array]

        return replace(self.launch, args=tuple(map(argument, self.args)))


class Look(NamedTuple):
    """The host reads these bytes back."""

    array: Array
    start: int
    stop: int
    too_early: Site | None = None
    """Where it does so without having waited."""
    site: Site | None = None


class Fold(NamedTuple):
    """A loop of the host over what it has read back."""

    value: Combined
    name: str
    site: Site


class Steps:
    def __init__(
        self, source: Source, commands: list[Command], folds: list[Fold], stated: Sequence[Array] = ()
    ) -> None:
        """With arrays that are `stated`, it has every launch, and no loop of the host whose result stays there."""
        self.source, self._folds = source, folds
        self.all: list[Step | Look] = []
        self._arrays, self._is_stated = {array.allocation: array for array in stated}, bool(stated)
        self._downloads: dict[int, Array] = {}
        self._symbols: dict[str, Allocation] = {}
        self._types = _types(source, commands, {array.allocation: array.dtype for array in stated})
        for command in commands:
            if isinstance(command, Upload | Download):
                allocation = command.allocation if isinstance(command, Upload) else command.source.allocation
                self._symbols |= {allocation.name: allocation} if allocation.is_symbol else {}
        for command in commands if stated else without_repeats(commands):
            match command:
                case Upload():
                    self._upload(command)
                case Download():
                    self._download(command)
                case Copy():
                    self._copy(self._place(command.to), self._place(command.source), command.size, command.site)
                case Run():
                    self._run(command)

    @property
    def launches(self) -> list[Step]:
        return [step for step in self.all if isinstance(step, Step)]

    def array(self, allocation: Allocation) -> Array:
        return self._arrays.setdefault(
            allocation, Array(allocation, allocation.name, self._types.get(allocation, _BYTE))
        )

    def _place(self, at: At) -> Place:
        return Place(self.array(at.allocation), at.offset)

    def _add(self, step: Step) -> None:
        self.all.append(step)
        for array in step.arrays:
            array.is_used = True

    def _run(self, run: Run) -> None:
        kernel, args, variables = compile_kernel(self.source, run.kernel), list[Place | np.generic](), []
        for slot, arg in zip(kernel.parameters, run.args, strict=True):
            if isinstance(arg, At):
                args.append(place := self._place(arg))
                place.array.name = place.array.name or slot.name
            elif arg is None:
                args.append(NULL)
            else:
                is_number = not slot.type.is_compound
                args.append(np.frombuffer(arg, slot.type.numpy)[0] if is_number else np.void(arg))
        for slot in kernel.arrays:
            if (slot.space == "global" and not slot.pointers) or (
                slot.space == "constant" and slot.name in self._symbols
            ):
                array = self.array(self._symbols.setdefault(slot.name, Allocation(slot.name, slot.type.size, True)))
                for piece in list(array.contents.pieces(0, slot.type.size)):
                    if piece.content is GARBAGE:
                        array.contents.put(Piece(0, slot.type.size, Repeated(slot.contents or b"\0")).cut(*piece[:2]))
                variables.append(array)
                array.dtype = _cell_type(slot.type.innermost)
        launch = Launch(self.source, run.kernel, *sizes_of(run.grid, run.block), (), None, run.shared_bytes, None, True)
        self._add(Step(launch, tuple(args), run.site, tuple(variables)))

    def _upload(self, upload: Upload) -> None:
        array, pieces = self.array(upload.allocation), upload.pieces
        is_whole = (pieces[0].start, pieces[-1].stop) == (0, upload.allocation.size)
        is_followed = sum(isinstance(piece.content, Combined) for piece in pieces) <= _MOST_LOOPS
        returned = [piece for piece in pieces if is_followed and self._was_read_back(piece)]
        if array.is_used and is_whole and not returned and not upload.allocation.is_symbol:
            array = self._arrays[upload.allocation] = Array(upload.allocation, array.name, dtype=array.dtype)
        for stretch in _adjoining([piece for piece in pieces if piece not in returned]):
            start, size, own = stretch[0].start, stretch[-1].stop - stretch[0].start, array
            is_new = array.is_data and all(p.content is GARBAGE for p in array.contents.pieces(start, start + size))
            if array.is_used and not is_new:
                own = Array(Allocation("", size), f"host_{array.name}", dtype=array.dtype)
                self._copy(Place(array, start), Place(own, 0), size, upload.site)
            own.is_data |= not upload.is_fill
            own.last_upload = upload
            for piece in stretch:
                own.contents.put(piece if own is array else piece.moved(-start))
        for start, stop, content in returned:
            if isinstance(content, Combined) and content.op:
                self._loop(Place(array, start), content, upload.site)
                continue
            assert isinstance(content, Combined | Downloaded)
            first = content.first if isinstance(content, Combined) else start + content.shift
            if (source := Place(self._downloads[content.download], first)) != (array, start):
                self._copy(Place(array, start), source, stop - start, upload.site)

    def _was_read_back(self, piece: Piece) -> bool:
        content = piece.content
        if isinstance(content, Combined) and content.op and not any(fold.value == content for fold in self._folds):
            return False
        return isinstance(content, Combined | Downloaded) and content.download in self._downloads

    def _download(self, download: Download) -> None:
        array, start = self._place(download.source)
        self._downloads[download.number] = array
        self.all.append(Look(array, start, start + download.size, download.too_early, download.site))
        for value, name, site in () if self._is_stated else self._folds:
            if value.download == download.number and self._are_partials(array, value):
                total = Array(Allocation("", 0), name or "result")
                self._loop(Place(total, 0), value, site)
                total.allocation.size = total.dtype.itemsize
                self.all.append(Look(total, 0, total.dtype.itemsize))

    def _are_partials(self, array: Array, value: Combined) -> bool:
        """A sum of as many cells as there are inputs only serves to test them."""
        threads = (math.prod(step.launch.global_size) for step in self.launches)
        cells = ((own.allocation.size or 0) // own.dtype.itemsize for own in self._arrays.values() if own is not array)
        most = min(max([*threads, *cells], default=0) // 2, _MOST_PARTIALS)
        return _code(array) in _C_TYPES and array.dtype.itemsize == value.size and value.count <= max(most, 1)

    def _of_the_host(self, text: str, site: Site, threads: int, block: int) -> Launch:
        source = Source(self.source.name, "\n" * (site.main_line - 1) + text)
        return Launch(source, text.split()[2].partition("(")[0], (threads,), (block,), ())

    def _copy(self, to: Place, source: Place, size: int, site: Site) -> None:
        self._add(self.copying(to, source, size, site))

    def copying(self, to: Place, source: Place, size: int, site: Site, step: int = 1) -> Step:
        """Of every cell of the source, or of every `step`-th."""
        width = math.gcd(size, to.offset, source.offset, to.array.dtype.itemsize, 8)
        cell = _C_TYPES.get(_code(to.array) if to.array.dtype.itemsize == width else "", _C_TYPES[f"u{width}"])
        count = size // width
        launch = self._of_the_host(_COPY.format(cell=cell), site, count + -count % _COPY_BLOCK, _COPY_BLOCK)
        return Step(launch, (to, source, np.int32(count), np.int32(step)), site, is_hosts=True)

    def _loop(self, to: Place, value: Combined, site: Site) -> None:
        cells = Place(self._downloads[value.download], value.first)
        if to.array.dtype == _BYTE:  # The IR does not say whether a sum has a sign.
            has_no_sign = value.dtype[0] == "i" and cells.array.dtype.kind == "u"
            to.array.dtype = np.dtype(f"u{value.dtype[1:]}" if has_no_sign else value.dtype)
            if to.array.dtype.kind == cells.array.dtype.kind == "f":  # It is no more exact than what it adds up.
                to.array.dtype = min(to.array.dtype, cells.array.dtype, key=lambda dtype: dtype.itemsize)
        has_start, code = value.start is not None, _code(to.array) if _code(to.array) in _C_TYPES else value.dtype
        own = value.dtype if value.dtype[0] == "f" else code
        text = _LOOP.format(
            result=_C_TYPES[code], total=_C_TYPES[own],
            cell=_C_TYPES.get(_code(cells.array), _C_TYPES[code]), first=int(not has_start),
            start="start" if has_start else "cells[0]", combined=_COMBINATIONS[value.op],
        )  # fmt: skip
        numbers = (
            np.int32(value.count),
            np.int32(value.step // value.size),
            np.array(value.start or 0).astype(own).flat[0],
        )
        self._add(Step(self._of_the_host(text, site, 1, 1), (to, cells, *numbers), site, is_hosts=True))


def _code(array: Array) -> str:
    return array.dtype.str[1:]


def _cell_type(element: CType) -> np.dtype[Any]:
    """A vector is taken as its components."""
    element = element.as_vector or element
    return element.dtype if element.kind == "vector" else element.numpy if element.size else _BYTE


def _types(
    source: Source, commands: list[Command], stated: dict[Allocation, np.dtype[Any]]
) -> dict[Allocation, np.dtype[Any]]:
    """What the first kernel that takes an allocation has in it, or in one that it is copied to or from."""
    types: dict[Allocation, np.dtype[Any]] = {}
    for run in (command for command in reversed(commands) if isinstance(command, Run)):
        for slot, arg in zip(compile_kernel(source, run.kernel).parameters, run.args, strict=True):
            types |= {arg.allocation: _cell_type(slot.type.element)} if isinstance(arg, At) else {}
    types |= stated
    for copy in (command for command in commands if isinstance(command, Copy)):
        ends = copy.to.allocation, copy.source.allocation
        types = {end: types[other] for end, other in (ends, ends[::-1]) if other in types} | types
    return types


def _adjoining(pieces: list[Piece]) -> Iterator[list[Piece]]:
    starts = [k for k, piece in enumerate(pieces) if not k or pieces[k - 1].stop != piece.start]
    return (pieces[start:stop] for start, stop in zip(starts, [*starts[1:], len(pieces)], strict=False))
