"""The mark for one piece of work, with its reasons."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import Any

from lab.analysis.findings import Finding
from lab.classroom.exercise import Exercise
from lab.plan import Language
from lab.report import plain, worded
from lab.runs.trace import Trace
from lab.runs.verdict import Outcome, Verdict
from lab.views import style
from lab.views.verdict import parts_html


@dataclass(frozen=True)
class Criterion:
    """One thing that was asked for. Its texts are plain, and may quote the learner."""

    title: str
    met: bool
    detail: str = ""

    def worded(self, language: Language) -> Criterion:
        return Criterion(plain(worded(self.title, language)), self.met, plain(worded(self.detail, language)))


@dataclass(frozen=True, eq=False)
class Mark:
    exercise: str
    score: float
    points: float
    summary: str
    criteria: tuple[Criterion, ...] = ()
    findings: tuple[Finding, ...] = ()
    trace: Trace | None = None
    """The first run that failed, or else the last. A prediction has one once it is right."""
    trouble: str | None = None
    """What the instructor should hear of: why the work could not be run to its end."""
    verdict: Verdict | None = None
    """On a kernel: the hazards and the result of that same run, and the coverage of all runs."""
    is_incomplete: bool = False
    """The lab could not run the work to its end, and found no fault in what it did run."""

    @property
    def ok(self) -> bool:
        """Full marks."""
        return bool(self.criteria) and all(criterion.met for criterion in self.criteria)

    @property
    def outcome(self) -> Outcome:
        return "incomplete" if self.is_incomplete else "no findings" if self.ok else "finding"

    def as_json(self) -> dict[str, Any]:
        return (self.verdict.as_json() if self.verdict else {}) | {
            "ok": self.ok,
            "outcome": self.outcome,
            "findings": [finding.as_json() for finding in self.findings],
            "exercise": self.exercise,
            "score": self.score,
            "points": self.points,
            "summary": self.summary,
            "criteria": [vars(criterion) for criterion in self.criteria],
        }

    def __repr__(self) -> str:
        lines = [f"{self.exercise}: {self.score:g} of {self.points:g}. {self.summary}"]
        for criterion in self.criteria:
            lines.append(f"  [{'pass' if criterion.met else 'FAIL'}] {criterion.title}")
            lines += [f"         {line}" for line in criterion.detail.splitlines()]
        return "\n".join(lines + (self.verdict.lines if self.verdict else []))

    def html(self) -> str:
        """All that a student wrote is escaped."""
        colour = style.GOOD if self.ok else style.DOUBTFUL if self.score or self.is_incomplete else style.BAD
        box = f"border-left:5px solid {colour};background:{style.tint(colour, 0.08)};color:{style.INK};padding:8px 14px"
        return (
            f'<div class="verdict mathjax_ignore" style="{box};font:14px/1.5 {style.FONT};overflow-wrap:anywhere">'
            f"<div><b>{self.score:g} of {self.points:g} points.</b> {escape(self.summary)}</div>"
            f"{''.join(map(_criterion, self.criteria))}{parts_html(self.verdict) if self.verdict else ''}</div>"
        )

    _repr_html_ = html


def _criterion(criterion: Criterion) -> str:
    sign, word, colour = ("✓", "met", style.GOOD) if criterion.met else ("✗", "not met", style.BAD)
    is_long = len(criterion.detail) > 50
    layout = "display:block;white-space:pre-wrap" if is_long else f"color:{style.MUTED};margin-left:.6em"
    return (
        f'<div style="display:flex;gap:.6em;margin-top:3px"><b role="img" aria-label="{word}" style="color:{colour}">'
        f'{sign}</b><div><span style="font-weight:{600 if is_long else 400}">{escape(criterion.title)}</span>'
        f'<span style="{layout}">{escape(criterion.detail)}</span></div></div>'
    )


def unmarked(exercise: Exercise, reason: str, is_incomplete: bool = False) -> Mark:
    return Mark(exercise.name, 0, exercise.points, f"Not marked. {reason}", trouble=reason, is_incomplete=is_incomplete)


def earned(points: float, share: float) -> float:
    """Rounded down to a tenth, so that only whole work gets full marks."""
    return points if share >= 1 - 1e-9 else int(points * share * 10 + 1e-9) / 10
