"""What programs may use: the stand-ins for the headers of courses, for Thrust and for CUB, and what is refused."""

import subprocess
from pathlib import Path

import pytest

from lab.export import exported_files
from lab.export.example import Example
from lab.hosts.native.running import run_program
from tests.programs.running import marked_line, program, run

USING = Path(__file__).with_name("using")
OF_THE_LIBRARIES = """\
x 2 -8 18 8 10
sum 30 18
squares 556 210
extremes -8 2
exclusive 100 102 94 112 120
backwards 30 28 36 18 10
flags 1 0 1 1 1
by key 2 -8 36
rows 3 -8 19 9 11
sorted 19 11 9 3 -8
long 1
tree 1
cub scan 0 2 -6 12 20
in place 0 2 -4 8 28
cub 30 -8 18 8 28
best 2 18
"""


def run_files(folder, files, *arguments):
    """Those that are no headers and no data are the program."""
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    paths = [folder / name for name in files if name.endswith((".cu", ".cpp", ".c"))]
    with (folder / "printed").open("w") as output:
        report = run_program(paths, arguments, stdout=output, stderr=subprocess.DEVNULL, cwd=folder)
    return report, (folder / "printed").read_text()


def test_thrust_and_cub_give_their_results_and_the_report_says_who_computed_them():
    report, printed = run((USING / "libraries.cu").read_text())
    assert printed == OF_THE_LIBRARIES
    assert report.ok and not report.unmeant and report.launches == 1
    assert [note.split()[0] for note in report.notes] == ["Thrust", "CUB"]
    assert all("on the host, not by a kernel" in note for note in report.notes)


def test_the_host_must_wait_for_cub_and_a_functor_that_needs_the_device_is_no_fault():
    text = "#include <cub/cub.cuh>\n#include <thrust/for_each.h>\n" + program("""
        prepare(); size_t bytes = 256; int *sum; cudaMallocManaged(&sum, 4);
        cub::DeviceReduce::Sum(total, bytes, x, sum, N);
        result = *sum; // here
        thrust::counting_iterator<int> first(0);
        thrust::for_each(thrust::device, first, first + N, [p = x] __device__ (int k) { p[k] = k; });""")
    race, gap = run(text)[0].findings
    assert (race.kind, race.line) == ("race", marked_line(text)) and "CUB" in race.message
    assert gap.kind == "unsupported" and "functor" in gap.message


def test_the_headers_of_courses_are_there(tmp_path):
    data = {"in.raw": "\ufeff3\r\n1, 2, 3\r\n", "out.raw": "3\n3\n6\n9"}
    files = {"course.cu": (USING / "course.cu").read_text(), **data}
    report, printed = run_files(tmp_path, files, "-i", "in.raw", "-e", "out.raw")
    assert printed.splitlines() == [
        "[TRACE] n is 3, and x[0] is 1",
        "The solution is correct.",
        "The solution is NOT correct: value 1 is 7, and 6 is expected.",
        "12 1 0",
        "1 18 260",
    ]
    assert report.ok and not any("not found" in note for note in report.notes)


def test_the_users_own_header_wins_and_a_header_of_cpp_may_be_left_out(tmp_path):
    main = '#include <wb.h>\nint main() { std::map<int, int> m{{1, wbImport}}; printf("%d", m[1]); }'
    assert run_files(tmp_path, {"main.cu": main, "wb.h": "const int wbImport = 7;"})[1] == "7"


def test_overloaded_kernels_run_beside_one_that_the_lab_lacks():
    report, printed = run((USING / "forms.cu").read_text())
    assert printed == "22 26 30" and report.ok and not report.notes


def test_a_host_in_c_may_call_the_runtime(tmp_path):
    host = """#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <math.h>\n#include <cuda_runtime.h>
        void fill(int *x);
        int main(void) {
            int *h = malloc(8), *x;
            cudaMalloc((void **)&x, 8), fill(x), cudaMemcpy(h, x, 8, cudaMemcpyDeviceToHost);
            printf("%d", h[1]);
        }"""
    kernel = '__global__ void k(int *x) { x[threadIdx.x] = 7; }\nextern "C" void fill(int *x) { k<<<1, 2>>>(x); }'
    report, printed = run_files(tmp_path, {"main.c": host, "fill.cu": kernel})
    assert report.ok and printed == "7"


@pytest.mark.parametrize(
    ("header", "use", "named"),
    [
        ("cublas_v2.h", "cublasHandle_t handle;", "cuBLAS"),
        ("thrust/merge.h", "thrust::merge(h, h, h, h, h);", "`merge`"),
        ("cub/cub.cuh", "size_t bytes; cub::DeviceReduce::Sum(x, bytes, x, x, N, 0, true);", "CUB"),
    ],
)
def test_what_the_lab_lacks_is_no_fault_of_the_program(header, use, named):
    text = f"#include <{header}>\n" + program(f"{use} // here")
    report, _ = run(text)
    (finding,) = report.findings
    assert (report.outcome, finding.line) == ("incomplete", marked_line(text)) and named in finding.message


@pytest.mark.parametrize(("strategy", "choices"), [("shuffle", {"op": "minmax"}), ("decoupled_lookback", {})])
def test_an_exported_program_passes_its_own_test(strategy, choices, tmp_path):
    files = exported_files(Example.of(strategy, choices | {"language": "cuda"}))
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    report, _ = run_files(tmp_path, {"main.cu": files["main.cu"]})
    assert report.ok and report.exit_status == 0 and report.launches and not report.unmeant
