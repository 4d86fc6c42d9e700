"""The expectation that a plan gives the same outputs as another, whose kernel is known to be right."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from lab.analysis import provenance
from lab.analysis.diagnosis import Mismatch, diagnose
from lab.analysis.findings import Finding
from lab.errors import LabError
from lab.plan import Plan
from lab.problem import Fold
from lab.runs.case import Outputs
from lab.runs.values import Values
from lab.runs.verdict import Comparison
from lab.simulator import Recording, execute, record

Result = TypeVar("Result")
_REMEMBERED_BYTES = 256 * 1024
"""Of the arguments of one call."""


class FaultyReference(LabError):
    """It says nothing about the kernel that is checked."""


@contextmanager
def blaming_the_reference() -> Iterator[None]:
    try:
        yield
    except LabError as error:
        raise FaultyReference(f"The reference kernel cannot be run: {error}") from None


def reference_outputs(plan: Plan) -> Outputs:
    with blaming_the_reference():
        return once(execute, plan)


def once(function: Callable[..., Result], *args: Any) -> Result:
    """A whole class is marked on the same data, so a worker prepares it, and runs the reference on it, once."""
    pickled = pickle.dumps(args)
    result: Result = _call(function, pickled) if len(pickled) <= _REMEMBERED_BYTES else function(*args)
    return result


@lru_cache(maxsize=4096)
def _call(function: Callable[..., Any], args: bytes) -> Any:
    return function(*pickle.loads(args))


@dataclass(frozen=True, eq=False)
class ReferenceKernel(Values):
    """`expected` holds the outputs of `plan`."""

    fold: Fold | None = None
    """If both kernels reduce with this operator, the inputs that their results hold explain a difference."""

    def explain(self, run: Recording, comparison: Comparison) -> Finding:
        if self.fold is None:
            return super().explain(run, comparison)
        difference = self.difference(run)
        name, cell, sentence = difference.buffer, difference.cell, difference.sentence
        model = record(self.plan, run.schedule)
        wanted = np.array(sorted(provenance.inputs_of(model, model.final_tags[name][cell])), np.int64)
        return diagnose(run, Mismatch(name, [cell], sentence, wanted), self.fold)
