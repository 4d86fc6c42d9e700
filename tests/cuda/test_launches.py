"""What a device would refuse to start or to do, and launches in which the whole grid meets."""

import pytest

import lab
from lab.classroom import mark
from lab.classroom.loading import as_exercise
from lab.runs.trace import Trace
from lab.simulator import Schedule, SourceError, record
from tests.cuda.running import found, run, traced
from tests.kernels import summary

SUMS = """__global__ void {bounds} sums(const float *in, float *out, int n) {{
    extern __shared__ float s[]; {more}
    const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    s[t] = i < n ? in[i] : 0; __syncthreads();
    for (int by = blockDim.x / 2; by; by /= 2) {{ if (t < by) s[t] += s[t + by]; __syncthreads(); }}
    if (t == 0) out[blockIdx.x] = s[0];
}}
__global__ void other() {{}}
void launch(const float *in, float *out, int n, int most, int bytes) {{ auto chosen = sums; {host} }}
"""
OPT_IN = "cudaFuncSetAttribute({}, cudaFuncAttributeMaxDynamicSharedMemorySize, {});"
LARGE = "sums<<<4, 64, 96 * 1024>>>(in, out, n);"
BOUND = "__launch_bounds__(32)"


def check(host="", bounds="", more="", **options):
    return lab.check(SUMS.format(host=host, bounds=bounds, more=more), "partials", kernel="sums", n=100, **options)


@pytest.mark.parametrize(
    ("given", "line", "words"),
    [
        ({"host": "sums<<<4, 64, 256>>>(in, out, n);", "bounds": BOUND}, 9, "__launch_bounds__ of sums allow 32"),
        ({"group_size": 64, "bounds": BOUND}, 1, "__launch_bounds__"),
        ({"group_size": 2048}, 1, "CUDA allows 1,024"),
        ({"host": "sums<<<4, dim3(64, 32), 256>>>(in, out, n);"}, 9, "2,048 threads"),
        ({"host": "sums<<<4, dim3(1, 1, 65), 256>>>(in, out, n);"}, 9, "along z, and CUDA allows 64"),
        ({"host": "sums<<<dim3(1, 65536), 64, 256>>>(in, out, n);"}, 9, "along y, and CUDA allows 65,535"),
        ({"host": LARGE}, 9, "cudaFuncSetAttribute(sums, "),
        ({"scratch": 12289}, 1, "49,156 bytes"),
        ({"scratch": 12288, "more": "__shared__ int one; one = 1;"}, 1, "may have 49,148"),
        ({"host": OPT_IN.format("other", 98304) + LARGE}, 9, "may have 49,152"),
        ({"host": OPT_IN.format("sums", "64 << 10") + LARGE}, 9, "may have 65,536"),
        ({"host": OPT_IN.format("sums", "most") + LARGE.replace("96", "300")}, 9, "no device"),
    ],
)
def test_a_launch_that_a_device_refuses(given, line, words):
    report = check(**given)
    assert summary(report) == [("invalid-launch", line)] and words in report.findings[0].message


@pytest.mark.parametrize(
    "given",
    [
        {"bounds": BOUND},
        {"bounds": BOUND, "host": "\n#define BLOCK_SIZE 256\n"},
        {"scratch": 12288},
        {"host": OPT_IN.format("sums", "96 * 1024") + LARGE},
        {"host": OPT_IN.format("(const void *)chosen", "bytes") + LARGE},
        {"host": "sums<<<4, 64, 40000>>>(in, out, n);", "group_size": 128},
    ],
)
def test_a_launch_within_the_limits_runs_and_so_does_every_guess(given):
    assert check(**given).status == "pass"


def test_a_plan_is_held_to_the_limits_too():
    with pytest.raises(SourceError) as raised:
        run("*out = 1;", threads=(1, 1, 65))
    assert raised.value.kind == "invalid-launch"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("int x = 0; atomicAdd(&x, 1); *out = x;", "an atomic on x, a local variable"),
        ("int x[2] = {}; atomicMax(t ? out : x + 1, 1);", "an atomic on x[1]"),
        ("table[t] = 1;", "writes table[0], which is in constant memory"),
        ("atomicAdd(table + 1, 1);", "updates table[1], which is in constant memory"),
    ],
)
def test_an_access_that_its_memory_does_not_allow(body, words):
    (finding,) = traced(body, "__constant__ int table[2];").findings
    assert (finding.kind, finding.line) == ("out-of-bounds", 3) and words in finding.message


