"""Each construct of C++ and each intrinsic on values, against a value that follows from its definition."""

import math

import numpy as np
import pytest

from lab.simulator import SourceError
from tests.cuda.running import found, run, traced

PAIR = """struct Pair { int a = 1, b = 2;
    __device__ Pair() {} __device__ Pair(int a, int b = 7) : a(a), b(b) {} __device__ Pair(float) : Pair(8, 9) {}
    __device__ int sum() const { return a + this->b; }
    __device__ Pair &operator+=(const Pair &o) { a += o.a; b += o.b; return *this; }
    __device__ int &operator[](int k) { return k ? b : a; }
    __device__ explicit operator int() const { return 10 * a + b; }
    static constexpr int SIZE = 2; static __device__ int zero() { return 0; } };
    __device__ Pair operator*(Pair p, int k) { return Pair(p.a * k, p.b * k); }"""

CONSTRUCTS = {
    "reference": ("", "int x = 1; int &r = x; r += 4; *out = x;", 5),
    "reference stays bound": ("", "int a[2] = {3, 4}, *p = a; int &r = *p; p++; *out = r;", 3),
    "reference parameter": ("__device__ void f(int &a, int &b) { a = 2; b += a; }", "int x = 9; f(x, x); *out = x;", 4),
    "address of a reference": ("__device__ void f(int &a) { int *p = &a; *p = 6; }", "int x = 0; f(x); *out = x;", 6),
    "const reference to a conversion": ("", "int x = 1; const long &r = x; x = 2; *out = r;", 1),
    "const reference sees changes": ("", "int x = 1; const int &r = x; x = 2; *out = r;", 2),
    "returned reference": (
        "__device__ int &f(int &a, int &b) { if (a > b) return a; return b; }",
        "int x = 1, y = 2; f(x, y) = 7; *out = 10 * x + y;",
        17,
    ),
    "assigned choice": ("", "int x = 1, y = 2; (t ? x : y) = 5; (x += 1) *= 3; *out = 10 * x + y;", 65),
    "choice of arrays": ("", "int a[1] = {1}, b[1] = {2}; *out = (t ? a : b)[0];", 2),
    "array reference": (
        "template <int N> __device__ int f(int (&a)[N]) { return a[N - 1]; }",
        "int a[] = {4, 5, 6}; *out = f(a);",
        6,
    ),
    "constructors": (
        PAIR,
        "Pair p, q(3), r{4, 5}, s(1.f); *out = p.sum() * 1000 + q.sum() * 10 + r.b + s.sum();",
        3122,
    ),
    "operators": (PAIR, "Pair p; (p += Pair(2, 3) * 2) += p; p[0]++; *out = int(p) + Pair::SIZE + p.zero();", 128),
    "array of objects": (PAIR, "Pair all[3]; Pair *p = all + 2; p->a = 5; *out = p->sum() + all[0].sum();", 10),
    "member objects": (
        PAIR + "struct Two { Pair p; int n = 4; };",
        "Two two, zero{}; *out = two.p.b + zero.n + zero.p.a;",
        7,
    ),
    "copies are apart": (PAIR, "Pair p, q = p, r; r = q; q.a = 5; *out = p.a + r.a;", 2),
    "value initialisation": ("struct P { int x, y; };", "P p = P(), q{3}; *out = p.x + q.x + q.y + int();", 3),
    "base": (
        "struct A { int x = 3; __device__ int get() { return x; } }; struct B : A { int y; "
        "__device__ B() : A(), y(4) {} };",
        "B b; b.x++; A a = b; *out = b.get() * 100 + a.x * 10 + b.y;",
        444,
    ),
    "reference member": (
        "struct R { int &r; __device__ R(int &x) : r(x) {} };",
        "int x = 1; R h(x); h.r = 8; *out = x;",
        8,
    ),
    "member defined outside": (
        "struct S { __device__ int f(); }; __device__ int S::f() { return 5; }",
        "*out = S().f();",
        5,
    ),
    "functor": (
        "template <class T> struct Add { T by; __device__ T operator()(T x) const { return x + by; } };"
        "template <class F> __device__ int twice(F f, int x) { return f(f(x)); }",
        "*out = twice(Add<int>{3}, 1);",
        7,
    ),
    "pointers to functions": (
        "__device__ int inc(int x) { return x + 1; } __device__ int dbl(int x) { return 2 * x; }"
        "template <int (*F)(int)> __device__ int fixed(int x) { return F(x); }"
        "template <class F> __device__ int given(const F &f, int x) { return f(x); }",
        "int (*f)(int) = t ? inc : &dbl; *out = (*f)(given(inc, fixed<dbl>(t + 5)));",
        22,
    ),
    "memcpy": ("", "float f = 2; memcpy(out, &f, sizeof f);", 0x40000000),
    "captures": ("", "int a = 1, b = 2; auto f = [a, &b, c = a + 5] { return b += a + c; }; a = 50; f(); *out = b;", 9),
    "default captures": (
        "",
        "int a = 1; auto f = [=](auto x) { return x + a; }; auto g = [&](int x) { return f(x) + a; }; a = 10; "
        "*out = g(2);",
        13,
    ),
    "lambda in a member": (
        "struct S { int x; __device__ int f() { return [this](int k) { return k * x; }(3); } };",
        "*out = S{4}.f();",
        12,
    ),
    "recursive template": (
        "template <int N> __device__ int f(int x) { return x + f<N / 2>(x); } "
        "template <> __device__ int f<0>(int) { return 0; }",
        "*out = f<8>(t + 3);",
        12,
    ),
    "if constexpr": (
        "template <int N> __device__ int f(int x) { if constexpr (N == 0) return x; else return 2 * f<N - 1>(x); }",
        "*out = f<3>(t + 1);",
        8,
    ),
    "specialised struct": (
        "template <class T> struct Id { static __device__ int of() { return 1; } };"
        "template <> struct Id<float> { static __device__ int of() { return 2; } };"
        "template <class T> struct Id<T *> { static __device__ int of() { return 3; } };",
        "*out = Id<int>::of() * 100 + Id<float>::of() * 10 + Id<int *>::of();",
        123,
    ),
    "specialised variable": (
        "template <class T> constexpr T low = 0; template <> constexpr float low<float> = -INFINITY;",
        "*out = (low<float> < -FLT_MAX) + low<int>;",
        1,
    ),
    "types named in other ways": (
        "typedef struct { int x; } A, *P; struct B final : A {}; typedef int (*F)(int); enum { ONE = 1, TWO };"
        "typedef struct C { int y; } D; __device__ struct alignas(8) E { int z; } e = {4};",
        "A a{1}; P p = &a; C c{3}; *out = p->x + TWO + c.y + e.z + sizeof(B) + sizeof(F);",
        22,
    ),
    "fold": (
        "template <class... T> __device__ int f(T... x) { return (x + ...) * sizeof...(T); }",
        "*out = f(1, 2, t + 3);",
        18,
    ),
    "constexpr recursion": ("constexpr int lg(int n) { return n < 2 ? 0 : 1 + lg(n / 2); }", "*out = lg(256);", 8),
    "constexpr table": ("constexpr int T[] = {4, 5}; __constant__ int C[2] = {6, 7};", "*out = T[t] * C[t + 1];", 28),
    "overloads and defaults": (
        "__device__ int f(int, int k = 3); __device__ int f(float) { return 1; } "
        "__device__ int f(int x, int k) { return x * k; }",
        "*out = f(2) + f(2.f);",
        7,
    ),
    "namespaces": (
        "namespace a::b { enum class E { X = 4 }; using I = int; __device__ I f() { return I(E::X); } } "
        "namespace c = a::b;"
        "namespace { const int K = 3; } using namespace a;",
        "*out = c::f() + b::f() + K;",
        11,
    ),
    "attributes": (
        "static __host__ __device__ __forceinline__ int f(const int *__restrict__ p) { return *p; } "
        "struct __align__(16) S { int x; };",
        "int x = 3; *out = f(&x) + sizeof(S);",
        19,
    ),
    "range for": ("", "int a[] = {1, 2, 3}; for (int &x : a) x *= 2; for (auto x : a) *out += x;", 12),
    "structured binding": (
        "struct P { int x, y; };",
        "P p{1, 2}; auto [a, b] = p; auto &[c, d] = p; d = 7; *out = a + b + p.y;",
        10,
    ),
    "declaration in if": ("", "if (bool b = t; !b) *out = 2; if (int n = t + 3) *out *= n;", 6),
    "bool": ("", "bool a = t + 2, b = a && t == 0, c = !a || t; b |= c; *out = a + b + c + (out != nullptr);", 3),
    "casts": ("", "float f = 1; *out = (reinterpret_cast<int &>(f) >> 23) + static_cast<int>(2.9f) + (char)257;", 130),
    "vector types": (
        "",
        "int4 v = make_int4(1, 2, 3, 4); int2 *p = (int2 *)&v; *out = p[1].y * sizeof(float3) + v.x;",
        49,
    ),
    "union": ("", "union { float f; int i; } u; u.f = 2; *out = u.i;", 0x40000000),
    "fixed widths": (
        "",
        "uint8_t a = 250; a += 10; std::int64_t b = 1LL << 40; *out = a + (b >> 38) + sizeof(size_t);",
        16,
    ),
    "limits": (
        "",
        "*out = std::numeric_limits<int>::lowest() + INT32_MAX + (std::numeric_limits<float>::max() == FLT_MAX);",
        0,
    ),
    "std": ("", "int a = t + 1, b = 5; std::swap(a, b); *out = std::max(a, b) * 10 + cuda::std::min(a, b);", 51),
    "digit separators": ("", "*out = 1'000 + 0b11;", 1003),
    "shifts lose all bits": ("", "*out = (1u << (t + 32)) + (-8 >> (t + 40));", -1),
    "conversions saturate": ("", "*out = int(3e9f + t);", 2**31 - 1),
    "popc": ("", "*out = __popc(0xf0f) * 100 + __popcll(~0ull);", 864),
    "clz and ffs": ("", "*out = __clz(1) * 10000 + __ffs(8) * 100 + __ffs(0) + __clzll(0);", 310464),
    "brev": ("", "*out = __brev(0x60000000);", 6),
    "products": ("", "*out = __umulhi(1u << 31, 6) + __mulhi(-1, 1) + __mul24(0x1000002, 3);", 8),
    "funnel shift": ("", "*out = __funnelshift_l(0x80000000, 1, 1) + __funnelshift_r(2, 0, 1);", 4),
    "mixed min": ("", "*out = min(-1, 2u) + max(-3, 4) + abs(-5) + umin(7, 8);", 18),
    "rounding": ("", "*out = __float2int_rn(2.5f) * 100 + __float2int_ru(2.1f) * 10 + __float2int_rd(-0.5f);", 229),
    "bits of floats": ("", "*out = __float_as_int(__int_as_float(0x3f800000) * 2) ^ __double2hiint(2.0);", 0),
    "loads": ("", "int x = 4; __stcs(out, __ldg(&x) + __ldcs(&x));", 8),
    "bit fields": (
        "struct S { int x : 3; unsigned y : 9; };",
        "S s; s.x = t + 5; s.y = 513; *out = s.x * 10 + s.y;",
        -29,
    ),
    "destructor": ("struct S { int *p; __device__ ~S() { *p += 1; } };", "{ S s{out}, r{out}; } *out *= 5;", 10),
    "HIP": ("", "*out = hipBlockDim_x + hipThreadIdx_x + warpSize;", 33),
}


