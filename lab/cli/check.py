"""`lab check`."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from lab.analysis.checker import Report, check
from lab.analysis.counts import Counts
from lab.analysis.expectation import TASKS
from lab.analysis.findings import who
from lab.cli import FINDINGS, SUCCESS, options
from lab.errors import LabError

_BY_LINE = ("useful_combines", "global_reads", "transactions", "bank_conflicts", "divergent_warps", "atomics")
_MOST_PRINTED = 200


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the kernel's source")
    task = parser.add_argument_group("a task, for a kernel (global const T *in, global T *out, n [, local T *scratch])")
    task.add_argument("--task", choices=TASKS)
    task.add_argument("--op", help="sum (the default), prod, min, max, another operator's name, or compose")
    task.add_argument("--dtype", help="the type to work in; the kernel's own by default")
    task.add_argument("--n", type=options.whole_number, help="the number of inputs; awkward ones are swept by default")
    task.add_argument("--group-size", type=options.whole_number, help="64 by default")
    task.add_argument("--groups", type=options.whole_number, help="enough for one input a work-item by default")
    task.add_argument("--scratch", type=options.whole_number, help="its elements; one a work-item by default")
    task.add_argument("--kernel", help="which of several kernels to run")
    options.add_kernel_options(parser)
    parser.add_argument("--warp-width", type=int, default=32, help="the lanes of a sub-group")
    parser.add_argument("--seed", type=options.whole_number, default=0, help="varies the data")
    parser.add_argument("--counts", action="store_true", help="also shows what the kernel costs")
    parser.add_argument("--json", action="store_true", help="prints the report as JSON")


def run(arguments: argparse.Namespace) -> int:
    if arguments.launch:
        options.refuse(arguments, "task op dtype n group_size groups scratch kernel", "with --launch")
    elif not arguments.task:
        raise LabError(f"Say what the kernel should do: give --task ({', '.join(TASKS)}) or --launch.")
    names = ("dtype", "n", "group_size", "groups", "scratch", "kernel", "launch", "warp_width", "seed")
    report = check(
        arguments.file,
        arguments.task,
        op=arguments.op or "sum",
        defines=options.defines(arguments),
        include_dirs=arguments.include_dirs or (),
        **{name: getattr(arguments, name) for name in names},
    )
    counts = report.counts if arguments.counts else None
    if arguments.json:
        print(json.dumps(report.as_json() | ({"counts": counts.as_dict()} if counts else {})))
    else:
        print("\n".join([*_printed(report), str(report), *(_cost(counts) if counts else [])]))
    return SUCCESS if report.ok else FINDINGS


def _printed(report: Report) -> list[str]:
    """What the kernel's `printf` wrote, without the characters that would steer a terminal."""
    if report.trace is None:
        return []
    run, lines = report.trace.recording, report.trace.printed[:_MOST_PRINTED]
    return [f"{who(run, launch, item)}: {text.strip()!r}" for launch, item, text in lines]


def _cost(counts: Counts) -> list[str]:
    lines = ["", *(f"{name:<26}{round(value, 3):>12,}" for name, value in counts.as_dict().items())]
    lines += ["", "line  " + "  ".join(_BY_LINE)]
    for (_, line), row in counts.by_line.items():
        if any(row[name] for name in _BY_LINE):
            lines.append(f"{line:>4}  " + "  ".join(f"{row[name]:>{len(name)},}" for name in _BY_LINE))
    return lines