@pytest.mark.parametrize("header", ["cuda_common.h", "math_utils.h", "cuda/helpers.cuh"])
def test_a_missing_header_that_is_named_like_the_toolkits_gets_its_note(header):
    (note,) = check(host=f'\n#include "{header}"\n#include <cuda_runtime.h>\n').notes
    assert f"{header} was not found" in note


@pytest.mark.parametrize("addition", ["__any(0)", "std::max(0, -1)"])
def test_an_answer_must_build_with_nvccs_defaults(addition):
    exercise = as_exercise("any-length-sum")
    text = """#include <algorithm>
    #define BLOCK_SIZE 64
    __global__ void block_sums(const int *in, int *partials, int n) {
        __shared__ int s[BLOCK_SIZE];
        const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
        s[t] = (i < n ? in[i] : 0) + ZERO; __syncthreads();
        for (int by = blockDim.x / 2; by; by /= 2) { if (t < by) s[t] += s[t + by]; __syncthreads(); }
        if (t == 0) partials[blockIdx.x] = s[0];
    }"""
    old = text.replace("ZERO", addition)
    report = lab.check(old, "partials", n=100)
    assert report.ok and "On line 6" in report.notes[0] and "nvcc" in report.notes[0]
    verdict = mark(exercise, old, language="cuda")
    assert (verdict.score, summary(verdict)) == (0, [("compile-error", 6)])
    assert mark(exercise, text.replace("ZERO", "0"), language="cuda").ok


GRID = "auto grid = cooperative_groups::this_grid(); const int i = grid.thread_rank();\n"
ROTATE = GRID + "out[i] = i; for (int k = 0; k < 2; k++) { grid.sync(); int x = out[(i + 5) % 12];\n%s out[i] = x; }"


@pytest.mark.parametrize(
    "schedule",
    [
        Schedule(),
        Schedule(order="reverse", resident=1),
        Schedule(order="seeded", together=False),
        Schedule(interleaved=True, resident=2),
    ],
)
def test_a_sync_of_the_grid_orders_memory_in_every_schedule(schedule):
    plan = traced(ROTATE.replace("%s", "grid.sync();"), threads=4, blocks=3).recording.plan
    trace = Trace(record(plan, schedule))
    assert trace.findings == [] and trace.recording.outputs["out"].tolist() == [(i + 10) % 12 for i in range(12)]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (ROTATE.replace("%s", "__syncthreads();"), [("race", 5)]),
        (GRID + "if (blockIdx.x) grid.sync();", [("barrier-divergence", 4)]),
        (GRID + "if (t) grid.sync();", [("barrier-divergence", 4)]),
        (GRID + "if (i >= 8) return; grid.sync();", [("barrier-divergence", 4)]),
        (GRID + "if (i >= 10) return; grid.sync();", []),
        (GRID + "if (blockIdx.x) { out[i] = 1; grid.sync(); }\nelse { grid.sync(); out[i] = out[i + 4]; }", []),
        (GRID + "grid.sync(); if (!t) { atomicAdd(out, 1); while (atomicAdd(out, 0) < 3) {} }", []),
    ],
)
def test_the_rules_of_a_sync_of_the_grid(body, expected):
    assert found(body, threads=4, blocks=3) == expected


TOTAL = """#include <cooperative_groups.h>
__global__ void total(const int *in, int *out, int n) {
    int sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += in[i];
    if (blockIdx.x + threadIdx.x == 0) *out = 0;
    cooperative_groups::this_grid().sync();
    atomicAdd(out, sum);
}
void launch(const int *in, int *out) { int n = 200; void *args[] = {&in, &out, &n}; %s; }
"""


def test_a_sync_of_the_grid_needs_a_cooperative_launch():
    report = lab.check(TOTAL % "cudaLaunchCooperativeKernel((void *)total, 4, 32, args)", "total", n=200)
    assert report.status == "pass" and report.trace.plan.launches[0].local_size == (32,)
    assert summary(lab.check(TOTAL % "total<<<4, 32>>>(in, out, n)", "total")) == [("invalid-launch", 9)]
