"""An array of structs whose fields lie in arrays of their own, so that nothing is copied to join them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lab.plan import Array
from lab.problem.c_types import DType, device_dtype


@dataclass(frozen=True, eq=False)
class Fields:
    arrays: Mapping[str, Array]
    """By the field's name. Each has the shape of the whole, or is one value that all structs share."""
    shape: tuple[int, ...]

    @cached_property
    def dtype(self) -> DType:
        return device_dtype([(name, array.dtype) for name, array in self.arrays.items()])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """The structs in one array, for a kernel that takes only one."""
        records = np.empty(self.shape, self.dtype)
        for name, array in self.arrays.items():
            records[name] = array
        return records

    @property
    def size(self) -> int:
        return math.prod(self.shape)
