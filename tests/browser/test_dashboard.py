"""The dashboard's frame, as a learner uses it: controls, editing, data, correctness and links."""

import io
import json
import re

import numpy as np
from playwright.sync_api import expect

import lab
from lab.plan import kernel_text
from lab.translation import to_cuda
from tests.browser.driving import (
    choose,
    control,
    downloaded,
    headline,
    open_tab,
    press,
    settled,
    type_code,
    upload,
)
from tests.kernels import changed

TREE = kernel_text("reduce/tree.cl")
RACY = changed(TREE, ("IDENTITY;\n    barrier(CLK_LOCAL_MEM_FENCE);", "IDENTITY; // my edit\n"))
MARKUP = "<img src=x onerror=alert(1) class=injected>"
COUNTER = "kernel void count(global int *out, int by) { atomic_add(out, by); }\n"
BLOCK_SUMS = """#include <cstdio>
__global__ void clear(float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = 0;
}
__global__ void block_sum(int count, const float *values, float *block_sums) {
    __shared__ float s[32];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    s[threadIdx.x] = i < count ? values[i] : 0;
    for (int k = blockDim.x / 2; k > 0; k /= 2) {
        __syncthreads();
        if (threadIdx.x < k) s[threadIdx.x] += s[threadIdx.x + k];
    }
    if (threadIdx.x == 0) block_sums[blockIdx.x] = s[0];
}
void add_up(float *a, float *b) { block_sum<<<4, 32>>>(100, a, b); printf("done"); }
"""
COUNTER_LAUNCH = {
    "version": 1,
    "buffers": {"out": {"role": "output", "dtype": "int32", "shape": [1], "data": [0]}},
    "launches": [{"global_size": [12], "group_size": [4], "args": ["out", 3]}],
}


def message(page):
    return page.locator(".lab-message")


def use_numbers(page, text):
    page.get_by_label("Your numbers").fill(text)
    press(page, "Use these numbers")


def test_the_page_opens_on_a_lesson_and_its_controls_offer_what_is_valid(page):
    expect(headline(page)).to_contain_text(re.compile(r"tree.*sum of 16 int32 values.*pass"))
    expect(page.locator(".lesson")).to_contain_text("Try next")
    expect(page.locator(".lesson abbr", has_text="work-item").first).to_have_attribute("title", re.compile("thread"))
    tabs = [tab.bounding_box() for tab in page.locator(".lab-tabs button").all()]
    assert len(tabs) == 9 and len({tab["y"] for tab in tabs}) == 1 and tabs[-1]["x"] + tabs[-1]["width"] < 1366
    offered = control(page, "strategy").locator("optgroup option").all_inner_texts()
    assert offered == [strategy.name for strategy in lab.list_strategies()]
    assert "12" not in control(page, "group_size").locator("option").all_inner_texts()

    expect(control(page, "warp_width")).to_be_hidden()
    press(page, "More settings")
    expect(control(page, "warp_width")).to_be_visible()
    choose(page, "shape", "many")
    expect(message(page)).to_contain_text("'many' is no size")
    expect(control(page, "shape")).to_have_value("16")

    choose(page, "strategy", "shuffle")
    expect(page.locator(".lab-body .lab-notes")).to_contain_text("shuffles")
    press(page, "Run on this device")
    expect(page.locator(".lab-device-answer")).to_contain_text(re.compile("pass.*Shuffles:"))

    choose(page, "strategy", "tree")
    open_tab(page, "Counts")
    expect(page.locator(".lab-counts tr", has_text="Useful combines").locator("b")).to_have_text("15")
    choose(page, "shape", 100)
    expect(page.locator(".lab-counts tr", has_text="Useful combines").locator("b")).to_have_text("99")
    press(page, "Line by line")
    expect(page.locator("tr", has_text="combine(scratch[lid]")).to_contain_text("99")


def test_an_edit_is_diagnosed_kept_downloaded_and_shared(visit):
    page = visit("tab=Edit")
    finding, editor = page.locator(".lab-finding").first, page.locator(".ace_content")
    type_code(page, changed(TREE, ("stride /= 2", "strid /= 2")))
    press(page, "Run")
    expect(finding).to_contain_text(re.compile("compile-error, line 14.*strid"))
    expect(page.locator(".ace_gutter-cell.ace_error")).to_have_text("14")
    press(page, "Go to line 14")
    expect(page.locator(".ace_gutter-active-line")).to_have_text("14")

    type_code(page, changed(to_cuda(TREE), ("IDENTITY;\n    __syncthreads();", "IDENTITY;\n")))
    press(page, "Run")
    expect(finding).to_contain_text(re.compile("race, line.*thread.*no barrier"))

    type_code(page, f"{RACY}// {MARKUP}\n")
    choose(page, "op", "max")
    choose(page, "strategy", "naive")
    expect(editor).not_to_contain_text("my edit")
    choose(page, "strategy", "tree")
    expect(editor).to_contain_text("my edit")
    press(page, "Run")
    expect(finding).to_contain_text("race, line 16")
    name, text = downloaded(page, "Download as one file")
    assert name == "tree.cl" and "my edit" in text and "#include" not in text

    press(page, "Show its step")
    expect(page).to_have_url(re.compile(r"step=\d+"))
    expect(page.locator(".lab-tabs .bk-active")).to_have_text("Work")
    expect(page.get_by_text(MARKUP).first).to_be_attached()
    assert page.locator(".injected").count() == 0

    address = page.url
    open_tab(page, "Share")
    expect(page.locator(".lab-link input")).to_have_value(address)
    press(page, "Copy")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    name, text = downloaded(page, "Download the trace as HTML")
    assert name == "tree.html" and MARKUP not in text

    friend = visit(address.partition("?")[2])
    expect(headline(friend)).to_contain_text(re.compile("edited.*max of 16"))
    expect(friend.locator(".lab-finding").first).to_contain_text("race, line 16")
    open_tab(friend, "Share")
    expect(friend.locator(".lab-link input")).to_have_value(address)


