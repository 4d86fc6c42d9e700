"""Harris's ladder: what each rung changed, and what that bought in counts and in time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from html import escape

import panel as pn

from lab.analysis.requests import Hardware
from lab.dashboard.state.memory import Memory
from lab.dashboard.state.picks import Picks
from lab.dashboard.state.timings import Runs
from lab.dashboard.state.visitor import hardware_clash
from lab.dashboard.widgets import look
from lab.dashboard.widgets.choice import Choice
from lab.dashboard.widgets.estimate import gpu_menu
from lab.dashboard.widgets.glossary import count_title, explained, in_language
from lab.dashboard.widgets.latest import Latest
from lab.dashboard.widgets.parts import alert, column, heading, html, note, table
from lab.dashboard.widgets.stopwatch import Order, StopwatchView
from lab.dashboard.widgets.times import origins, plot_pane, tight
from lab.devices import Device, select_device
from lab.plan import Language
from lab.report import either, say, worded
from lab.strategies import get_strategy
from lab.timing.costs import COUNTED_SIZE, GPU_COSTS, gpu_costs
from lab.timing.estimates import DEFAULT_GPU, Estimate, Gpu, get_gpu
from lab.timing.ladder import (
    HARRIS_GROUP_SIZE,
    HARRIS_SETUP,
    HARRIS_WORKLOAD,
    RUNGS,
    harris_sweep,
    rung_estimates,
    rung_times,
)
from lab.timing.report import duration
from lab.translation import chosen_language, text_in
from lab.views.difference import difference
from lab.views.estimates import about, change
from lab.views.ladder import HARRIS_SECONDS, speedup_plot
from lab.views.timings import Shown

_STORY = (
    "In “Optimizing Parallel Reduction in CUDA”, Mark Harris improves one kernel six times. Each rung removes "
    "something that a GPU pays for. A CPU has no warps and no banks, so it ranks the rungs differently."
)
_SMALL_PRINT = (
    "The counts are no times: they come from traces of {size:,} elements in <groups> of {group_size}, with warps of "
    "{warp_width} lanes, {banks} banks and segments of {segment_bytes} bytes. A bold one differs from the rung before. "
    "Unrolling saves loop instructions, which they do not show. Harris's figures are his, for his own kernels "
    "({setup}), and the lab did not measure them. From rung 5 on he drops the last warp's barriers. {who} not allow "
    "that, so the lab keeps them."
)


class LadderView(pn.viewable.Viewer):
    """Shows a recorded run until the ladder is timed on `device`, and estimates for `gpu`."""

    def __init__(
        self,
        device: Device | str | None = None,
        gpu: Gpu | str = DEFAULT_GPU,
        *,
        runs: Runs | None = None,
        picks: Picks | None = None,
        memory: Memory | None = None,
        language: Language | None = None,
    ) -> None:
        super().__init__()
        self.device, self._runs = select_device(device), runs or Runs()
        self._counts: Sequence[Mapping[str, int]] = []
        self._shown: list[Shown] = []
        self._gpu, self._estimates = get_gpu(gpu), list[Estimate]()
        self._language, self._hardware = chosen_language(language), Hardware(self._gpu.warp_width)
        self._asked: object = None
        self._menu = gpu_menu(self._gpu, lambda name: self.turn_to(get_gpu(name)), lambda: self._gpu)
        self._menu.visible = picks is None  # The dashboard has one choice of hardware, in its sidebar.
        self._estimating, self._counting = (
            Latest(self._take_estimates, self._refuse),
            Latest(self._take_counts, self._refuse),
        )
        self._origins, self._plot = html(margin=0, css_classes=["lab-origins"]), plot_pane("lab-ladder-plot")
        self._table, self._difference = tight(css_classes=["lab-ladder"]), tight()
        steps = {f"{k} → {k + 1}": k for k in range(1, len(RUNGS))}
        self._step = pn.widgets.RadioButtonGroup(options=steps, stylesheets=[look.SECTIONS], margin=(0, 0, 6, 0))
        self._story = html(margin=(0, 16, 0, 0))
        self._stopwatch = StopwatchView("Time the ladder", self._order, self._runs, self._story, self._menu)

        Choice(picks or Picks(), "ladder.rung", self._step, self._show_step)
        self.turn_to(self._gpu, memory)
        self._runs.on_change(self._draw)

    def __panel__(self) -> pn.Column:
        change = html(heading("What each rung changed in the source"))
        return column(self._stopwatch, self._origins, self._table, self._plot, change, self._step, self._difference)

    async def measure(self) -> None:
        """As the button does."""
        await self._stopwatch.measure()

    def turn_to(self, gpu: Gpu, memory: Memory | None = None, language: Language | None = None) -> None:
        """The counts are for that GPU too, but for the banks and segments that `memory` states."""
        memory, self._language = memory or Memory(), language or self._language
        hardware = Hardware(gpu.warp_width, memory.banks or gpu.banks, memory.segment_bytes or gpu.sector_bytes)
        if self._asked != (gpu, hardware, self._language):
            self._asked, self._gpu, self._hardware = (gpu, hardware, self._language), gpu, hardware
            self._menu.value, self._counts = gpu.name, []
            self._story.object = f"<p>{explained(_STORY, self._language)}</p>"
            self._take_estimates([])
            simulated = "opencl" if hardware_clash(gpu, self._language) else self._language
            self._estimating.start(partial(rung_estimates, gpu, simulated))
            self._counting.start(partial(_count_rungs, hardware, simulated))

    def _take_estimates(self, estimates: list[Estimate]) -> None:
        self._estimates = estimates
        self._draw()
        self._show_step()

    def _order(self) -> Order:
        return Order([harris_sweep()], self.device)

    def _draw(self) -> None:
        self._shown = self._runs.shown(rung_times, rung_times)
        self._origins.object, self._plot.object = origins(self._shown), speedup_plot(self._shown, self._estimates)
        self._show_table()

    def _take_counts(self, counts: Sequence[Mapping[str, int]]) -> None:
        self._counts = counts
        self._show_table()

    def _refuse(self, message: str) -> None:
        self._show_table(alert(message))

    def _show_table(self, above: str = "") -> None:
        who = either("OpenCL does", cuda="Today's GPUs do")
        setup = {"size": COUNTED_SIZE, "group_size": HARRIS_GROUP_SIZE, "setup": HARRIS_SETUP, **vars(self._hardware)}
        small_print = note(worded(say(_SMALL_PRINT, who=who, **setup), self._language))
        self._table.object = above + _table(self._counts, self._shown, self._estimates, self._language) + small_print

    def _show_step(self) -> None:
        before, after = (get_strategy(rung) for rung in RUNGS[self._step.value - 1 :][:2])
        pair = self._estimates[self._step.value - 1 :][:2]
        reason = f"<p>On the {escape(self._gpu.name)}: <b>{escape(pair[1].against(pair[0]))}</b></p>" if pair else ""
        old, new = (text_in(self._language, rung.file) for rung in (before, after))
        self._difference.object = reason + difference(before.name, old, after.name, new)


def _count_rungs(hardware: Hardware, language: Language) -> list[dict[str, int]]:
    return [gpu_costs(rung, HARRIS_WORKLOAD, HARRIS_GROUP_SIZE, hardware, language) for rung in RUNGS]


def _table(
    counts: Sequence[Mapping[str, int]], runs: Sequence[Shown], estimates: Sequence[Estimate], language: Language
) -> str:
    """The times are those of the first run."""
    times = {"Recorded" if s.is_recorded else "Measured here": [r.time.median for r in s.rows] for s in runs[:1]}
    times["Published by Harris"] = HARRIS_SECONDS
    head = ["Rung, and what it changes", *(count_title(name, language) for name in GPU_COSTS)]
    head += [f"Estimated on the {escape(estimates[0].gpu.name)}", "Gain", "Because of"] if estimates else []
    head += [title for whose in times for title in (whose, "Gain")]
    rows = [
        [
            f"<b>{k + 1}</b> <code>{rung}</code> "
            f"<span class='note'>{escape(in_language(get_strategy(rung).idea, language))}</span>",
            *_count_cells(counts, k),
            *_estimate_cells(estimates[max(k - 1, 0) : k + 1]),
            *(cell for seconds in times.values() for cell in _time_cells(seconds, k)),
        ]
        for k, rung in enumerate(RUNGS)
    ]
    return table(head, rows, "figures")


def _count_cells(counts: Sequence[Mapping[str, int]], k: int) -> Iterator[str]:
    for name in GPU_COSTS:
        now, before = (counts[k][name], counts[max(k - 1, 0)][name]) if counts else (None, None)
        if now is None or before is None:
            yield "…"
        else:
            yield f"{now:,}" if now == before else f"<b>{'↓' if now < before else '↑'}&nbsp;{now:,}</b>"


def _estimate_cells(pair: Sequence[Estimate]) -> list[str]:
    """Of a rung, and of the one before it if there is one."""
    if len(pair) < 2:
        return [about(pair[0].seconds), "", ""] if pair else []
    return [about(pair[1].seconds), f"{pair[0].seconds / pair[1].seconds:.2f}×", change(pair[1], pair[0])]


def _time_cells(seconds: Sequence[float], k: int) -> tuple[str, str]:
    """The gain is over the rung before. Harris's figures keep all the digits that he gave."""
    time = f"{seconds[k] * 1e3:.3f} ms" if seconds is HARRIS_SECONDS else duration(seconds[k])
    return time.replace(" ", "&nbsp;"), f"{seconds[k - 1] / seconds[k]:.2f}×" if k else ""
