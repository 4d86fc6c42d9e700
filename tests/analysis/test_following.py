"""A value that differs from the expected one is followed to the line where it went wrong, and only as far as shown."""

import numpy as np
import pytest

import lab
from lab.lessons.gallery import mistakes
from lab.simulator import in_detail
from tests.analysis.slips import ON_RMS, RMS, SLIPS, X, by_rows
from tests.kernels import changed

GALLERY = {mistake.name: mistake for mistake in mistakes()}


@pytest.mark.parametrize("name", SLIPS)
def test_a_slip_is_found_at_its_line(name):
    slip = SLIPS[name]
    (finding,) = lab.check(slip.wrong, launch=slip.launch).findings
    assert (finding.kind, finding.line in slip.lines) == (slip.kind, True), finding
    assert slip.words in finding.message


@pytest.mark.parametrize("slip", {slip.right: slip for slip in SLIPS.values()}.values())
def test_the_kernel_without_the_slip_is_right(slip):
    assert lab.check(slip.right, launch=slip.launch).findings == []


@pytest.mark.parametrize(("name", "words", "related"), [
    ("group-total-from-an-idle-item", "its work-item 63, which goes another way on line 20", 20),
    ("shfl-down-total-used-by-every-lane", "It is thread 0 that has the whole sum, from line 6", 6),
    ("softmax-idle-threads-make-nan", "computes -inf - (-inf). That -inf is the start value from line 17", 17),
])  # fmt: skip
def test_a_finding_of_the_gallery_names_its_other_line(name, words, related):
    (finding,) = GALLERY[name].check().findings
    assert words in finding.message and related in finding.related_lines
    assert "offsets" not in finding.message


def test_values_that_no_change_gives_get_no_cause():
    unrelated = by_rows(lambda x: np.random.default_rng(0).normal(size=x.shape), X, 64, 1e-6)
    (finding,) = lab.check(RMS, launch=unrelated).findings
    assert (finding.line, finding.message[-17:]) == (12, "cells are wrong).")


def test_a_detailed_recording_is_of_the_same_run():
    run = lab.check(changed(RMS, ("/ hidden", "/ 3")), launch=ON_RMS).trace.recording
    detailed, columns = in_detail(run), ["tick", "item", "step", "site", "offset", "bits"]
    assert detailed.accesses[columns].tolist() == run.accesses[columns].tolist()
    assert "rsqrt" in detailed.names and "rsqrt" not in run.names
