"""What a budget can limit: the trace's counts, and a few more that tell honest work from a short cut."""

from __future__ import annotations

import numpy as np

from lab.analysis.counts import DEFINITIONS
from lab.analysis.requests import classes, in_space
from lab.floats import dtype_of
from lab.hosts.followed.steps import HOST_LOOP
from lab.plan import Array, Language, lab_headers
from lab.program.ordering import SyncKind
from lab.report import either, say, worded
from lab.runs.deadlock import deadlocks
from lab.runs.trace import Trace
from lab.simulator.recording import Access, NodeKind, Recording, numbers

COSTS = {name: text for name, text in DEFINITIONS.items() if name not in ("lane_use", "least_work")} | {
    "most_accesses": say(
        "The most reads, writes and atomics, global or <local>, that one <work-item> makes in a launch."
    ),
    "most_inputs": say(
        "The most cells of the input that one <work-item> reads in a launch. It is low if all share the work."
    ),
    "most_loads": say("The most cells of global memory that one <work-item> reads in a launch."),
    "passed_through_memory": say(
        "Values that one <work-item> leaves in memory and another reads, in the same launch. An atomic does both, and "
        "a shuffle neither."
    ),
    "rewrites": "Writes and atomics to a cell of the output that has been written before.",
    "local_bytes": say("Bytes of <local memory> that a <group> uses."),
    "waits": say("1 if a <group> waits for another that need not have started, and otherwise 0."),
    "global_atomics": "Atomic operations on global memory, failed ones included.",
    "host_loops": "Loops in which the host itself combines values that it has read back.",
    "wide_combines": "Combinations in a 64-bit type. A constant such as 0.5 is a double, and 0.5f is a float.",
}
"""Less is better for each."""

LIBRARY_RULES = {
    "collectives": either(
        "the built-in reductions and scans (`work_group_*`, `sub_group_reduce_*`, `sub_group_scan_*`)",
        cuda="the built-in reductions and scans (`__reduce_*_sync`, and those of CUB and `cooperative_groups`)",
    ),
    "headers": either(
        "functions from the lab's headers other than `operator.h`", cuda="functions from the lab's headers"
    ),
    "float_atomics": either("a built-in atomic addition of floats", cuda="`atomicAdd` on a float"),
}
"""Each would do a whole exercise in one call."""

USUALLY_ALLOWED = ("float_atomics",)
"""These hold only where an exercise bans them."""

_STORES = (Access.WRITE, Access.ATOMIC)


def banned(rule: str, language: Language) -> str:
    return worded(LIBRARY_RULES[rule], language)


def cost(trace: Trace, name: str) -> float:
    run = trace.recording
    accesses, nodes = run.accesses, run.nodes
    match name:
        case "most_accesses":
            return _most_of_one_item(accesses)
        case "most_inputs":
            inputs = [index for index, buffer in enumerate(run.plan.buffers) if buffer.is_input]
            reads = accesses[np.isin(accesses["region"], inputs) & (accesses["kind"] != Access.WRITE)]
            return _most_of_one_item(_distinct(reads, "launch", "item", "region", "offset"))
        case "most_loads":
            reads = accesses[in_space(run, "global") & (accesses["kind"] != Access.WRITE)]
            return _most_of_one_item(_distinct(reads, "launch", "item", "region", "offset"))
        case "passed_through_memory":
            return _passed_through_memory(run)
        case "rewrites":
            outputs = [index for index, buffer in enumerate(run.plan.buffers) if buffer.is_output]
            writes = accesses[np.isin(accesses["region"], outputs) & np.isin(accesses["kind"], _STORES)]
            return len(writes) - len(_distinct(writes, "region", "offset"))
        case "local_bytes":
            cells = _distinct(accesses[in_space(run, "local")], "region", "offset")
            return int(np.bincount(cells["launch"], cells["size"]).max(initial=0))
        case "waits":
            return int(any(deadlocks(run)))
        case "global_atomics":
            return int((in_space(run, "global") & (accesses["kind"] >= Access.ATOMIC)).sum())
        case "host_loops":
            return sum(launch.kernel == HOST_LOOP and not launch.fits_a_device for launch in run.plan.launches)
        case "wide_combines":
            types = nodes["type"][nodes["kind"] == NodeKind.COMBINE]
            return sum(dtype_of(code).itemsize == 8 for code in types.tolist())
    counted: float = getattr(trace.counts, name)
    return counted


def _distinct(rows: Array, *columns: str) -> Array:
    """One of each set of rows that agree in these columns."""
    kept: Array = rows[classes(*(rows[column] for column in columns))[0]]
    return kept


def _most_of_one_item(rows: Array) -> int:
    return int(np.bincount(classes(rows["launch"], rows["item"])[1]).max(initial=0))


def _passed_through_memory(run: Recording) -> int:
    rows = run.accesses
    group_sizes = np.array([launch.group_size for launch in run.launches])
    copies = np.where(in_space(run, "local"), rows["item"] // group_sizes[rows["launch"]], 0)
    _, cells = classes(rows["launch"], rows["region"], copies, rows["offset"])
    last_store: dict[int, tuple[int, int]] = {}
    passed = set()
    for row, (item, kind) in enumerate(rows[["item", "kind"]].tolist()):
        store, writer = last_store.get(cells[row], (row, item))
        if kind != Access.WRITE and writer != item:
            passed.add(store)
        if kind in _STORES:
            last_store[cells[row]] = row, item
    return len(passed)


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
    """The sites at which one atomic instruction adds to a float. Adding 0 only reads the cell.

    An addition next to an exchange is an instruction of its own. A compare-and-swap can take over an earlier addition
    of its work-item, which then stays behind as a retry.
    """
    atomics, nodes = run.accesses[run.accesses["kind"] == Access.ATOMIC], run.nodes
    on_floats = atomics["tick"][np.isin(atomics["type"], [ord("f"), ord("d")])]
    symbols = [index for index, name in enumerate(run.names) if name in ("+", "-")]
    sums = nodes[np.isin(nodes["tick"], on_floats) & np.isin(nodes["symbol"], symbols)]
    sums = sums[numbers(sums["right_bits"], sums["right_type"]) != 0]
    columns = ["site", "item", "bits"]
    retried = set(nodes[nodes["kind"] == NodeKind.RETRY][columns].tolist())
    return sorted({site for site, _, _ in set(sums[columns].tolist()) - retried})
