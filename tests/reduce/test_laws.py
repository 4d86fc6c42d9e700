"""A user's operator is tried against its laws. One that breaks them gives an error, and a lawful one never does."""

import math
import re

import numpy as np
import pytest

import lab
from lab import Operator
from lab.strategies import laws

X = np.int32([3, 1, 7, 2, 4, 9, 6, 5])
FLOATS = np.random.default_rng(0).normal(size=300).astype("float32")
PAIR = [("total", "int32"), ("first", "int32")]


@pytest.mark.parametrize(
    ("combine", "in_python"),
    [("a + b*b", lambda a, b: a + b * b), ("a - b", lambda a, b: a - b)],
    ids=["squares", "minus"],
)
def test_the_values_in_the_message_break_associativity(combine, in_python, device):
    with pytest.raises(lab.LabError, match="is not associative") as raised:
        lab.reduce(X, Operator(combine, 0), device=device)
    a, b, c, left, right = map(int, re.findall(r"(?:=|is) (-?\d+)", str(raised.value)))
    assert in_python(in_python(a, b), c) == left != right == in_python(a, in_python(b, c))


@pytest.mark.parametrize(
    "call",
    [
        lambda op, device: lab.reduce(X, op, device=device),
        lambda op, device: lab.reduce(X[:1], op, device=device),
        lambda op, device: lab.reduce(X.reshape(2, 4), op, axis=0, device=device),
        lambda op, device: lab.reduce(np.int32([[-1, -2], [5, 6]]), op, domain=np.s_[1, ::-1], device=device),
        lambda op, device: lab.reduce(np.pad(X[:2, None], ((0, 0), (777, 999))), op, axis=0, device=device),
        lambda op, device: lab.reduce(X, ("sum", op), device=device),
        lambda op, device: lab.reduce(X, ("sum", lab.Span(op, 2, "x % 2")), device=device),
        lambda op, device: lab.reduce(range(1, 10**12), op, map="x", device=device),
        lambda op, device: lab.scan(X, op, device=device),
        lambda op, device: lab.segmented_scan(X, [1, 0] * 4, op, device=device),
        lambda op, device: lab.Reducer(op, device=device).add(X),
        lambda op, device: lab.run(X, op, device=device),
        lambda op, device: lab.trace(X, op),
    ],
)
def test_every_way_in_refuses_a_wrong_identity(call, device):
    with pytest.raises(lab.LabError, match=r"has a wrong identity.* the identity e = \(?0"):
        call(Operator("min(a, b)", 0), device)


def test_an_array_on_the_device_is_tried_too(opencl):
    from pyopencl.array import to_device

    from lab.devices.opencl import queue_of

    x = to_device(queue_of(opencl), X)
    assert lab.reduce(x, Operator("min(a, b)", 99)) == 1
    with pytest.raises(lab.LabError, match="wrong identity"):
        lab.reduce(x, Operator("min(a, b)", 0))


@pytest.mark.parametrize(
    ("x", "op", "fault"),
    [
        (X, Operator("a - b"), "not associative"),
        (X[:2], Operator("a + b * b", 0), "not associative"),
        (FLOATS, Operator("(a + b) / 2"), "not associative"),
        (FLOATS * 1e-20, Operator("a - b", 0), "not associative"),
        (FLOATS, Operator("a + b", 1), "wrong identity"),
        (FLOATS, Operator("fmax(a, b)", "FLT_MIN"), "wrong identity"),
        (FLOATS, Operator("a * b", math.inf), "wrong identity"),
        (1e6 + X, Operator("a + b", 1), "wrong identity"),
        (np.int32([3, -1, 7]), Operator("min(a, b)", 0), "wrong identity"),
        (np.pad(X[:2], (500, 5000)), Operator("a + b * b", 0), "not associative"),
        (np.pad(FLOATS[:2], (500, 5000)), Operator("a + b * b", 0), "not associative"),
        (X, Operator("min(a, b)", "INFINITY"), "int32 cannot hold the identity"),
        (X, Operator("a", 0), "wrong identity"),
        (X, Operator("b != -1 ? b : a", 0), "wrong identity"),
        (
            X,
            Operator("a.total += b.total; return a;", (0, 0), dtype=PAIR, map="return (value_t){x, x - 1};"),
            "identity",
        ),
        (np.int32([5, 0, 0, 9]), Operator("b ? b : a", 0, commutative=True), "not commutative"),
        (X, Operator("a + b", 0, idempotent=True), "not idempotent"),
    ],
)
def test_each_law(x, op, fault):
    with pytest.raises(lab.LabError, match=fault):
        lab.reduce(x, op, device="simulator")


