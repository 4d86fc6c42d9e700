"""Reads exercise.toml. docs/teaching.md gives the format."""

from __future__ import annotations

import itertools
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from lab.classroom import schema
from lab.classroom.allowed import REACHES, Allowed, derived_seed, highest, lowest
from lab.classroom.costs import USUALLY_ALLOWED
from lab.classroom.exercise import Checks, Question
from lab.classroom.hidden import TASK_INPUT
from lab.classroom.runs import Launches
from lab.classroom.schema import VERSION, VERSIONS
from lab.classroom.templates import Run, describe, draws, worked_out
from lab.classroom.texts import read_file
from lab.errors import LabError
from lab.hosts.description.buffers import numbers
from lab.hosts.description.formulas import filled
from lab.hosts.description.section import Form, Section
from lab.plan import Source
from lab.runs.tolerance import Tolerance
from lab.strategies import get_strategy

_TICKS = 20_000


class Table(Section):
    def error(self, complaint: str) -> LabError:
        return LabError(f"{self.place[0].upper()}{self.place[1:]} {complaint}.")

    def table(self, key: str, form: Form) -> Table:
        return Table(self.get(key, {}), f"[{key}]", form)

    def limits(self, key: str) -> dict[str, float]:
        return dict(self.table(key, schema.LIMITS).content)


def read_settings(text: str) -> Table:
    content = tomllib.loads(text)
    if (version := content.get("version")) is None:
        raise LabError(f"It does not state the format's version. Start it with version = {VERSION}.")
    if version not in VERSIONS:
        raise LabError(f"It has version {version!r}, and this lab reads versions 1 to {VERSION}. Update the lab.")
    forms = {known: schema.top_level(known, content.get("kind") == "predict") for known in VERSIONS}
    for later in VERSIONS[int(version) :]:
        if newer := sorted((forms[later].fields.keys() - forms[version].fields.keys()) & content.keys()):
            raise LabError(f"It has {newer[0]}, which needs version = {later}.")
    return Table(content, "the top level", forms[version])


def _template(top: Table) -> dict[str, Any]:
    if "buffers" not in top.content:
        raise top.error("needs at least one buffer")
    return {key: top.content[key] for key in ("defines", "buffers", "launches", "expect") if key in top.content}


def read_checks(top: Table, folder: Path, kind: str, starter: str) -> Checks:
    runs = tuple(top.get("runs"))
    if sum(bool(top.content.get(key)) for key in ("task", "expect", "reference")) != 1:
        raise top.error("must define the right answer by exactly one of [task], [expect] and [reference]")
    if "host" in top.content and "task" in top.content:
        raise top.error("has [host], and so needs [buffers] and [expect] in place of [task]")
    if kind == "budget" and not top.limits("budget"):
        raise top.error("needs a [budget] for this kind of exercise")
    choices, hidden = top.get("choices", {}), _allowed(top)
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
    bans = top.get("ban", ())
    return Checks(
        launches,
        runs,
        top.get("answer_share", 0.2 if kind == "budget" else 0.5),
        top.limits("rules"),
        top.limits("budget"),
        (*top.get("allow", ()), *(rule for rule in USUALLY_ALLOWED if rule not in bans)),
        top.integers("ticks", (_TICKS,))[0],
        hidden,
        choices,
        top.content["version"],
    )


def _allowed(top: Table) -> Allowed | None:
    sizes, values = top.get("sizes", {}), top.get("values", {})
    large = tuple(top.get("large_runs", ()))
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
    for name in top.table("values", schema.any_of_these(types)).content:
        for run, share in itertools.product(runs, (0, 0.5, 1)):
            _, *ends = hidden.sample(name, run, share, 1, np.random.default_rng(0))
            numbers(top, f"values.{name}", ends, (2,), np.dtype(types[name]))


def _task(top: Table, listed: tuple[Run, ...], runs: list[Run], starter: str) -> Launches:
    launches = Launches(task=top.table("task", schema.TASK).content, starter=starter)
    for run in listed:
        Table(run, "a run", schema.TASK)
    for run in runs:
        launches.job(run, 0)
    return launches


def _described(top: Table, folder: Path, runs: list[Run], starter: str) -> Launches:
    template, function = _template(top), ""
    if "host" in top.content:
        host = top.table("host", schema.HOST)
        function, args = host.get("function"), host.get("args")
        if "launches" in template or "expect" not in template:
            raise top.error("has [host], and so needs [expect] and no [[launches]]")
        if sorted(arg for arg in args if isinstance(arg, str) and "{" not in arg) != sorted(template["buffers"]):
            raise host.error('needs args that name each buffer once, and numbers such as "{n}"')
        template["launches"] = [{"global_size": 1, "group_size": 1, "args": args}]
    for run in runs:
        for draw in range(draws(template)):
            describe(template, run, draw=draw)
    if "reference" not in top.content:
        return Launches(template=template, starter=starter, function=function)
    table = top.table("reference", schema.REFERENCE)
    launch = {"args": table.get("args"), "global_size": table.get("global_size", 1), "group_size": 1}
    tolerance = Tolerance(table.get("tolerance", 0), relative=table.get("relative_tolerance", 0))
    reference = {"file": Source("reference.cl", read_file(folder / "reference.cl")), "launches": [launch]}
    outputs = (name for name, fields in template["buffers"].items() if fields["role"] in ("output", "in-place"))
    expect = [{"reference": reference, "output": name, "tolerance": tolerance} for name in outputs]
    return Launches({}, {**template, "expect": expect}, True, starter)


def read_question(top: Table, folder: Path, variant: int | None) -> tuple[Question, Run]:
    """The question, and the sizes and the data that its statement can name. A variant draws them anew."""
    ask = top.table("ask", schema.ASK)
    counts, array, step = tuple(ask.get("counts", ())), ask.get("array", None), ask.get("step", None)
    if bool(counts) == bool(array) or (counts and step is not None):
        raise ask.error("needs either counts, or an array with or without a step")
    sizes, allowed = top.get("given", {}), None if variant is None else _allowed(top)
    random = np.random.default_rng(derived_seed(variant, folder.name))
    sizes = allowed.run(sizes, random) if allowed else sizes
    if "trace" in top.content:
        keywords, template = filled(top.get("trace"), sizes), {}
        if "strategy" not in keywords or ("data" in keywords) == ("shape" in keywords):
            raise top.error("needs a strategy in [trace], and either data or a shape")
        kernel, holders = get_strategy(keywords["strategy"]).source, {"data": keywords}
    else:
        describe(_template(top), sizes)
        keywords, template = {}, _template(top) | {"buffers": filled(top.content["buffers"], sizes), "sizes": sizes}
        kernel, holders = read_file(folder / "kernel.cl"), template["buffers"]
    holders = {name: fields for name, fields in holders.items() if isinstance(fields.get("data"), list)}
    for name in top.table("values", schema.any_of_these(holders)).content if allowed else ():
        assert allowed
        holders[name]["data"] = allowed.sample(name, sizes, 0, len(holders[name]["data"]), random)[0].tolist()
    names = {name: " ".join(map(str, fields["data"])) for name, fields in holders.items()} | dict(sizes)
    return Question(kernel, keywords, template, counts, array, step, variant=variant if allowed else None), names
