// What device code takes from the headers of C.

typedef unsigned long size_t;
typedef long ssize_t;
typedef long ptrdiff_t;
typedef long intptr_t;
typedef unsigned long uintptr_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long uint64_t;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;

__device__ int printf(const char *, ...) __AS(printf, i-);
__device__ void __assert(bool) __AS(assert, -u);
__device__ long labs(long) __AS(abs, ii);
__device__ long long llabs(long long) __AS(abs, ii);
__device__ float ldexpf(float, int) __AS(ldexp, --i);
__device__ double ldexp(double, int) __AS(ldexp, --i);
inline __device__ void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
inline __device__ void *memset(void *to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }

namespace std {
using ::size_t, ::ptrdiff_t, ::intptr_t, ::uintptr_t, ::int8_t, ::int16_t, ::int32_t, ::int64_t;
using ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::printf, ::labs, ::llabs, ::ldexp, ::memcpy, ::memset;
}
namespace cuda::std {
using namespace ::std;
}
