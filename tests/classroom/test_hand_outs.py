"""Hand-outs of a private set, in CUDA, and with predictions of each student's own."""

import json
import re
import shutil

import nbformat
import pytest

from lab.classroom import list_exercises, load_exercise, mark, submit
from lab.classroom.loading import Edition, shipped_set, solution
from lab.classroom.mutation import mutants
from lab.classroom.prediction import true_answer
from lab.cli import main
from tests.classroom.handing_in import write
from tests.classroom.test_commands import SETTINGS, SOLUTION, STARTER, graded
from tests.classroom.test_downloads import GRADE_BOOK, WORKSHEET
from tests.kernels import changed

EXERCISES = list_exercises()
KERNELS = [exercise.name for exercise in EXERCISES if not exercise.is_prediction]
PREDICTIONS = [exercise for exercise in EXERCISES if exercise.is_prediction]


def hand_out(*options):
    return main(["handout", *map(str, options)])


def in_cuda(name):
    return Edition("cuda").read(shipped_set() / name)


def answer(exercise):
    return " ".join(map(str, true_answer(exercise.checks)[0]))


@pytest.fixture
def own_set(tmp_path):
    files = {"exercise.toml": SETTINGS, "statement.md": "Find it.", "starter.cl": STARTER, "solution.cl": SOLUTION}
    return write(tmp_path / "private" / "largest", files).parent


def test_a_private_set_gets_its_own_notebook_and_is_found_from_any_folder_in_it(own_set, tmp_path, monkeypatch):
    folder = tmp_path / "out"
    assert hand_out(folder, "--exercises", own_set, "--no-mutants") == 0
    (path,) = folder.glob("*.ipynb")
    nbformat.validate(notebook := nbformat.read(path, 4))
    assert [cell.source for cell in notebook.cells[1:]] == ["%load_ext lab", "%exercise largest", "%work largest"]
    write(folder / "attempts", {"try.cl": SOLUTION})
    write(tmp_path, {"elsewhere.cl": SOLUTION})
    for here, file in ((folder, "attempts/try.cl"), (folder, "../elsewhere.cl"), (folder / "attempts", "try.cl")):
        monkeypatch.chdir(here)
        assert main(["check", "--exercise", "largest", file]) == 0


def test_the_author_hears_of_mutants_that_version_1_lets_through(tmp_path, capsys):
    folder = shutil.copytree(shipped_set() / "suffix-maximum", tmp_path / "private" / "suffix")
    settings = (folder / "exercise.toml").read_text("utf-8")
    settings = re.sub(r"large_runs = .*\n", "", settings.partition("[sizes]")[0])
    write(folder, {"exercise.toml": changed(settings, ("version = 3", "version = 1"))})
    assert hand_out(tmp_path / "out", "--exercises", folder.parent) == 0
    lines = re.findall(r"line \d+: (.*)", capsys.readouterr().out)
    assert "int value = lid < n ? prices[lid] : -99999;" in lines and not any("<= size" in line for line in lines)
    assert not list((tmp_path / "out").rglob("solution.*"))
    assert "hidden" not in load_exercise("suffix", folder.parent).requirements


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 3", "version = 1", "has sizes, which needs version = 2"),
        ("[1, 300]", "[300, 1]", r"\[sizes\] has n = "),
        ("group_size = { from", "size = { from", r"needs group_size in \[sizes\]"),
        ("input =", "in =", r"\[values\] has no field 'in'"),
        ("2147483647", "2147483648", "values.input.*that int32 holds"),
    ],
)
def test_faulty_sizes_and_values_are_named(old, new, message, own_set, tmp_path, capsys):
    write(own_set, {"largest/exercise.toml": changed(SETTINGS, (old, new))})
    assert hand_out(tmp_path / "out", "--exercises", own_set) == 2
    assert re.search(f"exercise.toml.*{message}", capsys.readouterr().err)


@pytest.mark.parametrize("name", KERNELS)
def test_in_cuda_the_starter_is_no_solution(name):
    """tests/dashboard/test_everything.py marks the solution."""
    exercise = in_cuda(name)
    assert "__global__" in exercise.starter and "__global__" in solution(exercise)
    assert not re.search(r"work-item|get_\w+\(|local memory", exercise.markdown())
    assert "still the starter" in mark(name, exercise.starter).summary
    touched = mark(exercise, f"{exercise.starter}\n#define CHANGED\n")
    assert touched.trouble is None and touched.score <= exercise.points / 2


