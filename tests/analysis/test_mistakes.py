"""Mistakes in many styles. Each text has «the mistake¦its repair», and marks the line at fault with //!."""

import re

import pytest

import lab

MISTAKES = {}


def mistake(name, kind, words, options, text):
    MISTAKES[name] = kind, words, options, text


mistake("vectors leave a tail", "missed-input", "Nobody reads x[4]", {"task": "total"}, """
kernel void k(global const int *x, global int *sum, const uint count) {
    int4 acc = (int4)(0);
    for (uint v = get_global_id(0); v < count / 4; v += get_global_size(0))
        acc += vload4(v, x); //!
    int mine = acc.x + acc.y + acc.z + acc.w;
    «¦if (get_global_id(0) < count % 4) mine += x[count - 1 - get_global_id(0)];»
    atomic_add(sum, mine);
}""")  # fmt: skip

mistake("a helper's array is used again", "race", "on line 10, with no barrier", {"task": "partials"}, """
float group_sum(float v, local float *tmp) {
    const int me = get_local_id(0);
    tmp[me] = v; //!
    for (int w = get_local_size(0) >> 1; w; w >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < w) tmp[me] += tmp[me + w];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float all = tmp[0];
    «¦barrier(CLK_LOCAL_MEM_FENCE);»
    return all;
}
kernel void k(int len, global float *sums, global float *vals, local float *tmp) {
    int i = 2 * get_global_id(0);
    float even = group_sum(i < len ? vals[i] : 0, tmp);
    float odd = group_sum(i + 1 < len ? vals[i + 1] : 0, tmp);
    if (!get_local_id(0)) sums[get_group_id(0)] = even + odd;
}""")  # fmt: skip

mistake("FLT_MIN as the lowest float", "wrong-identity", "identity of max", {"task": "partials", "op": "max"}, """
#define LOWEST «FLT_MIN¦-FLT_MAX»
kernel void k(global float *best, global const float *v, uint n) {
    local float s[128];
    uint t = get_local_id(0);
    float m = LOWEST; //!
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        if (v[i] > m) m = v[i];
    s[t] = m;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t) return;
    for (uint j = 1; j < 128; ++j) m = fmax(m, s[j]);
    best[get_group_id(0)] = m;
}""")  # fmt: skip

mistake("a barrier for the wrong memory", "race", "CLK_GLOBAL_MEM_FENCE", {"task": "partials"}, """
kernel void k(global int *a, global int *out) {
    size_t g = get_global_id(0), l = get_local_id(0), step = 1;
    do {
        if ((l & (2 * step - 1)) == 0) a[g] += a[g + step]; //!
        barrier(«CLK_LOCAL_MEM_FENCE¦CLK_GLOBAL_MEM_FENCE»);
    } while ((step *= 2) < get_local_size(0));
    if (l == 0) out[get_group_id(0)] = a[g];
}""")  # fmt: skip

mistake("a local sum that starts unset", "uninitialised-read", "does not start at zero", {"task": "total"}, """
kernel void k(global const uint *in, volatile global uint *out, int n) {
    local uint subtotal;
    «¦if (get_local_id(0) == 0) subtotal = 0;»
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_global_id(0) < n) atomic_add(&subtotal, in[get_global_id(0)]); //!
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) atomic_add(out, subtotal);
}""")  # fmt: skip

mistake("chunks overlap", "repeated-input", "the bounds", {"task": "total"}, """
kernel void k(global const int *in, global int *out, int n) {
    int chunk = (n + get_global_size(0) - 1) / get_global_size(0);
    int from = get_global_id(0) * chunk, to = from + chunk, s = 0;
    for (int i = from; i «<=¦<» to && i < n; i++)
        s += in[i]; //!
    atomic_add(out, s);
}""")  # fmt: skip

mistake("a carry is replaced", "missed-input", "in[0..63]", {"task": "inclusive-scan", "n": 200}, """
kernel void k(global const int *in, global int *out, int n) {
    int carry = 0;
    for (int base = 0; base < n; base += get_local_size(0)) {
        int i = base + get_local_id(0), v = i < n ? in[i] : 0;
        int upto = work_group_scan_inclusive_add(v);
        if (i < n) out[i] = carry + upto;
        carry «=¦+=» work_group_reduce_add(v); //!
    }
}""")  # fmt: skip

mistake("the root is not cleared", "wrong-value", "the identity in t[63]", {"task": "exclusive-scan"}, """
#define N 64
kernel void k(global int *d) {
    local int t[N];
    int id = get_local_id(0);
    t[id] = d[id];
    for (int s = 1; s < N; s *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if ((id + 1) % (2 * s) == 0) t[id] += t[id - s];
    }
    if (id == N - 1) t[«0¦id»] = 0;
    for (int s = N / 2; s; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if ((id + 1) % (2 * s) == 0) { int left = t[id - s]; t[id - s] = t[id]; t[id] += left; } //!
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    d[id] = t[id];
}""")  # fmt: skip

mistake("slots of warps that do not exist", "uninitialised-read", "slots[31]", {"task": "total", "group_size": 128}, """
template <typename T> __device__ T warp_total(T v) {
    for (int m = 16; m; m >>= 1) v += __shfl_xor_sync(0xffffffffu, v, m);
    return v;
}
__global__ void k(const float *__restrict__ x, float *y, size_t n) {
    static __shared__ float slots[32];
    const auto i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    float v = warp_total(i < n ? x[i] : 0.f);
    if (threadIdx.x % warpSize == 0) slots[threadIdx.x / warpSize] = v;
    __syncthreads();
    if (threadIdx.x < warpSize) {
        v = warp_total(«slots[threadIdx.x]¦threadIdx.x < blockDim.x / 32 ? slots[threadIdx.x] : 0.f»); //!
        if (threadIdx.x == 0) atomicAdd(y, v);
    }
}""")  # fmt: skip

