"""`lab.reduce`, `lab.Reducer` and `lab.any_of` as a user meets them."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import lab
from lab.devices import SIMULATOR
from lab.problem import sample
from tests.reduce.cases import MATRIX, assert_same, matrices, settings

X = np.arange(6)


@pytest.mark.parametrize(
    ("x", "keywords", "message"),
    [
        (X, {"op": "mean"}, "sum, prod, min"),
        (X, {"op": np.add}, "sum, prod, min"),
        (X, {"op": ()}, "sum, prod, min"),
        (X, {"strategy": "fast"}, "naive, chunked"),
        (X, {"strategy": "blelloch"}, "scan family.*naive, chunked"),
        (X, {"strategy": "tree", "group_size": 48}, "2, 4, 8, 16"),
        (X, {"strategy": "basic", "group_size": 4096}, "1 to 1024"),
        (X, {"group_size": 0}, "1 to 1024"),
        (X, {"group_size": 8.5}, "1 to 1024"),
        (X, {"strategy": "tree", "groups": 4}, "no option 'groups'"),
        (X, {"strategy": "grid_stride", "groups": 0}, "at least 1"),
        (X, {"strategy": "basic", "entry": "all"}, "'nd_range', 'range'"),
        (X, {"strategy": "atomic", "op": "argmin"}, "needs one number"),
        (X, {"strategy": "compensated"}, "sum of floats"),
        (X, {"strategy": "tree", "op": lab.Span("sum", 2, "x")}, "span.*range_basic"),
        (X, {"op": lab.Span("sum", 10**9, "x")}, "8192 bytes"),
        (X, {"device": "tpu"}, "'simulator'"),
        (X, {"dtype": "float16"}, "float32, float64"),
        (X, {"dtype": "quad"}, "float32, float64"),
        (X, {"map": abs}, "OpenCL C"),
        (X, {"axis": 1}, "from -1 to 0"),
        (X, {"initial": "ten"}, "one value of type int64"),
        (X, {"op": "min", "initial": np.inf}, "one value of type int64"),
        (X, {"op": "argmin", "initial": 0}, "no index"),
        (X, {"op": ("min", "max"), "initial": (1, 2, 3)}, "3 entries for 2"),
        (X[:0], {"op": "min"}, "initial="),
        (X[:0], {"op": "argmax"}, "at least one value"),
        (X / 2, {"op": "bitor"}, "integers or bool"),
        (X / 2, {"device": replace(SIMULATOR, features=frozenset())}, "no float64"),
        (X, {"device": replace(SIMULATOR, max_buffer_bytes=40)}, "48 bytes.*largest buffer"),
        (range(10**12), {}, "map='x'"),
        (X * 1j, {}, "complex128.*float32"),
        (["a"], {}, "not supported"),
        ([2**70], {}, "not supported"),
        ([[1], [2, 3]], {}, "equal length"),
        (np.ma.masked_equal(X, 2), {}, "compressed"),
    ],
)
def test_a_wrong_call_names_what_is_allowed(x, keywords, message):
    with pytest.raises(lab.LabError, match=message):
        lab.reduce(x, **{"device": "simulator", **keywords})


def test_any_array_gives_numpys_answer(device, tmp_path):
    grid = np.random.default_rng(0).permutation(60).reshape(6, 10)
    np.save(tmp_path / "grid.npy", grid)
    unaligned = np.frombuffer(b"\0" + grid.tobytes(), grid.dtype, offset=1)
    arrays = [grid[::2, 1::3], grid[::-1], grid.T, grid.astype(">i8"), unaligned, np.broadcast_to(grid[0], (3, 10))]
    for x in [*arrays, np.load(tmp_path / "grid.npy", mmap_mode="r"), grid.tolist(), np.array(7), 7, np.ma.array(grid)]:
        before = np.array(x)
        assert lab.reduce(x, device=device) == before.sum()
        assert lab.reduce(x, "argmax", device=device) == before.argmax()
        np.testing.assert_array_equal(x, before)


def test_the_tuned_sum_of_2_to_the_26_floats_is_accurate(opencl):
    x = sample("fractions", 2**26, "float32")
    assert lab.reduce(x, device=opencl) == pytest.approx(x.sum(dtype="float64"), rel=1e-6)
    x[2**25 + 12345] = np.nan
    assert np.isnan([lab.reduce(x, op, device=opencl) for op in ("sum", "min", "max")]).all()


def test_indices_beyond_2_to_the_32(opencl):
    last = 2**32 + 70
    assert lab.reduce(range(last + 1), "max", map="x", device=opencl) == last


@pytest.mark.parametrize(
    ("kind", "op", "group_size", "expected"),
    [
        ("cpu", "sum", None, "tuned_cpu"),
        ("cpu", "sum", 64, "tuned_gpu"),
        ("gpu", "sum", None, "tuned_gpu"),
        ("gpu", lab.Operator("b"), None, "interleaved_strided"),
        ("cpu", lab.Span("sum", 2, "x"), None, "auto_select"),
    ],
)
def test_auto_picks_by_device(kind, op, group_size, expected):
    plan = lab.strategies.make_plan(lab.problem.make_problem(X, op), "auto", replace(SIMULATOR, kind=kind), group_size)
    assert plan.notes["strategy"] == expected


def test_importing_the_lab_loads_no_driver():
    code = (
        "import lab, sys; lab.reduce([1], device='simulator'); sys.exit(bool({'pyopencl', 'panel'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_reducer_accumulates_and_can_be_read_at_any_time(device):
    x = sample("all_negative", 90, "float32")
    reducer = lab.Reducer(("sum", "max"), initial=(10, None), device=device)
    assert_same(reducer.add(x[:0]).add(x[:40]).value, (x[:40].sum() + 10, x[:40].max()))
    with pytest.raises(lab.LabError, match="dtype="):
        reducer.add(X)
    assert_same(reducer.add(x[40:]).add(x[:0]).value, (x.sum() + 10, x.max()))
    reducer.reset()
    with pytest.raises(lab.LabError, match="initial="):
        _ = reducer.value


def test_a_reducer_keeps_the_order_of_its_calls(device):
    x, product = matrices(50)
    reducer = lab.Reducer(MATRIX, **settings("interleaved_strided", device))
    with pytest.raises(lab.LabError, match="Nothing has been added"):
        _ = reducer.value
    assert reducer.add(x[:0]).value.item() == (1, 0, 0, 1)
    for piece in np.split(x, [3, 31]):
        reducer.add(piece)
    assert reducer.value.item() == product


def test_a_reducer_fills_a_histogram():
    reducer = lab.Reducer(lab.Span("sum", 3, "x"), map="1", device="simulator")
    assert reducer.add([0, 2, 2]).add([2, 1]).value.tolist() == [1, 1, 3]
    assert lab.Reducer(device="simulator").value == 0
    with pytest.raises(lab.LabError, match="position"):
        lab.Reducer("argmin").add(X)


def test_any_of_an_array(device):
    for place in (0, 4321, 4999, None):
        x = np.ones(5000, "float32")
        x[place or 0] = 1 if place is None else np.nan
        assert_same(lab.any_of(x, "isnan(x)", device=device), np.isnan(x).any())
    assert not lab.any_of(x[:0], "isnan(x)", device=device)


def test_any_of_a_box(device):
    box = np.s_[-3:2, 10:20:3, :4]
    outside = "i < -3 || i > 1 || j < 10 || j > 19 || j % 3 != 1 || k < 0 || k > 3"
    assert lab.any_of(box, "i == 1 && j == 19 && k == 3", device=device)
    assert not lab.any_of(box, outside, device=device)


def test_boxes_that_are_flat_empty_or_wrong():
    assert lab.any_of(np.s_[5:9], "i == 8 && j == 0 && k == 0", device="simulator")
    assert not lab.any_of(np.s_[0:4, 3:3], "true", device="simulator")
    for box in (np.s_[2:], np.s_[0:2, 1], np.s_[:1, :1, :1, :1], np.s_[0:2.5]):
        with pytest.raises(lab.LabError, match="no box"):
            lab.any_of(box, "true")
