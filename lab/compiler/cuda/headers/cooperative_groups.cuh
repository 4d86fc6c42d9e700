// Cooperative groups, written over the intrinsics.

namespace cooperative_groups {

// A group of any kind: the lanes of a mask or, without a mask, the block.
struct thread_group {
    unsigned mask;
    __device__ unsigned num_threads() const { return mask ? __popc(mask) : blockDim.x * blockDim.y * blockDim.z; }
    __device__ unsigned size() const { return num_threads(); }
    __device__ unsigned thread_rank() const { return mask ? __popc(mask & ~(~0u << __lane_id())) : __thread_rank(); }
    __device__ void sync() const { if (mask) __syncwarp(mask); else __syncthreads(); }
};

struct thread_block {
    __device__ operator thread_group() const { return {0}; }
    static __device__ void sync() { __syncthreads(); }
    static __device__ unsigned thread_rank() { return __thread_rank(); }
    static __device__ unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static __device__ unsigned size() { return num_threads(); }
    static __device__ dim3 group_index() { return blockIdx; }
    static __device__ dim3 thread_index() { return threadIdx; }
    static __device__ dim3 group_dim() { return blockDim; }
    static __device__ dim3 dim_threads() { return blockDim; }
};

struct grid_group {
    __device__ operator thread_group() const { __unsupported("the grid as a thread_group"); return {}; }
    static __device__ void sync() { __grid_sync(); }
    static __device__ bool is_valid() { return true; }
    static __device__ unsigned long long block_rank() {
        return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    static __device__ unsigned long long num_blocks() { return gridDim.x * gridDim.y * gridDim.z; }
    static __device__ unsigned long long thread_rank() { return block_rank() * thread_block::size() + __thread_rank(); }
    static __device__ unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
    static __device__ unsigned long long size() { return num_threads(); }
    static __device__ dim3 block_index() { return blockIdx; }
    static __device__ dim3 group_dim() { return gridDim; }
    static __device__ dim3 dim_blocks() { return gridDim; }
    static __device__ dim3 dim_threads() {
        return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
    }
    static __device__ dim3 thread_index() {
        const dim3 b = blockIdx, t = threadIdx;
        return {b.x * blockDim.x + t.x, b.y * blockDim.y + t.y, b.z * blockDim.z + t.z};
    }
};

template <unsigned N, class Parent = void> struct thread_block_tile {
    static_assert(N <= 32, "the simulator does not run a tile of more than 32 threads");
    static_assert(N && !(N & (N - 1)), "the size of a tile must be a power of two");
    unsigned parent_size;
    static __device__ unsigned first_lane() { return __lane_id() & ~(N - 1); }
    static __device__ unsigned mask() { return N == 32 ? ~0u : ~0u >> (32 - N) << first_lane(); }
    __device__ operator thread_group() const { return {mask()}; }
    template <class Other> __device__ operator thread_block_tile<N, Other>() const { return {parent_size}; }
    static constexpr unsigned num_threads() { return N; }
    static constexpr unsigned size() { return N; }
    static __device__ unsigned thread_rank() { return __lane_id() & (N - 1); }
    __device__ unsigned meta_group_rank() const { return __thread_rank() % parent_size / N; }
    __device__ unsigned meta_group_size() const { return (parent_size + N - 1) / N; }
    static __device__ void sync() { __syncwarp(mask()); }
    template <class T> __device__ T shfl(T x, int rank) const { return __shfl_any_sync(mask(), x, rank, N); }
    template <class T> __device__ T shfl_up(T x, unsigned by) const { return __shfl_up_any_sync(mask(), x, by, N); }
    template <class T> __device__ T shfl_down(T x, unsigned by) const { return __shfl_down_any_sync(mask(), x, by, N); }
    template <class T> __device__ T shfl_xor(T x, unsigned bits) const { return __shfl_xor_any_sync(mask(), x, bits, N); }
    __device__ int any(int p) const { return __any_sync(mask(), p); }
    __device__ int all(int p) const { return __all_sync(mask(), p); }
    __device__ unsigned ballot(int p) const { return __ballot_sync(mask(), p) >> first_lane(); }
    template <class T> __device__ unsigned match_any(T x) const { return __match(mask(), +x) >> first_lane(); }
    template <class T> __device__ unsigned match_all(T x, int &is_same) const {
        return __match_all(mask(), +x, &is_same) >> first_lane();
    }
};

struct coalesced_group : thread_group {
    unsigned rank_of_tile = 0, tiles = 1;
    __device__ unsigned meta_group_rank() const { return rank_of_tile; }
    __device__ unsigned meta_group_size() const { return tiles; }
    __device__ unsigned by_rank(unsigned lanes) const {
        unsigned ranks = 0;
        for (unsigned rank = 0; rank < size(); rank++) ranks |= (lanes >> __nth_lane(mask, rank) & 1) << rank;
        return ranks;
    }
    template <class T> __device__ T shfl(T x, unsigned rank) const {
        return __shfl_any_sync(mask, x, __nth_lane(mask, rank % size()));
    }
    template <class T> __device__ T shfl_up(T x, unsigned by) const {
        return shfl(x, thread_rank() - (thread_rank() >= by) * by);
    }
    template <class T> __device__ T shfl_down(T x, unsigned by) const {
        return shfl(x, thread_rank() + (thread_rank() + by < size()) * by);
    }
    __device__ int any(int p) const { return __any_sync(mask, p); }
    __device__ int all(int p) const { return __all_sync(mask, p); }
    __device__ unsigned ballot(int p) const { return by_rank(__ballot_sync(mask, p)); }
    template <class T> __device__ unsigned match_any(T x) const { return by_rank(__match(mask, +x)); }
    template <class T> __device__ unsigned match_all(T x, int &is_same) const {
        return by_rank(__match_all(mask, +x, &is_same));
    }
};

inline __device__ thread_block this_thread_block() { return {}; }
inline __device__ grid_group this_grid() { return {}; }
inline __device__ thread_block_tile<1> this_thread() { return {1}; }
inline __device__ coalesced_group coalesced_threads() { return {{__activemask()}}; }
template <class Group> __device__ void sync(const Group &group) { group.sync(); }
template <class Group> __device__ void synchronize(const Group &group) { group.sync(); }

template <unsigned N, class Parent> __device__ thread_block_tile<N> tiled_partition(const Parent &parent) {
    static_assert(!__is_base_of(thread_group, Parent), "give the size of this group's tiles as an argument");
    return {parent.size()};
}
// A tile holds threads of neighbouring ranks, whichever lanes they are.
inline __device__ coalesced_group tiled_partition(const coalesced_group &parent, unsigned size) {
    __assert(size <= 32 && __popc(size) == 1);
    const unsigned tile = parent.thread_rank() / size, first = tile * size, last = min(first + size, parent.size()) - 1;
    const unsigned lanes = ~0u << __nth_lane(parent.mask, first) & ~0u >> (31 - __nth_lane(parent.mask, last));
    return {{parent.mask & lanes}, tile, (parent.size() + size - 1) / size};
}
inline __device__ thread_group tiled_partition(const thread_group &parent, unsigned size) {
    const unsigned in_warp = min(thread_block::size() - (__thread_rank() & ~31u), 32u);
    return tiled_partition(coalesced_group{{parent.mask ? parent.mask : ~0u >> (32 - in_warp)}}, size);
}

template <class Group, class T> __device__ coalesced_group labeled_partition(const Group &group, T label) {
    return {{__match(thread_group(group).mask, +label)}};
}
template <class Group> __device__ coalesced_group binary_partition(const Group &group, bool p) {
    const unsigned mask = thread_group(group).mask, holds = __ballot_sync(mask, p), fails = __ballot_sync(mask, !p);
    return {{p ? holds : fails}, p, 2};
}

template <class Group, class F, class... Args> __device__ void invoke_one(const Group &group, F &&f, Args &&...args) {
    if (group.thread_rank() == 0) f(args...);
}
template <class Group, class F, class... Args>
__device__ auto invoke_one_broadcast(const Group &group, F &&f, Args &&...args) {
    decltype(f(args...)) result;
    if (group.thread_rank() == 0) result = f(args...);
    return group.shfl(result, 0);
}

}
