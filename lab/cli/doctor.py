"""`lab doctor`: does each device really run a kernel, and if not, what is to be done?"""

from __future__ import annotations

import argparse
import platform

import numpy as np

from lab.cli import FINDINGS, SUCCESS
from lab.devices import DRIVER_ADVICE, SIMULATOR, Device, execute, list_devices, select_device, survey
from lab.errors import LabError
from lab.problem import make_problem
from lab.sandbox import WorkerStopped, isolated
from lab.strategies import make_plan, read_value
from lab.timing.results import versions

PATIENCE = 60.0
"""Seconds for one device. A driver's first compilation can be slow."""

BROKEN_DRIVER_ADVICE = """\
To mend a driver that is installed and fails:
- Linux: reinstall it, and restart after an update of a GPU's driver. Each driver has an .icd file in \
/etc/OpenCL/vendors or $CONDA_PREFIX/etc/OpenCL/vendors: move that of a broken one away. \
An AMD or Intel GPU needs you in the group `render`.
- macOS: `conda remove ocl_icd_wrapper_apple` puts Apple's driver aside, and `conda install -c conda-forge pocl` \
stands in for it.
- Windows: install the newest graphics driver from the GPU's maker, not from Windows Update, and restart.
Meanwhile, PYOPENCL_CTX chooses another device, and `--device simulator` needs no driver."""

SIMULATOR_ADVICE = "The simulator needs libclang 18 and pcpp. Install the lab again, as the README says."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 1 if a device fails. To have no driver at all is no failure."


def run(arguments: argparse.Namespace) -> int:
    packages = versions("reduction-lab", "numpy", "pyopencl", "panel", "holoviews", "libclang")
    print(f"{platform.system()} {platform.machine()}, {', '.join(packages)}")
    try:  # Merely loading a broken driver can crash a process or hang it.
        devices, problems, default = isolated(look_around, seconds=PATIENCE, capped=False)
    except WorkerStopped:
        devices, problems, default = [SIMULATOR], ("Loading the OpenCL drivers crashed or hung.",), None
    failed = [device for device in devices if not _examine(device)]
    has_driver, is_broken = len(devices) > 1, default is None
    print("", *problems, sep="\n")
    if default is not None:
        print(f"The default device is {default}.")
    if not has_driver:
        print(f"No OpenCL device was found. {DRIVER_ADVICE}")
    if SIMULATOR in failed:
        print(SIMULATOR_ADVICE)
    if not has_driver or problems or set(failed) - {SIMULATOR}:
        print(BROKEN_DRIVER_ADVICE)
    return FINDINGS if failed or is_broken else SUCCESS


def look_around() -> tuple[list[Device], tuple[str, ...], Device | None]:
    """The devices, what went wrong in finding them, and the default one."""
    try:
        return list_devices(), survey().problems, select_device()
    except LabError as error:
        return list_devices(), (*survey().problems, str(error)), None


def _examine(device: Device) -> bool:
    print(f"\n{device}")
    if device.address:
        print(f"  {device.kind.upper()}, driver {device.driver}, PYOPENCL_CTX={device.address[0]}:{device.address[1]}")
        print(f"  {device.compute_units} compute units, groups of up to {device.max_group_size}", end=", ")
        print("has float64" if "float64" in device.features else "has no float64", flush=True)
    try:
        print(f"  works: {isolated(try_kernels, device, seconds=PATIENCE, capped=False)}")
    except WorkerStopped:
        print(f"  FAILS: it crashed, or gave no answer within {PATIENCE:g} seconds.")
    except Exception as error:  # Whatever a broken installation raises is the diagnosis.
        print(f"  FAILS: {error}")
    else:
        return True
    return False


def try_kernels(device: Device) -> str:
    """Sums some integers with a tree and with shuffles, and says which shuffles those were."""
    problem = make_problem(np.arange(1000, dtype=np.int32))
    for strategy in ("tree", "shuffle"):
        plan = make_plan(problem, strategy, device)
        if (value := read_value(problem, plan, execute(plan, device))) != (expected := problem.array.sum()):
            raise LabError(f"{strategy} gave {value}, not {expected}.")
    return f"tree and shuffle gave the right sum, with {plan.notes['shuffles']} in warps of {device.warp_width}."
