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
    static __device__ void sync() { __unsupported("a sync of the whole grid. Launch a second kernel instead"); }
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
};

struct coalesced_group : thread_group {
    static __device__ unsigned meta_group_rank() { return 0; }
    static __device__ unsigned meta_group_size() { return 1; }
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
    __device__ unsigned ballot(int p) const { return __reduce_or_sync(mask, unsigned(p != 0) << thread_rank()); }
};

inline __device__ thread_block this_thread_block() { return {}; }
inline __device__ grid_group this_grid() { return {}; }
inline __device__ thread_block_tile<1> this_thread() { return {1}; }
inline __device__ coalesced_group coalesced_threads() { return {{__activemask()}}; }
template <class Group> __device__ void sync(const Group &group) { group.sync(); }
template <class Group> __device__ void synchronize(const Group &group) { group.sync(); }

template <unsigned N, class Parent> __device__ thread_block_tile<N> tiled_partition(const Parent &parent) {
    return {parent.size()};
}
inline __device__ thread_group tiled_partition(thread_group parent, unsigned size) {
    __assert(size <= 32 && __popc(size) == 1);
    unsigned first = __lane_id() & ~(size - 1);
    return {(parent.mask ? parent.mask : ~0u) & ~0u >> (32 - size) << first};
}

template <class T> struct plus { __device__ T operator()(T a, T b) const { return a + b; } };
template <class T> struct less { __device__ T operator()(T a, T b) const { return b < a ? b : a; } };
template <class T> struct greater { __device__ T operator()(T a, T b) const { return a < b ? b : a; } };
template <class T> struct bit_and { __device__ T operator()(T a, T b) const { return a & b; } };
template <class T> struct bit_or { __device__ T operator()(T a, T b) const { return a | b; } };
template <class T> struct bit_xor { __device__ T operator()(T a, T b) const { return a ^ b; } };

template <class Group, class T, class Op = plus<T>> __device__ T inclusive_scan(const Group &group, T x, Op op = {}) {
    for (unsigned by = 1; by < group.size(); by *= 2) {
        T before = group.shfl_up(x, by);
        if (group.thread_rank() >= by) x = op(before, x);
    }
    return x;
}
template <class Group, class T, class Op = plus<T>> __device__ T exclusive_scan(const Group &group, T x, Op op = {}) {
    T before = group.shfl_up(inclusive_scan(group, x, op), 1);
    return group.thread_rank() ? before : T{};
}
template <unsigned N, class Parent, class T, class Op>
__device__ T reduce(const thread_block_tile<N, Parent> &tile, T x, Op op) {
    for (unsigned bits = N / 2; bits; bits /= 2) x = op(x, tile.shfl_xor(x, bits));
    return x;
}
template <class T, class Op> __device__ T reduce(const coalesced_group &group, T x, Op op) {
    return group.shfl(inclusive_scan(group, x, op), group.size() - 1);
}

}
