"""A check takes its launches from the file's own host code."""

import pytest

import lab
from lab.cli import main
from lab.hosts.followed import follow
from lab.plan import Source
from tests.kernels import changed, summary

FOLD = """__global__ void fold(const float *src, float *dst, int count) {
    extern __shared__ float cell[];
    unsigned me = threadIdx.x, at = blockIdx.x * blockDim.x + me;
    cell[me] = at < count ? src[at] : 0.0f;
    __syncthreads();
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        if (me < half) cell[me] += cell[me + half];
        __syncthreads();
    }
    if (me == 0) dst[blockIdx.x] = cell[0];
}
"""
PROGRAM = (
    FOLD
    + """#include <chrono>
#include <iostream>
#include <random>
#include <vector>
#include "course.h"
int main(int argc, char **argv) {
    const int n = 1 << 24, threads = 256, blocks = (n + threads - 1) / threads;
    std::vector<float> values, partials(blocks);
    std::mt19937 engine(std::random_device{}());
    std::uniform_real_distribution<float> draw(0, 1);
    for (int i = 0; i < n; i++) values.push_back(draw(engine));
    float *in, *out;
    CHECK(cudaMalloc(&in, values.size() * sizeof(float)));
    CHECK(cudaMalloc(&out, blocks * sizeof(float)));
    CHECK(cudaMemcpy(in, values.data(), n * sizeof(float), cudaMemcpyHostToDevice));
    CourseTimer timer; timer.start(); auto start = std::chrono::steady_clock::now();
    for (int turn = 0; turn < 1000; turn++) fold<<<blocks, threads, threads * sizeof(float)>>>(in, out, n);
    CHECK(cudaMemcpy(partials.data(), out, blocks * sizeof(float), cudaMemcpyDeviceToHost));
    double total = 0, expected = 0;
    for (int b = 0; b < blocks; b++) total += partials[b];
    for (float value : values) expected += value;
    if (std::abs(total - expected) > 1) { std::cerr << "wrong" << std::endl; return 1; }
    std::cout << total << " in " << (std::chrono::steady_clock::now() - start).count() << timer.ms() << "\\n";
}
"""
)
SMALL = changed(PROGRAM, ("1 << 24", "5000"))


def shapes(body, before="", parameters="const float *src, float *dst"):
    """Of each launch: its threads, its block and its shared bytes. Or why there are none."""
    text = f"{FOLD}{before}\nvoid run({parameters}) {{ {body} }}"
    found = follow(Source("k.cu", text))
    launches = [(*own.global_size, *own.local_size, own.shared_bytes) for part in found for own in part.launches]
    return found[0].reason or launches


def cases(text, **options):
    source = Source("k.cu", text)
    return [part.job.cases(source) for part in follow(source, **options)]


@pytest.mark.parametrize(
    ("before", "body", "expected"),
    [
        ("", "int t = 32; t *= 2; fold<<<4, t, t << 2>>>(src, dst, 256);", (256, 64, 256)),
        ("cudaStream_t s;", "dim3 b{32}; cudaStreamCreate(&s); fold << <1, b, 128, s >> >(src, dst, 9);",
         (32, 32, 128)),
        ("", "hipLaunchKernelGGL(fold, dim3(2), dim3(64), 256, 0, src, dst, 128); hipDeviceSynchronize();",
         (128, 64, 256)),
        ("", "int n = 100; void *a[] = {&src, &dst, &n}; cudaLaunchKernel((void *)fold, 4, 32, a, 128);",
         (128, 32, 128)),
        ("", "fold<<<ceil(100 / 32.0), 1 << (int)log2f(40), 128>>>(src, dst, 100);", (128, 32, 128)),
        ("", "int n = 0; for (long i = 9; i < 30000009; i += 3) n++; fold<<<n / 5000000, 32, 128>>>(src, dst, 64);",
         (64, 32, 128)),
        ("", 'if (!fopen("x", "r")) return; if (rand() % 2) puts("a"); fold<<<1, 32, 128>>>(src, dst, 9);',
         (32, 32, 128)),
        ("struct Shape { int t; Shape() : t(64) {} virtual int bytes() { return 4 * t; } } shape;",
         "Shape *s = &shape; auto k = fold; [&] { k<<<1, s->t, s->bytes()>>>(src, dst, 9); }();", (64, 64, 256)),
    ],
)  # fmt: skip
def test_a_launch_has_the_numbers_that_the_host_computes(before, body, expected):
    assert shapes(body, before) == [expected]


