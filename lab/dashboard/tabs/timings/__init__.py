"""The Timings tab: what a GPU would make of the ladder and of one kernel, and sweeps, measured and estimated."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn

from lab.dashboard.state import State
from lab.dashboard.state.picks import Picks
from lab.dashboard.state.timings import Runs
from lab.dashboard.tabs.timings.files import RunFiles, posing
from lab.dashboard.tabs.timings.gpu_ladder import ladder_beside
from lab.dashboard.widgets.choice import Choice, as_text
from lab.dashboard.widgets.estimate import EstimatedSweep, EstimatePane, gpu_menu, one_kernel
from lab.dashboard.widgets.parts import alert, button, column, heading, html, note, row, select
from lab.dashboard.widgets.stopwatch import Order, StopwatchView
from lab.dashboard.widgets.subject import Subject, follow_subject
from lab.dashboard.widgets.times import (
    SIZES,
    at_their_largest,
    origins,
    other_settings,
    plot_pane,
    size_select,
    tight,
    times_table,
)
from lab.devices import Device
from lab.errors import LabError
from lab.plan import Language
from lab.report import word
from lab.strategies import get_strategy
from lab.timing import Results, Sweep
from lab.timing.estimates import Run
from lab.timing.ladder import rung_times
from lab.timing.running import Timed
from lab.timing.selection import Question, exact_answer, fullest_question, nearest_answer
from lab.timing.workload import sizes_up_to
from lab.views.style import MONOSPACE
from lab.views.timings import SPEED, TIME, Shown, drawn_strategies, timing_plot

GROUP_SIZES = (32, 64, 128, 256, 512, 1024)
_STRATEGIES = "timings.strategies"
_MOST_TABLE_ROWS = 400
_WRAPPED = f"""
.bk-input-group {{ flex-wrap: wrap; gap: 2px 14px; font: 13px {MONOSPACE}; white-space: normal; }}
.bk-input-group > label {{ margin: 0 !important; }}
"""


def tab(state: State) -> TimingsView:
    view = TimingsView(subject=Subject.of(state), runs=Runs.of(state), picks=state, pose=partial(_pose, state))
    follow_subject(state, "Timings", view.turn_to)
    return view


def _pose(state: State, question: Question) -> None:
    """Turns the sidebar to the problem of a loaded run, if its controls can pose that. The visitor's code stays."""
    subject = Subject.of(state)
    if subject.code is None and str(subject.workload) != question.problem and (found := posing(question)):
        state.open_lesson(found[0], **found[1])


