"""Reads an exercise from its folder of plain files. docs/teaching.md gives the format."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from lab.analysis.description import Section
from lab.analysis.setups import Task
from lab.analysis.sources import PathLike, read_text
from lab.classroom.costs import COSTS, LIBRARY_RULES
from lab.classroom.exercise import KINDS, Checks, Exercise, Question
from lab.classroom.runs import Launches, Reference
from lab.errors import LabError
from lab.plan import kernel_text
from lab.strategies import get_strategy

VERSION = 1
SETTINGS = "exercise.toml"
PRIVATE_SET = "exercises"
"""The folder of a hand-out that holds an instructor's own exercises."""

_COMMON = "version, title, kind, notebook, points, defines, buffers, launches"
_TASK = "task, op, dtype, n, group_size, groups, scratch, kernel"
_BUDGET_SHARES = {"write": 0.5, "repair": 0.2, "budget": 0.8}
_TICKS = 10_000


class _Table(Section):
    def error(self, complaint: str) -> LabError:
        return LabError(f"In {SETTINGS}, {self.place} {complaint}.")

    def table(self, key: str, known: str) -> _Table:
        return _Table(self.get(key, Mapping, {}), f"[{key}]", known)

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


def shipped_folder() -> Path:
    return Path(str(resources.files("lab.kernels").joinpath("exercises")))


def exercise_folders(folder: PathLike | None = None) -> dict[str, Path]:
    """The exercises of a set, by name. The shipped set by default."""
    root = shipped_folder() if folder is None else Path(folder)
    found = {path.parent.name: path.parent for path in sorted(root.glob(f"*/{SETTINGS}"))}
    if not found:
        raise LabError(f"There is no exercise in {root}. Name the folder that holds one NAME/{SETTINGS} for each.")
    return found


def handed_out_set(hand_out: PathLike = ".") -> Path | None:
    """The instructor's own exercises, if this hand-out came with any."""
    folder = Path(hand_out, PRIVATE_SET)
    return folder if any(folder.glob(f"*/{SETTINGS}")) else None


def list_exercises(folder: PathLike | None = None) -> list[Exercise]:
    """The shipped set or the one in `folder`, by notebook, and within each from predictions to budgets."""
    order = ("predict", "repair", "write", "budget")
    exercises = map(_read, exercise_folders(folder).values())
    return sorted(exercises, key=lambda exercise: (exercise.notebook, order.index(exercise.kind)))


def load_exercise(name: str, folder: PathLike | None = None, *, hand_out: PathLike = ".") -> Exercise:
    """An exercise of the set in `folder`. Without one, the hand-out's own set comes before the shipped one."""
    known = exercise_folders(folder)
    if folder is None and (own := handed_out_set(hand_out)):
        known |= exercise_folders(own)
    if name not in known:
        raise LabError(f"There is no exercise called {name!r}. The exercises are {', '.join(known)}.")
    return _read(known[name])


def _read(folder: Path) -> Exercise:
    try:
        return _exercise(folder)
    except tomllib.TOMLDecodeError as error:
        raise LabError(f"{folder / SETTINGS} is not valid TOML: {error}.") from None
    except LabError as error:
        raise LabError(f"The exercise {folder} cannot be used. {error}") from None


