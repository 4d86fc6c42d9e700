"""A picture says what the run did."""

import numpy as np
import pytest

import lab
from lab.views.offline import subject, to_html
from lab.views.scene import scene, window_at

NUMBERS = [3, 1, 7, 0, 4, 1, 6, 3, 2, 5, 1, 8, 4]


def drawn(data, op="sum", **keywords):
    trace = lab.trace(data, op, **keywords)
    return scene(trace, window_at(trace.recording))


def on_wire(network, column):
    return [mark["value"] for mark in network["marks"] if mark["column"] == column]


@pytest.mark.parametrize("strategy", ["blelloch", "hillis_steele", "sklansky", "brent_kung"])
def test_tile_totals_and_their_scan_have_wires_of_their_own(strategy):
    picture = drawn(NUMBERS, strategy=strategy, group_size=4)
    network, second = picture["network"], range(*picture["launches"][1]["steps"])
    totals = network["bands"][-1]
    assert (network["elements"], totals["owner"], totals["first"]) == (13, "tile totals", 13)
    assert network["labels"] == [*range(13), *range(totals["count"])]
    assert {mark["column"] >= 13 for mark in network["marks"] if mark["step"] in second} == {True}
    assert on_wire(network, 13)[0] == str(sum(NUMBERS[: network["bands"][0]["count"]]))


@pytest.mark.parametrize("strategy", [entry.name for entry in lab.list_strategies() if entry.family == "scan"])
def test_each_element_of_every_scan_ends_on_its_own_wire(strategy):
    network = drawn(NUMBERS, strategy=strategy, group_size=1 if strategy in ("serial_scan", "tuned_cpu_scan") else 8)[
        "network"
    ]
    assert [on_wire(network, k)[-1] for k in range(13)] == [str(sum(NUMBERS[: k + 1])) for k in range(13)]


@pytest.mark.parametrize("group_size", [8, 16, 32])
def test_the_title_counts_what_is_drawn(group_size):
    title = drawn(NUMBERS[:8], strategy="hillis_steele", group_size=group_size)["network"]["title"]
    assert "17 " in title and ", 3 deep" in title and ("on padding" in title) == (group_size > 8)


def test_several_reductions_are_all_drawn():
    network = drawn([3, 1, 7, 2], ("sum", "max"), strategy="multi", group_size=4)["network"]
    assert [mark["value"] for mark in network["marks"] if mark["kind"] == "combine"] == ["(10, 7)", "(3, 2)", "(13, 7)"]


def test_a_buffer_has_the_name_of_its_parameter_too():
    assert drawn([3, 1], strategy="tree", group_size=2)["launches"][0]["parameters"] == [("result", "partials")]


def test_a_saved_page_names_the_operator_and_the_type():
    page = to_html(lab.trace([0.5, 2.0], "max", strategy="blelloch", exclusive=True))
    assert "Exclusive scan with max, of 2 float64 values." in page


def test_a_saved_page_says_which_part_of_the_array_its_result_is_of():
    data = np.ones((4, 6), np.int32)
    assert "of the box 1:3, 2:5 of 4 × 6 int32" in subject(lab.trace(data, domain=np.s_[1:3, 2:5], group_size=8))
    assert subject(lab.trace(data, axis=1)).endswith("int32 values, along axis 1.")
