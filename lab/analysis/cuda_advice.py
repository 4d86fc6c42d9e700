"""The causes of a race within a block that only CUDA has."""

from __future__ import annotations

import numpy as np

from lab.analysis.findings import listing, on_line
from lab.analysis.hand_over import Advice
from lab.analysis.ordering import Ordering
from lab.report import say
from lab.simulator.recording import Access


def cuda_advice(ordering: Ordering, first: np.void, second: np.void) -> Advice | None:
    run = ordering.run
    names = run.regions[second["region"]].dynamic_names
    if len(names) > 1:
        return Advice(
            say(
                "{names} are the same memory, since every extern __shared__ array starts at the same address. If they "
                "are meant to be apart, declare one array and point the others into it.",
                names=listing(names),
            )
        )
    rows = run.accesses[ordering.rows]
    on_these_lines = np.isin(rows["site"], (first["site"], second["site"])) & (rows["region"] == second["region"])
    if len(np.unique(rows["item"][on_these_lines] % ordering.size // ordering.width)) > 1:
        return None
    where = f"after {on_line(run, first['site'])}"
    if first["site"] == second["site"] or first["kind"] < Access.WRITE:
        where = "after the reads and again after the writes"
    return Advice(
        say(
            "Since Volta, the threads of a warp do not move in lock step, and volatile does not order them. Put "
            "__syncwarp() {where}, or pass the values with __shfl_down_sync.",
            where=where,
        )
    )
