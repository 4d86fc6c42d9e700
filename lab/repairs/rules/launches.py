"""Changes to the launches: in CUDA's host code, in a launch description, or in an option that the user gave."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lab.hosts.description import Description
from lab.plan import Local
from lab.repairs.clues import Candidate, Clues, bracketed, swap
from lab.repairs.code import Edit, Span
from lab.report import say
from lab.simulator.recording import Access, Recording

_QUOTIENT = r"(?:(?:std::)?ceilf?\s*\(\s*)?([\w.]+)\s*/\s*([\w.]+|\([^()]*\))(?:\s*\))?"


def _configurations(c: Clues) -> list[list[Span]]:
    """What stands between `<<<` and `>>>` in each launch of the kernels that ran."""
    names = "|".join({launch.kernel.partition("<")[0].rpartition("::")[2] for launch in c.run.plan.launches})
    found = c.code.find(rf"\b(?:{names})\s*(?:<[^<>;]*>)?\s*<<\s*<(.*?)>>\s*>") if c.is_cuda else []
    return [parts for one in found if len(parts := c.code.split(Span(*one.span(1)))) > 1]


def _definition(c: Clues, value: Span) -> Span:
    """The value of the variable, if that is all that stands there."""
    found = (
        c.code.find(rf"\b{c.code[value]}\s*(?:=\s*([^;,]+)[;,]|\(([^;]+)\)\s*;)", Span(0, value.start))
        if c.code[value].isidentifier()
        else []
    )
    return Span(*found[-1].span(found[-1].lastindex or 1)) if found else value


def grid_rounded_up(c: Clues) -> Iterator[Candidate]:
    for grid, *_ in _configurations(c):
        if found := c.code.match(_QUOTIENT, c.code.split(_definition(c, grid))[0]):
            edit = swap(found, f"({found[1]} + {found[2]} - 1)", 1)
            yield Candidate("round the number of blocks up", [edit], is_in_host=True)


def more_shared_bytes(c: Clues) -> Iterator[Candidate]:
    if not (c.region and c.region.is_dynamic and c.here):
        return
    declared = c.code.declaration(c.region.name, c.here[0])
    size = f"sizeof({declared['type']})" if declared else str(c.region.dtype.itemsize)
    edits: dict[str, list[Edit]] = {"one": [], "twice": []}
    for _, block, *rest in _configurations(c):
        threads = bracketed(c.code[block]) + (
            ".x" if c.code.find(rf"\bdim3\b[^;]*\b{c.code[block]}\b") and c.code[block].isidentifier() else ""
        )
        given = _definition(c, rest[0]) if rest else Span(block.stop, block.stop)
        if "sizeof" in c.code[given]:
            edits["twice"].append(Edit(given.start, given.start, "2 * "))
        elif c.code[given] in ("", "0"):
            edits["one"].append(Edit(*given, f"{'' if rest else ', '}{threads} * {size}"))
        else:
            edits["one"].append(Edit(*given, f"{bracketed(c.code[given])} * {size}"))
    yield Candidate("give the launch its shared memory, in bytes", edits["one"], is_in_host=True)
    yield Candidate("give the launch twice the shared memory", edits["twice"], is_in_host=True)


def total_cleared(c: Clues) -> Iterator[Candidate]:
    for name in c.uncleared if c.operator == "sum" else ():
        for call in c.code.find(rf"\bcudaMalloc\w*\s*(\()[^,;]*\b{name}\b"):
            size = c.code[c.code.split(c.code.inside(call.start(1)))[1]]
            edit = c.code.after(c.code.on_lines([c.code.line_of(call.start())])[-1], f"cudaMemset({name}, 0, {size});")
            yield Candidate(say("clear {name} before the launch", name=name), [edit], is_in_host=True)


def _described(c: Clues, k: int, summary: str, **changes: Any) -> Iterator[Candidate]:
    """Only a description is the user's own word on the launches."""
    if isinstance(c.job, Description):
        launches = list(c.job.launches)
        launches[k] = replace(launches[k], **changes)
        summary += say(" in launch {number}", number=k + 1) if launches[1:] else ""
        yield Candidate(summary, job=replace(c.job, launches=tuple(launches)), is_in_host=True)


