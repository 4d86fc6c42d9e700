"""Takes a kernel's launches from its own file, by following the functions of the host that make them.

None of the user's code runs natively. `building.py` compiles the host code to IR, and `machine.py` runs that against
the lab's CUDA runtime.

1. Compile (`building.py`). A name from a missing header is declared as unknown, and a function that still has an error
   is left out.
2. Run (`machine.py`, `loops.py`, `library.py`). What is read or timed is unknown. Both sides of an unknown branch are
   tried, unless one uses the device. The middle of a long loop is jumped over.
3. Note (`course.py`, `recorder.py`). The runtime checks each call, and a device that runs nothing notes it.
4. Guess (`numbers.py`, `contents.py`). Only an unknown that decides a launch gets a number, and an unknown array data.
5. Plan (`steps.py`, `parts.py`, `cases.py`). One trial run shows what each launch reads and writes. That gives the
   parts that stand alone, with their inputs and outputs, and the host's lines behind their faults (`blame.py`).
6. Vary (`sweep.py`, `scaling.py`). A count is swept. A large constant size is made smaller in a copy of the text.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from lab.analysis.findings import Finding, listing
from lab.compiler import cuda_file
from lab.hosts.followed.building import HostCode, host_code, launching_functions, named_kernels
from lab.hosts.followed.cases import Key
from lab.hosts.followed.graph import STUB
from lab.hosts.followed.numbers import Finder, Numbers
from lab.hosts.followed.steps import Steps
from lab.hosts.followed.sweep import Sweep
from lab.plan import Launch, Source
from lab.program.errors import SourceError
from lab.report import say
from lab.runs.case import Assumptions, Case, Job


@dataclass(frozen=True)
class Followed:
    """A function that launches, or one of its parts if they have nothing to do with each other."""

    function: str
    line: int
    kernels: tuple[str, ...]
    """With their templates' arguments, in the order of their first launches."""
    job: Job | None = None
    """None if it could not be followed, or if a launch is refused. Its kernels are then still to be checked."""
    findings: tuple[Finding, ...] = ()
    """About the host itself."""
    launches: tuple[Launch, ...] = ()
    """As far as they are known, without their arguments."""
    reason: str = ""
    """Why it could not be followed."""
    notes: tuple[str, ...] = ()


class _Stated(NamedTuple):
    n: int | None
    group_size: int | None
    kernel: str | None
    args: tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class _Job:
    """Given another text, such as one with a repair, it follows that."""

    stated: _Stated
    which: tuple[str, int, Key]
    lines: tuple[int | None, ...]
    """Of the findings that the host has had from the start."""

    def cases(self, source: Source) -> list[Case]:
        found = _followed(source, self.stated)
        findings = (finding for own in found.all if own.function == self.which[0] for finding in own.findings)
        if self.which not in found.cases or any(finding.line not in self.lines for finding in findings):
            raise SourceError("unsupported", f"the lab could not follow {self.which[0]}.")
        return found.cases[self.which]


class _Found(NamedTuple):
    all: list[Followed]
    cases: dict[tuple[str, int, Key], list[Case]]


def follow(
    source: Source,
    n: int | None = None,
    group_size: int | None = None,
    kernel: str | None = None,
    args: Mapping[str, Any] | None = None,
) -> list[Followed]:
    """It compiles a user's source, so call it in a worker. With `kernel`, only the parts that launch it are given."""
    if source.language != "cuda":
        return []
    numbers = tuple((name, value) for name, value in (args or {}).items() if isinstance(value, int | float))
    return _followed(source, _Stated(n, group_size, kernel, numbers)).all


@lru_cache(maxsize=4)
def _followed(source: Source, stated: _Stated) -> _Found:
    found, file = _Found([], {}), cuda_file(source)
    if not (functions := launching_functions(file)):
        return found
    try:
        code, reason = host_code(source), "the lab cannot compile it"
    except SourceError as error:
        lost, reason = list(functions), f"the lab cannot compile it ({error.message.rstrip('.')})"
    else:
        lost = [name for name in functions if name == "main" and "@main" not in code.calls.launching]
        for symbol in entry_points(code):
            found.all.extend(_of_function(source, code, symbol, stated, found))
    for name in ["main"] if "main" in lost else lost:
        found.all.append(_unfollowed(source, name, functions[name], named_kernels(file, name), reason))
    return _Found([own for own in found.all if _launches(source, own.kernels, stated.kernel)], found.cases)


def as_launched(source: Source, name: str | None) -> str | None:
    """A template that is named without arguments gets those of its launch in the file. None is the only kernel."""
    if source.language != "cuda":
        return name
    file = cuda_file(source)
    key, arguments = file.find(name or next(iter(file.kernels), "")) or ("", "")
    if not key or arguments or not file.template_parameters(key) or (not name and len(file.kernels) > 1):
        return name
    launched = (kernel for own in follow(source) for kernel in own.kernels)
    return next((kernel for kernel in launched if _launches(source, (kernel,), key)), name)


