"""One request of one warp: the segments of global memory, or the banks of local memory, that it touches."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lab.analysis.findings import plural
from lab.analysis.requests import WORD_BYTES, Requests
from lab.plan import Array, Language
from lab.simulator.recording import Access, Region
from lab.views import style
from lab.views.cells import Cell, Grid

MOST_ROWS = 32
_MOST_IDLE_ROWS = 8
"""Local memory is drawn whole if it has no more rows than this."""


@dataclass(frozen=True, eq=False)
class Request:
    requests: Requests
    index: int

    @cached_property
    def rows(self) -> Array:
        rows: Array = self.requests.rows[self.requests.request_of_row == self.index]
        return rows

    @property
    def language(self) -> Language:
        return self.requests.run.plan.language

    @property
    def cost(self) -> int:
        return int(self.requests.cost[self.index])

    @property
    def is_wasteful(self) -> bool:
        return self.cost > self._least

    @property
    def _least(self) -> int:
        return int(self.requests.least[self.index])

    @property
    def _first(self) -> np.void:
        first: np.void = self.requests.firsts[self.index]
        return first

    @property
    def _region(self) -> Region:
        region: Region = self.requests.run.regions[self._first["region"]]
        return region

    @property
    def _is_global(self) -> bool:
        return self.requests.space == "global"

    @property
    def _verb(self) -> str:
        kind = self._first["kind"]
        return "read" if kind < Access.WRITE else "write" if kind == Access.WRITE else "update"

    @cached_property
    def _lanes(self) -> Array:
        lanes: Array = self.rows["item"] - self.requests.warps[self.index]
        return lanes

    @property
    def _is_contiguous(self) -> bool:
        offsets = np.unique(self.rows["offset"])
        return bool((np.diff(offsets) <= self.rows["size"].max()).all())

    @property
    def line(self) -> int:
        """Of the kernel's own file."""
        return int(self.requests.run.sites[self._first["site"]].main_line)

    @property
    def code(self) -> str:
        lines = self.requests.run.plan.launches[self._first["launch"]].source.text.split("\n")
        return "".join(lines[self.line - 1 : self.line]).strip()

    @property
    def name(self) -> str:
        """Short enough for a menu."""
        cost = plural(self.cost, "transaction" if self._is_global else "pass")
        return f"line {self.line}: {self._verb} {self._region.name}, {cost}"

    @property
    def verdict(self) -> str:
        if not self._is_global:
            return f"{-(self.cost // -self._least)}-way bank conflict" if self.is_wasteful else "No bank conflict"
        if np.ptp(self._lanes) == 0:
            return "One lane alone"
        if not self.is_wasteful:
            return "Coalesced"
        return "Side by side, but not aligned" if self._is_contiguous else "Not coalesced"

    @property
    def sentence(self) -> str:
        hardware, least = self.requests.hardware, self._least
        lanes, (offsets, first_rows) = len(np.unique(self._lanes)), np.unique(self.rows["offset"], return_index=True)
        cells = np.unique(offsets // self._region.dtype.itemsize)
        gaps = np.unique(np.diff(cells))
        spacing = "" if len(gaps) != 1 else " side by side" if gaps[0] == 1 else f" that lie {gaps[0]:,} apart"
        what = (
            f"{plural(lanes, 'lane')} {self._verb}{'s' if lanes == 1 else ''} {plural(len(cells), 'cell')} "
            f"of {self._region.name}[]{spacing}{' atomically' if self._verb == 'update' else ''}."
        )
        excess = f", where {least} would do" if self.is_wasteful else ""
        if self._is_global:
            wanted, moved = int(self.rows["size"][first_rows].sum()), self.cost * hardware.segment_bytes
            return (
                f"{what} That takes {plural(self.cost, 'transaction')}{excess}, "
                f"and {min(wanted, moved):,} of the {moved:,} bytes moved are used."
            )
        if self._first["size"] > WORD_BYTES:
            what += " Each value is two words."
        if self.is_wasteful:
            bank = int(self._words_by_bank.argmax())
            return f"{what} Bank {bank} holds {self.cost} of their words, so the warp takes {self.cost} passes{excess}."
        if self._verb == "update" and len(cells) < lanes:
            return f"{what} The lanes that share a cell take turns, which is contention."
        shared = " Lanes that use the same word share it." if len(cells) < lanes else ""
        if self.cost > 1:
            return f"{what} That many words take {self.cost} passes, however they lie.{shared}"
        return f"{what} No bank holds two of their words, so one pass serves the warp.{shared}"

    @cached_property
    def _words_by_bank(self) -> Array:
        hardware = self.requests.hardware
        words = np.unique(self.rows["offset"] // WORD_BYTES)
        return np.bincount(hardware.bank_of(words * WORD_BYTES), minlength=hardware.banks)

    def grid(self) -> Grid:
        """In global memory a row is a segment. In local memory a column is a bank."""
        hardware, regions = self.requests.hardware, self.requests.run.regions
        row_bytes = hardware.segment_bytes if self._is_global else hardware.banks * WORD_BYTES
        unit = min(int(self.rows["size"].min()), row_bytes) if self._is_global else WORD_BYTES
        lanes: dict[tuple[int, int], set[int]] = defaultdict(set)
        for region, offset, lane in zip(
            *(c.tolist() for c in (self.rows["region"], self.rows["offset"], self._lanes)), strict=True
        ):
            lanes[region, offset - offset % unit].add(lane)
        starts = {(region, offset - offset % row_bytes) for region, offset in lanes}
        whole = range(0, self._region.size * self._region.dtype.itemsize, row_bytes)
        if not self._is_global and len(whole) <= _MOST_IDLE_ROWS:
            starts |= {(int(self._first["region"]), start) for start in whole}
        shown, cells, legend = sorted(starts)[:MOST_ROWS], [], {}
        for row, (index, start) in enumerate(shown):
            region = regions[index]
            for offset in range(start, min(start + row_bytes, region.size * region.dtype.itemsize), unit):
                column, users = (offset - start) // unit, sorted(lanes.get((index, offset), ()))
                meaning, colour = self._paint(column, bool(users))
                legend[meaning] = colour
                place = f"segment {start // row_bytes}" if self._is_global else f"bank {column}"
                label = f"{users[0]}{'+' if len(users) > 1 else ''}" if users else ""
                who = f"lane{'s' if len(users) > 1 else ''} {', '.join(map(str, users))}" if users else "no lane"
                cells.append(Cell(column, row, colour, label, region.cell(offset), f"{place}, {who}"))
        cost = plural(self.cost, "segment" if self._is_global else "pass")
        return Grid(
            f"{self.verdict}: {cost}" + (f" (the first {MOST_ROWS} rows)" if len(starts) > MOST_ROWS else ""),
            cells,
            [str(k * (unit if self._is_global else 1)) for k in range(row_bytes // unit)],
            [regions[index].cell(start) for index, start in shown],
            "place in the segment (bytes)" if self._is_global else "bank",
            "segment at" if self._is_global else "row at",
            legend,
        )

    def _paint(self, column: int, is_used: bool) -> tuple[str, str]:
        if not is_used:
            return ("moved, but not used", style.IDLE) if self._is_global else ("not used", style.PAPER)
        if not self._is_global and self._words_by_bank[column] > self._least:
            return "the lane with this number queues for its bank", style.tint(style.BAD, 0.6)
        colour = {"read": style.READING, "write": style.WRITING, "update": style.COMBINING}[self._verb]
        return f"the lane with this number {self._verb}s it", style.tint(colour, 0.6)
