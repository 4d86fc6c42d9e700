"""The freedom that a device has in running a launch."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from lab.errors import LabError
from lab.report import join, say

WARP_WIDTHS = (4, 8, 16, 32, 64)
Order = Literal["forward", "reverse", "seeded"]
ORDERS: tuple[Order, ...] = ("forward", "reverse", "seeded")


@dataclass(frozen=True)
class Schedule:
    """A correct kernel gives the same answer under every schedule, but for the rounding of atomic sums."""

    warp_width: int = 32
    order: Order = "forward"
    """In which groups start, and in which work-items take turns if they do not run together."""
    seed: int = 0
    resident: int | None = None
    """How many groups run at once. None takes as many as fit."""
    together: bool = True
    """Whether a group's work-items run in lock step, or one after another between barriers and shuffles."""
    interleaved: bool = False
    """Whether work-items overtake one another at every atomic and volatile access, at random from `seed`."""
    contested: bool = False
    """Whether the losers of a compare-and-swap always retry together, so that the last of n loses n - 1 times."""
    reconverges: bool = False
    """Whether a warp leaves a loop only as a whole. Otherwise a lane that polls lets the others of its warp go on."""

    def __post_init__(self) -> None:
        if self.warp_width not in WARP_WIDTHS:
            raise LabError(f"The warp width {self.warp_width!r} is not one of {', '.join(map(str, WARP_WIDTHS))}.")
        if self.order not in ORDERS:
            raise LabError(
                say("The <group> order {order!r} is not one of {orders}.", order=self.order, orders=", ".join(ORDERS))
            )
        if self.resident is not None and self.resident < 1:
            raise LabError(say("At least one <group> must be resident, not {resident}.", resident=self.resident))

    def arrange(self, count: int) -> NDArray[np.intp]:
        """The numbers below `count`, in this schedule's order."""
        if self.order == "seeded":
            return np.random.default_rng(self.seed).permutation(count)
        return np.arange(count)[:: -1 if self.order == "reverse" else 1]

    def _traits(self) -> tuple[str, str, str]:
        order = {"forward": "first to last", "reverse": "last to first", "seeded": f"shuffled with seed {self.seed}"}
        groups = {None: "side by side", 1: "one after another"}.get(self.resident, f"{self.resident} at a time")
        items = say("<work-items> in lock step") if self.together else say("<work-items> one after another")
        if self.interleaved:
            mixed = f"interleaved at atomic and volatile accesses with seed {self.seed}"
            items = say("<work-items> {mixed}", mixed=mixed) if self.together else items + f" and {mixed}"
        if self.contested:
            items += " that retry their compare-and-swaps together"
        if self.reconverges:
            items += " that leave a loop only as a whole warp"
        return items, say("<groups> {groups}", groups=groups), order[self.order]

    def unlike(self, other: Schedule) -> str:
        """What sets it apart from another, in words. An order is only named for what takes turns."""
        traits = [own for own, its in zip(self._traits(), other._traits(), strict=True) if own != its]
        takes_turns = not self.together or self.resident is not None
        return join(", ", traits[:-1] if self.order != other.order and not takes_turns and traits[1:] else traits)

    def __str__(self) -> str:
        return join(", ", self._traits())
