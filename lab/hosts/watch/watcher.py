"""Keeps the state of a watch: it replays each launch, and carries what the launch did into the shadow memory."""

from __future__ import annotations

import math
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from lab import limits
from lab.analysis.clues import Cell, Overrun
from lab.analysis.findings import Finding
from lab.analysis.outputs import name_ranges
from lab.errors import LabError
from lab.hosts.watch import gaps, picture
from lab.hosts.watch.calls import Call, Parameter, Place, parameters_of, plan_of
from lab.hosts.watch.conflicts import Command, Conflict, Conflicts, Use
from lab.hosts.watch.gaps import Gap
from lab.hosts.watch.lineage import Lineage, name_inputs
from lab.hosts.watch.order import Order, Turn
from lab.hosts.watch.ranges import Ranges, Runs
from lab.hosts.watch.repeats import Repeats
from lab.hosts.watch.replay import Replay, replay
from lab.hosts.watch.report import HostFinding, WatchedFinding, WatchReport
from lab.hosts.watch.shadow import HOST, UNTRACED, UNWRITTEN, ShadowMemory, Span, View, mark_of
from lab.plan import Plan, Source
from lab.report import say
from lab.sandbox import isolated
from lab.simulator import Schedule

_READS_EXPLAINED = 3

Surround = Callable[[], AbstractContextManager[None]]
"""Gives a context for one replay, such as one that shows its progress."""

Blame = Callable[[WatchedFinding, Cell | Overrun | None], WatchedFinding]


class _Fault(NamedTuple):
    finding: WatchedFinding
    chain: picture.Chain


class _Read(NamedTuple):
    place: Place
    name: str
    first: int
    marks: Runs


