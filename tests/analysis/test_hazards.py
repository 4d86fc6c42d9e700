"""Each kind of hazard in several styles, and the correct idioms that look like one."""
# ruff: noqa: E501  (one case a line)

import pytest

from tests.analysis.racing import FENCE, GLOBAL, LOCAL
from tests.kernels import summary, traced


def last_group(fence=FENCE, signal="atomic_inc(out + 4)", share=LOCAL, acquire=FENCE):
    return f"""if (l == 0) {{ out[get_group_id(0)] = in[g]; {fence} s[0] = {signal} == 3; }} {share} {acquire}
        if (s[0] && l == 1) out[5] = out[0] + out[1] + out[2] + out[3];"""


WRONG = {
    "read before the neighbour writes": ("s[l] = in[g];\nout[g] = s[7 - l];", "race", 3),
    "write before the neighbour has read": (f"s[l] = in[g]; {LOCAL}\nout[g] = s[7 - l];\ns[l] = 0;", "race", 4),
    "the barrier orders the other memory": (f"s[l] = in[g]; {GLOBAL}\nout[g] = s[7 - l];", "race", 3),
    "global memory behind a local barrier": (f"out[g] = in[g]; {LOCAL}\ns[l] = out[g ^ 1];", "race", 3),
    "a fence is no barrier": ("s[l] = in[g]; mem_fence(CLK_LOCAL_MEM_FENCE);\nout[g] = s[7 - l];", "race", 3),
    "a shuffle orders no memory": ("s[l] = in[g]; sub_group_shuffle(l, 0);\nout[g] = s[l ^ 1];", "race", 3),
    "a sub-group's barrier across sub-groups": ("s[l] = 1; sub_group_barrier(CLK_LOCAL_MEM_FENCE);\nout[g] = s[l ^ 4];", "race", 3),
    "all write one cell": ("out[0] = in[g];", "race", 2),
    "cleared while others add": ("if (g == 0) out[0] = 0;\natomic_add(out, in[g]);", "race", 3),
    "read while others add": (f"atomic_add(out, in[g]); {GLOBAL}\nif (g == 0) out[1] = out[0];", "race", 3),
    "bytes of one word": ("if (l == 0) s[0] = 1;\nif (l == 1) ((local uchar *)s)[2] = 1;", "race", 3),
    "last group without the fence": (last_group(fence=""), "race", 3),
    "last group with a local fence": (last_group(fence="mem_fence(CLK_LOCAL_MEM_FENCE);"), "race", 3),
    "last group without the acquire": (last_group(acquire=""), "race", 3),
    "fence after the signal": (last_group(fence="", share=FENCE + LOCAL), "race", 3),
    "barrier inside the guard": (f"if (l < 4) {{\n{LOCAL} }}", "barrier-divergence", 3),
    "a barrier in each arm": (f"if (l & 1)\n{LOCAL}\nelse\n{LOCAL}", "barrier-divergence", 3),
    "unequal trips": (f"for (int k = l; k < 12; k += 8)\n{LOCAL}", "barrier-divergence", 3),
    "one barrier, different turns": (f"for (int k = 0; k < 2; k++) if (k == l % 2)\n{LOCAL}", "barrier-divergence", 3),
    "a collective inside the guard": ("if (l < 7) out[g] = work_group_reduce_add(in[g]);", "barrier-divergence", 2),
    "one past the end": ("out[g] = in[g + 1];", "out-of-bounds", 2),
    "before the start": ("out[g] = in[(uint)g - 1];", "out-of-bounds", 2),
    "local memory by global id": ("s[g] = 1;", "out-of-bounds", 2),
    "a private array": ("int a[4]; a[l] = 1;", "out-of-bounds", 2),
    "a vector over the end": ("out[g] = vload4(0, in + g).x;", "out-of-bounds", 2),
    "a null pointer": ("global int *p = 0; *p = 1;", "out-of-bounds", 2),
    "a wild index": ("out[1L << 38] = 1;", "out-of-bounds", 2),
    "a misaligned word": ("out[g] = *(global const int *)((global const char *)in + 1);", "out-of-bounds", 2),
    "an accumulator without a start": ("int sum;\nsum += in[g];\nout[g] = sum;", "uninitialised-read", 2),
    "set on one path only": ("int v;\nif (l) v = in[g];\nout[g] = v;", "uninitialised-read", 2),
    "a local counter that is never cleared": (f"atomic_add(s, in[g]); {LOCAL}\nif (!l) atomic_add(out, *s);", "uninitialised-read", 2),
    "garbage decides a branch": ("int a[2];\nif (a[1] > 0) out[g] = 1;", "uninitialised-read", 3),
    "garbage wins a maximum": ("int m = in[g];\nif (s[l] > m) m = s[l];\nout[g] = m;", "uninitialised-read", 3),
    "a shuffle inside the guard": ("if (l % 4 < 2) out[g] = sub_group_shuffle_xor(in[g], 2);", "shuffle-inactive-lane", 2),
    "a shuffle past the last lane": ("out[g] = sub_group_shuffle_down(in[g], 1);", "shuffle-inactive-lane", 2),
    "a sub-group sum inside the guard": ("if (l) out[g] = sub_group_reduce_add(in[g]);", "shuffle-inactive-lane", 2),
    "a stride that stays zero": ("for (int h = 0; h < 8; h *= 2) s[l] = h;", "step-limit", 2),
    "the outer loop is the endless one": ("for (int h = 0; h < 8; h *= 2)\nfor (int k = 0; k < 3; k++) s[l] = h;", "step-limit", 2),
    "the inner loop is the endless one": ("for (int h = 9; h >= 0; h--)\nfor (int k = 1; k < 8; k += h) s[l] = k;", "step-limit", 3),
    "waiting for nobody": ("while (atomic_or(out, 0) == 0) {}", "step-limit", 2),
}  # fmt: skip

