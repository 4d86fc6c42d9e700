"""Writes a reading at one size as a launch description. That is what is run, and what is shown."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from lab import limits
from lab.analysis.findings import listing, plural
from lab.hosts.description import Description
from lab.hosts.purpose.purpose import Purpose
from lab.hosts.task.assumed import doubts, sentence
from lab.hosts.task.probe import element, named, pointers
from lab.hosts.task.reading import Number, Reading
from lab.hosts.task.uses import dimensions
from lab.problem.inputs import converted
from lab.report import say
from lab.runs.case import Assumptions, Case
from lab.runs.kernel import NORMS, TYPES, fold_of
from lab.runs.reduction import identity

_LEAST_WORKSPACE = 1024


def case_of(reading: Reading, n: int, groups: int, data: Any = None, explains: bool = True) -> Case:
    content = _description(reading, n, groups, data)
    (case,) = Description.from_dict(content, most_bytes=math.inf).cases(reading.source)
    values, expectation = reading.values(n, groups), case.expectation
    extents = [name for name, role in reading.numbers.items() if role in (Number.HEIGHT, Number.WIDTH)]
    title = say(
        "{sizes} in {groups} of {group_size}",
        sizes=listing([f"{name} = {values[name]}" for name in extents]) or f"n = {n}",
        groups=plural(groups * reading.grid_height, say("<group>")),
        group_size=" × ".join(map(str, reading.sizes(groups).group)),
    )
    left_out = ["other sizes than those that it takes: " + reading.restriction] if reading.restriction else []
    if dimensions(reading.kernel) > len(reading.sizes(groups).whole):
        left_out.append("launches in more dimensions, which a launch description can state")
    assumed = Assumptions(sentence(reading), _printable(content), doubts(reading, values), tuple(left_out))
    name = "the given data" if data is not None else None if expectation else "small whole numbers"
    if reading.task is None:
        expectation = reading.purposes.apparent(expectation)
    return replace(case, expectation=expectation, data=name, title=title, assumed=assumed if explains else None)


def room_for(reading: Reading, n: int, groups: int, data: Any = None) -> Case:
    """With nothing expected. Without `data` its inputs are zeros, which take no memory however many there are."""
    content: dict[str, Any] = _description(reading, n, groups, data) | {"expect": None}
    for name in reading.inputs[data is not None :]:
        content["buffers"][name]["data"] = 0
    (case,) = Description.from_dict(content, most_bytes=math.inf).cases(reading.source)
    return replace(case, data=None if data is None else "the given data")


def _description(reading: Reading, n: int, groups: int, data: Any) -> dict[str, Any]:
    values = reading.values(n, groups) | {name: {"local": size} for name, size in reading.local_sizes.items()}
    args = [values.get(name, name) for name in named(reading.kernel)]
    whole, group = (list(sizes) if sizes[1:] else sizes[0] for sizes in reading.sizes(groups))
    launch: dict[str, Any] = {"kernel": reading.kernel.name, "global_size": whole, "group_size": group, "args": args}
    if reading.shared_bytes is not None:
        launch["shared_bytes"] = reading.shared_bytes
    names = sorted(pointers(reading.kernel), key=lambda name: (*reading.inputs, name).index(name))
    buffers = {name: _buffer(reading, name, n, groups) for name in names}
    expects = []
    for purpose in reading.purposes.known:
        length = purpose.length.at({reading.kernel.name: args}) if purpose.length else n
        if expect := _expected(reading, purpose, buffers, n, length or 0):
            expects.append(expect)
    if data is not None and reading.inputs:
        first = buffers[reading.inputs[0]]
        first["data"] = converted(np.ravel(data), np.dtype(first["dtype"]))
    content = {"version": 1, "buffers": buffers, "launches": [launch]}
    return content | ({"expect": expects if expects[1:] else expects[0]} if expects else {})


def _buffer(reading: Reading, name: str, n: int, groups: int) -> dict[str, Any]:
    dtype, size = element(pointers(reading.kernel)[name]), 2 * max(n, groups * reading.group_size, _LEAST_WORKSPACE)
    if name in reading.cells:
        size = int(np.dot(reading.cells[name], (n, groups, 1)))
    if dtype.names and reading.task:
        dtype = reading.fold.input_dtype if name in reading.inputs else reading.fold.value_dtype
    fields = {"dtype": dtype.name if dtype.name in TYPES else dtype, "shape": [size]}
    if name not in reading.inputs:
        return {"role": "scratch" if reading.task else "output", **fields, "data": 0}
    role = "in-place" if name in reading.written and not reading.task else "input"
    return {"role": role, **fields, "data": "ramp" if reading.has_places and dtype.kind in "iu" else "small_integers"}


def _expected(
    reading: Reading, purpose: Purpose, buffers: dict[str, Any], n: int, length: int
) -> dict[str, Any] | None:
    """It gives the buffers the shapes, the roles and the data that go with it."""
    output, is_in_place = buffers[purpose.output], purpose.output in reading.inputs
    cells = math.prod(output["shape"])
    if not is_in_place and length and (purpose.is_by_rows or purpose.task == "block-totals") and reading.task:
        cells = {"rows": n // length, "columns": length, "block-totals": cells}.get(purpose.task, n)
    if (expect := purpose.expect(n, length, cells)) is None:
        return None
    output |= {"role": "in-place" if is_in_place else "output", "shape": [cells]}
    if not is_in_place:
        del output["data"]
        if purpose.task not in NORMS and (not reading.task or purpose.task in ("total", "rows", "columns")):
            dtype = np.dtype(output["dtype"])
            start = identity(reading.fold if reading.task else fold_of(purpose.op, dtype, dtype)).astype(dtype)
            output["data"] = start.reshape(()) if dtype.names else _number(start.item())
    for name in (purpose.input, *purpose.others):
        fields = buffers[name]
        fields.pop("data", None)
        if purpose.is_by_rows:
            fields["shape"] = [length] if purpose.task in NORMS and name != purpose.input else [n // length, length]
        if not reading.task:
            fields["range"] = list(reading.purposes.range_of(name, np.dtype(fields["dtype"])) or ())
    return expect


def _number(value: Any) -> Any:
    """JSON has no infinity."""
    return str(value) if value in (np.inf, -np.inf) else value


def _printable(content: Any) -> Any:
    """What only Python can give becomes its name, and the user's data stays only if it is short."""
    match content:
        case dict():
            is_kept = {
                key: not isinstance(own, np.ndarray) or own.size <= limits.PICTURE_ELEMENTS
                for key, own in content.items()
            }
            return {key: _printable(own) for key, own in content.items() if is_kept[key]}
        case list():
            return list(map(_printable, content))
        case np.ndarray() | np.generic():
            return content.tolist()
    return getattr(content, "name", content)
