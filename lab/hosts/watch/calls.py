"""What a watched program asked for, as plain data that knows no library."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lab.compiler import compile_kernel
from lab.hosts.watch.shadow import CONSTANT, UNWRITTEN, Span, View
from lab.plan import NULL, Argument, Array, Buffer, Launch, Local, Plan, Source
from lab.sandbox import isolated
from lab.simulator.run import require_room

_BYTE = np.dtype(np.uint8)


class Place(NamedTuple):
    """A line of the watched program."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


class GlobalArgument(NamedTuple):
    view: View
    read: Callable[[], Array]
    """Fetches its bytes from the device."""


class Named(NamedTuple):
    """A buffer whose name and type do not follow from a parameter's."""

    name: str
    dtype: np.dtype[np.generic]
    argument: GlobalArgument


class LocalArgument(NamedTuple):
    size: int
    """In bytes."""


@dataclass(frozen=True)
class Call:
    """One launch, before it runs."""

    source: Source
    kernel: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    offset: tuple[int, ...] | None
    warp_width: int
    args: tuple[GlobalArgument | LocalArgument | bytes | Argument | None, ...]
    is_generated: bool = False
    """pyopencl wrote the kernel and launches it, so the user cannot change its barriers."""
    named: tuple[Named, ...] = ()
    """The first buffers of the plan. An argument may be the name of one."""
    shared_bytes: int = 0

    @property
    def views(self) -> list[View]:
        return [
            argument.view
            for argument in (*(own.argument for own in self.named), *self.args)
            if isinstance(argument, GlobalArgument)
        ]

    def named_views(self, parameters: list[Parameter]) -> dict[View, str]:
        """Each with the first parameter that it is given for."""
        named = {own.argument.view: own.name for own in self.named}
        for parameter, argument in zip(parameters, self.args, strict=True):
            if isinstance(argument, GlobalArgument):
                named.setdefault(argument.view, parameter.name)
        return named


class Parameter(NamedTuple):
    name: str
    is_pointer: bool
    dtype: np.dtype[np.generic]
    """Of its value or, for a pointer, of one cell."""


def parameters_of(source: Source, kernel: str) -> list[Parameter]:
    return isolated(_parameters, source, kernel)


def _parameters(source: Source, kernel: str) -> list[Parameter]:
    found = []
    for slot in compile_kernel(source, kernel).parameters:
        is_pointer = slot.type.kind == "pointer"
        name = slot.name.removesuffix("__base")  # pyopencl's kernels know an array as NAME, after adding its offset.
        found.append(Parameter(name, is_pointer, (slot.type.element if is_pointer else slot.type).numpy))
    return found


def plan_of(call: Call, parameters: list[Parameter]) -> tuple[Plan, dict[str, Span]]:
    """The launch with the contents that its buffers have now, and where each of the plan's buffers lies.

    Each buffer is an input and an output, because only later commands show which it is. One that was only filled,
    as a counter is, is no input.
    """
    require_room(sum(span.size for span in {view.span for view in call.views}))
    names = {own.argument.view.span: own.name for own in call.named}
    buffers = [_buffer(*own) for own in call.named]
    args: list[Argument] = []
    for (name, is_pointer, dtype), argument in zip(parameters, call.args, strict=True):
        if isinstance(argument, GlobalArgument):
            if (span := argument.view.span) not in names:
                names[span] = name
                buffers.append(_buffer(name, dtype, argument))
            args.append(names[span])
        elif isinstance(argument, LocalArgument):
            dtype = _cell_type(dtype, argument.size)
            args.append(Local(dtype, argument.size // dtype.itemsize))
        elif isinstance(argument, str | Local | np.generic):
            args.append(argument)
        elif argument is None or is_pointer:
            args.append(NULL)
        else:
            args.append(np.frombuffer(argument, dtype)[0] if len(argument) == dtype.itemsize else np.void(argument))
    launch = Launch(
        call.source,
        call.kernel,
        call.global_size,
        call.local_size,
        tuple(args),
        call.offset,
        call.shared_bytes,
        fits_a_device=True,
    )
    return Plan(tuple(buffers), (launch,)), {name: span for span, name in names.items()}


def _cell_type(dtype: np.dtype[np.generic], size: int) -> np.dtype[np.generic]:
    """Memory that is no whole number of the parameter's cells is taken as bytes, so that none of it is lost."""
    return dtype if dtype.itemsize and size % dtype.itemsize == 0 else _BYTE


def _buffer(name: str, dtype: np.dtype[np.generic], argument: GlobalArgument) -> Buffer:
    data = argument.read().view(dtype := _cell_type(dtype, argument.view.span.size))
    marks = argument.view.span.cell_marks(dtype.itemsize)
    is_undefined = marks.values <= UNWRITTEN
    unwritten = marks.with_values(is_undefined).mask(True) if is_undefined.any() else None
    is_input = not (marks.values == CONSTANT).all()
    return Buffer(
        name, dtype, len(data), data, is_input=is_input, is_output=True, unwritten=unwritten, has_footprint=True
    )
