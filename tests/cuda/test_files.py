"""Whole files as people have them: host code, missing headers, errors, the launch, and mutations."""

import os
import random
import re
from pathlib import Path

import pytest

import lab
from lab.analysis.findings import KINDS
from lab.compiler import kernel_names
from lab.devices.program import program_text
from lab.plan import Source
from tests.kernels import changed, mutated, summary

PROGRAM = """#include <iostream>
#include <cooperative_groups.h>
#include "course.h"
using namespace std;
using namespace nvcuda;
#define THREADS 64
typedef unsigned int index_t;
const int PER_THREAD = 2;
std::vector<float> in = load_data(R"(a "raw # string)");
template <typename T> struct Tally {
    T sum = 0;
    __device__ void add(T x) { sum += x; }
    void show() const { cout << sum << endl; }
};
template <typename T> __device__ T across_warp(T x) {
    for (int by = 16; by; by /= 2) x += __shfl_down_sync(0xffffffff, x, by);
    return x;
} COURSE_TEST(across_warp)
namespace sums {
template <typename T, int BLOCK> __global__ void __launch_bounds__(BLOCK) partials(T *out, const T *in, index_t n) {
    extern __shared__ T warps[];
    Tally<T> own;
    auto take = [&](index_t i) { if (i < n) own.add(in[i]); };
    for (int k = 0; k < PER_THREAD; k++) take((blockIdx.x * PER_THREAD + k) * BLOCK + threadIdx.x);
    T x = across_warp(own.sum);
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = x;
    __syncthreads();
    if (threadIdx.x >= 32) return;
    x = across_warp(threadIdx.x < BLOCK / 32 ? warps[threadIdx.x] : T(0));
    if (threadIdx.x == 0) out[blockIdx.x] = x;
}
}
__global__ void broken(course_t *x) { x[0] = nonsense; }
void add_up(int *d_out, const int *d_in) {
    const int warps = THREADS / 32;
    dim3 block(THREADS, 1), grid(8);
    sums::partials<int, THREADS><<<grid, block, warps * sizeof(int)>>>(d_out, d_in, 1'000);
}
"""


def check(text=PROGRAM, **options):
    return lab.check(text, "partials", **{"kernel": "partials", "n": 200} | options)


def test_a_whole_program_runs_as_its_own_launch_says():
    report = check()
    assert report.status == "pass"
    (launch,) = report.trace.plan.launches
    assert (launch.kernel, launch.local_size, launch.shared_bytes) == ("partials<int, 64>", (64,), 8)
    (note,) = report.notes
    assert "course.h was not found" in note
    assert "blocks have 64 threads, as add_up launches it" in report.assumed
    assert lab.check(PROGRAM, launch=report.description).status == "pass"


@pytest.mark.parametrize(
    ("options", "name", "size"),
    [
        ({"kernel": "sums::partials<double, 2 * THREADS>"}, "partials<double, 2 * THREADS>", 128),
        ({"dtype": "float32", "group_size": 96}, "partials<float, 96>", 96),
    ],
)
def test_options_come_before_the_files_launch(options, name, size):
    report = check(**options)
    (launch,) = report.trace.plan.launches
    assert (report.status, launch.kernel, launch.local_size) == ("pass", name, (size,))


def test_scratch_is_the_dynamic_shared_memory():
    report = check(scratch=1)
    assert summary(report)[0] == ("out-of-bounds", 26)
    assert "4 bytes of dynamic shared memory" in report.findings[0].message


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("unsigned int index_t", "course_t index_t", 7),
        ("PER_THREAD = 2", "PER_THREAD = COURSE_SIZE", 8),
        ("sum += x;", "sum += x; record(x);", 12),
        ("T sum = 0;", "T sum = 0; course_t other;", 11),
        ("    return x;", "    return x.first;", 17),
        ("namespace sums {", "__device__ int across_warp(itn x) { return x; } namespace sums {", 19),
        ("    __syncthreads();", "    __syncthreads()", 27),
        ("endl; }\n};", "endl; }\n}", 14),
        ("index_t n) {", "index_t n {", 20),
        ("own.add(in[i]);", "own.show();", 23),
        ("template <typename T> __device__ T across", "template <typename T> T across", 25),
    ],
)
def test_an_error_in_what_the_kernel_reaches_refuses_it(old, new, line):
    report = check(changed(PROGRAM, (old, new)))
    assert summary(report) == [("compile-error", line)]
    assert report.result == "not checked"


