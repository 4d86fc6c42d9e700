"""An exercise, as plain data: what the learner reads, and what decides the mark."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lab.analysis.findings import listing
from lab.classroom.allowed import Allowed
from lab.classroom.costs import COSTS, LIBRARY_RULES, banned
from lab.classroom.runs import Launches
from lab.classroom.templates import Run, formula_title
from lab.errors import LabError
from lab.plan import Language
from lab.report import join, plain, worded
from lab.translation import to_cuda

KINDS = {
    "predict": "Predict",
    "repair": "Find the mistake",
    "write": "Write a kernel",
    "budget": "Meet a budget",
}
"""In the order in which a notebook sets them."""

VARIANT_LABEL = "For the numbers of hand-out"
"""In a personal prediction's starter. It keeps the answer from being marked against other numbers."""

SUFFIXES = {"opencl": ".cl", "cuda": ".cu"}
"""Of a kernel's file, for each language."""


def language_of(file_name: str) -> str:
    return "cuda" if file_name.lower().endswith(SUFFIXES["cuda"]) else "opencl"


@dataclass(frozen=True)
class Checks:
    """How a kernel is marked."""

    launches: Launches
    runs: tuple[Run, ...]
    """The sizes to try. Cost is counted on the last."""
    answer_share: float
    """Of the points, for right answers alone. The rest needs every run right and every rule kept."""
    rules: Mapping[str, float]
    """Limits that tell honest work from a short cut, such as a loop in one work-item."""
    budget: Mapping[str, float]
    """Limits that each earn an equal part of the rest."""
    allowed: tuple[str, ...]
    """The LIBRARY_RULES that are lifted."""
    ticks: int
    hidden: Allowed | None = None
    """What the hidden runs are drawn from. None if there are none."""
    choices: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The macros that a student defines, each with the values that it may have."""
    version: int = 1

    def describe(self, language: Language = "opencl") -> str:
        lines = [
            f"**Your choice.** Define `{name}` as one of {listing(own, 20)}.\n" for name, own in self.choices.items()
        ]
        lines += ["**Runs.** Each needs the right answer on seeded data, and no finding.\n"]
        lines += ["- " + formula_title(run) for run in self.runs]
        if self.hidden:
            lines += ["- hidden runs, with awkward sizes and values. Your own check tries such runs too\n"]
            lines += ["<details><summary>What the hidden runs are drawn from</summary>\n"]
            lines += [*("- " + line for line in self.hidden.describe()), "\n</details>"]
        counted = "the last listed run" + (", with its worst data" if self.hidden and self.budget else "")
        for title, limits in (("Budget", self.budget), ("Rules", self.rules)):
            if limits:
                lines += [f"\n**{title}**, counted on {counted}:\n"]
                lines += [f"- `{name}` at most {limit:,}. " + COSTS[name] for name, limit in limits.items()]
        if barred := [banned(rule, language) for rule in LIBRARY_RULES if rule not in self.allowed]:
            lines += [f"\nWrite it without {' or '.join(barred)}."]
        return plain(worded(join("\n", lines), language))


@dataclass(frozen=True)
class Question:
    """What a prediction asks of which run. The answer is not here: it comes from the trace."""

    kernel: str
    keywords: Mapping[str, Any]
    """Those of `lab.trace`, if the kernel is a strategy's."""
    description: Mapping[str, Any]
    """The launches of any other kernel."""
    counts: tuple[str, ...]
    array: str | None
    step: int | None
    language: Language = "opencl"
    """That of the listing."""
    variant: int | None = None
    """What one student's own numbers were drawn from. None if they are everybody's."""

    @property
    def listing(self) -> str:
        """The very source that is traced, or the same lines in CUDA, as Markdown."""
        return f"```c\n{(to_cuda(self.kernel) if self.language == 'cuda' else self.kernel).strip()}\n```"

    def describe(self, language: Language = "opencl") -> str:
        if not self.counts:
            return f"**Answer** with the values of `{self.array}`, first to last, with spaces between them."
        form = "one number" if len(self.counts) == 1 else f"{len(self.counts)} numbers, in this order"
        counts = (f"- `{name}`. {worded(COSTS[name], language)}" for name in self.counts)
        return "\n".join([f"**Answer** with {form}:\n", *counts])


@dataclass(frozen=True, eq=False)
class Exercise:
    name: str
    title: str
    kind: str
    notebook: str
    points: float
    statement: str
    hints: tuple[str, ...]
    """Markdown, the gentlest first."""
    starter: str
    checks: Checks | Question
    folder: Path
    language: Language = "opencl"
    """That of the statement and the starter. Work in either language is marked."""

    @property
    def is_prediction(self) -> bool:
        return isinstance(self.checks, Question)

    @property
    def has_host(self) -> bool:
        """The student writes the host function too, so it is in CUDA in every course."""
        return isinstance(self.checks, Checks) and bool(self.checks.launches.function)

    @property
    def suffix(self) -> str:
        return ".txt" if self.is_prediction else SUFFIXES[self.language]

    @property
    def file_name(self) -> str:
        """What a student's work is called, wherever it is done."""
        return self.name + self.suffix

    def file_name_in(self, language: str) -> str:
        if language not in SUFFIXES:
            raise LabError(f"There is no language called {language!r}. Use {' or '.join(SUFFIXES)}.")
        return self.file_name if self.is_prediction else self.name + SUFFIXES[language]

    def starter_in(self, language: str) -> str:
        if not isinstance(self.checks, Checks) or language == self.language or self.has_host:
            return self.starter
        return to_cuda(self.starter) if language == "cuda" else self.checks.launches.starter

    @property
    def about(self) -> str:
        return f"{KINDS[self.kind]} · {self.points:g} points · {self.file_name}"

    @property
    def requirements(self) -> str:
        """Markdown that is written from the checks, and so cannot disagree with them."""
        return self.checks.describe(self.language)

    def markdown(self, with_listing: bool = True) -> str:
        """All that the learner reads. Each hint is folded inside the one before."""
        listing = [self.checks.listing] if with_listing and isinstance(self.checks, Question) else []
        hints = [f"<details><summary>Hint {k}</summary>\n\n{hint}" for k, hint in enumerate(self.hints, 1)]
        parts = [
            f"### {self.title}",
            self.about.replace(self.file_name, f"`{self.file_name}`"),
            self.statement,
            *listing,
            self.requirements,
            *hints,
        ]
        return "\n\n".join([*parts, "</details>" * len(hints)])

    _repr_markdown_ = markdown

    def __repr__(self) -> str:
        return f"Exercise({self.name}: {self.title})"
