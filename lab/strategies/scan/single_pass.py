"""Scans in one launch, whose tiles look back at what earlier tiles have published."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lab.plan import Argument, Plan
from lab.problem import Problem
from lab.report import say
from lab.strategies.building import ceil_log2
from lab.strategies.scan.builder import Builder, run_length
from lab.strategies.scan.output import output_of
from lab.strategies.scan.tiled import TILE_SIZE
from lab.strategies.strategy import Experiment, Job, Lesson, Option, Strategy
from lab.strategies.vectors import built_in_lanes, vector_defines

CPU_TILE_BYTES = 128 * 1024
"""A tile's input stays in a core's second-level cache between its two readings."""

STREAM_BYTES = 16 * 1024**2
"""An output this large would not stay in the caches anyway, so it is written past them."""

POLLS = Option("polls", "How often a tile asks a silent predecessor before it computes that tile's total itself")
STATUS_NOTE = say(
    "status[t] is tile t's state: 0 empty, 1 aggregate (aggregates[t] is its own total), 2 prefix (prefixes[t] is the "
    "total up to its end). A <group>'s tile is the ticket that it draws."
)


def _shared_state(builder: Builder, tiles: int) -> tuple[Argument, ...]:
    """The arguments through which tiles talk. Polling lasts about as long as folding a tile would."""
    job = builder.job
    polls = job.options["polls"] or (8 if job.device.is_simulator else 20_000 if job.device.kind == "cpu" else 1000)
    if job.device.max_steps:  # A tile may have to wait for several others.
        polls = min(polls, job.device.max_steps // 32)
    return (
        "total",
        np.uint32(min(polls, 2**31)),
        builder.zeros("ticket", 1),
        builder.zeros("status", tiles),
        builder.values("aggregates", tiles),
        builder.values("prefixes", tiles),
    )


def _plan_lookback(job: Job) -> Plan:
    output, run = output_of(job.problem), run_length(job)
    notes = {"tile size": str(run * job.group_size), "status": STATUS_NOTE}
    if output.in_place:
        output = replace(output, array=None, in_place=False)
        notes["in place"] = "through a second buffer, because the fallback reads other tiles' input"
    builder = Builder(job, output)
    level = builder.first_level
    tiles = level.tiles(run * job.group_size)
    arguments = (*level.arguments, *_shared_state(builder, tiles), builder.local(job.group_size))
    builder.launch(level.program(job.strategy.file, RUN=run), "decoupled_lookback", tiles, *arguments)
    return builder.plan(notes)


def _plan_tuned_cpu(job: Job) -> Plan:
    builder = Builder(job)
    level = builder.first_level
    usual = max(CPU_TILE_BYTES // level.fold.input_dtype.itemsize // 32, 1) * 32
    tile_size = min(job.options["tile_size"] or usual, max(level.size, 1))
    tiles = level.tiles(tile_size)
    notes = {"tile size": str(tile_size), "status": STATUS_NOTE}
    streaming = {"STREAM_OUTPUT": 1} if _can_stream(job, tile_size) else {}
    source = level.program(job.strategy.file, **vector_defines(job, built_in_lanes(job, level.fold, 8)), **streaming)
    if output_of(job.problem).in_place and tiles > 1:
        arguments = (level.source, "status", "aggregates", np.uint64(tile_size))
        builder.launch(source, "announce_aggregates", tiles - 1, *arguments)
        notes["in place"] = "a first launch folds every tile, so that none reads another's input"
    state = _shared_state(builder, tiles)
    builder.launch(source, "tuned_cpu_scan", tiles, *level.arguments, *state, np.uint64(tile_size))
    return builder.plan(notes)


def _can_stream(job: Job, tile_size: int) -> bool:
    """Non-temporal stores need 16-byte alignment. In place they gain nothing: the line has just been read."""
    problem, output = job.problem, output_of(job.problem)
    if job.device.kind != "cpu" or output.function or output.in_place or tile_size % 4:
        return False
    is_aligned = output.array is None or (isinstance(output.array, np.ndarray) and output.array.ctypes.data % 16 == 0)
    return is_aligned and problem.size * problem.fold.value_dtype.itemsize >= STREAM_BYTES


def _chain_through_tiles(problem: Problem, plan: Plan) -> int:
    """At worst a tile is folded serially, and its total is then handed from tile to tile."""
    (items,), (group,) = plan.launches[-1].global_size, plan.launches[-1].local_size
    return int(plan.notes["tile size"]) + items // group + ceil_log2(group) + 2


def _chain_through_lanes(problem: Problem, plan: Plan) -> int:
    """Built-in operators on numbers take eight inputs a step."""
    chain = _chain_through_tiles(problem, plan)
    if problem.fold.part.name not in ("sum", "prod"):
        return chain
    return chain - int(plan.notes["tile size"]) * 7 // 8 + 40


STRATEGIES = (
    Strategy(
        name="decoupled_lookback",
        family="scan",
        topic="Scans across groups",
        file="scan/decoupled_lookback.cl",
        idea="A single pass: each tile publishes its total, and adds up earlier totals until it finds a complete "
        "prefix",
        work="O(n)",
        depth="log of the tile, plus the look-back",
        traffic="2n",
        origin="Merrill and Garland, 2016; the fallback after Smith, Levien and Owens, 2025",
        lesson=Lesson(
            see="Each of the 4 tiles publishes its own total, called its aggregate, as soon as it has it. "
            "It then looks back, and adds the aggregates of earlier tiles until it finds one whose whole prefix "
            "is known. Here the last tile looks at 3 earlier tiles. "
            "An input that fits in one tile needs no look-back.",
            try_next="Lower the size to 8. There are then 2 tiles, and the second looks back at the first.",
            experiment=Experiment(choices={"shape": "8"}),
            size=16,
            group_size=2,
            warp_width=4,
        ),
        build=_plan_lookback,
        options=(TILE_SIZE, POLLS),
        chain=_chain_through_tiles,
    ),
    Strategy(
        name="tuned_cpu_scan",
        family="scan",
        topic="Scans across groups",
        file="scan/tuned_cpu_scan.cl",
        idea="Look-back for a CPU: a thread reduces a tile, and then scans it with vectors while it is in the cache",
        work="O(n)",
        depth="an eighth of the tile, plus the tiles",
        traffic="2n from memory, n more from the cache",
        origin="This lab, after decoupled look-back",
        lesson=Lesson(
            see=say(
                "Each of the 4 tiles belongs to a single <work-item>. It reads its tile once to publish the total, "
                "which the last tile can skip, and once more to compute the prefixes. The second pass uses vector "
                "instructions, and on a CPU it finds the tile in the cache."
            ),
            try_next="Switch to serial_scan. "
            "It makes only 31 additions instead of 101, but its depth is 31 instead of 10.",
            experiment=Experiment("serial_scan"),
            size=32,
            group_size=1,
            options={"tile_size": 8},
        ),
        build=_plan_tuned_cpu,
        options=(Option("tile_size", "The inputs that one thread scans at a time"), POLLS),
        largest_group=1,
        local_values=0,
        takes_fields=True,
        chain=_chain_through_lanes,
    ),
)
