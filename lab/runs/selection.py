"""The expectation that an output is the position of a minimum or maximum, or holds both extremes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from lab.analysis.diagnosis.known import Cause
from lab.analysis.diagnosis.positions import wrong_winner
from lab.analysis.findings import Finding
from lab.analysis.outputs import wrong_value
from lab.plan import Array
from lab.runs.case import Outputs
from lab.runs.comparison import compare
from lab.runs.reduction import Reduction, answer_to
from lab.runs.values import short_inputs
from lab.runs.verdict import Comparison
from lab.simulator import Recording

SELECTIONS = ("argmin", "argmax", "minmax")
TIES = ("first", "last", "any")
_ANY_TIE = ' If either position will do, add "ties": "any" to expect.'


@dataclass(frozen=True, eq=False)
class Selection(Reduction):
    """A position takes one cell. The extremes take two, the minimum first."""

    ties: str = field(default="first", kw_only=True)
    """Which of several equal winners has its position reported."""

    @cached_property
    def _winners(self) -> Array:
        """For each result, which of its inputs equal the one that wins."""
        rows = self.problem.rows(self.problem.array).reshape(self.count, -1)
        best = np.take_along_axis(rows, np.reshape(answer_to(self.problem), (-1, 1)), 1)
        winners: Array = (rows == best) | ((rows != rows) & (best != best))
        return winners

    @cached_property
    def expected(self) -> Any:
        if not self.fold.finds_position:
            return tuple(map(np.ravel, answer_to(self.problem)))
        from_the_end = self._winners.shape[1] - 1 - self._winners[:, ::-1].argmax(1)
        return from_the_end if self.ties == "last" else self._winners.argmax(1)

    def value(self, outputs: Outputs) -> Any:
        values = outputs[self.result.name][self._places]
        return values[:, 0] if self.fold.finds_position else tuple(values.T)

    def _is_winner(self, positions: Array) -> Array:
        is_winner: Array = (self._winners & (np.arange(self._winners.shape[1]) == positions[:, None])).any(1)
        return is_winner

    def compare(self, outputs: Outputs, run: Recording | None) -> Comparison:
        value = self.value(outputs)
        if self.fold.finds_position:
            is_accepted = self._is_winner(value) & (self.ties == "any")
            return compare(value, np.where(is_accepted, value, self.expected))
        if len(value) != 2:
            reason = f"A minimum and a maximum take two cells, and {self.result.name} has {len(value)}."
            return Comparison("wrong", reason, value, self.expected, np.inf, wrong=[0])
        return compare(value, self.expected)

    def explain(self, run: Recording, comparison: Comparison) -> Finding:
        k, sentence = self.first_wrong(comparison)
        if not self.fold.finds_position:
            sentence += f" {comparison.reason}" if len(comparison.value) != 2 else ""
            return wrong_value(run, self.result.name, self.cells(k)[0], sentence + short_inputs(run.plan))
        causes: list[Cause] = []
        if tags := run.input_tags.get(self.source.name):  # The rivals may also be the values of a formula.
            among = tags.start + self.inputs(k), self.fold.part.name.removeprefix("arg")
            causes.append(partial(wrong_winner, among=among))
        is_tie = self._is_winner(comparison.value)[k]
        sentence += f" Both inputs are equal, and the {self.ties} one counts." if is_tie else ""
        finding = self.followed(run, comparison, causes)
        finding = finding or wrong_value(run, self.result.name, self.cells(k)[0], sentence + short_inputs(run.plan))
        return replace(finding, message=finding.message + _ANY_TIE) if is_tie else finding
