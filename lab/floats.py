"""The floating-point types, with CUDA's `bfloat16`, which NumPy does not know for one of them."""

from __future__ import annotations

from typing import Any

import ml_dtypes
import numpy as np

BFLOAT16: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
HALVES = (np.dtype(np.float16), BFLOAT16)
FLOATS = (*HALVES, np.dtype(np.float32), np.dtype(np.float64))


def is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "f" or dtype.type is ml_dtypes.bfloat16


def finfo(dtype: Any) -> Any:
    """As NumPy's."""
    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


def dtype_of(code: int) -> np.dtype[Any]:
    """The type that has this `char`."""
    return BFLOAT16 if chr(code) == BFLOAT16.char else np.dtype(chr(code))
