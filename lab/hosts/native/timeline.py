"""What a program asked of the device, in order."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from lab.hosts.watch.calls import Place
from lab.plan import Plan
from lab.report import plain
from lab.simulator.footprint import Verb

StepKind = Literal["allocation", "copy", "fill", "launch", "wait", "host", "free", "failure"]


class Touched(NamedTuple):
    """The bytes from the first to the last that a step uses in an allocation. `size` counts those that it does use."""

    verb: Verb
    allocation: int
    """An index of `Timeline.allocations`."""
    start: int
    stop: int
    size: int


@dataclass(eq=False)
class Step:
    kind: StepKind
    place: Place
    text: str
    stream: int = 0
    touched: list[Touched] = field(default_factory=list)
    launch: int = 0
    """Launches count from 1."""
    plan: Plan | None = None
    """Of a launch: that launch alone, with its buffers as it found them. Only so many are kept as there is room for."""
    verbs: dict[str, set[Verb]] = field(default_factory=dict)
    """What it does with each buffer of the plan."""
    suspects: tuple[int, ...] = ()
    """The threads in which its first fault shows."""
    seconds: float | None = None
    bound: str = ""
    """An estimate of its time and of what limits it, if one was asked for."""

    def as_json(self) -> dict[str, Any]:
        facts = {"kind": self.kind, **self.place._asdict(), "text": plain(self.text), "stream": self.stream}
        estimate = {} if self.seconds is None else {"estimated_seconds": self.seconds, "bound": self.bound}
        return facts | ({"launch": self.launch} if self.launch else {}) | estimate


class Held(NamedTuple):
    """An allocation."""

    name: str
    kind: str
    size: int


@dataclass
class Timeline:
    allocations: list[Held] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    holdings: list[tuple[Place, str]] = field(default_factory=list)
    """What the host's last reads hold, each with the place of the read."""
    left_out: int = 0
    """The steps past `limits.TIMELINE_STEPS`."""
