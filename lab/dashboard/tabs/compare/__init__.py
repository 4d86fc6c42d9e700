"""The Compare tab: two kernels on one problem, in pictures, counts, times and source."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from html import escape
from typing import Any

import panel as pn

from lab.analysis.counts import DEFINITIONS
from lab.checker import Report
from lab.dashboard.state import State
from lab.dashboard.state.memory import in_words
from lab.dashboard.state.picks import Picks
from lab.dashboard.state.simulation import simulate
from lab.dashboard.state.timings import Runs
from lab.dashboard.state.visitor import MEMORY
from lab.dashboard.tabs.compare.ladder import LadderView
from lab.dashboard.widgets.choice import Choice
from lab.dashboard.widgets.estimate import EstimatePane, gpu_menu, two_kernels
from lab.dashboard.widgets.glossary import count_text, count_title, explained, in_language
from lab.dashboard.widgets.headline import described
from lab.dashboard.widgets.latest import Latest
from lab.dashboard.widgets.parts import alert, brief, column, follow, heading, html, note, row, sections, select, table
from lab.dashboard.widgets.stopwatch import Order, StopwatchView
from lab.dashboard.widgets.subject import Subject, follow_subject
from lab.dashboard.widgets.times import (
    at_their_largest,
    origins,
    other_settings,
    plot_pane,
    size_select,
    tight,
    times_table,
)
from lab.devices import Device
from lab.lessons.rivals import rival_settings, rivals_of
from lab.lessons.settings import Settings
from lab.report import say
from lab.strategies import get_strategy, list_strategies
from lab.timing import Measurement, Results, Sweep
from lab.timing.selection import Question, exact_answer, nearest_answer
from lab.timing.workload import sizes_up_to
from lab.translation import text_in
from lab.views.difference import difference
from lab.views.overview import picture
from lab.views.timings import Shown, raised, timing_plot
from lab.views.verdict import parts_html

_HALF = {"flex": "1 1 360px", "min-width": "0"}
_GAP = {"gap": "24px"}
_RANKING = "A CPU ranks these differently from a GPU"
_WHY = say(
    "A CPU runs each <group> as a loop on one core. It has no warps and no banks, so a few long loops beat any tree. "
    "A GPU needs thousands of busy <work-items>. It pays for depth, barriers, warps that diverge, bank conflicts, "
    "loads that are not coalesced, and atomics."
)


def tab(state: State) -> pn.Column:
    def side_by_side() -> CompareView:
        view = CompareView(subject=Subject.of(state), runs=Runs.of(state), picks=state, choose_left=state.select)
        follow_subject(state, "Compare", view.turn_to)
        return view

    def ladder() -> LadderView:
        shared: dict[str, Any] = {"runs": Runs.of(state), "memory": state.memory, "language": state.language}
        view = LadderView(state.device, state.estimated_gpu, picks=state, **shared)

        def turn() -> None:
            view.turn_to(state.estimated_gpu, state.memory, state.language)

        follow(state, "Compare", turn, "gpu", "settings", "own_kernel", *MEMORY)
        follow(state, "Compare", lambda: setattr(view, "device", state.device), "device")
        return view

    return sections(state, "Compare", {"Side by side": side_by_side, "Harris's ladder": ladder})


@dataclass(frozen=True)
class _Side:
    name: str
    about: str
    report: Report


class CompareView(pn.viewable.Viewer):
    """Two strategies of one family. The right one takes the left one's problem.

    Args:
        left, right: Their names. Without `right`, a neighbour in the catalogue stands in, or for an edit its original.
        source: An edit of the left one's kernel file.
        device: Where they are timed.
        choices: As in the dashboard's controls, such as `size=64`, `group_size=32` or `gpu="V100"`.
    """

    def __init__(
        self,
        left: str = "tree",
        right: str = "",
        *,
        source: str | None = None,
        device: Device | str | None = None,
        subject: Subject | None = None,
        runs: Runs | None = None,
        picks: Picks | None = None,
        choose_left: Callable[[str], None] | None = None,
        **choices: Any,
    ) -> None:
        super().__init__()
        self._subject, self._runs = subject or Subject.alone(left, source, device, choices), runs or Runs()
        if subject is None and right:
            rival_settings(self._subject.settings, get_strategy(right))
        self._choose_left = choose_left or (
            lambda name: self.turn_to(Subject.alone(name, None, device, choices | {"gpu": self._gpu.value}))
        )
        self._given, self._is_offering = right, False
        self._left, self._right = select("Compare", "left", [], 280), select("with", "right", [], 280)
        self._largest = size_select("Up to, in elements")
        self._words = [html(css_classes=[f"lab-side-{place}"]) for place in ("left", "right")]
        self._pictures = [column(css_classes=["lab-side-picture"]) for _ in self._words]
        self._counts, self._times = tight(css_classes=["lab-compared-counts"]), tight()
        self._origins, self._plot = html(css_classes=["lab-origins"]), plot_pane("lab-timing-plot")
        self._estimates, self._difference = EstimatePane("lab-compared-estimates"), tight()
        self._why = html()
        self._gpu = gpu_menu(
            self._subject.gpu, lambda name: self.turn_to(self._subject.on(name)), lambda: self._subject.gpu
        )
        self._gpu.visible = subject is None  # The dashboard has one choice of hardware, in its sidebar.
        self._stopwatch = StopwatchView("Time both", self._order, self._runs, self._largest)
        self._latest = Latest(self._draw_sides, self._refuse)

        picks = picks or Picks()
        self._rival = Choice(picks, "rival", self._right, self._draw)
        Choice(picks, "compare.largest", self._largest, self._resize)
        self.turn_to(self._subject)
        self._left.param.watch(self._left_chosen, "value")
        self._runs.on_change(self._draw_times)

    def __panel__(self) -> pn.Column:
        def halves(*parts: Any) -> pn.Row:
            return row(*(column(part, styles=_HALF) for part in parts), styles=_GAP)

        times = column(html(heading("Times")), self._stopwatch, self._origins, self._plot)
        return column(
            halves(self._left, self._right),
            row(html(heading("On a GPU, by estimate"), align="end"), self._gpu),
            self._estimates,
            halves(*self._words),
            halves(*self._pictures),
            row(
                column(self._counts, self._why, styles={"flex": "1 1 440px"}),
                column(times, styles={"flex": "3 1 480px"}),
                styles=_GAP,
            ),
            self._times,
            html(heading("The difference of their sources")),
            self._difference,
        )

    async def measure(self) -> None:
        """As the button does."""
        await self._stopwatch.measure()

    def turn_to(self, subject: Subject) -> None:
        self._subject, strategy = subject, subject.settings.strategy
        lefts = {other.name: other.name for other in list_strategies(strategy.family)}
        own = "" if subject.own_kernel else strategy.name
        lefts = {subject.name if name == own else label: name for label, name in lefts.items()}
        rivals, usual = rivals_of(subject.settings, subject.code is not None)
        self._is_offering = True
        try:
            self._left.param.update(options={subject.name: own} | lefts if subject.own_kernel else lefts, value=own)
        finally:
            self._is_offering = False
        self._rival.offer(self._given if self._given in rivals else usual, options=rivals)
        self._why.object = heading(_RANKING) + f"<p>{explained(_WHY, subject.language)}</p>"
        self._draw()

    def _left_chosen(self, event: Any) -> None:
        if not self._is_offering:
            self._choose_left(event.new)

    def _draw(self) -> None:
        subject, rival = self._subject, get_strategy(self._right.value)
        self._difference.object = difference(
            subject.name, subject.source, rival.name, text_in(subject.settings.language, rival.file)
        )
        self._stopwatch.forget()
        self._draw_times()
        for words, holder in zip(self._words, self._pictures, strict=True):
            words.object, holder.objects, self._counts.object = note("Simulating…"), [], ""
        self._latest.start(partial(_sides, subject, rival.name))
        self._estimate()

    def _resize(self) -> None:
        self._stopwatch.forget()
        self._draw_times()
        self._estimate()

    def _estimate(self) -> None:
        self._gpu.value = self._subject.gpu.name
        self._estimates.draw(two_kernels, self._subject, self._right.value, self._largest.value)

    def _refuse(self, message: str) -> None:
        self._words[0].object, self._words[1].object, self._counts.object = "", alert(message), ""
        for holder in self._pictures:
            holder.objects = []

    def _draw_sides(self, sides: tuple[_Side, _Side]) -> None:
        with pn.io.hold():
            for side, words, holder in zip(sides, self._words, self._pictures, strict=True):
                words.object = _verdict(side)
                holder.objects = [picture(side.report.trace, side.name)] if side.report.trace else []
            self._counts.object = _counts(*sides, self._subject)

    def _shipped_names(self) -> tuple[str, ...]:
        left = [self._subject.settings.strategy.name] if self._subject.code is None else []
        return tuple(dict.fromkeys([*left, self._right.value]))

    def _order(self) -> Order:
        subject, sizes = self._subject, sizes_up_to(self._largest.value, 3)
        sweeps = [Sweep(subject.workload, self._shipped_names(), sizes), *subject.own_sweeps(sizes, (None,))]
        return Order(sweeps, subject.device, subject.name, subject.code)

    def _draw_times(self) -> None:
        subject, names = self._subject, (self._subject.name, self._right.value)
        question = Question(str(subject.workload), subject.family, names, self._largest.value)

        def of_own(run: Results) -> list[Measurement]:
            rows = exact_answer(run, question, subject.name if subject.own_kernel else None)
            timed = {row.strategy for row in rows}
            return rows if timed >= {*self._shipped_names()} else []

        def of_recorded(run: Results) -> list[Measurement]:
            return [row for row in nearest_answer(run, question) if row.strategy in names or row.group_size is None]

        runs = self._runs.shown(of_own, of_recorded, subject.name, subject.code)
        whence = origins(runs) + other_settings(runs, question, subject.language)
        with pn.io.hold():
            self._origins.object = alert(subject.refusal or "", "info") + whence + _winner(runs, *names)
            self._plot.object = timing_plot(runs, language=subject.language) if runs else None
            self._times.object = times_table(at_their_largest(runs[0].rows), subject.language) if runs else ""


def _sides(subject: Subject, rival: str) -> tuple[_Side, _Side]:
    def side(name: str, settings: Settings, edit: str | None) -> _Side:
        idea = in_language(settings.strategy.idea, settings.language) if edit is None else "Your edit"
        return _Side(name, say("{idea}. Drawn: {run}.", idea=idea, run=described(settings)), simulate(settings, edit))

    right = side(rival, rival_settings(subject.settings, get_strategy(rival)), None)
    if subject.own_kernel is None:
        return side(subject.name, subject.settings, subject.edit), right
    return _Side(
        subject.name, "Your kernel, on the launch and the data of its check.", subject.report or Report()
    ), right


def _verdict(side: _Side) -> str:
    trace, findings = side.report.trace, side.report.findings
    result = f" Result: <b>{escape(brief(trace.value, 8))}</b>" if trace and trace.recording.finished else ""
    fault = alert(str(findings[0] if findings else "")) + parts_html(side.report)
    return (
        f"<p data-strategy='{escape(side.name)}'><b>{escape(side.name)}:</b> {explained(side.about)}{result}</p>{fault}"
    )


def _counts(left: _Side, right: _Side, subject: Subject) -> str:
    if not (left.report.trace and right.report.trace):
        return heading("Counts") + note("There is nothing to compare, because a kernel did not run.")
    if len(sizes := {max(trace.verdict.coverage.sizes) for trace in (left.report.trace, right.report.trace)}) > 1:
        both_sizes = " and ".join(f"{size:,}" for size in sorted(sizes))
        return heading("Counts") + note(f"These runs have {both_sizes} inputs, so their counts cannot be compared.")
    both = subject.memory.counts(left.report.trace), subject.memory.counts(right.report.trace)
    rows, equal = [], []
    for name in DEFINITIONS:
        title, pair = count_title(name, subject.language), [getattr(counts, name) for counts in both]
        texts = [count_text(name, count) for count in pair]
        if texts[0] == texts[1]:
            equal.append(f"{title} {texts[0]}")
        else:
            rows.append([title, *texts, f"{pair[1] / pair[0]:.2f}×" if pair[0] else ""])
    head = ["", *(escape(side.name).replace("_", "_<wbr>") for side in (left, right)), "Ratio"]
    where = note(f"From the two traces above, for {in_words(both[0], subject.chosen_gpu)}.")
    same = f"<p class='note'>The same in both: {', '.join(equal)}.</p>" if equal else ""
    return heading("Counts") + where + table(head, rows, "figures") * bool(rows) + same


def _winner(runs: list[Shown], left: str, right: str) -> str:
    """At the largest size at which the first run has both."""
    lines = [{row.size: row for shown in runs[:1] for row in shown.rows if row.strategy == n} for n in (left, right)]
    if left == right:
        return note("No other strategy takes this problem. Edit this one, and the edit is compared with it.")
    if not (sizes := lines[0].keys() & lines[1].keys()):
        return note(f"There are no times of both {left} and {right} at one size.")
    fast, slow = sorted((line[max(sizes)] for line in lines), key=lambda row: row.time.median)
    if wrong := [row.strategy for row in (fast, slow) if row.check == "wrong"]:
        return alert(f"{wrong[0]} gave a wrong result on {raised(fast.size)} elements, so its time proves nothing.")
    finding = f"{fast.strategy} is {slow.time.median / fast.time.median:.2f} times as fast as {slow.strategy}"
    if fast.time.high >= slow.time.low:
        finding = "the two differ by less than their spread"
    return f"<p>On {raised(fast.size)} elements <b>{escape(finding)}</b>.</p>"
