"""Each allocation is a lane that runs down the timeline, from its first byte on the left to its last on the right."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from lab.hosts.native.timeline import Timeline
from lab.timeline.rows import Row
from lab.views import style

_MOST_LANES = 8
_GAP = 0.08
_LEAST_BAR = 0.03
"""Both are shares of a lane's width."""
_LETTERS = 52
"""That fit across all the lanes."""
_BARS = {"reads": (style.BLUE, "R", -15), "writes": (style.WRITING, "W", 1)}
"""A colour, a letter, and the distance from the middle of a row to the bar's top."""


class Lanes:
    """A lane is used again once its allocation is freed. If none is free, an allocation is only told of in words."""

    def __init__(self, timeline: Timeline, rows: Sequence[Row]) -> None:
        self._held, self._rows = timeline.allocations, rows
        firsts: dict[int, int] = {}
        lasts: dict[int, int] = {}
        for number, row in enumerate(rows):
            for touched in row.step.touched if row.step else ():
                firsts.setdefault(touched.allocation, number if row.kind == "allocation" else 0)
                if row.kind == "free":
                    lasts[touched.allocation] = number
        self._lives: list[dict[int, range]] = []
        """For each lane, its allocations and their rows."""
        for allocation, first in sorted(firsts.items(), key=lambda pair: pair[1]):
            lane = next((own for own in self._lives if next(reversed(own.values())).stop <= first), None)
            if lane is None and len(self._lives) < _MOST_LANES:
                self._lives.append(lane := {})
            if lane is not None:
                lane[allocation] = range(first, lasts.get(allocation, len(rows)) + 1)
        self.left_out = len(firsts) - sum(map(len, self._lives))

    def __len__(self) -> int:
        return len(self._lives)

    def names(self) -> str:
        """As SVG, like `at`."""
        names = (", ".join(dict.fromkeys(self._held[own].name for own in lane)) for lane in self._lives)
        return "".join(self._name(lane, name) for lane, name in enumerate(names))

    def at(self, number: int, with_bars: bool = True) -> str:
        """SVG that fills an element of any size. Without bars, it is for the remarks below that row."""
        row, parts = self._rows[number], []
        for lane, lives in enumerate(self._lives):
            for allocation in (own for own, life in lives.items() if number in life):
                is_its_step = bool(row.step and row.step.touched and row.step.touched[0].allocation == allocation)
                ends = is_its_step and row.kind == "free"
                if with_bars or not ends:
                    shade = f'height="{50 if ends else 100}%" fill="{style.IDLE}"'
                    parts.append(f"<rect {self._across(lane, 0, 1)} {shade}/>")
                if with_bars and is_its_step and row.kind == "allocation":
                    parts.append(self._name(lane, self._held[allocation].name))
                if with_bars:
                    parts += self._bars(lane, allocation, row)
        return "".join(parts)

    def _bars(self, lane: int, allocation: int, row: Row) -> list[str]:
        """A bar is pale if the step uses only some of the bytes under it."""
        bars, whole = [], self._held[allocation].size
        for verb, _, start, stop, size in (own for own in row.touched if own.allocation == allocation):
            (colour, letter, top), share = _BARS[verb], max((stop - start) / whole, _LEAST_BAR)
            first, fill = min(start / whole, 1 - share), style.tint(colour, 0.5 if size == stop - start else 0.15)
            bars.append(
                f'<g transform="translate(0 {top})">'
                f'<rect {self._across(lane, first, share)} y="50%" height="14" fill="{fill}" stroke="{colour}"/>'
                f'<text x="{self._x(lane, first + share / 2)}" y="50%" dy="11" font-size="11">'
                f"{letter if share / len(self) > 0.025 else ''}</text></g>"
            )
        return bars

    def _name(self, lane: int, name: str) -> str:
        room = _LETTERS // len(self)
        short = name if len(name) <= room else f"…{name[1 - room :]}"
        return f'<text x="{self._x(lane, 0.5)}" y="50%" dy="4" font-size="12" font-weight="700">{escape(short)}</text>'

    def _x(self, lane: int, share: float) -> str:
        return f"{(lane + _GAP / 2 + share * (1 - _GAP)) / len(self):.2%}"

    def _across(self, lane: int, first: float, share: float) -> str:
        return f'x="{self._x(lane, first)}" width="{share * (1 - _GAP) / len(self):.2%}"'
