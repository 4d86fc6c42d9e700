"""Runs the instructions that stay within a work-item's registers.

Most of what a kernel runs is moves and computations, so these are first bound to their operands.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lab.floats import is_float
from lab.program import instructions as ir
from lab.program.elementwise import EVERY, anywhere, as_type, everywhere, part, where
from lab.program.operations import loses_information, meaning
from lab.program.ordering import may_chain
from lab.simulator.machine.memory import GARBAGE, merge
from lab.simulator.machine.recorder import Halt
from lab.simulator.machine.state import ActiveLanes, ResidentGroups, Tagged, tracked
from lab.simulator.recording import FIRST_INPUT, NodeKind, Undefined

Bound = Callable[[ActiveLanes], None]


def _lookup(operand: ir.Operand, site: int) -> tuple[Any, Tagged | None]:
    """The arguments with which `ActiveLanes.known.get` finds a register, or gives a constant."""
    return (operand, None) if isinstance(operand, ir.Register) else (None, (operand, site + 1))


def bind_move(i: ir.Move, site: int, watching: bool) -> Bound:
    to, (source, constant) = i.to, _lookup(i.value, site)

    def move(c: ActiveLanes) -> None:
        value, tag = c.known.get(source, constant) or c.get(source)
        c.set(to, value, tag)

    def move_unwatched(c: ActiveLanes) -> None:
        c.known[to] = c.changed[to] = c.known.get(source, constant) or c.get(source)

    def move_temporary(c: ActiveLanes) -> None:
        c.known[to] = c.known.get(source, constant) or c.get(source)

    return move if watching else move_unwatched if to.lasting else move_temporary


def unset(c: ActiveLanes, i: ir.Unset) -> None:
    garbage = np.full(i.to.dtype.itemsize, GARBAGE, np.uint8).view(i.to.dtype)[0]
    tag: Any = 0
    if c.tracing:
        name = c.recorder.name(i.to.name or "the result of a function that does not return one")
        tag = c.undefined(np.zeros(1, int), Undefined.VARIABLE, name)[0]
    c.set(i.to, garbage, tag)


def bind_compute(i: ir.Compute, site: int) -> Bound:
    to, dtype, scalar, own_tag = i.to, i.to.dtype, i.to.dtype.type, site + 1
    function, symbol = meaning(i.operation, dtype, i.settings), i.symbol
    (a, a_constant), (b, b_constant) = _lookup(i.args[0], site), _lookup(i.args[-1], site)
    truth, false, true, is_temporary = np.bool_, scalar(0), scalar(1), not (to.lasting or to.name)
    only_combines = i.effect == "combine" and not _may_mask(i)

    def compute(c: ActiveLanes) -> None:
        args = [c.get(arg) for arg in i.args]
        value = as_type(function(*[arg[0] for arg in args]), dtype)
        inherits = any(type(tag) is not int for _, tag in args)
        c.set(to, value, _history(c, i, value, args) if inherits and c.tracing else own_tag)

    def compute_unary(c: ActiveLanes) -> None:
        arg = c.known.get(a, a_constant) or c.get(a)
        value = as_type(function(arg[0]), dtype)
        c.set(to, value, own_tag if not c.tracing else arg[1] if type(arg[1]) is int else _history(c, i, value, (arg,)))

    def compute_binary(c: ActiveLanes) -> None:
        known = c.known
        left, right = known.get(a, a_constant) or c.get(a), known.get(b, b_constant) or c.get(b)
        value = function(left[0], right[0])
        if type(value) is not scalar:
            value = (true if value else false) if type(value) is truth else as_type(value, dtype)
        if (type(left[1]) is int and type(right[1]) is int) or not c.tracing:
            tag = own_tag
        elif only_combines:
            tag = c.combined(symbol, value, left, right)
        else:
            tag = _history(c, i, value, (left, right))
        if is_temporary:
            known[to] = value, tag
        else:
            c.set(to, value, tag)

    return {1: compute_unary, 2: compute_binary}.get(len(i.args), compute)


def _history(c: ActiveLanes, i: ir.Compute, value: Any, args: Sequence[Tagged]) -> Any:
    if i.effect == "combine":
        tag = c.combined(i.symbol, value, args[0], args[1])
        if _may_mask(i) and anywhere(tag < 0):
            return _unless_masked(tag, args)
        return tag
    if i.effect == "convert" and anywhere(holds_input := args[0][1] >= FIRST_INPUT):
        return _derived(c, loses_information(args[0][0], value) & holds_input, NodeKind.LOSS, value, args[0])
    tag = _merged(args)
    return where(tag < 0, tracked(c.site + 1), tag) if i.effect == "define" else tag


def observe(c: ActiveLanes, i: ir.Observe) -> None:
    c.set(i.to, as_type(i.function(*(c.get(arg)[0] for arg in i.args)), i.to.dtype), c.site + 1)


def _may_mask(i: ir.Compute) -> bool:
    return i.symbol in ("*", "&") and not is_float(i.to.dtype)


def _merged(args: Sequence[Tagged]) -> Any:
    return args[0][1] if len(args) == 1 else merge([tag for _, tag in args])


def _unless_masked(tag: Any, args: Sequence[Tagged]) -> Any:
    """An integer's garbage is gone once it is multiplied by 0, or masked with it."""
    for value, own in args:
        tag = where((tag < 0) & (value == 0) & (own >= 0), tracked(own), tag)
    return tag


