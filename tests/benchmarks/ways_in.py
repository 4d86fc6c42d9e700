"""Each way into the lab, beside another installation: `python -m tests.benchmarks.ways_in OTHER_PYTHON [PART ...]`.

The figures are seconds of processor time, with those of workers and compilers. Each job is done at its usual size and,
if it has a size, at ten times that. Both installations start with no compiled kernels, and with their Python compiled.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from lab.dashboard.state import TABS
from lab.tables import text_table
from tests import kernels
from tests.benchmarks.estimates import STRATEGIES
from tests.browser.driving import LAB_SERVE, Visitors, launched_chromium, open_tab, serving

TESTS = Path(__file__).parents[1]
SCALES = (1, 10)
IDLE_SECONDS = 0.3

SCRIPT = """
import sys
import numpy as np, pyopencl as cl, pyopencl.array as cl_array

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
x = cl_array.to_device(queue, np.ones(int(sys.argv[1]), np.int32))
for _ in range(int(sys.argv[2])):
    cl_array.sum(x := x + 1).get()
"""
HAND_IN = "import json, runpy, sys; print(json.dumps(runpy.run_path(sys.argv[1])['hand_in']('.', int(sys.argv[2]))))"
NOTEBOOK = """
import runpy, sys
from pathlib import Path
running = runpy.run_path(sys.argv[1])
running["execute"](running["read"](sys.argv[2], Path(sys.argv[3])), Path.cwd(), driver=True)
"""


class Installation:
    """It works in a folder of its own, so that it imports no `lab` from the current one."""

    def __init__(self, python, folder):
        self.python, self.folder = python, Path(tempfile.mkdtemp(dir=folder))
        self.environment = {"REDUCTION_LAB_CACHE": str(self.folder / "cache")}
        self.run("-m", "compileall", "-q", self.folder_of("lab"))

    def run(self, *words, folder=None, statuses=(0,)):
        command, environment = [self.python, *map(str, words)], os.environ | self.environment
        done = subprocess.run(command, cwd=folder or self.folder, env=environment, capture_output=True, text=True)
        if done.returncode not in statuses:
            sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def folder_of(self, package):
        return Path(self.run("-c", f"import {package}; print({package}.__path__[0])").strip())

    def seconds(self, *words, **options):
        before = sum(os.times()[2:4])
        self.run(*words, **options)
        return sum(os.times()[2:4]) - before

    def lab(self, *words, **options):
        return self.seconds("-m", "lab", *words, **options)


def start(own):
    yield "lab --help", 1, sum(own.lab("--help") for _ in range(10)) / 10


def check(own):
    racy = kernels.TREE.replace("barrier(", "(void)(")
    for name, text, status in (("a right tree", kernels.TREE, 0), ("a tree with a race", racy, 1)):
        (own.folder / "tree.cl").write_text(text, encoding="utf-8")
        words = "check", "tree.cl", "--task", "partials"
        yield f"lab check, {name}", 1, own.lab(*words, statuses=(status,))
        for scale in SCALES:
            yield f"lab check --n, {name}", scale, own.lab(*words, "--n", 10_000 * scale, statuses=(status,))


def watch(own):
    (own.folder / "script.py").write_text(SCRIPT, encoding="utf-8")
    own.run("script.py", 1, 1)  # The driver keeps what it has compiled.
    yield "lab watch, with nothing compiled", 1, own.lab("watch", "script.py", 1000, 1)
    for scale in SCALES:
        yield "lab watch, by inputs", scale, own.lab("watch", "script.py", 10_000 * scale, 1)
        yield "lab watch, by launches", scale, own.lab("watch", "script.py", 1000, 5 * scale)


def estimate(own):
    for scale in SCALES:
        seconds = [own.lab("estimate", strategy, "--n", 2**24 * scale) for strategy in STRATEGIES]
        yield f"lab estimate, mean of {len(seconds)}", scale, sum(seconds) / len(seconds)


def grade(own):
    for scale in SCALES:
        folder = tempfile.mkdtemp(dir=own.folder)
        words = json.loads(own.run("-c", HAND_IN, TESTS / "benchmarks/grading.py", 2 * scale, folder=folder))
        yield "lab grade, 2 students", scale, own.lab(*words, "--csv", "marks.csv", folder=folder)


def once_idle(server):
    """All the processor time of a server and its workers, when they have nothing more to do."""
    process, before = psutil.Process(server.pid), -1.0
    while True:
        seconds = 0.0
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                seconds += sum(member.cpu_times()[:4])
        if seconds - before < IDLE_SECONDS / 20:
            return seconds
        before = seconds
        time.sleep(IDLE_SECONDS)


def first_visit(own, browser, scale):
    """The first visitor of a server opens each tab in turn."""
    with serving(LAB_SERVE, own.folder, python=own.python, **own.environment) as server:
        visitors = Visitors(browser, server.url)
        page = visitors.open(f"strategy=tree&shape={100 * scale}")
        so_far = [once_idle(server)]
        yield f"the server's start and tab {TABS[0]}", scale, so_far[0]
        for tab in TABS[1:]:
            open_tab(page, tab)
            page.wait_for_function("(tab) => new URLSearchParams(location.search).get('tab') === tab", arg=tab)
            so_far.append(once_idle(server))
            yield f"tab {tab}", scale, so_far[-1] - so_far[-2]
        assert not visitors.faults, visitors.faults
        visitors.close()


def tabs(own):
    with launched_chromium() as browser:
        yield "all of these, with nothing compiled", 1, sum(seconds for *_, seconds in first_visit(own, browser, 1))
        for scale in SCALES:
            yield from first_visit(own, browser, scale)


def notebooks(own):
    for path in sorted(own.folder_of("lab.notebooks").glob("*.ipynb")):
        seconds = own.seconds("-c", NOTEBOOK, TESTS / "notebooks/running.py", path.stem, path.parent)
        yield f"notebook {path.stem}", 1, seconds


PARTS = {part.__name__: part for part in (start, check, watch, estimate, grade, tabs, notebooks)}


def rows(own, other):
    """The worst ratio comes first."""
    ratios = {key: own[key] / max(other[key], 0.01) for key in own if key in other}
    for job, scale in sorted(own, key=lambda key: -ratios.get(key, 0)):
        growth = own[job, scale] / max(own[job, 1], 0.01) if scale > 1 else None
        figures = own[job, scale], other.get((job, scale)), ratios.get((job, scale)), growth
        yield job, f"{scale} ×", *("" if figure is None else f"{figure:.2f}" for figure in figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of the other installation")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all of them by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"There is no part called {min(unknown)}.")
    with tempfile.TemporaryDirectory() as folder:
        both = Installation(sys.executable, folder), Installation(os.path.abspath(arguments.python), folder)
        for name in arguments.parts or PARTS:
            times = ({(job, scale): seconds for job, scale, seconds in PARTS[name](own)} for own in both)
            print(text_table((name, "size", "this", "other", "ratio", "growth"), list(rows(*times))), "\n", flush=True)


if __name__ == "__main__":
    main()