@pytest.mark.parametrize(
    ("host", "kind", "words"),
    [
        ("fold<<<count / 128, 128, 512>>>(src, dst, count);", "missed-input", "with count = 129, which fills no whole"),
        ("void *a[] = {&src, &dst, &count}; cudaLaunchKernel((void *)fold, count / 64, 64, a, 256);",
         "missed-input", "with count = 65,"),
        ("fold<<<(count + wide - 1) / wide, wide>>>(src, dst, count);", "out-of-bounds", "0 bytes of dynamic shared"),
        ("fold<<<96, 128, 512>>>(src, mid, 96 * 128); fold<<<1, 96, 384>>>(mid, dst, 96);", "missed-input", "4,096"),
        ("int b = (count + 63) / 64; fold<<<b, 64, 256>>>(src, mid, count); fold<<<1, 64, 256>>>(mid, dst, b);",
         "missed-input", "with count = 6,151"),
    ],
)  # fmt: skip
def test_a_fault_of_the_launch_is_found_with_no_options(host, kind, words):
    report = lab.check(f"{FOLD}void run(const float *src, float *mid, float *dst, int count, int wide) {{ {host} }}")
    assert report.findings[0].kind == kind and words in report.findings[0].message


@pytest.mark.parametrize(
    "text",
    [
        """__global__ void climb(int *v, int gap) { int r = (threadIdx.x + 1) * 2 * gap - 1; v[r] += v[r - gap]; }
        void run(int *v) { for (int gap = 1; gap < 512; gap *= 2) climb<<<1, 256 / gap>>>(v, gap); }""",
        """__global__ void rows(const float *src, float *dst, int height, int width) {
            if (threadIdx.x >= height) return;
            float all = 0;
            for (int c = 0; c < width; c++) all += src[threadIdx.x * width + c];
            dst[threadIdx.x] = all; }
        void run(const float *src, float *dst) { rows<<<1, 64>>>(src, dst, 20, 10); }""",
        """__global__ void by_warps(float *dst, const float *src, int slot_len) {
            __shared__ float lead[32];
            float mine = src[blockIdx.x * blockDim.x + threadIdx.x];
            for (int gap = 16; gap > 0; gap /= 2) mine += __shfl_down_sync(~0u, mine, gap);
            if (threadIdx.x % 32 == 0) lead[threadIdx.x / 32] = mine;
            __syncthreads();
            if (threadIdx.x) return;
            for (int w = 1; w < slot_len; w++) mine += lead[w];
            dst[blockIdx.x] = mine; }
        void run(float *dst, const float *src) { by_warps<<<8, 256>>>(dst, src, 8); }""",
        """__global__ void top(const int *src, int *best, int n) {
            if (threadIdx.x < n) atomicMax(best, src[threadIdx.x]); }
        void run(const int *src, int *best) { top<<<1, 64>>>(src, best, 50); }""",
    ],
    ids=["levels", "rows", "a constant", "a start that the caller gives"],
)
def test_a_number_that_is_no_count_raises_no_alarm(text):
    assert lab.check(text).status == "pass"


def test_a_launch_gives_a_norm_its_epsilon():
    text = """__global__ void scale(float *dst, const float *src, float eps, int width) {
        const float *row = src + blockIdx.x * width;
        float sq = row[threadIdx.x] * row[threadIdx.x];
        for (int gap = 8; gap > 0; gap /= 2) sq += __shfl_xor_sync(~0u, sq, gap);
        sq = __shfl_sync(~0u, sq, 0);
        dst[blockIdx.x * width + threadIdx.x] = row[threadIdx.x] * rsqrtf(sq / width + eps); }
    void run(float *dst, const float *src) { scale<<<4, 32>>>(dst, src, 1e-5f, 32); }"""
    assert lab.check(text).outcome == "finding"
    assert lab.check(changed(text, ("gap = 8", "gap = 16"))).status == "pass"


def test_a_real_main_is_checked_small_and_large_and_says_so():
    report = lab.check(PROGRAM)
    assert report.status == "pass" and [own.kernel for own in report.trace.plan.launches] == ["fold", "host_loop"]
    assert report.coverage.sizes == {2**12, 2**21} and "the file's own 16,777,216 elements" in str(report.coverage)


@pytest.mark.parametrize(
    ("old", "new", "kind", "line"),
    [
        ("b < blocks; b++", "b < blocks - 1; b++", "missed-input", 31),
        ("b < blocks; b++", "b <= blocks; b++", "uninitialised-read", 31),
        ("total += partials[b]", "total += out[b]", "invalid-access", 31),
        ("&out, blocks * sizeof(float)", "&out, blocks", "out-of-bounds", 25),
        ("(in, out, n)", "(values.data(), out, n)", "invalid-access", 28),
        ("threads = 256", "threads = 2048", "invalid-launch", 28),
    ],
)
def test_a_fault_of_the_host_has_the_hosts_line(old, new, kind, line):
    assert summary(lab.check(changed(SMALL, (old, new))))[0] == (kind, line)


