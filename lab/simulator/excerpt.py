"""Records an excerpt of a plan that is too large to simulate: a few groups, and a few turns of each long loop.

The launches keep their true sizes and arguments, so every index is the true one. The values that come out mean
nothing. Each recorded instruction gets a weight, which says for how many of the whole run's it stands.
"""

from __future__ import annotations

import math
import pickle
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from lab import limits
from lab.compiler import compile_kernel
from lab.errors import LabError
from lab.plan import Array, Buffer, Launch, Plan, Source
from lab.program import instructions as ir
from lab.report import say
from lab.simulator.machine.memory import Cells
from lab.simulator.machine.recorder import Recorder
from lab.simulator.recording import Recording, Region
from lab.simulator.run import simulate
from lab.simulator.schedule import Schedule
from lab.simulator.skipping import WINDOW, Skipper, TooManyTurns, add_skippers

KEPT_ELEMENTS = 2**16
"""Of each buffer. Further on, its contents repeat."""
_SAMPLE_ITEMS, _FEWEST_GROUPS, _MOST_GROUPS = 1024, 4, 8


@dataclass(frozen=True, eq=False)
class Excerpt:
    """One launch. Each instruction of `kernel` has a site of its own, so a row of the recording names it."""

    launch: Launch
    kernel: ir.Kernel
    recording: Recording
    groups: dict[int, float]
    """The groups that ran, each with the number of groups that it stands for."""
    turns: Array
    """For each tick, the number of turns of the loops around it that it stands for."""


class _Repeating(Cells):
    """A buffer of its true size, of which only the start is stored."""

    def __init__(self, index: int, region: Region, copies: int, tracing: bool) -> None:
        super().__init__(index, region._replace(size=min(region.size, KEPT_ELEMENTS)), copies, tracing)
        self.size = region.size * region.dtype.itemsize

    def fill(self, data: Array, first_tag: int | None = None) -> None:
        start = np.ascontiguousarray(data[:KEPT_ELEMENTS]).view(np.uint8)
        self.bytes[: len(start)], self.tags[:] = start, 0

    def contents(self) -> Array:
        return self.bytes[: self.region.size * self.region.dtype.itemsize].view(self.region.dtype)

    def cell_tags(self) -> Array:
        return np.zeros(0, np.int32)

    def load(self, position: Any, dtype: np.dtype[Any]) -> Any:
        return super().load(position % self.stride, dtype)

    def store(self, position: Any, values: Any) -> bool:
        return super().store(position % self.stride, values)

    def load_tags(self, position: Any, size: int) -> Any:
        return super().load_tags(position % self.stride, size)

    def store_tags(self, position: Any, size: int, tags: Any) -> None:
        super().store_tags(position % self.stride, size, tags)


def record_excerpts(plan: Plan, warp_width: int) -> list[Excerpt]:
    """One for each launch that has any group. It runs in this process, so a user's source needs a worker around it."""
    for buffer in plan.buffers:
        if buffer.size * buffer.dtype.itemsize > limits.ESTIMATE_BYTES:
            most = limits.ESTIMATE_BYTES // 1024**3
            raise LabError(f"The buffer {buffer.name} is larger than the limit of {most} GiB for an estimate.")
    excerpts: list[Excerpt] = []
    memory = {buffer.name: _start_of(buffer) for buffer in plan.buffers}
    for launch in plan.launches:
        if math.prod(launch.global_size):
            buffers = tuple(Buffer(b.name, b.dtype, b.size, memory[b.name]) for b in plan.buffers)
            excerpts.append(_record(launch, buffers, warp_width))
            memory = excerpts[-1].recording.memory
    return excerpts


def _start_of(buffer: Buffer) -> Array:
    """What the groups that do not run would have written counts as zero."""
    return np.zeros(min(buffer.size, KEPT_ELEMENTS), buffer.dtype) if buffer.data is None else buffer.data


def _record(launch: Launch, buffers: tuple[Buffer, ...], warp_width: int) -> Excerpt:
    kernel, running = _kept_copy(launch.source, launch.kernel), _own_copy(launch.source, launch.kernel)
    skippers, groups = add_skippers(running), _sample(launch, kernel)
    plan = Plan(buffers, (replace(launch, sample=tuple(groups)),))
    schedule, ticks = Schedule(warp_width), limits.EXCERPT_TICKS
    recorder = Recorder(tracing=True, watching=False, screening=False)
    try:
        recording = simulate(plan, schedule, recorder, ticks, memory=_Repeating, compiler=lambda *_: running)
    except TooManyTurns as error:
        raise _endless(kernel, error.args[0]) from None
    for fault in recording.faults:
        if fault.kind == "step-limit":
            raise _endless(kernel, fault.site)
    return Excerpt(launch, kernel, recording, groups, _turns(recording, skippers))


def _endless(kernel: ir.Kernel, site: int) -> LabError:
    return LabError(
        say(
            "There is no sound estimate for {kernel}. The loop on line {line} does not end in a sample of the "
            "<groups>. It may have no end, wait for other <groups>, or take many turns that cannot be counted in "
            "advance.",
            kernel=kernel.name,
            line=kernel.sites[site].main_line,
        )
    )


def _own_copy(source: Source, name: str) -> ir.Kernel:
    kernel: ir.Kernel = pickle.loads(pickle.dumps(compile_kernel(source, name)))
    shared, kernel.sites = kernel.sites, kernel.sites[:1]
    for block in kernel.blocks:
        for instruction in block.instructions:
            kernel.sites.append(shared[instruction.site])
            instruction.site = len(kernel.sites) - 1
        block.sites = tuple(instruction.site for instruction in block.instructions)
    return kernel


_kept_copy = lru_cache(maxsize=32)(_own_copy)


def _sample(launch: Launch, kernel: ir.Kernel) -> dict[int, float]:
    """The first group, the last, and some that are spread between them. Groups that may wait come from the start."""
    size = math.prod(launch.local_size)
    groups = math.prod(launch.global_size) // max(size, 1)
    count = min(max(_SAMPLE_ITEMS // max(size, 1), _FEWEST_GROUPS), _MOST_GROUPS)
    if groups <= count:
        return dict.fromkeys(range(groups), 1.0)
    each = (groups - 2) / (count - 2)
    between = [1 + int((k + 0.5) * each) for k in range(count - 2)]
    if any(loop.polls for _, _, loop in kernel.loops()):
        return {0: 1.0, **dict.fromkeys(range(1, count), (groups - 1) / (count - 1))}
    return {0: 1.0, **dict.fromkeys(between, each), groups - 1: 1.0}


def _turns(recording: Recording, skippers: dict[int, Skipper]) -> Array:
    """The last WINDOW turns before a skip stand for those that were skipped, too."""
    ends: dict[int, list[int]] = {site: [] for site in skippers}
    last = 0
    for record in recording.passes:
        last = record.tick + len(record.sites)
        if record.sites[-1] in ends:
            ends[record.sites[-1]].append(last)
    weights = np.ones(last + 1)
    for site, skipper in skippers.items():
        for call, skipped in skipper.skips:
            weights[ends[site][call - WINDOW] : ends[site][call]] *= 1 + skipped / WINDOW
    return weights