@pytest.mark.parametrize("name", CONSTRUCTS)
def test_construct(name):
    before, body, expected = CONSTRUCTS[name]
    assert run(body, before) == [expected]


MATHS = {
    "sqrtf(2)": math.sqrt(2),
    "rsqrtf(4) + std::sqrt(9) + fabs(-1.5)": 5,
    "__expf(1) + logf(1) + erff(0)": math.e,
    "powf(2, 3) + pow(2.f, 2) + __fdividef(1, 4)": 12.25,
    "fmaxf(NAN, 1) + max(2.f, NAN) + min(3.f, 4.0)": 6,
    "fmaf(2, 3, 4) + __fadd_rn(1, 2) + __fmul_rn(2, 2) + __frcp_rn(2)": 17.5,
    "isinf(-CUDART_INF_F) + isnan(1.f) + __saturatef(3)": 2,
    "__half2float(__hadd(__float2half(2048), __float2half(1)))": 2048,
    "half(0.1f) * half(3)": float(np.float16(0.1) * np.float16(3)),
    "__high2float(__hadd2(__floats2half2_rn(1, 2), make_half2(3, 4)) * __float2half2_rn(2))": 12,
}


@pytest.mark.parametrize("expression", MATHS)
def test_maths(expression):
    assert run(f"*out = {expression};", type_="double") == [pytest.approx(MATHS[expression], rel=1e-6)]


