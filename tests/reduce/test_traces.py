"""What the reductions do on the way to their result."""

import numpy as np
import pytest

import lab
from lab.problem import sample
from lab.simulator import Schedule
from lab.strategies import depth_bound
from tests.reduce.cases import GENERAL, STRATEGIES, settings

SCHEDULES = [Schedule(4), Schedule(8, "reverse", resident=1, together=False), Schedule(64, "seeded", resident=2)]


def lesson_trace(strategy):
    lesson = strategy.lesson
    return lab.trace(
        sample(lesson.pattern, lesson.size, lesson.dtype),
        lesson.op,
        strategy=strategy.name,
        group_size=lesson.group_size,
        warp_width=lesson.warp_width,
        **lesson.problem,
        **lesson.options,
    )


def traced(name, x, schedule=SCHEDULES[0], group_size=16, **more):
    keywords = settings(name, lab.devices.SIMULATOR, group_size) | {"device": None} | more
    return lab.trace(x, schedule=schedule, **keywords)


@pytest.mark.parametrize("strategy", STRATEGIES, ids=lambda strategy: strategy.name)
def test_each_lesson_runs_without_a_finding(strategy):
    assert lesson_trace(strategy).findings == []


@pytest.mark.parametrize("name", GENERAL)
def test_work_is_n_minus_1_and_depth_is_within_its_bound(name):
    for n, schedule in zip((211, 67, 5), SCHEDULES, strict=True):
        trace = traced(name, sample("mixed_signs", n, "float32"), schedule)
        assert trace.findings == []
        assert trace.counts.useful_combines == n - 1
        assert trace.counts.depth <= depth_bound(trace.problem, trace.plan)


@pytest.mark.parametrize("name", ["tuned_cpu", "tuned_gpu", "grid_stride", "chunked", "compensated", "range_basic"])
def test_depth_bounds_of_long_loops_hold_and_are_tight(name):
    more = {"entry": "range"} if name == "range_basic" else {} if name == "compensated" else {"groups": 2}
    trace = traced(name, sample("fractions", 9001, "float32"), **more)
    assert trace.counts.depth <= depth_bound(trace.problem, trace.plan) <= trace.counts.depth + 12


def test_the_first_three_rungs_tell_their_story():
    x = sample("small_integers", 256, "float32")
    divergent, strided, tree = (
        traced(name, x, Schedule(32), 256).counts for name in ("interleaved_divergent", "interleaved_strided", "tree")
    )
    # Only the five rounds that take less than a warp, and the final store, part the lanes of rungs 2 and 3.
    assert (divergent.divergent_warps, strided.divergent_warps, tree.divergent_warps) == (48, 6, 6)
    assert strided.bank_conflicts > 0
    assert divergent.bank_conflicts == tree.bank_conflicts == 0


def test_later_rungs_and_shuffles_pass_fewer_barriers():
    x = sample("small_integers", 4096, "float32")
    tree, add_on_load, shuffle = (
        traced(name, x, Schedule(32), 64).counts for name in ("tree", "add_on_load", "shuffle")
    )
    grid_stride = traced("grid_stride", x, Schedule(32), 64, groups=4).counts
    assert tree.barriers > add_on_load.barriers > grid_stride.barriers
    assert shuffle.barriers == 64 + 1


def test_any_of_stops_early():
    def inputs_read(wanted):
        trace = lab.trace(np.arange(4096), "any", map=f"x == {wanted}", strategy="any_of", group_size=8, groups=2)
        assert trace.findings == []
        assert trace.value == (wanted >= 0)
        return trace.counts.global_reads

    assert 20 * inputs_read(40) < inputs_read(-1)


def test_multi_shares_its_barriers_and_its_reads():
    x = sample("mixed_signs", 16, "int32")
    one, three = traced("basic", x).counts, traced("multi", x, op=("sum", "min", "max")).counts
    assert (three.barriers, three.global_reads) == (one.barriers, 16)
