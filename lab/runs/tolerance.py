"""The one rule for how far a result may be from the expected one. docs/checker.md states it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lab.analysis import provenance
from lab.analysis.error_bounds import carried_error, sensitivity
from lab.floats import finfo, is_float
from lab.plan import Array, Buffer
from lab.problem import Problem
from lab.problem.c_types import leaves
from lab.problem.parts import Part
from lab.problem.reference import UFUNCS, inputs_of_each, reducer_for
from lab.simulator import Recording

USUAL_DEPTH = 256
"""Few kernels are deeper. Where the depth is unknown, a result is right only if this many roundings explain it."""
_WIDEST_SHARE = 1 / 8
"""Of the sum of the inputs' sizes. A sum that is further off is wrong, even if its kernel is deep enough for that."""


class Depth(NamedTuple):
    """Bounds on the combinations that any one input passes through. Each is None where it is not known."""

    counted: int | None = None
    """From the run's recording."""
    stated: int | None = None
    """By the strategy whose own kernel ran."""
    more: int = 0
    """The roundings that each input may have met before it is combined."""

    def at_most(self, inputs: int) -> int:
        # The count leaves out the combination with a start value.
        bounds = self.stated, None if self.counted is None else self.counted + 1
        return min((bound for bound in bounds if bound is not None), default=inputs)


@dataclass(frozen=True)
class Tolerance:
    """How far each result may be off. A field holds one number for all results, or one for each."""

    usual: Any = 0.0
    widest: Any = 0.0
    """An error beyond `usual` but within this is not shown to be wrong, and gets no guarantee."""
    relative: float = 0.0
    overflows: Any = False
    """Some order of the operations overflows, and then the result is not finite."""
    is_unbounded: Any = False
    """Some order of the operations leaves the type's range, and then the result can be anything."""
    is_bound: bool = False
    """It bounds the rounding. Where such a bound reaches the result, agreement proves nothing."""
    widest_relative: float = 0.0


EXACT = Tolerance()


def growth(roundings: Any, dtype: Any) -> Any:
    """The largest relative error that so many roundings in a row can build up: (1 + u)^roundings - 1."""
    return np.expm1(roundings * np.log1p(float(finfo(dtype).eps) / 2))


@np.errstate(all="ignore")
def rounding_bound(problem: Problem, part: Part, initial: Any, expected: Array, depth: Depth) -> Tolerance:
    """The tolerance of a float sum or product, whose expected results are given in a higher precision."""
    dtype, precise, reducer = part.operand_dtype, expected.dtype, reducer_for(problem)

    def fold(ufunc: np.ufunc, values: Array, start: Any) -> Array:
        return np.ravel(reducer(ufunc, values, start))

    info, sizes = finfo(dtype), np.abs(problem.array.astype(dtype, copy=False)).astype(precise)
    sizes = np.where(np.isfinite(sizes), sizes, 1)
    start = precise.type(UFUNCS[part.name].identity if initial is None else abs(initial))
    count = inputs_of_each(problem) + (initial is not None)
    conversions = int(not np.can_cast(problem.array.dtype, dtype)) + depth.more
    # NumPy adds pairwise only along a contiguous axis, so the reference's own error may grow with the count.
    own_error = growth(np.minimum(count, 64) if expected.size == 1 and part.name == "sum" else count, precise)
    is_foreign = depth.stated is None  # Such a kernel may combine more inputs than a result needs, and take some out.
    if part.name == "prod":  # Every multiplication's error reaches a product, whatever the shape of the tree.
        largest = fold(np.multiply, np.maximum(sizes, 1), max(start, 1))
        smallest = fold(np.multiply, np.where((sizes > 0) & (sizes < 1), sizes, 1), min(start or 1, 1))
        usual = growth(np.maximum(count - 1, 0) + conversions * count, dtype) + own_error
        widest = growth(2 * problem.inputs_per_result, dtype) * is_foreign
        out_of_range = (largest > info.max) | (smallest < info.tiny)
        return Tolerance(usual * np.abs(expected), widest * np.abs(expected), is_unbounded=out_of_range, is_bound=True)

    def of_sum(roundings: Any, total: Array, is_whole: Any) -> Array:
        is_exact = (roundings + depth.more == 0) | (is_whole & (total <= 2 ** (info.nmant + 1)))
        return np.where(is_exact, 0, (growth(roundings + conversions, dtype) + own_error) * total)

    deepest, whole = depth.at_most(problem.inputs_per_result), sizes == np.round(sizes)
    total, is_whole = fold(np.add, sizes, start), fold(np.logical_and, whole, start == np.round(start))
    if is_foreign:
        deepest = min(deepest, int(_WIDEST_SHARE / growth(1, dtype)))
    usual_depth = min(deepest, USUAL_DEPTH) if depth.counted is depth.stated is None else deepest
    usual = of_sum(np.minimum(usual_depth, np.maximum(count - 1, 0)), total, is_whole)
    reach = (sizes.sum() + start, whole.all() & is_whole.all()) if problem.scan else (total, is_whole)
    return Tolerance(usual, of_sum(deepest, *reach) * is_foreign, overflows=total > info.max, is_bound=True)


def of_terms(roundings: int, dtype: np.dtype[Any]) -> Tolerance:
    """For a result that is one of its terms, such as their maximum."""
    return Tolerance(relative=growth(roundings, dtype)) if is_float(dtype) else EXACT


def of_any_arithmetic(result: Buffer, inputs: int, run: Recording | None) -> Tolerance:
    """For values that come with no operator: the usual depth, and more for a problem whose terms cancel.

    That is no more than the recorded run can carry, and no more than a rounding of the inputs explains. So a kernel
    gains nothing by a cancellation that another way to the same result would avoid.
    """
    if not is_float(result.dtype):
        return EXACT
    relative = growth(USUAL_DEPTH if result.dtype.itemsize > 2 else 4, result.dtype)
    if run is None:
        return Tolerance(relative=relative, widest_relative=growth(4 * inputs, result.dtype))
    tags = run.final_tags[result.name][result.cells().ravel()]
    depth = min(provenance.deepest(run) + 2, USUAL_DEPTH)
    of_the_problem = growth(depth, result.dtype) * sensitivity(run, tags)
    return Tolerance(2 * np.minimum(carried_error(run, tags), of_the_problem), relative=relative)


def of_unknown_operator(inputs: int, dtype: np.dtype[Any]) -> Tolerance:
    """An operator in OpenCL C is taken to round its floats up to four times for each input."""
    floats = [leaf for leaf, _ in leaves(dtype) if is_float(leaf)]
    return Tolerance(relative=max((growth(4 * inputs, leaf) for leaf in floats), default=0.0))
