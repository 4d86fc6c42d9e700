"""Plans a reduction once for all arrays that lie alike in memory.

A large array pushes Python's own data out of the caches, so planning anew would add a fifth to a sum of 100 MB.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.lib.array_utils import byte_bounds

from lab.plan import Array, Buffer, Plan
from lab.problem import Problem
from lab.problem.layout import memory_under

_FRESH = np.empty(0)
"""In a plan that is kept, it stands for an array that each call brings or gets."""


def planned_once(problem: Problem, choices: Hashable, make: Callable[[], Plan]) -> Plan:
    """The plan that `make` gives. `choices` is all that it depends on, beside the problem."""
    data = problem.data
    has_values = problem.initial is not None or problem.fill is not None or problem.fold.claims
    if type(data) is not np.ndarray or has_values or problem.scan or problem.layout:
        return make()
    kept = _kept((problem.fold, data.shape, data.strides, problem.axis, repr(problem.domain), problem.factors, choices))
    if kept:
        return Plan(tuple(_for_call(buffer, data) for buffer in kept[0].buffers), kept[0].launches, kept[0].notes)
    plan = make()
    inputs = [buffer.data for buffer in plan.buffers if buffer.is_input]
    if data.size and all(memory is not None and byte_bounds(memory) == byte_bounds(data) for memory in inputs):
        kept.append(replace(plan, buffers=tuple(map(_without_arrays, plan.buffers))))
    return plan


@lru_cache(maxsize=256)
def _kept(key: Hashable) -> list[Plan]:
    return []


def _without_arrays(buffer: Buffer) -> Buffer:
    if buffer.is_input:
        return replace(buffer, data=_FRESH)
    return buffer if buffer.target is None else replace(buffer, target=_FRESH)


def _for_call(buffer: Buffer, data: Array) -> Buffer:
    if buffer.is_input:
        return Buffer(buffer.name, buffer.dtype, buffer.size, memory_under(data), is_input=True, storage=buffer.storage)
    return buffer if buffer.target is None else replace(buffer, target=np.empty(buffer.size, buffer.dtype))
