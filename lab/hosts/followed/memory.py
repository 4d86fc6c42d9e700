"""The host's memory. An array of any length takes little room, since it is kept as a few stretches and single cells."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lab.hosts.followed.values import Combined, Unknown, Word, blend

_SHIFT = 40
"""An address is the number of its area, and below that an offset. Half of the offsets lie before the area."""
_MIDDLE = 1 << _SHIFT - 1
_FIRST = 1 << 50
"""The runtime has the addresses below."""
GARBAGE = Unknown(is_garbage=True)
ENDLESS = _MIDDLE >> 1
"""The size of an area whose end nobody knows."""


class Repeated(NamedTuple):
    pattern: bytes


class Downloaded(NamedTuple):
    """What a copy from the device brought. An offset here, plus `shift`, is the offset in the allocation."""

    download: int
    shift: int


Content = Word | Repeated | Downloaded


class Piece(NamedTuple):
    start: int
    stop: int
    content: Content

    def cut(self, start: int, stop: int) -> Piece:
        start, stop, content = max(start, self.start), min(stop, self.stop), self.content
        if isinstance(content, int):
            content = content >> 8 * (start - self.start) & (1 << 8 * (stop - start)) - 1
        elif isinstance(content, Repeated):
            turn = (start - self.start) % len(content.pattern)
            content = Repeated(content.pattern[turn:] + content.pattern[:turn])
        elif isinstance(content, Combined) and (start, stop) != self[:2]:
            content = blend(content)
        return Piece(start, stop, content)

    def moved(self, distance: int) -> Piece:
        content = self.content
        if isinstance(content, Downloaded):
            content = Downloaded(content.download, content.shift - distance)
        return Piece(self.start + distance, self.stop + distance, content)

    @property
    def data(self) -> bytes | None:
        size = self.stop - self.start
        if isinstance(self.content, Repeated):
            return (self.content.pattern * (size // len(self.content.pattern) + 1))[:size]
        return self.content.to_bytes(size, "little") if isinstance(self.content, int) else None


@dataclass(eq=False)
class Area:
    """A variable or an allocation."""

    address: int
    size: int
    name: str = ""
    """Empty unless the user wrote it."""
    stretches: list[Piece] = field(default_factory=list)
    cells: dict[int, Piece] = field(default_factory=dict)
    """By their offsets. They have up to 8 bytes, and lie on top of the stretches."""
    is_constant: bool = False

    def pieces(self, start: int, stop: int) -> Iterator[Piece]:
        """They cover these bytes, in order."""
        for cell in self._cells_in(start, stop):
            yield from self._beneath(start, cell.start)
            yield cell.cut(start, stop)
            start = cell.stop
        yield from self._beneath(start, stop)

    def _cells_in(self, start: int, stop: int) -> list[Piece]:
        near = range(start - 7, stop)
        offsets = sorted(self.cells) if len(self.cells) < len(near) else near
        return [cell for k in offsets if (cell := self.cells.get(k)) and cell.stop > start and k < stop]

    def _beneath(self, start: int, stop: int) -> Iterator[Piece]:
        for stretch in self.stretches:
            if start < stop and stretch.stop > start and stretch.start < stop:
                if start < stretch.start:
                    yield Piece(start, stretch.start, GARBAGE)
                yield stretch.cut(start, stop)
                start = stretch.stop
        if start < stop:
            yield Piece(start, stop, GARBAGE)

    def put(self, piece: Piece) -> None:
        start, stop, content = piece
        is_cell = stop - start <= 8 and not isinstance(content, Repeated | Downloaded)
        if not (is_cell and (old := self.cells.get(start)) and old.stop == stop):
            for cell in self._cells_in(start, stop):
                del self.cells[cell.start]
                self.cells |= {rest.start: rest for rest in _without(cell, start, stop)}
        if is_cell:
            self.cells[start] = piece
        else:
            rests = [rest for stretch in self.stretches for rest in _without(stretch, start, stop)]
            self.stretches = sorted([*rests, piece], key=lambda own: own.start)

    def get(self, offset: int, size: int) -> Word:
        if (cell := self.cells.get(offset)) and cell.stop == offset + size:
            return cell.content  # type: ignore[return-value]
        pieces = list(self.pieces(offset, offset + size))
        if isinstance(content := pieces[0].content, Downloaded) and len(pieces) == 1:
            return Combined(download=content.download, first=offset + content.shift, size=size)
        if isinstance(content, Unknown) and len(pieces) == 1:
            return content
        # A struct that is passed in a register brings its padding along.
        parts = [bytes(own.stop - own.start) if own.content is GARBAGE else own.data for own in pieces]
        if None in parts:
            return blend(*(unknown_of(own.content) for own in pieces))
        return int.from_bytes(b"".join(filter(None, parts)), "little")


def unknown_of(content: Content) -> Content:
    return Unknown(from_device=True) if isinstance(content, Downloaded) else content


def _without(piece: Piece, start: int, stop: int) -> Iterator[Piece]:
    if piece.start < start:
        yield piece.cut(piece.start, start)
    if piece.stop > stop:
        yield piece.cut(stop, piece.stop)


class Stored(NamedTuple):
    area: Area
    piece: Piece
    is_float: bool


Saved = dict[Area, tuple[list[Piece], dict[int, Piece]]]


class Memory:
    def __init__(self) -> None:
        self.areas = [Area(_FIRST + _MIDDLE, 0, is_constant=True)]
        """The first stands for whatever a wild pointer points to."""
        self.history: list[object] = []
        """Each store, among other events that show what a turn of a loop does."""
        self.saved: Saved | None = None
        """While a branch is only tried: what the areas that it changes held before."""

    def allocate(self, size: int, name: str = "", content: Content | None = None) -> Area:
        self.areas.append(area := Area(_FIRST + (len(self.areas) << _SHIFT) + _MIDDLE, size, name))
        if content is not None:
            area.stretches.append(Piece(0, size, content))
        return area

    def find(self, address: int) -> tuple[Area, int]:
        area = self.areas[number if 0 < (number := address - _FIRST >> _SHIFT) < len(self.areas) else 0]
        return area, address - area.address

    def put(self, area: Area, piece: Piece, is_float: bool = False) -> None:
        if area.is_constant or piece.start >= piece.stop:
            return
        if self.saved is not None and area not in self.saved:
            self.saved[area] = area.stretches, dict(area.cells)
        area.put(piece)
        self.history.append(Stored(area, piece, is_float))

    def fill(self, address: int, size: int, content: Content) -> None:
        area, offset = self.find(address)
        self.put(area, Piece(offset, offset + size, content))

    def pieces(self, address: int, size: int) -> list[Piece]:
        """With offsets from that address."""
        area, offset = self.find(address)
        return [piece.moved(-offset) for piece in area.pieces(offset, offset + size)]

    def copy(self, to: int, source: int, size: int) -> None:
        area, offset = self.find(to)
        for piece in self.pieces(source, size):
            self.put(area, piece.moved(offset))

    def write(self, address: int, data: bytes) -> None:
        self.fill(address, len(data), Repeated(data) if len(data) > 8 else int.from_bytes(data, "little"))

    def text(self, address: int) -> str:
        area, offset = self.find(address)
        return b"".join(piece.data or b"\0" for piece in area.pieces(offset, offset + 200)).split(b"\0")[0].decode()
