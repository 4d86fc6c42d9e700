"""Builds a CUDA program, runs it with the caller's rights, answers its calls, and reports on it."""

from __future__ import annotations

import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lab.errors import LabError
from lab.gpus import DEFAULT_GPU, Gpu, get_gpu
from lab.hosts.cuda import properties
from lab.hosts.cuda.host import BadAddress, Stop
from lab.hosts.cuda.memory import Memory
from lab.hosts.cuda.runtime import Runtime
from lab.hosts.cuda.streams import Streams
from lab.hosts.native import blame
from lab.hosts.native.building import Program, build
from lab.hosts.native.clock import Clock
from lab.hosts.native.holdings import holding
from lab.hosts.native.process import Call, Process
from lab.hosts.native.refusals import Refusal
from lab.hosts.native.report import ProgramReport, failure_finding, host_finding, what_failed
from lab.hosts.native.simulated import SimulatedDevice
from lab.hosts.watch import gaps
from lab.hosts.watch.calls import Place
from lab.hosts.watch.report import WatchCoverage
from lab.hosts.watch.watcher import Surround, Watcher
from lab.program.errors import SourceError
from lab.report import say
from lab.runs.sources import read_text
from lab.sandbox import in_this_process

_READS_EXPLAINED = 8


def run_program(
    paths: Sequence[Path],
    arguments: Sequence[str] = (),
    *,
    defines: Mapping[str, object] | None = None,
    include_dirs: Sequence[Path] = (),
    gpu: str | Gpu | None = None,
    on_wait: Callable[[int], object] = bool,
    around_launch: Surround = nullcontext,
    **options: Any,
) -> ProgramReport:
    """`options` are those of `subprocess.Popen`, such as `stdout` and `cwd`. A GPU's name asks for estimates."""
    chosen = get_gpu(gpu or DEFAULT_GPU)
    properties.properties(chosen)
    report = ProgramReport(coverage=WatchCoverage(language="cuda"), gpu=chosen.name, lists_estimates=gpu is not None)
    with TemporaryDirectory(prefix="lab-") as folder, in_this_process():
        try:
            program = build(paths, defines or {}, include_dirs, Path(folder), on_wait)
        except Refusal as refusal:
            report.findings.append(host_finding(refusal.kind, refusal.place, refusal.message))
            report.texts, report.is_built = {path.name: read_text(path) for path in paths}, False
            return report.worded("cuda")
        report.texts = {name: read_text(path) for name, path in program.paths.items()}
        watcher = Watcher(around_replay=around_launch, so_far=report, gives_results=True)
        _Run(
            program,
            Process(program.executable, program.statements, arguments, **options),
            watcher,
            Clock(chosen, gpu is not None),
            report,
        ).finish()
    return report.worded("cuda")


class _Run:
    def __init__(
        self, program: Program, process: Process, watcher: Watcher, clock: Clock, report: ProgramReport
    ) -> None:
        self._program, self._process, self._watcher, self._clock, self._report = (
            program,
            process,
            watcher,
            clock,
            report,
        )
        self._memory, streams = Memory(), Streams(watcher.order)
        self._device = SimulatedDevice(process, self._memory, streams, watcher, clock)
        self._runtime = Runtime(process, self._device, self._memory, streams, clock.gpu, program.sources)
        self._place = Place(program.sources[0].name, 0)
        """Of the last call."""

    def finish(self) -> None:
        is_stopped = False
        try:
            for call in self._process.calls():
                self._process.answer(self._answer(call))
        except Stop as stop:
            is_stopped = not stop.signal
            self._process.stop(stop.signal)
        except BaseException as error:
            self._process.kill()
            if not isinstance(error, KeyboardInterrupt | ConnectionError):
                raise
            is_stopped = True
            self._watcher.miss(gaps.INTERRUPTED, self._place)
        finally:
            status = self._process.wait()
        self._report.exit_status = None if is_stopped else status
        self._conclude()

    def _answer(self, call: Call) -> int:
        self._place = place = call.statement.place if call.statement.place.line else self._place
        if call.name == "signal":
            return self._signal(place, *call.words)
        errors = self._runtime.errors
        last = errors.last
        try:
            word = self._runtime.answer(call.name, call.words, call.statement._replace(place=place))
        except BadAddress:
            message = say(
                "the host crashes in this call, since a pointer that it gives is wrong or has fewer bytes behind it "
                "than the call counts. Give the address of a variable with &, and let each malloc count bytes."
            )
            self._watcher.add(host_finding("out-of-bounds", place, message))
            raise Stop(signal.SIGSEGV) from None
        except LabError as error:
            if isinstance(error, SourceError) and error.site and error.kind == "compile-error":
                self._watcher.add(host_finding(error.kind, Place(error.site.file, error.site.line), error.message))
            else:
                self._watcher.miss(gaps.of_error(error), place)
            raise Stop from None
        if errors.last and errors.last is not last:
            self._device.add_step("failure", place, what_failed(errors.last))
        elif call.name.startswith("wait_"):
            self._device.add_step("wait", place, "the host waits")
        self._device.guard()
        return word

    def _signal(self, place: Place, number: int, address: int, stack: int) -> int:
        if number in (signal.SIGSEGV, signal.SIGBUS) and self._device.host_uses(address, place):
            return 0
        allocation = self._memory.find(address)
        if allocation and self._runtime.computing:
            self._watcher.miss(gaps.functor_of(self._runtime.computing), place)
            raise Stop
        related = (allocation.freed_at or allocation.place) if allocation else None
        kind, message = blame.crash(number, address, stack, allocation)
        self._watcher.add(host_finding(kind, place, message, related))
        raise Stop(number)

    def _conclude(self) -> None:
        """A failed call is no fault if the program asks about it, and then does without it or launches anew."""
        report, device, failures = self._report, self._device, self._runtime.errors.failures.values()
        faults = [
            failure
            for failure in failures
            if not failure.is_asked
            or report.exit_status != 0
            or (failure.kernel and failure.kernel not in self._runtime.launched)
        ]
        report.findings[:0] = map(failure_finding, faults)
        report.unmeant = device.ledger.notes(has_ended_well=not report.findings)
        for _, place, _ in list(device.unprinted)[:1] if report.exit_status == 0 else []:
            report.unmeant[place] = say(
                "what this launch prints is never shown, since the program ends without waiting for it. "
                "Call cudaDeviceSynchronize() after it."
            )
        handled = {failure.place: what_failed(failure) for failure in failures if failure not in faults}
        report.notes[:0] = [
            say("line {line} of {file}: {note}", note=note, **place._asdict())
            for place, note in (report.unmeant | handled).items()
        ]
        for library, place in self._runtime.libraries.items():
            note = "{library} (first on line {line}) was computed by the lab's stand-in on the host, not by a kernel."
            report.notes.append(say(note, library=library, line=place.line))
        if self._clock.has_been_read:
            note = "The times of events are estimates for the {gpu}, with no commands overlapping. None was measured."
            report.notes.append(say(note, gpu=report.gpu))
        reads = list(device.reads.values())[-_READS_EXPLAINED:]
        report.origins = [holding(read, self._watcher.lineage, device.ledger) for read in reads]
        device.timeline.holdings = [(read.place, held) for read, held in zip(reads, report.origins, strict=True)]
        report.timeline = device.timeline
