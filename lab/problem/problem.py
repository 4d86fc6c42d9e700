"""What is to be computed, apart from how and where."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from lab.errors import LabError
from lab.plan import Array, Buffer
from lab.problem.compose import from_numpy, one_each
from lab.problem.fold import Fold, make_fold
from lab.problem.inputs import as_data, is_device_array, shape_of

NEED_A_VALUE = ("min", "max", "minmax", "argmin", "argmax", "optional")


@dataclass(frozen=True, eq=False)
class Carried:
    """An earlier plan's result, still in the device's own form, as the `initial` of the next."""

    values: Array


@dataclass(frozen=True, eq=False)
class Problem:
    """Data and an operator. `make_problem` builds one from a user's arguments."""

    data: Any
    """A NumPy array with any strides, a `pyopencl.array.Array`, or the `range` of a map of the index alone."""
    fold: Fold
    initial: Any = None
    """As the user gave it. `initial_value` is what the device takes."""
    axis: tuple[int, ...] | None = None
    """Sorted and not negative. None if all axes are reduced."""
    domain: Any = None
    layout: Any = None
    scan: bool = False
    exclusive: bool = False

    @property
    def family(self) -> str:
        """The family of the strategies that solve it."""
        if self.scan:
            return "scan"
        if self.domain is not None:
            return "domain"
        return "reduce" if self.axis is None and self.layout is None else "axis"

    @property
    def shape(self) -> tuple[int, ...]:
        return shape_of(self.data)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def array(self) -> Array:
        """The data as a NumPy array, which costs a copy unless it is one already."""
        if isinstance(self.data, range):
            return np.arange(len(self.data), dtype=np.int64) * self.data.step + self.data.start
        return np.asarray(self.data.get() if is_device_array(self.data) else self.data)

    @property
    def initial_value(self) -> Array | None:
        """`initial` as a flat array of `value_t`: one, or one for each reduction of a span."""
        if self.initial is None:
            return None
        if isinstance(self.initial, Carried):
            return self.initial.values
        return from_numpy(self.fold.part, self.initial, (self.fold.span_size,) if self.fold.span else ()).reshape(-1)

    def input_buffer(self, name: str = "in") -> Buffer:
        """The data, flat and in C order. A whole reduction that no order can change takes it as it lies."""
        dtype = self.fold.input_dtype
        if isinstance(self.data, range):
            return Buffer(name, dtype, 0, np.empty(0, dtype))
        if is_device_array(self.data):
            return Buffer(name, dtype, self.size, is_input=True, resident=self.data)
        any_order = self.family == "reduce" and self.fold.commutative and not self.fold.uses_index
        flat = self.data.ravel("A" if any_order else "C")
        return Buffer(name, dtype, flat.size, flat, is_input=True)

    def require_values(self, count: int) -> None:
        """NumPy's rule for a result that is made of `count` inputs: there is no minimum of nothing."""
        part, members = self.fold.part, self.fold.members
        initials = one_each(self.initial, len(members), "initial") if part.name == "tuple" else (self.initial,)
        for member, initial in zip(members, initials, strict=True):
            if count == 0 and initial is None and member.name in NEED_A_VALUE:
                remedy = "Pass at least one value" + ("." if member.name.startswith("arg") else ", or give initial=.")
                raise LabError(f"The input is empty, and {self.fold.name} of nothing has no value. {remedy}")


def make_problem(
    x: Any,
    op: Any = "sum",
    *,
    axis: Any = None,
    domain: Any = None,
    layout: Any = None,
    initial: Any = None,
    dtype: Any = None,
    map: Any = None,
    scan: bool = False,
    exclusive: bool = False,
) -> Problem:
    """Checks a user's arguments. `domain` and `layout` pass through, for their families to check."""
    data = as_data(x, mapped=map is not None)
    if isinstance(data, range):
        fold = _over_range(make_fold(op, np.int64, dtype, map), data.start, data.step)
    else:
        fold = make_fold(op, data.dtype, dtype, map)
    shape = shape_of(data)
    axes = _axes(axis, len(shape))
    if axes is not None and len(axes) == len(shape) and layout is None:
        axes = None
    problem = Problem(data, fold, initial, axes, domain, layout, scan, exclusive)
    if initial is not None:
        _ = problem.initial_value
    if not scan and 0 in shape:
        problem.require_values(math.prod(shape if axes is None else (shape[k] for k in axes)))
    return problem


@lru_cache(maxsize=64)
def _over_range(fold: Fold, start: int, step: int) -> Fold:
    return replace(fold, progression=(start, step))


def _axes(axis: Any, dimensions: int) -> tuple[int, ...] | None:
    if axis is None or (dimensions == 0 and isinstance(axis, int) and axis in (0, -1)):
        return None
    try:
        return tuple(sorted(normalize_axis_tuple(axis, dimensions)))
    except (TypeError, ValueError) as error:
        allowed = f"distinct whole numbers from {-dimensions} to {dimensions - 1}" if dimensions else "None"
        raise LabError(f"axis={axis!r} does not fit a {dimensions}-D array ({error}). Use {allowed}.") from None
