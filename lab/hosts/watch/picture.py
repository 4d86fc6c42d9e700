"""Joins a launch and the launches that led to it into one plan, which the stepper can show."""

from __future__ import annotations

from dataclasses import replace
from itertools import count
from typing import NamedTuple

from lab import limits
from lab.hosts.watch.shadow import Shadow, Span
from lab.plan import Buffer, Inside, Launch, Plan
from lab.simulator import Schedule

_MOST_LAUNCHES = 16


class Link(NamedTuple):
    """A replayed launch."""

    plan: Plan
    schedule: Schedule
    spans: dict[str, Span]
    versions: dict[Shadow, int]
    written: frozenset[str]

    @property
    def is_plain(self) -> bool:
        """Each buffer is an argument from its start, so it can be given another name and place."""
        given = [argument for argument in self.plan.launches[0].args if isinstance(argument, str)]
        return self.spans.keys() == set(given) and not any(isinstance(argument, Inside) for argument in given)

    @property
    def cells(self) -> int:
        return sum(buffer.size for buffer in self.plan.buffers)


Chain = tuple[Link, ...]
"""Launches with no command between them that changed a buffer which they share."""


def extended(chain: Chain, link: Link) -> Chain:
    """The link, after as much of the chain's end as it follows from and as a picture has room for."""
    kept = [link]
    for earlier in reversed(chain[1 - _MOST_LAUNCHES :]):
        is_full = earlier.cells + sum(later.cells for later in kept) > 16 * limits.PICTURE_ELEMENTS
        if is_full or not all(_leads_to(earlier, later) for later in kept):
            break
        kept.append(earlier)
    return tuple(reversed(kept))


def _leads_to(earlier: Link, later: Link) -> bool:
    """Whether the two agree on each allocation that they share: on its state, and on which part they see."""
    return (
        earlier.schedule == later.schedule
        and earlier.is_plain
        and later.is_plain
        and all(
            span == other and earlier.versions[span.shadow] == later.versions[span.shadow]
            for span in earlier.spans.values()
            for other in later.spans.values()
            if span.shadow is other.shadow
        )
    )


def joined(chain: Chain) -> Plan:
    """What the last launch writes is the output. Launches that do not bear on it are left out."""
    links, needed = [chain[-1]], set(chain[-1].spans.values())
    for link in reversed(chain[:-1]):
        if any(link.spans[name] in needed for name in link.written):
            links.insert(0, link)
            needed.update(link.spans.values())
    outputs = {chain[-1].spans[name] for name in chain[-1].written}
    buffers: dict[Span, Buffer] = {}
    launches: list[Launch] = []
    for link in links:
        for buffer in link.plan.buffers:
            if (span := link.spans[buffer.name]) not in buffers:
                is_input = buffer.unwritten is None or not buffer.unwritten.all()
                name = _unused(buffer.name, {other.name for other in buffers.values()})
                buffer = replace(buffer, name=name, is_input=is_input, is_output=span in outputs, has_footprint=False)
                buffers[span] = buffer if is_input else replace(buffer, data=None, unwritten=None)
        (launch,) = link.plan.launches
        args = tuple(buffers[link.spans[arg]].name if isinstance(arg, str) else arg for arg in launch.args)
        launches.append(replace(launch, args=args) if link.is_plain else launch)
    return Plan(tuple(buffers.values()), tuple(launches))


def _unused(name: str, taken: set[str]) -> str:
    return name if name not in taken else next(new for k in count(2) if (new := f"{name}_{k}") not in taken)
