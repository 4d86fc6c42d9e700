"""Scans of any length in several launches: the end of a launch is the one barrier that spans all groups."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from lab.plan import Plan
from lab.report import say
from lab.strategies.scan.builder import Builder, Level, chain_through_levels, run_length
from lab.strategies.strategy import Experiment, Job, Lesson, Option, Strategy

PROPAGATE_FILE = "scan/scan_then_propagate.cl"
TILE_SIZE = Option("tile_size", "The inputs that one group scans: a multiple of the group size")

ScanTiles = Callable[[Level, int, str], None]
"""Launches a scan of each of so many tiles by itself, with their totals written to the buffer of that name."""


def scan_then_propagate(builder: Builder, level: Level, run: int, scan_tiles: ScanTiles) -> None:
    tiles = level.tiles(run * builder.job.group_size)
    if tiles == 1:
        scan_tiles(level, 1, "total")
        return
    # An output function must see only final prefixes, so the unfinished ones then need a buffer of their own.
    within = builder.values("within", level.size) if level.function else level.target
    above = builder.level_above(level, tiles)
    scan_tiles(replace(level, target=within, function=None), tiles, above.source)
    scan_then_propagate(builder, above, run, scan_tiles)
    source = level.program(PROPAGATE_FILE, RUN=run)
    builder.launch(source, "propagate", tiles, level.source, level.target, np.uint64(level.size), within, above.target)


def _plan_scan_then_propagate(job: Job) -> Plan:
    builder, run = Builder(job), run_length(job)

    def scan_tiles(level: Level, tiles: int, totals: str) -> None:
        source = level.program(PROPAGATE_FILE, RUN=run)
        builder.launch(source, "scan_tiles", tiles, *level.arguments, totals, builder.local(job.group_size))

    scan_then_propagate(builder, builder.first_level, run, scan_tiles)
    return builder.plan({"tile size": str(run * job.group_size)})


def _plan_reduce_then_scan(job: Job) -> Plan:
    builder, run = Builder(job), run_length(job)
    scratch = builder.local(job.group_size)

    def scan(level: Level) -> None:
        source, tiles = level.program(job.strategy.file, RUN=run), level.tiles(run * job.group_size)
        offsets = "total"  # A lone tile reads no offset, but its parameter needs a buffer.
        if tiles > 1:
            above = builder.level_above(level, tiles)
            builder.launch(source, "reduce_tiles", tiles, level.source, above.source, np.uint64(level.size), scratch)
            scan(above)
            offsets = above.target
        builder.launch(source, "scan_from_offsets", tiles, *level.arguments, offsets, "total", scratch)

    scan(builder.first_level)
    return builder.plan({"tile size": str(run * job.group_size)})


_tiled = partial(
    Strategy,
    family="scan",
    topic="Scans across groups",
    depth="about 2 log n",
    options=(TILE_SIZE,),
    smallest_group=2,
    chain=chain_through_levels,
)

STRATEGIES = (
    _tiled(
        name="scan_then_propagate",
        file=PROPAGATE_FILE,
        idea="Scan each tile, scan the tiles' totals, and then add each tile's offset to its prefixes",
        work="O(n)",
        traffic="4n",
        origin="Harris, Sengupta and Owens, GPU Gems 3; AMReX's multi-pass scan",
        lesson=Lesson(
            see=say(
                "Each of 4 <groups> scans its own tile of 8 inputs. A second launch scans the tiles' totals, which "
                "gives each tile its offset. A third launch adds the offsets, so every result is written twice."
            ),
            try_next="Switch to reduce_then_scan, which writes every result once. "
            "The global writes fall from 73 to 41.",
            experiment=Experiment("reduce_then_scan", tab="Counts", counts=("global_writes",)),
            size=32,
            group_size=4,
            warp_width=4,
        ),
        build=_plan_scan_then_propagate,
    ),
    _tiled(
        name="reduce_then_scan",
        file="scan/reduce_then_scan.cl",
        idea="Reduce each tile, scan the totals, and then scan each tile from its offset",
        work="O(n)",
        traffic="3n",
        origin="Dotsenko and others, 2008; Merrill and Grimshaw, 2009",
        lesson=Lesson(
            see="The first launch only finds the total of each of the 4 tiles, and the second scans those totals. "
            "The third scans each tile, starting from its offset. "
            "So every input is read twice, but every result is written once.",
            try_next="Switch to decoupled_lookback, which reads every input once, in 1 launch. "
            "The global reads fall from 80 to 44.",
            experiment=Experiment("decoupled_lookback", tab="Counts", counts=("global_reads", "launches")),
            size=32,
            group_size=4,
            warp_width=4,
        ),
        build=_plan_reduce_then_scan,
    ),
)
