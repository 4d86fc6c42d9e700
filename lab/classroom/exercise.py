"""An exercise, as plain data: what the learner reads, and what decides the mark."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lab.classroom.costs import COSTS, LIBRARY_RULES
from lab.classroom.runs import Launches, run_title

KINDS = {
    "write": "Write a kernel",
    "repair": "Find the mistake",
    "budget": "Meet a budget",
    "predict": "Predict",
}


@dataclass(frozen=True)
class Checks:
    """How a kernel is marked."""

    launches: Launches
    runs: tuple[Mapping[str, Any], ...]
    """The sizes to try. Cost is counted on the last."""
    budget: Mapping[str, float]
    budget_share: float
    allowed: tuple[str, ...]
    """The LIBRARY_RULES that are lifted."""
    ticks: int

    def describe(self) -> str:
        tried = "; ".join(map(run_title, self.runs))
        lines = [f"**Tried with** {tried}. Each needs the right answer on seeded data, and no finding."]
        if self.budget:
            lines += [f"\n**Budget**, on the last of those, for {self.budget_share:.0%} of the marks:\n"]
            lines += [f"- `{name}` at most {limit:,}. {COSTS[name]}" for name, limit in self.budget.items()]
        if barred := [what for rule, what in LIBRARY_RULES.items() if rule not in self.allowed]:
            lines += [f"\nWrite it without {' or '.join(barred)}."]
        return "\n".join(lines)


@dataclass(frozen=True)
class Question:
    """What a prediction asks of which run. The answer is not here: it comes from the trace."""

    traced: Mapping[str, Any] | Launches
    """The keywords of `lab.trace`, or the launches of `kernel`."""
    kernel: str | None
    counts: tuple[str, ...]
    array: str | None
    step: int | None

    def describe(self) -> str:
        if not self.counts:
            return "**Answer** with numbers alone. Put spaces between them if there are several."
        form = "one number" if len(self.counts) == 1 else f"{len(self.counts)} numbers, in this order"
        return "\n".join([f"**Answer** with {form}:\n", *(f"- `{name}`. {COSTS[name]}" for name in self.counts)])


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

    @property
    def is_prediction(self) -> bool:
        return isinstance(self.checks, Question)

    @property
    def file_name(self) -> str:
        """What a student's work is called, wherever it is done."""
        return self.name + (".txt" if self.is_prediction else ".cl")

    @property
    def requirements(self) -> str:
        """Markdown that is written from the checks, and so cannot disagree with them."""
        return self.checks.describe()

    def __repr__(self) -> str:
        return f"Exercise({self.name}: {self.title})"
