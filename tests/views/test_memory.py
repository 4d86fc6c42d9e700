"""The Memory view says what the counts say, for shipped kernels and for a learner's."""

import re

import numpy as np
import pytest

import lab
from lab.analysis.requests import Hardware
from lab.dashboard.tabs.memory.layouts import LayoutsView
from lab.dashboard.tabs.memory.view import MemoryView
from lab.lessons.gallery import mistakes
from lab.views.buffer_map import BufferMap
from lab.views.traffic import Place, Traffic
from tests.kernels import traced


def rung(strategy):
    return lab.trace(np.ones(32, np.float32), strategy=strategy, group_size=32, warp_width=8)


def puzzle(name):
    return next(mistake for mistake in mistakes() if mistake.name == name).check().trace


def opening(trace, space):
    traffic = Traffic(trace, Hardware(32), [])
    return traffic.at(traffic.place())[space == "local"][0]


def lanes_at(grid):
    return {cell.label: (cell.row, cell.column) for cell in grid.cells if cell.label}


@pytest.mark.parametrize(
    ("index", "verdict", "segments", "lane_3"),
    [
        ("g", "Coalesced", 1, (0, 3)),
        ("g + 30", "Side by side, but not aligned", 2, (1, 1)),
        ("2 * g", "Not coalesced", 2, (0, 6)),
        ("32 * g", "Not coalesced", 32, (3, 0)),
    ],
)
def test_a_row_is_a_segment(index, verdict, segments, lane_3):
    request = opening(traced(f"if (g < 32) s[l] = in[{index}];", 1024, 32), "global")
    grid = request.grid()
    assert (request.verdict, len(grid.rows), lanes_at(grid)["3"]) == (verdict, segments, lane_3)
    assert f"128 of the {128 * segments:,} bytes" in request.sentence


@pytest.mark.parametrize(
    ("code", "verdict", "words"),
    [
        ("local int t[1100]; t[2 * l] = 1;", "2-way bank conflict", "Bank 0 holds 2 of their words"),
        ("local int t[1100]; t[32 * l + 5] = 1;", "32-way bank conflict", "Bank 5 holds 32"),
        ("local int t[1100]; t[33 * l] = 1;", "No bank conflict", "that lie 33 apart"),
        ("local double t[32]; t[l] = 1;", "No bank conflict", "That many words take 2 passes"),
        ("local double t[64]; t[2 * l] = 1;", "2-way bank conflict", "4 passes, where 2 would do"),
        ("atomic_xchg(s, 1);", "No bank conflict", "take turns"),
    ],
)
def test_a_column_is_a_bank(code, verdict, words):
    request = opening(traced(code, 32, 32), "local")
    assert request.verdict == verdict and words in request.sentence
    assert np.bincount([cell.column for cell in request.grid().cells if cell.label]).max() == request.cost


@pytest.mark.parametrize("strategy", ["interleaved_strided", "blelloch"])
def test_the_pictures_add_up_to_the_counts(strategy):
    trace = rung(strategy)
    traffic, counts = Traffic(trace, Hardware(8, 8, 32), []), trace.counts_with(8, 8, 32)
    places = [Place(step, 0, warp) for step in range(trace.recording.steps) for warp in range(4)]
    in_global, in_local = ([request for place in places for request in traffic.at(place)[k]] for k in (0, 1))
    assert sum(len(request.grid().rows) for request in in_global) == counts.transactions
    assert sum(request.cost - 1 for request in in_local) == counts.bank_conflicts > 0


def test_narrow_warps_still_tell_rung_2_from_rung_3():
    view = MemoryView(rung("interleaved_strided"))
    assert view.place == (2, 0, 0) and view.step is None
    assert view.local_part.picture.grid.title == "4-way bank conflict: 4 passes"
    view.banks = 32
    assert view.local_part.picture.grid.title.startswith("No bank conflict")
    view.param.update(trace=rung("tree"), banks=None, step=2)
    assert view.local_part.picture.grid.title.startswith("No bank conflict")
    assert "has 0 bank conflicts" in view.words.object


