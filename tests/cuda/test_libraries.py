"""The toolkit's headers: halves, libcu++, cooperative groups, CUB and complex numbers."""

import math
from itertools import accumulate

import numpy as np
import pytest

import lab
from tests.cuda.running import found, run

CG = "namespace cg = cooperative_groups;"
LANES = range(64)
HALVES = {
    "half(2049)": 2048,
    "half(2049.0000001)": 2050,
    "__float2half_ru(2049) + __int2half_rz(-2051)": 0,
    "nv_bfloat16(257) + nv_bfloat16(1)": 256,
    "__float2bfloat16_ru(256.5f) - __int2bfloat16_rz(259) + __float2bfloat16_rd(-1.001f)": -1 - 2**-7,
    "nv_bfloat16(3e38f) / nv_bfloat16(2) == nv_bfloat16(1.5e38f)": 1,
    "-nv_bfloat16(7) / nv_bfloat16(2)": -3.5,
    "__hfma(nv_bfloat16(17), nv_bfloat16(17), nv_bfloat16(-288))": 1,
    "__hfma(half(47), half(47), half(-2208))": 1,
    "short(half(40000)) + (unsigned char)half(-3) + int(nv_bfloat16(-2.5f))": 32765,
    "__half2int_rn(half(2.5f)) + __bfloat162int_ru(nv_bfloat16(2.25f)) + __bfloat162short_rz(nv_bfloat16(1e9f))": 32772,
    "__bfloat16_as_ushort(nv_bfloat16(1)) + __half_raw(half(1)).x": 0x3F80 + 0x3C00,
    "__hadd(7, 2)": 4,
    "__hadd_sat(half(0.75f), half(0.5f)) + __hmul_sat(half(-1), half(1)) + __hsub_sat(CUDART_NAN_FP16, half(1))": 1,
    "__hfma_relu(half(2), half(-3), half(1))": 0,
    "__hisnan(__hmax_nan(half(1), CUDART_NAN_FP16)) + float(__hmax(nv_bfloat16(2), CUDART_NAN_BF16))": 3,
    "__hne(CUDART_NAN_FP16, half(1)) + 2 * __hneu(CUDART_NAN_FP16, half(1)) + 4 * __hisinf(-CUDART_INF_BF16)": -2,
    "__hlt2_mask(half2(3, 1), half2(2, 2))": 0xFFFF0000,
    "__hgt2(half2(3, 1), half2(2, 2)).x + half(__hbgt2(half2(3, 1), half2(2, 2)))": 1,
    "h2sqrt(make_bfloat162(4, 9)).y + hrcp(nv_bfloat16(4)) + __habs(nv_bfloat16(-1))": 4.25,
    "__low2float(__lowhigh2highlow(__highs2half2(half2(1, 2), half2(3, 4))))": 4,
    "__bfloat1622float2(__hmul2(__floats2bfloat162_rn(1, 2), __float2bfloat162_rn(3))).y": 6,
    "__hcmadd(half2(1, 2), half2(3, 4), half2(1, 1)).x": -4,
    "cuda::std::numeric_limits<half>::lowest()": -65504,
    "cuda::std::numeric_limits<half>::epsilon()": 2**-10,
    "cuda::std::numeric_limits<nv_bfloat16>::min()": 2**-126,
    "cuda::std::numeric_limits<nv_bfloat16>::infinity()": math.inf,
    "float(std::numeric_limits<half>::max()) + cuda::std::numeric_limits<short>::max()": 32767,
}
OTHERS = {
    "cuda::maximum<>{}(2, 3.5) + cuda::minimum<int>{}(4, 1) + cuda::std::plus<>{}(1, 2)": 7.5,
    "cuda::ceil_div(7, 2) + cuda::round_up(7, 4) + cuda::next_power_of_two(33u) + cuda::ilog2(9)": 79,
    "cuda::std::popcount(7u) + cuda::std::countl_zero(1u) + cuda::std::bit_cast<float>(0x40000000)": 36,
    "cuCabsf(cuCdivf(cuCmulf(make_cuComplex(3, 4), cufftComplex{0, 2}), cuConjf(make_cuComplex(0, 2))))": 5,
    "cuCimag(cuCfma(make_cuDoubleComplex(1, 2), {3, 4}, {5, 6}))": 16,
}


