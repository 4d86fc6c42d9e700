"""Data that exposes faults. Ones hide most of them, and so does any single pattern."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lab.floats import HALVES, is_float
from lab.plan import Array, Buffer
from lab.problem import Fold
from lab.runs import patterns
from lab.runs.case import AllOf, Bounds, Case
from lab.runs.reduction import Reduction

Trial = tuple[str, Array]
"""What to call the data in a message, and the data."""


def main_reduction(*expected: object) -> Reduction | None:
    """The first reduction or scan of an input among what is expected. Its operator decides which data is tried."""
    parts = (part for one in expected for part in (one.parts if isinstance(one, AllOf) else [one]))
    return next((part for part in parts if isinstance(part, Reduction)), None)


def data_sets(case: Case, seed: int, reduction: Reduction | None) -> Iterator[tuple[str, dict[str, Array]]]:
    """For the inputs that the checker may fill. Each set has the name of its first input's data."""
    drawn = {}
    for k, (name, bounds) in enumerate(case.free.items()):
        buffer, random = case.plan.buffer(name), np.random.default_rng([seed, k])
        if own := list(case.expectation.telling_data(buffer, bounds, seed) if case.expectation else ()):
            drawn[name] = own
        elif bounds:
            drawn[name] = list(_within(bounds, buffer, random))
        elif reduction and reduction.source.name == name and buffer.dtype not in HALVES:
            drawn[name] = list(trials(reduction.fold, buffer.elements, seed))
        else:
            drawn[name] = list(_for_any_kernel(buffer, random, with_limits=case.expectation is None))
    for k in range(max(map(len, drawn.values()), default=0)):
        chosen = {name: own[k % len(own)] for name, own in drawn.items()}
        yield next(iter(chosen.values()))[0], {name: values for name, (_, values) in chosen.items()}


def with_data(case: Case, title: str, data: Mapping[str, Array]) -> Case | None:
    """The same launches on other inputs. None if nobody knows what they should give."""
    inputs = {}
    for name, values in data.items():
        buffer = case.plan.buffer(name)
        assert buffer.data is not None
        stored = values.ravel()
        if buffer.storage or (stored.dtype, stored.size) != (buffer.dtype, buffer.size):
            stored = buffer.data.copy()
            stored[buffer.cells().ravel()] = values.ravel()
        inputs[name] = replace(buffer, data=stored)
    expectation = case.expectation and case.expectation.on(inputs)
    if case.expectation and not expectation:
        return None
    plan = replace(case.plan, buffers=tuple(inputs.get(buffer.name, buffer) for buffer in case.plan.buffers))
    return replace(case, plan=plan, expectation=expectation, data=title)


def on_telling_data(case: Case, seed: int) -> Case:
    """For a launch that is run only once. A ramp shows an input that a maximum skips, and twos a sum that stalls."""
    drawn = dict(data_sets(case, seed, main_reduction(case.expectation)))
    title = next((title for title in ("a ramp", "equal values", *drawn) if title in drawn), None)
    return (with_data(case, title, drawn[title]) or case) if title else case


def between(bounds: Bounds, dtype: np.dtype[Any], size: int, random: np.random.Generator) -> Array:
    """Both ends are among the values."""
    low, high = bounds
    if is_float(dtype):
        share = random.random(size)
        values: Array = ((1 - share) * low + share * high).astype(dtype)
    else:
        values = random.integers(int(low), int(high), size, dtype, endpoint=True)
    values[random.permutation(size)[:2]] = np.array([high, low], dtype)[:size]
    return values


def _within(bounds: Bounds, buffer: Buffer, random: np.random.Generator) -> Iterator[Trial]:
    size, (low, high) = buffer.elements, bounds
    values = between(bounds, buffer.dtype, size, random)
    yield f"values from {low} to {high}", values
    for end, pattern in ((high, patterns.HIGHEST), (low, patterns.LOWEST)):
        yield f"data that is {end} throughout", pattern.first(values, low, high)
    for pattern in (patterns.RISING, patterns.FALLING):
        yield pattern.title, pattern.first(values, low, high)


def _for_any_kernel(buffer: Buffer, random: np.random.Generator, with_limits: bool) -> Iterator[Trial]:
    """Where a result is expected, the values stay so small that products and sums of them fit their type."""
    size, dtype = buffer.elements, buffer.dtype
    top = 3 if dtype.itemsize < 4 else 30
    yield "small numbers and zeros", between((0, top), np.dtype(int), size, random)
    if dtype.kind != "u":
        yield "mixed signs", between((-top, top), np.dtype(int), size, random)
    yield "equal values", np.full(size, 2)
    if is_float(dtype):
        yield "fractions", random.random(size)
    elif with_limits:
        yield "the type's whole range", between((np.iinfo(dtype).min, np.iinfo(dtype).max), dtype, size, random)


