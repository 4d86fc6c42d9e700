"""From the README's command to a mark."""

import csv

from playwright.sync_api import expect

from lab.classroom.loading import solution
from lab.cli import main
from lab.dashboard.state import TABS
from tests.browser.driving import (
    LAB_SERVE,
    field,
    field_text,
    open_exercise,
    open_tab,
    press,
    serving,
    settled,
    type_code,
)
from tests.browser.test_screens import LANDMARKS

NAME = "bank-conflicts"


def test_an_exercise_that_is_solved_after_a_tour_survives_a_reload_and_gets_the_same_marks(visit, tmp_path):
    with serving(LAB_SERVE, tmp_path) as server:
        page = visit(url=server.url)
        page.goto(server.printed_address())
        open_tab(page, "Exercises")
        open_exercise(page, NAME)
        expect(field(page, NAME)).to_be_visible()
        open_tab(page, "Learn a strategy")
        for tab in (*TABS, "Check my kernel"):
            open_tab(page, tab)
            expect(page.locator(LANDMARKS[(tab,)]).first).to_be_visible()

        open_tab(page, "Exercises")
        expect(field(page, NAME)).to_be_visible()
        type_code(page, solution(NAME))
        expect(page.get_by_text("Saved in this browser.", exact=True)).to_be_visible()
        press(page, "Check")
        expect(page.locator(".lab-verdict")).to_contain_text("10 of 10")
        page.reload()
        settled(page)
        expect(page.locator(".lab-verdict")).to_contain_text("10 of 10")
        assert field_text(page, NAME) == solution(NAME)

        open_exercise(page, "tree-by-hand")
        page.get_by_label("Your prediction").fill("20 16 12 7 0 0 0 0")
        press(page, "Check")
        expect(page.locator(".lab-progress")).to_contain_text("Points: 12.")
        with page.expect_download() as waiting:
            page.get_by_text("Download all my work").click()
        waiting.value.save_as(download := tmp_path / waiting.value.suggested_filename)
        page.close()
        assert server.tracebacks() == []

    assert main(["grade", str(download), "--csv", str(tmp_path / "marks.csv")]) == 0
    [marks] = csv.DictReader((tmp_path / "marks.csv").read_text("utf-8-sig").splitlines())
    assert (marks[NAME], marks["tree-by-hand"], marks["total"]) == ("10", "2", "12")
