"""`lab check FILE` checks every kernel and what its outputs hold, and a guessed launch raises no false alarm."""

import json
from pathlib import Path

import pytest

import lab
from lab.cli import main
from lab.notebook.outputs import report_output
from tests.kernels import TREE, changed, summary

FOLDER = Path(__file__).with_name("first_command")
ROWS = (FOLDER / "rows.cu").read_text("utf-8")


@pytest.mark.parametrize(("name", "words"), [
    ("advice-omits-output.cu", "dst holds the inclusive scan (sum) of each 64 elements of src; totals holds the sum"),
    ("block-scan-called-wrong.cl", "dst holds the inclusive scan (sum) of each 64 elements of src"),
    ("constant-argument-taken-for-count.cu", "dst holds partial results"),
    ("level-stride-taken-for-count.cu", "holds the sum of v"),
    ("rows-and-columns.cu", "dst holds the sum of each row of src"),
])  # fmt: skip
def test_a_right_file_passes(name, words):
    report = lab.check(FOLDER / name)
    assert report.status == "pass" and words in report.comparison.reason, report


@pytest.mark.parametrize(("name", "kind", "words"), [
    ("wrong-no-task.cu", "missed-input", "left behind"),
    ("grid-rounds-down.cu", "missed-input", "fills no whole block"),
    ("no-shared-bytes.cu", "out-of-bounds", "0 bytes"),
    ("second-launch-ignored.cu", "missed-input", "lacks 4,096 inputs"),
    ("norm-wrong-value.cu", "missed-input", "1,024 of the 2,048 inputs"),
    ("result-in-first-cell.cl", "race", "with more than one group, "),
])  # fmt: skip
def test_a_faulty_file_fails(name, kind, words):
    (finding, *_) = lab.check(FOLDER / name).findings
    assert finding.kind == kind and words in finding.message and finding.kernel


def test_a_task_keeps_the_files_own_launch():
    assert lab.check(FOLDER / "grid-rounds-down.cu", "partials").findings[0].kind == "missed-input"


def test_a_total_may_lie_in_the_first_cell_of_a_workspace():
    assert lab.check(FOLDER / "result-in-first-cell.cl", "total", groups=1).status == "pass"


def test_every_kernel_is_checked_and_has_a_line(capsys):
    assert main(["check", str(FOLDER / "two-kernels.cu")]) == 1
    assert capsys.readouterr().out.splitlines()[:2] == [
        "first: no findings, and its result is right.",
        "second: race, line 2.",
    ]
    main(["check", str(FOLDER / "two-kernels.cu"), "--json"])
    said = json.loads(capsys.readouterr().out)
    assert [(one["kernel"], one["kind"]) for one in said["findings"]] == [("second", "race")]


def test_what_a_number_does_beats_its_name():
    report = lab.check(changed(TREE, ("int n,", "int end_offset,"), ("g < n", "g < end_offset")))
    assert report.status == "pass" and "end_offset is the number of inputs" in report.assumed


def test_the_description_is_what_was_run():
    report = lab.check(FOLDER / "wrong-no-task.cu")
    again = lab.check(FOLDER / "wrong-no-task.cu", launch=json.loads(json.dumps(report.description)))
    assert again.findings[0].message in report.findings[0].message


def test_the_kernels_in_a_python_file_keep_their_lines(tmp_path):
    racy = changed(TREE, ("0;\n    barrier(CLK_LOCAL_MEM_FENCE);", "0;\n"))
    (tmp_path / "a.py").write_text(f'"""It has a kernel void f() {{}}."""\nimport os\nTEXT = """\n{racy}"""\n')
    assert summary(lab.check(tmp_path / "a.py")) == [("race", lab.check(racy, "partials").findings[0].line + 3)]
    (tmp_path / "b.py").write_text('TEXT = "kernel void k(global %s *a) { *a = 1; }" % "int"')
    report = lab.check(tmp_path / "b.py")
    assert report.outcome == "incomplete" and "lab watch b.py" in report.findings[0].message
    (tmp_path / "c.py").write_text("print(1)")
    with pytest.raises(lab.LabError, match=r"lab watch c\.py"):
        lab.check(tmp_path / "c.py")


