"""Fills a part of a view with the outcome of slow work."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

import panel as pn

from lab.dashboard.state.background import in_background, is_served
from lab.errors import LabError

Result = TypeVar("Result")


class Latest(Generic[Result]):
    """On a server: one job at a time, in a thread, and only the last is shown. In a notebook: before the cell ends."""

    def __init__(self, show: Callable[[Result], None], refuse: Callable[[str], None]) -> None:
        self._show, self._refuse = show, refuse
        self._job: Callable[[], Result] | None = None

    def start(self, job: Callable[[], Result]) -> None:
        if not is_served():
            try:
                return self._show(job())
            except LabError as error:
                return self._refuse(str(error))
        is_idle, self._job = self._job is None, job
        if is_idle:
            pn.state.execute(self._catch_up, schedule=False)

    async def _catch_up(self) -> None:
        while (job := self._job) is not None:
            outcome: Result | LabError
            try:
                outcome = await in_background(job)
            except LabError as error:
                outcome = error
            if job is self._job:
                self._job = None
                self._refuse(str(outcome)) if isinstance(outcome, LabError) else self._show(outcome)