def test_an_idle_warp_a_step_out_of_range_and_no_run():
    view = MemoryView(rung("tree"), step=2, warp=3)
    assert not view.local_part.layout.visible
    assert "touches no memory in step 2" in re.sub("</?abbr.*?>", "", view.words.object)
    view.param.update(step=99, warp=99)
    assert view.place == (6, 0, 3)
    view.trace = None
    assert "did not run" in view.words.object
    with pytest.raises(lab.LabError, match=r"lab\.trace"):
        MemoryView([1, 2])


def test_the_padding_that_four_sums_took_is_in_the_opening_window():
    view = MemoryView(puzzle("interleaved-index-on-row-major"))
    grid = view.buffer_part.picture.grid
    padding = [cell for cell in grid.cells if cell.name.startswith("padding")]
    assert [cell.detail.partition("goes into ")[2] for cell in padding] == ["out[2]", "out[0]", "out[3]", "out[1]", ""]
    assert [cell.is_framed for cell in padding] == [True, False, False, False, False]
    assert (len(grid.cells), grid.columns[-1]) == (5 * 40, "49055")
    view.buffer_part.first_column.value = 0
    assert view.buffer_part.picture.grid.cells[0].name == "in[0, 0] = 1"


def test_a_wrong_output_pitch_opens_on_the_output():
    sentence = MemoryView(puzzle("axis-sum-wrong-output-pitch")).buffer_part.words.object
    assert "writes 4 cells of padding. 4 results never got written" in sentence


def test_the_box_that_the_kernel_ignored():
    shown = BufferMap(puzzle("domain-ignored-by-reduction"), 0)
    assert np.flatnonzero(shown.box).tolist() == [0, 4, 8, 12]
    assert len(shown.grid(0, 0).outline) == 10 and "12 cells outside it got into the result" in shown.sentence


def test_a_learners_text_stays_text():
    view = MemoryView(traced("out[g] = in[g]; // <img src=x>", 32, 32))
    assert "&lt;img" in view.global_part.words.object and "<img" not in view.global_part.words.object


def test_a_shipped_kernels_box_and_padding():
    run = lab.trace(np.ones((4, 6), np.int32), domain=np.s_[1:3, 2:5], group_size=8)
    shown = BufferMap(run, 0)
    assert np.array_equal(shown.box, shown.taker == 0) and np.flatnonzero(shown.box).tolist() == [8, 9, 10, 14, 15, 16]
    run = lab.trace(np.ones((2, 3, 4), np.int32), axis=2, layout=lab.Layout("soa", pitch=6), strategy="axis_face")
    shown = BufferMap(run, 0)
    assert shown.taker.reshape(6, 6).tolist() == [[row] * 4 + [-1] * 2 for row in range(6)]
    assert (shown.columns, shown.grid(0, 0).rows[3]) == (6, "[1, 0, 0]") and "never touches" in shown.sentence


def test_layouts_side_by_side():
    view = LayoutsView(variables=3, elements=16, width=4)

    def first_row(kind):
        return " ".join(cell.label or "-" for cell in view.pictures[kind].grid.cells[:8])

    def titles():
        return [picture.grid.title for picture in view.pictures.values()]

    assert [first_row(kind) for kind in ("aos", "soa", "aosoa")] == [
        "a0 b0 c0 a1 b1 c1 a2 b2",
        "a0 a1 a2 a3 a4 a5 a6 a7",
        "a0 a1 a2 a3 b0 b1 b2 b3",
    ]
    assert titles() == ["AoS: 3 segments touched", "SoA: 1 segment touched", "AoSoA: 2 segments touched"]
    view.param.update(width=8, padding=1, read=2)
    assert first_row("aos") == "a0 b0 c0 - a1 b1 c1 -" and "b0 to b7" in view.words.object
    assert titles() == ["AoS: 4 segments touched", "SoA: 2 segments touched", "AoSoA: 1 segment touched"]
    view.param.update(variables=1, elements=1)
    assert view.read == 0 and first_row("soa") == "a0 -"
