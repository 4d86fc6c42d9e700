"""Reads exercise.toml. docs/exercises.md gives the format."""

from __future__ import annotations

import itertools
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lab.classroom.allowed import REACHES, Allowed, derived_seed, highest, lowest
from lab.classroom.costs import COSTS, LIBRARY_RULES, USUALLY_ALLOWED
from lab.classroom.exercise import Checks, Question
from lab.classroom.hidden import TASK_INPUT
from lab.classroom.runs import TASK_FIELDS, Launches
from lab.classroom.templates import Run, describe, draws, worked_out
from lab.classroom.texts import read_file
from lab.errors import LabError
from lab.hosts.description.buffers import numbers
from lab.hosts.description.formulas import filled
from lab.hosts.description.section import Section
from lab.plan import Source
from lab.runs.tolerance import Tolerance
from lab.strategies import get_strategy

VERSION = 3

_COMMON_FIELDS = "version, title, kind, notebook, points, defines, buffers, launches"
_KERNEL_FIELDS = {1: "task, expect, reference, runs, rules, budget, answer_share, allow, ticks"}
_KERNEL_FIELDS[2] = f"{_KERNEL_FIELDS[1]}, sizes, values, choices, ban"
_KERNEL_FIELDS[3] = f"{_KERNEL_FIELDS[2]}, large_runs"
_PREDICTION_FIELDS = {1: "trace, ask"} | dict.fromkeys((2, 3), "trace, ask, given, sizes, values")
_TICKS = 20_000


class Table(Section):
    def error(self, complaint: str) -> LabError:
        return LabError(f"{self.place[0].upper()}{self.place[1:]} {complaint}.")

    def table(self, key: str, known: str) -> Table:
        return Table(self.get(key, Mapping, {}), f"[{key}]", known)

    def number(self, key: str, default: Any = ..., most: float = 1e12) -> Any:
        if not 0 <= (value := self.get(key, int | float, default)) <= most:
            raise self.error(f"has {key} = {value}, which should lie between 0 and {most:g}")
        return value

    def names(self, key: str, allowed: Any) -> tuple[str, ...]:
        names = tuple(self.get(key, list, ()))
        for name in names:
            if not isinstance(name, str) or name not in allowed:
                raise self.error(f"has {name!r} in {key}. Use some of {', '.join(allowed)}")
        return names

    def limits(self, key: str) -> dict[str, float]:
        table = self.table(key, ", ".join(COSTS))
        return {name: table.number(name) for name in table.content}


def read_settings(text: str) -> Table:
    content = tomllib.loads(text)
    if (version := content.get("version")) is None:
        raise LabError(f"It does not state the format's version. Start it with version = {VERSION}.")
    if version not in range(1, VERSION + 1):
        raise LabError(f"It has version {version!r}, and this lab reads versions 1 to {VERSION}. Update the lab.")
    own_fields = _PREDICTION_FIELDS if content.get("kind") == "predict" else _KERNEL_FIELDS
    for later in range(version + 1, VERSION + 1):
        added = set(own_fields[later].split(", ")) - set(own_fields[version].split(", "))
        if newer := sorted(added & set(content)):
            raise LabError(f"It has {newer[0]}, which needs version = {later}.")
    return Table(content, "the top level", f"{_COMMON_FIELDS}, {own_fields[version]}")


def _template(top: Table) -> dict[str, Any]:
    if not top.get("buffers", Mapping):
        raise top.error("needs at least one buffer")
    return {key: top.content[key] for key in ("defines", "buffers", "launches", "expect") if key in top.content}


def read_checks(top: Table, folder: Path, kind: str, starter: str) -> Checks:
    runs = _runs(top, "runs")
    if sum(bool(top.content.get(key)) for key in ("task", "expect", "reference")) != 1:
        raise top.error("must define the right answer by exactly one of [task], [expect] and [reference]")
    if kind == "budget" and not top.limits("budget"):
        raise top.error("needs a [budget] for this kind of exercise")
    choices, hidden = _choices(top), _allowed(top)
    chosen = {name: values[0] for name, values in choices.items()}
    tried = [worked_out(run, chosen) for run in runs]
    if hidden:
        if unstated := [name for name in runs[-1] if name not in hidden.sizes]:
            raise top.error(f"needs {unstated[0]} in [sizes], since the runs have it")
        for run in hidden.large:
            if unstated := [name for name in hidden.sizes if name not in run]:
                raise top.error(f"needs {unstated[0]} in each of large_runs, since [sizes] has it")
        tried += [hidden.run(chosen, np.random.default_rng(0), pick) for pick in (lowest, highest)]
    large = hidden.large_runs(chosen, REACHES[0]) if hidden else []
    launches = _task(top, runs, tried, starter) if "task" in top.content else _described(top, folder, tried, starter)
    if hidden:
        _require_values(top, hidden, tried[-2:] + large)
    bans = top.names("ban", LIBRARY_RULES)
    return Checks(
        launches,
        runs,
        top.number("answer_share", 0.2 if kind == "budget" else 0.5, most=1),
        top.limits("rules"),
        top.limits("budget"),
        (*top.names("allow", LIBRARY_RULES), *(rule for rule in USUALLY_ALLOWED if rule not in bans)),
        top.integers("ticks", (_TICKS,))[0],
        hidden,
        choices,
        top.content["version"],
    )


