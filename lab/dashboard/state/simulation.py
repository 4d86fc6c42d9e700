"""Simulates for the page, in worker processes. The callers wait, so they belong in a thread."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from lab import limits
from lab.analysis.findings import Finding
from lab.checker import Report, not_compiled
from lab.compiler import kernel_names
from lab.dashboard.state.memory import Memory
from lab.devices import SIMULATOR, Device
from lab.errors import LabError
from lab.lessons.own_kernel import OwnKernel
from lab.lessons.settings import Settings
from lab.plan import Source
from lab.repairs import for_one_run
from lab.report import Voice, plain, worded
from lab.runs.kernel import fold_of, with_operator
from lab.runs.trace import Trace, run_case
from lab.runs.verdict import Verdict
from lab.sandbox import WorkerStopped, isolated
from lab.simulator import Schedule, SourceError
from lab.views.scene import picture

Answer = Verdict | str
"""A verdict, or why the strategy does not take the problem."""

_SHARED_SIZE = 512
"""Up to so many work-items and values, a shipped kernel's trace is kept for all visitors."""
_SHARED_VERDICT_SIZE = 5000
_WATCHED_SIZE = 4096
"""Up to so many, the work-items' variables are recorded."""


def check_kernel(kernel: OwnKernel) -> Report:
    voice = Voice(kernel.source.language, in_page=True)
    try:
        return _guarded(isolated, _check, kernel, limits.REPAIR_SECONDS).worded(voice)
    except LabError as error:
        raise LabError(worded(error.text, voice)) from None


def kernels_in(source: Source) -> list[str]:
    """None at all if the source does not compile. Its check then says why."""
    try:
        return isolated(kernel_names, with_operator(source, fold_of("sum", "float32", "float32")))
    except (SourceError, WorkerStopped):
        return []


def simulate(settings: Settings, edit: str | None = None) -> Report:
    """`edit` takes the place of the strategy's kernel file."""
    if edit is None and settings.is_shipped and _size(settings) <= _SHARED_SIZE:
        return _guarded(_shared, settings)
    return _guarded(isolated, _simulate, settings, edit, limits.REPAIR_SECONDS)


def verdicts(name: str, problems: tuple[Settings, ...], device: Device, edit: str | None) -> tuple[Answer, ...]:
    """Of one strategy on these problems. A visitor's code runs on the simulator whatever the device."""
    if edit is None and all(own.is_shipped and math.prod(own.shape) <= _SHARED_VERDICT_SIZE for own in problems):
        return _shared_verdicts(name, problems, device, None)
    is_ours = edit is None and not any(own.has_own_map for own in problems)
    return _verdicts(name, problems, device if is_ours else SIMULATOR, edit)


def _guarded(job: Callable[..., Report], *args: Any) -> Report:
    try:
        return job(*args)
    except WorkerStopped as error:
        return Report([Finding("step-limit", None, str(error))])


@lru_cache(maxsize=192)
def _shared(settings: Settings) -> Report:
    return isolated(_simulate, settings, None, 0)


def _size(settings: Settings) -> int:
    problem = settings.problem()
    return max(problem.size, *(math.prod(launch.global_size) for launch in settings.plan(problem).launches))


def _simulate(settings: Settings, edit: str | None, repair_seconds: float) -> Report:
    try:
        trace = Trace.of(settings.case(edit), Schedule(settings.warp_width), _size(settings) <= _WATCHED_SIZE)
    except SourceError as error:
        return not_compiled(Source(settings.kernel_file, edit or ""), error)
    edited = [launch.source for launch in trace.plan.launches if launch.source.text == edit]
    if edited and trace.findings:
        trace.findings[0] = for_one_run(trace, edited[0], repair_seconds)
    return _prepared(Report.of(trace))


def _check(kernel: OwnKernel, repair_seconds: float) -> Report:
    return _prepared(kernel.check(watch=True, repair_seconds=repair_seconds))


def _prepared(report: Report) -> Report:
    """Works out the counts and the first picture. In the event loop, a long run's would hold up every visitor."""
    if trace := report.drawn:
        Memory().counts(trace).as_dict()
        trace.first_picture = picture(trace) if trace.recording.steps else None
    return report


def _verdicts(name: str, problems: tuple[Settings, ...], device: Device, edit: str | None) -> tuple[Answer, ...]:
    """The simulator would hold the server's interpreter, so it runs in a worker."""
    return isolated(_each, name, problems, device, edit) if device.is_simulator else _each(name, problems, device, edit)


_shared_verdicts = lru_cache(maxsize=512)(_verdicts)


def _each(name: str, problems: tuple[Settings, ...], device: Device, edit: str | None) -> tuple[Answer, ...]:
    return tuple(_one(name, settings, device, edit) for settings in problems)


def _one(name: str, settings: Settings, device: Device, edit: str | None) -> Answer:
    try:
        case = settings.for_strategy(name, device).case(edit, device)
    except LabError as error:
        return plain(worded(error.text, Voice(settings.language, in_page=True)))
    try:
        return run_case(case, device.with_warp_width(settings.warp_width))
    except LabError as error:
        return Verdict([Finding(getattr(error, "kind", "wrong-value"), None, error.text)]).worded(settings.language)
