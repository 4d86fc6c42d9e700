"""What the model makes of small kernels whose cost is known."""

import numpy as np
import pytest

import lab
from lab.simulator import skipping
from lab.timing.estimates import get_gpu
from lab.timing.estimates.call import _kernel_run
from lab.timing.estimates.subjects import demands_of, priced

TREE = """kernel void tree(global const int *in, global int *out, int n)
{
    local int tile[256];
    const uint me = get_local_id(0);
    tile[me] = get_global_id(0) < n ? in[get_global_id(0)] : 0;
    for (uint gap = 1; gap < LIMIT; gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me % (2 * gap) == 0)
            tile[me] += tile[me + gap];
    }
    if (me == 0)
        out[get_group_id(0)] = tile[0];
}"""


def described(body, n=2**20, items=2**12, group=128, gpu="V100"):
    """`body` is line 4. The estimate is made in this process."""
    head = "kernel void k(global const float *in, global float *out, int n)\n{\n"
    names = "const int i = get_global_id(0), p = get_global_size(0); float s = 0; local float tile[4096];"
    text = f"{head}{names}\n{body}\n}}"
    buffers = {"in": {"role": "input", "shape": n}, "out": {"role": "output", "shape": items}}
    launch = {
        "version": 1,
        "buffers": {name: {"dtype": "float32", **buffer} for name, buffer in buffers.items()},
        "launches": [{"global_size": items, "group_size": group, "args": ["in", "out", n]}],
    }
    gpu = get_gpu(gpu)
    plan = _kernel_run(text, {"launch": launch}).plan(gpu)
    return priced("k", plan, demands_of(plan, gpu), gpu)


def cost(estimate, cause):
    return next(cost for cost in estimate.costs if cost.cause == cause)


def test_a_stream_of_2_to_the_28_takes_its_bytes_over_the_bandwidth():
    estimate = lab.estimate("grid_stride", "V100", n=2**28, dtype="float32")
    assert estimate.bound == "bandwidth" and estimate.is_sound
    assert estimate.launches[0].traffic == pytest.approx(2**30, rel=0.01)
    assert estimate.seconds == pytest.approx(2**30 / 900e9 / 0.93, rel=0.05)
    assert sum(estimate.causes.values()) == pytest.approx(estimate.seconds)


@pytest.mark.parametrize(
    "loop",
    [
        "for (int k = i; k < n; k += p) s += in[k];",
        "for (int k = n - 1 - i; k >= 0; k -= p) s += in[k];",
        "for (int k = 0; k != n / p; k++) s += in[i * (n / p) + k];",
        "int k = n / p; while (k--) s += in[k * p + i];",
        "for (int k = i; k < n; k += p) if (k < n / 3) s += in[k];",
        "for (int a = 0; a < 24; a++) for (int b = 0; b < 30; b++) s += in[(a * 30 + b) * 32 + i];",
        "for (global const float *q = in + i; q < in + n; q += p) { s += *q; barrier(CLK_LOCAL_MEM_FENCE); }",
    ],
)
def test_skipping_turns_gives_what_running_them_all_gives(loop, monkeypatch):
    sizes = {"n": 2**19, "items": 2**11, "group": 32}
    skipped = described(f"{loop} out[i] = s;", **sizes)
    monkeypatch.setattr(skipping, "_WARM_UP", 10**9)
    whole = described(f"{loop} out[i] = s;", **sizes)
    assert skipped.launches[0].operations == pytest.approx(whole.launches[0].operations)
    assert skipped.seconds == pytest.approx(whole.seconds, rel=0.03)


def test_a_row_for_each_work_item_is_uncoalesced():
    estimate = described("for (int k = 0; k < 128; k++) s += in[i * 128 + k]; out[i] = s;", 2**13, 64, 32, "RTX 3060")
    assert estimate.explanation[0].startswith("Bound by uncoalesced access on line 4")
    assert "8,192 transactions, where 1,024 would do" in estimate.explanation[0]
    assert "the number of groups in the launch" in estimate.explanation[1]


