"""The dashboard's controls for axes, layouts and domains."""

import pickle

import pytest

import lab
from lab.dashboard.app.controls import controls_for
from lab.lessons.awkward import awkward_variations
from lab.lessons.settings import OwnData, settle
from tests.axis.cases import NAMES, numbers


def controls(name, **choices):
    return {control.name: control for control in controls_for(settle(name, choices))}


@pytest.mark.parametrize("name", NAMES)
def test_every_value_on_offer_runs(name):
    settings = settle(name, {})
    assert pickle.loads(pickle.dumps(settings)) == settings
    for control in controls_for(settings):
        for text in control.choices or (control.value,):
            assert settle(name, {control.name: text}).strategy.name == name


@pytest.mark.parametrize("name", NAMES)
def test_the_lesson_gives_way_to_other_shapes_and_data(name):
    shapes = [(11,), (5, 7)] + [(3, 5, 7)] * (name != "soa_2d")
    for shape in shapes:
        assert settle(name, {"shape": " x ".join(map(str, shape))}).problem().shape == shape
        assert settle(name, {}, OwnData("mine", numbers(*shape))).problem().shape == shape
    for case in awkward_variations(settle(name, {})):
        assert case.settings.plan(case.settings.problem()).launches


def test_choices_reach_the_plan():
    choices = {"axis": "0 and 2", "layout": "AoSoA", "width": "2", "input_pitch": "9", "output_pitch": "3"}
    settings = settle("axis_face", choices)
    problem = settings.problem()
    assert (problem.axis, problem.layout) == ((0, 2), lab.Layout("aosoa", 2, 9))
    assert [buffer.size for buffer in settings.plan(problem).buffers] == [27, 3]
    assert {name: controls("axis_face", **choices)[name].value for name in choices} == choices
    assert settle("partial_reduce", {"box": "[1:3, :]", "factors": "2x4"}).problem().result_shape == (1, 1)


def test_only_what_suits_the_strategy_is_offered():
    assert controls("soa_3d")["axis"].choices == ("0 and 2",)
    assert controls("axis_face")["axis"].choices[:3] == ("0", "1", "2")
    assert not {"width", "box", "factors"} & set(controls("axis_face"))
    assert not {"op", "axis", "layout"} & set(controls("domain_launch"))
    assert not {"axis", "layout", "box"} & set(controls("tree"))
    assert {"scan", "tile_size"} <= set(controls("decoupled_lookback"))


@pytest.mark.parametrize(
    ("name", "choices", "message"),
    [
        ("axis_face", {"input_pitch": "3"}, "a row takes 4"),
        ("axis_face", {"output_pitch": "3"}, "a row has 4"),
        ("axis_face", {"shape": "100x100x1", "input_pitch": "2000"}, "padding included"),
        ("axis_face", {"axis": "x"}, "whole numbers"),
        ("axis_face", {"factors": "2"}, "no setting"),
        ("box_reduce", {"box": "0:9"}, "out of range"),
        ("box_reduce", {"box": "a:b"}, "no box"),
        ("partial_reduce", {"factors": "3 × 2"}, "does not divide"),
        ("domain_launch", {"fill": "x"}, "Type a number"),
        ("domain_launch", {"fill": "1e99"}, "does not fit"),
        ("tree", {"axis": "0"}, "no setting"),
    ],
)
def test_wrong_choices_get_a_message(name, choices, message):
    with pytest.raises(lab.LabError, match=message):
        settle(name, choices)
