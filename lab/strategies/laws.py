"""Tries a user's operator against the laws that every parallel kernel relies on.

The operands are made of the call's own inputs, so an operator that is lawful only on them passes: `max(a, b)` with the
identity 0 on counts, or a gcd that would never end on a negative number.
"""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lab.devices import SIMULATOR, Device, DeviceError, execute
from lab.errors import LabError
from lab.plan import Array, Buffer, Launch, Plan
from lab.problem import Fold, Operator, Problem, Span, make_fold
from lab.problem.fold import Claim
from lab.problem.windows import kind_of_inputs, windows
from lab.strategies.building import kernel_source

SIDES = (
    *("a", "b", "c", "e", "a ∘ b", "(a ∘ b) ∘ c", "a ∘ (b ∘ c)", "(e ∘ a) ∘ b", "e ∘ (a ∘ b)", "(a ∘ b) ∘ e"),
    *("(a ∘ e) ∘ b", "a ∘ (e ∘ b)", "b ∘ a", "(a ∘ b) ∘ (a ∘ b)"),
)
"""What kernels/reduce/laws.cl computes for each trial. `e` is the identity."""

_TRIALS, _WINDOW = 48, 9
_PLAIN_NUMBERS = (1, 2, 3, 7, 100, 10**4, 10**9, -1, -2, -7, -100, -(10**4), -(10**9), 0)

_GROUPING = ("is not associative", "A kernel groups its operands freely. Work on a single input belongs in map=.")
_IDENTITY = ("has a wrong identity", "Give the value that changes nothing, or leave the identity out.")
_ORDER = ("is not commutative", "Leave commutative=True out.")
_REPEATS = ("is not idempotent", "Leave idempotent=True out.")
_LAWS = (
    ("(a ∘ b) ∘ c", "a ∘ (b ∘ c)", _GROUPING),
    ("(a ∘ e) ∘ b", "a ∘ b", _IDENTITY),
    ("a ∘ (e ∘ b)", "a ∘ b", _IDENTITY),
    ("(e ∘ a) ∘ b", "e ∘ (a ∘ b)", _GROUPING),
    ("b ∘ a", "a ∘ b", _ORDER),
    ("(a ∘ b) ∘ (a ∘ b)", "a ∘ b", _REPEATS),
)
"""The identity is tried between two operands. Beside one alone it may tidy it up, as `1 && 5` gives 1."""


def require_laws(problem: Problem, device: Device) -> None:
    """Tries each of the user's operators at its first use, and again on inputs of other signs or sizes."""
    for claim in problem.fold.claims if 0 not in problem.domain_shape else ():
        passed, kind = _kinds_passed(claim), kind_of_inputs(problem, _operator(claim).identity)
        if kind not in passed and (trial := _try(claim, *windows(problem, _TRIALS, _WINDOW), device)):
            if complaint := next(_complaints(claim, trial), None):
                raise LabError(complaint)
            passed.add(kind)


@lru_cache(maxsize=256)
def _kinds_passed(claim: Claim) -> set[Hashable]:
    return set()


def _operator(claim: Claim) -> Operator:
    operator = claim.op.op if isinstance(claim.op, Span) else claim.op
    assert isinstance(operator, Operator)
    return operator


@dataclass(frozen=True)
class _Trial:
    fold: Fold
    values: Array
    """A row for each set of operands, and a column for each of the `SIDES`."""
    is_plain: bool
    """The formula has nothing but `a`, `b` and the four signs of arithmetic."""

    def side(self, name: str) -> Array:
        return self.values[:, SIDES.index(name)]

    def shown(self, name: str, row: int) -> str:
        return str(self.fold.to_numpy(self.side(name)[row : row + 1])[0])

    @np.errstate(all="ignore")
    def differences(self, left: str, right: str) -> Array:
        """For each set of operands and each number in a value, whether two sides differ by more than rounding."""
        operands = np.hstack([_floats(self.side(name)) for name in ("a", "b", "c", "a ∘ b")])
        magnitudes = np.abs(np.hstack([operands, _floats(self.side(left)), _floats(self.side(right))]))
        scale = np.where(np.isfinite(magnitudes), magnitudes, 0).max(axis=1, initial=0)
        # NaN obeys no law, and whether a float overflows depends on the grouping.
        counts = ~np.isnan(operands).any(axis=1)
        if right != "a ∘ b":
            counts &= np.isfinite(magnitudes).all(axis=1)
        columns = []
        for one, other in zip(_numbers(self.side(left)), _numbers(self.side(right)), strict=True):
            is_same = one == other
            if one.dtype.kind == "f":
                is_same |= np.abs(one - other) <= self._rounding(scale, float(np.finfo(one.dtype).eps), right)
            columns.append(~is_same & counts)
        return np.column_stack(columns)

    def _rounding(self, scale: Array, epsilon: float, right: str) -> Array:
        """Generous, since a lawful operator must never be refused. `scale` is the largest float in each trial."""
        if self.is_plain:
            return scale * (256 * epsilon if right == "a ∘ b" else math.sqrt(epsilon))
        # (1 + a) * (1 + b) - 1 rounds as 1 does, however small `a` is. A variance rounds as the square of its mean.
        has_products = _floats(self.side("a")).shape[1] > 1
        return 1e-3 * scale + 16 * epsilon * (1 + scale**2 if has_products else 1)

    def breach(self, left: str, right: str) -> int | None:
        """A row that breaks a law. One regrouping of floats is no proof, since rounding can tip a comparison."""
        is_broken = self.differences(left, right).any(axis=1)
        operands = np.hstack([_floats(self.side(name)) for name in "abc"])
        if operands.size and right != "a ∘ b":
            distinct = np.unique(operands, axis=0, return_index=True)[1]
            if is_broken[distinct].sum() < len(distinct) // 8:
                return None
        return int(is_broken.argmax()) if is_broken.any() else None

    def keeps(self, side: str) -> Array:
        """For each number in a value, whether the identity has ever left one that is not its own as it was."""
        pairs = zip(_numbers(self.side("a ∘ b")), _numbers(self.side("e")), strict=True)
        is_other = np.column_stack([(own != neutral) & (own == own) for own, neutral in pairs])
        return np.asarray((is_other & ~self.differences(side, "a ∘ b")).any(axis=0))


