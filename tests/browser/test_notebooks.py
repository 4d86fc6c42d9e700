"""A notebook in JupyterLab after its kernel has gone, when it is not trusted, and in the dark theme."""

import nbformat
from playwright.sync_api import expect

from tests.browser.driving import Visitors
from tests.browser.jupyter import cell_with, choose_in_menu, jupyterlab, run_all

CELLS = [
    "%load_ext lab\nimport lab\nfrom lab.notebook import MemoryView, listing, predict, table",
    "predict(depth=1025, barriers=3)",
    "run = lab.trace([3, 1, 7, 0], strategy='tree', group_size=4)\nrun",
    "MemoryView(run)",
    "display(table([dict.fromkeys('abcdefghijkl', 1_234_567_890)]), listing('// ' + 'a long line ' * 20 + '\\n'))",
]


def test_a_notebook_works_or_says_what_to_run(browser, tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, CELLS)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "own.ipynb")
    with jupyterlab(tmp_path, tmp_path) as (server, token):
        visitors = Visitors(browser, server.url)
        page = visitors.blank_page(size=(1366, 1900))
        page.goto(f"{server.url}lab/tree/own.ipynb?token={token}")
        run_all(page)
        choose_in_menu(page, "Settings", "Theme", "JupyterLab Dark")
        page.set_viewport_size({"width": 760, "height": 1900})
        expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
        question = cell_with(page, "predict(depth")
        fields, replies, notice = (question.locator(part) for part in ("input", ".lab-reply", ".lab-stale"))
        fields.first.fill("1,025")
        fields.last.fill("4")
        fields.last.press("Enter")
        expect(replies.first).to_contain_text("Right.")
        expect(replies.last).to_contain_text("Not quite.")
        expect(notice).to_be_hidden()
        expect(fields.first).to_have_css("background-color", "rgb(255, 255, 255)")
        assert replies.first.bounding_box()["width"] > 200
        expect(page.get_by_text("It needs scripts").locator("visible=true")).to_have_count(0)
        expect(cell_with(page, "MemoryView(run)").locator(".lab-grid").first).to_be_visible()
        expect(page.locator(".jp-OutputArea :is(img, .lab-still)").locator("visible=true")).to_have_count(0)
        table, listing = (cell_with(page, "display(table").locator(f".lab-printout {own}") for own in ("td", "pre"))
        assert table.evaluate_all("(cells) => cells.map((own) => own.scrollWidth <= own.clientWidth)") == [True] * 12
        expect(listing.locator("visible=true")).to_have_css("white-space", "pre")

        choose_in_menu(page, "File", "Save Notebook")
        expect(page.locator(".lm-TabBar-tab.jp-mod-dirty")).to_have_count(0)
        page.set_viewport_size({"width": 1366, "height": 1900})
        page.reload()
        expect(notice).to_be_visible()
        expect(cell_with(page, "lab.trace").frame_locator("iframe").locator("figure.network")).to_be_visible()

        run_all(page)
        expect(notice).to_be_hidden()
        choose_in_menu(page, "Kernel", "Restart Kernel…")
        page.locator(".jp-Dialog .jp-mod-accept").click()
        page.wait_for_timeout(2000)
        question.locator(".lab-prediction").hover()
        expect(notice).to_be_visible()

        # A copy that differs from what this Jupyter signed is not trusted.
        saved = nbformat.read(tmp_path / "own.ipynb", as_version=4)
        saved.cells[0].source += "\n"
        nbformat.write(saved, tmp_path / "copy.ipynb")
        page = visitors.blank_page(size=(1366, 1900))
        page.goto(f"{server.url}lab/workspaces/other/tree/copy.ipynb?token={token}")
        expect(cell_with(page, "lab.trace").get_by_alt_text("3 combinations, 2 deep")).to_be_visible()
        expect(cell_with(page, "predict(depth").get_by_text("This is a still copy")).to_be_visible()
        expect(cell_with(page, "MemoryView(run)").locator("img").first).to_be_visible()
        visitors.close()
