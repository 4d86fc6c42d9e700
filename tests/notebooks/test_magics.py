"""The magics, the questions, and what is left of an output without scripts."""

import os
import re
from pathlib import Path

import holoviews as hv
import nbformat
import numpy as np
import panel as pn
import pytest
from bs4 import BeautifulSoup
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from matplotlib.colors import to_hex
from nbconvert.filters.strings import clean_html

import lab
from lab.classroom import load_exercise
from lab.classroom.loading import solution
from lab.classroom.versions import versions
from lab.notebook import CompareView, LayoutsView, WorkView, magics, predict
from lab.notebook.stills import stills
from lab.views import cells
from lab.views.still_plot import redrawn

FILE = Path("tree-by-hand.txt")
HAND = "20 16 12 7 3 7 4 6"
RACE = """kernel void total(global const int *in, global int *out, int n)
{
    if (get_global_id(0) < n)
        out[0] += in[get_global_id(0)];
}"""
CUDA_RACE = """__global__ void total(const int *in, int *out, int n)
{
    if (threadIdx.x < n)
        out[0] += in[threadIdx.x];
}"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a cell, and gives the text of what it shows. `run.shell` is the shell.

    An `opening` names the session of a front end, which then also names the cell.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))
    shown, shell = [], InteractiveShell.instance()
    monkeypatch.setattr(magics, "_show", lambda *outputs: shown.extend(outputs))
    monkeypatch.setattr(magics, "set_up_views", lambda shell: None)
    magics.set_up(shell)

    def run_cell(text, opening=None, cell="one"):
        shown.clear()
        shell.parent_header = {"header": {"session": opening}}
        shell.run_cell(text, cell_id=opening and cell).raise_error()
        return "\n".join(map(repr, shown))

    run_cell.shell = shell
    yield run_cell
    InteractiveShell.clear_instance()


def test_a_file_that_was_improved_elsewhere_survives_run_all_and_later_edits(run):
    better = "20 16 12 7 3 7 4 6\n"
    run("%%work tree-by-hand\n1 2 3")
    FILE.write_text(better)
    for _ in range(2):
        shown = run("%%work tree-by-hand\n1 2 3")
        assert "Full marks" in shown and "has changed" in shown and FILE.read_text() == better
    assert better in versions(FILE).values()
    assert "%work tree-by-hand 2" in run("%%work tree-by-hand\n1 2 4")
    run("%%work tree-by-hand\n1 2 5")
    assert list(versions(FILE).values()) == ["1 2 3\n", better, "1 2 4\n", "1 2 5\n"]

    run("%work tree-by-hand 2")
    assert "Full marks" in run(run.shell.rl_next_input) and FILE.read_text() == better
    with pytest.raises(UsageError, match="The newest is 4"):
        run("%work tree-by-hand 9")


def test_an_earlier_version_can_replace_a_file_that_was_changed_elsewhere(run):
    run("%%work tree-by-hand\n1")
    FILE.write_text("2\n")
    run("%work tree-by-hand 1")
    run(run.shell.rl_next_input)
    assert FILE.read_text() == "1\n" and versions(FILE)[2] == "2\n"


@pytest.mark.parametrize(("first", "second"), [(None, None), ("monday", "tuesday")])
def test_a_notebook_that_was_closed_without_saving_leaves_the_newer_work_alone(run, first, second):
    run("%%work tree-by-hand\n20 16", first)
    run(f"%%work tree-by-hand\n{HAND}", first)
    for _ in range(2):
        shown = run("%%work tree-by-hand\n20 16", second)
        assert "newer work in tree-by-hand.txt stays" in shown and "Full marks" in shown and "Saved" not in shown
        assert FILE.read_text().strip() == HAND
    run(re.search(r"%work tree-by-hand \d", shown)[0], second)
    assert "Saved as" in run(run.shell.rl_next_input, second) and FILE.read_text() == "20 16\n"


def test_a_cell_that_was_autosaved_and_never_run_is_older_than_the_file_too(run):
    old = nbformat.v4.new_code_cell("%%work tree-by-hand\n20 16")
    nbformat.write(nbformat.v4.new_notebook(cells=[old]), "own.ipynb")
    Path("broken.ipynb").write_text("[")
    for name in ("own.ipynb", "broken.ipynb"):
        os.utime(name, (1e9, 1e9))
    run(f"%%work tree-by-hand\n{HAND}")
    assert "stays" in run(old.source) and FILE.read_text().strip() == HAND
    assert "20 16\n" in versions(FILE).values()


def test_of_two_cells_for_one_exercise_the_later_is_saved(run):
    cells = [nbformat.v4.new_code_cell(f"%%work tree-by-hand\n{text}") for text in ("20 16", HAND)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), "own.ipynb")
    os.utime("own.ipynb", (1e9, 1e9))
    for _ in range(2):
        for cell in cells:
            run(cell.source)
        assert FILE.read_text().strip() == HAND


def test_only_the_cell_that_wrote_the_file_may_go_back_to_an_earlier_text(run):
    for text in ("1", "2", "1"):
        assert "Saved as" in run(f"%%work tree-by-hand\n{text}", "monday")
    assert "stays" in run("%%work tree-by-hand\n2", "monday", cell="another") and FILE.read_text() == "1\n"


@pytest.mark.parametrize(("name", "comment"), [("dot-product", "// halve it"), ("tree-by-hand", "# halve it")])
def test_a_comment_is_saved_and_outlasts_the_starter_but_replaces_no_answer(run, name, comment):
    exercise = load_exercise(name)
    file, starter, commented = Path(exercise.file_name), exercise.starter, f"{comment}\n{exercise.starter}"
    run(f"%%work {name}\n{starter}")
    assert "Saved as" in run(f"%%work {name}\n{commented}") and file.read_text() == commented
    assert "Saved as" not in run(f"%%work {name}\n{starter}") and file.read_text() == commented
    run(f"%work {name}")
    assert comment in run.shell.rl_next_input

    run(f"%%work {name}\n7")
    assert "holds no answer" in run(f"%%work {name}\n{commented}{comment}") and file.read_text() == "7\n"
    assert f"{commented}{comment}\n" in versions(file).values()


def test_a_missing_percent_sign_does_not_wipe_the_answer_below_it(run):
    run.shell.rl_next_input = None
    with pytest.raises(UsageError, match="begin it with: %%work tree-by-hand"):
        run("%work tree-by-hand\n128")
    assert run.shell.rl_next_input is None


@pytest.mark.parametrize(
    ("above", "kernel", "line"),
    [('%%kernel task="total", n=4', RACE, 5), ("\n\n%%kernel", RACE, 7), ("%%kernel", CUDA_RACE, 5)],
)
def test_a_finding_has_the_line_of_the_cell(run, above, kernel, line):
    assert f"line {line}:" in run(f"{above}\n{kernel}")


def test_work_is_marked_by_the_lines_of_the_cell_and_saved_without_the_magic(run):
    text = "int broken = ;\n" + solution(load_exercise("dot-product"))
    assert "line 2" in run(f"%%work dot-product\n{text}")
    assert Path("dot-product.cl").read_text() == text


@pytest.mark.parametrize(
    "line", ["task=total", "task='total' n=4", "size=4", "n=1/0", "data=[1][2]", "data=(1).x", "n='4'", "defines=3"]
)
def test_a_slip_in_the_keywords_gets_a_message(run, line):
    with pytest.raises(UsageError):
        run(f"%%kernel {line}\n{RACE}")


def test_every_guess_gets_a_reply_without_enter():
    questions = predict(depth=1025, barriers=3).questions
    for question, guess in zip(questions, ("1,025", "4"), strict=True):
        question.__panel__()[1].value = guess
    assert "Right." in questions[0].reply() and "Not quite." in questions[1].reply()


def test_a_sanitised_trace_keeps_its_values_and_says_what_to_do():
    markup = clean_html(lab.trace([3, 1, 7, 0], strategy="tree", group_size=4)._repr_mimebundle_()["text/html"])
    visible = re.sub(r'<div class="lm-Widget lm-mod-hidden">[^<]*</div>', "", markup)
    assert "iframe" in markup and "iframe" not in visible and "&lt;" not in visible
    assert re.search(r"step 1\D+10\D+1\b", visible) and "Trust Notebook" in visible


@pytest.mark.parametrize(
    ("guess", "reply"),
    [("15+3", "“15+3” is a calculation"), ("2 * 9", "calculation"), ("about 18", "one number"), ("1,8", "comma")],
)
def test_a_guess_that_is_no_number_is_told_what_to_type(guess, reply):
    (question,) = predict(depth=18).questions
    question.param.update(guess=guess, is_asked=True)
    assert reply in question.reply() and not re.search("column|unit|sep=|The run gives", question.reply())


def test_an_exercise_says_what_to_run_after_a_restart(run):
    assert "%load_ext lab" in run("%exercise tree-by-hand")


def sanitised(outputs):
    page = BeautifulSoup("".join(clean_html(output.get("text/html", "")) for output in outputs), "html.parser")
    for hidden in page.select(".lm-mod-hidden"):
        hidden.decompose()
    return str(page)


def test_a_view_has_stills_that_a_sanitised_export_keeps():
    outputs = stills(LayoutsView(width=8))
    titles = [output["text/plain"] for output in outputs if "image/png" in output]
    assert titles == ["AoS: 3 segments touched", "SoA: 1 segment touched", "AoSoA: 1 segment touched"]
    assert "AoSoA width: <b>8</b>" in sanitised(outputs) and "&lt;" not in sanitised(outputs)
    assert re.search(r"(?i)\| barriers +\| 5 +\| 1 ", sanitised(stills(CompareView("tree", "shuffle"))))


def test_the_stepper_as_a_live_view_has_its_tree_as_a_still():
    (picture,) = stills(WorkView(trace=lab.trace([3, 1, 7, 0], strategy="tree", group_size=4)))
    assert "3 combinations, 2 deep" in picture["image/svg+xml"]


def test_a_still_gives_no_answer_away_and_no_plot_stops_a_cell():
    assert "1025" not in str(stills(predict(depth=1025))).replace(",", "")
    (words,) = stills(pn.panel(hv.Image(np.eye(3))))
    assert "has no still picture" in words["text/html"]


def test_a_still_has_the_cells_and_the_legend_of_its_plot():
    grid = LayoutsView().pictures["aos"].grid
    figure = redrawn(cells.plot(grid, 600, 26))
    (axes,) = figure.axes
    assert {text.get_text(): text.get_position() for text in axes.texts if text.get_text()} == {
        cell.label: (cell.column, -cell.row) for cell in grid.cells
    }
    assert list(map(to_hex, axes.collections[0].get_facecolor())) == [cell.colour for cell in grid.cells]
    assert [text.get_text() for text in figure.legends[0].texts] == list(grid.legend)


def test_a_still_keeps_a_marker_that_is_named_like_a_column():
    (point,) = redrawn(hv.Scatter([(1, 2)]).opts(marker="x", backend="bokeh")).axes[0].lines
    assert (point.get_marker(), point.get_xydata().tolist()) == ("x", [[1, 2]])
