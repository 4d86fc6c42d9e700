"""For each lesson, its statements about its run `a` and about the run `b` that its "Try next" gives.

The values of a statement fill its gaps, and the sentence must then stand in the lesson. A statement without a gap must
be true. `tests/runs/test_lessons.py` defines what a run can be asked.
"""

import math

import numpy as np

FACTS = {
    "naive": lambda a, b: {
        "adds the {} inputs": a.size,
        "the depth is {}": a.depth,
        "among {} work-items. The depth falls to {}": (b.items, b.depth),
    },
    "chunked": lambda a, b: {
        "Each of {} work-items adds {} neighbouring": (a.items, a.inputs_each),
        "In a second launch, one work-item": a.plan.launches[1].global_size == (1,),
        "group size to {}": b.group_size,
        "depth rises from {} to {}": (a.depth, b.depth),
    },
    "interleaved_divergent": lambda a, b: {
        "{} values need {} steps": (a.size, len(a.additions)),
        "the same additions": a.sums == b.sums,
        "falls from {} to {}": (a.divergent_warps, b.divergent_warps),
    },
    "interleaved_strided": lambda a, b: {
        "the same as in interleaved_divergent": a.sums == a.by("interleaved_divergent").sums,
        "has {} such bank conflicts": a.bank_conflicts,
        "with {} bank conflicts": b.bank_conflicts,
    },
    "tree": lambda a, b: {
        "halves each time": a.additions == [8, 4, 2, 1],
        "{} values need {} steps": (a.size, len(a.additions)),
        "group size to {}. There are then {} groups": (b.group_size, b.groups),
        "a second launch": (a.launches, b.launches) == (1, 2),
    },
    "add_on_load": lambda a, b: {
        "{} work-items reduce {} inputs": (a.items, a.size),
        "the same inputs and group size": a.group_size == b.group_size,
        "{} groups and {} launches": (b.groups, b.launches),
    },
    "unroll_last_warp": lambda a, b: {
        "the same as in add_on_load": a.sums == a.by("add_on_load").sums,
        "barriers fall from {} to {}": (a.barriers, b.barriers),
    },
    "unroll_all": lambda a, b: {
        "the same as in add_on_load": a.sums == a.by("add_on_load").sums,
        "a group of {} does not": a.group_size,
        "one group of {}. Each work-item first adds {} inputs": (b.items, b.inputs_each),
        "barriers fall from {} to {}": (a.barriers, b.barriers),
    },
    "grid_stride": lambda a, b: {
        "{} groups move": a.groups,
        "adds {} inputs": a.inputs_each,
        "the reads are coalesced": a.is_coalesced,
        "size to {}": b.size,
        "still {} barriers": a.same(b, "barriers"),
    },
    "shuffle": lambda a, b: {
        "warp of {} lanes": a.warp_width,
        "the {} warp totals": a.local_writes,
        "After {} barrier": a.barriers,
        "warp width to {}": b.warp_width,
        "only {} total": b.local_writes,
    },
    "atomic": lambda a, b: {
        "no barrier": a.barriers == 0,
        "all {} updates go to one cell": a.atomic_contention,
        "the depth {}": a.depth,
        "{} attempts fail": b.retries,
    },
    "atomic_per_group": lambda a, b: {
        "Here {} atomic operations": a.atomics,
        "from {} to {}, and the depth from {} to {}": (a.atomics, b.atomics, a.depth, b.depth),
    },
    "any_of": lambda a, b: {
        "the value {}.": a.settings.map.removeprefix("x == "),
        "only {} of the {} inputs": (len(a.cells("in")), a.size),
        "Search for {} instead": b.settings.map.removeprefix("x == "),
        "It is not there": a.value and not b.value,
        "all {} inputs": len(b.cells("in")),
    },
    "tuned_cpu": lambda a, b: {
        "each group is a single work-item": a.group_size == 1,
        "depth rises from {} to {}": (a.depth, b.depth),
    },
    "tuned_gpu": lambda a, b: {
        "a vector of {} neighbouring": a.lane_distance,
        "has {} barrier.": a.barriers,
        "it has {} barriers": b.barriers,
    },
    "compensated": lambda a, b: {
        "gives {:.4f}, which": a.value,
        "agrees with the exact sum": a.value == np.float32(math.fsum(a.problem.array.tolist())),
        "it gives {:.4f}": b.value,
    },
    "local_atomic_and_atomic_cross_wg": lambda a, b: {
        "needs {} atomic operations, but only {} barriers": (a.atomics, a.barriers // a.groups),
        "only {} atomic operations, but {} barriers": (b.atomics, b.barriers // b.groups),
        "which makes {}": b.barriers,
    },
    "group_reduce_and_atomic_cross_wg": lambda a, b: {
        **({"made of shuffles": a.shuffles > a.groups} if a.plan.language == "cuda" else {}),
        "one call of a collective": a.plan.language == "cuda" or a.shuffles == a.groups,
        "The {} totals": a.atomics,
        "in whatever order": a.sums != a.reversed().sums,
        "in a fixed order": b.sums == b.reversed().sums,
    },
    "local_mem_tree_and_atomic_cross_wg": lambda a, b: {
        "A group of {} is": a.group_size,
        "only {} additions, which leave {} values": (a.first_level, a.group_size - a.first_level),
        "group size to {}": b.group_size,
        "full, with {} additions": b.first_level,
    },
    "group_reduce_and_last_wg_detection": lambda a, b: {
        "the {} groups": a.atomics,
        "so {} launch": a.launches,
        "does the same with trees": (b.atomics, b.launches, b.shuffles) == (a.atomics, 1, 0),
    },
    "range_basic": lambda a, b: {
        "Each of the {} groups": a.groups,
        "size to {}. There are still {} groups": (b.size, a.same(b, "groups")),
        "adds {} inputs": b.inputs_each,
    },
    "group_reduce_and_multiple_kernels": lambda a, b: {
        "the {} partial results": a.groups,
        "no atomic operation": (a.launches, a.atomics) == (2, 0),
        "groups to {} work-items": b.plan.launches[1].local_size[0],
        "takes {} launches": b.launches,
    },
    "basic": lambda a, b: {
        "only {} inputs": a.size % a.group_size,
        "exactly {} work-items": a.plan.launches[1].global_size[0],
        "no atomic operation and no collective": a.atomics == a.shuffles == 0,
        "at index {}": b.value,
    },
    "multi": lambda a, b: {
        "the {} inputs is read once": len(a.cells("in")),
        "share {} barriers": a.barriers,
        "the minimum as well": b.settings.op == ("sum", "min", "max"),
        "still {} reads of the input and {} barriers": (len(b.cells("in")), a.same(b, "barriers")),
    },
    "auto_select": lambda a, b: {"it chooses {},": a.plan.notes["chose"], "then choose {}.": b.plan.notes["chose"]},
    "serial_scan": lambda a, b: {
        "of {} values needs fewer than these {} additions": (a.size, a.useful_combines),
        "a much smaller depth, but it makes more": 2 * b.depth < a.depth and b.useful_combines > a.useful_combines,
    },
    "hillis_steele": lambda a, b: {
        "depth is only log₂ n": a.same(b, "depth") == math.log2(a.size),
        "for {} values it makes more than {} times": (a.size, a.useful_combines // (a.size - 1)),
        "with {} additions": b.useful_combines,
    },
    "sklansky": lambda a, b: {
        "exactly half": set(a.additions) == {a.size // 2},
        "the {} steps, which makes {} additions": (len(a.additions), a.useful_combines),
        "only {} additions, but its depth is {}": (b.useful_combines, b.depth),
    },
    "brent_kung": lambda a, b: {
        "The first {} steps": a.additions.index(1) + 1,
        "positions 1, 3, 7 and 15": set(np.cumsum(a.problem.array)[[1, 3, 7, 15]]) <= set(a.sums_in_order[:15]),
        "Then {} more steps": len(a.additions) - a.additions.index(1) - 1,
        "With {} additions for {} values": (a.useful_combines, a.size),
        "Double the size and the group size": (b.size, b.group_size) == (2 * a.size, 2 * a.group_size),
        "to {}, and the depth only grows from {} to {}": (b.useful_combines, a.depth, b.depth),
    },
    "blelloch": lambda a, b: {
        "an exclusive scan": a.value[0] == 0 and (b.value == a.value + a.problem.array).all(),
        "rise from {} to {}": (a.useful_combines, b.useful_combines),
    },
    "blelloch_padded": lambda a, b: {
        "after every {} values": dict(a.plan.launches[0].source.defines)["BANKS"],
        "this run has {} bank": a.bank_conflicts,
        "it has {} bank": b.bank_conflicts,
    },
    "shuffle_scan": lambda a, b: {
        "warp of {} lanes": a.warp_width,
        "the {} warp totals": len(set(a.cells("warp_totals"))),
        "warp width to {}": b.warp_width,
        "as many additions as hillis_steele": b.useful_combines == b.by("hillis_steele").useful_combines,
    },
    "scan_then_propagate": lambda a, b: {
        "Each of {} groups scans its own tile of {}": (a.groups, a.plan.notes["tile size"]),
        "every result is written twice": (a.launches, a.writes_of_result) == (3, 2 * a.size),
        "writes every result once": b.writes_of_result == b.size,
        "fall from {} to {}": (a.global_writes, b.global_writes),
    },
    "reduce_then_scan": lambda a, b: {
        "the {} tiles": a.groups,
        "read twice, but every result is written once": (len(a.cells("in")), a.writes_of_result) == (64, 32),
        "reads every input once": len(b.cells("in")) == b.size,
        "in {} launch": b.launches,
        "fall from {} to {}": (a.global_reads, b.global_reads),
    },
    "decoupled_lookback": lambda a, b: {
        "the {} tiles": a.groups,
        "looks at {} earlier tiles": len(a.tiles_polled_by_last),
        "size to {}. There are then {} tiles": (b.size, b.groups),
        "the second looks back at the first": b.tiles_polled_by_last == {0},
    },
    "tuned_cpu_scan": lambda a, b: {
        "the {} tiles belongs to a single": a.items,
        "which the last tile can skip": np.bincount(a.cells("in")).tolist() == [2] * 24 + [1] * 8,
        "only {} additions instead of {}": (b.useful_combines, a.useful_combines),
        "depth is {} instead of {}": (b.depth, a.depth),
    },
    "soa_2d": lambda a, b: {
        "the {} variables": a.groups,
        "the reads are coalesced": a.is_coalesced,
        "from {} cells to {}": (a.problem.shape[1], a.cells("in")[a.problem.shape[1]]),
        "The sums stay the same": (a.value == b.value).all(),
        "are {} apart": b.lane_distance,
        "more memory transactions": b.transactions > a.transactions,
    },
    "soa_3d": lambda a, b: {
        "holds {} elements": a.problem.layout.width,
        "as wide as a warp, so the reads are coalesced": a.problem.layout.width == a.warp_width and a.is_coalesced,
        "at {} points": a.inputs_each,
        "width to {}": b.problem.layout.width,
        "more memory transactions": b.transactions > a.transactions,
    },
    "axis_face": lambda a, b: {
        "the {} results, in a loop over the {} values": (a.value.size, a.inputs_each),
        "read neighbouring cells": a.lane_distance == 1,
        "the padding is never touched": max(cell % 6 for cell in a.cells("in")) == 3,
        "axis to {}": b.problem.axis,
        "pitch of {} apart": b.lane_distance,
        "more memory transactions": b.transactions > a.transactions,
    },
    "axis_cooperative": lambda a, b: {
        "only {} results": a.value.size,
        "row of {} values": a.size // a.groups,
        "read neighbouring cells": a.lane_distance == 1,
        "{} work-items each add": b.items,
        "rises from {} to {}": (a.depth, b.depth),
    },
    "tuned_cpu_axis": lambda a, b: {
        "One work-item": a.items == 1,
        "all {} columns": a.value.size,
        "along {} rows at a time": a.cells("in").index(1),
        "each of {} work-items": b.items,
        "then coalesced": b.is_coalesced,
    },
    "box_reduce": lambda a, b: {
        "the {} cells of the box": len(a.cells("in")),
        "one column": b.problem.domain_shape[1] == 1,
        "are {} apart": b.lane_distance,
        "not coalesced": not b.is_coalesced,
    },
    "domain_launch": lambda a, b: {
        "the {} cells of a box": a.global_writes,
        "group of {}, so a bounds check must stop the {} spare": (a.items, a.items - a.global_writes),
        "one column wider": np.subtract(b.problem.domain_shape, a.problem.domain_shape).tolist() == [0, 1],
        "All {} work-items": b.global_writes,
    },
    "partial_reduce": lambda a, b: {
        "The {} × {} matrix is reduced to {} × {}": (*a.problem.shape, *a.value.shape),
        "block of {} neighbouring": a.inputs_each,
        "factors to {} × {}": b.problem.factors,
        "the sum of each column": (b.value == b.problem.array.sum(axis=0)).all(),
        "takes {} launches": b.launches,
    },
}
