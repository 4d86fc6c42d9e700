"""One button applies a change that was tried. It can be undone, and it never costs what was typed."""

from playwright.sync_api import expect

from lab.plan import kernel_text
from tests.browser.driving import eventually, field_text, headline, open_tab, press, type_code, upload
from tests.kernels import TREE, changed

BARRIER = "    barrier(CLK_LOCAL_MEM_FENCE);\n"
RACY = changed(TREE, (BARRIER, ""))


def shows(page, key, text):
    eventually(lambda: field_text(page, key) == text, lambda: field_text(page, key))


def test_a_repair_is_applied_and_undone_and_never_replaces_later_typing(page):
    open_tab(page, "Check my kernel")
    type_code(page, RACY)
    press(page, "Check")
    expect(page.locator(".lab-repair")).to_contain_text("+    barrier(CLK_LOCAL_MEM_FENCE);")
    press(page, "Apply this change")
    shows(page, "own/kernel", TREE)
    expect(headline(page)).to_contain_text("Hazards: none found")
    press(page, "Undo the change")
    shows(page, "own/kernel", RACY)

    expect(apply := page.get_by_role("button", name="Apply this change")).to_be_visible()
    type_code(page, RACY + "// mine")
    expect(apply).to_be_hidden()
    press(page, "Check")
    press(page, "Apply this change")
    shows(page, "own/kernel", TREE + "// mine")
    expect(undo := page.get_by_role("button", name="Undo the change")).to_be_visible()
    type_code(page, TREE + "// mine too")
    expect(undo).to_be_hidden()
    press(page, "Bring my text back")
    shows(page, "own/kernel", RACY + "// mine")


def test_a_repair_of_the_launch_goes_into_the_description(page):
    folder = "mistakes/local-size-not-in-bytes"
    open_tab(page, "Check my kernel")
    type_code(page, kernel_text(f"{folder}/broken.cl"))
    upload(
        page, "Upload a launch description…", "launch.json", (launch := kernel_text(f"{folder}/launch.json")).encode()
    )
    press(page, "Apply this change")
    shows(page, "own/launch", changed(launch, ('{"local": 16}', '{"local": 64}')))
    expect(headline(page)).to_contain_text("pass")
    shows(page, "own/kernel", kernel_text(f"{folder}/broken.cl"))


def test_an_edit_of_a_strategy_gets_one_too(visit):
    page, shipped = visit("strategy=tree&tab=Edit"), kernel_text("reduce/tree.cl")
    type_code(page, changed(shipped, (BARRIER, "")))
    press(page, "Run")
    press(page, "Apply this change")
    shows(page, "edit/tree", shipped)
    expect(headline(page)).to_contain_text("pass")
