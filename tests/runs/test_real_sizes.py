"""Every run of a check is judged, and a default check reaches the sizes at which reductions break."""

from pathlib import Path

import pytest

import lab
from lab.hosts.task.task import Task
from lab.plan import Source
from tests.kernels import TREE, changed, kernel, summary, traced

FOLDER = Path(__file__).with_name("verdicts")
LAST_BLOCK, WARP_SUMS = ((FOLDER / name).read_text("utf-8") for name in ("lastblock.cu", "warpsums8.cu"))
LAST_OF_32 = LAST_BLOCK.replace("256", "32").replace("128", "16").replace("255", "31")


def stretched(text, task, **options):
    """The inputs, the groups and the group size of each launch that follows the sweep."""
    source = Source("k.cu" if "__global__" in text else "k.cl", text)
    cases = (case for case in Task(task, **options).cases(source) if case.stretch)
    shapes = (
        (case.plan.buffers[0].size, *case.plan.launches[0].global_size, *case.plan.launches[0].local_size)
        for case in cases
    )
    return [(n, items // size, size) for n, items, size in shapes]


def test_a_race_on_later_data_is_found():
    report = lab.check(FOLDER / "task-hides-race.cu", "total")
    assert summary(report) == [("race", 6)] and "on data with zeros" in report.findings[0].message


def test_a_race_in_a_later_order_is_found():
    report = lab.check(FOLDER / "one-sided-lock.cu", launch=FOLDER / "one-sided-lock.json")
    assert summary(report) == [("race", 5)] and "last to first" in report.findings[0].message


def test_more_blocks_than_a_block_has_threads():
    assert stretched(LAST_BLOCK, "total") == [(65_799, 258, 256)]
    (finding,) = lab.check(LAST_OF_32, "total", dtype="int32").findings
    assert (finding.kind, finding.line) == ("missed-input", 11) and finding.message.startswith("with 1,063 inputs, ")


def test_the_largest_block():
    report = lab.check(WARP_SUMS, "partials")
    assert summary(report) == [("missed-input", 9)] and not report.notes
    assert report.findings[0].message.startswith("with blocks of 1,024 threads, ")


def test_the_smallest_group():
    halves = changed(TREE, ("get_local_size(0) / 2", "get_local_size(0) / (2 * get_work_dim() + 2) * 2"))
    (finding,) = lab.check(halves, "partials").findings
    assert finding.kind == "missed-input" and finding.message.startswith("with groups of 2 work-items, ")


def test_the_coverage_of_a_right_tree_names_them_all():
    report = lab.check(TREE, "partials")
    assert report.status == "pass" and report.coverage.group_sizes == {2, 64, 1024}
    assert max(report.coverage.sizes) > 65_536 and report.trace.plan.buffers[0].size <= 5 * 64


def test_an_index_of_16_bits():
    text = changed(TREE, ("int l = get_local_id(0), g =", "ushort l = get_local_id(0), g ="))
    (finding,) = lab.check(text, "partials").findings
    assert finding.kind in ("missed-input", "repeated-input") and finding.message.startswith("with 65,607 inputs, ")


def test_a_serial_sum_in_half():
    text = """#include <cuda_fp16.h>
    __global__ void k(const __half *in, __half *out, int n) {
        __half sum = 0;
        for (int i = 0; i < n; i++) sum += in[i];
        *out = sum;
    }"""
    (finding,) = lab.check(text, "total").findings
    assert finding.kind == "wrong-value" and finding.message.startswith("with 4,104 inputs, ")


@pytest.mark.parametrize(("change", "most_groups"), [
    (("(n + 255) / 256, 256>>>(in, out, n)", "200, 256>>>(in, out, n)"), 200),
    (("(in, out, n); }", "(in, out, 5000); }"), 20),
    (("int *out, int n) {\n", "int *out, short n) {\n"), 64),
])  # fmt: skip
def test_the_files_own_launch_bounds_the_size(change, most_groups):
    assert max(groups for _, groups, _ in stretched(changed(LAST_BLOCK, change), "total")) == most_groups


@pytest.mark.parametrize(("change", "sizes"), [
    (("void k", "void __launch_bounds__(256) k"), {32, 64, 256}),
    (("w[32];", "w[32]; assert(blockDim.x <= 256);"), {64}),
    (("w[32];", "w[32]; if (blockDim.x > 256) return;"), {32, 64, 256}),
    (("w[32]", "w[8]"), {32, 256}),
    (("v; }\n}\n", "v; }\n}\nvoid go(int *a, int *b, int n) { k<<<(n + 127) / 128, 128>>>(a, b, n); }"), {128}),
])  # fmt: skip
def test_the_text_bounds_the_block(change, sizes):
    tried = {size for _, _, size in stretched(changed(WARP_SUMS, change), "partials")}
    assert max(tried) <= 256 and sizes <= tried


def test_an_array_of_the_file_rules_a_size_out():
    report = lab.check(LAST_OF_32.replace("65536", "32"), "total", dtype="int32")
    assert report.status == "pass" and any("which the kernel rules out" in text for text in report.coverage.left_out)


def test_what_is_given_is_not_varied():
    assert stretched(TREE, "partials", n=100) == []
    assert {size for _, _, size in stretched(TREE, "partials", group_size=32)} == {32}


def test_a_size_beyond_a_recording_is_checked():
    report = lab.check(TREE, "partials", n=2**19 + 1, group_size=64)
    assert (report.status, report.trace) == ("pass", None) and report.description


def test_a_kernel_whose_first_block_is_idle_gets_inputs():
    assert summary(lab.check(FOLDER / "zero-inputs.cu")) == [("out-of-bounds", 3)]


def test_runs_that_do_nothing_show_nothing():
    report = lab.check(kernel("if (n < 0) out[g] = in[g];"))
    assert report.outcome == "incomplete" and "touches a buffer" in report.findings[0].message


def test_one_after_another_gives_the_true_figure():
    message = traced("out[0] += in[g];", items=8, group=4, outputs=1).findings[0].message
    assert "and 36 with work-items one after another, groups one after another." in message
