"""A visitor's timings: measured here, loaded from files, or shipped with the lab."""

from __future__ import annotations

import contextlib
import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import param

from lab.dashboard.state import State
from lab.errors import LabError
from lab.timing import NUMPY, Measurement, Results
from lab.timing.recorded import shipped_runs
from lab.timing.selection import merged
from lab.timing.storage import runs_from_json, to_json
from lab.views.timings import Shown

Picker = Callable[[Results], Sequence[Measurement]]
MOST_LOADED = 4
_LONGEST_KEPT = 400_000


class Runs(param.Parameterized):
    """The views that share one all show a measurement, or a file, that any of them has got."""

    measured: dict[str, Results] = param.Dict({}, doc="By device, the latest first.")  # type: ignore[assignment]
    loaded: dict[str, Results] = param.Dict({}, doc="By the file's name.")  # type: ignore[assignment]
    overlaid: list[str] = param.List([], doc="The keys of `recorded` that are drawn.")  # type: ignore[assignment]

    def __init__(self) -> None:
        super().__init__()
        self._code: dict[str, str] = {}
        """By name, a digest of the learner's code that was timed."""

    @classmethod
    def of(cls, state: State) -> Runs:
        """What is measured or loaded goes to `state.times`, and comes back from there after a reload."""
        runs: Runs | None = state.runs
        if runs is None:
            state.runs = runs = cls()
            runs._take_back(state.times)
            state.param.watch(lambda event: runs._take_back(event.new), "times")
            runs.param.watch(lambda *events: state.param.update(times=runs._as_text()), ["measured", "loaded"])
        return runs

    def as_json(self) -> str:
        """All that was measured, on every device, whatever is drawn."""
        latest, *others = self.measured.values()
        return to_json(latest, others)

    def _as_text(self) -> str:
        """A long file stays out, since the browser has little room and the visitor has the file."""
        files = {name: text for name, run in self.loaded.items() if len(text := to_json(run)) < _LONGEST_KEPT}
        return json.dumps([self._code, self.as_json() if self.measured else "", files])

    def _take_back(self, text: str) -> None:
        if text and not (self.measured or self.loaded):
            with contextlib.suppress(LabError, ValueError, TypeError):
                kept: list[Any] = json.loads(text)
                code, measured, files = [*kept, {}][:3]
                runs = runs_from_json("times", str(measured).encode()) if measured else []
                loaded = {name: runs_from_json(name, str(own).encode())[0] for name, own in dict(files).items()}
                self._code = dict(code)
                self.param.update(measured={run.setup.device: run for run in runs}, loaded=loaded)

    @property
    def recorded(self) -> dict[str, Results]:
        return {**self.loaded, **_shipped()}

    def on_change(self, callback: Callable[[], None]) -> None:
        self.param.watch(lambda *events: callback(), ["measured", "loaded", "overlaid"], onlychanged=False)

    def add(self, results: Results, name: str = "", code: object = None) -> None:
        """`code` is the learner's that was timed under `name`. The times of its earlier versions are dropped."""
        runs = self.measured
        if code is not None and self._code.get(name) != _digest(code):
            self._code[name] = _digest(code)
            runs = {device: _without(run, {name}) for device, run in runs.items()}
        device = results.setup.device
        others = {other: run for other, run in runs.items() if other != device}
        self.measured = {device: merged(runs[device], results) if device in runs else results, **others}

    def load(self, name: str, content: bytes) -> Results:
        """Overlays the file's first run. Those of its other devices are there to be chosen."""
        run, *others = runs_from_json(name, content)
        if not run.measurements:
            raise LabError(f"{name} holds no times of strategies. Use a file from `lab bench --record` or this tab.")
        by_device = {f"{name}: {other.setup.device}": other for other in others[: MOST_LOADED - 1]}
        earlier = {key: kept for key, kept in self.loaded.items() if key not in (name, *by_device)}
        loaded = dict([*{**earlier, **by_device, name: run}.items()][-MOST_LOADED:])
        kept = [key for key in self.overlaid if key != name and key in {**loaded, **_shipped()}]
        self.param.update(loaded=loaded, overlaid=[*kept, name])
        return run

    def shown(self, of_own: Picker, of_recorded: Picker, name: str = "", code: object = None) -> list[Shown]:
        """The rows that the pickers find. Where there are none, the shipped runs stand in.

        Of the learner's kernels only `name` is shown, and only if it was `code` that was timed.
        """
        stale = {other for other, timed in self._code.items() if (other, timed) != (name, _digest(code))}
        own = [Shown(run, of_own(_without(run, stale)), False) for run in self.measured.values()]
        recorded = {
            key: Shown(run, of_recorded(run), True, key * (key in self.loaded)) for key, run in self.recorded.items()
        }
        chosen = [shown for shown in (*own, *(recorded[key] for key in self.overlaid)) if _has_kernels(shown)]
        return chosen or [recorded[key] for key in _shipped() if _has_kernels(recorded[key])]


def _digest(code: object) -> str:
    return hashlib.sha256(ascii(code).encode()).hexdigest()


def _has_kernels(shown: Shown) -> bool:
    return any(row.strategy != NUMPY for row in shown.rows)


def _shipped() -> dict[str, Results]:
    return {f"the lab's {name.upper()} run": run for name, run in shipped_runs().items()}


def _without(run: Results, names: set[str]) -> Results:
    return replace(run, measurements=tuple(row for row in run.measurements if row.strategy not in names))
