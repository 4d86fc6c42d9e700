"""The fields of a launch description. `python tests/test_schemas.py` writes docs/schemas/launch.json from them."""

from __future__ import annotations

import numpy as np

from lab.hosts.description.section import (
    ANYTHING,
    LIST,
    NUMBER,
    TEXT,
    Form,
    Rule,
    by_name,
    list_of,
    one_of,
    whole_numbers,
)
from lab.plan import Source
from lab.problem.reference import UFUNCS
from lab.runs.kernel import NORMS, TASKS, TYPES
from lab.runs.selection import TIES
from lab.runs.tolerance import Tolerance

VERSION = 1

_VALUE: Rule = {"type": ["number", "string"], "title": 'a number, or one as text, such as "inf"'}
_AXES = whole_numbers(least=-8)

BUFFER = Form(
    {
        "dtype": one_of(TYPES),
        "shape": whole_numbers(least=0),
        "role": one_of(("input", "output", "in-place", "scratch")),
        "data": ANYTHING,
        "range": LIST | {"title": "the lowest and the highest value, such as [0, 255]"},
        "padding": _VALUE,
        "layout": one_of(("row-major", "column-major", "soa", "aos", "aosoa")),
        "width": whole_numbers(most_count=1),
        "pitch": whole_numbers(),
        "strides": whole_numbers(least=0),
        "offset": whole_numbers(least=0, most_count=1),
        "size": whole_numbers(least=0),
    },
    needs=("dtype", "role", "shape"),
    objects={"dtype": np.dtype},
)
BUFFERS = by_name(BUFFER, "an object that has each buffer under its name")

EACH_LEVEL = Form(
    {
        "levels": whole_numbers(least=0),
        "order": one_of(("up", "down")),
        "swap": list_of(TEXT, "the names of two buffers"),
    },
    needs=("levels",),
)
UNTIL_ONE_IS_LEFT = Form(
    {
        "input": TEXT,
        "output": TEXT,
        "inputs_per_group": whole_numbers(least=2),
        "count": whole_numbers(),
        "levels": ANYTHING,  # It makes the other kind of loop, and is named here for the message.
    },
    needs=("input", "output", "inputs_per_group"),
)
LOCAL_MEMORY = Form({"local": whole_numbers()}, needs=("local",))
LAUNCH = Form(
    {
        "kernel": TEXT,
        "global_size": whole_numbers(),
        "groups": whole_numbers(least=0),
        "group_size": whole_numbers(),
        "offset": whole_numbers(least=0),
        "shared_bytes": whole_numbers(least=0),
        "args": list_of({"anyOf": [{"type": ["string", "number", "array"]}, LOCAL_MEMORY]}, "a list of arguments"),
        "repeat": {"type": "object", "anyOf": [EACH_LEVEL, UNTIL_ONE_IS_LEFT], "title": "an object"},
    },
    needs=("group_size", "args"),
)
LAUNCHES = list_of(LAUNCH, "a list of at least one launch", minItems=1)
REFERENCE = Form({"file": TEXT, "launches": LAUNCHES}, needs=("launches",), objects={"file": Source})


def _expectation(**own: Rule | Form) -> Form:
    relative = NUMBER | {"minimum": 0, "maximum": 1, "exclusiveMaximum": True}
    tolerance = relative | {"title": "a relative error below 1, such as 0.001"}
    shared = {"output": TEXT, "at": whole_numbers(least=0), "tolerance": tolerance}
    return Form(own | shared, objects={"tolerance": Tolerance})


_TERMS = {"input": TEXT, "map": TEXT, "shape": whole_numbers()}
EXPECTATIONS = {
    "values": _expectation(values=ANYTHING),
    "function": _expectation(function=ANYTHING),
    "reference": _expectation(reference=REFERENCE),
    "histogram": _expectation(task=one_of(["histogram"]), op=one_of(UFUNCS), bin=TEXT, **_TERMS),
    "map": _expectation(task=one_of(["map"]), **_TERMS),
    "softmax": _expectation(task=one_of(["softmax"]), input=TEXT),
    **{
        norm: _expectation(task=one_of([norm]), input=TEXT, weight=TEXT, bias=TEXT, epsilon=NUMBER)
        for norm in ("layer-norm", "rms-norm")
    },
}
"""Each is known by its task, or by a field of its name. Any other is a reduction."""
REDUCTION = _expectation(
    task=one_of((*TASKS, *NORMS, "histogram", "map")),
    op=ANYTHING,
    axis=_AXES,
    box=LIST | {"title": "one [start, stop] for each axis"},
    factors=whole_numbers(),
    start=_VALUE,
    ties=one_of(TIES),
    partials_axis=_AXES,
    **_TERMS,
    **dict.fromkeys(("values", "function", "reference"), ANYTHING),  # They make other kinds, and are here as above.
)
_ANY_KIND = {"anyOf": [REDUCTION, *EXPECTATIONS.values()]}
EXPECT: Rule = {"anyOf": [_ANY_KIND, list_of(_ANY_KIND, "a list of them")]}
DEFINES = by_name(ANYTHING, "an object that has each macro's value under its name")

DESCRIPTION = Form(
    {
        "version": {"enum": [VERSION]},
        "about": ANYTHING,
        "sizes": by_name(ANYTHING, "an object that has each number under its name"),
        "defines": DEFINES,
        "buffers": BUFFERS,
        "launches": LAUNCHES,
        "expect": EXPECT,
        "$schema": TEXT,
    },
    needs=("buffers", "launches"),
)
