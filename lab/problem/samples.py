"""Seeded data to try the strategies on."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from lab.errors import LabError
from lab.plan import Array
from lab.problem.c_types import DType, device_dtype

PATTERNS = {
    "small_integers": "Whole numbers from 1 to 9, to add up in your head.",
    "mixed_signs": "Whole numbers from -9 to 9.",
    "all_negative": "From -9 to -1. A maximum that starts from 0 goes wrong.",
    "all_positive": "From 1 to 99. A minimum that starts from 0 goes wrong.",
    "ones": "All 1, so that a sum counts the inputs.",
    "ramp": "0, 1, 2 and so on: each value names its place.",
    "extremes": "The type's largest and smallest values, among small ones.",
    "fractions": "Uniform between 0 and 1, so that nearly every addition rounds.",
    "wide_range": "Both signs over twelve orders of magnitude: small values get absorbed.",
    "cancelling": "Large values and their negatives, which hide a small sum.",
    "with_nan": "Small numbers and one NaN, which must reach the result.",
    "with_infinity": "Small numbers and one infinity.",
}
_FLOATS_ONLY = ("fractions", "wide_range", "cancelling", "with_nan", "with_infinity")
_SIGNED_ONLY = ("mixed_signs", "all_negative")
_RANGES = {"small_integers": (1, 9), "all_negative": (-9, -1), "all_positive": (1, 99), "ones": (1, 1)}


def patterns_for(dtype: Any) -> list[str]:
    """The patterns that a type can hold."""
    kind = device_dtype(dtype).kind
    return [p for p in PATTERNS if (kind == "f" or p not in _FLOATS_ONLY) and (kind in "if" or p not in _SIGNED_ONLY)]


def sample(pattern: str, shape: int | tuple[int, ...], dtype: Any = "int32", seed: int = 0) -> Array:
    """The same array for the same arguments."""
    if pattern not in (allowed := patterns_for(dtype)):
        raise LabError(f"There is no pattern {pattern!r} for {np.dtype(dtype)}. Use one of {', '.join(allowed)}.")
    shape = shape if isinstance(shape, tuple) else (shape,)
    if not all(isinstance(extent, int | np.integer) and extent >= 0 for extent in (*shape, seed)):
        raise LabError(f"Sizes and the seed must be whole numbers of at least 0, not {shape} and {seed!r}.")
    dtype = device_dtype(dtype)
    flat = _draw(pattern, math.prod(shape), dtype, np.random.default_rng(seed))
    return flat.astype(dtype, copy=False).reshape(shape)


def _draw(pattern: str, size: int, dtype: DType, random: np.random.Generator) -> Array:
    if dtype.kind == "b":
        return np.ones(size, bool) if pattern in ("ones", "all_positive") else random.integers(2, size=size, dtype=bool)
    match pattern:
        case "ramp":
            return np.arange(size)
        case "fractions":
            return np.asarray(random.random(size, dtype))
        case "wide_range":
            return random.standard_normal(size) * 10 ** random.uniform(-6, 6, size)
        case "cancelling":
            large = random.uniform(1e6, 1e8, size // 3)
            return random.permutation(np.concatenate([large, -large, random.random(size - 2 * large.size)]))
        case "extremes":
            info = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
            return random.choice(np.array([info.min, info.max, 0, 1, 2, 3], dtype), size)
    low, high = _RANGES.get(pattern, (-9, 9))
    values: Array = random.integers(low, high, size, np.int8, endpoint=True).astype(dtype)
    if pattern in ("with_nan", "with_infinity") and size:
        values[random.integers(size)] = np.nan if pattern == "with_nan" else np.inf
    return values
