"""The rules of marking, each at its edge."""

from dataclasses import replace
from unittest.mock import Mock

import pytest

import lab
from lab.classroom import load_exercise, mark, marking
from lab.classroom.costs import COSTS, banned, cost, costliest_line, library_use
from lab.classroom.loading import solution
from lab.classroom.marks import earned
from lab.classroom.runs import FaultyExercise, Launches
from lab.program.errors import SimulatorFault
from lab.sandbox import WorkerStopped
from tests.kernels import changed, traced

DOT, RIGHT = load_exercise("dot-product"), solution("dot-product")
SMALL = ({"n": 8, "groups": 1, "group_size": 8}, {"n": 11, "groups": 2, "group_size": 6})


def marked(work=RIGHT, **checks):
    return mark(replace(DOT, checks=replace(DOT.checks, **{"runs": SMALL, "rules": {}, "hidden": None} | checks)), work)


def test_a_cost_may_reach_its_limit_and_not_pass_it():
    assert [marked(budget={"depth": most}).score for most in (3, 4, 5)] == [5, 10, 10]
    assert [marked(rules={"depth": most}).score for most in (3, 4, 5)] == [5, 10, 10]


def test_each_budget_earns_its_share_unless_a_rule_is_broken():
    budget = {"depth": 4, "barriers": 0}
    over, against = marked(budget=budget, answer_share=0.2), marked(budget=budget, answer_share=0.2, rules={"steps": 0})
    assert (over.score, against.score, over.ok, against.ok) == (6, 2, False, False)
    assert "over the budget" in over.summary and "breaks a rule" in against.summary
    assert marked(budget={"depth": 4}).summary == "Full marks."


def test_each_right_run_earns_its_share_and_costs_wait_for_all():
    found = marked(changed(RIGHT, ("i < n ?", "i < 8 ?")), budget={"depth": 99})
    assert (found.score, [criterion.met for criterion in found.criteria]) == (2.5, [True, False, False])
    assert found.summary.startswith("Right in 1 of 2 runs") and found.trouble is None
    assert found.verdict.result == "wrong" and found.trace.plan.buffers[0].size == 11


def test_a_fault_is_told_once_and_a_hopeless_one_ends_the_runs():
    racy = marked(changed(RIGHT, ("    barrier(CLK_LOCAL_MEM_FENCE);\n", "\n")))
    assert [criterion.detail[:4] for criterion in racy.criteria] == ["race", "As a"] and racy.score == 0
    broken = marked(RIGHT + "}")
    assert broken.criteria[1].detail == "Not tried." and broken.trouble.startswith("compile-error")


def test_marks_are_rounded_down_to_a_tenth():
    assert [earned(10, share) for share in (0, 0.299, 0.3, 0.9999, 1)] == [0, 2.9, 3, 9.9, 10]
    assert earned(0.25, 1) == 0.25


def test_a_function_from_the_labs_headers_earns_nothing_unless_it_is_allowed():
    work = '#include "group.h"\nkernel void k(global const int *in, global int *out, int n, local int *s) {\n'
    work += "int all = group_tree(in[get_global_id(0)], 8, s);\nif (!get_local_id(0)) out[get_group_id(0)] = all; }"
    task = {"launches": Launches(task={"task": "partials", "group_size": 8, "dtype": "int32"}), "runs": ({"n": 16},)}
    banned, allowed = marked(work, **task), marked(work, **task, allowed=("headers", "collectives"))
    assert (banned.score, banned.ok, allowed.score) == (0, False, 10)
    assert banned.summary.startswith("Line 3 uses functions from the lab's headers")


def test_operator_h_is_not_banned_and_a_built_in_collective_is():
    assert library_use(lab.trace([1, 2, 3], strategy="naive")) == {}
    assert library_use(traced("out[g] = work_group_reduce_add(in[g]);")) == {"collectives": 2}


def test_the_costs_that_only_exercises_have():
    run = traced("long wide = (long)in[g] + in[0];\nif (l < 3) atomic_add(out, wide);\ns[l] = 0; atomic_inc(s + l);")
    assert [cost(run, name) for name in ("most_accesses", "global_atomics", "wide_combines")] == [5, 3, 8]
    assert (costliest_line(run, "atomics"), costliest_line(run, "barriers")) == (4, None)


