// CUB's reductions and scans of a whole array, computed on the host like Thrust's. As in CUB, the host must wait for them.
#pragma once
#include "thrust.h"

#define CubDebug(...) (__VA_ARGS__)
#define CubDebugExit(...) if (__VA_ARGS__) exit(EXIT_FAILURE)

namespace cub {

template <class T, class Offset = void> using CountingInputIterator = thrust::counting_iterator<T>;
template <class T, class Offset = void> using ConstantInputIterator = thrust::constant_iterator<T>;
template <class T, class F, class It> using TransformInputIterator = thrust::transform_iterator<F, It, T>;

struct CachingDeviceAllocator {
    CachingDeviceAllocator(bool = false) {}
    cudaError_t DeviceAllocate(void **p, size_t bytes, cudaStream_t = 0) { return cudaMalloc(p, bytes); }
    cudaError_t DeviceFree(void *p) { return cudaFree(p); }
};

// A call without storage only asks how much it needs.
template <class In, class Work> cudaError_t __compute(void *storage, size_t &bytes, In in, size_t count, cudaStream_t stream, Work work) try {
    if (!storage) return bytes = 256, cudaSuccess;
    const thrust::__computing now("CUB");
    const thrust::__policy p = thrust::cuda::par_nosync.on(stream);
    auto values = thrust::__fetch(p, in, count);
    return work(p, values), cudaSuccess;
} catch (const thrust::system_error &) {
    return cudaPeekAtLastError();
}
#define __CALL(NAME, ...) static cudaError_t NAME(void *storage, size_t &bytes, In in, __VA_ARGS__, cudaStream_t stream = 0)
#define __WORK(...) { return __compute(storage, bytes, in, count, stream, [&](auto p, auto &values) { __VA_ARGS__; }); }
#define __AS_CALL(NAME, ...) { return NAME(storage, bytes, in, __VA_ARGS__, stream); }

struct DeviceReduce {
    template <class In, class Out, class Op, class T> __CALL(Reduce, Out out, size_t count, Op op, T start) __WORK(
        using Total = std::decay_t<decltype(op(start, T(values[0])))>;
        thrust::__store(p, out, thrust::__array<Total>(1, thrust::__algorithms::reduce(p, values, in, Total(start), op))))
    template <class In, class Out, class Op, class F, class T> __CALL(TransformReduce, Out out, size_t count, Op op, F f, T start) {
        return Reduce(storage, bytes, thrust::make_transform_iterator(in, f), out, count, op, start, stream);
    }
    template <class In, class Out> __CALL(Sum, Out out, size_t count)
        __AS_CALL(Reduce, out, count, std::plus<>(), decltype(thrust::__value<In>() + thrust::__value<Out>())())
    template <class In, class Out> __CALL(Min, Out out, size_t count)
        __AS_CALL(Reduce, out, count, cub::Min(), std::numeric_limits<thrust::__value<In>>::max())
    template <class In, class Out> __CALL(Max, Out out, size_t count)
        __AS_CALL(Reduce, out, count, cub::Max(), std::numeric_limits<thrust::__value<In>>::lowest())
#define __ARGUMENT(NAME, FIND) \
    template <class In, class Out> __CALL(NAME, Out out, size_t count) __WORK( \
        const size_t k = std::FIND(values.begin(), values.end()) - values.begin(); \
        if (count) thrust::__store(p, out, std::vector{thrust::__value<Out>(k, values[k])}))
    __ARGUMENT(ArgMin, min_element)
    __ARGUMENT(ArgMax, max_element)
};

struct DeviceScan {
    template <class In, class Out, class Op> __CALL(InclusiveScan, Out out, Op op, size_t count)
        __WORK(thrust::__algorithms::inclusive_scan(p, values, in, out, op))
    template <class In, class Out, class Op, class T> __CALL(ExclusiveScan, Out out, Op op, T start, size_t count)
        __WORK(thrust::__algorithms::exclusive_scan(p, values, in, out, start, op))
    template <class In, class Out> __CALL(InclusiveSum, Out out, size_t count) __WORK(
        auto promoted = thrust::__map<decltype(values[0] + values[0])>(values, [](auto x) { return x; });
        thrust::__algorithms::inclusive_scan(p, promoted, in, out))
    template <class In, class Out> __CALL(ExclusiveSum, Out out, size_t count)
        __AS_CALL(ExclusiveScan, out, std::plus<>(), decltype(thrust::__value<In>() + thrust::__value<In>())(), count)
    template <class In> __CALL(InclusiveSum, size_t count) __AS_CALL(InclusiveSum, in, count)
    template <class In> __CALL(ExclusiveSum, size_t count) __AS_CALL(ExclusiveSum, in, count)
};

}
