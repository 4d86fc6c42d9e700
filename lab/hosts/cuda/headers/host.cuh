// What nvcc gives every .cu file on the host's side, after the declarations that kernels get.

#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <math.h>
#include <new>
#include <utility>

#include <cuda_runtime.h>

#define __PICK(A, B, R) \
    inline R min(A a, B b) { return (R)b < (R)a || a != a ? (R)b : (R)a; } \
    inline R max(A a, B b) { return (R)a < (R)b || a != a ? (R)b : (R)a; }
#define __PICK_OF(NARROW, WIDE) \
    __PICK(NARROW, NARROW, NARROW) __PICK(NARROW, WIDE, WIDE) __PICK(WIDE, NARROW, WIDE) __PICK(WIDE, WIDE, WIDE)
__PICK_OF(int, unsigned)
__PICK_OF(long, unsigned long)
__PICK_OF(long long, unsigned long long)
__PICK_OF(float, double)
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
