"""What a kernel costs, counted from its trace. The counts are the same on every machine."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lab.analysis import provenance
from lab.analysis.findings import plural
from lab.analysis.requests import Hardware, Requests, classes, in_space
from lab.plan import Array
from lab.program.ordering import SyncKind
from lab.report import say
from lab.simulator.recording import Access, NodeKind, Pass, Recording

DEFINITIONS = {
    "useful_combines": "Applications of the operator in which both operands hold input.",
    "combines": "Applications of the operator in which at least one operand holds input.",
    "depth": "The longest chain of useful combinations, each of which needs the one before.",
    "steps": "Rounds between barriers or shuffles, or turns of a loop without either, in which something happens.",
    "launches": "Kernels that the host starts.",
    "barriers": say("Barriers passed, counted once for each <group>."),
    "shuffles": say("Shuffles and collectives, counted once for each <sub-group> or <group> that takes part."),
    "global_reads": "Scalars read from global memory, atomics apart. A float4 counts four.",
    "global_writes": "Scalars written to global memory, atomics apart.",
    "local_reads": say("Scalars read from <local memory>, atomics apart."),
    "local_writes": say("Scalars written to <local memory>, atomics apart."),
    "atomics": say("Atomic operations on global or <local memory>, failed ones included."),
    "retries": "Compare-and-swaps that failed.",
    "atomic_contention": "The most atomic operations that one cell takes in one launch.",
    "transactions": "Segments of global memory touched, counted for each instruction of each warp.",
    "transactions_per_request": "Transactions for each global access of a warp. The fewer, the better coalesced.",
    "bank_conflicts": say(
        "Passes over <local memory> that a warp's instruction needs beyond the fewest for that many words."
    ),
    "divergent_warps": "Times that the active lanes of a warp part at a branch.",
    "lane_use": "The share of a warp's lanes that are active, over all instructions that warps run.",
    "least_work": say("The fewest combinations that a <work-item> makes."),
    "mean_work": say("The combinations of a <work-item>, on average."),
    "most_work": say("The most combinations that a <work-item> makes."),
}


_FEW_ITEMS = 1024


class _Events(NamedTuple):
    """Things that happened, each at a site and a step."""

    site: Array
    step: Array
    weight: Array


def _events(rows: Array, weight: Any = 1) -> _Events:
    return _Events(rows["site"], rows["step"], np.broadcast_to(weight, len(rows)))


def _repeated_passes(run: Recording) -> list[tuple[Pass, Any]]:
    """Passes that differ in their one step alone, as the turns of a loop do, are given once with all those steps."""
    alike: dict[object, tuple[Pass, list[Any]]] = {}
    for record in run.passes:
        is_plain = record.taken is None and not record.steps.ndim and len(record.items) <= _FEW_ITEMS
        key = (record.launch, record.sites, record.items.tobytes()) if is_plain else record.tick
        alike.setdefault(key, (record, []))[1].append(record.steps)
    return list(alike.values())


def _grid(sites: tuple[int, ...], steps: Any, weights: Array) -> Array:
    """The columns of `_Events` for every site in every step. There is one weight, or one for each step."""
    grid = np.empty((3, len(steps), len(sites)), np.int64)
    grid[0], grid[1], grid[2] = sites, np.asarray(steps)[:, None], weights[:, None]
    return grid.reshape(3, -1)


class Counts:
    """Each name in DEFINITIONS is an attribute, worked out on first use."""

    def __init__(
        self, run: Recording, warp_width: int | None = None, banks: int = 32, segment_bytes: int = 128
    ) -> None:
        self.warp_width = run.schedule.warp_width if warp_width is None else warp_width
        self.banks, self.segment_bytes, self._run = banks, segment_bytes, run
        self._hardware = Hardware(self.warp_width, banks, segment_bytes)
        self._group_sizes = np.array([launch.group_size for launch in run.launches], np.int64)

    def __getattr__(self, name: str) -> Any:
        if name not in DEFINITIONS:
            raise AttributeError(f"There is no count called {name!r}. The counts are {', '.join(DEFINITIONS)}.")
        value = self.__dict__[name] = self._total(name)
        return value

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *DEFINITIONS]

    def __repr__(self) -> str:
        return f"Counts({', '.join(f'{name}={round(value, 3)}' for name, value in self.as_dict().items())})"

    @property
    def summary(self) -> str:
        return f"{plural(self.useful_combines, 'combination')}, depth {self.depth}, {plural(self.barriers, 'barrier')}."

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in DEFINITIONS}

    @cached_property
    def by_step(self) -> dict[int, dict[str, Any]]:
        return self._table(None, self._run.steps)

    @cached_property
    def by_line(self) -> dict[tuple[str, int], dict[str, Any]]:
        """What a header does is counted on the line of the kernel's file that calls it."""
        run, files = self._run, dict(self._files())
        places = [(files.get(index, site.file), site.main_line) for index, site in enumerate(run.sites)]
        lines = {place: index for index, place in enumerate(sorted(set(places)))}
        table = self._table(np.array([lines[place] for place in places], np.intp), len(lines))
        return {place: table[index] for place, index in lines.items() if index in table}

    def _files(self) -> set[tuple[int, str]]:
        blocks = {(record.sites, record.launch) for record in self._run.passes}
        return {(site, self._run.plan.launches[launch].source.name) for sites, launch in blocks for site in sites}

    def _total(self, name: str) -> Any:
        if name in ("steps", "launches"):
            return self._run.steps if name == "steps" else len(self._run.launches)
        if name.endswith("_work"):
            return self._work[name]
        return self._column(name, np.zeros(len(self._run.sites) or 1, np.intp), 1)[0]

    def _table(self, rows_of_sites: Array | None, size: int) -> dict[int, dict[str, Any]]:
        names = [name for name in DEFINITIONS if name not in ("steps", "launches") and not name.endswith("_work")]
        rows = zip(*(self._column(name, rows_of_sites, size) for name in names), strict=True)
        return {index: dict(zip(names, row, strict=True)) for index, row in enumerate(rows) if any(row)}

    def _column(self, name: str, rows_of_sites: Array | None, size: int) -> list[Any]:
        """One count for each step, or for each row that the sites are assigned to."""
        ratios = {"lane_use": ("active_lanes", "lanes"), "transactions_per_request": ("transactions", "requests")}
        if name in ratios:
            pairs = zip(*(self._column(part, rows_of_sites, size) for part in ratios[name]), strict=True)
            return [above / below if below else 0.0 for above, below in pairs]
        events, result = self._find(name), np.zeros(size, np.int64)
        gather = np.maximum if name in ("depth", "atomic_contention") else np.add
        gather.at(result, events.step if rows_of_sites is None else rows_of_sites[events.site], events.weight)
        return list(result.tolist())

    def _find(self, name: str) -> _Events:
        run = self._run
        nodes, accesses, syncs = run.nodes, run.accesses, run.syncs
        match name:
            case "useful_combines":
                return _events(nodes, provenance.useful(run))
            case "combines":
                return _events(nodes, nodes["kind"] == NodeKind.COMBINE)
            case "depth":
                return _events(nodes, provenance.depths(run) * provenance.useful(run))
            case "barriers":
                return _events(syncs, syncs["kind"] == SyncKind.BARRIER)
            case "shuffles":
                # CUDA shuffles 32 lanes at once, also where the lesson's warps are narrower.
                warps = -(syncs["count"] // -self.warp_width) * (syncs["kind"] == SyncKind.SHUFFLE)
                return _events(syncs, warps + (syncs["kind"] == SyncKind.COLLECTIVE))
            case "global_reads" | "local_reads":
                return _events(accesses, in_space(run, name.split("_")[0]) & (accesses["kind"] < Access.WRITE))
            case "global_writes" | "local_writes":
                return _events(accesses, in_space(run, name.split("_")[0]) & (accesses["kind"] == Access.WRITE))
            case "atomics":
                return _events(accesses, accesses["kind"] >= Access.ATOMIC)
            case "retries":
                return _events(accesses, accesses["kind"] == Access.FAILED_SWAP)
            case "atomic_contention":
                return self._contention()
            case "transactions" | "requests":
                return self._global_traffic[name]
            case "bank_conflicts":
                return self._bank_conflicts
        return self._lanes[name]

    def _contention(self) -> _Events:
        atomic = self._run.accesses["kind"] >= Access.ATOMIC
        rows = self._run.accesses[atomic]
        copy = np.where(in_space(self._run, "local")[atomic], rows["item"] // self._group_sizes[rows["launch"]], 0)
        _, cells = classes(rows["launch"], rows["region"], copy, rows["offset"])
        return _events(rows, np.bincount(cells)[cells])

    @cached_property
    def _global_traffic(self) -> dict[str, _Events]:
        requests = Requests(self._run, "global", self._hardware)
        return {"requests": _events(requests.firsts), "transactions": _events(requests.firsts, requests.cost)}

    @cached_property
    def _bank_conflicts(self) -> _Events:
        requests = Requests(self._run, "local", self._hardware)
        return _events(requests.firsts, requests.cost - requests.least)

    @cached_property
    def _lanes(self) -> dict[str, _Events]:
        found: dict[str, list[Array]] = {"active_lanes": [], "lanes": [], "divergent_warps": []}
        for record, steps in _repeated_passes(self._run):
            group_size, sites = int(self._group_sizes[record.launch]), record.sites
            starts = np.flatnonzero(np.diff(self._hardware.warp_of(record.items, group_size), prepend=-1))
            active = np.diff(starts, append=len(record.items))
            parted = np.zeros(len(starts), bool)
            if record.taken is not None:
                taken = np.unpackbits(record.taken, count=len(record.items))
                parted = np.add.reduceat(taken, starts, dtype=int) % active > 0
            if record.steps.ndim:
                steps, warps = np.unique(record.steps[starts], return_inverse=True)
            else:
                warps = np.zeros(len(starts), np.intp)
            found["active_lanes"].append(_grid(sites, steps, np.bincount(warps, active)))
            found["lanes"].append(_grid(sites, steps, np.bincount(warps) * min(self.warp_width, group_size)))
            found["divergent_warps"].append(_grid(sites[-1:], steps, np.bincount(warps, parted)))
        return {name: _Events(*np.hstack([np.zeros((3, 0), np.int64), *rows])) for name, rows in found.items()}

    @cached_property
    def _work(self) -> dict[str, Any]:
        nodes = self._run.nodes[self._run.nodes["kind"] == NodeKind.COMBINE]
        firsts = np.cumsum([0, *(launch.group_size * launch.groups for launch in self._run.launches)])
        work = np.bincount(firsts[nodes["launch"]] + nodes["item"], minlength=max(firsts[-1], 1))
        return {"least_work": int(work.min()), "mean_work": float(work.mean()), "most_work": int(work.max())}