@pytest.mark.parametrize("seed", [-1, 0.5])
def test_a_seed_is_a_whole_number(seed):
    with pytest.raises(lab.LabError, match="seed"):
        mark(DOT, RIGHT, seed)


def test_hidden_runs_earn_nothing_until_every_listed_run_is_right():
    found = marked(changed(RIGHT, ("i < n ?", "i < 8 ?")), hidden=DOT.checks.hidden)
    assert found.score == 1.6 and [criterion.met for criterion in found.criteria] == [True, False, False]
    assert (found.criteria[0].detail, found.criteria[2].detail) == ("", "Tried once the listed runs are right.")


def test_a_failed_hidden_run_shows_its_inputs_once():
    for fault in ("i < n && n > 7 ?", "i < n || n < 8 ?"):
        hidden = marked(changed(RIGHT, ("i < n ?", fault)), hidden=DOT.checks.hidden).criteria[2]
        assert not hidden.met and hidden.detail.count("a was [") == 1


def test_a_cost_names_no_data_and_no_line_that_it_does_not_have():
    assert marked(rules={"most_accesses": 1}).criteria[2].detail.endswith(f". {COSTS['most_accesses']}")
    assert ", on " not in marked(rules={"most_accesses": 1}).criteria[2].detail


def test_accesses_are_counted_for_each_launch_by_itself():
    traces = [lab.trace([1] * n, strategy="tree", group_size=4) for n in (4, 16)]
    assert [len(trace.plan.launches) for trace in traces] == [1, 2]
    assert cost(traces[0], "most_accesses") == cost(traces[1], "most_accesses")


def test_a_starter_that_meets_every_check_is_still_not_full_marks():
    exercise = replace(DOT, starter=RIGHT, checks=replace(DOT.checks, runs=SMALL, hidden=None))
    found = mark(exercise, RIGHT)
    assert (found.score, found.ok) == (0, False) and "still the starter" in found.summary
    assert "no kernel yet" in mark(DOT, "\n").summary


def test_a_ban_is_told_in_the_kernels_language():
    assert "work_group_" in banned("collectives", "opencl") and "CUB" in banned("collectives", "cuda")


def test_a_students_own_check_has_seed_0_and_another_seed_has_other_data():
    wrong = changed(RIGHT, ("i < n ?", "i < 3 ?"))
    assert str(mark(DOT, wrong)) == str(mark(DOT, wrong, 0)) != str(mark(DOT, wrong, 1))


def test_work_that_cannot_be_launched_is_not_marked_and_is_told_why():
    found = marked(changed(RIGHT, ("int n,", "int n, int extra,")))
    assert (found.score, found.criteria) == (0, ()) and found.trouble.endswith("the starter's kernels.")
    assert "starter's kernels" not in mark("any-length-sum", "#define BLOCK_SIZE 100\n").trouble


def test_a_faulty_reference_is_the_authors_fault_and_costs_no_marks():
    exercise = load_exercise("count-above")
    launches = exercise.checks.launches
    (expect,) = launches.template["expect"]
    reference = expect["reference"] | {"file": replace(expect["reference"]["file"], text="}")}
    broken = replace(launches, template=launches.template | {"expect": [expect | {"reference": reference}]})
    with pytest.raises(FaultyExercise, match=r"count-above is at fault\. reference\.cl"):
        mark(replace(exercise, checks=replace(exercise.checks, launches=broken)), solution(exercise))


@pytest.mark.parametrize(
    ("place", "error", "told"),
    [("isolated", WorkerStopped("Too slow."), "Too slow."), ("attempt", SimulatorFault("Odd."), "Mark it by hand.")],
)
def test_a_mishap_of_the_lab_leaves_the_work_unmarked(place, error, told, monkeypatch):
    monkeypatch.setattr(marking, "isolated", lambda job, *args, seconds: job(*args))
    monkeypatch.setattr(marking, place, Mock(side_effect=error))
    found = marked()
    assert found.summary.startswith("Not marked.") and found.trouble.endswith(told)
