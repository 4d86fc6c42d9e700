// The types of cuda_fp16.h and cuda_bf16.h, and their operators. halves.py writes the functions.
// As in the toolkit, such a number is a struct that converts to every other number, so `float + half` is ambiguous.

// A program that runs natively has the conversions on the host too.
#ifndef __CONVERSION
#define __CONVERSION __device__
#endif
#define __FROM(H, T) __CONVERSION H(T x) : __x(x) {}
#define __TO(T) __CONVERSION operator T() const { return __saturated<T>(__x); }
#define __ARITHMETIC(H, H2, OP) \
    __device__ H operator OP(H, H) __AS(OP, ---); \
    inline __device__ H2 operator OP(H2 a, H2 b) { return {a.x OP b.x, a.y OP b.y}; } \
    inline __device__ H &operator OP##=(H &a, H b) { return a = a OP b; } \
    inline __device__ H2 &operator OP##=(H2 &a, H2 b) { return a = a OP b; }
#define __STEP(T, OP, ONE) \
    inline __device__ T &operator OP##OP(T &a) { return a OP##= ONE; } \
    inline __device__ T operator OP##OP(T &a, int) { T old = a; a OP##= ONE; return old; }
#define __COMPARISON(H, H2, OP) \
    inline __device__ bool operator OP(H a, H b) { return a.__x OP b.__x; } \
    inline __device__ bool operator OP(H2 a, H2 b) { return a.x OP b.x && a.y OP b.y; }

#define __NARROW_FLOAT(H, H2, NUMBER, OTHER) \
    struct alignas(2) H##_raw { unsigned short x; }; \
    struct alignas(4) H2##_raw { unsigned short x, y; }; \
    struct H { \
        NUMBER __x; \
        H() = default; \
        constexpr H(H##_raw raw) : __x(__builtin_bit_cast(NUMBER, raw.x)) {} \
        __device__ explicit H(OTHER other); \
        __FROM(H, float) __FROM(H, double) __FROM(H, short) __FROM(H, unsigned short) __FROM(H, int) \
        __FROM(H, unsigned) __FROM(H, long) __FROM(H, unsigned long) __FROM(H, long long) \
        __FROM(H, unsigned long long) \
        __CONVERSION operator float() const { return __x; } \
        __CONVERSION operator bool() const { return __x != 0; } \
        __TO(char) __TO(signed char) __TO(unsigned char) __TO(short) __TO(unsigned short) __TO(int) __TO(unsigned) \
        __TO(long) __TO(unsigned long) __TO(long long) __TO(unsigned long long) \
        __CONVERSION operator H##_raw() const { return {__builtin_bit_cast(unsigned short, __x)}; } \
        __device__ operator H##_raw() const volatile { H copy; copy.__x = __x; return copy; } \
        __device__ volatile H &operator=(const H##_raw &raw) volatile { __x = H(raw).__x; return *this; } \
        __device__ H &operator=(const H##_raw &raw) { return *this = H(raw); } \
    }; \
    struct alignas(4) H2 { \
        H x, y; \
        H2() = default; \
        constexpr H2(H x, H y) : x(x), y(y) {} \
        constexpr H2(H2##_raw raw) : x(H##_raw{raw.x}), y(H##_raw{raw.y}) {} \
        __device__ operator H2##_raw() const { return {H##_raw(x).x, H##_raw(y).x}; } \
    }; \
    __ARITHMETIC(H, H2, +) __ARITHMETIC(H, H2, -) __ARITHMETIC(H, H2, *) __ARITHMETIC(H, H2, /) \
    __STEP(H, +, H(1)) __STEP(H, -, H(1)) __STEP(H2, +, H2(1, 1)) __STEP(H2, -, H2(1, 1)) \
    __COMPARISON(H, H2, ==) __COMPARISON(H, H2, !=) __COMPARISON(H, H2, <) __COMPARISON(H, H2, <=) \
    __COMPARISON(H, H2, >) __COMPARISON(H, H2, >=) \
    inline __device__ H operator+(H a) { return a; } \
    inline __device__ H operator-(H a) { a.__x = -a.__x; return a; } \
    inline __device__ H2 operator+(H2 a) { return a; } \
    inline __device__ H2 operator-(H2 a) { return {-a.x, -a.y}; } \
    __device__ H __add_atomically(H *, H) __AS(atomicAdd, ---); \
    __device__ H __fused(H, H, H) __AS(fma, ----); \
    __device__ H __least(H, H) __AS(fmin, ---); \
    __device__ H __greatest(H, H) __AS(fmax, ---);

// An integer that is too narrow gets the nearest value that it holds.
template <class T> __CONVERSION T __saturated(float x) {
    if constexpr (sizeof(T) >= 4) return x;
    constexpr int values = 1 << 8 * (sizeof(T) % 4), low = T(-1) < 0 ? -values / 2 : 0;
    const int whole = x;
    return whole < low ? low : whole >= low + values ? low + values - 1 : whole;
}

struct __nv_bfloat16;
__NARROW_FLOAT(__half, __half2, _Float16, __nv_bfloat16)
typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
