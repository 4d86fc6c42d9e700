"""What the lab reads from a kernel with no options: means, faulty softmaxes, and a size that the host defines."""

import pytest

import lab
from tests.kernels import changed, summary

MEAN = """__global__ void squares(const float *a, const float *b, float *parts, int n) {
    __shared__ float sum;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x == 0) sum = 0;
    __syncthreads();
    if (i < n) atomicAdd(&sum, (a[i] - b[i]) * (a[i] - b[i]));
    __syncthreads();
    if (threadIdx.x == 0) parts[blockIdx.x] = sum;
}
__global__ void finish(const float *parts, float *out, int count, int n) {
    float sum = 0;
    for (int k = 0; k < count; k++) sum += parts[k];
    *out = sum / n;
}
void solve(const float *a, const float *b, float *out, int n) {
    float *parts;
    int blocks = (n + 127) / 128;
    cudaMalloc(&parts, blocks * sizeof(float));
    squares<<<blocks, 128>>>(a, b, parts, n);
    finish<<<1, 1>>>(parts, out, blocks, n);
}"""
SHARES = """__global__ void mean(const float *x, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = i < n ? x[i] : 0;
    for (int d = 16; d; d /= 2) v += __shfl_down_sync(~0u, v, d);
    if (threadIdx.x % 32 == 0) atomicAdd(out, v * (1.0f / n));
}"""
ROW_MEANS = """kernel void means(global const float *x, global float *out, int height, int width) {
    int r = get_global_id(0);
    float sum = 0;
    for (int c = 0; r < height && c < width; c++) sum += x[r * width + c];
    if (r < height) out[r] = sum / width;
}"""
SOFTMAX = """__global__ void softmax(const float *x, float *y, int width) {
    x += blockIdx.x * width, y += blockIdx.x * width;
    float sum = 0;
    for (int c = threadIdx.x; c < width; c += 32) sum += expf(x[c]);
    for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
    for (int c = threadIdx.x; c < width; c += 32) y[c] = expf(x[c]) / sum;
}
void solve(const float *x, float *y, int height, int width) { softmax<<<height, 32>>>(x, y, width); }"""
LONG_SOFTMAX = """__global__ void add(const float *x, float *sum, int n) {
    int i = blockIdx.x * 2 * blockDim.x + threadIdx.x;
    for (int k = i; k < n && k < i + 2 * blockDim.x; k += blockDim.x) atomicAdd(sum, expf(x[k]));
}
__global__ void divide(const float *x, const float *sum, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = expf(x[i]) / *sum;
}
void solve(const float *x, float *y, int n) {
    float *sum;
    cudaMalloc(&sum, 4);
    cudaMemset(sum, 0, 4);
    add<<<(n + 127) / 128, 64>>>(x, sum, n);
    divide<<<(n + 63) / 64, 64>>>(x, sum, y, n);
}"""
TREE = """kernel void tree(global const int *x, global int *parts, int n) {
    local int cells[ITEMS];
    int me = get_local_id(0);
    cells[me] = get_global_id(0) < n ? x[get_global_id(0)] : 0;
    for (int half_ = ITEMS / 2; half_ > 0; half_ /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < half_) cells[me] += cells[me + half_];
    }
    if (me == 0) parts[get_group_id(0)] = cells[0];
}"""


@pytest.mark.parametrize(("text", "holds"), [
    (MEAN, "the mean of (a - b) * (a - b)"), (SHARES, "the mean of x"), (ROW_MEANS, "the mean of each row of x"),
    (SOFTMAX, "softmax"), (LONG_SOFTMAX, "softmax"),
])  # fmt: skip
def test_a_right_result_is_checked(text, holds):
    report = lab.check(text)
    assert report.status == "pass" and holds in report.comparison.reason


def test_a_sum_that_is_divided_by_the_number_of_blocks_is_a_wrong_mean():
    report = lab.check(changed(MEAN, ("sum / n", "sum / count")))
    assert summary(report) == [("wrong-value", 13)] and "divisor" in report.findings[0].message


@pytest.mark.parametrize("result", ["sum / 2", "0.001f * sum", "sum / (n - 1)", "n / sum", "sqrtf(sum / n)"])
def test_no_other_formula_is_taken_for_a_mean(result):
    assert lab.check(changed(MEAN, ("sum / n", result))).status == "not checked"


def test_a_softmax_whose_lanes_have_only_parts_of_the_sum_is_wrong():
    assert lab.check(changed(SOFTMAX, ("shfl_xor", "shfl_down"))).result == "wrong"


def test_a_softmax_that_is_right_only_with_one_block_is_wrong():
    assert (
        lab.check(changed(LONG_SOFTMAX, ("blockIdx.x * 2 * blockDim.x", "blockIdx.x * blockDim.x"))).result == "wrong"
    )


def test_products_on_a_second_line_do_not_make_a_sum_seem_not_associative():
    text = """__global__ void dot(const int *a, const int *b, int *out, int n) {
        int i = 2 * (blockIdx.x * blockDim.x + threadIdx.x), sum = 0;
        if (i + 1 < n) sum = a[i] * b[i] + a[i + 1] * b[i + 1];
        if (n % 2 && threadIdx.x == 0) sum += a[n - 1] * b[n - 1];
        atomicAdd(out, sum);
    }
    void solve(const int *a, const int *b, int *out, int n) { dot<<<(n + 127) / 128, 64>>>(a, b, out, n); }"""
    assert lab.check(text).findings[0].kind == "repeated-input"


@pytest.mark.parametrize(("options", "size"), [({}, "64"), ({"group_size": 16}, "16")])
def test_an_undefined_length_of_a_local_array_is_taken_for_the_group_size(options, size):
    report = lab.check(TREE, **options)
    assert report.status == "pass" and any("does not define ITEMS" in note for note in report.notes)
    assert report.description["defines"] == {"ITEMS": size} and lab.check(TREE, launch=report.description).ok


def test_a_finding_says_that_it_rests_on_that_length():
    (finding,) = lab.check(changed(TREE, ("barrier(CLK_LOCAL_MEM_FENCE);", ""))).findings
    assert finding.kind == "race" and finding.message.startswith("with ITEMS as 64")


def test_no_other_name_is_guessed():
    report = lab.check(changed(TREE, (": 0;", ": NOTHING;")), defines={"ITEMS": 32})
    assert summary(report) == [("unsupported", 4)] and "-D NOTHING=" in report.findings[0].message
    assert lab.check(changed(TREE, (": 0;", ": NOTHING;"))).outcome == "incomplete"


def test_a_length_may_be_a_multiple_of_the_group_size():
    assert lab.check(changed(TREE, ("cells[ITEMS]", "cells[2 * ITEMS + 1]"), ("ITEMS / 2", "get_local_size(0) / 2"))).ok


def test_a_scan_that_indexes_local_memory_by_the_global_id_is_for_one_group():
    text = """kernel void scan(global int *x, local int *cells, int n) {
        int i = get_global_id(0);
        cells[i] = i < n ? x[i] : 0;
        for (int step = 1; step < get_local_size(0); step *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int before = get_local_id(0) >= step ? cells[i - step] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            cells[i] += before;
        }
        if (i < n) x[i] = cells[i];
    }"""
    report = lab.check(text)
    assert report.status == "pass" and "indexed by the global id" in str(report) and max(report.coverage.sizes) == 64
    assert not lab.check(text, "inclusive-scan").ok
