"""A launch description for many sizes: `"{n + 1}"` is worked out for each run, and random data for each seed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from lab.hosts.description import Description
from lab.hosts.description.formulas import filled
from lab.hosts.description.section import ANYTHING, Form, Section
from lab.plan import Array
from lab.problem import PATTERNS, sample
from lab.report import join, say

Run = Mapping[str, Any]
"""The sizes of one try, by name."""

_RANDOM_DATA = Form(dict.fromkeys(("between", "from", "weights"), ANYTHING))


def run_title(run: Run) -> str:
    return join(", ", (_size_title(name) + f" = {str(value).strip('{}')}" for name, value in run.items()))


def formula_title(run: Run) -> str:
    """For Markdown, where a star would begin italics."""
    return run_title({name: str(value).replace("*", "×") for name, value in run.items()})


def _size_title(name: str) -> str:
    """Any other name is the author's own."""
    launch = {"group_size": say("<group> size"), "groups": say("<groups>")}
    return launch.get(name) or (name if name.isupper() else name.replace("_", " "))


def worked_out(run: Run, chosen: Run) -> Run:
    """A size may be a formula of the student's choices, and of the sizes before it."""
    known = dict(chosen)
    for name, value in run.items():
        known[name] = filled(value, known)
    return known


def describe(template: Mapping[str, Any], run: Run, seed: int = 0, draw: int = 0) -> Description:
    """`draw` numbers the sets of data that one seed gives."""
    content = filled({**template, "launches": []}, run) | {"launches": template.get("launches"), "sizes": run}
    buffers, random = content["buffers"], np.random.default_rng([seed, draw])
    kinds = {name: found for name, fields in buffers.items() if (found := _random_kinds(fields))}
    plain = Description.from_dict(
        content | {"buffers": buffers | {name: buffers[name] | {"data": 0} for name in kinds}}
    )
    for buffer in plain.buffers:
        if own := kinds.get(buffer.name):
            buffers[buffer.name]["data"] = _draw(own[draw % len(own)], buffer.cells().shape, buffer.dtype, random)
    return Description.from_dict(content)


def draws(template: Mapping[str, Any]) -> int:
    """Enough to try each kind of data, and never just one, which a constant could match."""
    return max(2, *(len(_random_kinds(fields)) for fields in template["buffers"].values()))


def _random_kinds(fields: Any) -> list[Any]:
    """The kinds of random data that a buffer takes in turn. None if its data is fixed."""
    data = fields.get("data") if isinstance(fields, Mapping) else None
    kinds = data if isinstance(data, list) else [data]
    is_random = all(isinstance(kind, Mapping) or (isinstance(kind, str) and kind in PATTERNS) for kind in kinds)
    return kinds if is_random else []


def _draw(kind: Any, shape: tuple[int, ...], dtype: np.dtype[Any], random: np.random.Generator) -> Array:
    if isinstance(kind, str):
        return sample(kind, shape, dtype, int(random.integers(2**31)))
    return draw_values(kind, shape, random)


def draw_values(kind: Any, shape: tuple[int, ...], random: np.random.Generator) -> Array:
    section = Section(kind, "random data", _RANDOM_DATA)
    try:
        if "between" not in kind:
            weights = np.array(kind.get("weights", [1] * len(kind["from"])), float)
            return random.choice(kind["from"], shape, p=weights / weights.sum())
        low, high = kind["between"]
        is_whole = isinstance(low + high, int)
        return random.integers(low, high, shape, endpoint=True) if is_whole else random.uniform(low, high, shape)
    except (KeyError, TypeError, ValueError):
        raise section.error("should be like { between = [-9, 9] } or { from = [0, 1], weights = [9, 1] }") from None
