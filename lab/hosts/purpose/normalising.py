"""Tells a softmax, a layer norm or an RMS norm by the operations and the constants that it is made of.

Any further ingredient, such as a scale, a mask or a logarithm, makes it something else.
"""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from lab.analysis import provenance
from lab.analysis.losses import EXTREMES, with_symbol
from lab.compiler import compile_kernel
from lab.floats import is_float
from lab.hosts.purpose.history import History
from lab.hosts.purpose.purpose import Measure, Purpose
from lab.plan import Array
from lab.program import instructions as ir
from lab.simulator.recording import FIRST_INPUT

_FUNCTION = re.compile(r"(exp|log|sqrt|pow|tan|sin|cos|erf|abs|round|rint|floor|ceil|neg)(\w*)")
_LARGEST_EPSILON = 0.01
_LIKE_INFINITY = 1000


def normalised(history: History, count: int, width: int | None) -> Purpose | None:
    """The first result of each row must hold all of it, as lane 0 does even if the others have only a part of a sum.

    A kernel that loses a part of its rows is found by its losses.
    """
    run, source, output = history.run, history.source, history.output
    if not width or count % width or not np.array_equal(history.cells, np.arange(count)):
        return None
    low, high = (ends[::width] for ends in history.span(history.tags))
    if (low != history.cells[::width]).any() or (high != low + width - 1).any():
        return None
    if not (is_float(source.dtype) and is_float(output.dtype)):
        return None
    found = Purpose("softmax", "sum", source.name, output.name, Measure.of(width, run.plan), first=0)
    functions = _functions(history)
    if functions == {"exp"}:
        return found if _is_softmax(history) else None
    if functions != {"sqrt"} or _uses(history, *EXTREMES):
        return None
    added, factors = _constants(history, "+", "-"), _constants(history, "*", "/")
    is_width = np.isclose(factors, width) | np.isclose(factors, 1 / width)
    if not is_width.any() or (factors[~is_width] != 1).any() or not ((added >= 0) & (added < _LARGEST_EPSILON)).all():
        return None
    if (fields := weight_and_bias(history, width)) is None or not _divides(history):
        return None
    task = "layer-norm" if _uses(history, "-") else "rms-norm"
    return replace(found, task=task, more=fields | {"epsilon": epsilon(history)}, others=tuple(fields.values()))


def weight_and_bias(history: History, width: int) -> dict[str, str] | None:
    """The inputs with a value for each column, by whether they multiply or are added. None if there is any other."""
    run, fields = history.run, dict[str, str]()
    for name, cells in list(history.held.items())[1:]:
        tags = np.array(run.input_tags[name])
        takes = history.is_own & (np.isin(run.nodes["left"], tags) | np.isin(run.nodes["right"], tags))
        roles = [role for role, sign in (("weight", "*"), ("bias", "+")) if with_symbol(run, sign)[takes].all()]
        if (
            not roles
            or roles[0] in fields
            or cells[-1] >= width
            or (roles == ["bias"] and not _is_last(history, takes))
        ):
            return None
        fields[roles[0]] = name
    return fields


def epsilon(history: History) -> float:
    added = _constants(history, "+")
    return float(f"{added[(added > 0) & (added < _LARGEST_EPSILON)].max(initial=0):.6g}")


def _is_last(history: History, nodes: Array) -> bool:
    """A bias that is added before the row's sums is another formula."""
    return bool(np.less(*history.node_spans)[nodes].all())


def _is_softmax(history: History) -> bool:
    is_plain = (_constants(history, "+", "-") % 1 == 0).all() and np.isin(_constants(history, "*", "/"), (0, 1)).all()
    starts = np.concatenate([_constants(history, "+", "-"), _constants(history, *EXTREMES)])
    is_plain &= (np.isin(starts, (0, 1)) | (np.abs(starts) > _LIKE_INFINITY)).all()
    return bool(is_plain) and len(history.held) == 1 and _uses(history, "/") and not _uses(history, "min", "fmin")


def _divides(history: History) -> bool:
    """Whether the first result falls as the rest of its row grows: by `rsqrt`, or by a division by input."""
    nodes = history.run.nodes[history.is_own & with_symbol(history.run, "/")]
    return bool((nodes["right"] >= FIRST_INPUT).any()) or any("rsqrt" in name for name in _operations(history))


def _uses(history: History, *symbols: str) -> bool:
    return bool((with_symbol(history.run, *symbols) & history.is_own & (history.node_spans[1] >= 0)).any())


def _constants(history: History, *symbols: str) -> Array:
    """Those that such operations combine with input."""
    nodes = with_symbol(history.run, *symbols) & history.is_own & ~provenance.useful(history.run)
    is_left = history.run.nodes["left"] < FIRST_INPUT
    return np.unique(np.where(is_left, history.values("left_"), history.values("right_"))[nodes])


def _operations(history: History) -> set[str]:
    kernels = {(launch.source, launch.kernel) for launch in history.run.plan.launches}
    instructions = (one for source, name in kernels for one in compile_kernel(source, name).instructions)
    return {one.operation for one in instructions if isinstance(one, ir.Compute) and is_float(one.to.dtype)}


def _functions(history: History) -> set[str]:
    """Those of one value leave no trace in a recording, so they are taken from the kernel's text."""
    found = filter(None, map(_FUNCTION.search, _operations(history)))
    return {name[1] + re.sub(r"\D", "", name[2]) for name in found}
