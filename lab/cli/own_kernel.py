"""A user's kernel file under its launch description, for `lab run` and `lab bench`."""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np

from lab.checker import check, described_case, not_compiled
from lab.cli import EXIT_STATUS, FINDINGS, SUCCESS, options
from lab.devices import Device, execute
from lab.hosts.description import Description
from lab.plan import Source
from lab.runs.judge import judge_outputs
from lab.runs.sources import load_source
from lab.sandbox import WorkerStopped, isolated
from lab.simulator import SourceError


def own_kernel(path: str, arguments: argparse.Namespace) -> tuple[Source, Description]:
    folders, undefines = arguments.include_dirs or (), arguments.undefines or ()
    source = load_source(
        [*(arguments.include or ()), path], options.defines(arguments), folders, arguments.std, undefines
    )
    return source, Description.load(arguments.launch)


def run_own_kernel(arguments: argparse.Namespace, device: Device) -> int:
    """A device would hide most faults or crash on them, so the simulator looks first."""
    source, description = own_kernel(arguments.what, arguments)
    run = None
    if not arguments.no_check:
        report = check(source, launch=description, warp_width=device.warp_width)
        print(report)
        if not report.ok:
            print("To run it all the same, add --no-check.")
            return EXIT_STATUS[report.outcome]
        run = report.trace.recording if report.trace else None
    try:
        case = described_case(source, description)
        outputs = isolated(execute, case.plan, device, capped=device.is_simulator)
    except SourceError as error:
        print(report := not_compiled(source, error))
        return EXIT_STATUS[report.outcome]
    except WorkerStopped as error:
        if device.is_simulator:
            raise
        print(error)  # On a device, it is the kernel that hangs or crashes.
        return FINDINGS
    print(f"On {device}:")
    for buffer in case.plan.buffers:
        if buffer.is_output:
            print(f"{buffer.name} = {shown(outputs[buffer.name][buffer.cells()])}")
    if device.is_simulator and not arguments.no_check:  # The check has judged this very run.
        return SUCCESS
    verdict = judge_outputs(case, outputs, device, run)
    print(*verdict.lines, sep="\n")
    return SUCCESS if verdict.ok or arguments.no_check else FINDINGS


def shown(value: Any) -> str:
    """A scalar in full, and of a long array both ends."""
    if isinstance(value, tuple):
        return ", ".join(map(shown, value))
    is_array = isinstance(value, np.ndarray) and value.ndim
    return np.array2string(value, max_line_width=100, threshold=64, floatmode="unique") if is_array else str(value)