def test_ids_in_two_dimensions():
    body = (
        "dim3 d = blockDim; out[(blockIdx.x * d.y + threadIdx.y) * d.x + t] = 100 * gridDim.x + 10 * threadIdx.y + t;"
    )
    assert run(body, threads=(3, 2), blocks=2) == [200, 201, 202, 210, 211, 212] * 2


def test_a_device_variable_keeps_its_value_between_launches():
    assert run("*out = count += all[1]++;", "__device__ int count = 5, all[2];", launches=3) == [8]


def test_a_functions_shared_array_is_the_same_in_each_call():
    assert run("cell() = 4; *out = cell();", "__device__ int &cell() { __shared__ int s; return s; }") == [4]


def test_extern_shared_arrays_start_at_one_address_and_end_with_the_launchs_bytes():
    body = "extern __shared__ int a[]; extern __shared__ float b[]; b[1] = 2; *out = a[1];"
    assert run(body, shared_bytes=8) == [0x40000000]
    assert found(body, shared_bytes=7) == [("out-of-bounds", 3)]


def test_printf():
    printed = traced('printf("%d %.1f %llu\\n", t, 1.5f, 1ull << 40);').recording.printed
    assert [line.text for line in printed] == [f"0 1.5 {2**40}\n"]


def test_a_failed_assertion_is_a_finding():
    assert found('assert(t < 3 && "small");', threads=3) == []
    assert found("assert(t < 3);", threads=4) == [("failed-assertion", 3)]


def test_an_object_without_an_initialiser_is_garbage():
    assert found("P p; *out = p.x;", "struct P { int x; };") == [("uninitialised-read", 3)]


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", 'asm("mov.u32 %0, %%laneid;" : "=r"(*out));'),
        ("", 'float x; asm volatile("add.f32 %0, %1, %1;" : "=f"(x) : "f"(1.f));'),
        ("namespace cg = cooperative_groups;", "cg::tiled_partition<64>(cg::this_thread_block());"),
        ("", "__nv_fp8_e4m3 x;"),
        ("", "cub::BlockRadixSort<int, 32, 1> sort;"),
        ("", "int *p = new int;"),
        ("", "atomicAdd((float2 *)out, float2{});"),
        ("__global__ void child() {}", "child<<<1, 1>>>();"),
        ("__device__ int f();", "*out = f();"),
    ],
)
def test_what_is_not_simulated_is_refused_on_its_line(before, body):
    with pytest.raises(SourceError) as raised:
        run(body, before)
    assert (raised.value.kind, raised.value.site.line) == ("unsupported", 3)
