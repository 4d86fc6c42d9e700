"""Follows a result that differs from a known value to where it went wrong.

Each cause is a function of the `Inquiry` that gives a finding or None. Most of them change the recorded arithmetic
in one way, and speak only if the known values then come out.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from lab.analysis.diagnosis.formula import start_value, unfinished, wrong_count, wrong_operation
from lab.analysis.diagnosis.lanes import lane_without_partner, lane_without_total
from lab.analysis.diagnosis.numerics import not_finite, precision
from lab.analysis.diagnosis.partial import wrong_total
from lab.analysis.diagnosis.positions import misplaced, wrong_winner
from lab.analysis.diagnosis.scales import function_of_parts, unfinished_total, wrong_scale, wrong_terms
from lab.analysis.diagnosis.trail import Difference, Inquiry
from lab.analysis.findings import Finding
from lab.report import join
from lab.simulator.recording import Recording

Cause = Callable[[Inquiry], Finding | None]

OF_ARITHMETIC: tuple[Cause, ...] = (
    *(precision, not_finite, wrong_count, unfinished),
    *(wrong_terms, function_of_parts, wrong_operation, unfinished_total),
)
"""These apply even if a result is known to hold the right inputs."""
CAUSES: tuple[Cause, ...] = (
    *(wrong_winner, start_value, wrong_total, misplaced, lane_without_total, lane_without_partner),
    *(*OF_ARITHMETIC, wrong_scale),
)


def follow(run: Recording, detailed: Recording, difference: Difference, causes: Iterable[Cause]) -> Finding | None:
    inquiry = Inquiry(run, detailed, difference)
    finding = next(filter(None, (cause(inquiry) for cause in causes)), None)
    if finding is None:
        return None
    message = join(" ", [difference.sentence, finding.message])
    return replace(finding, message=message, output=(difference.buffer, inquiry.cell))
