"""Which bytes of a buffer a run used, and on which line. It is kept for each cell, so it suits a run of any size."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from lab.plan import Array

Verb = Literal["reads", "writes", "updates"]
"""An update is atomic, and both reads and writes."""

_LAST_LINE = np.iinfo(np.uint16).max


@dataclass(eq=False)
class Footprint:
    size: int
    grain: int
    """In bytes: the buffer, and the smallest access so far."""
    lines: dict[Verb, Array] = field(default_factory=dict)
    """For each grain, the last line that did so, or 0."""

    def add(self, verb: Verb, offsets: Any, size: int, line: int) -> None:
        if size < self.grain:
            self.lines = {done: np.repeat(lines, self.grain // size) for done, lines in self.lines.items()}
            self.grain = size
        if verb not in self.lines:
            self.lines[verb] = np.zeros(self.size // self.grain, np.uint16)
        for step in range(size // self.grain):
            self.lines[verb][offsets // self.grain + step] = min(max(line, 1), _LAST_LINE)
