"""Rewrites docs/images: `python -m tests.browser.screenshots`. With a folder, it puts every page there to look at."""

import argparse
from itertools import product
from pathlib import Path
from urllib.parse import urlencode

from lab.lessons.programs import host_mistakes
from lab.notebook import run_cuda
from tests.browser.driving import ROOT, Visitors, launched_chromium, serving

LAPTOP, PROJECTOR = (1366, 768), (1920, 1080)
PROBLEMS = ("tree", "blelloch", "axis_face", "box_reduce")
PAGES = {
    "Work": [""],
    "Memory": ["This run", "Layouts side by side"],
    "Counts": ["", "Line by line", "Scan networks compared"],
    "Edit": ["", "A kernel of your own"],
    "Data": [""],
    "Correctness": ["", "Awkward cases", "Rounding", "Gallery of mistakes", "Whole programs"],
    "Timings": [""],
    "Compare": ["Side by side", "Harris's ladder"],
    "Exercises": [""],
    "Share": [""],
}
IN_THE_DOCS = {
    "work": ("", LAPTOP),
    "scan": ("strategy=blelloch&data=3,1,7,0,4,1,6,3", PROJECTOR),
    "axis": ("strategy=axis_face", PROJECTOR),
    "domain": ("strategy=box_reduce", LAPTOP),
    "memory": ("strategy=interleaved_strided&tab=Memory", LAPTOP),
    "layouts": ("tab=Memory&section=Layouts+side+by+side", LAPTOP),
    "edit": ("tab=Edit", LAPTOP),
    "correctness": ("tab=Correctness&section=Awkward+cases", LAPTOP),
    "timings": ("tab=Timings", LAPTOP),
    "compare": ("tab=Compare", LAPTOP),
    "exercises": ("tab=Exercises&exercise=bank-conflicts", LAPTOP),
}


def every_page():
    for strategy, (tab, sections), size in product(PROBLEMS, PAGES.items(), (LAPTOP, PROJECTOR)):
        for k, section in enumerate(sections):
            query = urlencode({"strategy": strategy, "tab": tab, "section": section})
            yield f"{size[0]}-{tab}{k}-{strategy}", (query, size)


def at_rest(page):
    """The picture, once it has not changed for a while."""
    pictures = []
    while len(pictures) < 3 or len(set(pictures[-3:])) > 1:
        page.wait_for_timeout(500)
        pictures.append(page.screenshot())
    return pictures[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    folder = parser.parse_args().folder
    views, folder = (dict(every_page()), folder) if folder else (IN_THE_DOCS, ROOT / "docs" / "images")
    folder.mkdir(parents=True, exist_ok=True)
    with serving() as server, launched_chromium() as browser:
        visitors = Visitors(browser, server.url)
        for name, (query, size) in views.items():
            (folder / f"{name}.png").write_bytes(at_rest(visitors.open(query, size=size)))
            visitors.close()
        page = visitors.blank_page((1200, 400))
        page.set_content(run_cuda(host_mistakes()[0].broken).page)
        page.screenshot(path=folder / "timeline.png", full_page=True)
        assert (visitors.faults, server.tracebacks()) == ([], [])


if __name__ == "__main__":
    main()
