"""Loops of compare-and-swaps, and hand-overs within a block."""
# ruff: noqa: E501  (one case a line)

import pytest

from tests.cuda.running import found, traced

RETRY = "do { assumed = old; old = atomicCAS(out, assumed, assumed + t); } while (assumed != old);"
FIRST_READS = {
    "as in NVIDIA's guide": (f"int old = *out, assumed; {RETRY}", False),
    "with a break": ("int seen = *out; for (;;) { int was = atomicCAS(out, seen, max(t, seen)); if (was == seen) break; seen = was; }", False),
    "with a choice": ("int old = *out, assumed; do { assumed = old; old = atomicCAS(out, assumed, t > assumed ? t : assumed); } while (assumed != old);", False),
    "that is also stored": (f"int old = *out, assumed; if (t) out[t] = old; {RETRY}", True),
    "that is kept for later": (f"int old = *out, first = old, assumed; {RETRY} if (t) out[t] = first;", True),
    "that may skip the swap": (f"int old = *out, assumed; if (old < t + 1) {RETRY}", True),
    "with no second try": ("int old = *out; atomicCAS(out, old, old + 1);", True),
    "of a cell that is also written plainly": (f"if (t == 5) *out = 1; int old = *out, assumed; {RETRY}", True),
}  # fmt: skip


@pytest.mark.parametrize("name", FIRST_READS)
def test_a_plain_read_may_be_the_first_guess_of_a_swap_and_no_more(name):
    body, races = FIRST_READS[name]
    assert found(body, threads=8) == [("race", 3)] * races


@pytest.mark.parametrize(("fence", "expected"), [("__threadfence_block();", []), ("", ["race"])])
def test_a_fence_of_the_block_hands_data_to_a_volatile_reader_in_that_block(fence, expected):
    body = (
        f"volatile int *data = out; if (t == 0) {{ *data = 1; {fence} atomicExch(&flag, 1); }}\n"
        "if (t == 32) { while (!atomicAdd(&flag, 0)) {} *data += 2; }"
    )
    assert [kind for kind, _ in found(body, "__device__ int flag;", threads=33)] == expected


def test_a_lock_within_a_warp_is_only_a_note_since_volta():
    body = "while (atomicCAS(&lock, 0, 1)) {}\n__threadfence(); *out += 1; __threadfence(); atomicExch(&lock, 0);"
    trace = traced(body, "__device__ int lock;", threads=4)
    (note,) = trace.notes
    assert trace.findings == [] and "only after that loop, on line 4" in note
