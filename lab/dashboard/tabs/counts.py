"""What the current run cost, with each count's definition."""

from __future__ import annotations

import re
from html import escape
from typing import Any

import panel as pn

from lab.analysis.counts import DEFINITIONS, Counts
from lab.dashboard.state import State
from lab.dashboard.state.memory import in_words
from lab.dashboard.state.visitor import MEMORY
from lab.dashboard.widgets.glossary import count_name, count_text, count_title, explained, in_language
from lab.dashboard.widgets.parts import follow, heading, html, note, sections, table
from lab.plan import Language
from lab.runs.trace import Trace
from lab.strategies import Strategy

_BY_LINE = ("useful_combines", "barriers", "transactions", "bank_conflicts", "divergent_warps", "atomics", "lane_use")
_SYMBOLS = {
    "n": "the number of inputs",
    "r": "the number of results",
    "m": "the number of inputs to one result",
    "W": "the group size",
    "G": "the number of groups",
    "g": "the number of groups for one result",
    "p": "the number of work-items",
    "w": "the warp width",
}
_NO_RUN = "There is nothing to count, because the kernel did not run. The Edit tab says why."


def tab(state: State) -> pn.Column:
    totals, lines = html(css_classes=["lab-counts"]), html()

    def show() -> None:
        trace, counts = state.trace, state.counts
        theory = "" if state.own_kernel or state.edit is not None else _theory(state.strategy, state.language)
        totals.object = theory + _totals(counts, state) if counts else note(_NO_RUN)
        lines.object = _by_line(trace, counts) if trace and counts else note(_NO_RUN)

    follow(state, "Counts", show, "trace", "busy", "gpu", "picks", *MEMORY)
    pages = {"This run": lambda: totals, "Line by line": lambda: lines, "Scan networks compared": _networks}
    return sections(state, "Counts", pages)


def _networks() -> Any:
    from lab.views.networks import work_and_depth

    return work_and_depth()


def _theory(strategy: Strategy, language: Language) -> str:
    facts = {"Work": strategy.work, "Depth": strategy.depth, "Traffic": strategy.traffic, "Needs": strategy.needs_text}
    used = set(
        re.findall(r"(?<![a-z])[a-z](?![a-z])|[GW]", " ".join([strategy.work, strategy.depth, strategy.traffic]))
    )
    key = "; ".join(f"{letter} is {meaning}" for letter, meaning in _SYMBOLS.items() if letter in used)
    line = " · ".join(f"<b>{name}:</b> {explained(text, language)}" for name, text in facts.items())
    return f"<p>{line}</p>" + note(in_language(f"In these formulas, {key}." if key else "", language))


def _totals(counts: Counts, state: State) -> str:
    """The counts that the lesson's "Try next" speaks of come first, and are marked."""
    model = f"Counted from the trace, for {in_words(counts, state.gpu)}. The counts are the same on every machine."
    experiment = state.lesson.lesson.experiment
    marked = experiment.counts if experiment and state.is_tried and not state.busy else ()
    rows = [
        (
            f"<span class='{'current' if name in marked else ''}'>{count_name(name, state.language)}</span>",
            f"<b>{count_text(name, getattr(counts, name))}</b>",
            explained(DEFINITIONS[name], state.language),
        )
        for name in dict.fromkeys([*marked, *DEFINITIONS])
    ]
    return note(model) + table(("Count", "Here", "What it counts"), rows)


def _by_line(trace: Trace, of_run: Counts) -> str:
    texts = {launch.source.name: launch.source.text.split("\n") for launch in trace.plan.launches}
    head = [count_title(name, trace.plan.language) for name in _BY_LINE]
    markup = note("Only lines that ran are listed. What a header does is counted on the line that calls it.")
    for file, lines in texts.items():
        rows = [
            [str(line), f"<code>{escape(lines[line - 1].strip())}</code>"]
            + [count_text(name, counts[name]) if counts[name] else "" for name in _BY_LINE]
            for (counted, line), counts in of_run.by_line.items()
            if counted == file and 0 < line <= len(lines)
        ]
        markup += heading(file) + table(["Line", "Source", *head], rows, "by-line")
    return markup
