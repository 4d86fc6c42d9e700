"""A kernel that nothing launches, and that asks for a second dimension, is launched in two."""

import pytest

import lab
from tests.kernels import changed, summary

COLUMNS = """__global__ void columns(const int *a, int *out, int height, int width) {
    int c = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y * blockDim.y + threadIdx.y;
    if (r < height && c < width) atomicAdd(&out[c], a[r * width + c]);
}"""
TILED = """__global__ void total(const int *a, int *out, int height, int width) {
    __shared__ int tile[16][17];
    int c = blockIdx.x * 16 + threadIdx.x, r = blockIdx.y * 16 + threadIdx.y, sum = 0;
    tile[threadIdx.y][threadIdx.x] = r < height && c < width ? a[r * width + c] : 0;
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += tile[k][threadIdx.x];
    if (threadIdx.y == 0) atomicAdd(out, sum);
}"""
PARTS_OF_ROWS = """kernel void parts(global const int *a, global int *out, int width) {
    int c = get_global_id(0), r = get_global_id(1), sum = work_group_reduce_add(c < width ? a[r * width + c] : 0);
    if (get_local_id(0) == 0) out[r * get_num_groups(0) + get_group_id(0)] = sum;
}"""
ROWS_FIRST = """__attribute__((reqd_work_group_size(8, 4, 1)))
kernel void largest(global const int *a, global int *out, int height, int width) {
    int r = get_global_id(0), c = get_global_id(1);
    if (r < height && c < width) atomic_max(out + r, a[r * width + c]);
}"""
PRODUCT = """kernel void product(global const int *a, global const int *b, global int *c, int m, int n, int inner) {
    int i = get_global_id(1), j = get_global_id(0), sum = 0;
    if (i >= m || j >= n) return;
    for (int k = 0; k < inner; k++) sum += a[i * inner + k] * b[k * n + j];
    c[i * n + j] = sum;
}"""


@pytest.mark.parametrize(
    ("text", "group", "holds"),
    [
        (COLUMNS, [64, 1], "the sum of each column of a"),
        (TILED, [16, 16], "holds the sum of a"),
        (PARTS_OF_ROWS, [64, 1], "partial results"),
        (ROWS_FIRST, [8, 4], "the maximum of each row of a"),
    ],
)
def test_a_right_kernel_passes_under_the_description_that_is_shown(text, group, holds):
    report = lab.check(text)
    assert report.status == "pass" and holds in report.comparison.reason
    assert report.description["launches"][0]["group_size"] == group
    assert lab.check(text, launch=report.description).status == "pass"


def test_a_race_between_rows_is_found():
    report = lab.check(changed(COLUMNS, ("atomicAdd(&out[c], a[r * width + c])", "out[c] += a[r * width + c]")))
    assert summary(report) == [("race", 3)]


def test_a_race_between_the_rows_of_a_tile_is_found():
    assert summary(lab.check(changed(TILED, ("__syncthreads();", ""))))[0] == ("race", 6)


def test_each_of_two_matrices_gets_its_own_size():
    assert lab.check(PRODUCT).ok


def test_a_launch_in_fewer_dimensions_than_the_kernel_has_says_so():
    text = """kernel void flat(global const int *a, global int *out, int n) {
        int i = get_global_id(1) * get_global_size(0) + get_global_id(0);
        if (i < n) atomic_add(out, a[i]);
    }"""
    report = lab.check(text)
    assert report.status == "pass" and "launches in more dimensions" in str(report.coverage)


def test_a_group_is_a_column_if_the_kernel_asks_only_about_that():
    text = """kernel void parts(global const int *a, global int *out, local int *cells) {
        int me = get_local_id(1), size = get_local_size(1);
        cells[me] = a[get_global_id(0) * get_global_size(1) + get_global_id(1)];
        for (int step = size / 2; step; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (me < step) cells[me] += cells[me + step];
        }
        if (me == 0) out[get_global_id(0) * get_num_groups(1) + get_group_id(1)] = cells[0];
    }"""
    report = lab.check(text)
    assert report.status == "pass" and report.description["launches"][0]["group_size"] == [1, 64]
    assert lab.check(text, "partials").status == "pass"
    assert lab.check(changed(text, ("barrier(CLK_LOCAL_MEM_FENCE);", ""))).findings[0].kind == "race"
