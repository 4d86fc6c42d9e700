// The built-in variables and the intrinsics that come in one or two types. declarations.py writes the others.

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};
extern const __device__ uint3 threadIdx;
extern const __device__ uint3 blockIdx;
extern const __device__ dim3 blockDim;
extern const __device__ dim3 gridDim;
extern const __device__ int warpSize;

__device__ int __syncthreads_count(int) __AS(__syncthreads_count, ii);
__device__ int __syncthreads_and(int) __AS(__syncthreads_and, ii);
__device__ int __syncthreads_or(int) __AS(__syncthreads_or, ii);
__device__ void __syncwarp(unsigned = 0xffffffff) __AS(__syncwarp, -u);
__device__ void __threadfence() __AS(__threadfence, -);
__device__ void __threadfence_block() __AS(__threadfence_block, -);
__device__ void __threadfence_system() __AS(__threadfence_system, -);
inline __device__ void __nanosleep(unsigned) {}
inline __device__ void __trap() { __assert(false); }

__device__ unsigned __activemask() __AS(__activemask, u);
__device__ unsigned __lane_id() __AS(get_sub_group_local_id, u);
__device__ unsigned __ballot_sync(unsigned, int) __AS(__ballot_sync, uui);
__device__ int __any_sync(unsigned, int) __AS(__any_sync, iui);
__device__ int __all_sync(unsigned, int) __AS(__all_sync, iui);
__device__ unsigned __ballot(int) __AS(__ballot, ui);
__device__ int __any(int) __AS(__any, ii);
__device__ int __all(int) __AS(__all, ii);
inline __device__ int __uni_sync(unsigned mask, int p) { return __all_sync(mask, p) | !__any_sync(mask, p); }

template <class T> __device__ T __ldg(const T *p) { return *p; }
template <class T> __device__ T __ldca(const T *p) { return *p; }
template <class T> __device__ T __ldcg(const T *p) { return *p; }
template <class T> __device__ T __ldcs(const T *p) { return *p; }
template <class T> __device__ T __ldlu(const T *p) { return *p; }
template <class T> __device__ T __ldcv(const T *p) { return *(const volatile T *)p; }
template <class T> __device__ void __stwb(T *p, T value) { *p = value; }
template <class T> __device__ void __stcg(T *p, T value) { *p = value; }
template <class T> __device__ void __stcs(T *p, T value) { *p = value; }
template <class T> __device__ void __stwt(T *p, T value) { *p = value; }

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

// These take a value of any type, member by member.
template <class T> __device__ T __shfl_any_sync(unsigned, T, int, int = 32) __AS(__shfl_sync, -u-ii);
template <class T> __device__ T __shfl_up_any_sync(unsigned, T, unsigned, int = 32) __AS(__shfl_up_sync, -u-ui);
template <class T> __device__ T __shfl_down_any_sync(unsigned, T, unsigned, int = 32) __AS(__shfl_down_sync, -u-ui);
template <class T> __device__ T __shfl_xor_any_sync(unsigned, T, int, int = 32) __AS(__shfl_xor_sync, -u-ii);

// For the other headers.
__device__ unsigned __thread_rank() __AS(get_local_linear_id, u);
__device__ void __unsupported(const char *) __AS(unsupported, --);
__device__ unsigned __nth_lane(unsigned, unsigned) __AS(nth_lane, uuu);

template <class T> __device__ unsigned __match_any_sync(unsigned mask, T value) {
    unsigned alike = 0;
    for (int lane = 0; lane < 32; lane++)
        if (mask >> lane & 1) alike |= unsigned(__shfl_any_sync(mask, value, lane) == value) << lane;
    return alike;
}
