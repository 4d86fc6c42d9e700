"""`lab.trace`: one run on the simulator, and all that can be read from it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

import numpy as np

from lab import limits
from lab.analysis.counts import Counts
from lab.analysis.findings import Finding
from lab.devices import SIMULATOR, Device, execute, on_host
from lab.errors import LabError
from lab.library.destination import delivered
from lab.library.reductions import problem_into
from lab.plan import Plan
from lab.problem import Problem
from lab.runs.case import Case
from lab.runs.judge import judge_observed, judge_outputs
from lab.runs.observing import Observed, examine, observe
from lab.runs.strategy import strategy_case
from lab.runs.verdict import Result, Verdict
from lab.sandbox import isolated
from lab.simulator import Recording, Schedule, TraceTooLong, fits_a_recording, record
from lab.simulator.recording import Printed
from lab.strategies import Strategy, get_strategy, make_plan, on_able_device
from lab.translation import chosen_language

_PROBLEM_KEYWORDS = "axis domain layout factors into fill initial dtype map scan exclusive keepdims"


@dataclass(eq=False)
class Trace:
    """A recording, and all that follows from it, which is worked out on first use."""

    recording: Recording
    problem: Problem | None = None
    """If a strategy ran: the problem that it solves."""
    _: KW_ONLY
    given_case: Case | None = None
    like: Recording | None = None
    """A whole recording of the same launches, which lends its tolerance if this one is abridged."""
    first_picture: Any = field(default=None, init=False)
    """The `Picture` on which a view opens, if a worker has drawn it ahead."""
    harmed: Trace | None = field(default=None, init=False)
    """If this run gets away with a race: the smallest run whose result that race spoils."""

    @classmethod
    def of(cls, case: Case, schedule: Schedule, watch: bool = False, ticks: int | None = None) -> Trace:
        return cls(record(case.plan, schedule, watch=watch, ticks=ticks), case.problem, given_case=case)

    @classmethod
    def observed(cls, case: Case, schedule: Schedule, ticks: int | None = None, like: Recording | None = None) -> Trace:
        """Good for a verdict alone, since its recording may be abridged."""
        return cls._of_seen(case, observe(case.plan, schedule, ticks=ticks), like)

    @classmethod
    def _of_seen(cls, case: Case, seen: Observed, like: Recording | None = None) -> Trace:
        trace = cls(seen.run, case.problem, given_case=case, like=like)
        trace.seen = seen
        return trace

    @classmethod
    def of_any_size(
        cls, case: Case, schedule: Schedule, watch: bool = False, ticks: int | None = None, seen: Observed | None = None
    ) -> Trace:
        """With a whole recording, if that fits. A run that has been `seen` is repeated only to keep more of it."""
        has_all = seen and seen.run.is_whole and not watch
        if not has_all and fits_a_recording(case.plan):
            with suppress(TraceTooLong):
                return cls.of(case, schedule, watch, ticks)
        return cls._of_seen(case, seen or observe(case.plan, schedule, ticks=ticks))

    @cached_property
    def seen(self) -> Observed:
        return examine(self.recording)

    @cached_property
    def case(self) -> Case:
        return self.given_case or (strategy_case(self.problem, self.plan) if self.problem else Case(self.plan))

    @property
    def plan(self) -> Plan:
        return self.recording.plan

    @property
    def strategy(self) -> str | None:
        return self.plan.notes.get("strategy")

    @property
    def printed(self) -> list[Printed]:
        return self.recording.printed

    @cached_property
    def value(self) -> Any:
        """The result. Without a problem: the output in its logical shape, or a dict of them."""
        return self.case.value(self.recording.outputs)

    @cached_property
    def shown_value(self) -> Any:
        """The same for a reader, with "?" wherever garbage has a say."""
        run = self.recording
        garbage = {name: run.final_tags[name] < 0 for name in run.outputs}
        if not any(flags.any() for flags in garbage.values()):
            return self.value
        filled = (
            {name: np.where(garbage[name], fill((), data.dtype), data) for name, data in run.outputs.items()}
            for fill in (np.zeros, np.ones)
        )
        return _where_alike(*map(self.case.value, filled))

    @cached_property
    def counts(self) -> Counts:
        return Counts(self.recording)

    def counts_with(self, warp_width: int | None = None, banks: int = 32, segment_bytes: int = 128) -> Counts:
        """The counts of the same run on other hardware."""
        hardware = warp_width, banks, segment_bytes
        return self._counted.setdefault(hardware, Counts(self.recording, *hardware))

    @cached_property
    def _counted(self) -> dict[tuple[int | None, int, int], Counts]:
        return {}

    @cached_property
    def verdict(self) -> Verdict:
        return judge_observed(self.case, self.seen, self.like)

    @property
    def findings(self) -> list[Finding]:
        return self.verdict.findings

    @property
    def notes(self) -> list[str]:
        return self.verdict.notes

    @property
    def result(self) -> Result:
        return self.verdict.result

    def __repr__(self) -> str:
        return f"Trace({self.strategy or self.plan.launches[0].kernel}, value={_brief(self.shown_value)})"

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        return resolve_name("lab.views.trace_view:show")(self)._repr_mimebundle_(include, exclude)


def _where_alike(one: Any, other: Any) -> Any:
    if isinstance(one, dict):
        return {name: _where_alike(part, other[name]) for name, part in one.items()}
    if isinstance(one, tuple):
        return tuple(map(_where_alike, one, other))
    texts = [a if a == b else "?" for a, b in zip(*(map(str, np.ravel(own)) for own in (one, other)), strict=True)]
    return np.array(texts, object).reshape(np.shape(one))[()]


def _brief(value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return str(value)
    return np.array2string(value, threshold=8, edgeitems=3, formatter={"object": str})


def trace(
    x: Any,
    op: Any = "sum",
    *,
    strategy: str | Strategy = "auto",
    group_size: int | None = None,
    warp_width: int = 32,
    schedule: Schedule | None = None,
    source: str | None = None,
    watch: bool = False,
    language: str | None = None,
    **keywords: Any,
) -> Trace:
    """Runs a strategy on the simulator and records all that it does.

    Args:
        x, op, strategy, group_size: As for `lab.reduce`. A scan's strategy makes it a scan.
        warp_width: The lanes of a warp, from 4 to 64.
        schedule: The order in which groups and work-items run. It has a warp width of its own.
        source: Text that replaces the strategy's kernel file.
        watch: Records the work-items' variables too.
        language: `"cuda"` simulates the strategy's CUDA text. The default is `"opencl"`, or what `use_language` chose.
        keywords: Those of `lab.reduce` or `lab.scan`, such as `axis` or `exclusive`, and the strategy's options.
    """
    schedule = schedule or Schedule(warp_width)
    if keywords.pop("device", None) not in (None, "simulator", SIMULATOR):
        raise LabError("Only the simulator records a trace. Leave device= out.")
    device = SIMULATOR.with_warp_width(schedule.warp_width)
    out = keywords.pop("out", None)
    problem = _problem_of_call(x, op, strategy, out, keywords)
    plan = on_host(make_plan(problem, strategy, device, group_size, **keywords))
    traced = Trace.of(strategy_case(problem, plan, source, language=chosen_language(language)), schedule, watch)
    if out is not None:
        delivered(traced.value, out)
    return traced


def run(
    x: Any,
    op: Any = "sum",
    *,
    strategy: str | Strategy = "auto",
    device: Device | str | None = None,
    group_size: int | None = None,
    **keywords: Any,
) -> Verdict:
    """Runs a strategy on a device, and judges the result. The arguments are those of `lab.trace`."""
    out = keywords.pop("out", None)
    problem = _problem_of_call(x, op, strategy, out, keywords)

    def on(chosen: Device) -> Verdict:
        plan = on_host(make_plan(problem, strategy, chosen, group_size, **keywords))
        return run_case(strategy_case(problem, plan), chosen)

    verdict = on_able_device(problem, device, on)
    delivered(verdict.comparison.value, out)
    return verdict


def run_case(case: Case, device: Device) -> Verdict:
    """The simulator records the run if it can, and so finds hazards too. A user's code runs in a worker."""
    if device.is_simulator and max(buffer.size for buffer in case.plan.buffers) <= 4 * limits.PICTURE_ELEMENTS:
        return Trace.of(case, Schedule(device.warp_width)).verdict
    if all(launch.source.trusted for launch in case.plan.launches):
        return judge_outputs(case, execute(case.plan, device), device)
    return judge_outputs(case, isolated(execute, case.plan, device, capped=device.is_simulator), device)


def _problem_of_call(x: Any, op: Any, strategy: str | Strategy, out: Any, keywords: dict[str, Any]) -> Problem:
    """Takes its keywords out, which leaves the strategy's options."""
    asked = {name: keywords.pop(name) for name in _PROBLEM_KEYWORDS.split() if name in keywords}
    asked.setdefault(
        "scan", asked.get("exclusive", False) if strategy == "auto" else get_strategy(strategy).family == "scan"
    )
    return problem_into(out, strategy, x, op, **asked)
