"""Where a Plan runs: on an OpenCL device, or on the simulator."""

from __future__ import annotations

from dataclasses import replace

from lab.devices.device import SIMULATOR, WARP_WIDTHS, Device
from lab.devices.discovery import DRIVER_ADVICE, device_of, list_devices, select_device, survey
from lab.plan import Array, Plan

__all__ = [
    "DRIVER_ADVICE",
    "SIMULATOR",
    "WARP_WIDTHS",
    "Device",
    "device_of",
    "execute",
    "list_devices",
    "on_host",
    "select_device",
    "survey",
]


def execute(plan: Plan, device: Device) -> dict[str, Array]:
    """Runs a plan, and returns its output buffers by name, flat."""
    if device.is_simulator:
        from lab import simulator

        return simulator.execute(on_host(plan), simulator.Schedule(warp_width=device.warp_width))

    from lab.devices.opencl import Run

    run = Run(plan, device)
    run.build()
    run.upload()
    run.launch()
    return run.read()


def on_host(plan: Plan) -> Plan:
    """The plan with the arrays that lie on an OpenCL device fetched, as the simulator needs them."""
    buffers = (
        b if b.resident is None else replace(b, data=b.resident.get().ravel(), resident=None) for b in plan.buffers
    )
    return replace(plan, buffers=tuple(buffers))
