"""The device of a followed host. It notes what it is asked, and runs nothing."""

from __future__ import annotations

from dataclasses import replace
from itertools import count

from lab.hosts.cuda import fills
from lab.hosts.cuda import memory as runtime
from lab.hosts.cuda.device import Launched
from lab.hosts.cuda.errors import Code, Failure
from lab.hosts.cuda.memory import Kind, Side
from lab.hosts.followed import values
from lab.hosts.followed.building import HostCode
from lab.hosts.followed.commands import Allocation, At, Command, Copy, Download, Run, Upload
from lab.hosts.followed.machine import Machine, Needs, Stuck
from lab.hosts.followed.memory import ENDLESS, GARBAGE, Downloaded, Piece, Repeated
from lab.hosts.watch import conflicts
from lab.hosts.watch.calls import Place
from lab.hosts.watch.order import Turn
from lab.program.ctype import CType
from lab.program.errors import Site
from lab.program.instructions import Slot
from lab.report import say

_GUESSED_FLOAT = 0.5
_MOST_COMMANDS = 20_000


class IsOnTheDevice(Exception):
    """The function takes this pointer parameter for one of the device."""


class Recorder:
    def __init__(self, code: HostCode, machine: Machine, memory: runtime.Memory) -> None:
        self._code, self._machine, self._memory = code, machine, memory
        self._commands: list[Command] = []
        self.allocations: dict[runtime.Allocation, Allocation] = {}
        self.parameters: dict[int, str] = {}
        """The pointers that the caller passes, as far as they are taken for the host's."""
        self.guessed: set[str] = set()
        """The floats that a kernel takes and that nothing tells."""
        self._numbers = count()
        self._unawaited: set[int] = set()
        self._too_early: set[int] = set()
        self._lazy: set[int] = set()
        """Managed memory is read back only if the host looks at it."""

    @property
    def commands(self) -> list[Command]:
        self.host_has_waited()
        looked_at = self._machine.looked_at
        return [
            replace(own, too_early=self._code.site(looked_at[own.number]))
            if isinstance(own, Download) and own.number in self._too_early
            else own
            for own in self._commands
            if not (isinstance(own, Download) and own.number in self._lazy and own.number not in looked_at)
        ]

    @property
    def _site(self) -> Site:
        return self._code.site(self._machine.location)

    def _add(self, command: Command) -> None:
        if len(self._commands) > _MOST_COMMANDS:
            raise Stuck(f"it makes more than {_MOST_COMMANDS:,} copies and launches")
        self._commands.append(command)
        self._machine.memory.history.append(command)

    def allocate(self, allocation: runtime.Allocation, contents: bytes = b"") -> None:
        own = self.allocations[allocation] = Allocation(allocation.name, allocation.size, allocation.is_variable)
        if not allocation.is_variable:
            own.site, own.is_managed = self._site, allocation.kind != Kind.DEVICE
        if contents and allocation.kind == Kind.MANAGED:
            self._machine.memory.write(allocation.address, contents)
        elif contents:
            self._add(Upload(own, (Piece(0, len(contents), Repeated(contents)),), self._site, is_fill=True))

    def free(self, allocation: runtime.Allocation) -> None:
        pass

    def seconds(self) -> float:
        return 0.0

    def host_has_waited(self) -> None:
        self._too_early |= self._unawaited & self._machine.looked_at.keys()
        self._unawaited.clear()

    def copy(self, command: conflicts.Command, target: Side, source: Side) -> None:
        memory = self._machine.memory
        for (to, size), (origin, _) in zip(*_rows(target, source), strict=True):
            if isinstance(to, int) and isinstance(origin, int):
                memory.copy(to, origin, size)
            elif isinstance(origin, int):
                self._upload(target.allocation, [piece.moved(to[1]) for piece in memory.pieces(origin, size)])
            elif isinstance(to, int):
                self._download(origin[0], origin[1], size, to)
            else:
                self._add(Copy(self._at(*to), self._at(*origin), size, self._site))

    def fill(self, command: conflicts.Command, target: Side, value: int, is_whole_number: bool) -> None:
        content = Repeated(bytes([value % 256]))
        odd = value if fills.is_no_byte(value, is_whole_number) or value in fills.LIKE_A_NUMBER else None
        for to, size in _rows(target)[0]:
            if isinstance(to, int):
                self._machine.memory.fill(to, size, content)
            else:
                piece = Piece(to[1], to[1] + size, content)
                self._add(Upload(self.allocations[to[0]], (piece,), self._site, is_fill=True, odd_value=odd))

    def forget(self, allocation: runtime.Allocation) -> None:
        self._upload(allocation, [Piece(0, allocation.size, values.Unknown())])

    def _at(self, allocation: runtime.Allocation, offset: int) -> At:
        return At(self.allocations[allocation], offset)

    def _upload(self, allocation: runtime.Allocation | None, pieces: list[Piece]) -> None:
        assert allocation
        for start, stop, content in pieces:
            if isinstance(content, int) and stop - start == 8 and self._memory.find(content):
                raise Stuck("it copies pointers to the device")
        if pieces:
            self._add(Upload(self.allocations[allocation], tuple(pieces), self._site))

    def _download(self, allocation: runtime.Allocation, offset: int, size: int, to: int) -> int:
        area, start = self._machine.memory.find(to)
        self._add(Download(self._at(allocation, offset), size, self._site, number := next(self._numbers)))
        self._machine.memory.put(area, Piece(start, start + size, Downloaded(number, offset - start)))
        return number

    def launch(self, launched: Launched, turn: Turn, place: Place) -> None:
        memory, args, shared = self._machine.memory, list[At | bytes | None](), dict[runtime.Allocation, bool]()
        for k, slot in enumerate(launched.kernel.parameters):
            address = self._machine.known(self._word(launched.arguments + 8 * k, 8), "an argument")
            if slot.type.kind != "pointer":
                args.append(self._bytes(address, slot))
            elif pointer := self._pointer(address, slot, launched.kernel.name):
                args.append(self._at(*pointer))
                shared[pointer[0]] = shared.get(pointer[0], True) and slot.const
            else:
                args.append(None)
        shared |= dict.fromkeys(launched.variables.values(), False)
        shared = {allocation: is_const for allocation, is_const in shared.items() if allocation.kind != Kind.DEVICE}
        for allocation in shared:
            pieces = memory.pieces(allocation.address, allocation.size)
            self._upload(allocation, [own for own in pieces if own.content is not GARBAGE and not _is_unchanged(own)])
        self._add(Run(launched.kernel.name, launched.grid, launched.block, launched.shared_bytes, (*args,), self._site))
        for allocation in shared:
            self._lazy.add(number := self._download(allocation, 0, allocation.size, allocation.address))
            self._unawaited.add(number)

    def _word(self, address: int, size: int) -> values.Word:
        area, offset = self._machine.memory.find(address)
        return area.get(offset, size)

    def _pointer(self, address: int, slot: Slot, kernel: str) -> tuple[runtime.Allocation, int] | None:
        if not isinstance(pointer := self._word(address, 8), int):
            if pointer.variables:
                raise Needs(pointer.variables)
            raise Stuck(f"the lab cannot tell what it passes for {slot.name}")
        if allocation := self._memory.find(pointer):
            runtime.require_live(allocation)
            return allocation, pointer - allocation.address
        self.require_no_guess(pointer)
        if pointer in self._machine.symbols and self._machine.symbols[pointer] in self._machine.module.functions:
            raise Stuck("it passes a function to a kernel")
        if pointer:
            reason = say("it passes a pointer of the host for {name}, which a kernel cannot read.", name=slot.name)
            raise Failure(Code.IllegalAddress, reason, kernel=kernel)
        return None

    def require_no_guess(self, pointer: int) -> None:
        """For a pointer that is used as one of the device. The lab may only have taken it for the host's."""
        area, _ = self._machine.memory.find(pointer)
        if area.address in self.parameters:
            raise IsOnTheDevice(self.parameters[area.address])
        if area.size == ENDLESS:
            raise Stuck("it gets memory of the device from a function that the file does not have")

    def _bytes(self, address: int, slot: Slot) -> bytes:
        data = bytearray(slot.type.size)
        for offset, type_, path in slot.type.leaves:
            bits = self._number(self._machine.load(address + offset, type_), type_, slot.name + path)
            data[offset : offset + type_.size] = bits.to_bytes(type_.size, "little")
        return bytes(data)

    def _number(self, word: values.Word, type_: CType, name: str) -> int:
        if type_.kind == "pointer" and word != 0:
            raise Stuck(f"it passes a pointer inside a struct, as {name}")
        if values.is_float(type_) and not isinstance(word, int):
            self.guessed.add(name)
            return values.float_bits(_GUESSED_FLOAT, type_.size)
        return self._machine.known(word, f"the argument {name}")


_End = int | tuple[runtime.Allocation, int]


def _rows(*sides: Side) -> list[list[tuple[_End, int]]]:
    """Where each row starts, and its size. Only the device's own memory is apart from the host's."""
    found = []
    is_whole = all((side.where.starts[1:] == side.where.stops[:-1]).all() for side in sides)
    for allocation, where in sides:
        rows = zip(where.starts.tolist(), (where.stops - where.starts).tolist(), strict=True)
        base = allocation.address if allocation else 0
        found.append([
            ((allocation, start) if allocation and allocation.kind == Kind.DEVICE else base + start, size)
            for start, size in ([(int(where.starts[0]), where.size)] if is_whole else rows)
        ])  # fmt: skip
    return found


def _is_unchanged(piece: Piece) -> bool:
    return isinstance(piece.content, Downloaded) and not piece.content.shift
