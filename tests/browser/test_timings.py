"""The Timings and Compare tabs. Times are read, and never judged."""

import csv
import io
import json
import re

from playwright.sync_api import expect

from lab.strategies import get_strategy
from tests.browser.driving import choose, control, downloaded, open_tab, press, serving, type_code, upload


def choose_size(page, place):
    control(page, "largest").select_option(index=place)


def test_times_are_measured_exported_and_loaded_by_another_visitor(visit, opencl):
    page = visit("tab=Timings")
    expect(page.locator(".lab-origins")).to_contain_text("Recorded")
    choose_size(page, 0)
    press(page, "Measure")
    expect(page.locator(".lab-stopwatch")).to_contain_text("Done")
    expect(page.locator(".lab-origins")).to_contain_text("Measured")
    expect(page.locator(".lab-timing-plot canvas").first).to_be_visible()
    expect(page.get_by_text("The roof is the memory's bandwidth").first).to_be_visible()

    rows = list(csv.DictReader(io.StringIO(downloaded(page, "Export as CSV")[1])))
    assert {"tree", "NumPy"} <= {row["strategy"] for row in rows}
    run = json.loads(downloaded(page, "Save this run")[1])
    assert all(row["check"] == "right" for row in run["measurements"])

    page.reload()
    expect(page.locator(".lab-origins")).to_contain_text("Measured here")
    choose_size(page, 0)
    press(page, "Measure")
    expect(page.locator(".lab-stopwatch")).to_contain_text("Done")
    choose(page, "timed-group", "32")
    expect(page.locator(".lab-stopwatch")).not_to_contain_text("Done")
    expect(page.locator(".lab-origins")).to_contain_text(re.compile("no times yet of .*tree"))

    choose(page, "timed-group", "128")
    press(page, "Measure")
    expect(page.locator(".lab-stopwatch")).to_contain_text("Done")
    page.reload()
    expect(page.locator(".lab-origins")).to_contain_text("Measured here")
    rows = json.loads(downloaded(page, "Save this run")[1])["measurements"]
    of_tree = {(row["is_default_group"], row["group_size"]) for row in rows if row["strategy"] == "tree"}
    assert of_tree == {(True, 256), (False, 128)}

    other = visit("tab=Timings")
    upload(other, "Load a run", "notes.json", "{}")
    expect(other.locator(".lab-run-message")).to_contain_text("notes.json")
    upload(other, "Load a run", "friend.json", json.dumps(run))
    expect(other.locator(".lab-overlays")).to_contain_text("friend.json")


def test_a_sweep_over_group_sizes_can_be_cancelled(visit, opencl):
    page = visit("tab=Timings")
    press(page, "All")
    choose(page, "sweep", "group size")
    press(page, "Measure")
    expect(page.locator(".lab-stopwatch")).to_contain_text("Compiling and timing")
    press(page, "Cancel")
    expect(page.locator(".lab-stopwatch")).to_contain_text("Cancelled after")
    expect(page.get_by_role("button", name="Measure")).to_be_enabled()


def test_without_a_driver_the_recorded_run_is_shown_and_labelled(visit, tmp_path):
    with serving(OCL_ICD_VENDORS=str(tmp_path)) as server:
        page = visit("tab=Timings&strategy=blelloch", url=server.url)
        expect(page.locator(".lab-origins")).to_contain_text("Recorded")
        expect(page.locator(".lab-stopwatch")).to_contain_text("no OpenCL driver")
        expect(page.get_by_role("button", name="Measure")).to_be_disabled()
        expect(page.locator(".lab-timing-plot canvas").first).to_be_visible()
        page.close()


def test_two_strategies_are_compared_and_the_ladder_credits_harris(visit, opencl):
    page = visit("strategy=interleaved_strided&tab=Compare")
    choose(page, "right", "tree")
    expect(page.locator(".lab-side-right")).to_contain_text("Sequential addressing")
    conflicts = page.locator(".lab-compared-counts tr", has_text="Bank conflicts").locator("td")
    expect(conflicts.nth(2)).to_have_text("0")
    assert int(conflicts.nth(1).inner_text()) > 0
    expect(page.get_by_text("A CPU ranks these differently from a GPU")).to_be_visible()
    expect(page.locator(".lab-side-picture")).to_have_count(2)
    expect(page.get_by_text("kernel void tree").first).to_be_visible()
    choose_size(page, 0)
    press(page, "Time both")
    expect(page.locator(".lab-origins")).to_contain_text("Measured")

    press(page, "Harris's ladder")
    expect(page.locator(".lab-ladder")).to_contain_text("Harris")
    expect(page.locator(".lab-ladder tr", has_text="interleaved_divergent")).to_contain_text("8.054")
    open_tab(page, "Counts")
    expect(page.locator(".lab-counts")).to_contain_text("W is the group size")


def test_a_learner_climbs_the_ladder_by_estimate_and_an_edit_is_answered(visit):
    page = visit("tab=Timings")
    ladder = page.locator(".lab-estimated-ladder")
    expect(ladder).to_contain_text("Recorded on another CPU")
    choose(page, "gpu", "G80")
    expect(ladder).to_contain_text("Estimated on the G80")
    expect(ladder.locator("tr", has_text="3 tree")).to_contain_text("bank conflicts")
    expect(page.locator(".lab-estimated-plot canvas").first).to_be_visible()
    open_tab(page, "Counts")
    expect(page.locator(".lab-counts")).to_contain_text("32 lanes, 16 banks and segments of 32 bytes, as on the G80")

    open_tab(page, "Edit")
    type_code(page, get_strategy("tree").source.replace("lid < stride", "lid % (2 * stride) == lid && lid < stride"))
    press(page, "Run")
    open_tab(page, "Timings")
    expect(page.locator(".lab-estimate")).to_contain_text("times as slow, by estimate: the time for division rises")
