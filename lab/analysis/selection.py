"""Chooses the rows of a large run that the search for hazards needs, by what a first run without rows has shown."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lab.analysis.hazards import guilty_groups
from lab.analysis.races import conflicts_in
from lab.plan import Array
from lab.program.elementwise import anywhere
from lab.program.ordering import SyncKind
from lab.simulator import Recording, Selection
from lab.simulator.recording import WORD_BYTES, Access

_FEW_ATOMICS = 2**18
"""Without a fence they order nothing. So many are kept all the same, to tell which fence is missing."""
_SAMPLED_WORDS = 2**16


def selections(first: Recording) -> Iterator[Selection]:
    """What to keep in further runs, to be tried until one shows a finding. There is none if the first run was clean.

    Where very many cells are contested, a sample of them most likely shows a race, and is far smaller.
    """
    guilty = guilty_groups(first)
    masks = [(first.regions[region], mask) for launch in first.launches for region, mask in launch.contested.items()]
    if masks and first.finished:
        words = sum(np.count_nonzero(mask) for region, mask in masks if region.space == "global")
        if words > 4 * _SAMPLED_WORDS:
            yield Contests(first, guilty, every=int(words) // _SAMPLED_WORDS)
        yield Contests(first, guilty)
    elif guilty:
        yield Groups(first, guilty)


class Groups(Selection):
    """All that some groups do. Each is given by its launch and its number."""

    def __init__(self, first: Recording, groups: Iterable[tuple[int, int]]) -> None:
        self.sizes = [launch.group_size for launch in first.launches]
        self.guilty = [np.zeros(launch.groups, bool) for launch in first.launches]
        for launch, group in groups:
            self.guilty[launch][group] = True

    def _groups(self, launch: int, items: Any) -> Any:
        return items // self.sizes[launch]

    def _is_guilty(self, launch: int, items: Any) -> Any:
        return self.guilty[launch][self._groups(launch, items)]

    def wants_passes(self, launch: int, items: Array) -> bool:
        return bool(anywhere(self._is_guilty(launch, items)))

    def wants_accesses(self, launch: int, items: Any, kinds: Any, region: int, offsets: Any) -> Any:
        return self._is_guilty(launch, items)

    def wants_syncs(self, launch: int, items: Any, kind: int) -> Any:
        return self._is_guilty(launch, items)

    def sift(self, accesses: Array, syncs: Array) -> tuple[Array, Array]:
        return accesses, syncs


class Contests(Groups):
    """Also the accesses to contested cells, and whatever may put them in order.

    Local memory ends with its wave, so it is judged then, and only the groups that show something are kept.
    A region in which a race has been seen is followed no further.
    """

    def __init__(self, first: Recording, groups: Iterable[tuple[int, int]], every: int = 1) -> None:
        """With `every`, it follows only each so-manyth contested word of global memory."""
        super().__init__(first, groups)
        self.first = first
        self.examples: set[tuple[int, ...]] = set()
        self.open: dict[str, list[dict[int, Array]]] = defaultdict(lambda: [{} for _ in first.launches])
        for index, launch in enumerate(first.launches):
            for region, contested in launch.contested.items():
                space = first.regions[region].space
                self.open[space][index][region] = _thinned(contested, every) if space == "global" else contested
        self.signals = [
            launch.atomic_regions if contested and (launch.has_chains or launch.atomics < _FEW_ATOMICS) else set()
            for launch, contested in zip(first.launches, self.open["global"], strict=True)
        ]
        """For each launch, the regions through which one group can hand data to another."""

    def wants_accesses(self, launch: int, items: Any, kinds: Any, region: int, offsets: Any) -> Any:
        return self._in_contest(launch, items) | self._outlasts(launch, kinds, region, offsets)

    def wants_syncs(self, launch: int, items: Any, kind: int) -> Any:
        may_order = kind not in (SyncKind.SHUFFLE, SyncKind.COLLECTIVE)
        return (may_order and bool(self.open["global"][launch] or self.signals[launch])) or self._in_contest(
            launch, items
        )

    def _in_contest(self, launch: int, items: Any) -> Any:
        groups = self._groups(launch, items)
        wanted = self.guilty[launch][groups]
        for contested in self.open["local"][launch].values():
            wanted = wanted | contested[groups]
        return wanted

    def _outlasts(self, launch: int, kinds: Any, region: int, offsets: Any) -> Any:
        contested = self.open["global"][launch].get(region)
        signals = region in self.signals[launch] and kinds != Access.READ
        return signals if contested is None else contested[offsets // WORD_BYTES] | signals

    def sift(self, accesses: Array, syncs: Array) -> tuple[Array, Array]:
        if not len(accesses):
            return accesses, syncs[self._is_guilty(int(syncs["launch"][0]), syncs["item"])]
        launch, kept = int(accesses["launch"][0]), np.zeros(len(accesses), bool)
        for region in np.flatnonzero(np.bincount(accesses["region"])).tolist():
            own = accesses["region"] == region
            kept[own] = self._outlasts(launch, accesses["kind"][own], region, accesses["offset"][own])
        shown = self._witnesses(launch, replace(self.first, accesses=accesses, syncs=syncs))
        shown = np.append(shown, np.flatnonzero(self.guilty[launch]))
        groups = self._groups(launch, accesses["item"])
        kept |= np.isin(groups, shown)
        return accesses[kept], syncs[np.isin(self._groups(launch, syncs["item"]), np.append(shown, groups[kept]))]

    def _witnesses(self, launch: int, wave: Recording) -> Array:
        """For each pair of lines that first conflict within this wave, the groups of one example."""
        items = []
        regions = {launch: [region for by_launch in self.open.values() for region in by_launch[launch]]}
        for conflict in conflicts_in(wave, regions)[0]:
            rows = wave.accesses[[conflict.first.row, conflict.second.row]]
            if (example := (conflict.is_harmless, *rows["site"].tolist())) not in self.examples:
                self.examples.add(example)
                items += rows["item"].tolist()
            if not conflict.is_harmless:
                self.open[conflict.ordering.space][launch].pop(int(rows["region"][0]), None)
        groups: Array = self._groups(launch, np.array(items, int))
        return groups


def _thinned(mask: Array, every: int) -> Array:
    kept = np.zeros_like(mask)
    kept[np.flatnonzero(mask)[::every]] = True
    return kept
