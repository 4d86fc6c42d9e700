"""All that decides a run. It starts as a strategy's lesson, and the visitor's choices, which are text, change it."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lab import limits
from lab.devices import SIMULATOR, Device, on_host
from lab.errors import LabError
from lab.plan import Array, Plan
from lab.problem import TYPE_NAMES, Problem, make_problem, patterns_for, sample
from lab.strategies import Strategy, get_strategy, make_plan

AUTOMATIC = "automatic"
Choices = Mapping[str, str]


@dataclass(frozen=True, eq=False)
class OwnData:
    """Numbers that the visitor typed or uploaded."""

    name: str
    values: Array

    @property
    def natural_type(self) -> str:
        """The values' own type. Whole numbers that fit get int32, which every device has."""
        values = self.values
        if values.dtype == np.int64 and np.array_equal(values, values.astype(np.int32)):
            return "int32"
        return values.dtype.name if values.dtype.name in TYPE_NAMES else "float32"


@dataclass(frozen=True)
class Settings:
    """Equal settings give equal traces, so they serve as the key of a cache."""

    strategy: Strategy
    op: str | tuple[str, ...]
    dtype: str
    shape: tuple[int, ...]
    pattern: str
    group_size: int
    warp_width: int
    exclusive: bool = False
    map: str | None = None
    options: tuple[tuple[str, Any], ...] = ()
    data: OwnData | None = None
    """It takes the place of `shape` and `pattern`."""

    @classmethod
    def of_lesson(cls, strategy: Strategy) -> Settings:
        lesson = strategy.lesson
        shape = lesson.size if isinstance(lesson.size, tuple) else (lesson.size,)
        basics = (lesson.op, lesson.dtype, shape, lesson.pattern, lesson.group_size, lesson.warp_width)
        return cls(strategy, *basics, options=tuple(sorted(lesson.options.items())), **lesson.problem)

    @property
    def is_flat(self) -> bool:
        return self.strategy.family in ("reduce", "scan")

    @property
    def is_cut_short(self) -> bool:
        """The visitor's data is longer than a picture takes."""
        return self.data is not None and self.data.values.size > limits.PICTURE_ELEMENTS

    def __getstate__(self) -> dict[str, Any]:
        """A strategy holds functions that cannot be pickled, so it travels to a worker by name."""
        return vars(self) | {"strategy": self.strategy.name}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields, strategy=get_strategy(fields["strategy"]))

    def resized(self, size: int) -> Settings:
        """With a last axis of that length."""
        return replace(self, shape=(*self.shape[:-1], size))

    def problem(self, whole: bool = False) -> Problem:
        """The problem that is drawn or, if `whole`, the one with all of the visitor's data."""
        scan = self.strategy.family == "scan"
        return make_problem(self._values(whole), self.op, map=self.map, scan=scan, exclusive=self.exclusive)

    def plan(self, problem: Problem, device: Device = SIMULATOR) -> Plan:
        device = device.with_warp_width(self.warp_width)
        return on_host(make_plan(problem, self.strategy, device, self.group_size, **dict(self.options)))

    def _values(self, whole: bool) -> Array:
        if self.data is None:
            return sample(self.pattern, self.shape, self.dtype)
        values = self.data.values
        if self.is_flat:
            values = values.ravel()[: None if whole else limits.PICTURE_ELEMENTS]
        elif self.is_cut_short:
            raise LabError(f"A picture of rows and columns takes {limits.PICTURE_ELEMENTS:,} values. Use fewer.")
        return _converted(values, self.dtype)


def _converted(values: Array, dtype: str) -> Array:
    """Floats may round. Any other change of a value is refused."""
    with np.errstate(all="ignore"):
        converted = values.astype(dtype)
    rounds = converted.dtype.kind == "f"
    changed = np.isfinite(converted) != np.isfinite(values) if rounds else converted != values
    if changed.any():
        raise LabError(f"{dtype} cannot hold your value {values[changed][0]}. Choose another type.")
    return converted


