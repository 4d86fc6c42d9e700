"""What is to be computed, apart from how and where."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from lab.errors import LabError
from lab.plan import Array, Buffer, Storage
from lab.problem.compose import from_numpy, one_each
from lab.problem.domain import Domain, as_domain, as_factors, shape_within
from lab.problem.fields import Fields
from lab.problem.fold import Fold, fill_fold, make_fold
from lab.problem.inputs import as_data, is_device_array, shape_of
from lab.problem.layout import Layout, as_layout, dense_storage, memory_under

NEED_A_VALUE = ("min", "max", "minmax", "argmin", "argmax", "optional")


@dataclass(frozen=True, eq=False)
class Carried:
    """An earlier plan's result, still in the device's own form, as the `initial` of the next."""

    values: Array


@dataclass(frozen=True, eq=False)
class Problem:
    """Data and an operator. `make_problem` builds one from a user's arguments."""

    data: Any
    """A NumPy array with any strides, a `pyopencl.array.Array`, `Fields`, or the `range` of a mapped index."""
    fold: Fold
    initial: Any = None
    """As the user gave it. `initial_value` is what the device takes."""
    axis: tuple[int, ...] | None = None
    """Of the domain, sorted and not negative. None if all axes are reduced."""
    domain: Domain | None = None
    layout: Layout | None = None
    scan: bool = False
    exclusive: bool = False
    factors: tuple[int, ...] | None = None
    """The extents of the blocks of a partial reduction, each of which gives one result."""
    fill: Any = None
    """A number or C text. With it nothing is reduced: the result is the array, with this written over the domain."""
    keepdims: bool = False

    @property
    def family(self) -> str:
        """The family of the strategies that solve it."""
        if self.scan:
            return "scan"
        if self.domain is not None or self.factors is not None:
            return "domain"
        return "reduce" if self.axis is None and self.layout is None else "axis"

    @property
    def shape(self) -> tuple[int, ...]:
        return shape_of(self.data)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def domain_shape(self) -> tuple[int, ...]:
        return self.shape if self.domain is None else shape_within(self.domain, self.shape)

    @property
    def grouping(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """A shape for the domain, and the axes of it that are reduced. Factors split each axis in two."""
        shape = self.domain_shape
        if self.factors is None:
            return shape, tuple(range(len(shape))) if self.axis is None else self.axis
        pairs = ((length // factor, factor) for length, factor in zip(shape, self.factors, strict=True))
        return tuple(length for pair in pairs for length in pair), tuple(range(1, 2 * len(shape), 2))

    @property
    def result_shape(self) -> tuple[int, ...]:
        """Of a reduction."""
        shape, axes = self.grouping
        return tuple(length for axis, length in enumerate(shape) if axis not in axes)

    @property
    def inputs_per_result(self) -> int:
        shape, axes = self.grouping
        return math.prod(shape[axis] for axis in axes)

    def with_kept_axes(self, value: Any) -> Any:
        """A result as `keepdims` asks for it: with a length of 1 for each axis that was reduced."""
        if not self.keepdims or self.factors is not None:
            return value
        if isinstance(value, tuple):
            return tuple(self.with_kept_axes(member) for member in value)
        return np.expand_dims(value, self.grouping[1])[()]

    def grouped(self, values: Array) -> Array:
        """The domain of an array that is shaped like the data, in the shape of `grouping`."""
        return (values if self.domain is None else values[(*self.domain, ...)]).reshape(self.grouping[0])

    def rows(self, values: Array) -> Array:
        """The same values in the shape of the result, with one more axis for the inputs of each."""
        axes = self.grouping[1]
        moved = np.moveaxis(self.grouped(values), axes, range(-len(axes), 0))
        return moved.reshape(*self.result_shape, self.inputs_per_result)

    def position_of(self, indices: Array) -> Array:
        """Turns flat indices within the domain into places among the inputs of their own results."""
        shape, axes = self.grouping
        strides = dense_storage(shape).strides
        if not axes or not indices.size:
            return np.zeros_like(indices)
        kept = [axis for axis in range(len(shape)) if axis not in axes]
        rest = np.array(indices)  # The distance from its result's first input. NumPy's % would take ten times as long.
        for start in np.ix_(*(np.arange(0, shape[axis] * strides[axis], strides[axis]) for axis in kept)):
            rest -= start
        if len(axes) == 1:
            rest //= strides[axes[0]]
            return rest
        position = np.zeros_like(rest)
        for axis in axes:
            position = position * shape[axis] + rest // strides[axis] % shape[axis]
        return np.asarray(position)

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
        if isinstance(self.data, Fields):  # It only holds their place in a plan.
            return Buffer(name, dtype, self.size, is_input=True)
        any_order = self.family == "reduce" and self.fold.commutative and not self.fold.uses_index
        flat = self.data.ravel("A" if any_order else "C")
        return Buffer(name, dtype, flat.size, flat, is_input=True)

    def stored_input(self, any_order: bool = True) -> Buffer:
        """The data in its layout. Without one, a contiguous array stays as it lies, if `any_order` of axes will do."""
        shape, dtype = self.shape, self.fold.input_dtype
        if self.layout is not None and not (is_device_array(self.data) and self.layout == Layout("soa")):
            memory = self.layout.pack(self.array)
            return Buffer("in", dtype, memory.size, memory, is_input=True, storage=self.layout.storage(shape))
        if isinstance(self.data, range):
            return self.input_buffer()
        if not isinstance(self.data, np.ndarray):
            return replace(self.input_buffer(), storage=dense_storage(shape))
        order = _memory_order(self.data) if any_order else None
        memory = self.data.transpose(order or range(len(shape))).ravel()
        return Buffer("in", dtype, memory.size, memory, is_input=True, storage=dense_storage(shape, order))

    def input_in_place(self) -> Buffer:
        """A view, as all the memory from its lowest cell to its highest."""
        view = self.data
        strides = tuple(stride // view.itemsize for stride in view.strides)
        offset = sum((1 - length) * stride for length, stride in zip(view.shape, strides, strict=True) if stride < 0)
        memory, storage = memory_under(view), Storage(view.shape, strides, offset)
        return Buffer("in", self.fold.input_dtype, memory.size, memory, is_input=True, storage=storage)

    def require_values(self, count: int) -> None:
        """NumPy's rule for a result that is made of `count` inputs: there is no minimum of nothing."""
        part, members = self.fold.part, self.fold.members
        initials = one_each(self.initial, len(members), "initial") if part.name == "tuple" else (self.initial,)
        for member, initial in zip(members, initials, strict=True):
            if count == 0 and initial is None and member.name in NEED_A_VALUE:
                remedy = "Pass at least one value" + ("." if member.name.startswith("arg") else ", or give initial=.")
                raise LabError(f"The input is empty, and {self.fold.name} of nothing has no value. {remedy}")


def _memory_order(array: Array) -> tuple[int, ...] | None:
    """The axes from the slowest to the fastest, if they make the array contiguous and C's order does not."""
    order = tuple(sorted(range(array.ndim), key=lambda axis: -array.strides[axis]))
    return order if not array.flags.c_contiguous and array.transpose(order).flags.c_contiguous else None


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
    factors: Any = None,
    into: Any = None,
    fill: Any = None,
    keepdims: bool = False,
) -> Problem:
    """Checks a user's arguments."""
    data = as_data(x, mapped=map is not None)
    shape, layout = shape_of(data), as_layout(layout)
    is_partial = factors is not None or into is not None
    if scan and (axis is not None or domain is not None or layout or is_partial or fill is not None):
        raise LabError("A scan runs over the whole flattened array. Leave out axis, domain, layout and factors.")
    if keepdims and (scan or fill is not None):
        raise LabError("Only a reduction has axes to keep. Leave keepdims= out.")
    if fill is not None:
        if is_partial or any(given is not None for given in (axis, layout, initial, dtype, map)):
            raise LabError("A fill reduces nothing. Give it only the array, the value and the domain.")
        whole = as_domain(... if domain is None else domain, shape)
        return Problem(data, fill_fold(fill, data.dtype, shape), domain=whole, fill=fill)
    if is_partial and axis is not None:
        raise LabError("A partial reduction keeps every axis. Leave out axis=, or else factors= and into=.")
    if layout is not None:
        if isinstance(data, range):
            raise LabError("A mapped range is computed, not stored, so it has no layout. Leave layout= out.")
        layout.pitch_for(shape)
    if domain is not None:
        domain = as_domain(domain, shape)
        shape = shape_within(domain, shape)
    axes = _axes(axis, len(shape))
    if axes is not None and len(axes) == len(shape):
        axes = None
    factors = as_factors(factors, into, shape) if is_partial else None

    is_whole_array = all(given is None for given in (axes, domain, layout, factors))
    if isinstance(data, range):
        fold = _over_range(make_fold(op, np.int64, dtype, map, is_whole_array), data.start, data.step)
    else:
        fold = make_fold(op, data.dtype, dtype, map, is_whole_array)
    problem = Problem(data, fold, initial, axes, domain, layout, scan, exclusive, factors, keepdims=bool(keepdims))
    if initial is not None:
        _ = problem.initial_value
    if not scan and 0 in shape:
        problem.require_values(problem.inputs_per_result)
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
