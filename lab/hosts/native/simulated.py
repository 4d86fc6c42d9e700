"""The device of a native program. It holds the memory, and runs every launch on the simulator, whole and checked."""

from __future__ import annotations

import math
from collections import deque
from contextlib import suppress
from functools import partial

import numpy as np

from lab import limits
from lab.errors import LabError
from lab.hosts.cuda.arguments import Arguments, Reached
from lab.hosts.cuda.causes import Started, Transfer
from lab.hosts.cuda.device import Launched, sizes_of
from lab.hosts.cuda.errors import Code
from lab.hosts.cuda.host import Stop
from lab.hosts.cuda.memory import Allocation, Kind, Memory, Side
from lab.hosts.cuda.streams import Streams
from lab.hosts.native import sharing
from lab.hosts.native.blame import Blame, short_block
from lab.hosts.native.clock import Clock
from lab.hosts.native.holdings import Read
from lab.hosts.native.ledger import Account, Launch, Ledger
from lab.hosts.native.process import Block, Process
from lab.hosts.native.sharing import Shared
from lab.hosts.native.timeline import Held, Step, StepKind, Timeline, Touched
from lab.hosts.watch.calls import Call, GlobalArgument, Named, Place
from lab.hosts.watch.conflicts import HOST_NOUN, Command, Use
from lab.hosts.watch.order import Queue, Turn
from lab.hosts.watch.ranges import Ranges, Runs
from lab.hosts.watch.replay import Replay
from lab.hosts.watch.shadow import CONSTANT, HOST, UNWRITTEN, Shadow, Span, View
from lab.hosts.watch.watcher import Watcher
from lab.plan import Array
from lab.report import say
from lab.simulator.footprint import Verb
from lab.simulator.machine.memory import GARBAGE

_PAGE_OF_A_GPU = 2 * 1024**2
"""A GPU notices an access only if it leaves the pages that were allocated."""
_THE_HOST = Queue("host")


