"""Finds the host's line behind a fault that shows in a kernel, and says what a crash of the host came from."""

from __future__ import annotations

import signal
from collections.abc import Mapping
from dataclasses import replace

from lab.analysis.clues import Cell, Overrun
from lab.hosts.cuda import causes
from lab.hosts.cuda.arguments import Arguments, Reached
from lab.hosts.cuda.device import Launched
from lab.hosts.cuda.memory import Allocation, Kind
from lab.hosts.native.ledger import Account
from lab.hosts.native.report import host_finding
from lab.hosts.watch.calls import Place
from lab.hosts.watch.report import HostFinding, WatchedFinding
from lab.hosts.watch.shadow import UNWRITTEN
from lab.report import say
from lab.simulator.recording import Region

_STACK_BYTES = 2**32


class Blame:
    """For one launch, before its writes are taken into account."""

    def __init__(
        self, launched: Launched, started: causes.Started, arguments: Arguments, accounts: Mapping[Allocation, Account]
    ) -> None:
        self._launched, self._arguments, self._accounts = launched, arguments, accounts
        self._started = started
        self._reached = {own.name: own for own in arguments.reached.values()}

    def __call__(self, finding: WatchedFinding, clue: Cell | Overrun | None) -> WatchedFinding:
        match clue:
            case Overrun(region=Region(is_dynamic=True)):
                return self._shared_bytes(finding, clue)
            case Overrun(region=Region(name=name, space="global")) if name in self._reached:
                return self._outside(finding, self._reached[name], clue)
            case (str(name), int(cell)) if name in self._reached:
                return self._unwritten(finding, self._reached[name], cell)
        return finding

    def _unwritten(self, finding: WatchedFinding, own: Reached, cell: int) -> WatchedFinding:
        account = self._accounts[own.allocation]
        unwritten = account.shadow.marks.ranges_of(UNWRITTEN)
        if account.writers.values.any() or not unwritten.size:
            return _with_launch(finding)
        last = account.given[-1] if account.given else None
        stored = account.stored._replace(name=own.name, itemsize=own.element.size)
        cause = causes.of_garbage(stored, unwritten, last, self._started, self._arguments.values, cell, finding.line)
        return _at(cause.place, finding, cause.message)

    def _shared_bytes(self, finding: WatchedFinding, overrun: Overrun) -> WatchedFinding:
        cause = causes.of_shared_bytes(self._started, self._launched.shared_bytes, overrun, finding.line)
        return _at(cause.place, finding, cause.message) if cause else _with_launch(finding)

    def _outside(self, finding: WatchedFinding, own: Reached, overrun: Overrun) -> WatchedFinding:
        allocation, itemsize = own.allocation, own.element.size
        use = say("{kernel} {verb} it on line {line}", kernel=finding.kernel, verb=overrun.verb, line=finding.line)
        if allocation.kind == Kind.PAGEABLE:
            message = say(
                "{name} is a pointer to the host's memory, and {use}. A kernel reaches only what CUDA has allocated. "
                "Give it memory from cudaMalloc, and copy the data there.",
                name=own.name, use=use,
            )  # fmt: skip
            return _at(finding.script, finding, message, "invalid-access")
        if allocation.freed_at:
            message = say(
                "{name} was freed on line {freed}, and {use}. Free memory after its last use.",
                name=allocation.title, freed=allocation.freed_at.line, use=use,
            )  # fmt: skip
            return _at(finding.script, finding, message, "invalid-access", allocation.freed_at)
        stored = self._accounts[allocation].stored._replace(itemsize=itemsize)
        if allocation.is_variable:
            return _with_launch(finding)
        if cause := causes.of_overrun(stored, self._started, self._arguments.values, overrun, finding.line):
            return _at(cause.place, finding, cause.message)
        more = say(
            " It is allocated on line {line}, with {size:,} bytes.", line=allocation.place.line, size=allocation.size
        )
        return _with_launch(replace(finding, message=finding.message + more), allocation.place)


def _with_launch(finding: WatchedFinding, *places: Place) -> WatchedFinding:
    lines = {place.line for place in (finding.script, *places) if place.file == finding.file}
    return replace(finding, related_lines=tuple(sorted({*finding.related_lines, *lines} - {finding.line})))


def _at(place: Place, finding: WatchedFinding, message: str, kind: str = "", *more: Place) -> HostFinding:
    others = [finding.script, Place(finding.file or "", finding.line or 0), *more]
    found = host_finding(kind or finding.kind, place, message, *others, kernel=finding.kernel or "")
    return replace(found, launch=finding.launch)


def short_block(allocated_at: Place, size: int, copied_at: Place, needed: int) -> HostFinding:
    message = say(
        "the copy on line {copy} covers {needed:,} bytes of the host's memory, and the malloc on line {malloc} has "
        "allocated only {size:,}. ",
        copy=copied_at.line, needed=needed, malloc=allocated_at.line, size=size,
    )  # fmt: skip
    if needed in (2 * size, 4 * size, 8 * size):
        message += say("Malloc counts bytes. If {size:,} is a number of elements, multiply it by sizeof.", size=size)
        return host_finding("out-of-bounds", allocated_at, message, copied_at)
    return host_finding("out-of-bounds", copied_at, message + say("Make the two sizes agree."), allocated_at)


def crash(number: int, address: int, stack: int, allocation: Allocation | None) -> tuple[str, str]:
    """The kind and the message for a signal that ends the host."""
    if number == signal.SIGABRT:
        return "failed-assertion", say(
            "the host aborts here: an assertion fails, an exception is not caught, or its heap is damaged. "
            "The program's own message says which."
        )
    if number == signal.SIGFPE:
        return "invalid-access", say("the host crashes here: it divides an integer by 0.")
    if number not in (signal.SIGSEGV, signal.SIGBUS):
        return "invalid-access", say("the host crashes here: {signal}.", signal=signal.strsignal(number))
    if allocation and allocation.kind == Kind.DEVICE:
        return "invalid-access", say(
            "the host crashes here, since it uses {name}, which is memory of the device. Only kernels can use that. "
            "Copy the data with cudaMemcpy, or allocate it with cudaMallocManaged.",
            name=allocation.title,
        )
    if allocation and allocation.freed_at:
        return "invalid-access", say(
            "the host crashes here, since it uses {name}, which was freed on line {line}. Free it after its last use.",
            name=allocation.title, line=allocation.freed_at.line,
        )  # fmt: skip
    if 0 < stack - address < _STACK_BYTES:
        return "out-of-bounds", say(
            "the host crashes here, since its stack is full. A local array may have only a few MiB, and recursion "
            "must end. Put a large array in a std::vector, or make it static."
        )
    what = "a null pointer" if 0 <= address < 4096 else "memory that it does not have"
    return "out-of-bounds", say(
        "the host crashes here, since it uses {what}. Check the pointers and indices on this line, and that each "
        "malloc counts bytes.",
        what=what,
    )
