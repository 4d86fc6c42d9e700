"""What the lab could not check is incomplete: no hazard, and no pass. A kernel cannot widen its own tolerance."""

import json

import numpy as np
import pytest

import lab
from lab.classroom import load_exercise, mark
from lab.classroom.grading import _status
from lab.classroom.loading import solution
from lab.cli import main
from lab.dashboard.widgets.parts import verdict_badge
from lab.notebook.outputs import report_output
from tests.kernels import TREE, changed, kernel, summary

UNDEFINED = "int f(int x);\n"
CANNOT_RUN = {
    "a construct": (kernel("out[0] = f(in[0]);", UNDEFINED), {}, "unsupported"),
    "memory": (TREE, {"n": 2**30}, "step-limit"),
    "a loop on its way": (kernel("for (int k = 0; k < 1 << 30; k++) s[l] = k;"), {"ticks": 5000}, "step-limit"),
    "time": (kernel("for (ulong k = 1; k; k++) {}"), {"ticks": 10**12, "seconds": 0.01}, "step-limit"),
}


@pytest.mark.parametrize("name", CANNOT_RUN)
def test_what_the_lab_cannot_run_is_no_hazard_and_no_pass(name):
    text, settings, kind = CANNOT_RUN[name]
    report = lab.check(text, "partials", **{"n": 8} | settings)
    assert [finding.kind for finding in report.findings] == [kind]
    assert (report.outcome, report.status, report.ok, report.hazards) == ("incomplete", "incomplete", False, [])
    assert str(report).startswith("Incomplete: ") and "Hazards: not known" in str(report)
    assert "badge doubtful" in verdict_badge(report) and ">incomplete<" in verdict_badge(report)


def test_a_notebook_says_that_a_check_is_incomplete():
    text = CANNOT_RUN["a construct"][0]
    assert "Incomplete: " in report_output(lab.check(text, "partials"), text)._repr_html_()


@pytest.mark.parametrize(("text", "outcome", "status"), [
    (TREE, "no findings", 0),
    (kernel("out[0] = ;"), "finding", 1),
    (kernel("for (int h = 0; h < 8; h *= 2) out[0] = in[0];"), "finding", 1),
    (kernel("for (uchar k = 0; k < 300; k++) out[0] = in[0];"), "finding", 1),
    (CANNOT_RUN["a construct"][0], "incomplete", 3),
])  # fmt: skip
def test_the_exit_status_follows_the_outcome(tmp_path, capsys, text, outcome, status):
    (tmp_path / "k.cl").write_text(text)
    assert main(["check", str(tmp_path / "k.cl"), "--task", "partials", "--n", "8", "--json"]) == status
    said = json.loads(capsys.readouterr().out)
    assert (said["outcome"], said["ok"], bool(said["findings"])) == (outcome, not status, bool(status))


def test_a_mark_says_not_run(tmp_path, capsys):
    exercise = load_exercise("dot-product")
    head, brace, body = solution(exercise).partition("{")
    unsupported, endless = (
        UNDEFINED + head + brace + start + body for start in ("f(get_local_id(0));", "for (int h = 0; h < 8; h *= 2);")
    )
    marked = mark(exercise, unsupported)
    assert (_status(exercise, marked), marked.score, marked.ok) == ("not run", 0, False)
    assert marked.summary.startswith("Not run. Incomplete: ")
    assert _status(exercise, mark(exercise, endless)) == "wrong"
    (tmp_path / "k.cl").write_text(unsupported)
    assert main(["check", str(tmp_path / "k.cl"), "--exercise", "dot-product"]) == 3


STABLE = """\
kernel void variance(global const float *x, global float *out) {
    float sum = 0, squares = 0;
    for (int i = 0; i < 64; i++) sum += x[i];
    float mean = sum / 64;
    for (int i = 0; i < 64; i++) squares += (x[i] - mean) * (x[i] - mean);
    out[0] = squares / 64;
}"""
UNSTABLE = changed(STABLE, ("(x[i] - mean) * (x[i] - mean)", "x[i] * x[i]"), ("/ 64;\n}", "/ 64 - mean * mean;\n}"))
CANCELLING_SUM = changed(STABLE, ("squares / 64", "sum"))


def launch_of(x, expected):
    return {
        "version": 1,
        "buffers": {
            "x": {"role": "input", "dtype": "float32", "shape": [64], "data": x.tolist()},
            "out": {"role": "output", "dtype": "float32", "shape": [1]},
        },
        "launches": [{"groups": 1, "group_size": 1, "args": ["x", "out"]}],
        "expect": {"values": [float(expected)]},
    }


@pytest.mark.parametrize("seed", range(3))
def test_a_kernels_own_cancellation_does_not_widen_what_is_right(seed):
    x = np.float32(4096 + np.random.default_rng(seed).random(64))
    launch = launch_of(x, x.var(dtype=float))
    assert lab.check(STABLE, launch=launch).status == "pass"
    report = lab.check(UNSTABLE, launch=launch)
    assert summary(report) == [("wrong-value", 6)] and "two values of about 1.68e+07 cancel" in str(report)


def test_a_run_gets_one_result_where_the_problem_itself_cancels(tmp_path, capsys, device):
    x = np.float32(np.random.default_rng(0).random(64) * 1000)
    x = np.float32(x - x.mean(dtype=float))
    (tmp_path / "k.cl").write_text(CANCELLING_SUM)
    (tmp_path / "k.json").write_text(json.dumps(launch_of(x, x.sum(dtype=float))))
    name = "simulator" if device.is_simulator else "opencl"
    assert main(["run", str(tmp_path / "k.cl"), "--launch", str(tmp_path / "k.json"), "--device", name]) == 0
    said = capsys.readouterr().out
    assert "Result: right" in said and "wrong" not in said
