"""The model: how long a GPU takes over what a launch demands.

Five things go on at once, and each would take some time by itself:

- issue: every instruction of every warp needs a multiprocessor's lanes.
- passes: local memory and the cache serve one pass after another.
- memory: the sectors that are fetched share the bandwidth.
- atomics: the updates of one address wait in one queue.
- latency: a group cannot end before its slowest warp, and only so many groups are resident at once.

They overlap, but not perfectly, so the launch takes a little longer than the longest of them.
"""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

import numpy as np

from lab.analysis.requests import classes
from lab.errors import LabError
from lab.gpus import Gpu
from lab.plan import Array
from lab.program import instructions as ir
from lab.report import say, worded
from lab.timing.estimates.constants import CONSTANTS, Constants
from lab.timing.estimates.demands import Demands, Events
from lab.timing.estimates.result import Cost, LaunchEstimate

Charge = tuple[str, Events, Any]
"""A cause, some events, and the cycles that each of them takes."""
Cycles = dict[tuple[str, int], float]
"""By cause and site. Site 0 is the launch as a whole."""


class Model:
    """Of one launch on one GPU."""

    def __init__(self, demands: Demands, gpu: Gpu, constants: Constants = CONSTANTS) -> None:
        self.demands, self.gpu, self.constants = demands, gpu, constants
        self.warps = math.ceil(demands.group_size / gpu.warp_width)
        self._require_fit()
        self.fetched = demands.fetched(gpu.has_cache)
        self.groups_each = math.ceil(demands.groups / gpu.multiprocessors)
        """Of the busiest multiprocessor."""
        limits = {
            say("the size of a <group>"): gpu.resident_items // (self.warps * gpu.warp_width),
            say("the number of <groups> that a multiprocessor holds"): gpu.resident_groups,
            say("<local memory>"): gpu.local_kibibytes * 1024 // max(demands.local_bytes, 1),
            say("the number of <groups> in the launch"): demands.groups / gpu.multiprocessors,
        }
        self.limit = min(limits, key=lambda name: limits[name])
        self.resident = limits[self.limit]
        """The groups on a multiprocessor, on average."""

    def estimate(self) -> tuple[LaunchEstimate, list[Cost]]:
        gpu, demands, power = self.gpu, self.demands, self.constants.overlap
        parts = [self.issue(), self.passes(), self.memory(), self.atomics(), self.latency()]
        times = [sum(part.values()) for part in parts]
        cycles = sum(time**power for time in times) ** (1 / power)
        seconds: Cycles = defaultdict(float, {("launches", 0): self.constants.launch_seconds})
        for part, time in zip(parts, times, strict=True):
            for key, own in part.items():
                seconds[key] += own * (time / cycles) ** (power - 1) / (gpu.megahertz * 1e6)
        occupancy = self.resident * self.warps * gpu.warp_width / gpu.resident_items
        traffic = float((self.fetched.count * demands.weight(self.fetched)).sum()) * gpu.sector_bytes
        shape = demands.excerpt.kernel.name, demands.groups, demands.group_size
        launch = LaunchEstimate(*shape, sum(seconds.values()), occupancy, self.limit, traffic, demands.operations)
        return launch, [self._cost(cause, site, time) for (cause, site), time in seconds.items()]

    def issue(self) -> Cycles:
        return self._on_a_multiprocessor(self._instructions(self.gpu.warp_width / self.gpu.lanes, shows_idle=True))

    def passes(self) -> Cycles:
        gpu, demands = self.gpu, self.demands
        passes, atomics, wanted = demands.passes, demands.local_atomics, demands.cache_lines
        return self._on_a_multiprocessor([
            ("local memory", passes, passes.ideal * gpu.pass_cycles),
            ("local memory", self.demands.issued, self._shuffles() * gpu.pass_cycles),
            ("bank conflicts", passes, (passes.count - passes.ideal) * gpu.pass_cycles),
            ("atomics", atomics, atomics.count * self.constants.local_atomic_passes * gpu.pass_cycles),
            ("uncoalesced access", wanted, (wanted.count - wanted.ideal) * gpu.pass_cycles),
        ])  # fmt: skip

    def memory(self) -> Cycles:
        gpu, fetched = self.gpu, self.fetched
        bytes_a_cycle = self.constants.bandwidth_share * gpu.gigabytes_per_second * 1000 / gpu.megahertz
        each = gpu.sector_bytes / bytes_a_cycle
        wasted = fetched.count - fetched.ideal
        return self._total(
            [("bandwidth", fetched, fetched.ideal * each), ("uncoalesced access", fetched, wasted * each)]
        )

    def atomics(self) -> Cycles:
        """A compare-and-swap succeeds only with the newest value, so each has to wait for a trip to memory."""
        cycles = {}
        for site, updates in self.demands.hottest_cell.items():
            swaps = getattr(self.demands.instructions[site], "operation", "") == "cmpxchg"
            cycles["atomics", site] = updates * (self.gpu.memory_latency if swaps else self.constants.atomic_cycles)
        return cycles

    def latency(self) -> Cycles:
        gpu, demands, issued = self.gpu, self.demands, self.demands.issued
        passes, atomics, wanted = demands.passes, demands.local_atomics, demands.cache_lines
        waits = demands.by_site({site: compiled.waits for site, compiled in demands.compiled.items()})
        is_local = demands.by_site({site: space == "local" for site, space in demands.optimiser.spaces.items()})
        trip = np.where(self.fetched.count > 0, gpu.memory_latency, gpu.cache_latency)
        charges: list[Charge] = [
            *self._instructions(gpu.instruction_latency, shows_idle=False),
            ("barriers", issued, self._count("barrier") * self.constants.barrier_latency),
            ("local memory", issued, ((waits * is_local)[issued.site] + self._shuffles()) * gpu.local_latency),
            ("bank conflicts", passes, (passes.count - passes.ideal) * gpu.pass_latency),
            ("atomics", atomics, atomics.count * gpu.pass_latency),
            ("memory latency", wanted, waits[wanted.site] * trip),
            ("uncoalesced access", wanted, (wanted.count - wanted.ideal) * gpu.pass_latency),
        ]
        rounds = math.ceil(self.groups_each / math.ceil(self.resident))
        cycles = self._total(self._of_slowest_warps(charges), rounds / demands.groups)
        return cycles | {("launches", 0): rounds * self.constants.group_latency}

    def _instructions(self, cycles: float, shows_idle: bool) -> list[Charge]:
        gpu, issued = self.gpu, self.demands.issued
        doubles = self._count("double") * (gpu.lanes / max(gpu.double_lanes, 1) if shows_idle else 2)
        plain = self._count("simple") + self._count("memory") + self._shuffles() + doubles
        plain = plain + self._count("multiply") * gpu.multiply_instructions
        busy = issued.count / issued.ideal if shows_idle else 1
        return [
            ("instructions", issued, plain * busy * cycles),
            ("divergence", issued, plain * (1 - busy) * cycles),
            ("division", issued, self._count("divide") * gpu.division_instructions * cycles),
            ("barriers", issued, self._count("barrier") * cycles),
        ]

    def _count(self, kind: str) -> Array:
        """For each instruction that was issued, how many of this kind it became."""
        counts = {site: own.count for site, own in self.demands.compiled.items() if own.kind == kind}
        return self.demands.by_site(counts)[self.demands.issued.site]

    def _shuffles(self) -> Array:
        """A built-in reduction or scan is a tree of shuffles."""
        shuffles: Array = self._count("shuffle") + self._count("collective") * math.log2(self.gpu.warp_width)
        return shuffles

    def _of_slowest_warps(self, charges: list[Charge]) -> list[Charge]:
        """From one barrier to the next, a group takes as long as its slowest warp."""
        barriers = np.unique(self.demands.issued.tick[self._count("barrier") > 0])
        tick, warp = (np.concatenate([getattr(events, name) for _, events, _ in charges]) for name in ("tick", "warp"))
        cycles = np.concatenate([each for _, _, each in charges]) * self.demands.excerpt.turns[tick]
        phase = np.searchsorted(barriers, tick)
        firsts, stint = classes(phase, warp)
        _, team = classes(phase[firsts], warp[firsts] // self.demands.group_size)
        slowest_first = np.argsort(-np.bincount(stint, cycles), kind="stable")
        slowest = slowest_first[np.unique(team[slowest_first], return_index=True)[1]]
        counts = np.split(np.isin(stint, slowest), np.cumsum([len(events.tick) for _, events, _ in charges])[:-1])
        return [(cause, events, each * mask) for (cause, events, each), mask in zip(charges, counts, strict=True)]

    def _on_a_multiprocessor(self, charges: list[Charge]) -> Cycles:
        return self._total(charges, self.groups_each / self.demands.groups)

    def _total(self, charges: list[Charge], share: float = 1) -> Cycles:
        total: Cycles = defaultdict(float)
        for cause, events, each in charges:
            by_site = np.bincount(events.site, each * self.demands.weight(events) * share)
            for site in np.flatnonzero(by_site > 0).tolist():
                total[cause, site] += float(by_site[site])
        return total

    def _cost(self, cause: str, site: int, seconds: float) -> Cost:
        demands, counts = self.demands, [0.0, 0.0]
        if events := {"bank conflicts": demands.passes, "uncoalesced access": demands.transactions}.get(cause):
            here = events[events.site == site]
            counts = [float((column * demands.weight(here)).sum()) for column in (here.count, here.ideal)]
        line = demands.run.sites[site].main_line if site else 0
        return Cost(cause, demands.excerpt.launch.source.name, line, seconds, *counts)

    def _require_fit(self) -> None:
        gpu, demands = self.gpu, self.demands
        has_atomics = any(isinstance(demands.instructions[site], ir.Atomic) for site in demands.optimiser.spaces)
        reasons = {
            say("its <groups> have at most {most} <work-items>", most=gpu.largest_group): demands.group_size
            > min(gpu.largest_group, gpu.resident_items),
            say("it has {size} KiB of <local memory>", size=gpu.local_kibibytes): demands.local_bytes
            > gpu.local_kibibytes * 1024,
            "it has no atomics": has_atomics and not gpu.has_atomics,
            "it has no shuffles": self._count("shuffle").any() and not gpu.has_shuffles,
            "it has no float64": self._count("double").any() and not gpu.double_lanes,
        }
        for reason, applies in reasons.items():
            if applies:
                kernel = demands.excerpt.kernel
                why = worded(reason, kernel.language)
                raise LabError(f"The {gpu} cannot run {kernel.name}: {why}. Choose another GPU.")
