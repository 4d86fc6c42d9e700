"""Finds the total, on the way to known values, that holds the wrong terms.

Nothing says what such a total should hold. So the lab tries the usual choices, such as a row, and believes one only
if the recorded arithmetic then gives the known values.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np

from lab.analysis.diagnosis.arithmetic import IDENTITIES, Change, Changed, Node, Term
from lab.analysis.diagnosis.trail import Inquiry, Trail
from lab.plan import Array
from lab.problem.reference import UFUNCS

Family = tuple[str, frozenset[int]]
"""An operator and the shapes of its terms. All lanes' versions of one total are of one family."""
_NOUNS = {"sum": "sum", "max": "maximum", "min": "minimum"}
Extras = Literal["kept", "dropped", "once"]


class Span(NamedTuple):
    """A choice of inputs, from an array that is read as rows of `length`."""

    kind: Literal["held", "row", "column", "inclusive", "exclusive"]
    length: int = 0


class Total:
    def __init__(self, trail: Trail, tag: int) -> None:
        self.trail, self.arithmetic, self.tag, self.use = trail, trail.arithmetic, tag, trail.totals[tag]
        arithmetic, terms = self.arithmetic, self.arithmetic.terms(tag)
        self.operator = arithmetic.form(tag).operator or ""
        self.noun = _NOUNS[self.operator]
        simple = [term for term in terms if arithmetic.is_simple(term.tag)]
        counts = Counter(arithmetic.form(term.tag).shape for term in simple)
        examples = {arithmetic.form(term.tag).shape: term for term in reversed(simple)}
        sizes = {shape: arithmetic.buffer_of(arithmetic.anchor(term.tag)).size for shape, term in examples.items()}
        main = max(counts, key=lambda shape: (sizes[shape], counts[shape], -shape), default=0)
        self.examples = {
            shape: examples[shape]
            for shape in sorted(examples, key=lambda shape: shape != main)
            if sizes[shape] == sizes[main] and counts[shape] == counts[main]
        }
        """A term of each shape that the total has for every input, as it has two in a sum of `a[i] + b[i]`."""
        self.family: Family = self.operator, frozenset(self.examples)
        self.regular = [term for term in simple if arithmetic.form(term.tag).shape in self.examples]
        self.extras = [
            term
            for term in terms
            if arithmetic.form(term.tag).shape not in self.examples and term.value != IDENTITIES[self.operator]
        ]
        """Start values, and terms that are made from padding."""

    @cached_property
    def held(self) -> Counter[int]:
        """How often it has a term for each input."""
        held: Counter[int] = Counter()
        for term in self.regular:
            held[self.arithmetic.anchor(term.tag)] += term.times
        return held if self.operator == "sum" else Counter(held.keys())

    def wanted(self, span: Span) -> list[Array]:
        """For each example, the tags of the inputs that the span has."""
        found = []
        for example in self.examples.values():
            anchor = self.arithmetic.anchor(example.tag)
            buffer = self.arithmetic.buffer_of(anchor)
            tags = self.trail.run.input_tags[buffer.name].start + buffer.cells().ravel()
            if span.kind == "held":
                found.append(tags[np.isin(tags, list(self.held))])
            else:
                found.append(tags[self._places(span, len(tags), int(np.argmax(tags == anchor)))])
        return found

    def _places(self, span: Span, inputs: int, anchor: int) -> slice:
        """A result belongs to the input at its own place, or to the row or the column that has its number."""
        k, results, length = self.trail.k, len(self.trail.difference.cells), span.length
        if span.kind == "column":
            return slice((k if results in (inputs, length) else anchor) % length, None, length)
        row = k // length if results == inputs else k if results == -(-inputs // length) else anchor // length
        return slice(row * length, (row + 1) * length if span.kind == "row" else k + (span.kind == "inclusive"))

    def kept(self, extras: Extras) -> list[Term]:
        if extras == "once":
            return list({term.value: term._replace(times=1) for term in self.extras}.values())
        return self.extras if extras == "kept" else []

    def differs(self, span: Span, extras: Extras) -> bool:
        return self.held != Counter(np.concatenate(self.wanted(span)).tolist()) or self.kept(extras) != self.extras

    def instead(self, span: Span, extras: Extras, _node: Any, _a: Any, _b: Any, changed: Changed) -> Any:
        """Its value if it held just these terms."""
        arithmetic = self.arithmetic
        terms = [
            np.broadcast_to(arithmetic.shifted(tag, value, tags - arithmetic.anchor(tag), changed), len(tags))
            for (tag, value, *_), tags in zip(self.examples.values(), self.wanted(span), strict=True)
        ]
        kept = self.kept(extras)
        return self._fold(*terms, self._times(kept) * self._values(kept, changed))

    def of_terms(self, like: Node | None, function: Callable[[Any], Any], *args: Any) -> Any:
        """Its value if each term were a function of itself, or of a value that is made `like` that one."""
        arithmetic, changed = self.arithmetic, args[-1]
        if like is None:
            terms = self._times(self.regular) * function(self._values(self.regular, changed))
        else:
            shifts = np.array(list(self.held)) - arithmetic.anchor(like.tag)
            terms = function(np.broadcast_to(arithmetic.shifted(like.tag, like.value, shifts, changed), len(shifts)))
        return self._fold(terms, self._times(self.extras) * self._values(self.extras, changed))

    def _values(self, terms: list[Term], changed: Changed) -> Array:
        return np.array([changed.get(term.tag, term.value) for term in terms], float)

    def _times(self, terms: list[Term]) -> Array:
        return np.array([term.times if self.operator == "sum" else 1 for term in terms])

    def _fold(self, *values: Array) -> Any:
        return UFUNCS[self.operator].reduce(np.concatenate(values), initial=IDENTITIES[self.operator])


