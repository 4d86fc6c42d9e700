"""Runs instructions for a detailed recording, in which each of them leaves a node. The ticks stay the same.

A node's symbol is the name of its operation, also inside `combine`, and also if no operand holds input.
"""

from __future__ import annotations

from typing import Any

from lab.floats import is_float
from lab.program import instructions as ir
from lab.program.elementwise import EVERY, anywhere, as_type, where
from lab.program.operations import meaning
from lab.simulator.machine import access
from lab.simulator.machine.instructions import Bound, select
from lab.simulator.machine.memory import merge
from lab.simulator.machine.state import ActiveLanes, Running, Tagged, tracked
from lab.simulator.recording import ADDRESS, COPY, FIRST_INPUT, NodeKind

_ROUNDINGS = {"rte": "rint", "rtp": "ceil", "rtn": "floor"}


def bind(i: ir.Instruction, running: Running) -> Bound | None:
    """None for an instruction that runs as it always does."""
    match i:
        case ir.Compute():
            return _bind_compute(i)
        case ir.Move(value=ir.Register() as parameter) if parameter in running.presets and not parameter.is_pointer:
            return lambda c: c.set(i.to, c.get(parameter)[0], tracked(0))
        case ir.Move():
            return lambda c: _assign(c, i.to, c.get(i.value), bool(i.to.name))
        case ir.Select():
            return lambda c: _select(c, i)
        case ir.Mark(symbol="combine" | "map"):
            return lambda c: _unmarked(c, i)
        case ir.Store():
            return _bind_store(i)
    return None


def _node(c: ActiveLanes, symbol: str, value: Any, left: Tagged, *others: Tagged) -> Any:
    """What is made from garbage stays garbage."""
    right = (others[0][0], merge([tag for _, tag in others])) if others else (left[0], 0)
    a, b = tracked(left[1]), tracked(right[1])
    made = c.add_nodes(EVERY, NodeKind.COMBINE, symbol, value, (left[0], a), (right[0], b))
    return where(a < 0, a, where(b < 0, b, made))


def _assign(c: ActiveLanes, to: ir.Register, source: Tagged, is_named: bool) -> None:
    """A constant or an argument gets its first node here."""
    value, tag = source
    c.set(to, value, _node(c, COPY, value, source) if is_named or anywhere(tag < FIRST_INPUT) else tag)


def _select(c: ActiveLanes, i: ir.Select) -> None:
    select(c, i)
    _assign(c, i.to, c.get(i.to), bool(i.to.name))


def _bind_compute(i: ir.Compute) -> Bound:
    function, symbol, source = meaning(i.operation, i.to.dtype, i.settings), i.operation, i.args[0].dtype
    if symbol == "convert" and is_float(source) and not is_float(i.to.dtype):
        symbol = _ROUNDINGS.get(i.settings[-1] if i.settings else "", "trunc")
    elif symbol == "convert" or (symbol in ("piece", "join") and source.itemsize == i.to.dtype.itemsize):
        symbol = COPY

    def compute(c: ActiveLanes) -> None:
        args = [c.get(arg) for arg in i.args]
        value = as_type(function(*(arg[0] for arg in args)), i.to.dtype)
        c.set(i.to, value, _node(c, symbol, value, *args))

    return compute


def _unmarked(c: ActiveLanes, i: ir.Mark) -> None:
    for register, operand in zip(i.to, i.values, strict=True):
        c.set(register, *c.get(operand))


def _bind_store(i: ir.Store) -> Bound:
    store = access.bind_store(i)

    def store_with_address(c: ActiveLanes) -> None:
        pointer = c.get(i.pointer)
        _node(c, ADDRESS, pointer[0], pointer)
        store(c)

    return store_with_address
