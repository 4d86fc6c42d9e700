"""A stored link to the Manual opens the page that now holds its subject.

released_places.txt has a line for each page of a930a19 and 6a0b5a5: its name, and then the anchors of its headings.
"""

import re
from pathlib import Path

import pytest

from lab import manual
from lab.dashboard.tabs.manual import rendered
from lab.dashboard.widgets.document import Document
from lab.dashboard.widgets.parts import manual_address
from tests.dashboard.driving import Visit

LINES = Path(__file__).with_name("released_places.txt").read_text("utf-8").splitlines()
RELEASED = {page: anchors for page, *anchors in map(str.split, LINES)}


@pytest.mark.parametrize("page", RELEASED)
def test_every_released_place_is_on_a_page_of_today(page):
    for place in [page, *(f"{page}#{anchor}" for anchor in RELEASED[page])]:
        name, _, anchor = manual.current(place).partition("#")
        markup = rendered(name)
        if anchor and manual.current(place) != place:
            assert f'id="{anchor}"' in markup, place


@pytest.mark.parametrize(
    ("place", "title", "subject"),
    [
        ("porting#a-worked-port", "CUDA", "get_local_id"),
        ("cuda#words", "CUDA", "work-item"),
        ("translation", "CUDA", "use_language"),
        ("grading#into-the-grade-book", "Teaching with the lab", "marks-canvas.csv"),
        ("exercises#a-kernel-exercise", "Teaching with the lab", "exercise.toml"),
        ("notebooks#magics", "Getting started", "%%kernel"),
        ("performance#a-full-room", "Performance", "visitors"),
        ("export#for-nvcc", "The command line", "nvcc"),
        ("scans#look-back", "Strategies", "polls"),
        ("checker#races", "The checker", "barrier"),
    ],
)
def test_a_stored_link_opens_at_its_subject(place, title, subject):
    (document,) = Visit(manual_address(place).removeprefix("?")).parts(Document)
    assert re.search("<h1.*?>(.*?)</h1>", document.markup)[1] == title
    anchor = document.place.partition("#")[2]
    assert subject in re.search(rf'(?s)<h\d id="{anchor}">.*?(?=<h\d |\Z)', document.markup)[0]
