"""Every operator, type and form of the library, from NumPy array to result, with the worst ratios first.

python -m tests.benchmarks.library [--only PATTERN] [--seed N]

Each call takes turns with the NumPy that a user would write, and with Numba's parallel sum of the same bytes.
Two more columns show where its time goes: the speed of its kernels alone, by the driver's events, and the share of its
time that all cores need just to fill a new array of the result's size.
"""

import argparse
import math
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple
from unittest.mock import patch

import numba
import numpy as np
from tabulate import tabulate

import lab
from lab.devices.opencl import Run
from lab.problem.c_types import TYPE_NAMES
from lab.problem.layout import memory_under
from lab.timing.peers.compiled import parallel_sum
from lab.timing.sampling import Budget, seconds_of, take_samples

LARGE_BYTES = 96 * 10**6
SMALL = 1000
NUMPY = {
    "sum": np.sum,
    "prod": np.prod,
    "min": np.min,
    "max": np.max,
    "minmax": lambda x, **axis: (x.min(**axis), x.max(**axis)),
    "argmin": np.argmin,
    "argmax": np.argmax,
    "any": np.any,
    "all": np.all,
    "bitand": partial(np.bitwise_and.reduce, axis=None),
    "bitor": partial(np.bitwise_or.reduce, axis=None),
    "bitxor": partial(np.bitwise_xor.reduce, axis=None),
    ("sum", "max"): lambda x, **axis: (x.sum(**axis), x.max(**axis)),
    ("argmin", "argmax"): lambda x, **axis: (x.argmin(**axis), x.argmax(**axis)),
}
GOALS = {
    "sum, min, max": (1, 0.95),
    "minmax": (1, 0.85),
    "positions": (1.2, 0.85),
    "tuples": (1.2, 0.85),
    "any_of": (1.2, 0.85),
    "axes": (1, 0.85),
    "positions along axes": (1.2, 0.85),
    "views": (1.2, 0),
    "compaction": (3, 0),
    "segmented scans": (2, 0),
}
"""The least speeds against NumPy and against Numba. Any other form must only keep up with NumPy."""


@dataclass
class Work:
    form: str
    title: str
    by_lab: Callable
    by_numpy: Callable
    x: np.ndarray


@cache
def numbers(dtype, count, op=None):
    """Data on which NumPy cannot stop early, and whose product stays a normal number."""
    rng = np.random.default_rng(0)
    if op == "any" or (op in ("max", "argmax", "bitor") and dtype == "bool"):
        return np.full(count, 0, dtype)
    if op in ("all", "prod") or (op in ("min", "argmin", "bitand", "minmax") and dtype == "bool"):
        return np.full(count, 1, dtype)
    if dtype == "bool":
        return rng.random(count) < 0.5
    return rng.random(count, dtype) if dtype.startswith("float") else rng.integers(1, 100, count, dtype)


def count_of(dtype, size):
    return SMALL if size == "small" else LARGE_BYTES // np.dtype(dtype).itemsize


def reduction(form, op, x, title, **axis):
    return Work(form, f"{op} of {title}", partial(lab.reduce, x, op, **axis), partial(NUMPY[op], x, **axis), x)


def form_of(op):
    forms = dict.fromkeys(("sum", "min", "max"), "sum, min, max") | dict.fromkeys(("argmin", "argmax"), "positions")
    return "tuples" if isinstance(op, tuple) else op if op == "minmax" else forms.get(op, "other operators")


def whole(size, rng):
    for dtype in TYPE_NAMES:
        for op in NUMPY:
            # On bool, one of NumPy's argmin and argmax would stop at the first value or two.
            if not (dtype.startswith("float") and "bit" in op) and (dtype, op) != ("bool", ("argmin", "argmax")):
                special = op if op in ("any", "all", "prod") or dtype == "bool" else None
                yield reduction(form_of(op), op, numbers(dtype, count_of(dtype, size), special), dtype)
        numbers.cache_clear()


