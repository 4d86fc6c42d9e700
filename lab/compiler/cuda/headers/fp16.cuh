// cuda_fp16.h. As in the toolkit, a half is a struct, so it does not mix with other numbers in an operator.

struct __half {
    _Float16 __x;
    __half() = default;
    template <class T, class = decltype(_Float16(+T())), class = char[__is_class(T) ? -1 : 1]>
    __device__ __half(T x) : __x(x) {}
    __device__ operator float() const { return __x; }
    __device__ operator int() const { return __x; }
};
typedef __half half;
#define __OF_HALVES(OP) \
    inline __device__ __half operator OP(__half a, __half b) { return a.__x OP b.__x; } \
    inline __device__ __half &operator OP##=(__half &a, __half b) { a.__x = a.__x OP b.__x; return a; }
__OF_HALVES(+) __OF_HALVES(-) __OF_HALVES(*) __OF_HALVES(/)
#define __COMPARING_HALVES(OP) inline __device__ bool operator OP(__half a, __half b) { return a.__x OP b.__x; }
__COMPARING_HALVES(==) __COMPARING_HALVES(!=) __COMPARING_HALVES(<) __COMPARING_HALVES(<=)
__COMPARING_HALVES(>) __COMPARING_HALVES(>=)
inline __device__ __half operator-(__half x) { return -x.__x; }

__device__ __half __hadd(__half, __half) __AS(+, ---);
__device__ __half __hsub(__half, __half) __AS(-, ---);
__device__ __half __hmul(__half, __half) __AS(*, ---);
__device__ __half __hdiv(__half, __half) __AS(/, ---);
__device__ __half __hmin(__half, __half) __AS(fmin, ---);
__device__ __half __hmax(__half, __half) __AS(fmax, ---);
__device__ __half __habs(__half) __AS(fabs, --);
__device__ __half __hfma(__half, __half, __half) __AS(fma, ----);
__device__ short __half_as_short(__half) __AS(reinterpret, i-);
__device__ unsigned short __half_as_ushort(__half) __AS(reinterpret, u-);
__device__ __half __short_as_half(short) __AS(reinterpret, -i);
__device__ __half __ushort_as_half(unsigned short) __AS(reinterpret, -u);
inline __device__ __half __hneg(__half x) { return -x; }
inline __device__ __half hsqrt(__half x) { return sqrtf(x); }
inline __device__ __half hexp(__half x) { return expf(x); }
inline __device__ __half hlog(__half x) { return logf(x); }
inline __device__ bool __hisnan(__half x) { return x != x; }
inline __device__ bool __heq(__half a, __half b) { return a == b; }
inline __device__ bool __hne(__half a, __half b) { return a < b || a > b; }
inline __device__ bool __hlt(__half a, __half b) { return a < b; }
inline __device__ bool __hle(__half a, __half b) { return a <= b; }
inline __device__ bool __hgt(__half a, __half b) { return a > b; }
inline __device__ bool __hge(__half a, __half b) { return a >= b; }

struct alignas(4) __half2 {
    __half x, y;
    __half2() = default;
    __device__ __half2(__half x, __half y) : x(x), y(y) {}
};
typedef __half2 half2;
inline __device__ __half2 make_half2(__half x, __half y) { return {x, y}; }
inline __device__ __half2 __halves2half2(__half x, __half y) { return {x, y}; }
inline __device__ __half2 __half2half2(__half x) { return {x, x}; }
inline __device__ __half2 __floats2half2_rn(float x, float y) { return {__half(x), __half(y)}; }
inline __device__ __half2 __float2half2_rn(float x) { return {__half(x), __half(x)}; }
inline __device__ __half2 __float22half2_rn(float2 v) { return {__half(v.x), __half(v.y)}; }
inline __device__ float2 __half22float2(__half2 v) { return {float(v.x), float(v.y)}; }
inline __device__ __half __low2half(__half2 v) { return v.x; }
inline __device__ __half __high2half(__half2 v) { return v.y; }
inline __device__ float __low2float(__half2 v) { return v.x; }
inline __device__ float __high2float(__half2 v) { return v.y; }
inline __device__ __half2 __hadd2(__half2 a, __half2 b) { return {a.x + b.x, a.y + b.y}; }
inline __device__ __half2 __hsub2(__half2 a, __half2 b) { return {a.x - b.x, a.y - b.y}; }
inline __device__ __half2 __hmul2(__half2 a, __half2 b) { return {a.x * b.x, a.y * b.y}; }
inline __device__ __half2 __hmin2(__half2 a, __half2 b) { return {__hmin(a.x, b.x), __hmin(a.y, b.y)}; }
inline __device__ __half2 __hmax2(__half2 a, __half2 b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; }
inline __device__ __half2 __hfma2(__half2 a, __half2 b, __half2 c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
inline __device__ __half2 operator+(__half2 a, __half2 b) { return __hadd2(a, b); }
inline __device__ __half2 operator-(__half2 a, __half2 b) { return __hsub2(a, b); }
inline __device__ __half2 operator*(__half2 a, __half2 b) { return __hmul2(a, b); }
inline __device__ __half2 &operator+=(__half2 &a, __half2 b) { a = __hadd2(a, b); return a; }