def trials(fold: Fold, size: int, seed: int) -> Iterator[Trial]:
    """All of it is finite, and no order of combining it overflows a float."""
    random, dtype = np.random.default_rng([seed, size]), fold.input_dtype
    if dtype.names:
        values = np.zeros(size, dtype)
        for name in dtype.names:
            values[name] = (
                random.integers(1, 4, values[name].shape)
                if dtype[name].base.kind != "f"
                else 1 + random.random(values[name].shape) / 64
            )
        yield "random values", values
        return
    for name, values in _patterns(fold.part.name, dtype, size, random):
        yield name, values.astype(dtype)


def _patterns(op: str, dtype: np.dtype[Any], size: int, random: np.random.Generator) -> Iterator[Trial]:
    rounds, signed = dtype.kind == "f", dtype.kind != "u"
    positive = random.integers(1, 100, size)
    signs = random.choice([-1, 1], size) if signed else np.ones(size, int)
    info: Any = np.finfo(dtype) if rounds else np.iinfo(dtype)
    if op == "prod":
        if rounds:
            yield (
                "values near 1 and -1",
                signs * np.exp(random.permutation(np.resize([1, -1], size)) * (0.1 + random.random(size)) / size**0.5),
            )
        else:
            yield "odd numbers", signs * (2 * positive + 1)
        yield "data with a zero", signs * (np.arange(size) != size // 2)
        return
    if op in ("bitand", "bitor", "any", "all"):
        sparse = np.where(random.random(size) < 4 / size, 1 << random.integers(0, 31, size), 0)
        yield "a few bits set or cleared", {"bitand": ~sparse, "all": sparse == 0}.get(op, sparse)
        yield "the identity throughout", np.full(size, {"bitand": -1, "all": 1}.get(op, 0))
    yield ("mixed signs" if signed else "small numbers"), signs * positive
    if signed:
        yield "all-negative data", -positive
    if signed and op != "sum":  # To a sum, the data with zeros is as good.
        yield "all-positive data", positive
    if rounds:
        yield "fractions", random.random(size)
    else:
        yield "the type's whole range", random.integers(info.min, info.max, size, dtype, endpoint=True)
    if op not in ("bitand", "bitor", "any", "all"):
        zeros = random.permutation(size) <= size // 4
        yield "data with zeros", np.where(zeros, 0, -positive if signed and op.endswith("max") else positive)
    if op == "sum" and rounds:
        yield "large values", signs * (1 + random.random(size)) * 1e25
    if op.endswith(("min", "max")):
        yield from _deciding(op, dtype, positive, info)


def _deciding(op: str, dtype: np.dtype[Any], positive: Array, info: Any) -> Iterator[Trial]:
    """For an operator that selects one input: the winner at each end, ties, and the type's limits."""
    size, is_max = len(positive), op.endswith("max")
    ramp = np.linspace(1, min(size, info.max), size).round()
    yield "a ramp", ramp if is_max else ramp[::-1]
    yield "a ramp that starts with the winner", ramp[::-1] if is_max else ramp
    if op.startswith("arg"):
        yield "data with ties", 1 + positive % 2
        yield "equal values", np.full(size, 7)
    edge, inward = dtype.type(info.min if is_max else info.max), positive.astype(dtype)
    near = edge / (1 + inward / 100) if dtype.kind == "f" else edge + inward if is_max else edge - inward
    yield "extreme values", near
    yield f"the type's {'lowest' if is_max else 'highest'} value throughout", np.full(size, edge)


def planted(fold: Fold, data: Array, place: int) -> Array | None:
    """Data whose result is decided by the input at `place`, for the operators that ignore most of their inputs."""
    usual, deciding = {
        "max": (1, 2), "min": (2, 1), "bitor": (0, 1), "any": (0, 1), "bitand": (1, 0), "all": (1, 0),
        "argmax": (1, 2), "argmin": (2, 1), "minmax": (1, 2),
    }.get(fold.part.name, (0, 0))  # fmt: skip
    if usual == deciding:
        return None
    values = np.full(data.size, usual, data.dtype)
    values[place] = deciding
    return values.reshape(data.shape)
