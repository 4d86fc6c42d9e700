"""Reductions along axes for a GPU: one work-item for each result, or whole groups."""

from __future__ import annotations

from lab.plan import Local
from lab.problem import Layout
from lab.report import say
from lab.strategies.axis.grid import Grid, length_of
from lab.strategies.axis.passes import (
    GROUPS_PER_RESULT,
    OUTPUT_PITCH,
    Pass,
    flat_group,
    in_passes,
    noted_depth,
    output_pitch,
    partials,
    read_results,
    teamwork,
)
from lab.strategies.building import ceil_div
from lab.strategies.strategy import COMMUTATIVE, Experiment, Job, Lesson, Strategy


def _face(job: Job, grid: Grid) -> Pass:
    rows, columns, layers = grid.kept[:-1], grid.kept[-1:], grid.reduced
    across, down = flat_group(job.group_size, length_of(rows), length_of(columns))
    groups = ceil_div(length_of(columns), across), ceil_div(length_of(rows), down)
    arguments = (rows, columns, layers, output_pitch(job))
    return Pass("axis_face", groups, (across, down), arguments, grid.kept, max(length_of(layers) - 1, 0))


def _cooperative(job: Job, grid: Grid) -> Pass:
    size, groups, depth = teamwork(job, grid)
    columns = length_of(grid.kept[-1:])
    pitch = output_pitch(job) if groups == 1 else columns
    arguments = (grid.kept, grid.reduced, columns, pitch, Local(grid.fold.value_dtype, size))
    output = (*grid.kept, partials(groups))
    return Pass("axis_cooperative", (length_of(grid.kept), groups), (size, 1), arguments, output, depth)


STRATEGIES = (
    Strategy(
        name="axis_face",
        family="axis",
        topic="Axes",
        file="axis/axis_face.cl",
        idea="Each work-item computes one result, in a loop along the reduced axis",
        work="n − r",
        depth="m − 1",
        traffic="n + r",
        origin="sum_tensor3D of bnmf-algs",
        lesson=Lesson(
            see=say(
                "Each <work-item> computes one of the 8 results, in a loop over the 3 values along the reduced axis. "
                "Neighbouring <work-items> read neighbouring cells. The rows of the input and of the output are "
                "padded to different pitches, and the padding is never touched."
            ),
            try_next=say(
                "Set the axis to 2. Neighbouring <work-items> then read cells that are a whole pitch of 6 apart, "
                "which takes more memory transactions."
            ),
            experiment=Experiment(choices={"axis": "2"}, tab="Memory"),
            size=(3, 2, 4),
            group_size=8,
            warp_width=4,
            problem={"axis": 0, "layout": Layout("soa", pitch=6)},
            options={"output_pitch": 5},
        ),
        build=lambda job: in_passes(job, Grid.of(job.problem), _face),
        options=(OUTPUT_PITCH,),
        local_values=0,
        other_families=("reduce", "domain"),
        chain=noted_depth,
        read=read_results,
    ),
    Strategy(
        name="axis_cooperative",
        family="axis",
        topic="Axes",
        file="axis/axis_cooperative.cl",
        idea="A whole group works together on each result",
        work="n − r",
        depth="m/(gW) + log gW",
        traffic="n + 2gr",
        origin="The usual kernel for long rows, as in CUB's segmented reduction",
        lesson=Lesson(
            see=say(
                "There are only 4 results, so one <work-item> for each would leave a GPU almost idle. Instead, a "
                "whole <group> shares each row of 12 values. Its <work-items> read neighbouring cells, and then form "
                "a tree."
            ),
            try_next=say(
                "Switch to axis_face, in which 4 <work-items> each add a whole row alone. The depth rises from 4 to 11."
            ),
            experiment=Experiment("axis_face", {"input_pitch": "14"}),
            size=(2, 2, 12),
            group_size=4,
            warp_width=4,
            problem={"axis": 2, "layout": Layout("soa", pitch=14)},
        ),
        build=lambda job: in_passes(job, Grid.of(job.problem), _cooperative),
        needs=(COMMUTATIVE,),
        options=(OUTPUT_PITCH, GROUPS_PER_RESULT),
        other_families=("reduce", "domain"),
        chain=noted_depth,
        read=read_results,
    ),
)
