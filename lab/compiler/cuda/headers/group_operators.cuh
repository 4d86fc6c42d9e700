// What the reductions and the scans of cooperative groups share.

namespace cooperative_groups {

template <class T> struct plus { __device__ T operator()(T a, T b) const { return a + b; } };
template <class T> struct less { __device__ T operator()(T a, T b) const { return b < a ? b : a; } };
template <class T> struct greater { __device__ T operator()(T a, T b) const { return a < b ? b : a; } };
template <class T> struct bit_and { __device__ T operator()(T a, T b) const { return a & b; } };
template <class T> struct bit_or { __device__ T operator()(T a, T b) const { return a | b; } };
template <class T> struct bit_xor { __device__ T operator()(T a, T b) const { return a ^ b; } };

template <class Group, class T, class Op> __device__ T __scan(const Group &group, T x, Op op) {
    for (unsigned by = 1; by < group.size(); by *= 2) {
        T before = group.shfl_up(x, by);
        if (group.thread_rank() >= by) x = op(before, x);
    }
    return x;
}

// Combines a value into a cuda::atomic or a cuda::atomic_ref, and returns what was there.
template <class Atomic, class T, class Op> __device__ T __update(Atomic &cell, T x, Op op) {
    constexpr auto relaxed = Atomic::RELAXED;
    if constexpr (__is_same(Op, plus<T>)) return cell.fetch_add(x, relaxed);
    T old = cell.load(relaxed);
    while (!cell.compare_exchange_weak(old, op(old, x), relaxed)) {}
    return old;
}

}
