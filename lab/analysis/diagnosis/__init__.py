"""Explains a wrong output by the inputs that it holds. Only a wrong output on real data gets here.

Each cause is a function of the `Evidence` that gives a finding or None. It states the facts and the rule that
they break, and no recipe: that is for `lab/repairs/`, which tries one first. `known.py` has the causes for results
of which only the value is known.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lab.analysis.diagnosis import values
from lab.analysis.diagnosis.evidence import Evidence, Mismatch
from lab.analysis.diagnosis.missed import missed
from lab.analysis.diagnosis.operators import grouping, operator, order, wrong_combination
from lab.analysis.diagnosis.surplus import left_over, overlap, repeated, root_not_cleared, shifted, strangers
from lab.analysis.findings import Finding
from lab.analysis.outputs import never_written
from lab.problem import Fold
from lab.report import join
from lab.simulator.machine.recorder import UNWRITTEN
from lab.simulator.recording import Recording

__all__ = ["Mismatch", "diagnose"]

_USUAL = (
    *(root_not_cleared, shifted, left_over, strangers, overlap, missed, grouping, repeated),
    *(values.loss, values.narrow, values.start, values.start_value, values.identity, operator),
)
# Repeats cannot change a minimum, and the wrong start that wins it hides all else.
_IDEMPOTENT = (
    *(root_not_cleared, shifted, values.start, values.identity),
    *(left_over, strangers, operator, values.loss, missed),
)
_LAST = (order, wrong_combination, values.altered)


def diagnose(
    run: Recording, mismatch: Mismatch, fold: Fold, otherwise: Callable[[], Finding | None] = lambda: None
) -> Finding:
    """`otherwise` is asked if the inputs explain nothing."""
    tags = run.final_tags[mismatch.buffer][list(mismatch.cells)]
    if (tags == UNWRITTEN).any():
        return never_written(run, mismatch.buffer, np.asarray(mismatch.cells)[tags == UNWRITTEN].tolist())
    evidence = Evidence(run, mismatch, fold)
    findings = (cause(evidence) for cause in (*(_IDEMPOTENT if fold.idempotent else _USUAL), *_LAST))
    finding = next(filter(None, findings), None)
    if finding is None and (followed := otherwise()):
        return followed
    finding = finding or values.unexplained(evidence)
    return replace(
        finding,
        message=join(" ", [mismatch.sentence, finding.message]),
        missed=tuple(evidence.absent),
        repeated=tuple(evidence.twice),
        output=(mismatch.buffer, int(mismatch.cells[0])),
    )
