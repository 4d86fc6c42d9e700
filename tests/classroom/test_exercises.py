"""The shipped exercises: what earns full marks, what does not, and what a wrong answer is told."""

import json
import re
from collections import Counter
from importlib import resources

import pytest

import lab
from lab.classroom import list_exercises, load_exercise, mark, require_full_marks, save_work, saved_work, submit
from lab.classroom.loading import shipped_set, solution
from lab.classroom.prediction import true_answer
from lab.cli import main
from tests.kernels import changed

EXERCISES = list_exercises()
KERNELS = [exercise for exercise in EXERCISES if not exercise.is_prediction]
each_exercise = pytest.mark.parametrize("exercise", EXERCISES, ids=lambda exercise: exercise.name)

DOT = "kernel void dot_product(global const int *a, global const int *b, global int *partials, int n, local int *s)"


def unmet(verdict):
    return "\n".join(f"{criterion.title}: {criterion.detail}" for criterion in verdict.criteria if not criterion.met)


def test_the_set_is_large_and_varied():
    assert len(EXERCISES) >= 30 and len(KERNELS) >= 20
    kinds = Counter(exercise.kind for exercise in EXERCISES)
    assert set(kinds) == {"write", "repair", "budget", "predict"} and min(kinds.values()) >= 5
    assert [exercise.name for exercise in EXERCISES if len(exercise.hints) < 2] == []


@each_exercise
def test_the_solution_gets_full_marks_and_the_starter_none(exercise):
    verdict = mark(exercise, solution(exercise), seed=48151)
    assert (verdict.ok, verdict.score) == (True, exercise.points), verdict
    assert mark(exercise, exercise.starter).score == 0


@pytest.mark.parametrize("exercise", KERNELS, ids=lambda exercise: exercise.name)
def test_a_starter_with_a_harmless_change_is_no_solution(exercise):
    verdict = mark(exercise, f"{exercise.starter}\n#define CHANGED\n")
    assert verdict.trouble is None and verdict.score <= exercise.points / 2 and unmet(verdict)


@pytest.mark.parametrize("exercise", [own for own in KERNELS if not own.has_host], ids=lambda exercise: exercise.name)
def test_no_shipped_kernel_and_no_repair_from_the_gallery_is_a_solution(exercise):
    """Each is pasted under the starter's name. One with another number of parameters cannot be launched at all."""

    def kernels(text):
        return [(name, rest.count(",")) for name, rest in re.findall(r"kernel\s+void\s+(\w+)\s*\(([^{]*)\{", text)]

    name, commas = kernels(exercise.starter)[-1]
    repairs = [path.read_text("utf-8") for path in shipped_set().parent.glob("mistakes/*/fixed.cl")]
    assert len(repairs) > 18
    for text in [*repairs, *(strategy.source for strategy in lab.list_strategies())]:
        for own in (own for own, count in kernels(text) if count == commas):
            pasted = re.sub(rf"(kernel\s+void\s+){own}\b", rf"\g<1>{name}", text)
            assert not mark(exercise, pasted).ok, own


def test_a_tree_for_powers_of_two_earns_a_part_and_is_told_what_is_wrong():
    exercise = load_exercise("dot-product")
    verdict = mark(exercise, solution(exercise).replace("(alive + 1) / 2", "alive / 2"))
    assert 0 < verdict.score < 5
    assert re.search(r"group size = 6: .*line \d+", unmet(verdict))


def test_a_loop_in_one_work_item_earns_only_the_answers_share():
    loop = """{
        int sum = 0;
        for (int i = get_global_id(0); i < min(n, (int)(get_global_id(0) + get_local_size(0))); i++)
            if (get_local_id(0) == 0) sum += a[i] * b[i];
        if (get_local_id(0) == 0) partials[get_group_id(0)] = sum;
    }"""
    verdict = mark("dot-product", DOT + loop)
    assert verdict.score == 5 and "Rule: depth at most 16: Counted 100" in unmet(verdict)