class Fault(NamedTuple):
    """The total at fault, and what it should hold."""

    total: Total
    span: Span
    extras: Extras


_MOST_TOTALS = 2100
"""On the way to one result. Each work-item of the largest group may have two of its own."""


class Totals(dict[Trail, list[Total]]):
    """Those of each trail that have terms of inputs."""

    def __missing__(self, trail: Trail) -> list[Total]:
        totals = (Total(trail, tag) for tag in trail.totals) if len(trail.totals) <= _MOST_TOTALS else ()
        return self.setdefault(trail, [total for total in totals if total.examples])

    def change(self, families: set[Family], span: Span, extras: Extras, trail: Trail) -> Change:
        return {total.tag: partial(total.instead, span, extras) for total in self[trail] if total.family in families}


def total_at_fault(q: Inquiry) -> Fault | None:
    """One family is changed at a time, and then all, since a faulty helper function spoils each of them."""
    totals = Totals()
    families = list(dict.fromkeys(total.family for total in totals[q]))
    choices = [{family} for family in families] + ([set(families)] if len(families) > 1 else [])
    policies: tuple[Extras, ...] = ("kept", "dropped", "once") if any(t.extras for t in totals[q]) else ("kept",)
    for chosen in choices:
        own = [total for total in totals[q] if total.family in chosen]
        for span, extras in product(_spans(own[-1]), policies):
            total = next((total for total in own if total.differs(span, extras)), None)
            if total and q.is_mended_by(partial(totals.change, chosen, span, extras)):
                return Fault(total, span, extras)
    return None


def _spans(total: Total) -> Iterator[Span]:
    """A row's length is the array's own, a number that the kernel is given, or that of a group."""
    run, cells = total.trail.run, total.arithmetic.buffer_of(min(total.held)).cells()
    given = [int(arg) for launch in run.plan.launches for arg in launch.args if isinstance(arg, np.integer)]
    teams = [size for launch in run.launches for size in (launch.group_size, launch.warp_width)]
    lengths = [n for n in dict.fromkeys([cells.shape[-1], *given, cells.size, *teams]) if 1 < n <= cells.size]
    yield Span("held")
    yield from (Span("row", length) for length in lengths)
    if len(total.trail.difference.cells) == cells.size and total.tag == total.arithmetic.source(total.trail.tag):
        yield from (span for length in lengths for span in (Span("inclusive", length), Span("exclusive", length)))
    yield from (Span("column", length) for length in lengths if length < cells.size and not cells.size % length)
