"""Pieces that the strategies of every family build their plans from."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from lab.devices import Device
from lab.plan import Buffer, Launch, Plan, Source, kernel_text
from lab.problem import Fold
from lab.report import say
from lab.strategies.strategy import Job

SHUFFLE_NOTES = {
    "native": say("native <sub-group> shuffles"),
    "ptx": "inline PTX shuffles",
    "local": say("shuffles emulated in <local memory>"),
}
CAS_NOTE = "a compare-and-swap loop"


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def ceil_log2(n: int) -> int:
    return max(n - 1, 0).bit_length()


def fewest_groups(job: Job, count: int) -> int:
    """The groups that keep each work-item's share of `count` inputs well within the device's `max_steps`."""
    return ceil_div(2 * count, job.device.max_steps * job.group_size) if job.device.max_steps else 1


@lru_cache(maxsize=512)
def kernel_source(file: str, fold: Fold, **defines: object) -> Source:
    """A shipped kernel file, with the header that states the operator."""
    pairs = tuple((name, str(value)) for name, value in defines.items())
    return Source(file, kernel_text(file), pairs, (("problem.h", fold.header),), fold.trusted)


def shuffle_setup(device: Device, group_size: int) -> tuple[dict[str, object], dict[str, str]]:
    """The defines that sub_group.h needs, and the notes that tell the learner which shuffles run."""
    width = device.warp_width
    kind = device.shuffles if group_size % width == 0 else "local"
    defines: dict[str, object] = {"SHUFFLES": f"SHUFFLES_{kind.upper()}", "WARP_WIDTH": width}
    if kind == "native" and device.warp_widths:
        defines["REQUEST_WARP_WIDTH"] = 1
    why = (
        say(", because {group_size} <work-items> are no whole number of warps", group_size=group_size)
        if kind != device.shuffles
        else ""
    )
    return defines, {"shuffles": SHUFFLE_NOTES[kind] + why, "warp width": str(width)}


def with_initial(plan: Plan, job: Job) -> Plan:
    """Adds a launch that folds `initial` into every cell of the buffer `result`, but for the padding of its rows."""
    problem, initial = job.problem, job.problem.initial_value
    if initial is None:
        return plan
    result = next(buffer for buffer in plan.buffers if buffer.name == "result")
    shape = result.storage.shape if result.storage else (result.size,)
    cells = math.prod(shape)
    rows = (shape[-1], result.size * shape[-1] // cells) if cells else (1, 1)
    source = kernel_source("reduce/initial.cl", problem.fold.of_partials)
    group = 1 if cells <= 1 else min(64, job.device.max_group_size)
    items = max(ceil_div(cells, group), 1) * group
    launch = Launch(source, "fold_initial", (items,), (group,), ("initial", "result", *map(np.uint64, (cells, *rows))))
    buffer = Buffer("initial", initial.dtype, 1, initial)
    return Plan((*plan.buffers, buffer), (*plan.launches, launch), plan.notes)
