"""Says why an index left its array: a missing guard, a type that wraps, the host's size, or the group's size."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from lab.analysis.findings import on_line, plural, who
from lab.plan import Array, Local
from lab.report import say
from lab.simulator.recording import Access, Fault, Recording

_LEAST_WRAP = 256
"""What an index loses when it wraps around is a multiple of this."""


def out_of_bounds(run: Recording, fault: Fault) -> str:
    details, subject = fault.details, who(run, fault.launch, fault.item)
    if details["region"] is None:
        return say(
            "{subject} {verb} through a pointer that points at no array.",
            subject=subject,
            verb=details["verb"],
        )
    region, offset = run.regions[details["region"]], details["offset"]
    if details.get("refused") == "constant":
        return say(
            "{subject} {verb} {cell}, which is in constant memory. A kernel can only read there. ",
            subject=subject,
            verb=details["verb"],
            cell=region.cell(offset),
        )
    if details.get("refused") == "private":
        return say(
            "{subject} uses an atomic on {cell}, a <private variable>. Atomics work only on global and "
            "<local memory>. No other <work-item> can see this variable.",
            subject=subject,
            cell=region.cell(offset),
        )
    if 0 <= offset <= region.size * region.dtype.itemsize - details["size"]:
        return say(
            "{subject} {verb} {size} bytes at byte {offset} of {region}, which is not a multiple of {size}. A value "
            "must be aligned to its size.",
            subject=subject,
            verb=details["verb"],
            size=details["size"],
            offset=offset,
            region=region.name,
        )
    others = say(" So do {count:,} more.", count=fault.count - 1) if fault.count > 2 else ""
    index = offset // region.dtype.itemsize
    cause = _cause(run, fault, index)
    return say(
        "{subject} {verb} {region}[{index}], but {region} has {elements}.{others}{cause}",
        subject=subject,
        verb=details["verb"],
        region=region.name,
        index=index,
        elements=plural(region.size, "element"),
        others=others,
        cause=cause and " " + cause,
    )


def _cause(run: Recording, fault: Fault, index: int) -> str:
    region = run.regions[fault.details["region"]]
    if wrap := wrapped_index(run, fault) or _signed_byte(run, fault, index):
        return wrap
    if index >= 2**31:
        return "The index has wrapped around: an unsigned value below zero is a large one."
    if index < 0:
        return "The index is negative."
    return _local_cause(run, fault, index) if region.space == "local" else ""


def _signed_byte(run: Recording, fault: Fault, index: int) -> str | None:
    """The index is the very byte that the work-item read last."""
    rows = run.accesses[(run.accesses["item"] == fault.item) & (run.accesses["launch"] == fault.launch)]
    for row in rows[(rows["tick"] < fault.tick) & (rows["kind"] < Access.WRITE) & (rows["size"] == 1)][-1:]:
        if index < 0 and int(row["bits"]) == index + 256:
            return say(
                "The index is the value of {cell}, a char. That type is signed, so the byte {byte} counts as {index}.",
                cell=run.regions[row["region"]].cell(row["offset"]),
                byte=index + 256,
                index=index,
            )
    return None


def _local_cause(run: Recording, fault: Fault, index: int) -> str:
    region, group_size = run.regions[fault.details["region"]], run.launches[fault.launch].group_size
    (group, local_id), given = divmod(fault.item, group_size), region.size * region.dtype.itemsize
    if group and index == fault.item:
        return say("The index is the <global id>, but each <group> has its own {region}.", region=region.name)
    if region.is_dynamic:
        return say(
            "The launch gives a block {given:,} bytes of dynamic shared memory. That is the third value in <<<...>>>, "
            "which counts bytes, not elements.",
            given=given,
        )
    has_no_cell = index == local_id and region.size < group_size
    argument = _argument_of(run, fault.details["region"])
    if argument is None and has_no_cell:
        return say(
            "The kernel seems written for <groups> of {size:,}, but runs in <groups> of {group_size:,}.",
            size=region.size,
            group_size=group_size,
        )
    if argument is None:
        return ""
    text = say("Argument {argument} gets {given:,} bytes of <local memory>", argument=argument, given=given)
    if not has_no_cell:
        return text + "."
    unit = " The size of a local argument is in bytes, not in elements." if given % group_size == 0 else ""
    return say(
        "{text}, and one element for each of {group_size:,} <work-items> takes {needed:,}.{unit}",
        text=text,
        group_size=group_size,
        needed=group_size * region.dtype.itemsize,
        unit=unit,
    )


def _argument_of(run: Recording, index: int) -> int | None:
    """Which argument a local array is, counted from 0 as by the host. A launch's arguments are its first regions."""
    launch = run.regions[index].launch
    assert launch is not None
    arguments = [k for k, argument in enumerate(run.plan.launches[launch].args) if isinstance(argument, Local)]
    place = sum(region.launch == launch and region.space == "local" for region in run.regions[:index])
    return arguments[place] if place < len(arguments) else None


