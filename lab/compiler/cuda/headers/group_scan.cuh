// cooperative_groups/scan.h.

namespace cooperative_groups {

template <class Group, class T, class Op = plus<T>> __device__ T inclusive_scan(const Group &group, T x, Op op = {}) {
    return __scan(group, x, op);
}
template <class Group, class T, class Op = plus<T>> __device__ T exclusive_scan(const Group &group, T x, Op op = {}) {
    T before = group.shfl_up(__scan(group, x, op), 1);
    return group.thread_rank() ? before : T{};
}

// The last thread adds the total to an atomic. What was there comes before the group's own values.
template <class Group, class Atomic, class T, class Op> __device__ T __claim(const Group &group, Atomic &cell, T x, Op op) {
    if (group.thread_rank() == group.size() - 1) x = __update(cell, x, op);
    return group.shfl(x, group.size() - 1);
}
template <class Group, class Atomic, class T, class Op = plus<T>>
__device__ T inclusive_scan_update(const Group &group, Atomic &&cell, T x, Op op = {}) {
    x = __scan(group, x, op);
    return op(__claim(group, cell, x, op), x);
}
template <class Group, class Atomic, class T, class Op = plus<T>>
__device__ T exclusive_scan_update(const Group &group, Atomic &&cell, T x, Op op = {}) {
    x = __scan(group, x, op);
    const T first = __claim(group, cell, x, op), before = group.shfl_up(x, 1);
    return group.thread_rank() ? op(first, before) : first;
}

}
