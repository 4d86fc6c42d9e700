"""`lab.scan`'s arguments, and what is built on it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lab
from lab.problem import sample
from tests.scan.operators import AFFINE, settings

X = sample("mixed_signs", 75, "int32")


def test_the_total_covers_all_inputs(device):
    prefixes, total = lab.scan([3, 1, 7, 0], exclusive=True, total=True, device=device)
    assert (prefixes.tolist(), total) == ([0, 3, 4, 11], 11)
    assert_array_equal(lab.scan(np.zeros(0, np.int64), device=device), np.zeros(0, np.int64), strict=True)


@pytest.mark.parametrize(
    ("op", "dtype", "ufunc"),
    [
        ("sum", "bool", np.add),
        ("prod", "int64", np.multiply),
        ("min", "int8", np.minimum),
        ("min", "float64", np.minimum),
        ("bitxor", "uint32", np.bitwise_xor),
        ("all", "int32", np.logical_and),
    ],
)
def test_operators_and_types_follow_numpy(device, op, dtype, ufunc):
    x = (X | 1 if op == "prod" else X).astype(dtype)
    assert_array_equal(lab.scan(x, op, device=device, **settings("tuned_cpu_scan")), ufunc.accumulate(x), strict=True)


def test_tuples_positions_and_operators_without_an_identity(device):
    last_nonzero = lab.Operator("b != 0 ? b : a")
    places, filled = lab.scan([0, 3, 0, 7, 1, 0], ("argmax", last_nonzero), device=device)
    assert (places.tolist(), filled.tolist()) == ([0, 1, 1, 3, 3, 3], [0, 3, 3, 7, 1, 1])


@pytest.mark.parametrize("name", ["sklansky", "reduce_then_scan", "decoupled_lookback", "tuned_cpu_scan"])
def test_fused_functions_in_place(device, name):
    x = X.copy()
    lab.scan(x, map="x * i", output="prefix - 2 * x + i", dtype="int32", out=x, device=device, **settings(name))
    assert_array_equal(x, np.cumsum(X * np.arange(75)) - 2 * X + np.arange(75))


def test_out_sets_the_type_of_an_output_function(device):
    means = lab.scan(range(1, 5), map="x", output="prefix / (i + 1.0f)", out=np.empty(4, "f4"), device=device)
    assert means.tolist() == [1, 1.5, 2, 2.5]
    with pytest.raises(lab.LabError):
        lab.scan([1, 2], output="prefix / 2.0f", device=device)


@pytest.mark.parametrize(
    "views",
    [
        lambda a: (a[:30], a[30:60]),
        lambda a: (a[:30], a[1:31]),
        lambda a: (a[:30], a[29::-1]),
        lambda a: (a[:60:2], a[:30]),
        lambda a: (a[:30].reshape(5, 6).T, a[:30].reshape(5, 6).T),
        lambda a: (a[:30].reshape(5, 6), a[:30].reshape(5, 6)),
        lambda a: (a[:30], np.empty(30, ">i4")),
    ],
)
def test_out_may_be_any_view_and_overlap_the_input(device, views):
    x, out = views(X.copy())
    expected = np.cumsum(x)
    assert lab.scan(x, out=out, device=device) is out
    assert_array_equal(out.ravel(), expected)


def test_narrow_and_read_only_arrays(device):
    x = np.full(5, 100, np.int8)
    x.flags.writeable = False
    assert_array_equal(lab.scan(x, out=np.empty_like(x), device=device), np.cumsum(x, dtype=np.int8), strict=True)


@pytest.mark.parametrize("name", ["tuned_cpu_scan", "decoupled_lookback"])
def test_arrays_on_the_device(opencl, name):
    from pyopencl.array import empty_like, to_device

    from lab.devices.opencl import queue_of

    x = to_device(queue_of(opencl), X)
    assert_array_equal(lab.scan(x, out=empty_like(x), strategy=name).get(), np.cumsum(X))
    assert lab.scan(x, out=x, strategy=name) is x
    assert_array_equal(x.get(), np.cumsum(X))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"out": np.empty(3, np.int64)}, r"shape \(75,\)"),
        ({"out": [0] * 75}, "cannot be a list"),
        ({"out": np.broadcast_to(0, 75)}, "read-only"),
        ({"out": np.empty(75, np.int32), "dtype": "float32"}, "Pass an array of float32"),
        ({"out": np.empty(75), "op": "minmax"}, "several arrays"),
        ({"op": "argmin", "exclusive": True}, "argmin has none"),
        ({"strategy": "tree"}, "use one of .*blelloch"),
        ({"strategy": "blelloch", "group_size": 12}, "Allowed: 2, 4, 8"),
        ({"strategy": "reduce_then_scan", "group_size": 8, "tile_size": 12}, "multiple of 8 up to 512"),
        ({"output": len}, "OpenCL C text"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(lab.LabError, match=message):
        lab.scan(X, device="simulator", **arguments)


@pytest.mark.parametrize("name", ["auto", "brent_kung"])
def test_compaction_keeps_the_order(device, name):
    how = {"device": device, **({} if name == "auto" else settings(name))}
    for x in (X, -np.abs(X), np.abs(X) + 1, X[:0]):
        assert_array_equal(lab.compact(x, "x > 0", **how), x[x > 0], strict=True)


@pytest.mark.parametrize("exclusive", [False, True])
def test_a_segmented_scan_starts_again_at_each_head(device, exclusive):
    starts = [3, 4, 16, 60]
    heads = np.isin(np.arange(75), starts)
    expected = np.concatenate([np.cumsum(part) - part * exclusive for part in np.split(X, starts)])
    result = lab.segmented_scan(X, heads, exclusive=exclusive, device=device, **settings("reduce_then_scan"))
    assert_array_equal(result, expected, strict=True)


def test_other_operators_can_be_segmented():
    assert lab.segmented_scan([-3.0, -5, -9, -7], [1, 0, 1, 0], "max", device="simulator").tolist() == [-3, -3, -9, -7]
    double, add_one = 2 << 16, 1 << 16 | 1
    composed = lab.segmented_scan([double, add_one, add_one, double], [0, 0, 1, 0], AFFINE, device="simulator")
    assert composed.tolist() == [double, 2 << 16 | 1, add_one, 2 << 16 | 2]
    with pytest.raises(lab.LabError, match="cannot be segmented"):
        lab.segmented("argmin", "int32")


def test_output_statements_may_not_drop_fractions_unasked(device):
    with pytest.raises(lab.LabError, match="out= of floats"):
        lab.scan([1, 2], output="if (i) return prefix / 2.0f; return 0;", device=device)


@pytest.mark.parametrize(("op", "dtype"), [("sum", "u1"), ("sum", "i1"), ("prod", "i2"), ("prod", "u2")])
def test_an_output_function_sees_prefixes_of_the_scans_own_type(device, op, dtype):
    x = np.arange(101, 141, 2).astype(dtype)
    expected = {"sum": np.cumsum, "prod": np.cumprod}[op](x, dtype=dtype) >> 1
    assert_array_equal(lab.scan(x, op, dtype=dtype, output="prefix >> 1", device=device), expected, strict=True)


def test_narrow_types_wrap_around_in_tuples_maps_and_segments(device):
    x, out = np.uint8([200, 100]), np.empty(2, "i4")
    lab.scan(x, ("max", "sum"), dtype="u1", output="prefix.part_0 + prefix.part_1", out=out, device=device)
    assert out.tolist() == [400, 244]
    assert lab.scan(x, dtype="u1", map="x * 2", output="prefix / 2", device=device).tolist() == [72, 44]
    operator = lab.segmented("sum", "u1")
    pairs = np.array([(200, 1), (100, 0)], operator.dtype)
    assert lab.scan(pairs, operator, output="prefix.value / 2", out=out, device=device).tolist() == [100, 22]
    assert lab.compact(np.ones(300, "u1"), "x", device=device).size == 300


def test_a_range_with_more_prefixes_than_any_buffer_holds_is_refused(device):
    with pytest.raises(lab.LabError, match="Scan the input in pieces"):
        lab.compact(range(2**50), "x > 0", device=device)
