"""Moves a finding from the kernel in which it shows to the line of the host that causes it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lab.analysis.clues import Overrun, overruns, read_from
from lab.analysis.findings import Finding
from lab.hosts.cuda import causes
from lab.hosts.cuda.causes import Cause, Started, Stored, Transfer
from lab.hosts.followed.contents import Contents
from lab.hosts.followed.parts import Part, Trial
from lab.hosts.followed.steps import Array, Look, Step
from lab.hosts.watch.calls import Place
from lab.hosts.watch.conflicts import HOST_NOUN
from lab.hosts.watch.ranges import Ranges
from lab.program.errors import Site
from lab.report import say
from lab.simulator.recording import Recording, Region


class _Unfilled(NamedTuple):
    """What the host leaves in an array that it does not fill."""

    unwritten: Ranges
    given: Transfer | None
    first_writer: int
    """Among the launches of the plan."""


@dataclass(frozen=True)
class Blame:
    """Arrays go by their names in the plan."""

    launches: tuple[Started, ...]
    arrays: Mapping[str, Stored]
    unfilled: Mapping[str, _Unfilled]
    of_missed_inputs: Cause | None
    of_outputs: Mapping[str, Cause]

    @classmethod
    def of(cls, trial: Trial, part: Part, names: Mapping[Array, str], contents: Mapping[Array, Contents]) -> Blame:
        facts = _Facts(trial, part, names, contents)
        launches, arrays = tuple(map(facts.started, sorted(part.steps))), dict(facts.arrays())
        return cls(launches, arrays, dict(facts.unfilled()), next(facts.short_grids(), None), dict(facts.passed_over()))

    def __call__(self, finding: Finding, run: Recording) -> Finding:
        if not (cause := self._of_a_hazard(finding, run) or self._of_a_wrong_result(finding)):
            return finding
        lines = tuple(sorted({*finding.related_lines, *filter(None, [finding.line])} - {cause.place.line}))
        return replace(
            finding, line=cause.place.line, message=cause.message, related_lines=lines, shows_on=finding.line
        )

    def _of_a_hazard(self, finding: Finding, run: Recording) -> Cause | None:
        k = next((k for k, record in enumerate(run.launches) if finding.step in record.steps), None)
        if k is None or not (launch := run.plan.launches[k]).fits_a_device:
            return None
        started, line = self.launches[k], finding.line
        name, cell = read_from(run, finding, "global") or ("", 0)
        if (own := self.unfilled.get(name)) and k <= own.first_writer:
            return causes.of_garbage(self.arrays[name], own.unwritten, own.given, started, launch.args, cell, line)
        match overrun := dict(overruns(run, [finding])).get(finding):
            case Overrun(region=Region(is_dynamic=True)):
                return causes.of_shared_bytes(started, launch.shared_bytes, overrun, line)
            case Overrun(region=Region(name=name, space="global")) if name in self.arrays:
                return causes.of_overrun(self.arrays[name], started, launch.args, overrun, line)
        return None

    def _of_a_wrong_result(self, finding: Finding) -> Cause | None:
        if finding.kind not in ("missed-input", "wrong-value") or not finding.output:
            return None
        name, cell = finding.output
        if not (cause := self.of_outputs.get(name) or (self.of_missed_inputs if finding.missed else None)):
            return None
        shown = say(" In this run, {name}[{cell}] is wrong.", name=name, cell=cell)
        return cause._replace(message=cause.message + shown)


class _Facts:
    """What a trial run shows of one part."""

    def __init__(
        self, trial: Trial, part: Part, names: Mapping[Array, str], contents: Mapping[Array, Contents]
    ) -> None:
        self._trial, self._part, self._names = trial, part, names
        self._contents = {
            array: own for array, own in contents.items() if array.allocation.site and array.allocation.size
        }

    def arrays(self) -> Iterator[tuple[str, Stored]]:
        return ((self._names[array], self._stored(array)) for array in self._contents)

    def unfilled(self) -> Iterator[tuple[str, _Unfilled]]:
        steps = sorted(self._part.steps)
        for array, contents in self._contents.items():
            if contents.is_garbage.any() and self._trial.is_read_first(array, steps):
                first = steps.index(min(self._using(array, "writes"), default=steps[-1]))
                unwritten = Ranges.where(contents.is_garbage, array.dtype.itemsize)
                yield self._names[array], _Unfilled(unwritten, _given(array), first)

    def short_grids(self) -> Iterator[Cause]:
        for array in self._contents:
            readers = self._using(array, "reads")
            if not (array.is_data and readers and (given := _given(array))):
                continue
            is_unread = ~self._trial.uses[readers[0]][array].reads
            is_unread[int(given.where.stops[-1]) // array.dtype.itemsize :] = False
            for k in readers[1:] if is_unread.any() else ():
                is_unread &= ~self._trial.uses[k][array].reads
            facts = self._stored(array), given, Ranges.where(is_unread, array.dtype.itemsize), self.started(readers[0])
            if causes.is_a_block_short(*facts) and not self._trial.launches[readers[0]].is_hosts:
                yield causes.of_unread_inputs(*facts)

    def passed_over(self) -> Iterator[tuple[str, Cause]]:
        """The host reads the input of its last launch, which an earlier launch of the same kernel wrote."""
        trial, events = self._trial, self._trial.steps.all
        last = max(k for k, step in enumerate(trial.launches) if not step.is_hosts)
        after = next(k for k, event in enumerate(events) if event is trial.launches[last]) + 1
        looks = [event for event in events[after:] if isinstance(event, Look)]
        written = [array for array, use in trial.uses[last].items() if len(use.writes)]
        copied = (array for event in events[after:] if isinstance(event, Step) for array in event.arrays)
        if not written or not {*copied, *(look.array for look in looks)}.isdisjoint(written):
            return
        for look in looks:
            writers = self._using(look.array, "writes") if look.array in trial.uses[last] else []
            if look.site and writers and self.started(writers[-1]).kernel == self.started(last).kernel:
                launches = self.started(last), [array.name for array in written], self.started(writers[-1])
                yield self._names[look.array], causes.of_unread_result(_place(look.site), *launches)

    def _using(self, array: Array, how: str) -> list[int]:
        uses = self._trial.uses
        return [k for k in sorted(self._part.steps) if array in uses[k] and len(getattr(uses[k][array], how))]

    def _stored(self, array: Array) -> Stored:
        own = array.allocation
        assert own.site and own.size is not None
        return Stored(self._names[array], own.size, array.dtype.itemsize, _place(own.site), own.is_managed)

    def started(self, k: int) -> Started:
        launch, site = self._trial.launches[k].launch, self._trial.launches[k].site
        number, threads = (
            sum(not step.is_hosts for step in self._trial.launches[: k + 1]),
            math.prod(launch.global_size),
        )
        return Started(number, launch.kernel, _place(site), threads, threads // math.prod(launch.local_size))


def _given(array: Array) -> Transfer | None:
    if not (upload := array.last_upload):
        return None
    noun = "fill" if upload.is_fill else HOST_NOUN if array.allocation.is_managed else "copy"
    starts, stops = np.array([piece[:2] for piece in upload.pieces]).T
    is_apart = starts[1:] != stops[:-1]
    return Transfer(noun, _place(upload.site), Ranges(starts[np.r_[True, is_apart]], stops[np.r_[is_apart, True]]))


def _place(site: Site) -> Place:
    return Place(site.file, site.main_line)
