"""`lab.any_of`: a search that stops at the first hit."""

from __future__ import annotations

from typing import Any

import numpy as np

from lab.devices import Device
from lab.errors import LabError
from lab.library.reductions import reduce
from lab.problem import Box
from lab.problem.c_types import function_body
from lab.problem.operators import require_code


def any_of(
    x: Any, predicate: str, *, device: Device | str | None = None, group_size: int | None = None, **options: Any
) -> np.bool_:
    """Whether `predicate`, in OpenCL C, holds anywhere in an array or a box.

    Over an array it sees the value `x` and the flat index `i`, and `domain=` narrows the search. A box is a `lab.Box`
    or one to three slices, such as `np.s_[-4:4, 0:10]`. It has no data: the predicate sees the coordinates `i`, `j`
    and `k` of a cell.
    """
    require_code(predicate, "predicate", "x < 0")
    sides = x.slices if isinstance(x, Box) else x if isinstance(x, tuple) else (x,)
    if any(isinstance(side, slice) for side in sides):
        x, predicate = _over_box(sides, predicate)
        if unknown := {"axis", "keepdims", "domain"} & options.keys():
            raise LabError(f"A box is searched as a whole, so it takes no {min(unknown)}=. Leave that out.")
    is_whole = options.get("domain") is None and (not isinstance(x, np.ndarray) or x.flags.forc)
    options.setdefault("strategy", "any_of" if is_whole else "auto")
    found: np.bool_ = reduce(x, "any", map=predicate, device=device, group_size=group_size, **options)
    return found


def _over_box(sides: tuple[Any, ...], predicate: str) -> tuple[range, str]:
    """The numbers of a box's cells, and the predicate as a map of that number."""
    try:
        axes = [range(side.start or 0, side.stop, 1 if side.step is None else side.step) for side in sides]
        lengths = [len(axis) for axis in axes]
    except (AttributeError, TypeError, ValueError, OverflowError):
        lengths = []
    if not 1 <= len(lengths) <= 3:
        raise LabError(f"{sides} is no box. Give one to three slices with whole-number ends, such as np.s_[0:4, 2:9].")
    cells, coordinates = 1, []
    for name, axis in reversed(list(zip("ijk", [*axes, range(1), range(1)], strict=False))):
        coordinates.append(f"{name} = {axis.start}L + x / {max(cells, 1)}L % {max(len(axis), 1)}L * ({axis.step}L)")
        cells *= len(axis)
    # The inner block lets the coordinate i take the place of the flat index.
    return range(cells), f"{{ const long {', '.join(coordinates)};\n    {function_body(predicate)}\n    }}"
