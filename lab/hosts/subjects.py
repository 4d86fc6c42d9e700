"""What there is to check in a file: the functions that launch kernels, and the kernels that nothing launches.

What the caller states beats what the file states, and that beats a guess.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from lab.analysis.findings import Finding
from lab.compiler import compile_kernel, cuda_file, kernel_names
from lab.errors import LabError
from lab.hosts.followed import Followed, follow
from lab.hosts.purpose.job import Purposeful
from lab.hosts.stated import listed_name
from lab.hosts.task.task import Task
from lab.plan import Source
from lab.report import say
from lab.runs.case import Job
from lab.simulator import SourceError


@dataclass(frozen=True)
class Subject:
    kernels: tuple[str, ...]
    """As the file names them, without a template's arguments."""
    job: Job | None
    function: str = ""
    """The one that launches them, if any."""
    findings: tuple[Finding, ...] = ()
    """About that function itself."""
    notes: tuple[str, ...] = ()


def subjects(source: Source, task: Task) -> list[Subject]:
    typed = task.typed(source)[0]
    names = [task.kernel] if task.kernel else kernel_names(typed)
    found, covered, gaps = list[Subject](), set[str](), dict[str, str]()
    for entry in _followed(source, task) if typed == source else ():
        kernels = tuple(dict.fromkeys(listed_name(source, name) for name in entry.kernels))
        job = Purposeful(entry.job, task.task, task.op) if entry.job else None
        if entry.reason:
            gaps |= dict.fromkeys(kernels, entry.reason)
            if entry.findings and not (task.task or task.kernel):
                found.append(Subject((), None, entry.function, entry.findings))
                gaps |= dict.fromkeys(kernels, "")
        elif job is None or not task.task or _does_the_task(source, task, entry, job):
            found.append(Subject(kernels, job, entry.function, entry.findings, entry.notes))
            covered |= {*kernels}
    if source.language == "cuda" and not task.kernel:
        if not names and re.search(r"\b(thrust|cub)\b", source.text):
            message = say(
                "this file has no kernel of its own. To run its calls of a library, use `lab watch {name}`.",
                name=source.name,
            )
            raise SourceError("unsupported", message)
        own_names = [name for name in names if cuda_file(typed).site_of(name).file == source.name]
        if own_names or found:  # The other kernels of a header are for other programs.
            names = [name for name in names if name in own_names or name in gaps]
    for name in names:
        if (own := listed_name(typed, name)) not in covered:
            notes = tuple(filter(None, [gaps.get(own)]))
            found.append(Subject((own,), replace(task, kernel=name), notes=notes))
    return found or [Subject((), task)]


def _followed(source: Source, task: Task) -> list[Followed]:
    """If the caller states what a host's code decides, only a launch that a device refuses still counts."""
    if task.group_size or task.scratch or "<" in (task.kernel or ""):
        return []
    stated = task.dtype, task.groups, task.data, task.input, task.output
    if all(value is None for value in stated) and isinstance(task.op, str):
        with suppress(LabError):  # The host does not take this size. The kernel may.
            entries = follow(source, task.n, None, task.kernel, task.args)
            names = (name for entry in entries if entry.job and task.args for name in entry.kernels)
            if not any(slot.name in task.args for name in names for slot in compile_kernel(source, name).parameters):
                return entries
    return [entry for entry in follow(source, kernel=task.kernel) if not (entry.job or entry.reason)]


def _does_the_task(source: Source, task: Task, entry: Followed, job: Purposeful) -> bool:
    """A task for one kernel says nothing of what several launches do together."""
    return (not task.kernel or len(entry.launches) == 1) and job.has_a_purpose(source)
