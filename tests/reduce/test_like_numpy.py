"""The type that a map computes in, a span's index, and NumPy's `keepdims` and `out`."""

import numpy as np
import pytest

import lab
from tests.reduce.cases import assert_same

BIG = np.int32([50000, 60000, -70000])
SQUARES = [2_500_000_000, 3_600_000_000, 4_900_000_000]
GRID = np.arange(24, dtype="int32").reshape(2, 3, 4) % 7


def test_a_map_computes_in_the_type_of_the_result_on_every_way_in(device):
    how = {"map": "x*x", "dtype": "int64", "device": device}
    own = lab.Operator("a + b", 0, dtype="int64", map="x*x")
    assert lab.reduce(BIG, **how) == lab.reduce(BIG, map="x*x", device=device) == sum(SQUARES)
    assert lab.reduce(BIG, own, device=device) == lab.Reducer(**how).add(BIG).value == sum(SQUARES)
    assert lab.reduce(BIG, ("max", "min"), **how) == (SQUARES[2], SQUARES[0])
    assert lab.reduce(BIG, "argmin", **how) == lab.reduce(-BIG, "argmin", map="x*x", device=device) == 0
    assert lab.reduce(BIG[None], axis=0, **how).tolist() == SQUARES
    assert lab.reduce(BIG, lab.Span("sum", 3, "i"), **how).tolist() == SQUARES
    assert lab.scan(BIG, **how).tolist() == np.cumsum(SQUARES).tolist()
    assert lab.scan(BIG, output="x * x", device=device).tolist() == SQUARES
    assert lab.scan(BIG, "max", map="x*x", out=np.empty(3, "int64"), device=device).tolist() == SQUARES
    assert lab.scan(BIG, "max", output="prefix * x / 7", out=np.empty(3), device=device)[1] == SQUARES[1] / 7
    assert lab.trace(BIG, map="x*x", language="cuda").value == sum(SQUARES)