def entry_points(code: HostCode) -> list[str]:
    """The functions that lead to a launch, and that no other calls."""
    calls, module = code.calls, code.calls.module
    launching = [symbol for symbol in module.functions if symbol in calls.launching and STUB not in symbol]
    called = {callee for symbol in calls.launching for callee in calls.named.get(symbol, ()) if callee != symbol}
    is_own = module.debug.is_own
    return [own for own in launching if own not in called and is_own(module.functions[own].metadata.get("!dbg"))]


def _launches(source: Source, kernels: tuple[str, ...], wanted: str | None) -> bool:
    find = cuda_file(source).find
    if wanted is None or (asked := find(wanted)) is None:
        return wanted is None
    own = (found for found in map(find, kernels) if found)
    return any(key == asked[0] and _plain(asked[1]) in ("", _plain(arguments)) for key, arguments in own)


def _plain(arguments: str) -> str:
    return arguments.replace(" ", "").replace("U", "")


def _unfollowed(source: Source, function: str, line: int, kernels: list[str], reason: str) -> Followed:
    message = say(
        "the lab could not follow {function}, as {reason}. So it guessed how the kernels are launched. "
        "To check the program's own launches, run `lab watch {file}`.",
        function=function, reason=reason, file=source.name,
    )  # fmt: skip
    findings = (Finding("unsupported", line, message, file=source.name),) if function == "main" else ()
    return Followed(function, line, tuple(kernels), findings=findings, reason=message)


def _of_function(source: Source, code: HostCode, symbol: str, stated: _Stated, found: _Found) -> Iterator[Followed]:
    name, line = code.name_of(symbol), code.site_of(symbol).main_line
    instances = [kernel for own in code.calls.reached(symbol) if STUB in own and (kernel := code.kernel_of(own))]
    kernels = instances or named_kernels(cuda_file(source), name)
    if not _launches(source, tuple(kernels), stated.kernel):
        return
    try:
        yield from list(_parts(source, code, symbol, stated, found, kernels))
    except SourceError as error:
        lost = _unfollowed(source, name, line, kernels, error.message.rstrip("."))
        yield replace(lost, findings=()) if error.kind == "compile-error" else lost  # The kernel's check says that.


def _parts(
    source: Source, code: HostCode, symbol: str, stated: _Stated, found: _Found, kernels: list[str]
) -> Iterator[Followed]:
    name, line = code.name_of(symbol), code.site_of(symbol).main_line
    choices = list(Finder(code, source, symbol).numbers(dict(stated.args), stated.group_size))
    for k, numbers in enumerate(choices):
        course = numbers.course
        launches = tuple(step.launch for step in Steps(source, course.commands, []).launches if not step.is_hosts)
        if course.stuck or not (course.shapes or course.findings or numbers.choices or name != "main"):
            reason, site = course.stuck or ("it ends before it launches", None)
            yield replace(
                _unfollowed(source, name, site.main_line if site else line, kernels, reason), launches=launches
            )
            return
        if not course.shapes:
            continue
        sweep = Sweep(source, symbol, numbers).run(stated.n)
        findings, notes = tuple(sweep.findings), tuple(sweep.notes.values())
        if sweep.gap:
            yield replace(_unfollowed(source, name, line, kernels, sweep.gap), launches=launches)
        elif not sweep.cases:
            yield Followed(name, line, tuple(kernels), None, findings, launches)
        for key, cases in sweep.cases.items():
            own = tuple(dict.fromkeys(_kernels_of(cases)))
            found.cases[name, k, key] = [replace(case, assumed=_assumed(numbers, sweep, line, case)) for case in cases]
            of_part = tuple(launch for launch in launches if launch.kernel in own)
            job = _Job(stated, (name, k, key), tuple(finding.line for finding in sweep.findings))
            yield Followed(name, line, own, job, findings, of_part, notes=notes)
            findings, notes = (), ()


def _kernels_of(cases: list[Case]) -> Iterator[str]:
    launches = (launch for case in cases for launch in case.plan.launches)
    return (launch.kernel for launch in launches if launch.fits_a_device)


def _assumed(numbers: Numbers, sweep: Sweep, line: int, case: Case) -> Assumptions:
    sentence = say("the launches are those of {function}, on line {line}.", function=numbers.function, line=line)
    chosen = [f"{name} = {numbers.given[name]:,}" for name in (*numbers.blocks, *numbers.choices)]
    if chosen := chosen + [f"{name} = 0.5" for name in sorted(numbers.course.guessed)]:
        sentence += say(" The lab chose {chosen}.", chosen=listing(chosen))
    left_out = list(sweep.left_out)
    if numbers.course.has_streams:
        left_out.append("the order of its streams, which `lab watch` checks")
    return Assumptions(sentence, {}, (), tuple(left_out))