def _derived(c: ActiveLanes, changed: Any, kind: NodeKind, value: Any, source: Tagged, other: Any = 0) -> Any:
    """The source's tag, with a new node for each lane in which the value changed."""
    if not anywhere(changed):
        return source[1]
    if everywhere(changed):
        return c.add_nodes(EVERY, kind, kind.name.lower(), value, source, (source[0], other))
    which = np.flatnonzero(changed)
    tags, before = c.spread(source[1]).copy(), part(source[0], which)
    tags[which] = c.add_nodes(
        which, kind, kind.name.lower(), part(value, which), (before, tags[which]), (before, part(other, which))
    )
    return tags


def select(c: ActiveLanes, i: ir.Select) -> None:
    (holds, decider), (yes, yes_tag), (no, no_tag) = c.get(i.condition), c.get(i.if_true), c.get(i.if_false)
    tag: Any = c.site + 1
    if c.tracing and not type(decider) is type(yes_tag) is type(no_tag) is int:
        tag = where(decider < 0, decider, where(holds, tracked(yes_tag), tracked(no_tag)))
    c.set(i.to, where(holds, yes, no), tag)


def bind_mark(i: ir.Mark) -> Bound:
    if not len(i.values) == len(i.left) == len(i.right) == 1:
        return lambda c: _mark(c, i)
    (to,), (result,), (left,), (right,), symbol = i.to, i.values, i.left, i.right, i.symbol

    def mark_scalars(c: ActiveLanes) -> None:
        value = c.get(result)[0]
        c.set(to, value, c.combined(symbol, value, c.get(left), c.get(right)) if c.tracing else 0)

    return mark_scalars


def _mark(c: ActiveLanes, i: ir.Mark) -> None:
    values = [c.get(operand)[0] for operand in i.values]
    tag: Any = 0
    if c.tracing and values:
        left = [c.get(operand) for operand in i.left]
        if i.right:
            right = [c.get(operand) for operand in i.right]
            tag = c.combined(i.symbol, values[0], (left[0][0], _merged(left)), (right[0][0], _merged(right)))
        else:
            tag = _mapped(c, values[0], left)
    for register, value in zip(i.to, values, strict=True):
        c.set(register, value, tag)


