"""The lab's OpenCL context on each device, with its queue and the kernels that have been compiled in it."""

from __future__ import annotations

import threading
import warnings
from dataclasses import dataclass
from functools import lru_cache, partial

import pyopencl as cl

from lab.devices.device import Device
from lab.devices.discovery import device_of, handle_of, language_options
from lab.devices.failures import ANOTHER_DEVICE, DeviceError, DriverError, failed_call
from lab.devices.program import program_text
from lab.devices.quirks import worked_around
from lab.errors import LabError
from lab.plan import Source

_BUILDING = threading.Lock()
"""The filters of warnings belong to the whole process, so only one thread at a time may change them."""


@dataclass(frozen=True)
class CompiledKernel:
    """A kernel with its own limits, which can be tighter than its device's."""

    kernel: cl.Kernel
    parameters: int
    max_group_size: int
    local_bytes: int
    """The local memory that it declares itself, without that of its arguments."""


class Context:
    """A pyopencl context on one device. `kernel(source, name)` compiles each source once."""

    def __init__(self, context: cl.Context, handle: cl.Device) -> None:
        self._context = context  # On Intel's runtime, a queue does not keep its context alive.
        self.queue = cl.CommandQueue(context, handle, cl.command_queue_properties.PROFILING_ENABLE)
        self.program = lru_cache(maxsize=256)(partial(compile_source, self.queue))
        self.kernel = lru_cache(maxsize=512)(self._create_kernel)

    def _create_kernel(self, source: Source, name: str) -> CompiledKernel:
        program, handle, info = self.program(source), self.queue.device, cl.kernel_work_group_info
        try:
            if name not in (names := str(program.get_info(cl.program_info.KERNEL_NAMES)).split(";")):
                raise LabError(f"{source.name} has no kernel {name!r}. It has: {', '.join(names)}.")
            kernel = cl.Kernel(program, name)
            largest = kernel.get_work_group_info(info.WORK_GROUP_SIZE, handle)
            local_bytes = kernel.get_work_group_info(info.LOCAL_MEM_SIZE, handle)
            return CompiledKernel(kernel, kernel.num_args, largest, local_bytes)
        except cl.Error as error:
            raise DriverError(
                f"{device_of(handle)} compiled {source.name}, but cannot load its kernel {name} ({error}). "
                f"The kernel may call a function that this driver lacks. {ANOTHER_DEVICE}"
            ) from None


_own: dict[tuple[int, int] | None, Context] = {}
"""By the device's address."""

_users = lru_cache(maxsize=16)(Context)


def context_of(device: Device, users_context: cl.Context | None = None) -> Context:
    """The lab's own context on a device, or the one that a user's array lies in."""
    handle = handle_of(device)
    try:
        if users_context is not None:
            return _users(users_context, handle)
        return _own.get(device.address) or _own.setdefault(device.address, Context(cl.Context([handle]), handle))
    except cl.Error as error:
        raise DriverError(failed_call(device, "be opened", str(error))) from None


def drop_context(device: Device) -> None:
    """After a failed command OpenCL promises nothing of its context, so the next job gets a new one."""
    _own.pop(device.address, None)
    _users.cache_clear()


def compile_source(queue: cl.CommandQueue, source: Source) -> cl.Program:
    """Compiles anew, past the lab's cache. The driver may have a cache of its own."""
    device = device_of(queue.device)
    text, workarounds = worked_around(device, source, program_text(source))
    language = [f"-cl-std={source.std}"] if source.std else language_options(queue.device)
    options = ["-w", *language, *workarounds, *(["-cl-single-precision-constant"] if source.single_constants else [])]
    try:
        with _BUILDING, warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
            program = cl.Program(queue.context, text)
            program.build(options, devices=[queue.device], cache_dir=False)  # type: ignore[arg-type]
    except cl.Error as error:
        raise _build_error(device, source, str(error)) from None
    return program


def _build_error(device: Device, source: Source, log: str) -> LabError:
    """A user's source is at fault if the compiler points into it. All else is up to the device."""
    errors = "\n".join(dict.fromkeys(line.strip() for line in log.splitlines() if "error:" in line))
    if "fp64" in errors and "float64" not in device.features:
        return DeviceError(f"{device.name} has no float64. Write float for double, or use device='simulator'.")
    if errors and not source.trusted:
        return LabError(f"{source.name} does not compile on {device.name}. Correct this:\n{errors}")
    return DriverError(
        f"The driver of {device} cannot compile {source.name}. Update it. {ANOTHER_DEVICE} It says:\n{errors or log}"
    )