def test_a_fault_that_only_the_files_own_size_has_is_found():
    second = "fold<<<1, 256, 1024>>>(out, in, blocks); CHECK(cudaMemcpy(partials.data(), in, 4"
    text = changed(
        PROGRAM,
        ("1 << 24", "1 << 17"),
        ("CHECK(cudaMemcpy(partials.data(), out, blocks * sizeof(float)", second),
        ("for (int b = 0; b < blocks; b++) total += partials[b];", "total = partials[0];"),
    )
    assert "with 131,072 elements" in lab.check(text).findings[0].message
    assert lab.check(text, n=2**16).status == "pass"


@pytest.mark.parametrize(
    ("loop", "op"),
    [
        ("total = std::max<double>(total, partials[b]);", "b > a"),
        ("if (partials[b] < total) total = partials[b];", "b < a"),
        ("total = fmax(total, partials[b]);", "b > a"),
        ("{ if (partials[b] < 0) break; total += partials[b]; }", None),
        ("total += partials[b] * partials[b];", None),
    ],
)
def test_a_loop_of_the_host_is_taken_for_what_it_is_or_left_alone(loop, op):
    ((case,),) = cases(changed(SMALL, ("total += partials[b];", loop)))
    loops = [(op in own.source.text, own.args[2]) for own in case.plan.launches[1:] if op]
    assert len(case.plan.launches) == 1 + bool(op) and loops == [(True, 20)] * bool(op)


def test_a_size_from_the_command_line_is_swept_and_an_option_beats_it():
    text = changed(PROGRAM, ("const int n = 1 << 24,", "if (argc != 2) exit(1); const int n = atoi(argv[1]),"))
    (swept,), (stated,) = cases(text), cases(text, n=77)
    assert [case.plan.buffer("in").size for case in swept] == [512, 2048, 257, 1277, 37, 6151, 2**17]
    assert [case.plan.buffer("in").size for case in stated] == [77]


def test_kernels_that_a_program_tries_in_turn_get_a_verdict_each():
    other = FOLD.replace("fold", "racy").replace("        __syncthreads();\n", "")
    host = """int main(int argc, char **argv) {
        float *in, *out, host[512] = {1, 2, 3}; cudaMalloc(&in, sizeof host); cudaMalloc(&out, 8);
        cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
        for (auto kernel : {fold, racy}) { kernel<<<2, 256, 1024>>>(in, out, 512);
            cudaMemcpy(host, out, 8, cudaMemcpyDefault); }
    }"""
    report = lab.check(FOLD + other + host)
    assert [(own.kernels, own.status) for own in report.checks] == [(("fold",), "pass"), (("racy",), "fail")]


def test_the_vectors_of_thrust_are_followed():
    host = """#include <thrust/device_vector.h>
    int main() {
        thrust::device_vector<float> in(1000, 1), out(4);
        fold<<<1000 / 256, 256, 1024>>>(
            thrust::raw_pointer_cast(in.data()), thrust::raw_pointer_cast(out.data()), 1000);
        return thrust::reduce(in.begin(), in.end()) != thrust::reduce(out.begin(), out.end());
    }"""
    assert lab.check(FOLD + host).findings[0].kind == "missed-input"


def test_a_header_that_is_named_like_one_of_the_labs_does_not_stop_the_following():
    text = f'{FOLD}#include "my_device.hpp"\nvoid run(float *a, float *b) {{ fold<<<2, 32>>>(a, b, 64); }}'
    assert summary(lab.check(text))[0] == ("out-of-bounds", 13)


def test_indices_are_the_hosts_own_and_no_guess():
    text = """__global__ void place(const float *from, const int *where, float *to) {
        int i = blockIdx.x * 100 + threadIdx.x; to[where[i]] = from[i]; }
    int main() {
        float *from, *to; int *where;
        cudaMallocManaged(&from, 4000); cudaMallocManaged(&to, 4000); cudaMallocManaged(&where, 4000);
        for (int i = 0; i < 1000; i++) from[i] = rand(), where[i] = i * STEP % 1000;
        place<<<10, 100>>>(from, where, to); cudaDeviceSynchronize(); printf("%f", to[0]);
    }"""
    assert lab.check(text, defines={"STEP": 7}).ok
    assert lab.check(text, defines={"STEP": 5}).findings[0].kind == "race"
    assert "may still run" in str(lab.check(changed(text, ("cudaDeviceSynchronize();", "")), defines={"STEP": 7}))


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("float *in, *out;", "float *in, *out; int broken = nullptr;", "cannot compile it"),
        ("double total", "while (partials[0] > 1) fold<<<1, 32, 128>>>(out, in, 9);\ndouble total",
         "what a kernel computes"),
    ],
)  # fmt: skip
def test_a_main_that_cannot_be_followed_is_incomplete_and_its_kernels_are_checked(old, new, reason, tmp_path, capsys):
    (path := tmp_path / "sum.cu").write_text(changed(SMALL, (old, new)))
    assert main(["check", str(path)]) == 3
    said = " ".join(capsys.readouterr().out.split())
    assert reason in said and "lab watch sum.cu" in said and "partial results" in said


