// The host's side of cuda_fp16.h and cuda_bf16.h: conversions and arithmetic, through float.
#pragma once

#define __ON_HOST(H, OP) \
    inline H operator OP(H a, H b) { return float(a) OP float(b); } \
    inline H &operator OP##=(H &a, H b) { return a = a OP b; }
#define __TEST_ON_HOST(H, OP) inline bool operator OP(H a, H b) { return float(a) OP float(b); }
#define __NARROW_ON_HOST(H, H2, WORD) \
    __ON_HOST(H, +) __ON_HOST(H, -) __ON_HOST(H, *) __ON_HOST(H, /) \
    __TEST_ON_HOST(H, ==) __TEST_ON_HOST(H, !=) __TEST_ON_HOST(H, <) __TEST_ON_HOST(H, <=) \
    __TEST_ON_HOST(H, >) __TEST_ON_HOST(H, >=) \
    inline H operator-(H a) { return -float(a); } \
    inline H __hadd(H a, H b) { return a + b; } \
    inline H __hsub(H a, H b) { return a - b; } \
    inline H __hmul(H a, H b) { return a * b; } \
    inline H __float2##WORD(float a) { return a; } \
    inline H __float2##WORD##_rn(float a) { return a; } \
    inline H __double2##WORD(double a) { return a; } \
    inline H __int2##WORD##_rn(int a) { return a; } \
    inline float __##WORD##2float(H a) { return a; } \
    inline H2 make_##WORD##2(H a, H b) { return {a, b}; } \
    inline H2 __halves2##WORD##2(H a, H b) { return {a, b}; } \
    inline H2 __floats2##WORD##2_rn(float a, float b) { return {a, b}; } \
    inline H2 __float2##WORD##2_rn(float a) { return {a, a}; } \
    inline H2 __float22##WORD##2_rn(float2 a) { return {a.x, a.y}; } \
    inline float2 __##WORD##22float2(H2 a) { return {a.x, a.y}; } \
    inline float __low2float(H2 a) { return a.x; } \
    inline float __high2float(H2 a) { return a.y; }

__NARROW_ON_HOST(__half, __half2, half)
