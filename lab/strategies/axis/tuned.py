"""The reduction along axes that `auto` uses on a CPU. Each launch reduces one side, with the kernel that suits it."""

from __future__ import annotations

import math

from lab.plan import Plan
from lab.problem.c_types import DType
from lab.report import say
from lab.strategies.axis.grid import Grid, Side, length_of, merged
from lab.strategies.axis.passes import Pass, in_passes, noted_depth, partials, read_results, result_buffer
from lab.strategies.building import ceil_div, ceil_log2
from lab.strategies.placement import LARGE_INPUT, is_read_in_place
from lab.strategies.reduce.tuned import CPU_CHUNK
from lab.strategies.strategy import Experiment, Job, Lesson, Strategy
from lab.strategies.vectors import cpu_lanes, vector_defines

RUN_BYTES = 4096
"""Of the part of a layer that one group reads."""
TILE_BYTES = 32 * 1024
"""The most that its totals may take."""
ROW_TURNS = 128
MOST_LAYERS = 1024
"""Of one piece, which bounds a float's chain of roundings."""
SHRINKAGE = 128
"""A piece has at least this many times the bytes of its partial results."""
SHORT_ROW, SHORT_POSITIONS = 16, 256
"""Up to this length, a tree over the lanes would take longer than the row. For a position it takes much longer."""
LONG_ROW = 256
WIDE_BYTES = 2048
"""Narrower layers are read several at a time, since streams that share a page confuse the processor's prefetcher."""


def _build(job: Job) -> Plan:
    """The sides are taken in the order of memory, and the result is laid out likewise, as NumPy's is."""
    grid = Grid.of(job.problem, is_read_in_place(job.problem, job.device))
    if 0 in job.problem.domain_shape or not (grid.fold.commutative or len(grid.reduced) == 1):
        return in_passes(job, grid, _next_pass)
    if grid.fold.commutative and not grid.fold.finds_position and job.problem.size >= LARGE_INPUT:
        grid = grid.rising()
    order = sorted(range(len(grid.kept)), key=lambda k: -abs(grid.kept[k].step.cell))
    in_memory = sorted(grid.sides, key=lambda side: -abs(side.step.cell))
    return in_passes(job, grid.with_sides(in_memory), _next_pass, result_buffer(job, tuple(order), _narrower(job)))


def _narrower(job: Job) -> DType | None:
    """The type of many results of 8 or 16 bits, which the host would take longer to convert than to reduce."""
    problem, fold = job.problem, job.problem.fold
    is_many = math.prod(problem.result_shape) >= LARGE_INPUT and problem.initial is None
    is_narrow = not fold.value_dtype.names and fold.part.operand_dtype.itemsize < fold.value_dtype.itemsize
    return fold.part.operand_dtype if is_many and is_narrow else None


def _next_pass(job: Job, grid: Grid) -> Pass:
    others = merged(grid.sides)
    reduced = [k for k, side in enumerate(others) if side.is_reduced]
    if not reduced:
        layers = partials(1)
    elif not grid.fold.commutative or (others[-1].is_reduced and others[-1].length >= LONG_ROW):
        layers = others.pop(reduced[-1])
    else:
        layers = others.pop(max(reduced, key=lambda k: others[k].length))

    is_large = length_of(grid.sides) >= LARGE_INPUT
    if others and _lie_side_by_side(others[-1], layers, grid, is_large):
        return _across_columns(job, grid, others[:-1], layers, others[-1], is_large)
    is_dense = not grid.is_wide and layers.step.cell == 1 and [side.step.cell for side in others] == [layers.length]
    if is_dense and is_large and layers.length <= (SHORT_POSITIONS if grid.fold.finds_position else SHORT_ROW):
        return _short_rows(job, grid, others[0], layers.length)
    return _along_rows(job, grid, others, layers, is_large)


def _lie_side_by_side(columns: Side, layers: Side, grid: Grid, is_large: bool) -> bool:
    """Whether the columns are nearer to each other than the layers are. Their step is compiled in."""
    if columns.is_reduced and not grid.fold.commutative:  # Its partial results would come out in the wrong order.
        return False
    if not is_large:
        return not grid.is_wide and columns.step.cell == 1
    return not grid.is_blocked and (columns.step.cell == 1 or abs(columns.step.cell) < abs(layers.step.cell))


