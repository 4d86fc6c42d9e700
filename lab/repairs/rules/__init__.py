"""Which changes are worth trying against each kind of finding, the likeliest first.

A rule is a function from `Clues` to candidates. It need not be right, since each candidate is tried.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from lab.repairs.clues import Candidate, Clues
from lab.repairs.rules import bounds, launches, ordering, values

Rule = Callable[[Clues], Iterator[Candidate]]

_WRONG_RESULT: tuple[Rule, ...] = (
    launches.grid_rounded_up, launches.other_arguments, launches.other_order, launches.more_groups,
    values.finite_start, values.width_of_the_device, values.lane_guard, values.shifted_by_one, values.swapped_operands,
    values.halves_rounded_up, values.all_shuffle_steps, values.unused_parameter, values.stride_of_the_grid,
    ordering.one_stores, values.by_reference, values.before_the_return, values.loop_over_the_rest, values.accumulate,
    values.total_in_every_lane, values.type_of_the_inputs, values.identity_for_constant, values.one_more_turn,
    bounds.strict_bound,
)  # fmt: skip

RULES: dict[str, tuple[Rule, ...]] = {
    "race": (
        ordering.arrays_apart, ordering.flat_local_id, ordering.both_fence_flags, ordering.wider_scope,
        ordering.wider_barrier, ordering.fence_at_signal, ordering.atomic_update, ordering.index_that_is_tested,
        ordering.one_stores, ordering.read_then_write_in_warp, ordering.barrier_after_each_step,
        ordering.barrier_between, ordering.lower_half_only, ordering.read_then_write, ordering.warp_barrier_between,
        ordering.atomic_for_store,
    ),
    "barrier-divergence": (ordering.out_of_the_branch, ordering.no_early_return),
    "shuffle-inactive-lane": (ordering.full_mask, ordering.out_of_the_branch, ordering.no_early_return),
    "out-of-bounds": (
        bounds.unsigned_index, bounds.wider_index, bounds.local_index, launches.more_shared_bytes,
        launches.more_local_memory, bounds.strict_bound, bounds.guard_the_subtraction, bounds.guard_by_count,
        ordering.lower_half_only, bounds.larger_array, bounds.guard_by_group, bounds.guard_by_row,
    ),
    "uninitialised-read": (
        launches.total_cleared, bounds.initial_value, bounds.cleared_first, bounds.identity_otherwise,
        bounds.only_written_warps, ordering.no_early_return,
    ),
    "step-limit": (bounds.wider_index, bounds.strict_bound, bounds.start_from_one),
    "wrong-identity": (values.identity_for_constant, *_WRONG_RESULT),
    **dict.fromkeys(("missed-input", "repeated-input", "wrong-value"), _WRONG_RESULT),
}  # fmt: skip

_NEED_A_RESULT: frozenset[Rule] = frozenset((
    *_WRONG_RESULT[:-1], values.own_ideas, ordering.flat_local_id, ordering.index_that_is_tested,
    ordering.lower_half_only, ordering.atomic_for_store, bounds.guard_by_group, bounds.guard_by_row,
))  # fmt: skip
"""They change what the kernel computes. That a hazard is gone does not show that they are right."""


def candidates(rule: Rule, clues: Clues) -> list[Candidate]:
    """A rule reads the text roughly. If macros or odd names mislead it, that must not cost the user the finding."""
    try:
        return list(rule(clues))
    except (LookupError, ValueError, re.error):
        return []


def needs_a_result(rule: Rule, clues: Clues, candidate: Candidate) -> bool:
    """Nor does it show that a value is the identity, unless the kernel has only one operator."""
    pads = clues.finding.kind in ("out-of-bounds", "uninitialised-read")
    has_identity = pads and any(re.search(rf"[=:] {re.escape(clues.identity)}", edit.text) for edit in candidate.edits)
    return rule in _NEED_A_RESULT or (has_identity and len(clues.operators) > 1)


def rules_for(kind: str) -> tuple[Rule, ...]:
    return (values.own_ideas, *RULES.get(kind, ()))