def test_an_uploaded_kernel_runs_with_its_launch_description_or_on_typed_data(visit):
    page = visit("tab=Edit&section=A+kernel+of+your+own")
    press(page, "Check")
    expect(page.locator(".lab-findings")).to_contain_text("No findings")
    open_tab(page, "Data")
    use_numbers(page, "100 20 3")
    expect(headline(page)).to_contain_text(re.compile("your own kernel on 3 values.*123"))
    press(page, "Back to the sample data")
    expect(headline(page)).not_to_contain_text("typed")

    open_tab(page, "Edit")
    upload(page, "Upload a kernel…", f"{MARKUP}.cl", "\ufeff" + COUNTER.replace("\n", "\r\n"))
    expect(headline(page)).to_contain_text(MARKUP)
    expect(page.locator(".lab-assumed")).to_contain_text("by is")
    upload(page, "Upload a launch description…", "launch.json", json.dumps(COUNTER_LAUNCH))
    expect(headline(page)).to_contain_text(re.compile(f"{re.escape(MARKUP)}.*36.*Hazards: none found"))
    assert page.locator(".injected").count() == 0
    upload(page, "Upload a kernel…", "huge.cl", " " * (lab.limits.SOURCE_BYTES + 1))
    expect(message(page)).to_contain_text("the limit is")
    assert downloaded(page, "Download as one file")[1] == COUNTER


def test_own_data_is_typed_or_uploaded_and_travels_with_the_link(visit):
    page = visit("strategy=blelloch&tab=Data")
    use_numbers(page, "3 1 7 0 4 1 6 3")
    expect(headline(page)).to_contain_text("[0 3 4 11 11 15 16 22]")
    use_numbers(page, "3 1 seven")
    expect(message(page)).to_contain_text("seven")
    page.reload()
    expect(headline(page)).to_contain_text("[0 3 4 11 11 15 16 22]")

    choose(page, "strategy", "tree")
    upload(page, "Upload a file…", f"{MARKUP}.csv", "Rainfall\r\n\r\nday;night\r\n1,5;2\r\n0,25;4\r\n")
    expect(headline(page)).to_contain_text(re.compile(rf"{re.escape(MARKUP)}.*7\.75"))
    assert page.locator(".injected").count() == 0

    choose(page, "strategy", "soa_3d")
    np.save(block := io.BytesIO(), np.arange(24).reshape(2, 3, 4))
    upload(page, "Upload a file…", "block.npy", block.getvalue())
    expect(headline(page)).to_contain_text(re.compile("2 × 3 × 4 int32 values of block.npy.*pass"))


def test_correctness_does_not_count_a_strategy_that_refused_as_run(visit):
    for section in ("Every+strategy", "Awkward+cases"):
        page = visit(f"strategy=axis_face&tab=Correctness&section={section}")
        expect(page.locator(".lab-progress")).to_contain_text("3 of 5 ran on the simulator")


def test_correctness_has_verdicts_awkward_cases_rounding_and_a_gallery(visit):
    page = visit("strategy=blelloch&scan=inclusive&tab=Correctness")
    row, progress = page.locator(".lab-body tr:has(.current)"), page.locator(".lab-progress")
    expect(progress).to_contain_text(f"All {len(lab.list_strategies('scan'))} ran")
    expect(row).to_contain_text(re.compile("blelloch.*pass"))
    assert page.locator(".lab-body .badge.bad").count() == 0

    choose(page, "strategy", "naive")
    press(page, "Try floats that cancel")
    expect(row).to_contain_text("no guarantee")
    press(page, "Back to the lesson's example")
    choose(page, "strategy", "tree")
    open_tab(page, "Edit")
    type_code(page, changed(TREE, (": IDENTITY", ": 1")))
    press(page, "Run")
    expect(headline(page)).to_contain_text(re.compile("edited.*Hazards: none found"))
    open_tab(page, "Correctness")
    press(page, "Awkward cases")
    yours = page.locator(".matrix tr", has_text="your edit")
    expect(yours.locator(".badge")).to_contain_text(["✗", "✓", "✗"])

    press(page, "Rounding")
    expect(progress).to_contain_text("were measured on the simulator")
    expect(page.locator(".lab-body .bk-Figure")).to_have_count(2)

    press(page, "Gallery of mistakes")
    expect(page.get_by_text("What goes wrong?")).to_be_visible()
    expect(page.locator(".lab-diagnosis")).to_be_hidden()
    expect(headline(page)).to_be_hidden()
    page.get_by_label("A loop never ends").check()
    press(page, "Reveal")
    expect(page.locator(".lab-diagnosis")).to_contain_text(re.compile("Not quite.*line \\d+"))
    expect(page.locator(".lab-diagnosis")).to_contain_text("The answer: two work-items race")
    expect(page.locator(".difference .added").first).to_be_visible()
    press(page, "Step through it, and mend it yourself")
    settled(page, "broken.cl")
    expect(page.get_by_role("button", name="Show its step").first).to_be_visible()


