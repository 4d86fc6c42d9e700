"""Names the other readings of a kernel, each with the option that chooses it. They are shown only if it fails."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from lab.hosts.task import parameters, shape
from lab.hosts.task.probe import Probe, named, pointers
from lab.hosts.task.reading import Number, Reading
from lab.hosts.task.uses import is_a_guard, is_used
from lab.report import option, say
from lab.runs.kernel import queries


def of_launch(reading: Reading, is_swept: bool) -> Iterator[str]:
    ids = (query.dimension for query in queries(reading.kernel) if query.name.endswith("_id"))
    axes = {int(axis) for axis in ids if isinstance(axis, np.generic)} - {0}
    is_flattened = axes == {1, 2} and reading.source.language == "cuda"  # As by thread_rank(), for any shape.
    if axes and not is_flattened:
        yield "The kernel uses a second dimension, and was launched in one. For two, describe the launch."
    if reading.has_count and is_swept and reading.inputs and not reading.whole_groups_reason:
        yield from _of_count(reading)


def _of_count(reading: Reading) -> Iterator[str]:
    tile, cut = reading.tile, reading.tile // 2 + 2 * reading.components
    taken = len(shape.probe(reading, cut, 1).consumed(reading.inputs[0])) if cut < tile else cut
    if abs(taken - cut) <= 1:
        if shape.needs_a_power_of_two(reading):
            yield say(
                "If the host always gives it a power of two as its count, give one, as with {size}.",
                size=option("n", tile),
            )
        return
    doubtful = parameters.doubtful_counts(reading.numbers)
    for name in (name for name, role in reading.numbers.items() if role is Number.COUNT and name not in doubtful):
        slot = named(reading.kernel)[name]
        if taken == tile and is_used(reading.kernel, slot) and not is_a_guard(reading.kernel, slot):
            yield say(
                "{name} guards no load. If it counts the inputs of one <group>, give {argument}.",
                name=name,
                argument=option("arg", f"{name}={tile}"),
            )
            return
    yield (
        say(
            "The kernel does not stop reading exactly at its count. If the host always gives it whole <groups>, give "
            "such a size, as with {size}.",
            size=option("n", tile * (1 if reading.is_one_group else 4)),
        )
    )
    for name in doubtful:
        yield say(
            "If {name} is not the number of inputs, give its value with {argument}.",
            name=name,
            argument=option("arg", f"{name}=VALUE"),
        )


def of_task(reading: Reading, trial: Probe) -> Iterator[str]:
    """The kernel may be one of several launches that do the task together."""
    others = [name for name in pointers(reading.kernel) if name not in (*reading.inputs, reading.output)]
    if unfilled := [name for name in others if len(trial.read(name)) and not len(trial.written(name))]:
        yield (
            say(
                "The kernel reads {unfilled}, which was given zeros. If an earlier launch fills it, describe both "
                "launches, or check one <group> with <--groups 1>.",
                unfilled=unfilled[0],
            )
        )
    elif str(reading.task).endswith("scan") and not reading.block_totals and _groups_keep_apart(reading, trial):
        yield (
            say(
                "No <group> reads anything of another's. If each is meant to scan only its own inputs, check one with "
                '<--groups 1>, or all with "factors" in a launch description.'
            )
        )


def _groups_keep_apart(reading: Reading, trial: Probe) -> bool:
    def share_a_cell(name: str) -> bool:
        return bool(np.isin(trial.read(name, 1), trial.cells(name, trial.accesses(name, 0))).any())

    return not reading.is_one_group and not trial.has_atomics and not any(map(share_a_cell, pointers(reading.kernel)))
