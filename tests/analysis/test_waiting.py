"""Waits that end on the simulator, and hang on some devices."""
# ruff: noqa: E501  (one case a line)

import pytest

from lab.runs.observing import examine
from tests.analysis.racing import LOCAL, fence, recorded
from tests.kernels import summary, traced

ID, TICKET = "get_group_id(0)", "atomic_inc(out + 7)"


def chain(tile, wait="while (me && !atomic_or(out + me - 1, 0)) {}"):
    """The wait is on line 3."""
    return f"if (l == 0) {{ int me = {tile};\n{wait}\natomic_xchg(out + me, 1); }}"


DEADLOCKS = {
    "for the group before": chain(ID),
    "for the group after": chain(f"3 - {ID}"),
    "for a later ticket": chain(f"3 - {TICKET}"),
    "by a volatile read": chain(ID, "while (me && !((volatile global int *)out)[me - 1]) {}"),
    "for a flag that carries input": f"if (l == 0) {{ int me = {ID}, sum = 0;\nwhile (me && !(sum = atomic_or(out + me - 1, 0))) {{}}\natomic_xchg(out + me, sum + in[g]); }}",
    "after a loop that all run": "for (int k = 0; k < 2; k++) atomic_inc(out + 6); " + chain(ID, "if (me == 2) while (!atomic_or(out + 1, 0)) {}"),
    "of one group in the middle": chain(ID, "if (me == 2) while (!atomic_or(out + 1, 0)) {}"),
    "for its turn, which has always come": f"int me = {ID};\nif (l == 0) while (atomic_cmpxchg(out, me, me + 1) != me) {{}}",
    "for all groups": f"if (l == 0) {{ atomic_inc(out);\nwhile (atomic_add(out, 0) < 4) {{}} }} {LOCAL}",
    "of a whole group, with barriers": f"int seen, me = {ID}; if (me)\ndo {{ if (!l) *s = atomic_or(out + me - 1, 0); {LOCAL} seen = *s; {LOCAL} }} while (!seen);\nif (!l) atomic_inc(out + me);",
}  # fmt: skip

SOUND = {
    "in ticket order": chain(TICKET),
    "that gives up": chain(ID, "for (int k = 0; k < 200 && me && !atomic_or(out + me - 1, 0); k++) {}"),
    "a lock between groups": f"if (l == 0) {{\nwhile (atomic_xchg(out, 1)) {{}}\n{fence()} out[1] += in[g]; {fence()} atomic_xchg(out, 0); }}",
    "a loop of swaps": "int old = 0, seen;\nwhile ((seen = atomic_cmpxchg(out, old, old + in[g])) != old) old = seen;",
    "a histogram": "for (int k = 0; k < 3; k++) atomic_inc(out + in[g] % 4);",
}  # fmt: skip


@pytest.mark.parametrize("schedule", [{}, {"order": "reverse", "resident": 1}])
@pytest.mark.parametrize("name", DEADLOCKS)
def test_a_wait_for_a_group_that_need_not_have_started(name, schedule):
    assert summary(traced(DEADLOCKS[name], 32, 8, **schedule)) == [("deadlock", 3)]


@pytest.mark.parametrize("name", SOUND)
def test_a_wait_that_ends_on_every_device(name):
    trace = traced(SOUND[name], 32, 8)
    assert (trace.findings, trace.notes) == ([], [])


def test_a_deadlock_names_the_group_and_the_cell():
    (finding,) = traced(chain(ID), 32, 8).findings
    assert finding.message.startswith("work-item 0 of group 3 waits for another group to change out[2], but")


def test_a_wait_that_may_yet_give_up_is_a_note():
    trace = traced(chain(ID, "for (int k = 0; k < 100000000 && me && !atomic_or(out + me - 1, 0); k++) {}"), 32, 8)
    (note,) = trace.notes
    assert trace.findings == []
    assert note.startswith("On line 3, work-item 0 of group 3 waits for another group to change out[2]")


GUARDED = "mem_fence(CLK_LOCAL_MEM_FENCE); s[1] += in[g]; mem_fence(CLK_LOCAL_MEM_FENCE); atomic_xchg(s, 0);"
LOCKS = {
    "by a swap": (f"while (atomic_cmpxchg(s, 0, 1)) {{}}\n{GUARDED}", True),
    "by an exchange": (f"while (atomic_xchg(s, 1)) {{}}\n{GUARDED}", True),
    "by two lanes": (f"if (l < 2) {{ while (atomic_xchg(s, 1)) {{}}\n{GUARDED} }}", True),
    "within another loop": (f"for (int k = 0; k < 2; k++) {{ while (atomic_xchg(s, 1)) {{}}\n{GUARDED} }}", True),
    "released on the way out of the loop": (f"while (true) if (!atomic_xchg(s, 1)) {{\n{GUARDED} break; }}", True),
    "released within the loop": (f"for (bool done = false; !done;) if (!atomic_cmpxchg(s, 0, 1)) {{\n{GUARDED} done = true; }}", False),
    "by one lane of each warp": (f"if (l % 4 == 0) {{ while (atomic_xchg(s, 1)) {{}}\n{GUARDED} }}", False),
    "of another cell": ("for (int k = 0; k <= l; k++) atomic_or(s, 0);\natomic_inc(s + 1); atomic_inc(s + 1);", False),
    "no lock, but a maximum in a loop": ("for (int k = 0; k <= l; k++) atomic_max(s, -in[k]);\natomic_inc(s);", False),
}  # fmt: skip


@pytest.mark.parametrize("name", LOCKS)
def test_a_lock_that_is_fought_over_within_a_sub_group_is_a_deadlock(name):
    body, hangs = LOCKS[name]
    seen = examine(recorded(f"s[l] = 0; {LOCAL}\n{body}", size=8))
    assert [(found.kind, found.line, found.related_lines) for found in seen.findings] == [("deadlock", 3, (4,))] * hangs
    assert seen.notes == []


def test_a_lane_that_gives_up_on_the_lock_does_not_hang():
    body = f"int k = 0; while (k < 50 && atomic_xchg(s, 1)) k++;\nif (k < 50) {{ {GUARDED} }}"
    seen = examine(recorded(f"s[l] = 0; {LOCAL}\n{body}", size=8))
    assert (seen.findings, seen.notes) == ([], [])


def test_a_lane_that_waits_for_what_comes_before_its_loop_gets_no_note():
    body = f"s[l] = 0; {LOCAL}\nif (l == 3) atomic_inc(s);\nwhile (!atomic_or(s, 0)) {{}}"
    for seen in (examine(recorded(body, together=False)), examine(recorded(body))):
        assert (seen.findings, seen.notes) == ([], [])
