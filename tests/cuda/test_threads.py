"""What threads do together, and CUDA's rules for it. Expected values are worked out lane by lane in Python."""

from itertools import accumulate

import numpy as np
import pytest

from tests.cuda.running import found, run, traced

CG = "namespace cg = cooperative_groups;"
TILE = "auto tile = cg::tiled_partition<8>(cg::this_thread_block());"
LANES = range(64)

TOGETHER = {
    "out[t] = __shfl_sync(~0u, t, 37);": [t // 32 * 32 + 5 for t in LANES],
    "out[t] = __shfl_sync(~0u, t, -1, 8);": [t // 8 * 8 + 7 for t in LANES],
    "out[t] = __shfl_up_sync(~0u, t, 3, 16);": [t - 3 if t % 16 >= 3 else t for t in LANES],
    "out[t] = __shfl_down_sync(~0u, t, 5);": [t + 5 if t % 32 < 27 else t for t in LANES],
    "out[t] = __shfl_xor_sync(~0u, t, 8, 8);": [t - 8 if t & 8 else t for t in LANES],
    "out[t] = __shfl_xor(1.5 * t, 1) * 2;": [3 * (t ^ 1) for t in LANES],
    "out[t] = __shfl_xor_sync(t % 2 ? 0xaaaaaaaa : 0x55555555, t, 2);": [t ^ 2 for t in LANES],
    "if (t % 2) out[t] = __shfl_xor_sync(~0u, t, 1); else out[t] = __shfl_xor_sync(~0u, -t, 1);": [
        1 - t if t % 2 else t + 1 for t in LANES
    ],
    "out[t] = __ballot_sync(~0u, t % 8 == 0 ? 2 : 0);": [0x01010101] * 64,
    "out[t] = 2 * __any_sync(~0u, t == 40) + __all_sync(~0u, t != 40);": [1] * 32 + [2] * 32,
    "if (t % 32 < 4) out[t] = __activemask();": ([15] * 4 + [0] * 28) * 2,
    "out[t] = __match_any_sync(~0u, t / 4) >> t % 32 / 4 * 4;": [15] * 64,
    "out[t] = __reduce_add_sync(0xffff << (t & 16), t);": [sum(range(t & ~15, (t | 15) + 1)) for t in LANES],
    "out[t] = __reduce_min_sync(~0u, -t) * __reduce_max_sync(~0u, t);": [-((t | 31) ** 2) for t in LANES],
    "out[t] = __reduce_or_sync(~0u, t) - __reduce_and_sync(~0u, t) + __reduce_xor_sync(~0u, t == 3);": [32] * 32
    + [31] * 32,
    "out[t] = 100 * __syncthreads_count(t % 4) + 10 * __syncthreads_or(t == 9) + __syncthreads_and(t);": [4810] * 64,
    "if (t >= 40) return; out[t] = __syncthreads_count(1) + __reduce_add_sync(~0u, 1);": [72] * 32
    + [48] * 8
    + [0] * 24,
    TILE + "out[t] = 100 * tile.meta_group_size() + 10 * tile.meta_group_rank() + tile.thread_rank();": [
        800 + t // 8 * 10 + t % 8 for t in LANES
    ],
    TILE + "out[t] = tile.ballot(t % 8 < 2) + tile.shfl(make_int2(0, t), 1).y;": [3 + t // 8 * 8 + 1 for t in LANES],
    TILE + "out[t] = cg::reduce(tile, t, cg::greater<int>());": [t | 7 for t in LANES],
    TILE + "out[t] = cg::inclusive_scan(tile, t);": [sum(range(t & ~7, t + 1)) for t in LANES],
    TILE + "out[t] = cg::exclusive_scan(tile, t, [](int a, int b) { return a + b; });": [
        sum(range(t & ~7, t)) for t in LANES
    ],
    "cg::thread_group g = cg::tiled_partition(cg::this_thread_block(), 4); g.sync(); out[t] = g.thread_rank();": [
        t % 4 for t in LANES
    ],
    "if (t % 2) { auto g = cg::coalesced_threads(); out[t] = cg::reduce(g, 2, cg::plus<int>()) + g.thread_rank(); }": [
        (32 + t % 32 // 2) * (t % 2) for t in LANES
    ],
    "out[cg::this_grid().thread_rank()] = cg::this_grid().size();": [64] * 64,
    "using R = cub::BlockReduce<int, 64>; __shared__ R::TempStorage s; int x = R(s).Sum(t, 50); if (!t) *out = x;": [
        sum(range(50)),
        *[0] * 63,
    ],
    "int v[2] = {t, -t * t}; int x = cub::BlockReduce<int, 64>().Reduce(v, cub::Min()); if (!t) *out = x;": [
        -(63**2),
        *[0] * 63,
    ],
    "using R = cub::WarpReduce<int, 16>; __shared__ R::TempStorage s; int x = R(s).Sum(t); "
    "if (t % 16 == 0) out[t] = x;": [sum(range(t, t + 16)) * (t % 16 == 0) for t in LANES],
    "using S = cub::WarpScan<int>; __shared__ S::TempStorage s; S(s).ExclusiveSum(t, out[t]);": [
        sum(range(t & 32, t)) for t in LANES
    ],
    "using S = cub::BlockScan<int, 64>; __shared__ S::TempStorage s; S(s).InclusiveSum(t, out[t]);": [
        *accumulate(LANES)
    ],
    "int v[2] = {t, 1}, all; cub::BlockScan<int, 64>().ExclusiveSum(v, v, all); out[t] = all - v[1];": [
        sum(LANES) + 64 - sum(range(t + 1)) - t for t in LANES
    ],
}


@pytest.mark.parametrize("body", TOGETHER)
def test_together(body):
    assert run(body, CG, threads=64) == TOGETHER[body]


ATOMICS = {
    "atomicAdd(out, t)": sum(LANES),
    "cuda::atomic_ref<int> cell(*out); cell.fetch_add(t, cuda::memory_order_relaxed)": sum(LANES),
    "cuda::atomic_ref<int> cell(*out); int old = cell.load(); while (!cell.compare_exchange_weak(old, old + 2))": 128,
    "atomicSub(out, 2)": -128,
    "atomicMin(out, -t)": -63,
    "atomicMax_block(out, t)": 63,
    "atomicOr(out, 1 << t % 5); atomicAnd_system(out + 1, t)": 31,
    "atomicXor(out, t == 7 ? 5 : 3)": 6,
    "atomicInc((unsigned *)out, 9)": 64 % 10,
    "atomicDec((unsigned *)out, 9)": -64 % 10,
    "atomicAdd(out, atomicExch(out + 1, 1))": 63,
    "atomicAdd(out, atomicCAS(out + 1, 0, 7) == 0)": 1,
}


@pytest.mark.parametrize("call", ATOMICS)
def test_atomics(call):
    assert run(f"{call};", threads=64)[0] == ATOMICS[call]


def test_each_atomic_addition_of_floats_is_rounded():
    assert run("atomicAdd(out, t ? 1.f : 16777216.f);", threads=64, type_="float")[0] == np.float32(2**24)


SHARE = "__shared__ int s[64]; s[t] = t;\n{}\nout[t] = s[t ^ {}];"
RULES = {
    "a thread that has returned is not waited for": ("if (t >= 40) return;\n__syncthreads();", []),
    "nor one that returns in an earlier turn": (
        "for (int s = 32; s; s /= 2) { __syncthreads(); if (t >= s) return; }",
        [],
    ),
    "a barrier in a branch": ("if (t < 40)\n__syncthreads();", [("barrier-divergence", 4)]),
    "a barrier skipped before a return": ("if (t < 40)\n__syncthreads();\nif (t) return;", [("barrier-divergence", 4)]),
    "a barrier in each arm": ("if (t < 40)\n__syncthreads();\nelse __syncthreads();", [("barrier-divergence", 4)]),
    "a mask may name lanes that have returned": ("if (t % 32 > 9) return;\nout[t] = __shfl_sync(~0u, t, 0);", []),
    "but their values are undefined": (
        "if (t > 9) return;\nout[t] = __shfl_down_sync(~0u, t, 1);",
        [("shuffle-inactive-lane", 4)],
    ),
    "a caller outside its mask": ("__syncwarp(0xffff);", [("shuffle-inactive-lane", 3)]),
    "a width that is no power of two": ("out[t] = __shfl_sync(~0u, t, 0, 12);", [("shuffle-inactive-lane", 3)]),
    "a named lane that never comes": ("if (t < 16)\n__syncwarp();\n__syncthreads();", [("barrier-divergence", 4)]),
    "__syncwarp orders its lanes": (SHARE.format("__syncwarp();", 1), []),
    "from different lines too": (SHARE.format("if (t % 2) __syncwarp(); else __syncwarp();", 1), []),
    "and no other warp": (SHARE.format("__syncwarp();", 32), [("race", 5)]),
    "a mask orders its own lanes": (SHARE.format("__syncwarp(0xffff << (t & 16));", 8), []),
    "and no others": (SHARE.format("__syncwarp(0xffff << (t & 16));", 16), [("race", 5)]),
    "a shuffle orders nothing": (SHARE.format("__shfl_sync(~0u, t, 0);", 1), [("race", 5)]),
    "nor does lock step": (SHARE.format("", 1), [("race", 5)]),
    "a counting barrier orders memory": (SHARE.format("__syncthreads_or(0);", 32), []),
    "CUB's storage needs a barrier between uses": (
        "using R = cub::BlockReduce<int, 64>; __shared__ R::TempStorage s; int x = R(s).Sum(t);\nx += R(s).Sum(t);",
        [("race", 4)],
    ),
}


@pytest.mark.parametrize("name", RULES)
def test_rule(name):
    body, expected = RULES[name]
    assert found(body, threads=64)[:1] == expected


@pytest.mark.parametrize(("fence", "expected"), [("__threadfence", []), ("__threadfence_block", [("race", 4)])])
def test_only_a_fence_of_the_device_hands_data_to_another_block(fence, expected):
    body = f"out[blockIdx.x] = 1; {fence}(); if (atomicAdd(&done, 1) == 1) {{ {fence}();\nout[2] = out[0] + out[1]; }}"
    assert found(body, "__device__ int done;", blocks=2, size=3) == expected


@pytest.mark.parametrize(("order", "expected"), [("acq_rel", []), ("relaxed", [("race", 4)])])
def test_an_atomic_with_an_order_hands_data_over(order, expected):
    ticket = f"cuda::atomic_ref<int, cuda::thread_scope_device>(done).fetch_add(1, cuda::std::memory_order_{order})"
    body = f"out[blockIdx.x] = 1; if ({ticket} == 1)\nout[2] = out[0] + out[1];"
    assert found(body, "__device__ int done;", blocks=2, size=3) == expected


@pytest.mark.parametrize(
    ("fence", "qualifier", "expected"),
    [("__threadfence();", "volatile", []), ("__threadfence();", "", [("race", 5)]), ("", "volatile", [("race", 5)])],
)
def test_the_last_block_may_read_through_volatile_in_place_of_a_second_fence(fence, qualifier, expected):
    body = (
        f"__shared__ bool last; {qualifier} int *parts = out;\n"
        f"if (!t) {{ parts[blockIdx.x] = 1; {fence} last = atomicInc(&done, 9) == 2; }} __syncthreads();\n"
        "if (last && t < 3) parts[3 + t] = parts[t];\n"
        "__syncthreads(); if (last && !t) { parts[0] = 3; done = 0; }"
    )
    assert found(body, "__device__ unsigned done;", threads=4, blocks=3)[:1] == expected


def test_an_atomic_of_a_block_races_with_another_block():
    assert found("atomicAdd_block(out, 1);", blocks=2) == [("race", 3)]


def test_findings_use_cudas_words():
    (finding,) = traced(SHARE.format("", 32), threads=64).findings
    assert "thread 0 reads s[32]" in finding.message and "on line 3, with no barrier" in finding.message
    (finding,) = traced("__shared__ int group[4]; out[t] = group[1];", blocks=2, size=1).findings[-1:]
    assert "thread 0 of block 1 reads group[1]" in finding.message and "Shared memory" in finding.message
