"""Sub-groups, schedules, waiting between groups, and what the recording holds."""

import numpy as np
import pytest

import lab
from lab.analysis import provenance
from lab.simulator import Schedule, SourceError, execute
from lab.simulator.recording import number
from tests.kernels import kernel, plan_of, summary, traced

SCHEDULES = [
    {},
    {"order": "reverse"},
    {"order": "seeded", "resident": 2},
    {"order": "reverse", "resident": 1},
    {"together": False},
]


@pytest.mark.parametrize(("call", "expected"), [
    ("sub_group_shuffle(in[g], 2)", [3, 3, 3, 3, 7, 7, 7, 7]),
    ("sub_group_shuffle_xor(in[g], 1)", [2, 1, 4, 3, 6, 5, 8, 7]),
    ("sub_group_broadcast(in[g], 1)", [2, 2, 2, 2, 6, 6, 6, 6]),
    ("sub_group_reduce_add(in[g])", [10, 10, 10, 10, 26, 26, 26, 26]),
    ("sub_group_scan_inclusive_add(in[g])", [1, 3, 6, 10, 5, 11, 18, 26]),
    ("sub_group_any(in[g] == 6)", [0, 0, 0, 0, 1, 1, 1, 1]),
    ("work_group_scan_exclusive_add(in[g])", [0, 1, 3, 6, 10, 15, 21, 28]),
    ("work_group_scan_exclusive_max(in[g])", [-(2**31), 1, 2, 3, 4, 5, 6, 7]),
    ("work_group_reduce_min(in[g])", [1] * 8),
    ("work_group_broadcast(in[g], 5)", [6] * 8),
    ("work_group_all(in[g] < 8)", [0] * 8),
    ("10 * get_sub_group_id() + get_sub_group_local_id()", [0, 1, 2, 3, 10, 11, 12, 13]),
])  # fmt: skip
@pytest.mark.parametrize("together", [True, False])
def test_shuffles_and_collectives(call, expected, together):
    trace = traced(f"out[g] = {call};", warp_width=4, together=together)
    assert (trace.value.tolist(), trace.findings) == (expected, [])


def test_a_collective_is_a_tree():
    trace = traced("out[g] = work_group_reduce_add(in[g]);", 100, 100)
    assert (trace.value[0], trace.counts.useful_combines, trace.counts.depth) == (5050, 99, 7)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_groups_wait_for_one_another_in_any_order(schedule):
    body = """
        int me = get_group_id(0);
        if (l == 0) {
            int before = 0;
            while (me > 0 && (before = atomic_or(&out[me - 1], 0)) == 0) {}
            atomic_xchg(&out[me], before + in[g]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);"""
    trace = traced(body, 24, 4, outputs=6, **schedule)
    assert (trace.value.tolist(), summary(trace)) == ([1, 6, 15, 28, 45, 66], [("deadlock", 6)])


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_lock_is_taken_by_one_work_item_at_a_time(schedule):
    body = """
        while (atomic_cmpxchg(&out[1], 0, 1) != 0) {}
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        out[0] += in[g];
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_xchg(&out[1], 0);"""
    trace = traced(body, 16, 4, outputs=2, **schedule)
    assert trace.value.tolist() == [136, 0]
    # Nothing races. Lanes of one sub-group fight over the lock, which a run in lock step shows to hang.
    is_in_lock_step = schedule.get("together", True) and not schedule.get("interleaved")
    assert [finding.kind for finding in trace.findings] == ["deadlock"] * is_in_lock_step


ADD_BY_SWAP = """
    int old = *(volatile global int *)out, seen;
    while ((seen = atomic_cmpxchg(out, old, old + %s)) != old) old = seen;"""


def test_retries_grow_linearly_and_are_no_combinations():
    trace = traced(ADD_BY_SWAP % "in[g]", 200, 50, outputs=1)
    assert (trace.value[0], trace.counts.useful_combines) == (20100, 199)
    assert 199 <= trace.counts.retries <= 2 * 199


