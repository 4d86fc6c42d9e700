"""The marks of a scan. A cell of memory lies on the wire of the last input that its first value held.

The totals of tiles, and the launches that scan them, have wires of their own.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from lab.simulator.recording import FIRST_INPUT, Access
from lab.views.scene.levels import Levels
from lab.views.scene.members import Members
from lab.views.scene.origins import Origins
from lab.views.scene.shapes import cell_name
from lab.views.scene.tree import UNDEFINED, Mark, Tree, row_text
from lab.views.scene.window import Cell, Window


class PrefixNetwork(Tree):
    def __init__(self, window: Window, origins: Origins, members: Members) -> None:
        super().__init__(window, origins, members)
        self.levels = Levels(window, origins)
        self._inputs = self.levels.data
        buffers = enumerate(self.run.plan.buffers)
        self._results = {k for k, buffer in buffers if buffer.is_output and buffer.size == len(self._inputs)}
        self._wires = self._lay_out_cells()
        self._in_cell: dict[Cell, Mark | None] = {}
        self._held: dict[tuple[int, int], Mark | None] = {}

    def follow(self) -> list[Mark]:
        """Leaves out what the work-items beyond the data combine to no purpose."""
        marks, needed = super().follow(), set()
        for mark in reversed(marks):
            if mark in needed or not mark.in_padding:
                needed |= {mark, *mark.parents}
        return [mark for mark in marks if mark in needed]

    def operand(self, item: int, tag: int, value: str) -> Mark | None:
        return self._held.get((item, tag)) or super().operand(item, tag, value)

    def resting_wire(self, tag: int) -> int:
        origin = self.origins.of(tag)
        return origin.high if origin else tag

    def place(self, mark: Mark, tag: int, row: Any) -> None:
        level, store = self.levels.of_launch(int(row["launch"])), self.stores.get((int(row["item"]), tag))
        store = None if store and self._is_lone(store[0]) else store
        wire = self._wire_of(store[0]) if store else None
        wires = [parent.wire for parent in mark.parents]
        if wire is not None:
            mark.wire = wire
        elif level == self._inputs and wires and all(map(self.levels.place_of, wires)):
            mark.wire = max(wires)  # A look-back adds up totals.
            return
        else:
            mark.wire = self.levels.holding(level, self.resting_wire(tag))
        on_last_wire = mark.wire == level.stop - 1 and mark.parents and mark.item is not None
        beyond_data = wire is None if store else bool(on_last_wire) and int(row["item"]) >= len(level)
        mark.in_padding = beyond_data and self.window.is_whole

    def read(self, cell: Cell, row: Any) -> None:
        self._held[int(row["item"]), int(row["tag"])] = self._in_cell.get(cell)

    def write(self, cell: Cell, row: Any) -> Mark | None:
        mark, wire = super().write(cell, row), self._wire_of(cell)
        stays = mark is not None and mark.wire == wire and not mark.in_padding
        if wire is not None and not stays and cell.region not in self._results:
            value = mark.value if mark else UNDEFINED if row["tag"] < 0 else row_text(row)
            detail = f"{'copies' if mark else 'writes the constant'} {value} to {cell_name(self.run, cell)}"
            mark = self.add(
                Mark("move", wire, value, int(row["step"]), int(row["item"]), detail, [mark] if mark else [])
            )
        self._in_cell[cell] = mark
        return mark

    def output_wire(self, cell: Cell, parent: Mark | None) -> int | None:
        return self._wire_of(cell) if cell.region in self._results else super().output_wire(cell, parent)

    def _is_lone(self, cell: Cell) -> bool:
        """A single variable, such as the grand total or a tile's offset, belongs to no element."""
        return self.run.regions[cell.region].size == 1 < len(self._inputs)

    def _wire_of(self, cell: Cell) -> int | None:
        """None for padding, and for cells that hold no data, such as flags."""
        if cell.region in self.levels.of_buffer:
            return self.levels.wire_of(cell)
        return self._inputs[cell.index] if cell.region in self._results else self._wires.get(cell)

    def _lay_out_cells(self) -> dict[Cell, int | None]:
        batches: dict[tuple[int, int, int], dict[Cell, int]] = defaultdict(dict)
        columns = (self.window.accesses[name].tolist() for name in ("kind", "step", "tag"))
        for cell, kind, step, tag in zip(self.window.cells, *columns, strict=True):
            if kind == Access.WRITE and not self._is_lone(cell):
                batch = batches[step, cell.region, cell.copy]
                batch[cell] = batch[cell] if batch.get(cell, 0) >= FIRST_INPUT else tag
        wires: dict[Cell, int | None] = {}
        loaded = set()
        for (_, *array), batch in sorted(batches.items()):
            if max(batch.values()) >= FIRST_INPUT:
                loaded.add(tuple(array))
            if tuple(array) in loaded:
                launch = self.run.regions[array[0]].launch
                level = self._inputs if launch is None else self.levels.of_launch(launch)
                wires |= self._first_wires({cell: batch[cell] for cell in sorted(batch) if cell not in wires}, level)
        return wires

    def _first_wires(self, tags: dict[Cell, int], level: range) -> dict[Cell, int | None]:
        """For cells of one array that one step fills. Those with a constant, or with nothing new, are padding."""
        wires = [
            self.levels.holding(level, self.resting_wire(tag)) if tag >= FIRST_INPUT else None for tag in tags.values()
        ]
        if len(wires) > 1 and wires[0] is None and wires[1] is not None:  # Loaded one cell on, to be exclusive.
            wires = [wires[1], *(wire + 1 if wire and wire + 1 in level else None for wire in wires[1:])]
        firsts = {wire: cell for cell, wire in reversed(list(zip(tags, wires, strict=True)))}
        return dict.fromkeys(tags) | {cell: wire for wire, cell in firsts.items()}
