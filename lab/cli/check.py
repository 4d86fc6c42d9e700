"""`lab check`."""

from __future__ import annotations

import argparse
import json
import math
import sys
from pathlib import Path

from lab.analysis.counts import Counts
from lab.analysis.findings import who
from lab.checker import Report, check
from lab.classroom import Mark, load_exercise, mark
from lab.classroom.exercise import language_of
from lab.classroom.loading import hand_out_of
from lab.classroom.texts import read_file
from lab.classroom.work import work_file
from lab.cli import EXIT_STATUS, SUCCESS, options
from lab.cli.progress import showing_progress
from lab.errors import LabError
from lab.files.writing import write_file
from lab.runs.kernel import ALL_TASKS
from lab.runs.trace import Trace
from lab.runs.verdict import Verdict
from lab.tables import text_table

_BY_LINE = ("useful_combines", "global_reads", "transactions", "bank_conflicts", "divergent_warps", "atomics")
_MOST_PRINTED = 200
_TASK_OPTIONS = "task op dtype n group_size groups scratch kernel input output args describe"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, nargs="?", metavar="FILE", help="the kernel's source")
    course = parser.add_argument_group("an exercise, which brings its own task and launches")
    course.add_argument("--exercise", metavar="NAME", help="marks FILE, which is NAME.cl or NAME.txt by default")
    course.add_argument("--exercises", type=Path, metavar="DIR", help="your own set, in place of the shipped one")
    task = parser.add_argument_group("a task, for which the launch is worked out from the kernel")
    task.add_argument(
        "--task", choices=ALL_TASKS, metavar="TASK", help=f"{', '.join(ALL_TASKS)}; read from the kernel by default"
    )
    task.add_argument("--op", help="sum (the default), prod, min, max, another operator's name, or compose")
    task.add_argument("--dtype", help="the type to work in; the kernel's own by default")
    task.add_argument("--n", type=options.whole_number, help="the number of inputs; awkward ones are swept by default")
    task.add_argument("--group-size", type=options.whole_number, help="the kernel's own, or else 64")
    task.add_argument("--groups", type=options.whole_number, help="enough for the inputs by default")
    options.add_parameter_options(task)
    task.add_argument(
        "--describe", action="store_true", default=None, help="prints the launch as a description to edit"
    )
    options.add_kernel_options(parser)
    parser.add_argument("--warp-width", type=int, help="the lanes of a sub-group; 8, 32 and 64 by default")
    parser.add_argument("--seed", type=options.whole_number, default=0, help="varies the data")
    parser.add_argument("--counts", action="store_true", help="also shows what the kernel costs")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also writes the stepper, as one file")
    parser.add_argument("--json", action="store_true", help="prints the report as JSON")


def run(arguments: argparse.Namespace) -> int:
    options.require_outputs(arguments.file, arguments.html)
    with showing_progress():
        result = _report(arguments) if arguments.exercise is None else _verdict(arguments)
    if arguments.describe and isinstance(result, Report) and len(result.checks) > 1:
        raise LabError("A description is of one launch. Say of which kernel, with --kernel.")
    if arguments.describe and isinstance(result, Report) and result.trace and not result.description:
        # The file's own launches were run. With its group size stated, one launch is worked out instead.
        arguments.group_size = math.prod(result.trace.plan.launches[0].local_size)
        result = _report(arguments)
    if arguments.describe and isinstance(result, Report) and result.description:
        print(json.dumps(result.description, indent=2))
        return SUCCESS
    counts = result.trace.counts if result.trace and arguments.counts else None
    if arguments.counts and not counts and result.ok:
        print(
            "lab check: a run of this size is not recorded, so it has no counts. Give a smaller one.", file=sys.stderr
        )
    if arguments.json:
        print(json.dumps(result.as_json() | ({"counts": counts.as_dict()} if counts else {})))
    else:
        print("\n".join([*_printed(result.trace), str(result), *(_cost(counts) if counts else [])]))
    if arguments.html:
        from lab.views.offline import verdict_html

        verdict = (result.verdict or Verdict(list(result.findings))) if isinstance(result, Mark) else result
        write_file(arguments.html, verdict_html(verdict, result.trace))
    return EXIT_STATUS[result.outcome]


def _report(arguments: argparse.Namespace) -> Report:
    options.refuse(arguments, "exercises", "without --exercise")
    if arguments.file is None:
        raise LabError("Say what to check: give a FILE, or --exercise NAME.")
    if arguments.launch:
        options.refuse(arguments, _TASK_OPTIONS, "with --launch")
    elif not arguments.task:
        options.refuse(arguments, "op", "without --task")
    names = (
        "dtype",
        "n",
        "group_size",
        "groups",
        "scratch",
        "kernel",
        "input",
        "output",
        "launch",
        "warp_width",
        "seed",
    )
    return check(
        [*(arguments.include or ()), arguments.file],
        arguments.task,
        op=arguments.op or "sum",
        args=dict(arguments.args or ()),
        defines=options.defines(arguments),
        include_dirs=arguments.include_dirs or (),
        undefines=arguments.undefines or (),
        std=arguments.std,
        seconds=math.inf,
        **{name: value for name in names if (value := getattr(arguments, name)) is not None},
    )


def _verdict(arguments: argparse.Namespace) -> Mark:
    options.refuse(
        arguments, f"{_TASK_OPTIONS} launch defines undefines include std include_dirs warp_width", "with --exercise"
    )
    hand_out = hand_out_of(arguments.file)
    exercise = load_exercise(arguments.exercise, arguments.exercises, hand_out=hand_out)
    path = arguments.file or work_file(exercise)
    return mark(exercise, read_file(path), arguments.seed, language=language_of(path.name))


def _printed(trace: Trace | None) -> list[str]:
    """What the kernel's `printf` wrote, without the characters that would steer a terminal."""
    if trace is None:
        return []
    lines = trace.printed[:_MOST_PRINTED]
    return [f"{who(trace.recording, launch, item)}: {text.strip()!r}" for launch, item, text in lines]


def _cost(counts: Counts) -> list[str]:
    totals = [(name, f"{round(value, 3):,}") for name, value in counts.as_dict().items()]
    by_line = [
        (str(line), *(f"{row[name]:,}" for name in _BY_LINE))
        for (_, line), row in counts.by_line.items()
        if any(row[name] for name in _BY_LINE)
    ]
    return ["", text_table(("count", "total"), totals, ("left", "right")), "", text_table(("line", *_BY_LINE), by_line)]
