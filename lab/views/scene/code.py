"""The source that ran, the lines of each step, and the work-items' variables."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache
from typing import Any

import numpy as np
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import CLexer

from lab.program.ordering import SyncKind
from lab.simulator.machine.memory import split
from lab.simulator.recording import POINTER_TYPE, Recording
from lab.views.scene.shapes import scalar_text
from lab.views.scene.window import Window

_MOST_VARIABLES = 20_000


@lru_cache(maxsize=256)
def marked_up(text: str) -> list[str]:
    """Each line as escaped HTML."""
    return str(highlight(text, CLexer(stripnl=False), HtmlFormatter(nowrap=True))).removesuffix("\n").split("\n")


def code(window: Window, launch: int) -> dict[str, Any]:
    """`lines` has a step, a place, the work-items that ran it as a bit mask, and whether it moved or combined data."""
    run, source, items = window.run, window.run.plan.launches[launch].source, window.items[launch]
    ran: dict[tuple[int, Any], int] = defaultdict(int)
    for step, sites, mask in _passes(window, launch):
        for site in {run.sites[site] for site in sites}:
            ran[step, site] |= mask
    busy = set()
    for table in (run.accesses, run.nodes, run.syncs[run.syncs["kind"] == SyncKind.SHUFFLE]):
        rows = table[window.holds(table) & (table["launch"] == launch)]
        for step, site, item in set(rows[["step", "site", "item"]].tolist()):
            busy.add((step, run.sites[site]))
            ran[step, run.sites[site]] |= 1 << item - items.start
    texts = {**source.includable, source.name: source.text}
    files = dict.fromkeys([source.name, *sorted(site.file for _, site in ran if site.file in texts)])
    combining = run.nodes["site"][window.node_rows][run.nodes["launch"][window.node_rows] == launch]
    return {
        "files": [{"name": name, "lines": marked_up(texts[name])} for name in files],
        "lines": [(step, *site, hex(mask), (step, site) in busy) for (step, site), mask in sorted(ran.items())],
        "combining": sorted({run.sites[site].main_line for site in set(combining.tolist())}),
        "variables": _variables(window, launch),
    }


def _passes(window: Window, launch: int) -> list[tuple[int, tuple[int, ...], int]]:
    items, steps = window.items[launch], window.steps
    found: dict[tuple[int, tuple[int, ...]], int] = defaultdict(int)
    for record in window.run.passes:
        if record.launch == launch and (record.steps.ndim or steps.start <= record.steps < steps.stop):
            inside = (record.items >= items.start) & (record.items < items.stop)
            own_steps = np.broadcast_to(record.steps, len(inside))[inside]
            for item, step in zip(record.items[inside].tolist(), own_steps.tolist(), strict=True):
                found[step, record.sites] |= 1 << item - items.start
    return [(step, sites, mask) for (step, sites), mask in found.items() if step in steps]


def _variables(window: Window, launch: int) -> dict[int, list[tuple[int, str, str]]] | None:
    """By work-item: a step, a variable and its value after that step. None if no variables were recorded.

    A pointer that only ever points at the start of an array is left out.
    """
    run, table = window.run, window.run.variables
    if not len(table):
        return None
    rows = table[window.has_item(table) & (table["launch"] == launch) & (table["step"] < window.steps.stop)]
    rows["step"] = np.where(rows["step"] < window.steps.start, -1, rows["step"])
    pointers = rows[rows["type"] == POINTER_TYPE]
    moving = pointers["name"][split(pointers["bits"].view(np.int64))[1] != 0]
    rows = rows[(rows["type"] != POINTER_TYPE) | np.isin(rows["name"], moving)]
    keys = rows["item"].astype(np.int64) << 32 | (rows["step"] - window.steps.start).clip(-1) + 1 << 24 | rows["name"]
    rows = rows[np.sort(len(rows) - 1 - np.unique(keys[::-1], return_index=True)[1])]
    if len(rows) > _MOST_VARIABLES:
        rows = rows[np.array([":" not in name for name in run.names])[rows["name"]]]
    found = defaultdict(list)
    for item, step, name, bits, kind in rows[["item", "step", "name", "bits", "type"]].tolist():
        value = _pointer_text(run, bits) if kind == POINTER_TYPE else scalar_text(bits, kind)
        found[item].append((step, run.names[name], value))
    return found


def _pointer_text(run: Recording, bits: int) -> str:
    region, offset = split(bits)
    return f"&{run.regions[region].cell(offset)}" if 0 <= region < len(run.regions) else "NULL"
