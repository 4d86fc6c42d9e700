"""From whatever the user passes to an array that a device can take."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from lab.errors import LabError
from lab.plan import Array
from lab.problem.c_types import device_dtype


def is_device_array(x: object) -> bool:
    """Whether `x` is a `pyopencl.array.Array`. Asking does not import pyopencl."""
    module = sys.modules.get("pyopencl.array")
    return module is not None and isinstance(x, module.Array)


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


def checked_device_array(x: Any) -> Any:
    if not x.flags.c_contiguous or x.dtype != device_dtype(x.dtype):
        raise LabError("An array on the device must be C-contiguous, with C's layout for structs. Pass x.get().")
    return x
