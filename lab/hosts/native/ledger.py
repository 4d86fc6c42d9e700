"""Who gave, wrote and read each allocation, and what is surely not meant although it is no hazard."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lab.analysis.findings import listing
from lab.hosts.cuda import fills
from lab.hosts.cuda.memory import Allocation, Kind
from lab.hosts.watch.calls import Place
from lab.hosts.watch.ranges import Ranges, Runs
from lab.hosts.watch.shadow import UNWRITTEN, Shadow, Span, View
from lab.plan import Array
from lab.report import say

_WIDEST_NUMBER = 8


class Transfer(NamedTuple):
    """A copy or a fill."""

    noun: str
    place: Place
    where: Ranges


@dataclass(eq=False)
class Account:
    allocation: Allocation
    index: int
    data: Array
    shadow: Shadow
    untouched: Runs
    """1 where no kernel and no copy has used a byte."""
    writers: Runs
    """The launch that wrote each byte last, or 0."""
    given: list[Transfer] = field(default_factory=list)
    """What the host has put there, the last of each line and range."""
    fetched: list[Transfer] = field(default_factory=list)
    odd_fill: tuple[Transfer, int] | None = None

    @property
    def view(self) -> View:
        return View(self.index, Span(self.shadow, 0, self.allocation.size))

    @property
    def name(self) -> str:
        return self.shadow.name or self.allocation.title

    @property
    def cells(self) -> int:
        return self.allocation.size // self.shadow.itemsize

    def name_cells(self, where: Ranges, name: str = "") -> str:
        return name_spans(name or self.name, where, self.shadow.itemsize)

    def counts_elements(self, transfer: Transfer) -> bool:
        """Whether it has one byte for each element, from the start."""
        return self.shadow.itemsize > 1 and transfer.where.equals(Ranges.one(0, self.cells))


@dataclass(eq=False)
class Launch:
    number: int
    kernel: str
    place: Place
    threads: int
    read: dict[Account, tuple[str, Ranges]] = field(default_factory=dict)
    written: dict[Account, str] = field(default_factory=dict)
    """With the names that the kernel has for them."""
    is_read: bool = False

    def __str__(self) -> str:
        return f"launch {self.number} ({self.kernel}, line {self.place.line})"


def name_spans(name: str, where: Ranges, itemsize: int) -> str:
    """`x[0..7], x[16] and 40 more`."""
    firsts, lasts = where.starts // itemsize, (where.stops - 1) // itemsize
    names = [
        f"{name}[{a}{f'..{b}' if b > a else ''}]" for a, b in zip(firsts[:3].tolist(), lasts.tolist(), strict=False)
    ]
    rest = int((lasts - firsts + 1)[3:].sum())
    return listing(names + ([f"{rest:,} more"] if rest else []))


def in_elements(account: Account, transfer: Transfer) -> str:
    return say(
        "the {noun} covers {bytes:,} bytes, but {name} has {bytes:,} elements of {itemsize} bytes each. Its count is "
        "in bytes: multiply the number of elements by sizeof.",
        noun=transfer.noun, bytes=transfer.where.size, name=account.name, itemsize=account.shadow.itemsize,
    )  # fmt: skip


class Ledger:
    def __init__(self) -> None:
        self.accounts: dict[Allocation, Account] = {}
        self.launches: dict[int, Launch] = {}
        self._last: Launch | None = None
        self._passed_over: dict[Place, tuple[Launch, Account, int]] = {}
        """The host's reads, each with the launch that came last before it, and the one that wrote what it reads."""
        self._unread: dict[Account, tuple[Transfer, Ranges]] = {}
        self._unwritten: dict[Place, Account] = {}
        self._notes: dict[Place, str] = {}

    def open(self, allocation: Allocation, data: Array, mark: int) -> Account:
        size = allocation.size
        runs = Shadow(Runs.uniform(mark, size)), Runs.uniform(1, size), Runs.uniform(0, size)
        self.accounts[allocation] = Account(allocation, len(self.accounts), data, *runs)
        return self.accounts[allocation]

    def close(self, account: Account) -> None:
        """Its contents go, once it is known which of them were never used. Zeros are padding, or a cleared output."""
        for given in account.given if len(account.data) and account.allocation.kind != Kind.PINNED else ():
            untouched = account.untouched.gather(given.where)
            where = Runs.uniform(0, account.allocation.size).scatter(given.where, untouched).ranges_of(1)
            if given.noun in ("copy", "host") and where.size and where.of(account.data).any():
                self._unread.setdefault(account, (given, where))
        account.data = np.zeros(0, np.uint8)

    def reads(self, account: Account, where: Ranges, by: Launch | None = None) -> None:
        self._touch(account, where)
        for number in np.unique(account.writers.gather(where).values).tolist():
            if number:
                self.launches[number].is_read = True
        if by and account.odd_fill and account.shadow.itemsize > 1:
            fill, byte = account.odd_fill
            if fill.where.first_shared(where) is not None and not account.writers.gather(where).values.any():
                self._notes[fill.place] = fills.note(account.allocation.title, byte)

    def writes(self, account: Account, where: Ranges, by: Launch) -> None:
        self._touch(account, where)
        account.writers = account.writers.scatter(where, Runs.uniform(by.number, where.size))
        self._last = by

    def _touch(self, account: Account, where: Ranges) -> None:
        if account.untouched.values.any():
            account.untouched = account.untouched.scatter(where, Runs.uniform(0, where.size))

    def gives(self, account: Account, transfer: Transfer, writers: Runs | None = None) -> None:
        """A copy within the device brings the `writers` of its bytes along."""
        account.writers = account.writers.scatter(transfer.where, writers or Runs.uniform(0, transfer.where.size))
        if writers:
            self._touch(account, transfer.where)  # It is no input of the host's, so it need not be read.
        if writers and writers.values.any():
            return
        others = [
            old for old in account.given if not (old.place == transfer.place and old.where.equals(transfer.where))
        ]
        account.given, account.odd_fill = [*others, transfer], None

    def fills(self, account: Account, transfer: Transfer, value: int, is_whole_number: bool) -> None:
        self.gives(account, transfer)
        if fills.is_no_byte(value, is_whole_number):
            self._notes[transfer.place] = fills.note(account.allocation.title, value)
        elif value in fills.LIKE_A_NUMBER:
            account.odd_fill = transfer, value

    def host_reads(self, account: Account, transfer: Transfer) -> None:
        self.reads(account, transfer.where)
        if (account.view.span.marks(transfer.where).values == UNWRITTEN).all():
            self._unwritten.setdefault(transfer.place, account)
        account.fetched = [*account.fetched[-63:], transfer]
        if self._last and not self._last.is_read:
            writer = int(account.writers.gather(transfer.where).values.max())
            self._passed_over.setdefault(transfer.place, (self._last, account, writer))

    def notes(self, has_ended_well: bool) -> dict[Place, str]:
        """What was never used counts only if the program did all that it meant to."""
        found = dict(self._notes)
        if has_ended_well:
            for place, note in (
                *self._short_copies(),
                *self._unread_inputs(),
                *self._unread_results(),
                *self._blind_reads(),
            ):
                found.setdefault(place, note)
        return found

    def _blind_reads(self) -> Iterator[tuple[Place, str]]:
        for place, account in self._unwritten.items():
            note = say(
                "nobody has written any of what the host reads from {name}. A kernel's result must be stored there.",
                name=account.allocation.title,
            )
            yield place, note

    def _short_copies(self) -> Iterator[tuple[Place, str]]:
        for account in self.accounts.values():
            may_be_one_number = account.cells <= _WIDEST_NUMBER and not account.cells % account.shadow.itemsize
            for transfers in (account.fetched, [own for own in account.given if own.noun == "copy"]):
                if transfers and all(map(account.counts_elements, transfers)) and not may_be_one_number:
                    yield transfers[0].place, in_elements(account, transfers[0])

    def _unread_inputs(self) -> Iterator[tuple[Place, str]]:
        for account in self.accounts.values():
            self.close(account)
        for account, (given, where) in self._unread.items() if self.launches else ():
            if not self._need_not_be_read(account, where):
                yield self._unread_input(account, given, where)

    def _need_not_be_read(self, account: Account, where: Ranges) -> bool:
        """What an output held before, and the last input of an exclusive scan, which has a result for each input."""
        readers = [launch for launch in self.launches.values() if account in launch.read]
        if not readers:
            return bool(account.writers.values.any())
        size = account.shadow.itemsize
        results = (
            own.writers.ranges_of(one.number).size // own.shadow.itemsize for one in readers for own in one.written
        )
        return where.equals(Ranges.one(account.allocation.size - size, size)) and account.cells in results

    def _unread_input(self, account: Account, given: Transfer, where: Ranges) -> tuple[Place, str]:
        facts = {"cells": account.name_cells(where), "line": given.place.line}
        readers = [launch for launch in self.launches.values() if account in launch.read]
        if not readers:
            return given.place, say("{name} gets data here, but no kernel reads it.", name=account.allocation.title)
        how = "writes" if given.noun == "host" else say("copies on line {line}", **facts)
        note = say("no kernel reads {cells}, which the host {how}. ", how=how, **facts)
        launch = readers[0]
        is_a_short_end = where.stops[0] == given.where.stops[-1] and 2 * where.size <= given.where.size
        if is_a_short_end and launch.threads < account.cells:
            note += say(
                "This launch has {threads:,} threads for {count:,} elements. A division of integers rounds down, also "
                "inside ceil(), and (n + size - 1) / size rounds up.",
                threads=launch.threads, count=account.cells,
            )  # fmt: skip
        else:
            note += say("Unless they are left out on purpose, check this launch's size and count, and the index.")
        return launch.place, note

    def _unread_results(self) -> Iterator[tuple[Place, str]]:
        told = set()
        for place, (launch, account, writer) in self._passed_over.items():
            if not launch.is_read and launch not in told and account not in launch.written:
                told.add(launch)
                author = say("what {launch} wrote", launch=self.launches[writer]) if writer else "what no kernel wrote"
                note = say(
                    "nobody reads the result of the last launch, {launch}, which is in {names}. The host reads "
                    "{author}, in another buffer. If the host swaps its pointers after each launch, it does so after "
                    "the last too: copy from the other one.",
                    launch=launch, names=listing(list(launch.written.values())), author=author,
                )  # fmt: skip
                yield place, note
        heard = {launch.kernel for launch in self.launches.values() if launch.is_read}
        if (last := self._last) and last.kernel not in heard and last not in told:
            names = listing(list(last.written.values()))
            yield last.place, say("nobody reads what {kernel} writes to {names}.", kernel=last.kernel, names=names)
