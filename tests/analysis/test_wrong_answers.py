"""Wrong answers are explained by their inputs, and rounding is no fault."""

import numpy as np
import pytest

import lab
from lab.lessons import rounding
from lab.plan import kernel_text
from tests.kernels import TREE, changed, summary

ADD, PAD = "s[l] += s[l + h];", "in[g] : 0"
MAXIMUM = changed(TREE, (ADD, "s[l] = max(s[l], s[l + h]);"), (PAD, "in[g] : INT_MIN"))
FLOATS = TREE.replace("int *", "float *")
FLOAT_MAXIMUM = changed(FLOATS, (ADD, "if (s[l + h] > s[l]) s[l] = s[l + h];"), (PAD, "in[g] : -FLT_MAX"))
SERIAL = """\
kernel void scan(global const float *in, global float *out, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++) {
        sum += in[i];
        out[i] = sum;
    }
}
"""
KAHAN = changed(
    SERIAL,
    ("sum += in[i];", "float y = in[i] - lost, t = sum + y; lost = (t - sum) - y; sum = t;"),
    ("sum = 0", "sum = 0, lost = 0"),
)


@pytest.mark.parametrize(("text", "op", "kind", "line"), [
    (changed(TREE, ("h > 0", "h > 1")), "sum", "missed-input", 6),
    (changed(TREE, ("(0) / 2", "(0) / 4")), "sum", "missed-input", 6),
    (changed(TREE, ("g < n", "g < n - 1")), "sum", "missed-input", 4),
    (changed(TREE, (ADD, "s[l] = s[l + h];")), "sum", "missed-input", 8),
    (changed(TREE, ("l == 0", "g == 0")), "sum", "missed-input", 12),
    (changed(TREE, (ADD, "s[l] += s[l + h] + s[l + h];")), "sum", "repeated-input", 8),
    (changed(TREE, ("g < n ? in[g] : 0", "in[min(g, n - 1)]")), "sum", "repeated-input", 4),
    (changed(TREE, ("= s[0]", "= s[0] + s[1]")), "sum", "repeated-input", 12),
    (changed(TREE, (PAD, "in[g] : 1")), "sum", "wrong-identity", 4),
    (changed(TREE, (ADD, "s[l] *= s[l + h];")), "prod", "wrong-identity", 4),
    (changed(TREE, (ADD, "s[l] ^= s[l + h];")), "sum", "wrong-value", 8),
    (changed(TREE, ("local int", "local short")), "sum", "wrong-value", 4),
    (changed(TREE, (ADD, "s[l] |= s[l + h];"), ("h > 0", "h > 1")), "bitor", "missed-input", 6),
    (changed(MAXIMUM, ("g < n", "g < n && g != 70")), "max", "missed-input", 4),
    (changed(MAXIMUM, ("INT_MIN", "-1000000")), "max", "wrong-identity", 4),
    (changed(MAXIMUM, ("max(", "min(")), "max", "wrong-value", 8),
    (changed(FLOAT_MAXIMUM, ("-FLT_MAX", "FLT_MIN")), "max", "wrong-identity", 4),
    (changed(FLOAT_MAXIMUM, ("h] > s", "h] < s"), ("-FLT_MAX", "0")), "min", "wrong-identity", 4),
    (changed(TREE.replace("int *", "double *"), ("local double", "local float")), "sum", "wrong-value", 4),
], ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "")  # fmt: skip
def test_the_cause_and_its_line(text, op, kind, line):
    assert summary(lab.check(text, "partials", op=op, n=100, group_size=32)) == [(kind, line)]


@pytest.mark.parametrize(("text", "task", "settings"), [
    (TREE, "partials", {}),
    (FLOATS, "partials", {"n": 5000, "group_size": 256}),
    (MAXIMUM, "partials", {"op": "max"}),
    (FLOAT_MAXIMUM, "partials", {"op": "max"}),
    (changed(FLOATS, (ADD, "s[l] *= s[l + h];"), (PAD, "in[g] : 1")), "partials", {"op": "prod", "n": 3000}),
    (changed(TREE, (ADD, "s[l] = s[l] || s[l + h];"), (PAD, "in[g] != 0 : 0")), "partials", {"op": "any", "n": 100}),
    (SERIAL, "inclusive-scan", {"n": 300, "group_size": 1, "groups": 1}),
    (KAHAN, "inclusive-scan", {"n": 300, "group_size": 1, "groups": 1}),
    (changed(SERIAL, ("= sum;", "= sum - in[i];")), "exclusive-scan", {"n": 300, "group_size": 1, "groups": 1}),
    (kernel_text("reduce/tree.cl"), "partials", {"op": "min", "dtype": "uint64"}),
    (kernel_text("reduce/tree.cl"), "partials", {"op": "minmax", "n": 100}),
], ids=range(11))  # fmt: skip
def test_right_kernels_pass(text, task, settings):
    assert lab.check(text, task, **settings).findings == []


def test_the_sweep_reports_the_smallest_size_that_fails():
    (finding,) = lab.check(changed(TREE, ("in[g]", "in[l]")), "partials", group_size=16).findings
    assert "fails is n = 17 in 2 groups of 16" in finding.message


def test_a_given_size_is_never_varied():
    unguarded = changed(TREE, ("g < n ? in[g] : 0", "in[g]"))
    assert lab.check(unguarded, "partials", n=128).ok
    assert summary(lab.check(unguarded, "partials")) == [("out-of-bounds", 4)]


def test_broken_order():
    (finding,) = lab.check(kernel_text("reduce/tree.cl"), "partials", op="compose", n=8, group_size=8).findings
    assert finding.kind == "wrong-value"
    assert "puts in[4] straight after in[0]" in finding.message
    assert lab.check(kernel_text("reduce/interleaved_strided.cl"), "partials", op="compose", n=20, group_size=8).ok


def test_a_kernel_that_counts_on_the_order_of_groups():
    text = """kernel void k(global const int *in, global int *out, int n) {
        int g = get_global_id(0);
        if (g < n - 1) atomic_add(out, in[g]); else if (atomic_add(out, 0)) atomic_add(out, in[g]);
    }"""
    report = lab.check(text, "total", n=4, group_size=1)
    assert summary(report) == [("missed-input", 3)]


def test_an_edited_strategy_marks_its_missed_inputs():
    source = changed(kernel_text("reduce/tree.cl"), ("stride > 0", "stride > 1"))
    trace = lab.trace(np.arange(1, 9), strategy="tree", group_size=8, source=source)
    (finding,) = trace.findings
    assert (trace.value, finding.kind) == (16, "missed-input")
    assert [tag - trace.recording.input_tags["in"].start for tag in finding.missed] == [1, 3, 5, 7]


def test_measured_errors_stay_within_bounds_and_compensation_helps():
    rows = {row.strategy: row for row in rounding.errors(["naive", "tree", "compensated"], [3000], device="simulator")}
    assert all(row.error <= row.bound for row in rows.values())
    assert rows["tree"].bound < rows["naive"].bound / 100
    assert rows["compensated"].error <= 2**-24 < rows["naive"].error


def test_an_atomic_sum_differs_between_schedules():
    values = [value for _, value in rounding.atomic_spread(1024)]
    assert len(set(values)) > 1
    np.testing.assert_allclose(values, values[0], rtol=1e-4)


def test_data_that_the_kernels_type_cannot_hold_is_refused():
    with pytest.raises(lab.LabError, match=r"int32 cannot hold your value 1\.5"):
        lab.check(TREE, "partials", data=[1.5, 2])
