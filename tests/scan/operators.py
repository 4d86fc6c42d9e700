"""Operators that expose a scan's order, and the settings that the scan tests share so that few programs compile."""

import numpy as np

import lab

NAMES = [strategy.name for strategy in lab.list_strategies("scan")]

INTERVAL = lab.Operator(
    """if (a.first == a.end) return b;
    if (b.first == b.end) return a;
    value_t joined = {a.first, b.end}, poison = {-2, -1};
    return a.first >= 0 && a.end == b.first ? joined : poison;""",
    (0, 0),
    dtype=[("first", "int32"), ("end", "int32")],
    name="interval",
)
"""Adjacent intervals join, and all else is poison. One right run proves a race-free scan for every operator."""

AFFINE = lab.Operator("((a >> 16) * (b >> 16) << 16) | ((a * (b >> 16) + b) & 0xffff)", 1 << 16, dtype="uint32")
"""Composes the maps y -> my + c modulo 2^16, with m in the upper half and c in the lower."""


def unit_intervals(n):
    return np.array([(k, k + 1) for k in range(n)], INTERVAL.dtype)


def settings(name, group_size=8):
    """Small tiles, so that short arrays reach several levels."""
    strategy = lab.strategies.get_strategy(name)
    if name == "tuned_cpu_scan":
        return {"strategy": name, "tile_size": 43}
    if strategy.largest_group == 1:
        return {"strategy": name}
    tile = {"tile_size": 2 * group_size} if strategy.options else {}
    return {"strategy": name, "group_size": group_size, **tile}
