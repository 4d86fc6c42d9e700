"""A link restores the view, and whatever else it holds gives a message."""

import base64
import json
import zlib
from urllib.parse import parse_qsl

import numpy as np
import pytest

from lab import limits, list_strategies
from lab.dashboard.state import State
from lab.dashboard.state.link import query_of, restore
from lab.lessons.own_kernel import OwnKernel
from lab.lessons.settings import OwnData
from lab.plan import Source
from tests.kernels import TREE


def followed(query, **params):
    state = State(**params)
    restore(state, dict(parse_qsl(query)) if isinstance(query, str) else query)
    return state


def packed(content):
    return base64.urlsafe_b64encode(zlib.compress(json.dumps(content).encode())).decode()


@pytest.mark.parametrize("family", ["reduce", "scan", "axis", "domain"])
def test_a_link_restores_the_settings_the_tab_and_the_step(family):
    state = State()
    state.select(list_strategies(family)[-1].name)
    state.choose(op="max", dtype="float32")
    state.param.update(step=3, item=2, picks={"rival": "naive"}, banks=8)
    state.open("Memory", "Layouts side by side")
    again = followed(query_of(state, state.tab)[0] + "&utm_source=mail")
    assert again.message == "" and again.counts.banks == 8
    assert (again.settings, again.tab, again.sections) == (state.settings, "Memory", state.sections)
    assert (again.step, again.item, again.picks) == (3, 2, {"rival": "naive"})
    assert np.array_equal(again.trace.value, state.trace.value)


@pytest.mark.parametrize(
    "values",
    [[1, 234], [0.1, np.nan, -np.inf, 1e-30], np.float32([0.1, 2]), [True, False], [2**40, -5], [[1, 2], [3, 4]], [7]],
    ids=str,
)
def test_a_link_carries_the_visitors_numbers_exactly(values):
    state = State()
    state.use_data(OwnData("mine", np.array(values)))
    again = followed(query_of(state, "Work")[0])
    np.testing.assert_array_equal(again.problem.array, np.ravel(values).astype(state.settings.dtype), strict=True)


def test_a_link_carries_an_own_kernel_with_its_data():
    state = State()
    state.run_own_kernel(OwnKernel(Source("mine.cl", TREE), task=(("task", "partials"), ("group_size", 4))))
    state.use_data(OwnData("mine", np.arange(6)))
    assert followed(query_of(state, "Work")[0]).trace.value.tolist() == [6, 9]


def test_a_link_keeps_the_shape_of_a_single_column_and_a_cuda_edit():
    state = State()
    state.select("axis_face")
    state.use_data(OwnData("mine", np.arange(6).reshape(6, 1)))
    state.choose(axis="1", language="cuda")
    state.run_edit(f"// mine\n{state.settings.kernel_text}")
    again = followed(query_of(state, "Work")[0])
    assert again.trace.value.tolist() == list(range(6))
    assert again.edit == state.edit and again.trace.plan.language == "cuda"


def test_what_is_too_long_for_a_link_is_named():
    state = State()
    state.use_data(OwnData("mine", np.arange(5000)))
    query, left_out = query_of(state, "Work")
    assert left_out == ["data"] and len(query) <= limits.LINK_CHARACTERS


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"strategy": "gone"}, "Unknown strategy"),
        ({"tab": "__class__"}, "no tab"),
        ({"step": "-1"}, "whole number"),
        ({"item": "²"}, "whole number"),
        ({"shape": "999999999999"}, "at most"),
        ({"op": "__import__('os')"}, "operator"),
        ({"map": "x"}, "map"),
        ({"device": "a GPU"}, "no device"),
        ({"data": "1 two 3"}, "two"),
        ({"data": "1 " * limits.LINK_CHARACTERS}, "at most"),
        ({"code": "not base64"}, "damaged"),
        ({"code": packed({"text": "kernel"})[:12]}, "damaged"),
        ({"code": packed({"text": "\ud800"})}, "damaged"),
        ({"code": packed({"text": " " * 3_000_000})}, "damaged"),
        ({"code": packed({"text": "", "name": "k", "launch": None, "task": {"include_dirs": "/"}})}, "damaged"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_hostile_or_stale_link_gives_a_message_and_a_picture(query, cause):
    state = followed(query)
    assert cause in state.message
    assert state.trace.value == 91


def test_neither_the_kernel_nor_the_launch_in_a_link_is_taken_for_a_path(tmp_path):
    (kernel := tmp_path / "tree.cl").write_text(TREE)
    state = followed({"code": packed({"text": str(kernel), "name": "k", "launch": None, "task": {"task": "partials"}})})
    assert state.report.findings[0].kind == "compile-error"
    state = followed({"code": packed({"text": TREE, "name": "k", "launch": str(kernel), "task": {}})})
    assert "not valid JSON" in state.error


def test_code_from_a_link_runs_natively_only_once_the_visitor_has_run_that_code():
    state = followed({"code": packed({"text": State().strategy.source + "// linked"})}, native_allowed=True)
    assert "came with a link" in state.native_refusal
    state.select("naive")
    state.run_edit(state.strategy.source + "// mine")
    state.vouch()
    assert state.native_refusal is None
    state.select("tree")
    assert "came with a link" in state.native_refusal
    state.vouch()
    assert state.native_refusal is None
