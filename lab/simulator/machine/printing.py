"""Runs `printf`."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from lab.program import instructions as ir
from lab.program.elementwise import part
from lab.simulator.machine.memory import split
from lab.simulator.machine.state import ActiveLanes

_CONVERSION = re.compile(r"%%|%([-+ #0]*\d{0,2}(?:\.\d{1,2})?)(?:v\d+)?(?:hh|hl|h|ll|l|z)?([diouxXfFeEgGcsp])")


def printf(c: ActiveLanes, i: ir.Print) -> None:
    args = [[arg] if isinstance(arg, str) else [c.get(operand)[0] for operand in arg] for arg in i.args]
    for position, (item, lane) in enumerate(zip(c.items.tolist(), c.lanes.tolist(), strict=True)):
        own = [[part(component, position) for component in arg] for arg in args]
        c.recorder.print(item, _format(own, partial(_string, c, lane)))


def _string(c: ActiveLanes, lane: int, given: Any) -> str:
    if isinstance(given, str):
        return given
    region, offset = split(int(given))
    if (cells := c.resident.memory.get(region)) is None or offset < 0:
        return "(null)"
    copy = {"private": lane, "local": c.resident.slots[lane]}.get(cells.region.space, 0)
    return (
        cells.bytes[copy * cells.stride :][offset : cells.size].tobytes().partition(b"\0")[0].decode(errors="replace")
    )


def _format(args: list[list[Any]], string: Callable[[Any], str]) -> str:
    def one(options: str, letter: str, value: Any) -> str:
        if isinstance(value, str) or letter == "s":
            return f"%{options}s" % string(value)
        if letter in "fFeEgG":
            return f"%{options}{letter}" % float(value)
        whole = int(value.view(f"{'i' if letter in 'di' else 'u'}{value.dtype.itemsize}"))
        return chr(whole % 256) if letter == "c" else f"%{options}{letter.replace('p', 'x')}" % whole

    def replace(match: re.Match[str]) -> str:
        if match[0] == "%%" or not args:
            return "%" if match[0] == "%%" else match[0]
        return ",".join(one(match[1], match[2], lane) for lane in args.pop(0))

    return _CONVERSION.sub(replace, string(args.pop(0)[0]))
