"""Expectations that are plain values: typed in, read from a file, or computed from the inputs."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lab.analysis.diagnosis.known import CAUSES
from lab.analysis.diagnosis.positions import misplaced
from lab.analysis.diagnosis.trail import Difference
from lab.analysis.findings import Finding
from lab.analysis.outputs import wrong_value
from lab.plan import Array, Buffer, Plan
from lab.report import join
from lab.runs.case import Expectation, Outputs
from lab.runs.comparison import compare, worst
from lab.runs.following import followed
from lab.runs.tolerance import Tolerance, of_any_arithmetic
from lab.runs.verdict import Comparison
from lab.simulator import Recording

_SHOWN_INPUTS = 16

Rule = Callable[[Plan], Outputs | None]
"""Gives the expected outputs for a plan's inputs, or None if they are not known for those."""


@dataclass(frozen=True, eq=False)
class Values(Expectation):
    plan: Plan
    """Its outputs are the ones that are compared."""
    expected: Outputs
    """Every cell of each, padding included."""
    tolerance: Tolerance | None
    """None allows for the rounding that the problem itself calls for."""
    rule: Rule | None = field(default=None, kw_only=True)
    only: Buffer | None = field(default=None, kw_only=True)
    """The one output that is compared, if not all are."""

    @property
    def _outputs(self) -> list[Buffer]:
        if self.only:
            return [self.only]
        return [buffer for buffer in self.plan.buffers if buffer.is_output and buffer.name in self.expected]

    def on(self, inputs: Mapping[str, Buffer]) -> Expectation | None:
        plan = replace(self.plan, buffers=tuple(with_data_of(inputs, buffer) for buffer in self.plan.buffers))
        expected = self.rule(plan) if self.rule else None
        return None if expected is None else replace(self, plan=plan, expected=expected)

    def compare(self, outputs: Outputs, run: Recording | None) -> Comparison:
        return worst([self._of_buffer(buffer, outputs, run) for buffer in self._outputs])

    def _of_buffer(self, buffer: Buffer, outputs: Outputs, run: Recording | None) -> Comparison:
        cells = buffer.cells().ravel()
        got, wanted = outputs[buffer.name][cells], self.expected[buffer.name][cells]
        inputs = sum(other.elements for other in self.plan.buffers if other.is_input)
        comparison = compare(got, wanted, self.tolerance or of_any_arithmetic(buffer, inputs, None))
        if comparison.result == "right" or self.tolerance or run is None or not run.is_whole:
            return comparison
        return compare(got, wanted, of_any_arithmetic(buffer, inputs, run))

    def difference(self, run: Recording) -> Difference:
        """In the first output that is wrong."""
        compared = ((buffer, self._of_buffer(buffer, run.outputs, run)) for buffer in self._outputs)
        buffer, comparison = next(pair for pair in compared if pair[1].wrong)
        cells, wrong, k = buffer.cells().ravel(), len(comparison.wrong), comparison.wrong[0]
        expected = comparison.expected[k].astype(buffer.dtype)  # A reference may be more precise than the kernel.
        sentence = f"{buffer.name}[{cells[k]}] is {comparison.value[k]!s}, but should be {expected!s}"
        sentence += f" ({wrong:,} of {buffer.elements:,} cells are wrong)." if wrong > 1 else "."
        return Difference(buffer.name, cells, comparison.expected, list(comparison.wrong), sentence)

    def explain_gap(self, run: Recording) -> Finding | None:
        return followed(run, self.difference(run), [misplaced])

    def explain(self, run: Recording, comparison: Comparison) -> Finding:
        difference = self.difference(run)
        return followed(run, difference, CAUSES) or wrong_value(
            run, difference.buffer, difference.cell, difference.sentence + short_inputs(self.plan)
        )


def with_data_of(inputs: Mapping[str, Buffer], buffer: Buffer) -> Buffer:
    return replace(buffer, data=inputs[buffer.name].data) if buffer.name in inputs else buffer


def inputs_of(plan: Plan) -> dict[str, Array]:
    """Each in its logical shape."""
    return {b.name: b.data[b.cells()] for b in plan.buffers if b.is_input and b.data is not None}


def short_inputs(plan: Plan) -> str:
    """The inputs, if they are few enough to work through by hand."""
    inputs = inputs_of(plan)
    if any(values.size > _SHOWN_INPUTS for values in inputs.values()):
        return ""
    return join("", (f" {name} was [{', '.join(map(str, values.ravel()))}]." for name, values in inputs.items()))


def as_stored(buffer: Buffer, values: Array) -> Outputs:
    """Values in a buffer's logical order, at their cells."""
    stored = np.zeros(buffer.size, values.dtype)
    stored[buffer.cells().ravel()] = values.ravel()
    return {buffer.name: stored}


@dataclass
class Remembered:
    """A rule that cannot travel to a worker, such as a user's function. Its answers so far do."""

    rule: Rule | None
    answers: dict[bytes, Outputs | None] = field(default_factory=dict)

    def __call__(self, plan: Plan) -> Outputs | None:
        key = hashlib.sha256(b"".join(values.tobytes() for values in inputs_of(plan).values())).digest()
        if key not in self.answers and self.rule:
            self.answers[key] = self.rule(plan)
        return self.answers.get(key)

    def __getstate__(self) -> dict[str, Any]:
        return {"rule": None, "answers": self.answers}
