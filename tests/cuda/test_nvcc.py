"""Nvcc and the lab agree on which small kernels build. Each is the body of a kernel, after what stands before `@`."""

import os
import re
import shutil
import subprocess

import pytest

from lab.compiler import compile_kernel
from lab.plan import Source
from lab.program.errors import SourceError
from tests.conftest import require

HEADERS = (
    "cuda_bf16.h cuComplex.h cooperative_groups/reduce.h cub/block/block_reduce.cuh cub/block/block_scan.cuh "
    "cuda/atomic cuda/cmath cuda/functional cuda/std/array cuda/std/limits cuda/std/utility "
    "algorithm array cmath limits utility"
)
INCLUDES = "".join(f"#include <{header}>\n" for header in HEADERS.split()) + "namespace cg = cooperative_groups;\n"
TILE = "auto g = cg::tiled_partition<8>(cg::this_thread_block());"
HALVE = "constexpr int halve(int n) { return n / 2; } @"

ACCEPTED = [
    "__shared__ int s[12288]; s[*o] = 1; *o = s[1];",
    "__constant__ char c[60000]; @ *o = c[*o];",
    "extern __shared__ __align__(16) unsigned char raw[]; *o = ((float *)raw)[1];",
    "half h = 1; h += 1.f; h++; h = true; h = 'a'; *o = -h;",
    "half h = *o; double d = h; if (h) *o = !h + d;",
    "half h = *o; *o = sqrtf(h) + fmaxf(h, 1) + float(h) * 2;",
    "__shared__ volatile half s[2]; half h = s[1]; s[0] = h; s[1] = s[0];",
    "nv_bfloat16 b = *o; half h(b); nv_bfloat16 c(h); *o = c * b;",
    "half2 a{1, 2}; a = a * a; a++; *o = a == a;",
    "*o = cuda::std::numeric_limits<half>::max();",
    "int half = *o / 2, reduce = 1, atomic = 2, maximum = 3; *o = half + reduce + atomic + maximum;",
    "half h = 1; *o = __hadd(*o, 1) + int(__hadd(h, h));",
    "atomicAdd((half2 *)o, __float2half2_rn(1)); atomicAdd((nv_bfloat16 *)o, 1.f);",
    "*o = __ldg((float4 *)o).w + __ldg((char *)o) + __ldcv((int2 *)o).x + float(__ldg((half *)o));",
    "*o = __shfl_sync(1, (short)*o, 0) + __shfl_sync(1, true, 0);",
    "int p; *o = __match_any_sync(1, (short)1) + __match_all_sync(1, 1.5, &p);",
    "cuda::atomic_ref<int, cuda::thread_scope_block> a(*o); a += 2; a = a++ + a;",
    "__device__ cuda::atomic<unsigned> a{1}; @ *o = a.fetch_max(2);",
    "cuda::std::array<int, 2> a{1, *o}; *o = cuda::std::max(a[1], cuda::ceil_div(*o, 2));",
    "*o = cub::BlockReduce<int, 64>().Reduce(*o, cuda::maximum<>{});",
    "cub::BlockScan<int, 64>().InclusiveScan(*o, *o, cuda::std::plus<>{});",
    TILE + "*o = cg::reduce(g, *o, cg::plus<int>()) + g.match_any(*o);",
    "cg::this_grid().sync(); *o = cg::binary_partition(cg::coalesced_threads(), *o).size();",
    "*o = cuCabsf(cuCmulf(make_cuComplex(*o, 1), *(cuComplex *)o));",
    "double4_32a v = make_double4_32a(1, 2, 3, *o); *o = v.w;",
    "int a = std::move(*o); for (int s : {1, 2}) *o += s + a;",
    "cuda::std::pair<int, int> p{1, *o}; *o = p.second + std::numeric_limits<int>::digits;",
    "*o = std::abs(*o) + std::sqrt(2.f) + std::isnan(1.f * *o);",
    "__device__ half sqrt(half h) { return hsqrt(h); } @ *o = sqrt(half(*o));",
    HALVE + "*o = sizeof(halve(4));",
    "constexpr int twice(int n) { return 2 * n; } constexpr int N = twice(4); @ __shared__ int s[N]; *o = s[*o];",
    "__host__ __device__ constexpr int f(int n) { return n / 2; } @ int a[f(8)] = {}; *o = f(a[*o]);",
    "__device__ int __shfl_down(int x, int by) { return __shfl_down_sync(~0u, x, by); } @ *o = __shfl_down(*o, 1);",
    "const float scale = 2; enum { K = 3 }; @ *o = scale * K;",
    "static int calls; *o = calls++;",
    "int x{1.5}, y{*(long *)o}; *o = x + y;",
    "register int x = *o; __builtin_assume(x > 0); *o = __builtin_expect(x, 1);",
    "__managed__ int m; @ *o = m;",
    "int i = 0; again: if (++i < *o) goto again; switch (i) { case 1: [[fallthrough]]; default: *o = i; }",
    "auto [x, y, z] = threadIdx; dim3 d = blockIdx; *o = x + y + z + d.x;",
    "template <class T> __device__ T zero = T(); @ *o = zero<float>;",
    '*o = 1[o] + u\'x\' + sizeof("ab" "c") + (*o ?: 2);',
]
LACKED = [
    'asm("mov.u32 %0, %%laneid;" : "=r"(*o));',
    'asm volatile("st.u32 [%1], %0;" :: "r"(1) "l"(o));',
    "*o = clock64();",
    "*o = __isShared(o);",
    "o = (int *)malloc(4); free(o);",
    "*o = cg::tiled_partition<64>(cg::this_thread_block()).thread_rank();",
    "cuda::std::atomic_flag flag{}; *o = flag.test_and_set();",
    "__shared__ int *p; *o = *cuda::atomic_ref<int *>(p).load();",
    "*o = tex1Dfetch<int>(cudaTextureObject_t(*o), 0);",
]
"""Nvcc accepts these too. The lab may say that it lacks them, but must not blame them."""
REFUSED = [
    "__shared__ int s[warpSize]; *o = s[0];",
    "int s[warpSize]; *o = s[0];",
    "constexpr int w = warpSize; *o = w;",
    "int a[*o]; *o = a[0];",
    "__shared__ int s = 0; *o = s;",
    "threadIdx.x = 1;",
    "half h = 1; *o = 1.f + h;",
    "half h = 1; float f = 1; f += h; *o = f;",
    "nv_bfloat16 b = 1; *o = b * 2.f;",
    "half h = 1; *o = h > 0;",
    "half h = 1; *o = max(h, h);",
    "half h = 1; *o = sqrt(h);",
    "half h = 1; *o = *o ? h : 0.f;",
    "half h = 1; *o = __hadd(h, 1);",
    "__shared__ volatile half s[2]; s[0] += s[1];",
    "nv_bfloat16 b = 1; half h = b;",
    "half2 a{1, 2}; a = a * 2.f;",
    "struct P { int x, y; }; @ *o = __ldg((P *)o).x;",
    "*o = __ldg((float3 *)o).x;",
    "*o = __ldg((volatile int *)o);",
    "atomicAdd((long long *)o, 1);",
    "atomicAdd((size_t *)o, 1);",
    "atomicMax((float *)o, 1.f);",
    "atomicAdd((volatile int *)o, 1);",
    "struct P { int x, y; }; @ *o = __shfl_sync(~0u, P{}, 0).x;",
    "*o = __reduce_add_sync(~0u, 1.5f);",
    "*o = __float2int(1.5f);",
    "int *p = (void *)o;",
    "goto past; int x = 1; past: *o = 1;",
    "throw 1;",
    "return 1;",
    "barrier(CLK_LOCAL_MEM_FENCE);",
]
NOTED = {
    "*o = __shfl_down(*o, 1);": "__shfl_down_sync",
    "*o = __lane_id();": "threadIdx.x % warpSize",
    "*o = cub::BlockReduce<int, 64>().Reduce(*o, cub::Max());": "cuda::maximum<>",
    "cub::Sum add; *o = add(1, 2);": "cuda::std::plus<>",
    "*o = std::max(*o, 1);": "cuda::std::",
    "*o = std::min(*o, 1) + cuda::std::max(*o, 1);": "cuda::std::",
    "using namespace std; @ array<int, 2> a{1, *o}; *o = a[1];": "cuda::std::",
    "constexpr int most = std::numeric_limits<int>::max(); *o = most;": "cuda::std::",
    HALVE + "*o = halve(*o);": "__host__ __device__",
    HALVE + "__shared__ int s[halve(8)]; *o = s[*o];": "__host__ __device__",
    "struct Add { constexpr int operator()(int a, int b) const { return a + b; } }; @ *o = Add()(*o, 1);": "__device__",
}
"""Nvcc refuses these too. The lab runs them, with a note that has these words."""
WITHOUT_HEADER = {
    "half h;": "cuda_fp16.h",
    "__nv_bfloat16 b;": "cuda_bf16.h",
    "cub::BlockReduce<int, 64> r;": "cub/cub.cuh",
    "cuComplex c;": "cuComplex.h",
    "namespace cg = cooperative_groups;" + TILE + "*o = cg::reduce(g, 1, [](int a, int b) { return a; });": "reduce.h",
}
REFUSED_LATE = [
    "__shared__ int s[12289]; s[*o] = 1; *o = s[1];",
    "__constant__ char c[40000], d[40000]; @ *o = c[*o] + d[*o];",
    "int on_host() { return 1; } @ *o = on_host();",
    "int on_host; @ *o = on_host;",
]
"""Nvcc finds these only in a file that has no other error."""
NOTED_LATE = {
    "const int table[2] = {1, 2}; @ *o = table[*o];": "__constant__",
    "struct P { int x; constexpr P(int x) : x(x) {} }; @ *o = P(*o).x;": "__device__",
}


