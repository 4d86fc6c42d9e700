"""Jumps over the middle of a long loop, such as one that fills or verifies an array.

Three turns show which numbers move by a fixed step, and so how many turns remain until a comparison comes out
differently. Those numbers are moved on. All else that the turns write becomes unknown.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from lab.hosts.followed.memory import Area, Content, Memory, Piece, Repeated, Stored, unknown_of
from lab.hosts.followed.values import Combined, covering, signed, wrapped

_SMALL_STRUCT = 64


class Compared(NamedTuple):
    what: object
    difference: int


@dataclass(eq=False)
class Turn:
    stores: dict[Area, dict[tuple[int, int], Stored]] = field(default_factory=lambda: defaultdict(dict))
    differences: dict[object, int] = field(default_factory=dict)
    commands: list[object] = field(default_factory=list)
    """What it asks of the device."""

    @classmethod
    def of(cls, events: Sequence[object], newest: int) -> Turn:
        """An area beyond the address `newest` was made by the turn itself."""
        turn = cls()
        for event in events:
            if isinstance(event, Stored):
                if event.area.address <= newest:
                    turn.stores[event.area][event.piece[:2]] = event
            elif isinstance(event, Compared):
                turn.differences.setdefault((event.what, "first"), event.difference)
                turn.differences[event.what] = event.difference
            else:
                turn.commands.append(event)
        return turn


def are_alike(turns: Sequence[Turn]) -> bool:
    """They are not if a vector has grown in one of them."""
    return all(turn.differences.keys() == turns[0].differences.keys() for turn in turns)


def turns_left(turns: Sequence[Turn]) -> int:
    """How many more are surely like these three."""
    if not turns[0].commands == turns[1].commands == turns[2].commands:
        return 0
    left = []
    for what, last in turns[2].differences.items():
        step = _step([turn.differences.get(what) for turn in turns])
        if step and step * last <= 0:
            left.append(abs(last) // abs(step) - 2)
    return min(left, default=0)


def skip(memory: Memory, turns: Sequence[Turn], count: int) -> list[tuple[Content, Content]]:
    """Returns what each variable held before and after."""
    changes = []
    for area in {area: None for turn in turns for area in turn.stores}:
        stores = [turn.stores[area] for turn in turns]
        places = {place: None for own in stores for place in own}
        moving = [[store.piece for place, store in own.items() if not _in_all(place, stores)] for own in stores]
        if any(moving) and area.size > _SMALL_STRUCT:
            memory.put(area, _filled(area, moving, count))
            places = {place: None for place in places if _in_all(place, stores)}
        for place in places:
            seen = [own[place] for own in stores if place in own]
            content = _ahead(seen, count) if len(seen) == len(stores) else _any_of([own.piece for own in seen])
            changes.append((seen[-1].piece.content, content))
            memory.put(area, Piece(*place, content), seen[-1].is_float)
    return changes


def _in_all(place: tuple[int, int], stores: Sequence[dict[tuple[int, int], Stored]]) -> bool:
    return all(place in own for own in stores)


def _step(numbers: Sequence[Any]) -> int | None:
    a, b, c = numbers
    return c - b if all(isinstance(number, int) for number in numbers) and c - b == b - a else None


def _any_of(pieces: Sequence[Piece]) -> Content:
    return covering(*(signed(c, stop - start) if isinstance(c, int) else unknown_of(c) for start, stop, c in pieces))


def _ahead(seen: Sequence[Stored], count: int) -> Content:
    first, _, last = contents = [store.piece.content for store in seen]
    if contents.count(last) == len(contents):
        return last
    if isinstance(last, int) and not seen[0].is_float and (step := _step(contents)):
        return wrapped(last + count * step, seen[0].piece.stop - seen[0].piece.start)
    is_one_fold = isinstance(first, Combined) and isinstance(last, Combined) and first.key == last.key
    if (
        is_one_fold
        and isinstance(last, Combined)
        and (step := _step([getattr(own, "count", None) for own in contents]))
    ):
        return replace(last, count=last.count + count * step)
    return _any_of([store.piece for store in seen])


def _filled(area: Area, turns: Sequence[Sequence[Piece]], count: int) -> Piece:
    """The part of an array that the turns to come will write."""
    pieces = [piece for own in turns for piece in own]
    step = _step([min((piece.start for piece in own), default=None) for own in turns])
    if not step:
        return Piece(0, area.size, _any_of(pieces))
    start, stop = min(piece.start for piece in turns[2]), max(piece.stop for piece in turns[2])
    content = pieces[0].content
    if sum(piece.stop - piece.start for piece in turns[2]) != abs(step) or any(p.content != content for p in pieces):
        content = _any_of(pieces)
    elif isinstance(content, int):
        content = Repeated(pieces[0].data or b"")
    return Piece(start + min(step, count * step), stop + max(step, count * step), content)
