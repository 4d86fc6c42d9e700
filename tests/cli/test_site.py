"""What `lab site` refuses, and what it leaves alone. tests/browser/test_manual.py reads a site that it wrote."""

import pytest

from lab import manual, website
from lab.cli import main
from lab.errors import LabError
from lab.website.links import with_linked_files


def test_the_contents_hold_every_page_of_the_manual():
    assert {manual.ROOT / page.path for page in manual.pages()} >= set(manual.ROOT.glob("docs/*.md"))


def test_a_wrong_call_writes_nothing(tmp_path, capsys):
    (tmp_path / "index.html").write_text("mine")
    assert main(["site", str(tmp_path)]) == main(["site", str(tmp_path / "index.html")]) == 2
    assert capsys.readouterr().err.count("Name a new or an empty folder") == 2
    assert main(["site", str(tmp_path / "new"), "--only", "3", "twelve"]) == 2
    assert "no notebook called 'twelve'" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_a_site_replaces_only_the_files_of_the_one_before(tmp_path):
    def publish(name, *files):
        (built := tmp_path / name).mkdir()
        for file in files:
            (built / file).write_text(name)
        website._publish(built, tmp_path / "site")

    publish("first", "index.html", "old.html")
    (tmp_path / "site" / "slides.html").write_text("mine")
    publish("second", "index.html")
    with pytest.raises(LabError, match=r"slides\.html is not the lab's"):
        publish("third", "index.html", "slides.html")
    held = {path.name: path.read_text() for path in tmp_path.glob("site/*.html")}
    assert held == {"index.html": "second", "slides.html": "mine"}


def test_a_link_leads_to_a_page_or_a_listing_and_never_to_a_solution():
    solution = "../kernels/exercises/dot-product/solution.cl"
    text = f"[`a`](../kernels/reduce/tree.cl) [b]({solution}) [c](../notebooks/x.ipynb#y) [d](gone.md) `f[i](x)`"
    files = with_linked_files({"docs/page.md": text, "notebooks/x.md": ""})
    assert files.pop("docs/page.md") == "[`a`](../kernels/reduce/tree.cl.md) b [c](../notebooks/x.md#y) d `f[i](x)`"
    assert list(files) == ["kernels/reduce/tree.cl.md", "notebooks/x.md"]