def text_of(row, number=0):
    before, _, body = row.rpartition("@")
    return f"namespace n{number} {{ {before} __global__ void k(int *o) {{ {body} }} }}\n"


def includes_without_header(row):
    return "#include <cooperative_groups.h>\n" if "cg::" in row else ""


def by_the_lab(row, includes=INCLUDES):
    """`builds`, `noted` or the kind of error, and what it says."""
    try:
        kernel = compile_kernel(Source("k.cu", includes + text_of(row)), "k")
    except SourceError as error:
        return error.kind, error.message
    advice = [warning.advice for warning in kernel.warnings if warning.stops_nvcc]
    return ("noted", advice[0]) if advice else ("builds", "")


def refused_by_nvcc(folder, rows, includes=""):
    """The rows on whose lines it finds an error. If it names no line, that is all of them."""
    compiler = shutil.which(os.environ.get("NVCC", "nvcc"))
    require(compiler, "there is no nvcc")
    rows = list(rows)
    (folder / "k.cu").write_text(includes + "#line 1\n" + "".join(text_of(row, k) for k, row in enumerate(rows)))
    command = [compiler, "-arch=sm_80", "-cubin", "-w", "k.cu"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    lines = sorted({int(line) for line in re.findall(r"^k\.cu\((\d+)\): error", done.stderr, re.MULTILINE)})
    assert not done.returncode or "error" in done.stderr, done.stderr
    return [rows[line - 1] for line in lines] if lines or not done.returncode else rows


def test_nvcc_accepts(tmp_path):
    assert refused_by_nvcc(tmp_path, [*ACCEPTED, *LACKED], INCLUDES) == []


def test_nvcc_refuses(tmp_path):
    rows = [*REFUSED, *NOTED]
    assert refused_by_nvcc(tmp_path, [ACCEPTED[0], *rows], INCLUDES) == rows


@pytest.mark.parametrize("row", [*WITHOUT_HEADER, *REFUSED_LATE, *NOTED_LATE])
def test_nvcc_refuses_by_itself(tmp_path, row):
    assert refused_by_nvcc(tmp_path, [row], includes_without_header(row)) == [row]


@pytest.mark.parametrize("row", ACCEPTED)
def test_the_lab_accepts(row):
    assert by_the_lab(row) == ("builds", "")


@pytest.mark.parametrize("row", LACKED)
def test_the_lab_does_not_blame_what_it_lacks(row):
    assert by_the_lab(row)[0] in ("builds", "unsupported")


@pytest.mark.parametrize("row", [*REFUSED, *REFUSED_LATE])
def test_the_lab_refuses(row):
    assert by_the_lab(row)[0] == "compile-error"


@pytest.mark.parametrize("row", NOTED | NOTED_LATE)
def test_the_lab_says_what_to_write_today(row):
    outcome, advice = by_the_lab(row)
    assert outcome == "noted" and (NOTED | NOTED_LATE)[row] in advice


@pytest.mark.parametrize("row", WITHOUT_HEADER)
def test_the_lab_names_the_header(row):
    kind, message = by_the_lab(row, includes_without_header(row))
    assert kind == "compile-error" and message.endswith(f"{WITHOUT_HEADER[row]}>.")
