"""The tuned kernels on arrays that are large enough for vectors, views and separate fields, against NumPy.

python -m tests.reduce.test_vectors FIRST LAST    tries more seeds
"""

import math
import sys
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lab
from lab.problem import make_problem
from lab.problem.c_types import TYPE_NAMES
from lab.strategies import make_plan, plan_and_run

NUMPY = {
    "sum": np.sum,
    "min": np.min,
    "max": np.max,
    "argmin": np.argmin,
    "argmax": np.argmax,
    "any": np.any,
    "all": np.all,
    "minmax": lambda x, axis: (x.min(axis), x.max(axis)),
    ("argmax", "sum", "min"): lambda x, axis: (x.argmax(axis), x.sum(axis), x.min(axis)),
}
LAST_NOT_ZERO = lab.Operator("b != 0 ? b : a", 0)


def awkward_values(rng, dtype, count):
    """Many ties. Sometimes all values are an end of the type's range, as an identity is, or a few are NaN."""
    dtype = np.dtype(dtype)
    x = rng.integers(0, 2 if dtype.kind == "b" else rng.choice([3, 100]), count).astype(dtype)
    ends = (-np.inf, np.inf) if dtype.kind == "f" else (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, -1)
    match rng.integers(4):
        case 0:
            x[:] = np.array(ends[rng.integers(2)]).astype(dtype)
        case 1 if dtype.kind == "f":
            x[rng.integers(count, size=5)] = np.nan
        case 2 if dtype.kind in "if":
            x -= 50
    return x


def drawn_view(rng, dtype):
    """Of 1 to 3 axes, of any lengths. Half have gaps, run backwards or are transposed."""
    lengths = [int(70_000**share) + 1 for share in rng.dirichlet([0.7] * rng.integers(1, 4))]
    steps = rng.choice([1, 1, 2, 3, -1, -2], len(lengths)) if rng.random() < 0.5 else [1] * len(lengths)
    shape = [length * abs(step) for length, step in zip(lengths, steps, strict=True)]
    x = awkward_values(rng, dtype, math.prod(shape)).reshape(shape)[tuple(slice(None, None, step) for step in steps)]
    return x.transpose(rng.permutation(x.ndim)) if rng.random() < 0.3 else x


def last_not_zero(x, axis):
    rows = x.reshape(1, -1) if axis is None else np.moveaxis(x, axis, -1)
    from_end = (rows[..., ::-1] != 0).argmax(-1, keepdims=True)
    return np.take_along_axis(rows[..., ::-1], from_end, -1).reshape(() if axis is None else rows.shape[:-1])


@pytest.mark.parametrize("seed", range(60))
def test_any_operator_on_any_view_gives_what_numpy_gives(seed, opencl):
    rng = np.random.default_rng(seed)
    x = drawn_view(rng, rng.choice(TYPE_NAMES))
    op, reference = [*NUMPY.items(), (LAST_NOT_ZERO, last_not_zero)][seed % (len(NUMPY) + 1)]
    for axis in (None, int(rng.integers(x.ndim))):
        got, wanted = lab.reduce(x, op, axis=axis, device=opencl), reference(x, axis)
        for pair in zip(got, wanted, strict=True) if isinstance(got, tuple) else [(got, wanted)]:
            assert_array_equal(*pair, err_msg=f"{op} of {x.dtype} {x.shape} {x.strides}, axis {axis}", strict=True)


@pytest.mark.parametrize("seed", range(10))
def test_segments_and_compaction_give_what_numpy_gives(seed, opencl):
    rng = np.random.default_rng(seed)
    dtype, count = rng.choice(TYPE_NAMES), int(rng.integers(1, 200_000))
    x, heads = awkward_values(rng, dtype, count), rng.random(count) < rng.choice([0.0001, 0.02])
    op, ufunc = [("sum", np.add), ("max", np.maximum), ("min", np.minimum)][seed % 3]
    wanted = np.concatenate([ufunc.accumulate(segment) for segment in np.split(x, np.flatnonzero(heads))])
    assert_array_equal(lab.segmented_scan(x, heads, op, device=opencl), wanted, strict=True)
    assert_array_equal(lab.compact(x, "x > 1", device=opencl), x[x > 1], strict=True)
    assert_array_equal(lab.scan(x, "argmax", device=opencl)[-1], x.argmax())


@pytest.mark.parametrize("share", [0, 0.0002, 0.01, 0.999, 1])
def test_compaction_keeps_few_or_nearly_all(share, opencl):
    x = np.arange(100_003) * np.where(np.random.default_rng(0).random(100_003) < share, 1, -1)
    assert_array_equal(lab.compact(x, "x > 0", device=opencl), x[x > 0], strict=True)


