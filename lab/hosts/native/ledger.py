"""Who gave, wrote and read each allocation, and what is surely not meant although it is no hazard."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from lab.analysis.findings import listing
from lab.hosts.cuda import causes, fills
from lab.hosts.cuda.causes import Started, Stored, Transfer
from lab.hosts.cuda.memory import Allocation, Kind
from lab.hosts.watch.calls import Place
from lab.hosts.watch.ranges import Ranges, Runs
from lab.hosts.watch.shadow import UNWRITTEN, Shadow, Span, View
from lab.plan import Array
from lab.report import say

_WIDEST_NUMBER = 8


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
    def stored(self) -> Stored:
        own, name = self.allocation, self.shadow.name or self.allocation.title
        return Stored(name, own.size, self.shadow.itemsize, own.place, own.kind == Kind.MANAGED)


@dataclass(eq=False)
class Launch:
    started: Started
    read: dict[Account, Ranges] = field(default_factory=dict)
    written: list[Account] = field(default_factory=list)
    is_read: bool = False

    @property
    def names_written(self) -> list[str]:
        return [account.stored.name for account in self.written]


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
        account.writers = account.writers.scatter(where, Runs.uniform(by.started.number, where.size))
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
            stored = account.stored
            may_be_one_number = stored.cells <= _WIDEST_NUMBER and not stored.cells % stored.itemsize
            for transfers in (account.fetched, [own for own in account.given if own.noun == "copy"]):
                if transfers and all(map(stored.counts_elements, transfers)) and not may_be_one_number:
                    yield transfers[0].place, causes.in_elements(stored, transfers[0])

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
            own.writers.ranges_of(one.started.number).size // own.shadow.itemsize
            for one in readers
            for own in one.written
        )
        return where.equals(Ranges.one(account.allocation.size - size, size)) and account.stored.cells in results

    def _unread_input(self, account: Account, given: Transfer, where: Ranges) -> tuple[Place, str]:
        if reader := next((launch for launch in self.launches.values() if account in launch.read), None):
            return causes.of_unread_inputs(account.stored, given, where, reader.started)
        return given.place, say("{name} gets data here, but no kernel reads it.", name=account.allocation.title)

    def _unread_results(self) -> Iterator[tuple[Place, str]]:
        told = set()
        for place, (launch, account, writer) in self._passed_over.items():
            if not launch.is_read and launch not in told and account not in launch.written:
                told.add(launch)
                author = self.launches[writer].started if writer else None
                yield causes.of_unread_result(place, launch.started, launch.names_written, author)
        heard = {launch.started.kernel for launch in self.launches.values() if launch.is_read}
        if (last := self._last) and last.started.kernel not in heard and last not in told:
            kernel, names = last.started.kernel, listing(last.names_written)
            yield last.started.place, say("nobody reads what {kernel} writes to {names}.", kernel=kernel, names=names)
