"""Gives the cases of any job what their outputs appear to hold, or what the caller's task says."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from lab.hosts.description.expect import Expect
from lab.hosts.description.launches import Host
from lab.hosts.purpose.purpose import Measure, Purpose, Purposes
from lab.hosts.purpose.reading import read_purposes
from lab.plan import Buffer, Plan, Source, Storage
from lab.runs.case import AllOf, Case, Expectation, Job
from lab.runs.kernel import NORMS, TASKS

_MOST_READINGS, _MOST_INPUTS = 3, 2**16


@dataclass(eq=False)
class Purposeful:
    """The purposes are read once, at one size. They then hold for all sizes, and for a copy with a repair."""

    job: Job
    task: str | None = None
    op: Any = "sum"
    _read: tuple[Purposes, list[str]] | None = None
    """With the names of the outputs there. A host that swaps buffers may end in another one at another size."""
    _source: Source | None = None

    def cases(self, source: Source) -> Iterator[Case]:
        cases = list(self.job.cases(source))
        self._read = self._read or self._purposes(cases)
        self._source = self._source or source
        # A fault may have hidden the purpose. A copy is then read anew, as the user's next check would read it.
        read = self._read if self._read[0].known or source == self._source else self._purposes(cases)
        for case in cases:
            yield self._expecting(case, *read)

    def has_a_purpose(self, source: Source) -> bool:
        self._read = self._read or self._purposes(list(self.job.cases(source)))
        return bool(self._read[0].known)

    def _purposes(self, cases: list[Case]) -> tuple[Purposes, list[str]]:
        """A case with several whole groups tells most. With one, a scan of each would look like a scan of all."""
        plans = [case.plan for case in sorted(cases, key=_obscurity, reverse=True)[::-1]]
        readings = ((read_purposes(plan), plan) for plan in plans[:_MOST_READINGS])
        purposes, plan = next(((own, plan) for own, plan in readings if own), (Purposes(), plans[0]))
        if purposes.remarks and not purposes.known and (small := min(plans, key=_inputs)) is not plan:
            # A fault between groups spoils the look of a softmax or a norm. A small launch still has that look.
            own = read_purposes(small)
            if own and own.known and all(purpose.task in NORMS for purpose in own.known):
                purposes, plan = own, small
        return self._as_asked(purposes, plan) if self.task else purposes, _outputs(plan)

    def _as_asked(self, purposes: Purposes, plan: Plan) -> Purposes:
        """The reading only says where the input and the results lie."""
        task, inputs = str(self.task), [buffer for buffer in plan.buffers if buffer.is_input]
        alike = [own for own in purposes.known if own.task == task or (own.task, task) == ("total", "partials")]
        if alike:
            return Purposes((alike[-1] if task in NORMS else replace(alike[-1], op=self.op, more={}, others=()),))
        if not inputs or not _outputs(plan) or not (task in TASKS or (task == "softmax" and plan.launches[1:])):
            return Purposes()
        source = max(inputs, key=lambda buffer: buffer.elements).name
        found = purposes.known[-1] if purposes.known else Purpose(task, self.op, source, _outputs(plan)[-1])
        return Purposes((Purpose(task, self.op, found.input, found.output, count=found.count),))

    def _expecting(self, case: Case, purposes: Purposes, outputs: list[str]) -> Case:
        plan, parts = case.plan, list[Expectation]()
        buffers, names = {buffer.name: buffer for buffer in plan.buffers}, _outputs(plan)
        arguments = {launch.kernel: launch.args for launch in reversed(plan.launches)}
        free, kept = dict(case.free), []
        for purpose in purposes.known if len(names) == len(outputs) else ():
            if purpose.output not in names:
                purpose = replace(purpose, output=names[outputs.index(purpose.output)])
            is_plain_total = (purpose.task, purpose.first, self.task) == ("total", None, None)
            if is_plain_total and "op" not in purpose.more and buffers[purpose.output].elements > 1:
                purpose = replace(purpose, task="partials")  # At this size the host reads more than one.
            has_inputs = all(name in buffers and buffers[name].is_input for name in (purpose.input, *purpose.others))
            if has_inputs and (part := _expectation(purpose, buffers, arguments)):
                parts.append(part)
                kept.append(purpose)
        for name in free:
            if bounds := purposes.range_of(name, buffers[name].dtype):
                lowest = max(bounds[0], (free[name] or bounds)[0])  # A host may give no negative values.
                free[name] = None if self.task else (min(lowest, bounds[1]), bounds[1])
            else:
                free[name] = free[name] or (1, 9)
        expectation = replace(purposes, known=tuple(kept)).apparent(AllOf.of(parts))
        return replace(case, plan=replace(plan, buffers=tuple(buffers.values())), expectation=expectation, free=free)


def _inputs(plan: Plan) -> int:
    return max((buffer.elements for buffer in plan.buffers if buffer.is_input), default=0)


def _obscurity(case: Case) -> tuple[bool, ...]:
    count = _inputs(case.plan)
    launch = max(case.plan.launches, key=lambda own: own.fits_a_device * math.prod(own.global_size))
    size, is_large = math.prod(launch.local_size), count > _MOST_INPUTS
    return is_large, math.prod(launch.global_size) == size, bool(count % size), bool(case.stretch)


def _outputs(plan: Plan) -> list[str]:
    return [buffer.name for buffer in plan.buffers if buffer.is_output]


def _expectation(purpose: Purpose, buffers: dict[str, Buffer], arguments: dict[str, Any]) -> Expectation | None:
    """It gives the inputs in `buffers` the shapes that go with it."""
    source, output = buffers[purpose.input], buffers[purpose.output]
    n, length = ((own or Measure(source.elements)).at(arguments) for own in (purpose.count, purpose.length))
    if not n or not length:
        return None
    n = min(n, source.size)
    is_all = purpose.first is None and not output.is_input
    if (content := purpose.expect(n, length, output.elements if is_all else output.size)) is None:
        return None
    shaped = {}
    for name in (purpose.input, *purpose.others):
        shape: tuple[int, ...] = (n // length, length) if purpose.is_by_rows else (n,)
        shape = shape[1:] if purpose.task in NORMS and name != purpose.input else shape
        if math.prod(shape) > buffers[name].size:
            return None
        shaped[name] = replace(buffers[name], storage=Storage(shape, (length, 1)[-len(shape) :]))
    buffers |= shaped
    if not is_all and "at" not in content and output.name not in shaped:
        shaped[output.name] = replace(output, storage=None)
    expectation = Expect(content, Host(buffers | shaped, {}), None).read()
    return expectation if isinstance(expectation, Expectation) else None
