"""The numbers that a kernel holds. The hidden runs try them as data, and as limits on its loops."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

import numpy as np

from lab.analysis.losses import with_symbol
from lab.classroom.texts import code_of
from lab.simulator import Recording, in_detail
from lab.simulator.recording import FIRST_INPUT, numbers

_NAMED = {
    "CHAR_MAX": 2**7 - 1, "CHAR_MIN": 2**7, "UCHAR_MAX": 2**8 - 1,
    "SHRT_MAX": 2**15 - 1, "SHRT_MIN": 2**15, "USHRT_MAX": 2**16 - 1, "INT_MAX": 2**31 - 1,
}  # fmt: skip
_DIGITS = r"0[xX][\da-fA-F']+|0[bB][01']+|(?:\d[\d']*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_LITERAL = rf"({_DIGITS}|{'|'.join(_NAMED)})[uUlLfF]*"
_PRODUCT = re.compile(rf"(?<![\w.]){_LITERAL}(?:\s*(?:\*|<<)\s*{_LITERAL})*(?![\w.])")
_FACTOR = re.compile(rf"(<<)?\s*{_LITERAL}")
_MEETINGS = ("==", "!=", "<", "<=", ">", ">=", "min", "max", "fmin", "fmax", "+", "-")
_MOST_ON_A_LINE = 4
_LARGEST = 2.0**128


class Constant(NamedTuple):
    value: float
    """Without its sign."""
    line: int
    start: int
    end: int
    """Its place in the text."""


def constants_of(text: str) -> list[Constant]:
    """The numeric literals outside comments. `1 << 20`, `1000 * 1000` and `SHRT_MAX` each count as one."""
    code, found, line, counted = code_of(text), [], 1, 0
    for product in _PRODUCT.finditer(code):
        line, counted = line + code.count("\n", counted, product.start()), product.start()
        factors = ((shift, _value(literal)) for shift, literal in _FACTOR.findall(product[0]))
        value = math.prod(2.0 ** min(factor, 128) if shift else factor for shift, factor in factors)
        if value < _LARGEST:
            found.append(Constant(value, line, *product.span()))
    return found


def met_by_inputs(run: Recording) -> list[float]:
    """The values, however they are computed, that a run compares with inputs or adds to them. Without their signs.

    One that differs from work-item to work-item, as an index does, is no constant.
    """
    run = in_detail(run) or run
    holds = set(range(FIRST_INPUT, run.first_node))
    for tag, operands in enumerate(run.nodes[["left", "right"]].tolist(), run.first_node):
        if not holds.isdisjoint(operands):
            holds.add(tag)
    nodes = run.nodes[with_symbol(run, *_MEETINGS)]
    found: set[float] = set()
    for side, other in (("left", "right"), ("right", "left")):
        met = nodes[~np.isin(nodes[side], list(holds)) & np.isin(nodes[other], list(holds))]
        values = np.abs(numbers(met[f"{side}_bits"], met[f"{side}_type"]))
        for site in np.unique(met["site"]):
            own = np.unique(values[met["site"] == site])
            found.update(own[own < _LARGEST].tolist() if len(own) <= _MOST_ON_A_LINE else ())
    return sorted(found, reverse=True)


def lowered(text: str, constants: list[Constant], limit: float, new: int) -> str:
    """Its neighbours go with it, since a loop to 1000 may be followed by a test for 999. Lines keep their numbers."""
    for value, _, start, end in reversed(constants):
        if value - limit in (-1, 0, 1):
            text = text[:start] + str(new + int(value - limit)) + "\n" * text.count("\n", start, end) + text[end:]
    return text


def _value(literal: str) -> float:
    if literal in _NAMED:
        return float(_NAMED[literal])
    digits = literal.replace("'", "")
    if re.fullmatch(r"0[0-7]+", digits):
        digits = f"0o{digits}"
    try:
        return float(int(digits, 0))
    except OverflowError:
        return math.inf
    except ValueError:
        return math.inf if digits[1:2].lower() in ("x", "b") else float(digits)
