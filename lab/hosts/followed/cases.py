"""Makes a case of each part of what a host does at one size: which arrays are its inputs, and which its outputs."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from lab.compiler import compile_kernel
from lab.hosts.followed.blame import Blame
from lab.hosts.followed.commands import Allocation
from lab.hosts.followed.contents import Contents, Guess, contents_of
from lab.hosts.followed.parts import Part, Trial, names_for
from lab.hosts.followed.steps import Array, Place, Steps
from lab.plan import Array as Cells
from lab.plan import Buffer, Plan, Storage
from lab.program import instructions as ir
from lab.runs.case import Bounds, Case

_LEAST_ROOM, _MOST_ROOM = 2**14, 2**22
_POSITIVE = (1, 9)
Key = tuple[str, int]
"""Tells a part from the others at every size: its first kernel, and how many parts before it start with that."""


class Length(NamedTuple):
    """Of an array that a caller passes: a factor, times these counts."""

    factor: int
    counts: tuple[str, ...]

    def at(self, numbers: Mapping[str, float]) -> int:
        return self.factor * math.prod(int(numbers[name]) for name in self.counts)


@dataclass
class Habits:
    """What one size shows of a host's arrays, by their names, and holds for all sizes."""

    lengths: dict[str, Length] = field(default_factory=dict)
    filled: set[str] = field(default_factory=set)
    """Outputs of which every cell is written."""
    scratch: set[str] = field(default_factory=set)
    """The caller's arrays that are no outputs at the first size."""
    steered: set[str] = field(default_factory=set)
    """The data decides which of their cells are touched."""
    unsteady: set[str] = field(default_factory=set)
    """Those of them in which it decides which cells are written."""
    scattered: set[str] = field(default_factory=set)
    """Those of them that are only written."""


def trial_of(steps: Steps, numbers: Mapping[str, float], habits: Habits, is_optional: bool = False) -> Trial:
    """An array of the caller's whose length is not known gets plenty of room."""
    threads = max(math.prod(step.launch.global_size) for step in steps.launches)
    room = max(_LEAST_ROOM, 4 * threads, *(2 * int(number) for number in numbers.values()))
    while True:
        arrays = {array: None for step in steps.launches for array in step.arrays}
        sizes = {array: _size(array, numbers, habits) for array in arrays}
        trial = Trial(
            steps, {array: room if size is None else size for array, size in sizes.items()}, "modest", is_optional
        )
        if room >= _MOST_ROOM or all(sizes[array] is not None for array in trial.overflows):
            return trial
        room = min(16 * room, _MOST_ROOM)


def _size(array: Array, numbers: Mapping[str, float], habits: Habits) -> int | None:
    if array.allocation.size is not None:
        return array.allocation.size // array.dtype.itemsize
    return habits.lengths[array.name].at(numbers) if array.name in habits.lengths else None


def learn_steering(trial: Trial, habits: Habits) -> None:
    other = Trial(trial.steps, trial.sizes, "other")
    written = trial.differences(other, "writes")
    habits.unsteady |= {array.name for array in written}
    steered = set(trial.sizes) if other.has_faults and not trial.has_faults else trial.differences(other, "reads")
    habits.steered |= {array.name for array in steered | written}
    is_read = {array for uses in trial.uses for array, use in uses.items() if len(use.reads)}
    habits.scattered |= {array.name for array in written - is_read}


def cases_of(trial: Trial, numbers: Mapping[str, float], habits: Habits) -> dict[Key, Case]:
    cases, seen = {}, Counter[str]()
    for part in trial.parts():
        first = next(trial.launches[k] for k in sorted(part.steps) if not trial.launches[k].is_hosts).launch.kernel
        first = first.partition("<")[0]
        kept = {array: cells for array, cells in part.outputs.items() if array.name not in habits.scratch}
        part.outputs = kept or part.outputs
        cases[first, seen[first]] = _Maker(trial, part, numbers, habits).case()
        seen[first] += 1
    return cases