def _short_rows(job: Job, grid: Grid, rows: Side, length: int) -> Pass:
    share, lanes = CPU_CHUNK // length, cpu_lanes(job, grid.fold)
    defines = {**vector_defines(job, lanes, is_strided=True), "SHORT_ROW": length}
    groups = ceil_div(rows.length - lanes + 1, share)
    return Pass("short_rows", (groups,), (1,), (rows.length, share), (rows,), length - 1, defines)


def _along_rows(job: Job, grid: Grid, rows: list[Side], layers: Side, is_large: bool) -> Pass:
    lanes, is_strided = cpu_lanes(job, grid.fold), layers.step.cell != 1
    if grid.is_blocked or (layers.length < lanes if is_large else grid.is_wide or is_strided):
        lanes = 1
    piece = max(min(4 * lanes * ROW_TURNS, layers.length), 1)
    pieces, share = max(ceil_div(layers.length, piece), 1), CPU_CHUNK // piece
    groups = ceil_div(length_of(rows) * pieces, share)
    depth = min(piece // (4 * lanes) + 5 + ceil_log2(lanes) + lanes, piece - 1)
    arguments = (rows, [layers], piece, pieces, share)
    defines = vector_defines(job, lanes, is_strided)
    if is_large and grid.fold.idempotent:
        defines["MAY_OVERLAP"] = 1
    return Pass("along_rows", (groups,), (1,), arguments, (*rows, partials(pieces)), depth, defines)


def _across_columns(job: Job, grid: Grid, planes: list[Side], layers: Side, columns: Side, is_large: bool) -> Pass:
    abreast, itemsize = 1, grid.fold.input_dtype.itemsize
    fewest = max(SHRINKAGE * grid.fold.value_dtype.itemsize // itemsize, SHRINKAGE)
    follow_on = layers.step == columns.step.times(columns.length)
    if is_large and grid.fold.commutative and follow_on:
        abreast = 1 << ceil_log2(min(WIDE_BYTES // (columns.length * itemsize), layers.length // fewest))
    wide = Side(layers.length // abreast, layers.step.times(abreast))
    width, spare = abreast * columns.length, layers.length % abreast * columns.length

    lanes = cpu_lanes(job, grid.fold)
    if not is_large or width < lanes:
        lanes = 1
    tile = max(min(TILE_BYTES // grid.fold.value_dtype.itemsize, RUN_BYTES // itemsize) // lanes, 1) * lanes
    tiles, busy = ceil_div(width - lanes + 1, tile), min(width, tile)
    has_enough_groups = tiles * length_of(planes) >= 16
    piece = max(min(MOST_LAYERS, wide.length, MOST_LAYERS if has_enough_groups else max(CPU_CHUNK // busy, fewest)), 1)
    pieces, share = max(ceil_div(wide.length, piece), 1), max(CPU_CHUNK // (busy * piece), 1)
    steps = {"CELL_STEP": columns.step.cell, "INDEX_STEP": columns.step.flat_index}
    return Pass(
        "across_columns",
        (tiles, pieces, ceil_div(length_of(planes), share)),
        (1, 1, 1),
        (planes, [wide], width, spare, piece, share),
        (*planes, partials(pieces * abreast), columns),
        min(piece // 4 + 5, piece),
        {**vector_defines(job, lanes, columns.step.cell != 1), **steps, "TILE": tile},
    )


STRATEGIES = (
    Strategy(
        name="tuned_cpu_axis",
        family="axis",
        topic="Axes",
        file="axis/tuned_cpu_axis.cl",
        idea="Each thread reads along the rows in memory, whichever axis is reduced",
        work="n − r",
        depth="at most about 260 a launch",
        traffic="n + r",
        origin="Common practice on CPUs",
        lesson=Lesson(
            see=say(
                "One <work-item> sums all 4 columns, but it does not walk down one column after another. It moves "
                "along 4 rows at a time, and keeps a running total for each column. On a CPU this uses every value of "
                "a cache line while the line is in the cache."
            ),
            try_next=say(
                "Switch to axis_face, in which each of 4 <work-items> walks down one column. That suits a GPU, "
                "because the reads of a warp are then coalesced."
            ),
            experiment=Experiment("axis_face", {"group_size": "4", "input_pitch": "automatic"}),
            size=(8, 4),
            group_size=1,
            warp_width=4,
            problem={"axis": 0},
        ),
        build=_build,
        largest_group=1,
        local_values=0,
        takes_fields=True,
        other_families=("reduce", "domain"),
        chain=noted_depth,
        read=read_results,
    ),
)
