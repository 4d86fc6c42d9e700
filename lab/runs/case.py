"""A plan, and what is expected of it. A strategy, a task, a launch description and an exercise each give one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from lab.analysis.findings import Finding
from lab.plan import Array, Buffer, Plan, Source
from lab.problem import Problem
from lab.runs.comparison import worst
from lab.runs.verdict import Comparison
from lab.simulator import Recording
from lab.strategies import read_value

Outputs = Mapping[str, Array]
Bounds = tuple[float, float]
"""The lowest and the highest value that an input may hold."""


class Expectation(ABC):
    """What a plan should compute."""

    @abstractmethod
    def compare(self, outputs: Outputs, run: Recording | None) -> Comparison:
        """`run` is a recording of the same launches, if there is one. It tells how deep the kernel is."""

    @abstractmethod
    def explain(self, run: Recording, comparison: Comparison) -> Finding:
        """Why the first wrong result of this run is wrong."""

    def explain_gap(self, run: Recording) -> Finding | None:
        """Why an output has a cell that is never written, if what is expected there tells."""
        return None

    def on(self, inputs: Mapping[str, Buffer]) -> Expectation | None:
        """The same for other data in these buffers. None if the answer is known for the given data alone."""
        return None

    def telling_data(self, buffer: Buffer, bounds: Bounds | None, seed: int) -> Iterable[tuple[str, Array]]:
        """Named sets of data for an input, if the usual ones would not show its faults."""
        return ()


@dataclass(frozen=True, eq=False)
class AllOf(Expectation):
    """Several results, such as the scan of each block and the blocks' totals."""

    parts: Sequence[Expectation]

    @staticmethod
    def of(parts: Sequence[Expectation]) -> Expectation | None:
        parts = [own for part in parts for own in (part.parts if isinstance(part, AllOf) else [part])]
        return AllOf(parts) if len(parts) > 1 else next(iter(parts), None)

    def compare(self, outputs: Outputs, run: Recording | None) -> Comparison:
        return worst([part.compare(outputs, run) for part in self.parts])

    def explain(self, run: Recording, comparison: Comparison) -> Finding:
        compared = ((part, part.compare(run.outputs, run)) for part in self.parts)
        return next(part.explain(run, own) for part, own in compared if own.wrong)

    def on(self, inputs: Mapping[str, Buffer]) -> Expectation | None:
        parts = [own for part in self.parts if (own := part.on(inputs))]
        return AllOf(parts) if len(parts) == len(self.parts) else None

    def telling_data(self, buffer: Buffer, bounds: Bounds | None, seed: int) -> Iterable[tuple[str, Array]]:
        return [one for part in self.parts for one in part.telling_data(buffer, bounds, seed)]


@dataclass(frozen=True)
class Assumptions:
    """How the lab read a kernel whose launch it worked out."""

    sentence: str
    description: Mapping[str, Any]
    """The same as a launch description."""
    doubts: tuple[str, ...]
    """What it had to guess with nothing to go by. They are named if the kernel fails."""
    left_out: tuple[str, ...]


class Stretch(NamedTuple):
    """Of a launch that the lab adds to a sweep, far from its sizes. It is run once, and only if it can be."""

    condition: str
    """Nothing promises that the kernel is used so. A finding therefore begins with these words."""
    ticks: int


@dataclass(frozen=True, eq=False)
class Case:
    plan: Plan
    expectation: Expectation | None = None
    problem: Problem | None = None
    """If the plan is a strategy's: the problem that it solves."""
    data: str | None = ""
    """What a message calls the input. None if the plan only has room for one, which the checker is to fill."""
    title: str = ""
    """What a message calls the launch, if it is one of several sizes."""
    free: Mapping[str, Bounds | None] = field(default_factory=dict)
    """The inputs that the checker may fill with data of its own."""
    assumed: Assumptions | None = None
    stretch: Stretch | None = None
    condition: str = ""
    """Nothing promises that the kernel is used so. If only such cases fail, the finding begins with these words."""
    blame: Callable[[Finding, Recording], Finding] | None = None
    """Moves a finding to the host's line that causes it, if there is one."""

    def value(self, outputs: Outputs) -> Any:
        """A strategy's result. Of any other plan: the output in its logical shape, or a dict of them."""
        if self.problem is not None:
            return read_value(self.problem, self.plan, outputs)
        values = {b.name: outputs[b.name][b.cells()] for b in self.plan.buffers if b.is_output}
        return next(iter(values.values())) if len(values) == 1 else values


class Job(Protocol):
    """How a user's kernel is to be run: a task, a launch description, or a run of an exercise."""

    def cases(self, source: Source) -> Iterable[Case]:
        """At least one, and the smallest first."""
