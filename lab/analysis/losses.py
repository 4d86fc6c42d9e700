"""Finds the inputs that a kernel's sums lose or count twice, where nothing says what it should compute.

Many right kernels drop some sums: a shuffle gives every lane one, and only the first lane's is used. So an input is
lost only if no sum that holds it reaches an output, while the same line passes other inputs on. Only sums that
work-items make together are looked at, since a work-item's own may overlap or be masked on purpose.
"""

from __future__ import annotations

from collections import Counter
from functools import cached_property

import numpy as np

from lab.analysis import provenance
from lab.analysis.findings import Finding, finding_at
from lab.analysis.outputs import name_inputs
from lab.plan import Array
from lab.report import say
from lab.simulator.recording import FIRST_INPUT, NodeKind, Recording, numbers

EXTREMES = ("min", "max", "fmin", "fmax", "minimum", "maximum")
_LEAST_TERMS = 16
"""A shorter sum may be a window, which repeats the input at its edge."""

Term = tuple[int, bool]
"""The tag of an input, and whether it is squared. A norm adds up both."""


def with_symbol(run: Recording, *symbols: str) -> Array:
    """Which nodes are such combinations."""
    codes = [code for code, name in enumerate(run.names) if name in symbols]
    mask: Array = np.isin(run.nodes["symbol"], codes) & (run.nodes["kind"] == NodeKind.COMBINE)
    return mask


def behind(run: Recording, tags: Array) -> Array:
    """Which nodes these values were made from."""
    mask = np.zeros(len(run.nodes), bool)
    mask[provenance.cone(run, np.unique(tags))] = True
    return mask


def result_tags(run: Recording) -> Array:
    outputs = (run.final_tags[buffer.name][buffer.cells().ravel()] for buffer in run.plan.buffers if buffer.is_output)
    return np.concatenate([np.zeros(0, np.int32), *outputs])


def made_together(run: Recording) -> Array:
    """Which nodes combine two values that hold input, of which another work-item made one."""
    nodes, mask = run.nodes, np.zeros(len(run.nodes), bool)
    for side in ("left", "right"):
        rows = nodes[side] - run.first_node
        mask |= (rows >= 0) & (nodes["item"][np.maximum(rows, 0)] != nodes["item"])
    together: Array = mask & provenance.useful(run)
    return together


def lost_or_repeated(run: Recording) -> Finding | None:
    if not run.is_whole or not run.finished or not len(run.nodes):
        return None
    sums = _Sums(run)
    if not (sums.is_sum & sums.is_alive & sums.together).any() or sums.are_prefixes:
        return None
    return sums.lost() or sums.repeated()


