"""Prefix networks. A group scans one value a work-item, and longer arrays go by scan-then-propagate."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from lab.plan import Plan
from lab.problem import Problem
from lab.strategies.building import ceil_div, shuffle_setup
from lab.strategies.scan.builder import Builder, Level, chain_through_levels
from lab.strategies.scan.tiled import scan_then_propagate
from lab.strategies.strategy import Job, Lesson, Strategy

BANKS = 32


def _plan_serial(job: Job) -> Plan:
    builder = Builder(job)
    level = builder.first_level
    builder.launch(level.program(job.strategy.file), "serial_scan", 1, *level.arguments, "total")
    return builder.plan()


def _plan_levels(
    job: Job, local_sizes: tuple[int, ...], defines: Mapping[str, object], notes: Mapping[str, str]
) -> Plan:
    builder = Builder(job)

    def scan_tiles(level: Level, tiles: int, totals: str) -> None:
        source = level.program(job.strategy.file, **defines)
        builder.launch(source, job.strategy.name, tiles, *level.arguments, totals, *map(builder.local, local_sizes))

    scan_then_propagate(builder, builder.first_level, 1, scan_tiles)
    return builder.plan({"tile size": str(job.group_size), **notes})


def _plan_network(job: Job) -> Plan:
    return _plan_levels(job, (int(job.strategy.local_values) * job.group_size,), {}, {})


def _plan_padded(job: Job) -> Plan:
    cells = job.group_size + (job.group_size - 1) // BANKS
    return _plan_levels(job, (cells,), {"BANKS": BANKS}, {"padding": f"one cell after every {BANKS}"})


def _plan_shuffles(job: Job) -> Plan:
    warps = ceil_div(job.group_size, job.device.warp_width)
    return _plan_levels(job, (job.group_size, warps), *shuffle_setup(job.device, job.group_size))


def _chain_by_shuffles(problem: Problem, plan: Plan) -> int:
    """Where there are more warps than lanes, a carry runs through their totals."""
    turns = plan.launches[0].local_size[0] // int(plan.notes["warp width"]) ** 2
    return chain_through_levels(problem, plan) + len(plan.launches) * turns


_network = partial(
    Strategy,
    family="scan",
    topic="Scan networks",
    traffic="2n in one group, else 4n",
    smallest_group=2,
    build=_plan_network,
    chain=chain_through_levels,
)

STRATEGIES = (
    _network(
        name="serial_scan",
        file="scan/serial_scan.cl",
        idea="One work-item carries a running total",
        work="n − 1",
        depth="n − 1",
        traffic="2n",
        origin="The definition of a scan",
        lesson=Lesson(
            see="Every prefix is the one before it plus one more input, so the network is a staircase. "
            "Its 15 combinations are the fewest possible, but each must wait for the last.",
            try_next="Switch to hillis_steele, which finishes in 4 rounds.",
            group_size=1,
        ),
        build=_plan_serial,
        smallest_group=1,
        largest_group=1,
        local_values=0,
        chain=lambda problem, plan: problem.size,
    ),
    _network(
        name="hillis_steele",
        file="scan/hillis_steele.cl",
        idea="Every value absorbs the one 1, 2, 4, ... places before it",
        work="n log n − n + 1",
        depth="log n",
        origin="Kogge and Stone, 1973; Hillis and Steele, 1986",
        lesson=Lesson(
            see="Each round doubles the stretch of input that a wire covers, so 16 values take 4 rounds. "
            "Almost every wire works in every round: 49 combinations, where a loop needs 15.",
            try_next="Switch to sklansky: the same rounds with 32 combinations.",
        ),
        local_values=2,
    ),
    _network(
        name="sklansky",
        file="scan/sklansky.cl",
        idea="Scanned blocks merge in pairs: the upper absorbs the last value of the lower",
        work="(n/2) log n",
        depth="log n",
        origin="Sklansky, 1960",
        lesson=Lesson(
            see="Exactly half of the wires work in each of the 4 rounds. "
            "One value fans out to a whole block, and in the last round to half of the array.",
            try_next="Switch to brent_kung, which trades more rounds for less work.",
        ),
    ),
    _network(
        name="brent_kung",
        file="scan/brent_kung.cl",
        idea="A reduction tree going up, whose partial totals fill the gaps going down",
        work="2n − 2 − log n",
        depth="2 log n − 1 rounds",
        origin="Brent and Kung, 1982",
        lesson=Lesson(
            see="The first 4 rounds are a reduction tree, which finishes wires 1, 3, 7 and 15. "
            "Three more rounds fill the gaps between them, for 26 combinations in all.",
            try_next="Double the size and the group: the work about doubles, and there are two more rounds.",
        ),
    ),
    _network(
        name="blelloch",
        file="scan/blelloch.cl",
        idea="Sweep up a tree, clear its root, and sweep down",
        work="2(n − 1), some on the identity",
        depth="2 log n rounds",
        origin="Blelloch, 1990",
        lesson=Lesson(
            see="The sweep up leaves the total on the last wire, where the identity then replaces it. "
            "Going down, each pair swaps and combines, until every wire holds the total of all before it.",
            try_next="Make the scan inclusive: it costs one more combination for each value.",
            size=8,
            group_size=8,
            problem={"exclusive": True},
        ),
        power_of_two=True,
    ),
    _network(
        name="blelloch_padded",
        file="scan/blelloch_padded.cl",
        idea="Blelloch's scan, with a gap after every 32 cells against bank conflicts",
        work="2(n − 1), some on the identity",
        depth="2 log n rounds",
        origin="Harris, Sengupta and Owens, GPU Gems 3",
        lesson=Lesson(
            see="The network is Blelloch's, but the upper 32 values lie one cell further on in local memory. "
            "Cells that a warp touches together, 32 apart before, now fall into different banks.",
            try_next="Switch to blelloch at the same size, and compare the bank conflicts.",
            size=64,
            group_size=64,
            warp_width=32,
            problem={"exclusive": True},
        ),
        build=_plan_padded,
        power_of_two=True,
        local_values=1 + 1 / BANKS,
    ),
    _network(
        name="shuffle_scan",
        file="scan/shuffle_scan.cl",
        idea="Warps scan by shuffles, and one warp scans their totals",
        work="about n log w, for warps of w",
        depth="log n + 1",
        origin="Sengupta, Harris and Garland, 2008; AMReX's tile scan",
        lesson=Lesson(
            see="Each warp of 4 runs a small Hillis-Steele network in its registers. "
            "Only the four warp totals pass through local memory, to be scanned and handed back.",
            try_next="Widen the warps to 16: one warp then does it all.",
            warp_width=4,
        ),
        build=_plan_shuffles,
        local_values=1.25,
        chain=_chain_by_shuffles,
    ),
)
