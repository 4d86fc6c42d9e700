"""What stands behind the pages: downloads, awkward cases, own kernels, views for notebooks, and `lab serve`."""

import argparse
import json
import socket
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import panel as pn
import pytest
from bokeh.document import Document
from panel.io.state import set_curdoc

import lab
from lab.cli import serve
from lab.dashboard.app import alone
from lab.dashboard.app.alone import view
from lab.dashboard.state import State
from lab.dashboard.state.memory import in_words
from lab.dashboard.state.simulation import check_kernel, simulate, verdicts
from lab.dashboard.tabs import load_tab
from lab.dashboard.widgets.glossary import explained
from lab.devices import SIMULATOR, execute
from lab.lessons.awkward import awkward_variations
from lab.lessons.own_kernel import OwnKernel
from lab.lessons.rivals import like_task
from lab.lessons.settings import OwnData, settle
from lab.lessons.standalone import portable_plan, strategy_file
from lab.plan import Source
from lab.report import Voice, option, say, worded
from lab.runs.trace import Trace
from lab.simulator import record
from lab.strategies import read_value

FAMILIES = ("reduce", "scan", "axis", "domain")
ONE_OF_EACH = [lab.list_strategies(family)[1].name for family in FAMILIES]


def with_download(name):
    """The lesson's problem, and its plan with the downloaded file in place of the source, headers and definitions."""
    settings = settle(name, {})
    text, plan = strategy_file(settings, settings.strategy.source), portable_plan(settings)
    assert "#include" not in text
    own = next((each.source for each in plan.launches if each.source.name == settings.strategy.file), None)
    own, alone = own or plan.launches[0].source, Source("alone.cl", text, trusted=True)
    launches = tuple(replace(each, source=alone) if each.source == own else each for each in plan.launches)
    return settings, replace(plan, launches=launches)


@pytest.mark.parametrize("name", [strategy.name for strategy in lab.list_strategies()])
def test_every_download_passes_the_simulator_by_itself(name):
    settings, plan = with_download(name)
    run, shipped = record(plan), execute(portable_plan(settings), SIMULATOR)
    assert Trace(run).findings == []
    assert {name: cells.tolist() for name, cells in run.outputs.items()} == {n: c.tolist() for n, c in shipped.items()}


@pytest.mark.parametrize("name", ["shuffle", *ONE_OF_EACH[1:]])
def test_a_download_gives_the_lessons_result_on_opencl(name, opencl):
    settings, plan = with_download(name)
    value = read_value(settings.problem(), plan, execute(plan, opencl))
    np.testing.assert_array_equal(value, simulate(settings).trace.value)


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_the_awkward_cases_apply_in_every_family_and_catch_a_kernel_that_does_nothing(name):
    settings = settle(name, {})
    cases = tuple(case.settings for case in awkward_variations(settings))
    shipped = [answer.status for answer in verdicts(name, cases, SIMULATOR, None) if not isinstance(answer, str)]
    assert len(shipped) >= len(cases) - 1 and "fail" not in shipped
    idle = "#define IDLE return;\n" + settings.strategy.source.replace(
        ")\n{\n", ")\n{ if (get_global_id(0) < 1000000) IDLE\n"
    )
    assert verdicts(name, cases[-5:-4], SIMULATOR, idle)[0].status == "fail"


def test_own_data_goes_into_a_described_launch_that_has_room_for_it():
    buffers = {name: {"role": f"{name}put", "dtype": "int32", "shape": [3]} for name in ("in", "out")}
    launch = {"global_size": [3], "group_size": [3], "args": ["in", "out"]}
    text = "kernel void twice(global int *in, global int *out) { out[get_global_id(0)] = 2 * in[get_global_id(0)]; }"
    kernel = OwnKernel(Source("twice.cl", text), json.dumps({"version": 1, "buffers": buffers, "launches": [launch]}))
    assert check_kernel(replace(kernel, data=OwnData("mine", np.array([5, 6, 7])))).trace.value.tolist() == [10, 12, 14]
    with pytest.raises(lab.LabError, match="takes 3 values, and mine has 2"):
        check_kernel(replace(kernel, data=OwnData("mine", np.ones(2))))


def test_a_map_that_a_visitor_typed_is_trusted_no_more_than_an_edit():
    state = State()
    state.select(next(strategy.name for strategy in lab.list_strategies() if "map" in strategy.lesson.problem))
    assert state.native_refusal is None
    state.choose(map="x > 3")
    assert "simulator only" in state.native_refusal


def test_try_next_is_dropped_with_its_lesson_and_the_type_with_its_data():
    state = State()
    state.try_next()
    assert state.settings.group_size == 8
    state.select("interleaved_strided")
    state.use_data(data := OwnData("mine", np.array([0.5])))
    state.use_data(None)
    assert state.choices == {} and state.earlier_data is data


@pytest.mark.parametrize("step", [State.try_next, State.back_to_lesson])
def test_what_a_lessons_example_sets_aside_comes_back_whole(step):
    state = State()
    step(state)
    assert state.aside is None
    state.use_data(OwnData("mine", np.array([0.5, 2.0])))
    state.choose(op="max")
    state.choose_gpu("G80")
    state.run_edit(state.strategy.source + "// mine")
    state.banks = 4
    before = state.settings, state.choices, state.gpu, state.banks, state.edits
    for _ in range(2):
        step(state)
    assert state.data is None and "your data" in state.aside.sentence
    state.bring_back()
    assert (state.settings, state.choices, state.gpu, state.banks, state.edits) == before
    assert state.trace.value == 2.0 and state.aside is None