def test_a_description_gets_a_templates_arguments_from_the_files_launch():
    text = """template <class T, int K> __global__ void fill(T *out) { out[threadIdx.x] = K; }
    void run(short *out) { fill<short, 3 + 4><<<1, 2>>>(out); }"""
    buffers = {"out": {"role": "output", "dtype": "int16", "shape": 2}}
    launch = {"buffers": buffers, "launches": [{"groups": 1, "group_size": 2, "args": ["out"]}]}
    assert lab.check(text, launch=launch).trace.recording.outputs["out"].tolist() == [7, 7]


ADDING = """__global__ void add(const float *x, float *out) { atomicAdd(out, x[threadIdx.x]); }
void solve(const float *x, float *out) {
    cudaMemset(out, 0, sizeof(float));
    add<<<1, 64>>>(x, out);
}"""


@pytest.mark.parametrize(("value", "is_odd"), [("0", False), ("1", True), ("-1e30f", True), ("0x7f", False)])
def test_a_memset_of_a_number_gets_a_note(value, is_odd):
    notes = lab.check(changed(ADDING, ("out, 0,", f"out, {value},"))).notes
    assert any("On line 3, cudaMemset sets bytes" in note for note in notes) == is_odd


def test_a_kernel_that_takes_a_lambda_is_no_compile_error():
    text = """template <class F> __global__ void each(F f) { f(threadIdx.x); }
    int main() { int *x; cudaMalloc(&x, 128); each<<<1, 32>>>([=] __device__ (int i) { x[i] = i; }); }"""
    report = lab.check(text)
    assert report.outcome == "incomplete" and all("takes a lambda" in own.message for own in report.findings)


def test_a_finding_has_its_kernel_even_if_the_run_is_too_large_to_keep():
    text = """__global__ void first(float *x) { x[blockIdx.x * blockDim.x + threadIdx.x] += 1; }
    __global__ void second(float *x, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; x[i] += x[n - 1]; }
    void solve(float *x, int n) { first<<<n / 256, 256>>>(x); second<<<n / 256, 256>>>(x, n); }"""
    report = lab.check(text, n=2**19 + 256, repair_seconds=0)
    assert report.trace is None and [(own.kind, own.kernel) for own in report.findings] == [("race", "second")]


def test_the_coverage_has_only_the_hosts_own_block_sizes():
    text = changed(ADDING, ("cudaMemset(out, 0, sizeof(float))", "cudaMemcpy(out, x, 4, cudaMemcpyDeviceToDevice)"))
    assert lab.check(text).coverage.group_sizes == {64}


WHOLE = (
    FOLD
    + """int main() {
    float in[256] = {1, 2, 3}, out[4], *d_in, *d_out;
    cudaMalloc(&d_in, 256 * sizeof(float));
    cudaMalloc(&d_out, 4 * sizeof(float));
    cudaMemcpy(d_in, in, 256 * sizeof(float), cudaMemcpyHostToDevice);
    fold<<<4, 64, 64 * sizeof(float)>>>(d_in, d_out, 256);
    cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost);
}"""
)


@pytest.mark.parametrize(("changes", "found", "words"), [
    ([("64 * sizeof(float)>>>", "64>>>")], ("out-of-bounds", 17), "gives 64 bytes of dynamic shared memory"),
    ([("&d_in, 256 * sizeof(float)", "&d_in, 256"), ("in, 256 * sizeof(float)", "in, 256")], ("out-of-bounds", 14),
     "the allocation covers 256 bytes"),
    ([("in, 256 * sizeof(float), cuda", "in, 512, cuda")], ("uninitialised-read", 16), "only 512 of the 1,024 bytes"),
    ([("cudaMemcpy(d_in, in, 256 * sizeof(float), cudaMemcpyHostToDevice);", "")], ("uninitialised-read", 14),
     "d_in is allocated here, and never cleared or filled"),
    ([("cell[me] = at", "cell[me + 1] = at")], ("out-of-bounds", 4), "cell[64]"),
])  # fmt: skip
def test_a_fault_is_blamed_on_the_line_that_causes_it(changes, found, words):
    report = lab.check(changed(WHOLE, *changes), repair_seconds=0)
    assert summary(report)[0] == found and words in report.findings[0].message
