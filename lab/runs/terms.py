"""Expectations whose terms are computed from the inputs: a dot product, a mean, an integral, a histogram."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lab.analysis import provenance
from lab.analysis.diagnosis import Mismatch, diagnose
from lab.analysis.diagnosis.known import CAUSES, OF_ARITHMETIC
from lab.analysis.findings import Finding
from lab.analysis.outputs import wrong_value
from lab.errors import LabError
from lab.plan import Argument, Array, Buffer, Launch, Plan, Source
from lab.problem.c_types import c_name
from lab.problem.reference import UFUNCS
from lab.runs.case import Expectation, Outputs
from lab.runs.kernel import in_single_precision
from lab.runs.reduction import Reduction
from lab.runs.values import as_stored, short_inputs, with_data_of
from lab.runs.verdict import Comparison
from lab.simulator import Recording, SourceError, execute

_ROUNDINGS_OF_A_TERM = 16
"""A kernel may compute a term in another way than the formula does."""
_GROUP = 256


@dataclass(frozen=True, eq=False)
class Formula:
    """An expression in OpenCL C for each element. Only the simulator evaluates it."""

    text: str
    inputs: Mapping[str, Buffer]
    """By the names that they have in the text."""
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def on(self, inputs: Mapping[str, Buffer]) -> Formula:
        return replace(self, inputs={name: with_data_of(inputs, buffer) for name, buffer in self.inputs.items()})

    def values(self) -> Array:
        count, buffers, parameters, loads = math.prod(self.shape), [], "", ""
        for k, (name, buffer) in enumerate(self.inputs.items()):
            assert buffer.data is not None
            dtype = in_single_precision(buffer.dtype)
            data = np.broadcast_to(buffer.data[buffer.cells()], self.shape).astype(dtype).ravel()
            buffers.append(Buffer(f"input_{k}", dtype, count, data))
            parameters += f"global const {c_name(dtype)} *input_{k}, "
            loads += f"const {c_name(dtype)} {name} = input_{k}[element_]; "
        index = "" if "i" in self.inputs else "const long i = element_;"
        text = (
            f"kernel void formula({parameters}global {c_name(self.dtype)} *terms_, long count_) {{"
            f"const long element_ = get_global_id(0); if (element_ >= count_) return; {index} {loads}"
            f"terms_[element_] = (\n{self.text}\n); }}"
        )
        buffers.append(Buffer("terms", self.dtype, count, is_output=True))
        names: tuple[Argument, ...] = (*(buffer.name for buffer in buffers), np.int64(count))
        launch = Launch(Source("formula.cl", text), "formula", (count + -count % _GROUP,), (_GROUP,), names)
        try:
            return execute(Plan(tuple(buffers), (launch,)))["terms"].reshape(self.shape)
        except LabError as error:
            cause = error.message if isinstance(error, SourceError) else error
            raise LabError(f"In the launch description, {self.text!r:.80} cannot be computed: {cause}") from None


def names_in(text: str, inputs: Mapping[str, Buffer]) -> dict[str, Buffer]:
    words = set(re.findall(r"(?<![\w.])[A-Za-z_]\w*", text))
    return {name: buffer for name, buffer in inputs.items() if name in words}


@dataclass(frozen=True, eq=False)
class Terms(Expectation):
    """A reduction or a scan of a formula's values, or their mean."""

    formula: Formula
    shape: Reduction
    """The same reduction of any data. It says which terms each result takes, and where that lies."""
    is_mean: bool = False

    def on(self, inputs: Mapping[str, Buffer]) -> Expectation:
        return replace(self, formula=self.formula.on(inputs))

    @cached_property
    def _of_terms(self) -> Reduction:
        terms, problem = self.formula.values(), self.shape.problem
        if self.is_mean and terms.dtype.kind == "f":
            terms = terms / terms.dtype.type(problem.inputs_per_result)
        problem = replace(problem, data=terms)
        reduction = replace(self.shape, problem=problem, more_roundings=_ROUNDINGS_OF_A_TERM)
        return replace(reduction, divisor=problem.inputs_per_result if self.is_mean and terms.dtype.kind != "f" else 1)

    def compare(self, outputs: Outputs, run: Recording | None) -> Comparison:
        return self._of_terms.compare(outputs, run if self.formula.inputs else None)

    def explain(self, run: Recording, comparison: Comparison) -> Finding:
        reduction = self._of_terms
        k, sentence = reduction.first_wrong(comparison)
        name, cells = reduction.result.name, reduction.cells(k)
        held, wanted = provenance.inputs_of(run, run.final_tags[name][cells]).keys(), set()
        is_neutral, neutral = np.ravel(reduction.problem.array)[reduction.inputs(k)] == reduction.fold.identity, []
        for buffer in self.formula.inputs.values():
            own = np.broadcast_to(buffer.cells(), self.formula.shape).ravel()[reduction.inputs(k)]
            wanted |= set((run.input_tags[buffer.name].start + own).tolist())
            neutral += (run.input_tags[buffer.name].start + own[is_neutral]).tolist()
        is_broadcast = any(buffer.elements != math.prod(self.formula.shape) for buffer in self.formula.inputs.values())
        if not held or (held == wanted and is_broadcast):  # A cell that several terms share would count as repeated.
            finding = reduction.followed(run, comparison, CAUSES)
            return finding or wrong_value(run, name, cells[0], sentence + short_inputs(run.plan))
        mismatch = Mismatch(
            name, cells, sentence, np.array(sorted(wanted), np.int64), start=reduction.problem.initial, neutral=neutral
        )
        fold = replace(reduction.fold, mapped=True)
        return diagnose(run, mismatch, fold, lambda: reduction.followed(run, comparison, OF_ARITHMETIC))


@dataclass(frozen=True)
class Elementwise:
    """The rule that each output is the formula's value at its own place."""

    formula: Formula
    result: Buffer

    def __call__(self, plan: Plan) -> Outputs:
        return as_stored(self.result, self.formula.on({b.name: b for b in plan.buffers}).values())


@dataclass(frozen=True)
class Histogram:
    """The rule that each output combines the terms whose bin it is. A term with no such bin joins none."""

    bins: Formula
    terms: Formula
    op: str
    start: Array
    result: Buffer

    def __call__(self, plan: Plan) -> Outputs:
        inputs = {buffer.name: buffer for buffer in plan.buffers}
        bins, terms = (formula.on(inputs).values().ravel() for formula in (self.bins, self.terms))
        counts = np.full(self.result.elements, self.start, np.float64 if terms.dtype.kind == "f" else terms.dtype)
        inside = (bins >= 0) & (bins < len(counts))
        UFUNCS[self.op].at(counts, bins[inside], terms[inside])
        return as_stored(self.result, counts.astype(self.result.dtype))
