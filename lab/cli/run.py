"""`lab run`: one strategy on some data, or a kernel file under its launch description."""

from __future__ import annotations

import argparse
import ast
import math
import sys
import warnings
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from lab.cli import EXIT_STATUS, SUCCESS, options
from lab.cli.data import add_data_options, given_data, sample_data
from lab.cli.own_kernel import run_own_kernel, shown
from lab.devices import Device, DeviceWarning, select_device
from lab.errors import LabError
from lab.plan import Plan
from lab.problem import Problem
from lab.problem.domain import domain_text
from lab.runs.strategy import strategy_case
from lab.runs.trace import run_case
from lab.strategies import (
    Lesson,
    Strategy,
    get_strategy,
    list_strategies,
    make_plan,
    on_able_device,
    problem_for,
)

_OPTION_FLAGS = ("output_pitch", "tile_size")
_STRATEGY_ONLY = (
    "op dtype axis domain factors into fill layout width pitch output_pitch tile_size exclusive "
    "numbers data size pattern seed group_size option"
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", nargs="?", default="auto", metavar="STRATEGY|FILE", help="a name, or a kernel file")
    parser.add_argument("--list", action="store_true", help="lists the strategies")
    parser.add_argument("--no-check", action="store_true", default=None, help="runs your kernel without checking it")
    add_strategy_options(parser)


def add_strategy_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--group-size", type=options.whole_number, metavar="N")
    parser.add_argument("--warp-width", type=options.whole_number, metavar="N")
    parser.add_argument("--option", action="append", metavar="NAME=VALUE", help="one of the strategy's own")
    parser.add_argument("--output-pitch", type=options.whole_number, metavar="N", help="of a reduction along axes")
    parser.add_argument("--tile-size", type=options.whole_number, metavar="N", help="of a scan across groups")
    parser.add_argument("--into", type=options.shape, help="the smaller shape to reduce into, in place of --factors")
    parser.add_argument("--fill", metavar="VALUE", help="writes a number, or OpenCL C, over the domain")
    add_data_options(parser)
    options.add_problem_options(parser)
    options.add_kernel_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.list:
        _list_strategies()
        return SUCCESS
    if arguments.launch is not None:
        options.refuse(arguments, _STRATEGY_ONLY, "with --launch, whose description says it all")
        return run_own_kernel(arguments, _with_warps(select_device(arguments.device), arguments))
    options.require_no_file(arguments.what)
    options.refuse(arguments, "defines undefines include std include_dirs no_check", "without --launch")
    problem = _problem(arguments)
    with warnings.catch_warnings(record=True, action="always", category=DeviceWarning) as caught:
        status = on_able_device(problem, arguments.device, partial(_run_strategy, arguments, problem))
    for warning in caught:
        print(f"lab run: {warning.message}", file=sys.stderr)
    return status


def _with_warps(device: Device, arguments: argparse.Namespace) -> Device:
    return device if arguments.warp_width is None else device.with_warp_width(arguments.warp_width)


def _list_strategies() -> None:
    width = max(len(strategy.name) for strategy in list_strategies())
    for (family, topic), members in groupby(list_strategies(), lambda strategy: (strategy.family, strategy.topic)):
        print(f"{topic} ({family})", *(f"  {member.name:{width}}  {member.idea}" for member in members), sep="\n")


def _run_strategy(arguments: argparse.Namespace, problem: Problem, device: Device) -> int:
    device = _with_warps(device, arguments)
    plan = make_plan(problem, arguments.what, device, arguments.group_size, **strategy_options(arguments))
    verdict = run_case(strategy_case(problem, plan), device)
    comparison = verdict.comparison
    lines = {"device": device, **plan.notes, "launches": _launches(plan), "operator": problem.fold.name}
    where = {name: getattr(problem, name) for name in ("axis", "layout", "factors", "fill")}
    where["domain"] = problem.domain and domain_text(problem.domain)
    lines |= {name: value for name, value in where.items() if value is not None}
    lines["input"] = f"{' × '.join(map(str, problem.shape))} {problem.fold.input_dtype}: {shown(problem.array)}"
    lines |= {"result": shown(comparison.value), "check": verdict.status}
    if comparison.error or verdict.result == "no guarantee":
        lines["reference"] = shown(comparison.expected)
    width = max(map(len, lines)) + 2
    for name, text in lines.items():
        print(f"{name:{width}}" + str(text).replace("\n", "\n" + " " * width))
    told = [verdict] if verdict.outcome == "incomplete" else [*verdict.hazards, *verdict.lines]
    print(*told, sep="\n")
    return EXIT_STATUS[verdict.outcome]


def _problem(arguments: argparse.Namespace) -> Problem:
    """What the user leaves open comes from the strategy's lesson."""
    strategy = None if arguments.what == "auto" else get_strategy(arguments.what)
    lesson = strategy.lesson if strategy else Lesson("", "")
    x, defaults = given_data(arguments), dict(lesson.problem)
    if x is not None or arguments.op is not None:
        lesson = replace(lesson, op=arguments.op or "sum")
        defaults = {name: value for name, value in defaults.items() if name not in ("map", "exclusive")}
    x = sample_data(arguments, lesson) if x is None else x
    if strategy and x.shape != lesson.size:
        defaults = _for_shape(x.shape, strategy, defaults)
    keywords = problem_keywords(arguments, {"scan": bool(strategy and strategy.family == "scan"), **defaults})
    return problem_for(arguments.what, x, lesson.op, **keywords)


def problem_keywords(arguments: argparse.Namespace, defaults: dict[str, Any]) -> dict[str, Any]:
    keywords = options.problem_keywords(arguments, defaults)
    if arguments.fill is not None:
        with suppress(ValueError, SyntaxError):  # All else is OpenCL C.
            keywords["fill"] = ast.literal_eval(arguments.fill)
    return keywords


def _for_shape(shape: tuple[int, ...], strategy: Strategy, lesson: dict[str, Any]) -> dict[str, Any]:
    """A lesson's box and pitch suit only its own array."""
    kept = {name: value for name, value in lesson.items() if name != "domain"}
    if "layout" in kept:
        kept["layout"] = replace(kept["layout"], pitch=None)
    if "axis" in kept:
        kept["axis"] = None if strategy.keeps_variables else min(kept["axis"], len(shape) - 1)
    if "factors" in kept:
        kept["factors"] = tuple(math.gcd(length, 2) for length in shape)
    return kept


def strategy_options(arguments: argparse.Namespace) -> dict[str, Any]:
    known = () if arguments.what == "auto" else get_strategy(arguments.what).options
    choices = {option.name: {str(choice): choice for choice in option.choices or ()} for option in known}
    given = {name: value for name in _OPTION_FLAGS if (value := getattr(arguments, name)) is not None}
    for name, _, text in (pair.partition("=") for pair in arguments.option or ()):
        if name not in choices:
            raise LabError(f"{arguments.what} has no option {name!r}. It has: {', '.join(choices) or 'none'}.")
        given[name] = choices[name].get(text, int(text) if text.isdecimal() else text)
    return given


def _launches(plan: Plan) -> str:
    sizes = ((int(np.prod(launch.global_size)), int(np.prod(launch.local_size))) for launch in plan.launches)
    return ", then ".join(f"{items // group:,} × {group}" for items, group in sizes) + " (groups × work-items)"
