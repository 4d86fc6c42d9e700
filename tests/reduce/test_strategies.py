"""Every one-dimensional strategy against NumPy, on both devices."""

from dataclasses import replace

import numpy as np
import pytest

import lab
from lab.devices import execute
from lab.devices.device import POCL
from lab.problem import make_problem, reference, sample
from lab.runs.comparison import compare_with_problem
from lab.runs.tolerance import Depth
from lab.strategies import depth_bound, get_strategy, make_plan, read_value
from tests.reduce.cases import FARTHEST, GENERAL, MATRIX, assert_same, matrices, settings

LENGTHS = (0, 1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 97, 257, 1031)


def scattered(n):
    """Integers so varied that a missed or repeated input changes their sum."""
    return np.random.default_rng(n).integers(-(2**40), 2**40, n)


@pytest.mark.parametrize("name", GENERAL)
def test_sums_of_every_length(name, device):
    for n in LENGTHS:
        x = scattered(n)
        assert_same(lab.reduce(x, **settings(name, device)), x.sum())


@pytest.mark.parametrize("name", GENERAL)
def test_initial_is_counted_once(name, device):
    for n in (0, 4, 300):
        x = scattered(n)
        assert_same(lab.reduce(x, initial=10, **settings(name, device)), x.sum(initial=10))


@pytest.mark.parametrize("name", GENERAL)
def test_maximum_of_negatives_infinities_and_nan(name, device):
    negative = sample("all_negative", 131, "float32")
    cases = [negative, np.full(131, -np.inf, "float32")]
    for place, special in [(0, np.nan), (70, np.nan), (130, np.nan), (33, np.inf)]:
        cases.append(negative.copy())
        cases[-1][place] = special
    for x in cases:
        assert_same(lab.reduce(x, "max", **settings(name, device)), x.max())


@pytest.fixture(scope="module")
def beyond_float32():
    """Too many for a float32 to count. One in 256 is large, so that losing any stretch shows."""
    x = np.ones(2**24 + 43, np.int64)
    x[::256] = scattered(x[::256].size)
    return x


@pytest.mark.parametrize("name", GENERAL)
def test_more_than_2_to_the_24_integers(name, opencl, beyond_float32):
    assert_same(lab.reduce(beyond_float32, **settings(name, opencl)), beyond_float32.sum())


@pytest.mark.parametrize("name", [*GENERAL, "compensated"])
@pytest.mark.parametrize("pattern", ["fractions", "with_nan", "with_infinity"])
def test_float_sums_stay_within_their_bound(name, pattern):
    problem = make_problem(sample(pattern, 203, "float32"))
    plan = make_plan(problem, **settings(name, lab.devices.SIMULATOR))
    value = read_value(problem, plan, execute(plan, lab.devices.SIMULATOR.with_warp_width(8)))
    assert (
        compare_with_problem(problem, value, reference(problem), Depth(stated=depth_bound(problem, plan))).result
        == "right"
    )


@pytest.mark.parametrize("name", [name for name in GENERAL if not get_strategy(name).power_of_two])
def test_groups_that_are_no_power_of_two(name, device):
    for size in (3, 12) if device.is_simulator else (12,):
        x = scattered(211)
        assert_same(lab.reduce(x, **settings(name, device, size)), x.sum())


@pytest.mark.parametrize("name", GENERAL)
def test_order_is_kept_or_the_operator_is_refused(name, device):
    if name in ("naive", "chunked", "interleaved_divergent", "interleaved_strided", "tuned_cpu"):
        for n in (0, 1, 19, 523):
            x, product = matrices(n)
            assert lab.reduce(x, MATRIX, **settings(name, device)).item() == product
    else:
        with pytest.raises(lab.LabError, match=r"needs .* use one of naive, chunked"):
            lab.reduce(matrices(5)[0], MATRIX, **settings(name, device))


@pytest.mark.parametrize("name", ["tree", "shuffle", "tuned_cpu", "tuned_gpu", "range_basic", "basic", "multi"])
def test_a_struct_operator_without_an_identity(name, device):
    x = sample("mixed_signs", 301, "float64")
    place = np.abs(x).argmax()
    assert lab.reduce(x, FARTHEST, **settings(name, device)).item() == (place, x[place])
    assert lab.reduce(x, FARTHEST, initial=(-1, 99), **settings(name, device)).item() == (-1, 99)


@pytest.mark.parametrize("name", ["atomic", "atomic_per_group", "local_atomic_and_atomic_cross_wg"])
def test_compare_and_swap_in_64_bits(name, device):
    x = np.random.default_rng(0).choice([0.5, 2.0, -1.0], 101)
    assert_same(lab.reduce(x, "prod", **settings(name, device)), x.prod())


def test_atomics_start_from_an_identity_that_is_c_text(device):
    smallest = lab.Operator("min(a, b)", "INT_MAX", commutative=True)
    assert lab.reduce(np.int32([7, 3, 9]), smallest, **settings("atomic", device)) == 3


@pytest.mark.parametrize("group_size", [2, 128, 1024])
@pytest.mark.parametrize("name", ["unroll_last_warp", "unroll_all", "shuffle"])
def test_every_written_out_round(name, group_size):
    x = scattered(2500)
    assert lab.reduce(x, **settings(name, lab.devices.SIMULATOR, group_size)) == x.sum()


def test_the_plan_says_which_shuffles_run(device):
    problem, warps = make_problem(scattered(99)), device.with_warp_width(8)
    assert make_plan(problem, "shuffle", warps, 12).notes["shuffles"].startswith("shuffles emulated in local memory")
    assert ("native" in make_plan(problem, "shuffle", warps, 16).notes["shuffles"]) == (warps.shuffles == "native")


def test_a_compensated_sum_recovers_what_a_tree_loses(device):
    x = sample("cancelling", 3001, "float32")
    exact = x.sum(dtype=np.longdouble)
    assert lab.reduce(x, **settings("compensated", device)) == pytest.approx(exact, rel=2e-7)
    assert lab.reduce(x, **settings("tree", device)) != pytest.approx(exact, rel=1e-3)
    assert lab.reduce(np.float32([1, np.inf, 2]), **settings("compensated", device)) == np.inf
    assert lab.reduce(np.float32([]), **settings("compensated", device)) == 0


@pytest.mark.parametrize(("platform", "prefetches"), [(POCL, True), ("Another driver", False)])
def test_only_a_compiler_that_takes_it_is_asked_to_prefetch(opencl, platform, prefetches):
    """The plan is made for the named driver, and runs on this one."""
    x, named = np.arange(5000, dtype="int32"), replace(opencl, platform=platform)
    plan = make_plan(make_problem(x), "tuned_cpu", named)
    assert ("PREFETCH_BYTES" in dict(plan.launches[0].source.defines)) == (prefetches and opencl.kind == "cpu")
    if opencl.is_pocl:
        assert execute(plan, opencl)["result"][0] == x.sum()
