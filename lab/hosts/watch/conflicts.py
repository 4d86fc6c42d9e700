"""The host's faults: commands that share memory in no fixed order, and memory that is used against its rules.

The rules are those of the OpenCL specification: its memory model, the flags of `clCreateBuffer`, the note on
`clCreateSubBuffer`, and "Accessing Mapped Regions of a Memory Object".
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from lab.hosts.watch.calls import Place
from lab.hosts.watch.order import Order, Turn
from lab.hosts.watch.ranges import Ranges
from lab.hosts.watch.shadow import Shadow, View
from lab.report import either, say
from lab.simulator.footprint import Verb

HOST_NOUN = "host"
"""Of the host's own use of memory that it shares with the device."""


class Command(NamedTuple):
    noun: str
    """Such as `copy`, or `launch`."""
    place: Place
    turn: Turn
    kernel: str = ""
    launch: int = 0


class Use(NamedTuple):
    """What a command does with some bytes of a view."""

    verb: Verb
    view: View
    where: Ranges
    name: str = ""
    itemsize: int = 1
    line: int = 0
    """A launch has a parameter's name, the size of its cells, and a line of the kernel."""

    @property
    def in_allocation(self) -> Ranges:
        return self.where.shifted(self.view.span.start)


class Conflict(NamedTuple):
    kind: str
    message: str
    command: Command
    other: Command | None = None
    line: int = 0
    """Of the kernel, if the fault lies there and not in the host."""


class _Act(NamedTuple):
    command: Command
    use: Use


class Conflicts:
    def __init__(self, order: Order) -> None:
        self._order = order
        self._running: dict[Shadow, list[_Act]] = defaultdict(list)
        """What the host does not know to have ended."""
        self._mapped: list[_Act] = []

    def add(self, command: Command, uses: Sequence[Use]) -> list[Conflict]:
        acts = [_Act(command, use) for use in uses if use.where.size]
        found = [conflict for act in acts for conflict in self._conflicts_of(act)]
        found += [_overlap(act, other) for act, other in combinations(acts, 2) if _are_aliases(act.use, other.use)]
        self._forget_ended()
        for act in acts:
            running = self._running[act.use.view.span.shadow]
            running[:] = [earlier for earlier in running if not _repeats(act, earlier)] + [act]
        return found

    def map(self, command: Command, use: Use) -> None:
        """The host holds that memory from now until `unmap`."""
        self._mapped.append(_Act(command, use))

    def unmap(self, command: Command) -> None:
        self._mapped = [act for act in self._mapped if act.command is not command]

    def running_on(self, shadow: Shadow) -> set[Verb]:
        """What commands may still be doing with an allocation."""
        acts = self._running.get(shadow, ())
        return {act.use.verb for act in acts if not self._order.has_ended(act.command.turn.number)}

    def forget(self, shadow: Shadow) -> None:
        self._running.pop(shadow, None)

    def _conflicts_of(self, act: _Act) -> Iterator[Conflict]:
        command, use = act
        if command.kernel:
            yield from _against_flags(act)
        if command.noun not in ("map", "unmap"):
            for mapping in self._mapped:
                if use.view.span.overlaps(mapping.use.view.span) and not use.verb == mapping.use.verb == "reads":
                    yield _still_mapped(act, mapping)
        for earlier in self._running[use.view.span.shadow]:
            if command.turn.follows(earlier.command.turn.number):
                continue
            if not use.verb == earlier.use.verb != "writes":
                byte = use.in_allocation.first_shared(earlier.use.in_allocation)
                if byte is not None:
                    yield _race(act, earlier, byte)
                    continue
            if _are_aliases(use, earlier.use):
                yield _overlap(act, earlier)

    def _forget_ended(self) -> None:
        for shadow, acts in list(self._running.items()):
            acts[:] = [act for act in acts if not self._order.has_ended(act.command.turn.number)]
            if not acts:
                del self._running[shadow]


def _repeats(act: _Act, earlier: _Act) -> bool:
    """If so, a later command that conflicts with the earlier one conflicts with this one too."""
    new, old = act.use, earlier.use
    is_later = act.command is not earlier.command and act.command.turn.follows(earlier.command.turn.number)
    return is_later and (new.verb, new.view) == (old.verb, old.view) and new.where.equals(old.where)


def _are_aliases(one: Use, other: Use) -> bool:
    """Two objects over the same memory may be used together only for reading, whichever bytes are touched."""
    is_shared = one.view.handle != other.view.handle and one.view.span.overlaps(other.view.span)
    return is_shared and not one.verb == other.verb == "reads"


