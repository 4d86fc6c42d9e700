"""The sizes and the data at which kernels break."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from lab.lessons.settings import Settings
from lab.problem import PATTERNS, patterns_for
from lab.report import say, worded

_AWKWARD_DATA = ("all_negative", "extremes", "cancelling", "with_nan", "with_infinity")
_PRIME = 211


class Variation(NamedTuple):
    label: str
    why: str
    settings: Settings


def awkward_variations(settings: Settings) -> list[Variation]:
    """Sizes around a warp and a group, in the type on show. Then awkward data, in a type that can hold it."""
    base = replace(settings, data=None, pattern="small_integers")
    warp, group = base.warp_width, min(max(base.group_size, 4), 64)
    sizes = {
        _PRIME: "A prime, which nothing divides.",
        group * group + 1: say("The partial results no longer fit one <group>."),
        warp - 1: "One short of a warp.",
        warp + 1: "One more than a warp.",
        group - 1: say("One short of a <group>."),
        group: say("Exactly one <group>."),
        group + 1: say("A second <group> with a single input."),
        1: "Nothing to combine.",
        0: "No input: the result is the identity, if there is one.",
    }
    variations = [
        Variation(f"{size:,}", worded(sizes[size], base.language), base.resized(size)) for size in sorted(sizes)
    ]
    for pattern in _AWKWARD_DATA:
        dtype = base.dtype if pattern in patterns_for(base.dtype) else "float32"
        awkward = replace(base.resized(2 * group + 3), pattern=pattern, dtype=dtype)
        variations.append(Variation(pattern.replace("_", " "), f"{PATTERNS[pattern]} In {dtype}.", awkward))
    return variations
