"""`axis=`, `layout=` and the norms, as a user meets them."""

import numpy as np
import pytest

import lab
from lab.devices import SIMULATOR
from lab.problem import OPERATOR_NAMES, make_problem
from lab.problem.reference import UFUNCS
from lab.strategies import make_plan
from tests.axis.cases import LAYOUTS, NAMES, numbers, settings
from tests.reduce.cases import FARTHEST, MATRIX, assert_same, matrices

X = numbers(2, 3, 5)


@pytest.mark.parametrize("layout", ["soa", "aos", "aosoa", lab.Layout("soa", width=32)], ids=str)
def test_the_forums_sum_is_not_one_short(layout, device):
    ones = np.ones((5, 49055), "float32")
    for name in ("soa_2d", "soa_3d"):
        got = lab.reduce(ones, axis=1, layout=layout, strategy=name, device=device, group_size=4)
        assert_same(got, np.full(5, 49055, "float32"))


def test_a_pitched_tensor_into_a_pitched_matrix(device):
    x = np.arange(24, dtype="float32").reshape(2, 3, 4)
    for name in ("axis_face", "axis_cooperative"):
        pitched = {"layout": lab.Layout("soa", pitch=7), "output_pitch": 6, **settings(name, device)}
        assert lab.reduce(x, axis=2, **pitched).tolist() == [[6, 22, 38], [54, 70, 86]]
        assert lab.reduce(x, axis=1, **pitched).tolist() == [[12, 15, 18, 21], [48, 51, 54, 57]]
        assert_same(lab.reduce(x, axis=0, initial=5, **pitched), x.sum(0, initial=5))


def test_the_padding_of_the_output_is_never_written():
    trace = lab.trace(X, axis=1, initial=1, output_pitch=8)
    written = trace.recording.memory["result"].view("uint32") != 0xCDCDCDCD
    assert written.tolist() == ([True] * 5 + [False] * 3) * 2


def test_auto_takes_an_output_pitch_on_any_device(device):
    plan = make_plan(make_problem(X, axis=0), device=device, output_pitch=9)
    assert plan.buffers[-1].storage.strides == (9, 1)


@pytest.mark.parametrize(
    ("layout", "memory"),
    [
        (lab.Layout("soa", pitch=4), "0 1 2 . 3 4 5 ."),
        (lab.Layout("SoA", width=2), "0 1 2 . 3 4 5 ."),
        (lab.Layout("aos"), "0 3 1 4 2 5"),
        (lab.Layout("aos", pitch=3), "0 3 . 1 4 . 2 5 ."),
        (lab.Layout("aosoa", width=2, pitch=9), "0 1 3 4 2 . 5 . ."),
    ],
    ids=str,
)
def test_where_a_layout_puts_each_element(layout, memory):
    packed = layout.pack(np.arange(6.0).reshape(2, 3))
    assert " ".join("." if np.isnan(cell) else f"{cell:g}" for cell in packed) == memory


def test_aos_takes_more_transactions_for_the_same_sums():
    x = numbers(8, 64)
    soa, aos, aosoa = (
        lab.trace(x, layout=kind, strategy="soa_2d").counts.transactions for kind in ("soa", "aos", "aosoa")
    )
    assert (soa, aos, aosoa) == (16 + 8, 128 + 8, 16 + 8)


def test_a_layout_strategy_keeps_the_variables_unless_told_otherwise():
    assert_same(lab.reduce(X, **settings("soa_3d")), X.sum((0, 2)))
    assert_same(lab.reduce(X[0], layout="aos", **settings("soa_2d")), X[0].sum(1))
    assert_same(lab.reduce(X, axis=(0, 1, 2), **settings("soa_2d")), X.sum())
    assert_same(lab.reduce(X, layout="aos", device="simulator"), X.sum())


@pytest.mark.parametrize("name", NAMES)
def test_a_flat_array_gives_a_scalar(name):
    assert_same(lab.reduce(X.ravel(), **settings(name)), X.sum())


@pytest.mark.parametrize("name", ["axis_cooperative", "tuned_cpu_axis"])
@pytest.mark.parametrize("op", OPERATOR_NAMES)
def test_every_operator_gives_numpys_values_and_type(op, name):
    x = numbers(5, 19, dtype="int8") // 9
    for axis in (0, 1):
        if op == "minmax":
            expected = x.min(axis), x.max(axis)
        else:
            expected = UFUNCS[op].reduce(x, axis) if op in UFUNCS else getattr(x, op)(axis)
        assert_same(lab.reduce(x, op, axis=axis, **settings(name)), expected)


def test_tuples_maps_types_and_initial_values(device):
    x, index = numbers(6, 5, dtype="int16").T, np.arange(30).reshape(5, 6)
    got = lab.reduce(
        x,
        ("sum", "argmin", "max"),
        axis=0,
        map=("x * i", "x + i", None),
        dtype=("float32", None, None),
        initial=(1, None, 50),
        device=device,
    )
    assert_same(got, ((x * index).sum(0, "float32", initial=1), (x + index).argmin(0), x.max(0, initial=50)))


def test_a_position_over_several_axes_counts_in_c_order():
    expected = X.transpose(1, 0, 2).reshape(3, -1).argmin(1)
    assert_same(lab.reduce(X, "argmin", axis=(2, 0), device="simulator"), expected)


