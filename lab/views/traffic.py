"""Finds a run's requests by step and warp, and those that are most worth seeing."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lab.analysis.findings import plural
from lab.analysis.requests import Hardware, Requests
from lab.plan import Array
from lab.report import say, worded
from lab.runs.trace import Trace
from lab.simulator.recording import LaunchRecord
from lab.views.buffer_map import BufferMap
from lab.views.request import Request


class Place(NamedTuple):
    step: int
    group: int
    warp: int


class Traffic:
    def __init__(self, trace: Trace, hardware: Hardware, maps: Sequence[BufferMap]) -> None:
        self.trace, self.hardware, self.maps = trace, hardware, maps
        self._spaces = [Requests(trace.recording, space, hardware) for space in ("global", "local")]
        self._steps = np.concatenate([requests.firsts["step"] for requests in self._spaces])
        self._warps = np.concatenate([requests.warps for requests in self._spaces])
        self._interest = np.concatenate([self._interest_of(requests) for requests in self._spaces])

    def _interest_of(self, requests: Requests) -> Array:
        """Touching padding counts most, then the cost that could be saved, then how much is touched."""
        rows, is_stray = requests.rows, np.zeros(len(requests), bool)
        for found in self.maps:
            if found.strays.any():
                own = rows["region"] == found.region
                strays = found.strays[rows["offset"][own] // found.buffer.dtype.itemsize]
                is_stray[requests.request_of_row[own][strays]] = True
        lanes = np.minimum(np.bincount(requests.request_of_row), self.hardware.warp_width)
        interest: Array = (is_stray.astype(np.int64) << 40) + (requests.cost - requests.least << 8) + lanes
        return interest

    def _launch(self, step: int) -> tuple[int, LaunchRecord]:
        return next(entry for entry in enumerate(self.trace.recording.launches) if step in entry[1].steps)

    def last(self, step: int) -> Place:
        """The last step of the run, and the last group and warp of this step's launch."""
        _, launch = self._launch(step)
        return Place(
            self.trace.recording.steps - 1, launch.groups - 1, (launch.group_size - 1) // self.hardware.warp_width
        )

    def _best(self, among: Array) -> int:
        """The earliest of the most interesting requests."""
        best = among[self._interest[among] == self._interest[among].max()]
        return int(best[np.lexsort((self._warps[best], self._steps[best]))[0]])

    def place(self, step: int | None = None, group: int | None = None, warp: int | None = None) -> Place:
        """Fills in what is None, and brings the rest into range."""
        if step is None:
            step = int(self._steps[self._best(np.arange(len(self._steps)))]) if len(self._steps) else 0
        step = min(max(step, 0), self.trace.recording.steps - 1)
        last, busy = self.last(step), np.flatnonzero(self._steps == step)
        if group is None and warp is None and len(busy):
            group, item = divmod(int(self._warps[self._best(busy)]), self._launch(step)[1].group_size)
            warp = item // self.hardware.warp_width
        return Place(step, min(max(group or 0, 0), last.group), min(max(warp or 0, 0), last.warp))

    def _requests_at(self, place: Place) -> Array:
        first_item = place.group * self._launch(place.step)[1].group_size + place.warp * self.hardware.warp_width
        return np.flatnonzero((self._steps == place.step) & (self._warps == first_item))

    def at(self, place: Place) -> tuple[list[Request], list[Request]]:
        """The warp's requests of global and of local memory, the most interesting first."""
        found, (in_global, in_local) = self._requests_at(place), self._spaces
        found = found[np.argsort(-self._interest[found], kind="stable")].tolist()
        return (
            [Request(in_global, k) for k in found if k < len(in_global)],
            [Request(in_local, k - len(in_global)) for k in found if k >= len(in_global)],
        )

    def sentence(self, place: Place) -> str:
        return worded(self._sentence(place), self.trace.plan.language)

    def _sentence(self, place: Place) -> str:
        index, launch = self._launch(place.step)
        first = place.warp * self.hardware.warp_width
        last = min(first + self.hardware.warp_width, launch.group_size) - 1
        items = (
            say("<work-items> {first} to {last}", first=first, last=last)
            if last > first
            else say("<work-item> {first}", first=first)
        )
        who, when = (
            say("Warp {warp} of <group> {group} ({items})", warp=place.warp, group=place.group, items=items),
            f"in step {place.step}",
        )
        if len(self.trace.recording.launches) > 1:
            when += f", in launch {index + 1} ({launch.kernel})"
        if count := len(self._requests_at(place)):
            return say(
                "{who} accesses memory {what} {when}.",
                who=who,
                what="once" if count == 1 else f"{count:,} times",
                when=when,
            )
        if (self._steps == place.step).any():
            busy = self.place(place.step)
            return say(
                "{who} touches no memory {when}. Warp {warp} of <group> {group} does.",
                who=who,
                when=when,
                warp=busy.warp,
                group=busy.group,
            )
        return say(
            "No warp touches global or <local memory> {when}. The values stay in the <work-items>' own variables.",
            when=when,
        )

    @cached_property
    def totals(self) -> str:
        (in_global, in_local), hardware = self._spaces, self.hardware
        text = (
            f"The whole run takes {plural(in_global.cost.sum(), 'transaction')} for "
            f"{plural(len(in_global), 'global access')}, and has "
            f"{plural((in_local.cost - in_local.least).sum(), 'bank conflict')}."
        )
        usual = Hardware(hardware.warp_width)
        return text + (f" Most GPUs have {usual.banks} banks." if hardware.banks != usual.banks else "")