def _runs(top: Table, key: str) -> tuple[Run, ...]:
    runs = tuple(top.get(key, list))
    if not runs or not all(isinstance(run, Mapping) and run for run in runs):
        raise top.error(f"needs {key} like [{{ n = 5 }}, {{ n = 100 }}]")
    return runs


def _choices(top: Table) -> dict[str, list[int]]:
    choices = dict(top.get("choices", Mapping, {}))
    for name, values in choices.items():
        is_list = isinstance(values, list) and values and all(isinstance(value, int) for value in values)
        if not is_list or not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise top.error("needs [choices] like BLOCK_SIZE = [64, 128, 256]")
    return choices


def _allowed(top: Table) -> Allowed | None:
    sizes, values = top.get("sizes", Mapping, {}), top.get("values", Mapping, {})
    large = _runs(top, "large_runs") if "large_runs" in top.content else ()
    if large and not sizes:
        raise top.error("needs [sizes], since it has large_runs")
    return Allowed(sizes, values, large) if sizes or values else None


def _require_values(top: Table, hidden: Allowed, runs: list[Run]) -> None:
    """Each is of an input, and fits its type."""
    if "task" in top.content:
        types = {TASK_INPUT: top.content["task"].get("dtype", "float64")}
    else:
        buffers = top.content["buffers"].items()
        types = {name: fields["dtype"] for name, fields in buffers if fields["role"] in ("input", "in-place")}
    for name in top.table("values", ", ".join(types)).content:
        for run, share in itertools.product(runs, (0, 0.5, 1)):
            _, *ends = hidden.sample(name, run, share, 1, np.random.default_rng(0))
            numbers(top, f"values.{name}", ends, (2,), np.dtype(types[name]))


def _task(top: Table, listed: tuple[Run, ...], runs: list[Run], starter: str) -> Launches:
    launches = Launches(task=top.table("task", ", ".join(TASK_FIELDS)).content, starter=starter)
    for run in listed:
        Table(run, "a run", ", ".join(TASK_FIELDS))
    for run in runs:
        launches.job(run, 0)
    return launches


def _described(top: Table, folder: Path, runs: list[Run], starter: str) -> Launches:
    template = _template(top)
    for run in runs:
        for draw in range(draws(template)):
            describe(template, run, draw=draw)
    if "reference" not in top.content:
        return Launches(template=template, starter=starter)
    table = top.table("reference", "args, global_size, tolerance, relative_tolerance")
    launch = {"args": table.get("args", list), "global_size": table.get("global_size", int | str, 1), "group_size": 1}
    tolerance = Tolerance(table.number("tolerance", 0), relative=table.number("relative_tolerance", 0))
    reference = {"file": Source("reference.cl", read_file(folder / "reference.cl")), "launches": [launch]}
    outputs = (name for name, fields in template["buffers"].items() if fields["role"] in ("output", "in-place"))
    expect = [{"reference": reference, "output": name, "tolerance": tolerance} for name in outputs]
    return Launches({}, {**template, "expect": expect}, True, starter)


def read_question(top: Table, folder: Path, variant: int | None) -> tuple[Question, Run]:
    """The question, and the sizes and the data that its statement can name. A variant draws them anew."""
    ask = top.table("ask", "counts, array, step")
    counts, array, step = ask.names("counts", COSTS), ask.get("array", str, None), ask.get("step", int, None)
    if bool(counts) == bool(array) or (counts and step is not None):
        raise ask.error("needs either counts, or an array with or without a step")
    sizes, allowed = top.get("given", Mapping, {}), None if variant is None else _allowed(top)
    random = np.random.default_rng(derived_seed(variant, folder.name))
    sizes = allowed.run(sizes, random) if allowed else sizes
    if "trace" in top.content:
        keywords, template = filled(top.get("trace", Mapping), sizes), {}
        if "strategy" not in keywords or ("data" in keywords) == ("shape" in keywords):
            raise top.error("needs a strategy in [trace], and either data or a shape")
        kernel, holders = get_strategy(keywords["strategy"]).source, {"data": keywords}
    else:
        describe(_template(top), sizes)
        keywords, template = {}, _template(top) | {"buffers": filled(top.content["buffers"], sizes), "sizes": sizes}
        kernel, holders = read_file(folder / "kernel.cl"), template["buffers"]
    holders = {name: fields for name, fields in holders.items() if isinstance(fields.get("data"), list)}
    for name in top.table("values", ", ".join(holders)).content if allowed else ():
        assert allowed
        holders[name]["data"] = allowed.sample(name, sizes, 0, len(holders[name]["data"]), random)[0].tolist()
    names = {name: " ".join(map(str, fields["data"])) for name, fields in holders.items()} | dict(sizes)
    return Question(kernel, keywords, template, counts, array, step, variant=variant if allowed else None), names
