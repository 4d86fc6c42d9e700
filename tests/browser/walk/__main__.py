"""Long walks: `python -m tests.browser.walk page --seeds 1 2 3 --steps 200`, and the same with `notebook`."""

import argparse
import tempfile
from pathlib import Path

from tests.browser.driving import launched_chromium
from tests.browser.walk.notebook import walk_through_notebook
from tests.browser.walk.page import walk_through_page

WALKS = {"page": walk_through_page, "notebook": walk_through_notebook}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("where", choices=WALKS)
parser.add_argument("--seeds", type=int, nargs="+", default=[1])
parser.add_argument("--steps", type=int, default=200)
arguments = parser.parse_args()
with launched_chromium() as browser:
    for seed in arguments.seeds:
        with tempfile.TemporaryDirectory() as folder:
            WALKS[arguments.where](browser, Path(folder), seed, arguments.steps)
        print(f"Seed {seed} lost nothing in {arguments.steps} steps.")
