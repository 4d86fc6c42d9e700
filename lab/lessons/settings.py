"""All that decides a run. It starts as a strategy's lesson, and the visitor's choices, which are text, change it."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lab import limits
from lab.devices import SIMULATOR, Device, on_host
from lab.errors import LabError
from lab.lessons.region import AUTOMATIC, REGION_CHOICES, Region, whole_number
from lab.plan import Array, Language, Plan
from lab.problem import TYPE_NAMES, Problem, make_problem, patterns_for, sample
from lab.problem.inputs import converted
from lab.problem.layout import all_but_variables
from lab.runs.case import Case
from lab.runs.strategy import beside_another, edited, strategy_case
from lab.strategies import Strategy, get_strategy, make_plan
from lab.translation import chosen_language, file_in, text_in

Choices = Mapping[str, str]
CHOICES = ("op", "dtype", "shape", "language", "pattern", "group_size", "warp_width", "scan", "map", *REGION_CHOICES)
"""The names that `with_choice` takes, beside those of a strategy's own options."""
_MOST_CELLS = 4 * limits.PICTURE_ELEMENTS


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
    region: Region = field(default_factory=Region)
    language: Language = "opencl"
    """Of the text that is shown and simulated. A real device always gets OpenCL C."""

    @classmethod
    def of_lesson(cls, strategy: Strategy) -> Settings:
        lesson = strategy.lesson
        shape = lesson.size if isinstance(lesson.size, tuple) else (lesson.size,)
        basics = (lesson.op, lesson.dtype, shape, lesson.pattern, lesson.group_size, lesson.warp_width)
        options, region = tuple(sorted(lesson.options.items())), Region.of_lesson(lesson.problem)
        exclusive = lesson.problem.get("exclusive", False)
        return cls(strategy, *basics, exclusive, lesson.problem.get("map"), options, region=region)

    @property
    def is_flat(self) -> bool:
        return self.strategy.family in ("reduce", "scan")

    @property
    def kernel_file(self) -> str:
        return file_in(self.language, self.strategy.file)

    @property
    def kernel_text(self) -> str:
        return text_in(self.language, self.strategy.file)

    @property
    def is_cut_short(self) -> bool:
        """The visitor's data is longer than a picture takes."""
        return self.data is not None and self.data.values.size > limits.PICTURE_ELEMENTS

    @property
    def has_own_map(self) -> bool:
        """A map is C, so one that a visitor typed is trusted no more than an edit."""
        return self.map not in (None, self.strategy.lesson.problem.get("map"))

    @property
    def is_shipped(self) -> bool:
        """Neither its code nor its data came from a visitor."""
        return self.data is None and not self.has_own_map

    def __getstate__(self) -> dict[str, Any]:
        """A strategy holds functions that cannot be pickled, so it travels to a worker by name."""
        return vars(self) | {"strategy": self.strategy.name}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields, strategy=get_strategy(fields["strategy"]))

    def resized(self, size: int) -> Settings:
        """With a last axis of that length."""
        return replace(self, shape=(*self.shape[:-1], size)).fitted()

    def fitted(self, chosen: Collection[str] = ()) -> Settings:
        """With the axis, pitches, box and factors adapted to the shape, unless the visitor has `chosen` them."""
        if self.is_flat:
            return self
        lesson, shape = Settings.of_lesson(self.strategy), self.shape if self.data is None else self.data.values.shape
        region = self.region
        if self.strategy.keeps_variables and "axis" not in chosen:
            region = replace(region, axis=all_but_variables(len(shape)))
        if region.layout and region.layout.kind == "aosoa" and region.layout.width is None:
            region = replace(region, layout=replace(region.layout, width=self.warp_width))
        region = region.fitted(shape, lesson.shape, lesson.region, chosen)
        if region.layout and region.layout.size(shape) > _MOST_CELLS:
            raise LabError(f"A picture takes {_MOST_CELLS:,} cells, padding included. Use a smaller pitch or width.")
        settings, options = replace(self, shape=shape, region=region), dict(self.options)
        if options.get("output_pitch") and "output_pitch" not in chosen:
            options["output_pitch"] = (1, *make_problem(np.empty(shape), **region.keywords).result_shape)[-1] + 1
        return replace(settings, options=tuple(sorted(options.items())))

    @property
    def keywords(self) -> dict[str, Any]:
        """For `make_problem`, beside the data and the operator."""
        scan = self.strategy.family == "scan"
        return {"map": self.map, "scan": scan, "exclusive": self.exclusive, **self.region.keywords}

    def problem(self, whole: bool = False) -> Problem:
        """The problem that is drawn or, if `whole`, the one with all of the visitor's data."""
        return make_problem(self._values(whole), self.op, **self.keywords)

    def plan(self, problem: Problem, device: Device = SIMULATOR) -> Plan:
        device = device.with_warp_width(self.warp_width)
        return on_host(make_plan(problem, self.strategy, device, self.group_size, **dict(self.options)))

    def case(self, edit: str | None = None, device: Device = SIMULATOR, whole: bool = False) -> Case:
        problem = self.problem(whole)
        language = self.language if device.is_simulator else "opencl"
        case = strategy_case(problem, self.plan(problem, device), edit, language=language)
        if case.expectation is None and device.is_simulator and not whole:
            return beside_another(case, self.strategy)
        return case

    def for_strategy(self, name: str, device: Device) -> Settings:
        """The same problem for another strategy, which keeps the group size if it can."""
        if (strategy := get_strategy(name)) is self.strategy:
            return self
        fits = self.group_size in strategy.group_sizes(self.problem(), device)
        group_size = self.group_size if fits else strategy.lesson.group_size
        return replace(self, strategy=strategy, group_size=group_size, options=())

    def _values(self, whole: bool) -> Array:
        if self.data is None:
            return sample(self.pattern, self.shape, self.dtype)
        values = self.data.values
        if self.is_flat:
            values = values.ravel()[: None if whole else limits.PICTURE_ELEMENTS]
        elif self.is_cut_short:
            raise LabError(f"A picture of rows and columns takes {limits.PICTURE_ELEMENTS:,} values. Use fewer.")
        return converted(values, self.dtype)


