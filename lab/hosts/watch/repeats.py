"""A loop that times a kernel launches it many times on the same bytes, and the simulator would only repeat itself."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lab import limits
from lab.hosts.watch.replay import Replay
from lab.hosts.watch.shadow import Span
from lab.plan import Buffer, Plan

_MOST_KEPT = 32


class Repeats:
    def __init__(self) -> None:
        self._kept: dict[object, Replay] = {}
        """The last run of each launch, the oldest first."""

    def find(self, plan: Plan, spans: dict[str, Span]) -> Replay | None:
        """Its marks are still those of the launch that was run, so it adds nothing to the lineage."""
        earlier = self._kept.get(_key(plan, spans))
        if earlier and earlier.plan and all(map(_is_same, plan.buffers, earlier.plan.buffers)):
            return replace(earlier, graph=None)
        return None

    def keep(self, spans: dict[str, Span], result: Replay) -> None:
        if result.plan:
            self._kept.pop(key := _key(result.plan, spans), None)
            self._kept[key] = result
        while (
            len(self._kept) > _MOST_KEPT
            or sum(own.plan.bytes for own in self._kept.values() if own.plan) > limits.PROGRAM_BYTES
        ):
            del self._kept[next(iter(self._kept))]


def _key(plan: Plan, spans: dict[str, Span]) -> object:
    return plan.launches[0].key, tuple(spans.items())


def _is_same(one: Buffer, other: Buffer) -> bool:
    assert one.data is not None and other.data is not None
    masks = [np.zeros(0, bool) if own.unwritten is None else own.unwritten for own in (one, other)]
    return np.array_equal(masks[0], masks[1]) and np.array_equal(one.data.view(np.uint8), other.data.view(np.uint8))
