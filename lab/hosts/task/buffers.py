"""What each buffer of a kernel is for: which are inputs, how large they are, and where a task's results lie."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lab.analysis.findings import listing
from lab.errors import LabError
from lab.hosts.purpose.history import History
from lab.hosts.purpose.normalising import epsilon, weight_and_bias
from lab.hosts.purpose.purpose import Measure, Purpose, Purposes
from lab.hosts.task.probe import PROBED_GROUPS, Probe, named, pointers
from lab.hosts.task.reading import Reading
from lab.report import option, say
from lab.runs.kernel import NORMS


def with_inputs(reading: Reading, trial: Probe, chosen: str | None) -> Reading:
    """The buffers whose data the kernel uses. One that it also writes counts only if much of the data is there."""
    kernel, task = reading.kernel, reading.task
    consumed = {name: len(trial.consumed(name)) for name in pointers(kernel)}
    read_only = [name for name, cells in consumed.items() if cells and not len(trial.written(name))]
    least = max([PROBED_GROUPS, *(2 * consumed[name] for name in read_only)])
    inputs = [name for name, cells in consumed.items() if name in read_only or cells > least]
    inputs.sort(key=lambda name: (name != chosen, -consumed[name]))
    if task is None or task in NORMS:
        return replace(reading, inputs=tuple(dict.fromkeys(filter(None, [chosen, *inputs]))))
    rivals = [name for name in inputs if name in read_only or name == inputs[0]]
    if not chosen and len(rivals) > 1 and len(pointers(kernel)) > 2:
        raise LabError(
            say(
                "{kernel} reads {inputs}, and a task has one input. Choose it with <--input>, and the others hold "
                "zeros. Or describe the launch, where a map can combine several inputs.",
                kernel=kernel.name,
                inputs=listing(rivals),
            )
        )
    unwritten = min(pointers(kernel), key=lambda name: len(trial.written(name)) > 0)
    return replace(reading, inputs=(chosen or next(iter(inputs), unwritten),))


def with_cells(reading: Reading, trial: Probe, n: int) -> Reading:
    """A buffer that is used as far as the input is as large. Of any other, the size is not known."""
    names = pointers(reading.kernel)
    alike = [name for name in names if name in reading.inputs[:1] or trial.extent(name) == n]
    written = frozenset(name for name in names if len(trial.written(name)))
    # Offsets say where each part begins, and one more says where the last one ends.
    cells = {name: (1, 0, int(trial.extent(name) == n + 1 and trial.only_steers(name))) for name in alike}
    return replace(reading, cells=cells, written=written)


def with_task(reading: Reading, trial: Probe, n: int, groups: int, chosen: str | None, op: object) -> Reading:
    task, source = str(reading.task), reading.inputs[0]
    output = chosen or _the_output(reading, trial)
    written, is_in_place = trial.written(output), output == source
    purpose, cells = Purpose(task, op, source, output), (1, 0, 0)
    length = Measure(reading.tile)
    if reading.shape or (task in NORMS and reading.has_count):
        length = Measure.of(reading.shape[1] if reading.shape else n, trial.run.plan)
    if task == "columns" and not reading.shape:
        raise LabError(f"No number of {reading.kernel.name} says how long a row is. Describe the launch.")
    if task.endswith("scan"):
        return _with_scan(reading, trial, replace(purpose, length=length), groups)
    if task in NORMS:
        purpose = _norm(reading, trial, replace(purpose, length=length))
    elif task in ("rows", "columns"):
        purpose, cells = replace(purpose, length=length), (0, 0, 0)
        reading = reading if reading.shape else replace(reading, whole_groups_reason=say("each <group> takes a row"))
    elif is_in_place:
        last = trial.cells(output, trial.stores(output, groups - 1)[-1:]).tolist()
        if task == "total":
            purpose = replace(purpose, first=-1 if last == [n - 1] and n > 1 else 0)
        else:
            purpose = replace(purpose, first=0, step=reading.tile)
    elif task == "total":
        cells = (0, 0, 1)
        if len(written) > 1 and len(trial.read(output)) > 1:  # It works there, and leaves the result in the first cell.
            cells = (1, 0, 0) if written[-1] >= groups else (0, 1, 0)
    else:
        each = len(written) // groups
        combines = each > 1 and (reading.loops or 2 * each <= n // groups) and trial.extent(output) == each * groups
        cells = (0, each if combines else 1, 0)
    return replace(reading, purposes=Purposes((purpose,)), cells={**reading.cells, output: cells})


def _with_scan(reading: Reading, trial: Probe, scan: Purpose, groups: int) -> Reading:
    """With a further output that gets one value from each group, it is a scan of each block and their totals."""
    others = (name for name in pointers(reading.kernel) if name != scan.output and name not in reading.inputs)
    totals = [name for name in others if trial.extent(name) == groups and not len(trial.read(name))]
    cells, known = (
        {**reading.cells, scan.output: (1, 0, 0)},
        [scan if "block" in scan.task else replace(scan, length=None)],
    )
    if len(totals) == 1 and not reading.shape:
        cells[totals[0]] = 0, 1, 0
        known = [replace(scan, task="block-" + scan.task.removeprefix("block-"))]
        known.append(replace(scan, task="block-totals", output=totals[0]))
    return replace(reading, purposes=Purposes(tuple(known)), cells=cells)


def _norm(reading: Reading, trial: Probe, purpose: Purpose) -> Purpose:
    history = History(trial.run, trial.run.plan.buffer(purpose.output))
    if purpose.task == "softmax" or not history.held or not purpose.length:
        return purpose
    if (fields := weight_and_bias(history, purpose.length.value)) is None:
        raise LabError(f"{reading.kernel.name} reads more than rows, a weight and a bias. Describe the launch.")
    given = [reading.numbers[name] for name, slot in named(reading.kernel).items() if slot.type.kind == "scalar"]
    added = epsilon(history) or next((value for value in given if isinstance(value, float)), 0.0)
    return replace(purpose, more=fields | {"epsilon": added}, others=tuple(fields.values()))


def _the_output(reading: Reading, trial: Probe) -> str:
    """It is the input if there is no other buffer, or if the kernel leaves a result for each input there."""
    kernel, source, is_dense = reading.kernel, reading.inputs[0], str(reading.task).endswith(("scan", *NORMS))
    others = [name for name in pointers(kernel) if name not in reading.inputs and not _is_twin(trial, name, source)]
    written = {name: len(trial.written(name)) for name in others}
    variables = [array.name for array in kernel.arrays if array.space == "global" and trial.receives_input(array.name)]
    if variables and not others and not len(trial.written(source)):
        raise LabError(
            f"{kernel.name} leaves its result in the variable {variables[0]}, and a task's output is a parameter. "
            f"Describe the launch, with an output buffer that is called {variables[0]}."
        )
    if not others or (is_dense and 0 < 2 * max(written.values()) < len(trial.written(source))):
        return source
    fitting = [name for name in others if trial.receives_input(name)] or [n for n in others if written[n]] or others
    best = (min if reading.task == "total" else max)(written[name] for name in fitting)
    if len(fitting := [name for name in fitting if written[name] == best]) > 1:
        raise LabError(
            say(
                "The result of {kernel} could be in {fitting}. Say which with {output}, or describe the launch.",
                kernel=kernel.name,
                fitting=listing(fitting, last="or"),
                output=option("output"),
            )
        )
    return fitting[0]


def _is_twin(trial: Probe, name: str, source: str) -> bool:
    """Whether the kernel works on it in place, just as it does on the input."""
    is_alike = all(np.array_equal(cells(name), cells(source)) for cells in (trial.read, trial.written))
    return is_alike and len(trial.written(source)) > 0 and not trial.receives_input(name)
