"""Marks a prediction against a trace that is made on the spot."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np

from lab.analysis.findings import listing, plural
from lab.checker import described_plan
from lab.classroom.costs import COSTS, cost
from lab.classroom.exercise import VARIANT_LABEL, Exercise, Question
from lab.classroom.marks import Criterion, Mark, earned, unmarked
from lab.classroom.runs import FaultyExercise
from lab.classroom.templates import describe
from lab.classroom.texts import is_untouched
from lab.errors import LabError
from lab.files import read_numbers
from lab.plan import Array, Source
from lab.report import join, say
from lab.runs.trace import Trace, trace
from lab.simulator import record
from lab.simulator.recording import Access, numbers

_ALIKE = ("useful_combines", "combines", "depth", "steps")
"""Counts that people take for one another."""
_SPELLINGS = {name: name.replace("_", "[_ ]") for name in sorted(COSTS, key=len, reverse=True)}
_CALCULATION = re.compile(r"(?<![\d.])[\d.]+(?:(?:-| - | ?(?:[+*/×^]|\*\*) ?)[\d.]+)+")
_LABEL = re.compile(
    rf"\b[a-z_][a-z_ ]{{0,40}}(?:\[\d+\] ?)?[=:]|\b(?:{'|'.join(_SPELLINGS.values())}|and)\b", re.IGNORECASE
)


def read_prediction(text: str, count: int = 1, names: Sequence[str] = ()) -> Array:
    """Typed numbers. Comments after `#`, labels such as `depth =` and the names of counts are passed over.

    Knowing the `count` tells what a bare comma means. If all the `names` are there, they say which number is which.
    """
    text = "\n".join(" ".join(line.partition("#")[0].split()) for line in text.removeprefix("\ufeff").splitlines())
    lines = (" ".join(_LABEL.sub(" ", line).split()).replace(" ,", ",").rstrip(",.") for line in text.splitlines())
    plain = "\n".join(filter(None, lines)).translate(str.maketrans("{}", "[]"))
    if count == 1 and re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", plain):
        plain = plain.replace(",", "")  # The lab itself writes 1,025.
    if len(parts := re.findall(r"[^\s,;]+", plain.strip("[]()"))) == count > 1:
        plain = " ".join(parts)
    try:
        values = read_numbers(plain if "[" in plain else plain.replace("\n", ", " if ", " in plain else " ")).ravel()
    except LabError:
        raise LabError(_why_unreadable(plain, count)) from None
    labels = [re.search(rf"\b{_SPELLINGS[name]}\b", text, re.IGNORECASE) for name in names]
    places = [label.start() for label in labels if label]
    return values[np.argsort(np.argsort(places))] if len(places) == len(values) else values


def _why_unreadable(text: str, count: int) -> str:
    """The reader's own messages are about files, with their columns and units."""
    if calculation := _CALCULATION.search(text):
        return f"“{calculation[0][:40]}” is a calculation. Work it out, and give the result."
    if re.search(r"\d,\d", text):
        return "A comma may stand between numbers or inside one. Put spaces between numbers, and write 2.5 for 2,5."
    return f"Give just {'one number' if count == 1 else f'{count} numbers, with spaces between them'}, in digits."


def true_answer(question: Question) -> tuple[Array, Trace]:
    """What a prediction should say, and the trace that says so."""
    try:
        traced = _trace(question)
        if traced.findings:
            raise LabError(str(traced.findings[0]))
    except (LabError, TypeError, ValueError, OverflowError) as error:
        what = "[trace] in exercise.toml" if question.keywords else "kernel.cl"
        raise FaultyExercise(f"{what} cannot be run: {error}") from None
    if question.array:
        return _contents(traced, question.array, question.step), traced
    return np.array([cost(traced, name) for name in question.counts]), traced


def _trace(question: Question) -> Trace:
    if not question.keywords:
        description = describe(question.description, question.description.get("sizes", {}))
        return Trace(record(described_plan(Source("kernel.cl", question.kernel), description)))
    keywords = dict(question.keywords)
    dtype = keywords.pop("dtype", "int32")
    data = np.array(keywords.pop("data"), dtype) if "data" in keywords else np.ones(keywords.pop("shape"), dtype)
    return trace(data, **{"language": "opencl", **keywords})


