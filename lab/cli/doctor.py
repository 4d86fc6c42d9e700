"""`lab doctor`: does each device really run a kernel, and if not, what is to be done?"""

from __future__ import annotations

import argparse
import platform
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

import numpy as np

from lab.cli import FINDINGS, SUCCESS, options, show_status
from lab.devices import DRIVER_ADVICE, SIMULATOR, Device, execute, list_devices, select_device, survey
from lab.devices.loader import hidden_drivers
from lab.doctor.examination import Examination, measure_ladder, report_text
from lab.doctor.trials import try_strategies
from lab.errors import LabError
from lab.files.writing import require_writable, write_file
from lab.problem import make_problem
from lab.sandbox import WorkerStopped, isolated
from lab.strategies import list_strategies, make_plan, read_value
from lab.timing.results import versions
from lab.timing.workload import require_size

PATIENCE = 60.0
"""Seconds for one job. A driver's first compilation can be slow."""

LADDER_SIZE = 2**24

BROKEN_DRIVER_ADVICE = """\
To mend a driver that is installed and fails:
- Linux: reinstall it, and restart after an update of a GPU's driver. Each driver has an .icd file in \
/etc/OpenCL/vendors or $CONDA_PREFIX/etc/OpenCL/vendors: move that of a broken one away. \
An AMD or Intel GPU needs you in the group `render`.
- macOS: `conda remove ocl_icd_wrapper_apple` puts Apple's driver aside, and PoCL stands in for it. \
PoCL needs Apple's Command Line Tools: `xcode-select --install`.
- Windows: install the newest graphics driver from the GPU's maker, not from Windows Update, and restart.
Meanwhile, PYOPENCL_CTX chooses another device, and `--device simulator` needs no driver."""

SIMULATOR_ADVICE = "The simulator needs the clang of the package ziglang. Install the lab again, as the README says."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 1 if a device fails. To have no driver at all is no failure."
    parser.add_argument("--device", help="tries only this one")
    group = parser.add_argument_group("a full examination")
    group.add_argument("--full", action="store_true", help="tries every strategy, times the ladder, and writes a file")
    group.add_argument("--save", type=Path, metavar="FILE", help="by default lab-doctor.json, or the next free name")
    group.add_argument("--size", type=options.whole_number, metavar="N", help="the largest that is timed: 2^24")


def run(arguments: argparse.Namespace) -> int:
    path = _report_path(arguments)
    packages = versions("reduction-lab", "numpy", "pyopencl", "panel", "holoviews", "ziglang")
    print(system := f"{platform.system()} {platform.machine()}, {', '.join(packages)}")
    try:  # Merely loading a broken driver can crash a process or hang it.
        devices, problems, default = isolated(look_around, seconds=PATIENCE, capped=False)
    except WorkerStopped:
        devices, problems, default = [SIMULATOR], ("Loading the OpenCL drivers crashed or hung.",), None
    hidden = list(filter(None, [hidden_drivers()]))
    failed, examinations = [], []
    for device in _chosen(arguments.device, devices, default):
        works, first_try = _try(device)
        if path is not None:
            examinations.append(_examine(Examination(device, first_try), works, arguments.size or LADDER_SIZE))
            write_file(path, report_text(examinations, system, [*problems, *hidden]))  # An interruption loses little.
        if not works or (examinations and examinations[-1].has_fault):
            failed.append(device)
    print("", *problems, *hidden, sep="\n")
    if default is not None:
        print(f"The default device is {default}.")
    _advise(len(devices) > 1, bool(problems), failed)
    if path is not None:
        print(f"Wrote {path}. Attach it to a question, or load it in the dashboard's Timings tab.")
    return FINDINGS if failed or default is None else SUCCESS


def _report_path(arguments: argparse.Namespace) -> Path | None:
    if not arguments.full:
        options.refuse(arguments, "save size", "without --full")
        return None
    require_size(LADDER_SIZE if arguments.size is None else arguments.size)
    names = chain(["lab-doctor.json"], (f"lab-doctor-{number}.json" for number in count(2)))
    path: Path = arguments.save or next(Path(name) for name in names if not Path(name).exists())
    require_writable(path)
    return path


def _chosen(name: str | None, devices: list[Device], default: Device | None) -> list[Device]:
    """The default device comes first, so that its times are those that the Timings tab draws."""
    if name is not None:
        return [isolated(select_device, name, seconds=PATIENCE, capped=False)]
    return sorted(devices, key=lambda device: device != default)


def _advise(has_driver: bool, has_problems: bool, failed: list[Device]) -> None:
    if not has_driver:
        print(f"No OpenCL device was found. {DRIVER_ADVICE}")
    if SIMULATOR in failed:
        print(SIMULATOR_ADVICE)
    if not has_driver or has_problems or set(failed) - {SIMULATOR}:
        print(BROKEN_DRIVER_ADVICE)


def look_around() -> tuple[list[Device], tuple[str, ...], Device | None]:
    """The devices, what went wrong in finding them, and the default one."""
    try:
        return list_devices(), survey().problems, select_device()
    except LabError as error:
        return list_devices(), (*survey().problems, str(error)), None


def _try(device: Device) -> tuple[bool, str]:
    print(f"\n{device}")
    if device.address:
        print(f"  {device.kind.upper()}, driver {device.driver}, PYOPENCL_CTX={device.address[0]}:{device.address[1]}")
        print(f"  {device.compute_units} compute units, groups of up to {device.max_group_size}", end=", ")
        print("has float64" if "float64" in device.features else "has no float64", flush=True)
    try:
        works, answer = True, f"works: {isolated(try_kernels, device, seconds=PATIENCE, capped=False)}"
    except WorkerStopped:
        works, answer = False, f"FAILS: it crashed, or gave no answer within {PATIENCE:g} seconds."
    except Exception as error:  # Whatever a broken installation raises is the diagnosis.
        works, answer = False, f"FAILS: {error}"
    print(f"  {answer}", flush=True)
    return works, answer


def _examine(examination: Examination, works: bool, largest: int) -> Examination:
    device = examination.device
    if not works:
        return examination
    trials = try_strategies(list_strategies(), device, PATIENCE, show_status)
    times = measure_ladder(device, trials, largest, PATIENCE, show_status) if device.address else None
    show_status("")
    examination = replace(examination, trials=trials, times=times)
    print(*(f"  {line}" for line in examination.lines()), sep="\n", flush=True)
    return examination


def try_kernels(device: Device) -> str:
    """Sums some integers with a tree and with shuffles, and says which shuffles those were."""
    problem = make_problem(np.arange(1000, dtype=np.int32))
    for strategy in ("tree", "shuffle"):
        plan = make_plan(problem, strategy, device)
        if (value := read_value(problem, plan, execute(plan, device))) != (expected := problem.array.sum()):
            raise LabError(f"{strategy} gave {value}, not {expected}.")
    return f"tree and shuffle gave the right sum, with {plan.notes['shuffles']} in warps of {device.warp_width}."
