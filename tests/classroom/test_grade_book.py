"""An import changes only the cells of work that was marked. Grading again destroys no edit and leaves nothing stale."""

import csv
import io
import json
import os
import re
import shlex
import shutil
import threading
import tomllib
from pathlib import Path

import pytest

from lab import capacity
from lab.classroom import grading
from lab.cli import main
from tests.classroom.handing_in import DOT, HAND, STARTER, write
from tests.classroom.test_commands import (
    SOLUTION,
    own_set,  # noqa: F401
)
from tests.classroom.test_downloads import GRADE_BOOK, WORKSHEET, imported, roster, table

ROOT = Path(__file__).parents[2]
PREDICTION = {"tree-by-hand.txt": HAND}
CELLS = {
    # The student: what they handed in, their cell before, and the mark that the import has for them.
    "c": ({"dot-product.c": DOT}, "17", None),
    "rtf": ({"dot-product.cl.rtf": DOT}, "17", None),
    "typed": ({"text.html": DOT}, "17", None),
    "starter": ({"dot-product.cl": STARTER}, "17", None),
    "damaged": (PREDICTION | {"work.zip": "PK"}, "", None),
    "half": (PREDICTION | {"Dot_Product.c": DOT}, "", None),
    "photo": (PREDICTION | {"kernel.png": ""}, "17", None),
    "excused": (PREDICTION, "EX", None),
    "absent": ({}, "17", None),
    "report": (PREDICTION | {"report.pdf": ""}, "", "8"),
    "again": (PREDICTION, "17", "8"),
    "wrong": ({"tree-by-hand.txt": "1 1 1 1 1 1 1 1"}, "17", "0"),
}


@pytest.mark.parametrize("system", ["canvas", "moodle"])
def test_only_the_cells_of_marked_work_change_and_the_others_are_named(system, grade, tmp_path, capsys):
    files, book = {}, ["Student,ID,Section,Lab (4)", "Points Possible,,,28"]
    if system == "moodle":
        book = ["Identifier,Full name,Status,Grade,Maximum grade"]
    for number, (name, (own, before, _)) in enumerate(CELLS.items(), 101):
        if system == "canvas":
            book.append(f"{name},{number},A,{before}")
            files |= {f"{name}_{number}_{f'{number}0_' * (file != 'text.html')}{file}": own[file] for file in own}
        else:
            book.append(f"Participant {number},{name},Submitted,{before},28")
            files |= {f"{name}_{number}_assignsubmission_file/{file}": own[file] for file in own}
    title = ["--assignment", "Lab"] if system == "canvas" else []
    grade(write(tmp_path / "class", files), *roster(tmp_path, "\n".join(book)), *title)
    rows = table(tmp_path / f"marks-{system}.csv")
    if system == "canvas":  # It would even take an empty cell, over a mark that was entered since the export.
        assert {row[0]: row[3] for row in rows[2:]} == {name: new for name, (_, _, new) in CELLS.items() if new}
    else:
        assert {row[1]: row[3] for row in rows[1:]} == {name: new or old for name, (_, old, new) in CELLS.items()}
    warnings = "".join(line for line in capsys.readouterr().err.splitlines() if line.startswith("warning"))
    assert sorted(re.findall(r"'(\w+)'", warnings)) == sorted(name for name in CELLS if CELLS[name][2] is None)


def test_without_only_the_exercises_that_were_handed_in_are_named(tmp_path, capsys):
    files = {"al/tree-by-hand.txt": HAND, "al/dot-product.cl": STARTER}
    files |= {f"s{k}/tree-by-hand.txt": HAND for k in range(10)} | {"keen/dot-product.cl": DOT}
    command = [
        "grade",
        write(tmp_path / "class", files),
        "--csv",
        tmp_path / "marks.csv",
        *roster(tmp_path, GRADE_BOOK),
    ]
    command = [*map(str, command), "--assignment", "Lab 3"]
    assert main(command) == 2 and not list(tmp_path.glob("marks*"))
    some, every = re.findall("add: (.*)", capsys.readouterr().err)
    assert some == "--only tree-by-hand"
    assert main([*command, *shlex.split(some)]) == 0 and imported(tmp_path) == {"al": "7"}
    (tmp_path / "class" / "keen" / "dot-product.cl").unlink()
    assert main([*command, *shlex.split(every)]) == 0 and len(table(tmp_path / "marks.csv")[0]) > 40


@pytest.mark.parametrize("last_change", ["Last modified (grade)", "Zuletzt geändert (Bewertung)"])
def test_moodles_feedback_goes_back_unchanged_and_a_students_text_stays_text(last_change, grade, tmp_path):
    comments = ["- tidy\r\n- right ", "  =2 points off", "@Zoë: see me at 10:00", "-"]
    header = ["Identifier", "Full name", "Grade", "Maximum grade", "Online text", last_change, "Feedback", "Notes"]
    times = ["-", "Monday, 5 January 2026, 9:00 AM"] * 2
    rows = [[f"Participant {k}", f"s{k}", "", "14", "=1+1", times[k], comments[k], "+"] for k in range(4)]
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerows([header, *rows])
    grade(write(tmp_path / "class", {"s0/tree-by-hand.txt": HAND}), *roster(tmp_path, text.getvalue()))
    back = table(tmp_path / "marks-moodle.csv")[1:]
    assert back[0][2] == "4" and [row[4:] for row in back] == [["'=1+1", *row[5:]] for row in rows]


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.glob("marks*/**/*.*"))


