"""The notebooks as they are committed, and as a student runs them."""

import csv
import json
import re

import nbformat
import pytest

from lab.classroom import list_exercises
from lab.classroom.loading import solution
from lab.cli import main
from tests.notebooks.running import FOLDER, STEMS, execute, read, sources, text_of

USES_A_DEVICE = re.compile(r"lab\.(reduce|scan|compact|list_devices)\(|LadderView\(")
SOLVED = "01-execution-model"
"""Its run without a driver is the one that goes on to the grader."""

EPILOGUE = """
import json, lab.notebook.tables
asked = {n: [lab.notebook.tables.written(q.answer) for q in v.questions] for n, v in Out.items() if hasattr(v, "questions")}
print(json.dumps({"answers": asked, "has_driver": len(lab.list_devices()) > 1}))
"""  # noqa: E501


@pytest.fixture
def hand_out(tmp_path):
    folder = tmp_path / "class" / "ada"
    assert main(["handout", str(folder)]) == 0
    return folder


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def run_through(notebook, folder, driver):
    """Nothing goes wrong, and each folded explanation states the answer that its question's run gave."""
    notebook.cells.append(nbformat.v4.new_code_cell(EPILOGUE))
    cells = execute(notebook, folder, driver=driver).cells
    facts = json.loads(text_of(cells[-1]))
    assert facts["has_driver"] == driver
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert [output for output in outputs if output.output_type == "error" or output.get("name") == "stderr"] == []
    assert not any("Traceback" in output.get("text", "") for output in outputs)

    questions = [k for k, cell in enumerate(cells) if re.search(r"^predict\(", cell.source, re.MULTILINE)]
    assert len(questions) == len(facts["answers"]) > 0
    for k in questions:
        assert "**Predict.**" in cells[k - 1].source and cells[k + 1].source.startswith("<details>")
        for answer in facts["answers"][str(cells[k].execution_count)]:
            assert re.search(rf"\b{re.escape(answer)}\b", cells[k + 1].source), cells[k].source
    return cells


@pytest.mark.parametrize("stem", STEMS)
def test_is_committed_clean_and_whole(stem):
    notebook = read(stem)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    assert "**Goals.**" in notebook.cells[0].source and "**Time:**" in notebook.cells[0].source
    for link in re.findall(r"\]\((.*?)\)", "\n".join(sources(notebook, "markdown"))):
        assert link.removesuffix(".ipynb") in STEMS, "a hand-out has no other file to link to"

    own = [exercise.name for exercise in list_exercises() if exercise.notebook == stem]
    magics = [source for source in sources(notebook, "code") if re.match("%+(exercise|work)", source)]
    assert sorted(magics) == sorted(f"%{magic} {name}" for name in own for magic in ("exercise", "work"))


def test_every_exercise_has_its_notebook_and_every_notebook_its_row_in_the_manual():
    assert {exercise.notebook for exercise in list_exercises()} == set(STEMS[1:])
    manual = (FOLDER.parent / "docs" / "notebooks.md").read_text(encoding="utf-8")
    assert re.findall(r"notebooks/(.*)\.ipynb", manual) == STEMS


@pytest.mark.parametrize("stem", [stem for stem in STEMS if stem != SOLVED])
def test_runs_without_a_driver_and_leaves_saved_work_alone(stem, hand_out):
    for exercise in list_exercises():
        (hand_out / exercise.file_name).write_text("half done\n")
    before = files_of(hand_out)
    run_through(read(stem, hand_out), hand_out, driver=False)
    assert files_of(hand_out) == before


@pytest.mark.parametrize("stem", [s for s in STEMS if USES_A_DEVICE.search("".join(sources(read(s), "code")))])
def test_runs_on_a_device(stem, hand_out, opencl):
    run_through(read(stem, hand_out), hand_out, driver=True)


def test_from_the_hand_out_through_a_notebook_to_full_marks(hand_out, tmp_path):
    exercises = [exercise for exercise in list_exercises() if exercise.notebook == SOLVED]
    filled = {f"%work {exercise.name}": f"%%work {exercise.name}\n{solution(exercise)}" for exercise in exercises}
    notebook = read(SOLVED, hand_out)
    for cell in notebook.cells:
        cell.source = filled.get(cell.source, cell.source)
    cells = run_through(notebook, hand_out, driver=False)
    assert sum("Full marks" in text_of(cell) for cell in cells if cell.source.startswith("%%work")) == len(exercises)

    assert main(["grade", str(hand_out.parent), "--csv", str(tmp_path / "marks.csv")]) == 0
    with open(tmp_path / "marks.csv", encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert row["student"] == "ada"
    assert [float(row[exercise.name]) for exercise in exercises] == [exercise.points for exercise in exercises]
    assert float(row["total"]) == sum(exercise.points for exercise in exercises)
