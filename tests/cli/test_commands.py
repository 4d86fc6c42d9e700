"""`lab doctor`, `lab run` and `lab bench`, as a user calls them."""

import csv
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from lab.cli import bench, doctor, main
from lab.devices import SIMULATOR
from lab.sandbox import WorkerStopped
from lab.timing import from_json, roof
from tests.conftest import require

KERNEL = """kernel void total(global const int *in, global int *out, uint n)
{
    if (get_global_id(0) < n)
        atomic_add(out, FACTOR * in[get_global_id(0)]);
}
"""
LAUNCH = {
    "version": 1,
    "buffers": {
        "in": {"dtype": "int32", "shape": 5, "role": "input", "data": [3, 1, 7, 0, 4]},
        "out": {"dtype": "int32", "shape": 1, "role": "output", "data": 0},
    },
    "launches": [{"global_size": 8, "group_size": 4, "args": ["in", "out", 5]}],
    "expect": {"task": "total"},
}


@pytest.fixture
def lab(capsys, tmp_path, monkeypatch):
    """Calls the command in an empty folder with a kernel in it, and gives the exit code and all that was printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(roof, "MOST_BYTES", 2**16)
    (tmp_path / "total.cl").write_text(KERNEL)
    (tmp_path / "total.json").write_text(json.dumps(LAUNCH))

    def call(line):
        try:
            code = main(line.split())
        except SystemExit as stop:
            code = stop.code
        return code, "".join(capsys.readouterr())

    return call


def field(text, name):
    return next(line.removeprefix(name).strip() for line in text.splitlines() if line.startswith(name))


def test_run_scans_typed_numbers(lab, device):
    code, text = lab(
        f"run blelloch --numbers 3 1 7 0 -4 --exclusive --device {'simulator' if device.is_simulator else 'opencl'}"
    )
    assert (code, field(text, "result"), field(text, "device")) == (0, "[ 0  3  4 11 11]", str(device))


def test_run_reads_csv_and_npy(lab, tmp_path):
    (tmp_path / "a.csv").write_bytes("\ufeffweight\r\n1.5\r\n\r\n2\r\n".encode())
    np.save(tmp_path / "a.npy", np.array([1.5, 2]))
    for name in ("a.csv", "a.npy"):
        code, text = lab(f"run tree --data {name} --device simulator")
        assert (code, field(text, "result")) == (0, "3.5")


def test_run_takes_axes_domains_and_options(lab):
    assert field(lab("run --size 2x3 --pattern ramp --axis 0 --device simulator")[1], "result") == "[3 5 7]"
    assert field(lab("run --size 2x3 --pattern ramp --domain :,1: --device simulator")[1], "result") == "12"
    text = lab("run grid_stride --size 100 --group-size 4 --option groups=3 --device simulator")[1]
    assert field(text, "launches").startswith("3 × 4")


def test_run_lists_every_strategy_and_runs_each_without_further_options(lab):
    names = [line.split()[0] for line in lab("run --list")[1].splitlines() if line.startswith("  ")]
    assert {"tree", "blelloch", "soa_2d"} <= set(names)
    assert [name for name in names if lab(f"run {name} --device simulator")[0] != 0] == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "COMMAND"),
        ("run trie", "tree"),
        ("run tree --group-size 100", "Allowed"),
        ("run tree --dtype float7", "float32"),
        ("run tree --size many", "2^20"),
        ("run tree --size 2^40", "at most"),
        ("run tree --option groups=2", "no option"),
        ("run tree --numbers 1.5 --dtype int32", "cannot hold"),
        ("run tree --numbers -1 --dtype uint32", "cannot hold"),
        ("run tree --numbers 1 2 --size 3", "--size"),
        ("run tree --data missing.csv", "missing.csv"),
        ("run total.cl", "--launch"),
        ("run total.cl --launch total.cl", "JSON"),
        ("bench --device simulator", "counts, not times"),
        ("bench --size 2^29", "limit"),
        ("bench --size 0", "limit"),
        ("bench --seconds nan", "seconds"),
        ("bench --save missing/a.json", "cannot be written"),
        ("bench --peers --op min", "--op"),
        ("bench --launch total.json", "one kernel file"),
    ],
)
def test_a_wrong_call_exits_with_2_and_the_cause(lab, line, cause):
    code, text = lab(line)
    assert code == 2
    assert cause in text


def test_run_checks_and_runs_a_kernel_file(lab):
    code, text = lab("run total.cl --launch total.json -D FACTOR=1")
    assert (code, field(text, "out =")) == (0, "[15]")
    code, text = lab("run total.cl --launch total.json -D FACTOR=2")
    assert (code, "should be 15" in text) == (1, True)
    assert (
        field(lab("run total.cl --launch total.json -D FACTOR=2 --no-check --device simulator")[1], "out =") == "[30]"
    )
    code, text = lab("run total.cl --launch total.json --no-check")
    assert (code, "line 4" in text) == (1, True)


@pytest.mark.parametrize(
    ("define", "code", "word"), [("-DFACTOR", 0, "right"), ("-DFACTOR=2", 1, "wrong"), ("", 1, "line 4")]
)
def test_bench_times_and_checks_a_kernel_file(lab, opencl, define, code, word):
    outcome = lab(f"bench total.cl --launch total.json --seconds 0.001 {define}")
    assert (outcome[0], word in outcome[1]) == (code, True)


def test_bench_runs_the_ladder_and_saves_it(lab, opencl, tmp_path):
    code, text = lab("bench --size 2^12 --seconds 0.001 --save a.json --csv a.csv")
    results = from_json("a.json", (tmp_path / "a.json").read_bytes())
    assert (code, "time against NumPy" in text) == (0, True)
    assert [row.strategy for row in results.measurements] == [*bench.LADDER, "NumPy"]
    assert [row["check"] for row in csv.DictReader((tmp_path / "a.csv").open())] == ["right"] * len(
        results.measurements
    )


def test_a_recorded_run_is_saved_even_if_the_tests_fail(lab, opencl, tmp_path, monkeypatch):
    calls, sweeps = [], bench.recorded_sweeps
    monkeypatch.setattr(bench, "recorded_sweeps", lambda *how: [replace(sweeps(*how)[0], strategies=("tree",))])
    failing = subprocess.CompletedProcess([], 1)
    monkeypatch.setattr(bench.subprocess, "run", lambda command, **how: calls.append((command, how["env"])) or failing)
    assert lab("bench --record a.json --with-tests --size 2^12 --seconds 0.001")[0] == 1
    assert [("pytest" in command, env["PYOPENCL_CTX"]) for command, env in calls] == [
        (True, "{}:{}".format(*opencl.address))
    ]
    assert from_json("a.json", (tmp_path / "a.json").read_bytes()).measurements[-1].size == 2**12


def test_bench_compares_the_simulator_with_oclgrind(lab, tmp_path):
    require(shutil.which("oclgrind-kernel"), "Oclgrind is not installed")
    assert lab("bench --simulator --size 600 --seconds 0.001 --save a.json")[0] == 0
    targets = from_json("a.json", (tmp_path / "a.json").read_bytes()).targets
    assert [target.outcome in ("met", "missed") for target in targets] == [True] * 5


def test_doctor_launches_kernels_and_names_the_shuffles(lab, opencl):
    code, text = lab("doctor")
    assert code == 0
    assert "shuffles" in next(line for line in text.split(f"\n{opencl}\n")[1].splitlines() if "works" in line)


def test_doctor_outlives_a_device_that_crashes(lab, monkeypatch):
    broken = replace(SIMULATOR, name="Broken", kind="gpu", address=(0, 0))

    def isolated(job, *arguments, **limits):
        if arguments == (broken,):
            raise WorkerStopped
        return ([broken, SIMULATOR], (), broken) if job is doctor.look_around else job(*arguments)

    monkeypatch.setattr(doctor, "isolated", isolated)
    code, text = lab("doctor")
    assert (code, text.count("FAILS"), text.count("works:")) == (1, 1, 1)
    assert doctor.BROKEN_DRIVER_ADVICE in text


def test_without_a_driver_all_but_the_timings_works(tmp_path):
    (tmp_path / "pyopencl.py").write_text("raise ImportError('no driver')")
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONUTF8": "1"}
    for command, code in (("doctor", 0), ("run", 0), ("bench", 2)):
        done = subprocess.run(
            [sys.executable, "-m", "lab", command], env=environment, capture_output=True, encoding="utf-8"
        )
        text = done.stdout + done.stderr
        assert (done.returncode, "Traceback" in text) == (code, False)
        assert all(word in text for word in (["pass"] if command == "run" else ["Linux", "macOS", "Windows"]))


def test_an_output_that_is_not_utf8_gets_the_finding_too(tmp_path):
    (tmp_path / "k.cl").write_text("größe x;", encoding="utf-8")
    words = [sys.executable, "-m", "lab", "check", tmp_path / "k.cl", "--task", "total"]
    done = subprocess.run(words, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (1, b"") and rb"gr\xf6\xdfe" in done.stdout