@pytest.mark.parametrize(("kernel", "task", "op", "words", "old", "new"), [
    ("softmax", "softmax", "sum", "softmax of each row", "top) / sum", "top) / (sum + 1e-3f)"),
    ("layer_norm", "layer-norm", "sum", "layer norm of each row", "(squares) / C", "(squares) / (C - 1)"),
    ("rms_norm", "rms-norm", "sum", "RMS norm of each row", "/ C + 1e-6f", "/ 32 + 1e-6f"),
    ("row_maxima", "rows", "max", "maximum of each row", "best = -FLT_MAX", "best = 0"),
    ("column_sums", "columns", "sum", "sum of each column", "r = 0", "r = 1"),
])  # fmt: skip
def test_rows_are_checked_asked_or_not(kernel, task, op, words, old, new):
    unasked = lab.check(ROWS, kernel=kernel)
    assert unasked.status == "pass" and words in unasked.comparison.reason, unasked
    assert lab.check(ROWS, task, op=op, kernel=kernel, n=40).status == "pass"
    assert lab.check(changed(ROWS, (old, new)), task, op=op, kernel=kernel).result == "wrong"


def small(body, more=""):
    return f"""kernel void k(global const float *a, global float *r, int n{more}) {{
    int l = get_local_id(0), g = get_global_id(0), b = get_group_id(0); float x = g < n ? a[g] : 0, v = 0;
    {body}\n}}"""


def each_group(term, result="v", op="add"):
    return f"v = work_group_reduce_{op}({term}); if (l == 0) r[b] = {result};"


@pytest.mark.parametrize(("text", "words"), [
    (small(each_group("g < n ? x * c[g] : 0"), ", global const float *c"), "sum of a * c"),
    (small(each_group("x * x")), "sum of a * a"),
    (small(each_group("fabs(x)", op="max")), "maximum of abs(a)"),
])  # fmt: skip
def test_terms_are_read_too(text, words):
    report = lab.check(text, n=150)
    assert report.status == "pass" and words in report.comparison.reason, report


@pytest.mark.parametrize("text", [
    small("if (x > 0) v = x;" + each_group("v")),
    small(each_group("x * x", "sqrt(v)")),
    small(each_group("x", "v / n")),
    small(each_group("g < n ? exp(x) : 0")),
    small(each_group("x + 1")),
    small("for (int k = max(g - 3, 0); k <= g && k < n; k++) v += a[k]; r[g] = v;"),
    small("for (int k = 4 * g; k < 4 * g + 8 && k < n; k++) v += a[k]; r[g] = v;"),
    small("if (g < n) r[to[g]] = x;", ", global const int *to"),
    small("v = work_group_scan_exclusive_add(x); if (g < n) r[g] = 2 * v;"),
    small("v = exp(x / 2); v /= work_group_reduce_add(v); if (g < n) r[g] = v;"),
], ids=["if", "root", "mean", "exp", "shift", "window", "pooling", "scatter", "scaled", "tempered"])  # fmt: skip
def test_what_only_resembles_a_task_is_not_held_to_it(text):
    report = lab.check(text, n=192)
    assert (report.ok, report.result) == (True, "not checked"), report


@pytest.mark.parametrize(
    ("old", "new", "kind"), [("h > 0", "h > 1", "missed-input"), ("l + h]", "l + h - h % 2]", "missed-input")]
)
def test_a_lost_input_is_a_finding_whatever_the_formula(old, new, kind):
    text = changed(TREE, ("= s[0];", "= s[0] / n;"), (old, new))
    assert lab.check(text).findings[0].kind == kind


def test_an_input_that_is_counted_twice_is_a_finding():
    text = changed(TREE, ("= s[0];", "= (s[0] + s[1]) / n;"))
    assert summary(lab.check(text)) == [("repeated-input", 8)]


def test_a_fault_that_needs_a_short_last_group_says_so():
    (finding,) = lab.check(changed(TREE, ("g < n ?", "g - l < n ?"))).findings
    assert finding.kind == "out-of-bounds" and finding.message.startswith("with a count that fills no whole group, ")


def test_a_fault_that_needs_the_guessed_group_size_says_so():
    report = lab.check(changed(TREE, ("h > 0", "h > (get_local_size(0) < 256)")))
    assert report.findings[0].message.startswith("with groups of 64 work-items, ")
    assert "--group-size 256" in report.notes[-1]


