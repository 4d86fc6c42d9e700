"""The part of an array that a problem covers, and the blocks that a partial reduction cuts it into."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from lab.errors import LabError
from lab.problem.inputs import is_whole

Domain = tuple[slice | int, ...]
"""An entry for each axis, all in range. It can index a NumPy array."""


@dataclass(frozen=True, init=False)
class Box:
    """A block of cells, with its axes in NumPy's order.

    `Box(first, last)` runs from corner to corner and includes both. `Box(offset=..., size=...)` counts cells.
    """

    offset: tuple[int, ...]
    size: tuple[int, ...]

    def __init__(self, first: Any = None, last: Any = None, *, offset: Any = None, size: Any = None) -> None:
        by_corners = first is not None and last is not None and offset is None and size is None
        if not by_corners and (first is not None or last is not None or size is None):
            raise LabError("Give a box both corners, as in Box((0, 0), (3, 0)), or as Box(offset=(0, 0), size=(4, 1)).")
        extent = whole_numbers(last, "last") if by_corners else whole_numbers(size, "size")
        start = first if by_corners else (0,) * len(extent) if offset is None else offset
        start = whole_numbers(start, "first" if by_corners else "offset")
        if len(start) != len(extent) or not start:
            raise LabError(f"A box cannot be made of {start} and {extent}. Give both one number for each axis.")
        if by_corners:
            extent = tuple(end + 1 - begin for begin, end in zip(start, extent, strict=True))
        if min(extent) < 0:
            raise LabError(f"This box ends before it starts, with a size of {extent}. Start from its lowest corner.")
        object.__setattr__(self, "offset", start)
        object.__setattr__(self, "size", extent)

    @property
    def slices(self) -> tuple[slice, ...]:
        return tuple(slice(start, start + extent) for start, extent in zip(self.offset, self.size, strict=True))


def whole_numbers(given: Any, name: str) -> tuple[int, ...]:
    """One whole number or several, as a tuple."""
    given = given.tolist() if hasattr(given, "tolist") else given
    numbers = tuple(given) if isinstance(given, tuple | list) else (given,)
    if not all(map(is_whole, numbers)):
        raise LabError(f"{name} cannot be {given!r}. Give whole numbers, one for each axis.")
    return tuple(map(int, numbers))


def as_domain(domain: Any, shape: tuple[int, ...]) -> Domain:
    """Checks slices or a box against the array. NumPy would cut short what is out of range, and this refuses it."""
    if isinstance(domain, Box):
        if len(domain.size) != len(shape):
            raise LabError(f"The box has {len(domain.size)} axes and the array {len(shape)}. Give it one for each.")
        if min(domain.offset) < 0:
            raise LabError(f"The box starts at {domain.offset}, which is out of range. Start it from 0 or more.")
        domain = domain.slices
    sides = list(domain) if isinstance(domain, tuple) else [domain]
    gap = next((k for k, side in enumerate(sides) if side is Ellipsis), len(sides))
    given = len(sides) - (gap < len(sides))
    if given > len(shape):
        raise LabError(f"The domain has {given} axes and the array {len(shape)}. Give it one slice for each.")
    sides[gap : gap + 1] = [slice(None)] * (len(shape) - given)
    return tuple(_side(side, axis, shape[axis]) for axis, side in enumerate(sides))


def _side(side: Any, axis: int, length: int) -> slice | int:
    ends = (side.start, side.stop, side.step) if isinstance(side, slice) else (side, None, None)
    if side is None or not all(end is None or is_whole(end) for end in ends) or ends[2] == 0:
        raise LabError(f"{side!r} cannot be a side of a domain. Use slices, such as np.s_[1:-1, :4], or a lab.Box.")
    highest = length if isinstance(side, slice) else length - 1
    if not all(end is None or -length <= end <= highest for end in ends[:2]):
        raise LabError(
            f"The domain is out of range: it asks for {domain_text((side,))} of axis {axis}, "
            f"which has {length} cells. Stay within 0:{length}."
        )
    if not isinstance(side, slice):
        return int(side) % length
    cells = range(length)[side]
    return slice(cells.start, None if cells.stop < 0 else cells.stop, cells.step) if cells else slice(0, 0, 1)


def domain_text(domain: Domain) -> str:
    """As between NumPy's brackets: `1:3, 0:4`."""

    def text(side: slice | int) -> str:
        if not isinstance(side, slice):
            return str(side)
        ends = (side.start, side.stop) if side.step in (None, 1) else (side.start, side.stop, side.step)
        return ":".join("" if end is None else str(end) for end in ends)

    return ", ".join(map(text, domain))


def parse_domain(text: str) -> Domain:
    """The reverse of `domain_text`."""
    sides = [side.split(":") for side in text.replace("−", "-").strip("[]() ").split(",")]
    try:
        return tuple(
            slice(*(int(end) if end.strip() else None for end in ends)) if len(ends) > 1 else int(ends[0])
            for ends in sides
        )
    except (TypeError, ValueError):
        raise LabError(f"{text!r} is no box. Give one slice for each axis, such as 1:-1, :4.") from None


def shape_within(domain: Domain, shape: tuple[int, ...]) -> tuple[int, ...]:
    sides = zip(domain, shape, strict=True)
    return tuple(len(range(length)[side]) for side, length in sides if isinstance(side, slice))


def as_factors(factors: Any, into: Any, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The extents of a block, from themselves or from the shape that the blocks' results make."""
    if factors is not None and into is not None:
        raise LabError("factors= and into= say the same thing in two ways. Give one of them.")
    name, given = ("factors", factors) if into is None else ("into", into)
    numbers = whole_numbers(given, name) * (len(shape) if is_whole(factors) else 1)
    if len(numbers) != len(shape):
        raise LabError(f"{name}={given!r} does not fit the shape {shape}. Give one number for each axis.")
    for axis, (number, length) in enumerate(zip(numbers, shape, strict=True)):
        if into is not None and length == 0 and number != 0:
            raise LabError(f"Axis {axis} is empty, so into= cannot give it {number} results. Use 0.")
        if (number < 1 or length % number) and not (into is not None and length == 0):
            divisors = ", ".join(str(k) for k in range(1, min(max(length, 1), 64) + 1) if length % k == 0)
            raise LabError(
                f"{name}={given!r} does not divide the shape {shape}: {length}, on axis {axis}, is no multiple of "
                f"{number}. Use a divisor of it, such as {divisors}."
            )
    if into is None:
        return numbers
    return tuple(length // number if number else 1 for number, length in zip(numbers, shape, strict=True))


def with_coordinates(body: str, shape: tuple[int, ...]) -> str:
    """A map's statements, for which `i`, `j` and `k` are the coordinates of the cell at the flat index `i`."""
    _, rows, columns = (max(length, 1) for length in (*shape, 1, 1, 1)[:3])
    coordinates = f"i = cell / {rows * columns}L, j = cell / {columns}L % {rows}L, k = cell % {columns}L"
    return f"const long cell = i;\n    {{ const long {coordinates};\n    {body}\n    }}"
