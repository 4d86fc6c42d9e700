"""Finds the flags by which the groups of a single-pass scan tell each other their state."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from lab.plan import Array
from lab.simulator.recording import FIRST_INPUT, Access, Recording
from lab.views.scene.tree import row_text
from lab.views.scene.window import Window, places

_MOST_TILES = 16
_CONSTANT = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+(\d+)\b", re.MULTILINE)


def tiles(window: Window) -> dict[str, Any] | None:
    """Flags are a buffer of constants with one cell a group, which its owner updates atomically and others poll.

    `events` has a step, the tile that acts, the tile whose flag it sets or reads, and the flag's value.
    """
    run, accesses = window.run, window.run.accesses
    for region, buffer in enumerate(run.plan.buffers):
        rows = (
            accesses[accesses["region"] == region] if buffer.data is not None and not buffer.is_input else accesses[:0]
        )
        updates = rows[rows["kind"] == Access.ATOMIC]
        if not len(updates) or (rows["tag"] >= FIRST_INPUT).any() or (rows["kind"] != Access.VOLATILE_READ).all():
            continue
        launch = int(updates["launch"][0])
        size = run.launches[launch].group_size
        owned = set(zip((updates["item"] // size).tolist(), places(run, updates)[1].tolist(), strict=True))
        tile_of = dict(owned)
        if len(owned) == len(tile_of) == len(set(tile_of.values())) > 1 and launch in window.launches:
            first = tile_of.get(window.items[launch].start // size, 0)
            shown = range(first, min(first + _MOST_TILES, buffer.size))
            events = [
                (int(row["step"]), tile, other, row_text(row))
                for row, other in zip(rows, places(run, rows)[1].tolist(), strict=True)
                if (tile := tile_of.get(int(row["item"]) // size, -1)) in shown
            ]
            return {
                "name": buffer.name,
                "count": buffer.size,
                "shown": list(shown),
                "ofGroup": {group: tile for group, tile in tile_of.items() if tile in shown},
                "states": _states(run, launch, updates),
                "events": list(dict.fromkeys(events)),
            }
    return None


def _states(run: Recording, launch: int, updates: Array) -> dict[str, str]:
    """By value, in ascending order, the name that the file which sets the flags defines for it."""
    source, file = run.plan.launches[launch].source, run.sites[updates["site"][0]].file
    constants = _CONSTANT.findall({**source.includable, source.name: source.text}.get(file, ""))
    states = {}
    for value in map(str, np.unique(np.append(updates["bits"], np.uint64(0))).tolist()):
        names = [name for name, number in constants if number == value]
        states[value] = names[0] if len(names) == 1 else f"state {value}"
    return states