def test_a_number_that_nothing_explains_gives_no_finding():
    report = lab.check(small("if (g < n) r[g] = a[g] + a[(g + 1) * 4 / step];", ", int step"))
    assert report.outcome == "incomplete" and "--arg step=" in report.findings[0].message


@pytest.mark.parametrize(("text", "words"), [
    ("""#include <cub/cub.cuh>
    __global__ void k(const int *in, int *out) {
        __shared__ cub::BlockReduce<int, 128>::TempStorage room;
        int sum = cub::BlockReduce<int, 128>(room).Sum(in[blockIdx.x * blockDim.x + threadIdx.x]);
        if (threadIdx.x == 0) atomicAdd(out, sum);
    }""", "blocks have 128 threads"),
    (small("if (g < n) { for (int k = at[g]; k < at[g + 1]; k++) v += a[k]; r[g] = v; }", ", global const int *at")
     .replace("g < n ? a[g] : 0", "0"), "n is the number of inputs"),
    ("""kernel void k(global const int *a, global int *r, int n, local int *s) {
        int l = get_local_id(0), first = get_group_id(0) * n;
        s[l] = a[first + 2 * l] + a[first + 2 * l + 1];
        r[get_group_id(0) * get_local_size(0) + l] = s[l];
    }""", "n is the number of inputs of a group"),
    (small("for (; g < n; g += get_global_size(0)) v += sqrt(a[g]); r[get_global_id(0)] = v;"), "n is the number"),
], ids=["a built-in size", "offsets", "a share", "a result for each work-item"])  # fmt: skip
def test_a_guess_raises_no_false_alarm(text, words):
    report = lab.check(text)
    assert report.ok and words in report.assumed, report


def test_a_total_that_becomes_partial_results_at_a_larger_size():
    text = (FOLDER / "wrong-no-task.cu").read_text("utf-8").replace("k > 1", "k > 0")
    host = "void run(float *in, float *out, int n) { block_sums<<<(n + 1023) / 1024, 1024, 4096>>>(in, out, n); }"
    assert lab.check(text + host).status == "pass"


def test_a_pointer_may_be_compared_with_null():
    text = "kernel void k(global const int *a, global int *r) { if (r != NULL) atomic_add(r, a[get_global_id(0)]); }"
    assert lab.check(text, n=128).status == "pass"


def test_a_headers_kernels_count_only_if_the_file_launches_them(tmp_path):
    (tmp_path / "others.cuh").write_text("__global__ void racy(int *a) { *a += threadIdx.x; }")
    (tmp_path / "k.cu").write_text('#include "others.cuh"\n__global__ void k(int *a) { a[threadIdx.x] = 1; }\n')
    assert lab.check(tmp_path / "k.cu").ok
    with (tmp_path / "k.cu").open("a") as file:
        file.write("void run(int *a) { racy<<<1, 8>>>(a); }")
    assert [finding.kernel for finding in lab.check(tmp_path / "k.cu").findings] == ["racy"]


def test_a_program_that_only_calls_a_library_is_pointed_to_the_watch(tmp_path):
    (tmp_path / "k.cu").write_text("#include <thrust/reduce.h>\nint main() { return thrust::reduce(a, a + 4); }")
    report = lab.check(tmp_path / "k.cu")
    assert report.outcome == "incomplete" and "lab watch k.cu" in report.findings[0].message


def test_a_notebook_shows_the_findings_of_the_kernels_that_it_does_not_draw():
    text = (
        (FOLDER / "two-kernels.cu")
        .read_text("utf-8")
        .replace("atomicAdd(sum, src[threadIdx.x])", "*sum += src[0] + threadIdx.x")
    )
    report = lab.check(text)
    assert [finding.step is None for finding in report.findings] == [False, True]
    assert "<b>race, line 2:</b>" in report_output(report, text)._repr_html_()


def test_a_kernel_with_no_result_does_not_hide_one_that_has():
    report = lab.check("kernel void clear(global int *a) { a[get_global_id(0)] = 0; }\n" + TREE, n=128)
    assert report.status == "pass" and "the result of clear" in report.coverage.left_out


def test_a_kernel_that_its_file_launches_can_be_described(capsys):
    assert main(["check", str(FOLDER / "rows-and-columns.cu"), "--describe"]) == 0
    assert json.loads(capsys.readouterr().out)["expect"]["axis"] == 1
