"""From one launch over a grid to a whole plan: partials are reduced in turn, until one value a result remains."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lab.errors import LabError
from lab.plan import Argument, Array, Buffer, Launch, Local, Plan, Storage
from lab.problem import Problem
from lab.problem.c_types import DType, c_name
from lab.problem.layout import dense_storage, view_of
from lab.strategies.axis.grid import Grid, Place, Side, length_of, merged
from lab.strategies.building import ceil_div, ceil_log2, fewest_groups, kernel_source, with_initial
from lab.strategies.strategy import Job, Option

OUTPUT_PITCH = Option("output_pitch", "The cells from one row of the output to the next, padding included.")
GROUPS_PER_RESULT = Option("groups", "The most groups that share one result. By default it follows from the device.")


@dataclass(frozen=True)
class Pass:
    """A launch of `kernel(in, out, corner, arguments...)`."""

    kernel: str
    groups: tuple[int, ...]
    group_shape: tuple[int, ...]
    arguments: tuple[list[Side] | int | Local, ...]
    """A list of sides becomes an `axis_t`, and a number a `long`."""
    output: Sequence[Side]
    """The lengths of what it writes. Reduced sides that are longer than 1 call for another pass."""
    depth: int
    """The most combinations that one of its inputs passes through."""
    defines: Mapping[str, object] = field(default_factory=dict)

    def launch(self, file: str, grid: Grid, out: Buffer) -> Launch:
        axes = {k: merged(given) for k, given in enumerate(self.arguments) if isinstance(given, list)}
        parts = max(map(len, axes.values()), default=1)
        most_parts = 1 if parts <= 1 else 4 * ceil_div(parts, 4)  # Few values, so that few programs compile.
        arguments: list[Argument] = [grid.buffer.name, out.name, grid.as_place(grid.corner)]
        for k, given in enumerate(self.arguments):
            if isinstance(given, list):
                arguments.append(grid.as_axis(axes[k], most_parts))
            else:
                arguments.append(given if isinstance(given, Local) else np.int64(given))
        narrowing = {} if out.dtype == grid.fold.value_dtype else {"OUT_TYPE": c_name(out.dtype)}
        source = kernel_source(file, grid.fold, **grid.defines(most_parts), **self.defines, **narrowing)
        items = tuple(max(groups, 1) * size for groups, size in zip(self.groups, self.group_shape, strict=True))
        return Launch(source, self.kernel, items, self.group_shape, tuple(arguments))


def partials(count: int) -> Side:
    return Side(count, Place(), True)


def in_passes(job: Job, grid: Grid, next_pass: Callable[[Job, Grid], Pass], result: Buffer | None = None) -> Plan:
    result = result or result_buffer(job)
    buffers, launches, depth = [grid.buffer], list[Launch](), 0
    while buffers[-1] is not result:
        step = next_pass(job, grid)
        is_last = all(side.length == 1 for side in step.output if side.is_reduced)
        shape = tuple(side.length for side in step.output)
        buffers.append(result if is_last else partials_buffer(job, len(buffers), shape))
        launches.append(step.launch(job.strategy.file, grid, buffers[-1]))
        grid, depth = Grid.of_partials(buffers[-1], grid.fold, step.output), depth + step.depth
    return finished(job, buffers, launches, depth)


def finished(job: Job, buffers: Sequence[Buffer], launches: Sequence[Launch], depth: int) -> Plan:
    notes = {"depth bound": str(depth + (job.problem.initial is not None))}
    return with_initial(Plan(tuple(buffers), tuple(launches), notes), job)


def noted_depth(problem: Problem, plan: Plan) -> int:
    return int(plan.notes["depth bound"])


def partials_buffer(job: Job, number: int, shape: tuple[int, ...]) -> Buffer:
    storage = dense_storage(tuple(length for length in shape if length != 1))
    return Buffer(f"partials_{number}", job.problem.fold.value_dtype, math.prod(shape), storage=storage)


def output_pitch(job: Job) -> int:
    columns = (1, *job.problem.result_shape)[-1]
    pitch: int = job.options.get("output_pitch") or columns
    if pitch < columns:
        raise LabError(f"An output pitch of {pitch} is too small: a row has {columns} results. Use at least that many.")
    return pitch


def result_buffer(job: Job, order: tuple[int, ...] | None = None, narrower: DType | None = None) -> Buffer:
    """The output, with its axes in `order`. A CPU writes straight into the array that the user gets."""
    shape, dtype = job.problem.result_shape, narrower or job.problem.fold.value_dtype
    padded = (*shape[:-1], output_pitch(job)) if shape else ()
    storage = Storage(shape, dense_storage(padded, order).strides) if shape else None
    size = max(math.prod(padded), 1)
    is_direct = job.device.kind == "cpu" and size * dtype.itemsize <= job.device.max_buffer_bytes
    return Buffer(
        "result", dtype, size, is_output=True, storage=storage, target=np.empty(size, dtype) if is_direct else None
    )


def read_results(problem: Problem, plan: Plan, outputs: Mapping[str, Array]) -> Any:
    """The results without their padding. A position counts along the reduced axes, as in NumPy."""
    storage = next(buffer.storage for buffer in plan.buffers if buffer.name == "result")
    values = view_of(outputs["result"], storage or Storage((), ()))
    return problem.fold.to_numpy(
        values if values.size == outputs["result"].size else values.copy(), problem.position_of
    )


def fitted_group(job: Job, inputs: int) -> int:
    """The size of a group that shares so many inputs. Unless the user chose it, it has no warp without any."""
    needed = max(1 << ceil_log2(inputs), job.device.warp_width)
    return job.group_size if job.group_size_given else min(job.group_size, needed)


def teamwork(job: Job, grid: Grid) -> tuple[int, int, int]:
    """For groups that share a result in a loop and a tree: their size, their number, and the depth."""
    inputs, is_first = length_of(grid.reduced), not grid.buffer.name.startswith("partials")
    size = fitted_group(job, inputs)
    to_fill_device = min(ceil_div(8 * job.device.compute_units, length_of(grid.kept)), ceil_div(inputs, 4 * size))
    to_fill_device = max(to_fill_device, fewest_groups(job, inputs))
    groups = max(min(job.options.get("groups") or to_fill_device, ceil_div(inputs, size)), 1) if is_first else 1
    return size, groups, max(ceil_div(inputs, size * groups) - 1, 0) + ceil_log2(min(size, inputs))


def flat_group(size: int, rows: int, columns: int) -> tuple[int, int]:
    """The columns and rows of a two-dimensional group of that size: no wider than it has to be."""
    widths = (width for width in range(1, size + 1) if size % width == 0 and (width >= columns or width == size))
    width = size if rows <= 1 else next(widths)
    return width, size // width


def with_file(job: Job, file: str) -> Job:
    """The job, for passes that another strategy's kernel makes."""
    return replace(job, strategy=replace(job.strategy, file=file))
