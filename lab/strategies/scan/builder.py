"""Collects a scan's buffers and launches. A long scan has levels: the input, its tiles' totals, their totals..."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from lab.errors import LabError
from lab.plan import Argument, Buffer, Launch, Local, Plan, Source
from lab.problem import Fold, Problem
from lab.problem.inputs import is_device_array
from lab.strategies.building import ceil_div, ceil_log2, kernel_source
from lab.strategies.scan.output import Output, OutputFunction, output_of
from lab.strategies.strategy import Job

LARGEST_TILE_BYTES = 256 * 1024
LONGEST_RUN = 64


@dataclass(frozen=True)
class Level:
    """One array to scan into another."""

    source: str
    target: str
    size: int
    fold: Fold
    exclusive: bool = False
    function: OutputFunction | None = None
    number: int = 0

    @property
    def arguments(self) -> tuple[Argument, ...]:
        """The four that every scan kernel starts with."""
        return self.source, self.target, np.uint64(self.size), np.uint32(self.exclusive)

    def tiles(self, tile_size: int) -> int:
        """An empty array has one too, which writes the total."""
        return max(ceil_div(self.size, tile_size), 1)

    def program(self, file: str, **defines: object) -> Source:
        source = kernel_source(file, self.fold, **defines)
        if self.function is None:
            return source
        return replace(source, headers=(*source.headers, ("output.h", self.function.header)), trusted=False)


class Builder:
    """Starts with the buffers `in`, `result` and `total`. In place, `result` is the input too."""

    def __init__(self, job: Job, output: Output | None = None) -> None:
        problem, output = job.problem, output or output_of(job.problem)
        _require_plain_scan(problem)
        self.job = job
        self.launches: list[Launch] = []
        self.buffers = _input_and_result(problem, output)
        self.buffers.append(Buffer("total", problem.fold.value_dtype, 1, is_output=output.total))
        source = self.buffers[0].name
        self.first_level = Level(source, "result", problem.size, problem.fold, problem.exclusive, output.function)

    def values(self, name: str, size: int) -> str:
        """Adds an unwritten buffer of `value_t`."""
        self.buffers.append(Buffer(name, self.job.problem.fold.value_dtype, size))
        return name

    def zeros(self, name: str, size: int) -> str:
        self.buffers.append(Buffer(name, np.dtype(np.uint32), size, np.zeros(size, np.uint32)))
        return name

    def local(self, size: int) -> Local:
        return Local(self.job.problem.fold.value_dtype, size)

    def level_above(self, level: Level, tiles: int) -> Level:
        """Adds the buffers for the totals of a level's tiles, and for their inclusive scan."""
        number = level.number + 1
        totals, offsets = self.values(f"totals_{number}", tiles), self.values(f"offsets_{number}", tiles)
        return Level(totals, offsets, tiles, level.fold.of_partials, number=number)

    def launch(self, source: Source, kernel: str, groups: int, *arguments: Argument) -> None:
        size = self.job.group_size
        self.launches.append(Launch(source, kernel, (groups * size,), (size,), arguments))

    def plan(self, notes: dict[str, str] | None = None) -> Plan:
        return Plan(tuple(self.buffers), tuple(self.launches), notes or {})


def _input_and_result(problem: Problem, output: Output) -> list[Buffer]:
    dtype = output.function.dtype if output.function else problem.fold.value_dtype
    result = problem.input_buffer("result") if output.in_place else Buffer("result", dtype, problem.size)
    if is_device_array(output.array):
        result = replace(result, resident=output.array)
    else:
        result = replace(result, is_output=True, target=output.array)
    return [result] if output.in_place else [problem.input_buffer(), result]


def _require_plain_scan(problem: Problem) -> None:
    for name in ("initial", "axis", "domain", "layout"):
        if getattr(problem, name) is not None:
            raise LabError(f"A scan runs over the whole flattened array and takes no {name}. Leave {name}= out.")
    part = problem.fold.part
    members = part.members if part.name == "tuple" else (part,)
    if problem.exclusive and any(member.name in ("optional", "argmin", "argmax") for member in members):
        raise LabError(
            f"An exclusive scan starts with the identity, and {problem.fold.name} has none. "
            "Scan inclusively, or use an operator with an identity."
        )


def run_length(job: Job) -> int:
    """The inputs that each work-item owns in a tile. Pictures, which come from the simulator, want few."""
    group, value_bytes = job.group_size, job.problem.fold.value_dtype.itemsize
    longest = max(min(LONGEST_RUN, LARGEST_TILE_BYTES // (group * value_bytes)), 1)
    tile_size: int | None = job.options["tile_size"]
    if tile_size is None:
        return min(2 if job.device.is_simulator else max(32 // value_bytes, 1), longest)
    if tile_size % group or tile_size > longest * group:
        raise LabError(
            f"{job.strategy.name} cannot take tiles of {tile_size} in groups of {group}. "
            f"Use a multiple of {group} up to {longest * group}."
        )
    return tile_size // group


def chain_through_levels(problem: Problem, plan: Plan) -> int:
    """In each launch an input passes through at most a run, a network up and down, and a few offsets."""
    return sum(
        int(dict(launch.source.defines).get("RUN", 1)) + 2 * ceil_log2(launch.local_size[0]) + 2
        for launch in plan.launches
    )
