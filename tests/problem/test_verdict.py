"""Reference answers, and the verdict on a result."""

import pickle

import numpy as np
import pytest

import lab
from lab.problem import TYPE_NAMES, judge, make_problem, patterns_for, reference, sample

U = 2.0**-24


def status(x, value, op="sum", depth=3, **keywords):
    return judge(make_problem(x, op, **keywords), value, depth).status


def test_integers_must_be_equal():
    x = np.array([2**62, 1])
    assert (status(x, np.int64(2**62 + 1)), status(x, np.int64(2**62))) == ("pass", "fail")


def test_the_tolerance_follows_the_depth():
    problem = make_problem(np.ones(1024, "float32"))
    assert judge(problem, 1024, 10).tolerance == pytest.approx(10 * U * 1024, rel=1e-4)
    assert [judge(problem, 1024.01, depth).status for depth in (10, 1023)] == ["fail", "pass"]


def test_a_bound_as_large_as_the_result_guarantees_nothing():
    x = np.float32([1e8, 1, -1e8])
    assert [status(x, value) for value in (1, 0, 1000, np.nan)] == ["no guarantee", "no guarantee", "fail", "fail"]


@pytest.mark.parametrize("op", ["sum", "prod", "max"])
def test_nan_and_infinity_pass_only_where_expected(op):
    assert [status(np.float32([1, 2]), value, op) for value in (np.nan, np.inf)] == ["fail", "fail"]
    assert [status(np.float32([1, np.nan]), value, op) for value in (np.nan, 1)] == ["pass", "fail"]
    assert [status(np.float32([1, np.inf]), value, op) for value in (np.inf, -np.inf)] == ["pass", "fail"]


def test_overflow_that_depends_on_the_order_is_no_pass():
    assert status(np.float32([3e38, 3e38, -3e38]), np.inf) == "no guarantee"
    assert status(np.float32([1e30, 1e30, 0]), np.nan, "prod") == "no guarantee"
    assert status(np.float32([3e38, 3e38, -3e38]), 5.0) == "fail"


def test_every_member_and_every_cell_is_judged():
    x = np.float32([[1, 2], [3, 4]])
    assert [status(x, (10, high), ("sum", "max")) for high in (4, 3)] == ["pass", "fail"]
    assert [status(x, value, axis=0) for value in ([4, 6], [4, 7], [4, 6, 0])] == ["pass", "fail", "fail"]


def test_references():
    assert reference(make_problem(np.float32([1e8, 1, -1e8]))) == 1
    assert reference(make_problem([3, 1, 7, 0], scan=True, exclusive=True)).tolist() == [0, 3, 4, 11]
    assert reference(make_problem([3, 1, 1, np.nan, 0], "argmin", scan=True)).tolist() == [0, 1, 1, 3, 3]
    with pytest.raises(lab.LabError, match="no reference"):
        reference(make_problem([1], map="x"))


@pytest.mark.parametrize("dtype", TYPE_NAMES)
def test_samples_are_seeded(dtype):
    for pattern in patterns_for(dtype):
        x = sample(pattern, (5, 8), dtype)
        assert (x.shape, x.dtype, sample(pattern, 0, dtype).size) == ((5, 8), dtype, 0)
        np.testing.assert_array_equal(x, sample(pattern, (5, 8), dtype))
    assert not np.array_equal(sample("small_integers", 99, dtype), sample("small_integers", 99, dtype, seed=1))


def test_a_pattern_that_a_type_cannot_hold_is_refused():
    with pytest.raises(lab.LabError, match="small_integers"):
        sample("all_negative", 4, "uint8")


def test_problems_plans_and_devices_can_be_pickled():
    problem = make_problem(np.arange(9), ("sum", lab.Operator("a | b", commutative=True)), initial=(1, 16))
    problem, plan, device = pickle.loads(
        pickle.dumps((problem, lab.strategies.make_plan(problem, device="simulator"), lab.devices.SIMULATOR))
    )
    assert lab.strategies.read_value(problem, plan, lab.devices.execute(plan, device)) == (37, 31)


@pytest.mark.parametrize(
    ("keywords", "trusted"),
    [({}, True), ({"op": ("min", "argmax")}, True), ({"map": "x"}, False), ({"op": lab.Operator("a")}, False)],
)
def test_a_users_text_makes_the_source_untrusted(keywords, trusted):
    plan = lab.strategies.make_plan(make_problem(np.arange(999), **keywords), device="simulator")
    assert {launch.source.trusted for launch in plan.launches} == {trusted}


def test_contiguous_input_is_not_copied():
    grid = np.ones((4, 5), "float32")
    assert all(np.shares_memory(make_problem(x).input_buffer().data, grid) for x in (grid, grid.T, grid[1:]))
