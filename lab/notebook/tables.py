"""Tables and listings for notebooks. They are plain HTML, so they also show where no Python runs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import CLexer

from lab.analysis.counts import DEFINITIONS
from lab.errors import LabError
from lab.report import word
from lab.runs.trace import Trace
from lab.strategies import get_strategy
from lab.tables import html_table, text_table
from lab.timing.estimates import Estimate
from lab.translation import chosen_language, text_in
from lab.views import style
from lab.views.estimates import bar_table, warnings
from lab.views.fallback import with_text

_LISTING = (
    f"font:12px/1.3 {style.MONOSPACE};white-space:pre;overflow-x:auto;padding:8px;"
    f"color:{style.INK};background:{style.PAPER};border:1px solid {style.RULE}"
)
_CELLS = (
    "<style>.lab-printout.lab-printout table { table-layout: auto; }"
    ".lab-printout.lab-printout :is(th, td) { text-align: left; max-width: none; overflow-wrap: normal; }"
    ".lab-printout.lab-printout td code { white-space: pre; }</style>"
)
"""Jupyter would align each cell to the right, and cut it short where the table is too wide. Here the table scrolls."""
_GLOSSARY = {
    "work-item": "",
    "sub-group": "",
    "work-group": ", or group",
    "NDRange": "; its size counts work-items, not groups",
    "local memory": "",
    "private memory": ", which is CUDA's registers and local memory",
    "kernel": ", with global before each pointer parameter",
    "local": "",
    "get_local_id(0)": "",
    "get_group_id(0)": "",
    "get_local_size(0)": "",
    "get_num_groups(0)": "",
    "get_max_sub_group_size()": "",
    "barrier(CLK_LOCAL_MEM_FENCE)": "",
    "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device)": "",
    "sub_group_shuffle_down": "(value, delta)",
    "sub_group_shuffle_xor": "(value, mask)",
    "atomic_add": " for integers; a loop on atomic_cmpxchg for floats",
    "atomic_cmpxchg": "",
}
"""The commonest terms of the vocabulary, each with what more there is to say of it."""


@dataclass(frozen=True)
class Printout:
    """One thing, as HTML for a notebook and as text for a terminal."""

    html: str
    text: str

    def _repr_html_(self) -> str:
        return f'<div class="lab-printout mathjax_ignore">{with_text(_CELLS + self.html, self.text)}</div>'

    def __repr__(self) -> str:
        return self.text


def written(value: Any) -> str:
    """A value as a reader wants it: `12,000`, `0.667` or `3 4 11`."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if 1000 <= abs(float(value)) < 1e15 else f"{value:.3g}"
    if isinstance(value, list | tuple | np.ndarray):
        return " ".join(written(element).replace(",", "") for element in np.ravel(value))
    return str(value)


def table(rows: Iterable[Mapping[str, Any]]) -> Printout:
    """One line for each row. The first row's keys are the headings."""
    found = list(rows)
    first = found[0] if found else {}
    headings = [str(key).replace("_", " ") for key in first]
    cells = [[written(row.get(key, "")) for key in first] for row in found]
    sides = ["left" if isinstance(value, str) else "right" for value in first.values()]
    markup = html_table(map(escape, headings), (map(escape, row) for row in cells), 'style="font-size:13px"', sides)
    return Printout(markup, text_table(headings, cells, sides))


def costs(runs: Iterable[Trace] | Mapping[Any, Trace], *counts: str) -> Printout:
    """Some counts of several runs, side by side, and what each count means. A dict's keys name its runs."""
    if unknown := [name for name in counts if name not in DEFINITIONS]:
        raise LabError(f"There is no count called {unknown[0]!r}. The counts are {', '.join(DEFINITIONS)}.")
    named = runs.items() if isinstance(runs, Mapping) else [(run.strategy, run) for run in runs]
    figures = table({"": str(label), **{name: getattr(run.counts, name) for name in counts}} for label, run in named)
    terms = "".join(f"<div><b>{name.replace('_', ' ')}</b>: {escape(DEFINITIONS[name])}</div>" for name in counts)
    return Printout(f"{figures.html}<details><summary>What is counted</summary>{terms}</details>", figures.text)


def estimates(found: Iterable[Estimate] | Mapping[Any, Estimate]) -> Printout:
    """Several results of `lab.estimate` as bars, each with its gain over the one before. A dict's keys name them."""
    pairs = found.items() if isinstance(found, Mapping) else [(estimate.name, estimate) for estimate in found]
    if not (named := {str(label): estimate for label, estimate in pairs}):
        raise LabError("Give at least one estimate, such as estimates([lab.estimate('tree')]).")
    doubts = (f"<code>{escape(label)}</code>{warnings([own])}" for label, own in named.items() if own.warnings)
    return Printout(bar_table(named) + "".join(doubts), "\n".join(map(str, named.values())))


def listing(source: str) -> Printout:
    """A kernel with line numbers. Give its text, a strategy's name, or a file such as `include/group.h`."""
    if "\n" not in source:
        source = text_in(chosen_language(), source if source.endswith((".h", ".cl")) else get_strategy(source).file)
    formatter = HtmlFormatter(noclasses=True, linenos="inline", style="xcode", prestyles=_LISTING)
    return Printout(highlight(source, CLexer(stripnl=False), formatter), source)


def cuda_glossary() -> Printout:
    """CUDA's words and its commonest constructs, as OpenCL has them."""
    return table({"CUDA": word(name, "cuda"), "OpenCL": name + more} for name, more in _GLOSSARY.items())
