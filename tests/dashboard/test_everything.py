"""Everything that ships is opened in the page, in both languages: each lesson, each mistake and each exercise."""

import re

import panel as pn
import pytest

import lab
from lab.classroom import list_exercises
from lab.classroom.loading import solution
from lab.dashboard.widgets import parts
from lab.dashboard.widgets.keeper import FieldKeeper
from lab.lessons.programs import host_mistakes
from lab.lessons.quiz import GUESSES, in_order, question
from lab.report import worded
from lab.translation import LANGUAGES, to_cuda
from tests.dashboard.driving import Visit, change
from tests.report.opencl_words import opencl_words

in_both_languages = pytest.mark.parametrize("language", LANGUAGES)


@pytest.fixture(autouse=True)
def no_typing_to_wait_for(monkeypatch):
    monkeypatch.setattr(parts, "_SYNC_SECONDS", 0)


def assert_sound(visit, language):
    assert not visit.state.message and not visit.state.error and "The lab itself failed" not in visit.text()
    if language == "cuda":
        names = "|".join(strategy.name for strategy in lab.list_strategies())
        assert opencl_words(re.sub(rf"\b({names})\w*", "", visit.words())) == []


@in_both_languages
def test_try_next_and_then_next_go_through_every_lesson(language):
    strategies = lab.list_strategies()
    visit = Visit(f"strategy={strategies[0].name}&language={language}&settings.more=True")
    for strategy in strategies:
        state, lesson = visit.state, strategy.lesson
        assert (state.strategy, state.tab, state.trace.plan.language) == (strategy, "Work", language)
        assert worded(lesson.see, language) in visit.text()
        assert state.report.status == ("no guarantee" if strategy.name == "compensated" else "pass")
        assert_sound(visit, language)
        visit.press("Try next")
        assert (state.tab, state.trace.plan.language) == (lesson.experiment.tab, language)
        assert worded(lesson.try_next, language) in visit.text() and state.report.status in ("pass", "no guarantee")
        if state.tab == "Counts":
            marked = re.findall(r"class='current'>.*?<b>(\d+)</b>", visit.markup())
            assert marked and all(re.search(rf"\b{count}\b", lesson.try_next) for count in marked), strategy.name
        assert_sound(visit, language)
        visit.press("Next →")


def test_a_link_to_what_was_tried_keeps_its_sentence_and_its_place_in_the_course():
    visit = Visit("strategy=add_on_load")
    visit.press("Try next")
    friend = Visit(visit.address)
    assert friend.state.strategy.name == "tree" and "You tried, from add_on_load" in friend.text()
    friend.control("Size").value = "20"
    assert "You tried" not in friend.text()
    friend.press("Next →")
    assert friend.state.strategy.name == "unroll_last_warp"


def guess(visit, key):
    next(visit.parts(pn.widgets.RadioBoxGroup)).value = key
    visit.press("Reveal")
    return visit.text(visit.part("lab-diagnosis"))


@in_both_languages
def test_every_question_of_the_gallery_takes_its_answer_and_its_repair_passes(language):
    visit, translated = Visit(f"tab=Correctness&section=Gallery+of+mistakes&language={language}"), 0
    for mistake in in_order():
        asked = question(mistake, language)
        assert visit.control("Mistake").value == mistake.number and {*mistake.answers} <= {*GUESSES}
        assert "Your guess is right" in guess(visit, asked.answers[-1])
        assert asked.verdict.findings[0].kind in mistake.kinds
        assert_sound(visit, asked.mistake.kernel.source.language if language == "cuda" else language)
        if language == "opencl":  # A translation is only asked once its repair has passed.
            assert mistake.repair.check().status == "pass", mistake.name
        translated += asked.mistake is not mistake
        visit.press("Next kernel")
    assert translated > 15 if language == "cuda" else not translated


@pytest.mark.parametrize(
    ("number", "key", "is_true"),
    [
        (19, "uninitialised-read", True),
        (19, "unwritten-output", True),
        (20, "unwritten-output", True),
        (25, "race", True),
        (31, "misaligned", True),
        (31, "race", False),
        (27, "step-limit", False),
    ],
)
def test_the_quiz_accepts_any_true_description_and_no_false_one(number, key, is_true):
    visit = Visit(f"tab=Correctness&section=Gallery+of+mistakes&mistake={number}")
    assert ("Your guess is right" if is_true else "Not quite") in guess(visit, key)
    assert visit.text(visit.part("lab-body")) == (again := Visit(visit.address)).text(again.part("lab-body"))


def test_a_question_states_the_warp_width_that_it_turns_on():
    assert "have 64 lanes" in Visit("tab=Correctness&section=Gallery+of+mistakes&mistake=26").text()