def wrapped_index(run: Recording, fault: Fault) -> str | None:
    """For an access out of bounds: the cause, if its index had been rising until it overflowed."""
    if fault.details["region"] is None:
        return None
    rows = _accesses_of(run, fault, [fault.site])
    rows = rows[(rows["region"] == fault.details["region"]) & (rows["tick"] < fault.tick)]
    if not len(rows):
        return None
    # Of several accesses on one line, take those that the work-item made in the same place of each turn.
    per_turn = np.count_nonzero(rows["step"] == rows["step"][0])
    return _wrap(
        run, rows[-1], np.append(rows["offset"][::-1][per_turn - 1 :: per_turn][::-1], fault.details["offset"])
    )


def wrapped_counter(run: Recording, fault: Fault, sites: Iterable[int]) -> str | None:
    """For a loop that does not end: the cause, if an index on one of these sites rises and then starts again."""
    rows = _accesses_of(run, fault, sites)
    for site, region in np.unique(rows[["site", "region"]]).tolist():
        alike = rows[(rows["site"] == site) & (rows["region"] == region) & (rows["kind"] == Access.READ)]
        for fall in np.flatnonzero(np.diff(alike["offset"]) < 0)[:1]:
            if cause := _wrap(run, alike[fall], alike["offset"][: fall + 2]):
                return cause
    return None


def _accesses_of(run: Recording, fault: Fault, sites: Iterable[int]) -> Array:
    rows = run.accesses
    own: Array = rows[(rows["item"] == fault.item) & np.isin(rows["site"], list(sites))]
    return own


def _wrap(run: Recording, access: np.void, offsets: Array) -> str | None:
    """The last offset is the one in doubt."""
    region = run.regions[access["region"]]
    if len(offsets) < 3:
        return None
    before, last, index = (offset // region.dtype.itemsize for offset in offsets[-3:].tolist())
    expected = 2 * last - before
    lost = expected - index
    limit = lost // 2 if index < 0 else lost
    if lost < _LEAST_WRAP or lost & lost - 1 or not last < limit <= expected:
        return None
    return say(
        "The index on {line} wraps around: after {last} it should be {expected}, but its type is too narrow for that "
        "and gives {index}. An index must hold the count plus one stride.",
        line=on_line(run, access["site"]),
        last=last,
        expected=expected,
        index=index,
    )


def group_size_hint(run: Recording, origin: np.void) -> str | None:
    """For a read of unwritten local memory: a hint, if a whole group's worth of cells has no work-item to fill it."""
    region, size = run.regions[origin["where"]], run.launches[origin["launch"]].group_size
    if region.space != "local":
        return None
    rows = run.accesses
    rows = rows[(rows["region"] == origin["where"]) & (rows["item"] // size == origin["item"] // size)]
    cells = rows["offset"] // region.dtype.itemsize
    filled = np.unique(cells[(rows["kind"] == Access.WRITE) & (rows["tick"] < origin["tick"])])
    if not len(filled) or len(filled) % size or filled[-1] != len(filled) - 1 or cells.max() + 1 < len(filled) + size:
        return None
    spanned = min(1 << int(cells.max()).bit_length(), region.size)
    if spanned < region.size and spanned <= 2 * len(filled):  # A first stride that is too long looks the same.
        return None
    wanted = spanned * size // len(filled)
    return say(
        "The kernel seems written for <groups> of {wanted:,}, but runs in <groups> of {size:,}, which fill only the "
        "first {cells}.",
        wanted=wanted,
        size=size,
        cells=plural(len(filled), "cell"),
    )
