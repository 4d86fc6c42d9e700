"""Python, the command line, the page, the timings and the grader give one verdict, in three parts."""

import json

import numpy as np
import pytest

import lab
from lab.classroom import mark
from lab.classroom.loading import solution
from lab.cli import main
from lab.dashboard.state import State
from lab.dashboard.state.simulation import check_kernel, verdicts
from lab.dashboard.widgets.headline import headline
from lab.devices import SIMULATOR
from lab.hosts.task.task import Task
from lab.lessons.gallery import mistakes
from lab.lessons.settings import settle
from lab.plan import Source
from lab.report import Voice
from lab.strategies import get_strategy
from lab.timing import Budget, Stopwatch, Sweep, Workload, benchmark
from lab.timing.own_kernel import KernelSweep
from tests.kernels import TREE, changed, kernel, summary

SHIPPED = get_strategy("tree").source
WITHOUT_BARRIER = changed(SHIPPED, ("        barrier(CLK_LOCAL_MEM_FENCE);\n", "\n"))
HALF_OF_THEM = {
    "buffers": {
        "in": {"role": "input", "dtype": "int32", "shape": [8]},
        "out": {"role": "output", "dtype": "int32", "shape": [1]},
    },
    "launches": [{"global_size": 4, "group_size": 4, "args": ["in", "out", 8, {"local": 4}]}],
}


def test_a_trace_and_a_check_both_see_a_small_input_that_is_dropped():
    x, dropping = np.float32([8e6, *[1] * 7]), changed(SHIPPED, ("i < n ?", "i < n - 1 ?"))
    trace = lab.trace(x, strategy="tree", group_size=8, source=dropping)
    report = lab.check(dropping, "partials", data=x, group_size=8)
    assert summary(trace) == summary(report) == [("missed-input", report.findings[0].line)]
    assert trace.result == report.result == "wrong"


def test_a_kernel_with_a_hazard_never_passes_whatever_number_it_gave():
    state = State()
    state.run_edit(WITHOUT_BARRIER)
    (row,) = verdicts("tree", (state.settings,), SIMULATOR, WITHOUT_BARRIER)
    for verdict in (row, state.report):
        assert (verdict.status, verdict.result, verdict.hazards[0].kind) == ("fail", "right", "race")
        assert "may be luck" in verdict.parts["Result"]
    assert "pass" not in headline(state) and "race, line" in headline(state)


def test_nothing_expected_is_not_checked():
    report = lab.check(TREE, launch=HALF_OF_THEM)
    assert (report.ok, report.status, report.as_json()["result"]) == (True, "not checked", "not checked")
    assert repr(report).startswith("Not checked.\nHazards: none found.\nResult: not checked.")
    assert lab.check(TREE, launch=HALF_OF_THEM | {"expect": {"op": "sum"}}).result == "wrong"
    assert lab.trace([1, 2], map="x * x").result == "not checked"


@pytest.mark.parametrize("body", ["while (n) {}", "if (l) barrier(CLK_LOCAL_MEM_FENCE);", "not C"])
def test_a_kernel_that_did_not_finish_is_not_checked(body):
    report = lab.check(kernel(body), "total", n=4, group_size=4)
    assert (report.ok, report.result, report.status) == (False, "not checked", "fail")


def test_garbage_is_wrong_even_where_it_happens_to_be_the_right_number():
    garbage = kernel("int nothing; if (!g) out[0] = nothing;")
    left_there = lab.check(garbage, "total", data=[0], group_size=1).trace.value
    assert lab.check(garbage, "total", data=left_there, group_size=1).result == "wrong"


def test_data_that_cancels_gives_no_guarantee_and_no_finding():
    x = np.float32([1e8, 1, -1e8])
    floats = TREE.replace("const int", "const float").replace("int *", "float *")
    for verdict in (lab.trace(x, strategy="tree").verdict, lab.run(x), lab.check(floats, "partials", data=x)):
        assert (verdict.ok, verdict.result) == (True, "no guarantee")


def test_coverage_says_what_was_tried_and_what_was_left_out():
    swept, one = lab.check(TREE, "partials", group_size=4), lab.trace([1, 2, 3], strategy="tree", group_size=4).verdict
    assert {1, 3, 4, 5, 20} <= swept.coverage.sizes and len(swept.coverage.data) == 4
    assert len(swept.coverage.orders) == 3 and swept.coverage.left_out == ["other warp widths"]
    assert str(one.coverage) == (
        "3 inputs, in groups of 4; the given data; 1 order of groups and work-items; warps of 32 lanes. "
        "Left out: other sizes, data, orders and warp widths."
    )


