// cooperative_groups/reduce.h.

namespace cooperative_groups {

template <unsigned N, class Parent, class T, class Op>
__device__ T reduce(const thread_block_tile<N, Parent> &tile, T x, Op op) {
    for (unsigned bits = N / 2; bits; bits /= 2) x = op(x, tile.shfl_xor(x, bits));
    return x;
}
template <class T, class Op> __device__ T reduce(const coalesced_group &group, T x, Op op) {
    return group.shfl(__scan(group, x, op), group.size() - 1);
}

template <class Group, class Atomic, class T, class Op>
__device__ void reduce_update_async(const Group &group, Atomic &&cell, T x, Op op) {
    x = reduce(group, x, op);
    if (group.thread_rank() == 0) __update(cell, x, op);
}
template <class Group, class Place, class T, class Op>
__device__ void reduce_store_async(const Group &group, Place &&place, T x, Op op) {
    x = reduce(group, x, op);
    if (group.thread_rank()) return;
    if constexpr (__is_pointer(__decay(Place))) *place = x;
    else place.store(x, place.RELAXED);
}

}