def settle(strategy: str, choices: Choices, data: OwnData | None = None) -> Settings:
    """The strategy's lesson with these choices. It raises a LabError unless the strategy can run so."""
    settings = replace(Settings.of_lesson(get_strategy(strategy)), data=data)
    for name, text in choices.items():
        settings = with_choice(settings, name, text.strip())
    if "pattern" not in choices and settings.pattern not in patterns_for(settings.dtype):
        settings = replace(settings, pattern="small_integers")
    settings = settings.fitted(choices)
    plan = edited(settings.plan(settings.problem()), None, settings.language)
    if max(math.prod(launch.global_size) for launch in plan.launches) > _MOST_CELLS:
        raise LabError(f"A picture takes {_MOST_CELLS:,} work-items. Use fewer or smaller groups.")
    if any(buffer.storage and buffer.size > _MOST_CELLS for buffer in plan.buffers):
        raise LabError(f"A picture takes {_MOST_CELLS:,} cells, padding included. Use a smaller output pitch.")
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
        case "language":
            value = chosen_language(text)
        case "pattern":
            value = text
        case "group_size" | "warp_width":
            value = whole_number(text, name)
        case "scan" if settings.strategy.family == "scan":
            name, value = "exclusive", _one_of(text, ("inclusive", "exclusive"), "kind of scan") == "exclusive"
        case "map" if "map" in settings.strategy.lesson.problem:
            value = text or None
        case _ if name in REGION_CHOICES and not settings.is_flat:
            name, value = "region", settings.region.with_choice(name, text)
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
    """The `needed` choices, and as many of the others as the strategy can take with them. The language stays."""
    needed = {**{name: text for name, text in choices.items() if name == "language"}, **needed}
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
