"""The norms that steer a time integrator, after PyFR. Each is one fused reduction, with no array of differences."""

from __future__ import annotations

from typing import Any

import numpy as np

from lab.errors import LabError
from lab.library.destination import delivered
from lab.library.reductions import reduce
from lab.problem.c_types import DType, c_name, literal
from lab.problem.domain import as_domain
from lab.problem.fields import Fields
from lab.problem.inputs import as_array, as_data
from lab.problem.layout import all_but_variables


def norm(x: Any, kind: str = "l2", *, axis: Any = None, **keywords: Any) -> Any:
    """The `l2` norm, which is the root of the sum of squares, or the `uniform` one, the largest magnitude.

    Without `axis`, an array of (variables, elements) or (points, variables, elements) gives one norm a variable.
    The other keywords are those of `lab.reduce`, such as `layout`, `strategy` and `device`.
    """
    data = as_data(x, mapped=False)
    return _norm_of(data, "x", _real_type(data.dtype), kind, axis, keywords)


def residual_norm(current: Any, old: Any, dt: Any, kind: str = "l2", *, axis: Any = None, **keywords: Any) -> Any:
    """The `norm` of `(current − old) / dt`. The time step `dt` is a number, or an array of local steps."""
    records, dtype = _side_by_side({"current": current, "old": old}, dt=dt)
    return _norm_of(records, "(x.current - x.old) / x.dt", dtype, kind, axis, keywords)


def error_norm(
    error: Any, current: Any, old: Any, kind: str = "l2", *, atol: float, rtol: float, axis: Any = None, **keywords: Any
) -> Any:
    """The `norm` of `error / (atol + rtol × max(|current|, |old|))`, by which a step is accepted or refused."""
    records, dtype = _side_by_side({"error": error, "current": current, "old": old})
    if not all(isinstance(tolerance, int | float | np.integer | np.floating) for tolerance in (atol, rtol)):
        raise LabError(f"atol and rtol must be numbers, not {atol!r} and {rtol!r}.")
    larger = "x.old != x.old || fabs(x.old) > fabs(x.current) ? fabs(x.old) : fabs(x.current)"
    ratio = f"x.error / ({literal(dtype.type(atol))} + {literal(dtype.type(rtol))} * ({larger}))"
    return _norm_of(records, ratio, dtype, kind, axis, keywords)


def _real_type(*dtypes: DType) -> DType:
    if any(dtype.names for dtype in dtypes):
        raise LabError("A norm takes numbers, not structs. Pass one field of them.")
    common = np.result_type(*dtypes)
    return common if common.kind == "f" else np.dtype("float64")


def _side_by_side(given: dict[str, Any], **broadcast: Any) -> tuple[Fields, DType]:
    """The operands of an element as one struct, so that they share a place in any layout."""
    arrays = {name: as_array(x) for name, x in given.items()}
    shapes = {name: array.shape for name, array in arrays.items()}
    if len(set(shapes.values())) > 1:
        raise LabError(f"The arrays must have one shape, and they have {shapes}.")
    shape, dtype = shapes["current"], _real_type(*(array.dtype for array in arrays.values()))
    fields = {name: array.astype(dtype, copy=False) for name, array in arrays.items()}
    for name, x in broadcast.items():
        array = as_array(x)
        try:
            fields[name] = np.broadcast_to(array.astype(dtype, copy=False), shape if array.ndim else ())
        except (TypeError, ValueError):
            raise LabError(f"{name} does not fit the shape {shape}. Give one number, or an array.") from None
    return Fields(fields, shape), dtype


def _norm_of(data: Any, value: str, dtype: DType, kind: str, axis: Any, keywords: dict[str, Any]) -> Any:
    if kind not in ("l2", "uniform"):
        raise LabError(f"Unknown norm {kind!r}. Use l2 or uniform.")
    if taken := {"op", "map", "dtype", "initial"} & set(keywords):
        raise LabError(f"A norm sets {taken.pop()}= itself. Leave it out, or use lab.reduce.")
    if axis is None and not {"factors", "into"} & set(keywords):
        domain = as_domain(... if keywords.get("domain") is None else keywords["domain"], data.shape)
        axis = all_but_variables(sum(isinstance(side, slice) for side in domain))
    op, size = ("sum", "r * r") if kind == "l2" else ("max", "fabs(r)")
    map = f"const {c_name(dtype)} r = {value};\n    return {size};"
    out = keywords.pop("out", None)
    total = reduce(data, op, axis=axis, map=map, dtype=dtype, initial=0 if op == "max" else None, **keywords)
    return delivered(np.sqrt(total) if kind == "l2" else total, out)