def test_cudas_built_ins_that_are_the_whole_exercise_earn_nothing():
    added = """__global__ void weighted_sum(const float *weights, const float *values, float *total, int n) {
        if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) atomicAdd(total, weights[i] * values[i]);
    }"""
    reduced = """__global__ void warp_gains(const int *changes, int *gains, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x, sum = __reduce_add_sync(~0u, i < n ? max(changes[i], 0) : 0);
        if (i % 32 == 0) gains[i / 32] = sum;
    }"""
    for name, work, what in (("float-atomic", added, "`atomicAdd` on a float"), ("absent-lanes", reduced, "the built")):
        verdict = mark(name, work)
        assert verdict.score == 0 and verdict.summary.startswith(f"Line 2 uses {what}")


def test_a_cuda_hand_out_is_worked_on_and_graded(tmp_path, capsys):
    folder, only = tmp_path / "class" / "ada", ("--only", "tile-range", "dot-product")
    assert hand_out(folder, "--language", "cuda", *only) == 0
    assert sorted(path.name for path in folder.glob("*.c[lu]")) == ["dot-product.cu", "tile-range.cu"]
    cells = [cell for path in folder.glob("*.ipynb") for cell in nbformat.read(path, 4).cells]
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    assert code.count('lab.use_language("cuda")') == 12 and "kernel void" not in code
    assert all("import lab\n" in cell.source for cell in cells if "lab.use_language" in cell.source)
    assert "blockIdx.x" in load_exercise("dot-product", hand_out=folder).statement
    assert submit("tile-range", solution(in_cuda("tile-range")), folder).ok
    assert graded(folder.parent, *only)[1] == {"ada": ["10", "0", "10", "20"]}
    assert hand_out(folder) == 2 and "another language" in capsys.readouterr().err


@pytest.mark.parametrize("exercise", PREDICTIONS, ids=lambda exercise: exercise.name)
def test_a_prediction_differs_between_students_and_states_its_numbers(exercise):
    own = [Edition(variant=variant).read(exercise.folder) for variant in range(6)]
    answers = {one.statement: answer(one) for one in own}
    assert len(set(answers.values())) >= 4 and all(answers[one.statement] == answer(one) for one in own)
    assert not re.search(r"\{[\w +*/()-]+\}", "".join([own[0].statement, *own[0].hints]))


def test_personal_predictions_are_derived_again_from_the_roster_and_the_seed(tmp_path, capsys):
    folder, name = tmp_path / "class", "tree-by-hand"
    roster = write(tmp_path, {"names.txt": "\ufeffAda Lovelace\r\nbob\r\n\r\ncheat\r\n"}) / "names.txt"
    options = ("--only", name, "--personal", roster, "--seed", 48151)
    assert hand_out(folder, *options) == 0
    for student in ("Ada Lovelace", "bob"):
        own = load_exercise(name, hand_out=folder / student)
        assert own.statement in (folder / student / "EXERCISES.md").read_text("utf-8")
        assert submit(name, own.starter + answer(own), folder / student).ok
    shutil.copy(folder / "bob" / "handout.toml", folder / "cheat")
    write(folder, {f"cheat/{name}.txt": answer(own), f"stranger/{name}.txt": answer(own)})
    (folder / "Ada Lovelace").rename(folder / "ada_lovelace")

    totals = {student: float(row[0]) for student, row in graded(folder, *options)[1].items()}
    assert totals.pop("cheat") < 4 and totals == {"ada_lovelace": 4, "bob": 4, "stranger": 0}
    assert "no single row for stranger" in capsys.readouterr().err
    graded(folder, "--only", name)
    assert "--personal and --seed are not the hand-out's" in capsys.readouterr().err
    assert hand_out(folder, "--personal", roster) == 2


