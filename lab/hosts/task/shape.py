"""The shape of a launch: the size of a group, the inputs that it takes, and its local memory."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lab.errors import LabError
from lab.hosts.task.probe import PROBED_GROUPS, Probe, is_range, named, pointers
from lab.hosts.task.reading import Number, Reading
from lab.hosts.task.uses import axes_of, dimensions, is_a_guard, is_used, joins_warps
from lab.program.cuda_limits import most_dynamic_bytes, most_threads
from lab.report import say
from lab.runs.kernel import queries, uses_warps
from lab.runs.stretching import reads_beyond_its_group

_WARP = 32
_MANY_AN_ITEM = 31
"""Inputs for each work-item of one group. Shared among the probed groups, they give no power of two."""


def with_tile(reading: Reading, is_size_open: bool) -> Reading:
    """A group is one row, unless the kernel requires more, asks only about a column, or has a tile that it fills."""
    kernel = reading.kernel
    if kernel.group_shape:
        return replace(reading, group_width=kernel.group_shape[0]) if kernel.group_shape[1] > 1 else reading
    if axes_of(kernel, ["local_id"]) == {1} and not reading.stated.group_size:
        return replace(reading, group_width=1)
    for array in kernel.arrays if dimensions(kernel, ["local_id"]) == 2 else ():
        if array.space == "local" and array.type.kind == array.type.element.kind == "array":
            height, width = array.type.count, array.type.element.count // 2 * 2  # One more is padding.
            size, reason = height * width, f", like the cells of {array.name}"
            if 0 < size <= most_threads(kernel) and (is_size_open or size == reading.group_size):
                tiled = replace(reading, group_size=size, group_width=width, size_reason=reason)
                numbers = {name: 2 * size for name, slot in named(kernel).items() if slot.type.kind != "pointer"}
                trial = Probe.of(reading.source, kernel, numbers, tiled.sizes(1))
                if len(trial.written(array.name)) == size and not trial.overflows_local_memory:
                    return tiled
    return reading


def with_built_in_size(reading: Reading) -> Reading:
    """The group size that the kernel's local memory is made for, if it shows one."""
    if {query.name for query in queries(reading.kernel)} <= {"group_id", "num_groups"}:
        return replace(reading, group_size=1, size_reason=say(", as the kernel never asks which <work-item> it is"))
    trial = reading.probe(2 * reading.group_size * reading.components, 1)
    found = _array_for_items(reading, trial) or _size_that_fills(reading, trial)
    if found is None:
        return with_one_warp(reading)
    (cells, reason), power = found, 1 << found[0].bit_length() - 1
    first = min(power if cells <= power * 9 / 8 else cells, most_threads(reading.kernel))  # A few more are padding.
    # An array may have two or four cells for each work-item.
    candidates = [replace(reading, group_size=max(first // share, 1), size_reason=reason) for share in (1, 2, 4)]
    return next((one for one in candidates if not one.probe(one.tile, 1).overflows_local_memory), candidates[0])


def _array_for_items(reading: Reading, trial: Probe) -> tuple[int, str] | None:
    """The largest local array in which each work-item stores something."""
    found, declared = [], {array.name for array in reading.kernel.arrays if array.space == "local"}
    for region in (own for own in trial.run.regions if own.space == "local" and own.name in declared):
        writers = np.unique(trial.stores(region.name)["item"])
        has_own_cells = len(trial.written(region.name)) > -(-reading.group_size // _WARP)
        if has_own_cells and len(writers) >= min(region.size, reading.group_size // 2) > 2:
            found.append((region.size, f", as {region.name} has {region.size:,} cells"))
    return max(found, default=None)


def _size_that_fills(reading: Reading, trial: Probe) -> tuple[int, str] | None:
    """Cells of local memory that are read and not written may belong to the work-items or warps of a larger group."""
    sizes = (size for size in (128, 256, 512, 1024) if size <= most_threads(reading.kernel))
    for size in sizes if reads_beyond_its_group(trial.run) else ():
        if not reads_beyond_its_group(replace(reading, group_size=size).probe(2 * size * reading.components, 1).run):
            return size, say(", as fewer leave a part of its <local memory> unwritten")
    return None


def with_one_warp(reading: Reading) -> Reading:
    """A CUDA kernel that has only shuffles to combine values with is written for one warp."""
    kernel = reading.kernel
    if reading.source.language != "cuda" or not uses_warps(kernel) or joins_warps(kernel):
        return reading
    reason = ", as its warps pass nothing to one another"
    return replace(reading, group_size=min(_WARP, most_threads(kernel)), size_reason=reason)


def with_large_built_in_length(reading: Reading, trial: Probe, n: int | None) -> Reading:
    """A kernel with no count may read more inputs than a trial run has."""
    counts = (*reading.having(Number.COUNT), *reading.having(Number.VECTORS), *reading.having(Number.WIDTH))
    is_counted = any(is_used(reading.kernel, named(reading.kernel)[name]) for name in counts)
    if is_counted or not reading.inputs or not trial.is_exhausted(name := reading.inputs[0], 0):
        return reading
    if n is None:
        raise LabError(
            say(
                "{kernel} has no count, and its loop goes on past the {count:,} elements of {name} that a trial run "
                "read. If a large size is built in, make it about 1,000 or a parameter, or state it with <--n>. If "
                "not, the loop does not stop where it should.",
                kernel=reading.kernel.name,
                count=len(trial.consumed(name)),
                name=name,
            )
        )
    return replace(reading, fixed_size=n, one_group_reason=_why_one_group(reading, trial))


def with_inputs_a_group(reading: Reading) -> Reading:
    """From a launch that is offered far more inputs than it has work-items."""
    if Number.PER_ITEM in reading.numbers.values() or Number.PER_GROUP in reading.numbers.values():
        return replace(reading, per_item=4) if reading.per_item == 1 else reading
    if not reading.inputs or reading.fixed_size:
        return reading
    name, size = reading.inputs[0], reading.group_size
    offered = _MANY_AN_ITEM * size * reading.components
    trial = reading.probe(offered)
    first, second, taken = trial.consumed(name, 0), trial.consumed(name, 1), trial.consumed(name)
    reading = replace(reading, one_group_reason=_why_one_group(reading, trial) if len(first) else "")
    apart = (second[0] - first[0]) / size if len(first) and len(second) else 0
    tiles = apart in (2, 4, 8, 16, 32, 64)
    is_a_tile = (tiles or len(taken) > 2 * offered) and len(first) <= apart * size
    if reading.has_count and len(taken) >= 0.9 * offered and not is_a_tile:
        return replace(reading, loops=True, per_item=int(apart) if tiles else 1)
    # Groups that read the same inputs and store different results have a fault, and no built-in length.
    may_end = len(first) % size if reading.is_one_group else not np.array_equal(first, second)
    if not reading.has_count and may_end and (length := _built_in_length(reading, trial)):
        return replace(reading, fixed_size=length, per_item=int(apart) if tiles else 1)
    per_item = max(round(len(first) / size), int(apart) if tiles and len(first) >= size else 1)
    if reading.is_one_group and reading.has_count and not is_range(first):
        # Its strides grow with the count, so the cells that it read of too many inputs say little.
        counts = [k * size for k in (2, 4, 8) if k <= per_item]
        per_item = max((n // size for n in counts if len(reading.probe(n, 1).consumed(name)) >= n), default=1)
    return replace(reading, per_item=per_item)


def _built_in_length(reading: Reading, trial: Probe) -> int | None:
    """The number of inputs beyond which further groups read nothing, if a sweep of sizes would reach it."""
    name = reading.inputs[0]
    taken, more = trial.consumed(name), reading.probe(0, 2 * PROBED_GROUPS).consumed(name)
    if len(taken) < len(more) < 2 * len(taken):
        taken, more = more, reading.probe(0, 4 * PROBED_GROUPS).consumed(name)
    return int(taken[-1]) + 1 if len(more) == len(taken) > 0 else None


def with_count_of_a_group(reading: Reading) -> Reading:
    """Textbooks' kernels for one group take the count for their loops alone, and the host sizes the group to fit."""
    counts = [name for name, role in reading.numbers.items() if role is Number.COUNT]
    if not reading.is_one_group or reading.loops or not counts or reading.tile < 4:
        return reading
    count = named(reading.kernel)[counts[0]]
    if not is_used(reading.kernel, count) or is_a_guard(reading.kernel, count):
        return reading
    full, part = reading.probe(reading.tile, 1), reading.probe(reading.tile // 4 + 1, 1)
    if any(len(full.accesses(name)) != len(part.accesses(name)) for name in pointers(reading.kernel)):
        return reading
    return replace(reading, whole_groups_reason=f"{counts[0]} guards no access to a buffer")


def _why_one_group(reading: Reading, trial: Probe) -> str:
    """Empty unless the kernel is written for one. A task may say that it takes the wrong id."""
    if groups_do_the_same(reading, trial):
        return say("a second <group> would only repeat the first one's work")
    knows_no_group = all(query.name not in ("group_id", "num_groups") for query in queries(reading.kernel))
    if knows_no_group and not reading.task and not trial.has_atomics:
        for name in pointers(reading.kernel, is_local=True):
            first, second = trial.written(name, 0), trial.written(name, 1)
            if len(first) and len(second) and second[-1] >= first[-1] + reading.group_size:
                return say("a second <group> would not work, as {name} is indexed by the global id", name=name)
    return ""


def groups_do_the_same(reading: Reading, trial: Probe) -> bool:
    """Such a kernel is written for one group. With atomics, a count and a task, it takes the wrong id."""
    same = all(np.array_equal(trial.touched(name, 0), trial.touched(name, 1)) for name in pointers(reading.kernel))
    return same and not (trial.has_atomics and reading.has_count and reading.task)


def with_local_sizes(reading: Reading, trial: Probe) -> Reading:
    """One element for each work-item, or as many as the kernel stores values in. A file's own launch comes first."""
    kernel, size, sizes, shared = reading.kernel, reading.group_size, {}, None
    for name in pointers(kernel, is_local=True):
        stores = trial.stores(name)
        last = int(trial.cells(name, stores[stores["tag"] >= 0]).max(initial=0))
        if len(cells := trial.written(name)) == 2 * size and is_range(cells):
            last = 2 * size - 1  # A double buffer, even if a faulty kernel fills it with garbage.
        sizes[name] = max(last + 1, size)
    if kernel.dynamic_shared:
        stores, own = trial.stores(kernel.dynamic_names[0]), reading.stated
        filled = int((stores["offset"] + stores["size"])[stores["tag"] >= 0].max(initial=0))
        shared = min(max(size * kernel.dynamic_shared.size, filled), most_dynamic_bytes(kernel))
        if own.shared_bytes is not None and own.group_size and not reading.shape:
            shared = max(own.shared_bytes, min(own.shared_bytes * size // own.group_size, most_dynamic_bytes(kernel)))
    return replace(reading, local_sizes=sizes, shared_bytes=shared)