class TimingsView(pn.viewable.Viewer):
    """Shows a recorded run until Measure is pressed.

    Args:
        strategy: It decides the family and the problem, and is drawn with some landmarks of its family.
        others: The strategies to draw in place of the landmarks.
        source: An edit of the strategy's kernel file, which is timed too.
        device: As for `lab.reduce`.
        choices: As in the dashboard's controls, such as `op="max"`, `dtype="float32"` or `gpu="V100"`.
    """

    def __init__(
        self,
        strategy: str = "tree",
        *others: str,
        source: str | None = None,
        device: Device | str | None = None,
        subject: Subject | None = None,
        runs: Runs | None = None,
        picks: Picks | None = None,
        pose: Callable[[Question], None] = lambda question: None,
        **choices: Any,
    ) -> None:
        super().__init__()
        self._subject, self._runs = subject or Subject.alone(strategy, source, device, choices), runs or Runs()
        self._shown: list[Shown] = []
        self._picks, self._pose = picks or Picks(), pose
        self._given = [get_strategy(name).name for name in (strategy, *others)] if others else []
        self._strategies = pn.widgets.CheckBoxGroup(
            inline=True, sizing_mode="stretch_width", margin=(4, 0), stylesheets=[_WRAPPED], css_classes=["lab-timed"]
        )
        self._by_group = select("Sweep over", "sweep", [False, True], 115)
        self._largest = size_select("Up to, in elements")
        self._group = select("Group size", "timed-group", {"each one's own": 0} | {str(g): g for g in GROUP_SIZES}, 140)
        self._measure = select("Show", "measure", [SPEED, TIME], 85)
        self._words, self._origins = html(margin=0), html(margin=0, css_classes=["lab-origins"])
        self._plot, self._tables, self._estimated = plot_pane("lab-timing-plot"), tight(), EstimatedSweep()
        self._ladder, self._kernel = EstimatePane("lab-estimated-ladder"), EstimatePane("lab-estimate")
        self._gpu = gpu_menu(
            self._subject.gpu, lambda name: self.turn_to(self._subject.on(name)), lambda: self._subject.gpu
        )
        self._gpu.visible = subject is None  # The dashboard has one choice of hardware, in its sidebar.
        self._titles = [html(align="end") for _ in range(2)]
        self._top = column()
        controls = (self._by_group, self._largest, self._group, self._measure)
        self._stopwatch = StopwatchView("Measure", self._order, self._runs, *controls)
        self._files = RunFiles(
            self._runs, self._picks, lambda: self._shown, lambda: self._estimated.estimates, self._welcome
        )

        self._timed = Choice(self._picks, _STRATEGIES, self._strategies, self._ask_again)
        self._sweep = Choice(self._picks, "timings.by_group", self._by_group, self._ask_again)
        Choice(self._picks, "timings.largest", self._largest, self._ask_again)
        Choice(self._picks, "timings.group", self._group, self._ask_again)
        Choice(self._picks, "timings.show", self._measure, self._draw)
        self.turn_to(self._subject)
        self._runs.on_change(self._draw)

    def __panel__(self) -> pn.Column:
        everything = button("All", lambda: self._strategies.param.update(value=self._strategies.options))
        few = button("A few", lambda: self._picks.forget(_STRATEGIES))
        return column(
            row(self._titles[0], self._gpu),
            self._top,
            html(heading("Sweeps, measured and estimated")),
            self._words,
            self._strategies,
            row(everything, few),
            self._stopwatch,
            self._origins,
            row(
                column(self._plot, styles={"min-width": "0", "flex": "3 1 560px"}),
                self._estimated,
                styles={"gap": "18px"},
            ),
            self._files,
            self._tables,
        )

    async def measure(self) -> None:
        """As the button does."""
        await self._stopwatch.measure()

    def turn_to(self, subject: Subject) -> None:
        self._subject, strategy, workload = subject, subject.settings.strategy, subject.workload
        able = [other.name for other in workload.rivals(strategy, subject.device)]
        usual = [name for name in able if name in self._given] or workload.landmarks(strategy, subject.device)
        self._timed.offer(usual, options=able)
        self._sweep.offer(False, options={"size": False, f"{word('group', subject.language)} size": True})
        self._group.label = f"{word('Group', subject.language)} size"
        self._ask_again()

    def _ask_again(self) -> None:
        self._stopwatch.forget()
        self._draw()

    def _question(self) -> Question:
        problem, family = str(self._subject.workload), self._subject.family
        group = None if self._by_group.value else self._group.value or None
        return Question(problem, family, self._strategies.value, self._largest.value, group, self._by_group.value)

    def _order(self) -> Order:
        subject, question = self._subject, self._question()
        sizes, groups = _sizes(question), _group_sizes(question)
        serial = tuple(name for name in question.strategies if get_strategy(name).largest_group == 1)
        grouped = tuple(name for name in question.strategies if name not in serial)
        is_serial = subject.settings.strategy.largest_group == 1
        sweeps: list[Timed] = [Sweep(subject.workload, grouped, sizes, groups, with_numpy=False)] if grouped else []
        sweeps += [Sweep(subject.workload, serial, sizes), *subject.own_sweeps(sizes, (None,) if is_serial else groups)]
        return Order(sweeps, subject.device, subject.name, subject.code)

    def _welcome(self, name: str, run: Results) -> None:
        """Whoever loads a run wants to see it, so the controls turn to its settings."""
        self._pose(asked := fullest_question(run, SIZES, GROUP_SIZES))
        if asked.family != self._subject.family:
            first = next(row for row in run.measurements if row.family == asked.family)
            raise LabError(f"{name} is loaded, but has times of another family. Choose {first.strategy} to see them.")
        names = [strategy for strategy in self._strategies.values if strategy in asked.strategies]
        values = {"by_group": asked.by_group, "largest": asked.size, "group": asked.group_size or 0}
        values_as_text = {f"timings.{key}": as_text(value) for key, value in values.items()}
        self._picks.picks = self._picks.picks | values_as_text | ({_STRATEGIES: as_text(names)} if names else {})

    def _draw(self) -> None:
        subject, question, language = self._subject, self._question(), self._subject.language
        of_own = partial(exact_answer, question=question, own=subject.name if subject.own_kernel else None)
        self._shown = runs = self._runs.shown(
            of_own, partial(nearest_answer, question=question), subject.name, subject.code
        )
        with pn.io.hold():
            self._group.disabled = question.by_group
            self._largest.label = "Elements" if question.by_group else "Up to, in elements"
            self._words.object = _introduction(subject, question)
            self._origins.object = (
                origins(runs) + other_settings(runs, question, language) + _missing(runs, subject, question)
            )
            self._plot.object = timing_plot(runs, self._measure.value, question.by_group, language) if runs else None
            self._tables.object = "".join(_tables(shown, question.by_group, language) for shown in runs)
            self._estimate(subject, question)

    def _estimate(self, subject: Subject, question: Question) -> None:
        """The ladder comes first, unless the learner has code of their own or another kind of problem."""
        self._gpu.value = subject.gpu.name
        parts: list[tuple[str, Any]] = [(f"What a GPU would make of {subject.name}", self._kernel)]
        if subject.family == "reduce":
            parts.insert(subject.code is not None, ("Harris's ladder, as a GPU would run it", self._ladder))
            times = self._runs.shown(rung_times, rung_times)
            self._ladder.draw(ladder_beside, subject.gpu, times, subject.simulated_language)
        objects = []
        for title, (text, pane) in zip(self._titles, parts, strict=False):
            title.object = heading(text)
            objects += [title, pn.panel(pane)]
        if self._top.objects != objects[1:]:
            self._top.objects = objects[1:]
        self._kernel.draw(one_kernel, subject, question.size, question.group_size)
        points = [(size, group) for size in _sizes(question) for group in _group_sizes(question)]
        runs: list[Run] = [subject.run_of(name, *point) for name in question.strategies for point in points]
        if subject.code is not None:
            is_fixed = subject.own_kernel is not None and subject.own_kernel.launch is not None
            runs += [subject.own_run(*point) for point in points[: 1 if is_fixed else None]]
        different = [run for k, run in enumerate(runs) if run not in runs[max(k - 1, 0) : k]]
        look = drawn_strategies(self._shown), self._measure.value, question.by_group
        self._estimated.draw(different, subject.gpu, *look)


