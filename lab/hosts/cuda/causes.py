"""The mistakes of a host that show in a kernel's work. A watched program and a followed one give the same facts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lab.analysis.clues import Overrun
from lab.analysis.findings import listing
from lab.hosts.watch.calls import Place
from lab.hosts.watch.conflicts import HOST_NOUN
from lab.hosts.watch.ranges import Ranges
from lab.report import say


class Transfer(NamedTuple):
    """A copy or a fill."""

    noun: str
    place: Place
    where: Ranges


class Cause(NamedTuple):
    place: Place
    message: str


class Started(NamedTuple):
    number: int
    kernel: str
    place: Place
    threads: int
    blocks: int

    def __str__(self) -> str:
        return f"launch {self.number} ({self.kernel}, line {self.place.line})"


class Stored(NamedTuple):
    """An allocation, with the cells that the kernels see in it."""

    name: str
    size: int
    itemsize: int
    place: Place
    is_managed: bool

    @property
    def cells(self) -> int:
        return self.size // self.itemsize

    def name_cells(self, where: Ranges) -> str:
        return name_spans(self.name, where, self.itemsize)

    def counts_elements(self, transfer: Transfer) -> bool:
        """Whether it has one byte for each element, from the start."""
        return self.itemsize > 1 and transfer.where.equals(Ranges.one(0, self.cells))

    def is_a_count(self, size: int, arguments: Iterable[object]) -> bool:
        """Whether a kernel is given these bytes as a number, so that they are most likely its elements."""
        return self.itemsize > 1 and any(isinstance(value, np.integer) and value == size for value in arguments)


def name_spans(name: str, where: Ranges, itemsize: int) -> str:
    """`x[0..7], x[16] and 40 more`."""
    firsts, lasts = where.starts // itemsize, (where.stops - 1) // itemsize
    names = [
        f"{name}[{a}{f'..{b}' if b > a else ''}]" for a, b in zip(firsts[:3].tolist(), lasts.tolist(), strict=False)
    ]
    rest = int((lasts - firsts + 1)[3:].sum())
    return listing(names + ([f"{rest:,} more"] if rest else []))


def in_elements(array: Stored, transfer: Transfer) -> str:
    return say(
        "the {noun} covers {bytes:,} bytes, but {name} has {bytes:,} elements of {itemsize} bytes each. Its count is "
        "in bytes: multiply the number of elements by sizeof.",
        noun=transfer.noun, bytes=transfer.where.size, name=array.name, itemsize=array.itemsize,
    )  # fmt: skip


def _in_bytes(noun: str, size: int) -> str:
    return say(
        "the {noun} covers {size:,} bytes, and the kernel is given {size:,} as a number. If that counts elements, "
        "multiply it by sizeof here.",
        noun=noun, size=size,
    )  # fmt: skip


def of_overrun(
    array: Stored, launch: Started, arguments: Iterable[object], overrun: Overrun, line: int | None
) -> Cause | None:
    if not array.is_a_count(array.size, arguments):
        return None
    message = say(
        "{why} {kernel} {verb} past its end on line {line}.",
        why=_in_bytes("allocation", array.size), kernel=launch.kernel, verb=overrun.verb, line=line,
    )  # fmt: skip
    return Cause(array.place, message)


def of_shared_bytes(launch: Started, given: int, overrun: Overrun, line: int | None) -> Cause | None:
    """None if the launch gives a cell of dynamic shared memory to each thread."""
    assert overrun.region
    threads, itemsize = launch.threads // launch.blocks, overrun.region.dtype.itemsize
    if given >= threads * itemsize or overrun.offset < 0:
        return None
    count, whose = threads, "one element for each thread"
    if given and (given % itemsize or given % threads == 0):
        count, whose = given, say("{given:,} elements", given=given)
    message = say(
        "the launch gives {given:,} bytes of dynamic shared memory, and {kernel} {verb} {cell} on line {line}. "
        "That size is the third value between the launch's angle brackets, and counts bytes: {whose} would "
        "take {count:,} * {itemsize} = {needed:,}.",
        given=given, kernel=launch.kernel, verb=overrun.verb, line=line, count=count, whose=whose,
        cell=f"{overrun.region.name}[{overrun.offset // itemsize}]", itemsize=itemsize, needed=count * itemsize,
    )  # fmt: skip
    return Cause(launch.place, message)


def of_garbage(
    array: Stored,
    unwritten: Ranges,
    last: Transfer | None,
    launch: Started,
    arguments: Iterable[object],
    cell: int,
    line: int | None,
) -> Cause:
    """For an array that no kernel has written, of which a kernel reads this cell on this line."""
    kernel, place = launch.kernel, launch.place
    fact = say(
        "{kernel} uses {name}[{cell}] on line {line}, and nobody has written {cells}",
        kernel=kernel, name=array.name, cell=cell, line=line, cells=array.name_cells(unwritten),
    )  # fmt: skip
    if last is None:
        message = say(
            "{name} is allocated here, and never cleared or filled. {fact}. New memory holds whatever was there "
            "before, though that is often 0. {how} before the launch on line {launch}.",
            name=array.name, fact=fact, launch=place.line,
            how="Set it" if array.is_managed else "Clear it with cudaMemset, or copy to it,",
        )  # fmt: skip
        return Cause(array.place, message)
    if array.counts_elements(last):
        return Cause(last.place, say("{why} {fact}.", why=in_elements(array, last), fact=fact))
    if last.noun == HOST_NOUN:
        return Cause(place, say("{fact}. The host sets only {cells}.", fact=fact, cells=array.name_cells(last.where)))
    if array.is_a_count(last.where.size, arguments):
        return Cause(last.place, say("{why} {fact}.", why=_in_bytes(last.noun, last.where.size), fact=fact))
    message = say(
        "the {noun} covers only {bytes:,} of the {size:,} bytes of {name}. {fact}. Cover all that the kernel "
        "reads, or give the kernel a smaller count.",
        noun=last.noun, bytes=last.where.size, size=array.size, name=array.name, fact=fact,
    )  # fmt: skip
    return Cause(last.place, message)


def is_a_block_short(array: Stored, given: Transfer, unread: Ranges, launch: Started) -> bool:
    """Each thread takes as many inputs as the next, and less than one block's share is left at the end."""
    taken = (given.where.size - unread.size) // array.itemsize
    is_the_end = len(unread.starts) == 1 and unread.stops[0] == given.where.stops[-1]
    return bool(is_the_end) and not taken % launch.threads and unread.size // array.itemsize * launch.blocks < taken