def test_a_sector_for_each_value_costs_the_bytes_that_are_not_used():
    estimate = described("out[i] = in[i * 8];", n=2**25, items=2**22)
    unused_bytes = 2**22 * (32 - 4)
    assert estimate.causes["uncoalesced access"] == pytest.approx(unused_bytes / 900e9 / 0.93, rel=0.05)


@pytest.mark.parametrize(("gpu", "stride", "real", "ideal"), [("V100", 32, 32, 1), ("V100", 2, 2, 1), ("G80", 2, 4, 2)])
def test_bank_conflicts_have_their_real_and_their_ideal_count(gpu, stride, real, ideal):
    found = cost(described(f"tile[get_local_id(0) * {stride}] = in[i];", gpu=gpu), "bank conflicts")
    warps = 2**12 // 32
    assert (found.line, found.real, found.ideal) == (4, pytest.approx(warps * real), pytest.approx(warps * ideal))


def test_a_remainder_by_a_constant_is_no_division():
    def tree(limit):
        return lab.estimate(TREE, "V100", task="partials", group_size=256, defines={"LIMIT": limit})

    variable, constant = tree("get_local_size(0)"), tree(256)
    assert (variable.bound, cost(variable, "division").line) == ("division", 8)
    assert "division" not in constant.causes
    assert constant.reasons(variable)[0] == "division"
    assert "times as fast" in constant.against(variable) and "times as slow" in variable.against(constant)


def test_local_memory_limits_the_occupancy():
    estimate = described("tile[get_local_id(0)] = in[i];", items=2**20)
    assert (estimate.occupancy, estimate.longest.occupancy_limit) == (96 // 16 * 128 / 2048, "local memory")


def test_atomics_queue_only_where_they_share_an_address():
    shared, apart = (described(f"atomic_xchg(&out[{at}], in[i]);", items=2**20) for at in ("0", "i"))
    assert shared.bound == "atomics" and shared.seconds == pytest.approx(0.93 * 2**20 / 1530e6, rel=0.02)
    assert apart.seconds < shared.seconds / 10


@pytest.mark.parametrize(
    ("body", "caveat"),
    [
        ("if (in[i] > 0) out[i] = 1;", "the branch on line 4 depends on the data"),
        ("out[i] = in[(int)in[i] & 7];", "the address on line 4 depends on the data"),
        ("while (atomic_xchg(&out[0], 0) > 1e30f) {}", "on line 4, work-items may wait"),
        ("out[i] = in[i + n - 9];", "line 4 is out of bounds"),
    ],
)
def test_it_says_when_a_sample_may_mislead(body, caveat):
    estimate = described(body)
    assert not estimate.is_sound and caveat in str(estimate)


def test_a_maximum_does_not_count_as_depending_on_the_data():
    assert described("for (int k = i; k < n; k += p) if (in[k] > s) s = in[k]; out[i] = s;").is_sound


def test_a_loop_without_end_gets_no_estimate():
    with pytest.raises(lab.LabError, match="loop on line 4 does not end"):
        described("while (n) out[i] = 1;")


def test_a_gpu_refuses_what_it_cannot_run():
    with pytest.raises(lab.LabError, match=r"G80 cannot run .* no atomics"):
        lab.estimate("atomic", "G80")


def test_an_edit_changes_the_estimate_and_shows_its_hazard():
    (tree,) = (strategy for strategy in lab.list_strategies() if strategy.name == "tree")
    edit = tree.source.replace("        barrier(CLK_LOCAL_MEM_FENCE);\n", "")
    estimate = lab.estimate("tree", source=edit)
    assert estimate.seconds < lab.estimate("tree").seconds
    assert estimate.hazards[0].kind == "race" and "Hazard: race" in estimate._repr_html_()


def test_the_given_data_decides_how_contended_a_histogram_is():
    text = """kernel void count(global const int *in, global int *out, int n)
    { if (get_global_id(0) < n) atomic_inc(&out[in[get_global_id(0)]]); }"""
    alike, spread = (
        lab.estimate(text, task="inclusive-scan", group_size=256, data=data).seconds
        for data in (np.zeros(2**16, "int32"), np.arange(2**16, dtype="int32") % 256)
    )
    assert alike > 5 * spread
