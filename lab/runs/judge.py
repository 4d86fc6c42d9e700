"""The one judge. It gives the verdict on a run of a case, on the simulator or on a device."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lab.analysis.findings import Finding
from lab.analysis.outputs import unwritten_outputs
from lab.devices import Device
from lab.report import say
from lab.runs.case import Case, Outputs
from lab.runs.observing import Observed, examine
from lab.runs.replay import two_answers
from lab.runs.verdict import UNFINISHED, Comparison, Coverage, Verdict
from lab.simulator import Recording

_NOTHING_EXPECTED = "Nothing says what the kernel should compute."
_NO_REFERENCE = "There is no reference for a map or an operator in OpenCL C."


def judge(case: Case, run: Recording) -> Verdict:
    return judge_observed(case, examine(run))


def judge_observed(case: Case, seen: Observed, like: Recording | None = None) -> Verdict:
    """A hazard, or else an output that nobody wrote, explains a wrong result better than its inputs do.

    Only a whole recording shows the cause of a wrong result. An abridged one takes its tolerance from one `like` it.
    """
    run, findings, notes = seen.run, list(seen.findings), list(seen.notes)
    if findings and findings[0].kind == "race" and run.is_whole:
        findings[0] = replace(findings[0], message=findings[0].message + two_answers(run))
    comparison = _compare(case, run.outputs, run if run.is_whole else like or run) if run.finished else UNFINISHED
    if comparison.result in ("right", "no guarantee") and _holds_garbage(run):
        comparison = replace(comparison, result="wrong", reason="An output holds a value that nothing computed.")
    if not findings and (gap := next(unwritten_outputs(run), None)):
        expectation = case.expectation if run.is_whole and comparison.wrong else None
        findings = [(expectation and expectation.explain_gap(run)) or gap]
    if not findings and case.expectation and comparison.wrong:
        finding = case.expectation.explain(run, comparison) if run.is_whole else _unexplained(comparison)
        if case.data:
            finding = replace(finding, message=say("on {data}, {message}", data=case.data, message=finding.message))
        findings = [finding]
    if case.blame:
        findings = [case.blame(finding, run) for finding in findings]
    coverage = Coverage().add(case.plan, case.data, str(run.schedule), run.schedule.warp_width)
    if case.assumed:
        if findings:
            notes += case.assumed.doubts
        coverage.skipped.update(case.assumed.left_out)
    assumed = case.assumed.sentence if case.assumed else ""
    return Verdict(findings, notes, comparison=comparison, coverage=coverage, assumed=assumed).worded(
        case.plan.language
    )


def judge_outputs(case: Case, outputs: Outputs, device: Device, like: Recording | None = None) -> Verdict:
    """A wrong result has no line and no cause here. With a recording `like` this run, it gets that one's tolerance."""
    comparison = _compare(case, outputs, like)
    findings = [Finding("wrong-value", None, comparison.reason)] if comparison.result == "wrong" else []
    coverage = Coverage().add(case.plan, case.data, "the device's own", device.warp_width)
    return Verdict(findings, comparison=comparison, coverage=coverage, is_simulated=False)


def _compare(case: Case, outputs: Outputs, run: Recording | None) -> Comparison:
    if case.expectation is None:
        return Comparison("not checked", _NO_REFERENCE if case.problem else _NOTHING_EXPECTED, case.value(outputs))
    return case.expectation.compare(outputs, run)


def _unexplained(comparison: Comparison) -> Finding:
    k, value, expected = comparison.wrong[0], np.ravel(comparison.value), np.ravel(comparison.expected)
    which = f"result {k:,}" if len(value) > 1 else "the result"
    message = (
        f"{which} is {value[k]!s}, but should be {expected[k]!s}. This run is too large to follow its inputs. "
        "If a smaller size fails too, the lab can name the line there."
    )
    return Finding("wrong-value", None, message)


def _holds_garbage(run: Recording) -> bool:
    return any((run.final_tags[b.name][b.cells()] < 0).any() for b in run.plan.buffers if b.is_output)
