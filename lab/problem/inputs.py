"""From whatever the user passes to an array that a device can take."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from lab import limits
from lab.errors import LabError
from lab.floats import is_float
from lab.plan import Array
from lab.problem.c_types import device_dtype
from lab.problem.fields import Fields


def is_device_array(x: object) -> bool:
    """Whether `x` is a `pyopencl.array.Array`. Asking does not import pyopencl."""
    module = sys.modules.get("pyopencl.array")
    return module is not None and isinstance(x, module.Array)


def as_data(x: Any, mapped: bool) -> Any:
    """The data of a problem. An array on a device stays there, and a range that is mapped needs no array."""
    if isinstance(x, Fields):
        return x
    if isinstance(x, range) and mapped:
        if max(abs(x.start), abs(x.stop), abs(x.step)) >= 2**62:
            raise LabError(f"{x} is too wide for a device's 64-bit indices. Stay within 2**62 of zero.")
        return x
    if isinstance(x, range) and x[limits.RANGE_ELEMENTS :]:
        raise LabError(f"{x} is too long to be made into an array. Give map='x', and the device computes it.")
    return _checked_device_array(x) if is_device_array(x) else as_array(x)


def shape_of(data: Any) -> tuple[int, ...]:
    return (len(data),) if isinstance(data, range) else tuple(data.shape)


def as_array(x: Any) -> Array:
    """`x` as a NumPy array of a supported type. It is copied only to mend its byte order or alignment."""
    if type(x) is not np.ndarray and np.ma.is_masked(x):
        raise LabError("A kernel cannot see a mask. Pass x.compressed(), or x.filled(value) to keep the shape.")
    try:
        array = np.asarray(x)
    except (TypeError, ValueError) as error:
        raise LabError(f"The input is no array of numbers: {error} Pass rows of equal length.") from None
    dtype = device_dtype(array.dtype)
    return array if array.dtype == dtype and array.flags.aligned else array.astype(dtype)


def converted(values: Array, dtype: Any) -> Array:
    """Floats may round. Any other change of a value is refused."""
    with np.errstate(all="ignore"):
        result = values.astype(dtype)
    changed = np.isfinite(result) != np.isfinite(values) if is_float(result.dtype) else result != values
    if changed.any():
        raise LabError(f"{result.dtype} cannot hold your value {values[changed][0]}. Choose another type.")
    return result


def _checked_device_array(x: Any) -> Any:
    if not x.flags.c_contiguous or x.dtype != device_dtype(x.dtype):
        raise LabError("An array on the device must be C-contiguous, with C's layout for structs. Pass x.get().")
    return x


def is_whole(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)