def settle(strategy: str, choices: Choices, data: OwnData | None = None) -> Settings:
    """The strategy's lesson with these choices. It raises a LabError unless the strategy can run so."""
    settings = replace(Settings.of_lesson(get_strategy(strategy)), data=data)
    for name, text in choices.items():
        settings = with_choice(settings, name, text.strip())
    if "pattern" not in choices and settings.pattern not in patterns_for(settings.dtype):
        settings = replace(settings, pattern="small_integers")
    plan = settings.plan(settings.problem())
    if max(math.prod(launch.global_size) for launch in plan.launches) > 4 * limits.PICTURE_ELEMENTS:
        raise LabError(f"A picture takes {4 * limits.PICTURE_ELEMENTS:,} work-items. Use fewer or smaller groups.")
    return settings


def with_choice(settings: Settings, name: str, text: str) -> Settings:
    value: Any
    match name:
        case "op":
            value = tuple(text.split(" and ")) if " and " in text else text
        case "dtype":
            value = _one_of(text, TYPE_NAMES, "type")
        case "shape":
            value = _shape(text, settings.is_flat)
        case "pattern":
            value = text
        case "group_size" | "warp_width":
            value = whole_number(text, name)
        case "scan" if settings.strategy.family == "scan":
            name, value = "exclusive", _one_of(text, ("inclusive", "exclusive"), "kind of scan") == "exclusive"
        case "map" if "map" in settings.strategy.lesson.problem:
            value = text or None
        case _:
            name, value = "options", tuple(sorted((dict(settings.options) | _option(settings, name, text)).items()))
    return replace(settings, **{name: value})


def _option(settings: Settings, name: str, text: str) -> dict[str, Any]:
    option = next((option for option in settings.strategy.options if option.name == name), None)
    if option is None:
        raise LabError(f"{settings.strategy.name} has no setting {name!r}.")
    if text in ("", AUTOMATIC):
        return {name: None}
    if option.choices is None:
        return {name: whole_number(text, name)}
    known = {str(choice): choice for choice in option.choices}
    return {name: known[_one_of(text, tuple(known), name)]}


def _one_of(text: str, allowed: tuple[str, ...], what: str) -> str:
    if text not in allowed:
        raise LabError(f"Unknown {what} {text!r}. Use one of {', '.join(allowed)}.")
    return text


def whole_number(text: str, name: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) > limits.PAGE_SETTING:
        raise LabError(f"The {name.replace('_', ' ')} cannot be {text!r}. Use a whole number to {limits.PAGE_SETTING}.")
    return int(text)


def _shape(text: str, is_flat: bool) -> tuple[int, ...]:
    parts = [re.sub(r"[ ,_](?=[0-9]{3}\b)", "", text)] if is_flat else re.split(r"[\s,x×*]+", text.strip("()[] "))
    if len(parts) > 3 or not all(re.fullmatch(r"[0-9]{1,12}", part) for part in parts):
        example = "a whole number, such as 16" if is_flat else "one to three whole numbers, such as 3 × 4 × 8"
        raise LabError(f"{text!r} is no size. Type {example}.")
    shape = tuple(map(int, parts))
    if math.prod(max(extent, 1) for extent in shape) > limits.PICTURE_ELEMENTS:
        raise LabError(f"A picture takes at most {limits.PICTURE_ELEMENTS:,} values. The timings use larger sizes.")
    return shape


def fitting(strategy: str, choices: Choices, data: OwnData | None, needed: Choices) -> dict[str, str]:
    """The `needed` choices, and as many of the others as the strategy can take with them."""
    others = {name: text for name, text in choices.items() if name not in needed}
    relaxed = dict.fromkeys(get_strategy(strategy).lesson.options, AUTOMATIC)
    but_one = [{name: text for name, text in others.items() if name != left_out} for left_out in reversed(others)]
    plain = {name: text for name, text in others.items() if name in ("op", "dtype")}
    errors = []
    for kept in (others, *but_one, others | relaxed, plain, {}):
        try:
            settle(strategy, {**kept, **needed}, data)
            return {**kept, **needed}
        except LabError as error:
            errors.append(error)
    raise errors[0]
