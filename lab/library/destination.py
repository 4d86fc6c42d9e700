"""The array that a caller gives as `out`. A scan's kernel writes straight into it wherever that is safe."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from lab.devices import Device
from lab.errors import LabError
from lab.problem import Problem
from lab.problem.c_types import TYPE_NAMES, DType
from lab.problem.fields import Fields
from lab.problem.inputs import is_device_array


def type_to_compute_in(out: Any, op: Any, input_dtype: DType, map: Any) -> DType | None:
    """As in NumPy, the work is done in the type of an `out` that can hold the input. None leaves it to the operator."""
    dtype = getattr(out, "dtype", None)
    if not isinstance(dtype, np.dtype) or dtype.name not in TYPE_NAMES or not np.can_cast(input_dtype, dtype, "safe"):
        return None
    if map is None:
        return dtype if op in ("sum", "prod") else None
    # A sum of integers has 64 bits already, and without a type it refuses a map that gives fractions.
    return dtype if op in ("min", "max") or (op in ("sum", "prod") and dtype.kind == "f") else None


def check_out(out: Any, shapes: tuple[tuple[int, ...], ...], dtype: DType) -> None:
    """Refuses an `out` that has none of these shapes or cannot hold results of `dtype`, before anything is written."""
    if is_device_array(out):
        if not out.flags.c_contiguous:
            raise LabError("out= on a device must be contiguous. Pass a NumPy array instead.")
    elif not isinstance(out, np.ndarray) or np.ma.isMaskedArray(out):
        raise LabError(f"out= cannot be a {type(out).__name__}. Pass a NumPy array, or leave it out.")
    elif not out.flags.writeable:
        raise LabError("out= is read-only. Pass an array that can be written, or leave it out.")
    if out.shape not in shapes:
        raise LabError(f"out= has the shape {out.shape}. Pass an array of the shape {shapes[0]}.")
    if not np.can_cast(dtype, out.dtype, "same_kind"):
        raise LabError(f"out= holds {out.dtype}, and the results are {dtype}. Pass an array of {dtype}.")


def delivered(value: Any, out: Any) -> Any:
    """A result, or else `out` once it holds the result. Several results take a tuple of arrays."""
    if out is None:
        return value
    pairs = list(_paired(value, out))
    for values, array in pairs:
        check_out(array, (values.shape,), values.dtype)
    for values, array in pairs:
        fill(array, values)
    return out[0] if isinstance(out, tuple) and not isinstance(value, tuple) else out


def _paired(value: Any, out: Any) -> Iterator[tuple[Any, Any]]:
    if not isinstance(value, tuple):
        yield value, out[0] if isinstance(out, tuple) and len(out) == 1 else out
    elif isinstance(out, tuple) and len(out) == len(value):
        for pair in zip(value, out, strict=True):
            yield from _paired(*pair)
    else:
        raise LabError(f"There are {len(value)} results. Give out= a tuple with an array for each, or leave it out.")


def direct_array(out: Any, problem: Problem, dtype: DType, device: Device) -> tuple[Any, bool]:
    """The flat array for a kernel's values of `dtype`, and whether it is the input. None if they must be copied."""
    if out.dtype != dtype or not out.flags.c_contiguous:
        return None, False
    x = problem.data
    if is_device_array(out):
        is_shared = out.base_data == x.base_data
        if device.is_simulator or out.offset or (is_shared and (x.offset or x.dtype != dtype)):
            return None, False
        return out, is_shared
    flat = np.asarray(out).reshape(-1)
    if not out.flags.aligned:
        return None, False
    if isinstance(x, Fields) and any(np.may_share_memory(field, out) for field in x.arrays.values()):
        return None, False
    if not isinstance(x, np.ndarray) or not np.may_share_memory(x, out):
        return flat, False
    is_same = x.flags.c_contiguous and x.dtype == dtype and x.ctypes.data == out.ctypes.data
    return (flat, True) if is_same else (None, False)


def fill(out: Any, values: Any) -> None:
    if is_device_array(out):
        out.set(np.asarray(values, out.dtype, order="C").reshape(out.shape))
    else:
        out[...] = values.reshape(out.shape)
