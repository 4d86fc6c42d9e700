"""Says in one line what a reading assumes."""

from __future__ import annotations

from lab.analysis.findings import listing, plural
from lab.hosts.task.probe import pointers
from lab.hosts.task.reading import Reading
from lab.report import either, join, say


def sentence(reading: Reading) -> str:
    clauses = []
    if reading.inputs:
        clauses.append(f"{listing(reading.inputs)} {'are the inputs' if reading.inputs[1:] else 'is the input'}")
    if reading.task:
        clauses.append(_where(reading))
    clauses += [
        say("{name} is {role}", name=name, role=getattr(role, "value", role)) for name, role in reading.numbers.items()
    ]
    known = (*reading.inputs, reading.output if reading.task else None, reading.block_totals)
    clauses += [f"{name} starts as zeros" for name in pointers(reading.kernel) if name not in known]
    clauses += [f"{name} has {plural(size, 'element')}" for name, size in reading.local_sizes.items()]
    if reading.shared_bytes is not None:
        clauses.append(
            say("each <group> has {bytes} of dynamic shared memory", bytes=plural(reading.shared_bytes, "byte"))
        )
    if "<" in reading.kernel.name:
        clauses.append(f"the kernel is {reading.kernel.name}")
    groups = say("there is one <group> of") if reading.is_one_group else say("<groups> have")
    clauses.append(
        say(
            "{groups} {items}{size_reason}",
            groups=groups,
            items=plural(reading.group_size, say("<work-item>")),
            size_reason=reading.size_reason,
        )
    )
    if reading.per_item > 1:
        clauses.append(f"each takes {reading.per_item} inputs")
    if reading.whole_groups_reason or reading.fixed_size:
        clauses.append("it takes " + reading.restriction)
    if reading.is_one_group and reading.group_size > 1:
        clauses.append(say("a second <group> would only repeat the first one's work (to see that, give <--groups 2>)"))
    return join("; ", clauses) + "."


def _where(reading: Reading) -> str:
    name = reading.output
    if reading.task == "total":
        return f"the last cell of {name} gets the result" if reading.place == "last" else f"{name}[0] gets the result"
    if reading.task == "partials":
        where = f"the first cell of its part of {name}" if reading.place == "tile" else name
        return say(
            "each <group> stores {results} in {where}",
            results=plural(reading.partials_a_group, "partial result"),
            where=where,
        )
    if reading.block_totals:
        return say(
            "each <group> scans its own {part} into {name} and stores the block's total in {block_totals}",
            part=either("block", cuda="part"),
            name=name,
            block_totals=reading.block_totals,
        )
    return f"{name} gets the scan"