def test_grading_again_keeps_each_edit_and_nothing_stale(grade, tmp_path, capsys):
    folder = write(tmp_path / "class", {f"{name}/tree-by-hand.txt": HAND for name in ("al", "gone", "noted")})
    grade(folder, *roster(tmp_path, GRADE_BOOK))
    edits = {"marks.csv": "Al has 17", "marks-feedback/noted.html": "See me", "marks-feedback/mine.html": "A letter"}
    write(tmp_path, edits)
    for name in ("gone", "noted"):
        shutil.rmtree(folder / name)
    capsys.readouterr()
    grade(folder)
    assert re.search("kept as .*marks-earlier.1.marks.csv", capsys.readouterr().err)
    assert table(tmp_path / "marks.csv")[1:] == [["al", "4", "0", "4", "14"]]
    assert not (tmp_path / "marks-canvas.csv").exists()
    after = ["marks-earlier/1/marks-feedback/noted.html", "marks-earlier/1/marks.csv"]
    after += ["marks-feedback/al.html", "marks-feedback/mine.html"]
    assert files_in(tmp_path) == after and [(tmp_path / after[k]).read_text() for k in (1, 0, 3)] == [*edits.values()]

    grade(folder, *roster(tmp_path, WORKSHEET), "--feedback", tmp_path / "pages")
    assert files_in(tmp_path) == [*after[:2], after[3]]
    write(tmp_path, {"marks.csv": "Al has 18"})
    grade(folder)
    assert [path.read_text() for path in sorted(tmp_path.glob("marks-earlier/*/*.csv"))] == ["Al has 17", "Al has 18"]


def test_files_of_which_there_is_no_record_are_all_kept(grade, tmp_path):
    """As those of the first release."""
    grade(write(tmp_path / "old", {"gone/tree-by-hand.txt": HAND}), *roster(tmp_path, GRADE_BOOK))
    (tmp_path / ".marks-written.json").unlink()
    write(tmp_path, {"marks-feedback/mine.html": "A letter"})
    grade(write(tmp_path / "new", {"ada/tree-by-hand.txt": HAND}))
    assert sorted(os.listdir(tmp_path / "marks-feedback")) == ["ada.html", "mine.html"]
    kept = {f"marks-earlier/1/{name}" for name in ("marks.csv", "marks-canvas.csv", "marks-feedback/gone.html")}
    assert kept <= set(files_in(tmp_path)) and not (tmp_path / "marks-canvas.csv").exists()


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Makes a machine with 32 cores and these cgroups."""

    def make(membership, files):
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(32), raising=False)
        monkeypatch.setattr(capacity, "_MEMBERSHIP", write(tmp_path, {"member": membership}) / "member")
        monkeypatch.setattr(capacity, "_GROUPS", write(tmp_path / "groups", files))

    return make


@pytest.mark.parametrize(
    ("membership", "files", "workers"),
    [
        ("0::/", {"cpu.max": "max 100000\n", "memory.max": "max\n"}, 32),
        ("0::/", {"cpu.max": "50000 100000\n"}, 1),
        ("0::/", {"memory.max": str(768 * 2**20)}, 1),
        ("0::/", {"memory.max": str(100 * 2**20)}, 1),
        ("0::/job/step", {"job/cpu.max": "250000 100000", "job/step/cpu.max": "max 100000"}, 3),
        ("4:memory:/docker/1f", {"memory/memory.limit_in_bytes": str(2**31)}, 5),
        ("4:memory:/", {"memory/memory.limit_in_bytes": "9223372036854771712"}, 32),
        ("2:cpu,cpuacct:/", {"cpu,cpuacct/cpu.cfs_quota_us": "200000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 2),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 32),
    ],
)
def test_workers_follow_the_containers_limits(membership, files, workers, container):
    container(membership, files)
    assert capacity.worker_count() == workers


def test_in_gradescopes_container_one_answer_is_marked_at_a_time(container, grade, tmp_path, monkeypatch):
    container("0::/", {"memory.max": str(768 * 10**6)})
    threads, mark = set(), grading.mark
    monkeypatch.setattr(grading, "mark", lambda *a, **k: threads.add(threading.get_ident()) or mark(*a, **k))
    grade(write(tmp_path / "class", {f"s{k}/tree-by-hand.txt": f"{k} " * 8 for k in range(6)}))
    assert len(threads) == 1


def test_the_manuals_autograder_gets_a_python_that_will_do_and_runs(own_set, tmp_path):  # noqa: F811
    setup, script = re.findall(r"(?s)```sh\n#!.*?\n(.*?)```", (ROOT / "docs" / "teaching.md").read_text("utf-8"))
    version, home = re.search(r"venv --python (\S+) (\S+)", setup).groups()
    assert tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["requires-python"] == f">={version}"
    script = script.replace("\\\n", "").replace("/autograder/source", "/autograder")
    program, *words = (word.replace("/autograder", str(tmp_path)) for word in script.split())
    write(tmp_path, {"submission/largest.cl": SOLUTION})
    assert program == f"{home}/bin/lab" and f"install --python {home} " in setup and main(words) == 0
    assert json.loads((tmp_path / "results" / "results.json").read_text("utf-8"))["score"] == 10