mistake("the kernel clears its own result", "race", "wipes them out", {"task": "total"}, """
__global__ void k(int n, const int *x, int *y) {
    int i = threadIdx.x + blockIdx.x * blockDim.x;
    «if (i == 0) *y = 0;¦»
    __syncthreads();
    if (i < n) atomicAdd(y, x[i]); //!
}""")  # fmt: skip

mistake("two lanes of a tile add", "repeated-input", "more than once", {"task": "total"}, """
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
__global__ void k(int *sum, const int *in, int n) {
    auto tile = cg::tiled_partition<16>(cg::this_thread_block());
    int i = cg::this_grid().thread_rank();
    int part = cg::reduce(tile, i < n ? in[i] : 0, cg::plus<int>());
    if («threadIdx.x % 8¦tile.thread_rank()» == 0) atomicAdd(sum, part); //!
}""")  # fmt: skip

mistake("a functor returns int", "wrong-value", "to the int32", {"task": "partials"}, """
struct Add { __device__ «int¦float» operator()(float a, float b) const { return a + b; } }; //!
template <class Op> __device__ float fold(float *s, Op op) {
    for (unsigned h = blockDim.x / 2; h; h /= 2) {
        __syncthreads();
        if (threadIdx.x < h) s[threadIdx.x] = op(s[threadIdx.x], s[threadIdx.x + h]);
    }
    return threadIdx.x ? 0 : s[0];
}
__global__ void k(const float *in, float *out, int n) {
    extern __shared__ float s[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    s[threadIdx.x] = i < n ? in[i] : 0;
    float r = fold(s, Add{});
    if (!threadIdx.x) out[blockIdx.x] = r;
}""")  # fmt: skip

mistake("CUB's storage is used again", "race", "on line 7, with no barrier", {"task": "partials"}, """
#include <cub/cub.cuh>
__global__ void k(const int *in, int *out, int n) {
    using Reduce = cub::BlockReduce<int, 128>;
    __shared__ typename Reduce::TempStorage temp;
    int i = blockIdx.x * 256 + threadIdx.x;
    int a = Reduce(temp).Sum(i < n ? in[i] : 0);
    «¦__syncthreads();»
    int b = Reduce(temp).Sum(i + 128 < n ? in[i + 128] : 0); //!
    if (threadIdx.x == 0) out[blockIdx.x] = a + b;
}
void go(int *a, int *b, int n) { k<<<(n + 255) / 256, 128>>>(a, b, n); }""")  # fmt: skip

mistake("floats are compared as integers", "wrong-value", "its bits", {"task": "total", "op": "max"}, """
__device__ void raise_to(float *cell, float v) {
    if («true¦__float_as_int(v) >= 0») atomicMax((int *)cell, __float_as_int(v)); //!
    else atomicMin((unsigned *)cell, __float_as_uint(v));
}
__global__ void k(const float *in, float *top, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) raise_to(top, in[i]);
}""")  # fmt: skip

mistake("a shuffle replaces the value", "missed-input", "only fetches", {"task": "total"}, """
__global__ void k(const double *in, double *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double v = i < n ? in[i] : 0;
    for (int d = 16; d >= 1; d /= 2)
        v «=¦+=» __shfl_down_sync(~0u, v, d); //!
    if ((threadIdx.x & 31) == 0) atomicAdd(out, v);
}""")  # fmt: skip

mistake("two loads with the offset of one", "repeated-input", "is read 2 times", {"task": "partials"}, """
#define T 128
__global__ void k(float *in, float *out, int n) {
    __shared__ float s[T];
    int t = threadIdx.x, i = blockIdx.x * «T¦2 * T» + t;
    s[t] = (i < n ? in[i] : 0) + (i + T < n ? in[i + T] : 0); //!
    for (int h = T / 2; h > 0; h /= 2) { __syncthreads(); if (t < h) s[t] += s[t + h]; }
    if (t == 0) out[blockIdx.x] = s[0];
}""")  # fmt: skip

mistake("the wrong half of a double buffer", "missed-input", "The right value is in", {"task": "inclusive-scan"}, """
kernel void k(global const int *in, global int *out) {
    local int b[2][32];
    int l = get_local_id(0), p = 0;
    b[0][l] = in[l];
    for (int d = 1; d < 32; d <<= 1, p ^= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        b[p ^ 1][l] = b[p][l] + (l >= d ? b[p][l - d] : 0);
    }
    out[l] = b[«p ^ 1¦p»][l]; //!
}""")  # fmt: skip


def test_a_store_that_never_happens_is_named():
    text = """__global__ void k(const int *in, int *out) {
        int v = __reduce_add_sync(~0u, in[blockIdx.x * blockDim.x + threadIdx.x]);
        if (threadIdx.x & 31 == 0) atomicAdd(out, v);
    }"""
    report = lab.check(text, "total")
    assert "No thread ever writes out[0]" in report.findings[0].message and "line 3" in report.notes[0]


@pytest.mark.parametrize("name", MISTAKES)
def test_the_first_finding_names_the_cause_and_the_repair_passes(name):
    kind, words, options, text = MISTAKES[name]
    broken, repaired = (re.sub("«(.*?)¦(.*?)»", side, text) for side in (r"\1", r"\2"))
    finding = lab.check(broken, **options).findings[0]
    assert (finding.kind, finding.line) == (kind, text[: text.index("//!")].count("\n") + 1), finding
    assert words in finding.message
    assert lab.check(repaired, **options).status == "pass"