def test_a_device_does_not_claim_to_have_looked_for_hazards(opencl):
    verdict = lab.run(np.arange(100), strategy="tree", device=opencl)
    assert (verdict.status, verdict.comparison.value) == ("pass", 4950)
    assert verdict.parts["Hazards"].startswith("not looked for")


@pytest.mark.parametrize("name", [strategy.name for strategy in lab.list_strategies()])
def test_every_lesson_is_right_as_shipped_and_as_an_edit(name, device):
    settings = settle(name, {})
    (shipped,) = verdicts(name, (settings,), device, None)
    usual = "no guarantee" if settings.pattern == "cancelling" else "pass"
    assert shipped.status == (usual if settings.problem().fold.trusted or device.is_simulator else "not checked")
    if device.is_simulator:
        assert verdicts(name, (settings,), device, settings.strategy.source)[0].status == usual


def test_an_edit_with_a_map_is_held_to_the_shipped_kernel():
    dropping = changed(SHIPPED, ("i < n ?", "i < n - 1 ?"))
    trace = lab.trace([1, 2, 3, 4], map="x * x", strategy="tree", group_size=4, source=dropping)
    assert "is 14, but should be 30. It lacks 1 input: in[3]" in trace.findings[0].message


@pytest.mark.parametrize("mistake", mistakes(), ids=lambda mistake: mistake.name)
def test_python_the_command_line_and_the_page_agree_on_every_mistake(mistake, tmp_path, capsys):
    own = mistake.kernel
    (path := tmp_path / own.source.name).write_text(own.source.text)
    words, keywords = [f"--{name.replace('_', '-')}={value}" for name, value in own.task], dict(own.task)
    if own.launch:
        (launch := tmp_path / "launch.json").write_text(own.launch)
        words, keywords = [*words, f"--launch={launch}"], keywords | {"launch": launch}
    assert main(["check", str(path), "--json", *words]) == 1
    report, shown = lab.check(path, **keywords), check_kernel(own)
    assert json.loads(capsys.readouterr().out) == report.as_json()
    assert shown.as_json() == report.worded(Voice(own.source.language, in_page=True)).as_json()
    assert (shown.result, summary(shown)) == (report.result, summary(report))


def test_a_mark_shows_the_three_parts():
    marked = mark("dot-product", solution("dot-product"))
    assert marked.as_json()["result"] == "right" and len(marked.verdict.coverage.sizes) > 1
    assert all(part in text for part in ("Hazards:", "Result:", "Coverage:") for text in (repr(marked), marked.html()))


def test_a_timed_kernel_with_a_hazard_is_not_called_right(opencl):
    racy = changed(TREE, ("        barrier(CLK_LOCAL_MEM_FENCE);\n", "\n"))
    sweeps = [
        KernelSweep(Source("mine.cl", racy), Task("partials", dtype="int32", group_size=4), (64,)),
        Sweep(Workload(), ("tree",), (64,), (4,), False, WITHOUT_BARRIER),
    ]
    rows = benchmark(sweeps, Stopwatch(opencl, Budget(0.001))).measurements
    assert len(rows) == 2 and all(row.check != "right" and "hazard: race" in row.note for row in rows)


def test_the_result_is_that_of_all_runs_and_not_of_the_one_that_shows_the_hazard():
    racy = """kernel void sum(global const float *in, global float *out, int n, local float *scratch) {
        const int lid = get_local_id(0), i = get_global_id(0);
        scratch[lid] = i < n ? in[i] : 0;
        for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
            if (lid < stride) scratch[lid] += scratch[lid + stride];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (lid == 0) out[get_group_id(0)] = scratch[0];
    }"""
    as_sum, as_max = (lab.check(racy, "partials", op=op, repair_seconds=0) for op in ("sum", "max"))
    assert summary(as_sum) == summary(as_max) == [("race", 5)]
    assert (as_sum.result, as_max.result) == ("right", "wrong") and "n = 64" in as_max.parts["Result"]


def test_the_headline_shows_garbage_as_the_picture_does():
    state = State()
    state.run_edit(changed(SHIPPED, ("if (lid == 0)", "if (lid == 0 && n == 0)")))
    assert "Result <b>?</b>" in headline(state)
    half = "kernel void k(global int *out) { int v; out[0] = 7; out[1] = v; }"
    launch = {"kernel": "k", "global_size": 1, "group_size": 1, "args": ["out"]}
    buffers = {"out": {"role": "output", "dtype": "int32", "shape": [2]}}
    trace = lab.check(half, launch={"version": 1, "buffers": buffers, "launches": [launch]}).trace
    assert repr(trace) == "Trace(k, value=[7 ?])"
