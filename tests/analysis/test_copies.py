"""An asynchronous copy is a work-item of its own, and `wait_group_events` orders nothing but that copy."""

import pytest

from tests.kernels import summary, traced

FETCH, SEND = "e = async_work_group_copy(s, in + g - l, 8, 0);", "e = async_work_group_copy(out + g - l, s, 8, 0);"
WAIT, BARRIER = "wait_group_events(1, &e);", "barrier(CLK_LOCAL_MEM_FENCE);"
HALVES = "event_t f = async_work_group_copy(s, in, 4, 0); e = async_work_group_copy(s + 4, in + 4, 4, {});"
SCHEDULES = [{}, {"together": False}, {"resident": 1, "order": "reverse"}]


def run(lines, group=8, **schedule):
    """The first of the lines is line 3."""
    return traced("\n".join(["event_t e;", *lines]), 2 * group, group, **schedule)


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize(("lines", "expected"), [
    ([FETCH, WAIT, "out[g] = s[7 - l];"], [8, 7]),
    ([FETCH, BARRIER, WAIT, "s[l] *= 2;", BARRIER, SEND, WAIT], [2, 4]),
    ([FETCH, WAIT, SEND, WAIT, "s[l] = 0; out[g] += 1;"], [2, 3]),
    ([HALVES.format("f"), "wait_group_events(1, &f);", "out[g] = s[7 - l];"], [8, 7]),
    ([HALVES.format(0), "event_t all[] = {e, f}; wait_group_events(n / 8, all);", "out[g] = s[7 - l];"], [8, 7]),
    ([HALVES.format(0), WAIT, "out[g] = s[4 + l % 4];", BARRIER, "wait_group_events(1, &f);"], [5, 6]),
    (["for (int k = 0; k < 3; k++) {", FETCH, WAIT, "out[g] += s[7 - l];", BARRIER, "}"], [24, 21]),
])  # fmt: skip
def test_right_copies_get_no_finding(lines, expected, schedule):
    trace = run(lines, **schedule)
    assert (trace.value[:2].tolist(), trace.findings) == (expected, [])
    assert trace.counts.barriers == 2 * lines.count(BARRIER) * (3 if "}" in lines else 1)


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize(("lines", "line", "advice"), [
    (["s[l] = in[g];", SEND, WAIT], 4, "A copy does not wait for the work-items"),
    (["s[l] = 0;", FETCH, WAIT, "out[g] = s[l];"], 4, "A copy does not wait"),
    (["s[l] = 5; out[g] = 1;", BARRIER, SEND, WAIT], 5, "It lacks CLK_GLOBAL_MEM_FENCE"),
    (["s[l] = in[g];", "e = async_work_group_copy(s, in, 0, 0);", WAIT, "out[g] = s[7 - l];"], 6, "3, with no"),
    (["for (int k = 0; k < 2; k++) {", FETCH, WAIT, "out[g] += s[l];", "}"], 4, "A copy does not wait"),
    ([FETCH, "out[g] = s[l];", WAIT], 4, "only done when wait_group_events"),
    ([FETCH, BARRIER, "out[g] = s[l];", WAIT], 5, "only done when wait_group_events"),
    ([HALVES.format(0), WAIT, "out[g] = s[l];", "wait_group_events(1, &f);"], 5, "only done when wait_group_events"),
    (["s[l] = 1;", BARRIER, SEND, "s[l] = 2;", WAIT], 6, "only done when wait_group_events"),
    ([FETCH, WAIT, "e = async_work_group_copy(out, s, 8, 0);", WAIT], 5, "only the last one stays"),
])  # fmt: skip
def test_a_copy_races_like_another_work_item(lines, line, advice, schedule):
    trace = run(lines, **schedule)
    assert summary(trace) == [("race", line)] and advice in trace.findings[0].message


def test_a_group_of_one_needs_no_barrier():
    trace = run(["s[0] = in[g];", "e = async_work_group_copy(out + g, s, 1, 0);", WAIT], group=1)
    assert (trace.value.tolist(), trace.findings) == ([1, 2], [])


def test_every_work_item_must_reach_a_copy():
    assert summary(run([f"if (l == 0) {FETCH}", WAIT])) == [("barrier-divergence", 3)]
