"""Boxes, partial reductions and fills, as a user meets them. tests/axis/test_strategies.py runs every strategy."""

import numpy as np
import pytest

import lab
from lab.analysis import provenance
from tests.axis.cases import LAYOUTS, numbers, settings
from tests.reduce.cases import assert_same

MATRIX = np.arange(16, dtype="float32").reshape(4, 4)
NAMES = [strategy.name for strategy in lab.list_strategies("domain")]


@pytest.mark.parametrize("name", ["auto", *NAMES])
def test_brooks_first_program(name, device):
    how = {"device": device} if name == "auto" else settings(name, device)
    for column in (np.s_[:, :1], np.s_[:, 0], lab.Box((0, 0), (3, 0)), lab.Box(offset=(0, 0), size=(4, 1))):
        assert lab.reduce(MATRIX, domain=column, **how) == 24
    assert lab.reduce(MATRIX, into=(2, 2), **how).tolist() == [[10, 18], [42, 50]]
    assert lab.reduce(MATRIX, factors=2, **how).tolist() == [[10, 18], [42, 50]]
    assert lab.reduce(MATRIX, into=(1, 4), **how).tolist() == [[24, 28, 32, 36]]


def test_brooks_second_program(device):
    zeros = np.zeros((3, 3), "float32")
    assert lab.fill(zeros, 1, domain=np.s_[:, :1], device=device, group_size=4).tolist() == [[1, 0, 0]] * 3
    assert not zeros.any()


def test_a_fill_sees_the_old_value_and_its_place_in_the_whole_array(device):
    x = np.asfortranarray(numbers(3, 4, 5, dtype="int16"))
    i, j, k = np.indices(x.shape)
    for domain in (np.s_[1:, 1:3, ::-2], np.s_[2, :, 1:], np.s_[1:1]):
        expected = x.copy()
        expected[domain] = (x + 100 * i + 10 * j + k)[domain]
        assert_same(lab.fill(x, "x + 100 * i + 10 * j + k", domain=domain, device=device, group_size=4), expected)


@pytest.mark.parametrize(("x", "value"), [([0, 0, 0], 7), ([True] * 3, False), ([0.0] * 3, np.nan)], ids=str)
def test_a_fill_keeps_the_type(x, value):
    assert_same(lab.fill(x, value, domain=lab.Box(1, 1), device="simulator"), np.array([x[0], value, x[0]]))


def test_a_fill_that_spills_out_of_its_domain_is_found():
    source = lab.strategies.get_strategy("domain_launch").source.replace("k >= columns.length", "0")
    trace = lab.trace(MATRIX, fill=-1, domain=np.s_[:2, :3], group_size=8, source=source)
    assert [finding.kind for finding in trace.findings] != []
    assert trace.value[0, 3] == -1


def test_only_the_box_is_read():
    trace = lab.trace(numbers(4, 5, 6), domain=lab.Box((1, 2, 3), (2, 3, 5)), strategy="box_reduce")
    run = trace.recording
    assert trace.counts.global_reads == 12
    expected = np.arange(120).reshape(4, 5, 6)[1:3, 2:4, 3:].ravel().tolist()
    assert (
        sorted(tag - run.input_tags["in"].start for tag in provenance.inputs_of(run, run.final_tags["result"][0]))
        == expected
    )


def test_partial_reduction_goes_by_prime_factors():
    plan = lab.trace(numbers(24), into=2, strategy="partial_reduce").plan
    assert [buffer.size for buffer in plan.buffers] == [24, 12, 6, 2]


@pytest.mark.parametrize("layout", [None, *LAYOUTS], ids=str)
def test_indices_are_those_of_the_slice(layout):
    x, domain = numbers(6, 11), np.s_[1:5, :1:-1]
    got = lab.reduce(x, ("argmax", "sum"), map=(None, "x * i"), domain=domain, layout=layout, device="simulator")
    assert got == (x[domain].argmax(), x[domain].ravel() @ np.arange(36))