def drawn_shape(rng, count, dimensions):
    """Each length is as likely to have one digit as four."""
    lengths = [max(int(count**share), 2) for share in rng.dirichlet([1] * dimensions)[1:]]
    return tuple(map(int, rng.permutation([*lengths, max(count // math.prod(lengths), 2)])))


def axes(size, rng):
    for dtype in ("float32", "float64", "int32", "uint8"):
        flat = numbers(dtype, count_of(dtype, size))
        side = int(flat.size ** (1 / 3))
        fixed = [(side,) * 3, (flat.size // 100, 100), (flat.size // 4, 4)] if dtype == "float32" else []
        for shape in (*fixed, *(drawn_shape(rng, flat.size, dimensions) for dimensions in (2, 2, 3))):
            x = np.resize(flat, shape)
            for axis in range(x.ndim):
                for op in ("sum", "max", "argmax"):
                    form = "positions along axes" if op == "argmax" else "axes"
                    if shape[axis] < 32:  # The results take a good part of the input's bytes.
                        form = "axes shorter than 32"
                    yield reduction(form, op, x, f"{dtype} {shape}, axis {axis}", axis=axis)


def views(size, rng):
    for dtype in ("float32", "int64"):
        flat = numbers(dtype, 2 * count_of(dtype, size))
        side = math.isqrt(flat.size)
        square = flat[: side**2].reshape(side, side)
        cuts = {
            "[::2]": flat[::2],
            "[::3]": flat[::3],
            "[::4]": flat[::4],
            "[::16]": flat[::16],
            "[::-1]": flat[::-1],
            "[::2, :]": square[::2],
            "[:, ::2]": square[:, ::2],
            "[1:-1, 1:-1]": square[1:-1, 1:-1],
            ".T": square.T,
            "[:, :3] of 4 columns": flat.reshape(-1, 4)[:, :3],
        }
        for name, x in cuts.items():
            for op in ("sum", "max", "argmax"):
                yield reduction("views", op, x, f"{dtype} {name}")
            for axis in range(2) if x.ndim == 2 else ():
                yield reduction("views", "sum", x, f"{dtype} {name}, axis {axis}", axis=axis)
        box = np.s_[side // 8 :, 3 : side // 2]
        yield Work("boxes", f"sum of {dtype}", partial(lab.reduce, square, domain=box), square[box].sum, square[box])
        even = np.resize(flat, (side // 8 * 8,) * 2)
        pooled = partial(even.reshape(-1, 8, side // 8, 8).max, (1, 3))
        yield Work(
            "boxes", f"max of 8 × 8 blocks of {dtype}", partial(lab.reduce, even, "max", factors=(8, 8)), pooled, even
        )


def maps(x):
    bins, index = (x * 16, "x * 16") if x.dtype.kind == "f" else (x // 8, "x / 8")
    span, wide = lab.Span("sum", 16, index), x.sum().dtype
    larger = lab.Operator("a > b ? a : b", 0, commutative=True)
    yield "maps", "sum of squares", lambda: lab.reduce(x, map="x * x"), lambda: np.square(x, dtype=wide).sum()
    yield "maps", "count", lambda: lab.reduce(x, map="x > 0.5f", dtype=int), lambda: np.count_nonzero(x > 0.5)
    yield "maps", "nearest", lambda: lab.reduce(x, "argmin", map="x > 1 ? x - 1 : 1 - x"), lambda: abs(x - 1).argmin()
    yield "own operators", "larger", lambda: lab.reduce(x, larger), x.max
    yield "any_of", "no hit", lambda: lab.any_of(x, "x > 100"), lambda: (x > 100).any()
    yield (
        "spans",
        "histogram",
        lambda: lab.reduce(x, span, map="1", dtype=int),
        lambda: np.bincount(bins.astype(int, copy=False), minlength=16),
    )
    yield "Reducer", "sum in 4 pieces", lambda: in_pieces(x), x.sum


def in_pieces(x):
    reducer = lab.Reducer()
    for piece in np.array_split(x, 4):
        reducer.add(piece)
    return reducer.value


def norms(flat):
    x = flat.reshape(10, 5, -1)
    old, error = x[::-1].copy(), x / 2

    def l2(values):
        return np.sqrt(np.square(values).sum((0, 2)))

    yield "norms", "l2 norm", lambda: lab.norm(x), lambda: l2(x)
    yield "norms", "uniform norm", lambda: lab.norm(x, "uniform"), lambda: abs(x).max((0, 2))
    yield "norms", "residual norm", lambda: lab.residual_norm(x, old, 0.5), lambda: l2((x - old) / 0.5)
    yield (
        "norms",
        "error norm",
        lambda: lab.error_norm(error, x, old, atol=0.5, rtol=0.25),
        lambda: l2(error / (0.5 + 0.25 * np.maximum(abs(x), abs(old)))),
    )


def scans(x):
    """A segmented scan is set against a plain cumsum. The sums are of zeros and ones, so that floats stay exact."""
    y = numbers("uint8", min(x.size, 24 * 10**6)).astype(x.dtype)
    bits = y % 2
    yield "scans", "sum", partial(lab.scan, bits), bits.cumsum
    yield "scans", "max", partial(lab.scan, y, "max"), partial(np.maximum.accumulate, y)
    for share in (0.001, 0.5):
        heads = np.random.default_rng(0).random(y.size) < share
        yield "segmented scans", f"{share:.1%} heads", partial(lab.segmented_scan, bits, heads), bits.cumsum
    for limit in (1, 50, 98, 99):
        yield "compaction", f"{99 - limit}%", partial(lab.compact, y, f"x > {limit}"), lambda limit=limit: y[y > limit]


def others(size, rng):
    floats_only, more = ("float32", "float64"), ("int32", "int64", "uint8")
    for forms, dtypes in {maps: floats_only + more, norms: floats_only, scans: floats_only + more}.items():
        for dtype in dtypes:
            x = numbers(dtype, count_of(dtype, size))
            yield from (Work(form, f"{title} of {dtype}", *calls, x) for form, title, *calls in forms(x))


def require_equal(work):
    got, wanted = work.by_lab(), work.by_numpy()
    if work.form == "segmented scans":  # Each prefix less the one before its segment.
        values, heads = work.by_lab.args
        totals = values.cumsum(dtype=np.int64)
        wanted = totals - np.maximum.accumulate(np.where(heads, totals - values.astype(np.int64), 0))
    if getattr(work.by_numpy, "func", None) is np.sum and work.x.dtype == np.float32:
        wanted = work.by_numpy(dtype=np.float64)  # NumPy's own sum down a column loses digits.
    np.testing.assert_allclose(np.array(got, float), np.array(wanted, float), 1e-3, err_msg=work.title)


class Row(NamedTuple):
    form: str
    title: str
    ms: float
    numpy: float
    numba: float
    kernels: float
    filling: float

    @property
    def margin(self):
        goals = GOALS.get(self.form, (1, 0))
        return min(ratio / goal for ratio, goal in zip((self.numpy, self.numba), goals, strict=True) if goal)


def kernel_seconds(call):
    launches, launch = [], Run.launch

    def noted(run):
        launches.append((run, launch(run)))
        return launches[-1][1]

    with patch.object(Run, "launch", noted):
        call()
    return sum(run.seconds_of(events) for run, events in launches)


@numba.njit(parallel=True)
def fill(array):
    for i in numba.prange(array.size):
        array[i] = 1


def measure(work):
    require_equal(work)
    # The very same memory, so that both find as much of it in the cache.
    same_bytes = np.frombuffer(memory_under(work.x), np.float32, work.x.nbytes // 4)
    result_bytes = np.asarray(work.by_lab()).nbytes
    timers = {
        "lab": partial(seconds_of, work.by_lab),
        "numpy": partial(seconds_of, work.by_numpy),
        "kernels": partial(kernel_seconds, work.by_lab),
        "numba": partial(seconds_of, partial(parallel_sum, same_bytes)),
        "filling": partial(seconds_of, lambda: fill(np.empty(result_bytes // 4, np.float32))),
    }
    own, numpy, kernels, rival, filling = (
        times.median for times in take_samples(timers, Budget(0.25, least_samples=5)).values()
    )
    return Row(work.form, work.title, own * 1e3, numpy / own, rival / own, rival / kernels, filling / own)


def spread(values):
    return f"{min(values):.2f} to {max(values):.2f} ({np.median(values):.2f})" if values else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression that `size form: title` must contain")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for compiled in (parallel_sum, fill):
        compiled(np.ones(SMALL, np.float32))
    rows = defaultdict(list)
    for size in ("small", "large"):
        for family in (whole, axes, views, others):
            for work in family(size, np.random.default_rng(arguments.seed)):
                if re.search(arguments.only, f"{size} {work.form}: {work.title}"):
                    rows[size].append(measure(work))
            numbers.cache_clear()

    large = sorted(rows["large"], key=lambda row: row.margin)
    ratios = ("× NumPy", "× Numba", "Kernels × Numba")
    lines = [(*row, "missed" if row.margin < 1 else "") for row in large]
    print(tabulate(lines, ("Form", "Work", "ms", *ratios, "Filling", ""), floatfmt=".2f"), end="\n\n")
    summary = []
    for form in dict.fromkeys(row.form for row in (*large, *rows["small"])):
        own, small = ([row for row in rows[size] if row.form == form] for size in ("large", "small"))
        columns = [[getattr(row, name) for row in own] for name in ("numpy", "numba", "kernels")]
        met = f"{sum(row.margin >= 1 for row in own)} of {len(own)}"
        summary.append((form, met, *map(spread, (*columns, [row.ms for row in small]))))
    print(tabulate(summary, ("Form", "Met", *ratios, f"ms at {SMALL:,}")), "The medians are in brackets.", sep="\n")


if __name__ == "__main__":
    main()
