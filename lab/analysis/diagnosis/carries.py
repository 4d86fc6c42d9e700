"""Says why a scan that goes through its input tile by tile lacks inputs of an earlier tile."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lab.analysis.diagnosis.trail import Trail
from lab.analysis.findings import Finding, plural
from lab.analysis.outputs import name_inputs
from lab.plan import Array
from lab.report import say
from lab.simulator.recording import COPY, Access, Recording


def tile_start(run: Recording, absent: Sequence[int], own: int) -> int | None:
    """The tick at which a group loads a result's own tile, if it has had all absent inputs in earlier turns."""
    loads = run.accesses[(run.accesses["kind"] < Access.WRITE) & (run.accesses["region"] < len(run.plan.buffers))]
    mine, lacking = loads[loads["tag"] == own][:1], loads[np.isin(loads["tag"], absent)]
    if not len(mine) or not len(lacking) or lacking["tick"].max() >= mine["tick"][0]:
        return None
    launch = run.launches[mine["launch"][0]]

    def teams(rows: Array) -> set[tuple[int, int, int]]:
        return {(k, item // launch.group_size, site) for k, item, site in rows[["launch", "item", "site"]].tolist()}

    is_loop = mine["site"][0] in launch.loops and launch.group_size > 1 and teams(mine) <= teams(lacking)
    stores = run.accesses[(run.accesses["kind"] == Access.WRITE) & (run.accesses["region"] < len(run.plan.buffers))]
    between = stores[(stores["tick"] > lacking["tick"].max()) & (stores["tick"] < mine["tick"][0])]
    return int(mine["tick"][0]) if is_loop and len(np.unique(between["item"])) > 1 else None


def carry(t: Trail, absent: Sequence[int], own: int) -> Finding | None:
    """`own` is the input at the result's own place. The carry is the last value from before its tile was loaded."""
    if (start := tile_start(t.run, absent, own)) is None or not len(t.stores):
        return None
    arithmetic, store = t.arithmetic, t.stores[0]
    lacks = say("It lacks {count}: {inputs}.", count=plural(len(absent), "input"), inputs=name_inputs(t.run, absent))
    rule = "The carry into a tile has to hold all inputs before that tile."
    if earlier := [node for node in t.nodes if arithmetic.row(node.tag)["tick"] < start]:
        row = t.last_handled(arithmetic.source(earlier[-1].tag), start)
        message = say(
            "{lacks} That is missing from the carry that {who} sets here, in the turn before. {rule}",
            lacks=lacks,
            who=t.who(row),
            rule=rule,
        )
        return t.finding("missed-input", row, message, [store["site"]])
    loops = t.run.launches[store["launch"]].loops
    resets = [node for node in t.cone if node.symbol == COPY and not arithmetic.holds_input(node.tag)]
    resets = [node for node in resets if node.site in loops and arithmetic.row(node.tag)["tick"] < start]
    message = say("{lacks} Nothing from the earlier turns of the loop gets into it. {rule}", lacks=lacks, rule=rule)
    return t.finding("missed-input", arithmetic.row(resets[-1].tag) if resets else store, message, [store["site"]])
