"""`lab.scan`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from lab.devices import Device, execute
from lab.errors import LabError
from lab.library.destination import check_out, direct_array, fill
from lab.library.reductions import problem_into
from lab.plan import Array
from lab.problem import Fold, Problem
from lab.problem.c_types import DType, c_name, device_dtype, function, function_body, integers_only, leaves
from lab.problem.inputs import is_device_array
from lab.problem.maps import computing_in
from lab.problem.operators import require_code
from lab.strategies import make_plan, on_able_device
from lab.strategies.scan.output import Output, OutputFunction, with_output
from lab.strategies.strategy import Strategy


def scan(
    x: Any,
    op: Any = "sum",
    *,
    exclusive: bool = False,
    out: Any = None,
    dtype: Any = None,
    strategy: str | Strategy = "auto",
    device: Device | str | None = None,
    group_size: int | None = None,
    total: bool = False,
    map: str | tuple[str | None, ...] | None = None,
    output: str | None = None,
    **options: Any,
) -> Any:
    """Every prefix of the flattened `x`, from a real kernel: what `np.cumsum` gives, for any associative operator.

    Args:
        x: Any array-like or a `pyopencl.array.Array`. With `map`, a `range` is computed on the device.
        op: An operator's name, a `lab.Operator`, or a tuple of operators that share one pass.
        exclusive: Each prefix stops short of its own input, so the first is the identity.
        out: The array to fill and return. It may be `x`.
        dtype: The type to compute in.
        strategy: A name from `lab.list_strategies("scan")`, or `auto`.
        device: `opencl`, `simulator` or an entry of `lab.list_devices()`.
        group_size: The work-items in a group.
        total: Return `(prefixes, total)`. The total covers all inputs, in an exclusive scan too.
        map: OpenCL C that turns the input `x` at index `i` into the value to scan.
        output: OpenCL C that turns `prefix`, with the input `x` at index `i`, into the result to store.
        options: The strategy's own options, such as `tile_size`.
    """
    stores = out if output is None else None
    problem = problem_into(stores, "auto", x, op, dtype=dtype, map=map, scan=True, exclusive=bool(exclusive))
    if total:
        problem.require_values(problem.size)
    fused = None if output is None else _output_function(output, problem.fold, out)

    def on(device: Device) -> tuple[Any, dict[str, Array]]:
        array, in_place = _destination(out, problem, fused, device)
        directed = with_output(problem, Output(fused, array, in_place, total))
        return array, execute(make_plan(directed, strategy, device, group_size, **options), device)

    array, outputs = on_able_device(problem, device, on)
    values = outputs.get("result")  # Results that stay on the device are not read back.
    if values is not None and fused is None:
        values = problem.fold.to_numpy(values)
    if out is not None and values is not None and outputs["result"] is not array:
        fill(out, values)
    prefixes = values if out is None else out
    return (prefixes, problem.fold.to_numpy(outputs["total"].reshape(()))) if total else prefixes


def _result_dtype(fold: Fold) -> DType | None:
    """The type of the user's result, or None if it is a tuple of arrays."""
    nothing: Array | tuple[Array, ...] = fold.to_numpy(np.empty(0, fold.value_dtype))
    return None if isinstance(nothing, tuple) else nothing.dtype


def _destination(out: Any, problem: Problem, fused: OutputFunction | None, device: Device) -> tuple[Any, bool]:
    """The array that the kernel writes, if it can be one on the caller's side, and whether that is the input."""
    written = fused.dtype if fused else problem.fold.value_dtype
    if out is None:
        fits = problem.size * written.itemsize <= device.max_buffer_bytes  # If not, the device says so.
        return np.empty(problem.size, written) if fits else None, False
    wanted = fused.dtype if fused else _result_dtype(problem.fold)
    if wanted is None:
        raise LabError(f"{problem.fold.name} gives several arrays, and out= is one. Leave out= out.")
    if is_device_array(out) and not (is_device_array(problem.data) and out.context == problem.data.context):
        raise LabError("out= on a device must be in the context of x. Pass a NumPy array instead.")
    check_out(out, ((problem.size,), problem.shape), wanted)
    return direct_array(out, problem, written, device) if wanted == written else (None, False)


def _wrap_around(fold: Fold) -> Iterator[str]:
    """The device combines narrow integers as `int`. These statements give `prefix` the values of the user's types."""
    for k, member in enumerate(fold.members):
        for leaf, place in leaves(member.value_dtype, f"prefix.part_{k}" if fold.part.name == "tuple" else "prefix"):
            if leaf == np.int32 and member.operand_dtype in (np.int8, np.uint8, np.int16, np.uint16):
                yield f"{place} = ({c_name(member.operand_dtype)}){place};\n    "


def _output_function(code: str, fold: Fold, out: Any) -> OutputFunction:
    """The result has the type of `out`, or else that of the plain scan."""
    require_code(code, "output", "prefix / (i + 1)")
    dtype = device_dtype(out.dtype) if hasattr(out, "dtype") else _result_dtype(fold)
    if dtype is None:
        raise LabError(f"output= stores one value, and {fold.name} has several. Give out=, which sets its type.")
    if dtype.names and dtype not in (fold.value_dtype, fold.input_dtype):
        raise LabError(f"output= cannot store {dtype}. Give an out= of numbers, of inputs or of the operator's values.")
    body = function_body(code)
    if out is None and dtype.kind in "iu":
        body = integers_only(body, "To store floats, give an out= of floats")
    uses_input = re.search(r"(?<![\w.])x\b", code) is not None
    result_type = "bool" if dtype.kind == "b" else "output_t"
    parameters = "value_t prefix, long i" + ", input_t x" * uses_input
    signature = f"{result_type} user_output({parameters})"
    pieces = (
        '#ifndef OUTPUT_H\n#define OUTPUT_H\n#include "operator.h"\n#define OUTPUT_IS_VALUE 0',
        f"typedef {c_name(dtype)} output_t;",
        computing_in(dtype, signature, body, prefix=fold.value_dtype, x=fold.input_dtype),
        function(
            "void store(INPUT_ARRAYS, global output_t *out, ulong i, value_t prefix)",
            f"{''.join(_wrap_around(fold))}out[i] = user_output(prefix, i{', read_input(in, i)' * uses_input});",
        ),
        "#endif\n",
    )
    return OutputFunction("\n".join(pieces), dtype)
