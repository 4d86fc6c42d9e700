"""`lab.reduce` and `lab.fill`."""

from __future__ import annotations

from typing import Any

from lab.devices import Device
from lab.errors import LabError
from lab.library.destination import delivered, type_to_compute_in
from lab.plan import Array
from lab.problem import Problem, make_problem
from lab.strategies import Strategy, problem_for, solve


def reduce(
    x: Any,
    op: Any = "sum",
    *,
    axis: int | tuple[int, ...] | None = None,
    keepdims: bool = False,
    out: Any = None,
    domain: Any = None,
    layout: Any = None,
    into: int | tuple[int, ...] | None = None,
    factors: int | tuple[int, ...] | None = None,
    initial: Any = None,
    dtype: Any = None,
    map: str | tuple[str | None, ...] | None = None,
    strategy: str | Strategy = "auto",
    device: Device | str | None = None,
    group_size: int | None = None,
    **options: Any,
) -> Any:
    """Reduces `x` with a real kernel, and returns what NumPy would: a scalar, an array, or a tuple of them.

    Args:
        x: Any array-like or a `pyopencl.array.Array`. With `map`, a `range` is computed on the device.
        op: An operator's name, a `lab.Operator`, a `lab.Span`, or a tuple of operators that share one pass.
        axis: The axis or axes to reduce, as in NumPy.
        keepdims: Each reduced axis stays in the result, with a length of 1.
        out: The array to fill and return, or a tuple of them for several results.
        domain: The part of `x` to reduce: slices or a `lab.Box`. The result is that of `x[domain]`.
        layout: How `x` is stored on the device: a `lab.Layout`, or `aos`, `soa` or `aosoa`.
        into: A smaller shape to reduce into. Each result covers one block of neighbouring inputs.
        factors: The shape of those blocks, in place of `into`.
        initial: A value that is folded in once, before the input.
        dtype: The type to compute in.
        map: OpenCL C that turns the input `x` at the flat index `i` into the value to reduce.
        strategy: A name from `lab.list_strategies()`, or `auto`.
        device: `opencl`, `simulator` or an entry of `lab.list_devices()`.
        group_size: The work-items in a group.
        options: The strategy's own options, such as `groups`.
    """
    where = {"axis": axis, "keepdims": keepdims, "domain": domain, "layout": layout, "into": into, "factors": factors}
    problem = problem_into(out, strategy, x, op, initial=initial, dtype=dtype, map=map, **where)
    return delivered(solve(problem, strategy, device, group_size, **options), out)


def problem_into(out: Any, strategy: str | Strategy, x: Any, op: Any, **keywords: Any) -> Problem:
    """`problem_for`, in the type that `out` calls for."""
    problem = problem_for(strategy, x, op, **keywords)
    if out is None or keywords.get("dtype") is not None:
        return problem
    dtype = type_to_compute_in(out, op, problem.fold.input_dtype, keywords.get("map"))
    return problem if dtype is None else problem_for(strategy, problem.data, op, **keywords | {"dtype": dtype})


def fill(
    x: Any, value: Any, *, domain: Any = None, device: Device | str | None = None, group_size: int | None = None
) -> Array:
    """A copy of `x` in which a kernel has written `value` over `domain`. Every other cell is as it was.

    `value` is a number, or OpenCL C in the cell's old value `x` and its coordinates `i`, `j` and `k` in the array.
    """
    if value is None:
        raise LabError("There is no value to write. Give a number, or OpenCL C such as '2 * x'.")
    filled: Array = solve(make_problem(x, domain=domain, fill=value), "auto", device, group_size)
    return filled
