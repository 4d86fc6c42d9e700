"""One `panel serve lab` for all browser tests. Page errors and outside requests fail a test."""

import pytest

from tests.browser.driving import Visitors, chromium_path, launched_chromium, serving
from tests.conftest import require


@pytest.fixture(scope="session")
def server():
    """A bare `panel serve lab`. It has `.url` and `.log()`."""
    with serving() as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, which must not outlast the browser tests."""
    require(chromium_path(), "there is no Chromium on the PATH, and none from `playwright install chromium`")
    with launched_chromium() as chromium:
        yield chromium


@pytest.fixture
def visit(browser, server):
    """`visit("strategy=blelloch&tab=Edit")` opens the dashboard as a new visitor, and gives Playwright's page."""
    visitors, logged = Visitors(browser, server.url), len(server.log())
    yield visitors.open
    visitors.close()
    assert visitors.faults == []
    assert server.tracebacks(logged) == []


@pytest.fixture
def page(visit):
    """The dashboard as it opens."""
    return visit()