def _mapped(c: ActiveLanes, value: Any, args: list[Tagged]) -> Any:
    loaded = [(before, tag) for before, tag in args if anywhere((tag >= FIRST_INPUT) | (tag < 0))]
    if not loaded:
        return _derived(c, np.True_, NodeKind.MAP, value, (value, 0))
    before, tag = loaded[0]
    other = merge([tag for _, tag in loaded[1:]] or [0])
    several = (other >= FIRST_INPUT) & (other != tag)
    tag = where(other < 0, other, tag)
    changed = several | ((before != value) & (before == before))
    return _derived(c, changed & (tag >= 0), NodeKind.MAP, value, (before, tag), where(several, other, 0))


def relabel(c: ActiveLanes, i: ir.Relabel) -> None:
    assert i.target
    if not isinstance(chosen := c.get(i.choice)[1], int):
        value, tag = c.get(i.target)
        c.set(i.target, value, where((chosen >= FIRST_INPUT) | (chosen < 0), chosen, tracked(tag)))


def query(c: ActiveLanes, i: ir.Query) -> None:
    dimension = c.get(i.dimension)[0]
    if isinstance(dimension, np.ndarray):
        value = np.choose(np.minimum(dimension, 3), [_answer(c, i, axis) for axis in range(4)])
    else:
        value = _answer(c, i, int(dimension))
    c.set(i.to, value, c.site + 1)


def _answer(c: ActiveLanes, i: ir.Query, axis: int) -> Any:
    known = c.resident.queries
    if (i.name, axis) not in known:
        known[i.name, axis] = np.asarray(_work_item_function(c.resident, i.name, axis)).astype(i.to.dtype)[()]
    return part(known[i.name, axis], c.index)


def _work_item_function(resident: ResidentGroups, name: str, axis: int) -> Any:
    running = resident.running
    launch, size, width = running.launch, running.group_size, running.warp_width
    unused = axis >= len(launch.local_size)
    sizes = {"global_size": launch.global_size, "local_size": launch.local_size, "num_groups": running.grid}

    def ask(other: str, along: int = axis) -> Any:
        return _work_item_function(resident, other, along)

    match name.removeprefix("enqueued_"):
        case "global_size" | "local_size" | "num_groups" as which:
            return 1 if unused else sizes[which][axis]
        case "local_id" | "group_id" | "global_id" | "global_offset" if unused:
            return 0
        case "local_id":
            return resident.local_ids // math.prod(launch.local_size[:axis]) % launch.local_size[axis]
        case "group_id":
            return resident.groups // math.prod(running.grid[:axis]) % running.grid[axis]
        case "global_offset":
            return launch.offset[axis] if launch.offset else 0
        case "global_id":
            return ask("group_id") * launch.local_size[axis] + ask("local_id") + ask("global_offset")
        case "global_linear_id":
            axes = range(len(launch.local_size))
            return sum(
                (ask("global_id", k) - ask("global_offset", k)) * math.prod(launch.global_size[:k]) for k in axes
            )
        case "local_linear_id":
            return resident.local_ids
        case "sub_group_id":
            return resident.local_ids // width
        case "sub_group_local_id":
            return resident.local_ids % width
        case "sub_group_size":
            return np.minimum(size - ask("sub_group_id") * width, width)
        case "max_sub_group_size":
            return min(size, width)
        case "num_sub_groups":
            return -(-size // width)
    return len(launch.local_size)


def fence(c: ActiveLanes, i: ir.Fence) -> None:
    if c.recorder.tracing:
        flags, order, scope = (c.get(operand)[0] for operand in (i.flags, i.order, i.scope))
        c.recorder.syncs.add(c.count, *c.when(), i.kind, 1, flags, order, scope, 0)
        c.resident.record.has_chains |= bool(anywhere(may_chain(i.kind, order, scope, 0)))


def assertion(c: ActiveLanes, i: ir.Assert) -> None:
    holds, tag = c.get(i.condition)
    c.use(tag, "an assertion")
    if len(failed := np.flatnonzero(np.broadcast_to(holds, c.count) == 0)):
        c.fault("failed-assertion", failed)
        raise Halt
