"""A description can expect scans of each block with their totals, a softmax, and norms."""

import pytest

import lab
from lab.analysis.findings import Finding
from lab.checker import described_case
from lab.plan import Source
from lab.runs.search import Search
from lab.runs.trace import Trace
from lab.simulator import Schedule
from tests.kernels import changed, summary

BLOCKS = """kernel void k(global const int *in, global int *out, global int *totals, int n) {
    int g = get_global_id(0), own = g < n ? in[g] : 0, before = work_group_scan_exclusive_add(own);
    if (get_local_id(0) == 7) totals[get_group_id(0)] = before + own;
    if (g < n) out[g] = before;
}"""
ROWS = """kernel void k(global const float *in, global const float *w, global float *out) {
    int t = get_local_id(0), at = get_global_id(0);
    float x = in[at];
    BODY
}"""
BODIES = {
    "softmax": "float e = exp(x - work_group_reduce_max(x)); out[at] = e / work_group_reduce_add(e);",
    "layer-norm": "x -= work_group_reduce_add(x) / 8;"
    "out[at] = w[t] * x * rsqrt(work_group_reduce_add(x * x) / 8 + 1e-5f);",
    "rms-norm": "out[at] = w[t] * x / sqrt(work_group_reduce_add(x * x) / 8 + 1e-5f);",
}


def blocks(n):
    groups = -(-n // 8)
    shapes = {"in": ("input", n), "out": ("output", n), "totals": ("output", groups)}
    return {
        "buffers": {name: {"role": role, "dtype": "int32", "shape": size} for name, (role, size) in shapes.items()},
        "launches": [{"groups": groups, "group_size": 8, "args": [*shapes, n]}],
        "expect": [{"task": "exclusive-scan", "factors": 8, "output": "out"}, {"factors": 8, "output": "totals"}],
    }


def rows(task):
    shapes = {"in": ("input", [3, 8]), "w": ("input", 8), "out": ("output", [3, 8])}
    return {
        "buffers": {name: {"role": role, "dtype": "float32", "shape": size} for name, (role, size) in shapes.items()},
        "launches": [{"groups": 3, "group_size": 8, "args": list(shapes)}],
        "expect": {"task": task} | ({"input": "in"} if task == "softmax" else {"weight": "w"}),
    }


@pytest.mark.parametrize("n", [5, 16, 21])
def test_the_last_block_may_be_short(n):
    assert lab.check(BLOCKS, launch=blocks(n)).status == "pass"
    idle = changed(BLOCKS, ("== 7)", "== 7 && g < n)"))
    assert lab.check(idle, launch=blocks(n)).ok == (n == 16)
    wrong_tail = changed(BLOCKS, ("out[g] = before", "out[g] = before + (g == n - 1) * own"))
    assert f"out[{n - 1}] is" in lab.check(wrong_tail, launch=blocks(n)).findings[0].message


@pytest.mark.parametrize(("task", "old", "new"), [
    ("softmax", "x - work_group_reduce_max(x)", "x"),
    ("softmax", "reduce_max(x)", "reduce_max(fmax(x, 0))"),
    ("layer-norm", "x * x) / 8", "x * x) / 7"),
    ("layer-norm", " + 1e-5f", ""),
    ("rms-norm", "w[t]", "w[0]"),
])  # fmt: skip
def test_a_row_is_judged_against_a_reference(task, old, new):
    text = ROWS.replace("BODY", BODIES[task])
    assert lab.check(text, launch=rows(task)).status == "pass"
    report = lab.check(changed(text, (old, new)), launch=rows(task))
    assert (report.result, report.findings[0].line, report.hazards) == ("wrong", 4, [])


def test_a_finding_is_kept_if_the_recorded_run_lacks_it(monkeypatch):
    case = described_case(Source("k.cl", BLOCKS), lab.Description.from_dict(blocks(16)))
    seen = Trace.observed(case, Schedule())
    seen.findings.append(Finding("race", 2, "seen once"))
    monkeypatch.setattr(Trace, "observed", lambda *_: seen)
    assert summary(Search(Schedule()).failure(case)) == [("race", 2)]
