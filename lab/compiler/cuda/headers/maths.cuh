// The intrinsics of numbers that come in one or two types. maths.py writes the others.

__device__ int __popc(unsigned) __AS(popcount, iu);
__device__ int __popcll(unsigned long long) __AS(popcount, iu);
__device__ int __clz(int) __AS(clz, ii);
__device__ int __clzll(long long) __AS(clz, ii);
__device__ int __ffs(int) __AS(ffs, ii);
__device__ int __ffsll(long long) __AS(ffs, ii);
__device__ unsigned __brev(unsigned) __AS(bitreverse, uu);
__device__ unsigned long long __brevll(unsigned long long) __AS(bitreverse, uu);
__device__ int __mulhi(int, int) __AS(mul_hi, iii);
__device__ unsigned __umulhi(unsigned, unsigned) __AS(mul_hi, uuu);
__device__ long long __mul64hi(long long, long long) __AS(mul_hi, iii);
__device__ unsigned long long __umul64hi(unsigned long long, unsigned long long) __AS(mul_hi, uuu);
inline __device__ int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
inline __device__ unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline __device__ unsigned __sad(int a, int b, unsigned c) { return max(a, b) - min(a, b) + c; }
inline __device__ unsigned __usad(unsigned a, unsigned b, unsigned c) { return max(a, b) - min(a, b) + c; }
inline __device__ unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
    return ((unsigned long)high << 32 | low) << (by & 31) >> 32;
}
inline __device__ unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
    return ((unsigned long)high << 32 | low) >> (by & 31);
}
__device__ unsigned umin(unsigned, unsigned) __AS(min, uuu);
__device__ unsigned umax(unsigned, unsigned) __AS(max, uuu);
__device__ long long llmin(long long, long long) __AS(min, iii);
__device__ long long llmax(long long, long long) __AS(max, iii);
__device__ unsigned long long ullmin(unsigned long long, unsigned long long) __AS(min, uuu);
__device__ unsigned long long ullmax(unsigned long long, unsigned long long) __AS(max, uuu);

__device__ float __fdividef(float, float) __AS(divide, ---);
__device__ float fdividef(float, float) __AS(divide, ---);
__device__ float __powf(float, float) __AS(pow, ---);
__device__ float __fmaf_rn(float, float, float) __AS(fma, ----);
__device__ double __fma_rn(double, double, double) __AS(fma, ----);
__device__ float __frsqrt_rn(float) __AS(rsqrt, --);
inline __device__ float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

__device__ int __float_as_int(float) __AS(reinterpret, i-);
__device__ unsigned __float_as_uint(float) __AS(reinterpret, u-);
__device__ float __int_as_float(int) __AS(reinterpret, -i);
__device__ float __uint_as_float(unsigned) __AS(reinterpret, -u);
__device__ long long __double_as_longlong(double) __AS(reinterpret, i-);
__device__ double __longlong_as_double(long long) __AS(reinterpret, -i);
inline __device__ int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline __device__ int __double2loint(double x) { return __double_as_longlong(x); }
inline __device__ double __hiloint2double(int high, int low) {
    return __longlong_as_double((long long)high << 32 | (unsigned)low);
}
