"""Follows one function once, against the lab's CUDA runtime."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lab.analysis.findings import Finding
from lab.compiler.llvm.syntax import Instruction
from lab.gpus import DEFAULT_GPU, get_gpu
from lab.hosts.cuda import memory as device
from lab.hosts.cuda.host import Statement
from lab.hosts.cuda.runtime import Runtime
from lab.hosts.cuda.streams import Streams
from lab.hosts.followed import library
from lab.hosts.followed.building import HostCode
from lab.hosts.followed.commands import Allocation, Command, Run
from lab.hosts.followed.graph import REFUSED, STUB
from lab.hosts.followed.machine import Ended, Machine, Stuck, own_name
from lab.hosts.followed.memory import ENDLESS
from lab.hosts.followed.recorder import IsOnTheDevice, Recorder
from lab.hosts.followed.steps import Fold
from lab.hosts.followed.values import Unknown, Word, signed, wrapped
from lab.hosts.watch.calls import Place
from lab.hosts.watch.order import Order
from lab.plan import Array, Source
from lab.program import cuda_limits
from lab.program.errors import Site
from lab.report import say

QUICK, PATIENT = 2_000, 300_000
"""The steps of the longest loop that is run to its end."""
_CALLERS_BYTES, _ROOM_FOR_STATIC = 2**28, 16 * 1024
_MOST_KIBIBYTES = 228
"""Nothing says which device a file is for, so the usual one gets as much shared memory as any has."""
_STREAM_AT = {"launch": 3, "copy": 3, "fill": 3, "wait_for_stream": 0, "record_event": 1, "hold_stream": 0}
_ON_THE_DEVICE = {1: (0,), 2: (1,), 3: (0, 1)}
"""For each direction of a copy, which of its two pointers."""
_CALLS = {"launch": "launch", "copy": "copy", "fill": "fill", "allocate": "allocation"}
"""Those whose failure changes what the kernels do."""
_SHADOW = re.compile(r"internal global .* undef\b")
"""What stands for a `__device__` variable in the host."""


@dataclass(eq=False)
class Course:
    """What came of it."""

    commands: list[Command] = field(default_factory=list)
    folds: list[Fold] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    stuck: tuple[str, Site] | None = None
    """Why it could not be followed to its end, and where."""
    shapes: list[tuple[int, ...]] = field(default_factory=list)
    """The grid and then the block of each launch, also of those that were refused."""
    guessed: set[str] = field(default_factory=set)
    has_streams: bool = False

    @property
    def runs(self) -> list[Run]:
        return [command for command in self.commands if isinstance(command, Run)]


def followed(code: HostCode, source: Source, symbol: str, given: Mapping[str, float], patience: int = QUICK) -> Course:
    """Raises `Needs` if a launch depends on a variable that is not given."""
    on_device = code.on_device.setdefault(symbol, set())
    while True:
        follower = Follower(code, source, given, patience)
        try:
            return follower.follow(symbol, follower.guessed_arguments(symbol, on_device))
        except IsOnTheDevice as found:
            on_device.add(found.args[0])


class Follower:
    """It is the runtime's `Host`."""

    def __init__(self, code: HostCode, source: Source, given: Mapping[str, float], patience: int = QUICK) -> None:
        self.code, self.source, self.course = code, source, Course()
        self.machine, memory = Machine(code.calls, given, patience), device.Memory()
        self.memory, self.recorder = self.machine.memory, Recorder(code, self.machine, memory)
        gpu = replace(get_gpu(DEFAULT_GPU), local_kibibytes=_MOST_KIBIBYTES)
        self.runtime = Runtime(self, self.recorder, memory, Streams(Order()), gpu, [source])
        self.machine.outside = self._answer

    def read(self, address: int, size: int) -> Array:
        return np.frombuffer(b"".join(piece.data or b"" for piece in self.memory.pieces(address, size)), np.uint8)

    def write(self, address: int, data: Array) -> None:
        self.memory.write(address, data.tobytes())

    def provide(self, size: int) -> int:
        return self.memory.allocate(size).address

    def follow(self, symbol: str, arguments: list[Word]) -> Course:
        machine, course = self.machine, self.course
        try:
            self._declare()
            for start in (name for name in machine.module.functions if name.startswith("@_GLOBAL__sub_I")):
                machine.call(start, [])
            machine.call(symbol, arguments)
        except Stuck as stuck:
            course.stuck = stuck.args[0], stuck.args[1] if stuck.args[1:] else self.site
        except Ended:
            pass
        course.commands, course.guessed = self.recorder.commands, self.recorder.guessed
        for key, fold in machine.folds.items():
            course.folds += [Fold(fold[0], machine.names.get(key, ""), self.code.site(fold[1]))] if fold else []
        for record in machine.strays[:1]:
            message = say("the host goes on past the results that it has copied back, and takes in garbage.")
            self._found("uninitialised-read", self.code.site(record).main_line, message)
        for address, record in list(machine.wild.items())[:1]:
            if allocation := self.runtime.memory.find(address):
                message = say("the host reads {name}, which is memory of the device.", name=allocation.title)
                self._found("invalid-access", self.code.site(record).main_line, message)
        return course

    @property
    def site(self) -> Site:
        return self.code.site(self.machine.location)

    def _found(self, kind: str, line: int, message: str, related: Place | None = None, kernel: str = "") -> None:
        lines = (related.line,) if related and related.line != line else ()
        self.course.findings.append(Finding(kind, line, message, lines, self.source.name, kernel=kernel))

    def _ask(self, name: str, *words: int, variable: str = "") -> int:
        place = Place(self.source.name, self.site.main_line)
        return self.runtime.answer(name, words, Statement(place, variable=variable))

    def _text(self, text: str) -> tuple[int, int]:
        self.memory.write(address := self.provide(size := len(text.encode())), text.encode())
        return address, size

    def _declare(self) -> None:
        module, address_of = self.machine.module, self.machine.address_of
        for symbol in self.code.calls.launching:
            if STUB in symbol and (name := self.code.kernel_of(symbol)):
                self._ask("declare_kernel", 0, address_of(symbol), *self._text(name), 0)
        for symbol, text in module.entries.items():
            if symbol[0] == "@" and _SHADOW.match(text):
                size = module.variable(symbol).type.size
                self._ask("declare_variable", 0, address_of(symbol), *self._text(own_name(symbol)), size)

    def callers(self, name: str, size: int) -> tuple[int, Allocation]:
        """Memory of the device that a caller has allocated, with its address."""
        self._ask("allocate", self.provide(8), size, device.Kind.DEVICE, variable=name)
        allocation, own = [*self.recorder.allocations.items()][-1]
        own.size = None
        return allocation.address, own

    def guessed_arguments(self, symbol: str, on_device: set[str]) -> list[Word]:
        arguments: list[Word] = []
        for name, type_, *_ in self.machine.module.functions[symbol].parameters:
            if symbol == "@main" and not arguments:
                arguments.append(int(self.machine.given.get("argc", 1)))
            elif type_.kind != "pointer":
                arguments.append(Unknown())
            elif name[1:] in on_device:
                arguments.append(self.callers(name[1:], _CALLERS_BYTES)[0])
            else:
                arguments.append(address := self.memory.allocate(ENDLESS, name[1:], Unknown()).address)
                self.recorder.parameters[address] = name[1:]
        return arguments

    def _answer(self, symbol: str, call: Instruction, arguments: list[Any]) -> Any:
        if symbol.startswith(REFUSED):
            _, site, error = self.code.refusals[int(symbol.removeprefix(REFUSED))]
            raise Stuck(f"the lab cannot compile it ({error})", site)
        if symbol == "@__lab_call":
            area, offset = self.memory.find(arguments[2])
            words = [area.get(offset + 8 * k, 8) for k in range(arguments[1])]
            return wrapped(self._of_the_runtime(self.memory.text(arguments[0]), words), 8)
        if STUB in symbol and symbol not in self.machine.module.functions:
            raise Stuck("it launches a kernel that is in another file")
        if symbol not in self.machine.module.functions and library.may_write(symbol):
            self._give_away(arguments)
        return library.answer(self.machine, symbol, call, arguments)

    def _give_away(self, arguments: list[Any]) -> None:
        """A function that the file does not have may fill the memory that it is given."""
        for allocation in filter(None, (self.runtime.memory.find(a) for a in arguments if isinstance(a, int))):
            if allocation.kind == device.Kind.DEVICE and not allocation.freed_at and self.memory.saved is None:
                self.recorder.forget(allocation)

    def _of_the_runtime(self, name: str, words: list[Word]) -> int:
        if self.memory.saved is not None:  # On a branch that is only tried, such as one that tidies up after an error.
            return 0
        if (k := _STREAM_AT.get(name)) is not None:
            words[k] = 0 if isinstance(words[k], Unknown) or words[k] in self.recorder.parameters else words[k]
        if name in ("copy", "fill"):
            ends = _ON_THE_DEVICE.get(words[2], ()) if name == "copy" and isinstance(words[2], int) else (0,)
            for k in (0, 1)[: 1 + (name == "copy")]:
                if k in ends and isinstance(words[k], Unknown):
                    self.machine.known(words[k], "a pointer of the device")
                pointer = (
                    words[k] if isinstance(words[k], int) else self.memory.allocate(ENDLESS, "", Unknown()).address
                )
                assert isinstance(pointer, int)
                words[k] = pointer
                if k in ends:
                    self.recorder.require_no_guess(pointer)
        if name == "opt_in" and isinstance(words[1], Unknown):
            words[1] = cuda_limits.OPTED_SHARED_BYTES - _ROOM_FOR_STATIC
        if name not in _CALLS and not all(isinstance(word, int) for word in words):
            return 0
        what = f"the size of a {_CALLS.get(name)}".replace("a al", "an al")
        numbers = [signed(self.machine.known(word, what), 8) for word in words]
        self.course.shapes += [tuple(numbers[5:])] if name == "launch" else []
        self.course.has_streams |= name == "create_stream"
        variable = self.memory.find(numbers[0])[0].name if name == "allocate" else ""
        code = self._ask(name, *numbers, variable=variable)
        if code and name not in _CALLS and name not in ("last_error", "device_property", "memory_type"):
            self.runtime.errors.last = None  # `lab watch` reports these. Here they may rest on what is unknown.
            return 0
        if code and name in _CALLS and (failure := self.runtime.errors.last):
            message = say("this {call} fails with {code}: ", call=_CALLS[name], code=str(failure.code)) + failure.reason
            line = (failure.cause or failure.place).line
            if all(found.line != line for found in self.course.findings):
                self._found(failure.kind, line, message, failure.related or failure.place, failure.kernel)
        return code
