"""What a budget can limit: the trace's counts, and a few more that tell honest work from a short cut."""

from __future__ import annotations

import numpy as np

from lab.analysis.counts import DEFINITIONS
from lab.plan import Language, lab_headers
from lab.program.ordering import SyncKind
from lab.runs.trace import Trace
from lab.simulator.recording import Access, NodeKind, Recording

COSTS = {name: text for name, text in DEFINITIONS.items() if name not in ("lane_use", "least_work")} | {
    "most_accesses": "The most reads, writes and atomics, global or local, that one work-item makes in a launch.",
    "global_atomics": "Atomic operations on global memory, failed ones included.",
    "wide_combines": "Combinations in a 64-bit type. A constant such as 0.5 is a double, and 0.5f is a float.",
}
"""Less is better for each."""

LIBRARY_RULES = {
    "collectives": "the built-in reductions and scans (`work_group_*`, `sub_group_reduce_*`, `sub_group_scan_*`)",
    "headers": "functions from the lab's headers other than `operator.h`",
    "float_atomics": "a built-in atomic addition of floats",
}
"""Each would do a whole exercise in one call."""

USUALLY_ALLOWED = ("float_atomics",)
"""These hold only where an exercise bans them."""

_IN_CUDA = {
    "collectives": "the built-in reductions and scans (`__reduce_*_sync`, and those of CUB and `cooperative_groups`)",
    "headers": "functions from the lab's headers",
    "float_atomics": "`atomicAdd` on a float",
}


def banned(rule: str, language: Language) -> str:
    return (_IN_CUDA if language == "cuda" else LIBRARY_RULES)[rule]


def cost(trace: Trace, name: str) -> float:
    run = trace.recording
    accesses, nodes = run.accesses, run.nodes
    match name:
        case "most_accesses":
            _, each = np.unique(accesses["launch"].astype(np.int64) << 32 | accesses["item"], return_counts=True)
            return int(each.max(initial=0))
        case "global_atomics":
            is_global = np.array([region.space == "global" for region in run.regions])
            return int((is_global[accesses["region"]] & (accesses["kind"] >= Access.ATOMIC)).sum())
        case "wide_combines":
            types = nodes["type"][nodes["kind"] == NodeKind.COMBINE]
            return sum(np.dtype(chr(code)).itemsize == 8 for code in types.tolist())
    counted: float = getattr(trace.counts, name)
    return counted


def costliest_line(trace: Trace, name: str) -> int | None:
    """Where most of a count arises, if it is one that lines have."""
    shares = {line: row[name] for (_, line), row in trace.counts.by_line.items() if row.get(name)}
    return max(shares, key=lambda line: shares[line], default=None)


def library_use(trace: Trace) -> dict[str, int]:
    """The LIBRARY_RULES that a run breaks, each with a line that does."""
    run = trace.recording
    headers = set(lab_headers()) - {"operator.h"}
    sites = {
        "collectives": [run.sites[site] for site in run.syncs["site"][run.syncs["kind"] == SyncKind.COLLECTIVE]],
        "headers": [site for site in run.sites if site.file in headers],
        "float_atomics": [run.sites[site] for site in _float_atomics(run)],
    }
    return {rule: found[0].main_line for rule, found in sites.items() if found}


def _float_atomics(run: Recording) -> list[int]:
    """The sites at which floats are combined atomically. An exchange combines nothing."""
    atomics = run.accesses[run.accesses["kind"] == Access.ATOMIC]
    on_floats = atomics["site"][np.isin(atomics["type"], [ord("f"), ord("d")])]
    sites: list[int] = np.intersect1d(on_floats, run.nodes["site"][run.nodes["kind"] == NodeKind.COMBINE]).tolist()
    return sites
