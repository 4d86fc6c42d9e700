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
typedef long intmax_t, int_least64_t, int_fast64_t;
typedef unsigned long uintmax_t, uint_least64_t, uint_fast64_t;
typedef signed char int_least8_t, int_fast8_t;
typedef unsigned char uint_least8_t, uint_fast8_t;
typedef short int_least16_t;
typedef unsigned short uint_least16_t;
typedef int int_least32_t, int_fast16_t, int_fast32_t;
typedef unsigned uint_least32_t, uint_fast16_t, uint_fast32_t;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;

__device__ int printf(const char *, ...) __AS(printf, i-);
__device__ void __assert(bool) __AS(assert, -u);
inline __device__ void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
inline __device__ void *memset(void *to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }

namespace std {
using ::size_t, ::ptrdiff_t, ::intptr_t, ::uintptr_t, ::int8_t, ::int16_t, ::int32_t, ::int64_t;
using ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::printf, ::memcpy, ::memset, ::intmax_t, ::uintmax_t;
using ::int_least8_t, ::int_least16_t, ::int_least32_t, ::int_least64_t, ::uint_least8_t, ::uint_least16_t;
using ::uint_least32_t, ::uint_least64_t, ::int_fast8_t, ::int_fast16_t, ::int_fast32_t, ::int_fast64_t;
using ::uint_fast8_t, ::uint_fast16_t, ::uint_fast32_t, ::uint_fast64_t;
}
namespace cuda::std {
using namespace ::std;
}
