"""The same mistakes, and the same right kernels, as different people write them."""

import pytest

import lab
from tests.kernels import TREE, changed, kernel, summary, traced

ADD = "s[l] += s[l + h];"
SUM = "int v = work_group_reduce_add(g < n ? in[g] : 0); global atomic_int *p = (global atomic_int *)out; if (!l)\n"
HAND_OVER = """\
global atomic_int *flag = (global atomic_int *)(out + 1);
if (g == 0) { out[0] = 7; atomic_store_explicit(flag, 1, memory_order_%s); }
if (g == 8 && atomic_load_explicit(flag, memory_order_acquire)) out[2] = out[0];"""


@pytest.mark.parametrize(("body", "expected"), [
    ("if (l > 1) goto end; out[g] = 1; end: ;", [1, 1, 0, 0]),
    ("int k = 0; again: k++; if (k < l) goto again; barrier(CLK_LOCAL_MEM_FENCE); out[g] = k;", [1, 1, 2, 3]),
    ("for (;;) for (int k = 0;; k++) if (k == l) { out[g] = k; goto end; } end: ;", [0, 1, 2, 3]),
    ("out[g] = ({ int twice = 2 * l; twice + 1; });", [1, 3, 5, 7]),
    ("out[g] = select(l, 9, isless((float)l, 2.f));", [9, 9, 2, 3]),
    ("out[g] = atomic_fetch_sub((global atomic_int *)out + 4, 2);", [0, -2, -4, -6]),
    ("int e = 0; out[g] = atomic_compare_exchange_strong((global atomic_int *)out + 4, &e, 5) + e;", [1, 5, 5, 5]),
    ("out[g] = atomic_flag_test_and_set((global atomic_flag *)out + 4);", [0, 1, 1, 1]),
    ("event_t e = async_work_group_copy(s, in + 1, 3, 0); wait_group_events(1, &e); out[g] = s[l % 3];", [2, 3, 4, 2]),
    ("event_t e = async_work_group_strided_copy(s, in, 2, 2, 0); wait_group_events(1, &e);"
     "e = async_work_group_strided_copy(out, s, 2, 3, 0); wait_group_events(1, &e);", [1, 0, 0, 3]),
    ("out[g] = sub_group_shuffle_up(in[g], 1) * (l > 0);", [0, 1, 2, 3]),
    ("if (l < 2) s[l] = 5; out[g] = s[l] & -(l < 2);", [5, 5, 0, 0]),
])  # fmt: skip
def test_right_code_runs_without_a_finding(body, expected):
    trace = traced(body, 4, 4, outputs=5)
    assert (trace.value[:4].tolist(), trace.findings) == (expected, [])


@pytest.mark.parametrize(("body", "found"), [
    (HAND_OVER % "release", []),
    (HAND_OVER % "relaxed", [("race", 4)]),
    ("async_work_group_copy(s, in, 8, 0);\nout[g] = s[7 - l];", [("race", 3)]),
    ("out[g] = sub_group_shuffle_up(in[g], 1) * (l >= 0);", [("shuffle-inactive-lane", 2)]),
    ("uint h = 4; again: h /= 2;\nif (h >= 0) goto again;", [("step-limit", 3)]),
    ("for (size_t i = n - 1; i >= 0; i--)\nout[g] += in[i];", [("step-limit", 2)]),
])  # fmt: skip
def test_hazards(body, found):
    assert summary(traced(body, 16, 8)) == found


@pytest.mark.parametrize(("text", "task", "op", "found", "words"), [
    (changed(TREE, ("l < h", "l <= h")), "partials", "sum", ("out-of-bounds", 8), "s[32]"),
    (changed(TREE, (ADD, "s[l] = select(s[l], s[l + h], s[l + h] < s[l]);")),
     "partials", "min", ("wrong-identity", 4), ""),
    (changed(TREE, ("in[g]", "abs(in[g])")), "partials", "sum", ("wrong-value", 4), "is combined on line 8 as"),
    (kernel(SUM + "atomic_store(p, atomic_load(p) + v);"), "total", "sum", ("missed-input", 3), "overwrites"),
    (kernel("int v = work_group_scan_exclusive_add(g < n ? in[g] : 0);\nif (g < n) out[g] = v;"),
     "inclusive-scan", "sum", ("missed-input", 3), "as an exclusive scan does"),
    (kernel("int v = work_group_scan_inclusive_add(g < n ? in[g] : 0);\nif (g < n) out[g] = v;"),
     "exclusive-scan", "sum", ("wrong-value", 3), "as an inclusive scan does"),
    (kernel("int2 v = 2 * g < n ? vload2(g, in) : 0;\nint w = v.x + v.x;\natomic_add(out, w);"),
     "total", "sum", ("missed-input", 3), "one value twice"),
    (kernel("if (sub_group_elect()) out[0] = 1;"), "total", "sum", ("unsupported", 2), "sub_group_elect"),
], ids=range(8))  # fmt: skip
def test_one_fault_gives_one_finding_at_its_line(text, task, op, found, words):
    (finding,) = lab.check(text, task, op=op, n=50, group_size=32).findings
    assert (finding.kind, finding.line) == found and words in finding.message


def test_an_array_that_should_be_local():
    (finding,) = traced("int t[8]; t[l] = 1;\nout[g] = t[0];").findings
    assert finding.kind == "uninitialised-read" and "not declared local" in finding.message


def test_a_race_names_only_what_differs_and_shows_no_garbage():
    (finding,) = traced("s[l] = in[g];\nout[g] = s[7 - l];").findings
    assert finding.message.endswith(
        "out[0] is 8 with work-items in lock step, "
        "and undefined (it reads s before anyone wrote it) with work-items one after another."
    )
