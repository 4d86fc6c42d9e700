"""What the tests of axes and domains share. They keep to float32 and small groups, so that few programs compile."""

import numpy as np

import lab
from lab.strategies import get_strategy

NAMES = [strategy.name for family in ("axis", "domain") for strategy in lab.list_strategies(family)]
GENERAL = [name for name in NAMES if not name.startswith("soa_")]
"""These take any axes, domain and factors."""

LAYOUTS = [lab.Layout("soa", width=4), lab.Layout("aos", width=4), lab.Layout("aosoa", width=4)]


def settings(name, device="simulator"):
    return {"strategy": name, "device": device, "group_size": min(4, get_strategy(name).largest_group or 4)}


def numbers(*shape, dtype="float32"):
    """Whole numbers, whose sums are exact, and which differ enough that a misplaced one shows."""
    return np.random.default_rng(shape).integers(-99, 100, shape).astype(dtype)
