"""`lab watch`, and the page that it and `lab check` write."""

import json
import re
from pathlib import Path

import pytest

from lab.cli import main

MANUAL = (Path(__file__).parents[2] / "docs" / "watch.md").read_text("utf-8")
WRONG = re.search(r"```py\n(.*?)```", MANUAL, re.DOTALL)[1]
RIGHT = WRONG.replace("np.int32(5), np.int32(5)", "np.int32(4), np.int32(4)")


@pytest.fixture
def watch(opencl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(script, *arguments):
        Path("sum.py").write_text(script)
        status = main(["watch", "--json", "report.json", "--html", "report.html", "sum.py", *arguments])
        return status, json.loads(Path("report.json").read_text())

    return run


def test_the_manuals_example(watch, capfd):
    status, report = watch(WRONG)
    assert capfd.readouterr().err.startswith(re.search(r"\$ lab watch sum.py\n(.*) \.\.\.", MANUAL)[1])
    assert (status, report["ok"], report["launches"]) == (1, False, 2)
    assert (report["findings"][0]["line"], report["findings"][0]["script"]) == (5, {"file": "sum.py", "line": 16})
    assert "id='pages'" in Path("report.html").read_text("utf-8")


def test_a_right_script_keeps_its_arguments_its_output_and_its_status(watch, capfd):
    Path("beside.py").write_text("STATUS = 7")
    ending = "import sys, beside\nprint(__name__, sys.argv, result)\nsys.exit(beside.STATUS)"
    status, report = watch(RIGHT + ending, "--json", "x")
    assert capfd.readouterr().out == "__main__ ['sum.py', '--json', 'x'] [200]\n"
    assert (status, report["ok"]) == (7, True)
    assert report["origins"] == ["At sum.py, line 18, out[0] came from in[0..199]."]


@pytest.mark.parametrize("ending", ["1 / 0", "import os; os._exit(0)", "import os; os.kill(os.getpid(), 9)"])
def test_the_findings_outlive_the_script(watch, ending):
    status, report = watch(WRONG + ending)
    assert (status, report["launches"], len(report["findings"])) == (1, 2, 1)


RACY = """
import numpy as np
import pyopencl as cl

SOURCE = "kernel void k(global int *out) { if (get_local_id(0) == 0) out[get_group_id(0) % 1000] += 1; }"
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
sums = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ones(1000, np.int32))
program = cl.Program(queue.context, SOURCE).build()
"""
LAUNCH = "program.k(queue, (2**20,), (256,), sums).wait()"


def test_a_race_between_far_groups_of_a_large_launch_is_found(watch):
    status, report = watch(RACY + LAUNCH)
    assert (status, [finding["kind"] for finding in report["findings"]]) == (1, ["race"])


def test_a_launch_that_cannot_be_replayed_is_no_pass(watch, capfd):
    status, report = watch(
        RACY + "program = cl.Program(queue.context, [queue.device], program.binaries).build()\n" + LAUNCH
    )
    assert (status, report["ok"], report["outcome"]) == (3, False, "incomplete")
    assert "lab watch: Incomplete: in launch 1 (k), at sum.py, line 10" in capfd.readouterr().err


def test_a_script_that_ends_during_a_replay_is_no_pass(watch):
    ending = "import os\nfrom lab.hosts.watch import watcher\nwatcher.isolated = lambda *_, **__: os._exit(0)\n"
    status, report = watch(RACY + ending + LAUNCH)
    assert (status, report["ok"]) == (3, False) and "ended during the replay" in report["findings"][0]["message"]


def test_a_script_that_cannot_run_says_why(watch, capfd):
    assert watch("def (")[0] == 1
    assert "SyntaxError" in capfd.readouterr().err
    assert main(["watch", "absent.py"]) == main(["watch", "--json", "sum.py", "sum.py"]) == 2
    assert Path("sum.py").read_text() == "def ("


@pytest.mark.parametrize(("body", "kind"), [("out[0] += in[get_global_id(0)];", "race"), ("<b>", "compile-error")])
def test_lab_check_writes_the_page(tmp_path, body, kind):
    kernel, page = tmp_path / "sum.cl", tmp_path / "sum.html"
    kernel.write_text(f"kernel void sum(global const int *in, global int *out, int n) {{ {body} }}")
    assert main(["check", str(kernel), "--task", "total", "--n", "64", "--html", str(page)]) == 1
    assert f"{kind}, line 1" in page.read_text("utf-8")
    assert ("id='pages'" in page.read_text("utf-8")) == (kind == "race")