def personal_answers(folder, roster):
    """The options of a personal hand-out, and each student's right answer by the name of their folder."""
    options = ("--only", "tree-by-hand", "--personal", write(folder, roster) / next(iter(roster)), "--seed", 48151)
    assert hand_out(folder / "out", *options) == 0
    own = {path.name: load_exercise("tree-by-hand", hand_out=path) for path in (folder / "out").iterdir()}
    return options, {name: exercise.starter + answer(exercise) for name, exercise in own.items()}


def test_one_text_is_marked_against_each_students_own_numbers(tmp_path):
    """Equal texts are marked once for the class, which must not reach across personal variants."""
    options, answers = personal_answers(tmp_path, {"p.txt": "ada\nbob\ncy\n"})
    numbers = answers["bob"].splitlines()[-1]
    folder = write(tmp_path / "class", {f"{name}/tree-by-hand.txt": numbers for name in answers})
    assert [name for name, row in graded(folder, *options)[1].items() if row[0] == "4"] == ["bob"]


NAMESAKES = GRADE_BOOK.replace("Doe, Jo", "Smith, Al")


@pytest.mark.parametrize(
    ("roster", "book", "places"),
    [
        ({"p.csv": NAMESAKES}, NAMESAKES, {"Smith, Al (2345)": "smithal_2345_9_", "Away, Ed": "awayed_LATE_9_10_"}),
        ({"p.csv": NAMESAKES}, NAMESAKES, {"Smith, Al (2345)": "Smith, Al (2345)/", "Away, Ed": "ed/"}),
        ({"p.txt": "al\ned\n"}, GRADE_BOOK, {"al": "al/", "ed": "ed/"}),
        ({"p.csv": WORKSHEET}, WORKSHEET, {"Jo": "Jo_105_assignsubmission_file/", "Li": "Li/"}),
    ],
    ids=["Canvas", "its own folders", "logins", "Moodle"],
)
def test_personal_predictions_reach_the_grade_book(roster, book, places, tmp_path, capsys):
    options, answers = personal_answers(tmp_path, roster)
    folder = write(tmp_path / "class", {f"{place}tree-by-hand.txt": answers[name] for name, place in places.items()})
    marks = graded(folder, *options, "--roster", write(tmp_path, {"book.csv": book}) / "book.csv")[1]
    assert [row[0] for row in marks.values()].count("4") == 2 and "no single row" not in capsys.readouterr().err


def test_gradescopes_autograder_marks_the_predictions_of_the_student_that_it_names(tmp_path, capsys):
    options, answers = personal_answers(tmp_path, {"p.csv": GRADE_BOOK})
    folder, results = write(tmp_path / "submission", {"tree-by-hand.txt": answers["Doe, Jo"]}), tmp_path / "r.json"
    command = list(map(str, ["grade", folder, "--gradescope", results, *options]))
    assert main(command) == 2 and "submission_metadata.json is missing" in capsys.readouterr().err
    for email, score, told in (("bob@example.edu", 4, "Full"), ("al@x.edu", 0, "other"), ("who@x.edu", 0, "no single")):
        user = {"id": 2345, "email": email, "name": "Al Smith" if email.startswith("al") else "J. D."}
        write(tmp_path, {"submission_metadata.json": json.dumps({"users": [user]})})
        assert main(command) == 0
        (test,) = json.loads(results.read_text("utf-8"))["tests"]
        assert test["score"] == score and told in test["output"]


def test_a_list_of_names_in_another_encoding_is_refused(tmp_path, capsys):
    names = write(tmp_path, {"names.txt": "Jörg\n".encode("cp1252")}) / "names.txt"
    assert hand_out(tmp_path / "out", "--personal", names, "--seed", 1) == 2
    assert "not in UTF-8" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_solution_is_mutated_however_it_is_spaced():
    text = "for(k=p->n;k>=2;k--)\nif(i<n&&a<<2)\nx[i+k]-=2e-3;\nreturn -INFINITY;"
    assert [mutant.label for mutant in mutants(text)] == [
        "for(k=p->n;k>2;k--)",
        "if(i<=n&&a<<2)",
        "if(i<n - 1&&a<<2)",
        "if(i<n||a<<2)",
        "x[i-k]-=2e-3;",
        "x[i+k]+=2e-3;",
        "return -99999;",
    ]
