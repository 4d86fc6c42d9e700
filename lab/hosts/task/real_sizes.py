"""The launches beyond a sweep at which reductions break: many groups, many inputs, and very small and large groups.

They are guesses, so each stays within what the kernel's file says. What they would cost is worked out beforehand, from
two small trial runs and in instructions, so that every machine tries the same ones.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lab import limits
from lab.analysis.findings import plural
from lab.errors import LabError
from lab.floats import HALVES
from lab.hosts.task import buffers, shape
from lab.hosts.task.cases import case_of
from lab.hosts.task.probe import named
from lab.hosts.task.reading import SWEPT_GROUPS, Number, Reading
from lab.problem import Problem, has_reference
from lab.problem.reference import UFUNCS
from lab.program import instructions as ir
from lab.program.cuda_limits import most_threads
from lab.report import say
from lab.runs.case import Case, Stretch
from lab.runs.kernel import queries, uses_warps
from lab.runs.stretching import rules_out

_MANY_INPUTS = 2**16
_PAST_HALF = 2**12
"""A sum of so many twos no longer grows in `half`."""
_WARP = 32
_LARGEST_COSTLY_GROUP = 128
_TICKS_OF_A_REFERENCE = 20
"""For each input, where only a serial kernel knows the answer."""


def more_inputs(reading: Reading, groups: int | None, left_out: set[str]) -> Iterator[Case]:
    """With more groups than a group has work-items, and then with more than 65,536 inputs."""
    if reading.fixed_size or (reading.is_one_group and not reading.loops):
        return
    groups = groups or _groups_of_the_host(reading)
    most, tried = _most_inputs(reading, groups), SWEPT_GROUPS * reading.tile
    wanted = [(_MANY_INPUTS, f"more than {_MANY_INPUTS:,} inputs")]
    if groups is None:
        wanted.append((reading.group_size * reading.tile, say("more <groups> than a <group> has <work-items>")))
    if _has_narrow_type(reading):
        wanted.append((_PAST_HALF, f"more than {_PAST_HALF:,} inputs"))
    for edge, what in sorted(dict(wanted).items()):
        n = _size_from(reading, edge + reading.tile + 7, most)
        if n <= edge:
            left_out.add(what + ", which the file or the options rule out")
        if n > tried:
            if case := _stretched(reading, n, groups or reading.groups_for(n), f"with {n:,} inputs"):
                tried = n
                yield case
            else:
                left_out.add(what + ", which would take too long")


def other_groups(reading: Reading, left_out: set[str]) -> Iterator[Case]:
    """With the smallest and the largest group that the kernel's text allows."""
    is_fixed = reading.kernel.group_shape or reading.stated.group_size or reading.group_width
    if is_fixed or reading.fixed_size or reading.whole_groups_reason:
        return
    for sizes in _sizes_to_try(reading):
        if not (other := next(filter(None, (_in_groups_of(size, reading) for size in sizes)), None)):
            continue
        groups, size = _groups_of_the_host(other), other.group_size
        n = _size_from(other, 2 * other.tile + 7, _most_inputs(other, groups))
        condition = say("with <groups> of {items}", items=plural(size, say("<work-item>")))
        if n and (case := _stretched(other, n, groups or other.groups_for(n), condition)):
            yield case
        else:
            left_out.add(say("<groups> of {size:,}", size=size))


def _groups_of_the_host(reading: Reading) -> int | None:
    """None if they follow the count. A host that launches a loop over the grid may well cap their number."""
    if reading.is_one_group:
        return 1
    if reading.loops and (reading.stated.shared_bytes is not None or reading.kernel.is_cooperative):
        return min(reading.stated.groups or SWEPT_GROUPS, SWEPT_GROUPS)
    return None


def _most_inputs(reading: Reading, groups: int | None) -> float:
    """By the count's type, and by the count and the grid of the file's own launch."""
    bounds, own = [math.inf], reading.stated
    for position, (name, slot) in enumerate(named(reading.kernel).items()):
        if reading.numbers.get(name) in (Number.COUNT, Number.VECTORS):
            counts = np.iinfo(slot.type.dtype).max // 2, own.numbers.get(position, math.inf)
            bounds.append(min(counts) * reading.components)
    if not reading.loops:
        grids = groups, own.groups, SWEPT_GROUPS if reading.kernel.is_cooperative else None
        bounds += [grid * reading.tile for grid in grids if grid]
    return min(bounds)


def _size_from(reading: Reading, wanted: int, most: float) -> int:
    """The nearest below it that the kernel takes."""
    step = reading.components if reading.has_count and not reading.whole_groups_reason else reading.tile
    return int(min(wanted, most)) // step * step


