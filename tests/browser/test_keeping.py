"""Work is never lost: with two tabs, a reload, the Back button and a server that restarts."""

import hashlib
import json
import re
import zipfile

import pytest
from playwright.sync_api import expect

from lab.classroom import load_exercise
from lab.plan import kernel_text
from tests.browser.driving import (
    ROOT,
    choose,
    control,
    field,
    field_text,
    free_port,
    headline,
    open_exercise,
    open_tab,
    press,
    serving,
    settled,
    type_code,
    upload,
)

TREE = kernel_text("reduce/tree.cl")
SOLUTION = "// my solution\n" + (ROOT / "kernels/exercises/bank-conflicts/solution.cl").read_text(encoding="utf-8")
ANSWER = "20 16 12 7 3 7 4 6"
RACE = "kernel void total(global const int *in, global int *out) { *out += in[get_global_id(0)]; }"
EXERCISE = "tab=Exercises&exercise=bank-conflicts"


def editor(page):
    return page.locator(".ace_content").first


def reload(page):
    page.reload()
    settled(page)


def test_two_tabs_share_their_work_and_marks_and_the_download_comes_back(visit, tmp_path):
    first = visit(EXERCISE)
    second = first.context.new_page()
    second.goto(first.url)
    type_code(second, SOLUTION)
    press(second, "Check")
    expect(second.locator(".lab-verdict")).to_contain_text("10 of 10")
    open_exercise(second, "tree-by-hand")
    second.get_by_label("Your prediction").fill(ANSWER)
    expect(first.locator(".lab-progress")).to_contain_text(re.compile(r"2 of \d+ begun, and 1 solved"))
    second.close()

    reload(first)
    expect(first.locator(".lab-verdict .verdict")).to_be_visible()
    expect(first.locator(".lab-exercise option:checked")).to_contain_text("solved")
    editor(first).click()
    first.keyboard.press("ControlOrMeta+z")
    first.keyboard.press("ControlOrMeta+Home")
    first.keyboard.type(" ")
    expect(first.locator(".lab-verdict")).to_contain_text("This mark is old")
    with first.expect_download() as waiting:
        first.get_by_text("Download all my work").click()
    with zipfile.ZipFile(waiting.value.path()) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    assert files == {"bank-conflicts.cl": f" {SOLUTION}", "tree-by-hand.txt": ANSWER}

    other = visit(EXERCISE)
    upload(other, "Upload work…", "my-work.zip", waiting.value.path().read_bytes())
    expect(editor(other)).to_contain_text("my solution")
    open_exercise(other, "tree-by-hand")
    expect(other.get_by_label("Your prediction")).to_have_value(ANSWER)


@pytest.mark.parametrize(
    ("query", "key", "away", "back"),
    [
        (EXERCISE, "bank-conflicts", "Manual", "Exercises"),
        ("tab=Edit", "edit/tree", "Work", "Edit"),
        ("tab=Edit&section=A+kernel+of+your+own", "own/kernel", None, "Edit"),
    ],
)
def test_text_is_kept_after_a_visit_to_another_tab(visit, query, key, away, back):
    page = visit(query)
    expect(field(page, key)).to_be_visible()
    if away:
        open_tab(page, away)
    else:
        type_code(page, RACE)
        press(page, "Check")
        press(page, "Show its step")
    expect(field(page, key)).to_have_count(0)
    open_tab(page, back)
    type_code(page, SOLUTION)
    expect(field(page, key).get_by_role("status")).to_have_text("Saved in this browser.")
    reload(page)
    assert field_text(page, key) == SOLUTION


@pytest.mark.parametrize("refusal", ["throw new Error('full')", "return"])
def test_text_that_the_storage_does_not_take_is_never_called_saved_and_outlasts_a_change_of_tab(visit, refusal):
    older = "localStorage['reduction-lab/bank-conflicts'] = 'int older;'"
    page = visit(EXERCISE, script=f"{older}; Storage.prototype.setItem = () => {{ {refusal} }}")
    status = field(page, "bank-conflicts").get_by_role("status")
    expect(status).to_have_text("Saved in this browser.")
    type_code(page, SOLUTION)
    expect(status).to_contain_text("Not saved")
    open_tab(page, "Manual")
    expect(status).to_have_count(0)
    open_tab(page, "Exercises")
    expect(status).to_contain_text("Not saved")
    assert field_text(page, "bank-conflicts") == SOLUTION


def test_a_mark_that_comes_after_its_tab_was_left_is_kept_and_a_starter_replaces_nothing(visit):
    page = visit(EXERCISE)
    type_code(page, SOLUTION)
    press(page, "Check")
    open_tab(page, "Manual")
    page.wait_for_function("localStorage['reduction-lab/mark/bank-conflicts']")
    reload(page)
    open_tab(page, "Exercises")
    expect(page.locator(".lab-verdict")).to_contain_text("10 of 10")
    upload(page, "Upload work…", "bank-conflicts.cl", load_exercise("bank-conflicts").starter)
    expect(page.locator(".lab-message")).to_contain_text("only starters")
    assert field_text(page, "bank-conflicts") == SOLUTION