def _contents(traced: Trace, name: str, step: int | None) -> Array:
    """An array when a step has ended, or the run. Of local memory, the first group's copy."""
    run = traced.recording
    names = [region.name for region in run.regions]
    if name not in names or not 0 <= (step or 0) < run.steps:
        raise FaultyExercise(f"[ask] in exercise.toml needs one of {', '.join(names)}, and a step below {run.steps}.")
    region, rows = run.regions[names.index(name)], run.accesses
    cells = np.full(region.size, np.nan)
    if region.launch is not None:
        rows = rows[rows["item"] < run.launches[region.launch].group_size]
    elif (data := run.plan.buffers[names.index(name)].data) is not None:
        cells[:] = data
    rows = rows[(rows["region"] == names.index(name)) & np.isin(rows["kind"], (Access.WRITE, Access.ATOMIC))]
    rows = rows if step is None else rows[rows["step"] <= step]
    for offset, value in zip(rows["offset"], numbers(rows["bits"], rows["type"]), strict=True):
        cells[offset // region.dtype.itemsize] = value
    if np.isnan(cells).any():
        raise FaultyExercise(
            f"[ask] in exercise.toml wants {name} while some of it is unwritten. Ask for a later step."
        )
    return cells


def mark_prediction(exercise: Exercise, question: Question, text: str) -> Mark:
    """The feedback says where to look again, and never what the answer is."""
    if is_untouched(exercise, text):
        return Mark(exercise.name, 0, exercise.points, "There is no prediction yet.")
    if (stated := re.search(rf"{VARIANT_LABEL} (\d{{1,20}})", text)) and int(stated[1]) != question.variant:
        reason = f"This answer is for hand-out {stated[1]}, which has other numbers."
        return unmarked(exercise, f"{reason} It is another student's, or --personal and --seed are not the hand-out's.")
    answer, traced = true_answer(question)
    try:
        guess = read_prediction(text, len(answer), question.counts)
        if len(guess) != len(answer):
            raise LabError(f"It has {plural(len(guess), 'number')}, and the question asks for {len(answer)}.")
    except LabError as error:
        return unmarked(exercise, f"The prediction cannot be read. {error}")
    # Whole numbers must be exact. Others are typed, so they may be rounded to two decimals.
    right = np.isclose(guess, answer, rtol=0, atol=np.where(answer == np.round(answer), 0, 0.00501))
    if question.array:
        criteria = [_array_criterion(question.array, guess, answer, right)]
    else:
        criteria = list(_count_criteria(question.counts, guess, answer, right, traced))
    summary = "Full marks." if right.all() else f"{right.sum()} of {plural(len(right), 'number')} right."
    score = earned(exercise.points, float(right.mean()))
    return Mark(exercise.name, score, exercise.points, summary, tuple(criteria), trace=traced if right.all() else None)


def _array_criterion(name: str, guess: Array, answer: Array, right: Array) -> Criterion:
    title, wrong = f"{name} = {' '.join(map(str, guess))}", np.flatnonzero(~right).tolist()
    if not wrong:
        return Criterion(title, True)
    detail = f"Look again at {listing([f'{name}[{cell}]' for cell in wrong])}."
    if len(answer) > 2 and any((guess[a] == answer[b]).all() for a, b in (np.s_[1:, :-1], np.s_[:-1, 1:])):
        return Criterion(title, False, f"{detail} Your values are the right ones, but one place off.")
    return Criterion(title, False, detail)


def _count_criteria(
    names: tuple[str, ...], guess: Array, answer: Array, right: Array, traced: Trace
) -> Iterator[Criterion]:
    groups = traced.recording.launches[0].groups
    for name, given, true, is_right in zip(names, guess, answer, right, strict=True):
        advice = ["That is not the count."]
        if groups > 1 and given * groups == true:
            advice.append(say("That is one <group>'s share, and there are {groups} <groups>.", groups=groups))
        elif name in _ALIKE and (others := [other for other in _ALIKE if cost(traced, other) == given]):
            advice.append(f"That would be right for {others[0]}.")
        if lines := sorted({line for (_, line), row in traced.counts.by_line.items() if row.get(name)}):
            advice.append(f"This count arises on line{'s' if len(lines) > 1 else ''} {listing(lines)}.")
        yield Criterion(f"{name} = {given}", bool(is_right), "" if is_right else join(" ", advice))
