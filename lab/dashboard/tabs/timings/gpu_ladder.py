"""Harris's ladder as a GPU would run it, beside the times of a real device."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from itertools import pairwise

from lab.dashboard.widgets.parts import note
from lab.plan import Language
from lab.report import say, word, worded
from lab.timing.estimates import Gpu
from lab.timing.ladder import HARRIS_GROUP_SIZE, HARRIS_SIZE, RUNGS, rung_estimates
from lab.timing.report import duration
from lab.views.estimates import bar_table, warnings
from lab.views.timings import Shown, raised

_WHY = say(
    "A GPU pays for instructions, idle lanes and bank conflicts in every warp, while a CPU has no warps and no banks "
    "and runs each <group> as a loop on one core, so the two gain from different rungs."
)


def ladder_beside(gpu: Gpu, runs: Sequence[Shown], language: Language) -> str:
    """The first of the runs gives the measured times."""
    estimates, beside = rung_estimates(gpu, language), {}
    groups = word("groups", language)
    gain = estimates[0].seconds / estimates[-1].seconds
    finding = f"Rung 7 is {gain:.1f} times as fast as rung 1 on the {gpu}, by estimate"
    setup = f"{raised(HARRIS_SIZE)} 32-bit integers in {groups} of {HARRIS_GROUP_SIZE}"
    sources = f"Hatched bars and times with ≈ are estimates, for {setup}."
    for shown in runs[:1]:
        seconds, kind, first = [row.time.median for row in shown.rows], shown.run.setup.kind.upper(), shown.rows[0]
        title = f"Recorded on another {kind}" if shown.is_recorded else f"Measured on this {kind}"
        beside[escape(title)] = [duration(time) for time in seconds]
        beside["Its gain"] = [
            "",
            *(f"{before / time:.2f}×" for before, time in pairwise(seconds)),
        ]
        finding += f", and {seconds[0] / seconds[-1]:.1f} times as fast on the {kind}"
        sources += f" {shown}: {first.problem}, {raised(first.size)} elements in {groups} of {first.group_size}."
    rungs = {f"{k} {rung}": estimate for k, (rung, estimate) in enumerate(zip(RUNGS, estimates, strict=True), 1)}
    words = f"<p><b>{escape(finding)}.</b> {worded(_WHY, language)}</p>"
    return f"{words}{bar_table(rungs, beside)}{note(sources)}{warnings(estimates)}"
