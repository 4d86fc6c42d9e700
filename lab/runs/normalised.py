"""The expectation that each row of an output is the softmax, the layer norm or the RMS norm of a row of an input."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lab.analysis.findings import Finding
from lab.analysis.losses import lost_or_repeated
from lab.floats import finfo
from lab.plan import Array, Buffer, Plan
from lab.report import capitalised, join
from lab.runs.case import Bounds, Expectation, Outputs
from lab.runs.tolerance import USUAL_DEPTH, Tolerance, growth
from lab.runs.values import Values, as_stored, with_data_of
from lab.runs.verdict import Comparison
from lab.simulator import Recording

_ROUNDINGS_IN_HALF = 8


@dataclass(frozen=True, eq=False)
class Normalised(Expectation):
    """Rows lie along the last axis. The reference is computed in the widest type that NumPy has."""

    task: str
    source: Buffer
    result: Buffer
    weight: Buffer | None = None
    bias: Buffer | None = None
    epsilon: float = 0.0
    """It is added under the square root."""
    tolerance: Tolerance | None = None

    def on(self, inputs: Mapping[str, Buffer]) -> Normalised:
        weight, bias = (buffer and with_data_of(inputs, buffer) for buffer in (self.weight, self.bias))
        return replace(self, source=with_data_of(inputs, self.source), weight=weight, bias=bias)

    def telling_data(self, buffer: Buffer, bounds: Bounds | None, seed: int) -> Iterator[tuple[str, Array]]:
        """Far from zero, `exp` overflows or gives zeros unless the row's maximum is subtracted first."""
        if buffer.name != self.source.name:
            return
        shares = np.random.default_rng(seed).random(buffer.elements)
        ranges = {f"values from {bounds[0]} to {bounds[1]}": bounds} if bounds else {"mixed signs": (-4.0, 4.0)}
        if not bounds and self.task == "softmax":
            ranges |= {"values near 800": (796, 804), "values near -800": (-804, -796)}
        elif not bounds:
            ranges |= {"all-positive data": (1, 9), "values near zero": (-0.01, 0.01)}
        for title, (low, high) in ranges.items():
            yield title, low + shares * (high - low)

    @cached_property
    def _values(self) -> Values:
        with np.errstate(all="ignore"):
            expected, scale = self._softmax() if self.task == "softmax" else self._norm()
        dtype = min(self.source.dtype, self.result.dtype, key=lambda own: own.itemsize)
        roundings = max(USUAL_DEPTH, expected.shape[-1]) if dtype.itemsize > 2 else _ROUNDINGS_IN_HALF
        allowed = np.ravel(growth(roundings, dtype) * scale + float(finfo(self.result.dtype).tiny))
        plan = Plan((replace(self.source, is_output=False), replace(self.result, is_input=False)), ())
        stored = as_stored(self.result, expected.astype(np.float64))
        return Values(plan, stored, self.tolerance or Tolerance(allowed), only=self.result)

    def _softmax(self) -> tuple[Array, Array]:
        """The results, and the size that their rounding errors are a share of."""
        x = _precise(self.source)
        powers = np.exp(x - x.max(-1, keepdims=True))
        expected = powers / powers.sum(-1, keepdims=True)
        return expected, expected * (1 + np.nan_to_num(np.abs(x), posinf=0).max(-1, keepdims=True) / 32)

    def _norm(self) -> tuple[Array, Array]:
        x = _precise(self.source)
        weight, bias = _precise(self.weight) if self.weight else 1, _precise(self.bias) if self.bias else 0
        centred = x - x.mean(-1, keepdims=True) if self.task == "layer-norm" else x
        spread = np.sqrt((centred**2).mean(-1, keepdims=True) + self.epsilon)
        sizes = np.sqrt((x**2).mean(-1, keepdims=True)) / spread
        # The variance may be taken from the mean of the squares, whose error is a share of that mean.
        scale = np.abs(weight) * (sizes + np.abs(centred / spread) * (1 + sizes**2)) + np.abs(bias)
        return centred / spread * weight + bias, scale

    def compare(self, outputs: Outputs, run: Recording | None) -> Comparison:
        return self._values.compare(outputs, run)

    def explain(self, run: Recording, comparison: Comparison) -> Finding:
        if (finding := lost_or_repeated(run)) is None:
            return self._values.explain(run, comparison)
        difference = self._values.difference(run)
        message = join(" ", [difference.sentence, capitalised(finding.message)])
        return replace(finding, message=message, output=(difference.buffer, difference.cell))


def _precise(buffer: Buffer) -> Array:
    assert buffer.data is not None
    values: Array = buffer.data[buffer.cells()].astype(np.float64).astype(np.longdouble)
    return values