def test_a_cuda_file_needs_no_manual_and_what_was_assumed_can_be_corrected(page):
    open_tab(page, "Check my kernel")
    type_code(page, BLOCK_SUMS)
    press(page, "Check")
    expect(control(page, "own-kernel").locator("option")).to_have_text(["all kernels", "clear", "block_sum"])
    expect(page.locator(".lab-kernels")).to_contain_text(re.compile("block_sum: no findings.*clear: no findings"))
    choose(page, "own-kernel", "block_sum")
    expect(control(page, "own-group_size")).to_have_attribute("placeholder", "32")
    expect(headline(page)).to_contain_text(re.compile("kernel.cu.*blocks of 32.*pass"))
    choose(page, "own-kernel", "clear")
    expect(headline(page)).to_contain_text("Hazards: none found")
    expect(control(page, "own-task").locator("option:checked")).to_contain_text("what the lab finds")
    choose(page, "own-kernel", "block_sum")
    expect(headline(page)).to_contain_text("pass")
    choose(page, "own-group_size", 64)
    expect(page.locator(".lab-finding").first).to_contain_text("out-of-bounds")
    choose(page, "own-group_size", 16)
    expect(headline(page)).to_contain_text(re.compile("blocks of 16.*pass"))
    press(page, "Write this as a launch description")
    expect(page.locator(".lab-launch")).to_contain_text("block_sums")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="docs/launches.md").click()
    expect(opened.value.locator(".lab-manual h1")).to_contain_text(re.compile("launch", re.IGNORECASE))


def test_a_link_in_the_manual_goes_to_its_heading_and_keeps_the_visit(visit):
    page = visit("strategy=blelloch&tab=Manual&section=dashboard")
    page.get_by_role("link", name="its depth explains").click()
    expect(page.locator(".lab-manual #rounding")).to_be_in_viewport()
    page.reload()
    expect(page.locator(".lab-manual #rounding")).to_be_in_viewport()
    open_tab(page, "Check my kernel")
    press(page, "Check")
    settled(page, "kernel.cl")
    open_tab(page, "Learn a strategy")
    settled(page, "blelloch")
    page.go_back()
    settled(page, "kernel.cl")


def test_back_and_a_reload_bring_every_control_back_and_a_download_opens_where_the_page_is(visit, tmp_path):
    page = visit("strategy=scan_then_propagate&step=3")
    page.get_by_label("Array", exact=True).select_option(index=1)
    expect(page).to_have_url(re.compile("work.array"))
    array, address = page.get_by_label("Array", exact=True).input_value(), page.url
    press(page, "Try next")
    expect(page.locator(".lab-tried")).to_contain_text("The global writes fall from 73 to 41")
    expect(page.locator(".lab-counts tr:has(.current)")).to_contain_text("Global writes41")
    choose(page, "op", "max")
    expect(page.locator(".lab-tried")).to_have_count(0)
    for go in (page.go_back, page.reload):
        go()
        expect(headline(page)).to_contain_text(re.compile("scan_then_propagate.*sum scan"))
        expect(page.locator(".stepper[data-step]")).to_have_attribute("data-step", "3")
        expect(page.get_by_label("Array", exact=True)).to_have_value(array)
        expect(page).to_have_url(address)
    open_tab(page, "Share")
    (file := tmp_path / "trace.html").write_text(downloaded(page, "Download the trace as HTML")[1], encoding="utf-8")
    page.goto(file.as_uri())
    expect(page.locator(".stepper[data-step]")).to_have_attribute("data-step", "3")
    expect(page.get_by_label("Array", exact=True)).to_have_value(array)


def test_a_stale_link_gives_what_it_can_and_a_message(visit):
    expect(visit("tab=Correctness&section=Gone").locator(".lab-verdicts")).to_contain_text("naive")
    page = visit(f"strategy=naive&op=max&group_size=-1&dtype={MARKUP}&step=999999&tab=Data")
    expect(headline(page)).to_contain_text(re.compile("naive.*max of"))
    expect(message(page)).to_contain_text(re.compile("Part of this link was left out.*group size"))
    assert page.locator(".injected").count() == 0
