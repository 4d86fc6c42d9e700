"""The CUDA runtime. Each method that is marked `@call` answers the calls of that name in headers/cuda_runtime.h.

When a call waits for the device follows NVIDIA's "API synchronization behavior".
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from lab import limits
from lab.compiler import compile_kernel, cuda_file
from lab.gpus import Gpu
from lab.hosts.cuda import properties
from lab.hosts.cuda.device import Device, Launched
from lab.hosts.cuda.errors import Code, Errors, Failure
from lab.hosts.cuda.host import Host, Statement
from lab.hosts.cuda.memory import Allocation, Kind, Memory, Side, require_live
from lab.hosts.cuda.streams import SYNCHRONOUS, Streams
from lab.hosts.watch.calls import Place
from lab.hosts.watch.conflicts import Command
from lab.hosts.watch.order import Past
from lab.plan import Source
from lab.program import cuda_limits
from lab.program.errors import SourceError
from lab.program.instructions import Kernel
from lab.report import say

Answer = TypeVar("Answer", bound=Callable[..., int | None])

_CALLS: dict[str, Callable[..., int | None]] = {}
_IN_SPITE_OF_A_CRASH = (
    "last_error",
    "reset",
    "library",
    "device_property",
    "device_name",
    "memory_type",
    "choose_device",
)
_ENDS = {0: "host host", 1: "device host", 2: "host device", 3: "device device", 4: "any any"}
"""For each cudaMemcpyKind, where its target and its source are."""
_NON_BLOCKING, _DISABLE_TIMING = 1, 2


def call(method: Answer) -> Answer:
    _CALLS[method.__name__] = method
    return method


class Runtime:
    """`sources` has each file of the program at the number that its declarations give."""

    def __init__(
        self, host: Host, device: Device, memory: Memory, streams: Streams, gpu: Gpu, sources: Sequence[Source]
    ) -> None:
        self.host, self.device, self.memory, self.streams, self.gpu = host, device, memory, streams, gpu
        self.errors = Errors()
        self.launched: set[str] = set()
        """The kernels that have run."""
        self.computing = ""
        """The library, such as Thrust, in whose stand-in the host is now."""
        self.libraries: dict[str, Place] = {}
        """Those that have computed something, each with its first call."""
        self._sources, self._properties = sources, properties.properties(gpu)
        self._kernels: dict[int, tuple[Source, str]] = {}
        self._opted: dict[int, int] = {}
        self._symbols: dict[int, tuple[Source, Allocation]] = {}
        self._variables: dict[Source, dict[str, Allocation]] = defaultdict(dict)
        """Those that the device has been told of."""
        self._statement = Statement(Place("", 0))

    def answer(self, name: str, words: Sequence[int], statement: Statement) -> int:
        """A kernel that the simulator cannot take, or memory past the lab's limit, raises a `LabError`."""
        self._statement = self._statement if self.computing else statement
        if name in _IN_SPITE_OF_A_CRASH:
            return self._tried(name, words)
        return self.errors.sticky or self._tried(name, words) or self.errors.sticky or 0

    def _tried(self, name: str, words: Sequence[int]) -> int:
        try:
            return _CALLS[name](self, *words) or 0
        except Failure as failure:
            self.errors.add(failure, self._place, self._statement.is_asked)
            return failure.code

    @property
    def _place(self) -> Place:
        return self._statement.place

    def _put(self, address: int, value: Any, dtype: type[np.generic] = np.int64) -> None:
        if address:
            self.host.write(address, np.array([value], dtype).view(np.uint8))

    def _text(self, address: int, size: int) -> str:
        return self.host.read(address, size).tobytes().decode(errors="replace")

    def _wait(self, past: Past) -> None:
        self.streams.order.host_waits(past)
        self.errors.host_has_waited()
        self.device.host_has_waited()

    # Errors, and the device

    @call
    def last_error(self, clears: int) -> int:
        return self.errors.ask(self._statement.is_asked, bool(clears))

    @call
    def hint(self) -> None:
        """It changes only how fast a real device is."""

    @call
    def library(self, name: int, size: int) -> None:
        """The copies until the next such call are that library's."""
        self.computing = self._text(name, size) if size else ""
        if self.computing:
            self.libraries.setdefault(self.computing, self._place)

    @call
    def choose_device(self, number: int) -> None:
        if number:
            raise Failure(Code.InvalidDevice, say("there is no device {number}. The only one is 0.", number=number))

    @call
    def device_property(self, name: int, size: int) -> int:
        return self._properties.get(self._text(name, size), 0)

    @call
    def device_name(self, target: int) -> None:
        self.host.write(target, np.frombuffer(f"{self.gpu.name[:60]} (simulated)\0".encode(), np.uint8))

    @call
    def memory_left(self, left: int, total: int) -> None:
        self._put(left, self.gpu.memory_bytes - self.memory.used)
        self._put(total, self.gpu.memory_bytes)

    @call
    def wait_for_all(self) -> None:
        self._wait(self.streams.order.everything)

    @call
    def reset(self) -> None:
        self.wait_for_all()
        self.errors.reset()
        for allocation in self.memory.allocations:
            if not (allocation.freed_at or allocation.is_variable):
                self._release(allocation)

    # Memory

    @call
    def allocate(self, target: int, size: int, kind: int) -> None:
        if not 0 <= size <= self.gpu.memory_bytes - self.memory.used:
            self._put(target, 0)
            reason = say(
                "it asks for {size:,} bytes, and the {gpu} has {left:,} left. Check the size.",
                size=size % 2**64, gpu=self.gpu.name, left=self.gpu.memory_bytes - self.memory.used,
            )  # fmt: skip
            raise Failure(Code.MemoryAllocation, reason)
        if size > limits.PROGRAM_BYTES:
            raise SourceError("step-limit", f"it allocates more than the limit of {limits.PROGRAM_BYTES >> 20:,} MiB.")
        if not size:
            return self._put(target, 0)
        is_provided = kind != Kind.DEVICE
        address = self.host.provide(size) if is_provided else self.memory.device_address(size)
        own = Allocation(Kind(kind), address, size, self._place, self._statement.variable, is_provided=is_provided)
        self.device.allocate(self.memory.add(own))
        self._put(target, address)

    @call
    def pin(self, address: int, size: int) -> None:
        self.device.allocate(self.memory.add(Allocation(Kind.PINNED, address, size, self._place)))

    @call
    def unpin(self, address: int) -> None:
        self.wait_for_all()
        self._release(allocation := self._to_free(address, Kind.PINNED))
        self.memory.allocations.remove(allocation)

    @call
    def free(self, address: int, kind: int) -> None:
        if address:
            self.wait_for_all()
            self._release(self._to_free(address, Kind(kind)))

    @call
    def free_in_stream(self, address: int, stream: int) -> None:
        self.streams.enqueue(stream)
        if address:
            self._release(self._to_free(address, Kind.DEVICE))

    def _to_free(self, address: int, kind: Kind) -> Allocation:
        allocation = self.memory.find(address)
        if allocation is None or allocation.address != address or allocation.is_variable:
            reason = say(
                "CUDA did not allocate this pointer. Give the one that it gave, and use free() after malloc()."
            )
            raise Failure(Code.InvalidValue, reason)
        require_live(allocation)
        if (allocation.kind == Kind.PINNED) != (kind == Kind.PINNED):
            right = "cudaFreeHost" if allocation.kind == Kind.PINNED else "cudaFree"
            reason = say("{name} must be freed with {right}.", name=allocation.title, right=right)
            raise Failure(Code.InvalidValue, reason, related=allocation.place)
        return allocation

    def _release(self, allocation: Allocation) -> None:
        allocation.freed_at = self._place
        self.device.free(allocation)

    @call
    def memory_type(self, address: int) -> int:
        return allocation.kind if (allocation := self.memory.find(address)) and not allocation.freed_at else 0

    @call
    def copy(
        self, to: int, origin: int, kind: int, stream: int, width: int, rows: int, slices: int, *more: int
    ) -> None:
        """`more` is the pitch and the rows of a slice: of the target, and then of the source."""
        if kind not in _ENDS:
            raise Failure(Code.InvalidMemcpyDirection, say("its last argument is no direction."))
        if not width * rows * slices:
            return
        target = self.memory.side(to, width, rows, slices, *more[:2])
        source = self.memory.side(origin, width, rows, slices, *more[2:])
        for end, side, address, home in zip(
            ("target", "source"), (target, source), (to, origin), _ENDS[kind].split(), strict=True
        ):
            _require_memory(end, side, address, home == "device")
        turn = self.streams.enqueue(stream)
        within_the_device = all(side.allocation and side.allocation.kind == Kind.DEVICE for side in (target, source))
        if waits := target.allocation is None or (stream == SYNCHRONOUS and not within_the_device):
            self._wait(turn.past & ~(1 << turn.number))
        if not self.errors.coming:
            noun = f"call of {self.computing}" if self.computing else "copy"
            self.device.copy(Command(noun, self._place, turn), target, source)
        if waits:
            self.streams.order.host_waits(turn.past)

    @call
    def fill(self, to: int, value: int, has_fraction: int, stream: int, *box: int) -> None:
        if not math.prod(box[:3]):
            return
        _require_memory("target", target := self.memory.side(to, *box), to, True)
        turn = self.streams.enqueue(stream)
        self.device.fill(Command("fill", self._place, turn), target, value, not has_fraction)
        if stream == SYNCHRONOUS and target.allocation and target.allocation.kind != Kind.DEVICE:
            self._wait(turn.past)

    # Kernels and variables

    @call
    def declare_kernel(self, file: int, stub: int, name: int, name_size: int, _: int) -> None:
        self._kernels[stub] = self._sources[file], self._text(name, name_size)

    @call
    def declare_variable(self, file: int, shadow: int, name: int, name_size: int, size: int) -> None:
        source, own = self._sources[file], self._text(name, name_size).rpartition("::")[2]
        declared = re.compile(rf"\b__managed__\b[^;(){{}}]*\b{re.escape(own)}\b")
        is_managed = any(map(declared.search, (source.text, *dict(source.headers).values())))
        kind, address = (Kind.MANAGED, shadow) if is_managed else (Kind.DEVICE, self.memory.device_address(size))
        allocation = self.memory.add(Allocation(kind, address, size, Place(source.name, 0), own, is_variable=True))
        self._symbols[shadow] = source, allocation
        if is_managed:
            self._variable(source, allocation)

    def _variable(self, source: Source, allocation: Allocation) -> Allocation:
        """Its first value is in the device's code alone, so any kernel that uses it is asked."""
        if allocation.name not in self._variables[source]:
            names = (kernel_name(own, name) for own, name in self._kernels.values() if own == source)
            arrays = (array for name in names for array in _kernel_or_empty(source, name).arrays)
            slots = (slot for slot in arrays if slot.name == allocation.name and slot.space in ("global", "constant"))
            contents = next((slot.contents for slot in slots), b"")
            self.device.allocate(allocation, contents.ljust(allocation.size, b"\0"))
        return self._variables[source].setdefault(allocation.name, allocation)

    @call
    def symbol(self, address: int, size: int, shadow: int) -> None:
        if shadow not in self._symbols:
            reason = say(
                "its symbol is no __device__ or __constant__ variable. Give the variable, with no & or quotes."
            )
            raise Failure(Code.InvalidSymbol, reason)
        allocation = self._variable(*self._symbols[shadow])
        self._put(address, allocation.address)
        self._put(size, allocation.size)

    def _kernel(self, stub: int) -> Kernel:
        if stub not in self._kernels:
            raise Failure(Code.InvalidDeviceFunction, say("its function is no kernel."), "invalid-launch")
        source, name = self._kernels[stub]
        if list(self._kernels.values()).count((source, name)) > 1:
            raise SourceError("unsupported", f"{name} is overloaded.")
        return compile_kernel(source, kernel_name(source, name))

    @call
    def opt_in(self, stub: int, shared_bytes: int) -> None:
        properties.require_opting(self.gpu, self._kernel(stub), shared_bytes)
        self._opted[stub] = shared_bytes

    @call
    def resident_blocks(self, target: int, stub: int, threads: int, shared_bytes: int) -> None:
        self._put(target, properties.resident_blocks(self.gpu, self._kernel(stub), threads, shared_bytes), np.int32)

    @call
    def fullest_block(self, grid: int, block: int, stub: int, shared_bytes: int, most: int) -> None:
        kernel = self._kernel(stub)
        most = min(most or cuda_limits.THREADS, cuda_limits.most_threads(kernel), self.gpu.largest_group)
        fits = {n: properties.resident_blocks(self.gpu, kernel, n, shared_bytes) for n in (most, *range(32, most, 32))}
        threads = max(fits, key=lambda n: (n * fits[n], n))
        self._put(grid, fits[threads] * self.gpu.multiprocessors, np.int32)
        self._put(block, threads, np.int32)

    @call
    def launch(self, stub: int, arguments: int, shared_bytes: int, stream: int, cooperates: int, *shape: int) -> None:
        kernel, grid, block, shared_bytes = self._kernel(stub), shape[:3], shape[3:], shared_bytes % 2**64
        properties.require_launch(self.gpu, kernel, grid, block, shared_bytes, self._opted.get(stub))
        properties.require_cooperation(self.gpu, kernel, math.prod(grid), math.prod(block), shared_bytes, cooperates)
        source, turn, used = self._kernels[stub][0], self.streams.enqueue(stream), {a.name for a in kernel.arrays}
        variables = {
            allocation.name: self._variable(source, allocation)
            for own, allocation in self._symbols.values()
            if own == source and allocation.name in used
        }
        if not self.errors.coming:
            launched = Launched(source, kernel, grid, block, shared_bytes, arguments, variables)
            self.errors.coming = self.device.launch(launched, turn, self._place)
            self.launched.add(kernel.name)

    # Streams and events

    @call
    def create_stream(self, target: int, flags: int) -> None:
        self._put(target, self.streams.create(not flags & _NON_BLOCKING))

    @call
    def destroy_stream(self, stream: int) -> None:
        self.streams.destroy(stream)

    @call
    def wait_for_stream(self, stream: int) -> None:
        self._wait(self.streams.awaited_by(stream))

    @call
    def hold_stream(self, stream: int, event: int) -> None:
        self.streams.enqueue(stream, self.streams.event(event).past)

    @call
    def create_event(self, target: int, flags: int) -> None:
        self._put(target, self.streams.create_event(not flags & _DISABLE_TIMING))

    @call
    def destroy_event(self, event: int) -> None:
        self.streams.destroy_event(event)

    @call
    def record_event(self, handle: int, stream: int) -> None:
        event = self.streams.event(handle)
        event.past = self.streams.enqueue(stream).past
        event.seconds = self.device.seconds() if event.is_timed else None

    @call
    def wait_for_event(self, event: int) -> None:
        self._wait(self.streams.event(event).past)

    @call
    def time_between(self, target: int, start: int, end: int) -> None:
        self._put(target, 1000 * self.streams.seconds_between(start, end), np.float32)


