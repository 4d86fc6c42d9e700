// The built-in variables and the intrinsics that come in one or two types. declarations.py writes the others.

#include <shapes.cuh>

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
inline __device__ void __brkpt() {}
inline __device__ void __prof_trigger(int) {}
inline __device__ void __assume(bool) {}

__device__ unsigned __activemask() __AS(__activemask, u);
__device__ unsigned __lane_id() __AS(get_sub_group_local_id, u);
__device__ unsigned __ballot_sync(unsigned, int) __AS(__ballot_sync, uui);
__device__ int __any_sync(unsigned, int) __AS(__any_sync, iui);
__device__ int __all_sync(unsigned, int) __AS(__all_sync, iui);
__device__ unsigned __ballot(int) __AS(__ballot, ui);
__device__ int __any(int) __AS(__any, ii);
__device__ int __all(int) __AS(__all, ii);
inline __device__ int __uni_sync(unsigned mask, int p) { return __all_sync(mask, p) | !__any_sync(mask, p); }

// These take a value of any type, member by member.
template <class T> __device__ T __shfl_any_sync(unsigned, T, int, int = 32) __AS(__shfl_sync, -u-ii);
template <class T> __device__ T __shfl_up_any_sync(unsigned, T, unsigned, int = 32) __AS(__shfl_up_sync, -u-ui);
template <class T> __device__ T __shfl_down_any_sync(unsigned, T, unsigned, int = 32) __AS(__shfl_down_sync, -u-ui);
template <class T> __device__ T __shfl_xor_any_sync(unsigned, T, int, int = 32) __AS(__shfl_xor_sync, -u-ii);

// For the other headers.
__device__ unsigned __thread_rank() __AS(get_local_linear_id, u);
__device__ void __unsupported(const char *) __AS(unsupported, --);
__device__ void __grid_sync() __AS(grid_sync, -);
__device__ unsigned __nth_lane(unsigned, unsigned) __AS(nth_lane, uuu);

template <class T> __device__ T __read_afresh(const T *p) {
    if constexpr (!__is_class(T)) return *(const volatile T *)p;
    else if constexpr (sizeof(T) <= 2) return __builtin_bit_cast(T, __read_afresh((const short *)p));
    else {
        T copy;
        for (int k = 0; k < sizeof(T) / sizeof(p->x); k++) (&copy.x)[k] = __read_afresh(&p->x + k);
        return copy;
    }
}

// Values match if their bits do, so 0.0 and -0.0 differ.
template <class T> __device__ unsigned __match(unsigned mask, const T &value) {
    static_assert(sizeof(T) == 4 || sizeof(T) == 8);
    unsigned long long bits;
    if constexpr (sizeof(T) == 4) bits = __builtin_bit_cast(unsigned, value);
    else bits = __builtin_bit_cast(unsigned long long, value);
    unsigned alike = 0;
    for (unsigned lane = 0, present = __ballot_sync(mask, 1); lane < 32; lane++)
        if (present >> lane & 1) alike |= unsigned(__shfl_any_sync(mask, bits, lane) == bits) << lane;
    return alike;
}
template <class T> __device__ unsigned __match_all(unsigned mask, const T &value, int *is_same) {
    *is_same = __match(mask, value) == __ballot_sync(mask, 1);
    return *is_same ? mask : 0;
}
