"""The controls that suit some settings, each with only the values that the strategy can take."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from lab.dashboard.widgets.glossary import TERMS, in_language
from lab.devices import SIMULATOR, WARP_WIDTHS
from lab.errors import LabError
from lab.lessons.region import ALL_AXES, AUTOMATIC
from lab.lessons.settings import Settings, with_choice
from lab.problem import OPERATOR_NAMES, PATTERNS, TYPE_NAMES, Layout, patterns_for
from lab.problem.domain import domain_text
from lab.problem.layout import LAYOUT_NAMES
from lab.report import either, plain, say
from lab.report.form import FIELDS
from lab.translation import LANGUAGES

_OPERATORS = (*OPERATOR_NAMES, "sum and max", "sum and min and max")
_GROUP_SIZES = sorted({3, 6, 7, 12, 24, 48, 96, *(2**k for k in range(11))})


@dataclass(frozen=True)
class Control:
    name: str
    """As in a link, and for `State.choose`."""
    label: str
    help: str
    value: str
    choices: tuple[str, ...] | None = None
    """None for a value that is typed."""
    is_rare: bool = False


def controls_for(settings: Settings) -> list[Control]:
    region = [] if settings.is_flat else [*_domain_controls(settings), *_layout_controls(settings)]
    controls = [*_problem_controls(settings), *region, *_option_controls(settings), *_launch_controls(settings)]
    return [replace(own, label=_words(own.label, settings), help=_words(own.help, settings)) for own in controls]


def _words(text: str, settings: Settings) -> str:
    return plain(in_language(text, settings.language))


def _problem_controls(settings: Settings) -> Iterator[Control]:
    op = settings.op if isinstance(settings.op, str) else " and ".join(settings.op)
    meaning = "How two values are combined. Those joined by 'and' share one pass over the input."
    if settings.region.fill is None:
        yield Control("op", "Operator", meaning, op, _accepted(settings, "op", _OPERATORS, op))
    else:
        yield Control("fill", "Value", "The number that is written over the box.", str(settings.region.fill))
    types = _accepted(settings, "dtype", TYPE_NAMES, settings.dtype)
    yield Control("dtype", "Type", "Of the input. Integers wrap around, and floats round.", settings.dtype, types)
    if settings.data is None:
        meaning = "How many values are drawn. The timings use sizes of their own."
        label = "Size" if settings.is_flat else "Shape"
        yield Control("shape", label, meaning, " × ".join(map(str, settings.shape)))
        patterns = tuple(patterns_for(settings.dtype))
        yield Control("pattern", "Data", PATTERNS[settings.pattern], settings.pattern, patterns)
    if settings.strategy.family == "scan":
        kind = "exclusive" if settings.exclusive else "inclusive"
        kinds = _accepted(settings, "scan", ("inclusive", "exclusive"), kind)
        yield Control("scan", "Scan", TERMS[kind], kind, kinds)
    if "map" in settings.strategy.lesson.problem:
        meaning = "A C expression in the value x and its index i, applied to each input as it is read."
        if not settings.is_flat:
            meaning += " A sum of x * x gives the square of the l2 norm, and a max that of the uniform norm."
        yield Control("map", "Map", meaning, settings.map or "", is_rare=not settings.is_flat)


def _domain_controls(settings: Settings) -> Iterator[Control]:
    region, problem = settings.region, settings.problem()
    if settings.strategy.family == "domain":
        meaning = "The part of the array, as one slice for each axis. 1:4 is the cells 1, 2 and 3."
        yield Control("box", "Box", meaning, region.box or domain_text(tuple(slice(0, n) for n in problem.shape)))
    if region.factors is not None:
        meaning = "The shape of a block that becomes one result. Each factor must divide its side of the box."
        yield Control("factors", "Factors", meaning, " × ".join(map(str, region.factors)))
    elif region.fill is None:
        axes = range(len(problem.domain_shape))
        some = (chosen for count in range(1, min(len(axes), 3)) for chosen in combinations(axes, count))
        current, offered = _axis_text(problem.axis), [*map(_axis_text, some), ALL_AXES]
        meaning = "The axes that are reduced away, as in NumPy. Axis 0 is the first number of the shape."
        yield Control("axis", "Axis", meaning, current, _accepted(settings, "axis", offered, current))


def _axis_text(axes: tuple[int, ...] | None) -> str:
    return ALL_AXES if axes is None else " and ".join(map(str, axes))


def _layout_controls(settings: Settings) -> Iterator[Control]:
    if settings.region.fill is not None:
        return
    layout, is_rare = settings.region.layout or Layout("soa"), settings.strategy.family == "domain"
    meaning = (
        "How the last two axes, variables and elements, lie in memory. SoA keeps each variable together, "
        "AoS each element, and AoSoA interleaves the variables in blocks of elements."
    )
    name = LAYOUT_NAMES[layout.kind]
    yield Control(
        "layout", "Layout", meaning, name, _accepted(settings, "layout", LAYOUT_NAMES.values(), name), is_rare
    )
    if layout.kind == "aosoa" or layout.width:
        meaning = "The elements in a block." if layout.kind == "aosoa" else "Each row is padded to a multiple of this."
        yield Control("width", "Width", meaning, str(layout.width), is_rare=is_rare)
    least = layout.row_length(settings.shape)
    meaning = f"The cells from one row of the input to the next. A row takes {least}, and the rest is padding."
    yield Control("input_pitch", "Input pitch", meaning, str(layout.pitch or AUTOMATIC), is_rare=is_rare)


def _launch_controls(settings: Settings) -> Iterator[Control]:
    allowed = settings.strategy.group_sizes(settings.problem(), SIMULATOR)
    sizes = tuple(str(size) for size in sorted({*_GROUP_SIZES, settings.group_size}) if size in allowed)
    meaning = say("A <group>: ") + TERMS["group"]
    yield Control("group_size", say(FIELDS["group-size"]), meaning, str(settings.group_size), sizes)
    meaning = "Of the source that is shown, edited and simulated. A real device always gets OpenCL C."
    yield Control("language", "Language", meaning, settings.language, LANGUAGES)
    meaning = "A warp: " + TERMS["warp"] + either(" Real ones have 32 or 64 lanes.", cuda=" Real ones have 32 lanes.")
    meaning += " Narrow ones make small pictures."
    widths = tuple(str(width) for width in WARP_WIDTHS if settings.language == "opencl" or width <= 32)
    yield Control("warp_width", "Warp width", meaning, str(settings.warp_width), widths, is_rare=True)


def _option_controls(settings: Settings) -> Iterator[Control]:
    given = dict(settings.options)
    for option in settings.strategy.options:
        value = given.get(option.name) or option.default
        text, label = AUTOMATIC if value is None else str(value), option.name.replace("_", " ").capitalize()
        offered = ([AUTOMATIC] if option.default is None else []) + list(option.choices or ())
        choices = _accepted(settings, option.name, offered, text) if option.choices else None
        is_rare = option.name not in settings.strategy.lesson.options and not option.name.endswith(("pitch", "size"))
        yield Control(option.name, label, option.meaning, text, choices, is_rare)


def _accepted(settings: Settings, name: str, values: Iterable[Any], current: str) -> tuple[str, ...]:
    ones = replace(settings, pattern="ones")  # Every type can hold it, so that the pattern rules out no type.
    texts = dict.fromkeys([*map(str, values), current])
    return tuple(text for text in texts if text == current or _runs(ones, name, text))


def _runs(settings: Settings, name: str, text: str) -> bool:
    try:
        changed = with_choice(settings, name, text).fitted((name, "axis", "box", "factors"))
        changed.plan(changed.problem())
    except LabError:
        return False
    return True