@pytest.mark.parametrize("gpu", [None, "G80"])
def test_counts_and_memory_assume_the_same_hardware(gpu):
    state = State()
    state.select("interleaved_strided")
    state.choose_gpu(gpu)
    shown = pn.Column(load_tab("Memory")(state)).get_root().select({"type": pn.models.HTML})
    assert state.counts.bank_conflicts > 0
    assert any(f"{state.counts.bank_conflicts} bank conflicts" in model.text for model in shown)


def test_a_gpu_is_named_only_while_its_own_figures_are_counted():
    state = State()
    state.choose_gpu("G80")
    assert in_words(state.counts, state.gpu).endswith("as on the G80")
    state.banks = 4
    assert "G80" not in in_words(state.counts, state.gpu)


@pytest.mark.parametrize(
    ("advice", "in_the_page"),
    [
        (say("to see that, give <--groups 2>"), "to see that, give “2” in the field “Blocks”"),
        (say("such as {arg}.", arg=option("arg", "scale=2.5")), "such as “scale=2.5” in the field “Other arguments”."),
        (say("give <--task partials>."), "give “one result for each block” in the field “It should compute”."),
        (say("(<--group-size> tries more)"), "(the field “Block size” tries more)"),
        ("`while (--n > 0)`", "`while (--n > 0)`"),
    ],
)
def test_advice_names_the_fields_of_the_form(advice, in_the_page):
    assert worded(advice, Voice("cuda", in_page=True)) == in_the_page


def test_a_described_kernel_is_compared_on_its_own_problem():
    buffers = {
        "in": {"role": "input", "dtype": "float32", "shape": [100]},
        "out": {"role": "output", "dtype": "float32", "shape": [1]},
    }
    launch = {"global_size": [1], "group_size": [1], "args": ["in", "out"]}
    description = {"version": 1, "buffers": buffers, "launches": [launch], "expect": {"op": "max"}}
    text = "kernel void first(global float *in, global float *out) { *out = *in; }"
    kernel = OwnKernel(Source("first.cl", text), json.dumps(description))
    like = like_task(kernel, check_kernel(kernel).trace)
    assert (like.shape, like.dtype, like.op) == ((100,), "float32", "max")


def test_terms_are_explained_and_markup_stays_text():
    assert explained("<b>Barriers</b>").startswith('&lt;b&gt;<abbr title="A line at which')
    assert "abbr" not in explained("A float sum rounds.")


@pytest.mark.parametrize(
    ("tab", "page", "expected"),
    [("Edit", None, "No findings. 2 combinations"), ("Counts", None, "Useful combines"), ("Data", None, "3 of 3")],
)
def test_a_view_works_without_a_server(tab, page, expected):
    shown = view(tab, page, data=[4, 9, 2], op="max", controls=True)
    markup = " ".join(model.text for model in shown.get_root().select({"type": pn.models.HTML}))
    assert expected in markup and "max of 3 int32 values" in markup


def test_a_view_takes_a_gpu_by_its_name():
    shown = view("Counts", gpu="V100")
    assert any("as on the V100" in model.text for model in shown.get_root().select({"type": pn.models.HTML}))


def options(*words):
    serve.configure(parser := argparse.ArgumentParser())
    return parser.parse_args(words)


@pytest.mark.parametrize(
    ("words", "for_the_owner", "for_all"),
    [
        ([], True, False),
        (["--no-native"], False, False),
        (["--origin", "lab.example"], False, False),
        (["--socket", "lab.socket"], False, False),
        (["--address", "0.0.0.0"], False, False),
        (["--address", "0.0.0.0", "--native"], True, True),
    ],
)
def test_lab_serve_runs_visitors_code_natively_only_for_oneself_or_when_told_to(words, for_the_owner, for_all):
    token = serve.owners_token(arguments := options(*words))
    state = State(native_allowed=bool(arguments.native), token=token)
    state.run_edit(state.strategy.source + "// mine")
    for guess in ("", "é", token[:-1], serve.owners_token(arguments)):
        assert not state.admit(guess)
    assert (state.native_refusal is None) == for_all
    state.admit(token)
    assert (state.native_refusal is None) == for_the_owner


def test_a_notebooks_view_runs_code_natively_only_until_it_is_served(monkeypatch):
    states = []
    monkeypatch.setattr(alone, "Stage", states.append)
    view("Edit")
    states[0].run_edit(states[0].strategy.source + "// mine")
    assert states[0].native_refusal is None
    with set_curdoc(Mock(spec=Document)):
        assert "simulator only" in states[0].native_refusal


def test_a_port_that_is_taken_gives_way_to_the_same_other_one_each_time(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(serve, "USUAL_PORT", usual := taken.getsockname()[1])
        assert usual < serve._free_port("127.0.0.1", None) < usual + 10


def test_lab_serve_lets_in_the_names_that_a_class_will_type():
    allowed = serve.origins(options("--address", "0.0.0.0", "--origin", "https://lab.example/"), 5006)
    assert {"lab.example:5006", "lab.example:443", "localhost:5006"} <= set(allowed)
    with pytest.raises(lab.LabError, match="--origin"):
        serve.origins(options("--address", "0.0.0.0"), 5006)
