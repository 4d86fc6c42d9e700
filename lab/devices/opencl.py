"""Runs a Plan through pyopencl, in phases that can be timed apart. The status of every command is checked."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyopencl as cl

from lab.devices.context import CompiledKernel, context_of, drop_context
from lab.devices.device import Device
from lab.devices.failures import DeviceError, DriverError, failed_call, failed_launch
from lab.errors import LabError
from lab.plan import Array, Buffer, Launch, Local, Plan

_ARGUMENTS = threading.Lock()
"""A kernel object holds its arguments, so only one thread at a time may set them and enqueue it."""


def queue_of(device: Device) -> cl.CommandQueue:
    """The lab's queue on a device, with profiling on. Arrays made on it can be passed to the lab as they are."""
    return context_of(device).queue


class Run:
    """A Plan on a device: `build`, `upload`, `launch`, `read`. To repeat a launch, `reset` first."""

    def __init__(self, plan: Plan, device: Device) -> None:
        self.plan, self.device = plan, device
        self.memory: dict[str, cl.Buffer] = {}
        arrays = (buffer.resident for buffer in plan.buffers if buffer.resident is not None)
        self._context = context_of(device, next((array.context for array in arrays), None))
        self.queue = self._context.queue
        self._compiled: list[CompiledKernel] = []
        self._launched: list[tuple[str, cl.Event]] = []
        self._has_overwritten_input = False

    @property
    def kernels(self) -> list[cl.Kernel]:
        return [compiled.kernel for compiled in self._compiled]

    def narrowed_device(self) -> Device:
        """The device with the limits of each kernel whose launch exceeds them. A plan for that one will fit."""
        largest, local_bytes = self.device.max_group_size, self.device.local_bytes
        for launch in self.plan.launches:
            compiled = self._context.kernel(launch.source, launch.kernel)
            if math.prod(launch.local_size) > compiled.max_group_size:
                largest = min(largest, compiled.max_group_size)
            room = self.queue.device.local_mem_size - compiled.local_bytes
            if _local_bytes(launch) > room:
                local_bytes = min(local_bytes, room)
        return replace(self.device, max_group_size=largest, local_bytes=local_bytes)

    def build(self) -> None:
        """Compiles what is not yet cached. Some drivers finish compiling at the first launch."""
        self._compiled = [self._context.kernel(launch.source, launch.kernel) for launch in self.plan.launches]
        for launch, compiled in zip(self.plan.launches, self._compiled, strict=True):
            self._require_fit(launch, compiled)

    def upload(self) -> None:
        """Allocates and fills the buffers. A CPU reads a read-only input where it lies."""
        with self._driver_errors("hold the data"):
            self.memory = {buffer.name: self._allocate(buffer) for buffer in self.plan.buffers}

    def migrate(self) -> None:
        """Completes the upload, which a driver may put off until the first launch."""
        with self._driver_errors("hold the data"):
            self._await_copy(cl.enqueue_migrate_mem_objects(self.queue, list(self.memory.values())))

    def reset(self) -> None:
        """Restores the buffers that start with contents and that a kernel may have written."""
        with self._driver_errors("copy the data"):
            for buffer in self.plan.buffers:
                if buffer.data is not None and buffer.size and not _is_read_only(buffer):
                    self._await_copy(cl.enqueue_copy(self.queue, self.memory[buffer.name], _bytes(buffer.data)))

    def launch(self) -> list[cl.Event]:
        """Enqueues every launch without waiting. After `wait`, each event has `.profile.start` and `.profile.end`."""
        events = []
        with _ARGUMENTS:
            for launch, compiled in zip(self.plan.launches, self._compiled, strict=True):
                with self._driver_errors(f"launch {launch.kernel}"):
                    events.append(self._enqueue(compiled.kernel, launch))
                self._launched.append((launch.kernel, events[-1]))
                self._has_overwritten_input = any(map(_is_overwritten_input, self.plan.buffers))
        return events

    def wait(self) -> None:
        """Waits for the launches. A kernel that fails after it was enqueued shows only in its event."""
        launched, self._launched = self._launched, []
        with self._driver_errors("finish its work"):
            # The queue is in order, so going backwards the host sleeps only once.
            failures = [(kernel, failure) for kernel, event in reversed(launched) if (failure := _failure_of(event))]
        if failures:
            raise self._give_up(failed_launch(self.device, *failures[-1]))

    def seconds_of(self, events: list[cl.Event]) -> float:
        """From the start of the first launch to the end of the last, once they have been waited for."""
        with self._driver_errors("time its work"):
            return float(events[-1].profile.end - events[0].profile.start) * 1e-9

    def read(self) -> dict[str, Array]:
        """Waits for the launches, and returns the output buffers by name."""
        wanted = [buffer for buffer in self.plan.buffers if buffer.is_output]
        outputs = {b.name: np.empty(b.size, b.dtype) if b.target is None else b.target for b in wanted}
        with self._driver_errors("copy the result"):
            filled = [(_bytes(array), self.memory[name]) for name, array in outputs.items() if array.size]
            copies = [cl.enqueue_copy(self.queue, *pair, is_blocking=False) for pair in filled]
            failures = [failure for copy in reversed(copies) if (failure := _failure_of(copy))]  # It sleeps only once.
        self.wait()
        if failures:
            raise self._give_up(failed_call(self.device, "copy the result", failures[-1]))
        return outputs

    def _require_fit(self, launch: Launch, compiled: CompiledKernel) -> None:
        name, device = launch.kernel, self.device
        if len(launch.args) != compiled.parameters:
            raise LabError(f"{name} has {compiled.parameters} parameters. Give it {len(launch.args)}.")
        if (size := math.prod(launch.local_size)) > compiled.max_group_size:
            raise DeviceError(
                f"{name} cannot run in groups of {size} on {device.name}. Use 1 to {compiled.max_group_size}."
            )
        if (local_bytes := compiled.local_bytes + _local_bytes(launch)) > device.local_bytes:
            raise DeviceError(
                f"{name} asks for {local_bytes:,} bytes of local memory, and {device.name} has "
                f"{device.local_bytes:,}. Use smaller groups."
            )

    def _allocate(self, buffer: Buffer) -> cl.Buffer:
        size, flags = buffer.size * buffer.dtype.itemsize, cl.mem_flags
        if size > self.device.max_buffer_bytes:
            raise DeviceError(
                f"The buffer {buffer.name!r} takes {size:,} bytes, and the largest on {self.device.name} is "
                f"{self.device.max_buffer_bytes:,}. Pass the data in pieces, for example to a lab.Reducer."
            )
        if buffer.resident is not None and size:
            return self._adopt(buffer.resident)
        if buffer.target is not None and size and self.device.kind == "cpu":
            return cl.Buffer(self.queue.context, flags.READ_WRITE | flags.USE_HOST_PTR, hostbuf=_bytes(buffer.target))
        if buffer.data is None or not size:
            return cl.Buffer(self.queue.context, flags.READ_WRITE, max(size, 1))
        if not _is_read_only(buffer):
            return cl.Buffer(self.queue.context, flags.READ_WRITE | flags.COPY_HOST_PTR, hostbuf=_bytes(buffer.data))
        how = flags.USE_HOST_PTR if self.device.kind == "cpu" else flags.COPY_HOST_PTR
        return cl.Buffer(self.queue.context, flags.READ_ONLY | how, hostbuf=_bytes(buffer.data))

    def _adopt(self, array: Any) -> cl.Buffer:
        """The memory of an array on the device, once the work that fills it is done."""
        array.finish()
        if array.queue is not None:
            array.queue.finish()
        memory: cl.Buffer = array.base_data
        if array.offset:  # A kernel's pointer starts at a buffer's first byte, so a slice is copied on the device.
            memory = cl.Buffer(self.queue.context, cl.mem_flags.READ_WRITE, array.nbytes)
            self._await_copy(
                cl.enqueue_copy(self.queue, memory, array.base_data, byte_count=array.nbytes, src_offset=array.offset)
            )
        return memory

    def _enqueue(self, kernel: cl.Kernel, launch: Launch) -> cl.Event:
        for position, argument in enumerate(launch.args):
            if isinstance(argument, str):
                kernel.set_arg(position, self.memory[argument])
            elif isinstance(argument, Local):
                local: Any = cl.LocalMemory(max(argument.size, 1) * argument.dtype.itemsize)
                kernel.set_arg(position, local)
            else:
                kernel.set_arg(position, argument.tobytes())
        return cl.enqueue_nd_range_kernel(self.queue, kernel, launch.global_size, launch.local_size, launch.offset)

    def _await_copy(self, event: cl.Event) -> None:
        """Even a blocking copy can return without an error, and have failed."""
        if failure := _failure_of(event):
            raise self._give_up(failed_call(self.device, "copy the data", failure))

    def _give_up(self, message: str) -> LabError:
        """Drops the context. No other device may take over a job whose input may be half overwritten."""
        drop_context(self.device)
        if self._has_overwritten_input:
            return LabError(f"{message} The job was in place, so its array may be partly overwritten.")
        return DriverError(message)

    @contextmanager
    def _driver_errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            with suppress(cl.Error):
                self.queue.finish()  # Kernels that are under way still use the caller's arrays.
            if isinstance(error, cl.Error):
                raise self._give_up(failed_call(self.device, action, str(error))) from None
            raise


def _failure_of(event: cl.Event) -> str | None:
    """Waits for a command, and says how it failed, if it did."""
    try:
        event.wait()
    except cl.Error as error:
        return str(error)
    status = event.command_execution_status
    return f"status {status}" if status < 0 else None


def _local_bytes(launch: Launch) -> int:
    return sum(argument.size * argument.dtype.itemsize for argument in launch.args if isinstance(argument, Local))


def _is_read_only(buffer: Buffer) -> bool:
    """An input that a kernel overwrites must be marked as an output too."""
    return buffer.is_input and not buffer.is_output


def _is_overwritten_input(buffer: Buffer) -> bool:
    return buffer.is_input and buffer.target is not None


def _bytes(array: Array) -> Array:
    return array.view(np.uint8)