def _exercise(folder: Path) -> Exercise:
    content = tomllib.loads(read_text(folder / SETTINGS))
    if (version := content.get("version")) != VERSION:
        remedy = f"Start it with version = {VERSION}" if version is None else "Update the lab"
        raise LabError(f"This lab reads version {VERSION} of the format, and {SETTINGS} has {version!r}. {remedy}.")
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", folder.name) or folder.name in ("student", "total", "out_of"):
        raise LabError("Name its folder with letters, digits and hyphens, and not student, total or out_of.")
    is_prediction = content.get("kind") == "predict"
    own_fields = "trace, ask" if is_prediction else "task, expect, reference, runs, budget, budget_share, allow, ticks"
    top = _Table(content, "the top level", f"{_COMMON}, {own_fields}")
    kind, statement = top.choice("kind", KINDS), read_text(folder / "statement.md").strip()
    checks = _question(top, folder) if is_prediction else _checks(top, folder, kind)
    if isinstance(checks, Question):
        starter = "# Write your prediction on the next line, in numbers alone.\n"
        statement += _listing(checks)
    else:
        starter = read_text(folder / "starter.cl")
    title, notebook = top.get("title", str), top.get("notebook", str, "")
    points = top.number("points", 4 if is_prediction else 10)
    return Exercise(folder.name, title, kind, notebook, points, statement, _hints(folder), starter, checks)


def _hints(folder: Path) -> tuple[str, ...]:
    """The items of a numbered list."""
    text = read_text(folder / "hints.md") if (folder / "hints.md").exists() else ""
    return tuple(filter(None, map(str.strip, re.split(r"^\d+[.)] ", text, flags=re.MULTILINE))))


def _description(top: _Table) -> dict[str, Any]:
    top.get("buffers", Mapping)
    return {key: top.content[key] for key in ("defines", "buffers", "launches", "expect") if key in top.content}


def _checks(top: _Table, folder: Path, kind: str) -> Checks:
    runs = tuple(top.get("runs", list))
    if not runs or not all(isinstance(run, Mapping) and run and "" not in run for run in runs):
        raise top.error("needs runs like [{ n = 5 }, { n = 100 }]")
    if sum(key in top.content for key in ("task", "expect", "reference")) != 1:
        raise top.error("must define the right answer by exactly one of [task], [expect] and [reference]")
    if "task" in top.content:
        launches = Launches(task=top.table("task", _TASK).content)
        for run in runs:
            fields = _Table({**launches.task, **run}, "a run", _TASK).content
            Task(**dict.fromkeys(_TASK.split(", ")) | fields, data=None)
    else:
        launches = Launches(description=_description(top), reference=_reference(top, folder))
        for run in runs:
            launches.described(run, 0)
    limits = top.table("budget", ", ".join(COSTS))
    budget = {name: limits.number(name) for name in limits.content}
    if kind == "budget" and not budget:
        raise top.error("needs a [budget] for this kind of exercise")
    share = top.number("budget_share", _BUDGET_SHARES[kind], most=1) if budget else 0
    return Checks(launches, runs, budget, share, top.names("allow", LIBRARY_RULES), top.integers("ticks", (_TICKS,))[0])


def _reference(top: _Table, folder: Path) -> Reference | None:
    if "reference" not in top.content:
        return None
    table = top.table("reference", "args, global_size, tolerance")
    launch = {"args": table.get("args", list), "global_size": table.get("global_size", int | str, 1), "group_size": 1}
    return Reference(read_text(folder / "reference.cl"), launch, table.number("tolerance", 0))


def _question(top: _Table, folder: Path) -> Question:
    ask = top.table("ask", "counts, array, step")
    counts, array, step = ask.names("counts", COSTS), ask.get("array", str, None), ask.get("step", int, None)
    if bool(counts) == bool(array) or (counts and step is not None):
        raise ask.error("needs either counts, or an array with or without a step")
    if "trace" in top.content:
        keywords = top.get("trace", Mapping)
        if "strategy" not in keywords or ("data" in keywords) == ("shape" in keywords):
            raise top.error("needs a strategy in [trace], and either data or a shape")
        return Question(keywords, None, counts, array, step)
    launches = Launches(description=_description(top))
    launches.described({}, 0)
    return Question(launches, read_text(folder / "kernel.cl"), counts, array, step)


def _listing(question: Question) -> str:
    """The very source that will be traced."""
    traced = question.traced
    text = question.kernel if isinstance(traced, Launches) else kernel_text(get_strategy(traced["strategy"]).file)
    return f"\n\n```c\n{(text or '').strip()}\n```"
