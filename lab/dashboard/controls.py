"""The controls that suit some settings, each with only the values that the strategy can take."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from lab.dashboard.glossary import TERMS
from lab.dashboard.settings import AUTOMATIC, Settings, with_choice
from lab.devices import SIMULATOR, WARP_WIDTHS
from lab.errors import LabError
from lab.problem import OPERATOR_NAMES, PATTERNS, TYPE_NAMES, patterns_for

_OPERATORS = (*OPERATOR_NAMES, "sum and max", "sum and min and max")
_GROUP_SIZES = sorted({3, 6, 12, 24, 48, 96, *(2**k for k in range(11))})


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
    return [*_problem_controls(settings), *_launch_controls(settings), *_option_controls(settings)]


def _problem_controls(settings: Settings) -> Iterator[Control]:
    op = settings.op if isinstance(settings.op, str) else " and ".join(settings.op)
    meaning = "How two values are combined. Those joined by 'and' share one pass over the input."
    yield Control("op", "Operator", meaning, op, _accepted(settings, "op", _OPERATORS, op))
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
        meaning = "An OpenCL C expression in the value x and its index i, applied to each input as it is read."
        yield Control("map", "Map", meaning, settings.map or "")


def _launch_controls(settings: Settings) -> Iterator[Control]:
    allowed = settings.strategy.group_sizes(settings.problem(), SIMULATOR)
    sizes = tuple(str(size) for size in sorted({*_GROUP_SIZES, settings.group_size}) if size in allowed)
    yield Control("group_size", "Group size", f"A group: {TERMS['group']}", str(settings.group_size), sizes)
    meaning = f"A warp: {TERMS['warp']} Real ones have 32 or 64 lanes; narrow ones make small pictures."
    widths = tuple(map(str, WARP_WIDTHS))
    yield Control("warp_width", "Warp width", meaning, str(settings.warp_width), widths, is_rare=True)


def _option_controls(settings: Settings) -> Iterator[Control]:
    given = dict(settings.options)
    for option in settings.strategy.options:
        value = given.get(option.name) or option.default
        text, label = AUTOMATIC if value is None else str(value), option.name.replace("_", " ").capitalize()
        offered = [AUTOMATIC] * (option.default is None) + list(option.choices or ())
        choices = _accepted(settings, option.name, offered, text) if option.choices else None
        is_rare = option.name not in settings.strategy.lesson.options and not option.name.endswith(("pitch", "size"))
        yield Control(option.name, label, option.meaning, text, choices, is_rare)


def _accepted(settings: Settings, name: str, values: Iterable[Any], current: str) -> tuple[str, ...]:
    plain = replace(settings, pattern="ones")  # Every type can hold it, so that the pattern rules out no type.
    texts = dict.fromkeys([*map(str, values), current])
    return tuple(text for text in texts if text == current or _runs(plain, name, text))


def _runs(settings: Settings, name: str, text: str) -> bool:
    try:
        changed = with_choice(settings, name, text)
        changed.plan(changed.problem())
    except LabError:
        return False
    return True
