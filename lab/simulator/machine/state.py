"""The work-items that are resident together: their ids, registers and memory, and the lanes that are active now."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lab import limits
from lab.plan import Array, Launch
from lab.program import instructions as ir
from lab.program.elementwise import EVERY, anywhere, everywhere, ordered, part, where
from lab.program.guesses import first_guesses
from lab.program.ordering import Scope, SyncKind
from lab.sandbox import Progress, tell
from lab.simulator.machine.memory import Cells
from lab.simulator.machine.recorder import REPORTED, Recorder
from lab.simulator.machine.shadow import Screen, Shadow
from lab.simulator.machine.tables import CHUNK_COST
from lab.simulator.recording import FIRST_INPUT, POINTER_TYPE, Fault, NodeKind, Undefined
from lab.simulator.schedule import Schedule

Tagged = tuple[Any, Any]
"""A value and its tag. Each is an array, or a NumPy scalar that all lanes share.

A tag that is a plain int belongs to a value that is computed from constants alone. Any other is *tracked*, in int32.
"""

FEW_LANES = 64
"""Up to so many, an instruction takes about as long whatever their number."""

_SCALAR_LANES = 1
"""A lane that runs alone holds scalars. With 0 here it holds arrays of one, and the recording is the same."""

RUNNING, ENDED = -1, -2
"""In `ResidentGroups.exits`."""

_TAG_ZERO, _TAG_ONE, _FIRST_INPUT = np.int32(0), np.int32(1), np.int32(FIRST_INPUT)
_FIRST, _COMBINE = slice(1), NodeKind.COMBINE


def tracked(tag: Any) -> Any:
    return _TAG_ZERO + tag if type(tag) is int else tag


@dataclass
class Running:
    """What all waves of one launch share."""

    launch: Launch
    kernel: ir.Kernel
    schedule: Schedule
    recorder: Recorder
    warp_width: int
    first_site: int
    last_tick: int
    latest_tick: int
    """How far `last_tick` may be put off for a loop that is on course to end."""
    elements: int
    """Of the largest buffer."""
    shared: dict[int, Cells]
    """Global and constant memory, by region."""
    own_regions: list[int] = field(default_factory=list)
    read_only: set[int] = field(default_factory=set)
    """The regions of the kernel's variables in constant memory."""
    presets: dict[ir.Register, np.generic] = field(default_factory=dict)
    changes: int = 0
    """Counts the stores that changed memory."""
    shadows: dict[int, Shadow] = field(default_factory=dict)
    """Of global memory, by region."""
    groups_done: int = 0

    def tell_progress(self) -> None:
        tell(Progress(self.groups_done, math.prod(self.grid), self.recorder.tick))

    @cached_property
    def scopes(self) -> dict[int, int]:
        """For each site whose atomics are given a scope, the narrowest. One that is computed may be any."""
        scopes: dict[int, int] = {}
        for i in self.kernel.instructions:
            if isinstance(i, ir.Fence) and i.kind >= SyncKind.ATOMIC:
                site, scope = self.first_site + i.site, 0 if isinstance(i.scope, ir.Register) else int(i.scope.item())
                scopes[site] = min(scope, scopes.get(site, Scope.DEVICE))
        return scopes

    @cached_property
    def polling_sites(self) -> frozenset[int]:
        """Those within a loop at which an atomic or volatile access gives a value that is used."""
        code, in_loops = self.kernel.instructions, set().union(*self.kernel.polling_loops)
        used = {register for i in code for register in i.operands} if in_loops else set()
        return frozenset(
            self.first_site + i.site for i in code if i.site in in_loops and i.is_shared and used & {*i.results}
        )

    @cached_property
    def guesses(self) -> set[ir.Load]:
        return first_guesses(self.kernel)

    @cached_property
    def group_size(self) -> int:
        return math.prod(self.launch.local_size)

    @cached_property
    def grid(self) -> tuple[int, ...]:
        return tuple(whole // part for whole, part in zip(self.launch.global_size, self.launch.local_size, strict=True))


class ResidentGroups:
    """Whole groups, side by side. A *lane* is an index into these arrays."""

    def __init__(self, running: Running, groups: Array) -> None:
        self.running, self.recorder = running, running.recorder
        size = running.group_size
        self.count = len(groups) * size
        self.lanes = np.arange(self.count)
        self.slots, self.local_ids = np.repeat(np.arange(len(groups)), size), np.tile(np.arange(size), len(groups))
        self.groups = np.repeat(groups, size)
        self.items = (self.groups * size + self.local_ids).astype(np.int32)
        self.steps = np.zeros(self.count, np.int32)
        self.laps = np.zeros(self.count, np.int32)
        """Turns of loops that hold a barrier. All of a group must have made equally many when they meet."""
        self.exits = np.full(self.count, RUNNING, np.int32)
        """RUNNING, ENDED at the kernel's end, or the order of the block in which a CUDA thread has returned."""
        self.failures = np.zeros(self.count, np.int32)
        self.lost = np.zeros(self.count, np.int32)
        """For a lane whose compare-and-swap just failed: its place, from 1, among the losers on that cell."""
        self.values: dict[ir.Register, Any] = dict(running.presets)
        self.tags: dict[ir.Register, Any] = {}
        self.owned: set[ir.Register] = set()
        """Registers whose arrays nothing else refers to, so that they can be changed in place."""
        self.queries: dict[tuple[str, int], Any] = {}
        self.teams: dict[str, tuple[Array, Array]] = {}
        self.memory = dict(running.shared)
        for index in running.own_regions:
            region = self.recorder.regions[index]
            copies = len(groups) if region.space == "local" else self.count
            self.memory[index] = Cells(index, region, copies, self.recorder.tracing)
        self.record = self.recorder.launches[-1]
        self.screen: Screen | None = None
        if self.recorder.screening and size * self.record.groups > 1:
            self.screen = Screen(self.record, running.shadows, self.groups, self.local_ids)


class ActiveLanes:
    """The lanes that run together. They keep their registers and steps to themselves until they `flush`."""

    def __init__(self, resident: ResidentGroups, lanes: Array) -> None:
        self.resident, self.recorder, self.lanes = resident, resident.recorder, lanes
        self.count = len(lanes)
        self.single = self.count == _SCALAR_LANES
        self.whole = self.count == resident.count
        self.index: Any = int(lanes[0]) if self.single else EVERY if self.whole else lanes
        """Picks these lanes from an array of all that are resident."""
        self.known: dict[ir.Register, Tagged] = {}
        self.changed: dict[ir.Register, Tagged] = {}
        self.launch = len(self.recorder.launches) - 1
        self.site = 0
        self.tracing = self.recorder.tracing
        """False inside `combine`, too."""
        self.steps: Any = 0
        if self.tracing and self.recorder.keeps_rows:
            steps = resident.steps.copy() if self.whole else resident.steps[lanes]
            self.steps = int(steps[0]) if self.count == 1 or everywhere(steps == steps[0]) else steps
        self._flushed_steps = self.steps
        self.items = resident.items if self.whole else resident.items[lanes]
        self.pass_cost = CHUNK_COST + self.count // 64
        self._item_column = int(self.items[0]) if self.single else self.items

    def begin(self, instruction: ir.Instruction) -> None:
        self.recorder.tick += 1
        self.site = self.resident.running.first_site + instruction.site
        self.tracing = self.recorder.tracing and not instruction.quiet

    def get(self, operand: ir.Operand) -> Tagged:
        if type(operand) is not ir.Register:
            return operand, self.site + 1
        return self.known.get(operand) or self._fetch(operand)

    def _fetch(self, register: ir.Register) -> Tagged:
        resident = self.resident
        value, tag = resident.values.get(register), resident.tags.get(register, self.site + 1)
        if value is None:
            value = register.dtype.type(0)
        elif self.index is EVERY:
            resident.owned.discard(register)
        else:
            value, tag = part(value, self.index), part(tag, self.index)
        found = self.known[register] = value, tag
        return found

    def lanes_at(self, which: Any) -> Any:
        """The lanes at these positions. For EVERY position of a single lane, it is an int."""
        return self.index if self.single and which is EVERY else self.lanes[which]

    def subset(self, which: Array) -> ActiveLanes:
        """The lanes at these positions, to carry on by themselves from the middle of a block. Flush first."""
        some = ActiveLanes(self.resident, self.lanes[which])
        index = which[0] if some.single else which
        some.known = {register: (part(value, index), part(tag, index)) for register, (value, tag) in self.known.items()}
        return some

    def spread(self, values: Any) -> Array:
        """One for each lane."""
        return values if isinstance(values, np.ndarray) else np.full(self.count, values, getattr(values, "dtype", "i4"))

    def set(self, register: ir.Register, value: Any, tag: Any) -> None:
        self.known[register] = value, tag
        if register.lasting:
            self.changed[register] = value, tag
        if register.name and self.recorder.watching and not everywhere(tag < 0):
            name = self.recorder.name(f"{register.function}:{register.name}".removeprefix(":"))
            self.recorder.variables.add(
                self.count, *self.when(), name, value, POINTER_TYPE if register.is_pointer else value.dtype
            )

    def drop_temporaries(self) -> None:
        self.known = {register: held for register, held in self.known.items() if register.lasting}

    def flush(self) -> None:
        """Hands what has changed back to the resident groups."""
        for register, (value, tag) in self.changed.items():
            self._keep(register, value, tag)
        self.changed.clear()
        if self.steps is not self._flushed_steps and self.recorder.keeps_rows:
            self.resident.steps[self.index] = self._flushed_steps = self.steps

    def _keep(self, register: ir.Register, value: Any, tag: Any) -> None:
        resident = self.resident
        if self.whole:
            resident.values[register], resident.tags[register] = value, tag
            resident.owned.discard(register)
            return
        values, tags = resident.values.get(register, 0), resident.tags.get(register, tag if isinstance(tag, int) else 0)
        if register not in resident.owned:
            values = resident.values[register] = np.full(resident.count, values, register.dtype)
            tags = resident.tags[register] = tags.copy() if isinstance(tags, np.ndarray) else tags
            resident.owned.add(register)
        lanes = self.lanes if isinstance(value, np.ndarray) or isinstance(tag, np.ndarray) else self.index
        values[lanes] = value
        if isinstance(tags, int) and isinstance(tag, int):
            resident.tags[register] = tag
            return
        if not isinstance(tags, np.ndarray):
            tags = resident.tags[register] = np.full(resident.count, tags, np.int32)
        tags[lanes] = tag

    def when(self, which: Any = EVERY) -> tuple[Any, ...]:
        """The columns that all tables share."""
        if which is EVERY:
            return self.recorder.tick, self.launch, self._item_column, self.steps, self.site
        return self.recorder.tick, self.launch, self.items[which], part(self.steps, which), self.site

    def may_wait(self) -> None:
        """Notes that these lanes poll at the present site."""
        pollers, groups = self.resident.record.pollers, self.resident.groups[self.index]
        low, high = (int(groups),) * 2 if self.single else (int(groups.min()), int(groups.max()))
        first, last = pollers.get(self.site, (low, high))
        pollers[self.site] = min(first, low), max(last, high)

    def fault(self, kind: str, which: Array, **details: Any) -> None:
        """`which` lists the lanes at fault, as positions in this active."""
        tick, launch, item, step, site = self.when(which[0])
        self.recorder.add_fault(Fault(kind, tick, launch, int(item), int(step), site, len(which), details))

    def use(self, tag: Any, purpose: str) -> None:
        """Reports an undefined value that decides where a work-item goes or what it touches."""
        if type(tag) is not int and anywhere(tag < 0):
            tags = self.spread(tag)
            if len(which := np.flatnonzero((tags < 0) & (tags != REPORTED))):
                self.fault("undefined", which, tag=int(tags[which[0]]), purpose=purpose)

    def undefined(self, which: Array, kind: Undefined, where: Any, offset: Any = 0) -> Array:
        """Fresh tags for the lanes at these positions. Once a large run has many, the lanes share the first one's."""
        if not self.recorder.is_whole and self.recorder.origins.length > limits.KEPT_ORIGINS:
            first = self.recorder.origins.add(1, *self.when(which[:1]), kind, part(where, _FIRST), part(offset, _FIRST))
            return np.full(len(which), -1 - first, np.int32)
        first = self.recorder.origins.add(len(which), *self.when(which), kind, where, offset)
        return -1 - np.arange(first, first + len(which), dtype=np.int32)

    def next_nodes(self, which: Any) -> Any:
        """The tags that the next nodes will get, for the lanes at positions `which`."""
        first = self.recorder.first_node + self.recorder.nodes.length
        if which is EVERY and self.single:
            return _TAG_ZERO + first
        return np.arange(first, first + (self.count if which is EVERY else len(which)), dtype=np.int32)

    def add_nodes(self, which: Any, kind: NodeKind, symbol: str, value: Any, left: Tagged, right: Tagged) -> Any:
        """Records a node for the lanes at positions `which`, and returns their tags. The operands hold those only."""
        (a, a_tag), (b, b_tag) = left, right
        if not self.recorder.is_whole:
            return self._depth_tags(which, kind, *ordered(tracked(a_tag), tracked(b_tag)))
        tags, recorder = self.next_nodes(which), self.recorder
        what = kind, recorder.names[symbol], a_tag, b_tag, value, value.dtype, a, a.dtype, b, b.dtype
        recorder.nodes.append(self.count if which is EVERY else len(which), self.when(which) + what)
        return tags

    def _depth_tags(self, which: Any, kind: NodeKind, low: Any, high: Any) -> Any:
        """Where no nodes are kept, a tag only counts the combinations in which both operands hold input."""
        tags = ordered(high, tracked(self.recorder.first_node))[1]
        if kind is _COMBINE:
            tags = tags + where(low >= _FIRST_INPUT, _TAG_ONE, _TAG_ZERO)
        return (
            tags
            if type(tags) is np.ndarray or (which is EVERY and self.single)
            else np.full(len(self.lanes[which]), tags)
        )

    def combined(self, symbol: str, value: Any, left: Tagged, right: Tagged, which: Any = EVERY) -> Any:
        """The tag of a combination, which gets a node wherever an operand holds input and none is undefined."""
        a, b = left[1], right[1]
        if type(a) is int or type(b) is int:
            if type(a) is type(b):
                return self.site + 1
            a, b = tracked(a), tracked(b)
        if type(a) is type(b) is np.int32 and a >= _FIRST_INPUT <= b:  # The usual turn of a serial loop.
            return self.add_nodes(which, _COMBINE, symbol, value, left, right)
        low, high = ordered(a, b)
        counts = (low >= _TAG_ZERO) & (high >= _FIRST_INPUT)
        if everywhere(counts):
            return self.add_nodes(which, NodeKind.COMBINE, symbol, value, left, right)
        tags = where(low < 0, low, high)
        if anywhere(counts):
            some = np.flatnonzero(counts)
            value, *operands = (part(column, some) for column in (value, *left, *right))
            lanes = some if which is EVERY else which[some]
            sides = (operands[0], operands[1]), (operands[2], operands[3])
            tags[some] = self.add_nodes(lanes, NodeKind.COMBINE, symbol, value, *sides)
        return tags
