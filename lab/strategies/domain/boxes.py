"""Kernels that cover only a box of an array, and Brook's reduction into a smaller shape."""

from __future__ import annotations

import math
from dataclasses import replace

from lab.plan import Buffer, Local, Plan
from lab.problem import Box
from lab.report import say
from lab.strategies.axis.grid import Grid, Side, length_of
from lab.strategies.axis.passes import (
    GROUPS_PER_RESULT,
    Pass,
    finished,
    flat_group,
    in_passes,
    noted_depth,
    partials,
    read_results,
    teamwork,
    with_file,
)
from lab.strategies.building import ceil_div
from lab.strategies.strategy import COMMUTATIVE, Experiment, Job, Lesson, Need, Strategy

BOX_FILE = "domain/box_reduce.cl"


def _as_box(sides: list[Side]) -> tuple[list[Side], list[Side], list[Side]]:
    """Planes, rows and columns."""
    return sides[:-2], sides[-2:-1], sides[-1:]


def _box(job: Job, grid: Grid) -> Pass:
    size, groups, depth = teamwork(job, grid)
    arguments = (grid.kept, *_as_box(grid.reduced), Local(grid.fold.value_dtype, size))
    output = (*grid.kept, partials(groups))
    return Pass("box_reduce", (groups, length_of(grid.kept)), (size, 1), arguments, output, depth)


def _launch_over_domain(job: Job) -> Plan:
    """A fill's output starts as the input. For a reduction it starts unwritten, and box_reduce then reads it."""
    problem, grid = job.problem, Grid.of(job.problem)
    box = _as_box([side._replace(is_reduced=False) for side in grid.sides])
    planes, rows, columns = map(length_of, box)
    across, down = flat_group(job.group_size, rows, columns)
    step = Pass(
        "domain_launch", (ceil_div(columns, across), ceil_div(rows, down), planes), (across, down, 1), box, (), 0
    )
    out = Buffer("mapped", problem.fold.value_dtype, max(grid.buffer.size, problem.size), storage=grid.buffer.storage)
    if problem.fill is not None:
        out = replace(out, name="result", data=problem.array.ravel(), is_output=True)
        return finished(job, (grid.buffer, out), (step.launch(job.strategy.file, grid, out),), 0)
    plan = in_passes(with_file(job, BOX_FILE), replace(grid, buffer=out, fold=grid.fold.of_partials), _box)
    launch = step.launch(job.strategy.file, grid, out)
    return Plan((grid.buffer, *plan.buffers), (launch, *plan.launches), plan.notes)


def _smallest_prime(number: int) -> int:
    return next((factor for factor in range(2, math.isqrt(number) + 1) if number % factor == 0), number)


def _by_prime_factors(job: Job, grid: Grid) -> Pass:
    blocks, block = [], []
    for side in grid.sides:
        factor = _smallest_prime(side.length) if side.is_reduced else 1
        block.append(Side(factor, side.step))
        blocks.append(side._replace(length=side.length // factor if factor else 1, step=side.step.times(factor)))
    arguments = ([side._replace(is_reduced=False) for side in blocks], block)
    groups = ceil_div(length_of(blocks), job.group_size)
    return Pass("partial_reduce", (groups,), (job.group_size,), arguments, blocks, max(length_of(block) - 1, 0))


STRATEGIES = (
    Strategy(
        name="box_reduce",
        family="domain",
        topic="Domains",
        file=BOX_FILE,
        idea="A grid-stride loop over the cells of a box, which are read in place",
        work="n − r",
        depth="m/(gW) + log gW",
        traffic="n + 2gr",
        origin="AMReX's ReduceOps over a Box",
        lesson=Lesson(
            see=say(
                "A box is a rectangular part of an array. Only the 12 cells of the box are read, and they are not "
                "copied first. Each <work-item> turns its index into a row and a column of the box, and so skips the "
                "cells outside it."
            ),
            try_next=say(
                "Make the box one column. Neighbouring <work-items> then read cells that are 6 apart, so the reads "
                "are not coalesced."
            ),
            experiment=Experiment(choices={"box": "0:4, 0:1"}, tab="Memory"),
            size=(5, 6),
            group_size=4,
            warp_width=4,
            problem={"domain": Box((1, 1), (3, 4))},
        ),
        build=lambda job: in_passes(job, Grid.of(job.problem), _box),
        needs=(COMMUTATIVE,),
        options=(GROUPS_PER_RESULT,),
        other_families=("reduce", "axis"),
        chain=noted_depth,
        read=read_results,
    ),
    Strategy(
        name="domain_launch",
        family="domain",
        topic="Domains",
        file="domain/domain_launch.cl",
        idea="One work-item writes each cell of a box, and the other cells stay unchanged",
        work="none for a fill",
        depth="none for a fill",
        traffic="2n",
        origin="Brook+'s domainOffset and domainSize",
        lesson=Lesson(
            see=say(
                "The kernel writes zeros to the 6 cells of a box. The launch is rounded up to a whole <group> of 8, "
                "so a bounds check must stop the 2 spare <work-items>. The other cells keep their values only because "
                "the output started as a copy of the input."
            ),
            try_next=say("Make the box one column wider. All 8 <work-items> then have a cell to write."),
            experiment=Experiment(choices={"box": "1:3, 1:5"}),
            size=(4, 6),
            group_size=8,
            warp_width=4,
            problem={"domain": Box((1, 1), (2, 3)), "fill": 0},
        ),
        build=_launch_over_domain,
        needs=(
            Need(
                "a fill, or a commutative operator to reduce what it wrote",
                lambda problem, device: problem.fill is not None or problem.fold.commutative,
            ),
        ),
        takes_fills=True,
        other_families=("reduce", "axis"),
        chain=noted_depth,
        read=read_results,
    ),
    Strategy(
        name="partial_reduce",
        family="domain",
        topic="Domains",
        file="domain/partial_reduce.cl",
        idea="Each launch shrinks every axis by one prime factor",
        work="n − r",
        depth="log m, for small prime factors",
        traffic="at most 3n",
        origin="Brook+'s reduction into a smaller stream",
        lesson=Lesson(
            see=say(
                "The 4 × 4 matrix is reduced to 2 × 2: each <work-item> adds one block of 4 neighbouring cells. The "
                "factors give the shape of a block. In machine learning this is called pooling."
            ),
            try_next="Set the factors to 4 × 1, which gives the sum of each column. "
            "A launch divides an axis by one prime factor, so this takes 2 launches.",
            experiment=Experiment(choices={"factors": "4 × 1"}),
            size=(4, 4),
            group_size=4,
            warp_width=4,
            pattern="ramp",
            problem={"factors": (2, 2)},
        ),
        build=lambda job: in_passes(job, Grid.of(job.problem), _by_prime_factors),
        needs=(COMMUTATIVE,),
        local_values=0,
        other_families=("reduce", "axis"),
        chain=noted_depth,
        read=read_results,
    ),
)