def test_one_click_brings_back_what_try_next_set_aside(visit):
    page = visit("tab=Data")
    page.get_by_label("Your numbers").fill("100 20 3")
    press(page, "Use these numbers")
    choose(page, "gpu", "G80")
    open_tab(page, "Work")
    for undo in (lambda: press(page, "Bring my run back"), page.go_back):
        expect(headline(page)).to_contain_text("123")
        press(page, "Try next")
        expect(page.locator(".lab-aside")).to_contain_text("your data and your choice of hardware")
        expect(page).not_to_have_url(re.compile("G80"))
        undo()
        expect(headline(page)).to_contain_text("123")
        expect(control(page, "gpu")).to_have_value("G80")
        expect(page.locator(".lab-aside")).to_be_hidden()


def test_the_second_releases_texts_versions_marks_and_history_open(visit):
    mark = [hashlib.sha256(SOLUTION.encode()).hexdigest(), 10, 10, "Full marks.", [["Right result", True, ""]]]
    stored = {
        "reduction-lab/bank-conflicts": SOLUTION,
        "reduction-lab/mark/bank-conflicts": json.dumps(mark),
        "reduction-lab-earlier/bank-conflicts": json.dumps(["int first;", "int second;"]),
        "reduction-lab/edit/tree": f"// kept\n{TREE}",
        "reduction-lab/own/kernel": RACE,
        "reduction-lab/data/typed": "1 2 3",
    }
    code = json.dumps({"edits": {"tree": f"// ran\n{TREE}"}, "kernel": None, "is_shown": False, "times": ""})
    entry = json.dumps({"place": "tree Exercises None", "code": code})
    page = visit(EXERCISE)
    page.add_init_script(f"Object.assign(localStorage, {stored!r}); history.replaceState({entry}, '')")
    reload(page)
    expect(page.locator(".lab-verdict")).to_contain_text("10 of 10")
    for text in ("int second;", "int first;", SOLUTION):
        press(page, "Bring my text back")
        assert field_text(page, "bank-conflicts") == text
    open_tab(page, "Check my kernel")
    assert field_text(page, "own/kernel") == RACE
    open_tab(page, "Learn a strategy")
    expect(headline(page)).to_contain_text("edited")
    open_tab(page, "Data")
    assert field_text(page, "data/typed") == "1 2 3"
    open_tab(page, "Edit")
    assert field_text(page, "edit/tree") == stored["reduction-lab/edit/tree"]


def test_what_the_first_release_stored_opens_and_what_replaces_it_can_be_undone_after_a_reload(visit):
    stored = {"reduction-lab/bank-conflicts": SOLUTION, "reduction-lab/tree-by-hand": ANSWER}
    page = visit(EXERCISE, script=f"if (!localStorage.length) Object.assign(localStorage, {stored!r})")
    expect(editor(page)).to_contain_text("my solution")
    press(page, "Start again")
    expect(editor(page)).not_to_contain_text("my solution")
    reload(page)
    press(page, "Bring my text back")
    expect(editor(page)).to_contain_text("my solution")

    open_exercise(page, "tree-by-hand")
    upload(page, "Upload work…", "notes.txt", "milk")
    expect(page.get_by_label("Your prediction")).to_have_value("milk")
    reload(page)
    press(page, "Bring my text back")
    expect(page.get_by_label("Your prediction")).to_have_value(ANSWER)


def test_edits_and_a_long_upload_survive_a_reload_and_back_stays_in_the_lab(visit):
    page = visit("tab=Edit")
    type_code(page, f"// ran\n{TREE}")
    press(page, "Run")
    expect(headline(page)).to_contain_text("edited")
    type_code(page, f"// typed later\n{TREE}")
    expect(page.locator(".lab-findings")).to_contain_text("The text has changed")
    reload(page)
    expect(editor(page)).to_contain_text("typed later")

    choose(page, "strategy", "naive")
    open_tab(page, "Data")
    upload(page, "Upload a file…", "rain.csv", "\n".join(map(str, range(2000))))
    expect(headline(page)).to_contain_text("1999000")
    page.wait_for_function("history.state.upload")
    reload(page)
    expect(headline(page)).to_contain_text(re.compile("rain.csv.*1999000"))
    choose(page, "strategy", "tree")
    expect(headline(page)).to_contain_text("edited")
    page.go_back()
    expect(control(page, "strategy")).to_have_value("naive")


def test_a_page_that_lost_its_server_says_so_saves_by_itself_and_comes_back(visit):
    port = free_port()
    with serving(port=port) as server:
        page = visit(EXERCISE, url=server.url)
        expect(page.locator(".field-keeper")).to_be_attached()
    expect(page.locator(".lab-connection")).to_contain_text("connection to the server is lost")
    type_code(page, SOLUTION)
    expect(page.get_by_text("Saved in this browser.", exact=True)).to_be_visible()
    with serving(port=port):
        expect(page.locator(".lab-connection p")).to_be_empty()
        expect(page.locator(".lab-progress")).to_contain_text("1 of")
        press(page, "Check")
        expect(page.locator(".lab-verdict")).to_contain_text("10 of 10")
        page.close()
