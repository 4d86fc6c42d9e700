"""Which of a run's measurements belong in one plot."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from lab.strategies import list_strategies
from lab.timing.results import NUMPY, Measurement, Results

MOST_LINES = 32
"""Of one run in one plot. A file may name thousands of strategies."""
_MOST_PROBLEMS = 8


@dataclass(frozen=True)
class Question:
    """What a plot is to show: some strategies over the sizes, or over the group sizes at one size."""

    problem: str
    family: str
    strategies: Collection[str]
    size: int
    """Where the group sizes are swept."""
    group_size: int | None = None
    """With which the sizes are swept. None is each strategy's own choice."""
    by_group: bool = False


def merged(earlier: Results, later: Results) -> Results:
    """Two runs on one device as one. What was measured twice has its later time, and the higher roof stays."""
    rows = {(r.strategy, r.problem, r.size, _asked_group(r)): r for r in earlier.measurements + later.measurements}
    roof = max(filter(None, (later.roof, earlier.roof)), key=lambda roof: roof.read, default=None)
    return replace(later, measurements=tuple(rows.values()), roof=roof)


def exact_answer(run: Results, question: Question, own: str | None = None) -> list[Measurement]:
    """The run's times for those very settings, and those of the kernel called `own`, which brings its own problem."""
    rows = [row for row in run.measurements if row.problem == question.problem or row.strategy == own]
    asked = [row for row in rows if row.strategy == own or _is_asked(row, question)]
    return _sweep(_of_strategies(asked, question.strategies), question)


def is_about(size: int, asked: int) -> bool:
    """An array with several axes keeps its proportions, and so only comes near the size that was asked for."""
    return math.isclose(size, asked, rel_tol=0.1)


def _is_asked(row: Measurement, question: Question) -> bool:
    if question.by_group:
        return is_about(row.size, question.size)
    return row.size <= question.size and (has_no_groups(row) or _asked_group(row) == question.group_size)


def nearest_answer(run: Results, question: Question) -> list[Measurement]:
    """The run's times for the problem of that family that it covers best. If need be, those of other strategies."""
    by_problem: dict[str, list[Measurement]] = {}
    for row in run.measurements:
        if row.family == question.family:
            by_problem.setdefault(row.problem, []).append(row)

    def closeness(rows: Sequence[Measurement]) -> tuple[bool, bool, int, int]:
        wanted = {row.strategy for row in rows} & set(question.strategies)
        return bool(wanted), rows[0].problem == question.problem, len(wanted), len(rows)

    answers = []
    for rows in by_problem.values():
        chosen = _sweep(_of_strategies(rows, question.strategies), question)
        answers.append(chosen if any(row.group_size for row in chosen) else _sweep(rows, question))
    return max(filter(None, answers), key=closeness, default=[])


def fullest_question(run: Results, sizes: Sequence[int], group_sizes: Collection[int]) -> Question:
    """The one that most of a run's measurements answer, among those that can be asked with these sizes."""
    questions, counted = [], Counter((row.problem, row.family) for row in run.measurements)
    commonest = [pair for pair, _ in counted.most_common(_MOST_PROBLEMS)]
    for problem, family in commonest:
        rows = [row for row in run.measurements if row.problem == problem]
        names, largest = tuple(dict.fromkeys(row.strategy for row in rows)), max(row.size for row in rows)
        size = next((size for size in sizes if size >= largest), sizes[-1])
        questions += [Question(problem, family, names, size, group) for group in (None, *group_sizes)]
        questions += [Question(problem, family, names, size, by_group=True) for size in sizes]
    best = max(questions, key=lambda question: len(exact_answer(run, question)))
    return replace(best, strategies=tuple(dict.fromkeys(row.strategy for row in exact_answer(run, best))))


def has_no_groups(row: Measurement) -> bool:
    """NumPy, or a strategy that runs in groups of one only. A sweep over group sizes draws it as a level."""
    return row.is_default_group and row.group_size in (None, 1)


def _asked_group(row: Measurement) -> int | None:
    return None if row.is_default_group else row.group_size


def _of_strategies(rows: Iterable[Measurement], names: Collection[str]) -> list[Measurement]:
    """Those from outside the catalogue, such as NumPy and a learner's kernel, cannot be chosen, and always stay."""
    unwanted = {strategy.name for strategy in list_strategies()} - set(names)
    return [row for row in rows if row.strategy not in unwanted]


def _sweep(rows: Sequence[Measurement], question: Question) -> list[Measurement]:
    lines: dict[str, list[Measurement]] = {}
    for row in rows:
        lines.setdefault(row.strategy, []).append(row)
    taught = {strategy.name: place for place, strategy in enumerate(list_strategies())} | {NUMPY: math.inf}
    kept = [lines[name] for name in sorted(lines, key=lambda name: taught.get(name, len(taught)))[:MOST_LINES]]
    if question.by_group:
        return _over_groups(kept, question.size)
    return [row for line in kept for row in _over_sizes(line, question.group_size)]


def _over_sizes(line: Sequence[Measurement], group_size: int | None) -> list[Measurement]:
    groups = Counter(map(_asked_group, line))
    group = max(groups, key=lambda group: (group == group_size, group is None, groups[group]))
    by_size = {row.size: row for row in line if _asked_group(row) == group}
    return [by_size[size] for size in sorted(by_size)]


def _over_groups(lines: Sequence[Sequence[Measurement]], size: int) -> list[Measurement]:
    swept: dict[int, list[Measurement]] = {}
    for line in lines:
        points = {(row.size, row.group_size or 1): row for row in line if not row.is_default_group}
        groups_at = Counter(at for at, _ in points)
        for point in sorted(points):
            if groups_at[point[0]] > 1:
                swept.setdefault(point[0], []).append(points[point])
    if not swept:
        return []
    size = max(swept, key=lambda at: -abs(math.log(at / size)))
    levels = {row.strategy: row for line in lines for row in line if row.size == size and has_no_groups(row)}
    return [*swept[size], *levels.values()]
