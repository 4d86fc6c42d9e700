"""`lab estimate`."""

from __future__ import annotations

import argparse
import json
from dataclasses import replace
from typing import Any

from lab.cli import SUCCESS, options
from lab.cli.data import given_data, sample_data
from lab.cli.run import add_strategy_options, problem_keywords, strategy_options
from lab.errors import LabError
from lab.report import say
from lab.runs.kernel import TASKS
from lab.strategies import Lesson, get_strategy
from lab.tables import text_table
from lab.timing.estimates import DEFAULT_GPU, Estimate, estimate, get_gpu, list_gpus
from lab.timing.estimates.call import is_name
from lab.timing.estimates.result import duration

_STRATEGY_ONLY = (
    "axis domain factors into fill layout width pitch output_pitch tile_size exclusive option pattern seed size"
)
_KERNEL_ONLY = "task scratch kernel input output args launch defines include_dirs undefines include std"
_MOST_LINES = 5


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", nargs="?", metavar="STRATEGY|FILE", help="a name, or a kernel file")
    parser.add_argument("--gpu", default=DEFAULT_GPU, metavar="NAME", help=f"{DEFAULT_GPU} by default")
    parser.add_argument("--list", action="store_true", help="lists the GPUs")
    parser.add_argument("--json", action="store_true", help="prints the estimate as JSON")
    parser.add_argument("--n", type=options.whole_number, help="the number of inputs; 2^24 by default")
    parser.add_argument("--groups", type=options.whole_number, metavar="N")
    add_strategy_options(parser)
    task = parser.add_argument_group("a task for your own kernel, as in lab check")
    task.add_argument("--task", choices=TASKS)
    options.add_parameter_options(task)


def run(arguments: argparse.Namespace) -> int:
    if arguments.list:
        print(text_table(("GPU", ""), [(gpu.name, gpu.about) for gpu in list_gpus()], ("left", "left")))
        return SUCCESS
    if arguments.what is None:
        raise LabError("Say what to estimate: give a strategy's name or a kernel file. --list shows the GPUs.")
    gpu = get_gpu(arguments.gpu)
    options.refuse(arguments, "device", "for an estimate, which takes --gpu")
    if arguments.warp_width not in (None, gpu.warp_width):
        options.refuse(arguments, "warp_width", f"for the {gpu}, whose warps have {gpu.warp_width} lanes")
    keywords = _for_strategy(arguments) if is_name(arguments.what) else _for_kernel(arguments)
    shared = {name: getattr(arguments, name) for name in ("op", "dtype", "group_size")}
    before = keywords.pop("include", None)
    result = estimate([*before, arguments.what] if before else arguments.what, gpu, **shared, **keywords)
    print(json.dumps(result.as_json()) if arguments.json else "\n\n".join([str(result), *_tables(result)]))
    return SUCCESS


def _for_strategy(arguments: argparse.Namespace) -> dict[str, Any]:
    lesson = Lesson("", "") if arguments.what == "auto" else get_strategy(arguments.what).lesson
    options.refuse(arguments, _KERNEL_ONLY, "for a strategy")
    if arguments.n is not None:
        options.refuse(arguments, "size numbers data", "with --n")
        arguments.size = (arguments.n,)
    data = given_data(arguments)
    if arguments.pattern is not None or arguments.seed is not None:
        data = sample_data(arguments, replace(lesson, op=arguments.op or "sum"))
    own = {"groups": arguments.groups, **strategy_options(arguments)}
    return {"n": arguments.size, "data": data, **problem_keywords(arguments, {}), **own}


def _for_kernel(arguments: argparse.Namespace) -> dict[str, Any]:
    options.refuse(arguments, _STRATEGY_ONLY.replace(" seed", ""), "for a kernel file")
    names = ("n", "groups", *_KERNEL_ONLY.split())
    given = {name: getattr(arguments, name) for name in names}
    given["args"] = arguments.args and dict(arguments.args)
    return given | {"defines": options.defines(arguments), "data": given_data(arguments)}


def _tables(result: Estimate) -> list[str]:
    def rows(parts: dict[str, float]) -> list[tuple[str, str, str]]:
        shares = ((name, seconds, seconds / result.seconds) for name, seconds in parts.items())
        return [(name, duration(seconds), f"{share:.0%}") for name, seconds, share in shares if share >= 0.005]

    causes = {result.name_of(cause): seconds for cause, seconds in result.causes.items()}
    lines = {result.place(*place): seconds for place, seconds in list(result.lines.items())[:_MOST_LINES]}
    launches = ", then ".join(f"{launch.groups:,} × {launch.group_size}" for launch in result.launches)
    sides = ("left", "right", "right")
    return [
        text_table(("cause", "estimated", "share"), rows(causes), sides),
        text_table(("costliest lines", "estimated", "share"), rows(lines), sides),
        result.worded(say("Launched as {launches} (<groups> × <work-items>).\n", launches=launches) + result.usage),
    ]