class _Maker:
    def __init__(self, trial: Trial, part: Part, numbers: Mapping[str, float], habits: Habits) -> None:
        self.trial, self.part, self.numbers, self.habits = trial, part, numbers, habits
        self.steps = [trial.launches[k] for k in sorted(part.steps)]
        self.arrays = list(dict.fromkeys([*(array for step in self.steps for array in step.arrays), *part.outputs]))
        self.names, own = names_for(self.arrays), {array.name for array in self.arrays}
        self.is_steered = bool(own & habits.steered)
        guess: Guess = "places" if own & habits.scattered else "modest"
        self.contents = {array: contents_of(array, self._length(array), guess) for array in self.arrays}

    def _length(self, array: Array) -> int:
        size = _size(array, self.numbers, self.habits)
        return max(self.trial.extent(array), 1) if size is None else size

    def case(self) -> Case:
        inputs = [array for array in self.arrays if self._may_be_input(array)]
        inputs = [array for array in inputs if not self._is_a_start(array)] or [
            array for array in inputs if not self._uses(array, "is_updated")
        ]
        free: dict[str, Bounds | None] = {}
        for array in inputs:
            bounds = self.contents[array].bounds
            if not array.dtype.names and (bounds or not self.is_steered) and array not in self._variables:
                usual = _POSITIVE if self.contents[array].has_no_sign else None
                free[self.names[array]] = bounds if self.is_steered else usual
        buffers = [self._buffer(array, array in inputs) for array in self.arrays]
        for array in (array for array in inputs if array in self.part.outputs and not array.dtype.names):
            k, cells = self.arrays.index(array), self.part.outputs[array]
            if (storage := _progression(cells)) and 2 * cells.sum() <= buffers[k].elements:
                buffers[k] = replace(buffers[k], is_output=False)
                buffers.append(self._taken_from(array, storage))
        is_guessed = any(self.contents[array].is_guessed.any() for array in inputs)
        data = "" if not is_guessed else None if len(free) == len(inputs) else "the lab's own data"
        plan = Plan(tuple(buffers), tuple(step.on(self.names) for step in self.steps))
        return Case(plan, data=data, free=free, blame=Blame.of(self.trial, self.part, self.names, self.contents))

    def _taken_from(self, array: Array, cells: Storage) -> Buffer:
        """A few results that lie among the inputs are copied to an array of their own."""
        width, (count,) = array.dtype.itemsize, cells.shape
        own = Array(Allocation("", count * width), f"{self.names[array]}_result", array.dtype)
        self.names[own], source = own.name, Place(array, cells.offset * width)
        self.steps.append(
            self.trial.steps.copying(Place(own, 0), source, count * width, self.steps[-1].site, *cells.strides)
        )
        return Buffer(own.name, own.dtype, count, is_output=True)

    @property
    def _variables(self) -> set[Array]:
        """Tables and settings in `__constant__` or `__device__` memory, whose values are known."""
        return {a for a in self.arrays if a.allocation.is_symbol and not self.contents[a].is_guessed.any()}

    def _uses(self, array: Array, how: str) -> bool:
        uses = (self.trial.uses[k].get(array) for k in self.part.steps)
        return any(np.any(getattr(use, how)) for use in uses if use)

    def _may_be_input(self, array: Array) -> bool:
        if not self.trial.is_read_first(array, self.part.steps):
            return False
        if array.allocation.size is None and not array.is_data:
            return not self._is_scratch(array) and bool(self.contents[array].is_guessed.any())
        return array.is_data and not self.contents[array].is_garbage.all()

    def _is_scratch(self, array: Array) -> bool:
        """Of an array of the caller's: it is first used to write, and any cell that is read besides is a stray one."""
        first = next(self.trial.uses[k][array] for k in sorted(self.part.steps) if array in self.trial.uses[k])
        return not len(first.reads) and bool(len(first.writes))

    def _is_a_start(self, array: Array) -> bool:
        """Whether it holds what results start from, such as zeros or the lowest number."""
        data, is_guessed, is_garbage, *_ = self.contents[array]
        is_alike = not is_guessed.any() and bool((data[~is_garbage] == data[~is_garbage][0]).all())
        is_written = self._uses(array, "writes")
        if self._uses(array, "is_updated") or (is_alike and (is_written or len(data) == 1)):
            return True
        only_read = (len(self.contents[own].data) for own in self.arrays if not self._uses(own, "writes"))
        return is_written and array.allocation.size is None and len(data) <= max(only_read, default=0)

    def _callers_start(self, array: Array) -> Cells:
        """The identity of what the kernels do to it. A maximum that starts from 0 would be the lab's fault."""
        if array.dtype.kind in "iuf" and self._uses(array, "is_updated"):
            launches = (step.launch for step in self.steps if array in step.arrays)
            instructions = [one for own in launches for one in compile_kernel(own.source, own.kernel).instructions]
            for kind in (ir.Atomic, ir.Compute):  # A loop of compare-and-swap computes its maximum beside the atomic.
                words = " ".join(one.operation for one in instructions if isinstance(one, kind))
                if ("max" in words) != ("min" in words) and "add" not in words:
                    info: Any = np.finfo(array.dtype) if array.dtype.kind == "f" else np.iinfo(array.dtype)
                    return np.array([info.min if "max" in words else info.max], array.dtype)
                if "cmpxchg" not in words:
                    break
        return np.zeros(1, array.dtype)

    def _buffer(self, array: Array, is_input: bool) -> Buffer:
        contents = self.contents[array]
        data, is_guessed, is_garbage, *_ = contents
        cells = self.part.outputs.get(array)
        if not is_input and array.allocation.size is None:
            data = np.where(is_guessed, self._callers_start(array), data)
            is_garbage = is_guessed & (not self._may_be_input(array))
        storage = _without_padding(contents) if is_input else None
        if cells is not None and not is_input:
            cells = cells[: len(data)]
            if array.name not in self.habits.filled:
                storage = _progression(cells)
            if array.name in self.habits.unsteady:
                storage = _progression(self.part.asked.get(array, cells | True)[: len(data)])
            if array.name in self.habits.unsteady or (storage and storage.shape[0] != cells.sum()):
                is_garbage = is_garbage & self._uses(array, "reads")
        return Buffer(
            self.names[array], array.dtype, len(data), None if is_garbage.all() else data, is_input,
            cells is not None, storage, unwritten=is_garbage if is_garbage.any() and not is_garbage.all() else None,
        )  # fmt: skip


def _without_padding(contents: Contents) -> Storage | None:
    """Zeros after the data, or cells that nothing has written, are no inputs."""
    data, is_guessed, is_garbage, *_ = contents
    is_data = is_guessed | (
        ~is_garbage & data.view(f"u{math.gcd(data.itemsize, 8)}").reshape(len(data), -1).any(axis=1)
    )
    end = int(np.flatnonzero(is_data if is_data.any() else ~is_garbage)[-1]) + 1
    if end == len(data) or (not is_guessed.any() and end + 1 == len(data) and not is_garbage[-1]):
        return None
    return Storage((end,), (1,))


def _progression(cells: Cells) -> Storage | None:
    """From the first to the last of them, in the longest step that meets all."""
    if cells.all() or not cells.any():
        return None
    places = np.flatnonzero(cells)
    step = int(np.gcd.reduce(np.diff(places))) if len(places) > 1 else 1
    return Storage((int(places[-1] - places[0]) // step + 1,), (step,), int(places[0]))
