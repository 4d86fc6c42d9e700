"""The loops that a Numba user would write."""

from __future__ import annotations

import os

import numba
import numpy as np

from lab.plan import Array

# Idle OpenMP threads would go on spinning, and take the cores from whichever entrant comes next.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")


def _sum(x: Array) -> np.float32:
    total = np.float32(0)
    for i in numba.prange(x.size):
        total += x[i]
    return total


def _scan(x: Array, out: Array) -> Array:
    total = np.float32(0)
    for i in range(x.size):
        total += x[i]
        out[i] = total
    return out


parallel_sum = numba.njit(parallel=True, fastmath=True)(_sum)
serial_scan = numba.njit(_scan)
