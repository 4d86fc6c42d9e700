"""The expectation that an output is a reduction or a scan of an input."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from lab.analysis import provenance
from lab.analysis.diagnosis import Mismatch, diagnose
from lab.analysis.diagnosis.carries import carry, tile_start
from lab.analysis.diagnosis.known import Cause
from lab.analysis.diagnosis.numerics import not_finite
from lab.analysis.diagnosis.partial import wrong_total
from lab.analysis.diagnosis.trail import Difference
from lab.analysis.findings import Finding
from lab.analysis.outputs import name_cells, survey_outputs
from lab.devices import SIMULATOR, execute
from lab.floats import HALVES, is_float
from lab.plan import Array, Buffer
from lab.problem import Fold, Problem, has_reference, reference
from lab.problem.reference import UFUNCS, rounds
from lab.report import say
from lab.runs.case import Expectation, Outputs
from lab.runs.comparison import compare, compare_with_problem
from lab.runs.following import followed
from lab.runs.tolerance import Depth, Tolerance, of_unknown_operator
from lab.runs.verdict import Comparison
from lab.simulator import Recording
from lab.strategies import make_plan

_SURVEYED_OUTPUTS = 12
_answers: WeakKeyDictionary[Problem, Any] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Reduction(Expectation):
    problem: Problem
    source: Buffer
    """The buffer that holds the problem's data."""
    result: Buffer
    has_partials: bool = False
    """The host is to combine the cells of `result`."""
    tolerance: Tolerance | None = None
    """Takes the place of the bound on rounding, where the data is known to need none."""
    _: KW_ONLY
    places: Array | None = None
    """Row k lists the cells of `result` that hold result k. None if they hold the results in their own order."""
    more_roundings: int = 0
    """Those that a term meets before it is combined."""
    divisor: int = 1
    """Turns a sum of whole numbers into their mean, which C rounds towards zero."""

    def on(self, inputs: Mapping[str, Buffer]) -> Reduction:
        source = inputs.get(self.source.name, self.source)
        assert source.data is not None
        data = source.data[source.cells()] if source.storage else source.data
        return replace(self, problem=replace(self.problem, data=data), source=source)

    @property
    def fold(self) -> Fold:
        return self.problem.fold

    @property
    def stated_depth(self) -> int | None:
        return None

    @property
    def _is_numpys(self) -> bool:
        """Whether NumPy has the operator. Any other has no reference but a serial kernel."""
        return has_reference(self.problem) and self.fold.part.name in UFUNCS

    @cached_property
    def expected(self) -> Any:
        problem = self.problem
        if self._is_numpys:  # A kernel gives the identity for no input, where NumPy has no minimum.
            has_none = not problem.size and problem.initial is None and self.fold.part.name in ("min", "max")
            answer = answer_to(replace(problem, initial=self.fold.identity) if has_none else problem)
            return answer if self.divisor == 1 else (answer - np.fmod(answer, self.divisor)) // self.divisor
        rows = problem.rows(problem.array).reshape(int(np.prod(problem.result_shape)), -1)
        values = [_by_kernel(Problem(row, self.fold, scan=problem.scan, exclusive=problem.exclusive)) for row in rows]
        return np.concatenate(values).reshape(-1 if problem.scan else problem.result_shape)

    def value(self, outputs: Outputs) -> Any:
        """The outputs, in the form of the expected value."""
        values = outputs[self.result.name][self._places]
        if self.has_partials and self._is_numpys:
            precise = values.astype(np.longdouble if is_float(values.dtype) else values.dtype)
            ufunc = UFUNCS[self.fold.part.name]
            with np.errstate(all="ignore"):
                values = ufunc.reduce(precise, 1, None if ufunc.__name__.startswith("logical") else precise.dtype)
        elif self.has_partials:
            values = np.concatenate([_by_kernel(Problem(row, self.fold.of_partials)) for row in values])
        return np.reshape(values, np.shape(self.expected))

    def compare(self, outputs: Outputs, run: Recording | None) -> Comparison:
        value, problem = self.value(outputs), self.problem
        if self.tolerance is not None:
            return compare(value, self.expected, self.tolerance)
        if not self._is_numpys:
            return compare(value, self.expected, of_unknown_operator(problem.inputs_per_result, self.fold.value_dtype))
        is_counted = run is not None and any(map(rounds, self.fold.members))
        counted = provenance.deepest(run) if run and is_counted else None
        if self.result.dtype in HALVES:  # A kernel that stores halves may well compute in them.
            part = replace(self.fold.part, operand_dtype=self.result.dtype)
            problem = replace(problem, fold=replace(self.fold, part=part))
        depth = Depth(counted, self.stated_depth, self.more_roundings)
        return compare_with_problem(problem, value, self.expected, depth)

    @cached_property
    def _places(self) -> Array:
        if self.places is not None:
            return self.places
        return self.result.cells().reshape((1, -1) if self.has_partials else (-1, 1))

    @cached_property
    def members(self) -> Array:
        """Row k lists the cells of `source` that result k takes. A scan has a row for each run of inputs."""
        problem, cells = self.problem, self.source.cells()
        if cells.size != problem.size:  # The buffer's storage describes the domain alone.
            problem = replace(problem, data=cells.reshape(problem.domain_shape), domain=None)
        rows = problem.rows(cells.reshape(problem.shape))
        return rows.reshape(int(np.prod(rows.shape[:-1])), -1)

    @property
    def count(self) -> int:
        return self.members.size if self.problem.scan else len(self.members)

    def inputs(self, k: int) -> Array:
        """The cells of `source` that result k takes, in order."""
        row, place = divmod(k, self.members.shape[1]) if self.problem.scan else (k, None)
        cells: Array = self.members[row, : None if place is None else place + (not self.problem.exclusive)]
        return cells

    def cells(self, k: int) -> list[int]:
        """Where result k lies."""
        return list(self._places[k].tolist())

    def first_wrong(self, comparison: Comparison) -> tuple[int, str]:
        """The first result that is wrong, and a sentence about its value."""
        wrong = sorted({k % self.count for k in comparison.wrong})  # A pair of results, as of minmax, counts once.
        k, cells = wrong[0], self.cells(wrong[0])
        subject = f"{name_cells(self.result, cells)} is"
        if self.has_partials and cells[1:]:
            which = f" {name_cells(self.result, cells)}" if self.count > 1 else ""
            subject = f"the {len(cells)} partial results{which} combine to"
        sentence = say(
            "{subject} {value}, but should be {expected}",
            subject=subject,
            value=self._shown(comparison.value, k),
            expected=self._shown(comparison.expected, k),
        )
        return k, sentence + (f" ({len(wrong):,} of {self.count:,} outputs are wrong)." if len(wrong) > 1 else ".")

    def explain(self, run: Recording, comparison: Comparison) -> Finding:
        k, sentence = self.first_wrong(comparison)
        cells, first_tag = self.cells(k), run.input_tags[self.source.name].start
        own = first_tag + int(self.members.flat[k]) if self.problem.scan else None
        mismatch = Mismatch(self.result.name, cells, sentence, first_tag + self.inputs(k), own, self.problem.initial)
        finding = diagnose(run, mismatch, self.fold)
        if own is not None and finding.missed and tile_start(run, finding.missed, own):
            carried = self.followed(run, comparison, [lambda trail: carry(trail, finding.missed, own)])
            finding = replace(carried, missed=finding.missed) if carried else finding
        elif finding.kind == "wrong-identity" and self.problem.initial is not None:
            finding = self.followed(run, comparison, [wrong_total]) or finding
        elif not np.isfinite(np.ravel(comparison.value)[k] if is_float(self.result.dtype) else 0):
            finding = self.followed(run, comparison, [not_finite]) or finding
        if self.problem.scan or self.has_partials or not 1 < self.count <= _SURVEYED_OUTPUTS:
            return finding
        wanted = {self.cells(k)[0]: first_tag + self.inputs(k) for k in range(self.count)}
        return replace(finding, message=finding.message + survey_outputs(run, self.result.name, wanted))

    def followed(self, run: Recording, comparison: Comparison, causes: Iterable[Cause]) -> Finding | None:
        """The first of these causes that fits, if each result has one cell."""
        if self._places.shape[1] > 1:
            return None
        wrong, sentence = sorted(comparison.wrong), self.first_wrong(comparison)[1]
        difference = Difference(self.result.name, self._places[:, 0], np.ravel(comparison.expected), wrong, sentence)
        return followed(run, difference, causes)

    def _shown(self, values: Any, k: int) -> str:
        """Result k, with no more digits than the kernel's own type has."""
        if isinstance(values, tuple):
            return f"({', '.join(self._shown(member, k) for member in values)})"
        value = np.ravel(values)[k]
        return str(value.astype(self.result.dtype) if is_float(self.result.dtype) and is_float(value.dtype) else value)


def answer_to(problem: Problem) -> Any:
    """Strategies that are timed on one large problem share its reference."""
    if problem not in _answers:
        _answers[problem] = reference(problem)
    return _answers[problem]


def identity(fold: Fold) -> Array:
    """The identity, as an array of one value."""
    if fold.identity is not None:
        return fold.identity.reshape(1)
    return _by_kernel(Problem(np.empty(0, fold.value_dtype), fold.of_partials))


def _by_kernel(problem: Problem) -> Array:
    # The data is the lab's or a kernel's, so it may lie outside an operator's domain, and says nothing of its laws.
    problem = replace(problem, fold=replace(problem.fold, claims=())) if problem.fold.claims else problem
    plan = make_plan(problem, "serial_scan" if problem.scan else "naive", SIMULATOR)
    return execute(plan, SIMULATOR)["result"][: problem.size if problem.scan else 1]
