"""The options that `lab run` and `lab bench` share, and how their values are typed."""

from __future__ import annotations

import argparse
import json
import re
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

from lab.errors import LabError
from lab.files.writing import require_writable
from lab.plan import STANDARDS
from lab.problem import OPERATOR_NAMES, Layout
from lab.problem.domain import Domain, parse_domain
from lab.problem.layout import LAYOUT_NAMES

_SHORT_FLAGS = {"args": "--arg", "defines": "-D", "include_dirs": "-I", "undefines": "-U"}


def whole_number(text: str) -> int:
    """`1000`, `1_000` or `2^20`."""
    if not (match := re.fullmatch(r"(\d{1,15})(?:(?:\^|\*\*)(\d{1,2}))?", text.strip().replace("_", ""))):
        raise argparse.ArgumentTypeError(f"{text!r} is no whole number. Write it like 1000 or 2^20.")
    return int(int(match[1]) ** int(match[2] or 1))


def shape(text: str) -> tuple[int, ...]:
    """`1000` or `4x8x8`."""
    return tuple(whole_number(extent) for extent in re.split("[x×]", text))


def slices(text: str) -> Domain:
    """`1:-1,:4`, as between NumPy's brackets."""
    try:
        return parse_domain(text)
    except LabError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def require_outputs(given: Path | None, *outputs: Path | None) -> None:
    """Refuses, before the work is done, a file that cannot be written or that would overwrite another."""
    for first, second in combinations(filter(None, (given, *outputs)), 2):
        if first.resolve() == second.resolve():
            raise LabError(f"{second} is named twice, and would be overwritten. Choose another name for the output.")
    for path in filter(None, outputs):
        require_writable(path)


def add_problem_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the problem")
    group.add_argument("--op", choices=OPERATOR_NAMES, metavar="OP", help=", ".join(OPERATOR_NAMES))
    group.add_argument("--dtype", help="the type of the data, such as int32 or float32")
    group.add_argument("--axis", type=int, nargs="+", help="the axes to reduce")
    group.add_argument("--domain", type=slices, help="the part to reduce, such as 1:-1,:4")
    group.add_argument("--factors", type=shape, help="reduces blocks of this shape, such as 2x2")
    group.add_argument("--layout", type=str.lower, choices=LAYOUT_NAMES, help="how the device stores the array")
    group.add_argument("--width", type=whole_number, metavar="N", help="the elements in a block of aosoa")
    group.add_argument(
        "--pitch", type=whole_number, metavar="N", help="the cells from one row of the input to the next"
    )
    group.add_argument("--exclusive", action="store_true", default=None, help="makes a scan exclusive")
    parser.add_argument("--device", help="opencl, simulator, or a name that `lab doctor` shows")


def add_kernel_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("your own kernel")
    group.add_argument("--launch", metavar="JSON", help="the description of its buffers and launches")
    add_preprocessor_options(group)
    group.add_argument("--include", action="append", metavar="FILE", help="a file that the host puts before it")
    group.add_argument("-U", dest="undefines", action="append", metavar="NAME", help="undefines a macro")
    group.add_argument("--std", metavar="CL1.2", help=f"the version of OpenCL C: {', '.join(STANDARDS)} (the default)")


def add_preprocessor_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("-D", dest="defines", action="append", metavar="NAME[=VALUE]", help="defines a macro")
    group.add_argument("-I", dest="include_dirs", action="append", metavar="FOLDER", help="a folder of headers")


def defines(arguments: argparse.Namespace) -> dict[str, object]:
    pairs = (define.partition("=") for define in arguments.defines or ())
    return {name: value if equals else None for name, equals, value in pairs}


def problem_keywords(arguments: argparse.Namespace, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Those for `make_problem`: what the user gave, and the `defaults` that do not clash with it."""
    given = {name: getattr(arguments, name, None) for name in ("domain", "factors", "into", "fill", "exclusive")}
    given |= {"axis": arguments.axis and tuple(arguments.axis), "scan": arguments.exclusive}
    if (arguments.layout, arguments.width, arguments.pitch) != (None, None, None):
        usual = defaults.get("layout") or Layout("aosoa" if arguments.width else "soa")
        if arguments.layout not in (None, usual.kind):
            usual = Layout(arguments.layout)
        given["layout"] = Layout(
            usual.kind, usual.width if arguments.width is None else arguments.width, arguments.pitch
        )
    given = {name: value for name, value in given.items() if value is not None}
    replaced = {"axis", "factors", "fill"} if {"axis", "factors", "into", "fill"} & set(given) else set()
    if arguments.op is not None or "layout" in given:
        replaced.add("fill")
    return {name: value for name, value in defaults.items() if name not in replaced} | given


def refuse(arguments: argparse.Namespace, names: str, reason: str) -> None:
    """An option that would have no effect is a mistake."""
    for name in names.split():
        if getattr(arguments, name) is not None:
            flag = _SHORT_FLAGS.get(name, f"--{name.replace('_', '-')}")
            raise LabError(f"{flag} has no meaning {reason}. Leave it out.")


def require_no_file(*names: str) -> None:
    for name in names:
        if name.endswith(".cl"):
            raise LabError(f"To run the file {name}, describe its buffers and launches with --launch description.json.")


def add_parameter_options(task: argparse._ArgumentGroup) -> None:
    """What cannot always be worked out from the kernel."""
    task.add_argument("--scratch", type=whole_number, help="the elements of each local argument")
    task.add_argument("--kernel", help="which of several kernels; `lab check` takes them all by default")
    task.add_argument("--input", metavar="NAME", help="the parameter that is the input, if the kernel reads several")
    task.add_argument("--output", metavar="NAME", help="the parameter that gets the result, if several could")
    task.add_argument("--arg", dest="args", action="append", type=_argument, metavar="NAME=VALUE", help="sets a number")


def _argument(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), json.loads(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not like offset=0 or scale=0.5") from None
