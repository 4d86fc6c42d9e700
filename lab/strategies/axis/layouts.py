"""PyFR's reductions, which give one value a variable from an array in any layout."""

from __future__ import annotations

import math

import numpy as np

from lab.plan import Argument, Launch, Local, Plan
from lab.problem import Layout, Problem
from lab.report import say
from lab.strategies.axis.passes import finished, fitted_group, noted_depth, partials_buffer, read_results, result_buffer
from lab.strategies.building import ceil_div, ceil_log2, kernel_source
from lab.strategies.strategy import COMMUTATIVE, Experiment, Job, Lesson, Need, Strategy


def _extents(problem: Problem) -> tuple[int, int, int] | None:
    """The points, variables and elements, or None if the axes that are kept cannot be taken as the variables."""
    shape, axes = problem.grouping
    kept = [axis for axis in range(len(shape)) if axis not in axes]
    first, end = (kept[0], kept[-1] + 1) if kept else (0, 0)
    if len(kept) != end - first or (problem.layout and kept != list(range(len(shape)))[-2:-1]):
        return None
    return math.prod(shape[:first]), math.prod(shape[first:end]), math.prod(shape[end:])


def _is_matrix(problem: Problem, device: object) -> bool:
    extents = _extents(problem)
    return extents is not None and extents[0] == 1


def _by_variable(job: Job) -> Plan:
    """Every later launch takes the partials as a row-major matrix of (variables, groups)."""
    problem, name = job.problem, job.strategy.name
    points, variables, elements = _extents(problem) or (0, 0, 0)
    fold, layout, size = problem.fold, problem.layout or Layout("soa"), fitted_group(job, elements)
    if variables == 0:  # A launch cannot be empty, so it computes one result that is dropped.
        variables, elements = 1, 0
    buffers, launches, depth = [problem.stored_input(any_order=False)], list[Launch](), max(points - 1, 0)
    while not buffers[-1].is_output:
        groups, shape = max(ceil_div(elements, size), 1), (variables, elements)
        out = result_buffer(job) if groups == 1 else partials_buffer(job, len(buffers), (variables, groups))
        width = layout.storage(shape).width
        defines = {f"LAYOUT_{layout.kind.upper()}": 1, **({"WIDTH": width} if width else {})}
        numbers = (points,) * (name == "soa_3d") + shape + (layout.pitch_for(shape),)
        arguments: tuple[Argument, ...] = (
            buffers[-1].name,
            out.name,
            *map(np.uint64, numbers),
            Local(fold.value_dtype, size),
        )
        source = kernel_source(job.strategy.file, fold, **defines)
        launches.append(Launch(source, name, (groups * size, variables), (size, 1), arguments))
        buffers.append(out)
        depth += ceil_log2(min(size, elements))
        fold, layout, points, elements = fold.of_partials, Layout("soa"), 1, groups
    return finished(job, buffers, launches, depth)


STRATEGIES = (
    Strategy(
        name="soa_2d",
        family="axis",
        topic="Layouts",
        file="axis/soa_2d.cl",
        idea="One work-item for each element, and one row of groups for each variable",
        work="n − r",
        depth="log m",
        traffic="n + 2n/W",
        origin="PyFR's reduction, for a matrix of (variables, elements)",
        lesson=Lesson(
            see=say(
                "In a structure of arrays (SoA), each of the 3 variables has its own row, and here its own <group>. "
                "Neighbouring <work-items> read neighbouring cells, so the reads are coalesced. Each row is padded "
                "from 6 cells to 8, and a bounds check keeps the padding out of the sums."
            ),
            try_next=say(
                "Set the layout to AoS, an array of structures. The sums stay the same, but neighbouring <work-items> "
                "read cells that are 4 apart, which takes more memory transactions."
            ),
            experiment=Experiment(choices={"layout": "AoS"}, tab="Memory"),
            size=(3, 6),
            group_size=8,
            warp_width=4,
            problem={"axis": 1, "layout": Layout("soa", width=4), "map": None},
        ),
        build=_by_variable,
        needs=(COMMUTATIVE, Need("(variables, elements), reduced along the elements", _is_matrix)),
        smallest_group=2,
        other_families=("reduce",),
        keeps_variables=True,
        chain=noted_depth,
        read=read_results,
    ),
    Strategy(
        name="soa_3d",
        family="axis",
        topic="Layouts",
        file="axis/soa_3d.cl",
        idea="The same as soa_2d, with a loop over the points",
        work="n − r",
        depth="points + log elements",
        traffic="n + 2r × elements/W",
        origin="PyFR's reduction, for its interleaved (points, variables, elements)",
        lesson=Lesson(
            see=say(
                "In the AoSoA layout, memory holds 4 elements of one variable, and then the same elements of the "
                "next. A block is as wide as a warp, so the reads are coalesced. Each <work-item> adds its element at "
                "2 points, and then a tree gives one sum for each variable."
            ),
            try_next="Lower the width to 2. A warp then reads from two blocks, which takes more memory transactions.",
            experiment=Experiment(choices={"width": "2"}, tab="Memory"),
            size=(2, 2, 6),
            group_size=8,
            warp_width=4,
            problem={"axis": (0, 2), "layout": Layout("aosoa", width=4), "map": None},
        ),
        build=_by_variable,
        needs=(
            COMMUTATIVE,
            Need("(points, variables, elements), reduced to the variables", lambda p, device: bool(_extents(p))),
        ),
        smallest_group=2,
        other_families=("reduce",),
        keeps_variables=True,
        chain=noted_depth,
        read=read_results,
    ),
)
