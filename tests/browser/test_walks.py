"""One short walk of each kind. `python -m tests.browser.walk` takes long ones."""

import pytest

from tests.browser.walk.notebook import walk_through_notebook
from tests.browser.walk.page import walk_through_page


@pytest.mark.parametrize("walk", [walk_through_page, walk_through_notebook])
def test_a_random_walk_loses_no_text(walk, browser, tmp_path):
    walk(browser, tmp_path, seed=0)
