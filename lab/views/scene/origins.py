"""Which inputs many values hold, found in one pass over the combinations."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from lab.analysis import provenance
from lab.simulator.recording import FIRST_INPUT, Recording


class Origin(NamedTuple):
    low: int
    high: int
    """The tags of its first and its last input."""
    inputs: int
    """How many, repeats included."""
    mask: int
    """Bit k says whether it holds the k-th of the inputs that were asked about."""


_MOST = 2**52


class Origins:
    def __init__(self, run: Recording, tags: Iterable[int], asked: Iterable[int] = ()) -> None:
        self._known = {tag: Origin(tag, tag, 1, 1 << bit) for bit, tag in enumerate(asked)}
        left, right = provenance.operands(run)
        for row in provenance.cone(run, list(tags)).tolist():
            tag, a, b = run.first_node + row, self.of(left[row]), self.of(right[row])
            if a and b:
                a = Origin(min(a.low, b.low), max(a.high, b.high), min(a.inputs + b.inputs, _MOST), a.mask | b.mask)
            if known := a or b:
                self._known[tag] = known

    def of(self, tag: int) -> Origin | None:
        """None if the value holds no input. A map of the index alone counts as an input itself."""
        return None if tag < FIRST_INPUT else self._known.get(tag) or Origin(tag, tag, 1, 0)