class SimulatedDevice:
    def __init__(self, process: Process, memory: Memory, streams: Streams, watcher: Watcher, clock: Clock) -> None:
        self._process, self._memory, self._streams, self._watcher, self._clock = (
            process,
            memory,
            streams,
            watcher,
            clock,
        )
        self.ledger, self.timeline = Ledger(), Timeline()
        self.reads: dict[tuple[Place, Account], Read] = {}
        """The last read of each line that had something from a kernel."""
        self.unprinted: deque[tuple[Turn, Place, str]] = deque()
        """What kernels have printed. The program shows it when it next waits for them."""
        self._shared: dict[Allocation, Shared] = {}
        self._room = limits.TIMELINE_BYTES

    # Memory

    def allocate(self, allocation: Allocation, contents: bytes = b"") -> None:
        """Pinned memory counts as written, since programs copy such arrays whole."""
        if contents or allocation.kind == Kind.PINNED:
            data, mark = np.frombuffer(bytearray(contents or allocation.size), np.uint8), CONSTANT if contents else HOST
        else:
            data, mark = np.full(allocation.size, GARBAGE, np.uint8), UNWRITTEN
        account = self.ledger.open(allocation, data, mark)
        self.timeline.allocations.append(Held(allocation.title, allocation.kind.name.lower(), allocation.size))
        if allocation.kind != Kind.DEVICE:
            shared = self._shared[allocation] = Shared(self._process, allocation, data, partial(self._changed, account))
            if mark != HOST:
                shared.send(account.view.span.whole)
        if not allocation.is_variable:
            text = say("{name}: {size:,} bytes", name=allocation.title, size=allocation.size)
            self.add_step("allocation", allocation.place, text).touched = [Touched("writes", account.index, 0, 0, 0)]

    def free(self, allocation: Allocation) -> None:
        assert allocation.freed_at
        account = self.ledger.accounts[allocation]
        if shared := self._shared.pop(allocation, None):
            shared.allow(sharing.NOTHING)
        self.ledger.close(account)
        self.add_step("free", allocation.freed_at, allocation.title).touched = [
            Touched("writes", account.index, 0, 0, 0)
        ]

    def _account(self, allocation: Allocation) -> Account:
        """With what the host has written to it directly."""
        if shared := self._shared.get(allocation):
            shared.fetch()
        return self.ledger.accounts[allocation]

    def _changed(self, account: Account, where: Ranges) -> None:
        account.view.span.overwrite(where, HOST)
        self.ledger.gives(account, Transfer(HOST_NOUN, account.allocation.place, where))

    def _written(self, account: Account, where: Ranges) -> None:
        if shared := self._shared.get(account.allocation):
            shared.send(where)

    def copy(self, command: Command, target: Side, source: Side) -> None:
        to, origin = (self._account(side.allocation) if side.allocation else None for side in (target, source))
        for side in (target, source):
            if side.allocation is None and (block := self._process.block_at(int(side.where.starts[0]))):
                self._hold_to(block, side.where, command.place)
        uses = [(origin, Use("reads", origin.view, source.where))] if origin else []
        uses += [(to, Use("writes", to.view, target.where))] if to else []
        names = [side.allocation.title if side.allocation else "the host" for side in (source, target)]
        text = say("{size:,} bytes from {origin} to {to}", size=source.where.size, origin=names[0], to=names[1])
        self._command(
            command, text, uses, self._clock.copy(source.where.size, source.is_on_the_host != target.is_on_the_host)
        )
        data = source.where.of(origin.data) if origin else self._from_the_host(source.where)
        if origin and target.is_on_the_host and not source.is_on_the_host:
            self._host_reads(origin, Transfer(command.noun, command.place, source.where))
        elif origin:
            self.ledger.reads(origin, source.where)
        if to is None:
            return self._to_the_host(target.where, data)
        is_the_hosts = origin is None or source.is_on_the_host or target.is_on_the_host
        to.view.span.overwrite(
            target.where, HOST if origin is None or is_the_hosts else origin.view.span.marks(source.where)
        )
        if origin and not to.shadow.name:
            to.shadow.name, to.shadow.itemsize = origin.shadow.name, origin.shadow.itemsize
        target.where.put(to.data, data)
        self.ledger.gives(
            to,
            Transfer(command.noun, command.place, target.where),
            None if origin is None or is_the_hosts else origin.writers.gather(source.where),
        )
        self._written(to, target.where)

    def _hold_to(self, block: Block, where: Ranges, place: Place) -> None:
        if (needed := int(where.stops[-1]) - block.start) > block.size:
            self._watcher.add(short_block(block.place, block.size, place, needed))

    def _from_the_host(self, where: Ranges) -> Array:
        first = int(where.starts[0])
        return where.shifted(-first).of(self._process.read(first, int(where.stops[-1]) - first))

    def _to_the_host(self, where: Ranges, data: Array) -> None:
        for start, stop, packed in zip(*map(np.ndarray.tolist, (*where, where.packed_starts)), strict=True):
            self._process.write(start, data[packed : packed + stop - start])

    def fill(self, command: Command, target: Side, value: int, is_whole_number: bool) -> None:
        assert target.allocation
        to, size = self._account(target.allocation), target.where.size
        text = say("{size:,} bytes of {name} with {byte}", size=size, name=target.allocation.title, byte=value % 256)
        self._command(command, text, [(to, Use("writes", to.view, target.where))], self._clock.fill(size))
        to.view.span.overwrite(target.where, CONSTANT)
        target.where.put(to.data, np.broadcast_to(np.uint8(value % 256), size))
        self.ledger.fills(to, Transfer("fill", command.place, target.where), value, is_whole_number)
        self._written(to, target.where)

    def _command(self, command: Command, text: str, uses: list[tuple[Account, Use]], seconds: float | None) -> None:
        self._watcher.uses(command, [use for _, use in uses], may_be_held=False)
        kind: StepKind = "fill" if command.noun == "fill" else "copy"
        step = self.add_step(kind, command.place, text, command.turn)
        step.touched, step.seconds = [_touched(use.verb, account, use.where) for account, use in uses], seconds

    def _host_reads(self, account: Account, transfer: Transfer) -> None:
        place, where, itemsize = transfer.place, transfer.where, account.shadow.itemsize
        self._watcher.host_reads(account.view.span, where, place)
        self.ledger.host_reads(account, transfer)
        written = account.writers.gather(where)
        if account.shadow.name and written.values.any() and transfer.noun in ("copy", HOST_NOUN):
            inside = written.with_values(written.values > 0).ranges_of(1)
            first = (int(where.starts[0]) + int(inside.starts[0])) // itemsize
            count = (
                max(min(int(inside.stops[-1]), int(where.stops[0] - where.starts[0])) - int(inside.starts[0]), 0)
                // itemsize
            )
            if count:
                marks = account.view.span.part(first * itemsize, count * itemsize).cell_marks(itemsize)
                writers = np.unique(written.values).tolist()
                self.reads[place, account] = Read(place, account, account.shadow.name, first, marks, writers)

    # The host's own use of pinned and managed memory

    def guard(self) -> None:
        """Before the host goes on."""
        for allocation, shared in self._shared.items():
            verbs = self._watcher.conflicts.running_on(self.ledger.accounts[allocation].shadow)
            if shared.unread or verbs - {"reads"}:
                shared.allow(sharing.NOTHING)
            else:
                shared.allow(sharing.READING if verbs else sharing.ANYTHING)

    def host_uses(self, address: int, place: Place) -> bool:
        """For a signal. Tells whether the lab had taken that memory away, and now gives it back."""
        allocation = self._memory.find(address, may_be_past=False)
        if not (allocation and (shared := self._shared.get(allocation))):
            return False
        account, offset = self.ledger.accounts[allocation], address - allocation.address
        if (allowed := shared.allowed_at(offset)) == sharing.ANYTHING:
            return False
        use = Use("writes" if allowed else "reads", account.view, Ranges.one(offset, 1))
        command = Command(HOST_NOUN, place, self._streams.order.enqueue(_THE_HOST))
        self._streams.order.host_waits(command.turn.past)
        is_racing = self._watcher.uses(command, [use], may_be_held=False)
        if is_racing:
            self._watcher.conflicts.forget(account.shadow)
        if self._watcher.conflicts.running_on(account.shadow):
            shared.allow_page(offset, sharing.ANYTHING if allowed else sharing.READING)
            return True
        if shared.unread:
            self.add_step("host", place, allocation.title).touched = [_touched("reads", account, shared.unread)]
            self._host_reads(account, Transfer(HOST_NOUN, place, shared.unread))
        shared.unread = None
        shared.allow(sharing.ANYTHING)
        return True

    def host_has_waited(self) -> None:
        while self.unprinted and self._streams.order.has_ended(self.unprinted[0][0].number):
            self._process.print(self.unprinted.popleft()[2])

    # Launches

    def launch(self, launched: Launched, turn: Turn, place: Place) -> Code | None:
        arguments = Arguments(self._memory, lambda own: self._account(own).data).read(launched, self._process)
        kernel, values = launched.kernel.name, tuple(arguments.values)
        whole, block = sizes_of(launched.grid, launched.block)
        named = tuple(Named(own.name, own.element.numpy, self._argument(own)) for own in arguments.reached.values())
        call = Call(launched.source, kernel, whole, block, None, 32, values, False, named, launched.shared_bytes)
        step = self.add_step("launch", place, str(launched), turn)
        known = len(self._watcher.so_far.findings)
        started = Started(self._watcher.so_far.launches + 1, kernel, place, math.prod(whole), math.prod(launched.grid))
        result = self._watcher.launch(call, turn, place, Blame(launched, started, arguments, self.ledger.accounts))
        step.launch = self._watcher.so_far.launches
        if result is None:
            raise Stop
        assert result.plan
        if result.plan.bytes <= self._room or len(self._watcher.so_far.findings) > known:
            step.plan, step.suspects, self._room = result.plan, result.suspects, self._room - result.plan.bytes
            step.verbs = {name: {touch.verb for touch in own} for name, own in result.touches.items()}
        if result.printed:
            self.unprinted.append((turn, place, result.printed))
        if error := _crash(result, arguments):
            return error
        if not result.finished:
            raise Stop
        with suppress(LabError):
            step.seconds, step.bound = self._clock.launch(result.plan)
        self._take(result, arguments, step, Launch(started))
        return None

    def _argument(self, own: Reached) -> GlobalArgument:
        if not own.is_usable:
            return GlobalArgument(View(own, Span(Shadow(Runs.uniform(HOST, 0)), 0, 0)), lambda: np.zeros(0, np.uint8))
        account = self._account(own.allocation)
        return GlobalArgument(
            account.view, lambda: account.data.copy() if own.with_pointers is None else own.with_pointers
        )

    def _take(self, result: Replay, arguments: Arguments, step: Step, launch: Launch) -> None:
        self.ledger.launches[launch.started.number] = launch
        accounts = {own: self.ledger.accounts[own.allocation] for own in arguments.reached.values() if own.is_usable}
        for own, account in accounts.items():
            if read := [where for verb, _, where in result.touches[own.name] if verb != "writes"]:
                launch.read[account] = where = Ranges.union(read)
                self.ledger.reads(account, where, launch)
                step.touched.append(_touched("reads", account, where))
        for own, account in accounts.items():
            if own.name in result.changed:
                where, _ = result.changed[own.name]
                launch.written.append(account)
                account.data[:] = arguments.for_the_host(own, result.memory[own.name].view(np.uint8))
                self.ledger.writes(account, where, launch)
                step.touched.append(_touched("writes", account, where))
                self._written(account, where)
                if (shared := self._shared.get(own.allocation)) and own.allocation.is_provided:
                    shared.unread = Ranges.union([where, *filter(None, [shared.unread])])
                elif shared:
                    launch.is_read = True  # The host's use of it cannot be seen.

    def seconds(self) -> float:
        return self._clock.read()

    def add_step(self, kind: StepKind, place: Place, text: str, turn: Turn | None = None) -> Step:
        step = Step(kind, place, text, self._streams.number(turn.queue.handle) if turn else 0)
        if len(self.timeline.steps) < limits.TIMELINE_STEPS:
            self.timeline.steps.append(step)
        else:
            self.timeline.left_out += 1
        return step


def _touched(verb: Verb, account: Account, where: Ranges) -> Touched:
    return Touched(verb, account.index, int(where.starts[0]), int(where.stops[-1]), where.size)


def _crash(result: Replay, arguments: Arguments) -> Code | None:
    """The error that a GPU would stop with. Most accesses just outside of an array it does not notice."""
    if any(finding.kind == "failed-assertion" for finding in result.findings):
        return Code.Assert
    unusable = {own.name for own in arguments.reached.values() if not own.is_usable}
    for region, offset, size, _ in result.overruns.values():
        if region is None or (region.space == "global" and region.name in unusable):
            return Code.IllegalAddress
        if not -_PAGE_OF_A_GPU < offset < region.size * region.dtype.itemsize + _PAGE_OF_A_GPU:
            return Code.IllegalAddress
        if region.is_dynamic and not region.size:
            return Code.IllegalAddress
        if offset % size:
            return Code.MisalignedAddress
    return None
