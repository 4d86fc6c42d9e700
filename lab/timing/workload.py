"""A problem that can be posed at any size, with data on which every right answer is exact."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from lab import limits
from lab.devices import Device
from lab.errors import LabError
from lab.plan import Array
from lab.problem import OPERATOR_NAMES, Problem, make_problem, patterns_for, sample
from lab.problem.reference import UFUNCS
from lab.strategies import Strategy, choose_strategy
from lab.strategies.catalogue import able_beside

_TRIAL_SIZE = 2**12


def require_size(size: int, limit: int = limits.BENCHMARK_ELEMENTS) -> int:
    if not 1 <= size <= limit:
        raise LabError(f"A benchmark cannot take {size:,} elements. Use 1 to the limit of {limit:,}.")
    return size


def sizes_up_to(largest: int, number: int = 5) -> tuple[int, ...]:
    """Sizes for a sweep, closer together at the top, where the cache ends."""
    return tuple(sorted({max(largest >> shift, 1) for shift in (0, 4, 8, 12, 2)[:number]}))


def exact_data(op: str, shape: tuple[int, ...], dtype: str) -> Array:
    """Small whole numbers of both signs. No partial sum grows large enough to round, so results must be equal."""
    x = sample("mixed_signs" if "mixed_signs" in patterns_for(dtype) else "small_integers", shape, dtype)
    if op == "prod" and x.dtype.kind != "b":
        return np.copysign(1, x) if x.dtype.kind == "f" else x | 1
    if x.dtype.kind != "b":  # Extremes that occur once, so that a minimum or maximum has to look everywhere.
        x.flat[x.size // 3], x.flat[-1] = 100, 0 if x.dtype.kind == "u" else -100
    return x


@dataclass(frozen=True)
class Workload:
    """All of a problem but its size. Only named operators are timed, since their results can be checked."""

    op: str = "sum"
    dtype: str = "float32"
    shape: tuple[int, ...] = (1,)
    """Its proportions are kept as the size grows."""
    keywords: Mapping[str, Any] = field(default_factory=dict)
    """Some of `axis`, `layout`, `domain` (slices), `factors`, `fill`, `scan`, `exclusive` and `dtype`."""

    @classmethod
    def like(cls, problem: Problem, dtype: str) -> Workload:
        """A teaching problem's large twin. A pitch does not grow, so it goes. For a domain, the interior stands in."""
        keywords = {name: getattr(problem, name) for name in ("axis", "factors", "fill", "scan", "exclusive")}
        keywords["layout"] = problem.layout and replace(problem.layout, pitch=None)
        sides = zip(problem.shape, problem.domain or (np.s_[:],) * len(problem.shape), strict=True)
        shape = tuple(max(extent, 1) for extent, side in sides if isinstance(side, slice))
        if problem.domain is not None and problem.factors is None:
            keywords["domain"] = (np.s_[1:-1],) * len(shape)
        op = problem.fold.name if problem.fold.name in OPERATOR_NAMES else "sum"
        return cls(op, dtype, (1,) if problem.family in ("reduce", "scan") else shape or (1,), keywords)

    @classmethod
    def of(cls, strategy: Strategy, dtype: str = "float32") -> Workload:
        """What a strategy is made for."""
        lesson = strategy.lesson
        keywords = {name: value for name, value in lesson.problem.items() if name not in ("map", "exclusive")}
        op = lesson.op if strategy.needs and lesson.op in OPERATOR_NAMES else "sum"
        x = sample(lesson.pattern, lesson.size, lesson.dtype)
        return cls.like(make_problem(x, op, scan=strategy.family == "scan", **keywords), dtype)

    def shape_at(self, size: int) -> tuple[int, ...]:
        """The axes are doubled together, and the longest then takes up the rest, in whole blocks."""
        factor = 2 ** max(int(math.log2(size / math.prod(self.shape)) / len(self.shape)), 0)
        extents = [extent * factor for extent in self.shape]
        longest = extents.index(max(extents))
        extents[longest] = max(size * extents[longest] // math.prod(extents), 1)
        blocks = zip(extents, self.keywords.get("factors") or (1,) * len(extents), strict=False)
        return tuple(max(extent // block, 1) * block for extent, block in blocks)

    def problem(self, size: int) -> Problem:
        return make_problem(exact_data(self.op, self.shape_at(size), self.dtype), self.op, **self.keywords)

    def rivals(self, strategy: Strategy, device: Device) -> list[Strategy]:
        return able_beside(strategy, self.problem(_TRIAL_SIZE), device)

    def landmarks(self, strategy: Strategy, device: Device) -> list[str]:
        """What to time a strategy with: the first that is taught, the one before it, and `auto` on a GPU and a CPU."""
        names = [other.name for other in self.rivals(strategy, device)]
        before = names[: names.index(strategy.name)] if strategy.name in names else []
        problem, kinds = self.problem(_TRIAL_SIZE), (replace(device, kind="gpu"), replace(device, kind="cpu"))
        best = [choose_strategy("auto", problem, kind).name for kind in kinds]
        return [name for name in names if name in (*before[:1], *before[-1:], strategy.name, *best)]

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        given = {name: value for name, value in self.keywords.items() if value is not None and value is not False}
        text = f"{'fill' if 'fill' in given else self.op} of {self.dtype}" + (
            f" in {given.get('dtype')}" if "dtype" in given else ""
        )
        if "scan" in given:
            return f"{'exclusive' if 'exclusive' in given else 'inclusive'} scan, {text}"
        if len(self.shape) > 1:
            common = math.gcd(*self.shape)
            text += f", shaped {' : '.join(str(extent // common) for extent in self.shape)}"
        if "axis" in given:
            text += f", along axis {' and '.join(map(str, np.atleast_1d(given['axis'])))}"
        if "factors" in given:
            text += f", in blocks of {' × '.join(map(str, given['factors']))}"
        return (
            text
            + (", over a domain" if "domain" in given else "")
            + (f", {given['layout']}" if "layout" in given else "")
        )


def by_numpy(problem: Problem) -> Callable[[], Any]:
    """The call that a NumPy user would make. An exclusive scan costs the same as the inclusive one that it gives."""
    if problem.fill is not None:
        return partial(_fill, problem.array.copy(), problem)
    x, axes, op = problem.grouped(problem.array), problem.grouping[1], problem.fold.name
    if op == "minmax" and not problem.scan:
        return lambda: (x.min(axes), x.max(axes))
    if op in UFUNCS:
        return partial(UFUNCS[op].accumulate, x.ravel()) if problem.scan else partial(UFUNCS[op].reduce, x, axes)
    if problem.scan or 1 < len(axes) < x.ndim:
        raise LabError(f"NumPy has no single call for this {op}")
    return partial(getattr(np, op), x, axes[0] if len(axes) < x.ndim else None)


def _fill(array: Array, problem: Problem) -> Array:
    array[problem.domain] = problem.fill
    return array
