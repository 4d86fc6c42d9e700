"""Stream compaction: an exclusive sum of flags, with the test and the scatter fused into it."""

from __future__ import annotations

from typing import Any

import numpy as np

from lab.devices import Device
from lab.plan import Array, kernel_text
from lab.problem import make_problem
from lab.problem.maps import as_stored
from lab.problem.operators import require_code
from lab.strategies import plan_and_run
from lab.strategies.scan.output import Output, OutputFunction, with_output
from lab.strategies.strategy import Strategy


def compact(
    x: Any,
    keep: str,
    *,
    strategy: str | Strategy = "auto",
    device: Device | str | None = None,
    group_size: int | None = None,
    **options: Any,
) -> Array:
    """The elements of the flattened `x` for which `keep`, an OpenCL C expression in `x` and `i`, holds, in order."""
    require_code(keep, "keep", "x > 0")
    flag = as_stored(f"({keep.strip().rstrip(';')}\n) != 0")
    problem = make_problem(x, "sum", dtype=np.int64, map=flag, scan=True, exclusive=True)
    scatter = OutputFunction(kernel_text("scan/compact.h"), problem.fold.input_dtype)
    # Pages that are never written take no memory. A range may be too long for any array, which the device then says.
    room = None if isinstance(problem.data, range) else np.empty(problem.size, scatter.dtype)
    scattering = with_output(problem, Output(scatter, room, total=True))
    outputs = plan_and_run(scattering, strategy, device, group_size, **options).outputs
    kept: Array = np.require(outputs["result"], requirements="O")
    kept.resize(outputs["total"][0], refcheck=False)
    return kept