def _sizes_to_try(reading: Reading) -> tuple[list[int], list[int]]:
    """Below and above the usual size, the outermost first. Numbers in the kernel tell what it was written for."""
    kernel, usual, numbers = reading.kernel, reading.group_size, _numbers(reading.kernel)
    asked = {query.name for query in queries(kernel)}
    follows_its_size = any("size" in name or "num_sub" in name for name in asked) or asked <= {"global_id"}
    if not asked or not (follows_its_size or Number.GROUP_SIZE in reading.numbers.values()):
        return [], []
    powers = [2**k for k in range(most_threads(kernel).bit_length())]
    has_steps = {usual, 2 * usual} <= numbers  # As in `if (size >= 128)`: the steps of a tree, written out.
    if not has_steps and numbers & {usual - 1, usual, reading.tile}:
        return [], []
    least = max([_WARP if uses_warps(kernel) else 1, *(number for number in numbers if number < usual)])
    most = next((size for size in powers if size > usual and 2 * size not in numbers), usual) if has_steps else math.inf
    larger = [] if reading.size_reason else [size for size in powers[::-1] if usual < size <= most]
    if larger and _grows_as_a_square(reading):
        larger = [size for size in larger if size <= _LARGEST_COSTLY_GROUP]
    return [size for size in powers if least <= size < usual], larger


def _grows_as_a_square(reading: Reading) -> bool:
    """Whether twice the group makes about four times the accesses, as where all retry or all read everything."""
    readings = reading, replace(reading, group_size=2 * reading.group_size)
    try:
        usual, doubled = (len(one.probe(one.tile, 1).run.accesses) for one in readings)
    except LabError:
        return True
    return doubled > 3 * usual


def _numbers(kernel: ir.Kernel) -> set[int]:
    computed = (one.args for one in kernel.instructions if isinstance(one, ir.Compute))
    moved = ((one.value,) for one in kernel.instructions if isinstance(one, ir.Move))
    return {int(arg) for args in (*computed, *moved) for arg in args if isinstance(arg, np.integer)}


def _in_groups_of(size: int, reading: Reading) -> Reading | None:
    """Each parameter keeps its meaning. None if the kernel rules this size out."""
    other = replace(reading, group_size=size, size_reason="")
    groups = 1 if reading.is_one_group else 2
    try:
        trial = other.probe(groups * other.tile, groups)
    except LabError:
        return None
    if rules_out(trial.run):
        return None
    other = shape.with_local_sizes(other, trial)
    (purpose, *_), n = reading.purposes.known, groups * other.tile
    return buffers.with_task(other, trial, n, groups, purpose.output, purpose.op)


def _has_narrow_type(reading: Reading) -> bool:
    """A variable of 16 bits fails only at a size that is worth a longer wait."""
    registers = (register for one in reading.kernel.instructions for register in one.results)
    return any(register.dtype in HALVES or (register.name and register.dtype.itemsize == 2) for register in registers)


def _stretched(reading: Reading, n: int, groups: int, condition: str) -> Case | None:
    """None if it would take too long."""
    try:
        ticks, rows, has_atomics = _cost(reading, n, groups)
    except LabError:  # Even a trial run is past a limit.
        return None
    most_ticks = limits.NARROW_STRETCH_TICKS if _has_narrow_type(reading) else limits.STRETCH_TICKS
    # Groups can only count on their number where they meet, and they meet through atomics.
    most_rows = limits.STRETCH_ROWS * (4 if has_atomics else 1)
    if ticks > most_ticks or rows > most_rows:
        return None
    return replace(case_of(reading, n, groups), stretch=Stretch(condition, int(1.25 * ticks) + limits.STRETCH_TICKS))


def _cost(reading: Reading, n: int, groups: int) -> tuple[float, float, bool]:
    """The instructions, the accesses, and whether any is atomic. Instructions are taken to grow in a straight line."""
    share = min(16 / groups, 1) if groups > SWEPT_GROUPS else min(max(4 * reading.tile * groups, 256) / n, 1)
    trials = []
    for part in (share / 4, share)[share == 1 :]:
        size = max(_size_from(reading, int(n * part), n), 1)
        trials.append((size, reading.probe(size, max(min(groups, reading.groups_for(size)), 1))))
    (few, small), (more, large) = trials[0], trials[-1]
    ticks = large.run.ticks + max(large.run.ticks - small.run.ticks, 0) * (n - more) / max(more - few, 1)
    growth = math.log((len(large.run.accesses) + 1) / (len(small.run.accesses) + 1), max(more / few, 2))
    rows = len(large.run.accesses) * (n / more) ** max(round(growth), 1)
    fold = reading.fold
    if reading.task and not (fold.part.name in UFUNCS and has_reference(Problem(np.empty(0, fold.input_dtype), fold))):
        ticks += _TICKS_OF_A_REFERENCE * n
    return ticks if large.run.finished else math.inf, rows, large.has_atomics
