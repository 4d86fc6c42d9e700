"""Runs a host's launches once, to learn what each reads and writes, and cuts them into parts that stand alone.

A program that tries seven kernels on the same input has seven parts. A launch whose result is overwritten unread, such
as one that warms the device up, belongs to none if the same launch is in a part already.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from lab.hosts.followed.contents import Guess, contents_of
from lab.hosts.followed.steps import Array, Look, Step, Steps
from lab.plan import Array as Cells
from lab.plan import Buffer, Plan
from lab.simulator import SourceError
from lab.simulator.footprint import Verb
from lab.simulator.run import require_room, survey

_NOBODY = -1
_SCRATCH = 32
"""An array is scratch if a later launch takes one of so many of its results, or more."""
_WORK, _WAVE, _IDLE_LANES = 15 * 10**8, 2**16, 8000
"""Instructions times the threads of a wave, in about a second. An instruction takes as long as so many threads more."""


@dataclass(eq=False)
class Use:
    """What one launch does with one array. Each has a flag for every cell, or is empty."""

    reads: Cells
    writes: Cells
    """Atomic updates among them."""
    is_updated: bool


@dataclass(eq=False)
class Part:
    steps: set[int]
    outputs: dict[Array, Cells] = field(default_factory=dict)
    asked: dict[Array, Cells] = field(default_factory=dict)
    """The cells that the host reads back, written or not."""


def names_for(arrays: Iterable[Array]) -> dict[Array, str]:
    """A `__device__` variable must keep its own."""
    names: dict[Array, str] = {}
    for array in sorted(arrays, key=lambda array: not array.allocation.is_symbol):
        name = stem = array.name or "buffer"
        while name in names.values():
            name = f"{stem}_{len(names) + 1}" if name == stem else f"{name}_"
        names[array] = name
    return names


class Trial:
    """One run of all the launches. `sizes` counts each array's cells."""

    def __init__(
        self, steps: Steps, sizes: Mapping[Array, int], guess: Guess = "modest", is_optional: bool = False
    ) -> None:
        """One that is optional raises an error where a launch takes long."""
        self.steps, self.launches, self.sizes = steps, steps.launches, sizes
        self.uses: list[dict[Array, Use]] = []
        self.overflows: set[Array] = set()
        self.has_faults, self._is_optional = False, is_optional
        self.too_early: list[Look] = []
        memory: dict[Array, Cells] = {}
        seen: dict[object, list[Use]] = {}
        for k, step in enumerate(self.launches):
            key = step.signature, tuple(sizes[array] for array in step.arrays)
            if key not in seen:
                require_room(sum(sizes[array] * array.dtype.itemsize for array in step.arrays))
                memory |= {a: contents_of(a, sizes[a], guess).data for a in step.arrays if a not in memory}
                seen[key] = self._run(step, memory)
            self.uses.append(dict(zip(step.arrays, seen[key], strict=False)))
            memory = {a: data for a, data in memory.items() if any(a in s.arrays for s in self.launches[k + 1 :])}

    def _run(self, step: Step, memory: dict[Array, Cells]) -> list[Use]:
        names, arrays = names_for(step.arrays), step.arrays
        buffers = (Buffer(names[a], a.dtype, self.sizes[a], memory[a], has_footprint=True) for a in arrays)
        ticks = _WORK // (min(math.prod(step.launch.global_size), _WAVE) + _IDLE_LANES) if self._is_optional else None
        run = survey(Plan(tuple(buffers), (step.on(names),)), ticks)
        if ticks and any(fault.kind == "step-limit" for fault in run.faults):
            raise SourceError("step-limit", "the launch takes too long.")
        self.has_faults |= bool(run.faults)
        outside = (fault.details.get("region") for fault in run.faults if fault.kind == "out-of-bounds")
        self.overflows |= {arrays[region] for region in outside if region is not None and region < len(arrays)}
        memory |= {array: run.memory[names[array]] for array in arrays}

        def cells(array: Array, *verbs: Verb) -> Cells:
            footprint = run.footprints.get(names[array])
            found = [footprint.lines[verb] > 0 for verb in verbs if footprint and verb in footprint.lines]
            if not found:
                return np.zeros(0, bool)
            flags: Cells = np.logical_or.reduce(found)
            if len(flags) < self.sizes[array]:
                return np.resize(np.repeat(flags, self.sizes[array] // len(flags)), self.sizes[array])
            return flags if len(flags) == self.sizes[array] else flags.reshape(self.sizes[array], -1).any(axis=1)

        return [
            Use(cells(a, "reads", "updates"), cells(a, "writes", "updates"), bool(len(cells(a, "updates"))))
            for a in arrays
        ]

    def extent(self, array: Array) -> int:
        """One more than the last cell that is touched."""
        flags = (own for uses in self.uses if array in uses for own in (uses[array].reads, uses[array].writes))
        return max((len(own) - int(own[::-1].argmax()) for own in flags if own.any()), default=0)

    def is_read_first(self, array: Array, among: Iterable[int] | None = None) -> bool:
        """Whether a launch reads what it holds at the start. One that writes all it reads may have written first."""
        is_written = np.zeros(self.sizes[array], bool)
        for k in range(len(self.uses)) if among is None else sorted(among):
            if use := self.uses[k].get(array):
                if len(use.reads) and (use.reads & ~is_written).any():
                    return True
                is_written |= use.writes if len(use.writes) else False
        return False

    def differences(self, other: Trial, how: str) -> set[Array]:
        """The arrays in which the data decides which cells a launch `reads` or `writes`."""
        return {
            array
            for own, others in zip(self.uses, other.uses, strict=True)
            for array, use in own.items()
            if not np.array_equal(getattr(use, how), getattr(others[array], how))
        }

    def parts(self) -> list[Part]:
        ledger, parts, moment = _Ledger(self), list[Part](), list[Part]()
        for event in self.steps.all:
            if isinstance(event, Step):
                ledger.add()
                parts, moment = (parts, moment) if event.is_hosts else (parts + moment, [])
            elif event.array in self.sizes and (part := ledger.read_back(event)):
                moment = _joined(moment, part)
                self.too_early += [event] if event.too_early else []
        for array in self.sizes:
            if array.allocation.size is None and (part := ledger.left_in(array)):
                moment = _joined(moment, part)
        parts += moment
        parts = [
            part
            for part in parts
            if not any(part.steps < other.steps for other in parts)
            and not all(self.launches[k].is_hosts for k in part.steps)
        ]
        for k in reversed(range(len(self.launches))):
            covered = {self.launches[own].signature for part in parts for own in part.steps}
            if self.launches[k].signature not in covered and not self.launches[k].is_hosts:
                written = {array: use.writes for array, use in self.uses[k].items() if len(use.writes)}
                if home := next((part for part in parts if self._is_idle_in(part, k, ledger.needs[k])), None):
                    home.steps = home.steps | ledger.needs[k]
                else:
                    parts.append(Part(ledger.needs[k], written))
        distinct = {tuple(self.launches[k].signature for k in sorted(part.steps)): part for part in reversed(parts)}
        return sorted(distinct.values(), key=lambda part: min(part.steps))

    def _is_idle_in(self, part: Part, k: int, needs: set[int]) -> bool:
        """Whether a launch belongs to a part but has no work at this size, as with the offsets of a single block."""
        written = {array for own in needs - part.steps for array, use in self.uses[own].items() if len(use.writes)}
        shares = any(array in self.uses[own] for own in part.steps for array in self.uses[k])
        is_harmless = written.isdisjoint(part.outputs) or k < max(part.steps)
        return is_harmless and bool(needs & part.steps or (shares and not written))


def _joined(parts: list[Part], part: Part) -> list[Part]:
    """Results that are read back together, and share a launch, are one part."""
    apart = [other for other in parts if not other.steps & part.steps]
    for other in (other for other in reversed(parts) if other.steps & part.steps):
        outputs = {array: cells | part.outputs.get(array, False) for array, cells in other.outputs.items()}
        part = Part(other.steps | part.steps, {**outputs, **part.outputs, **outputs}, other.asked | part.asked)
    return [*apart, part]


class _Ledger:
    """For each cell: which launch wrote it last, and whether a later one has read that."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._writers = {array: np.full(size, _NOBODY, np.int16) for array, size in trial.sizes.items()}
        self._is_spent = {array: np.zeros(size, bool) for array, size in trial.sizes.items()}
        self._looked_at = dict.fromkeys(trial.sizes, 0)
        self.needs: list[set[int]] = []
        """For each launch: itself, and all that its work rests on."""

    def add(self) -> None:
        k = len(self.needs)
        needs = {k}
        for array, use in self._trial.uses[k].items():
            if len(use.reads):
                needs |= self._resting_on(array, use.reads)
                self._is_spent[array] |= use.reads
            if len(use.writes):
                self._writers[array][use.writes], self._is_spent[array][use.writes] = k, False
        self.needs.append(needs)

    def _resting_on(self, array: Array, cells: Cells) -> set[int]:
        writers = np.flatnonzero(np.bincount(self._writers[array][cells] + 1)[1:])
        return set[int]().union(*(self.needs[k] for k in writers))

    def read_back(self, look: Look) -> Part | None:
        array, writers = look.array, self._writers[look.array]
        cells = np.zeros(len(writers), bool)
        cells[look.start // array.dtype.itemsize : -(-look.stop // array.dtype.itemsize)] = True
        since, self._looked_at[array] = self._looked_at[array], len(self.needs)
        for written in (cells & (writers >= since), cells & (writers > _NOBODY)):
            if written.any():
                return replace(self._part(array, written), asked={array: cells})
        is_garbage = cells.any() and contents_of(array, len(writers)).is_garbage[cells].all()
        return Part(self.needs[-1], {array: cells}) if is_garbage and self.needs else None

    def left_in(self, array: Array) -> Part | None:
        """For the caller. What later launches have used up was only scratch."""
        written, is_spent = self._writers[array] > _NOBODY, self._is_spent[array]
        last = next(uses[array] for uses in reversed(self._trial.uses) if array in uses)
        is_scratch = not len(last.writes) and _SCRATCH * (written & is_spent).sum() >= written.sum()
        return self._part(array, written) if (written & ~is_spent).any() and not is_scratch else None

    def _part(self, array: Array, cells: Cells) -> Part:
        """A few results among many spent cells are what passes leave in the array that they share."""
        fresh = cells & ~self._is_spent[array]
        if fresh.sum() == 1 or 0 < 3 * fresh.sum() <= cells.sum():
            cells = fresh
        return Part(self._resting_on(array, cells), {array: cells})
