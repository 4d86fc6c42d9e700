"""The shipped mistakes are diagnosed, and their repairs pass."""

import numpy as np
import pytest

from lab import devices
from lab.checker import described_plan
from lab.hosts.description import Description
from lab.lessons.gallery import mistakes
from lab.plan import kernel_text

CASES = {mistake.name: mistake for mistake in mistakes()}
RELEASED = """
plain-add-to-global in-place-scan-race shuffle-under-divergence barrier-assumed-global no-barrier-between-steps
tail-not-guarded no-barrier-after-load tree-step-without-guard group-size-not-power-of-two tail-leaves-local-unset
early-return-before-barrier unsigned-loop-never-ends max-padded-with-zero block-sums-never-added
int-accumulator-for-floats stride-by-group-size exclusive-scan-not-shifted warp-synchronous-unroll
domain-leaves-output-unwritten axis-sum-wrong-output-pitch domain-ignored-by-reduction interleaved-index-on-row-major
"""


@pytest.mark.parametrize("name", CASES)
def test_one_finding_of_the_right_kind_on_the_right_line(name):
    """tests/dashboard/test_everything.py checks the repair."""
    case = CASES[name]
    (finding,) = case.check().findings
    assert finding.kind in case.kinds
    assert finding.line in (case.lines or (None,))


def test_released_links_lead_to_the_same_kernels():
    numbered = sorted(CASES.values(), key=lambda case: case.number)
    assert [case.number for case in numbered] == list(range(1, len(CASES) + 1))
    assert [case.name for case in numbered[:22]] == RELEASED.split()


def test_the_sum_that_is_one_short(device):
    name = "interleaved-index-on-row-major"
    plan = described_plan(CASES[name].broken, Description.parse(kernel_text(f"mistakes/{name}/launch.json")))
    np.testing.assert_array_equal(devices.execute(plan, device)["out"], [49054, 49054, 49054, 49054, 49055])


def test_the_short_sums_are_traced_to_their_padding():
    message = CASES["interleaved-index-on-row-major"].check().findings[0].message
    assert "out[0] took in[98111], out[1] took in[196223], out[2] took in[49055] and out[3] took in[147167]" in message
    assert "All 5 outputs mix" in message


@pytest.mark.parametrize(("name", "words"), [
    ("domain-ignored-by-reduction", "is 120, but should be 24. It takes in[0, 1..3], in[1, 1..3]"),
    ("domain-leaves-output-unwritten", "out[0, 1..2], out[1, 1..2] and out[2, 1..2] are never written"),
    ("axis-sum-wrong-output-pitch", "out[2, 0..3] are never written"),
    ("no-barrier-after-load", "work-item 0 reads scratch[64], which work-item 64 writes on line 7, with no barrier"),
    ("plain-add-to-global", "The order matters: out[0] is "),
    ("int-accumulator-for-floats", "to the int32 0, which loses information"),
])  # fmt: skip
def test_what_the_message_says(name, words):
    assert words in CASES[name].check().findings[0].message
