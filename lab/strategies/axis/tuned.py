"""The reduction along axes that `auto` uses on a CPU. Each launch reduces one side, with the kernel that suits it."""

from __future__ import annotations

from lab.devices import Device
from lab.plan import Plan
from lab.report import say
from lab.strategies.axis.grid import Grid, Place, Side, length_of, merged
from lab.strategies.axis.passes import Pass, in_passes, noted_depth, partials, read_results, result_buffer
from lab.strategies.building import ceil_div, ceil_log2
from lab.strategies.reduce.tuned import CPU_CHUNK, cpu_vector_defines
from lab.strategies.strategy import Experiment, Job, Lesson, Strategy

TILE_BYTES = 16 * 1024
"""Of the totals that stay in the first-level cache."""
ROW_TURNS = 128
MOST_LAYERS = 1024
"""Of one piece, which bounds a float's chain of roundings."""
SHORT_ROW = 16
LONG_ROW = 256
WIDE_LAYER = 1024
"""Narrower layers are read several at a time, since streams that share a page confuse the processor's prefetcher."""
LARGE_INPUT = 2**16
"""From here on, it pays to compile for a row's length, or to launch once more."""


def _build(job: Job) -> Plan:
    """The sides are taken in the order of memory, and the result is laid out likewise, as NumPy's is."""
    grid = Grid.of(job.problem)
    if 0 in job.problem.domain_shape or not (grid.fold.commutative or len(grid.reduced) == 1):
        return in_passes(job, grid, _next_pass)
    order = sorted(range(len(grid.kept)), key=lambda k: -abs(grid.kept[k].step.cell))
    in_memory = sorted(grid.sides, key=lambda side: -abs(side.step.cell))
    return in_passes(job, grid.with_sides(in_memory), _next_pass, result_buffer(job, tuple(order)))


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
    if not grid.is_wide and others and others[-1].step.cell == 1:
        return _across_columns(grid, others[:-1], layers, others[-1], is_large)
    is_dense = not grid.is_wide and layers.step.cell == 1 and [side.step.cell for side in others] == [layers.length]
    if is_dense and is_large and layers.length <= SHORT_ROW:
        share = CPU_CHUNK // layers.length
        rows, defines = others[0].length, {"LANES": 1, "SHORT_ROW": layers.length}
        return Pass("short_rows", (ceil_div(rows, share),), (1,), (rows, share), others, layers.length - 1, defines)
    return _along_rows(grid, others, layers, job.device)


def _along_rows(grid: Grid, rows: list[Side], layers: Side, device: Device) -> Pass:
    defines = cpu_vector_defines(grid.fold, device)
    if grid.is_wide or layers.step.cell != 1:
        defines = {"LANES": 1}
    lanes = int(str(defines["LANES"]))
    piece = max(min(4 * lanes * ROW_TURNS, layers.length), 1)
    pieces, share = max(ceil_div(layers.length, piece), 1), CPU_CHUNK // piece
    groups = ceil_div(length_of(rows) * pieces, share)
    depth = min(piece // (4 * lanes) + 5 + ceil_log2(lanes) + lanes, piece - 1)
    arguments = (rows, [layers], piece, pieces, share)
    return Pass("along_rows", (groups,), (1,), arguments, (*rows, partials(pieces)), depth, defines)


def _across_columns(grid: Grid, planes: list[Side], layers: Side, columns: Side, is_large: bool) -> Pass:
    abreast = 1
    if is_large and grid.fold.commutative and layers.step.cell == columns.length <= WIDE_LAYER // 2:
        abreast = 1 << ceil_log2(min(WIDE_LAYER // columns.length, layers.length // 64))
    wide = Side(layers.length // abreast, Place(layers.step.cell * abreast))
    width, spare = abreast * columns.length, layers.length % abreast * columns.length

    tile = max(TILE_BYTES // grid.fold.value_dtype.itemsize, 1)
    tiles, busy = ceil_div(width, tile), min(width, tile)
    has_enough_groups = tiles * length_of(planes) >= 16
    piece = max(min(MOST_LAYERS, wide.length, MOST_LAYERS if has_enough_groups else max(CPU_CHUNK // busy, 64)), 1)
    pieces, share = max(ceil_div(wide.length, piece), 1), max(CPU_CHUNK // (busy * piece), 1)
    return Pass(
        "across_columns",
        (tiles, pieces, ceil_div(length_of(planes), share)),
        (1, 1, 1),
        (planes, [wide], width, spare, piece, share),
        (*planes, partials(pieces * abreast), columns),
        min(piece // 4 + 5, piece),
        {"LANES": 1, "TILE": tile},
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
        other_families=("reduce", "domain"),
        chain=noted_depth,
        read=read_results,
    ),
)