def test_operators_without_identity_and_spans():
    assert_same(lab.reduce(X, FARTHEST, axis=-1, device="simulator")["tag"] % 5, abs(X).argmax(-1).astype("int16"))
    counts = lab.reduce(X, lab.Span("sum", 2, "x > 0"), map="1", axis=(0, 2), device="simulator")
    assert counts.tolist() == [[(row <= 0).sum(), (row > 0).sum()] for row in X.transpose(1, 0, 2)]


def test_any_strides_and_byte_order(device):
    x = numbers(4, 5, 6)
    views = (x.T, x.transpose(1, 2, 0), x[::-1, ::2], x.astype(">f4"), np.broadcast_to(x[:1], x.shape))
    for view in views:
        for axis in (0, -1, (0, 2)):
            assert_same(lab.reduce(view, axis=axis, device=device), view.sum(axis))


def test_a_contiguous_array_is_not_copied():
    for x in (X, X.T, X.transpose(1, 0, 2)):
        for where in ({"axis": 1}, {"domain": np.s_[1:, :, ::2]}):
            assert np.shares_memory(make_plan(make_problem(x, **where), device=SIMULATOR).buffers[0].data, x)


def test_an_array_on_the_device(opencl):
    import pyopencl.array

    from lab.devices.opencl import queue_of

    x = pyopencl.array.to_device(queue_of(opencl), X)
    assert make_plan(make_problem(x, axis=1)).buffers[0].resident is x
    assert_same(lab.reduce(x, axis=1), X.sum(1))
    assert_same(lab.reduce(x[1:], domain=np.s_[:, 1:], device="simulator"), X[1:, 1:].sum())
    assert_same(lab.reduce(x, axis=(0, 2), layout=LAYOUTS[1], **settings("soa_3d", opencl)), X.sum((0, 2)))


def test_empty_axes():
    empty = np.empty((0, 3), "float32")
    assert_same(lab.reduce(empty, "min", axis=1, device="simulator"), empty.min(1))
    assert_same(lab.reduce(empty, "argmin", axis=1, device="simulator"), empty.argmin(1))
    assert_same(lab.reduce(empty, "min", axis=0, initial=2, device="simulator"), empty.min(0, initial=2))


@pytest.mark.parametrize("kind", ["l2", "uniform"])
def test_norms(kind, device):
    current, old, error = numbers(3, 2, 3, 9, dtype="float64")
    steps = 1 + abs(numbers(9))

    def expected(r):
        return np.sqrt((r * r).sum((0, 2))) if kind == "l2" else abs(r).max((0, 2))

    how = {"layout": LAYOUTS[2], **settings("soa_3d", device)}
    assert_same(lab.norm(current, kind, **how), expected(current))
    np.testing.assert_allclose(lab.residual_norm(current, old, steps, kind, **how), expected((current - old) / steps))
    scaled = error / (1e-3 + 0.5 * np.maximum(abs(current), abs(old)))
    np.testing.assert_allclose(lab.error_norm(error, current, old, kind, atol=1e-3, rtol=0.5, **how), expected(scaled))


def test_norms_of_integers_nan_and_chosen_axes():
    assert_same(lab.norm([3, -4], device="simulator"), np.float64(5))
    assert_same(lab.norm([[3, -4], [0, 1]], "uniform", axis=0, device="simulator"), np.float64([3, 4]))
    assert lab.residual_norm([4, 6], [1, 2], 0.5, device="simulator") == 10
    assert np.isnan(lab.error_norm([1.0], [1.0], [np.nan], "uniform", atol=1, rtol=1, device="simulator"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lab.reduce(X, axis=3), "from -3 to 2"),
        (lambda: lab.reduce(X, axis=(0, -3)), "distinct"),
        (lambda: lab.reduce(X[:0], "max", axis=0), "initial"),
        (lambda: lab.reduce(X, layout="rows"), "soa, aos, aosoa"),
        (lambda: lab.Layout("aosoa", width=0), "at least 1"),
        (lambda: lab.reduce(X, layout=lab.Layout("soa", pitch=4)), "a row takes 5"),
        (lambda: lab.reduce(X, layout=lab.Layout("soa", pitch=2**40)), "smaller pitch"),
        (lambda: lab.reduce(X, axis=0, output_pitch=4), "a row has 5"),
        (lambda: lab.reduce(X, axis=0, output_pitch=2**40), "buffer"),
        (lambda: lab.reduce(X, axis=1, strategy="soa_2d"), r"\(variables, elements\).*axis_face"),
        (lambda: lab.reduce(X, axis=0, strategy="tree"), "axis family.*axis_face"),
        (lambda: lab.reduce(matrices(4)[0], MATRIX, strategy="axis_cooperative"), "commutative.*axis_face"),
        (lambda: lab.reduce(range(9), map="x", layout="aos"), "no layout"),
        (lambda: lab.trace(X, axis=0, strategy="blelloch"), "flattened"),
        (lambda: lab.norm(X, "l1"), "l2 or uniform"),
        (lambda: lab.residual_norm(X, X[0], 1), "one shape"),
        (lambda: lab.residual_norm(X, X, [1, 2]), "dt does not fit"),
        (lambda: lab.error_norm(X, X, X, atol="1", rtol=1), "numbers"),
    ],
)
def test_wrong_calls_name_the_cause(call, message):
    with pytest.raises(lab.LabError, match=message):
        call()
