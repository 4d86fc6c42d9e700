"""The notebooks as they are committed, and as a student runs them."""

import csv
import json
import re

import nbformat
import numpy as np
import pytest

import lab
from lab.classroom import list_exercises
from lab.classroom.loading import solution
from lab.cli import main
from lab.notebook import LayoutsView
from lab.simulator.recording import Access
from tests.notebooks.running import FOLDER, STEMS, execute, read, sources, text_of

USES_A_DEVICE = re.compile(r"lab\.(reduce|scan|compact|list_devices)\(|LadderView\(|create_some_context\(")
SOLVED = "01-execution-model"
"""Its run without a driver is the one that goes on to the grader."""
PLAIN_PYOPENCL = {"00-tour": ["partial sums: [11 14 16 21] total: 62"], "01-execution-model": ["total: 5050"]}
"""What the cells with host code of their own print last."""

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
    for cell in cells:
        if re.search(r"^(\w+View|pn\.panel)\(", cell.source, re.MULTILINE):
            assert any("image/png" in output.get("data", {}) for output in cell.outputs), cell.source
            assert "A plot belongs here" not in str(cell.outputs), cell.source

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
    assert re.search(r"^## Summary$.*^## What to read next$", notebook.cells[-1].source, re.MULTILINE | re.DOTALL)
    for link in re.findall(r"\]\((.*?)\)", "\n".join(sources(notebook, "markdown"))):
        assert link.removesuffix(".ipynb") in STEMS, "a hand-out has no other file to link to"

    own = [exercise.name for exercise in list_exercises() if exercise.notebook == stem]
    magics = [source for source in sources(notebook, "code") if re.match("%+(exercise|work)", source)]
    assert sorted(magics) == sorted(f"%{magic} {name}" for name in own for magic in ("exercise", "work"))


def test_every_exercise_has_its_notebook_and_every_notebook_its_row_in_the_manual():
    assert {exercise.notebook for exercise in list_exercises()} == set(STEMS[1:])
    manual = (FOLDER.parent / "docs" / "teaching.md").read_text(encoding="utf-8")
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
    cells = run_through(read(stem, hand_out), hand_out, driver=True)
    printed = [text_of(cell) for cell in cells if "create_some_context" in cell.source]
    assert [text.splitlines()[-1] for text in printed] == PLAIN_PYOPENCL.get(stem, [])


def test_the_look_back_is_as_notebook_9_explains_it():
    run = lab.trace(range(16), strategy="decoupled_lookback", group_size=4, tile_size=4).recording
    is_status = np.array([region.name == "status" for region in run.regions])[run.accesses["region"]]
    polls = run.accesses[is_status & (run.accesses["kind"] == Access.VOLATILE_READ)]
    found = {(int(poll["item"]) // 4, int(poll["offset"]) // 4): int(poll["bits"]) for poll in polls}
    aggregate, prefix = 1, 2
    assert found.keys() == {(tile, earlier) for tile in range(4) for earlier in range(tile)}
    assert [found[look] for look in ((2, 1), (3, 2), (3, 1))] == [aggregate] * 3
    assert found[2, 0] == found[3, 0] == prefix


def test_aosoa_coalesces_at_the_width_that_notebook_7_shows():
    (call,) = [source for source in sources(read("07-layouts"), "code") if source.startswith("LayoutsView(")]
    view = eval(call, {"LayoutsView": LayoutsView})
    assert "Not coalesced" not in view.captions["aosoa"].object
    view.width = 4
    assert "Not coalesced" in view.captions["aosoa"].object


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


def test_in_cuda_the_lesson_with_narrow_warps_gives_the_same_answers(tmp_path):
    assert main(["handout", str(tmp_path), "--language", "cuda"]) == 0
    cells = run_through(read("04-shuffles", tmp_path), tmp_path, driver=False)
    (checked,) = [cell for cell in cells if cell.source.startswith("%%kernel")]
    assert "__shfl_down_sync" in checked.source and "No findings" in text_of(checked)
