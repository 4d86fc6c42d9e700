"""The manual in the page, and with the course as a static site."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from lab import manual
from lab.website import write_site
from tests.browser.driving import Visitors, eventually

DOCS = [page for page in manual.pages() if page.path.parent.name == "docs"]
LONGEST = max(DOCS, key=lambda page: len(page.text))


def test_the_tab_has_contents_and_a_search_and_back_keeps_the_place(visit):
    page = visit("tab=Manual")
    contents, text = page.locator(".lab-manual nav"), page.locator(".lab-manual article")

    def is_at(depth):
        eventually(lambda: abs(page.evaluate("scrollY") - depth) < 2, lambda: page.evaluate("scrollY"))

    expect(contents.locator("details > div > ul > li > a")).to_have_text([own.title for own in DOCS])
    contents.get_by_role("link", name=LONGEST.title, exact=True).click()
    title = LONGEST.text.partition("\n")[0].lstrip("# ")
    expect(text.locator("h1")).to_have_text(title)
    page.mouse.move(700, 400)
    page.mouse.wheel(0, 1500)
    is_at(1500)

    contents.get_by_role("searchbox").fill("Kahan")
    contents.get_by_role("searchbox").press("Enter")
    expect(text.locator("mark").first).to_have_text("Kahan")
    text.get_by_role("link").first.click()
    expect(text.locator("mark")).to_have_count(0)
    expect(text).to_contain_text("Kahan")
    page.go_back()
    expect(text.locator("mark").first).to_be_in_viewport()
    page.go_back()
    expect(text.locator("h1")).to_have_text(title)
    is_at(1500)
    page.reload()
    expect(text.locator("h1")).to_have_text(title)
    is_at(1500)
    page.get_by_role("button", name="Exercises", exact=True).dispatch_event("click")  # A click would scroll up.
    expect(text).to_be_hidden()
    page.go_back()
    is_at(1500)

    contents.get_by_role("searchbox").fill("<img src=x> (")
    contents.get_by_role("button", name="Search").click()
    expect(text.get_by_role("status")).to_contain_text("“<img src=x> (” is in 0 sections")


@pytest.fixture
def site(tmp_path):
    """It is served from a folder below the server's root, as on a course's web page."""
    warnings = write_site(tmp_path / "teaching", ["7"])
    assert [warning for warning in warnings if "local id not found" not in warning] == []  # test_docs.py finds those.
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}/teaching/"
    server.shutdown()
    server.server_close()


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_the_site_steps_and_searches_and_asks_nothing_of_another_host(browser, site, tmp_path):
    visitors = Visitors(browser, site)
    page = visitors.blank_page(size=(1366, 768))
    page.on("response", lambda response: response.status < 400 or visitors.faults.append(response.url))
    page.goto(site)
    listed = page.locator("article .toctree-l1").all_inner_texts()
    assert listed[1:-1] == [own.title for own in manual.pages()]
    page.locator("article").get_by_role("link", name="7. Layouts").click()
    expect(page.get_by_alt_text("AoS: 3 segments touched")).to_be_visible()
    expect(page.locator("article")).to_contain_text("Hint 1")
    assert "A plot belongs here" not in page.content()
    frames = page.locator("article iframe").all()
    assert len(frames) >= 3
    for frame in frames:
        stepper = frame.content_frame.locator(".stepper")
        at_the_end = stepper.inner_text()
        stepper.get_by_role("button", name="Step back").click()
        assert stepper.inner_text() != at_the_end

    page.get_by_role("textbox", name="Search").fill("Brook")
    page.keyboard.press("Enter")
    expect(page.locator("#search-results").get_by_role("link", name="7. Layouts").first).to_be_visible()
    visitors.close()
    assert visitors.faults == []

    for path in (tmp_path / "teaching").rglob("*.html"):
        markup = path.read_text("utf-8")
        assert not re.search(r'<(script|link|img|iframe)\b[^>]*\b(src|href)="(https?:)?//', markup), path
        for target in re.findall(r'<(?:a|img|link|script)\b[^>]* (?:href|src)="(?!\w+:)([^"#?]+)', markup):
            assert (path.parent / target).is_file(), (path, target)
