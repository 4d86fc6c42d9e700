"""Says in one line what a reading assumes, and names what it is unsure of."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from lab.analysis.findings import listing, plural
from lab.hosts.task.probe import pointers
from lab.hosts.task.reading import Reading
from lab.hosts.task.uses import dimensions
from lab.report import join, option, say


def sentence(reading: Reading) -> str:
    clauses, purposes = [], reading.purposes.known
    if reading.inputs:
        clauses.append(f"{listing(reading.inputs)} {'are the inputs' if reading.inputs[1:] else 'is the input'}")
    if reading.task:
        clauses += [purpose.sentence() for purpose in purposes]
    for name, role in reading.numbers.items():
        clauses.append(say("{name} is {role}", name=name, role=getattr(role, "value", role)))
    known = (*reading.inputs, *(purpose.output for purpose in purposes))
    clauses += [f"{name} starts as zeros" for name in pointers(reading.kernel) if name not in known]
    clauses += [f"{name} has {plural(size, 'element')}" for name, size in reading.local_sizes.items()]
    if reading.shared_bytes is not None:
        shared = plural(reading.shared_bytes, "byte")
        clauses.append(say("each <group> has {bytes} of dynamic shared memory", bytes=shared))
    if "<" in reading.kernel.name:
        clauses.append(f"the kernel is {reading.kernel.name}")
    groups = say("there is one <group> of") if reading.is_one_group else say("<groups> have")
    items = plural(reading.group_size, say("<work-item>"))
    if reading.group_width:
        items = say("{sizes} <work-items>", sizes=" × ".join(map(str, reading.sizes(1).group)))
    clauses.append(groups + " " + items + reading.size_reason)
    if reading.grid_height > 1:
        clauses.append(say("the <groups> lie in two dimensions"))
    if reading.per_item > 1:
        clauses.append(f"each takes {reading.per_item} inputs")
    if reading.whole_groups_reason or reading.fixed_size:
        clauses.append("it takes " + reading.restriction)
    if reading.is_one_group and reading.group_size > 1:
        clauses.append(reading.one_group_reason)
    return join("; ", clauses) + "."


def doubts(reading: Reading, values: Mapping[str, Any]) -> tuple[str, ...]:
    found = [
        say(
            "Nothing shows what {name} means, and it was given {value}. Give the host's value with {argument}.",
            name=name,
            value=values[name],
            argument=option("arg", f"{name}=VALUE"),
        )
        for name in reading.unsure
    ]
    if dimensions(reading.kernel) > 1:
        found.append("The kernel uses a second dimension. If your host gives it other sizes, describe the launch.")
    return tuple(found)