@pytest.mark.parametrize("kept", [[0], [127], [128], [127, 128], [5, 299], [256]])
def test_compaction_keeps_the_inputs_at_the_ends_of_its_blocks(kept, device):
    x = np.where(np.isin(np.arange(300), kept), np.arange(300), -1)
    assert lab.compact(x, "x >= 0", strategy="tuned_cpu_scan", device=device).tolist() == kept


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(
    ("op", "dtype", "ufunc", "keywords"),
    [
        ("max", "uint8", np.maximum, {}),
        ("min", "int16", np.minimum, {}),
        ("min", "int8", np.minimum, {"initial": -3}),
        ("sum", "int8", np.add, {"dtype": "int8"}),
        ("sum", "bool", np.add, {"dtype": "bool"}),
        ("all", "float32", np.logical_and, {}),
        ("bitxor", "bool", np.bitwise_xor, {}),
    ],
)
def test_many_narrow_results_are_those_of_numpy(op, dtype, ufunc, keywords, axis, opencl):
    values = np.random.default_rng(0).integers(-120, 120, (3, 70_001)) * (np.arange(210_003).reshape(3, -1) % 5 < 3)
    x = np.ascontiguousarray(np.moveaxis(values, 0, axis)).astype(dtype)
    got = lab.reduce(x, op, axis=axis, device=opencl, **keywords)
    assert_array_equal(got, ufunc.reduce(x, axis, **keywords), strict=True)


def test_an_order_is_kept_across_the_pieces_of_a_transposed_box(opencl):
    x = np.zeros((3000, 40), "int32").T
    x[0, 2999], x[39, 0] = 1, 2
    assert lab.reduce(x, LAST_NOT_ZERO, domain=np.s_[:, :], device=opencl) == 2


def test_a_map_sees_the_flat_index_of_a_view(opencl):
    x = np.arange(400_000, dtype="int32").reshape(500, 800).T[::-2, 1::2]
    weighted = x * np.arange(x.size).reshape(x.shape)
    for axis in (None, 0, 1):
        assert_array_equal(lab.reduce(x, map="x * i", axis=axis, device=opencl), weighted.sum(axis))


def test_a_cpu_reads_a_view_where_it_lies(opencl):
    x = np.arange(200_000, dtype="float32")[::2]
    assert np.shares_memory(make_plan(make_problem(x), device=opencl).buffers[0].data, x) == (opencl.kind == "cpu")
    assert lab.reduce(x, "max", groups=4, device=opencl) == x[-1]


def test_norms_of_several_arrays(opencl):
    error, current, old = np.random.default_rng(0).random((3, 7, 5, 3001), "float32")
    ratio = error / (0.5 + 0.25 * np.maximum(current, old))
    got = lab.error_norm(error, current, old, atol=0.5, rtol=0.25, device=opencl)
    assert_allclose(got, np.sqrt(np.square(ratio, dtype=float).sum((0, 2))), 1e-6)
    for dt in (0.5, error[0, 0] + 1):
        wanted = np.abs((current - old) / dt).max((0, 2))
        assert_allclose(lab.residual_norm(current, old, dt, "uniform", device=opencl), wanted, 1e-6)


@pytest.mark.parametrize("place", [0, 2**17 - 1, 2**17, 299_999])
def test_a_search_finds_a_single_hit(place, opencl):
    x = np.zeros(300_000, "uint8")
    assert not lab.any_of(x, "x > 100", device=opencl)
    x[place] = 101
    assert lab.any_of(x, "x > 100", device=opencl)


def test_a_large_span(opencl):
    x = np.random.default_rng(0).integers(0, 50, 100_001)
    assert_array_equal(lab.reduce(x, lab.Span("sum", 50, "x"), map="1", device=opencl), np.bincount(x))
    assert_array_equal(lab.reduce(x, lab.Span("max", 5, "x / 10"), device=opencl), [9, 19, 29, 39, 49])


def test_a_plan_that_is_used_again_shares_no_array_between_calls(opencl):
    first, second = np.ones((300, 300), "int32"), np.full((300, 300), 2, "int32")
    runs = [plan_and_run(make_problem(x, axis=0), device=opencl) for x in (first, second, first)]
    assert runs[1].plan.launches is runs[2].plan.launches
    assert [set(run.outputs["result"]) for run in runs] == [{300}, {600}, {300}]
    alive = weakref.ref(first)
    del first, runs
    assert alive() is None


@pytest.mark.parametrize("op", ["argmax", ("sum", "max"), lab.Operator("a + b", 0, commutative=True)], ids=str)
@pytest.mark.parametrize("name", ["tuned_cpu", "tuned_gpu"])
def test_a_trace_follows_each_lane_of_any_value(name, op):
    trace = lab.trace(np.arange(150, dtype="float32"), op, strategy=name)
    assert (trace.counts.useful_combines, trace.findings) == (149, [])


if __name__ == "__main__":
    for seed in range(*map(int, sys.argv[1:])):
        test_any_operator_on_any_view_gives_what_numpy_gives(seed, "opencl")
        test_segments_and_compaction_give_what_numpy_gives(seed, "opencl")