def test_a_name_from_a_missing_header_says_so():
    assert "course.h, which was not found" in check(kernel="broken").findings[0].message


@pytest.mark.parametrize(
    "directive",
    ['#include "{}"', '%:include "{}"', '#define H #\nH include "{}"', '_Pragma("GCC dependency \\"{}\\"")'],
)
def test_no_other_file_is_read(tmp_path, directive):
    secret = tmp_path / "secret.h"
    secret.write_text("#error confidential\n")
    line = directive.format(secret.as_posix())
    report = check(changed(PROGRAM, ("    Tally<T> own;", f"{line}\n    Tally<T> own;")))
    assert "confidential" not in str(report)


def test_a_header_beside_the_file_is_read_and_blamed_at_the_users_line(tmp_path):
    (tmp_path / "lane.cuh").write_text("#pragma once\n__device__ int next(int x) { return __shfl_sync(1, x, 0); }\n")
    (tmp_path / "k.cu").write_text('#include "lane.cuh"\n__global__ void k(int *x) {\n  x[threadIdx.x] = next(1);\n}\n')
    assert summary(lab.check(tmp_path / "k.cu", n=64))[0] == ("shuffle-inactive-lane", 3)


@pytest.mark.parametrize(
    ("name", "text", "language"),
    [
        ("a.cu", "KERNEL(f) {}", "cuda"),
        ("a.txt", "__global__ void f() {}", "cuda"),
        ("a.cl", "// not __global__\nvoid f() {}", "opencl"),
        ("a.cl", "#define __shared__ local\nkernel void f() {}", "opencl"),
        ("a.cu", "__kernel void f() {}", "opencl"),
    ],
)
def test_the_language_follows_from_the_text_or_the_name(name, text, language):
    assert Source(name, text).language == language


def test_kernels_of_one_name_are_told_apart_by_their_namespaces():
    text = "namespace a { __global__ void k() {} } namespace b { __global__ void k() {} }"
    text += ' extern "C" { __global__ void c(); '
    assert kernel_names(Source("k.cu", text + "__global__ void c() {} }")) == ["a::k", "b::k", "c"]


def test_a_device_is_not_given_cuda():
    with pytest.raises(lab.LabError, match=r"only simulates.*lab check.*nvcc"):
        program_text(Source("k.cu", PROGRAM))


def test_the_manuals_example_is_checked_as_it_says():
    page = (Path(__file__).parents[2] / "docs/cuda.md").read_text(encoding="utf-8")
    text, shown = re.search(r"```cuda\n(.*?)```.*?\$ lab check [^\n]*\n[^\n]*\n([^\n]*)", page, re.DOTALL).groups()
    assert str(lab.check(text).findings[0]).startswith(shown.removesuffix(" ..."))


@pytest.mark.parametrize("seed", range(int(os.environ.get("LAB_MUTATION_SEEDS", "4"))))
def test_a_mutated_file_always_gets_a_report(seed):
    choose, kinds = random.Random(seed), set()
    for _ in range(30):
        text = mutated(PROGRAM, choose)
        try:
            report = check(text, n=70, groups=2, ticks=4000)
        except lab.LabError as error:  # The mutation took away the kernel's name, or the meaning of a parameter.
            assert "fault in the lab" not in str(error) and "crashed" not in str(error), text
            continue
        assert "crashed" not in str(report), text
        kinds |= {finding.kind for finding in report.findings}
    assert {"compile-error"} <= kinds <= set(KINDS)