RIGHT = {
    "a barrier with both flags": "s[l] = in[g]; barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); out[g] = s[7 - l];",
    "global memory within a group": f"out[g] = in[g]; {GLOBAL} s[l] = out[g ^ 1];",
    "a sub-group's barrier": "s[l] = 1; sub_group_barrier(CLK_LOCAL_MEM_FENCE); out[g] = s[l ^ 1];",
    "neighbouring bytes": "((local uchar *)s)[l] = l;",
    "a volatile read feeds a swap": "volatile global int *p = out; int old; do old = *p; while (atomic_cmpxchg(p, old, old + 1) != old);",
    "the last group": last_group(),
    "the last group, signalled after a barrier": f"""if (l == 3) {{ out[get_group_id(0)] = 1; {FENCE} }} {LOCAL}
        if (l == 0 && atomic_inc(out + 4) == 3) {{ {FENCE} out[5] = out[0] + out[1] + out[2] + out[3]; }}""",
    "a chain of groups": f"""volatile global int *flag = out + 8;
        if (l == 0) {{ int me = atomic_inc(out + 7); while (me && !flag[me - 1]) {{}} {FENCE} out[me] = in[g] + (me > 1 ? out[me - 2] : 0); {FENCE} atomic_xchg(flag + me, 1); }}""",
    "garbage that is loaded and dropped": "int v = s[l]; out[g] = l < 8 ? in[g] : v;",
    "garbage that stays in local memory": f"if (l < 4) s[l] = 1; {LOCAL} s[l] += 1; if (l < 4) out[g] = s[l];",
    "garbage behind a guard": "int v; if (l) v = 1; out[g] = l && v > 0;",
    "a shuffle whose garbage is dropped": "int v = sub_group_shuffle_up(in[g], 1); out[g] = l % 4 ? v : 0;",
    "a whole group returns": f"if (get_group_id(0)) return; {LOCAL}",
    "one sub-group shuffles": "if (l < 4) out[g] = sub_group_shuffle_xor(in[g], 1);",
    "a long loop that ends": "int k = 0; while (k < 3000) k++; out[g] = k;",
}  # fmt: skip


@pytest.mark.parametrize("order", ["forward", "reverse"])
@pytest.mark.parametrize("name", WRONG)
def test_one_fault_gives_one_finding(name, order):
    body, kind, line = WRONG[name]
    assert summary(traced(body, 32, 8, warp_width=4, order=order)) == [(kind, line)]


@pytest.mark.parametrize("schedule", [{}, {"order": "reverse", "resident": 1}, {"order": "seeded", "together": False}])
@pytest.mark.parametrize("name", RIGHT)
def test_no_false_alarm(name, schedule):
    assert traced(RIGHT[name], 32, 8, warp_width=4, **schedule).findings == []


@pytest.mark.parametrize("schedule", [{"resident": 1}, {"together": False}, {"together": False, "order": "reverse"}])
def test_a_race_is_found_in_an_order_that_hides_it(schedule):
    assert [kind for kind, _ in summary(traced("out[0] += in[g];", 32, 8, **schedule))] == ["race"]


def test_a_divergent_barrier_names_the_branch():
    (finding,) = traced(f"if (l == 5)\nreturn;\n{LOCAL}").findings
    assert (finding.line, finding.related_lines) == (4, (2,))
    assert "work-item 5 goes another way on line 2" in finding.message


def test_a_busy_endless_loop_keeps_its_line():
    assert summary(traced("s[l] = in[g];\nfor (uint k = 9; k >= 0; k--) s[l] += in[g];", 1024, 64)) == [
        ("step-limit", 3)
    ]


def test_storing_one_value_is_a_note():
    trace = traced("out[0] = 1;", 32, 8)
    assert (trace.findings, len(trace.notes)) == ([], 1)


def test_a_race_shows_two_answers_and_its_two_accesses():
    trace = traced("out[0] += in[g];")
    (finding,) = trace.findings
    assert "out[0] is 8 with work-items in lock step" in finding.message
    assert "and 36 with work-items one after another" in finding.message
    assert trace.recording.accesses["offset"][list(finding.accesses)].tolist() == [0, 0]


def test_the_barrier_with_the_wrong_flag_is_named():
    (finding,) = traced(f"s[l] = in[g];\n{GLOBAL}\nout[g] = s[7 - l];").findings
    assert (finding.line, finding.related_lines) == (4, (2, 3))
    assert "It lacks CLK_LOCAL_MEM_FENCE" in finding.message


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("out[0] += in[g];", "Only an atomic"),
        (f"s[l] = in[g]; {LOCAL}\nif (l > 0) s[l] += s[l - 1];", "In one step"),
    ],
)
def test_a_barrier_is_advised_only_where_it_can_mend_the_race(body, advice):
    assert advice in traced(body).findings[0].message
