"""The time that a program's events tell. It is an estimate for one GPU, with each command after the one before."""

from __future__ import annotations

from lab.gpus import Gpu
from lab.plan import Plan

_BUS_BYTES_PER_SECOND = 12e9
"""About what PCIe 3.0 with 16 lanes carries."""
_SECONDS_TO_START = 5e-6


class Clock:
    """It runs from the first event on, or from the start if each launch is to be listed."""

    def __init__(self, gpu: Gpu, is_running: bool) -> None:
        self.gpu, self._is_running = gpu, is_running
        self.has_been_read = False
        self._seconds = 0.0
        self._known: dict[object, tuple[float, str]] = {}

    def read(self) -> float:
        self._is_running = self.has_been_read = True
        return self._seconds

    def copy(self, size: int, crosses_the_bus: bool) -> float | None:
        return self._passing(size / _BUS_BYTES_PER_SECOND) if crosses_the_bus else self.fill(2 * size)

    def fill(self, size: int) -> float | None:
        return self._passing(size / (self.gpu.gigabytes_per_second * 1e9))

    def _passing(self, seconds: float) -> float | None:
        if not self._is_running:
            return None
        self._seconds += _SECONDS_TO_START + seconds
        return _SECONDS_TO_START + seconds

    def launch(self, plan: Plan) -> tuple[float | None, str]:
        """Its time and what bounds it. A launch that is repeated on other data is estimated once."""
        if not self._is_running:
            return None, ""
        if (key := plan.launches[0].key) not in self._known:
            from lab.timing.estimates.subjects import demands_of, priced  # Slow to load, and seldom needed.

            estimate = priced(plan.launches[0].kernel, plan, demands_of(plan, self.gpu), self.gpu)
            self._known[key] = estimate.seconds, estimate.name_of(estimate.bound)
        self._seconds += self._known[key][0]
        return self._known[key]
