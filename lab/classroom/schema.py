"""The fields of exercise.toml. `python tests/test_schemas.py` writes docs/schemas/exercise.json from them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from lab.classroom.costs import COSTS, LIBRARY_RULES
from lab.classroom.exercise import KINDS, SUFFIXES
from lab.classroom.runs import TASK_FIELDS
from lab.hosts.description.schema import BUFFERS, DEFINES, EXPECT, LAUNCHES
from lab.hosts.description.section import (
    ANYTHING,
    LIST,
    NUMBER,
    TEXT,
    WHOLE_NUMBER,
    Form,
    Rule,
    by_name,
    list_of,
    one_of,
    whole_numbers,
)

VERSION = 4
VERSIONS = range(1, VERSION + 1)


def _up_to(most: float = 1e12) -> Rule:
    return NUMBER | {"minimum": 0, "maximum": most, "title": f"a number between 0 and {most:g}"}


def _some_of(names: Iterable[str]) -> Rule:
    return list_of(one_of(names), f"a list of some of {', '.join(names)}")


def any_of_these(names: Iterable[str]) -> Form:
    """A table whose values its reader checks."""
    return _any_of_these(tuple(names))


@cache
def _any_of_these(names: tuple[str, ...]) -> Form:
    return Form(dict.fromkeys(names, ANYTHING))


TASK = any_of_these(TASK_FIELDS)
LIMITS = Form(dict.fromkeys(COSTS, _up_to()))
REFERENCE = Form(
    {
        "args": LIST,
        "global_size": {"type": ["integer", "string"], "title": "a whole number or a formula"},
        "tolerance": _up_to(),
        "relative_tolerance": _up_to(),
    },
    needs=("args",),
)
HOST = Form({"function": TEXT, "args": LIST}, needs=("function", "args"))
ASK = Form({"counts": _some_of(COSTS), "array": TEXT, "step": WHOLE_NUMBER})

_RUNS = list_of({"type": "object", "minProperties": 1}, "like [{ n = 5 }, { n = 100 }]", minItems=1)
_TABLE = by_name(ANYTHING, "a table")
_CHOICES: Rule = {
    "type": "object",
    "patternProperties": {r"^[A-Za-z_]\w*$": {"type": "array", "items": WHOLE_NUMBER, "minItems": 1}},
    "additionalProperties": False,
    "title": "like BLOCK_SIZE = [64, 128, 256]",
}
_COMMON: dict[str, Rule | Form] = {
    "title": TEXT,
    "kind": one_of(KINDS),
    "notebook": TEXT,
    "points": _up_to(),
    "defines": DEFINES,
    "buffers": BUFFERS | {"minProperties": 1, "title": "a table of at least one buffer"},
    "launches": LAUNCHES,
}
_OF_A_KERNEL: dict[int, dict[str, Rule | Form]] = {
    1: {
        "task": TASK,
        "expect": EXPECT,
        "reference": REFERENCE,
        "runs": _RUNS,
        "rules": LIMITS,
        "budget": LIMITS,
        "answer_share": _up_to(1),
        "allow": _some_of(LIBRARY_RULES),
        "ticks": whole_numbers(),
    },
    2: {"sizes": _TABLE, "values": _TABLE, "choices": _CHOICES, "ban": _some_of(LIBRARY_RULES)},
    3: {"large_runs": _RUNS},
    4: {"host": HOST},
}
_OF_A_PREDICTION: dict[int, dict[str, Rule | Form]] = {
    1: {"trace": _TABLE, "ask": ASK},
    2: {"given": _TABLE, "sizes": _TABLE, "values": _TABLE},
}
"""These two hold the fields that each version added."""


@cache
def top_level(version: int, is_prediction: bool) -> Form:
    added = _OF_A_PREDICTION if is_prediction else _OF_A_KERNEL
    own = {key: rule for since in added if since <= version for key, rule in added[since].items()}
    needs = ("version", "kind", "title", "ask" if is_prediction else "runs")
    return Form({"version": {"enum": list(VERSIONS)}, **_COMMON, **own}, needs)


HAND_OUT = Form({"version": WHOLE_NUMBER, "language": one_of(SUFFIXES), "variant": WHOLE_NUMBER}, needs=("version",))
EQUIVALENTS = Form({"equivalent": _TABLE})
