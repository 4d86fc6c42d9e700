"""Says what the values that the host reads back hold: "the sum of x[0..4863], of 5,000"."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lab.analysis.findings import listing
from lab.hosts.cuda.causes import name_spans
from lab.hosts.native.ledger import Account, Ledger
from lab.hosts.watch.calls import Place
from lab.hosts.watch.lineage import Lineage, name_inputs
from lab.hosts.watch.ranges import Ranges, Runs
from lab.report import join, say

_FOLDS = {"+": "sum", "*": "product", "min": "minimum", "fmin": "minimum", "max": "maximum", "fmax": "maximum"}


class Read(NamedTuple):
    """Neighbouring cells, with their marks and the launches that wrote them as they were then."""

    place: Place
    account: Account
    name: str
    first: int
    marks: Runs
    writers: list[int]


def holding(read: Read, lineage: Lineage, ledger: Ledger) -> str:
    count = read.marks.size
    cells = name_spans(read.name, Ranges.one(read.first, count), 1)
    start = say("On line {line}, the host reads {cells}", line=read.place.line, cells=cells)
    launch = ledger.launches[read.writers[-1]]
    sources = [
        say("{cells}, of {count:,}", cells=account.stored.name_cells(where), count=account.stored.cells)
        for account, where in launch.read.items()
        if account.stored.cells > 1
    ]
    reads = say("reads {inputs}", inputs=listing(sources)) if sources else "reads no array"
    if count == 1 and (held := _held(read.marks, lineage, is_alone=True)):
        return say("{start}: {held}.", start=start, held=held)
    if count > 1 and (inputs := lineage.inputs(read.marks)):
        together = name_inputs(inputs, with_repeats=False, with_totals=True)
        parts = [
            say("element {k} is {held}", k=read.first + k, held=held)
            for k in sorted({0, 1, count - 1})
            if (held := _held(read.marks.gather(Ranges.one(k, 1)), lineage, is_alone=False))
        ]
        return say("{start}: {parts}. Together they hold {all}.", start=start, parts=join("; ", parts), all=together)
    return say(
        "{start}. That comes from {launch}, which {reads}.", start=start, launch=str(launch.started), reads=reads
    )


def _held(mark: Runs, lineage: Lineage, is_alone: bool) -> str:
    """Empty if that is not known.

    What loses a comparison in an `if` leaves no trace. So of a single result, a part of the input is only named if
    arithmetic has combined it.
    """
    operators: set[str] = set()
    if (inputs := lineage.inputs(mark, operators)) is None:
        return ""
    folds = {_FOLDS.get(operator) for operator in operators}
    is_partial = not inputs or any(len(cells) < buffer.size for buffer, cells in inputs.items())
    if is_alone and is_partial and folds <= {"minimum", "maximum"}:
        return ""
    if not inputs:
        return "a value that no input went into" if np.all(mark.values > 0) else "garbage"
    named = name_inputs(inputs, with_repeats=folds in ({"sum"}, {"product"}), with_totals=is_alone)
    if not folds or (None not in folds and len(folds) == 1 == sum(map(len, inputs.values()))):
        return named if folds <= {"minimum", "maximum"} else say("computed from {named}", named=named)
    if folds == {"sum", "product"}:
        return say("a sum with products, of {named}", named=named)
    if len(folds) == 1 and (fold := folds.pop()):
        return say("the {fold} of {named}", fold=fold, named=named)
    return say("computed from {named}", named=named)
