"""A copy of a program with another size, where the size is a constant of the file and no parameter.

A run of 2^24 inputs is too large to record, and so to tell what its outputs hold. Nothing here is trusted: the copy is
followed like any program, and counts only if it launches the same kernels on arrays of the size that was asked for.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from lab.compiler import cuda_file
from lab.plan import Source

_NUMBER = r"\d[\d']*(?:e\d)?[uUlL]*"
_NO_CODE = r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*\""""
_CONSTANT = re.compile(rf"{_NO_CODE}|(?<![\w.])(?P<constant>{_NUMBER}(?:[ \t]*(?:\*|<<)[ \t]*{_NUMBER})*)(?![\w.])")
_LEAST = 16


class Constant(NamedTuple):
    value: int
    spans: tuple[tuple[int, int], ...]
    is_exponent: bool = False

    def changed(self, source: Source, value: int) -> Source:
        text = source.text
        for start, stop in reversed(self.spans):
            text = f"{text[:start]}{value.bit_length() - 1 if self.is_exponent else value}{text[stop:]}"
        return replace(source, text=text)


def constants(source: Source, elements: int) -> Iterator[Constant]:
    """Those that may give the largest array its length, the likeliest first."""
    found: dict[int, list[tuple[int, int]]] = {}
    for match in _CONSTANT.finditer(source.text):
        if match["constant"]:
            found.setdefault(_value(match["constant"]), []).append(match.span())
    factors = [value for value in found if value >= _LEAST and (elements % value == 0 or 1 <= elements / value < 2.1)]
    for value in sorted(factors, reverse=True):
        if value * value > elements * 4:
            yield Constant(value, tuple(found[value]))
        else:
            yield from (Constant(value, (span,)) for span in found[value][:2])
    yield from (Constant(elements, (span,), True) for span in found.get(elements.bit_length() - 1, ()))


def _value(text: str) -> int:
    first, *shifts = (
        math.prod(int(float(factor.strip(" \tuUlL").replace("'", "")[:19])) for factor in part.split("*"))
        for part in text.split("<<")
    )
    return first << min(sum(shifts), 63)


def has_the_same_kernels(source: Source, other: Source) -> bool:
    """If so, the launches of a copy may run the user's own text."""

    def words(own: Source) -> list[str]:
        file = cuda_file(own)
        return [file.words[k] for k in file.outline.reached(key.rpartition("::")[2] for key in file.kernels)]

    return words(source) == words(other)
