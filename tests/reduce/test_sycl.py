"""SYCL's entries, spans and rules."""

from dataclasses import replace

import numpy as np
import pytest

import lab
from lab.devices import SIMULATOR
from lab.problem import make_problem, sample
from lab.strategies import make_plan
from lab.strategies.reduce import sycl_rules
from tests.reduce.cases import SYCL, assert_same, settings

NO_ATOMICS64 = replace(SIMULATOR, features=SIMULATOR.features - {"atomics64"})


@pytest.mark.parametrize("name", SYCL)
def test_the_range_entry(name, device):
    for n in (0, 16, 1031):
        x = np.random.default_rng(n).integers(2**40, size=n)
        assert lab.reduce(x, initial=10, entry="range", **settings(name, device)) == x.sum() + 10


@pytest.mark.parametrize("name", SYCL)
def test_a_histogram_is_a_span(name, device):
    x = sample("all_positive", 203)
    tens = lab.Span("sum", 7, index="x / 10 - 1")
    counts = np.bincount(x // 10)[1:8]
    assert_same(lab.reduce(x, tens, map="1", **settings(name, device)), counts)
    assert_same(lab.reduce(x, tens, map="1", initial=np.arange(7), **settings(name, device)), counts + np.arange(7))


def test_spans_beside_scalars_in_multi(device):
    x = sample("all_positive", 203)
    ops = ("max", lab.Span("sum", 3, "x % 3"), lab.Span(lab.Operator("min(a, b)", commutative=True), 2, "i % 2"))
    expected = (x.max(), np.array([x[x % 3 == k].sum() for k in range(3)]), np.int32([x[::2].min(), x[1::2].min()]))
    assert_same(lab.reduce(x, ops, **settings("multi", device)), expected)


def test_without_an_identity_the_old_value_is_the_guaranteed_operand(device):
    larger = lab.Operator("max(a, b)", commutative=True)
    keywords = settings("range_basic", device)
    assert lab.reduce(np.int32([]), larger, initial=-4, **keywords) == -4
    assert lab.reduce(np.int32([-9, -7]), larger, **keywords) == -7
    with pytest.raises(lab.LabError, match="initial="):
        lab.reduce(np.int32([]), larger, **keywords)
    with pytest.raises(lab.LabError, match="received no input"):
        lab.reduce(np.int32([1]), lab.Span(larger, 2, "x"), **settings("basic", SIMULATOR))


@pytest.mark.parametrize("name", [name for name in SYCL if name.startswith("group_reduce")])
def test_a_tree_stands_in_for_missing_collectives(name):
    plain = replace(SIMULATOR, features=SIMULATOR.features - {"collectives"})
    assert make_plan(make_problem([1]), name, plain).notes["collective"] == "emulated by a tree"
    assert lab.reduce(np.arange(100), **settings(name, plain, 6)) == 4950


@pytest.mark.parametrize(
    ("op", "dtype", "device", "nd_range", "range_"),
    [
        (("sum", "max"), "int32", SIMULATOR, "multi", "multi"),
        ("max", "float32", NO_ATOMICS64, "group_reduce_and_atomic_cross_wg", "group_reduce_and_last_wg_detection"),
        ("sum", "float64", SIMULATOR, "group_reduce_and_atomic_cross_wg", "group_reduce_and_last_wg_detection"),
        ("min", "int64", NO_ATOMICS64, "group_reduce_and_multiple_kernels", "group_reduce_and_last_wg_detection"),
        ("bitor", "uint32", NO_ATOMICS64, "local_mem_tree_and_atomic_cross_wg", "local_atomic_and_atomic_cross_wg"),
        ("bitxor", "int64", SIMULATOR, "local_mem_tree_and_atomic_cross_wg", "range_basic"),
        ("bitand", "int64", NO_ATOMICS64, "basic", "range_basic"),
        ("prod", "float32", SIMULATOR, "basic", "range_basic"),
        ("max", "int16", SIMULATOR, "basic", "range_basic"),
        ("all", "int32", SIMULATOR, "basic", "range_basic"),
        (lab.Operator("a + b", commutative=True), "int32", SIMULATOR, "basic", "range_basic"),
    ],
)
def test_auto_select_follows_both_rule_sets(op, dtype, device, nd_range, range_):
    problem = make_problem(np.ones(50, dtype), op)
    for group_size, expected in ((8, nd_range), (None, range_)):
        plan = make_plan(problem, "auto_select", device, group_size)
        assert plan.launches[0].kernel == plan.notes["chose"] == expected
        assert plan.notes["because"]


@pytest.mark.parametrize(
    ("count", "shape"), [(100, (1, 100)), (256, (2, 128)), (160, (5, 32)), (300, (3, 128)), (129, (2, 128))]
)
def test_follow_up_launches(count, shape):
    assert sycl_rules.follow_up_shape(count, 128) == shape


@pytest.mark.parametrize(("item_bytes", "size"), [(0, 1024), (4, 1024), (64, 512), (48, 512), (1000, 32)])
def test_the_largest_group(item_bytes, size):
    assert sycl_rules.largest_group(1024, 65536, item_bytes) == size


def test_the_range_entry_gives_a_cpu_groups_of_16():
    launch = make_plan(make_problem(np.ones(1000)), "range_basic", replace(SIMULATOR, kind="cpu")).launches[0]
    assert (launch.local_size, launch.global_size, launch.args[3]) == ((16,), (64,), 250)
