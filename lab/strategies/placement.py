"""Which device does a job: the one that the user names, or else the first that can."""

from __future__ import annotations

import sys
import traceback
import warnings
from collections.abc import Callable
from itertools import takewhile
from typing import TypeVar

import numpy as np
from numpy.lib.array_utils import byte_bounds

from lab.devices import Device, DeviceError, DeviceWarning, device_of, list_devices, select_device
from lab.errors import LabError
from lab.problem import Problem
from lab.problem.inputs import is_device_array

Result = TypeVar("Result")

LARGE_INPUT = 2**16
"""From here on, it pays to compile for an array's shape, or to launch once more, where a copy would do."""
_MOST_GAPS = 4
"""Drivers other than PoCL may copy all the memory that a view spans, so that must not be many times its size."""


def device_for(problem: Problem, wanted: Device | str | None = None) -> Device:
    """The device that the user asks for. An array that lies on a device stays there."""
    if not is_device_array(problem.data):
        return select_device(wanted)
    queue = problem.data.queue
    home = device_of(problem.data.context.devices[0] if queue is None else queue.device)
    device = home if wanted in (None, "opencl") else select_device(wanted)
    if not device.is_simulator and device.address != home.address:
        raise LabError(f"The array lies on {home}, not on {device}. Leave device= out, or pass x.get().")
    return device


def is_read_in_place(problem: Problem, device: Device) -> bool:
    """Whether the data is a view with gaps or in another order, which a CPU reads where it lies and does not copy."""
    data = problem.data
    if device.kind != "cpu" or type(data) is not np.ndarray or data.size < LARGE_INPUT or data.flags.c_contiguous:
        return False
    low, high = byte_bounds(data)
    fits = high - low <= device.max_buffer_bytes and (device.is_pocl or high - low <= _MOST_GAPS * data.nbytes)
    return fits and problem.layout is None and not any(stride % data.itemsize for stride in data.strides)


def on_able_device(problem: Problem, wanted: Device | str | None, job: Callable[[Device], Result]) -> Result:
    """Calls `job` with `device_for` the problem. If that was the lab's choice and fails, the others are tried."""
    first = device_for(problem, wanted)
    try:
        return job(first)
    except DeviceError as error:
        refusal = error
    for device in _alternatives(problem, wanted, first):
        try:
            result = job(device)
        except DeviceError:
            continue
        except LabError as error:
            raise LabError(f"{refusal}\nIt does not run on {device} either. {error}") from None
        message = f"This ran on {device}, because the default device could not do it: {refusal}"
        warnings.warn(message, DeviceWarning, stacklevel=_callers_level())
        return result
    raise refusal


def _alternatives(problem: Problem, wanted: Device | str | None, first: Device) -> list[Device]:
    """`"opencl"` allows any OpenCL device, and never the simulator."""
    if wanted not in (None, "opencl") or is_device_array(problem.data):
        return []
    return [device for device in list_devices() if device != first and not (wanted and device.is_simulator)]


def _callers_level() -> int:
    """The `stacklevel` at which a warning points at the user's own line."""
    modules = (str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_stack(sys._getframe(1)))
    return len(list(takewhile(lambda module: module.startswith("lab."), modules))) + 1
