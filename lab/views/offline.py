"""A trace as one HTML file, which steps without a server and makes no request."""

from __future__ import annotations

import json
from html import escape
from typing import NamedTuple

from lab.analysis.findings import Finding
from lab.errors import LabError
from lab.problem.domain import domain_text
from lab.report import worded
from lab.runs.trace import Trace
from lab.runs.verdict import Verdict
from lab.views import style
from lab.views.scene import pages, scene
from lab.views.scene.shapes import result_text
from lab.views.stepper import SCRIPT, STYLE
from lab.views.verdict import parts_html, repair_html

MOST_PAGES = 8
_MOST_ROWS_TO_WATCH = 50_000

_HOST = """
const pages = JSON.parse(document.getElementById("pages").textContent)
const stepper = new Stepper((step, item) => turnPage(stepper, pages, step, item))
document.querySelector("main").append(stepper.element)
const opening = JSON.parse(document.querySelector("main").dataset.opening)
const [step, item, sheet] = opening ?? [frameElement || document.querySelector("header .finding") ? null : 0, 0, ""]
stepper.sheet = sheet
stepper.show(pages.find(({ steps }) => step !== null && step < steps[1]) ?? pages.at(-1), step, item)
stepper.listen()
const fitFrame = () => (frameElement.style.height = `${document.body.offsetHeight + 20}px`)
if (frameElement) new ResizeObserver(() => requestAnimationFrame(fitFrame)).observe(document.body)
"""

_PAGE_STYLE = f"""
body {{ margin: 8px 14px; font: 14px/1.4 {style.FONT}; color: {style.INK}; background: {style.PAPER}; }}
h1 {{ display: inline; margin-right: 12px; font: 700 18px {style.MONOSPACE}; }}
header {{ overflow-wrap: anywhere; }}
header p {{ margin: 2px 0; color: {style.MUTED}; }}
header .finding {{ padding: 3px 10px; background: {style.tint(style.BAD, 0.22)}; color: inherit; }}
header .finding {{ white-space: pre-wrap; }}
"""


class Opening(NamedTuple):
    """Where a page opens. A step of None is the end of the run."""

    step: int | None
    item: int = 0
    array: str = ""


def to_html(trace: Trace, finding: Finding | None = None, opening: Opening | None = None) -> str:
    """The whole page. It draws `finding`, such as one of a `Report`, or else the trace's first.

    Without an `opening` it opens at the first step, or with a finding or in a frame at the end, where all is drawn.
    """
    if not isinstance(trace, Trace):
        raise LabError(f"Only a trace can be drawn, not {type(trace).__name__}. lab.trace makes one.")
    findings = [finding] if finding else trace.findings
    return _page(findings, trace.verdict, trace, next(iter(findings), None), opening)


def verdict_html(verdict: Verdict, trace: Trace | None, drawn: Finding | None = None) -> str:
    """A verdict on more than one run, above the run that shows it. `drawn` is its first finding unless given."""
    return _page(verdict.findings, verdict, trace, drawn or next(iter(verdict.findings), None))


def subject(trace: Trace) -> str:
    """What a strategy computes, such as `Exclusive scan with max, of 8 int32 values.`"""
    if not (problem := trace.problem):
        return ""
    job = f"{'Exclusive' if problem.exclusive else 'Inclusive'} scan" if problem.scan else "Reduction"
    job = f"{job} with {problem.fold.name}, of" if problem.fill is None else "Fill of"
    box = f" the box {domain_text(problem.domain)} of" if problem.domain is not None else ""
    values = f"{' × '.join(f'{length:,}' for length in problem.shape)} {problem.fold.source_dtype} values"
    if problem.factors:
        values += f", in blocks of {' × '.join(map(str, problem.factors))}"
    elif problem.axis:
        values += f", along ax{'es' if len(problem.axis) > 1 else 'is'} {' and '.join(map(str, problem.axis))}"
    return f"{job}{box} {values}."


def _page(
    findings: list[Finding],
    verdict: Verdict,
    trace: Trace | None,
    drawn: Finding | None,
    opening: Opening | None = None,
) -> str:
    title, result, stepper = "No run", "There is no run to step through.", ""
    notes: list[str] = []
    if trace:
        title = escape(trace.strategy or ", ".join(dict.fromkeys(launch.kernel for launch in trace.plan.launches)))
        is_finished = trace.recording.finished
        result = f"Result <b>{escape(result_text(trace))}</b>" if is_finished else "The run did not finish."
        result = f"{escape(subject(trace))} {result}"
        stepper, notes = _stepper(trace, drawn, opening or Opening(None))
    remarks = "".join(
        f"<p class='finding'>{escape(finding.facts)}</p>{repair_html(finding)}" for finding in findings
    ) + parts_html(verdict)
    return (
        f"<!doctype html><html lang='en'><meta charset='utf-8'><title>{title} · Reduction Lab</title>"
        "<meta name='viewport' content='width=device-width, initial-scale=1'>"
        f"<link rel='icon' href='data:,'><style>{_PAGE_STYLE}{STYLE}</style>"
        f"<body><header><h1>{title}</h1>{result}<p>{escape(' · '.join(notes))}</p>{remarks}</header>"
        f"<main data-opening='{escape(json.dumps(opening))}'></main>{stepper}</body></html>"
    )


def _stepper(trace: Trace, finding: Finding | None, opening: Opening) -> tuple[str, list[str]]:
    """Its scripts, and the notes that go above it."""
    drawn = _with_variables(trace)
    windows = pages(drawn.recording)
    chosen = next((k for k, window in enumerate(windows) if opening.step in window.steps), 0)
    first = max(chosen - (MOST_PAGES - 2), 0) if len(windows) > MOST_PAGES else 0
    kept = [*windows[first:-1][: MOST_PAGES - 1], windows[-1]]
    scenes = json.dumps([scene(drawn, window, finding) for window in kept], separators=(",", ":"))
    notes = [f"{name.capitalize()}: {worded(text, trace.plan.language)}" for name, text in trace.plan.remarks.items()]
    if first:
        notes.append(f"The steps before {kept[0].steps.start:,} are left out, to keep this small.")
    if first + len(kept) < len(windows):
        notes.append(f"Steps {kept[-2].steps.stop:,} to {kept[-1].steps.start - 1:,} are left out, to keep this small.")
    data = scenes.replace("<", "\\u003c")
    scripts = (
        f"<script type='application/json' id='pages'>{data}</script><script type='module'>{SCRIPT}{_HOST}</script>"
    )
    return scripts, notes


def _with_variables(trace: Trace) -> Trace:
    """The simulator is deterministic, so a small run can be made again, this time with its variables."""
    run = trace.recording
    is_small = len(run.accesses) + sum(len(block.items) + 16 for block in run.passes) <= _MOST_ROWS_TO_WATCH
    if len(run.variables) or not (is_small and run.finished):
        return trace
    return Trace.of(trace.case, run.schedule, watch=True)
