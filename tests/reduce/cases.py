"""What the tests of the reductions share. They keep to few types and group sizes, so that few programs compile."""

import numpy as np

import lab
from lab.strategies import get_strategy

STRATEGIES = lab.list_strategies("reduce")
GENERAL = [strategy.name for strategy in STRATEGIES if strategy.name not in ("any_of", "compensated")]
SYCL = [strategy.name for strategy in STRATEGIES if strategy.takes_spans]

MATRIX = lab.Operator(
    """value_t c = {a.p * b.p + a.q * b.r, a.p * b.q + a.q * b.s, a.r * b.p + a.s * b.r, a.r * b.q + a.s * b.s};
    return c;""",
    (1, 0, 0, 1),
    dtype=[(name, "uint32") for name in "pqrs"],
    name="matrix product",
)

FARTHEST = lab.Operator(
    "fabs(a.value) > fabs(b.value) || (fabs(a.value) == fabs(b.value) && a.tag < b.tag) ? a : b",
    dtype=[("tag", "int16"), ("value", "float64")],
    map="value_t v = {i, x}; return v;",
    commutative=True,
    idempotent=True,
)
"""A struct with padding and a narrow field, and no identity."""


def matrices(n):
    """Matrices of determinant 1, whose products never collapse to zero, and their product in order."""
    k = np.random.default_rng(n).integers(1, 9, (n, 2)).astype(np.uint32)
    stack = np.stack([1 + k[:, 0] * k[:, 1], k[:, 0], k[:, 1], np.ones(n, np.uint32)], axis=1)
    product = np.eye(2, dtype=np.uint32)
    for matrix in stack.reshape(n, 2, 2):
        product = product @ matrix
    return stack.view(MATRIX.dtype).reshape(n), tuple(product.ravel().tolist())


def settings(name, device, group_size=16):
    """Groups of two warps. SYCL's follow-up launches are capped, since PoCL compiles anew for each group size."""
    strategy = get_strategy(name)
    options = {"follow_up_group": 2} if any(option.name == "follow_up_group" for option in strategy.options) else {}
    size = min(group_size, strategy.largest_group or group_size)
    return {"strategy": name, "device": device.with_warp_width(8), "group_size": size, **options}


def assert_same(got, expected):
    """Equal in value and in type, with NaN equal to NaN."""
    if isinstance(expected, tuple):
        assert isinstance(got, tuple)
        for pair in zip(got, expected, strict=True):
            assert_same(*pair)
    else:
        assert type(got) is type(expected)
        np.testing.assert_array_equal(got, expected, strict=True)
