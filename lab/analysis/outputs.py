"""Names cells as a learner would, and says which outputs were never written or took what is not theirs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from lab.analysis import provenance
from lab.analysis.findings import Finding, finding_at, listing
from lab.plan import Array, Buffer
from lab.report import say
from lab.simulator.machine.recorder import UNWRITTEN
from lab.simulator.recording import Access, Recording


def name_cells(buffer: Buffer, cells: Iterable[int]) -> str:
    """`in[3], in[8..15] and 2 more`. A matrix has one index an axis, but its padding has only its place in memory."""
    ordered, layout = np.sort(np.fromiter(cells, np.int64)), buffer.cells()
    places = np.full(buffer.size, -1)
    places[layout.ravel()] = np.arange(layout.size)
    is_logical = bool((places[ordered] >= 0).all())
    ordered, shape = (np.sort(places[ordered]), layout.shape) if is_logical else (ordered, (buffer.size,))
    return name_ranges(buffer.name, ordered, shape)


def name_ranges(name: str, ordered: Array, shape: tuple[int, ...] | None = None) -> str:
    """The elements of an array at these flat indices, which are in order."""
    shape = shape or (int(ordered[-1]) + 1,)
    runs = np.split(ordered, np.flatnonzero((np.diff(ordered) != 1) | (ordered[1:] % shape[-1] == 0)) + 1)
    names = []
    for part in runs[:4]:
        *outer, first = np.unravel_index(part[0], shape)
        last = f"..{first + len(part) - 1}" if len(part) > 1 else ""
        names.append(f"{name}[{', '.join(map(str, [*outer, first]))}{last}]")
    rest = sum(map(len, runs[4:]))
    return listing(names + ([f"{rest:,} more"] if rest else []))


def name_inputs(run: Recording, tags: Sequence[int]) -> str:
    names = []
    for buffer in run.plan.buffers:
        own = run.input_tags.get(buffer.name, range(0))
        if cells := [tag - own.start for tag in map(int, tags) if tag in own]:
            names.append(name_cells(buffer, cells))
    return ", and ".join(names)


def padding_tags(run: Recording) -> set[int]:
    padded = [buffer for buffer in run.plan.buffers if buffer.is_input and buffer.storage]
    cells = [run.input_tags[b.name].start + np.setdiff1d(np.arange(b.size), b.cells()) for b in padded]
    return {tag for tags in cells for tag in tags.tolist()}


def writes_to(run: Recording, buffer: str, cells: Sequence[int]) -> Array:
    """The accesses that wrote these cells, the last one last."""
    region = next(index for index, region in enumerate(run.regions) if region.name == buffer)
    writes = run.accesses[(run.accesses["region"] == region) & (run.accesses["kind"] >= Access.WRITE)]
    rows: Array = writes[np.isin(writes["offset"] // run.regions[region].dtype.itemsize, cells)]
    return rows


def wrong_value(run: Recording, buffer: str, cell: int, sentence: str) -> Finding:
    """For a wrong output whose inputs say nothing of the cause: the line that last wrote it."""
    if len(writes := writes_to(run, buffer, [cell])):
        return finding_at(run, "wrong-value", writes[-1], sentence, output=(buffer, cell))
    return Finding("wrong-value", None, sentence + " Nothing writes it.", output=(buffer, cell))


def unwritten_outputs(run: Recording) -> Iterator[Finding]:
    for buffer in run.plan.buffers:
        if buffer.is_output:
            cells = buffer.cells().ravel()
            if len(unwritten := cells[run.final_tags[buffer.name][cells] == UNWRITTEN]):
                yield never_written(run, buffer.name, unwritten.tolist())


def never_written(run: Recording, buffer: str, cells: Sequence[int]) -> Finding:
    """For outputs that still hold what the allocation left there."""
    described = run.plan.buffer(buffer)
    writes = writes_to(run, buffer, range(described.size))
    message = say(
        "{cells} {are} never written, so what is read back there is garbage that nothing computed.",
        cells=name_cells(described, cells),
        are="is" if len(cells) == 1 else "are",
    )
    if len(stray := np.setdiff1d(writes["offset"] // described.dtype.itemsize, described.cells())):
        message += say(
            " The kernel writes the padding at {cells} instead, as if the output had another pitch.",
            cells=name_cells(described, stray),
        )
    if not len(writes):
        return Finding("missed-input", None, message, output=(buffer, int(cells[0])))
    return finding_at(run, "missed-input", writes[-1], message, output=(buffer, int(cells[0])))


def survey_outputs(run: Recording, buffer: str, wanted: Mapping[int, Array]) -> str:
    """Which outputs took padding or the inputs of others, also where their value happens to be right."""
    is_padding, padded, mixed = padding_tags(run), [], []
    for cell, tags in wanted.items():
        foreign = provenance.inputs_of(run, run.final_tags[buffer][cell]).keys() - set(tags.tolist())
        if padding := foreign & is_padding:
            padded.append(f"{buffer}[{cell}] took {name_inputs(run, list(padding))}")
        if foreign - padding:
            mixed.append(f"{buffer}[{cell}]")
    text = (
        say(
            " Padding got into {count} of the {outputs} outputs: {padded}.",
            count=len(padded),
            outputs=len(wanted),
            padded=listing(padded),
        )
        if padded
        else ""
    )
    if len(mixed) == len(wanted):
        return say(
            "{text} All {count} outputs mix in inputs that belong elsewhere, so any that is right is right by luck.",
            text=text,
            count=len(wanted),
        )
    return text + (say(" Inputs that belong elsewhere got into {mixed}.", mixed=listing(mixed)) if mixed else "")