@pytest.mark.parametrize(
    ("x", "map", "dtype", "expected"),
    [
        (np.int64([2**40]), "x * x", "float64", 2.0**80),
        (np.float32([2**100]), "x * x", "float64", 2.0**200),
        (np.uint32([2**32 - 1]), "x * x", None, (2**32 - 1) ** 2),
        (np.uint16([65535]), "x * x / 2", "uint32", 65535**2 // 2),
        (np.array([(50000, (1, 60000))], "i4, (2,)i4"), "x.f0 * x.f1[i + 1]", "int64", 3 * 10**9),
        (BIG, "x *= x; return x;", None, sum(SQUARES)),
        (BIG, "max(x, 0) * clamp(x, -1, 99999)", None, sum(SQUARES[:2])),
        (BIG, "x * x // and return that", None, sum(SQUARES)),
        (np.int32([1, 4]), "x / 2 + sqrt(x)", "float32", 5.5),
        # What needs an integer, the input's own bits or its fraction still gets them.
        (np.int32([2**24 + 1, -3]), "x % 2 + (x & 1) + (abs(x) == 3)", "float32", 3),
        (np.int32([1700000001]), "x - 1700000000 + (x == 1700000002) + (x ? 2 : 0)", "float32", 3),
        (np.int32([2]), "(x + 1) / 2 + 1 / x + 3 * x - 1 + (1 / x > 0)", "float32", 8),
        (np.int32([2**24 + 3]), "(long)x / 10 % 10 + (int)x * 3 % 10", "float32", 8),
        (np.uint32([7]), "(uint)(x * 2654435761u) >> 28", None, 7 * 2654435761 % 2**32 >> 28),
        (np.int32([-1]), "popcount(x ^ 1) + clz(x & 1)", None, 62),
        (np.uint32([1]), "~x", None, 2**32 - 2),
        (np.uint8([100]), "abs(x - 128)", None, 28),
        (np.float32([1]), "as_int(x) + fmax(x, 2.0f)", "float64", 0x3F800000 + 2),
        (np.float32([0.5, 0.25]), "x * 100", "int32", 75),
    ],
)
def test_maps(x, map, dtype, expected, device):
    assert lab.reduce(x, map=map, dtype=dtype, device=device) == expected


def test_a_condition_sees_the_inputs_own_type(device):
    x, wraps = np.uint32([1, 7, 20]), "x - 5 < 10"
    assert lab.compact(x, wraps, device=device).tolist() == [7]
    assert not lab.any_of(x[::2], wraps, device=device)
    assert lab.compact([0.5, 0], "x", device=device).tolist() == [0.5]


def test_an_operator_on_bool_gives_bool(device):
    assert lab.reduce(np.ones(256, bool), lab.Operator("a + b", 0), device=device)


@pytest.mark.parametrize(
    "map",
    [
        "if (x > 0) return x;",
        "if (x > 0) { return 1; } else if (x < 0) { return -1; }",
        "for (int k = 0; k < 3; k++) { if (k == x) return k; } /* return 0; */",
        "if (x) if (i) return 1; else return 2;",
    ],
)
def test_statements_that_can_miss_their_return_are_refused(map):
    with pytest.raises(lab.LabError, match="without a return"):
        lab.reduce([1, -2], map=map, device="simulator")


@pytest.mark.parametrize(
    "map",
    [
        "if (x > 0) { return 1; } else if (x < 0) { return 1; } else return 0;",
        "if (x) { if (i) return 1; else { int k[] = {1}; return k[0]; } } else { return 0; }",
        "while (true) { if (x) return 1; }",
        "switch (x) { case 0: return 0; default: return 1; }",
        "for (x = 0; x < 1; x++) {} return x;",
    ],
)
def test_statements_that_always_return_run(map):
    assert lab.reduce([1, -2], map=map, device="simulator") == 2


@pytest.mark.parametrize("index", ["x", "if (i < 0) return 0; else return x;"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_an_index_outside_a_span_drops_its_input(index, dtype, device):
    below = np.nextafter(np.array([0, 3], dtype), -1) * np.array([2**30, 1], dtype)
    x = np.array([-0.5, *below, -0.0, 0.5, 1, 3, np.nan, np.inf, -np.inf, 2.0**64], dtype)
    span, how = lab.Span("sum", 3, index), {"map": "1", "device": device}
    assert lab.reduce(x, span, **how).tolist() == [2, 1, 1]
    assert lab.reduce(x[None], span, axis=1, **how).tolist() == [[2, 1, 1]]
    assert lab.Reducer((span, "max"), **how).add(x).value[0].tolist() == [2, 1, 1]


@pytest.mark.parametrize("axis", [None, 1, (0, -1), (0, 1, 2), ()])
def test_keepdims(axis, device):
    kept = {"axis": axis, "keepdims": True}
    expected = GRID.sum(**kept), (GRID.min(**kept), GRID.max(**kept))
    assert_same(lab.reduce(GRID, ("sum", "minmax"), device=device, **kept), expected)
    assert lab.reduce(GRID, lab.Span("sum", 2, "x"), device=device, **kept).shape == (*expected[0].shape, 2)


def test_keepdims_on_every_way_in(device):
    kept, x = {"axis": 1, "keepdims": True}, GRID.astype("float32")
    assert_same(lab.reduce(x, "argmax", device=device, **kept), x.argmax(**kept))
    assert_same(lab.reduce(x, domain=np.s_[1, :2], device=device, **kept), x[1, :2].sum(**kept))
    assert_same(lab.reduce(np.int64(3), keepdims=True, device=device), np.sum(np.int64(3), keepdims=True))
    assert_same(lab.norm(x, device=device, **kept), np.linalg.norm(x, **kept))
    assert_same(lab.any_of(x, "x > 5", keepdims=True, device=device), (x > 5).any(keepdims=True))
    verdict = lab.run(x, ("sum", "max"), device=device, **kept)
    assert verdict.status == "pass" and verdict.comparison.value[0].shape == (2, 1, 4)
    assert_same(lab.trace(x, **kept).value, x.sum(**kept))
    with pytest.raises(lab.LabError, match="Only a reduction"):
        lab.trace(x, exclusive=True, keepdims=True)


def test_out_is_filled_and_returned(device):
    x, out, one = GRID.astype("float32"), np.zeros((4, 2), "float32").T, np.zeros((), "int16")
    assert lab.reduce(x, axis=1, out=out, device=device) is out
    assert_same(out, x.sum(1))
    assert lab.norm(x, axis=1, out=out, device=device) is out
    assert_same(out, np.linalg.norm(x, axis=1))
    assert lab.reduce(GRID, out=(one,), device=device) is one and one == GRID.sum()
    lab.run(GRID, "max", out=one, device=device)
    assert one == 6
    lab.trace(GRID, "argmax", out=out[0, :1].reshape(()))
    assert out[0, 0] == 6
    pair = np.zeros(4, int), np.zeros(4)
    assert lab.reduce(GRID[0], "minmax", axis=0, out=pair, device=device) is pair
    assert [own.tolist() for own in pair] == [GRID[0].min(0).tolist(), GRID[0].max(0).tolist()]
    expected = x.sum(0)
    assert_same(lab.reduce(x, axis=0, out=x[1], device=device), expected)


def test_a_sum_computes_in_the_type_of_a_wider_out(device):
    x = np.float32([2**24, 1])
    assert lab.reduce(x, out=np.empty(()), device=device) == np.sum(x, out=np.empty(())) == 2**24 + 1
    out = np.empty((2, 1))
    assert lab.segmented_scan(x[:, None], [[1], [0]], out=out, device=device) is out and out[1, 0] == 2**24 + 1
    with pytest.raises(lab.LabError, match="The map gives floats"):
        lab.scan([1, 2], map="x * 0.5f", out=np.empty(2, int), device=device)


@pytest.mark.parametrize(
    ("op", "out", "cause"),
    [
        ("sum", np.zeros(3), "shape"),
        ("sum", np.zeros(4, int), "holds int64"),
        ("sum", [0] * 4, "cannot be a list"),
        ("sum", np.broadcast_to(0.0, 4), "read-only"),
        ("minmax", np.zeros(4), "2 results"),
        ("minmax", (np.zeros(4), np.zeros(5)), "shape"),
    ],
)
def test_an_out_that_does_not_fit_is_refused_untouched(op, out, cause):
    with pytest.raises(lab.LabError, match=cause):
        lab.reduce(np.ones((2, 4)), op, axis=0, out=out, device="simulator")
    assert not np.any(out[0])
