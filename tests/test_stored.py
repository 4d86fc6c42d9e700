"""Exercises and hand-outs that a release wrote still open.

The releases' exercises come from the repository's history. tests/stored has what each one's `lab handout` wrote for two
of them, with only the notebook that those two belong to.
"""

import shutil
import subprocess
from pathlib import Path

import pytest

from lab.classroom import list_exercises, mark, submit
from lab.cli import main
from tests.conftest import require

RELEASES = ("a930a19", "6a0b5a5")
ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module", params=RELEASES)
def released(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released") / request.param
    folder.mkdir()
    archive = subprocess.run(["git", "archive", request.param], cwd=ROOT, capture_output=True, check=False)
    require(archive.returncode == 0, "this clone does not hold the release")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return folder


@pytest.mark.parametrize("released", RELEASES[:1], indirect=True)
def test_the_solutions_get_full_marks(released):
    for exercise in list_exercises(released / "kernels" / "exercises"):
        solution = (exercise.folder / f"solution{exercise.suffix}").read_text("utf-8")
        assert mark(exercise.name, solution).ok, exercise.name


def test_a_released_hand_out_is_marked_with_its_predictions(released, tmp_path):
    own_set, folder = tmp_path / "private", tmp_path / "class" / "ada"
    for name in ("dot-product", "tree-by-hand"):
        shutil.copytree(released / "kernels" / "exercises" / name, own_set / name)
    shutil.copytree(ROOT / "tests" / "stored" / released.name, folder)
    for solution in own_set.glob("*/solution.*"):
        shutil.copy(solution, folder / f"{solution.parent.name}{solution.suffix}")
        assert submit(solution.parent.name, folder=folder).ok
    for options in (["--exercises", str(own_set)], ["--only", "dot-product", "tree-by-hand"]):
        assert main(["grade", str(folder.parent), "--csv", str(tmp_path / "marks.csv"), *options]) == 0
        assert (tmp_path / "marks.csv").read_text().split() == [
            "student,tree-by-hand,dot-product,total,out_of",
            "ada,4,10,14,14",
        ]