def _try(claim: Claim, inputs: Array, index: Array, device: Device) -> _Trial | None:
    """None if the user's C does not compile or run, which their own call is about to say better."""
    fold, operator = make_fold(*claim), _operator(claim)
    lengths = np.random.default_rng(0).integers(1, _WINDOW // 3 + 1, (_TRIALS, 3), np.int32)
    lengths[::2] = 1
    given = {"in": inputs.astype(fold.input_dtype), "index": index.astype(np.uint64), "lengths": lengths}
    buffers = (
        *(Buffer(name, array.dtype, array.size, array.ravel()) for name, array in given.items()),
        Buffer("sides", fold.value_dtype, _TRIALS * len(SIDES), is_output=True),
        Buffer("found", np.dtype(np.int32), _TRIALS, is_output=True),
    )
    claimed = {"COMMUTATIVE": int(operator.commutative), "IDEMPOTENT": int(operator.idempotent)}
    source = kernel_source("reduce/laws.cl", fold, WINDOW=_WINDOW, SIDES=len(SIDES), **claimed)
    launch = Launch(source, "try_laws", (_TRIALS,), (1,), tuple(buffer.name for buffer in buffers))
    try:
        outputs = execute(Plan(buffers, (launch,)), device if device.address else SIMULATOR)
    except DeviceError:
        raise
    except LabError:
        return None
    values = outputs["sides"].reshape(_TRIALS, -1)[outputs["found"] > 0]
    return _Trial(fold, values, is_plain=not re.search(r"[^-+*/()ab\s]", operator.combine))


def _complaints(claim: Claim, trial: _Trial) -> Iterator[str]:
    operator = _operator(claim)
    for left, right, law in _LAWS:
        if (row := trial.breach(left, right)) is not None:
            yield _worded(operator, trial, row, left, right, *law)
    # `b > 0 ? b : a` turns a first operand that is negative into its identity, 0, and that is what its author means.
    # So at either end, an identity is wrong only if it spoils every value: the user's, and then plain numbers too.
    for side in ("e ∘ (a ∘ b)", "(a ∘ b) ∘ e"):
        spoilt = trial.differences(side, "a ∘ b") & ~trial.keeps(side)
        if spoilt.any() and (plain := _try(claim, *_plain_inputs(claim), SIMULATOR)):
            for row in np.flatnonzero((spoilt & ~plain.keeps(side)).any(axis=1))[:1]:
                yield _worded(operator, trial, int(row), side, "a ∘ b", *_IDENTITY)


def _worded(operator: Operator, trial: _Trial, row: int, left: str, right: str, fault: str, remedy: str) -> str:
    name = " ".join(operator.combine.split()) if operator.name == "custom" else operator.name
    operands = [f"{letter} = {trial.shown(letter, row)}" for letter in "abc" if letter in left]
    if "e" in left:
        operands.append(f"the identity e = {trial.shown('e', row)}")
    return (
        f"The operator {name!r} {fault}. Write ∘ for it. With {', '.join(operands[:-1])} and {operands[-1]}, "
        f"{left} is {trial.shown(left, row)}, but {right} is {trial.shown(right, row)}. {remedy}"
    )


def _plain_inputs(claim: Claim) -> tuple[Array, Array]:
    """They may lie outside the operator's domain, so only the simulator gets them."""
    inputs, random = np.zeros(_TRIALS * _WINDOW, claim.input_dtype), np.random.default_rng(0)
    for column in _numbers(inputs):
        column[:] = random.choice(_PLAIN_NUMBERS, len(column))
    return inputs, np.arange(len(inputs))


def _numbers(values: Array) -> Iterator[Array]:
    """A view of each number of a row of values, which may be structs."""
    if values.dtype.names:
        for name in values.dtype.names:
            yield from _numbers(values[name])
    else:
        yield from (values[(slice(None), *index)] for index in np.ndindex(values.shape[1:]))


def _floats(values: Array) -> Array:
    columns = [column for column in _numbers(values) if column.dtype.kind == "f"]
    return np.array(columns, np.float64).reshape(len(columns), len(values)).T
