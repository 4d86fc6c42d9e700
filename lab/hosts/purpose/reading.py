"""Reads the purpose of each output from two recorded runs of a plan, on different data."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lab.analysis import provenance
from lab.analysis.findings import listing
from lab.analysis.losses import behind
from lab.analysis.outputs import name_inputs
from lab.errors import LabError
from lab.floats import is_float
from lab.hosts.purpose.history import History
from lab.hosts.purpose.normalising import normalised
from lab.hosts.purpose.purpose import Measure, Purpose, Purposes
from lab.plan import Array, Buffer, Plan
from lab.report import say
from lab.simulator import Recording, fits_a_recording, record
from lab.simulator.recording import Access

_LEAST_RUN = 8
"""A kernel that reads shorter runs of cells takes a column, a diagonal or a field on purpose."""
_USUAL_DIVISOR = 4
"""A formula may well have such a number, as half a sum of squares does."""
_MOST_SAMPLED = 16
_MOST_NODES = 1_500_000


def read_purposes(plan: Plan, ticks: int | None = None) -> Purposes | None:
    """None if the plan does not run to its end. It should have whole groups, and more than one."""
    try:
        if not fits_a_recording(plan):
            return None
        first = record(_on_own_data(plan, is_signed=False), ticks=ticks)
        if not first.finished or len(first.nodes) > _MOST_NODES:
            return None
        second = record(_on_own_data(plan, is_signed=True), ticks=ticks)
    except LabError:
        return None
    known, remarks, is_steady = [], [], second.finished and _same_course(first, second)
    for output in (buffer for buffer in plan.buffers if buffer.is_output):
        if not (history := History(second if is_steady else first, output)).held:
            continue
        purpose = _purpose(history) if is_steady or history.op in ("min", "max") else None
        # A maximum may skip work that cannot change it. It must then be the same maximum on other data.
        if purpose and not is_steady:
            other = History(second, output) if second.finished else None
            term = other.term if other and other.held and other.op == history.op else None
            purpose = purpose if term == history.term and not second.faults else None
        if purpose:
            known.append(purpose)
        else:
            remarks.append(_remark(history))
    return Purposes(tuple(_with_block_totals(known, first)), tuple(remarks), is_steady and bool(remarks))


def _on_own_data(plan: Plan, is_signed: bool) -> Plan:
    """The second set has zeros and negative values, which show a condition or an `abs`."""
    random = np.random.default_rng(int(is_signed))

    def filled(buffer: Buffer) -> Buffer:
        if not buffer.is_input or buffer.dtype.names:
            return buffer
        values = random.integers(1, 10, buffer.size) - random.random(buffer.size) / 2 * is_float(buffer.dtype)
        if is_signed:
            values *= random.choice([-1 if buffer.dtype.kind != "u" else 1, 0, 1], buffer.size, p=[0.45, 0.1, 0.45])
        return replace(buffer, data=values.astype(buffer.dtype))

    return replace(plan, buffers=tuple(map(filled, plan.buffers)))


def _same_course(first: Recording, second: Recording) -> bool:
    """Whether the data has no say in which inputs are combined where."""

    def course(run: Recording) -> list[Array]:
        joins, rows = run.nodes[provenance.useful(run)], run.accesses[run.accesses["kind"] != Access.FAILED_SWAP]
        read = np.unique(
            (rows["region"].astype(np.int64) << 32 | rows["offset"])[rows["region"] < len(run.plan.buffers)]
        )
        return [np.bincount(joins["symbol"]), read, *(tags >= run.first_node for tags in run.final_tags.values())]

    return all(map(np.array_equal, course(first), course(second)))


def _purpose(history: History) -> Purpose | None:
    run, source, output = history.run, history.source, history.output
    if source.dtype.names or output.dtype.names or "b" in (source.dtype.kind, output.dtype.kind):
        return None
    if (count := _count(history)) is None or _reads_a_table(run) or _is_too_coarse(history):
        return None
    if history.term is None:
        found = normalised(history, count, _block_length(history, count))
    else:
        found = _scan(history, count) or _reduction(history, count)
        if found and history.term != "{x}":
            text = history.term.format(x=source.name, y=list(history.held)[-1])
            found = replace(found, more={"map": text}, others=tuple(history.held)[1:])
        if found and history.divisor != 1:
            found = replace(found, more={**found.more, "op": "mean"}) if _is_a_mean(history, found, count) else None
    measure = Measure.of(count, run.plan)
    return replace(found, count=measure) if found and (measure.kernel or count < source.size) else found


def _is_a_mean(history: History, found: Purpose, count: int) -> bool:
    """Nobody means to divide by the number of groups. A second launch does so if it takes that for the count."""
    if found.task in ("rows", "columns") and found.length:
        return history.divisor == (found.length.value if found.task == "rows" else count // found.length.value)
    stated, groups = _arguments(history.run.plan), history.run.launches[0].groups
    is_by_groups = history.divisor == groups > _USUAL_DIVISOR and {count, groups} <= stated
    return found.task == "total" and (history.divisor == count or (is_by_groups and count // groups not in stated))


def _arguments(plan: Plan) -> set[int]:
    return {int(value) for launch in plan.launches for value in launch.args if isinstance(value, np.integer)}


def _count(history: History) -> int | None:
    """The inputs that the plan should take. None if it seems to take only some on purpose."""
    read, size, stated = history.read, history.source.size, _arguments(history.run.plan)
    if not len(read):
        return None
    runs = np.split(read, np.flatnonzero(np.diff(read) > 1) + 1)
    is_pitched = len(runs) > 1 and (len(runs[0]) < _LEAST_RUN or {len(runs[0]), runs[1][0] - runs[0][0]} & stated)
    if is_pitched or (read[0] and (read[0] in stated or read[0] > 1)):
        return None
    # A buffer may have room for more than the count, and an exclusive scan need not read its last input.
    counts = [value for value in stated if read[-1] < value <= size and value - read[-1] <= 2]
    return size if size in stated else max(counts, default=size)


def _reads_a_table(run: Recording) -> bool:
    """Flags or offsets that the host has set may decide which inputs count."""
    for region, buffer in enumerate(run.plan.buffers):
        kinds = run.accesses["kind"][run.accesses["region"] == region]
        is_table = not buffer.is_input and buffer.data is not None and len(kinds) and kinds.max() < Access.WRITE
        if is_table and buffer.dtype.kind in "iub":
            return True
    return False


def _is_too_coarse(history: History) -> bool:
    """Floats that are turned into whole numbers, or are added in halves and stored wider, follow no usual bound."""
    output, nodes = history.output.dtype, history.run.nodes[history.is_own]
    in_halves = np.isin(nodes["type"], [ord("e"), ord("E")]).any() and output.itemsize > 2
    return (is_float(history.source.dtype) and not is_float(output)) or bool(in_halves and history.op == "sum")


def _block_length(history: History, count: int) -> int | None:
    """Of the equal runs of inputs that the plan keeps apart. Sums that reach no output join inputs too."""
    run = history.run
    others = [run.final_tags[b.name] for b in run.plan.buffers if b.is_output and b.name != history.output.name]
    starts = history.starts_of_blocks(behind(run, np.concatenate([np.zeros(0, np.int32), *others])))
    length = int(starts[1]) if len(starts) > 1 else count
    return length if np.array_equal(starts, np.arange(len(starts)) * length) else None


def _scan(history: History, count: int) -> Purpose | None:
    run, name = history.run, history.output.name
    sampled = range(3, min(count, len(run.final_tags[name]), _MOST_SAMPLED))
    if 2 * len(history.cells) < min(count, len(history.read)):
        return None
    start, tags, reaches = run.input_tags[history.source.name].start, run.final_tags[name], []
    for cell in sampled:
        held = [tag - start for tag in provenance.inputs_of(run, tags[cell]) if 0 <= tag - start < count]
        reaches += [max(held) - cell] if len(held) > 2 else []
    task = {0: "inclusive-scan", -1: "exclusive-scan"}.get(max(set(reaches), key=reaches.count, default=1))
    if task is None or 2 * len(reaches) <= len(sampled) or not (length := _block_length(history, count)):
        return None
    if not history.is_made_together and (history.span(history.tags)[0] % length).any():  # A moving window.
        return None
    found = Purpose(task, history.op, history.source.name, name, first=0)
    if history.written[0] == 1 and history.written[-1] == count:  # The host keeps the first cell for a zero.
        found = replace(found, task="inclusive-scan", first=1)
    if length >= count:
        return found
    return replace(found, task=f"block-{found.task}", length=Measure.of(length, run.plan))


def _reduction(history: History, count: int) -> Purpose | None:
    run, cells, output = history.run, history.results, history.output
    found = Purpose("partials", history.op, history.source.name, output.name)
    low, high = history.span(run.final_tags[output.name][cells])
    if not len(cells) or 2 * len(cells) > count or provenance.depths(run)[history.is_own].max() < 2:
        return None
    if output.elements == 1:
        return replace(found, task="total")
    if _is_workspace(history):
        return _among_steps(history, found, count)
    if not history.is_made_together and len(cells) > 1 and len(history.loads) > 1.2 * len(history.read):
        return None  # Windows that overlap.
    if len(cells) == 1:
        return replace(found, task="total", first=int(cells[0]))
    if not np.array_equal(cells, cells[0] + np.arange(len(cells))) or cells[0]:
        return _among_steps(history, found, count)
    for width in sorted(_arguments(run.plan) - {0, 1, count}):
        if not count % width and len(cells) > 1:
            length, height = Measure.of(width, run.plan), count // width
            if len(cells) == height and _mostly((low // width == cells) & (high // width == cells)):
                return replace(found, task="rows", length=length, first=0)
            is_stated = height in _arguments(run.plan)
            if len(cells) == width and is_stated and _mostly((low % width == cells) & (high % width == cells)):
                return replace(found, task="columns", length=length, first=0)
    if len(cells) not in (1, _groups(history)) and _mostly((low == 0) & (high >= count - 1)):
        return replace(found, task="total", first=0)  # Each of several work-items stores it.
    return found


def _is_workspace(history: History) -> bool:
    return history.output.is_input or len(history.results) < len(history.cells)


def _groups(history: History) -> int:
    return history.run.launches[int(history.stores["launch"].max())].groups


def _among_steps(history: History, found: Purpose, count: int) -> Purpose | None:
    """One result for the last launch, or for each of its groups. It is the value that holds the most inputs."""
    run, cells, groups = history.run, history.results, _groups(history)
    tags = run.final_tags[history.output.name]
    low, high = history.span(tags[cells])
    tile = count // groups if len(cells) >= groups > 1 and (high - low).max() < count // groups else count
    own = cells[high < tile]
    if not len(own) or count % tile:
        return None
    cell = int(max(own[:_LEAST_RUN], key=lambda cell: len(provenance.inputs_of(run, tags[cell]))))
    if cell not in (0, tile - 1) or len(own) > _LEAST_RUN:
        return None
    if tile == count:
        return replace(found, task="total", first=-1 if cell else 0)
    return replace(found, first=cell, step=tile) if cell + tile in cells else None


def _mostly(holds: Array) -> bool:
    return bool(2 * holds.sum() > len(holds))


def _with_block_totals(known: list[Purpose], run: Recording) -> list[Purpose]:
    """Beside a scan of each block, one partial result for each block belongs to that block."""
    for scan in (purpose for purpose in known if purpose.task.startswith("block-")):
        assert scan.length
        blocks = -(-run.plan.buffer(scan.input).size // scan.length.value)
        for k, other in enumerate(known):
            is_beside = other.task in ("partials", "rows") and (other.input, other.step) == (scan.input, 0)
            if is_beside and len(History(run, run.plan.buffer(other.output)).cells) == blocks:
                known[k] = replace(other, task="block-totals", length=scan.length, first=0)
    rows = [purpose for purpose in known if purpose.is_by_rows]  # They come last, as they give the input two axes.
    flat = [one for one in known if one not in rows and not (rows and one.task.endswith(("scan", "block-totals")))]
    return flat + rows


def _remark(history: History) -> str:
    run, ends = history.run, (0, len(history.cells) - 1)
    end = max(ends, key=lambda k: len(provenance.inputs_of(run, history.tags[k])))
    held, rows = provenance.inputs_of(run, history.tags[end]), provenance.cone(run, history.tags[end])
    signs = sorted({run.names[k] for k in run.nodes["symbol"][rows[provenance.useful(run)[rows]]]})
    return say(
        "{name}[{cell}] is computed from {inputs}{joined}",
        name=history.output.name,
        cell=int(history.cells[end]),
        inputs=name_inputs(run, list(held)) or "no input",
        joined=f", combined with {listing(signs)}" if signs else "",
    )
