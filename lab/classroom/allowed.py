"""The sizes and the values that an exercise allows, and ways to pick awkward ones among them."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from lab.classroom.templates import Run, draw_values, formula_title, worked_out
from lab.errors import LabError
from lab.hosts.description.formulas import filled
from lab.plan import Array

REACHES = tuple(2**k for k in range(7, 13))
"""The values of `reach`, a name in the formulas of large runs."""

Pick = Callable[[range, Generator], int]
"""Chooses one of the values that a size may have."""


def lowest(choices: range, _: Generator) -> int:
    return choices[0]


def highest(choices: range, _: Generator) -> int:
    return choices[-1]


def one_short(choices: range, _: Generator) -> int:
    return choices[max(len(choices) - 2, 0)]


def at_random(choices: range, random: Generator) -> int:
    """Among many it leaves out the lowest, at which most faults do not show."""
    return choices[int(random.integers(len(choices) > 3, len(choices)))]


def past_a_power(choices: range, random: Generator) -> int:
    """The largest 2^k + 1, at which a tree or a scan needs one more round."""
    past = (2**k + 1 for k in reversed(range(choices[-1].bit_length())))
    return next((size for size in past if size in choices), at_random(choices, random))


def above_the_lowest(steps: int) -> Pick:
    return lambda choices, _: choices[min(steps, len(choices) - 1)]


def derived_seed(*parts: object) -> int:
    """A number that can be shown, or handed out, in place of the seed that it comes from."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:6], "big")


@dataclass(frozen=True)
class Allowed:
    sizes: Mapping[str, Any]
    """Each may depend on those before it."""
    values: Mapping[str, Any]
    """For each input: a kind of random data, or several, from the lowest values to the highest."""
    large: tuple[Run, ...] = ()
    """Sizes far beyond the others, which a loop with a fixed number of turns does not cover."""

    def run(
        self,
        known: Run,
        random: Generator,
        pick: Pick = at_random,
        pick_last: Pick | None = None,
        pick_first: Pick | None = None,
    ) -> Run:
        """The first size that is free is usually that of a group, and the last says how full the last group is."""
        run = dict(known)
        free = [name for name, kind in self.sizes.items() if isinstance(kind, Mapping)]
        own = {free[0]: pick_first, free[-1]: pick_last} if free else {}
        for name, kind in self.sizes.items():
            run[name] = _size(name, filled(kind, run), own.get(name) or pick, random)
        return run

    def large_runs(self, known: Run, reach: int) -> list[Run]:
        runs = (worked_out(run, {"reach": reach, **known}) for run in self.large)
        return [{name: size for name, size in run.items() if name != "reach"} for run in runs]

    def sample(
        self, name: str, run: Run, share: float, size: int, random: Generator, is_near_zero: bool = False
    ) -> tuple[Array, Any, Any]:
        """Random values of one kind, and its lowest and highest. `share` goes from the first kind, 0, to the last."""
        kind = self._kind(name, run, share)
        values = draw_values(kind, (size,), random)
        ends = kind.get("between") or kind["from"]
        if is_near_zero and "between" in kind:
            values = random.integers(-2, 3, size).clip(*ends).astype(values.dtype)
        return values, min(ends), max(ends)

    def nearest(self, name: str, run: Run, share: float, value: float) -> float:
        """The allowed value of one kind that is closest to this one."""
        kind = self._kind(name, run, share)
        if "between" not in kind:
            return float(min(kind["from"], key=lambda listed: abs(listed - value)))
        low, high = kind["between"]
        return float(min(max(round(value) if isinstance(low + high, int) else value, low), high))

    def share_with(self, name: str, run: Run, value: float) -> float | None:
        """That of a kind which allows this value, and as near to the middle as can be."""
        count = len(kinds) if isinstance(kinds := self.values[name], list) else 1
        shares = sorted((k / max(count - 1, 1) for k in range(count)), key=lambda share: abs(share - 0.5))
        return next((share for share in shares if self.nearest(name, run, share, value) == value), None)

    def _kind(self, name: str, run: Run, share: float) -> Mapping[str, Any]:
        kinds = filled(self.values[name], run)
        kind = kinds[round(share * (len(kinds) - 1))] if isinstance(kinds, list) and kinds else kinds
        if not isinstance(kind, Mapping):
            raise LabError(f"[values] needs {name} to be like {{ between = [-9, 9] }}, or a list of such.")
        return kind

    def describe(self) -> list[str]:
        lines = [f"`{name}`: {_in_words(kind)}" for name, kind in (*self.sizes.items(), *self.values.items())]
        large = ["and a large run with " + formula_title(run) for run in self.large]
        if any("reach" in str(value) for run in self.large for value in run.values()):
            large.append(f"reach is {REACHES[0]} to {REACHES[-1]:,}. It grows with the numbers in your kernel")
        return lines + large


def _size(name: str, kind: Any, pick: Pick, random: Generator) -> Any:
    match kind:
        case int():
            return kind
        case {"between": [int(low), int(high)], **others} if low <= high and not others:
            return pick(range(low, high + 1), random)
        case {"from": [_, *_] as listed, **others} if not others:
            return listed[pick(range(len(listed)), random)]
    raise LabError(
        f"[sizes] has {name} = {kind!r:.60}. Give a number, a formula, {{ between = [1, 9] }} or {{ from = [2, 4] }}."
    )


def _in_words(kind: Any) -> str:
    match kind:
        case [*kinds]:
            return "; or ".join(map(_in_words, kinds))
        case {"between": [low, high]}:
            return f"{_in_words(low)} to {_in_words(high)}"
        case {"from": listed}:
            return ", ".join(map(_in_words, listed))
        case str():
            return f"`{kind.strip('{}')}`"
    return str(kind)