WELFORD = Operator(
    """if (b.n == 0) return a;
    const float n = a.n + b.n, d = b.mean - a.mean;
    return (value_t){n, a.mean + d * b.n / n, a.m2 + b.m2 + d * d * a.n * b.n / n};""",
    (0, 0, 0),
    dtype=[(name, "float32") for name in ("n", "mean", "m2")],
    map="return (value_t){1, x, 0};",
    commutative=True,
)
GCD = "if (!a || !b) return a + b; while (a != b) { if (a > b) a -= b; else b -= a; } return a;"
WIDE = FLOATS * np.float32(10) ** np.arange(-37, 38).repeat(4).astype("float32")
SPECIAL = np.float32([1, np.nan, 3e38, 3e38, -3e38, np.inf, -np.inf, 0, -0.0, 1e-45, 2, 5])


@pytest.mark.parametrize(
    ("x", "op"),
    [
        (WIDE, Operator("a + b", 0, commutative=True)),
        (np.float32([1e20, -1e20, 1] * 9), Operator("a + b", 0, commutative=True)),
        (SPECIAL, Operator("a + b", 0, commutative=True)),
        (SPECIAL, Operator("a * b", 1, commutative=True)),
        (WIDE, Operator("a * b", 1, commutative=True)),
        (SPECIAL, Operator("a > b ? a : b", "-INFINITY", commutative=True, idempotent=True)),
        (FLOATS * 1e-7, Operator("(1 + a) * (1 + b) - 1", 0)),
        (FLOATS, Operator("hypot(a, b)", 0, commutative=True)),
        (FLOATS * 30, Operator("fmax(a, b) + log1p(exp(-fabs(a - b)))", "-FLT_MAX")),
        (FLOATS + 1e6, WELFORD),
        (FLOATS * 1e4 + 1e8, WELFORD),
        (X > 0, Operator("a + b", 0, commutative=True, idempotent=True)),
        (X * 123456789, Operator("a * b", 1, commutative=True)),
        (X.astype("int8") * 14, Operator("a + b", 0, commutative=True)),
        (X * 6, Operator(GCD, 0, commutative=True, idempotent=True)),
        (X, Operator("a && b", 1, commutative=True, idempotent=True)),
        (X - 3, Operator("!a != !b", 0, commutative=True)),
        (X + 5, Operator("(a + b) % 7", 0)),
        (X, Operator("max(a, b)", 0)),
        (-X, Operator("b > 0 ? b : a", 0)),
        (X - 4, Operator("a > 0 ? a : b", 0)),
        (X, Operator("a")),
        (X - 6, lab.Span(Operator("max(a, b)", 0, commutative=True), 2, "x < 0 ? 2 * (x % 2) + 4 : x % 2")),
        (X, lab.Span(Operator("a + b", 0, commutative=True), 2, "-1")),
    ],
)
def test_a_lawful_operator_passes(x, op, device):
    problem = lab.problem.make_problem(x, op)
    laws._kinds_passed.cache_clear()
    laws.require_laws(problem, device)
    assert laws._kinds_passed(problem.fold.claims[0]), "The trial did not run."


def test_it_is_tried_once_and_again_on_another_kind_of_input(device, monkeypatch):
    trials, execute = [], laws.execute
    monkeypatch.setattr(laws, "execute", lambda *arguments: trials.append(1) or execute(*arguments))
    largest = Operator("max(a, b)", 0, name=f"on {device}")
    assert [lab.reduce(x, largest, device=device) for x in (X, X[::-1], X + 1)] == [9, 9, 10]
    assert lab.reduce(X, map="x", device=device) == X.sum() and len(trials) == 1
    for _ in range(2):
        with pytest.raises(lab.LabError, match="wrong identity"):
            lab.reduce(-X, largest, device=device)


def test_the_checker_blames_a_lawless_operator_and_not_the_kernel():
    kernel = lab.list_strategies("reduce")[0].source
    assert lab.check(kernel, "total", op=Operator("max(a, b)", 0), dtype="int32", n=20).ok
    with pytest.raises(lab.LabError, match="not associative"):
        lab.check(kernel, "total", op=Operator("a - b", 0), dtype="int32", n=20)
