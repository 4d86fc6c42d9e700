"""`lab.check`: what is wrong with a kernel, on which line, and what it costs."""

from __future__ import annotations

import shlex
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from lab import limits
from lab.analysis.counts import Counts
from lab.analysis.findings import Finding, from_error, listing
from lab.errors import LabError
from lab.hosts.description import Description
from lab.hosts.stated import listed_name
from lab.hosts.subjects import Subject, subjects
from lab.hosts.task import macros
from lab.hosts.task.doubts import AT_ANY_LAUNCH, others
from lab.hosts.task.task import Task
from lab.plan import Language, Plan, Source
from lab.problem.c_types import type_named
from lab.repairs import with_repair
from lab.report import Voice, either, errors_in, join, say
from lab.runs.case import Case, Job
from lab.runs.search import Search
from lab.runs.sources import PathLike, load_source
from lab.runs.trace import Trace
from lab.runs.verdict import UNFINISHED, Coverage, Verdict, outcome_of
from lab.sandbox import WorkerStopped, isolated, seconds_left
from lab.simulator import Schedule, SourceError


@dataclass(eq=False, repr=False)
class Report(Verdict):
    """A verdict, with the run that shows it."""

    trace: Trace | None = None
    """The run that failed, or else the largest. None if the kernel never ran, or the run was too large to keep."""
    description: Mapping[str, Any] | None = None
    """The launch that was worked out for a task, as a description to edit."""

    checks: Sequence[Report] = ()
    """Of a whole file: one report for each function that launches kernels, and for each kernel that none launches."""
    kernels: tuple[str, ...] = ()
    function: str = ""
    """Of one of those: the kernels that it is about, and the function that launches them."""

    @classmethod
    def of(cls, trace: Trace) -> Report:
        kept, assumed = trace if trace.recording.is_whole else None, trace.case.assumed
        report = cls(**vars(trace.verdict), trace=kept, description=(assumed and assumed.description) or None)
        report.findings = [_in_its_kernel(finding, trace) for finding in report.findings]
        return report

    def without_trace(self) -> Verdict:
        return Verdict(**{own.name: getattr(self, own.name) for own in fields(Verdict)})

    @property
    def drawn(self) -> Trace | None:
        """The run that shows the first finding best."""
        return self.trace and (self.trace.harmed or self.trace)

    @property
    def counts(self) -> Counts | None:
        return self.trace.counts if self.trace else None

    def worded(self, voice: Voice | Language) -> Self:
        return replace(super().worded(voice), checks=[own.worded(voice) for own in self.checks])

    @property
    def headlines(self) -> list[str]:
        """One line for each kernel, and for each function that could not be followed."""
        names = dict.fromkeys(name for own in self.checks for name in own.kernels)
        names |= dict.fromkeys(finding.kernel for finding in self.findings if finding.kernel)
        return [f"{name}: {self._headline(name)}" for name in names if self.checks]

    def _headline(self, name: str) -> str:
        if findings := [finding for finding in self.findings if finding.kernel == name]:
            titles = "; ".join(dict.fromkeys(finding.title for finding in findings))
            return f"incomplete ({titles})." if outcome_of(findings) == "incomplete" else f"{titles}."
        checks = sorted((own for own in self.checks if name in own.kernels), key=_urgency)
        own = checks[0] if checks[0].findings else checks[-1]
        if own.findings:
            return f"no finding of its own, but {own.function} does not pass."
        checked = {"right": "its result is right", "not checked": "its result was not checked"}
        launched = f" as {own.function} launches it" if own.function else ""
        return f"no findings{launched}, and {checked.get(own.result, 'rounding leaves its result open')}."

    def as_json(self) -> dict[str, Any]:
        checks = [
            {"kernels": list(own.kernels), "function": own.function or None} | own.as_json() for own in self.checks
        ]
        return super().as_json() | ({"checks": checks} if checks else {})

    def __repr__(self) -> str:
        if len(self.checks) < 2:
            return "\n".join([*self.headlines, super().__repr__()])
        sections = (f"{own._title}\n{own!r}" for own in self.checks)
        return "\n\n".join(["\n".join(self.headlines), *sections])

    @property
    def _title(self) -> str:
        launched = f", launched by {self.function}" if self.function and self.kernels else self.function
        return f"== {listing(self.kernels)}{launched}"


