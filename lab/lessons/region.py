"""The settings that only arrays with several axes have: axis, layout, box, factors and the value of a fill."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from lab import limits
from lab.errors import LabError
from lab.problem import Box, Layout
from lab.problem.domain import domain_text, parse_domain

AUTOMATIC = "automatic"
ALL_AXES = "all"
REGION_CHOICES = ("axis", "layout", "width", "input_pitch", "box", "factors", "fill")


@dataclass(frozen=True)
class Region:
    axis: tuple[int, ...] | None = None
    layout: Layout | None = None
    box: str | None = None
    """Slices, as they are typed."""
    factors: tuple[int, ...] | None = None
    fill: float | None = None

    @classmethod
    def of_lesson(cls, keywords: Mapping[str, Any]) -> Region:
        axis, box = keywords.get("axis"), keywords.get("domain")
        axes = (axis,) if isinstance(axis, int) else axis
        text = domain_text(box.slices) if isinstance(box, Box) else None
        return cls(axes, keywords.get("layout"), text, keywords.get("factors"), keywords.get("fill"))

    @property
    def keywords(self) -> dict[str, Any]:
        """Those for `make_problem` that are set."""
        domain = parse_domain(self.box) if self.box else None
        every = {"axis": self.axis, "layout": self.layout, "domain": domain, "factors": self.factors, "fill": self.fill}
        return {name: value for name, value in every.items() if value is not None}

    def with_choice(self, name: str, text: str) -> Region:
        layout, is_open = self.layout or Layout("soa"), text in ("", AUTOMATIC)
        match name:
            case "axis":
                return replace(self, axis=None if text == ALL_AXES else whole_numbers(text, "axis", "0 and 2"))
            case "layout":
                return replace(self, layout=replace(layout, kind=text))
            case "width":
                return replace(self, layout=replace(layout, width=None if is_open else whole_number(text, name)))
            case "input_pitch":
                return replace(self, layout=replace(layout, pitch=None if is_open else whole_number(text, name)))
            case "box":
                return replace(self, box=domain_text(parse_domain(text or ":")))
            case "factors" if self.factors is not None:
                return replace(self, factors=whole_numbers(text, "factors", "2 × 2"))
            case "fill" if self.fill is not None:
                return replace(self, fill=_number(text))
        raise LabError(f"This strategy has no setting {name!r}.")

    def fitted(
        self, shape: tuple[int, ...], lesson_shape: tuple[int, ...], lesson: Region, chosen: Collection[str]
    ) -> Region:
        """For another shape or layout. What the visitor has not `chosen` gives way, and rows keep their padding."""
        region = self
        if self.axis and "axis" not in chosen and max(self.axis) >= len(shape):
            region = replace(region, axis=(len(shape) - 1,))
        if self.box and "box" not in chosen and shape != lesson_shape:
            region = replace(region, box=", ".join(f"1:{n - 1}" if n > 2 else f"0:{n}" for n in shape))
        if self.factors and "factors" not in chosen:
            wanted = self.factors if len(self.factors) == len(shape) else (2,) * len(shape)
            sides = (len(range(n)[side]) for n, side in _box_sides(region, shape))
            region = replace(region, factors=tuple(map(math.gcd, sides, wanted)))
        if self.layout and "input_pitch" not in chosen and lesson.layout and lesson.layout.pitch:
            padding = lesson.layout.pitch - lesson.layout.row_length(lesson_shape)
            region = replace(region, layout=replace(self.layout, pitch=self.layout.row_length(shape) + padding))
        elif self.layout and "input_pitch" not in chosen:
            region = replace(region, layout=replace(self.layout, pitch=None))
        return region


def _box_sides(region: Region, shape: tuple[int, ...]) -> list[tuple[int, slice]]:
    sides = (*parse_domain(region.box or ":"), *(slice(None),) * len(shape))
    return [(length, side) for length, side in zip(shape, sides, strict=False) if isinstance(side, slice)]


def whole_number(text: str, name: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) > limits.PAGE_SETTING:
        raise LabError(f"The {name.replace('_', ' ')} cannot be {text!r}. Use a whole number to {limits.PAGE_SETTING}.")
    return int(text)


def whole_numbers(text: str, name: str, example: str) -> tuple[int, ...]:
    parts = re.split(r"(?:[\s,x×*]|and)+", text.strip("()[], "))
    if not all(re.fullmatch(r"-?[0-9]{1,9}", part) for part in parts):
        raise LabError(f"The {name} cannot be {text!r}. Type whole numbers, such as {example}.")
    return tuple(map(int, parts))


def _number(text: str) -> float:
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        raise LabError(f"The value cannot be {text!r}. Type a number, such as 1.") from None
    return int(number) if number.is_integer() else number
