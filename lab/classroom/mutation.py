"""Tests an exercise with small changes to its solution. One that keeps full marks shows a gap in its runs."""

from __future__ import annotations

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from lab.capacity import worker_count
from lab.classroom.exercise import Exercise
from lab.classroom.loading import blaming, solution
from lab.classroom.marking import gets_full_marks
from lab.classroom.schema import EQUIVALENTS
from lab.classroom.settings import Table
from lab.classroom.texts import code_of, read_file

REASONS = "solution.toml"
"""Says, under [equivalent], why a changed line is still right."""

_CHANGES = {
    r"(?<![<>-])([<>])(?![<>=])": r"\1=",
    r"(?<![<>])([<>])=": r"\1",
    r"==": "!=",
    r"!=": "==",
    r"&&": "||",
    r"\|\|": "&&",
    r"(?<=[\w)\]])(?<!\de)( ?)\+(?!\+)": r"\1-",
    r"(?<=[\w)\]])(?<!\de)(?<!return)( ?)-(?![->])": r"\1+",
    r"(?<!<)(< ?[a-z_]+)(?= ?(?:;|\)|\?|&&|\|\|))": r"\1 - 1",
    r"(?<![a-z])(f?)min(?=\()": r"\1max",
    r"(?<![a-z])(f?)max(?=\()": r"\1min",
    r"\b(?:INT_MAX|FLT_MAX|INFINITY)\b": "99999",
    r"\bINT_MIN\b": "-99999",
    r"(?<![\w.])(?<!_id\()(?<!_size\()(?<!_groups\()0(?![\w.])": "1",
    r"(?<![\w.])(?<!_id\()(?<!_size\()1(?![\w.])": "0",
    r"\b(?:barrier|mem_fence|atomic_work_item_fence|__syncthreads)\([^;\n]*\);": r"/* \g<0> */;",
}
"""The slips that people make: an edge that is off by one, a wrong sign or identity, and a missing barrier."""


class Mutant(NamedTuple):
    line: int
    label: str
    """The changed line. A number tells it from an earlier one that reads the same."""
    text: str


def mutants(text: str) -> Iterator[Mutant]:
    """Each differs from the text in one token, or lacks one barrier or fence."""
    code = code_of(text)
    edits = [
        (found.start(), found.end(), found.expand(new))
        for old, new in _CHANGES.items()
        for found in re.finditer(old, code)
    ]
    seen: Counter[str] = Counter()
    for start, end, new in sorted(edits):
        changed, line = code[:start] + new + code[end:], code.count("\n", 0, start)
        label = changed.split("\n")[line].strip()
        if not label.startswith("#include"):
            seen[label] += 1
            yield Mutant(line + 1, label + (f" ({seen[label]})" if seen[label] > 1 else ""), changed)


def survivors(exercise: Exercise, seed: int = 0) -> list[Mutant]:
    """The mutants that get full marks, but for those that the author has shown to be right."""
    excused = equivalents(exercise)
    tried = [mutant for mutant in mutants(solution(exercise)) if mutant.label not in excused]
    pool = ThreadPoolExecutor(worker_count())
    try:
        passed = pool.map(lambda mutant: gets_full_marks(exercise, mutant.text, seed), tried)
        return [mutant for mutant, has_passed in zip(tried, passed, strict=True) if has_passed]
    finally:
        pool.shutdown(cancel_futures=True)


def equivalents(exercise: Exercise) -> dict[str, str]:
    if not (path := exercise.folder / REASONS).exists():
        return {}
    with blaming(path):
        return dict(Table(tomllib.loads(read_file(path)), "it", EQUIVALENTS).get("equivalent", {}))
