"""The stepper as a saved file: its numbers, its words, and its fit on any screen."""

import re

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import lab
from lab.views.offline import to_html

FRACTIONS = [-2.5, 1.1, 0.2, -7, 3.3, 4.75, -0.1, 6]
OVERFLOWING = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).length"
OVERLAPPING = """plots => plots.flatMap(plot => {
    const labels = [...plot.querySelectorAll(".axis text, .bands text")].filter(label => label.textContent)
    const boxes = labels.map(label => label.getBoundingClientRect())
    const meet = (a, b) => a.left < b.right && b.left < a.right && Math.abs(a.y - b.y) < 9
    return labels.filter((_, k) => boxes.slice(0, k).some(box => meet(box, boxes[k]))).map(label => label.textContent)
})"""


@pytest.fixture
def show(browser, tmp_path):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))

    def open_trace(trace, width=1100):
        (tmp_path / "trace.html").write_text(to_html(trace), encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto((tmp_path / "trace.html").as_uri())
        expect(page.locator(".stepper")).to_have_attribute("data-step", "0")
        page.keyboard.press("End")
        return page

    yield open_trace
    page.close()
    assert faults == []


def test_fractions_and_identities_can_be_read(show):
    page = show(lab.trace(FRACTIONS, strategy="blelloch", group_size=8))
    assert "13.95" in page.locator(".network .mark > text").all_text_contents()
    last_row = page.locator(".table tbody tr").last.locator("td")
    expect(last_row).to_have_text(["-2.5", "-1.4", "-1.2", "-8.2", "-4.9", "-0.15", "-0.25", "5.75"])
    page = show(lab.trace([3, 1, 7, 0, 4, 1, 6, 3], "max", strategy="blelloch", group_size=8, exclusive=True), 390)
    expect(last_row.first).to_have_text("MIN")
    assert page.locator(".plot").evaluate_all(OVERFLOWING) == 0


def test_a_table_tells_large_fractions_apart_and_marks_what_it_rounds(show):
    page = show(lab.trace([1234567.5, 0.25, 1 / 3, 0], strategy="hillis_steele", group_size=4))
    last_row = page.locator(".table tbody tr").last.locator("td")
    expect(last_row).to_have_text(["1234567.5", "1234567.75", "≈1234568.08", "≈1234568.08"])


def test_a_cuda_run_is_drawn_in_cudas_words(show):
    page = show(lab.trace(range(16), strategy="tree", group_size=8, language="cuda"))
    page.keyboard.press("Home")
    page.locator(".listing").evaluate("listing => listing.remove()")
    text = page.locator(".stepper").inner_html()
    words = " ".join([*re.findall(r">([^<]+)<", text), *re.findall(r'(?:title|aria-label)="([^"]*)"', text)])
    assert re.findall(r"work-item|group|local|barrier", words, re.IGNORECASE) == []
    assert all(word in words for word in ("thread", "block", "shared", "__syncthreads()"))


@pytest.mark.parametrize(("strategy", "size", "group_size"), [("blelloch_padded", 32, 16), ("tree", 1000, 8)])
def test_no_wire_is_cut_off_and_no_labels_overlap(show, strategy, size, group_size):
    trace = lab.trace(np.arange(size), strategy=strategy, group_size=group_size)
    for width in (390, 820, 1366):
        page = show(trace, width)
        assert page.locator("html, .network .plot, .lanes .plot").evaluate_all(OVERFLOWING) == 0
        assert page.locator(".plot").evaluate_all(OVERLAPPING) == []


def test_an_accessibility_checker_finds_nothing_serious(show):
    page = show(lab.trace(range(13), strategy="decoupled_lookback", group_size=4, tile_size=4))
    page.keyboard.press("ArrowLeft")
    found = Axe().run(page).response["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")] == []
