"""A segmented scan is an ordinary scan of (value, head) pairs, under an operator that starts again at each head."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

import numpy as np

from lab.errors import LabError
from lab.library.destination import delivered, type_to_compute_in
from lab.library.scans.prefixes import scan
from lab.problem import Operator, make_fold
from lab.problem.c_types import c_name, literal
from lab.problem.fields import Fields
from lab.problem.inputs import as_array
from lab.problem.lanes import Lane
from lab.problem.operators import ProvenOperator
from lab.problem.parts import Part

COMBINE = """if (b.head)
        return b;
    const {type} earlier = a.value, later = b.value;
    value_t joined = a;
    {{
        const {type} a = earlier, b = later;
        const {operand} wrapped = {expression}
        joined.value = wrapped;
    }}
    return joined;"""


def segmented(op: str | Operator, dtype: Any) -> Operator:
    """`op` on pairs with the fields `value` and `head`. It is associative if `op` is, and never commutative."""
    part = _inner_part(op, dtype, dtype)
    inner_type = c_name(part.value_dtype)
    expression = re.sub(r"\bvalue_t\b", inner_type, part.combine.removeprefix("return "))
    identity = part.identity if isinstance(part.identity, str) else literal(part.identity)
    identity = re.sub(r"\bvalue_t\b", inner_type, identity)
    kind = partial(ProvenOperator, lanes=_lanes(part)) if isinstance(op, str) else Operator
    return kind(
        COMBINE.format(type=inner_type, operand=c_name(part.operand_dtype), expression=expression),
        f"{{{identity}, 0}}",
        dtype=[("value", part.value_dtype), ("head", np.int32)],
        name=f"segmented {op if isinstance(op, str) else op.name}",
    )


def _lanes(inner: Part) -> tuple[Lane, ...]:
    """`COMBINE` for vectors. A narrow sum would have to wrap around, so it has none."""
    if inner.operand_dtype.itemsize < 4 and not inner.idempotent:
        return ()
    value = inner.lanes[0].within("value")
    restarts = f"CONVERT({c_name(np.dtype(f'i{value.dtype.itemsize}'))}, {{b}}.head != 0)"
    return (
        value._replace(origin="MAP", combination=f"{restarts} ? {{b}}.value : ({value.combination})"),
        Lane(".head", np.dtype(np.int32), combination="{b}.head != 0 ? {b}.head : {a}.head"),
    )


def segmented_scan(
    x: Any,
    heads: Any,
    op: str | Operator = "sum",
    *,
    exclusive: bool = False,
    dtype: Any = None,
    out: Any = None,
    **how: Any,
) -> Any:
    """A scan of `x` that starts again wherever `heads` is true. `how` is strategy, device, group size and options."""
    values, flags = as_array(x), as_array(heads)
    if flags.shape != values.shape:
        raise LabError(f"heads has the shape {flags.shape}. Give one flag for each input: the shape {values.shape}.")
    if unknown := {"total", "map", "output"} & how.keys():
        raise LabError(f"segmented_scan takes no {min(unknown)}=. Use lab.scan with the operator lab.segmented(...).")
    if dtype is None:
        dtype = type_to_compute_in(out, op, values.dtype, None)
    result_dtype = _inner_part(op, values.dtype, dtype).operand_dtype
    operator = segmented(op, result_dtype)
    if not np.can_cast(values.dtype, result_dtype):
        values = values.astype(result_dtype)
    value = "x.value != 0" if values.dtype == bool else "x.value"
    prefixes = scan(
        Fields({"value": values, "head": flags.astype(bool, copy=False)}, values.shape),
        operator,
        exclusive=exclusive,
        map=f"const value_t pair = {{{value}, x.head}};\n    return pair;",
        output="x.head ? IDENTITY.value : prefix.value" if exclusive else "prefix.value",
        out=np.empty(values.size, result_dtype),
        **how,
    )
    return delivered(prefixes.reshape(values.shape) if getattr(out, "shape", None) == values.shape else prefixes, out)


def _inner_part(op: str | Operator, input_dtype: Any, dtype: Any) -> Part:
    fold = make_fold(op, input_dtype, dtype)
    is_expression = fold.part.combine.startswith("return ") and fold.part.combine.count("return") == 1
    if not is_expression or fold.mapped or fold.span:
        raise LabError(
            f"{fold.name} cannot be segmented. Use sum, prod, min, max, any, all, a bit operator, "
            "or a lab.Operator that is one expression, with an identity and no map."
        )
    return fold.part