def of_unread_inputs(array: Stored, given: Transfer, unread: Ranges, launch: Started) -> Cause:
    """`launch` is the first that reads any of them."""
    how = "writes" if given.noun == HOST_NOUN else say("copies on line {line}", line=given.place.line)
    message = say("no kernel reads {cells}, which the host {how}. ", how=how, cells=array.name_cells(unread))
    if is_a_block_short(array, given, unread, launch):
        message += say(
            "This launch has {threads:,} threads for {count:,} elements. A division of integers rounds down, also "
            "inside ceil(), and (n + size - 1) / size rounds up.",
            threads=launch.threads, count=array.cells,
        )  # fmt: skip
    else:
        message += say("Unless they are left out on purpose, check this launch's size and count, and the index.")
    return Cause(launch.place, message)


def of_unread_result(read_at: Place, last: Started, written: Sequence[str], writer: Started | None) -> Cause:
    """`writer` wrote what the host reads in its place."""
    message = say(
        "nobody reads the result of the last launch, {launch}, which is in {names}. The host reads {author}, in "
        "another buffer. If the host swaps its pointers after each launch, it does so after the last too: copy from "
        "the other one.",
        launch=str(last), names=listing(written),
        author=say("what {launch} wrote", launch=str(writer)) if writer else "what no kernel wrote",
    )  # fmt: skip
    return Cause(read_at, message)