def _against_flags(act: _Act) -> Iterator[Conflict]:
    command, use = act
    if use.verb != "reads" and not use.view.may_write:
        flag, remedy = "READ_ONLY", "write to another buffer"
    elif use.verb != "writes" and not use.view.may_read:
        flag, remedy = "WRITE_ONLY", "only assign to it: `+=` and atomic operations read as well"
    else:
        return
    message = say(
        "the kernel {verb} {cell}, but that buffer was created with mem_flags.{flag}, so the result is undefined. "
        "Create it with mem_flags.READ_WRITE, or {remedy}.",
        verb=use.verb, cell=_cell(use), flag=flag, remedy=remedy,
    )  # fmt: skip
    yield Conflict("invalid-access", message, command, line=use.line)


def _still_mapped(act: _Act, mapping: _Act) -> Conflict:
    message = say(
        "{subject} {verb} {cell} while that buffer is still mapped for {purpose}, by {map}. The result is undefined. "
        "Unmap it first, with .base.release() on the mapped array.",
        subject=_subject(act), verb=act.use.verb, cell=_cell(act.use), map=_earlier(mapping),
        purpose="reading" if mapping.use.verb == "reads" else "writing",
    )  # fmt: skip
    return Conflict("invalid-access", message, act.command, mapping.command)


def _race(act: _Act, earlier: _Act, byte: int) -> Conflict:
    if act.command.noun == HOST_NOUN:
        message = say(
            "the host uses {cell}, which {other} {other_verb}, and does not wait for it. That call returns at once, "
            "while the device still works. Call cudaDeviceSynchronize() between the two.",
            cell=_cell(act.use, byte), other=_earlier(earlier), other_verb=earlier.use.verb,
        )  # fmt: skip
        return Conflict("race", message, act.command, earlier.command)
    message = say(
        "{subject} {verb} {cell}, which {other} {other_verb}. {unordered} "
        "It may give the right answer on your device and a wrong one on the next. {remedy}",
        subject=_subject(act), verb=act.use.verb, cell=_cell(act.use, byte), other=_earlier(earlier),
        other_verb=earlier.use.verb, unordered=_why_unordered(act, earlier), remedy=_WAIT,
    )  # fmt: skip
    return Conflict("race", message, act.command, earlier.command)


def _overlap(act: _Act, other: _Act) -> Conflict:
    rule = say(
        "A buffer and its sub-buffer, or two sub-buffers that overlap, may be used together only for reading, even if "
        "different cells are touched."
    )
    if act.command is other.command:
        message = say(
            "{subject} {verb} {name} and {other_verb} {other}, which share memory. {rule} "
            "Use sub-buffers that do not overlap, or one buffer with offsets.",
            subject=_subject(act, with_line=False), verb=act.use.verb, name=act.use.name or "one buffer",
            other_verb=other.use.verb, other=other.use.name or "another", rule=rule,
        )  # fmt: skip
        return Conflict("invalid-access", message, act.command)
    message = say(
        "{subject} {verb} {cell}, and {other} {other_verb} a buffer that shares its memory. "
        "{unordered} {rule} {remedy}",
        subject=_subject(act), verb=act.use.verb, cell=_cell(act.use), other=_earlier(other),
        other_verb=other.use.verb, unordered=_why_unordered(act, other), rule=rule, remedy=_WAIT,
    )  # fmt: skip
    return Conflict("invalid-access", message, act.command, other.command)


_WAIT = either(
    "Give the earlier command's event to the later one in wait_for, or call finish() on its queue first.",
    cuda="Put both in one stream, or call cudaStreamSynchronize or cudaStreamWaitEvent between them.",
)


def _why_unordered(act: _Act, earlier: _Act) -> str:
    if act.command.turn.queue.handle == earlier.command.turn.queue.handle:
        return say("Their queue runs commands out of order, and neither waits for the other.")
    return say(
        "They are in different {queues}, and neither waits for the other.", queues=either("queues", cuda="streams")
    )


def _subject(act: _Act, with_line: bool = True) -> str:
    command = act.command
    if not command.kernel:
        return say("the {noun}", noun=command.noun)
    kernel = say("line {line} of {kernel}", line=act.use.line, kernel=command.kernel) if with_line else command.kernel
    return say("launch {number} ({kernel})", number=command.launch, kernel=kernel)


def _earlier(act: _Act) -> str:
    return say("{subject} at {file}, line {line}", subject=_subject(act), **act.command.place._asdict())


def _cell(use: Use, byte: int | None = None) -> str:
    """`byte` counts in the allocation. A copy's buffer goes by the parameter that it was last given for."""
    span = use.view.span
    byte = int(use.in_allocation.starts[0]) if byte is None else byte
    if use.name:
        return f"{use.name}[{(byte - span.start) // use.itemsize}]"
    if span.shadow.name:
        return f"{span.shadow.name}[{byte // span.shadow.itemsize}]"
    return say("byte {byte:,} of a buffer", byte=byte - span.start)
