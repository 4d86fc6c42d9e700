"""A running error bound: how far rounding can have moved each value of a recorded run, to first order."""

from __future__ import annotations

import numpy as np

from lab.floats import FLOATS, finfo
from lab.plan import Array
from lab.simulator.recording import Recording, numbers

_SUMS = ("+", "-", "fma", "mad", "combine")
_ROUNDINGS_OF_A_FUNCTION = 4


@np.errstate(all="ignore")
def carried_error(run: Recording, tags: Array) -> Array:
    """Sums add their operands' absolute errors, and all other operations the relative ones."""
    nodes = run.nodes
    sizes = np.nan_to_num(np.abs(numbers(nodes["bits"], nodes["type"])), posinf=0)
    units = np.zeros(len(nodes))
    for dtype in FLOATS:
        units[nodes["type"] == ord(dtype.char)] = float(finfo(dtype).eps) / 2
    adds = np.isin(nodes["symbol"], [k for k, name in enumerate(run.names) if name in _SUMS])
    left, right = (np.maximum(nodes[side] - run.first_node + 1, 0).tolist() for side in ("left", "right"))
    absolute, relative = [0.0], [0.0]
    for a, b, size, unit, is_sum in zip(left, right, sizes.tolist(), units.tolist(), adds.tolist(), strict=True):
        if is_sum:
            error = absolute[a] + absolute[b] + unit * size
        else:
            error = (relative[a] + relative[b] + _ROUNDINGS_OF_A_FUNCTION * unit) * size
        absolute.append(error)
        relative.append(error / size if size else 0.0)
    bounds: Array = np.array(absolute)[np.maximum(tags - run.first_node + 1, 0)]
    return bounds