def test_a_swap_that_changes_nothing_still_counts():
    run = traced(ADD_BY_SWAP % "in[g] * (g % 2)", outputs=1).recording
    assert provenance.inputs_of(run, run.final_tags["out"][0]) == dict.fromkeys(run.input_tags["in"], 1)


def test_the_order_of_groups_is_real():
    tickets = [
        traced("out[g + 1] = atomic_inc(out);", 4, 1, outputs=5, order=order).value for order in ("forward", "reverse")
    ]
    assert [order.tolist() for order in tickets] == [[4, 0, 1, 2, 3], [4, 3, 2, 1, 0]]


def test_history_survives_copies_reinterpretation_unions_vectors_and_shuffles():
    body = """
        union { int i; float f; } u; u.f = as_float(in[g]);
        int2 v = (int2)(0, u.i);
        s[l] = sub_group_shuffle_xor(v.yx.x, 1);
        out[g] = s[l];"""
    run = traced(body).recording
    assert [provenance.locate(run, tag) for tag in run.final_tags["out"]] == [("in", k ^ 1) for k in range(8)]


@pytest.mark.parametrize("update", [
    "m = max(m, x);", "m = x > m ? x : m;", "if (x > m) m = x;", "if (k < n && m < in[k]) { m = in[k]; }",
    "m = larger(m, x);",
])  # fmt: skip
def test_a_comparison_that_chooses_is_a_combination_taken_or_not(update):
    body = f"int m = in[0]; for (int j = 1; j < n; j++) {{ int k = j * 3 % 8, x = in[k]; {update} }} out[g] = m;"
    trace = traced(body, 8, 8, before="int larger(int a, int b) { if (a > b) return a; return b; }\n")
    run = trace.recording
    assert provenance.inputs_of(run, run.final_tags["out"][0]) == dict.fromkeys(run.input_tags["in"], 1)
    assert trace.counts.useful_combines == 8 * 7


def test_printf_is_kept_by_work_item():
    trace = traced('if (l < 2) printf("%s %03d %.1f %v2hld 100%%\\n", "x", in[g], 0.5f, (int2)(l, -1));')
    assert [(line.item, line.text) for line in trace.printed] == [
        (0, "x 001 0.5 0,-1 100%\n"),
        (1, "x 002 0.5 1,-1 100%\n"),
    ]


def test_variables_are_recorded_by_step():
    run = traced("int sum = 0; for (int k = 0; k < 3; k++) sum += in[k]; out[g] = sum;").recording
    rows = run.variables[(run.variables["name"] == run.names.index("sum")) & (run.variables["item"] == 0)]
    assert [(row["step"], number(row["bits"], row["type"])) for row in rows] == [(0, 0), (0, 1), (1, 3), (2, 6)]


@pytest.mark.parametrize(("body", "kind", "words"), [
    ("out[g] = missing;", "compile-error", "missing"),
    ("out[g] = 1", "compile-error", "expected ';'"),
    ('__asm__("nop");', "unsupported", "__asm__"),
    ("out[g] = __builtin_readcyclecounter();", "unsupported", "long long|readcyclecounter"),
    ("out[g] = __builtin_return_address(0) != 0;", "unsupported", "returnaddress"),
    ("#error no way", "compile-error", "no way"),
    ("#import <a>", "compile-error", "'a' cannot be included"),
    ("#define", "compile-error", "incomplete"),
])  # fmt: skip
def test_what_cannot_run_is_named_with_its_line(body, kind, words):
    with pytest.raises(SourceError, match=words) as raised:
        traced(body)
    assert (raised.value.kind, raised.value.site.line) == (kind, 2)


def test_a_fault_without_a_trace_is_an_error_and_never_a_value():
    with pytest.raises(lab.LabError, match="out-of-bounds on line 2"):
        execute(plan_of(kernel("out[g + 1] = 1;")))


def test_inputs_are_not_modified():
    plan = plan_of(kernel("((global int *)in)[g] = 0;"))
    execute(plan)
    np.testing.assert_array_equal(plan.buffers[0].data, np.arange(1, 9))


def test_an_odd_warp_width_lists_the_allowed_ones():
    with pytest.raises(lab.LabError, match="4, 8, 16, 32, 64"):
        Schedule(warp_width=12)