def test_an_answer_that_was_copied_from_the_feedback_earns_nothing():
    constant = DOT + "{ if (get_local_id(0) == 0) partials[get_group_id(0)] = %s; }"
    wanted = re.search(r"should be (-?\d+)", unmet(mark("dot-product", constant % 0)))[1]
    assert mark("dot-product", constant % wanted).score == 0


def test_a_built_in_reduction_earns_nothing():
    body = """{
        const int i = get_global_id(0), sum = work_group_reduce_add(i < n ? a[i] * b[i] : 0);
        if (get_local_id(0) == 0) partials[get_group_id(0)] = sum;
    }"""
    verdict = mark("dot-product", DOT + body)
    assert verdict.score == 0 and "Line 2 uses the built-in reductions" in verdict.summary


def test_a_wrong_repair_gets_the_checkers_finding():
    exercise = load_exercise("stale-neighbour")
    verdict = mark(exercise, solution(exercise).replace("CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"))
    assert verdict.findings[0].kind == "race" and "CLK_LOCAL_MEM_FENCE" in unmet(verdict)


def test_a_missed_budget_names_the_count_and_its_line():
    exercise = load_exercise("bank-conflicts")
    verdict = mark(exercise, changed(exercise.starter, ("2 * stride * lid", "lid * stride * 2")))
    assert verdict.score == 2 and re.search(r"bank_conflicts at most 0: Counted \d+.*line 13", unmet(verdict))


@pytest.mark.parametrize(
    ("name", "work", "score", "advice"),
    [
        ("tree-by-hand", "20 16 0 0 0 0 0 0", 1, "Look again at scratch[2], scratch[3]"),
        ("count-transactions", "128 6", 2, "That is not the count. This count arises on lines 5, 6 and 7"),
    ],
)
def test_a_wrong_prediction_gets_advice_but_not_the_answer(name, work, score, advice):
    verdict = mark(name, work)
    assert verdict.score == score and advice in unmet(verdict)
    assert not re.search(r"\b12\b|(?i:too (high|low))", str(verdict))


@pytest.mark.parametrize(
    "typed",
    ["128 12", "128,12", "[128, 12]", "128\r\n12\r\n", "\ufefftransactions = 12, global reads = 128", [128, 12]],
)
def test_a_prediction_is_read_as_people_type_it(typed):
    assert mark("count-transactions", typed).ok


def test_a_prediction_of_the_wrong_length_is_told_so():
    assert "has 1 number, and the question asks for 2" in mark("count-transactions", "128").summary


def test_files_the_command_and_a_test_cell_give_one_verdict(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    right = solution("dot-product")
    wrong = right.replace("(alive + 1) / 2", "alive / 2")
    verdict = submit("dot-product", wrong)
    assert main(["check", "--exercise", "dot-product", "--json"]) == 1
    assert json.loads(capsys.readouterr().out) == json.loads(json.dumps(verdict.as_json()))
    with pytest.raises(AssertionError, match=re.escape(verdict.summary)):
        require_full_marks("dot-product")

    save_work("dot-product", right)
    save_work("dot-product", load_exercise("dot-product").starter)
    assert saved_work("dot-product") == right and (tmp_path / "dot-product.cl.bak").read_text() == wrong
    assert require_full_marks("dot-product").score == 10
    assert main(["check", "--exercise", "dot-product"]) == 0


def test_the_lesson_on_scans_does_not_give_away_its_prediction():
    """It asks about 16 values, so the notebook may trace this strategy only at other sizes."""
    exercise = load_exercise("scan-work")
    text = (resources.files("lab.notebooks") / f"{exercise.notebook}.ipynb").read_text("utf-8")
    sizes = re.findall(r'hillis_steele\\", group_size=(\d+)', text)
    assert sizes and str(exercise.checks.keywords["group_size"]) not in sizes
    assert not re.search(rf"\b{true_answer(exercise.checks)[0][0]}\b", text)
