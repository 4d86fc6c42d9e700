// Takes the place of the kernels' c.cuh. Host code has the real headers of C, which nvcc includes unasked.

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
typedef unsigned long ulong;

__device__ int printf(const char *, ...) __AS(printf, i-);
__device__ void __assert(bool) __AS(assert, -u);
__device__ void __assert_fail(const char *, const char *, unsigned, const char *);
__device__ void __assert_rtn(const char *, const char *, int, const char *);
__device__ void *memcpy(void *, const void *, size_t) __AS(memcpy, ---u);
__device__ void *memset(void *, int, size_t) __AS(memset, --iu);

namespace std {}
namespace cuda::std {
using namespace ::std;
}
