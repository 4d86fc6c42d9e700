"""The numbers that a kernel's text holds. The hidden runs try them as data, and as limits on its retries."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from lab.classroom.texts import code_of

_NAMED = {
    "CHAR_MAX": 2**7 - 1, "CHAR_MIN": 2**7, "UCHAR_MAX": 2**8 - 1,
    "SHRT_MAX": 2**15 - 1, "SHRT_MIN": 2**15, "USHRT_MAX": 2**16 - 1, "INT_MAX": 2**31 - 1,
}  # fmt: skip
_DIGITS = r"0[xX][\da-fA-F']+|0[bB][01']+|(?:\d[\d']*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_LITERAL = rf"({_DIGITS}|{'|'.join(_NAMED)})[uUlLfF]*"
_PRODUCT = re.compile(rf"(?<![\w.]){_LITERAL}(?:\s*(?:\*|<<)\s*{_LITERAL})*(?![\w.])")
_FACTOR = re.compile(rf"(<<)?\s*{_LITERAL}")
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