@pytest.mark.parametrize("expression", HALVES | OTHERS)
def test_value(expression):
    assert run(f"*out = {expression};", type_="double") == [(HALVES | OTHERS)[expression]]


SCAN = "using S = cub::BlockScan<int, 64>; __shared__ S::TempStorage s;"
RUNNING = "struct Running { int sum; __device__ int operator()(int all) { int old = sum; sum += all; return old; } };"
ODD = "if (t % 3) return; auto g = cg::coalesced_threads();"
TOGETHER = {
    "out[t] = __match_any_sync(~0u, t % 2 ? 0.f : -0.f) >> t % 2;": [0x55555555] * 64,
    "out[t] = __match_any_sync(~0u, double(NAN));": [-1] * 64,
    "int same; out[t] = __match_all_sync(~0u, t < 40, &same); out[t] += 5 * same;": [4] * 32 + [0] * 32,
    "if (t % 32 > 3) return; out[t] = __match_any_sync(~0u, t % 32 / 2);": ([3, 3, 12, 12] + [0] * 28) * 2,
    ODD + "auto tile = cg::tiled_partition(g, 4); out[t] = 100 * tile.meta_group_rank() + 10 * tile.size() + "
    "tile.thread_rank();": [
        (rank // 4 * 100 + (40 if rank < 8 else 30) + rank % 4) * (t % 3 == 0) for t in LANES for rank in [t % 32 // 3]
    ],
    ODD + "out[t] = g.ballot(g.thread_rank() < 2) + g.match_any(g.thread_rank() == 2);": [
        (3 + (4 if t % 32 // 3 == 2 else 2**11 - 5)) * (t % 3 == 0) for t in LANES
    ],
    "auto g = cg::labeled_partition(cg::coalesced_threads(), t % 4); out[t] = cg::reduce(g, t, cg::less<int>());": [
        t // 32 * 32 + t % 4 for t in LANES
    ],
    "out[t] = cg::binary_partition(cg::tiled_partition<8>(cg::this_thread_block()), t % 8 < 3).size();": [
        3 if t % 8 < 3 else 5 for t in LANES
    ],
    "auto g = cg::coalesced_threads(); out[t] = cg::invoke_one_broadcast(g, [&] { return t; });": [0] * 32 + [32] * 32,
    "cg::reduce_update_async(cg::coalesced_threads(), cuda::atomic_ref<int>(*out), t, cg::greater<int>());": [63]
    + [0] * 63,
    "__shared__ cuda::atomic<int> n; if (!t) n = 0; __syncthreads();"
    "out[cg::exclusive_scan_update(cg::coalesced_threads(), n, 1)] = 7;": [7] * 64,
    SCAN + "Running r{5}; for (int k = 0; k < 2; k++) { S(s).ExclusiveSum(t, out[t], r); __syncthreads(); }": [
        5 + sum(LANES) + sum(range(t)) for t in LANES
    ],
    SCAN + "Running r{40}; int v[2] = {0, t}; S(s).InclusiveScan(v, v, cuda::maximum<>{}, r); out[t] = v[1];": [
        max(40, t) for t in LANES
    ],
    SCAN + "S(s).ExclusiveScan(t, out[t], 9, cuda::maximum<>{});": [max(9, t - 1) for t in LANES],
    SCAN + "int x; S(s).ExclusiveScan(t, x, cuda::std::plus<>{}); if (t) out[t] = x;": [0, *accumulate(range(63))],
    "using S = cub::WarpScan<int>; __shared__ S::TempStorage s; int all; S(s).InclusiveSum(1, out[t], all); "
    "out[t] += all;": [33 + t % 32 for t in LANES],
    "using P = cub::KeyValuePair<int, int>; P p = cub::BlockReduce<P, 64>().Reduce(P(t, t % 10), cub::ArgMax()); "
    "if (!t) *out = p.key;": [9] + [0] * 63,
    "out[t] = t; __syncthreads(); int v[2];"
    "cub::BlockLoad<int, 64, 2, cub::BLOCK_LOAD_TRANSPOSE>().Load(out, v, 63, 9);"
    "v[0] = v[1]; cub::BlockStore<int, 64, 2, cub::BLOCK_STORE_WARP_TRANSPOSE>().Store(out, v, 64);": [
        *(t | 1 for t in range(62)),
        9,
        9,
    ],
    "__shared__ half2 s; if (!t) s = {0, 0}; __syncthreads(); atomicAdd(&s, half2(1, t)); __syncthreads(); "
    "out[t] = t % 2 ? s.y : s.x;": [64, sum(LANES)] * 32,
    "__shared__ nv_bfloat16 s; if (!t) s = 250; __syncthreads(); atomicAdd(&s, 1); __syncthreads(); out[t] = s;": [256]
    * 64,
    "__shared__ volatile half s[64]; s[t] = half(t); __syncthreads(); half h = s[t ^ 1]; "
    "out[t] = __shfl_xor_sync(~0u, nv_bfloat16(h), 2);": [t ^ 3 for t in LANES],
    "cuda::atomic_ref<int> a(*out), b(out[1]), c(out[2]); a += t; b++; c |= 1 << t % 3;": [sum(LANES), 64, 7]
    + [0] * 61,
    "cuda::atomic_ref<unsigned>(*(unsigned *)out).fetch_max(t == 5 ? ~0u : t);": [-1] + [0] * 63,
    "cuda::atomic<int> own(t); cuda::atomic<bool> set(false); set = true; out[t] = ++own + set;": [
        t + 2 for t in LANES
    ],
}


@pytest.mark.parametrize("body", TOGETHER)
def test_together(body):
    assert run(body, CG + RUNNING, threads=64) == TOGETHER[body]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (SCAN + "Running r{0}; S(s).InclusiveSum(t, out[t], r); S(s).InclusiveSum(t, out[t], r);", "race"),
        (SCAN + "S(s).ExclusiveScan(t, out[t], cuda::std::plus<>{});", "uninitialised-read"),
    ],
)
def test_cub_keeps_its_rules(body, kind):
    assert found(body, RUNNING, threads=64)[0] == (kind, 3)


def test_a_count_of_complex_numbers_is_one_even_if_only_their_real_parts_are_read():
    text = """#include <cufft.h>
    __global__ void k(const cufftComplex *z, float *sum, int n) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) atomicAdd(sum, z[i].x);
    }"""
    assert lab.check(text).findings == []


NARROW_SUM = """#include <cuda_bf16.h>
__global__ void sums(const __nv_bfloat16 *in, OUT *out, int n) {
    __shared__ OUT s[64];
    const int t = threadIdx.x, i = blockIdx.x * 64 + t;
    s[t] = i < n ? OUT(in[i]) : OUT(0);
    __syncthreads();
    for (int by = 32; by; by /= 2) { if (t < by) s[t] += s[t + by]; __syncthreads(); }
    if (t == 0) out[blockIdx.x] = s[0];
}"""


@pytest.mark.parametrize("result", ["float", "__nv_bfloat16"])
def test_bfloat16_is_a_kernels_input_and_output(result):
    text = NARROW_SUM.replace("OUT", result)
    report = lab.check(text, "partials", data=np.arange(100) % 7 + 0.3)
    assert report.status == "pass" and report.trace.plan.buffer("in").dtype.name == "bfloat16"
    assert lab.check(text, launch=report.description).status == "pass"
    assert [f.kind for f in lab.check(text.replace("by = 32", "by = 16"), "partials", n=64).findings] == [
        "missed-input"
    ]
