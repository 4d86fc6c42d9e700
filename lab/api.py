"""`lab.reduce`."""

from __future__ import annotations

from typing import Any

from lab.devices import Device
from lab.problem import make_problem
from lab.strategies import Strategy, solve


def reduce(
    x: Any,
    op: Any = "sum",
    *,
    axis: int | tuple[int, ...] | None = None,
    domain: Any = None,
    layout: Any = None,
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
        domain: The part of `x` to reduce: slices or a box.
        layout: How `x` is stored on the device.
        initial: A value that is folded in once, before the input.
        dtype: The type to compute in.
        map: OpenCL C that turns the input `x` at the flat index `i` into the value to reduce.
        strategy: A name from `lab.list_strategies()`, or `auto`.
        device: `opencl`, `simulator` or an entry of `lab.list_devices()`.
        group_size: The work-items in a group.
        options: The strategy's own options, such as `groups`.
    """
    problem = make_problem(x, op, axis=axis, domain=domain, layout=layout, initial=initial, dtype=dtype, map=map)
    return solve(problem, strategy, device, group_size, **options)
