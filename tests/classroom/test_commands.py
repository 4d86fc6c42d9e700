"""`lab handout` and `lab grade`, with the shipped exercises and with an instructor's own."""

import csv
import re
from pathlib import Path

import pytest

from lab.classroom import list_exercises, load_exercise
from lab.classroom.loading import shipped_set, solution
from lab.cli import main
from tests.classroom.handing_in import DOT, HAND, write

GUIDE = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text("utf-8")
SETTINGS = re.search(r"```toml\n(.*?)```", GUIDE, re.DOTALL)[1]
STARTER = "kernel void largest(global const int *in, global int *out, int n, local int *scratch)\n{\n}\n"
SOLUTION = (shipped_set().parent / "reduce" / "tree.cl").read_text("utf-8")


def graded(folder, *options):
    table = folder.parent / "marks.csv"
    assert main(["grade", str(folder), "--csv", str(table), *map(str, options)]) == 0
    with open(table, encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    return header, {row[0]: row[1:] for row in rows}


@pytest.fixture
def own_set(tmp_path):
    files = {"exercise.toml": SETTINGS, "statement.md": "Find it.", "starter.cl": STARTER, "solution.cl": SOLUTION}
    return write(tmp_path / "private" / "largest", files).parent


def test_a_hand_out_has_starters_and_no_solutions_and_replaces_nothing(tmp_path, capsys):
    write(tmp_path, {"dot-product.cl": "my work", "03-trees.ipynb": "my notes"})
    assert main(["handout", str(tmp_path)]) == 0
    assert "Left 2 files untouched" in capsys.readouterr().out
    texts = {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()}
    assert (texts.pop("dot-product.cl"), texts.pop("03-trees.ipynb")) == ("my work", "my notes")
    for exercise in list_exercises():
        assert texts.get(exercise.file_name) == (None if exercise.name == "dot-product" else exercise.starter)
        assert exercise.title in texts["EXERCISES.md"]
        assert not any(solution(exercise) in text for text in texts.values())


def test_a_mishap_costs_one_exercise_and_is_reported(tmp_path, capsys):
    kernels = {
        "right": DOT,
        "windows": DOT.replace("\n", "\r\n").encode("utf-8-sig"),
        "utf-16": DOT.encode("utf-16"),
        "endless": DOT.replace("alive > 1", "alive > 0"),
        "typo": DOT.replace("barrier", "barier"),
        "binary": b"PK\3\4\0\0\xff" * 9,
        "huge": DOT + " " * 2**20,
    }
    files = {f"{student}/dot-product.cl": text for student, text in kernels.items()}
    files |= {
        "renamed/course/Dot_Product (1).cl.txt": DOT,
        "renamed/dot-product.cl": load_exercise("dot-product").starter,
    }
    files |= {"twice/final/dot-product.cl": DOT, "twice/new/dot-product.cl": DOT + "// new\n"}
    students = [*kernels, "renamed", "twice", "missing", "linked"]
    folder = write(tmp_path / "class", files | {f"{student}/tree-by-hand.txt": HAND for student in students})
    (folder / "linked" / "dot-product.cl").symlink_to(folder / "right" / "dot-product.cl")

    header, rows = graded(folder, "--only", "dot-product", "tree-by-hand", "--seed", 7)
    assert header == ["student", "tree-by-hand", "dot-product", "total", "out_of"]
    full = ("right", "windows", "renamed")
    assert rows == {name: ["4", "10", "14", "14"] if name in full else ["4", "0", "4", "14"] for name in students}

    said = capsys.readouterr().err
    reasons = {"endless": "step-limit", "typo": "barier", "binary": "not plain text", "huge": "limit"}
    reasons |= {"twice": "different answers", "utf-16": "in UTF-8", "missing": "missing", "linked": "not a plain file"}
    for student, reason in reasons.items():
        assert re.search(rf"/11\] {student}: 4 of 14\n .*{reason}", said), student
        assert reason in (tmp_path / "marks-feedback" / f"{student}.html").read_text("utf-8")
    assert graded(folder, "--only", "dot-product", "tree-by-hand", "--seed", 7) == (header, rows)


def test_names_and_comments_stay_text(tmp_path):
    markup, names = "<img src=x onerror=alert(1)>", ["=1+1", "@me", "Zoë O'Neill, jr"]
    work = f"// {markup}\n#error {markup}\n"
    folder = write(tmp_path / "class", {f"{name}/dot-product.cl": work for name in (*names, markup)})
    assert set(graded(folder, "--only", "dot-product")[1]) == {"'=1+1", "'@me", names[2], markup}
    page = (tmp_path / "marks-feedback" / f"{markup}.html").read_text("utf-8")
    assert "<img" not in page and page.count("&lt;img") >= 4


def test_the_grader_includes_no_file_of_the_student_or_of_the_machine(tmp_path):
    files = {"ada/dot-product.cl": '#include "mine.h"\n', "ada/mine.h": DOT}
    files["bob/dot-product.cl"] = f'#include "{shipped_set()}/dot-product/solution.cl"\n'
    files["eve/dot-product.cl"] = '#include "../exercises/dot-product/solution.cl"\n'
    _, rows = graded(write(tmp_path / "class", files), "--only", "dot-product")
    assert rows == dict.fromkeys(("ada", "bob", "eve"), ["0", "0", "10"])  # noqa: RUF024


def test_the_guides_exercise_is_handed_out_checked_and_graded(own_set, tmp_path, monkeypatch, capsys):
    folder = tmp_path / "class" / "ada"
    assert main(["handout", str(folder), "--exercises", str(own_set), "--no-mutants"]) == 0
    assert capsys.readouterr().err == ""
    assert [path.name for path in folder.rglob("*.cl")] == ["largest.cl", "starter.cl"]
    monkeypatch.chdir(folder)
    assert main(["check", "--exercise", "largest"]) == 1
    write(folder, {"largest.cl": SOLUTION, "exercises/largest/exercise.toml": "changed by the student"})
    assert graded(folder.parent, "--exercises", own_set)[1] == {"ada": ["10", "10", "10"]}


def test_a_solution_that_misses_its_own_rule_gets_a_warning(own_set, tmp_path, capsys):
    write(own_set, {"largest/exercise.toml": SETTINGS.replace("depth = 8", "depth = 2")})
    assert main(["handout", str(tmp_path / "out"), "--exercises", str(own_set)]) == 0
    assert "solution.cl does not get full marks" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 3", "", "does not state the format's version"),
        ("version = 3", "version = 5", "has version 5.*Update the lab"),
        ('"write"', "write", "not valid TOML.*line 3"),
        ('"write"', '"essay"', "essay.*budget"),
        ("depth", "deepness", "deepness"),
        ("[task]", "[job]", "job"),
        ('"partials"', '"sorting"', "sorting.*partials"),
    ],
)
def test_a_faulty_exercise_stops_the_command_and_is_named(old, new, message, own_set, tmp_path, capsys):
    write(own_set, {"largest/exercise.toml": SETTINGS.replace(old, new)})
    assert main(["handout", str(tmp_path / "out"), "--exercises", str(own_set)]) == 2
    assert re.search(f"exercise.toml.*{message}", capsys.readouterr().err)
    assert not (tmp_path / "out").exists()
