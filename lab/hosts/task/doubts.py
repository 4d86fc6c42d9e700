"""The other readings of a kernel that fails under the likeliest one. None is named before it has been tried."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from lab.analysis.findings import Finding, plural
from lab.hosts.task.task import Task
from lab.plan import Source
from lab.report import option, say

_GROUP_SIZES = (256, 1024, 32)
AT_ANY_LAUNCH = ("race", "barrier-divergence", "deadlock", "compile-error", "invalid-launch")


class Other(NamedTuple):
    task: Task
    note: str
    """What to say if the kernel passes as this."""
    condition: str = ""
    """What the finding then begins with."""


def others(task: Task, source: Source, finding: Finding) -> Iterator[Other]:
    """None of them can hide a race, and none narrows the sizes that are tried."""
    if finding.kind in AT_ANY_LAUNCH:
        return
    if task.task in ("total", "inclusive-scan", "exclusive-scan"):
        name = "partials" if task.task == "total" else f"block-{task.task}"
        note = say(
            "If each <group> is meant to work on its own inputs, it passes with {task}.", task=option("task", name)
        )
        yield Other(replace(task, task=name), note)
    reading = task.reading(source)
    if not (task.group_size or reading.size_reason or reading.kernel.group_shape):
        condition = say("with <groups> of {items}", items=plural(reading.group_size, say("<work-item>")))
        for size in _GROUP_SIZES:
            note = say("Nothing says how large a <group> is. It passes with {size}.", size=option("group-size", size))
            yield Other(replace(task, group_size=size), note, condition)
