"""A buffer as it lies in memory: its elements, its padding, the box, and the output that each cell went into."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from lab.analysis import provenance
from lab.analysis.findings import listing, plural
from lab.floats import is_float
from lab.plan import Array, Storage
from lab.runs.reduction import Reduction
from lab.runs.trace import Trace
from lab.simulator.recording import FIRST_INPUT, Access, Recording
from lab.views import style
from lab.views.cells import Cell, Grid, Line

COLUMNS, ROWS = 40, 16
"""Of the window on a large buffer."""

LABELS = ("value", "index", "output")
NONE, SEVERAL = -1, -2

_HUES = [style.tint(hue, 0.4) for hue in (style.SKY, style.YELLOW, style.GREEN, style.PURPLE)]
_HUES += [style.tint(style.BLUE, 0.6), style.tint(style.ORANGE, 0.4)]
PADDING = style.tint(style.MUTED, 0.4)
_STRAY = style.tint(style.BAD, 0.85)
_WRAP = 32


def hue(index: int) -> str:
    """Tells outputs or variables apart, and is like neither kind of padding."""
    return _HUES[index % len(_HUES)]


def row_length(storage: Storage | None, size: int) -> int:
    """The pitch. Memory that has none is cut into rows between its blocks."""
    if storage is None or len(storage.shape) < 2:
        return max(min(size, _WRAP), 1)
    *outer, variables, elements = storage.strides
    block = storage.block_stride if storage.width else elements if elements == storage.shape[-2] > variables else 0
    if block and outer:
        return max(outer[-1], 1)
    if block:
        return min(max(_WRAP // block, 1) * block, max(size, 1))
    return max(sorted(storage.strides)[1], 1)


def takers(run: Recording, outputs: Array) -> Array:
    """For each tag from FIRST_INPUT on: the one output, by its place in `outputs`, that holds it; NONE or SEVERAL."""
    (left, right), first = provenance.operands(run), run.first_node - FIRST_INPUT
    found = [NONE] * (first + len(left))

    def give(tag: int, taker: int) -> None:
        if (k := tag - FIRST_INPUT) >= 0:
            found[k] = taker if found[k] in (NONE, taker) else SEVERAL

    for taker, tag in enumerate(outputs.tolist()):
        give(tag, taker)
    for row in reversed(range(len(left))):
        if (taker := found[first + row]) != NONE:
            give(left[row], taker)
            give(right[row], taker)
    return np.array(found, np.int64)


class BufferMap:
    """The arrays have one entry for each cell of the buffer."""

    def __init__(self, trace: Trace, region: int) -> None:
        self.trace, self.region, self.buffer = trace, region, trace.plan.buffers[region]
        self._layout = self.buffer.cells()
        self.element = np.full(self.buffer.size, -1)
        """The flat logical index, or -1 for padding."""
        self.element[self._layout.ravel()] = np.arange(self._layout.size)
        self.columns = row_length(self.buffer.storage, self.buffer.size)
        self.rows = -(-self.buffer.size // self.columns)
        self._result = next((buffer for buffer in trace.plan.buffers if buffer.is_output), None)

    def _touched(self, writing: bool) -> Array:
        rows = self.trace.recording.accesses
        own = (rows["region"] == self.region) & ((rows["kind"] >= Access.WRITE) == writing)
        return np.bincount(rows["offset"][own] // self.buffer.dtype.itemsize, minlength=self.buffer.size) > 0

    @cached_property
    def written(self) -> Array:
        return self._touched(writing=True)

    @cached_property
    def strays(self) -> Array:
        """Padding that the kernel reads or writes."""
        is_padding: Array = self.element < 0
        return is_padding & (self.written | self._touched(writing=False)) if is_padding.any() else is_padding

    @cached_property
    def garbage(self) -> Array:
        """Results that nothing set."""
        mask: Array = (self.element >= 0) & ~self.written & (self.buffer.is_output and self.buffer.data is None)
        return mask

    @cached_property
    def taker(self) -> Array:
        """For an input, the flat logical index of the output that holds it."""
        run, result = self.trace.recording, self._result
        if result is None or not self.buffer.is_input:
            return np.full(self.buffer.size, NONE)
        tags = run.input_tags[self.buffer.name]
        found = takers(run, run.final_tags[result.name][result.cells().ravel()])
        return found[tags.start - FIRST_INPUT : tags.stop - FIRST_INPUT]

    @cached_property
    def box(self) -> Array:
        """All false, unless a part of the buffer was chosen."""
        inside = np.zeros(self.buffer.size, bool)
        problem, expectation = self.trace.problem, self.trace.case.expectation
        if problem is None and isinstance(expectation, Reduction) and expectation.source.name == self.buffer.name:
            inside[expectation.members] = True
        elif problem is not None and problem.domain is not None and self._layout.shape == problem.shape:
            inside[self._layout[problem.domain]] = True
        return inside if inside.sum() < self._layout.size else np.zeros_like(inside)

    def focus(self, touched: Collection[int]) -> int:
        """The cell that a window should show."""
        if touched:
            return next((cell for cell in sorted(touched) if self.strays[cell]), min(touched))
        return next((int(mask.argmax()) for mask in (self.strays, self.garbage, self.box) if mask.any()), 0)

    def window_on(self, cell: int) -> tuple[int, int]:
        """The first row and column. The window moves by pages, and so stands still from most steps to the next."""
        row, column = divmod(cell, self.columns)
        return max(min(row - row % ROWS, self.rows - ROWS), 0), max(
            min(column - column % _WRAP, self.columns - COLUMNS), 0
        )

    @cached_property
    def sentence(self) -> str:
        name, shape, padding = self.buffer.name, self._layout.shape, int((self.element < 0).sum())
        extents = " × ".join(f"{extent:,}" for extent in shape) if len(shape) > 1 else f"{self._layout.size:,}"
        elements = "elements" if self._layout.size > 1 else "element"
        text = f"{name}[] holds {extents} {elements} in {plural(self.buffer.size, 'cell')}"
        text += (
            f", of which {padding:,} {'is' if padding == 1 else 'are'} padding." if padding else ", without padding."
        )
        if self.box.any():
            text += f" The box has {self.box.sum():,} of them."
            if outside := int(((self.taker != NONE) & ~self.box & (not self.buffer.is_output)).sum()):
                text += f" {plural(outside, 'cell')} outside it got into the result."
        if (written := self.strays & self.written).any():
            text += f" The kernel writes {plural(int(written.sum()), 'cell')} of padding."
        elif self.strays.any():
            reached = np.unique(self.taker[self.strays & (self.taker != NONE)]).tolist()
            outputs = [self._output(k) for k in reached]
            text += f" The kernel reads {plural(self.strays.sum(), 'cell')} of padding, which got into "
            text += f"{listing(outputs) if outputs else 'no result'}."
        elif padding:
            text += " The kernel never touches the padding."
        return text + (f" {plural(self.garbage.sum(), 'result')} never got written." if self.garbage.any() else "")

    @cached_property
    def _result_shape(self) -> tuple[int, ...]:
        return self._result.cells().shape if self._result else ()

    def _output(self, taker: int) -> str:
        name = self._result.name if self._result else ""
        return "several outputs" if taker == SEVERAL else f"{name}[{_index(taker, self._result_shape)}]"

    def _paint(self, cell: int) -> tuple[str, str]:
        if self.element[cell] < 0:
            return ("padding that the kernel touches", _STRAY) if self.strays[cell] else ("padding", PADDING)
        if self.buffer.is_output or not self.buffer.is_input:
            if self.garbage[cell]:
                return "never written", style.tint(style.BAD, 0.3)
            return (
                ("written", style.tint(style.WRITING, 0.45)) if self.written[cell] else ("left as it was", style.PAPER)
            )
        taker = int(self.taker[cell])
        if taker == NONE:
            return "goes into no result", style.PAPER
        if taker == SEVERAL:
            return "goes into several outputs", hue(0)
        return f"goes into {self._output(taker)}", hue(taker)

    def cell(self, cell: int, place: tuple[int, int], label: str, touched: Collection[int]) -> Cell:
        """An input shows its value at the start, and any other buffer its value at the end."""
        buffer, element, taker = self.buffer, int(self.element[cell]), int(self.taker[cell])
        is_source = buffer.is_input and not buffer.is_output and buffer.data is not None
        values: Any = buffer.data if is_source else self.trace.recording.memory[buffer.name]
        is_unset = buffer.data is None and not self.written[cell]
        value = "?" if is_unset else _number(values[cell])
        index = _index(element, self._layout.shape) if element >= 0 else ""
        labels = {"value": value, "index": index, "output": _index(taker, self._result_shape) if taker >= 0 else ""}
        meaning, colour = self._paint(cell)
        if self.strays[cell] and taker != NONE:
            meaning += f", and that goes into {self._output(taker)}"
        return Cell(
            *place,
            colour,
            labels[label].replace(" ", "") if element >= 0 or self.strays[cell] else "",
            f"{buffer.name}[{index}] = {value}" if element >= 0 else f"padding = {value}",
            f"cell {cell:,} in memory; {meaning}",
            cell in touched,
        )

    def grid(self, first_row: int, first_column: int, label: str = "value", touched: Collection[int] = ()) -> Grid:
        rows = range(first_row, min(first_row + ROWS, self.rows))
        columns = range(first_column, min(first_column + COLUMNS, self.columns))
        shown = {
            (x, y): cell
            for y, row in enumerate(rows)
            for x, column in enumerate(columns)
            if (cell := row * self.columns + column) < self.buffer.size
        }
        legend = dict(sorted(map(self._paint, shown.values())))
        if len(outputs := [meaning for meaning in legend if meaning.endswith("]")]) > len(_HUES):
            legend = {"neighbouring outputs' inputs differ in colour": hue(0)} | {
                meaning: colour for meaning, colour in legend.items() if meaning not in outputs
            }
        cells = [self.cell(cell, place, label, touched) for place, cell in shown.items()]
        outline = _outline({place for place, cell in shown.items() if self.box[cell]})
        legend |= {"the box": style.BLUE} if outline else {}
        legend |= {"touched by this warp in this step": style.INK} if any(cell.is_framed for cell in cells) else {}
        part = "" if len(cells) == self.buffer.size else "A window on "
        return Grid(
            f"{part}{self.buffer.name}[] in memory, in rows of {self.columns:,}",
            cells,
            [str(column) for column in columns],
            [self._row_name(row) for row in rows],
            "place in the row (cells)",
            "row at",
            legend,
            outline,
        )

    def _row_name(self, row: int) -> str:
        element = int(self.element[row * self.columns])
        return f"[{_index(element, self._layout.shape)}]" if element >= 0 else f"cell {row * self.columns}"


def _index(flat: int, shape: tuple[int, ...]) -> str:
    return ", ".join(map(str, np.unravel_index(flat, shape or (1,))))


def _number(value: np.generic) -> str:
    if not is_float(value.dtype):
        return str(value)
    return f"{float(value):.0f}" if abs(float(value)) < 1e7 and float(value).is_integer() else f"{float(value):.3g}"


def _outline(inside: set[tuple[int, int]]) -> list[Line]:
    """The edges between the places inside and their neighbours outside."""
    return [
        (x + (dx - dy) / 2, y + (dy - dx) / 2, x + (dx + dy) / 2, y + (dy + dx) / 2)
        for x, y in inside
        for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1))
        if (x + dx, y + dy) not in inside
    ]