@in_both_languages
def test_every_exercise_opens_and_its_solution_is_called_solved(language):
    visit = Visit(f"tab=Exercises&language={language}")
    for exercise in list_exercises():
        shown = "cuda" if exercise.language == "cuda" else language  # Those about host code are in CUDA only.
        field, answer = next(visit.parts(FieldKeeper)).field, solution(exercise)
        if exercise.is_prediction:
            field.value_input = " ".join(re.sub("#.*", "", answer).split())
        else:
            assert field.value == exercise.starter_in(shown)
            field.value = answer if shown == exercise.language else to_cuda(answer)
        visit.press("Check")
        assert f"{exercise.points:g} of {exercise.points:g}" in visit.text(visit.part("lab-verdict")), exercise.name
        assert exercise.file_name_in(shown) in visit.words()
        visit.press("Next exercise")
    assert f"and {len(list_exercises())} solved" in visit.text()


def test_every_whole_program_is_revealed_with_its_line_and_its_repair_passes():
    visit = Visit("tab=Correctness&section=Whole+programs")
    for mistake in host_mistakes():
        assert visit.control("Program").value == mistake.number and mistake.why not in visit.text()
        visit.press("Reveal")
        assert mistake.why in visit.text() and visit.markup().count("background-color: #ffffcc") == len(mistake.lines)
        said = visit.text(visit.part("lab-diagnosis"))
        visit.press("Mend it yourself")
        assert visit.part("lab-own-kernel").value == mistake.broken
        report = visit.state.report
        assert (report.findings[0].title if report.findings else report.notes[0]) in said
        assert check(visit, mistake.fixed).status == "pass"
        assert_sound(visit, "cuda")
        visit.state.open("Correctness", "Whole programs")
        visit.press("Next program")
    assert visit.control("Program").value == 1


RACY_TREE = """
kernel void mine(global const int *in, global int *out, int n, local int *s) {
    int l = get_local_id(0);
    s[l] = get_global_id(0) < n ? in[get_global_id(0)] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = get_local_size(0) / 2; k > 0; k /= 2)
        if (l < k) s[l] += s[l + k];
    if (l == 0) out[get_group_id(0)] = s[0];
}"""
LOST_UPDATE = """
kernel void mine(global const int *in, global int *out, int n) {
    if (get_global_id(0) < n) *out += in[get_global_id(0)];
}"""


def check(visit, text, **fields):
    visit.part("lab-own-kernel").value = text
    visit.press("Check")
    for label, value in fields.items():
        change(visit.control(label.replace("_", " ")), value=value)
    return visit.state.report


def test_a_kernel_that_is_pasted_over_one_from_the_gallery_is_checked_as_itself():
    visit = Visit("tab=Correctness&section=Gallery+of+mistakes&mistake=19&gallery.revealed=yes")
    visit.press("Step through it, and mend it yourself")
    mended = visit.part("lab-own-kernel").value.replace("    out[", "    for (int k = 1; k < 3; k++)\n"
        "        out[get_global_id(1) * width + k] = 0;\n    out[")  # fmt: skip
    assert check(visit, mended).status == "pass"
    assert check(visit, RACY_TREE).findings[0].kind == "race" and "broken" not in visit.text()


@pytest.mark.parametrize(
    ("text", "task"),
    [(RACY_TREE, "partials"), (LOST_UPDATE, "total"), (RACY_TREE, "")],
    ids=["tree", "lost update", "no task"],
)
def test_a_race_is_drawn_in_a_small_run_that_it_spoils(text, task):
    visit = Visit("tab=Edit&section=A+kernel+of+your+own")
    report = check(visit, text, It_should_compute=task)
    drawn = visit.state.trace
    assert report.findings[0].kind == drawn.findings[0].kind == "race"
    assert 1 < drawn.plan.buffer("in").elements < 8 and drawn.result == "wrong"
    assert ("the race changes the result: n = 5" in visit.text()) == (report.result == "right")
    visit.press("Show its step")
    assert (visit.state.tab, visit.state.step, visit.state.wants_picture) == ("Work", drawn.findings[0].step, True)


@pytest.mark.parametrize(("name", "dtype"), [("float", "float32"), ("unsigned int", "uint32"), ("double", "float64")])
def test_the_type_field_takes_cs_names(name, dtype):
    text = "template <class T> __global__ void mine(const T *in, T *out, int n) { if (!threadIdx.x) *out = *in; }"
    report = check(Visit("tab=Edit&section=A+kernel+of+your+own"), text, Size="1", Type=name)
    assert report.trace.plan.buffer("in").dtype == dtype


@in_both_languages
def test_the_example_in_check_my_kernel_is_in_the_visitors_language_and_passes(language):
    visit = Visit(f"tab=Edit&section=A+kernel+of+your+own&language={language}")
    visit.press("Check")
    assert (visit.state.language, visit.state.report.status) == (language, "pass")


@pytest.mark.parametrize("tab", ["Work", "Memory", "Counts"])
def test_a_tab_says_why_it_is_empty(tab):
    visit = Visit("tab=Edit&section=A+kernel+of+your+own")
    check(visit, "kernel void mine(global int *out) { *out = }")
    visit.state.turn_to(tab)
    assert "because the kernel did not run" in visit.text()
