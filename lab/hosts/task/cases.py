"""Makes a case of a reading at one size: its buffers, what is expected, and the same as a launch description."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lab.analysis.findings import plural
from lab.hosts.description.launches import DescribedLaunch
from lab.hosts.task.assumed import sentence
from lab.hosts.task.probe import element, named, pointers, small_numbers
from lab.hosts.task.purpose import Unstated
from lab.hosts.task.reading import Reading
from lab.plan import Array, Buffer, Plan
from lab.problem import Problem
from lab.problem.domain import as_domain
from lab.problem.inputs import converted
from lab.report import say
from lab.runs.case import AllOf, Assumptions, Case
from lab.runs.reduction import Reduction, identity

_LEAST_WORKSPACE = 1024


class _Result(NamedTuple):
    """A task on the inputs from `start` to `stop`, or on each block of them, and the cells that get its results."""

    task: str
    output: str
    cells: range
    start: int
    stop: int
    block: int | None = None


def case_of(reading: Reading, n: int, groups: int, data: Any = None, explains: bool = True) -> Case:
    buffers, results = _buffers(reading, n, groups, data), list(_results(reading, n, groups))
    values = reading.values(n, groups) | {name: {"local": size} for name, size in reading.local_sizes.items()}
    args = tuple(values.get(name, name) for name in named(reading.kernel))
    launch = DescribedLaunch(
        reading.kernel.name, (groups * reading.group_size,), (reading.group_size,), None, args, reading.shared_bytes
    )
    plan = Plan(tuple(buffers.values()), (launch.of(reading.source),))
    title = say(
        "n = {n} in {groups} of {group_size}", n=n, groups=plural(groups, say("<group>")), group_size=reading.group_size
    )
    assumed = _assumptions(reading, buffers, launch, results) if explains else None
    if reading.task is None:
        what = "small whole numbers" if data is None else "the given data"
        return Case(plan, Unstated(), data=what, title=title, assumed=assumed)
    expectation = AllOf.of([_reduction(reading, result, buffers) for result in results])
    name = None if data is None else "the given data"
    return Case(plan, expectation, data=name, title=title, free={reading.inputs[0]: None}, assumed=assumed)


def _buffers(reading: Reading, n: int, groups: int, data: Any) -> dict[str, Buffer]:
    buffers = {}
    for name, slot in pointers(reading.kernel).items():
        dtype = element(slot)
        if name in reading.inputs:
            dtype = reading.fold.input_dtype if dtype.names and reading.task else dtype
            values = np.zeros(n, dtype) if reading.task else small_numbers(n, dtype)
            values = values if data is None or name != reading.inputs[0] else converted(np.ravel(data), dtype)
            is_output = name == reading.output or (reading.task is None and reading.output is None)
            buffers[name] = Buffer(name, dtype, n, values, is_input=True, is_output=is_output)
        elif name == reading.block_totals:
            buffers[name] = Buffer(name, dtype, groups, is_output=True)
        elif name == reading.output and reading.task:
            buffers[name] = _result(reading, name, reading.fold.value_dtype if dtype.names else dtype, n, groups)
        else:
            size = 2 * max(n, groups * reading.group_size, _LEAST_WORKSPACE)
            buffers[name] = Buffer(name, dtype, size, np.zeros(size, dtype), is_output=reading.task is None)
    return dict(sorted(buffers.items(), key=lambda pair: pair[0] not in reading.inputs))


def _result(reading: Reading, name: str, dtype: np.dtype[Any], n: int, groups: int) -> Buffer:
    if reading.task != "total":
        return Buffer(
            name, dtype, groups * reading.partials_a_group if reading.task == "partials" else n, is_output=True
        )
    size = groups if reading.output_is_workspace else 1
    return Buffer(name, dtype, size, np.repeat(identity(reading.fold).astype(dtype), size), is_output=True)


def _results(reading: Reading, n: int, groups: int) -> Iterator[_Result]:
    task, output, tile = reading.task, reading.output, reading.tile
    if task is None or output is None:
        return
    if task == "total":
        yield _Result(task, output, range(n - 1, n) if reading.place == "last" else range(1), 0, n)
    elif task == "partials":
        cells = range(0, n, tile) if reading.place == "tile" else range(groups * reading.partials_a_group)
        yield _Result(task, output, cells, 0, n)
    elif reading.block_totals is None:
        yield _Result(task, output, range(n), 0, n)
    else:
        for start, stop, block in ((0, n - n % tile, tile), (n - n % tile, n, None)):
            if start < stop:
                yield _Result(task, output, range(start, stop), start, stop, block)
                totals = range(start // tile, min(-(-stop // tile), groups))
                if len(totals) * tile >= stop - start:
                    yield _Result("total", reading.block_totals, totals, start, stop, block)


def _reduction(reading: Reading, result: _Result, buffers: Mapping[str, Buffer]) -> Reduction:
    source, output, task = buffers[reading.inputs[0]], buffers[result.output], result.task
    problem = Problem(source.data, reading.fold, scan=task.endswith("scan"), exclusive=task == "exclusive-scan")
    if reading.block_totals:
        domain = as_domain(slice(result.start, result.stop), problem.shape)
        problem = replace(problem, domain=domain, factors=(result.block,) if result.block else None)
    places: Array | None = None
    if len(result.cells) != output.size:
        places = np.array(result.cells).reshape((1, -1) if task == "partials" else (-1, 1))
    return Reduction(problem, source, output, has_partials=task == "partials", places=places)


def _assumptions(
    reading: Reading, buffers: Mapping[str, Buffer], launch: DescribedLaunch, results: list[_Result]
) -> Assumptions:
    content: dict[str, Any] = {
        "version": 1,
        "buffers": {name: _described(buffer) for name, buffer in buffers.items()},
        "launches": [
            {
                "kernel": launch.kernel,
                "global_size": launch.global_size[0],
                "group_size": launch.group_size[0],
                "args": list(launch.args),
            }
            | ({} if reading.shared_bytes is None else {"shared_bytes": reading.shared_bytes})
        ],
    }
    if expects := [_expect(reading, result, buffers[result.output]) for result in results]:
        content["expect"] = expects if expects[1:] else expects[0]
    left_out = ("other sizes than those that it takes: " + reading.restriction,) if reading.restriction else ()
    return Assumptions(sentence(reading), content, reading.doubts, left_out)


def _expect(reading: Reading, result: _Result, output: Buffer) -> dict[str, Any]:
    fields: dict[str, Any] = {"task": result.task, "op": reading.fold.name, "output": result.output}
    if len(result.cells) != output.size:
        fields["at"] = [result.cells.start, len(result.cells), result.cells.step]
    if reading.block_totals:
        fields |= {"box": [[result.start, result.stop]]} | ({"factors": result.block} if result.block else {})
    return fields


def _described(buffer: Buffer) -> dict[str, Any]:
    role = ("scratch", "output", "input", "in-place")[2 * buffer.is_input + buffer.is_output]
    fields: dict[str, Any] = {"role": role, "dtype": buffer.dtype.name, "shape": [buffer.size]}
    if buffer.data is not None and not buffer.is_input:
        start = buffer.data[0].item()
        fields["data"] = str(start) if start in (np.inf, -np.inf) else start
    return fields