class Watcher:
    """It is told of each command. `on_change` hears of each new finding and, with None, of any other change.

    With `gives_results` the program has no other device, so each launch runs for as long as it takes.
    """

    def __init__(
        self,
        on_change: Callable[[WatchedFinding | None], object] = bool,
        around_replay: Surround = nullcontext,
        so_far: WatchReport | None = None,
        gives_results: bool = False,
    ) -> None:
        self.memory, self.lineage, self.order = ShadowMemory(), Lineage(), Order()
        self.conflicts = Conflicts(self.order)
        self._on_change, self._around_replay = on_change, around_replay
        self._gives_results, self._repeats = gives_results, Repeats()
        self.so_far = so_far or WatchReport()
        """The report without what `report` works out at the end."""
        self._chain: picture.Chain = ()
        self._garbage: dict[int, _Fault] = {}
        """By the mark that the garbage has."""
        self._told: set[object] = set()
        self._reads: deque[_Read] = deque(maxlen=_READS_EXPLAINED)
        self._seconds_left: dict[object, float] = defaultdict(
            lambda: math.inf if gives_results else limits.REPLAY_SECONDS
        )
        self._parameters = cache(_parameters_or_gap)

    def report(self) -> WatchReport:
        origins = []
        for place, name, first, marks in self._reads:
            if inputs := name_inputs(self.lineage.inputs(marks) or {}, with_repeats=marks.size == 1):
                cells = name_ranges(name, first + np.arange(marks.size))
                origins.append(say("At {place}, {cells} came from {inputs}.", place=place, cells=cells, inputs=inputs))
        shown = self.so_far.picture if self.so_far.first_in_a_kernel else _picture(self._chain)
        return replace(self.so_far, origins=list(dict.fromkeys(origins)), picture=shown)

    def launch(self, call: Call, turn: Turn, place: Place, blame: Blame = lambda found, _: found) -> Replay | None:
        """None if it could not be run. `blame` may move a finding to the host's line that causes it."""
        key, parameters = (call.source, call.kernel), self._parameters(call.source, call.kernel)
        if isinstance(parameters, Gap) or self._seconds_left[key] <= 0:
            gap = parameters if isinstance(parameters, Gap) else gaps.out_of_time()
            self.skip(call.kernel, gap, place, call.views)
            return None
        command = Command("launch", place, turn, call.kernel, self.so_far.launches + 1)
        # If the program is ended during the replay, this is what its report must say.
        findings, unfinished = self.so_far.findings, _incomplete(gaps.INTERRUPTED, call.kernel, command.launch, place)
        findings.append(unfinished)
        self._on_change(None)
        start = time.monotonic()
        try:
            plan, spans = plan_of(call, parameters)
            arguments = plan, Schedule(call.warp_width), command.launch, call.is_generated, self._gives_results
            is_new = all(finding.kernel != call.kernel for finding in findings if finding is not unfinished)
            repair_seconds = limits.REPAIR_SECONDS if is_new else 0
            with self._around_replay():
                result = self._repeats.find(plan, spans) or isolated(
                    replay, *arguments, repair_seconds, seconds=self._seconds_left[key]
                )
        except Exception as error:
            findings.remove(unfinished)
            self._seconds_left[key] -= time.monotonic() - start  # A worker that fails does not tell its own time.
            self.skip(call.kernel, gaps.of_error(error), place, call.views)
            return None
        findings.remove(unfinished)
        self._seconds_left[key] -= result.seconds
        self._repeats.keep(spans, result)
        self._take(call, command, plan, spans, result, blame)
        return result

    def skip(self, kernel: str, gap: Gap, place: Place, views: Iterable[View]) -> None:
        """A launch that is not replayed may write any of its buffers."""
        self.so_far.coverage.launches += 1
        self._leave_out(kernel, gap, place)
        _may_be_written(views)

    def miss(self, gap: Gap, place: Place) -> None:
        """For a command that is no launch."""
        self.so_far.coverage.skipped.add(gap.reason)
        message = say("the lab could not check this command: {reason}. {remedy}", reason=gap.reason, remedy=gap.remedy)
        self._add(HostFinding(gap.kind, place.line, message, file=place.file, script=place), gap)

    def uses(self, command: Command, uses: Sequence[Use], may_be_held: bool) -> bool:
        """For a copy, a fill or a map. One that may wait for the host has no known place in the order.

        Tells whether it conflicts with another command.
        """
        if may_be_held:
            self.miss(gaps.USER_EVENT, command.place)
            return False
        conflicts = self.conflicts.add(command, uses)
        for conflict in conflicts:
            self._tell_conflict(conflict)
        return bool(conflicts)

    def add(self, finding: HostFinding) -> None:
        self._add(finding, (finding.kind, finding.script))

    def host_reads(self, span: Span, where: Ranges, place: Place) -> None:
        """Garbage that reaches the host is a fault."""
        shadow = span.shadow
        if not (shadow.name and where.size):
            return
        values = span.marks(where).values
        for mark in np.unique(values[values < 0]).tolist():
            self._tell(self._garbage[mark], say(" The host reads it back at {place}.", place=place))
        if len(where.starts) > 1 or where.size < shadow.itemsize:
            return
        span = span.part(int(where.starts[0]), where.size)
        marks, first = span.cell_marks(shadow.itemsize), span.start // shadow.itemsize
        self._reads.append(_Read(place, shadow.name, first, marks))
        if UNWRITTEN in marks.values and place not in self._told:
            cells = name_ranges(shadow.name, first + np.flatnonzero(marks.mask(UNWRITTEN)))
            note = say(
                "At {place}, the host reads back {cells}, which nobody has written. It must not use that.",
                place=place, cells=cells,
            )  # fmt: skip
            self._note(place, note)
            self._on_change(None)

    def _take(
        self, call: Call, command: Command, plan: Plan, spans: dict[str, Span], result: Replay, blame: Blame
    ) -> None:
        schedule, coverage = Schedule(call.warp_width), self.so_far.coverage
        coverage.launches += 1
        coverage.add(plan, None, str(schedule), call.warp_width)
        versions = {span.shadow: span.shadow.version for span in spans.values()}
        link = picture.Link(plan, schedule, spans, versions, frozenset(result.changed))
        self._chain = picture.extended(self._chain, link) if result.fits_a_picture else ()
        for buffer in plan.buffers:
            spans[buffer.name].shadow.name, spans[buffer.name].shadow.itemsize = buffer.name, buffer.dtype.itemsize
        before = {buffer.name: spans[buffer.name].cell_marks(buffer.dtype.itemsize) for buffer in plan.buffers}
        for conflict in self.conflicts.add(command, self._uses_of(call, plan, spans, result)):
            self._tell_conflict(conflict, call.source)
        self._take_findings(call, command, result, before, blame)
        if result.is_cut_short:
            self._leave_out(call.kernel, gaps.CUT_SHORT, command.place)
        else:
            coverage.whole += 1
        if not result.finished:
            _may_be_written(call.views)
        if result.graph is not None:
            self.lineage.add(command.launch, plan, result.graph, before, list(versions))
            for name, inputs in result.graph.input_tags.items():
                is_fresh, itemsize = before[name].mask(HOST), plan.buffer(name).dtype.itemsize
                marks = mark_of(command.launch, inputs.start + np.flatnonzero(is_fresh))
                spans[name].mark(Ranges.where(is_fresh, itemsize), Runs.of(marks, itemsize))
        for name, (where, marks) in result.changed.items():
            spans[name].mark(where, marks)
        self._on_change(None)

    def _uses_of(self, call: Call, plan: Plan, spans: dict[str, Span], result: Replay) -> list[Use]:
        """Two objects over the very same bytes are one buffer of the plan, so each gets the uses of both."""
        parameters, buffers = self._parameters(call.source, call.kernel), {span: name for name, span in spans.items()}
        assert not isinstance(parameters, Gap)
        uses = []
        for view, name in call.named_views(parameters).items():
            buffer = plan.buffer(buffers[view.span])
            if sum(other.span == view.span for other in set(call.views)) > 1:
                view = view._replace(may_read=True, may_write=True)
            itemsize = buffer.dtype.itemsize
            uses += [Use(verb, view, where, name, itemsize, line) for verb, line, where in result.touches[buffer.name]]
        return uses

    def _take_findings(
        self, call: Call, command: Command, result: Replay, before: dict[str, Runs], blame: Blame
    ) -> None:
        number = command.launch

        def traced_back(finding: Finding) -> tuple[_Fault, str]:
            """Garbage that an earlier launch left behind is that launch's fault."""
            if (cell := result.read_from.get(finding)) and (earlier := self._garbage.get(before[cell[0]].at(cell[1]))):
                where = {"number": number, "line": finding.line, "kernel": call.kernel}
                return earlier, say(" Launch {number} uses it, on line {line} of {kernel}.", **where)
            return _Fault(blame(_placed(finding, command, call.source), result.clue(finding)), self._chain), ""

        for finding in result.findings:
            self._tell(*traced_back(finding))
        for index, finding in enumerate(result.garbage):
            self._garbage[-int(mark_of(number, index))] = traced_back(finding)[0]
        for note in result.notes:
            self._note((call.kernel, note), say("In {kernel}: {note}", kernel=call.kernel, note=note))

    def _leave_out(self, kernel: str, gap: Gap, place: Place) -> None:
        self.so_far.coverage.gaps[kernel, gap.reason] += 1
        self._add(_incomplete(gap, kernel, self.so_far.launches, place), (kernel, gap))
        self._on_change(None)

    def _tell_conflict(self, conflict: Conflict, source: Source | None = None) -> None:
        kind, message, command, other, line = conflict
        if line and source:
            finding = _placed(Finding(kind, line, message, file=source.name), command, source)
            return self._tell(_Fault(finding, self._chain), "")
        place, launch = command.place, other if other and not command.kernel else command
        related = (other.place.line,) if other and other.place.file == place.file and other.place != place else ()
        found = HostFinding(
            kind, place.line, message, related, place.file, kernel=launch.kernel, launch=launch.launch, script=place
        )
        self._add(found, (kind, place, command.kernel, other and (other.place, other.kernel)))

    def _tell(self, fault: _Fault, sequel: str) -> None:
        finding = replace(fault.finding, message=fault.finding.message + sequel)
        if not self.so_far.first_in_a_kernel:
            self.so_far.picture = _picture(fault.chain)
        self._add(finding, (finding.file, finding.kernel, finding.kind, finding.line))

    def _add(self, finding: WatchedFinding, key: object) -> None:
        """A fault that recurs is reported once. Faults come before what could not be checked."""
        if key not in self._told:
            self._told.add(key)
            self.so_far.findings.append(finding)
            self.so_far.findings.sort(key=lambda found: found.is_incomplete)
            self._on_change(finding)

    def _note(self, key: object, note: str) -> None:
        if key not in self._told:
            self._told.add(key)
            self.so_far.notes.append(note)


def _parameters_or_gap(source: Source, kernel: str) -> list[Parameter] | Gap:
    """The driver has compiled the kernel, so what the simulator cannot compile is no fault of the program."""
    try:
        return parameters_of(source, kernel)
    except LabError as error:
        return gaps.of_error(error)


def _incomplete(gap: Gap, kernel: str, launch: int, place: Place) -> WatchedFinding:
    message = say("the lab could not check this launch: {reason}. {remedy}", reason=gap.reason, remedy=gap.remedy)
    return WatchedFinding(gap.kind, None, message, kernel=kernel, launch=launch, script=place)


def _placed(finding: Finding, command: Command, source: Source) -> WatchedFinding:
    code = "".join(source.text.split("\n")[finding.line - 1 : finding.line]).strip() if finding.line else ""
    place = command.place
    return WatchedFinding(
        **vars(replace(finding, kernel=command.kernel)), launch=command.launch, script=place, code=code
    )


def _may_be_written(views: Iterable[View]) -> None:
    for view in views:
        if view.may_write:
            view.span.overwrite(view.span.whole, UNTRACED)


def _picture(chain: picture.Chain) -> tuple[Plan, Schedule] | None:
    return (picture.joined(chain), chain[-1].schedule) if chain else None