def _in_its_kernel(finding: Finding, trace: Trace) -> Finding:
    kernels = (launch.kernel for launch in trace.recording.launches if finding.step in launch.steps)
    return replace(finding, kernel=next(kernels, finding.kernel))


def check(
    source_or_path: PathLike | Source | Sequence[PathLike],
    task: str | None = None,
    *,
    op: Any = "sum",
    dtype: Any = None,
    n: int | None = None,
    group_size: int | None = None,
    groups: int | None = None,
    scratch: int | None = None,
    kernel: str | None = None,
    data: Any = None,
    input: str | None = None,
    output: str | None = None,
    args: Mapping[str, Any] | None = None,
    launch: Description | Mapping[str, Any] | PathLike | None = None,
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[PathLike] = (),
    undefines: Iterable[str] = (),
    std: str | None = None,
    warp_width: int | None = None,
    seed: int = 0,
    schedule: Schedule | None = None,
    ticks: int | None = None,
    seconds: float | None = None,
    repair_seconds: float | None = None,
    watch: bool = False,
) -> Report:
    """Runs a kernel on the simulator, on data that exposes faults, and reports what it finds.

    Args:
        source_or_path: OpenCL C, or the file that holds it. In a list, other files may come before it.
        task: Such as `total`, `partials`, `inclusive-scan`, `rows` or `softmax`. With neither a task nor a launch,
            the lab reads from the kernel what its outputs hold, and checks that.
        op: An operator's name, `compose` (which does not commute), or a `lab.Operator`.
        dtype: The type to work in, as NumPy or C names it. The kernel's own by default.
        n, group_size, groups: The launch. Awkward sizes are swept if `n` is left open.
        scratch: The elements of each local argument. By default one a work-item, or as many as the kernel fills.
        kernel: Which of several kernels to check. All of them by default.
        data: Input to try before the lab's own.
        input, output, args: The names of those buffers, and values of other parameters, where the kernel leaves doubt.
        launch: Instead of a task: a `lab.Description`, its dict, or the path of its file.
        defines, include_dirs, undefines: As a compiler's -D, -I and -U.
        std: The version of OpenCL C, such as `CL1.2`. `CL3.0` by default.
        warp_width: The lanes of a sub-group. By default 32, and also 8 and 64 for a kernel that uses sub-groups.
        seed: Varies the data.
        schedule: The order of groups and work-items to try first. It has a warp width and a seed of its own.
        ticks, seconds: Limits on the instructions of each launch, and on the whole check.
        repair_seconds: The limit on trying changes to a kernel that fails. With 0, none is tried.
        watch: Records the work-items' variables in the report's trace.
    """
    if task is not None and launch is not None:
        raise LabError("Give either a task, such as task='total', or a launch description, but not both.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise LabError(f"The seed must be a whole number of at least 0, not {seed!r}.")
    source = load_source(source_or_path, defines, include_dirs, std, undefines)
    first = schedule or Schedule(32 if warp_width is None else warp_width, seed=seed)
    job: Job
    if launch is None:
        dtype = type_named(dtype) if isinstance(dtype, str) else dtype
        job = Task(
            task, op, dtype, n, group_size, groups, scratch, kernel, data, input=input, output=output, args=args or {}
        )
    else:
        job = description = as_description(launch)
        description.call_functions(first.seed)
    try:
        search = Search(first, ticks, watch, varies_width=schedule is None and warp_width is None, shows_harm=True)
        repair_seconds = limits.REPAIR_SECONDS if repair_seconds is None else repair_seconds
        return isolated(_check_file, source, job, search, repair_seconds, seconds=seconds)
    except WorkerStopped as error:
        return Report([Finding("step-limit", None, str(error), file=source.name)])


def described_plan(
    source_or_path: PathLike | Source,
    launch: Description | Mapping[str, Any] | PathLike,
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[PathLike] = (),
) -> Plan:
    """The plan that a description stands for, to run or to time."""
    return described_case(load_source(source_or_path, defines, include_dirs), as_description(launch)).plan


def described_case(source: Source, description: Description) -> Case:
    """Compiling a user's source is a job for a worker."""
    return isolated(description.cases, source)[0]


def as_description(launch: Any) -> Description:
    if isinstance(launch, Description):
        return launch
    return Description.from_dict(launch, Path()) if isinstance(launch, Mapping) else Description.load(launch)


def check_job(source: Source, job: Job, search: Search, repair_seconds: float = 0) -> Report:
    """It compiles a user's source, so call it in a worker."""
    try:
        with errors_in(source.language):
            trace = with_repair(search.first_failure(job.cases(source)), source, job, search, repair_seconds)
            return Report.of(trace).worded(source.language)
    except SourceError as error:
        return not_compiled(source, error)


def _check_file(source: Source, job: Job, search: Search, repair_seconds: float) -> Report:
    report = _check_subjects(source, job, search, repair_seconds)
    if all(finding.kind != "compile-error" for finding in report.findings):
        return report
    from lab.compiler.missing import missing_macros

    missing = missing_macros(source, job.kernel if isinstance(job, Task) else None)
    return _lacking(report, missing).worded(source.language) if missing else report


def _lacking(report: Report, missing: dict[str, str]) -> Report:
    """A file that lacks nothing but its host's macros is valid. The lab only cannot run it."""
    options = " ".join(f"-D {shlex.quote(f'{name}={kind}')}" for name, kind in missing.items())
    lines = listing([f"`#define {name} {kind}`" for name, kind in missing.items()], most=len(missing))
    message = say(
        "the file uses {names}, and does not define {them}. If your host gives {them} to the compiler, {how}, with the "
        "host's own {values}. If it does not, the file will not compile.",
        names=listing([name.partition("(")[0] for name in missing]),
        them="them" if len(missing) > 1 else "it",
        values="values" if len(missing) > 1 else "value",
        how=either(f"check again with {options}", page=f"put {lines} above the kernel"),
    )
    findings = [
        replace(own, kind="unsupported", message=message) if own.kind == "compile-error" else own
        for own in report.findings
    ]
    return replace(report, findings=findings, checks=[_lacking(own, missing) for own in report.checks])


def _check_subjects(source: Source, job: Job, search: Search, repair_seconds: float) -> Report:
    if not isinstance(job, Task):
        return check_job(source, job, search, repair_seconds)
    try:
        with errors_in(source.language):
            source = macros.defining(source, macro := macros.size_macro(source, job))
            found = subjects(source, job)
    except SourceError as error:
        return not_compiled(source, error)
    checks, longest = list[Report](), 0.0
    for subject in found:
        start = time.process_time()
        try:
            if seconds_left() < 2 * longest:  # A worker that runs out of time loses what it has found.
                raise LabError(say("The time for this file ran out. Check it alone, with <--kernel>."))
            report = _checked(source, subject, replace(search, coverage=Coverage()), repair_seconds)
        except LabError as error:
            if len(found) == 1 and not job.is_open:
                raise
            report = Report([Finding("unsupported", None, error.text, file=source.name)])
        spent = time.process_time() - start
        longest, repair_seconds = max(longest, spent), max(repair_seconds - spent * (not report.ok), 0)
        checks.append(_about(source, subject, _with_macro(report, macro)).worded(source.language))
    return checks[0] if len(checks) == 1 and (job.task or not found[0].kernels) else _together(checks)


def _checked(source: Source, subject: Subject, search: Search, repair_seconds: float) -> Report:
    if subject.job is None:
        return Report()
    report = check_job(source, subject.job, search, repair_seconds)
    if isinstance(subject.job, Task) and report.outcome == "finding" and report.assumed:
        return _with_doubts(report, source, subject.job, search)
    return report


def _with_doubts(report: Report, source: Source, task: Task, search: Search) -> Report:
    """A guess must raise no false alarm. So a fault that may be the guess's own says what it rests on."""
    first, *rest = report.findings
    assumed = report.trace.case.assumed if report.trace else None
    if assumed and assumed.doubts and first.kind not in AT_ANY_LAUNCH:
        if task.task:
            return replace(report, findings=[first.only("with the launch that the lab guessed"), *rest])
        message = say(
            "the lab cannot tell how this kernel is launched. {doubts} Its guess led to {title}.",
            doubts=join(" ", assumed.doubts),
            title=first.title,
        )
        finding = Finding("unsupported", None, message, file=source.name)
        return replace(report, findings=[finding], comparison=UNFINISHED, notes=[], trace=None)
    for other in others(task, source, first) if report.trace and not report.trace.case.stretch else ():
        try:
            tried = check_job(source, other.task, replace(search, watch=False, coverage=Coverage()))
        except LabError:
            continue
        if tried.ok and (tried.result == "right" or report.result == "not checked"):
            first = first.only(other.condition) if other.condition else first
            return replace(report, findings=[first, *rest], notes=[*report.notes, other.note])
    return report


def _with_macro(report: Report, macro: dict[str, str]) -> Report:
    """For one that the lab has guessed."""
    for name, value in macro.items():
        note = say(
            "The file does not define {name}, so the lab took it for the <group> size, {value}. If your host does not "
            "define it either, the kernel will not compile. Give its value with {how}.",
            name=name, value=value, how=either("-D", page="#define"),
        )  # fmt: skip
        findings = [finding.only(say("with {name} as {value}", name=name, value=value)) for finding in report.findings]
        description = report.description and {**report.description, "defines": macro}
        report = replace(report, findings=findings, notes=[*report.notes, note], description=description)
    return report


def _about(source: Source, subject: Subject, report: Report) -> Report:
    """Each finding gets its kernel."""
    own = subject.kernels[0] if len(subject.kernels) == 1 and subject.job else subject.function or None

    def kernel(finding: Finding) -> str | None:
        return name if (name := listed_name(source, finding.kernel or "")) in subject.kernels else own

    findings = [replace(finding, kernel=kernel(finding)) for finding in (*report.findings, *subject.findings)]
    return replace(
        report,
        findings=findings,
        notes=[*report.notes, *subject.notes],
        kernels=subject.kernels,
        function=subject.function,
    )


def _together(checks: list[Report]) -> Report:
    """With the run and the result of the first that fails, or else of the first whose result was checked."""
    ordered = sorted(checks, key=_urgency)
    shown = min(ordered, key=lambda own: (own.outcome != "finding", own.result == "not checked", not own.trace))
    findings = list[Finding]()
    for own in ordered:  # Several functions may launch one faulty kernel. Only the run that is shown has steps.
        said = {(one.kernel, one.title) for one in findings}
        new = (one for one in own.findings if (one.kernel, one.title) not in said)
        findings += new if own is shown else (replace(one, step=None) for one in new)
    notes = list(dict.fromkeys(note for own in checks for note in own.notes))
    checked = {name for own in checks if own.result != "not checked" or own is shown for name in own.kernels}
    left_out = {f"the result of {name}" for own in checks for name in own.kernels if name not in checked}
    coverage = replace(shown.coverage, skipped=shown.coverage.skipped | left_out)
    return replace(shown, findings=findings, notes=notes, checks=checks, coverage=coverage)


def _urgency(report: Report) -> int:
    return ("fail", "incomplete", "not checked", "no guarantee", "pass").index(report.status)


def not_compiled(source: Source, error: SourceError) -> Report:
    finding = from_error(error, source.name)
    if source.name.endswith(".py") and finding.kind == "compile-error":
        more = say(
            " The program may complete this text as it runs. To check that, run `lab watch {name}`.", name=source.name
        )
        finding = replace(finding, kind="unsupported", message=finding.message + more)
    return Report([finding.worded(source.language)])