class _Sums:
    def __init__(self, run: Recording) -> None:
        self.run, self.is_sum, self.together = run, with_symbol(run, "+"), made_together(run)
        self.is_alive = behind(run, result_tags(run))

    @cached_property
    def _terms(self) -> dict[int, Term]:
        """By tag, for the nodes that are made from an input of their own, as `x * x` and `x - mean` are."""
        run, found = self.run, dict[int, Term]()
        (left, right), first = provenance.operands(run), run.first_node
        joins = (self.is_sum | with_symbol(run, *EXTREMES, "combine")) & provenance.useful(run)
        is_product = with_symbol(run, "*")
        for row in np.flatnonzero(~joins).tolist():
            a, b = ((tag, False) if FIRST_INPUT <= tag < first else found.get(tag) for tag in (left[row], right[row]))
            if a and b:
                found[first + row] = min(a[0], b[0]), a[1] or b[1] or bool(is_product[row] and a[0] == b[0])
            elif term := a or b:
                found[first + row] = term
        return found

    @cached_property
    def _added(self) -> list[tuple[int, Term]]:
        """Each term that is not zero, after the row of the sum that takes it in."""
        run, added = self.run, []
        for side in ("left", "right"):
            values = numbers(run.nodes[f"{side}_bits"], run.nodes[f"{side}_type"])
            rows = np.flatnonzero(self.is_sum & provenance.useful(run) & (values != 0))
            for row, tag in zip(rows.tolist(), run.nodes[side][rows].tolist(), strict=True):
                if term := (tag, False) if tag < run.first_node else self._terms.get(tag):
                    added.append((row, term))
        return sorted(added)

    @cached_property
    def _lengths(self) -> Array:
        """How many terms each sum has."""
        (left, right), first, lengths = provenance.operands(self.run), self.run.first_node, dict[int, int]()
        for row in np.flatnonzero(self.is_sum).tolist():
            lengths[first + row] = min(sum(lengths.get(t, t >= FIRST_INPUT) for t in (left[row], right[row])), 2**31)
        return np.array([lengths.get(first + row, 0) for row in range(len(self.is_sum))])

    @cached_property
    def _finished(self) -> Array:
        """The rows of the sums that are stored, or are used for something other than a longer sum."""
        run = self.run
        users = run.nodes[self.is_alive & ~self.is_sum]
        tags = np.unique(np.concatenate([users["left"], users["right"], result_tags(run)]))
        rows = tags[tags >= run.first_node] - run.first_node
        finished: Array = rows[self.is_sum[rows]]
        return finished

    @property
    def are_prefixes(self) -> bool:
        """A scan has sums of every length, and an exclusive one rightly drops its last input."""
        lengths = np.unique(self._lengths[self._finished])
        return len(lengths) > 4 and int((np.diff(lengths) == 1).sum()) > len(lengths) // 2

    def lost(self) -> Finding | None:
        run, sites = self.run, self.run.nodes["site"]
        kept = {term for row, term in self._added if self.is_alive[row]}
        working = {sites[row] for row, _ in self._added if self.is_alive[row]}
        dropped = [(row, term) for row, term in self._added if term not in kept and sites[row] in working]
        if not dropped:
            return None
        lost, everything = sorted({tag for _, (tag, _) in dropped}), {tag for _, (tag, _) in self._added}
        last = self._last_holder(dropped[0][0])
        message = say(
            "{lost:,} of the {count:,} inputs that the kernel adds are then lost: {names}. This line makes the last "
            "sum that holds {first}, and no output gets that sum.",
            lost=len(lost),
            count=len(everything),
            names=name_inputs(run, lost),
            first=name_inputs(run, [dropped[0][1][0]]),
        )
        return self._finding("missed-input", last, message, missed=tuple(lost))

    def _last_holder(self, row: int) -> int:
        (left, right), first, holders = provenance.operands(self.run), self.run.first_node, {row + self.run.first_node}
        for later in np.flatnonzero(self.is_sum).tolist():
            if left[later] in holders or right[later] in holders:
                holders.add(first + later)
        return max(holders) - first

    def repeated(self) -> Finding | None:
        run, rows = self.run, self._finished[self._lengths[self._finished] >= _LEAST_TERMS]
        for top in dict.fromkeys([*rows[:1].tolist(), *rows[-1:].tolist()]):
            times, shared = Counter({run.first_node + top: 1}), []
            for row in provenance.cone(run, run.first_node + top)[::-1].tolist():
                if self.is_sum[row] and (weight := times.pop(run.first_node + row, 0)):
                    shared += [row] if weight > 1 else []
                    for side in ("left", "right"):
                        times[int(run.nodes[side][row])] += weight
            twice = [row for row in shared if self.together[row] and run.nodes["bits"][row]]
            if twice:
                held = sorted(provenance.inputs_of(run, run.first_node + twice[0]))
                message = say(
                    "a later sum counts the sum of {names} that this line makes more than once.",
                    names=name_inputs(run, held),
                )
                return self._finding("repeated-input", twice[0], message, repeated=tuple(held))
        return None

    def _finding(self, kind: str, row: int, message: str, **inputs: tuple[int, ...]) -> Finding:
        node = self.run.nodes[row]
        loop = self.run.launches[int(node["launch"])].loops.get(int(node["site"]))
        return finding_at(self.run, kind, node, message, [] if loop is None else [loop], **inputs)
