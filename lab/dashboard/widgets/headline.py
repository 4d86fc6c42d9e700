"""The line above every tab: what ran, on what, and what came out."""

from __future__ import annotations

from html import escape

from lab.analysis.findings import plural
from lab.dashboard.state import State
from lab.dashboard.widgets.glossary import explained
from lab.dashboard.widgets.parts import alert, badge, brief, verdict_badge
from lab.lessons.settings import Settings
from lab.report import join, say, worded
from lab.views.verdict import parts_html


def headline(state: State, hidden: bool = False) -> str:
    if state.own_kernel:
        name, subject = state.own_kernel.source.name, _own_launch(state)
    else:
        name, subject = state.strategy.name, described(state.settings)
    subject = worded(subject, state.language)
    edited = badge("edited", "info") if state.edit is not None and not state.own_kernel else ""
    finished = "" if state.busy else f"data-strategy='{escape(name)}'"
    answer = badge("simulating…", "info") if state.busy else _answer(state)
    parts = "" if state.busy or state.error else parts_html(state.report) + _harm(state)
    return (
        f"<div class='lab-result' {finished} {'hidden' if hidden else ''}><h2>{escape(name)}</h2>{edited}"
        f"<span class='note'>{escape(subject)}</span><span class='answer'>{answer}</span>{parts}</div>"
    )


def _harm(state: State) -> str:
    trace, first = state.trace, state.report.trace
    if trace is None or first is None or trace is first:
        return ""
    usual, schedule = first.recording.schedule, trace.recording.schedule
    how = filter(None, (trace.case.title, schedule.unlike(usual) if schedule != usual else ""))
    text = say(
        "The pictures show the smallest run in which the race changes the result: {how}. {reason}",
        how=join(", with ", how) or "the same launch",
        reason=trace.verdict.comparison.reason if trace.result == "wrong" else "",
    )
    return f"<div class='lab-parts lab-harm'><b>{escape(worded(text, state.language))}</b></div>"


def tried(state: State) -> str:
    """The sentence of "Try next" stays in sight, on whichever tab it lands."""
    if not state.is_tried:
        return ""
    sentence = explained(state.lesson.lesson.try_next, state.language)
    return f"<p class='alert info lab-tried'><b>You tried, from {state.lesson.name}:</b> {sentence}</p>"


def messages(state: State) -> str:
    return f"<div class='lab-message'>{alert(state.message)}{alert('' if state.busy else state.error)}</div>"


def _own_launch(state: State) -> str:
    if state.busy or state.trace is None:
        return "your own kernel"
    plan = state.trace.plan
    values = sum(buffer.cells().size for buffer in plan.buffers if buffer.is_input)
    of = f" of {state.data.name}" if state.data else ""
    return say(
        "your own kernel on {values}{of}, in <groups> of {shape}",
        values=plural(values, "value"),
        of=of,
        shape=_by(plan.launches[0].local_size),
    )


def _by(shape: tuple[int, ...]) -> str:
    return " × ".join(f"{extent:,}" for extent in shape)


def described(settings: Settings) -> str:
    problem = settings.problem()
    values = f"{_by(problem.shape)} {settings.dtype} values"
    if settings.data is not None:
        values = f"{'the first ' if settings.is_cut_short else ''}{values} of {settings.data.name}"
    task = settings.op if isinstance(settings.op, str) else " and ".join(settings.op)
    if problem.scan:
        task = f"{'exclusive' if problem.exclusive else 'inclusive'} {task} scan"
    region = settings.region
    if region.fill is not None:
        task = f"writes {region.fill} over"
    else:
        task += " of"
    where = [f"the box {region.box} of" if region.box else "", values]
    if region.factors:
        where.append(f"in blocks of {_by(region.factors)}")
    elif problem.axis:
        where.append(f"along ax{'es' if len(problem.axis) > 1 else 'is'} {' and '.join(map(str, problem.axis))}")
    whole = f"{task} {' '.join(filter(None, where))}"
    return worded(say("{whole}, in <groups> of {size}", whole=whole, size=settings.group_size), settings.language)


def _answer(state: State) -> str:
    trace, report = state.trace, state.report
    value = f"Result <b>{escape(brief(trace.shown_value))}</b> " if trace and trace.recording.finished else ""
    return "" if state.error else value + verdict_badge(report)
