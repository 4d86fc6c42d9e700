"""The Work and Memory tabs: pictures that come from the trace, and move together."""

import re

from playwright.sync_api import expect

from lab.plan import kernel_text
from tests.browser.driving import choose, control, downloaded, open_tab, press, type_code
from tests.kernels import changed

NUMBERS = "data=3,1,7,0,4,1,6,3"
TREE = kernel_text("reduce/tree.cl")


def at_step(page, step):
    expect(page.locator(".stepper[tabindex]")).to_have_attribute("data-step", str(step))


def rows_of_the_table(page):
    page.locator("figure.table tbody tr").first.wait_for()
    return [" ".join(row.locator("td").all_inner_texts()) for row in page.locator("figure.table tbody tr").all()]


def cells(page, array):
    return page.locator(f".array[data-array={array}] .slot > :last-child")


def test_the_picture_follows_the_strategy(page):
    expect(page.locator("figure.network figcaption")).to_contain_text("15 combinations, 4 deep")
    choose(page, "strategy", "naive")
    expect(page.locator("figure.network figcaption")).to_contain_text("15 deep")
    expect(page.locator("figure.source")).to_contain_text("kernel void naive")


def test_source_lanes_memory_variables_and_tree_step_together(visit):
    page = visit(f"{NUMBERS}&group_size=8")
    press(page, "Step forward")
    at_step(page, 0)
    expect(cells(page, "scratch")).to_have_text(["3", "1", "7", "0", "4", "1", "6", "3"])
    page.keyboard.press("ArrowRight")
    at_step(page, 1)
    expect(cells(page, "scratch")).to_have_text(["7", "2", "13", "3", "4", "1", "6", "3"])
    line = page.locator("figure.source .line.current", has_text="combine(scratch[lid]")
    expect(line.locator(".count")).to_have_text("4")
    expect(page.locator("figure.network .mark.now text")).to_have_text(["7", "2", "13", "3"])
    page.locator("figure.variables input").fill("3")
    page.keyboard.press("Enter")
    expect(page.locator("figure.variables")).to_contain_text(re.compile("lid = 3.*stride = 4"))
    press(page, "Step back")
    at_step(page, 0)
    page.locator(".play").click()
    at_step(page, 2)
    at_step(page, "end")
    expect(cells(page, "result")).to_have_text(["25"])


def test_blelloch_gives_the_table_of_the_textbook_also_offline(visit, tmp_path):
    textbook = [
        "3 1 7 0 4 1 6 3",
        "3 4 7 7 4 5 6 9",
        "3 4 7 11 4 5 6 14",
        "3 4 7 11 4 5 6 25",
        "3 4 7 11 4 5 6 0",
        "3 4 7 0 4 5 6 11",
        "3 0 7 4 4 11 6 16",
        "0 3 4 11 11 15 16 22",
    ]
    page = visit("strategy=blelloch&tab=Data")
    page.get_by_label("Your numbers").fill("3 1 7 0 4 1 6 3")
    press(page, "Use these numbers")
    expect(page.locator(".lab-input")).to_contain_text("8 of 8 values")
    open_tab(page, "Work")
    expect(page.locator("figure.table tbody tr").last.locator("td")).to_have_text(textbook[-1].split())
    assert rows_of_the_table(page) == textbook
    page.locator("figure.network .mark.output").nth(3).click()
    expect(page.locator(".story")).to_contain_text("comes from 3 inputs: in[0], in[1], in[2]")
    expect(page.locator("figure.network .mark.input.lit")).to_have_count(3)

    open_tab(page, "Share")
    (tmp_path / "trace.html").write_text(downloaded(page, "Download the trace as HTML")[1], encoding="utf-8")
    page.goto((tmp_path / "trace.html").as_uri())
    assert rows_of_the_table(page) == textbook
    at_step(page, "end")  # Where the page stood.
    page.get_by_role("slider", name="Step").fill("0")
    at_step(page, 0)
    press(page, "Step forward")
    at_step(page, 1)
    expect(page.locator("figure.table tr.now td")).to_have_text(textbook[1].split())


def test_a_large_run_is_gathered_and_its_window_follows_the_work_item(visit):
    page = visit("shape=4096&group_size=256&step=1")
    expect(page.locator("figure.lanes")).to_contain_text("A column gathers")
    expect(page.locator(".stepper .note").first).to_contain_text("work-items 0 to 255 of 4,096")
    page.locator("figure.variables input").fill("1000")
    page.keyboard.press("Enter")
    expect(page.locator(".stepper .note").first).to_contain_text("work-items 768 to 1,023 of 4,096")
    expect(page.locator("figure.variables")).to_contain_text("lid = 232")


def test_faults_are_drawn(page):
    def run(*change):
        open_tab(page, "Edit")
        type_code(page, changed(TREE, change))
        press(page, "Run")
        open_tab(page, "Work")

    run("IDENTITY;\n    barrier(CLK_LOCAL_MEM_FENCE);", "IDENTITY;\n")
    expect(page.locator("figure.fault")).to_contain_text(re.compile("writes.*scratch.*reads|reads.*scratch.*writes"))
    expect(page.locator("figure.lanes .racing circle")).to_have_count(2)
    run("stride > 0", "stride > 1")
    expect(page.locator("figure.fault")).to_contain_text("8 missed inputs")


def test_memory_shows_banks_and_segments(visit):
    page = visit("strategy=interleaved_strided&tab=Memory&step=1")
    expect(page.locator(".lab-local .badge")).to_contain_text("conflict")
    choose(page, "strategy", "tree")
    expect(page.locator(".lab-memory-words")).to_contain_text("0 bank conflicts")

    page = visit("tab=Memory&step=0")
    expect(page.locator(".lab-global")).to_contain_text("1 transaction")
    page.locator(".lab-memory-segment_bytes select").select_option("16")
    expect(page.locator(".lab-global")).to_contain_text("2 transactions")


def test_a_domain_is_drawn_as_a_grid_with_its_box(visit):
    page = visit("strategy=box_reduce&shape=4x4&box=:,:1&data=" + str([[*range(k, k + 4)] for k in (0, 4, 8, 12)]))
    expect(control(page, "box")).to_have_value(re.compile(":1"))
    expect(page.locator("figure.grid .matrix.output td")).to_have_text(["24"])
    open_tab(page, "Memory")
    expect(page.locator(".lab-buffer")).to_contain_text("box")


def test_keys_step_after_a_click_on_a_tab_or_a_menu(visit):
    page = visit("tab=Memory")
    open_tab(page, "Work")
    at_step(page, "end")
    page.keyboard.press("ArrowRight")
    at_step(page, 0)
    control(page, "strategy").click()
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowRight")
    at_step(page, 1)
    expect(control(page, "strategy")).to_have_value("tree")
