"""Prefix networks. A group scans one value a work-item, and longer arrays go by scan-then-propagate."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from lab.plan import Plan
from lab.problem import Problem
from lab.report import say
from lab.strategies.building import ceil_div, shuffle_setup
from lab.strategies.scan.builder import Builder, Level, chain_through_levels
from lab.strategies.scan.tiled import scan_then_propagate
from lab.strategies.strategy import Experiment, Job, Lesson, Strategy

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
        idea="One work-item keeps a running total",
        work="n − 1",
        depth="n − 1",
        traffic="2n",
        origin="The definition of a scan",
        lesson=Lesson(
            see="A scan, or prefix sum, gives the running total at every position. "
            "Here each result is the previous result plus one input. "
            "No scan of 16 values needs fewer than these 15 additions, but each must wait for the one before it.",
            try_next="Switch to hillis_steele. It has a much smaller depth, but it makes more additions.",
            experiment=Experiment("hillis_steele", {"group_size": "16"}),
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
        idea="Kogge–Stone: each position adds the value 1, 2, 4, ... places before it",
        work="n log n − n + 1",
        depth="log n",
        origin="Kogge and Stone, 1973; Hillis and Steele, 1986",
        lesson=Lesson(
            see="At each step, each position adds the value one stride before it, and then the stride doubles. "
            "This is also called the Kogge–Stone scan. "
            "Its depth is only log₂ n, but it is not work-efficient: for 16 values it makes more than 3 times as "
            "many additions as a serial loop.",
            try_next="Switch to sklansky, which has the same depth with 32 additions.",
            experiment=Experiment("sklansky"),
        ),
        local_values=2,
    ),
    _network(
        name="sklansky",
        file="scan/sklansky.cl",
        idea="Divide and conquer: the last value of each lower block is added to the whole upper block",
        work="(n/2) log n",
        depth="log n",
        origin="Sklansky, 1960",
        lesson=Lesson(
            see="Scanned blocks are joined in pairs: the last value of the lower block is added to every value of the "
            "upper block. So exactly half of the positions add at each of the 4 steps, which makes 32 additions.",
            try_next="Switch to brent_kung. It makes only 26 additions, but its depth is 6.",
            experiment=Experiment("brent_kung"),
        ),
    ),
    _network(
        name="brent_kung",
        file="scan/brent_kung.cl",
        idea="A reduction tree, and then a reverse tree that completes the other prefixes",
        work="2n − 2 − log n",
        depth="2 log n − 1 steps",
        origin="Brent and Kung, 1982",
        lesson=Lesson(
            see="The first 4 steps of additions are a reduction tree, which completes the prefixes at positions 1, 3, "
            "7 and 15. Then 3 more steps complete the positions between them. "
            "With 26 additions for 16 values, this scan is work-efficient.",
            try_next=say(
                "Double the size and the <group> size. The additions roughly double, to 57, and the depth only grows "
                "from 6 to 8."
            ),
            experiment=Experiment(choices={"shape": "32", "group_size": "32"}),
        ),
    ),
    _network(
        name="blelloch",
        file="scan/blelloch.cl",
        idea="An up-sweep builds a tree of sums, and a down-sweep turns them into prefixes",
        work="2(n − 1), some on the identity",
        depth="2 log n steps",
        origin="Blelloch, 1990",
        lesson=Lesson(
            see="The up-sweep is a reduction tree, which leaves the total in the last position. "
            "The identity then replaces that total. "
            "In the down-sweep, each node passes its value to its left child, and its value plus the left child's "
            "old value to its right child. The result is an exclusive scan.",
            try_next="Make the scan inclusive. "
            "Each position then adds its own input at the end, so the additions rise from 11 to 18, not "
            "counting those with the identity.",
            experiment=Experiment(choices={"scan": "inclusive"}),
            size=8,
            group_size=8,
            problem={"exclusive": True},
        ),
        power_of_two=True,
    ),
    _network(
        name="blelloch_padded",
        file="scan/blelloch_padded.cl",
        idea="Blelloch's scan, with one cell of padding after every 32 to avoid bank conflicts",
        work="2(n − 1), some on the identity",
        depth="2 log n steps",
        origin="Harris, Sengupta and Owens, GPU Gems 3",
        lesson=Lesson(
            see=say(
                "This is Blelloch's scan, with one unused cell of <local memory> after every 32 values. Values that "
                "were in the same bank are now in different banks, so this run has 0 bank conflicts."
            ),
            try_next="Switch to blelloch, which has no padding. On the same inputs it has 35 bank conflicts.",
            experiment=Experiment("blelloch", tab="Counts", counts=("bank_conflicts",)),
            size=64,
            group_size=64,
            warp_width=32,
            dtype="float32",
            problem={"exclusive": True},
        ),
        build=_plan_padded,
        power_of_two=True,
        local_values=1 + 1 / BANKS,
    ),
    _network(
        name="shuffle_scan",
        file="scan/shuffle_scan.cl",
        idea="Each warp scans with shuffles, and then one warp scans the warps' totals",
        work="about n log w, for warps of w",
        depth="log n + 1",
        origin="Sengupta, Harris and Garland, 2008; AMReX's tile scan",
        lesson=Lesson(
            see=say(
                "Each warp of 4 lanes runs a small Kogge–Stone scan in its registers, with shuffles. Only the 4 warp "
                "totals go through <local memory>. One warp scans them, and then each warp adds the total of the "
                "warps before it."
            ),
            try_next="Set the warp width to 16. "
            "One warp then scans everything, with as many additions as hillis_steele.",
            experiment=Experiment(choices={"warp_width": "16"}),
            warp_width=4,
        ),
        build=_plan_shuffles,
        local_values=1.25,
        chain=_chain_by_shuffles,
    ),
)