def _sizes(question: Question) -> tuple[int, ...]:
    return (question.size,) if question.by_group else sizes_up_to(question.size)


def _group_sizes(question: Question) -> tuple[int | None, ...]:
    return GROUP_SIZES if question.by_group else (question.group_size,)


def _introduction(subject: Subject, question: Question) -> str:
    text = (
        f"The pictures use {subject.settings.problem().size:,} elements. Timings need many more: "
        f"Measure runs the {question.problem} on {'' if question.by_group else 'up to '}{question.size:,}, beside NumPy"
    )
    if subject.code is None or subject.refusal:
        return note(f"{text}.") + alert(subject.refusal or "", "info")
    if subject.own_kernel and subject.own_kernel.launch is not None:
        return note(f"{text}. Your {subject.name} runs only at the size of its description, so compare at that size.")
    return note(f"{text} and your {subject.name}.")


def _missing(runs: list[Shown], subject: Subject, question: Question) -> str:
    wanted = [*question.strategies, *([subject.name] if subject.code is not None and not subject.refusal else [])]
    drawn = {row.strategy for shown in runs for row in shown.rows}
    names = [name for name in wanted if name not in drawn]
    text = f'This sweep has no times yet of {", ".join(names)}, so "Fastest" is only among the others.'
    return note(text) if names else ""


def _tables(shown: Shown, by_group: bool, language: Language) -> str:
    every, summary = (
        times_table(own, language) for own in (shown.rows[:_MOST_TABLE_ROWS], at_their_largest(shown.rows))
    )
    roof = shown.run.roof
    roof_text = roof and (
        f"The roof is the memory's bandwidth in the same run, on {roof.bytes >> 20:,} MiB: {roof.read:.3g} GB/s "
        f"read, and {roof.copy:.3g} GB/s copied, which is a scan's roof. Only what the cache helps can be faster."
    )
    body = every if by_group else f"{summary}<details><summary>Every size</summary>{every}</details>"
    return heading(str(shown)) + note(roof_text or "This run ended before its roof was measured.") + body