def kernel_name(source: Source, demangled: str) -> str:
    """From `void lib::sum<float, 256u>(float*, int)` to `lib::sum<float, 256u>`, which `compile_kernel` takes.

    One that is overloaded keeps its parameters.
    """
    name, depth = demangled.replace("(anonymous namespace)::", "").removeprefix("void "), 0
    for position, letter in enumerate(name):
        depth += (letter == "<") - (letter == ">")
        if letter == "(" and not depth:
            found = (file := cuda_file(source)).find(name[:position])
            return name if found and file.is_overloaded(found[0]) else name[:position]
    return name


def _kernel_or_empty(source: Source, name: str) -> Kernel:
    """One that does not compile is reported if it is launched. Until then it has nothing."""
    try:
        return compile_kernel(source, name)
    except SourceError:
        return Kernel(name)


def _require_memory(end: str, side: Side, address: int, is_of_the_device: bool) -> None:
    if not address:
        raise Failure(Code.InvalidValue, say("its {end} is a null pointer. Allocate the memory first.", end=end))
    if is_of_the_device and side.allocation is None:
        reason = say(
            "its {end} should be memory of the device, but is a pointer of the host. The target comes first, and a "
            "copy's last argument says from where to where.",
            end=end,
        )
        raise Failure(Code.InvalidValue, reason)