def _with_argument(c: Clues, k: int, position: int, value: Any, shown: object) -> Iterator[Candidate]:
    if isinstance(c.job, Description):
        args, name = c.job.launches[k].args, c.run.launches[k].parameters[position] or f"argument {position}"
        summary = say("pass {value} for the parameter {name}", value=shown, name=name)
        yield from _described(c, k, summary, args=(*args[:position], value, *args[position + 1 :]))


def more_local_memory(c: Clues) -> Iterator[Candidate]:
    if not (c.region and c.region.space == "local"):
        return
    k, group = c.launch_index, math.prod(c.launch.local_size)
    for size in (size for size in (group, 2 * group) if size > c.region.size):
        if c.region.is_dynamic:
            needed = size * c.region.dtype.itemsize
            yield from _described(c, k, say("give {size:,} bytes of shared memory", size=needed), shared_bytes=needed)
        for position, name in enumerate(c.run.launches[k].parameters):
            if name == c.region.name and isinstance(c.launch.args[position], Local):
                yield from _with_argument(c, k, position, {"local": size}, f"{size:,} elements")


def more_groups(c: Clues) -> Iterator[Candidate]:
    """Enough to give each element of the largest buffer a work-item."""
    for k, launch in enumerate(c.run.plan.launches):
        count = max((c.run.plan.buffer(name).elements for name in launch.args if isinstance(name, str)), default=0)
        if len(launch.global_size) == 1 and launch.global_size[0] < count:
            groups = -(-count // launch.local_size[0])
            summary = say("launch {groups:,} <groups>", groups=groups)
            yield from _described(c, k, summary, global_size=(groups * launch.local_size[0],))


def other_arguments(c: Clues) -> Iterator[Candidate]:
    """Later launches come first, since the first one is most often right.

    Buffers come before counts: a launch with the wrong buffer could do all the work again, given a larger count.
    """
    for suggest in (_buffers, _counts) if c.finding.missed or c.finding.repeated else ():
        for k in reversed(range(len(c.run.launches))):
            for position, value in suggest(c.run, k):
                yield from _with_argument(c, k, position, value, value)


def other_order(c: Clues) -> Iterator[Candidate]:
    """To move a launch out of the way would hide that its work is done twice, so only lost inputs count."""
    if isinstance(c.job, Description) and c.finding.missed and not c.finding.repeated:
        launches = c.job.launches
        for k in range(len(launches) - 1):
            swapped = (*launches[:k], launches[k + 1], launches[k], *launches[k + 2 :])
            summary = say("put launch {later} before launch {earlier}", later=k + 2, earlier=k + 1)
            yield Candidate(summary, job=replace(c.job, launches=swapped), is_in_host=True)


def _counts(run: Recording, k: int) -> Iterator[tuple[int, Any]]:
    """A count should be the number of values that the launch has to take, or each group's share of them."""
    launch = run.plan.launches[k]
    accesses, totals = run.accesses, []
    for region in np.unique(accesses["region"][(accesses["launch"] == k) & (accesses["kind"] < Access.WRITE)]):
        if region < len(run.plan.buffers):
            writes = accesses[(accesses["region"] == region) & (accesses["kind"] >= Access.WRITE)]
            writes = writes[writes["launch"] < k]
            buffer, latest = run.plan.buffers[region], writes[writes["launch"] == writes["launch"].max(initial=0)]
            totals.append(len(np.unique(latest["offset"] // buffer.dtype.itemsize)) or buffer.elements)
    sharers = (1, run.launches[k].groups, math.prod(launch.global_size))
    counts = dict.fromkeys(total // parts for parts in sharers for total in totals if parts and total % parts == 0)
    for position, argument in enumerate(launch.args):
        if isinstance(argument, np.integer) and argument not in totals:
            for count in counts:
                if argument != count <= np.iinfo(argument.dtype).max:
                    yield position, count


def _buffers(run: Recording, k: int) -> Iterator[tuple[int, Any]]:
    """A later launch lacks the buffer with the latest partial results, or the one for the result."""
    plan, accesses = run.plan, run.accesses
    given = {position: name for position, name in enumerate(plan.launches[k].args) if isinstance(name, str)}
    written = accesses["region"][(accesses["launch"] == k - 1) & (accesses["kind"] >= Access.WRITE)]
    is_last = k == len(plan.launches) - 1
    for region, buffer in enumerate(plan.buffers):
        if buffer.name not in given.values() and k and (region in written or (buffer.is_output and is_last)):
            yield from ((at, buffer.name) for at, name in given.items() if plan.buffer(name).dtype == buffer.dtype)