def test_a_position_in_a_partial_reduction_is_within_its_block():
    assert lab.reduce(-abs(MATRIX - 6), "argmax", into=(2, 2), device="simulator").tolist() == [[3, 2], [0, 0]]


def test_ranges_reducers_histograms_and_searches_take_domains():
    assert lab.reduce(range(10, 20), map="x * x", domain=np.s_[2:4], device="simulator") == 12**2 + 13**2
    reducer = lab.Reducer("min", device="simulator").add(MATRIX, domain=np.s_[:0])
    assert reducer.add(MATRIX, domain=np.s_[2:, 1:]).add(MATRIX, domain=np.s_[3]).value == 9
    histogram = lab.reduce(MATRIX, lab.Span("sum", 2, "x > 9"), map="1", domain=np.s_[2:], device="simulator")
    assert histogram.tolist() == [2, 6]
    found = [lab.any_of(MATRIX, f"x == {x}", domain=np.s_[1:3, 1:3], device="simulator") for x in (6, 7)]
    assert found == [True, False]
    found = [lab.any_of(lab.Box((-2, 0), (2, 3)), f"i * j == {x}", device="simulator") for x in (-6, 8)]
    assert found == [True, False]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"domain": np.s_[:, :5]}, "out of range.*axis 1.*0:4"),
        ({"domain": np.s_[-5:]}, "out of range.*axis 0"),
        ({"domain": np.s_[4]}, "out of range"),
        ({"domain": lab.Box((0, 0), (4, 0))}, "out of range"),
        ({"domain": lab.Box(offset=(-1, 0), size=(1, 1))}, "out of range"),
        ({"domain": lab.Box(0, 1)}, "1 axes and the array 2"),
        ({"domain": np.s_[:, :, :]}, "3 axes and the array 2"),
        ({"domain": ((0, 0), (2, 2))}, "lab.Box"),
        ({"domain": np.s_[::0]}, "side of a domain"),
        ({"domain": np.s_[:1.5]}, "side of a domain"),
        ({"domain": MATRIX > 3}, "side of a domain"),
        ({"domain": np.s_[0], "axis": 1}, "1-D"),
        ({"domain": np.s_[2:2], "op": "max"}, "initial"),
        ({"into": (3, 2)}, "does not divide.*axis 0.*1, 2, 4"),
        ({"into": (8, 0)}, "does not divide"),
        ({"factors": (2, 3)}, "does not divide.*axis 1"),
        ({"factors": 2, "domain": np.s_[1:]}, r"\(3, 4\)"),
        ({"into": 2}, "one number for each axis"),
        ({"factors": 2.0}, "whole numbers"),
        ({"factors": 2, "into": (2, 2)}, "one of them"),
        ({"factors": 2, "axis": 0}, "keeps every axis"),
    ],
)
def test_wrong_domains_and_factors_name_the_cause(keywords, message):
    with pytest.raises(lab.LabError, match=message):
        lab.reduce(MATRIX, **keywords)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lab.Box((0, 0)), "both corners"),
        (lambda: lab.Box((0, 0), size=(1, 1)), "both corners"),
        (lambda: lab.Box((0, 0), (1,)), "for each axis"),
        (lambda: lab.Box((3, 3), (0, 0)), "lowest corner"),
        (lambda: lab.fill(MATRIX, None), "no value"),
        (lambda: lab.fill(np.zeros(3, "uint8"), 300), "does not fit"),
        (lambda: lab.fill(MATRIX, "y", device="simulator"), "y"),
        (lambda: lab.fill(np.zeros((1, 1, 1, 1)), "i"), "three axes"),
        (lambda: lab.trace(MATRIX, fill=1, strategy="box_reduce"), "cannot fill.*domain_launch"),
    ],
)
def test_wrong_boxes_and_fills_name_the_cause(call, message):
    with pytest.raises(lab.LabError, match=message):
        call()
